package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var debugInspectTool = dispatch.New(dispatch.Spec{
	Name: "debug_inspect", Group: "debug", Effect: caller.Read,
	Doc: "Read the paused program without running its code.",
}, debugInspect)

type debugInspectArgs struct {
	Show       debugView `json:"show"`
	Expression string    `json:"expression" doc:"Names, fields, indexes: a.b[50:]"`
	Depth      int       `json:"depth" max:"5"`
	whereArgs
}

type debugView string

func (debugView) Enum() []string {
	return []string{
		"stop", "stack", "locals", "threads", "stacks", "tasks", "breakpoints", "watches", "modules", "registers", "memory", "instructions", "processes",
	}
}

func debugInspect(ctx context.Context, ws *workspace.Workspace, a debugInspectArgs) (dispatch.Result, error) {
	switch {
	case a.Show == "threads":
		threads, err := ws.Debug.Threads(ctx, a.Session, a.Expression)
		return threadsResult{threads, "thread"}, err
	case a.Show == "memory":
		memory, err := ws.Debug.Memory(ctx, a.where(), a.Expression)
		return memoryResult{memory}, err
	case a.Expression != "" && a.Show != "" && a.Show != "locals":
		return nil, errors.New("give show or expression, not both; only threads and memory take one")
	case a.Expression != "":
		evaluation, err := ws.Debug.Read(ctx, a.where(), a.Expression, a.Depth)
		return evaluationResult{evaluation}, err
	case a.Show == "stack":
		stack, err := ws.Debug.Stack(ctx, a.where())
		return stackResult{stack}, err
	case a.Show == "tasks":
		tasks, err := ws.Debug.Tasks(ctx, a.Session)
		return threadsResult{tasks, "task"}, err
	case a.Show == "stacks":
		stacks, err := ws.Debug.Stacks(ctx, a.Session)
		return stacksResult{stacks}, err
	case a.Show == "modules":
		modules, err := ws.Debug.Modules(ctx, a.Session)
		return modulesResult{modules}, err
	case a.Show == "registers":
		registers, err := ws.Debug.Registers(ctx, a.where())
		return registersResult{registers}, err
	case a.Show == "instructions":
		instructions, err := ws.Debug.Instructions(ctx, a.where())
		return instructionsResult{instructions}, err
	case a.Show == "processes":
		processes, err := ws.Debug.Processes(ctx)
		return processesResult{processes}, err
	case a.Show == "breakpoints":
		breakpoints, err := ws.Debug.Breakpoints(a.Session)
		return breakpointsResult{breakpoints}, err
	case a.Show == "watches":
		watches, err := ws.Debug.Watches(a.Session)
		return watchesResult{watches}, err
	case a.Show == "locals" || a.Frame != nil || a.Thread != 0 || a.Depth != 0:
		locals, err := ws.Debug.Locals(ctx, a.where(), a.Depth)
		return localsResult{locals}, err
	}
	report, err := ws.Debug.Report(ctx, a.Session)
	return sessionResult{report}, err
}

type stackResult struct{ debug.Stack }

func (r stackResult) Word(w *dispatch.Answer) {
	depth := text.Count(r.Depth, "frame")
	if r.Deep {
		depth = "more than " + depth
	}
	w.Line("Thread %d has %s, innermost first.", r.Thread, depth)
	if at := slices.IndexFunc(r.Frames, func(f debug.Frame) bool { return f.Stale }); at >= 0 {
		w.Line("%s %s", r.Frames[at].Path, staleWords)
	}
	w.List(len(r.Frames), "frame", "raise budget", func(i int) string {
		f := r.Frames[i]
		switch {
		case f.Library && f.Count > 0:
			return fmt.Sprintf("%d-%d in libraries, from %s", f.Index, f.Index+f.Count-1, f.In)
		case f.Source == "":
			return fmt.Sprintf("%d %s %s", f.Index, f.In, f.Place)
		}
		return fmt.Sprintf("%d %s %s%s  %s", f.Index, f.In, f.Place, times(f), f.Source)
	})
}

type localsResult struct{ debug.Locals }

func (r localsResult) Word(w *dispatch.Answer) {
	count := len(slices.DeleteFunc(slices.Clone(r.Values), func(v debug.Value) bool { return v.Depth > 0 }))
	w.Line("Frame %d, %s at %s, has %s.", r.Index, r.In, r.Place, text.Count(count, "local"))
	w.List(len(r.Values), "local", "raise budget", func(i int) string {
		if v := r.Values[i]; v.Depth > 0 {
			return strings.Repeat(" ", v.Depth) + v.Name + " = " + v.Text
		}
		return fmt.Sprintf("%s (%s) = %s", r.Values[i].Name, r.Values[i].Type, r.Values[i].Text)
	})
}

type breakpointsResult struct {
	Breakpoints []debug.Breakpoint `json:"breakpoints"`
}

func (r breakpointsResult) Word(w *dispatch.Answer) {
	if len(r.Breakpoints) == 0 {
		w.Line("There are no breakpoints.")
	}
	w.List(len(r.Breakpoints), "breakpoint", "raise budget", func(i int) string { return wordBreakpoint(r.Breakpoints[i]) })
}

type watchesResult struct {
	Watches []debug.Value `json:"watches"`
}

func (r watchesResult) Word(w *dispatch.Answer) {
	if len(r.Watches) == 0 {
		w.Line("There are no watches.")
	}
	w.List(len(r.Watches), "watch", "raise budget", func(i int) string {
		if value := valueText(r.Watches[i]); value != "" {
			return fmt.Sprintf("Watch %s = %s", r.Watches[i].Name, value)
		}
		return fmt.Sprintf("Watch %s has no value until the next stop.", r.Watches[i].Name)
	})
}
