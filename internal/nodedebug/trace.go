package nodedebug

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/vise-ide/vise/internal/sourcemaps"
	"github.com/vise-ide/vise/internal/text"
)

// trace is an order to record what the program does at some lines and in some functions. It and its
// events have the forms that the debug package gives to and takes from a probe.
type trace struct {
	Targets     []*target `json:"targets"`
	Expressions []string  `json:"expressions"` // in place of the locals
	Condition   string    `json:"condition"`
	Calls       bool      `json:"calls"` // only arguments and results

	complained atomic.Bool // of the condition
}

type target struct {
	Path     string   `json:"path"`
	First    int      `json:"first"` // lines, from 1
	Last     int      `json:"last"`
	Function bool     `json:"function"`
	Assigns  bool     `json:"assigns"`  // it is a line, after which values are read again
	Assigned []string `json:"assigned"` // those among the expressions

	id, index     int
	loaded, bound atomic.Bool
}

// event is one observation. Its values are from before its line.
type event struct {
	Kind   string  `json:"kind"`
	Target int     `json:"target"`
	Call   int     `json:"call,omitempty"`
	Parent int     `json:"parent,omitempty"`
	Line   int     `json:"line,omitempty"`
	Text   string  `json:"text,omitempty"`
	Holds  bool    `json:"holds,omitempty"`
	Args   []shown `json:"args,omitempty"`
	Values []shown `json:"values,omitempty"`
}

// traced is a target's interest in a site.
type traced struct {
	*target
	line    int // from 1
	returns bool
}

// record sends an event as a line of output that starts with the record separator.
func (a *adapter) record(e event) {
	raw, _ := json.Marshal(e) // it holds only plain data
	a.print("\x1e" + string(raw))
}

// setTrace starts a trace, or with no targets ends it.
func (a *adapter) setTrace(ctx context.Context, order *trace) (any, error) {
	if order != nil && len(order.Targets) == 0 {
		order = nil
	}
	if order != nil {
		for i, target := range order.Targets {
			target.id, target.index, target.Path = a.newID(), i, sourcemaps.Path(target.Path)
		}
	}
	a.change(ctx, func(s *settings) { s.trace = order })
	return nil, nil
}

// endTrace says which targets could never have been hit.
func (a *adapter) endTrace() {
	if order := a.wanted().trace; order != nil {
		for _, target := range order.Targets {
			if !target.loaded.Load() {
				a.record(event{Kind: "unbound", Target: target.index, Text: "the program did not load that file"})
			} else if !target.bound.Load() {
				a.record(event{Kind: "unbound", Target: target.index, Text: "there is no code on that line"})
			}
		}
	}
}

func (order *trace) followsCalls() bool {
	return order != nil && slices.ContainsFunc(order.Targets, func(t *target) bool { return t.Function })
}

// logs reports whether a line can be recorded without a pause. Only a pause tells the names of the locals.
func (order *trace) logs(t *target) bool {
	return !t.Function && !t.Assigns && len(order.Expressions) > 0 && !order.followsCalls()
}

// placeTrace adds the sites that a trace needs in a script.
func (t *thread) placeTrace(s *script, order *trace, due map[location]placement) {
	if order == nil {
		return
	}
	for _, target := range order.Targets {
		if !s.holds(target.Path) {
			continue
		}
		target.loaded.Store(true)
		sites := slices.DeleteFunc(t.sitesIn(s, target.Path), func(at site) bool { return at.source.Line+1 < target.First || at.source.Line >= target.Last })
		if target.Function {
			sites = t.functionSites(sites, order.Calls)
		} else if at, ok := t.siteFor(sites, 0); ok {
			sites = []site{at}
		} else {
			sites = nil
		}
		for _, at := range sites {
			target.bound.Store(true)
			p := due[at.location]
			if order.logs(target) {
				p.add(reach(target.id, order.Condition, "", order.Expressions))
			} else {
				p.add("true")
				p.traced = append(p.traced, traced{target, at.source.Line + 1, at.Type == "return"})
			}
			due[at.location] = p
		}
	}
}

// functionSites picks, from the sites on a function's lines, the first of each line, the statements
// and the returns; for it and for the functions inside it.
func (t *thread) functionSites(sites []site, callsOnly bool) (picked []site) {
	left := map[location]site{}
	for _, at := range sites {
		left[at.location] = at
	}
	for _, first := range sites {
		if _, ok := left[first.location]; !ok {
			continue
		}
		// The code around a function may have a site on its lines, but then goes on beyond them.
		own, inside := t.breakable(first.location, 0), false
		if len(own) > 0 {
			_, inside = left[own[len(own)-1].location]
		}
		line := -1
		for _, at := range own {
			at, ok := left[at.location]
			if delete(left, at.location); !ok || !inside || t.inParameters(at.location) {
				continue
			}
			starts := line < 0 || !callsOnly && (at.Type == "" || at.source.Line != line) || callsOnly && at.source.Line == line && at.Type == ""
			if starts {
				line = at.source.Line
			}
			if starts || at.Type == "return" {
				picked = append(picked, at)
			}
		}
	}
	return picked
}

// parameterEnd matches what follows a site in a list of parameters, up to the function's body.
var parameterEnd = text.NewPattern(`^(?:[^();]|\([^()]*\))*\)\s*(?:=>|\{)`)

var controlling = text.NewPattern(`\b(if|for|while|switch|catch|with)\b[^{]*$`)

// inParameters reports whether a site is a parameter's default or pattern, where not all have values yet.
func (t *thread) inParameters(at location) bool {
	rest := t.text(at, 0)
	before := strings.TrimSuffix(t.text(location{Script: at.Script, Line: at.Line}, 0), rest)
	return strings.Count(before, "(") > strings.Count(before, ")") && parameterEnd().MatchString(rest) && !controlling().MatchString(before)
}

// recordHit records a line that needed no pause, and reports whether id is one of the trace's.
func (t *thread) recordHit(order *trace, id int, fault string, values []shown) bool {
	if order == nil {
		return false
	}
	i := slices.IndexFunc(order.Targets, func(target *target) bool { return target.id == id })
	if i >= 0 && fault != "" {
		t.complain(order, fault)
	} else if i >= 0 {
		t.adapter.record(event{Kind: "hit", Target: i, Line: order.Targets[i].First, Values: values})
	}
	return i >= 0
}

func (t *thread) complain(order *trace, fault string) {
	if !order.complained.Swap(true) {
		t.adapter.record(event{Kind: "condition", Text: fault})
	}
}
