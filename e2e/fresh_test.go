package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

// restore puts the files back as they were, as another program would.
func restore(t *testing.T, w *visetest.Workspace, before map[string]string) {
	for name, content := range w.Snapshot() {
		if _, was := before[name]; !was && name != "Cargo.lock" {
			must(t, os.Remove(w.Path(name)))
		} else if was && content != before[name] {
			w.Write(name, before[name])
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeExtra writes a file of the same size each time, which calls a function of three letters.
func (l tongue) writeExtra(w *visetest.Workspace, round int, callee string) {
	w.Write(l.extra, fmt.Sprintf(l.uses, round, callee))
	if file, line := l.register[0], l.register[1]; file != "" && !strings.Contains(w.Read(file), line) {
		w.Write(file, w.Read(file)+line)
	}
}

func (l tongue) removeExtra(t *testing.T, w *visetest.Workspace) {
	must(t, os.Remove(w.Path(l.extra)))
	if file, line := l.register[0], l.register[1]; file != "" {
		w.Write(file, strings.Replace(w.Read(file), line, "", 1))
	}
}

// fresh changes a file from outside and asks at once, in each round: it is created, rewritten and removed.
func (l tongue) fresh(t *testing.T, w *visetest.Workspace, c *visetest.Client) {
	expect := func(references int, errors string) {
		t.Helper()
		c.OK("navigate", slow(visetest.Args{"target": "Fee", "to": "references"}), fmt.Sprintf(`has %d references\.`, references))
		if errors != "" {
			c.OK("diagnostics", slow(visetest.Args{}), errors)
		}
	}
	for round := range cmp.Or(l.rounds, 200) {
		references, errors := 3, `^No errors`
		switch round % 4 {
		case 1:
			l.writeExtra(w, round, "Foo")
			references, errors = 2, `^1 error`
		case 3:
			l.removeExtra(t, w)
			references = 2
		default:
			l.writeExtra(w, round, "Fee")
		}
		if round%25 > 3 {
			errors = "" // checking takes a compiler's time
		}
		expect(references, errors)
	}

	git := func(args ...string) {
		t.Helper()
		cmd := exec.Command("git", append([]string{"--git-dir=../git", "--work-tree=.", "-c", "user.name=a", "-c", "user.email=a@localhost", "-c", "commit.gpgsign=false"}, args...)...)
		cmd.Dir = w.Dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
	}
	git("init", "--initial-branch=one")
	git("add", ".")
	git("commit", "-m", "one")
	git("switch", "--create", "two")
	l.writeExtra(w, 0, "Fee")
	git("add", ".")
	git("commit", "-m", "two")
	expect(3, "")
	git("switch", "one")
	expect(2, `^No errors`)

	flood(t, w, func() { git("switch", "two") })
	expect(3, `^No errors`)
}

// flood makes a change while the server is stopped and its queue of file events is full.
func flood(t *testing.T, w *visetest.Workspace, change func()) {
	setting, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	size, _ := strconv.Atoi(strings.TrimSpace(string(setting)))
	if err == nil && size <= 1<<16 {
		defer visetest.Freeze(t, w.ServerPid())()
		for i := range size {
			w.Write("noise"+strconv.Itoa(i%2), "")
		}
	}
	change()
}
