package visetest

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/vise-ide/vise/internal/running"
)

// patience bounds a wait for something that should take a moment, on a machine that may be busy.
const patience = time.Minute

// Process is one live process.
type Process struct {
	Pid     int
	Command string // its arguments, joined by spaces
}

// Descendants lists a process's children, their children and so on.
func Descendants(t testing.TB, pid int) []Process {
	t.Helper()
	all, err := process.Processes()
	check(t, err)
	children := map[int][]*process.Process{}
	for _, p := range all {
		if parent, err := p.Ppid(); err == nil {
			children[int(parent)] = append(children[int(parent)], p)
		}
	}
	var found []Process
	for queue := children[pid]; len(queue) > 0; queue = queue[1:] {
		command, _ := queue[0].Cmdline() // it may have just ended
		found = append(found, Process{Pid: int(queue[0].Pid), Command: command})
		queue = append(queue, children[int(queue[0].Pid)]...)
	}
	return found
}

// Descendant waits for a descendant whose command holds the given text, and gives the topmost.
func Descendant(t testing.TB, pid int, text string) Process {
	t.Helper()
	var found Process
	Eventually(t, "a process with "+text, func() bool {
		all := Descendants(t, pid)
		at := slices.IndexFunc(all, func(p Process) bool { return strings.Contains(p.Command, text) })
		if at >= 0 {
			found = all[at]
		}
		return at >= 0
	})
	return found
}

// Alive reports whether a process exists and has not ended.
func Alive(pid int) bool { return running.Runs(pid) }

// AwaitGone waits until all of these processes have ended.
func AwaitGone(t testing.TB, processes ...Process) {
	t.Helper()
	for _, p := range processes {
		Eventually(t, "the end of "+p.Command, func() bool { return !Alive(p.Pid) })
	}
}

// Signal sends a signal to a process that the test has caused to start.
func Signal(t testing.TB, pid int, signal os.Signal) {
	t.Helper()
	p, err := os.FindProcess(pid)
	check(t, err)
	check(t, p.Signal(signal))
}

// Eventually waits for a state that has no event, and fails the test if it does not come.
func Eventually(t testing.TB, what string, reached func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(patience); !reached(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Freeze suspends a process until thaw is called.
func Freeze(t testing.TB, pid int) (thaw func()) {
	t.Helper()
	p, err := process.NewProcess(int32(pid))
	check(t, err)
	check(t, p.Suspend())
	return func() { check(t, p.Resume()) }
}
