package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// subjectArgs say what to run under the debugger.
type subjectArgs struct {
	Program   string   `json:"program" doc:"Package or script"`
	Test      string   `json:"test"`
	Project   string   `json:"project"`
	Args      []string `json:"args"`
	Env       []string `json:"env"`
	Cwd       string   `json:"cwd"`
	BuildArgs []string `json:"build_args"`
}

func (a subjectArgs) request() project.LaunchRequest {
	return project.LaunchRequest{Program: a.Program, Test: a.Test, Project: a.Project, Args: a.Args, Env: a.Env, Cwd: a.Cwd, BuildArgs: a.BuildArgs}
}

// whereArgs pick a frame of a paused session.
type whereArgs struct {
	Frame   *int   `json:"frame"`
	Thread  int    `json:"thread"`
	Session string `json:"session"`
}

func (a whereArgs) where() debug.Where {
	return debug.Where{Session: a.Session, Thread: a.Thread, Frame: a.Frame}
}

const staleWords = "has changed since the start, so its lines may be off. `debug_step action=restart` rebuilds."

// sessionResult is the answer of every call that starts or moves a session.
type sessionResult struct{ debug.Report }

func (r sessionResult) Word(w *dispatch.Answer) {
	name := text.Capital(r.Session)
	switch {
	case r.End != nil && r.Hunted && r.End.Code != nil && *r.End.Code == 0:
		w.Line("%s passes, so there is no fault to stop at. debug_start with test and breakpoints stops in it.", r.Title)
		return
	case r.End != nil && r.Hunted && r.End.Code != nil:
		w.Line("%s ended: %s %s, with no exception, signal or failed assertion to stop at.", name, r.Title, r.End.How)
	case r.End != nil:
		w.Line("%s ended: the program %s.", name, r.End.How)
	case r.Stop != nil && r.Hunted:
		wordStop(w, fmt.Sprintf("%s (%s)", name, r.Title), r.Stop)
	case r.Stop != nil:
		wordStop(w, name, r.Stop)
	case r.Stacks != nil:
		w.Line("%s hangs in %s. Its threads are blocked in native code, where only their stacks can be read.", name, r.Title)
	case r.Detached:
		w.Line("%s runs on, free of breakpoints. control and output still reach it; with debug_step, pause takes it back and stop ends it.", name)
	case len(r.Blocked) > 0:
		w.Line("%s is blocked in native code, and will pause once that returns.", name)
		threadsResult{debug.Threads{Threads: r.Blocked, Total: len(r.Blocked)}, "thread"}.Word(w)
	case r.Reached:
		w.Line("%s is running %s, and until is met. `debug_step action=continue` waits for a stop.", name, r.Title)
	case r.State == debug.Starting:
		w.Line("%s is still building or starting %s. `debug_step action=continue` waits for it.", name, r.Title)
	case r.Attached:
		w.Line("%s is attached to %s, which is running. With debug_step, continue waits for a stop, pause makes one, and detach leaves.", name, r.Title)
	default:
		w.Line("%s is still running %s. With debug_step, action=continue waits on and action=pause stops it.", name, r.Title)
	}
	if len(r.Frozen) > 0 {
		w.Line("Frozen threads: %s", strings.Trim(fmt.Sprint(r.Frozen), "[]"))
	}
	if r.Stacks != nil {
		w.Within(w.Room()/2, func() { stacksResult{r.Stacks}.Word(w) })
	}
	w.Within(w.Room()/2, func() {
		w.List(len(r.Breakpoints), "breakpoint", "debug_inspect show=breakpoints", func(i int) string {
			if b := r.Breakpoints[i]; r.End != nil && b.State != debug.Unbound {
				return fmt.Sprintf("%s was never hit.", nameBreakpoint(b))
			}
			return wordBreakpoint(r.Breakpoints[i])
		})
	})
	r.wordOutput(w)
}

func (r sessionResult) wordOutput(w *dispatch.Answer) {
	if output := strings.TrimRight(r.Output, "\r\n"); output != "" && len(output) < 200 && !strings.Contains(output, "\n") {
		w.Line("New output: %s", output)
	} else if output != "" {
		room := max(w.Room()/4, 300)
		if r.Hunted && r.Stop != nil { // the stop has said what the runner would
			room = 300
		}
		w.Line("New output:")
		w.Within(room, func() { w.Tail(output, fmt.Sprintf("output id=%q from=0", r.Session)) })
	}
}

