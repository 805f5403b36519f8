package tools

import (
	"context"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var debugStepTool = dispatch.New(dispatch.Spec{
	Name: "debug_step", Group: "debug", Effect: caller.Run, ListsWait: true,
	Doc: "Move the debugged program; returns the next stop and changed locals.",
}, debugStep)

type debugStepArgs struct {
	Action  debug.StepAction `json:"action" required:"true"`
	Target  text.Target      `json:"target" doc:"For to"`
	Session string           `json:"session"`
}

func debugStep(ctx context.Context, ws *workspace.Workspace, a debugStepArgs) (sessionResult, error) {
	report, err := ws.Debug.Step(ctx, a.Session, a.Action, a.Target)
	return sessionResult{report}, err
}
