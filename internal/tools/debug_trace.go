package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var debugTraceTool = dispatch.New(dispatch.Spec{
	Name: "debug_trace", Group: "debug", Effect: caller.Run, Job: true, Budget: 4 << 10,
	Doc: "Run a program or test and table its values: each hit of a line, or what each line of a function changes. Use instead of prints or stepping.",
}, debugTrace)

type debugTraceArgs struct {
	Target []text.Target `json:"target" required:"true" doc:"Functions or path:line"`
	subjectArgs
	Session     string   `json:"session"`
	Expressions []string `json:"expressions" doc:"Default: locals"`
	Condition   string   `json:"condition"`
	Calls       bool     `json:"calls" doc:"Only arguments and results"`
	Limit       int      `json:"limit" max:"50000" doc:"Stop after this many rows"`
}

type debugTraceResult struct {
	debug.Trace
	filtered bool
	ofTest   bool
}

func debugTrace(ctx context.Context, ws *workspace.Workspace, a debugTraceArgs) (debugTraceResult, error) {
	trace, err := ws.Debug.Trace(ctx, debug.TraceRequest{
		Subject: debug.Subject{LaunchRequest: a.request()}, Session: a.Session,
		Targets: a.Target, Expressions: a.Expressions, Condition: a.Condition, Calls: a.Calls, Limit: a.Limit,
	})
	return debugTraceResult{trace, a.Condition != "", a.Test != ""}, err
}

func (r debugTraceResult) Word(w *dispatch.Answer) {
	const outputRoom = 600
	w.Within(w.Room()/3, func() {
		w.List(len(r.Targets), "target", "raise budget", func(i int) string { return r.wordTarget(r.Targets[i]) })
	})
	legend, lines := wordRows(r.Trace)
	for _, line := range slices.Concat(r.Notes, legend) {
		w.Line("%s", line)
	}
	ending := "The program " + r.End.How + "."
	if r.Limited {
		ending = fmt.Sprintf("The program %s at the limit of %s.", strings.Replace(r.End.How, "runs on", "was left to run on", 1), text.Count(len(r.Rows), "row"))
	}
	output := strings.TrimSpace(r.Output)
	w.Within(w.Room()-len(ending)-min(len(output)+10, outputRoom, w.Room()/4), func() { firstAndLast(w, lines) })
	more, printed := fmt.Sprintf("output id=%q from=0", r.Job), strings.Split(output, "\n")
	switch earlier := len(printed) - 2; {
	case output == "":
		w.Line("%s", ending)
	case len(printed) == 1 && len(output) < 100:
		w.Line("%s Output: %s", ending, output)
	case r.ofTest && earlier > 1 && len(r.Rows) > 0: // its verdict is enough; the test tool gives the rest
		w.Line("%s Output:\n[%s: %s]", ending, text.Count(earlier, "earlier line"), more)
		w.Line("%s\n%s", text.Clip(printed[earlier], outputRoom/2), text.Clip(printed[earlier+1], outputRoom/2))
	default:
		w.Line("%s Output:", ending)
		w.Within(max(outputRoom, w.Room()/3), func() { w.Tail(output, more) })
	}
}

func (r debugTraceResult) wordTarget(t debug.Traced) string {
	name, noun, never := t.String(), "hit", "was never hit"
	if t.Function {
		name, noun, never = fmt.Sprintf("%s (%s)", t.In, t.Place), "call", "was never called"
	} else if t.MovedFrom > 0 {
		name += fmt.Sprintf(" (moved from line %d, which has no code)", t.MovedFrom)
	}
	switch {
	case t.Unbound != "":
		return fmt.Sprintf("%s did not bind: %s.", name, t.Unbound)
	case t.Inner > 0:
		return fmt.Sprintf("%s of %s, and %d of functions inside it.", text.Count(t.Count, noun), name, t.Inner)
	case t.Count == 0 && r.filtered:
		return fmt.Sprintf("%s %s with the condition true.", name, never)
	case t.Count == 0 && r.Limited:
		return fmt.Sprintf("%s %s before the limit.", name, never)
	case t.Count == 0:
		return fmt.Sprintf("%s %s.", name, never)
	case t.Function:
		return fmt.Sprintf("%s of %s.", text.Count(t.Count, noun), name)
	}
	return fmt.Sprintf("%s of %s  %s", text.Count(t.Count, noun), name, t.Source)
}

// firstAndLast writes the lines that there is room for from both ends, and counts those between.
func firstAndLast(w *dispatch.Answer, lines []traceLine) {
	const noteRoom, widest = 90, 600
	size, total := func(l traceLine) int { return min(len(l.text), widest) + 1 }, 0
	for _, l := range lines {
		total += size(l)
	}
	head, tail := len(lines), len(lines)
	if room := w.Room(); total > room {
		room -= noteRoom
		for spare := room / 3; tail > 0 && size(lines[tail-1]) <= spare; tail-- {
			spare, room = spare-size(lines[tail-1]), room-size(lines[tail-1])
		}
		for head = 0; head < tail && size(lines[head]) <= room; head++ {
			room -= size(lines[head])
		}
	}
	left := 0
	for i, l := range lines {
		if i < head || i >= tail {
			w.Line("%s", text.Clip(l.text, widest))
		} else if left += cmp.Or(l.rows, 1); i == tail-1 {
			w.Line("[%s left out: narrow with condition or expressions, or raise budget]", text.Count(left, "row"))
		}
	}
}
