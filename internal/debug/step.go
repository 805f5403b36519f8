package debug

import (
	"context"
	"errors"
	"fmt"

	"github.com/vise-ide/vise/internal/dap"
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
	switch action {
	case "stop":
		ses.job.Stop()
	case "restart":
		if !ses.restart(ctx) {
			return s.start(ctx, ses.subject, ses.now().owned, Until{})
		}
	case "pause":
		err = ses.pause(ctx)
	default:
		err = ses.move(ctx, motions[action], target)
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, dap.ErrClosed) {
		return Report{}, err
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
	ses.await(ctx, func(now status) bool { return now.state != Starting })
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

// move sets a paused program going. A stop or an end that no answer has given yet is not passed
// over: the program stays, and this call reports it.
func (ses *session) move(ctx context.Context, motion dap.Motion, target text.Target) error {
	was := ses.now()
	switch {
	case settled(was) && !was.told:
		return nil
	case was.state == Ended || was.state != Paused && motion != dap.Continue || was.state == Starting && target.Raw != "":
		return ses.notPaused(was)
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
