package nodedebug

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/cdp"
)

// stop is a pause that the client is told of.
type stop struct {
	thread *thread
	body   dap.StoppedEventBody
}

// report tells the client of a stop, or keeps it until the one before has been resumed.
func (t *thread) report(body dap.StoppedEventBody) {
	a := t.adapter
	t.step, body.ThreadId = nil, t.id
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stops = append(a.stops, stop{t, body}); len(a.stops) == 1 {
		a.event("stopped", body)
	}
}

// withdraw drops the stop of a thread that has moved or ended, and reports the next.
func (a *adapter) withdraw(t *thread) {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(a.stops, func(s stop) bool { return s.thread == t })
	if i < 0 {
		return
	}
	if a.stops = slices.Delete(a.stops, i, i+1); i == 0 && len(a.stops) > 0 {
		a.event("stopped", a.stops[0].body)
	}
}

func (a *adapter) isStopped(t *thread) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.ContainsFunc(a.stops, func(s stop) bool { return s.thread == t })
}

// onPause decides what to make of each of V8's pauses.
func (t *thread) onPause(p *pause) {
	// The script that is about to run has its breakpoints by now. V8 keeps a step under way across this.
	if len(p.Frames) == 0 || p.Reason == "instrumentation" || p.Reason == "Break on start" {
		t.Send("Debugger.resume", nil)
		return
	}
	t.paused = p
	t.stops++
	wanted := t.adapter.wanted()
	if wanted.trace != nil {
		t.follow(wanted.trace, p)
	}
	halted, asked := t.halting, t.reportHalt
	t.halting, t.reportHalt = nil, false
	if body, ok := t.cause(p, wanted); ok {
		t.report(body)
	} else if asked {
		t.report(dap.StoppedEventBody{Reason: "pause"})
	} else if halted == nil {
		t.goOn()
	}
	if halted != nil {
		halted()
	}
}

// cause gives the reason for which the client wants a pause reported, steps aside.
func (t *thread) cause(p *pause, wanted settings) (body dap.StoppedEventBody, ok bool) {
	top, fault := p.Frames[0], t.fault
	t.fault = ""
	if p.threw() {
		if !wanted.caught && (!wanted.uncaught || !p.Data.Uncaught || wanted.trace != nil) || !p.Data.Uncaught && !t.concernsUser(p) {
			return body, false
		}
		thrown := t.thrown()
		return dap.StoppedEventBody{Reason: "exception", Text: thrown.Name, Description: thrown.Value}, true
	}
	if placed := t.script(top.Location.Script).placed[top.Location]; slices.Contains(p.Hit, placed.id) && len(placed.traced) == 0 {
		body = dap.StoppedEventBody{Reason: "breakpoint", HitBreakpointIds: placed.breakpoints}
		if fault != "" {
			body.Text = conditionFailed + fault
		}
		return body, true
	}
	isStatement := len(p.Hit) == 0 && t.step == nil && wanted.trace == nil && t.script(top.Location.Script).path != "" &&
		strings.HasPrefix(t.text(top.Location, 0), "debugger")
	return dap.StoppedEventBody{Reason: "debugger statement"}, isStatement
}

// concernsUser reports whether the user's code led to an exception. Node and libraries throw and
// catch many of their own.
func (t *thread) concernsUser(p *pause) bool {
	if t.hasOwnFrame(p) {
		return true
	}
	for stack := p.Async; stack != nil && p.Reason == "promiseRejection"; stack = stack.Parent {
		for _, f := range stack.Frames {
			if t.isOwn(f.location) {
				return true
			}
		}
	}
	return false
}

func (t *thread) hasOwnFrame(p *pause) bool {
	return slices.ContainsFunc(p.Frames, func(f callFrame) bool { return t.isOwn(f.Location) })
}

// thrown describes the exception of this pause: its class, its message, and its classes as the type.
func (t *thread) thrown() shown {
	values, err := t.ask(t.paused.Frames[0], "thrown", t.paused.Data.remoteObject)
	if err != nil { // as when the stack is full
		name, message, _ := strings.Cut(strings.SplitN(t.paused.Data.Description, "\n", 2)[0], ": ")
		return shown{Name: name, Value: message, Type: name}
	}
	return values[0]
}

func (a *adapter) exceptionInfo(ctx context.Context, arguments dap.ExceptionInfoArguments) (any, error) {
	t, err := a.thread(arguments.ThreadId)
	if err != nil {
		return nil, err
	}
	return on(ctx, t, func() (any, error) {
		if t.paused == nil || !t.paused.threw() {
			return nil, errors.New("the thread has not stopped at an exception")
		}
		thrown := t.thrown()
		body := dap.ExceptionInfoResponseBody{
			ExceptionId: thrown.Name, Description: thrown.Value, BreakMode: "always",
			Details: &dap.ExceptionDetails{Message: thrown.Value, TypeName: thrown.Name, FullTypeName: thrown.Type},
		}
		if t.paused.Data.Uncaught {
			body.BreakMode = "unhandled"
		}
		return body, nil
	})
}

// skipLibraries has V8 pass over Node's own code and packages, unless something may be wanted in them.
// V8 then also ignores what they throw, and does not pause before their scripts.
func (t *thread) skipLibraries(stepping bool) {
	wanted := t.adapter.wanted()
	patterns := []string{`^node:`, `vise-boot\.cjs$`}
	inPackage := slices.ContainsFunc(wanted.breakpoints, func(b *breakpoint) bool { return isLibrary(b.path) }) ||
		wanted.trace != nil && slices.ContainsFunc(wanted.trace.Targets, func(target *target) bool { return isLibrary(target.Path) })
	if stepping {
		path := t.script(t.paused.Frames[0].Location.Script).path
		inPackage = path != "" && isLibrary(path)
	}
	if !inPackage {
		patterns = append(patterns, `[/\\]node_modules[/\\]`)
	}
	if !stepping && (t.applied.exceptions == "all" || t.halting != nil) {
		patterns = []string{}
	}
	if t.adapter.website != nil {
		patterns = append(patterns, `^vise:(call|page|timers)$`)
	}
	if joined := strings.Join(patterns, " "); joined != t.applied.skipped {
		t.applied.skipped = joined
		t.Send("Debugger.setBlackboxPatterns", cdp.Params{"patterns": patterns})
	}
}
