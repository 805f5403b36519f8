// Package proc is the one owner of child processes. A child's output goes to a bounded buffer, it
// never inherits Vise's own streams, and it ends with all its descendants when it is stopped or
// when Vise dies, even by SIGKILL.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/vise-ide/vise/internal/caller"
)

// Spec says what to start. No shell is involved: each word of Command is one argument.
type Spec struct {
	Command []string   // the first word is looked up in Env's PATH
	Dir     string     // the working directory
	Env     caller.Env // the whole environment; nothing is inherited
	Log     *Buffer    // receives stderr, and stdout unless Stdout or Pipes takes it; nil makes a new one
	Stdout  io.Writer  // receives stdout in place of Log; it must not block
	Pipes   bool       // connect Process.Stdin and Process.Stdout, for a protocol on stdio
	// Terminal, if set, is the child's controlling terminal and all three of its streams. It outlives the child.
	Terminal *Terminal
	// Grace is how long the child may take to leave by itself once it is stopped or Vise has died.
	// A debug adapter needs that to detach from a process that must live on.
	Grace time.Duration
	// Daemons, if set, takes over the descendants that are left when the child ends by itself. It goes
	// with no Stdout, Pipes or Terminal.
	Daemons *Daemons
}

// Exit is how a process ended.
type Exit struct {
	Code   int    `json:"code"`             // -1 after a signal
	Signal string `json:"signal,omitempty"` // such as "SIGKILL"
}

func (e Exit) String() string {
	if e.Signal != "" {
		return "was killed by " + e.Signal
	}
	return fmt.Sprintf("exited with code %d", e.Code)
}

// Process is a running child. One goroutine waits for it, and ends when it does. Its owner calls
// Stop or Wait; with Pipes the owner also closes Stdout, after reading what it wants.
type Process struct {
	Pid    int
	Log    *Buffer
	Stdin  io.WriteCloser // with Spec.Pipes
	Stdout io.ReadCloser  // with Spec.Pipes

	daemons *Daemons
	kill    func()
	done    chan struct{}
	exit    Exit
}

// outputDelay bounds the wait for a pipe that something outside the child's tree still holds.
const outputDelay = time.Second

// Start starts a child.
func Start(spec Spec) (*Process, error) {
	path, err := LookPath(spec.Command[0], spec.Env)
	if err != nil {
		return nil, err
	}
	p := &Process{Log: spec.Log, daemons: spec.Daemons, done: make(chan struct{})}
	if p.Log == nil {
		p.Log = new(Buffer)
	}
	cmd := &exec.Cmd{
		Path: path, Args: append([]string{path}, spec.Command[1:]...), Dir: spec.Dir,
		Env:    append([]string{}, spec.Env...), // nil would inherit ours
		Stdout: p.Log, Stderr: p.Log, WaitDelay: outputDelay,
	}
	if spec.Dir != "" {
		// Go's tools trust PWD, and would print paths by the spelling of the client's own folder.
		cmd.Env = append(cmd.Env, "PWD="+spec.Dir)
	}
	if spec.Stdout != nil {
		cmd.Stdout = spec.Stdout
	}
	if spec.Pipes {
		if p.Stdin, err = cmd.StdinPipe(); err != nil {
			return nil, err
		}
		// Not StdoutPipe, which Wait would close under a reader that has output left to read.
		ours, theirs, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer theirs.Close()
		p.Stdout, cmd.Stdout = ours, theirs
	}
	if spec.Terminal != nil {
		cmd.Env, cmd.Stdout, cmd.Stderr = slices.Concat(cmd.Env, TerminalEnv), nil, nil
	}
	child, err := launch(cmd, spec)
	if err != nil {
		if spec.Pipes {
			p.Stdout.Close()
		}
		return nil, fmt.Errorf("could not start %s: %w", filepath.Base(path), err)
	}
	p.Pid, p.kill = child.pid, sync.OnceFunc(child.kill)
	go func() {
		var kept bool
		if p.exit, kept = child.wait(); !kept {
			p.kill()
		}
		if spec.Terminal != nil {
			spec.Terminal.Sync()
		}
		close(p.done)
	}()
	return p, nil
}

// child is what each platform's launch gives: a process whose whole tree can be ended.
type child struct {
	pid  int
	kill func() // starts to end the tree, and frees what launch holds
	// wait returns once the tree is gone, or is kept as Daemons, and its output has been copied.
	wait func() (_ Exit, kept bool)
}

// Done is closed once the child and its descendants are gone and all output is in the log.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exit waits for the end and says how it came.
func (p *Process) Exit() Exit {
	<-p.done
	return p.exit
}

// Stop ends the child and its descendants, and returns once they are gone.
func (p *Process) Stop() {
	p.kill()
	<-p.done
	p.daemons.End()
}

// Wait waits for the child, and stops it if the context ends first.
func (p *Process) Wait(ctx context.Context) (Exit, error) {
	select {
	case <-p.done:
		return p.exit, nil
	case <-ctx.Done():
		p.Stop()
		return p.exit, context.Cause(ctx)
	}
}

// AwaitLine waits for the child to print a match, such as its address, and gives the pattern's group.
func (p *Process) AwaitLine(ctx context.Context, pattern *regexp.Regexp) (string, error) {
	for ended := false; ; {
		changed := p.Log.Changed()
		printed, _, _ := p.Log.Since(0)
		if match := pattern.FindStringSubmatch(printed); match != nil {
			return match[1], nil
		} else if ended {
			return "", fmt.Errorf("it %s: %s", p.exit, p.Log.Tail(5))
		}
		select {
		case <-changed:
		case <-p.done:
			ended = true
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
}

// Run runs a child to its end. An exit code other than zero is no error.
func Run(ctx context.Context, spec Spec) (Exit, error) {
	p, err := Start(spec)
	if err != nil {
		return Exit{}, err
	}
	return p.Wait(ctx)
}

// Output runs a short query and gives what it printed on stdout, trimmed. A failure is an error
// that quotes the end of stderr.
func Output(ctx context.Context, spec Spec) (string, error) {
	var stdout bytes.Buffer
	spec.Stdout, spec.Log = &stdout, new(Buffer)
	exit, err := Run(ctx, spec)
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("%s %s: %s", filepath.Base(spec.Command[0]), exit, spec.Log.Tail(5))
	}
	return string(bytes.TrimSpace(stdout.Bytes())), err
}

// ErrNotFound says that a program is not on the caller's PATH.
var ErrNotFound = errors.New("is not on PATH")

// LookPath finds a program on the PATH of env, which need not be this process's own.
func LookPath(name string, env caller.Env) (string, error) {
	if filepath.Base(name) != name {
		return exec.LookPath(name)
	}
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s %w", name, ErrNotFound)
}

// Foreground runs a program for a person, such as their editor, on this process's own terminal.
func Foreground(command []string) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

// Detach starts a child that outlives its parent: a workspace server, or a person's browser. It writes to
// log, and the channel is closed if it ends while this process still runs.
func Detach(command []string, dir string, env caller.Env, log *os.File) (<-chan struct{}, error) {
	cmd := &exec.Cmd{Path: command[0], Args: command, Dir: dir, Env: env, Stdout: log, Stderr: log, SysProcAttr: detached()}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the log says why
		close(done)
	}()
	return done, nil
}
