package debug

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// StepAction is a way to move a session on.
type StepAction string

// Enum lists the values for a tool's schema.
func (StepAction) Enum() []string {
	return []string{"continue", "over", "into", "out", "to", "pause", "restart", "stop", "detach", "switch", "freeze", "thaw"}
}

var motions = map[StepAction]dap.Motion{
	"continue": dap.Continue, "to": dap.Continue, "over": dap.Next, "into": dap.StepIn, "out": dap.StepOut,
}

// StepRequest says how to move a session on.
type StepRequest struct {
	Session string
	Action  StepAction
	Target  text.Target // for "to"
	Thread  int         // for "switch", "freeze" and "thaw"
	// Until may wait, while the program runs on, for something that then ends the call. It gets the session's id.
	Until func(ctx context.Context, session string) bool
}

// Step moves a session, and waits for its next stop or for the end of ctx.
func (s *Service) Step(ctx context.Context, r StepRequest) (Report, error) {
	action, onThread := r.Action, r.Action == "switch" || r.Action == "freeze" || r.Action == "thaw"
	switch {
	case (action == "to") != (r.Target.Raw != ""):
		return Report{}, errors.New("action=to and target go together")
	case r.Thread != 0 && !onThread:
		return Report{}, errors.New("thread goes with action=switch, freeze or thaw. A step moves the thread that was switched to")
	case onThread:
		return s.steer(ctx, r)
	}
	ses, err := s.find(r.Session)
	if err != nil {
		return Report{}, err
	}
	// The request is made even with no time to wait for its outcome.
	send, cancel := context.WithTimeout(context.WithoutCancel(ctx), limits.StopReading)
	defer cancel()
	switch action {
	case "stop":
		if l := ses.now().link; l != nil {
			l.terminates.Store(true)
		}
		ses.job.Stop()
	case "detach":
		if err := ses.detach(send); err != nil {
			return Report{}, err
		}
		return ses.report(ctx, false)
	case "restart":
		if l := ses.now().link; ses.subject.Attach != "" || l != nil && l.attached != nil {
			return Report{}, fmt.Errorf("%s was attached to its program, so Vise cannot build and start that. debug_start attaches again", ses.job.ID)
		}
		if !ses.restart(send) {
			return s.start(ctx, ses.subject, ses.hunt, ses.now().owned, job.Until{})
		}
	case "pause":
		ses.await(ctx, func(now status) bool { return now.state != Starting })
		err = ses.pause(send)
	default:
		err = ses.move(send, motions[action], r.Target)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return Report{}, fmt.Errorf("%s does not respond. With debug_step, action=stop or action=restart ends its program", ses.job.ID)
	} else if err != nil && !errors.Is(err, dap.ErrClosed) {
		return Report{}, err
	}
	if action == "pause" {
		if blocked := ses.awaitPause(ctx); blocked != nil {
			report, err := ses.report(ctx, true)
			if report.State == Running {
				report.Blocked = blocked
			}
			return report, err
		}
	}
	if action != "continue" || r.Until == nil || answerable(ses.now()) || !ses.meanwhile(ctx, r.Until) {
		ses.await(ctx, answerable)
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return Report{}, ctx.Err() // nobody would read the report, so the stop stays untold
	}
	return ses.report(ctx, action == "pause")
}

// restart ends the present run, so that the job starts another. It fails if the session has ended.
func (ses *session) restart(ctx context.Context) (ok bool) {
	ses.await(ctx, func(now status) bool { return now.restart != nil || now.state == Ended })
	ses.change(func(now *status) {
		if ok = now.state != Ended; ok && now.restart != nil {
			now.restart()
			*now = status{state: Starting, title: now.title}
		}
	})
	return ok
}

// detach lets the program run on with no breakpoints. One that was attached to is left altogether;
// one that was launched keeps its terminal, and ends with the session.
func (ses *session) detach(ctx context.Context) error {
	now := ses.now()
	if now.link == nil {
		return ses.notPaused(now)
	}
	if now.state == Paused && len(now.frozen) > 0 {
		if err := ses.freeze(ctx, now.link, now.stop, nil); err != nil {
			return err
		}
	}
	ses.change(func(now *status) { now.detached, now.told, now.goal = true, true, nil })
	err := ses.bind(ctx, now.link, false)
	if now.link.attached != nil && !now.link.isListening() {
		ses.job.Stop()
		return nil
	}
	if err == nil && now.state == Paused {
		err = ses.move(ctx, dap.Continue, text.Target{})
	}
	if now.link.attached != nil {
		ses.job.Stop()
	}
	return err
}

