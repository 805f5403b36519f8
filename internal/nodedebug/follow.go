package nodedebug

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/cdp"
	"github.com/vise-ide/vise/internal/text"
)

// follower is what a thread knows of the traced calls that have not returned.
type follower struct {
	live    []*call // oldest first
	open    []openHit
	entries map[location]location // by function: the site at which its calls start
}

// call is a traced call. V8 gives a frame no identity, so a call is known by its depth, and after an
// await or a yield by its arguments.
type call struct {
	number   int
	target   *target
	function location
	depth    int
	parent   *call
	header   string // its declaration up to its body
	args     []shown
	line     int
	passed   []location // on that line
	raised   string     // the exception that was last thrown in it, until it runs on
}

// openHit is a traced line that has yet to show what it assigned.
type openHit struct {
	number, depth int
	target        *target
}

var suspending = text.NewPattern(`\basync\b|\*\s*[\w$]*\s*\(`)

func (c *call) suspends() bool { return suspending().MatchString(c.header) }

func (c *call) isOn(p *pause) bool {
	return c.depth <= len(p.Frames) && p.Frames[len(p.Frames)-c.depth].Function == c.function
}

// motion says how to leave a pause: by a step, while a line has yet to finish.
func (f *follower) motion(depth int) motion {
	switch {
	case len(f.open) == 0:
		return resume
	case depth > f.open[len(f.open)-1].depth:
		return stepOut
	}
	return stepOver
}

// follow records what a pause shows.
func (t *thread) follow(order *trace, p *pause) {
	f, top := &t.calls, p.Frames[0]
	if p.threw() {
		t.followThrow(p)
		return
	}
	for len(f.open) > 0 && f.open[len(f.open)-1].depth >= len(p.Frames) {
		if hit := f.open[len(f.open)-1]; hit.depth == len(p.Frames) {
			t.adapter.record(event{Kind: "after", Call: hit.number, Values: t.observe(order, hit.target.Assigned)})
		}
		f.open = f.open[:len(f.open)-1]
	}
	for _, c := range slices.Backward(slices.Clone(f.live)) {
		if !c.suspends() && !c.isOn(p) {
			t.end(c, "raise", cmp.Or(c.raised, "an exception"), nil)
		}
	}
	all := t.script(top.Location.Script).placed[top.Location].traced
	if len(all) == 0 {
		return
	}
	holds := t.holds(order)
	values := sync.OnceValue(func() []shown { return t.observe(order, order.Expressions) })
	for _, at := range slices.Backward(all) { // of nested targets, the inner is likelier to come later
		if at.Function {
			t.followCall(order, at, holds, values)
			break
		}
	}
	for _, at := range all {
		if !at.Function && holds {
			number := t.adapter.newID()
			t.adapter.record(event{Kind: "hit", Call: number, Target: at.index, Line: at.line, Values: values()})
			if at.Assigns {
				f.open = append(f.open, openHit{number, len(p.Frames), at.target})
			}
		}
	}
}

func (t *thread) followThrow(p *pause) {
	thrown := sync.OnceValue(func() string {
		v := t.thrown()
		return v.Name + "(" + literal(v.Value) + ")"
	})
	for _, c := range t.calls.live {
		if c.isOn(p) {
			for ; c != nil; c = c.parent { // which may be awaiting it
				c.raised = thrown()
			}
		}
	}
}

func (t *thread) followCall(order *trace, at traced, holds bool, values func() []shown) {
	top := t.paused.Frames[0]
	c := t.callAt(order, at, holds, values)
	c.depth, c.raised = len(t.paused.Frames), ""
	if at.returns {
		c.line = at.line
		if order.Calls {
			values = func() []shown { return nil }
		}
		t.end(c, "return", t.result(c), values())
		return
	}
	if c.line != at.line || slices.Contains(c.passed, top.Location) {
		if c.line, c.passed = at.line, nil; !order.Calls {
			t.adapter.record(event{Kind: "line", Call: c.number, Line: at.line, Holds: holds, Values: values()})
		}
	}
	c.passed = append(c.passed, top.Location)
}

