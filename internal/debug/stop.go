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

	id, thread int
	function   string // as the adapter names it
	address    string // of its next instruction
	abs        string
}

// stop is what was read when the program stopped. Frame ids hold until it moves again.
type stop struct {
	reason     string
	message    string
	kinds      []string // the type of an exception, and those that it is a kind of
	called     []string // the functions that a failed test has called
	fault      string   // why the breakpoint's condition failed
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
	return s.frames(ctx, l, thread, body.StackFrames), err
}

func (s *Service) frames(ctx context.Context, l *link, thread int, stack []protocol.StackFrame) []Frame {
	allowed, resolved := s.Roots.Allowed(ctx), map[string]string{}
	frames := make([]Frame, len(stack))
	for i, raw := range stack {
		f := Frame{Index: i, id: raw.Id, thread: thread, function: raw.Name, address: raw.InstructionPointerReference, Library: true}
		f.In, f.Line = l.row.TidyFrames.Apply(raw.Name), raw.Line
		if raw.Source != nil && filepath.IsAbs(raw.Source.Path) {
			if f.abs = resolved[raw.Source.Path]; f.abs == "" {
				f.abs, _ = roots.Resolve(raw.Source.Path)
				resolved[raw.Source.Path] = f.abs
			}
			f.Path = s.Roots.Path(f.abs).Shown
			own := slices.ContainsFunc(allowed, func(dir string) bool { return roots.Within(dir, f.abs) })
			f.Library = !own || l.Language.Debug.Vendored.Matches(f.Path) || roots.Within(l.scratch, raw.Source.Path)
		} else if raw.Source != nil && raw.Source.SourceReference == 0 {
			f.Path = raw.Source.Path
		}
		if f.Path == "" {
			f.Line = 0
		}
		frames[i] = f
	}
	return frames
}

func firstOwn(frames []Frame) int {
	return slices.IndexFunc(frames, func(f Frame) bool { return !f.Library })
}

// onStop reads a stop and publishes it, or lets the program go on if it is none of the user's.
func (ses *session) onStop(run context.Context, l *link, event *protocol.StoppedEventBody) {
	if t := ses.now().tracing; t != nil && t.take(run, event, ses.now().motion == dap.Pause) {
		return
	}
	l.stirred.Store(true)
	patience := limits.StopReading
	if l.reasonOf(event) == "exception" { // LLDB unwinds all of an overflowed stack before it gives the top
		patience = limits.FaultReading
	}
	ctx, cancel := context.WithTimeout(run, patience)
	defer cancel()
	was := ses.now()
	at := ses.service.locateStop(ctx, l, event)
	ses.change(func(now *status) {
		if now.strays = false; at.thread == now.lingering || at.reason != "breakpoint" {
			now.lingering = 0
		} else if was.stepping() && l.row.StepLingers && at.thread != was.from.thread {
			now.lingering = was.from.thread
		}
	})
	if motion := ses.passOver(ctx, l, was, at); motion != "" {
		if ses.now().motion != dap.Pause {
			l.move(motion, at.thread)
			return
		}
		at.reason, at.message = "pause", ""
	}
	if was.goal != nil {
		ses.change(func(now *status) { now.goal = nil })
		_ = ses.bind(ctx, l, false) // a debugger that fails here ends the run
	}
	ses.confirm(ctx, l, at)
	ses.read(ctx, l, at)
	if at.stepped = was.stepping() && at.message == "" && sameFrame(was.from, at); at.stepped {
		at.before = was.from.locals
	}
	stacks := ses.explain(run, l, at, was.hung)
	select {
	case <-l.Done(): // what was read is void, and the end follows
	default:
		ses.publish(run, func(now *status) {
			now.state, now.stop, now.stacks, now.told = Paused, at, stacks, false
			now.from, now.climbing, now.hung = nil, false, false
		})
	}
}

func (now status) stepping() bool {
	return now.from != nil && now.motion != dap.Continue && now.motion != dap.Pause
}

// passOver gives the motion with which the program goes on from a stop that is not to be reported, or "".
func (ses *session) passOver(ctx context.Context, l *link, was status, at *stop) dap.Motion {
	wanted := true
	switch {
	case was.detached:
		return dap.Continue
	case at.reason == "pause" && was.motion == dap.Continue: // by the adapter itself, to change a breakpoint
		wanted = false
	case at.reason == "assertion" && len(at.frames) > 0 && l.frameOf(at.frames[1:min(len(at.frames), 2)], l.Language.Debug.Fails) == 0: // it marks the parent too
		wanted = false
	case at.reason == "breakpoint" && len(at.frames) > 0 && l.repeats(at.frames[0]):
		wanted = false
	case at.reason == "write":
		ses.readWrite(ctx, l, at)
	case at.reason == "exception" && len(at.kinds) > 0:
		ses.catches(at)
	case at.reason == "thrown":
		wanted = firstOwn(at.frames) >= 0 && (ses.hunt.isCulprit(l, at) || ses.catches(at))
	case at.reason == "step" && was.motion == dap.Continue && was.lingering == 0:
		wanted = false // it is left from a step that a breakpoint has interrupted
	case was.stepping() && was.motion == dap.Next && at.reason == "step" && ses.service.nextItem(ctx, l, was.from, at):
		return dap.Next
	case was.stepping() && at.reason == "step" && firstOwn(at.frames) < 0 && firstOwn(was.from.frames) >= 0:
		return dap.Continue
	case was.climbing && at.reason == "step":
		wanted = false
	default:
		wanted = ses.count(ctx, l, at, was.bindings) && (!was.strays || at.reason != "breakpoint" || at.breakpoint != 0)
	}
	switch {
	case wanted || was.stepping() && at.reason == "thrown" && firstOwn(at.frames) >= 0:
		return ""
	case !was.stepping():
		return dap.Continue
	}
	return ses.resumeStep(was, at)
}

