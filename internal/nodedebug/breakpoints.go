package nodedebug

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/cdp"
	"github.com/vise-ide/vise/internal/sourcemaps"
	"github.com/vise-ide/vise/internal/text"
)

// breakpoint is one that the client has set. Its condition, hit count and message are all worked out
// inside the program, which therefore stops only when it is to stay stopped.
type breakpoint struct {
	id      int
	path    string
	asked   dap.SourceBreakpoint
	verdict dap.Breakpoint // guarded by the adapter's mutex
}

// placement is what stands at one site of a script. V8 takes one breakpoint there.
type placement struct {
	id          string // V8's
	condition   string
	breakpoints []int
	traced      []traced
}

func (a *adapter) setBreakpoints(ctx context.Context, arguments dap.SetBreakpointsArguments) (any, error) {
	path, old := sourcemaps.Path(arguments.Source.Path), a.wanted().breakpoints
	var list []*breakpoint
	for _, asked := range arguments.Breakpoints {
		// One that stays as it was keeps its count of hits.
		if i := slices.IndexFunc(old, func(b *breakpoint) bool { return b.path == path && b.asked == asked }); i >= 0 {
			list = append(list, old[i])
			continue
		}
		id := a.newID()
		list = append(list, &breakpoint{id: id, path: path, asked: asked, verdict: dap.Breakpoint{Id: id, Message: "pending"}})
	}
	a.change(ctx, func(s *settings) {
		s.breakpoints = append(slices.DeleteFunc(slices.Clone(old), func(b *breakpoint) bool { return b.path == path }), list...)
	})
	a.mu.Lock()
	defer a.mu.Unlock()
	body := dap.SetBreakpointsResponseBody{Breakpoints: []dap.Breakpoint{}}
	for _, b := range list {
		body.Breakpoints = append(body.Breakpoints, b.verdict)
	}
	return body, nil
}

func (a *adapter) setExceptionBreakpoints(ctx context.Context, arguments dap.SetExceptionBreakpointsArguments) (any, error) {
	a.change(ctx, func(s *settings) {
		s.caught, s.uncaught = slices.Contains(arguments.Filters, "all"), slices.Contains(arguments.Filters, "uncaught")
	})
	return nil, nil
}

// change edits the settings, and applies them to each thread.
func (a *adapter) change(ctx context.Context, edit func(*settings)) {
	a.mu.Lock()
	edit(&a.settings)
	a.mu.Unlock()
	a.onEach(ctx, (*thread).apply)
}

func (t *thread) apply() {
	wanted, state := t.adapter.wanted(), "none"
	if wanted.caught || wanted.trace.followsCalls() {
		state = "all"
	} else if wanted.uncaught && wanted.trace == nil {
		state = "uncaught"
	}
	if t.applied.exceptions != state {
		t.applied.exceptions = state
		t.Send("Debugger.setPauseOnExceptions", cdp.Params{"state": state})
	}
	t.skipLibraries(false)
	for _, s := range t.files {
		t.place(s, wanted)
	}
}

// place brings a script's breakpoints into line with the wanted ones.
func (t *thread) place(s *script, wanted settings) {
	due := map[location]placement{}
	for _, b := range wanted.breakpoints {
		if !s.holds(b.path) {
			continue
		}
		at, ok := t.siteFor(t.sitesIn(s, b.path), b.asked.Line-1)
		if t.adapter.judge(b, at, ok); ok {
			p := due[at.location]
			p.breakpoints = append(p.breakpoints, b.id)
			p.add(b.condition())
			due[at.location] = p
		}
	}
	t.placeTrace(s, wanted.trace, due)
	for at, p := range s.placed {
		if now, ok := due[at]; !ok || now.condition != p.condition {
			t.Send("Debugger.removeBreakpoint", cdp.Params{"breakpointId": p.id})
			delete(s.placed, at)
		}
	}
	sent := map[location]cdp.Call{}
	for at, p := range due {
		if p.id = s.placed[at].id; p.id == "" {
			sent[at] = t.Send("Debugger.setBreakpoint", cdp.Params{"location": at, "condition": p.sent()})
		}
		s.placed[at] = p
	}
	for at, call := range sent {
		var result struct{ BreakpointID string }
		_ = call.Wait(t.adapter.ctx, &result) // V8 has named the site itself, so the script has been collected
		p := s.placed[at]
		p.id = result.BreakpointID
		s.placed[at] = p
	}
}

// add joins the conditions of a site's breakpoints, so that each is evaluated.
func (p *placement) add(condition string) {
	if p.condition != "" {
		condition = p.condition + " | " + condition
	}
	p.condition = condition
}

// sent gives the condition as V8 gets it. To evaluate even "true" has a cost.
func (p placement) sent() string {
	if p.condition == "true" {
		return ""
	}
	return p.condition
}

