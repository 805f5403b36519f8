//go:build unix

package proc

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A keeper is this same binary, run between Vise and each child. It holds the read end of a pipe,
// the lifeline, which the kernel closes however Vise dies; it then kills the child's whole tree.
// A parent-death signal alone would reach no grandchild, and a group kill none that called setsid.
const keeperName = "vise-keeper"

type keeperOrder struct {
	Args  []string
	Dir   string
	Env   []string
	Grace time.Duration
	// Terminal gives the child a session of its own, in which its stdin is the controlling terminal.
	Terminal bool
	Keeps    bool // see Spec.Daemons
}

// A keeper reports twice: the child's Pid or an Error, and then its Exit.
type keeperReport struct {
	Pid   int
	Error string
	Exit  Exit
	Keeps bool // it stays, for the descendants that are left
}

// Entering here lets any binary that links this package, a test included, be its own keeper. It
// also runs on the main thread, which the child's parent-death signal is tied to.
func init() {
	if len(os.Args) == 1 && os.Args[0] == keeperName {
		keep(inherited(3), inherited(4))
		syscall.Exit(0)
	}
}

func inherited(fd int) *os.File {
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "pipe")
}

func keep(lifeline, reports *os.File) {
	report := gob.NewEncoder(reports)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	adoptOrphans()

	var order keeperOrder
	if gob.NewDecoder(lifeline).Decode(&order) != nil {
		return
	}
	attr := childAttr()
	if order.Terminal {
		attr.Setpgid, attr.Setsid, attr.Setctty = false, true, true
	}
	pid, err := syscall.ForkExec(order.Args[0], order.Args, &syscall.ProcAttr{
		Dir: order.Dir, Env: order.Env, Files: []uintptr{0, 1, 2}, Sys: attr,
	})
	if err != nil {
		_ = report.Encode(keeperReport{Error: err.Error()})
		return
	}
	os.Stdin.Close()
	os.Stdout.Close()
	_ = report.Encode(keeperReport{Pid: pid}) // if Vise is gone, the lifeline says so

	var reaped atomic.Bool
	cut, ending := make(chan struct{}), make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		close(cut)
	}()
	go func() {
		select {
		case <-cut:
		case <-signals:
		}
		close(ending)
		time.Sleep(order.Grace)
		if !reaped.Load() { // by now, its id may be another's
			_ = syscall.Kill(-pid, syscall.SIGKILL)
			_ = syscall.Kill(pid, syscall.SIGKILL) // in case it left its group
		}
	}()

	exit := reapUntil(pid)
	if reaped.Store(true); order.Keeps && adopts && exit.Signal == "" {
		_ = report.Encode(keeperReport{Exit: exit, Keeps: true})
		alone := make(chan Exit)
		go func() { alone <- reapUntil(-1) }()
		select {
		case <-alone:
		case <-ending:
			killOrphans()
		}
		return
	}
	_ = syscall.Kill(-pid, syscall.SIGKILL)
	killOrphans()
	_ = report.Encode(keeperReport{Exit: exit})
}

// reapUntil reaps children, adopted ones too, until the one with this pid has ended.
func reapUntil(pid int) Exit {
	for {
		var status syscall.WaitStatus
		ended, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return Exit{Code: -1}
		case ended == pid && status.Signaled():
			return Exit{Code: -1, Signal: unix.SignalName(status.Signal())}
		case ended == pid && status.Exited():
			return Exit{Code: status.ExitStatus()}
		}
	}
}
