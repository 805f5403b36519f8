package bench

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vise-ide/vise/examples"
	"github.com/vise-ide/vise/internal/visetest"
)

type scoring struct {
	language, file string
	sum            int // the line that adds to the total
}

var scoringInGo, scoringInPython = scoring{"go", "score.go", 12}, scoring{"python", "score.py", 7}

func (s scoring) workspace(b *testing.B) *visetest.Workspace {
	w := visetest.New(b)
	if err := examples.WriteScoring(s.language, w.Dir); err != nil {
		b.Fatal(err)
	}
	return w
}

// traceSides get the seven rows of the scoring sample's loop.
func (s scoring) traceSides(b *testing.B) []side {
	w := s.workspace(b)
	c, peer := connect(b, w, vise), &tracer{Client: connect(b, w, debugger)}
	return []side{
		{name: vise, roots: ownProcesses(w, c), do: func() []string { return []string{s.trace(c)} }},
		{name: debugger, roots: processes(peer.Client), do: func() []string { return peer.trace(b, w, s) }, reset: peer.close},
	}
}

func (s scoring) trace(c *visetest.Client) string {
	return c.OK("debug_trace", args{"target": fmt.Sprint(s.file, ":", s.sum), "expressions": []string{"combo", "total"}, "wait": cold}, `^5 \| 31→61$`)
}

// fixSides run the failing test, read the function, trace its line, edit it, check the edit and test again. No peer runs
// tests, shows source or edits. For that they get a shell and a client's own editor, whose answer costs nothing.
func fixSides(b *testing.B) []side {
	const bug, cure = "combo++", "combo++\n\t\t} else {\n\t\t\tcombo = 0"
	s := scoringInGo
	w, other := s.workspace(b), s.workspace(b)
	source := w.Read(s.file)
	// A new last line in each round keeps Go's caches from holding the result.
	plant := func(w *visetest.Workspace) { w.Write(s.file, fmt.Sprintln(source, "\nvar _ =", time.Now().UnixNano())) }
	c, code, peer := connect(b, w, vise), connect(b, other, gopls), &tracer{Client: connect(b, other, debugger)}
	shell := func(line, pattern string) string {
		printed := output(b, other, "sh", "-c", line)
		visetest.Match(b, printed, pattern)
		return printed
	}
	return []side{{
		name: vise, roots: ownProcesses(w, c), reset: func() { plant(w) },
		do: func() []string {
			return []string{
				c.OK("test", args{"wait": cold}, `Score = 61, want 25`),
				c.OK("read", args{"target": "Score", "wait": cold}, `12\s+total \+=`),
				s.trace(c),
				c.OK("edit", args{"target": "Score", "old": bug, "new": cure, "test": true, "wait": cold}, `^Applied.*: 0 new errors`, `Tests OK: 1 passed`),
			}
		},
	}, {
		name: gopls + " + " + debugger + " + a shell", roots: processes(code, peer.Client), reset: func() { peer.close(); plant(other) },
		do: func() []string {
			answers := []string{shell("go test", `Score = 61, want 25`), shell("grep -n -B1 -A9 '^func Score' "+s.file, `^12-\s+total \+=`)}
			answers = append(answers, peer.trace(b, other, s)...)
			other.Write(s.file, strings.Replace(other.Read(s.file), bug, cure, 1))
			return append(answers, "", code.OK("go_diagnostics", args{}, `No diagnostics`), shell("go test", `^ok`))
		},
	}}
}

// tracer is mcp-debugger, with its latest session.
type tracer struct {
	*visetest.Client
	SessionID string
}

func (t *tracer) call(tool string, a args) string {
	a["sessionId"] = t.SessionID
	return t.OK(tool, a, `"success":\s*true`)
}

func (t *tracer) close() { t.call("close_debug_session", args{}) }

// trace takes the peer's shortest way, a logpoint. Of its polls for the output, only the last counts.
func (t *tracer) trace(b *testing.B, w *visetest.Workspace, s scoring) []string {
	created := t.OK("create_debug_session", args{"language": s.language})
	if err := json.Unmarshal([]byte(created), t); err != nil {
		b.Fatal(err)
	}
	set := t.call("set_breakpoint", args{"file": w.Path(s.file), "line": s.sum, "logMessage": "{combo} {total}"})
	started := t.call("start_debugging", args{"scriptPath": w.Path(s.file), "dapLaunchArgs": args{"stopOnEntry": false}})
	var printed string
	visetest.Eventually(b, "the peer's last row", func() bool {
		printed = t.call("get_output", args{})
		return strings.Contains(printed, "5 31")
	})
	return []string{created, set, started, printed}
}
