package debug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/event"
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
	hunt    *hunt // if it is to stop at a test's fault

	binder chan struct{} // a token that orders changes of breakpoints, and guards sent
	sent   sent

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
	climbing  bool       // a breakpoint that does not stop has interrupted a step, in a callee
	frozen    []int      // threads
	detached  bool       // the program runs free of breakpoints
	tracing   *tracing   // takes the stops meanwhile
	strays    bool       // the next stop may be left from a trace
	hung      bool       // it has been paused as a test that hangs
	stacks    *Stacks    // of such a test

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
	was := ses.status
	edit(&ses.status)
	close(ses.changed)
	ses.changed = make(chan struct{})
	if now := ses.status; now.state != was.state || now.stop != was.stop {
		ses.service.Events.Log(event.Debugger, event.Event{Kind: string(now.state), Source: ses.job.ID, Message: now.brief()})
	} else {
		ses.service.Events.Publish(event.Debugger)
	}
}

// brief says where a session is paused, or how it has ended.
func (now status) brief() string {
	if now.stop != nil && len(now.stop.frames) > 0 {
		return now.stop.frames[now.stop.focus].Place.String()
	} else if now.err != nil {
		return now.err.Error()
	}
	return now.end.How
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

// answerable reports whether a call has something to tell: a stop, the end, or a hang in native code.
func answerable(now status) bool { return settled(now) || now.stacks != nil && !now.told }

// Start starts a session, and waits for its first stop, for until, or for the end of ctx. The
// breakpoints are for this session only.
func (s *Service) Start(ctx context.Context, subject Subject, targets []text.Target, until job.Until) (Report, error) {
	if subject.Attach != "" && (subject.Program+subject.Test+subject.Cwd != "" || len(subject.Args)+len(subject.Env)+len(subject.BuildArgs) > 0) {
		return Report{}, errors.New("attach joins a program that is running, so it goes with none of program, test, args, env, cwd and build_args")
	}
	var own []breakpoint
	for _, target := range targets {
		at, err := s.locate(ctx, target)
		if err != nil {
			return Report{}, err
		}
		own = append(own, breakpoint{site: at, target: target})
	}
	return s.start(ctx, subject, nil, own, until)
}

func (s *Service) start(ctx context.Context, subject Subject, hunt *hunt, own []breakpoint, until job.Until) (Report, error) {
	if live := s.live(); len(live) >= limits.Sessions {
		return Report{}, fmt.Errorf("there are already %d sessions. End one with `debug_step action=stop`: %s", len(live), titles(live))
	}
	title := cmp.Or(subject.Test, subject.Program, subject.Attach, "the program")
	ses := &session{
		service: s, subject: subject, hunt: hunt, binder: make(chan struct{}, 1),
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
	s.Events.Log(event.Debugger, event.Event{Kind: string(Starting), Source: ses.job.ID, Message: title})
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

// wait waits for a stop, for the end, or for until; and reports whether it was until. A program that is
// attached to with no breakpoint has nothing to wait for, and a page does nothing until it is driven.
func (ses *session) wait(ctx context.Context, until job.Until) bool {
	ses.await(ctx, func(now status) bool { return now.state != Starting })
	if l := ses.now().link; l != nil && l.attached != nil && (len(ses.wanted()) == 0 || l.page != "") && !until.Given() {
		return false
	}
	return ses.meanwhile(ctx, func(ctx context.Context, _ string) bool { return ses.job.AwaitUntil(ctx, until, 0) })
}

// meanwhile waits for something else until the session has news, and reports whether that has come.
func (ses *session) meanwhile(ctx context.Context, wait func(ctx context.Context, session string) bool) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() { // ends with ctx
		ses.await(ctx, answerable)
		cancel()
	}()
	return wait(ctx, ses.job.ID)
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
		if !interrupted && (err != nil || !ses.replays(end)) {
			break
		}
		if err = nil; end != runsOn {
			end = stopped
		}
	}
	return end, err
}

// prepare builds the program, and finds the breakpoints in the text that it is built from.
func (ses *session) prepare(ctx context.Context) (*program, error) {
	s, near := ses.service, ""
	s.follow()
	s.drop(func(b breakpoint) bool { return b.owner == ses && b.write != "" })
	lines := slices.DeleteFunc(ses.wanted(), func(b breakpoint) bool { return !b.onLine() })
	if len(lines) > 0 {
		near = lines[0].file.Abs
	}
	printed := ses.job.Log.End()
	if s.Consoles.Surround != nil {
		ctx = s.Consoles.Surround(ctx)
	}
	ctx, err := s.Display.Place(ctx) // the focus guard may have been turned on since the first run
	if err != nil {
		return nil, err
	}
	subject, err := ses.hunt.choose(ctx, s, ses.subject)
	if err != nil {
		return nil, err
	}
	p, err := s.build(ctx, subject, near)
	if err != nil {
		return nil, err
	}
	if ses.job.Log.End() > printed {
		ses.job.Log.Clear()
	}
	if ses.hunt != nil {
		p.Env, p.Args = p.Env.With(p.Language.Debug.TestEnv...), slices.Concat(p.Language.Debug.TestArgs, p.Args)
	}
	s.relocate(ctx, slices.DeleteFunc(lines, func(b breakpoint) bool { return !b.isIn(p.Language) }))
	return p, nil
}

// run builds the program and follows it to its end.
func (ses *session) run(ctx context.Context) (End, error) {
	p, err := ses.prepare(ctx)
	if err != nil {
		return End{}, err
	}
	defer p.remove()
	l, err := ses.service.connect(ctx, p, wiring{
		job: ses.job, interactive: true,
		revised: func(l *link) { ses.rebind(func(_ int, bound *binding) { l.judge(bound) }) },
		logged: func(output string) {
			if t := ses.now().tracing; t == nil || !t.recordLog(output) {
				fmt.Fprint(ses.job.Log, p.row.TidyLog.Apply(output))
			}
		},
	})
	if err != nil {
		return End{}, err
	}
	defer l.close()
	release, err := ses.holdBinder(ctx)
	if err != nil {
		return End{}, err
	}
	ses.sent = sent{files: map[string]sentFile{}, writes: map[int]*write{}}
	release()
	ses.change(func(now *status) { now.link, now.title = l, p.Title })
	if err = ses.bind(ctx, l, false); err == nil {
		err = l.begin(ctx)
	}
	if err != nil && !errors.Is(err, dap.ErrClosed) {
		return End{}, fmt.Errorf("%s could not %s %s: %w", p.row.Title, p.verb(), p.Title, err)
	}
	ses.publish(ctx, func(now *status) { now.state, now.motion = Running, dap.Continue })
	defer ses.watchForHang(ctx, l)()
	for {
		stop, end := l.next(ctx)
		if end == stopped && l.attached != nil && !l.terminates.Load() {
			return runsOn, nil
		}
		if stop == nil {
			return end, nil
		}
		ses.onStop(ctx, l, stop)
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
			if bound.state == Pending && bound.verdict.Verified {
				bound.why = ""
			} else if bound.state == Pending {
				bound.state = Unbound
			}
			unhit = append(unhit, b.describe(bound, ""))
		}
	}
	owned := ses.service.disown(ses)
	ses.change(func(now *status) {
		*now = status{state: Ended, title: now.title, end: end, err: err, unhit: unhit, owned: owned}
	})
}
