package debug

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	protocol "github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/text"
)

// link is a program under its adapter. Its owner calls close, which ends both.
type link struct {
	*program
	*dap.Client
	values reader

	process  *proc.Process
	terminal chan *proc.Process // the program, if the adapter has asked Vise to start it
	conn     io.Closer
	events   chan protocol.EventMessage
}

// connect starts the adapter and launches the program, which waits until begin is called. Its
// output goes to log, and the messages of logpoints to logged.
func (s *Service) connect(ctx context.Context, p *program, log *proc.Buffer, logged func(protocol.OutputEventBody)) (*link, error) {
	var err error
	if p.adapter, err = s.Backends.Find(ctx, p.row.Program, p.Dir); err != nil {
		return nil, err
	}
	spec := proc.Spec{Command: p.fillWords(p.row.Command), Dir: p.scratch, Env: p.Env.With(p.fillWords(p.row.Env)...), Pipes: true}
	if p.row.Address.Given() {
		spec.Log, spec.Pipes, spec.Grace = log, false, time.Second
	}
	// A stop holds the program until it is handled, so only a few events can ever be waiting.
	l := &link{program: p, terminal: make(chan *proc.Process, 1), events: make(chan protocol.EventMessage, 64)}
	if l.process, err = proc.Start(spec); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limits.AdapterStart, fmt.Errorf("it did not answer within %v", limits.AdapterStart))
	defer cancel()
	err = l.open(ctx, dap.Handlers{
		Event:         func(event protocol.EventMessage) { l.receive(event, logged) },
		RunInTerminal: func(run protocol.RunInTerminalRequestArguments) error { return l.runInTerminal(run, log) },
	})
	if err != nil {
		l.close()
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, fmt.Errorf("%s could not start %s: %w\n%s", p.row.Title, p.Title, err, l.process.Log.Tail(5))
	}
	return l, nil
}

func (l *link) open(ctx context.Context, handlers dap.Handlers) error {
	if l.row.Address.Given() {
		conn, err := l.dial(ctx)
		if err != nil {
			return err
		}
		l.Client, l.conn = dap.NewClient(conn, conn, handlers), conn
	} else {
		l.Client, l.conn = dap.NewClient(l.process.Stdout, l.process.Stdin, handlers), l.process.Stdout
	}
	if l.values = (adapterReader{l}); l.row.Probe != nil {
		l.values = probeReader{l}
	}
	if err := l.Initialize(ctx, l.row.Program); err != nil {
		return err
	}

	// Adapters differ in whether the reply comes before "initialized", after it or much later.
	failed, launch := make(chan error, 1), l.Client.Launch(l.fillTable(l.row.Launch))
	go func() { // ends with ctx
		if err := launch.Err(ctx); err != nil {
			failed <- err
		}
	}()
	select {
	case event := <-l.events:
		if _, ok := event.(*protocol.InitializedEvent); !ok {
			return errors.New("the program ended at once")
		}
	case err := <-failed:
		return err
	case <-l.Done():
		return dap.ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
	if len(l.row.Exceptions) == 0 {
		return nil
	}
	return l.SetExceptionBreakpoints(l.row.Exceptions).Err(ctx)
}

// dial waits for the adapter to write its address. A file has no event for that.
func (l *link) dial(ctx context.Context) (net.Conn, error) {
	for {
		written, _ := os.ReadFile(filepath.Join(l.scratch, "adapter.log"))
		if address := l.row.Address.Find(string(written)); address != "" {
			return new(net.Dialer).DialContext(ctx, "tcp", address)
		}
		select {
		case <-time.After(2 * time.Millisecond):
		case <-l.process.Done():
			return nil, fmt.Errorf("it %s", l.process.Exit())
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (l *link) receive(event protocol.EventMessage, logged func(protocol.OutputEventBody)) {
	switch e := event.(type) {
	case *protocol.OutputEvent:
		if slices.Contains([]string{"stdout", "stderr", "important"}, e.Body.Category) {
			logged(e.Body)
		}
	case *protocol.InitializedEvent, *protocol.StoppedEvent, *protocol.ExitedEvent, *protocol.TerminatedEvent:
		select {
		case l.events <- event:
		default:
		}
	}
}

func (l *link) runInTerminal(run protocol.RunInTerminalRequestArguments, log *proc.Buffer) error {
	if len(run.Args) == 0 || len(l.terminal) > 0 {
		return errors.ErrUnsupported
	}
	env := l.Env
	for name, value := range run.Env {
		if value, ok := value.(string); ok {
			env = env.With(name + "=" + value)
		}
	}
	child, err := proc.Start(proc.Spec{Command: run.Args, Dir: l.Dir, Env: env, Log: log})
	if err == nil {
		l.terminal <- child
	}
	return err
}

// begin lets the program run.
func (l *link) begin(ctx context.Context) error {
	if !l.Capabilities().SupportsConfigurationDoneRequest {
		return nil
	}
	return l.ConfigurationDone().Err(ctx)
}

// next waits for the program to stop, or else to end.
func (l *link) next(ctx context.Context) (*protocol.StoppedEventBody, End) {
	gone := l.Done()
	var late <-chan time.Time
	for {
		select {
		case event := <-l.events:
			switch e := event.(type) {
			case *protocol.StoppedEvent:
				if e.Body.Reason != "exception" || !l.row.Exit.Matches(e.Body.Text) {
					return &e.Body, End{}
				}
				l.Move(dap.Continue, e.Body.ThreadId)
			case *protocol.ExitedEvent:
				return nil, exited(e.Body.ExitCode)
			case *protocol.TerminatedEvent: // the exit code may still be on its way
				late = time.After(time.Second)
			}
		case <-late:
			return nil, End{How: fmt.Sprintf("ended, and %s gave no exit code", l.row.Title)}
		case <-gone:
			if len(l.events) == 0 {
				l.process.Stop()
				return nil, End{How: fmt.Sprintf("was lost, because %s %s", l.row.Title, l.process.Exit())}
			}
		case <-ctx.Done():
			return nil, stopped
		}
	}
}

// close returns once the adapter, the program and all that they started are gone. The program must
// go first: with its debugger killed, it would run on for a moment.
func (l *link) close() {
	l.endTerminal()
	if l.conn != nil {
		l.conn.Close() // at which an adapter on a socket kills its program
	}
	l.process.Stop()
	if l.conn != nil {
		<-l.Done()
	}
	l.endTerminal() // one that was being started
}

func (l *link) endTerminal() {
	if len(l.terminal) > 0 {
		(<-l.terminal).Stop()
	}
}

// End says how a program ended.
type End struct {
	How  string `json:"how"`            // such as "exited with code 4"
	Code *int   `json:"code,omitempty"` // if it exited by itself
}

func (e End) String() string { return "the program " + e.How }

var stopped = End{How: "was stopped"}

func exited(code int) End {
	if code < 0 {
		return End{How: fmt.Sprintf("was ended by signal %d (%v)", -code, syscall.Signal(-code))}
	}
	return End{How: proc.Exit{Code: code}.String(), Code: &code}
}

// reason words an adapter's error, briefly.
func (l *link) reason(err error) string {
	return text.Clip(lastLine(l.row.Tidy.Apply(err.Error())), 300)
}

// worded gives an adapter's own failure in those words, and any other error as it is.
func (l *link) worded(err error) error {
	if failure, ok := errors.AsType[*dap.Failure](err); ok {
		return errors.New(l.reason(failure))
	}
	return err
}
