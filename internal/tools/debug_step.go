package tools

import (
	"context"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/workspace"
)

var debugStepTool = dispatch.New(dispatch.Spec{
	Name: "debug_step", Group: "debug", Effect: caller.Run, ListsWait: true,
	Doc: "Move the debugged program; returns the next stop and changed locals.",
}, debugStep)

type debugStepArgs struct {
	Action  debug.StepAction `json:"action" required:"true"`
	Target  text.Target      `json:"target" doc:"For to"`
	Thread  int              `json:"thread"`
	Session string           `json:"session"`
}

func debugStep(ctx context.Context, ws *workspace.Workspace, a debugStepArgs) (r stepResult, err error) {
	if a.Action == "restart" || a.Action == "stop" {
		ws.UI.Forget(ctx)
	}
	r.Report, err = ws.Debug.Step(ctx, debug.StepRequest{
		Session: a.Session, Action: a.Action, Target: a.Target, Thread: a.Thread,
		Until: func(ctx context.Context, session string) bool {
			r.Resumed = ws.UI.Resume(ctx, session)
			return r.Resumed != nil
		},
	})
	return r, err
}

// stepResult also has the end of a click or a request that the last stop had interrupted.
type stepResult struct {
	debug.Report
	*ui.Resumed
}

func (r stepResult) Word(w *dispatch.Answer) {
	if r.Resumed == nil || r.State != debug.Running {
		sessionResult{r.Report}.Word(w)
	} else {
		w.Line("%s runs on.", text.Capital(r.Session))
		sessionResult{r.Report}.wordOutput(w)
	}
	if r.Resumed != nil && r.UI != nil {
		uiResult{Outcome: *r.UI}.Word(w)
	} else if r.Resumed != nil {
		httpResult{*r.Response}.Word(w)
	}
}
