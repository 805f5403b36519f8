//go:build linux

package e2e

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

// writeServer writes a program that listens on a port, starts a child in a session of its own, and
// then loops at line 11 for ever.
func (d debugged) writeServer(t *testing.T, w *visetest.Workspace) (file, port string) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer free.Close()
	_, port, _ = net.SplitHostPort(free.Addr().String())
	return d.write(w, fmt.Sprintf(`package main
import ("net"; "os/exec"; "syscall"; "time")
func main() {
	child := exec.Command("sleep", "86399")
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	child.Start()
	listener, err := net.Listen("tcp", "127.0.0.1:%s")
	if err != nil { panic(err) }
	println("up")
	for listener != nil {
		time.Sleep(20 * time.Millisecond)
	}
}
`, port), fmt.Sprintf(`import socket, subprocess, time
import helper


subprocess.Popen(["sleep", "86399"], start_new_session=True)

listener = socket.create_server(("127.0.0.1", %s))

print("up")
while True:
    time.sleep(0.02)
`, port)), port
}

// litter lists what debugging has left in the workspace or in Vise's scratch folders.
func litter(w *visetest.Workspace) []string {
	found, _ := filepath.Glob(filepath.Join(w.Home, "workspaces", "*", "debug", "*", "*"))
	_ = filepath.WalkDir(w.Dir, func(path string, entry fs.DirEntry, _ error) error {
		if path != w.Dir && !slices.Contains([]string{"go.mod", "main.go", "main.py", "helper.py"}, entry.Name()) {
			found = append(found, path)
		}
		return nil
	})
	return found
}

func TestKillingLeavesNoDebuggedProcess(t *testing.T) {
	t.Parallel()
	inBothLanguages(t, func(t *testing.T, d debugged, w *visetest.Workspace) {
		file, _ := d.writeServer(t, w)
		w.Write("helper.py", "")
		c := w.Connect("--allow", "run")
		start := func() []visetest.Process {
			c.OK("debug_start", patient(visetest.Args{"program": file, "breakpoints": file + ":11"}), `:11> time`)
			visetest.Descendant(t, w.ServerPid(), "sleep 86399")
			return visetest.Descendants(t, w.ServerPid())
		}

		all := start()
		adapter := visetest.Descendant(t, w.ServerPid(), map[string]string{"go": "dlv dap", "python": "debugpy.adapter"}[d.name])
		visetest.Signal(t, adapter.Pid, os.Kill)
		visetest.AwaitGone(t, all...)
		c.OK("output", patient(visetest.Args{"id": "session 1", "until": "exit"}), `was lost`)
		c.OK("debug_step", step("over"), `^Session 1 ended: the program was lost, because \w+ was killed by SIGKILL`)

		all = start()
		visetest.Signal(t, w.ServerPid(), os.Kill)
		visetest.AwaitGone(t, all...)
		c.Fails("debug_step", step("over"), `no debug session`, `server has restarted.*debug sessions`)
		if left := litter(w); len(left) > 0 {
			t.Errorf("left after a crash: %v", left)
		}

		cancel := callAndCancel(t, c, "debug_trace", patient(visetest.Args{"program": file, "target": file + ":11"}))
		visetest.Descendant(t, w.ServerPid(), "sleep 86399")
		all = visetest.Descendants(t, w.ServerPid())
		cancel()
		visetest.AwaitGone(t, all...)
		visetest.Eventually(t, "the scratch files to go", func() bool { return len(litter(w)) == 0 })
	})
}

func TestRestartsLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	inBothLanguages(t, func(t *testing.T, d debugged, w *visetest.Workspace) {
		file, port := d.writeServer(t, w)
		w.Write("helper.py", "")
		c := w.Connect("--allow", "run")
		c.OK("debug_start", patient(visetest.Args{"program": file, "until": ":" + port}), `is running .* until is met`)
		c.OK("debug_step", visetest.Args{"action": "continue", "wait": 0.2}, `is still running`)
		c.Fails("debug_inspect", visetest.Args{"show": "locals"}, `is running.*action=pause`)
		c.OK("debug_step", step("pause"), `is paused in`, `^`+file+`:1[01]> `, `listener=`)
		c.OK("debug_step", visetest.Args{"action": "continue", "wait": 0.2}, `is still running`)
		c.OK("debug_break", visetest.Args{"target": file + ":11"}, `^Breakpoint 1 `)
		c.OK("debug_step", step("continue"), `at breakpoint 1 \(hit 1\)`)

		for i := range 10 {
			if i%3 == 0 {
				c.OK("debug_step", step("restart"), `^Session 1 stopped at breakpoint 1 \(hit 1\)`)
			} else { // the next restart comes before this one is up
				c.OK("debug_step", visetest.Args{"action": "restart", "wait": float64(i) / 20}, `^Session 1 (is still|stopped at breakpoint)`)
			}
		}
		c.OK("debug_step", step("stop"), `was stopped`)
		c.OK("debug_start", patient(visetest.Args{"program": file, "until": "^up$"}), `^Session 2 (is running|stopped at breakpoint)`)
		c.OK("debug_step", step("stop"), `was stopped`)
		if left := visetest.Descendants(t, w.ServerPid()); len(left) > 0 || len(litter(w)) > 0 {
			t.Errorf("left behind: %v %v", left, litter(w))
		}
	})
}
