package debug

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	protocol "github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/text"
)

// link is a program under its adapter. Its owner calls close, which ends the adapter, and the program
// unless that was attached to.
type link struct {
	*program
	*dap.Client
	wiring
	values  reader
	reached map[int]Frame // by thread: its latest breakpoint

	process *proc.Process // nil if the adapter was listening already
	tty     atomic.Pointer[proc.Terminal]
	child   atomic.Pointer[proc.Process] // the program or its runner, if Vise has started that itself
	pid     atomic.Int64                 // of the program, once it is known
	conn    io.Closer
	events  chan protocol.EventMessage
	// terminates says that close ends even a program that was attached to.
	terminates atomic.Bool
	stirred    atomic.Bool // a stop has come since awaitRest last looked

	mu       sync.Mutex                  // guards the fields below
	verdicts map[int]protocol.Breakpoint // what the adapter has said later of its breakpoints, by its ids
	others   []*protocol.StoppedEvent    // of other threads, at the present stop
}

// wiring ties a link to its owner.
type wiring struct {
	job         *job.Job     // whose log gets the program's output
	interactive bool         // the program gets a terminal
	logged      func(string) // takes the output that comes through the adapter
	revised     func(*link)  // is told of a late verdict on a breakpoint; it may be nil
}

// flush waits until all that the program has printed is in the log.
func (l *link) flush() {
	if tty := l.tty.Load(); tty != nil {
		tty.Sync()
	}
}

// begin lets the program run.
func (l *link) begin(ctx context.Context) error {
	if !l.Capabilities().SupportsConfigurationDoneRequest {
		return nil
	}
	return l.ConfigurationDone().Err(ctx)
}

// setBreakpoints sets those of a file. Where a function begins on a breakpoint's line, the adapter may need
// to be told the column of its body, or it stops before the arguments are in their places.
func (l *link) setBreakpoints(ctx context.Context, path string, list []protocol.SourceBreakpoint) (protocol.SetBreakpointsResponseBody, error) {
	if list = slices.Clone(list); l.row.Probe.Answers("body") {
		for i := range list {
			answer, _ := l.ask(ctx, Frame{}, "body", question{"path": path, "line": list[i].Line}) // then the line must do
			list[i].Column = answer.Column
		}
	}
	return l.SetBreakpoints(path, list).Wait(ctx)
}

// lacks reports whether Vise must do one of the things that Adapter.Lacks names.
func (l *link) lacks(what string) bool {
	can := l.Capabilities()
	return slices.Contains(l.row.Lacks, what) || what == "hits" && !can.SupportsHitConditionalBreakpoints || what == "logs" && !can.SupportsLogPoints
}

// cannot is the error for what neither the adapter nor Vise can do.
func (l *link) cannot(what string) error {
	return fmt.Errorf("%s cannot %s in %s", l.row.Title, what, l.Language.Title)
}

// close returns once the adapter and all that it started are gone. A program that was launched must
// go first: with its debugger killed, it would run on for a moment.
func (l *link) close() {
	l.endChild()
	if l.attached != nil && l.conn != nil {
		l.leave()
	}
	if l.conn != nil {
		l.conn.Close() // at which an adapter on a socket kills its program
	}
	if l.process != nil {
		if l.process.Stdin != nil {
			l.process.Stdin.Close()
		}
		l.process.Stop()
	}
	if l.conn != nil {
		<-l.Done()
	}
	l.endChild() // one that was being started
	if tty := l.tty.Load(); tty != nil {
		tty.Close()
	}
}

func (l *link) endChild() {
	if child := l.child.Load(); child != nil {
		child.Stop()
	}
}

// leave lets go of a program that was attached to, or ends it.
func (l *link) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), limits.Detaching)
	defer cancel()
	_ = l.Disconnect(l.terminates.Load()).Err(ctx) // an adapter that is gone has let go
	if l.page != "" || l.isListening() {
		return
	}
	if process, err := os.FindProcess(l.attached.Pid); err == nil && l.terminates.Load() && l.attached.Lives(ctx) {
		_ = process.Kill() // not every adapter ends what it did not start
	}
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
