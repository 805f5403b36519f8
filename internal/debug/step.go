package debug

import (
	"context"
	"errors"
	"fmt"

	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// StepAction is a way to move a session on.
type StepAction string

// Enum lists the values for a tool's schema.
func (StepAction) Enum() []string {
	return []string{"continue", "over", "into", "out", "to", "pause", "restart", "stop"}
}

var motions = map[StepAction]dap.Motion{
	"continue": dap.Continue, "to": dap.Continue, "over": dap.Next, "into": dap.StepIn, "out": dap.StepOut,
}

// Step moves a session, and waits for its next stop or for the end of ctx. target is for "to".
func (s *Service) Step(ctx context.Context, id string, action StepAction, target text.Target) (Report, error) {
	if (action == "to") != (target.Raw != "") {
		return Report{}, errors.New("action=to and target go together")
	}
	ses, err := s.find(id)
	if err != nil {
		return Report{}, err
	}
	// The request is made even with no time to wait for its outcome.
	send, cancel := context.WithTimeout(context.WithoutCancel(ctx), limits.StopReading)
	defer cancel()
	switch action {
	case "stop":
		ses.job.Stop()
	case "restart":
		if !ses.restart(send) {
			return s.start(ctx, ses.subject, ses.now().owned, Until{})
		}
	case "pause":
		ses.await(ctx, func(now status) bool { return now.state != Starting })
		err = ses.pause(send)
	default:
		err = ses.move(send, motions[action], target)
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
	ses.await(ctx, settled)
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

func (ses *session) pause(ctx context.Context) error {
	now := ses.now()
	if now.state != Running {
		return nil
	}
	ses.change(func(now *status) { now.motion = dap.Pause })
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
	threads, _ := ses.service.threads(ctx, now.link, 0) // without them, the call waits on
	return threads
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
			now.state, now.from, now.stop, now.motion = Running, now.stop, nil, motion
		}
	})
	if !mine { // another client has just moved it
		return nil
	}
	err := was.link.Move(motion, was.stop.thread).Err(ctx)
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
