package debug

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/text"
)

// Kind is what a row or an event stands for.
type Kind string

// The kinds of rows.
const (
	Hit    Kind = "hit"    // a line target, with the values from before it runs
	Call   Kind = "call"   // the start of a call, with its arguments
	Line   Kind = "line"   // an executed line, with what it changed
	Return Kind = "return" // with its result
	Yield  Kind = "yield"  // likewise
	Raise  Kind = "raise"  // the call ended by an exception or a panic
	Open   Kind = "open"   // the call was still on this line when the trace ended
)

// The kinds of events that make no row.
const (
	afterHit     Kind = "after"
	unbound      Kind = "unbound"
	badCondition Kind = "condition"
	note         Kind = "note"
)

// Row is one row of a trace. Its JSON field names are a promise.
type Row struct {
	Kind   Kind    `json:"kind"`
	Target int     `json:"target,omitempty"` // an index into the trace's targets
	Line   int     `json:"line,omitempty"`
	Call   int     `json:"call,omitempty"`  // counts calls from 1
	Depth  int     `json:"depth,omitempty"` // how many traced calls are around this one
	Name   string  `json:"name,omitempty"`  // of the function that is called
	Args   []Value `json:"args,omitempty"`
	Values []Value `json:"values,omitempty"`
	After  []Value `json:"after,omitempty"` // what a line target assigned; "?" where that went unseen
	Result string  `json:"result,omitempty"`
	Loop   int     `json:"loop,omitempty"` // the first line of the innermost loop around the line

	State []Value `json:"-"` // in a loop, all short values after the line
}

// observation is what was seen, by the probe or through the adapter. Its values are from before Line.
type observation struct {
	Kind   Kind    `json:"kind"`
	Target int     `json:"target"`
	Call   int     `json:"call"`
	Parent int     `json:"parent"`
	Line   int     `json:"line"`
	Text   string  `json:"text"`  // a name, a result or a reason
	Holds  bool    `json:"holds"` // the condition
	Args   []Value `json:"args"`
	Values []Value `json:"values"`
}

// call is a call that has not returned.
type call struct {
	head   Row // not in the table until the condition holds somewhere in the call
	shown  bool
	line   int  // the line that is running, if it is to have a row
	again  bool // and it has had one already, before a yield
	values []Value
}

// table turns events into rows. It is safe for concurrent use.
type table struct {
	TraceRequest
	program *program
	sites   []site
	onFull  func()

	mu             sync.Mutex // guards the fields below
	targets        []Traced
	rows           []Row
	calls          map[int]*call
	numbered       int
	hits           map[int]openHit   // by call
	failures       map[string]string // by expression: its latest error, or "" once it has had a value
	conditionFault string
	note           string
	full           bool
}

type openHit struct {
	row    int
	values []Value
}

func newTable(r TraceRequest, p *program, sites []site, onFull func()) *table {
	t := &table{
		TraceRequest: r, program: p, sites: sites, onFull: onFull,
		calls: map[int]*call{}, hits: map[int]openHit{}, failures: map[string]string{},
	}
	for _, at := range sites {
		target := Traced{Place: at.file.Place(text.Pos{Line: at.first}), MovedFrom: at.movedFrom, Unbound: at.fault(p.Language)}
		if target.Function = at.symbol != ""; target.Function {
			target.In, target.Source = at.symbol, ""
		}
		t.targets = append(t.targets, target)
	}
	return t
}

func (t *table) record(e observation) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.full || e.Target < 0 || e.Target >= len(t.targets) {
		return
	}
	switch e.Kind {
	case unbound:
		t.targets[e.Target].Unbound = cmp.Or(t.targets[e.Target].Unbound, e.Text)
	case badCondition:
		t.conditionFault = e.Text
	case note:
		t.note = e.Text
	case Hit:
		if t.add(Row{Kind: Hit, Target: e.Target, Line: e.Line, Values: shorten(e.Values, brief)}) {
			t.targets[e.Target].Count++
			if assigns, _ := t.assigned(e.Target); assigns {
				t.hits[e.Call] = openHit{len(t.rows) - 1, e.Values}
			}
		}
	case afterHit:
		if open, ok := t.hits[e.Call]; ok {
			t.rows[open.row].After = changes(open.values, e.Values)
			delete(t.hits, e.Call)
		}
	case Call:
		t.enter(e)
	default:
		if c := t.calls[e.Call]; c != nil {
			t.advance(c, e)
		}
	}
}

// add appends a row. The row after the last that fits ends the trace.
func (t *table) add(row Row) bool {
	if len(t.rows) >= t.Limit {
		t.full = true
		t.onFull()
		return false
	}
	t.rows = append(t.rows, row)
	return true
}

