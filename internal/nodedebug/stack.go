package nodedebug

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-dap"
)

// frameHandle is what a frame's id stands for. A frame from before an await has no callFrame.
type frameHandle struct {
	thread *thread
	frame  *callFrame
}

func (a *adapter) newHandle(handle any) int {
	id := a.newID()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.handles[id] = handle
	return id
}

func handleOf[Handle any](a *adapter, id int) (Handle, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	handle, ok := a.handles[id].(Handle)
	if !ok {
		return handle, errors.New("the program has moved since")
	}
	return handle, nil
}

// stackTrace gives a thread's frames, and after them those that led to it across an await or a
// callback. A thread that is running is halted until the program moves again.
func (a *adapter) stackTrace(ctx context.Context, arguments dap.StackTraceArguments) (any, error) {
	t, err := a.thread(arguments.ThreadId)
	if err == nil {
		err = t.halt(ctx)
	}
	if err != nil {
		return nil, err
	}
	return on(ctx, t, func() (any, error) {
		if t.paused == nil {
			return nil, errBlocked
		}
		body := dap.StackTraceResponseBody{StackFrames: []dap.StackFrame{}}
		add := func(name string, at location, frame *callFrame) {
			s := t.script(at.Script)
			if s.isOurs() && s.URL != idleScript {
				return
			}
			if body.TotalFrames++; body.TotalFrames > arguments.StartFrame && (arguments.Levels == 0 || len(body.StackFrames) < arguments.Levels) {
				body.StackFrames = append(body.StackFrames, t.stackFrame(s, name, at, frame))
			}
		}
		for i, f := range t.paused.Frames {
			add(t.nameOf(f), f.Location, &t.paused.Frames[i])
		}
		// V8 notes the whole stack at each await, so its innermost frame is the one before again.
		last := t.paused.Frames[len(t.paused.Frames)-1].Name
		for stack := t.paused.Async; stack != nil; stack = stack.Parent {
			for i, f := range stack.Frames {
				if t.isOwn(f.location) && (i > 0 || f.Name != last || last == "") {
					add(cmp.Or(f.Name, anonymous), f.location, nil)
				}
				last = f.Name
			}
		}
		return body, nil
	})
}

const anonymous = "<anonymous>"

// nameOf names a method with its class, as a target would.
func (t *thread) nameOf(f callFrame) string {
	class := f.This.Class
	switch {
	case f.Name == "" && f.Function.Line == 0 && f.Function.Column == 0:
		return "<module>"
	case f.Name == "" || f.This.Type != "object" || slices.Contains([]string{"", "Object", "global", "Module", f.Name}, class):
		return cmp.Or(f.Name, anonymous)
	case strings.Contains(f.Name, ".") || !t.isOwn(f.Location):
		return f.Name
	}
	// An arrow function only borrows its this, and a plain function may be called on anything.
	if before := t.text(location{Script: f.Function.Script, Line: f.Function.Line}, 0); strings.Contains(before, "function") || strings.Contains(before, "=>") {
		return f.Name
	}
	return class + "." + f.Name
}

func (t *thread) stackFrame(s *script, name string, at location, frame *callFrame) dap.StackFrame {
	shown := dap.StackFrame{Id: t.adapter.newHandle(frameHandle{t, frame}), Name: name, Line: at.Line + 1, Column: at.Column + 1}
	if frame == nil {
		shown.PresentationHint = "subtle"
	}
	switch place, ok := s.source(at); {
	case s.URL == idleScript:
		shown.Name, shown.Line, shown.Column = "<waiting for events>", 0, 0
	case ok:
		shown.Source = &dap.Source{Name: filepath.Base(place.Path), Path: place.Path}
		shown.Line, shown.Column = place.Line+1, place.Column+1
	case s.path != "": // a compiler's helper, whose line is in no file of the user's
		shown.Source = &dap.Source{Name: filepath.Base(s.path), Path: "<generated>"}
	default:
		shown.Source = &dap.Source{Name: s.URL, Path: cmp.Or(s.URL, "<eval>")}
	}
	return shown
}

// locals counts the scopes of a frame that are its own: its blocks, and its function's or module's.
func (f callFrame) locals() int {
	for i, scope := range f.Scopes {
		switch scope.Type {
		case "local", "module":
			return i + 1
		case "closure", "global":
			return i
		}
	}
	return len(f.Scopes)
}

func (a *adapter) scopes(_ context.Context, arguments dap.ScopesArguments) (any, error) {
	h, err := handleOf[frameHandle](a, arguments.FrameId)
	body := dap.ScopesResponseBody{Scopes: []dap.Scope{}}
	if err != nil || h.frame == nil {
		return body, err
	}
	own, global := h.frame.locals(), len(h.frame.Scopes)-1
	add := func(scope dap.Scope, from, to int) {
		scope.VariablesReference = a.newHandle(valueHandle{frameHandle: h, from: from, to: to})
		body.Scopes = append(body.Scopes, scope)
	}
	add(dap.Scope{Name: "Locals", PresentationHint: "locals"}, 0, own)
	if own < global {
		add(dap.Scope{Name: "Closure"}, own, global)
	}
	if global >= own {
		add(dap.Scope{Name: "Globals", Expensive: true}, global, global+1)
	}
	return body, nil
}
