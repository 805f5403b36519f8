package tools

import (
	"context"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/live"
	"github.com/vise-ide/vise/internal/workspace"
)

var appCallTool = dispatch.New(dispatch.Spec{
	Name: "app_call", Group: "live", Effect: caller.Run, Job: true,
	Doc: "Call a command of a running app's MCP host, such as hotdesign_update.",
}, appCall)

type appCallArgs struct {
	App       string            `json:"app"`
	Name      string            `json:"name" required:"true"`
	Arguments dispatch.JSONText `json:"arguments" doc:"JSON object"`
}

type appCallResult struct{ live.Called }

func appCall(ctx context.Context, ws *workspace.Workspace, a appCallArgs) (appCallResult, error) {
	called, err := ws.Live.Call(ctx, a.App, a.Name, string(a.Arguments))
	return appCallResult{called}, err
}

func (r appCallResult) Word(w *dispatch.Answer) {
	wordHalt(w, r.Halt)
	switch {
	case r.Unsent:
		w.Line("The call was not sent, because of this news.")
	case r.Unwritten != "":
		w.Line("%s has the change, but its source was not written: %s.", r.App, r.Unwritten)
	case r.Edit != nil && r.Edit.ID != "":
		editResult{Outcome: *r.Edit, verb: "Written back as"}.word(w)
	}
	if r.Value != nil {
		wordJSON(w, r.Value)
	}
}