// resumeStep goes on with a step that was interrupted by a breakpoint which does not stop.
func (ses *session) resumeStep(was status, at *stop) dap.Motion {
	deeper := len(at.frames) - len(was.from.frames)
	if was.motion == dap.StepOut {
		deeper++
	}
	climbs := at.thread == was.from.thread && deeper > 0 && was.motion != dap.StepIn && len(at.frames) < limits.Frames
	ses.change(func(now *status) { now.climbing = climbs })
	switch {
	case climbs:
		return dap.StepOut
	case was.climbing && was.motion == dap.Next && sameFrame(was.from, at) && at.frames[0].Line == was.from.frames[0].Line:
		return dap.Next
	}
	at.reason, at.message = "step", ""
	return ""
}

// read reads the locals and the watches at a stop's focus.
func (ses *session) read(ctx context.Context, l *link, at *stop) {
	if len(at.frames) == 0 {
		return
	}
	var err error
	if at.locals, err = ses.service.locals(ctx, l, at.frames[at.focus]); err != nil {
		at.unread = l.reason(err)
	}
	at.watches = ses.readWatches(ctx, l, at)
}

func (s *Service) locals(ctx context.Context, l *link, frame Frame) ([]Value, error) {
	values, err := l.values.locals(ctx, frame)
	var file *files.File
	if frame.Index == 0 && l.row.Trace.Named.Given() {
		file, _ = files.NewReader(s.Roots).Open(ctx, frame.abs) // the values can do without it
	}
	return meaningful(values, file, frame.Line, l.row), err
}

// reasonOf gives a stop's reason in the same words for every adapter.
func (l *link) reasonOf(event *protocol.StoppedEventBody) string {
	switch reason := event.Reason; {
	case l.row.Pause.Matches(event.Description):
		return "pause"
	case reason == "signal" || reason == "stopped": // the latter by a trap that is no breakpoint's
		return "exception"
	case reason == "function breakpoint" || reason == "instruction breakpoint":
		return "breakpoint"
	case reason == "data breakpoint" || strings.HasPrefix(event.Description, "data breakpoint") || strings.HasPrefix(event.Description, "watchpoint"):
		return "write"
	}
	return event.Reason
}

// locateStop finds the thread and the frame that a stop is about.
func (s *Service) locateStop(ctx context.Context, l *link, event *protocol.StoppedEventBody) *stop {
	at := &stop{reason: l.reasonOf(event), thread: event.ThreadId}
	at.frames, _ = s.stack(ctx, l, at.thread, limits.Frames) // a stop can be on no thread at all
	if l.row.Probe.Answers("fault") && at.reason == "breakpoint" && len(at.frames) > 0 {
		answer, _ := l.ask(ctx, at.frames[0], "fault", nil) // reading the locals fails likewise
		at.fault = answer.Fault
	}
	if fault := l.row.BadCondition.Find(event.Text); fault != "" {
		at.reason, at.fault = "breakpoint", l.row.Tidy.Apply(fault)
		return at
	}
	if l.readFailure(ctx, at, event); at.message == "" && at.reason != "pause" && at.reason != "write" {
		return at
	}
	if firstOwn(at.frames) < 0 && at.reason != "thrown" && at.reason != "write" {
		threads, _ := l.Threads().Wait(ctx)
		for _, thread := range threads.Threads[:min(len(threads.Threads), limits.Threads)] {
			if frames, _ := s.stack(ctx, l, thread.Id, limits.Frames); firstOwn(frames) >= 0 {
				at.thread, at.frames = thread.Id, frames
				break
			}
		}
	}
	at.focus = max(firstOwn(at.frames), at.focus)
	return at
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
		detail, err := ses.compute(ctx, l, at.frames[at.focus], expression, mayCall)
		if err != nil {
			detail.Value = Value{Name: expression, Error: "it did not finish in time"}
		}
		values = append(values, detail.Value.short(2*brief))
	}
	return values
}

// compute evaluates an expression that may run the program's code. Where the adapter would stop inside
// a call, the breakpoints are muted meanwhile.
func (ses *session) compute(ctx context.Context, l *link, frame Frame, expression string, may reach) (Detail, error) {
	// Where an assignment is an expression, the debugger would carry it out.
	refuses := l.row.Assignment.Given() || l.row.Probe != nil && !l.row.Probe.Command
	if may < mayAssign && !refuses && l.Language.Debug.Assigns.Matches(expression) {
		return Detail{Value: Value{Name: expression, Error: "it assigns, which only debug_eval may do"}}, nil
	}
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
