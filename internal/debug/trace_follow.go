package debug

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	protocol "github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/text"
)

// follower turns the stops of a compiled program into events. Only the trace's goroutine uses it.
type follower struct {
	*table
	link *link
	row  *backend.Adapter
	logs bool // the targets have logpoints

	paths     map[string]string
	surveyed  map[string]bool // by function
	addresses map[string]bool // of instruction breakpoints: whether it is a return
	// fragile holds each address that follows a breakpoint on an instruction of one byte. After a call
	// made there, an adapter may take the thread for having hit that breakpoint, and move it back.
	fragile  map[string]bool
	stacks   map[int][]activation
	numbered int
	stepping *activation // the frame whose target line is being stepped over
	// overtaken says that a call in an expression was interrupted by another thread's stop, which is
	// now the present one.
	overtaken bool
	// calling is the stop at which that call was made, until a further stop says that it has ended.
	calling *moment
}

// activation is one call on a thread.
type activation struct {
	number   int
	thread   int
	depth    int
	function string
	entry    string // the address of its first stop
	target   int
	results  []string // the names of its results
	gives    bool     // it has a result
	loopBody bool     // it is no function in the source
}

func newFollower(t *table, l *link, logs bool) *follower {
	return &follower{
		table: t, link: l, row: l.row, logs: logs,
		paths: map[string]string{}, surveyed: map[string]bool{}, addresses: map[string]bool{}, stacks: map[int][]activation{},
		fragile: map[string]bool{},
	}
}

// moment is one stop. It reads each thing at most once, since an expression may have effects.
type moment struct {
	activation
	top     protocol.StackFrame
	path    string
	returns bool
	locals  []Value
	values  []Value
	holds   *bool
}

func (f *follower) onStop(ctx context.Context, stop *protocol.StoppedEventBody) error {
	motion, err := f.read(ctx, stop)
	if err != nil || f.overtaken {
		f.overtaken = false
		return err
	}
	return f.link.Move(motion, stop.ThreadId).Err(ctx)
}

func (f *follower) read(ctx context.Context, stop *protocol.StoppedEventBody) (dap.Motion, error) {
	stack, _ := f.link.StackTrace(stop.ThreadId, 1).Wait(ctx) // a fatal error may be on no thread
	if len(stack.StackFrames) == 0 {
		f.calling = nil
		return dap.Continue, nil
	}
	top := stack.StackFrames[0]
	if from := f.calling; from != nil && from.thread == stop.ThreadId {
		if f.calling = nil; from.top.InstructionPointerReference == top.InstructionPointerReference {
			return dap.Continue, nil
		}
	}
	m := &moment{top: top, path: f.resolve(top.Source), activation: activation{thread: stop.ThreadId, function: top.Name}}
	returns, known := f.addresses[top.InstructionPointerReference]
	m.returns = returns
	function, line := f.functionAt(m.path, top.Line), f.lineAt(m.path, top.Line)
	if stop.Reason == "exception" && line < 0 {
		f.record(observation{Kind: note, Text: "The program failed with " + f.link.message(stop)})
	}
	if f.logs { // a logpoint stops only if its condition fails
		if line >= 0 {
			f.record(observation{Kind: badCondition, Text: f.row.Tidy.Apply(cmp.Or(f.row.BadCondition.Find(stop.Text), stop.Text))})
		}
		return dap.Continue, nil
	}
	if stop.Reason == "step" && !known && line >= 0 && f.link.Language.Debug.Loop.Matches(f.sites[line].file.Line(top.Line)) {
		line = -1 // its own breakpoint follows
	}
	if function >= 0 || line >= 0 || f.stepping != nil {
		depth, _, err := f.link.result(ctx, "", f.link.Evaluate(top.Id, f.row.Trace.Depth, false))
		if err != nil {
			return "", err
		}
		m.depth, _ = strconv.Atoi(strings.TrimPrefix(depth.Text, "-"))
	}
	if from := f.stepping; from != nil && from.thread == m.thread {
		if f.stepping = nil; from.depth == m.depth && from.function == m.function {
			_, assigned := f.assigned(from.target)
			f.record(observation{Kind: afterHit, Call: from.number, Values: f.observe(ctx, m, assigned)})
		}
	}
	if function >= 0 {
		if err := f.follow(ctx, m, function); err != nil {
			return "", err
		}
	}
	if line < 0 || m.returns {
		return dap.Continue, nil
	}
	return f.hit(ctx, m, line)
}

