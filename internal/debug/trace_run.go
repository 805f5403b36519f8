package debug

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	protocol "github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// tracer fills a table from a program under an adapter. Its methods are called one at a time.
type tracer interface {
	// arm prepares the targets, and reports whether any may be reached.
	arm(ctx context.Context) (bool, error)
	// onStop records a stop, and sets the program going again.
	onStop(ctx context.Context, stop *protocol.StoppedEventBody) error
	// disarm undoes arm, and records what is left. The program may have ended.
	disarm(ctx context.Context)
}

// tracerFor picks the quickest way that an adapter has. fresh says that the program has not started.
func (s *Service) tracerFor(t *table, l *link, fresh bool) tracer {
	switch {
	case l.row.Trace.Request != "":
		return ordered{t, l}
	case l.row.Trace.Depth != "":
		return newFollower(t, l, t.logsSuffice() && l.Capabilities().SupportsLogPoints)
	case l.row.Probe.Answers("log") && fresh && t.onlyLines():
		return &probeLog{table: t, link: l}
	}
	return newStepper(s, t, l)
}

// traceByAdapter starts the program under its adapter, and follows it to its end.
func (s *Service) traceByAdapter(ctx context.Context, t *table, j *job.Job) (End, error) {
	p := t.program
	if !t.logsSuffice() {
		p.Env = p.Env.With(p.row.Trace.Env...).With(t.Env...)
	}
	l, err := s.connect(ctx, p, wiring{job: j, logged: func(output string) {
		if !t.recordLog(output) {
			fmt.Fprint(j.Log, output)
		}
	}})
	if err != nil {
		return End{}, err
	}
	defer l.close()
	tracer := s.tracerFor(t, l, true)
	bound, err := tracer.arm(ctx)
	if err != nil || !bound {
		return notRun, err
	}
	if err := l.begin(ctx); err != nil {
		return End{}, err
	}
	for {
		stop, end := l.next(ctx)
		if stop == nil {
			done, cancel := context.WithTimeout(ctx, limits.Pausing)
			defer cancel()
			tracer.disarm(done)
			return end, nil
		}
		if err := tracer.onStop(ctx, stop); err != nil && !errors.Is(err, dap.ErrClosed) && ctx.Err() == nil {
			return End{}, fmt.Errorf("%s failed during the trace: %s", p.row.Title, l.reason(err))
		}
	}
}

// tracing is a trace in a session. The session's own breakpoints are lifted meanwhile.
type tracing struct {
	*table
	link  *link
	armed atomic.Bool

	mu     sync.Mutex // guards tracer, and orders its calls
	tracer tracer     // nil once the trace is over
}

// take hands a stop to the tracer, unless it is one that the session must report.
func (t *tracing) take(ctx context.Context, stop *protocol.StoppedEventBody, pausing bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if reason := t.link.reasonOf(stop); t.tracer == nil || pausing || reason != "breakpoint" && reason != "step" {
		return false
	}
	return t.tracer.onStop(ctx, stop) == nil
}

// traceSession lets a session's program run, and follows it until the trace is full or is stopped, or
// the program pauses or ends.
func (ses *session) trace(ctx context.Context, table *table, l *link) (End, error) {
	t, mine := &tracing{table: table, link: l, tracer: ses.service.tracerFor(table, l, false)}, false
	ses.change(func(now *status) {
		if mine = now.tracing == nil && now.link == l; mine {
			now.tracing, now.told, now.detached = t, true, false
		}
	})
	if !mine {
		return End{}, fmt.Errorf("%s is being traced already, or has been restarted", ses.job.ID)
	}
	defer ses.endTrace(context.WithoutCancel(ctx), t)
	if bound, err := ses.armTrace(ctx, t); err != nil || !bound {
		return End{How: "was left as it is"}, err
	}
	if err := ses.move(ctx, dap.Continue, text.Target{}); err != nil {
		return End{}, err
	}
	ses.await(ctx, func(now status) bool { return settled(now) || now.link != l })
	switch now := ses.now(); now.state {
	case Ended:
		return now.end, nil
	case Paused:
		return End{How: "is paused in " + ses.job.ID}, nil
	default:
		return End{How: "runs on in " + ses.job.ID}, nil
	}
}

func (ses *session) armTrace(ctx context.Context, t *tracing) (bool, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := ses.bind(ctx, t.link, false); err != nil {
		return false, err
	}
	t.armed.Store(true)
	return t.tracer.arm(ctx)
}

// endTrace puts the session's breakpoints back before the program gets any further under the tracer.
func (ses *session) endTrace(ctx context.Context, t *tracing) {
	ctx, cancel := context.WithTimeout(ctx, limits.StopReading)
	defer cancel()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tracer.disarm(ctx)
	t.tracer = nil
	mine := false
	ses.change(func(now *status) {
		if mine = now.tracing == t; mine {
			now.tracing, now.strays = nil, now.state == Running
		}
	})
	if mine {
		_ = ses.bind(ctx, t.link, false) // the next motion binds them again
	}
}
