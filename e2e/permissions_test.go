//go:build unix

package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/tools"
	"github.com/vise-ide/vise/internal/visetest"
)

const runRefused = "refused: the run permission is off. A person turns it on by adding `--allow run`"

// needsRun is a call that needs the run permission, and with it fails for want of a debug session.
// Each use needs its own, since the SDK writes the client's capabilities into it.
func needsRun() *mcp.CallToolParams {
	return &mcp.CallToolParams{Name: "debug_eval", Arguments: visetest.Args{"expression": "1"}}
}

// mayRun reports whether a call passed the check of the run permission.
func mayRun(t *testing.T, c *visetest.Client, call *mcp.CallToolParams) bool {
	t.Helper()
	result, err := c.Session.CallTool(t.Context(), call)
	if err != nil {
		t.Fatal(err)
	}
	if result.NeedsInput() || strings.Contains(visetest.Text(result), runRefused) {
		return false
	}
	visetest.Match(t, visetest.Text(result), "(?i)no debug session")
	return true
}

// leastArgs gives a value for each argument that must be given.
func leastArgs(args []dispatch.Arg) visetest.Args {
	least := visetest.Args{}
	for _, a := range args {
		switch {
		case !a.Required:
		case a.Fields != nil:
			least[a.Name] = leastArgs(a.Fields)
		case a.Enum != nil:
			least[a.Name] = a.Enum[0]
		default:
			least[a.Name] = "x"
		}
	}
	return least
}

func TestEachToolNeedsItsPermission(t *testing.T) {
	visetest.Needs(t, "dlv")
	w := withNote(t)
	withEndlessTest(w)
	usual, reader, trusted := w.Connect(), w.Connect("--read-only"), w.Connect("--allow", "run")
	// control needs what started the job that it is to stop.
	trusted.OK("debug_start", visetest.Args{"test": "TestEndless", "breakpoints": "endless_test.go:11", "wait": 300}, "endless_test.go:11")
	for _, tool := range tools.All {
		effect, args := toolEffects[tool.Name], leastArgs(tool.Args())
		if effect != "read" {
			reader.Fails(tool.Name, args, "refused: it needs the "+effect+" permission, and this client is read-only")
		}
		if effect == "run" {
			usual.Fails(tool.Name, args, runRefused)
		}
	}
	reader.OK("debug_inspect", nil, "endless_test.go:11")

	least := map[string]*visetest.Client{"read": reader, "write": usual, "build": usual, "run": trusted}
	for _, tool := range tools.All {
		args := leastArgs(tool.Args())
		args["wait"] = 0
		if answer, _ := least[toolEffects[tool.Name]].Call(tool.Name, args); strings.Contains(answer, "is refused") {
			t.Error(answer)
		}
	}
}

func TestClientsKeepTheirOwnRightsRootsAndEnvironment(t *testing.T) {
	w := withNote(t)
	w.Write("../left/l.txt", "left\n")
	w.Write("../right/r.txt", "right\n")
	w.Write("go.mod", "module who\n\ngo 1.22\n")
	w.Write("who_test.go", "package who\n\nimport (\"os\"; \"testing\")\n\nfunc TestWho(t *testing.T) { t.Fatal(\"I am <\" + os.Getenv(\"WHO\") + \">\") }\n")
	first := w.WithEnv("ALLOWED_DIRECTORIES="+w.Path("../left"), "WHO=first").Connect("--allow", "run")
	second := w.WithEnv("ALLOWED_DIRECTORIES=" + w.Path("../right")).Connect()
	left, right := visetest.Args{"target": "../left/l.txt"}, visetest.Args{"target": "../right/r.txt"}
	for range 2 {
		first.OK("read", left, "left") // this starts the server
		first.Fails("read", right, "^Access denied")
		second.OK("read", right, "right")
		second.Fails("read", left, "^Access denied")
		if !mayRun(t, first, needsRun()) || mayRun(t, second, needsRun()) {
			t.Error("one client's permission decided for the other")
		}
	}
	for c, want := range map[*visetest.Client]string{first: "I am <first>", second: "I am <>"} {
		answer, _ := c.Call("test", visetest.Args{"wait": 300})
		visetest.Match(t, answer, want)
	}
	w.ServerPid()
}

func TestNoToolReachesOutsideTheAllowedDirectories(t *testing.T) {
	w := withNote(t)
	const secret = "package secret\n\nconst Hidden = 1\n"
	w.Write("../other/a.go", secret)
	w.Write("../ws-sibling/a.go", secret)
	if err := os.Symlink("../other", w.Path("link")); err != nil {
		t.Fatal(err)
	}
	c := w.Connect("--allow", "run")
	for _, dir := range []string{"../other", "link", "link/../other", w.Dir + "-sibling", `..\ws-sibling`} {
		file := dir + "/a.go"
		for _, call := range []struct {
			tool string
			args visetest.Args
		}{
			{"read", visetest.Args{"target": file}},
			{"read", visetest.Args{"target": dir, "outline": true}},
			{"search", visetest.Args{"query": "Hidden", "path": dir}},
			{"navigate", visetest.Args{"target": file + ":3:7"}},
			{"diagnostics", visetest.Args{"path": file}},
			{"edit", visetest.Args{"target": file, "old": "1", "new": "2"}},
			{"edit", visetest.Args{"target": dir + "/new.go", "new": "x"}},
			{"edit", visetest.Args{"target": "note.txt", "mode": "move", "new": dir + "/new.go"}},
			{"build", visetest.Args{"project": dir}},
			{"test", visetest.Args{"project": dir}},
			{"test", visetest.Args{"results": file}},
			{"projects", visetest.Args{"project": dir}},
			{"configure", visetest.Args{"setting": "open", "value": dir}},
			{"packages", visetest.Args{"action": "update", "project": dir}},
			{"project_edit", visetest.Args{"action": "add_file", "project": dir, "item": "new.go"}},
			{"debug_start", visetest.Args{"program": file}},
			{"debug_break", visetest.Args{"target": file + ":3"}},
			{"debug_trace", visetest.Args{"program": file, "target": file + ":3"}},
		} {
			if answer, failed := c.Call(call.tool, call.args); !failed || !strings.Contains(answer, "Access denied") {
				t.Errorf("%s %v: %s", call.tool, call.args, answer)
			}
		}
		if _, err := os.Stat(w.Path(dir + "/new.go")); err == nil {
			t.Errorf("a file was made in %s", dir)
		}
	}
	if w.Read("../other/a.go")+w.Read("../ws-sibling/a.go") != secret+secret {
		t.Error("a file outside was changed")
	}
}

