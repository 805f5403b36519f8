package debug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	protocol "github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// Frame is one frame of a stack, or a run of them. Its JSON field names are a promise.
type Frame struct {
	Index int `json:"frame"` // 0 is the innermost
	text.Place
	Library bool `json:"library,omitempty"` // it is not the user's code
	Stale   bool `json:"stale,omitempty"`   // its file has changed since the program started
	Count   int  `json:"count,omitempty"`   // of a run of library frames, or of like ones

	id  int
	abs string
}

// stop is what was read when the program stopped. Frame ids hold until it moves again.
type stop struct {
	reason     string
	message    string
	fault      string // why the breakpoint's condition failed
	breakpoint int
	hit        int
	thread     int
	frames     []Frame
	focus      int // the frame that answers are about
	locals     []Value
	unread     string // why there are no locals
	watches    []Value
	before     []Value // the locals before a step that stayed in this frame
	stepped    bool
}

// stack reads a thread's innermost frames.
func (s *Service) stack(ctx context.Context, l *link, thread, levels int) ([]Frame, error) {
	body, err := l.StackTrace(thread, levels).Wait(ctx)
	allowed, resolved := s.Roots.Allowed(ctx), map[string]string{}
	frames := make([]Frame, len(body.StackFrames))
	for i, raw := range body.StackFrames {
		f := Frame{Index: i, id: raw.Id, Library: true}
		f.In, f.Line = shortName(raw.Name), raw.Line
		if raw.Source != nil && filepath.IsAbs(raw.Source.Path) {
			if f.abs = resolved[raw.Source.Path]; f.abs == "" {
				f.abs, _ = roots.Resolve(raw.Source.Path)
				resolved[raw.Source.Path] = f.abs
			}
			f.Path = s.Roots.Path(f.abs).Shown
			own := slices.ContainsFunc(allowed, func(dir string) bool { return roots.Within(dir, f.abs) })
			f.Library = !own || l.row.Vendored.Matches(f.Path) || roots.Within(l.scratch, raw.Source.Path)
		} else if raw.Source != nil {
			f.Path = raw.Source.Path
		}
		frames[i] = f
	}
	return frames, err
}

// decoration matches type arguments, the marks around a receiver, and an import path.
var decoration = text.NewPattern(`\[.*\]|\(\*?|\)|^[^\[]*/`)

// shortName turns "example.com/cart.(*Cart).Close" into "cart.Cart.Close", which is a target.
func shortName(function string) string {
	return decoration().ReplaceAllString(function, "")
}

func firstOwn(frames []Frame) int {
	return slices.IndexFunc(frames, func(f Frame) bool { return !f.Library })
}

// onStop reads a stop and publishes it, or lets the program go on if it is none of the user's.
func (ses *session) onStop(run context.Context, l *link, event *protocol.StoppedEventBody) {
	ctx, cancel := context.WithTimeout(run, limits.StopReading)
	defer cancel()
	was := ses.now()
	at := ses.service.locateStop(ctx, l, event)
	stepping := was.from != nil && was.motion != dap.Continue && was.motion != dap.Pause
	ses.change(func(now *status) {
		if at.thread == now.lingering || at.reason != "breakpoint" {
			now.lingering = 0
		} else if stepping && l.row.StepLingers && at.thread != was.from.thread {
			now.lingering = was.from.thread
		}
	})
	if stepping && was.motion == dap.Next && at.reason == "step" && ses.service.nextItem(ctx, l, was.from, at) {
		l.Move(dap.Next, at.thread)
		return
	}
	leftOwnCode := stepping && at.reason == "step" && firstOwn(at.frames) < 0 && firstOwn(was.from.frames) >= 0
	if leftOwnCode || !ses.count(at, was.bindings, l.row.Preamble.Given()) && !stepping {
		l.Move(dap.Continue, at.thread)
		return
	}
	if was.goal != nil {
		ses.change(func(now *status) { now.goal = nil })
		_ = ses.bind(ctx, l, false) // a debugger that fails here ends the run
	}
	ses.confirm(ctx, l, at)
	if len(at.frames) > 0 {
		var err error
		if at.locals, err = ses.service.locals(ctx, l, at.frames[at.focus]); err != nil {
			at.unread = l.reason(err)
		}
		at.watches = ses.readWatches(ctx, l, at)
		if at.stepped = stepping && sameFrame(was.from, at); at.stepped {
			at.before = was.from.locals
		}
	}
	select {
	case <-l.Done(): // what was read is void, and the end follows
	default:
		ses.publish(run, func(now *status) { now.state, now.stop, now.told, now.from = Paused, at, false, nil })
	}
}

