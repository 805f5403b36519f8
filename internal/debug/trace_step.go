package debug

import (
	"cmp"
	"context"
	"slices"
	"strings"

	protocol "github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// stepper traces under any adapter. It has a breakpoint on every line of a target, and steps from each,
// since a breakpoint misses the later rounds of a loop's header.
type stepper struct {
	*table
	service  *Service
	link     *link
	threads  map[int]*walk
	verdicts [][]protocol.Breakpoint // by target
	numbered int
}

// walk is how far one thread has got.
type walk struct {
	visits []*visit // the calls of targets that it is in, outermost first
	depth  int      // at its latest stop
	hit    *visit   // the target line that it is stepping over
}

// visit is one call of a target function, or one hit of a target line.
type visit struct {
	number, target, depth int
	entry                 Frame
	line                  int
	values                []Value
	leaving               bool // it has reached its closing line
}

func newStepper(s *Service, t *table, l *link) *stepper {
	return &stepper{table: t, service: s, link: l, threads: map[int]*walk{}, verdicts: make([][]protocol.Breakpoint, len(t.sites))}
}

// closes reports whether a line is the bracket that ends a target function.
func (at site) closes(line int) bool {
	return at.symbol != "" && line == at.last && strings.HasSuffix(strings.TrimRight(at.file.Line(line), "; \t\r\n"), "}") && at.language.Syntax.Block == ""
}

func (s *stepper) arm(ctx context.Context) (bool, error) {
	byFile := map[string][]protocol.SourceBreakpoint{}
	for _, at := range s.sites {
		for line := at.line; line <= at.last && at.fault(s.link.Language) == ""; line++ {
			one := protocol.SourceBreakpoint{Line: line}
			needed := !s.Calls || line == at.line || line == at.last
			if needed && !at.isBlank(line) && !slices.Contains(byFile[at.file.Abs], one) {
				byFile[at.file.Abs] = append(byFile[at.file.Abs], one)
			}
		}
	}
	for path, asked := range byFile {
		body, err := s.link.setBreakpoints(ctx, path, asked)
		if err != nil {
			return false, err
		}
		for n, verdict := range body.Breakpoints[:min(len(body.Breakpoints), len(asked))] {
			for i, at := range s.sites {
				if at.holds(path, asked[n].Line) {
					s.verdicts[i] = append(s.verdicts[i], verdict)
				}
			}
		}
	}
	return true, nil
}

const noCode = "the program has no code there"

func (s *stepper) disarm(ctx context.Context) {
	for i, verdicts := range s.verdicts {
		if !slices.ContainsFunc(verdicts, func(v protocol.Breakpoint) bool { return s.link.latest(v).Verified }) {
			s.record(observation{Kind: unbound, Target: i, Text: noCode})
		}
	}
	s.lift(ctx, s.link)
}

// lift removes the breakpoints in the files of the targets.
func (t *table) lift(ctx context.Context, l *link) {
	for _, at := range t.sites {
		_ = l.SetBreakpoints(at.file.Abs, nil).Err(ctx) // the program may have ended
	}
}

func (t *table) noteFailure(ctx context.Context, l *link, event *protocol.StoppedEventBody) {
	at := &stop{reason: l.reasonOf(event), thread: event.ThreadId}
	if at.reason == "exception" {
		l.readException(ctx, at, event)
		t.record(noteOf("The program failed with " + at.message))
	}
}

func noteOf(said string) observation { return observation{Kind: note, Text: said} }

// lineOf gives the target whose breakpoint is on a line, which the adapter may have moved there; or -1.
func (s *stepper) lineOf(top Frame) int {
	for i, at := range s.sites {
		if at.symbol == "" && at.file.Abs == top.abs && len(s.verdicts[i]) > 0 && cmp.Or(s.link.latest(s.verdicts[i][0]).Line, at.line) == top.Line {
			return i
		}
	}
	return -1
}

// where gives a thread's innermost frame, and a number that is larger in its callees.
func (s *stepper) where(ctx context.Context, thread int) (top Frame, depth int, err error) {
	levels := limits.DeepFrames
	if s.link.row.Probe.Answers("depth") {
		levels = 1
	}
	frames, err := s.service.stack(ctx, s.link, thread, levels)
	if len(frames) == 0 {
		return top, 0, err
	} else if levels > 1 {
		return frames[0], len(frames), nil
	}
	answer, err := s.link.ask(ctx, frames[0], "depth", nil)
	return frames[0], answer.Depth, err
}

func (s *stepper) onStop(ctx context.Context, stop *protocol.StoppedEventBody) error {
	motion := dap.Continue
	if reason := s.link.reasonOf(stop); reason == "breakpoint" || reason == "step" {
		top, depth, err := s.where(ctx, stop.ThreadId)
		if err != nil {
			return err
		}
		motion = s.advanceThread(ctx, top, depth, reason == "step")
	} else {
		s.noteFailure(ctx, s.link, stop)
	}
	return s.link.move(motion, stop.ThreadId).Err(ctx)
}

func (s *stepper) advanceThread(ctx context.Context, top Frame, depth int, stepped bool) dap.Motion {
	w := cmp.Or(s.threads[top.thread], new(walk))
	s.threads[top.thread] = w
	midLine := stepped && depth < w.depth // it has come back from a callee
	w.depth = depth
	s.unwind(ctx, w, top, stepped)
	if hit := w.hit; hit != nil && depth == hit.depth && top.Line == hit.line && (midLine || top.address > hit.entry.address) {
		return dap.Next
	} else if hit != nil && depth <= hit.depth {
		if w.hit = nil; depth == hit.depth && top.In == hit.entry.In {
			_, assigned := s.assigned(hit.target)
			s.record(observation{Kind: afterHit, Call: hit.number, Values: s.observe(ctx, top, assigned)})
		}
	}
	motion := dap.Continue
	if target := s.functionAt(top.abs, top.Line); target >= 0 {
		motion = s.follow(ctx, w, top, target, midLine)
	} else if len(w.visits) > 0 || w.hit != nil {
		motion = dap.StepOut
	}
	if target := s.lineOf(top); target >= 0 && !midLine && !s.link.repeats(top) && s.hitLine(ctx, w, top, target) && motion == dap.Continue {
		motion = dap.Next
	}
	return motion
}

// unwind ends the calls that a thread has left. One that it has not stepped out of was ended by an exception.
func (s *stepper) unwind(ctx context.Context, w *walk, top Frame, stepped bool) {
	for len(w.visits) > 0 {
		v := w.visits[len(w.visits)-1]
		again := top.address != "" && top.address == v.entry.address && !s.link.Language.Debug.Loop.Matches(s.sites[v.target].file.Line(v.entry.Line))
		if v.depth < w.depth || v.depth == w.depth && v.entry.In == top.In && !again {
			return
		}
		e := observation{Kind: Raise, Call: v.number, Line: v.line, Values: v.values, Text: "an exception"}
		if stepped || v.leaving {
			e.Kind, e.Text = Return, ""
		}
		if stepped && v.leaving && s.link.row.Probe.Answers("returned") {
			answer, _ := s.link.ask(ctx, top, "returned", nil) // then it shows no result
			e.Text, stepped = answer.Value.Text, false
		}
		s.record(e)
		w.visits = w.visits[:len(w.visits)-1]
	}
}

// follow records a stop inside a target function, and gives the next motion.
func (s *stepper) follow(ctx context.Context, w *walk, top Frame, target int, midLine bool) dap.Motion {
	at := s.sites[target]
	entering := len(w.visits) == 0 || w.visits[len(w.visits)-1].depth != w.depth
	if entering && midLine { // of a call that began before the trace
		return dap.Continue
	} else if entering {
		s.enter(ctx, w, top, target)
	}
	v, closing := w.visits[len(w.visits)-1], at.closes(top.Line)
	if !s.Calls && !midLine && !v.leaving {
		if !entering {
			v.values = s.observe(ctx, top, s.Expressions)
		}
		if !closing && (top.Line != at.nameLine || at.first == at.last) {
			v.line = top.Line
			s.record(observation{Kind: Line, Call: v.number, Line: top.Line, Holds: s.holdsAt(ctx, top), Values: v.values})
		}
	}
	if v.leaving = v.leaving || closing; v.leaving {
		return dap.StepOut
	} else if s.Calls && at.closes(at.last) {
		return dap.Continue
	}
	return dap.Next
}

func (s *stepper) enter(ctx context.Context, w *walk, top Frame, target int) {
	s.numbered++
	at, v := s.sites[target], &visit{number: s.numbered, target: target, depth: w.depth, entry: top, line: top.Line}
	e := observation{Kind: Call, Target: target, Call: v.number, Line: top.Line, Text: lastName(top.In), Holds: s.holdsAt(ctx, top)}
	e.Args, _ = s.link.values.locals(ctx, top) // the next motion shows a lost adapter
	if v.values = e.Args; len(s.Expressions) > 0 {
		v.values = s.observe(ctx, top, s.Expressions)
	}
	if header, _, _ := strings.Cut(at.file.Text[at.file.LineStart(at.first):], "{"); s.link.row.Probe == nil && e.Text == lastName(at.symbol) {
		e.Args = slices.DeleteFunc(slices.Clone(e.Args), func(v Value) bool { return text.IndexWord(header, v.Name) < 0 })
	}
	if e.Values = v.values; len(w.visits) > 0 {
		e.Parent = w.visits[len(w.visits)-1].number
	}
	w.visits = append(w.visits, v)
	s.record(e)
}

// hitLine records a target line, and reports whether the thread must step over it.
func (s *stepper) hitLine(ctx context.Context, w *walk, top Frame, target int) bool {
	if !s.holdsAt(ctx, top) {
		return false
	}
	s.numbered++
	s.record(observation{Kind: Hit, Target: target, Call: s.numbered, Line: top.Line, Values: s.observe(ctx, top, s.Expressions)})
	assigns, _ := s.assigned(target)
	if assigns {
		w.hit = &visit{number: s.numbered, target: target, depth: w.depth, entry: top, line: top.Line}
	}
	return assigns
}

// observe reads some of the trace's expressions; or the locals, if it has none.
func (s *stepper) observe(ctx context.Context, top Frame, expressions []string) (values []Value) {
	if len(s.Expressions) == 0 {
		values, _ = s.link.values.locals(ctx, top) // the next motion shows a lost adapter
		return values
	}
	for _, expression := range expressions {
		values = append(values, s.link.valueAt(ctx, top, expression))
	}
	return values
}

func (s *stepper) holdsAt(ctx context.Context, top Frame) bool {
	if s.Condition == "" {
		return true
	}
	v := s.link.valueAt(ctx, top, s.Condition)
	if v.Error != "" {
		s.record(observation{Kind: badCondition, Text: v.Error})
	}
	return v.Error == "" && !slices.Contains([]string{"false", "0", "null", "none", ""}, strings.ToLower(v.Text))
}

// valueAt evaluates an expression that may call. A failure of any kind is the value's error.
func (l *link) valueAt(ctx context.Context, frame Frame, expression string) Value {
	detail, err := l.values.evaluate(ctx, frame, expression, mayCall)
	if err != nil {
		return Value{Name: expression, Error: l.reason(err)}
	}
	return detail.Value
}
