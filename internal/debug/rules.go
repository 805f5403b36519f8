package debug

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/text"
)

var hitRule = text.NewPattern(`^\s*(==|>=|>|%)?\s*([1-9]\d{0,8})\s*$`)

// countsItself reports whether Vise applies the rule on hits. Adapters disagree on what it means
// beside a condition: some stop when either holds.
func (l *link) countsItself(b breakpoint) bool {
	return b.Hits != "" && (b.Condition != "" || b.once() != "" || l.lacks("hits") || b.Log != "" && l.lacks("logs"))
}

// logsItself reports whether the program stops for a moment, and Vise writes the message.
func (l *link) logsItself(b breakpoint) bool {
	return b.Log != "" && (l.lacks("logs") || l.countsItself(b))
}

// once gives the condition that makes a breakpoint stop once each time that its line runs, if it needs
// one. A condition or a message of the user's may be about the items, and so is left to see them all.
func (b breakpoint) once() string {
	if b.Condition != "" || b.Log != "" || b.fault(nil) != "" || !b.row.Repeats.Matches(b.file.Line(b.line)) {
		return ""
	}
	return b.row.Once
}

// stopsAt applies the rule on hits.
func (b breakpoint) stopsAt(hit int) bool {
	rule := hitRule().FindStringSubmatch(b.Hits)
	n, _ := strconv.Atoi(rule[2])
	switch rule[1] {
	case ">=":
		return hit >= n
	case ">":
		return hit > n
	case "%":
		return hit%n == 0
	}
	return hit == n
}

// count finds the breakpoint of a stop, applies the rules that the adapter has not, and reports
// whether the program is to stay.
func (ses *session) count(ctx context.Context, l *link, at *stop, bindings map[int]binding) bool {
	if at.reason != "breakpoint" && at.reason != "step" || len(at.frames) == 0 {
		return true
	}
	stops, first, top := true, true, at.frames[0]
	for _, b := range ses.wanted() {
		bound := bindings[b.id]
		// A step onto a breakpoint says nothing of whether its condition holds.
		if !b.onLine() || bound.path != top.abs || bound.line != top.Line || at.reason == "step" && b.Options != (Options{}) {
			continue
		}
		if b.id == goalID {
			at.reason = "goal"
			continue
		}
		// A function of one line is also stopped at when it is defined.
		if l.row.Preamble.Given() && b.line == b.nameLine && top.In != lastName(b.symbol) {
			stops = false
			continue
		}
		if bound.hits++; first {
			first, stops = false, ses.applyRules(ctx, l, at, b, bound.hits) || at.reason == "goal"
		}
		if stops {
			bound.stops++
		}
		if stops && at.breakpoint == 0 {
			if at.breakpoint = b.id; b.Hits == "" {
				at.hit = bound.stops
			}
		}
		ses.rebind(func(id int, old *binding) {
			if id == b.id {
				old.hits, old.stops, old.state, old.why = bound.hits, bound.stops, Bound, ""
			}
		})
	}
	return stops
}

func (ses *session) applyRules(ctx context.Context, l *link, at *stop, b breakpoint, hit int) (stops bool) {
	if b.Condition != "" && l.lacks("faults") && !hasCall(b.Condition) {
		detail, _ := l.values.evaluate(ctx, at.frames[0], b.Condition, mayCall) // reading the locals fails likewise
		at.fault = detail.Value.Error
	}
	if at.fault != "" {
		return true
	}
	if l.countsItself(b) && !b.stopsAt(hit) {
		return false
	}
	if l.logsItself(b) {
		ses.log(ctx, l, at.frames[0], b.Log)
	}
	return !l.logsItself(b)
}

// repeats reports whether a stop is at a further place of a line whose breakpoint has just stopped the
// thread. A macro gives a line several. Only the goroutine that handles stops may call it.
func (l *link) repeats(top Frame) bool {
	last := l.reached[top.thread]
	l.reached[top.thread] = top
	return l.row.SeveralPlaces && last.function == top.function && last.Place == top.Place && top.address > last.address
}

var logCell = text.NewPattern(`\{[^{}]+\}`)

func (ses *session) log(ctx context.Context, l *link, frame Frame, message string) {
	message = logCell().ReplaceAllStringFunc(message, func(cell string) string {
		detail, err := ses.compute(ctx, l, frame, strings.Trim(cell, "{}"), mayCall)
		if err != nil {
			detail.Value.Error = l.reason(err)
		}
		if detail.Value.Error != "" {
			return "<" + detail.Value.Error + ">"
		}
		return detail.Value.short(2 * brief).Text
	})
	l.flush()
	fmt.Fprintln(ses.job.Log, message)
}