func (f *follower) hit(ctx context.Context, m *moment, target int) (dap.Motion, error) {
	if at := f.sites[target]; f.link.Language.Debug.Loop.Matches(at.file.Line(at.line)) {
		if err := f.survey(ctx, m.top, at); err != nil {
			return "", err
		}
	}
	if !f.holdsAt(ctx, m) {
		return dap.Continue, nil
	}
	f.numbered++
	f.record(observation{Kind: Hit, Target: target, Call: f.numbered, Line: m.top.Line, Values: f.valuesAt(ctx, m)})
	// While another thread's step is under way, the adapter takes no second one.
	if assigns, _ := f.assigned(target); !assigns || f.stepping != nil || f.overtaken {
		return dap.Continue, nil
	}
	from := m.activation
	from.number, from.target = f.numbered, target
	f.stepping = &from
	return dap.Next, nil
}

// follow records a stop inside a target function.
func (f *follower) follow(ctx context.Context, m *moment, target int) error {
	stack, address := f.stacks[m.thread], m.top.InstructionPointerReference
	defer func() {
		if f.stacks[m.thread] = stack; len(stack) == 0 {
			delete(f.stacks, m.thread)
		}
	}()
	// A call that is gone without having returned was unwound by a panic.
	for len(stack) > 0 {
		last := stack[len(stack)-1]
		if last.depth < m.depth || last.depth == m.depth && last.function == m.function && last.entry != address {
			break
		}
		f.record(observation{Kind: Raise, Call: last.number})
		stack = stack[:len(stack)-1]
	}
	entering := len(stack) == 0 || stack[len(stack)-1].depth != m.depth
	if entering {
		if err := f.survey(ctx, m.top, f.sites[target]); err != nil {
			return err
		}
		m.returns = f.addresses[address]
		stack = append(stack, f.enter(ctx, m, target, stack))
	}
	current := stack[len(stack)-1]
	switch {
	case m.returns:
		e := observation{Kind: Return, Call: current.number, Line: m.top.Line, Text: f.results(ctx, m, current)}
		if !f.Calls {
			e.Values = f.valuesAt(ctx, m)
		}
		f.record(e)
		stack = stack[:len(stack)-1]
	case !entering && !f.Calls:
		f.record(observation{Kind: Line, Call: current.number, Line: m.top.Line, Holds: f.holdsAt(ctx, m), Values: f.valuesAt(ctx, m)})
	}
	return nil
}

// enter records the start of a call. The adapter lists arguments, results and captured variables
// alike, so the function's header tells them apart.
func (f *follower) enter(ctx context.Context, m *moment, target int, around []activation) activation {
	f.numbered++
	a := m.activation
	a.number, a.entry, a.target = f.numbered, m.top.InstructionPointerReference, target
	file := f.sites[target].file
	header := headerAt(file, m.top.Line, f.row)
	a.results, a.gives = resultNames(header, f.row), f.row.Trace.Named.Matches(header) || f.row.Trace.OneResult.Matches(header)
	if a.loopBody = !f.row.Trace.Entry.Matches(file.Line(m.top.Line)); a.loopBody {
		header = f.row.Trace.LoopBody.Find(file.Line(m.top.Line))
	}
	name := f.row.TidyFrames.Apply(m.function)
	e := observation{Kind: Call, Target: target, Call: a.number, Line: m.top.Line, Text: name[strings.IndexByte(name, '.')+1:], Holds: f.holdsAt(ctx, m)}
	if known := f.row.Trace.Closure.Find(file.Line(m.top.Line)); known != "" {
		e.Text = known
	}
	for _, v := range f.localsAt(ctx, m) {
		if text.IndexWord(header, v.Name) >= 0 && !slices.Contains(a.results, v.Name) {
			e.Args = append(e.Args, v)
		}
	}
	if len(f.Expressions) > 0 {
		e.Values = f.valuesAt(ctx, m)
	}
	if len(around) > 0 {
		e.Parent = around[len(around)-1].number
	}
	f.record(e)
	return a
}

