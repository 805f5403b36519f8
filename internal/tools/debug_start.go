package tools

import (
	"context"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/workspace"
)

var debugStartTool = dispatch.New(dispatch.Spec{
	Name: "debug_start", Group: "debug", Effect: caller.Run,
	Doc: "Build and debug a program, test or launch.json entry; returns the first stop.",
}, debugStart)

type debugStartArgs struct {
	subjectArgs
	Attach      string        `json:"attach" doc:"Pid, name, :port or page 1"`
	Breakpoints []text.Target `json:"breakpoints" doc:"Functions or path:line"`
	Until       job.Until     `json:"until" doc:"Return at output regex or :port"`
}

func debugStart(ctx context.Context, ws *workspace.Workspace, a debugStartArgs) (sessionResult, error) {
	subject := debug.Subject{Attach: a.Attach}
	if ui.IsView(a.Attach) {
		var err error
		if subject, err = ws.UI.Inspect(ctx, a.Attach); err != nil {
			return sessionResult{}, err
		}
	}
	subject.LaunchRequest = a.request()
	report, err := ws.Debug.Start(ctx, subject, a.Breakpoints, a.Until)
	return sessionResult{report}, err
}