func (s *Service) locals(ctx context.Context, l *link, frame Frame) ([]Value, error) {
	values, err := l.values.locals(ctx, frame.id)
	var file *files.File
	if frame.Index == 0 && l.row.Trace.Named.Given() {
		file, _ = files.NewReader(s.Roots).Open(ctx, frame.abs) // the values can do without it
	}
	return meaningful(values, file, frame.Line, l.row), err
}

// locateStop finds the thread and the frame that a stop is about.
func (s *Service) locateStop(ctx context.Context, l *link, event *protocol.StoppedEventBody) *stop {
	at := &stop{reason: event.Reason, thread: event.ThreadId}
	at.frames, _ = s.stack(ctx, l, at.thread, limits.Frames) // a stop can be on no thread at all
	if probe, ok := l.values.(probeReader); ok && at.reason == "breakpoint" && len(at.frames) > 0 {
		at.fault = probe.conditionFault(ctx, at.frames[0].id)
	}
	if fault := l.row.BadCondition.Find(event.Text); fault != "" {
		at.reason, at.fault = "breakpoint", l.row.Tidy.Apply(fault)
		return at
	}
	if at.reason == "exception" {
		at.message = l.message(event)
	} else if at.reason != "pause" {
		return at
	}
	if firstOwn(at.frames) < 0 {
		threads, _ := l.Threads().Wait(ctx)
		for _, thread := range threads.Threads[:min(len(threads.Threads), limits.Threads)] {
			if frames, _ := s.stack(ctx, l, thread.Id, limits.Frames); firstOwn(frames) >= 0 {
				at.thread, at.frames = thread.Id, frames
				break
			}
		}
	}
	at.focus = max(firstOwn(at.frames), 0)
	return at
}

// message words the exception of a stop.
func (l *link) message(event *protocol.StoppedEventBody) string {
	kind, message := event.Text, event.Description
	if l.row.KindInDescription {
		kind, message = message, strings.Trim(kind, `"`)
	}
	return text.Clip(strings.TrimSuffix(l.row.Tidy.Apply(kind)+": "+message, ": "), 600)
}

// count finds the breakpoint of a stop, and reports whether its rule on hits lets it stop.
func (ses *session) count(at *stop, bindings map[int]binding, preambles bool) bool {
	if at.reason != "breakpoint" && at.reason != "step" || len(at.frames) == 0 {
		return true
	}
	stops, top := true, at.frames[0]
	for _, b := range ses.wanted() {
		bound := bindings[b.id]
		// A step onto a breakpoint says nothing of whether its condition holds.
		if bound.path != top.abs || bound.line != top.Line || at.reason == "step" && b.Options != (Options{}) {
			continue
		}
		if b.id == goalID {
			at.reason = "goal"
			continue
		}
		// A function of one line is also stopped at when it is defined.
		if preambles && b.line == b.nameLine && top.In != lastName(b.symbol) {
			stops = false
			continue
		}
		bound.hits++
		if at.breakpoint == 0 {
			stops = !b.countsItself() || b.stopsAt(bound.hits) || at.reason == "goal" || at.fault != ""
		}
		if stops {
			bound.stops++
		}
		if at.breakpoint == 0 {
			if at.breakpoint = b.id; b.Hits == "" {
				at.hit = bound.stops
			}
		}
		ses.rebind(func(id int, old *binding) {
			if id == b.id {
				old.hits, old.stops = bound.hits, bound.stops
			}
		})
	}
	return stops
}