func (ses *session) pause(ctx context.Context) error {
	now := ses.now()
	if now.state != Running {
		return nil
	}
	ses.change(func(now *status) { now.motion, now.detached = dap.Pause, false })
	threads, err := now.link.Threads().Wait(ctx)
	if err == nil && len(threads.Threads) > 0 {
		err = now.link.Move(dap.Pause, threads.Threads[0].Id).Err(ctx)
	}
	return err
}

// awaitPause gives nil once the program has stopped. An interpreter stops only between two lines, so
// if all its threads are waiting in native code, this says where.
func (ses *session) awaitPause(ctx context.Context) []Thread {
	soon, cancel := context.WithTimeout(ctx, limits.Pausing)
	defer cancel()
	ses.await(soon, settled)
	now := ses.now()
	if now.state != Running || ctx.Err() != nil {
		return nil
	}
	all, _ := ses.service.threads(ctx, now.link, 0, limits.Threads) // without them, the call waits on
	return all.Threads
}

// move sets a paused program going. A stop or an end that no answer has given yet is not passed
// over: the program stays, and this call reports it.
func (ses *session) move(ctx context.Context, motion dap.Motion, target text.Target) error {
	was := ses.now()
	switch {
	case settled(was) && !was.told:
		return nil
	case was.state == Ended || was.state != Paused && motion != dap.Continue || was.state == Starting && target.Raw != "":
		return ses.notPaused(was)
	case was.lingering != 0 && motion != dap.Continue:
		return fmt.Errorf("%s takes no new step until that of thread %d has ended. action=continue goes on with it; "+
			"disable breakpoints that other threads keep hitting", was.link.row.Title, was.lingering)
	case motion != dap.Continue && slices.Contains(was.frozen, was.stop.thread):
		return fmt.Errorf("thread %d is frozen. Thaw it, or switch to another", was.stop.thread)
	case target.Raw != "":
		if err := ses.aim(ctx, was.link, target); err != nil {
			return err
		}
	}
	if was.state != Paused {
		return nil
	}
	if err := ses.bind(ctx, was.link, false); err != nil {
		return err
	}
	mine := false
	ses.change(func(now *status) {
		if mine = now.state == Paused && now.link == was.link; mine {
			now.state, now.from, now.stop, now.stacks, now.motion = Running, now.stop, nil, nil, motion
		}
	})
	if !mine { // another client has just moved it
		return nil
	}
	err := was.link.move(motion, was.stop.thread).Err(ctx)
	if failure, ok := errors.AsType[*dap.Failure](err); ok {
		ses.change(func(now *status) {
			if now.state == Running && now.link == was.link {
				now.state, now.stop = Paused, was.stop
			}
		})
		return fmt.Errorf("%s refused: %s", was.link.row.Title, was.link.reason(failure))
	}
	return err
}

// aim sets a breakpoint that lasts until the next stop.
func (ses *session) aim(ctx context.Context, l *link, target text.Target) error {
	goal, err := ses.service.locate(ctx, target)
	if err != nil {
		return err
	}
	ses.change(func(now *status) { now.goal = &goal })
	if err := ses.bind(ctx, l, false); err != nil {
		return err
	}
	if bound := ses.now().bindings[goalID]; bound.state == Unbound {
		ses.change(func(now *status) { now.goal = nil })
		return fmt.Errorf("cannot run to %s: %s", target, bound.why)
	}
	return nil
}

func (ses *session) notPaused(now status) error {
	switch {
	case now.err != nil:
		return now.err
	case now.state == Ended:
		return fmt.Errorf("the program of %s %s. `debug_step action=restart` starts it again", ses.job.ID, now.end.How)
	}
	return fmt.Errorf("the program of %s is %s. With debug_step, action=pause stops it and action=continue waits for a stop", ses.job.ID, now.state)
}
