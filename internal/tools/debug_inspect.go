package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
	whereArgs
}

type debugView string

func (debugView) Enum() []string {
	return []string{"stop", "stack", "locals", "threads", "breakpoints", "watches"}
}

func debugInspect(ctx context.Context, ws *workspace.Workspace, a debugInspectArgs) (dispatch.Result, error) {
	if a.Expression != "" {
		if a.Show != "" && a.Show != "locals" {
			return nil, errors.New("give show or expression, not both")
		}
		evaluation, err := ws.Debug.Read(ctx, a.where(), a.Expression)
		return evaluationResult{evaluation}, err
	}
	switch {
	case a.Show == "stack":
		stack, err := ws.Debug.Stack(ctx, a.where())
		return stackResult{stack}, err
	case a.Show == "threads":
		threads, err := ws.Debug.Threads(ctx, a.Session)
		return threadsResult{threads}, err
	case a.Show == "breakpoints":
		breakpoints, err := ws.Debug.Breakpoints(a.Session)
		return breakpointsResult{breakpoints}, err
	case a.Show == "watches":
		watches, err := ws.Debug.Watches(a.Session)
		return watchesResult{watches}, err
	case a.Show == "locals" || a.Frame != nil || a.Thread != 0:
		locals, err := ws.Debug.Locals(ctx, a.where())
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
	w.Line("Frame %d, %s at %s, has %s.", r.Index, r.In, r.Place, text.Count(len(r.Values), "local"))
	w.List(len(r.Values), "local", "raise budget", func(i int) string {
		return fmt.Sprintf("%s (%s) = %s", r.Values[i].Name, r.Values[i].Type, r.Values[i].Text)
	})
}

type threadsResult struct {
	Threads []debug.Thread `json:"threads"`
}

func (r threadsResult) Word(w *dispatch.Answer) {
	w.Line("The program has %s.", text.Count(len(r.Threads), "thread"))
	w.List(len(r.Threads), "thread", "raise budget", func(i int) string {
		t := r.Threads[i]
		line := fmt.Sprintf("%d %s", t.ID, t.Name)
		if t.Frame != nil {
			line += fmt.Sprintf(" in %s %s", t.Frame.In, t.Frame.Place)
		}
		if t.Current {
			line += " (current)"
		}
		return line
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
