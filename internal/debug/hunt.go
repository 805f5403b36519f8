package debug

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/project"
)

// hunt is the search for the fault of a test. Only its session's goroutine changes it. A nil hunt finds nothing.
type hunt struct {
	patience time.Duration // after which a test that computes is taken to hang; one that waits gets limits.Hanging at most
	test     string        // once it has been chosen
	ran      atomic.Int64  // for how long, when it was
	found    atomic.Bool   // this run has stopped
	throws   []throw       // of this run
	culprit  *throw        // what this run, a replay, is to stop at
}

// throw tells one exception of a run from the others.
type throw struct {
	place   string
	count   int // of those before it at that place
	message string
}

// Test starts a session that stops at the fault of a test, or of the first that fails.
func (s *Service) Test(ctx context.Context, r project.LaunchRequest) (Report, error) {
	h := &hunt{patience: limits.Hanging, test: r.Test}
	if deadline, ok := ctx.Deadline(); ok {
		h.patience = max(time.Until(deadline)/4, time.Second)
	}
	return s.start(ctx, Subject{LaunchRequest: r}, h, nil, job.Until{})
}

// choose gives a subject its test, if it needs one.
func (h *hunt) choose(ctx context.Context, s *Service, subject Subject) (_ Subject, err error) {
	if h == nil {
		return subject, nil
	}
	h.found.Store(false)
	if h.throws = nil; h.test == "" {
		r := project.TestRequest{Project: subject.Project, Env: subject.Env, Failed: true}
		if h.test, err = h.firstFailure(ctx, s, r); h.test == "" && ctx.Err() == nil {
			r.Failed = false
			h.test, err = h.firstFailure(ctx, s, r)
		}
	}
	subject.Test = h.test
	return subject, err
}

// firstFailure runs the tests for longer and longer, until one has failed, all have ended, or the same
// one is left running twice.
func (h *hunt) firstFailure(ctx context.Context, s *Service, r project.TestRequest) (string, error) {
	var unfinished []string
	for patience := h.patience; ctx.Err() == nil; patience *= 2 {
		limited, cancel := context.WithTimeout(ctx, patience)
		report, err := s.Project.Test(limited, r)
		expired := limited.Err() != nil
		cancel()
		again := slices.IndexFunc(report.Unfinished, func(test string) bool { return slices.Contains(unfinished, test) })
		switch unfinished = report.Unfinished; {
		case err != nil && !expired:
			return "", err
		case len(report.Failures) > 0:
			return report.Failures[0].Test, nil
		case again >= 0:
			return unfinished[again], nil
		case report.Stopped || err != nil:
		case len(report.Problems) > 0:
			return "", &project.BuildError{Problems: report.Problems}
		case len(report.Errors) > 0:
			return "", errors.New(report.Errors[0])
		default:
			return "", fmt.Errorf("no test fails: %d passed. To stop in one, use debug_start with test and breakpoints", report.Passed)
		}
	}
	return "", ctx.Err()
}

// isCulprit notes an exception, and reports whether it is the one that failed the test in the run before.
func (h *hunt) isCulprit(l *link, at *stop) bool {
	if h == nil || !l.Language.Debug.Replays {
		return false
	}
	this := throw{place: keyOf(at.frames[at.focus : at.focus+1]), message: at.message}
	for _, earlier := range slices.Backward(h.throws) {
		if earlier.place == this.place {
			this.count = earlier.count + 1
			break
		}
	}
	if h.throws = append(h.throws, this); h.culprit == nil || h.culprit.place != this.place || h.culprit.count != this.count {
		return false
	}
	if at.reason = "exception"; l.Language.Debug.Assertion.Matches(at.message) {
		at.reason = "assertion"
	}
	return true
}

// replays reports whether a test that has ended must run again, now that its fault is known: the last
// exception that its runner has printed, or else the last of all.
func (ses *session) replays(end End) bool {
	h := ses.hunt
	if h == nil {
		return false
	}
	replayed := h.culprit != nil
	if h.culprit = nil; replayed || len(h.throws) == 0 || end.Code == nil || *end.Code == 0 {
		return false
	}
	output, _, _ := ses.job.Log.Since(0)
	at := len(h.throws) - 1
	for i, one := range slices.Backward(h.throws) {
		_, said, _ := strings.Cut(one.message, ": ")
		if said, _, _ = strings.Cut(said, "\n"); said != "" && strings.Contains(output, said) {
			at = i
			break
		}
	}
	for at > 0 && h.throws[at-1].message == h.throws[at].message && h.throws[at-1].place != h.throws[at].place { // it was passed on
		at--
	}
	h.culprit = &h.throws[at]
	ses.job.Log.Clear()
	return true
}

// watchForHang pauses a test that has run for too long with no stop. The function that it gives ends the watch.
func (ses *session) watchForHang(run context.Context, l *link) func() {
	if ses.hunt == nil {
		return func() {}
	}
	began := time.Now()
	run, end := context.WithCancel(run)
	timer := time.AfterFunc(min(ses.hunt.patience, limits.Hanging), func() {
		awaitRest(run, l, began.Add(ses.hunt.patience))
		ses.hunt.ran.Store(int64(time.Since(began)))
		if now := ses.now(); now.state != Running || run.Err() != nil || ses.hunt.found.Load() || now.motion != dap.Continue {
			return
		}
		ctx, cancel := context.WithTimeout(run, 2*limits.StopReading)
		defer cancel()
		ses.publish(run, func(now *status) { now.hung = true })
		if ses.pause(ctx) != nil || ses.awaitPause(ctx) == nil {
			return
		}
		stacks, _ := ses.service.stacks(ctx, l, nil) // its threads are blocked, and so no stop comes
		ses.publish(run, func(now *status) {
			if now.state == Running {
				now.stacks, now.told = stacks, false
			}
		})
	})
	return func() {
		timer.Stop()
		end()
	}
}

// awaitRest waits while a program computes, as a runner does that compiles its tests, but not beyond a time. A program
// that waits for its debugger is not at rest either.
func awaitRest(ctx context.Context, l *link, latest time.Time) {
	const look, looks = 100 * time.Millisecond, 5 // nothing announces that a process has begun to wait
	for resting := 0; resting < looks && time.Now().Before(latest) && ctx.Err() == nil; resting++ {
		if tty := l.tty.Load(); l.stirred.Swap(false) || tty != nil && tty.Busy() || l.process != nil && l.process.Busy() {
			resting = 0
		}
		time.Sleep(look)
	}
}

// explain adds what a stop at a fault needs beyond its frame, and gives the stacks if they tell the story.
func (ses *session) explain(run context.Context, l *link, at *stop, hung bool) *Stacks {
	ctx, cancel := context.WithTimeout(run, 2*limits.StopReading)
	defer cancel()
	if ses.hunt != nil {
		ses.hunt.found.Store(true)
	}
	if at.reason == "assertion" && ses.hunt != nil {
		at.called = ses.service.called(ctx, l, at.frames[min(at.focus, len(at.frames)):])
	}
	if hung && at.reason == "pause" {
		at.reason, at.message = "hang", fmt.Sprintf("The test had run for %v.", time.Duration(ses.hunt.ran.Load()).Round(time.Second))
	} else if !l.Language.Debug.Deadlock.Matches(at.message) {
		return nil
	}
	stacks, _ := ses.service.stacks(ctx, l, at) // the stop can do without them
	return stacks
}
