package tools

import (
	"context"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/workspace"
)

var uiActTool = dispatch.New(dispatch.Spec{
	Name: "ui_act", Group: "ui", Effect: caller.Run,
	Doc: `Take steps in the open page or app; returns what changed, errors, or the breakpoint hit. An element is a ref (e3), button "Save", #id, css=… or x,y.`,
}, uiAct)

type uiActArgs struct {
	Steps []ui.Step `json:"steps" required:"true" inline:"true"`
	View  string    `json:"view" doc:"page 2, app 1"`
}

func uiAct(ctx context.Context, ws *workspace.Workspace, a uiActArgs) (uiResult, error) {
	outcome, err := ws.UI.Act(ctx, a.View, a.Steps)
	return uiResult{Outcome: outcome}, err
}
