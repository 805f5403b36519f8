package tools

import (
	"context"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var debugStartTool = dispatch.New(dispatch.Spec{
	Name: "debug_start", Group: "debug", Effect: caller.Run,
	Doc: "Build and debug a program or test; returns the first stop.",
}, debugStart)

type debugStartArgs struct {
	subjectArgs
	Breakpoints []text.Target `json:"breakpoints" doc:"Functions or path:line"`
	Until       debug.Until   `json:"until" doc:"Return at output regex or :port"`
}

func debugStart(ctx context.Context, ws *workspace.Workspace, a debugStartArgs) (sessionResult, error) {
	report, err := ws.Debug.Start(ctx, a.subject(), a.Breakpoints, a.Until)
	return sessionResult{report}, err
}
