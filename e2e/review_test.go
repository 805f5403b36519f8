//go:build unix

package e2e

import (
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/charmbracelet/x/xpty"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/tools"
	"github.com/vise-ide/vise/internal/visetest"
)

func replacing(target, old, new string) visetest.Args {
	return patient(visetest.Args{"edits": []visetest.Args{{"target": target, "old": old, "new": new}}})
}

func holds(t *testing.T, w *visetest.Workspace, name, want string) {
	t.Helper()
	if got := w.Read(name); got != want {
		t.Fatalf("%s holds %q, not %q", name, got, want)
	}
}

func TestNoWritingToolGetsPastReview(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "gopls")
	w := visetest.New(t).WithEnv("GOFLAGS=-mod=mod", "GOWORK=off")
	w.Write("go.mod", "module shop\n\ngo 1.22\n\nrequire lib v0.0.0\n\nreplace lib => ./lib\n")
	w.Write("lib/go.mod", "module lib\n\ngo 1.22\n")
	w.Write("shop.go", "package shop\n\nimport \"os\"\n\nfunc  Price() int { return 1 }\n")
	w.Write("text/text.go", "package text\n\nvar Text = fmt.Sprint(1)\n")
	w.Write("a.txt", "one\n")
	w.Write("b.txt", "one\n")
	w.Write("c.txt", "one\n")
	c := w.Connect("--allow", "run") // it has no --review, and was there first
	id := regexp.MustCompile(`(edit|preview) \d+`).FindString
	made := id(c.OK("edit", replacing("a.txt", "one", "two")))
	undone := id(c.OK("edit", replacing("b.txt", "one", "two")))
	c.OK("changes", visetest.Args{"action": "undo"})
	w.Connect("--review").OK("status", nil, `^Review is on`)
	panel, before := w.Panel(), w.Snapshot()

	preview := replacing("c.txt", "one", "two")
	preview["preview"] = true
	previewed := id(c.OK("edit", preview))
	item := func(args visetest.Args) visetest.Args { return visetest.Args{"edits": []visetest.Args{args}} }
	sweep := map[string][]visetest.Args{
		"edit": {
			replacing("c.txt", "one", "three"), item(visetest.Args{"target": "new.txt", "new": "x"}),
			item(visetest.Args{"target": "c.txt", "mode": "delete"}), item(visetest.Args{"target": "c.txt", "mode": "move", "new": "d.txt"}),
		},
		"changes": {{"action": "apply", "id": previewed}, {"action": "undo", "id": made}, {"action": "redo", "id": undone}},
		"refactor": {
			{"action": "rename", "target": "Price", "new_name": "Cost"}, {"action": "format", "target": "shop.go"},
			{"action": "imports", "target": "shop.go"}, {"action": "fix", "target": "text/text.go:3", "fix": "1"},
		},
		"project_edit": {{"action": "add_file", "project": "shop", "item": "more.go"}, {"action": "add_project", "item": "tool"}},
		"packages":     {{"action": "remove", "name": "lib", "project": "shop"}},
		"configure":    nil, // what it sets is not in the workspace
	}
	for _, tool := range tools.All {
		if _, swept := sweep[tool.Name]; tool.Effect == caller.Write && !swept {
			t.Errorf("%s writes, and is not swept", tool.Name)
		}
	}
	for _, tool := range slices.Sorted(maps.Keys(sweep)) {
		for _, args := range sweep[tool] {
			t.Log(tool, args)
			answer := c.Begin(tool, patient(args))
			if shown := panel.Ask("review", visetest.Args{"id": panel.Pending()}); tool == "packages" {
				visetest.Match(t, string(shown), `"command":\[.*"get".*"lib@none"`)
			}
			if !maps.Equal(before, w.Snapshot()) {
				t.Fatalf("%s %v has written while it waits", tool, args)
			}
			panel.Reject("not now")
			answer(`rejected this change: not now`)
		}
	}
	c.OK("configure", visetest.Args{"setting": "startup", "value": ""})
	if !maps.Equal(before, w.Snapshot()) {
		t.Error("something was written")
	}
	output, _ := w.Run("call", "edit", `edits=[{"target":"c.txt","new":"x"}]`, "wait=1")
	visetest.Match(t, output, `review \d+ is pending`)
	w.Connect("--in-process").Fails("edit", replacing("c.txt", "one", "x"), `review is on in this workspace`)
	panel.Reject("")

	// What the person saves while a command waits is no part of its edit.
	answer := c.Begin("packages", patient(sweep["packages"][0]))
	panel.Pending()
	own := "// mine\n" + w.Read("go.mod")
	w.Write("go.mod", own)
	panel.Accept()
	if answer(`^Applied edit \d+ \(go\.mod`); strings.Contains(w.Read("go.mod"), "require") {
		t.Error("the accepted command has not run")
	}
	reviews := panel.Reviews()
	panel.Ask("act", visetest.Args{"tool": "changes", "args": visetest.Args{"action": "undo", "id": reviews[len(reviews)-1].Edit}})
	holds(t, w, "go.mod", own)
}