func (f *follower) results(ctx context.Context, m *moment, a activation) string {
	if a.loopBody { // the results that it sees are those of the function around it
		return ""
	}
	var results []string
	for _, v := range f.localsAt(ctx, m) {
		if f.row.Trace.Unnamed.Matches(v.Name) || slices.Contains(a.results, strings.Trim(v.Name, "()")) && !f.shadows(ctx, m, v) {
			results = append(results, v.short(brief).Text)
		}
	}
	if a.gives && len(results) == 0 {
		return "<a result that the debugger cannot read>"
	}
	return strings.Join(results, ", ")
}

// shadows reports whether a variable hides another, which the adapter then lists in parentheses.
func (f *follower) shadows(ctx context.Context, m *moment, v Value) bool {
	_, hides := named(f.localsAt(ctx, m), "("+v.Name+")")
	return hides
}

func (f *follower) localsAt(ctx context.Context, m *moment) []Value {
	if m.locals == nil {
		m.locals, _ = f.link.values.locals(ctx, Frame{id: m.top.Id}) // the next motion shows a lost adapter
	}
	return m.locals
}

func (f *follower) valuesAt(ctx context.Context, m *moment) []Value {
	if m.values == nil {
		m.values = f.observe(ctx, m, f.Expressions)
	}
	return m.values
}

// observe reads some of the trace's expressions; or the locals, if it has none.
func (f *follower) observe(ctx context.Context, m *moment, expressions []string) []Value {
	if len(f.Expressions) > 0 {
		return f.evaluate(ctx, m, expressions)
	}
	var file *files.File
	if at := f.lineAt(m.path, m.top.Line); at >= 0 && !m.returns {
		file = f.sites[at].file
	}
	return slices.DeleteFunc(meaningful(f.localsAt(ctx, m), file, m.top.Line, f.row), func(v Value) bool { return !identifier().MatchString(v.Name) })
}

func (f *follower) holdsAt(ctx context.Context, m *moment) bool {
	if f.Condition == "" {
		return true
	}
	if m.holds == nil {
		v := f.evaluate(ctx, m, []string{f.Condition})[0]
		if m.holds = new(v.Text == "true"); !*m.holds && v.Text != "false" {
			f.record(observation{Kind: badCondition, Text: cmp.Or(v.Error, "it is no boolean")})
		}
	}
	return *m.holds
}

// notCalled fills the cell of an expression that could not be called at one stop.
const notCalled = "not callable at this stop"

// evaluate sends all expressions before it waits for one. Those that call come after, one by one.
func (f *follower) evaluate(ctx context.Context, m *moment, expressions []string) []Value {
	values := make([]Value, len(expressions))
	if f.overtaken { // the frame is gone
		for i := range values {
			values[i] = Value{Name: expressions[i], Error: notCalled}
		}
		return values
	}
	calls := make([]dap.Call[protocol.EvaluateResponseBody], len(expressions))
	for i, expression := range expressions {
		calls[i] = f.link.Evaluate(m.top.Id, expression, true)
	}
	for i, call := range calls {
		values[i], _, _ = f.link.result(ctx, expressions[i], call) // the next motion shows a lost adapter
	}
	for i, v := range values {
		switch {
		case !f.row.NeedsCall.Matches(v.Error):
		case m.returns || f.calling != nil || f.fragile[m.top.InstructionPointerReference]:
			values[i].Error = notCalled
		default:
			values[i], _, _ = f.link.result(ctx, v.Name, f.link.Evaluate(m.top.Id, f.row.CallPrefix+v.Name, true))
			if f.overtaken = f.row.CallStopped.Matches(values[i].Error); f.overtaken {
				values[i].Error, f.calling = notCalled, m
			}
		}
	}
	return values
}
