package debug

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	protocol "github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
)

// connect starts the adapter and launches or joins the program, which waits until begin is called.
func (s *Service) connect(ctx context.Context, p *program, w wiring) (*link, error) {
	// A stop holds the program until it is handled, so only a few events can ever be waiting.
	l := &link{program: p, wiring: w, reached: map[int]Frame{}, events: make(chan protocol.EventMessage, 64), verdicts: map[int]protocol.Breakpoint{}}
	if l.values = (adapterReader{l}); l.row.Probe != nil {
		l.values = probeReader{l}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limits.AdapterStart, fmt.Errorf("it did not answer within %v", limits.AdapterStart))
	defer cancel()
	err := l.startAdapter(ctx)
	if err == nil {
		err = l.open(ctx)
	}
	if err == nil {
		return l, nil
	}
	l.close()
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	said := ""
	if l.process != nil {
		said = l.process.Log.Tail(5)
	}
	return nil, fmt.Errorf("%s could not %s %s: %w\n%s", p.row.Title, p.verb(), p.Title, err, said)
}

func (l *link) startAdapter(ctx context.Context) (err error) {
	handlers := dap.Handlers{Event: l.receive, RunInTerminal: l.runInTerminal}
	if l.isListening() {
		return l.dial(ctx, net.JoinHostPort("localhost", strconv.Itoa(l.attached.Port)), handlers)
	}
	var tty *proc.Terminal
	if l.attached == nil && (l.row.Address.Given() || l.row.OpensTerminal) {
		if tty, err = l.openTerminal(); err != nil {
			return err
		}
	}
	if tty != nil && l.row.OpensTerminal {
		l.terminal, l.Env = tty.Name(), l.Env.With(proc.TerminalEnv...)
	}
	spec := proc.Spec{Command: l.adapterCommand(), Dir: l.scratch, Env: l.Env.With(l.fillWords(l.row.Env)...), Pipes: true}
	if l.row.Address.Given() {
		spec.Log, spec.Terminal, spec.Pipes, spec.Grace = l.job.Log, tty, false, time.Second
	}
	if l.attached != nil {
		spec.Grace = limits.Detaching
	}
	from := l.job.Log.End()
	if l.process, err = proc.Start(spec); err != nil {
		return err
	}
	if spec.Pipes {
		l.Client, l.conn = dap.NewClient(l.process.Stdout, l.process.Stdin, handlers), l.process.Stdout
		return nil
	}
	address, err := awaitText(ctx, l.process, func() string {
		written, _ := os.ReadFile(filepath.Join(l.scratch, "adapter.log"))
		printed, _, _ := l.job.Log.Since(from)
		return l.row.Address.Find(string(written) + printed)
	})
	if err != nil {
		return err
	}
	return l.dial(ctx, address, handlers)
}

// awaitText waits for a process to write something. A file has no event for that.
func awaitText(ctx context.Context, writer *proc.Process, find func() string) (string, error) {
	for {
		if found := find(); found != "" {
			return found, nil
		}
		select {
		case <-time.After(2 * time.Millisecond):
		case <-writer.Done():
			return "", fmt.Errorf("it %s", writer.Exit())
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

func (l *link) dial(ctx context.Context, address string, handlers dap.Handlers) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err == nil {
		l.Client, l.conn = dap.NewClient(conn, conn, handlers), conn
	}
	return err
}

func (l *link) open(ctx context.Context) error {
	if err := l.Initialize(ctx, l.row.Program); err != nil {
		return err
	}
	request, err := l.request(ctx)
	if err != nil {
		return err
	}
	// Adapters differ in whether the reply comes before "initialized", after it or much later.
	go func() { // ends with the connection
		if failure, ok := errors.AsType[*dap.Failure](request.Err(context.WithoutCancel(ctx))); ok {
			l.push(&refusal{failure: failure})
		}
	}()
	for ready := false; !ready; {
		select {
		case event := <-l.events:
			switch e := event.(type) {
			case *protocol.InitializedEvent:
				ready = true
			case *protocol.StoppedEvent: // it has halted the program to attach to it
				defer l.push(e)
			case *refusal:
				return e.failure
			default:
				return errors.New("the program ended at once")
			}
		case <-l.Done():
			return dap.ErrClosed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if l.row.Probe != nil && l.row.Probe.Load != "" {
		return l.EvaluateFor("repl", dap.NoFrame, fmt.Sprintf(l.row.Probe.Load, literal(l.scratch))).Err(ctx)
	}
	return nil
}

// request asks the adapter to launch the program, or to attach to it or to the host of its tests.
func (l *link) request(ctx context.Context) (dap.Call[dap.None], error) {
	switch {
	case l.isListening():
		return l.Attach(l.fillTable(l.row.Remote)), nil
	case l.hosted:
		if err := l.startHost(ctx); err != nil {
			return dap.Call[dap.None]{}, err
		}
	case l.attached == nil:
		return l.Client.Launch(l.fillTable(l.row.Launch)), nil
	}
	l.pid.Store(int64(l.target))
	return l.Attach(l.fillTable(l.row.Attach)), nil
}

// startHost runs a test runner until it names the process that waits for a debugger.
func (l *link) startHost(ctx context.Context) error {
	from := l.job.Log.End()
	if err := l.startChild(l.Command(), l.Language.Debug.HostEnv); err != nil {
		return err
	}
	pid, err := awaitText(ctx, l.child.Load(), func() string {
		printed, _, _ := l.job.Log.Since(from)
		return l.Language.Debug.Host.Find(printed)
	})
	if err != nil {
		return fmt.Errorf("no test host came, and %w:\n%s", err, l.job.Log.Tail(10))
	}
	l.target, err = strconv.Atoi(pid)
	return err
}

func (l *link) runInTerminal(run protocol.RunInTerminalRequestArguments) (int, error) {
	if len(run.Args) == 0 || l.child.Load() != nil {
		return 0, errors.ErrUnsupported
	}
	var env []string
	for name, value := range run.Env {
		if value, ok := value.(string); ok {
			env = append(env, name+"="+value)
		}
	}
	if err := l.startChild(run.Args, env); err != nil {
		return 0, err
	}
	pid := l.child.Load().Pid
	l.pid.CompareAndSwap(0, int64(pid))
	return pid, nil
}

func (l *link) startChild(command, env []string) error {
	tty, err := l.openTerminal()
	if err != nil {
		return err
	}
	child, err := proc.Start(proc.Spec{Command: command, Dir: l.Dir, Env: l.Env.With(env...), Log: l.job.Log, Terminal: tty})
	l.child.Store(child)
	return err
}

// openTerminal gives nil for a program that takes no input and can do without one. Only the first to ask gets it.
func (l *link) openTerminal() (*proc.Terminal, error) {
	if !l.interactive && !l.row.OpensTerminal || l.tty.Load() != nil {
		return nil, nil
	}
	tty, err := l.job.OpenTerminal()
	if l.tty.Store(tty); err == nil && !l.interactive {
		err = tty.Type("\x04") // the end of the input
	}
	return tty, err
}
