package debug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	protocol "github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// State is what a session is doing.
type State string

// The states.
const (
	Starting State = "starting" // building, or waiting for the debugger
	Running  State = "running"
	Paused   State = "paused"
	Ended    State = "ended"
)

// session debugs one subject, through any number of restarts. Its job's goroutine builds and starts
// the program and turns each stop into a status; calls send requests and wait for the status to change.
type session struct {
	service *Service
	subject Subject
	job     *job.Job

	binder chan struct{} // a token that orders changes of breakpoints, and guards sent
	sent   map[string]sentFile

	mu      sync.Mutex // guards the fields below
	status  status
	changed chan struct{} // closed by the next change
}

// status is a session at one moment. What it points to is never changed.
type status struct {
	state    State
	title    string
	link     *link // while running or paused
	stop     *stop // while paused
	told     bool  // an answer has given this stop or this end
	bindings map[int]binding
	noted    map[int]binding // the bindings that answers have remarked on

	motion    dap.Motion // what set the program going
	from      *stop      // and from where
	lingering int        // a thread whose step was interrupted by another thread, and is still under way
	goal      *site      // the line that it runs to
	restart   func()     // ends this run and starts another

	end   End
	err   error        // why it never ran
	unhit []Breakpoint // at the end
	owned []breakpoint // at the end: those that a restart needs again
}

func (ses *session) now() status {
	ses.mu.Lock()
	defer ses.mu.Unlock()
	return ses.status
}

func (ses *session) over() bool { return !ses.job.Running() }

func (ses *session) change(edit func(*status)) {
	ses.mu.Lock()
	defer ses.mu.Unlock()
	edit(&ses.status)
	close(ses.changed)
	ses.changed = make(chan struct{})
}

// await waits until the status is as wanted, or ctx ends.
func (ses *session) await(ctx context.Context, wanted func(status) bool) {
	for {
		ses.mu.Lock()
		now, changed := ses.status, ses.changed
		ses.mu.Unlock()
		if wanted(now) {
			return
		}
		caller.Progress(ctx, fmt.Sprintf("%s is %s", ses.job.ID, now.state))
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

func settled(now status) bool { return now.state == Paused || now.state == Ended }

// Start starts a session, and waits for its first stop, for until, or for the end of ctx. The
// breakpoints are for this session only.
func (s *Service) Start(ctx context.Context, subject Subject, targets []text.Target, until Until) (Report, error) {
	var own []breakpoint
	for _, target := range targets {
		at, err := s.locate(ctx, target)
		if err != nil {
			return Report{}, err
		}
		own = append(own, breakpoint{site: at, target: target})
	}
	return s.start(ctx, subject, own, until)
}

func (s *Service) start(ctx context.Context, subject Subject, own []breakpoint, until Until) (Report, error) {
	if live := s.live(); len(live) >= limits.Sessions {
		return Report{}, fmt.Errorf("there are already %d sessions. End one with `debug_step action=stop`: %s", len(live), titles(live))
	}
	title := cmp.Or(subject.Test, subject.Program, "the program")
	ses := &session{
		service: s, subject: subject, binder: make(chan struct{}, 1), sent: map[string]sentFile{},
		status: status{state: Starting, title: title}, changed: make(chan struct{}),
	}
	for _, b := range own {
		b.owner = ses
		if _, err := s.put(b); err != nil {
			s.disown(ses)
			return Report{}, err
		}
	}
	ready := make(chan struct{})
	ses.job = s.Jobs.Start(ctx, job.Spec{Kind: "session", Title: "debug " + title, Effect: caller.Run}, func(ctx context.Context) (any, error) {
		<-ready
		return ses.work(ctx)
	})
	s.add(ses)
	close(ready)

	reached := ses.wait(ctx, until)
	if errors.Is(ctx.Err(), context.Canceled) {
		ses.job.Stop()
		return Report{}, ctx.Err()
	}
	report, err := ses.report(ctx, false)
	report.Reached = reached
	return report, err
}

// work is the session's job.
func (ses *session) work(ctx context.Context) (_ any, err error) {
	end := stopped
	defer func() { ses.finish(end, err) }()
	defer job.Recover(&err)
	for ctx.Err() == nil {
		run, cancel := context.WithCancel(ctx)
		ses.change(func(now *status) { *now = status{state: Starting, title: now.title, restart: cancel} })
		end, err = ses.run(run)
		interrupted := run.Err() != nil
		cancel()
		if !interrupted {
			break
		}
		end, err = stopped, nil
	}
	return end, err
}

// run builds the program and follows it to its end.
func (ses *session) run(ctx context.Context) (End, error) {
	s, near := ses.service, ""
	wanted := ses.wanted()
	if len(wanted) > 0 {
		near = wanted[0].file.Abs
	}
	p, err := s.build(ctx, ses.subject, near)
	if err != nil {
		return End{}, err
	}
	defer p.remove()
	s.relocate(ctx, slices.DeleteFunc(wanted, func(b breakpoint) bool { return b.language != p.Language }))
	l, err := s.connect(ctx, p, ses.job.Log, func(logged protocol.OutputEventBody) {
		fmt.Fprint(ses.job.Log, p.row.TidyLog.Apply(logged.Output))
	})
	if err != nil {
		return End{}, err
	}
	defer l.close()
	ses.change(func(now *status) { now.link, now.title = l, p.Title })
	if err = ses.bind(ctx, l, false); err == nil {
		err = l.begin(ctx)
	}
	if err != nil && !errors.Is(err, dap.ErrClosed) {
		return End{}, fmt.Errorf("%s could not start %s: %w", p.row.Title, p.Title, err)
	}
	ses.publish(ctx, func(now *status) { now.state = Running })
	for {
		event, end := l.next(ctx)
		if event == nil {
			return end, nil
		}
		ses.onStop(ctx, l, event)
	}
}

// publish changes the status, unless a restart has made this run a thing of the past.
func (ses *session) publish(run context.Context, edit func(*status)) {
	ses.change(func(now *status) {
		if run.Err() == nil {
			edit(now)
		}
	})
}

func (ses *session) finish(end End, err error) {
	var unhit []Breakpoint
	bindings := ses.now().bindings
	for _, b := range ses.wanted() {
		if bound, ok := bindings[b.id]; ok && b.id != goalID && bound.stops == 0 && (b.Log == "" || bound.state == Unbound) {
			if bound.state == Pending {
				bound.why = ""
			}
			unhit = append(unhit, b.describe(bound, ""))
		}
	}
	owned := ses.service.disown(ses)
	ses.change(func(now *status) {
		*now = status{state: Ended, title: now.title, end: end, err: err, unhit: unhit, owned: owned}
	})
}