// nextItem reports whether a step has only got to the next item of a comprehension.
func (s *Service) nextItem(ctx context.Context, l *link, from, at *stop) bool {
	if !l.row.Repeats.Given() || !sameFrame(from, at) || from.frames[from.focus].Place != at.frames[at.focus].Place {
		return false
	}
	top := at.frames[at.focus]
	return l.row.Repeats.Matches(files.NewReader(s.Roots).Place(ctx, top.abs, top.Pos).Source)
}

func sameFrame(a, b *stop) bool {
	return a.thread == b.thread && a.unread == "" && len(a.frames) > 0 && len(b.frames) < limits.Frames &&
		len(a.frames)-a.focus == len(b.frames)-b.focus && a.frames[a.focus].In == b.frames[b.focus].In
}

func (ses *session) readWatches(ctx context.Context, l *link, at *stop) []Value {
	var values []Value
	for _, expression := range ses.service.watchList() {
		if len(at.frames) == 0 {
			break
		}
		detail, err := ses.compute(ctx, l, at.frames[at.focus].id, expression, mayCall)
		if err != nil {
			detail.Value = Value{Name: expression, Error: "it did not finish in time"}
		}
		values = append(values, detail.Value.short(2*brief))
	}
	return values
}

// compute evaluates an expression that may run the program's code. Where the adapter would stop inside
// a call, the breakpoints are muted meanwhile.
func (ses *session) compute(ctx context.Context, l *link, frame int, expression string, may reach) (Detail, error) {
	if l.row.CallPrefix == "" || !strings.Contains(expression, "(") {
		return l.values.evaluate(ctx, frame, expression, may)
	}
	if err := ses.bind(ctx, l, true); err != nil {
		return Detail{}, err
	}
	detail, err := l.values.evaluate(ctx, frame, expression, may)
	if ctx.Err() != nil { // the next motion unmutes them
		return detail, err
	}
	return detail, errors.Join(err, ses.bind(ctx, l, false))
}

// replace puts a fresher reading of a stop in its place, if the program has not moved since.
func (ses *session) replace(old, fresh *stop) {
	ses.change(func(now *status) {
		if now.stop == old {
			now.stop = fresh
		}
	})
}

// fold merges each run of library frames, and each run of like frames, into one.
func fold(frames []Frame, libraries bool) []Frame {
	var folded []Frame
	for _, f := range frames {
		if n := len(folded); n > 0 {
			if last := &folded[n-1]; last.Place == f.Place || libraries && last.Library && f.Library {
				last.Count = cmp.Or(last.Count, 1) + 1
				continue
			}
		}
		folded = append(folded, f)
	}
	return folded
}

// frameAt picks a frame of a stop: by default its focus, or the user's innermost on another thread.
func (s *Service) frameAt(ctx context.Context, l *link, at *stop, where Where) (frames []Frame, index int, err error) {
	frames, index = at.frames, at.focus
	deep := where.Frame != nil && *where.Frame >= len(frames) && len(frames) == limits.Frames
	if thread := cmp.Or(where.Thread, at.thread); thread != at.thread || deep {
		if frames, err = s.stack(ctx, l, thread, limits.DeepFrames); err != nil {
			return nil, 0, fmt.Errorf("cannot read thread %d: %s. `debug_inspect show=threads` lists them", thread, l.reason(err))
		}
		index = max(firstOwn(frames), 0)
	}
	if where.Frame != nil {
		index = *where.Frame
	}
	if index >= len(frames) {
		return nil, 0, fmt.Errorf("there is no frame %d: the stack has %s, counted from 0", index, text.Count(len(frames), "frame"))
	}
	return frames, index, nil
}
