package debug

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	protocol "github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/proc"
)

// refusal stands among the events for the failure of the launch or attach request.
type refusal struct {
	protocol.Event
	failure *dap.Failure
}

func (l *link) receive(event protocol.EventMessage) {
	switch e := event.(type) {
	case *protocol.OutputEvent:
		if !l.row.Chatters && slices.Contains([]string{"stdout", "stderr", "important"}, e.Body.Category) {
			l.logged(e.Body.Output)
		}
	case *protocol.ProcessEvent:
		if e.Body.SystemProcessId != 0 {
			l.pid.Store(int64(e.Body.SystemProcessId))
		}
	case *protocol.BreakpointEvent:
		l.mu.Lock()
		l.verdicts[e.Body.Breakpoint.Id] = e.Body.Breakpoint
		l.mu.Unlock()
		if l.revised != nil {
			l.revised(l)
		}
	case *protocol.StoppedEvent:
		if e.Body.Reason == "function call" { // which an expression has made, and which has returned
			return
		}
		if !l.row.StopsEach || !e.Body.PreserveFocusHint {
			l.push(e)
		} else if e.Body.Reason == "breakpoint" {
			l.mu.Lock()
			l.others = append(l.others, e)
			l.mu.Unlock()
		}
	case *protocol.InitializedEvent, *protocol.ExitedEvent, *protocol.TerminatedEvent:
		l.push(e)
	}
}

func (l *link) push(event protocol.EventMessage) {
	select {
	case l.events <- event:
	default:
	}
}

// latest gives the adapter's last word on a breakpoint.
func (l *link) latest(verdict protocol.Breakpoint) protocol.Breakpoint {
	l.mu.Lock()
	defer l.mu.Unlock()
	if later, ok := l.verdicts[verdict.Id]; ok && verdict.Id != 0 && (later.Verified || !verdict.Verified) {
		return later
	}
	return verdict
}

// move sets the program going. Where another thread has stopped at the same moment, it stays, and that
// thread's stop comes next.
func (l *link) move(motion dap.Motion, thread int) dap.Call[dap.None] {
	l.mu.Lock()
	others := l.others
	if l.others = nil; len(others) > 0 && motion == dap.Continue {
		l.others = others[1:]
	}
	l.mu.Unlock()
	if len(others) == 0 || motion != dap.Continue {
		return l.Move(motion, thread)
	}
	l.push(others[0])
	return dap.Done()
}

// next waits for the program to stop, or else to end.
func (l *link) next(ctx context.Context) (*protocol.StoppedEventBody, End) {
	var late <-chan time.Time
	var childGone <-chan struct{}
	for {
		select {
		case event := <-l.events:
			switch e := event.(type) {
			case *protocol.StoppedEvent:
				if l.concerns(e.Body) {
					return &e.Body, End{}
				}
				l.move(dap.Continue, e.Body.ThreadId)
			case *protocol.ExitedEvent:
				return nil, l.endWith(ctx, e.Body.ExitCode)
			case *protocol.TerminatedEvent: // the exit code may still be on its way
				if late = time.After(time.Second); l.child.Load() != nil {
					childGone = l.child.Load().Done()
				}
			case *refusal:
				return nil, End{How: fmt.Sprintf("did not start, because %s said: %s", l.row.Title, l.reason(e.failure))}
			}
		case <-childGone:
			if len(l.events) == 0 {
				return nil, endOf(l.child.Load().Exit())
			}
		case <-late:
			return nil, End{How: fmt.Sprintf("ended, and %s gave no exit code", l.row.Title)}
		case <-l.Done():
			if len(l.events) == 0 {
				return nil, l.lost()
			}
		case <-ctx.Done():
			return nil, stopped
		}
	}
}

// endWith gives the end of a program whose adapter has reported an exit code. A test's runner has the
// verdict in place of its host, and some adapters make a code of a signal.
func (l *link) endWith(ctx context.Context, code int) End {
	if child := l.child.Load(); child != nil && (l.hosted || l.lacks("signals")) {
		exit, _ := child.Wait(ctx) // it is stopped if ctx ends
		return endOf(exit)
	}
	if l.lacks("signals") && l.row.Probe.Answers("signal") {
		if answer, _ := l.ask(ctx, Frame{}, "signal", nil); answer.Killed != "" {
			return endOf(proc.Exit{Signal: answer.Killed})
		}
	}
	return exited(code)
}

// concerns reports whether a stop is more than the program's start or its way to exit.
func (l *link) concerns(stop protocol.StoppedEventBody) bool {
	return stop.Reason != "entry" && stop.Reason != "attach" && (stop.Reason != "exception" || !l.row.Exit.Matches(stop.Text))
}

func (l *link) lost() End {
	if l.process == nil {
		return End{How: fmt.Sprintf("was lost, because %s hung up", l.row.Title)}
	}
	l.process.Stop()
	return End{How: fmt.Sprintf("was lost, because %s %s", l.row.Title, l.process.Exit())}
}

// End says how a program ended.
type End struct {
	How  string `json:"how"`            // such as "exited with code 4"
	Code *int   `json:"code,omitempty"` // if it exited by itself
}

func (e End) String() string { return "the program " + e.How }

var (
	stopped = End{How: "was stopped"}
	runsOn  = End{How: "runs on"}
)

func endOf(exit proc.Exit) End {
	if exit.Signal != "" {
		return End{How: exit.String()}
	}
	return exited(exit.Code)
}

func exited(code int) End {
	if code < 0 {
		return End{How: fmt.Sprintf("was ended by signal %d (%v)", -code, syscall.Signal(-code))}
	}
	return End{How: proc.Exit{Code: code}.String(), Code: &code}
}