func TestASlowReviewerMakesAPendingEdit(t *testing.T) {
	t.Parallel()
	w := visetest.New(t)
	w.Write("a.txt", "\ufeffone\r\ntwo\r\n")
	w.Write("b.txt", "one\n")
	c, panel := w.Connect("--review"), w.Panel()
	propose := func(name string) (job string) {
		args := replacing(name, "one", "1")
		args["wait"] = 1
		return regexp.MustCompile(`job \d+`).FindString(c.OK("edit", args, `review \d is pending`))
	}
	first, second := propose("a.txt"), propose("b.txt")
	c.OK("status", nil, `^review 1 pending: .*a\.txt`, `^review 2 pending`)
	c.OK("read", visetest.Args{"target": "a.txt"}, `one`)

	panel.Accept("1\n2\n")
	c.OK("output", patient(visetest.Args{"id": first}), `A person changed it before accepting it`, `^-two\n\+2$`)
	holds(t, w, "a.txt", "\ufeff1\r\n2\r\n")

	w.Write("b.txt", "one, and the person's own work\n")
	panel.Accept()
	c.OK("output", patient(visetest.Args{"id": second}), `failed`, `b\.txt has changed since it was proposed`)
	holds(t, w, "b.txt", "one, and the person's own work\n")

	c.OK("control", visetest.Args{"id": propose("b.txt"), "action": "stop"})
	if status := c.OK("status", nil); strings.Contains(status, "pending:") {
		t.Errorf("a withdrawn review is listed:\n%s", status)
	}

	w.Run("stop")
	w.Connect().OK("status", nil, `^Review is on`)
}

// terminal is a command on a pseudo-terminal.
type terminal struct {
	t       *testing.T
	pty     xpty.Pty
	mu      sync.Mutex
	printed []byte // since the last await
}

func onTerminal(t *testing.T, w *visetest.Workspace, args ...string) *terminal {
	pty, err := xpty.NewPty(120, 40)
	cmd := w.WithEnv("NO_COLOR=1", "TERM=dumb", "CLAUDE_CONFIG_DIR="+w.Home).Command(args...)
	if err == nil {
		err = pty.Start(cmd)
	}
	if err != nil {
		t.Fatal(err)
	}
	term := &terminal{t: t, pty: pty}
	go func() { _, _ = io.Copy(term, pty) }()
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt) // it may have left
		_ = cmd.Wait()
		pty.Close()
	})
	return term
}

func (term *terminal) Write(data []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.printed = append(term.printed, data...)
	return len(data), nil
}

// answer waits for a prompt, types a line, and gives what was printed up to it.
func (term *terminal) answer(prompt, line string) (printed string) {
	term.t.Helper()
	visetest.Eventually(term.t, prompt, func() bool {
		term.mu.Lock()
		defer term.mu.Unlock()
		before, after, found := strings.Cut(string(term.printed), prompt)
		if found {
			printed, term.printed = strings.ReplaceAll(before, "\r\n", "\n"), []byte(after)
		}
		return found
	})
	if line != "" {
		_, _ = io.WriteString(term.pty, line+"\n") // the next prompt shows a failure
	}
	return printed
}

func TestReviewInATerminal(t *testing.T) {
	t.Parallel()
	const prompt = "[q]uit? "
	w := visetest.New(t)
	w.Write("a.txt", "one\ntwo\n")
	w.Write("../editor.sh", `echo three >>"$1"`)
	if output, code := w.Run("review", "--off"); code == 0 || !strings.Contains(output, "needs a terminal") {
		t.Errorf("without a terminal: %s", output)
	}
	term := onTerminal(t, w.WithEnv("VISUAL=sh "+w.Path("../editor.sh")), "review")
	term.answer("Waiting for a change", "")
	c := w.Connect()

	answer := c.Begin("edit", replacing("a.txt", "one", "\x1b[2Kone"))
	visetest.Match(t, term.answer(prompt, "r it hides a line"), `^ +1 - one$`, `^ +1 \+ "\\x1b\[2Kone"$`, `^ +2   two$`)
	answer(`rejected this change: it hides a line`)

	answer = c.Begin("edit", replacing("a.txt", "one", "1"))
	term.answer(prompt, "e")
	visetest.Match(t, term.answer(prompt, "a"), `^ +3 \+ three$`)
	answer(`^\+three$`)
	holds(t, w, "a.txt", "1\ntwo\nthree\n")

	onTerminal(t, w, "review", "--off").answer("Review is off.", "")
	c.OK("edit", replacing("a.txt", "two", "2"))
}
