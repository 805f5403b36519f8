//go:build unix

package proc

import (
	"encoding/gob"
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// launch starts cmd under a keeper, which gets cmd's streams and hands them on.
func launch(cmd *exec.Cmd, spec Spec) (child, error) {
	order := keeperOrder{Args: cmd.Args, Dir: cmd.Dir, Env: cmd.Environ(), Grace: spec.Grace, Terminal: spec.Terminal != nil, Keeps: spec.Daemons != nil}
	if order.Terminal {
		theirs := spec.Terminal.device.pty.Slave()
		cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, theirs, theirs
	}
	drain := func() {}
	if order.Keeps {
		theirs, copied, err := sharedPipe(cmd.Stderr)
		if err != nil {
			return child{}, err
		}
		defer theirs.Close()
		cmd.Stdout, cmd.Stderr, drain = theirs, theirs, copied
	}
	self, err := selfPath()
	if err != nil {
		return child{}, err
	}
	lifelineEnd, lifeline, err := os.Pipe()
	if err != nil {
		return child{}, err
	}
	defer lifelineEnd.Close()
	reports, reportsEnd, err := os.Pipe()
	if err != nil {
		lifeline.Close()
		return child{}, err
	}

	// The order goes by pipe, so that a search for the child's command line never finds its keeper.
	cmd.Path, cmd.Args, cmd.Dir, cmd.Env = self, []string{keeperName}, "/", []string{"GOMAXPROCS=1"}
	cmd.ExtraFiles = []*os.File{lifelineEnd, reportsEnd}
	cmd.SysProcAttr = detached()
	err = cmd.Start()
	reportsEnd.Close()
	lifelineEnd.Close()

	var started keeperReport
	decoder := gob.NewDecoder(reports)
	if err == nil {
		err = gob.NewEncoder(lifeline).Encode(order)
	}
	if err == nil {
		err = decoder.Decode(&started)
	}
	if err == nil && started.Error != "" {
		err = errors.New(started.Error)
	}
	if err != nil {
		lifeline.Close()
		reports.Close()
		_ = cmd.Wait() // only to reap the keeper
		return child{}, err
	}

	wait := func() (Exit, bool) {
		defer drain()
		defer reports.Close()
		var ended keeperReport
		if decoder.Decode(&ended) != nil {
			// The keeper itself was killed. The child's group is all that can still be found.
			_ = syscall.Kill(-started.Pid, syscall.SIGKILL)
			ended.Exit = Exit{Code: -1, Signal: "SIGKILL"}
		}
		if !ended.Keeps {
			_ = cmd.Wait() // the keeper's own status says nothing
			return ended.Exit, false
		}
		gone := make(chan struct{})
		spec.Daemons.add(cmd.Process.Pid, func() {
			lifeline.Close()
			<-gone
		})
		go func() {
			_ = cmd.Wait()
			lifeline.Close()
			spec.Daemons.remove(cmd.Process.Pid)
			close(gone)
		}()
		return ended.Exit, true
	}
	return child{pid: started.Pid, kill: func() { lifeline.Close() }, wait: wait}, nil
}

// detached puts a process in a session of its own, out of reach of the client's terminal and group.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