// defining matches a statement that only gives a function a name. Whoever breaks there means its body.
var defining = text.NewPattern(`^([\w$.#]+\s*=\s*)?(async\b\s*)?(function\b|\([^()]*\)\s*=>|[\w$]+\s*=>)`)

// siteFor picks the first site of a line, or of the next line that has code.
func (t *thread) siteFor(sites []site, line int) (site, bool) {
	sites = slices.DeleteFunc(slices.Clone(sites), func(at site) bool { return at.source.Line < line })
	slices.SortStableFunc(sites, func(x, y site) int { return x.source.Line - y.source.Line })
	for _, at := range sites {
		if at.Type != "" || !defining().MatchString(t.text(at.location, 20)) {
			return at, true
		}
	}
	return site{}, false
}

// judge tells the client what has become of a breakpoint. One script that has code for it is enough.
func (a *adapter) judge(b *breakpoint, at site, ok bool) {
	verdict := dap.Breakpoint{Id: b.id, Verified: true, Line: at.source.Line + 1}
	if !ok {
		verdict = dap.Breakpoint{Id: b.id, Message: "the program has no code on or after that line"}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if !b.verdict.Verified && b.verdict != verdict {
		b.verdict = verdict
		a.event("breakpoint", dap.BreakpointEventBody{Reason: "changed", Breakpoint: verdict})
	}
}

// thunk gives a function that evaluates an expression where the program is. By way of eval, a syntax
// error is seen like any other.
func thunk(expression string) string { return "() => eval(" + literal("("+expression+"\n)") + ")" }

func thunks(expressions []string) string {
	var pairs []string
	for _, expression := range expressions {
		pairs = append(pairs, "["+literal(expression)+", "+thunk(expression)+"]")
	}
	return "[" + strings.Join(pairs, ", ") + "]"
}

// reach gives the condition that asks the values script whether to stop. Where logged is not nil,
// the script sends their values and never stops.
func reach(id int, condition, hits string, logged []string) string {
	arguments := []string{strconv.Itoa(id), "() => true", "n => " + hitTest(hits)}
	if condition != "" {
		arguments[1] = thunk(condition)
	}
	if logged != nil {
		arguments = append(arguments, thunks(logged))
	}
	return "__vise__.reach(" + strings.Join(arguments, ", ") + ")"
}

func (b *breakpoint) condition() string {
	if b.asked.Condition+b.asked.HitCondition+b.asked.LogMessage == "" {
		return "true"
	}
	var logged []string
	if b.asked.LogMessage != "" {
		_, logged = splitMessage(b.asked.LogMessage)
	}
	return reach(b.id, b.asked.Condition, b.asked.HitCondition, logged)
}

// hitTest turns a rule such as "5", ">=5" or "%5" into a test of n.
func hitTest(rule string) string {
	operator := strings.TrimSpace(strings.TrimRight(rule, "0123456789 "))
	n, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(rule), operator)))
	switch {
	case err == nil && operator == "%":
		return fmt.Sprintf("n %% %d == 0", n)
	case err == nil && slices.Contains([]string{"", "==", ">", ">=", "<", "<="}, operator):
		return fmt.Sprintf("n %s %d", cmp.Or(operator, "=="), n)
	}
	return "true"
}

// splitMessage takes apart a message such as "x is {x}". There is one more text than expressions.
func splitMessage(message string) (texts, expressions []string) {
	expressions = []string{}
	depth, open, rest := 0, 0, 0
	for i, c := range message {
		if c == '{' {
			if depth++; depth == 1 {
				open = i
			}
		} else if c == '}' && depth > 0 {
			if depth--; depth == 0 {
				texts, expressions, rest = append(texts, message[rest:open]), append(expressions, message[open+1:i]), i+1
			}
		}
	}
	return append(texts, message[rest:]), expressions
}

// onReached takes what the values script says of a breakpoint that the program has reached.
func (t *thread) onReached(payload string) {
	var said struct {
		ID     int
		Fault  string
		Values []shown
	}
	wanted := t.adapter.wanted()
	if json.Unmarshal([]byte(payload), &said) != nil || t.recordHit(wanted.trace, said.ID, said.Fault, said.Values) {
		return
	}
	i := slices.IndexFunc(wanted.breakpoints, func(b *breakpoint) bool { return b.id == said.ID })
	if i < 0 {
		return
	}
	texts, expressions := splitMessage(wanted.breakpoints[i].asked.LogMessage)
	switch {
	case wanted.breakpoints[i].asked.LogMessage == "":
		t.fault = said.Fault
	case said.Fault != "":
		t.adapter.print("<" + conditionFailed + said.Fault + ">")
	case len(said.Values) == len(expressions):
		line := texts[0]
		for n, v := range said.Values {
			line += cmp.Or(v.Value, "<"+v.Error+">") + texts[n+1]
		}
		t.adapter.print(line)
	}
}

// conditionFailed starts the text of a stop at a breakpoint whose condition threw.
const conditionFailed = "the condition failed: "