func wordStop(w *dispatch.Answer, name string, s *debug.Stop) {
	why := "stopped (" + s.Reason + ")"
	switch {
	case s.Reason == "exception":
		why = "stopped on an uncaught failure"
	case s.Reason == "assertion":
		why = "stopped at a failed assertion"
	case s.Reason == "thrown":
		why = "stopped where an exception is thrown"
	case s.Reason == "write":
		why = fmt.Sprintf("stopped at a write (breakpoint %d)", s.Breakpoint)
	case s.Reason == "hang":
		why = "seems to hang, and is paused"
	case s.Reason == "goal":
		why = "reached the target"
	case s.Hit > 0:
		why = fmt.Sprintf("stopped at breakpoint %d (hit %d)", s.Breakpoint, s.Hit)
	case s.Breakpoint > 0:
		why = fmt.Sprintf("stopped at breakpoint %d", s.Breakpoint)
	case s.Reason == "step":
		why = "stepped"
	case s.Reason == "pause" || s.Reason == "switch":
		why = "is paused"
	}
	where := fmt.Sprintf("thread %d", s.Thread)
	if s.Index > 0 {
		where += fmt.Sprintf(", frame %d", s.Index)
	}
	w.Line("%s %s in %s, %s.", name, why, cmp.Or(s.In, "unknown code"), where)
	if s.Message != "" {
		w.Line("%s", s.Message)
	}
	if s.Path != "" {
		w.Line("%s> %s", s.Place, s.Source)
	}
	if s.Stale {
		w.Line("That file " + staleWords)
	}
	switch {
	case s.Unread != "":
		w.Line("The locals cannot be read: %s", s.Unread)
	case s.Changed && len(s.Locals) == 0:
		w.Line("No local changed.")
	case s.Changed:
		wordValues(w, "Changed", s.Locals)
	default:
		wordValues(w, "Locals", s.Locals)
	}
	wordValues(w, "Watches", s.Watches)
	if !s.Changed && slices.ContainsFunc(s.Callers, func(f debug.Frame) bool { return !f.Library }) {
		w.Line("Callers: %s", wordCallers(s))
	}
	if len(s.Called) > 0 {
		w.Line("The test called, as targets for debug_trace: %s", text.Some(s.Called, 10))
	}
}

// wordValues writes values on one line, within a third of the room.
func wordValues(w *dispatch.Answer, label string, values []debug.Value) {
	shown, size := 0, 0
	for ; shown < len(values) && (shown == 0 || size < w.Room()/3); shown++ {
		size += len(values[shown].Name) + len(valueText(values[shown])) + 3
	}
	if shown == 0 {
		return
	}
	line := pairs(values[:shown], "  ")
	if shown < len(values) {
		line += fmt.Sprintf("  [%d more: debug_inspect show=locals]", len(values)-shown)
	} else if strings.Contains(line, "(len ") {
		line += "  [debug_inspect expression=NAME gives more]"
	}
	w.Line("%s: %s", label, line)
}

func wordCallers(s *debug.Stop) string {
	const most = 5
	var words []string
	for i, f := range s.Callers {
		if i == most || s.Deep && i == len(s.Callers)-1 && f.Library {
			return strings.Join(words, ", ") + " and more (debug_inspect show=stack)"
		}
		if f.Library {
			words = append(words, fmt.Sprintf("%d in libraries", max(f.Count, 1)))
		} else {
			words = append(words, fmt.Sprintf("%s %s%s", f.In, f.Place, times(f)))
		}
	}
	if s.Deep {
		return strings.Join(words, ", ") + " and more (debug_inspect show=stack)"
	}
	return strings.Join(words, ", ")
}

func times(f debug.Frame) string {
	if f.Count == 0 {
		return ""
	}
	return fmt.Sprintf(" ×%d", f.Count)
}

func valueText(v debug.Value) string {
	if v.Error != "" {
		return "<" + text.Clip(v.Error, 120) + ">"
	}
	return v.Text
}

func pairs(values []debug.Value, separator string) string {
	words := make([]string, len(values))
	for i, v := range values {
		words[i] = v.Name + "=" + valueText(v)
	}
	return strings.Join(words, separator)
}

func nameBreakpoint(b debug.Breakpoint) string {
	switch {
	case b.Exception == "all":
		return fmt.Sprintf("Breakpoint %d on every exception", b.ID)
	case b.Exception != "":
		return fmt.Sprintf("Breakpoint %d on exception %s", b.ID, b.Exception)
	case b.OnWrite != "":
		return fmt.Sprintf("Breakpoint %d on writes to %s", b.ID, b.OnWrite)
	}
	return fmt.Sprintf("Breakpoint %d at %s%s", b.ID, b.Place, breakpointRules(b))
}

func breakpointRules(b debug.Breakpoint) string {
	var rules []string
	for _, rule := range [][2]string{{"in ", b.In}, {"if ", b.Condition}, {"hits ", b.Hits}, {"logs ", b.Log}} {
		if rule[1] != "" {
			rules = append(rules, rule[0]+rule[1])
		}
	}
	if b.MovedFrom > 0 {
		rules = append(rules, fmt.Sprintf("moved from line %d, which has no code", b.MovedFrom))
	}
	if b.SetOn > 0 {
		rules = append(rules, fmt.Sprintf("set on line %d, which edits have moved", b.SetOn))
	}
	if len(rules) == 0 {
		return ""
	}
	return " (" + strings.Join(rules, "; ") + ")"
}

func wordBreakpoint(b debug.Breakpoint) string {
	state := "is " + string(b.State)
	if b.State == debug.Unbound {
		state = "did not bind"
	}
	if b.Session != "" {
		state += " in " + b.Session
	}
	if b.Why != "" {
		state += ": " + strings.TrimSuffix(b.Why, ".")
	} else if b.Stops > 0 {
		state += ", " + text.Count(b.Stops, "stop")
	}
	words := fmt.Sprintf("%s %s.", nameBreakpoint(b), state)
	if b.Stale && b.State != debug.Removed {
		words += " Its file " + staleWords
	}
	return words
}
