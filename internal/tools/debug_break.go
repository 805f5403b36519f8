package tools

import (
	"context"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var debugBreakTool = dispatch.New(dispatch.Spec{
	Name: "debug_break", Group: "debug", Effect: caller.Run,
	Doc: "Change breakpoints and watches, before or during a session.",
}, debugBreak)

type debugBreakArgs struct {
	Action    debug.BreakAction `json:"action" default:"set"`
	Target    text.Target       `json:"target" doc:"Function, path:line, number or all"`
	Exception string            `json:"exception" doc:"Stop where thrown: a type or all"`
	OnWrite   string            `json:"on_write" doc:"Stop when overwritten: a.b[2]"`
	Condition string            `json:"condition"`
	Hits      string            `json:"hits" doc:"3, >=3 or %3"`
	Log       string            `json:"log" doc:"Print, not stop: x={x}"`
	Watch     []string          `json:"watch" doc:"Shown at each stop"`
	Session   string            `json:"session"`
}

type debugBreakResult struct {
	debug.Changed
	watched bool
}

func debugBreak(ctx context.Context, ws *workspace.Workspace, a debugBreakArgs) (debugBreakResult, error) {
	changed, err := ws.Debug.Break(ctx, debug.BreakRequest{
		Action: a.Action, Target: a.Target, Exception: a.Exception, OnWrite: a.OnWrite, Watch: a.Watch, Session: a.Session,
		Options: debug.Options{Condition: a.Condition, Hits: a.Hits, Log: a.Log},
	})
	return debugBreakResult{changed, len(a.Watch) > 0}, err
}

func (r debugBreakResult) Word(w *dispatch.Answer) {
	if len(r.Breakpoints) == 0 && !r.watched {
		w.Line("There are no breakpoints.")
	}
	w.List(len(r.Breakpoints), "breakpoint", "raise budget", func(i int) string { return wordBreakpoint(r.Breakpoints[i]) })
	if r.Action == debug.Set && len(r.Breakpoints) > 0 && r.Breakpoints[0].Source != "" {
		w.Line("%s  %s", r.Breakpoints[0].Place, r.Breakpoints[0].Source)
	}
	if r.Unsaved != "" {
		w.Line("This lasts only until the server stops: %s.", r.Unsaved)
	}
	if r.watched {
		watchesResult{r.Watches}.Word(w)
	}
}