// person answers a client's prompts, and notes them.
type person struct {
	mu    sync.Mutex
	reply string
	asked []string
}

func (p *person) options(revision string) visetest.Options {
	return visetest.Options{Revision: revision, Client: &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.asked = append(p.asked, r.Params.Message)
			return &mcp.ElicitResult{Action: p.reply}, nil
		},
	}}
}

// replies sets the reply from now on, and gives the questions since the last time.
func (p *person) replies(reply string) (asked []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	asked, p.asked, p.reply = p.asked, nil, reply
	return asked
}

func TestAPersonGrantsAtTheClientsPrompt(t *testing.T) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		for _, way := range []string{"stdio", "http"} {
			t.Run(way+" "+revision, func(t *testing.T) {
				w, p := withNote(t), &person{reply: "decline"}
				connect := func() *visetest.Client { return w.ConnectWith(p.options(revision)) }
				if way == "http" {
					s := startServe(t, w, "--http", ":0")
					connect = func() *visetest.Client { return s.connect(t, p.options(revision)) }
				}
				c := connect()
				if mayRun(t, c, needsRun()) {
					t.Fatal("a no was taken for a yes")
				}
				visetest.Match(t, fmt.Sprint(p.replies("accept")), `^\[Let the agent run and debug programs in \S+\?\]$`)
				if !mayRun(t, c, needsRun()) {
					t.Fatal("a yes changed nothing")
				}
				p.replies("cancel")
				if lasts := way == "stdio" || revision < "2026"; mayRun(t, c, needsRun()) != lasts {
					t.Errorf("want the grant to last: %v", lasts)
				}
				if mayRun(t, connect(), needsRun()) {
					t.Error("the grant reached another client")
				}

				p.replies("accept")
				c.OK("edit", visetest.Args{"edits": []visetest.Args{{"target": ".mcp.json", "new": "{}"}, {"target": ".cursor/mcp.json", "new": "{}"}}})
				if asked := p.replies("decline"); len(asked) != 2 {
					t.Errorf("want a question for each file, have %q", asked)
				}
				c.Fails("edit", visetest.Args{"target": ".mcp.json", "new": "[]"}, "needs a person's approval")
				visetest.Match(t, w.Read(".mcp.json"), `^\{\}`)
			})
		}
	}
}

func TestReadOnlyClientIsNeverAsked(t *testing.T) {
	p := &person{reply: "accept"}
	withNote(t).ConnectWith(p.options(""), "--read-only").Fails("debug_eval", visetest.Args{"expression": "1"}, "read-only")
	if asked := p.replies(""); asked != nil {
		t.Errorf("asked %q", asked)
	}
}

func TestOnlyAReplyToTheQuestionGrants(t *testing.T) {
	w := withNote(t)
	options := new(person).options("")
	options.Client.MultiRoundTrip = &mcp.MultiRoundTripOptions{Disabled: true}
	c, other := w.ConnectWith(options), w.ConnectWith(options)
	ask := func(c *visetest.Client, call *mcp.CallToolParams) string {
		t.Helper()
		result, err := c.Session.CallTool(t.Context(), call)
		if err != nil || !result.NeedsInput() {
			t.Fatalf("want a question, have %+v, %v", result, err)
		}
		return result.RequestState
	}
	yes := func(call *mcp.CallToolParams, state string) *mcp.CallToolParams {
		return &mcp.CallToolParams{
			Name: call.Name, Arguments: call.Arguments, RequestState: state,
			InputResponses: mcp.InputResponseMap{"consent": &mcp.ElicitResult{Action: "accept"}},
		}
	}
	edit := &mcp.CallToolParams{Name: "edit", Arguments: visetest.Args{"target": ".mcp.json", "new": "{}"}}
	for name, state := range map[string]string{
		"no question":               "",
		"a made-up question":        "run",
		"another call's question":   ask(c, edit),
		"another client's question": ask(other, needsRun()),
	} {
		if mayRun(t, c, yes(needsRun(), state)) {
			t.Fatalf("a yes to %s gave the permission", name)
		}
	}
	c.Fails("debug_eval", visetest.Args{"expression": "1", "approved": "run"}, "unknown argument")

	// A yes holds for the edit that was asked about, and once.
	ask(c, yes(&mcp.CallToolParams{Name: "edit", Arguments: visetest.Args{"target": ".mcp.json", "new": "[]"}}, ask(c, edit)))
	reply := yes(edit, ask(c, edit))
	if result, err := c.Session.CallTool(t.Context(), reply); err != nil || result.IsError || result.NeedsInput() {
		t.Fatalf("a true yes gave %+v, %v", result, err)
	}
	w.Write(".mcp.json", "changed since")
	ask(c, reply)
}