func (t *table) enter(e observation) {
	const argSize = 50
	t.track(e.Values)
	c := &call{values: e.Values, head: Row{Kind: Call, Target: e.Target, Line: e.Line, Name: e.Text, Args: shorten(e.Args, argSize)}}
	c.head.Values = changes(e.Args, e.Values)
	if parent := t.calls[e.Parent]; parent != nil {
		if c.head.Depth = parent.head.Depth; parent.shown {
			c.head.Depth++
		}
	}
	if t.calls[e.Call] = c; e.Holds {
		t.show(c)
	}
}

func (t *table) show(c *call) {
	if !c.shown {
		t.numbered++
		c.head.Call = t.numbered
		target := &t.targets[c.head.Target]
		if c.shown = t.add(c.head); c.shown && lastName(c.head.Name) == lastName(target.In) {
			target.Count++
		} else if c.shown {
			target.Inner++
		}
	}
}

func lastName(name string) string { return name[strings.LastIndexAny(name, ".:")+1:] }

func (c *call) row(kind Kind, line int) Row {
	return Row{Kind: kind, Target: c.head.Target, Call: c.head.Call, Depth: c.head.Depth, Line: line}
}

// advance closes the line that was running: what differs now is what that line changed.
func (t *table) advance(c *call, e observation) {
	t.track(e.Values)
	e.Values = slices.Clone(e.Values)
	for i, v := range e.Values { // an expression that was not called is taken to be as it was
		if was, ok := named(c.values, v.Name); ok && v.Error == notCalled {
			e.Values[i] = was
		}
	}
	if c.line != 0 {
		row := c.row(Line, c.line)
		row.Values = changes(c.values, e.Values)
		row.Loop = t.sites[row.Target].loopAround(c.line, t.program.Language.Debug.Loop)
		if row.Loop != 0 {
			row.State = slices.DeleteFunc(slices.Clone(e.Values), func(v Value) bool { return v.Error != "" || len(v.Text) > brief/4 })
		}
		// A debugger may stop several times on one line, as in a comprehension.
		if e.Kind == Line && e.Line == c.line && len(row.Values) == 0 && e.Holds {
			return
		}
		if !c.again || len(row.Values) > 0 {
			t.add(row)
		}
	}
	c.values, c.again = e.Values, e.Kind == Yield
	if e.Kind == Line {
		if c.line = 0; e.Holds {
			t.show(c)
			c.line = e.Line
		}
		return
	}
	if c.shown {
		row := c.row(e.Kind, e.Line)
		row.Result = Value{Text: e.Text}.short(2 * brief).Text
		t.add(row)
	}
	if e.Kind != Yield {
		delete(t.calls, e.Call)
	}
}

// track notes which expressions have had a value. In a function, most lack one at some line.
func (t *table) track(values []Value) {
	for _, v := range values {
		if last, seen := t.failures[v.Name]; len(t.Expressions) > 0 && (!seen || last != "") {
			t.failures[v.Name] = v.Error
		}
	}
}

func (t *table) finish() Trace {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.full {
		for _, number := range slices.Backward(slices.Sorted(maps.Keys(t.calls))) {
			if c := t.calls[number]; c.shown {
				t.rows = append(t.rows, c.row(Open, c.line))
			}
		}
	}
	for _, open := range t.hits {
		t.unseen(&t.rows[open.row])
	}
	var notes []string
	if t.note != "" {
		notes = append(notes, t.note)
	}
	if t.conditionFault != "" && (len(t.rows) == 0 || t.sites[0].symbol == "") { // in a function, it often names a later variable
		notes = append(notes, "The condition failed at least once, which counts as false: "+t.conditionFault)
	}
	for _, expression := range t.Expressions {
		if failure := t.failures[expression]; failure != "" {
			notes = append(notes, fmt.Sprintf("%s never had a value: %s", expression, failure))
		}
	}
	return Trace{Title: t.program.Title, Targets: t.targets, Rows: append([]Row{}, t.rows...), Notes: notes, Limited: t.full}
}

// unseen marks a hit whose line was never seen to finish.
func (t *table) unseen(row *Row) {
	at := t.sites[row.Target]
	left := t.program.Language.Debug.Assigns.Find(at.file.Line(at.line))
	_, names := t.assigned(row.Target)
	if len(t.Expressions) == 0 {
		names = strings.Split(strings.ReplaceAll(left, " ", ""), ",")
	}
	for _, name := range names {
		row.After = append(row.After, Value{Name: name, Text: "?"})
	}
}
