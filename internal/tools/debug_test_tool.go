package tools

import (
	"context"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/workspace"
)

var debugTestTool = dispatch.New(dispatch.Spec{
	Name: "debug_test", Group: "debug", Effect: caller.Run,
	Doc: "Run a failing or hanging test and leave it paused at the fault.",
}, debugTest)

type debugTestArgs struct {
	Test    string `json:"test" doc:"Default: first that fails"`
	Project string `json:"project"`
}

func debugTest(ctx context.Context, ws *workspace.Workspace, a debugTestArgs) (sessionResult, error) {
	report, err := ws.Debug.Test(ctx, project.LaunchRequest{Test: a.Test, Project: a.Project})
	return sessionResult{report}, err
}
