package nodedebug

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/cdp"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/sourcemaps"
)

// motion is the command that sets a thread going.
type motion string

const (
	resume   motion = "Debugger.resume"
	stepOver motion = "Debugger.stepOver"
	stepInto motion = "Debugger.stepInto"
	stepOut  motion = "Debugger.stepOut"
)

var motions = map[string]motion{"continue": resume, "next": stepOver, "stepIn": stepInto, "stepOut": stepOut}

// step is one that is under way. V8 steps by statements of generated code, so it takes several of
// V8's to leave a line of the source.
type step struct {
	motion
	from        sourcemaps.Place
	function    location
	depth       int
	passed      []location // on this line; to meet one again means another round of a loop
	interrupted bool       // V8 dropped it at a pause that was not reported
}

// move sets a thread going, and with it those that were only halted to be looked at.
func (a *adapter) move(ctx context.Context, id int, m motion) error {
	a.mu.Lock()
	clear(a.handles)
	var reported *thread
	if len(a.stops) > 0 {
		reported = a.stops[0].thread
	}
	a.mu.Unlock()
	moved, err := a.thread(id)
	if err != nil && m != resume {
		return err
	}
	for _, t := range a.allThreads() {
		t.later(func() {
			t.halting, t.reportHalt = nil, false
			if t.paused == nil || t != moved && t != reported && a.isStopped(t) {
				return
			}
			a.withdraw(t)
			if t != moved || m == resume {
				t.goOn()
				return
			}
			top := t.paused.Frames[0]
			t.step = &step{motion: m, function: top.Function, depth: len(t.paused.Frames), passed: []location{top.Location}}
			t.step.from, _ = t.script(top.Location.Script).source(top.Location)
			t.send(m)
		})
	}
	return ctx.Err()
}

func (t *thread) send(m motion) {
	t.skipLibraries(m != resume && t.step != nil)
	t.paused = nil
	t.Send(string(m), nil)
}

// goOn leaves a pause that is nothing to report in itself, unless it ends a step.
func (t *thread) goOn() {
	s, p := t.step, t.paused
	if s == nil {
		t.send(t.calls.motion(len(p.Frames)))
		return
	}
	top, depth := p.Frames[0], len(p.Frames)
	place, inSource := t.script(top.Location.Script).source(top.Location)
	s.interrupted = s.interrupted || p.threw() || len(p.Hit) > 0
	sameLine := place.Path == s.from.Path && place.Line == s.from.Line && top.Function == s.function && depth <= s.depth
	switch {
	case s.interrupted && s.motion != stepInto && (depth > s.depth || depth == s.depth && s.motion == stepOut):
		t.send(stepOut)
	case p.threw() || !inSource && s.motion != stepInto:
		t.send(stepOver)
	case !inSource:
		t.send(stepInto)
	case s.motion != stepOut && sameLine && depth == s.depth && !slices.Contains(s.passed, top.Location):
		s.passed = append(s.passed, top.Location)
		t.send(s.motion)
	default:
		t.report(dap.StoppedEventBody{Reason: "step"})
	}
}

// idleScript is run in a thread that has nothing to run, since V8 can pause only in some code.
const idleScript = "vise:idle"

// halt pauses a thread without reporting it. It fails if the thread is blocked in native code.
func (t *thread) halt(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, limits.InspectorAnswer)
	defer cancel()
	halted := make(chan struct{})
	asked, err := on(ctx, t, func() (cdp.Call, error) {
		if t.paused != nil {
			close(halted)
			return cdp.Call{}, nil
		}
		t.halting, t.step = sync.OnceFunc(func() { close(halted) }), nil
		t.skipLibraries(false)
		return t.Send("Debugger.pause", nil), nil
	})
	if err != nil || isClosed(halted) {
		return err
	}
	if asked.Wait(ctx, nil) != nil {
		return errBlocked
	}
	for idle := time.After(limits.InspectorAnswer / 10); ; {
		select {
		case <-halted:
			return nil
		case <-idle:
			t.later(func() {
				if t.paused == nil && t.halting != nil {
					t.Send("Runtime.evaluate", cdp.Params{"expression": "0 //# sourceURL=" + idleScript})
				}
			})
		case <-ctx.Done():
			return errBlocked
		}
	}
}

// pause halts every thread, and reports one that is in the user's code if there is any. If all are
// blocked, the first to run again is reported then.
func (a *adapter) pause(ctx context.Context) {
	threads := a.allThreads()
	ranks := make([]int, len(threads))
	var all sync.WaitGroup
	for i, t := range threads {
		all.Go(func() {
			if t.halt(ctx) == nil {
				ranks[i], _ = on(ctx, t, func() (int, error) { return t.interest(), nil })
			}
		})
	}
	all.Wait()
	if slices.ContainsFunc(threads, a.isStopped) || len(threads) == 0 {
		return
	}
	if best := slices.Max(ranks); best > 0 {
		threads = threads[slices.Index(ranks, best):][:1]
	}
	for _, t := range threads {
		t.later(func() {
			if t.reportHalt = t.paused == nil; !t.reportHalt && !a.isStopped(t) {
				t.report(dap.StoppedEventBody{Reason: "pause"})
			}
		})
	}
}

// interest ranks a halted thread.
func (t *thread) interest() int {
	switch {
	case t.paused == nil:
		return 0
	case t.hasOwnFrame(t.paused):
		return 3
	case slices.ContainsFunc(t.files, func(s *script) bool { return !isLibrary(s.path) }):
		return 2
	}
	return 1
}
