package tools

import (
	"context"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/workspace"
)

var changesTool = dispatch.New(dispatch.Spec{
	Name: "changes", Group: "code", Effect: caller.Write,
	Doc: "Undo or redo an edit, by default the latest. Never overwrites later work.",
}, changes)

type changesAction string

func (changesAction) Enum() []string { return []string{"undo", "redo"} }

type changesArgs struct {
	Action changesAction `json:"action" required:"true"`
	ID     string        `json:"id"`
}

func changes(ctx context.Context, ws *workspace.Workspace, a changesArgs) (editResult, error) {
	revisit, verb := ws.Edits.Undo, "Undid"
	if a.Action == "redo" {
		revisit, verb = ws.Edits.Redo, "Redid"
	}
	outcome, err := revisit(ctx, a.ID)
	return editResult{Outcome: outcome, verb: verb}, err
}