// callAt finds the call that the innermost frame is, or starts one.
func (t *thread) callAt(order *trace, at traced, holds bool, values func() []shown) *call {
	f, p := &t.calls, t.paused
	top, depth := p.Frames[0], len(p.Frames)
	if f.entries == nil {
		f.entries = map[location]location{}
	}
	if _, ok := f.entries[top.Function]; !ok {
		f.entries[top.Function] = top.Location
	}
	c := &call{target: at.target, function: top.Function, depth: depth, header: t.header(top.Function)}
	arguments := sync.OnceValue(func() []shown {
		locals, _ := t.scopeValues(top, max(top.locals()-1, 0), top.locals()) // the call is recorded without them
		parameters := c.header[max(len(c.header)-len(t.parameters(top.Function)), 0):]
		return slices.DeleteFunc(locals, func(v shown) bool { return text.IndexWord(parameters, v.Name) < 0 })
	})
	var known *call
	best := 0
	for _, other := range f.live {
		fit := 0
		if other.function == top.Function && other.depth == depth {
			fit++
		}
		if other.function == top.Function && c.suspends() {
			if fit++; slices.EqualFunc(other.args, arguments(), func(x, y shown) bool { return x.Value == y.Value }) {
				fit += 2
			}
		}
		if fit > best {
			known, best = other, fit
		}
	}
	// A function that starts with a loop passes its first site in each round.
	first := strings.TrimSpace(t.text(location{Script: top.Location.Script, Line: top.Location.Line}, 0))
	loops := known != nil && known.raised == "" && (strings.HasPrefix(first, "while") || strings.HasPrefix(first, "for (;"))
	if known != nil && (top.Location != f.entries[top.Function] || loops) {
		return known
	}
	if known != nil && !known.suspends() {
		t.end(known, "raise", cmp.Or(known.raised, "an exception"), nil)
	}
	c.number, c.args = t.adapter.newID(), arguments()
	e := event{Kind: "call", Call: c.number, Target: at.index, Line: at.line, Text: t.nameOf(top), Holds: holds, Args: c.args}
	if place, ok := t.script(top.Function.Script).source(top.Function); ok {
		e.Line = place.Line + 1
	}
	for _, outer := range f.live {
		if outer.depth < depth && outer.isOn(p) {
			c.parent, e.Parent = outer, outer.number
		}
	}
	if len(order.Expressions) > 0 {
		e.Values = values()
	}
	f.live = append(f.live, c)
	t.adapter.record(e)
	return c
}

// parameters gives the text from a function's start to the end of its parameters.
func (t *thread) parameters(function location) string {
	source, depth := t.text(function, 30), 0
	for i, c := range source {
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 && (c == ')' || c == '=') {
			return source[:i+1]
		}
	}
	return source
}

// header gives a function's parameters, and the few words before them.
func (t *thread) header(function location) string {
	before := strings.TrimSuffix(t.text(location{Script: function.Script, Line: function.Line}, 0), t.text(function, 0))
	return before[strings.LastIndexAny(before, "(){};=,")+1:] + t.parameters(function)
}

// result words what the innermost frame is returning. An async function has already wrapped it.
func (t *thread) result(c *call) string {
	top := t.paused.Frames[0]
	if top.Returned == nil {
		return "?"
	}
	returned := *top.Returned
	if returned.Subtype == "promise" && c.suspends() {
		if parts, _ := t.hidden(returned); len(parts) == 2 && string(parts[0].Value.Value) == `"fulfilled"` {
			returned = *parts[1].Value
		}
	}
	values, err := t.ask(top, "value", returned)
	if err != nil {
		return "?"
	}
	return values[0].Value
}

func (t *thread) end(c *call, kind, result string, values []shown) {
	t.calls.live = slices.DeleteFunc(t.calls.live, func(other *call) bool { return other == c })
	t.adapter.record(event{Kind: kind, Call: c.number, Line: c.line, Text: result, Values: values})
}

// endCalls closes the calls that an exception has left, once the thread has ended.
func (t *thread) endCalls() {
	for _, c := range slices.Backward(slices.Clone(t.calls.live)) {
		if c.raised != "" {
			t.end(c, "raise", c.raised, nil)
		}
	}
}

// observe reads some expressions in the innermost frame, or the locals if the trace has none.
func (t *thread) observe(order *trace, expressions []string) (values []shown) {
	top := t.paused.Frames[0]
	if len(order.Expressions) == 0 {
		values, _ = t.scopeValues(top, 0, top.locals()) // the row is recorded without them
		return values
	}
	return t.read(expressions)
}

func (t *thread) read(expressions []string) (values []shown) {
	var result evaluated
	params := cdp.Params{"callFrameId": t.paused.Frames[0].ID, "expression": "__vise__.observe(" + thunks(expressions) + ")", "silent": true}
	if t.call("Debugger.evaluateOnCallFrame", params, &result) == nil {
		_ = decodeString(result.Result, &values) // the row is recorded without them
	}
	return values
}

func (t *thread) holds(order *trace) bool {
	if order.Condition == "" {
		return true
	}
	values := t.read([]string{"!!(" + order.Condition + "\n)"})
	if len(values) > 0 && values[0].Error != "" {
		t.complain(order, values[0].Error)
	}
	return len(values) > 0 && values[0].Value == "true"
}
