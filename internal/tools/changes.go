package tools

import (
	"context"
	"errors"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/workspace"
)

var changesTool = dispatch.New(dispatch.Spec{
	Name: "changes", Group: "code", Effect: caller.Write,
	Doc: "Apply or discard a preview; undo or redo an edit, by default the latest. Never overwrites later work.",
}, changes)

type changesAction string

func (changesAction) Enum() []string { return []string{"apply", "discard", "undo", "redo"} }

type changesArgs struct {
	Action changesAction `json:"action" required:"true"`
	ID     string        `json:"id"`
	Reason string        `json:"reason"`
}

func changes(ctx context.Context, ws *workspace.Workspace, a changesArgs) (r editResult, err error) {
	if a.Reason != "" && a.Action != "discard" {
		return r, errors.New("reason goes only with action=discard")
	}
	switch a.Action {
	case "apply":
		r.verb = "Applied"
		r.Outcome, err = ws.Edits.ApplyPreview(ctx, a.ID)
	case "discard":
		r.verb = "Discarded"
		r.Outcome, err = ws.Edits.Discard(ctx, a.ID, a.Reason)
	case "undo":
		r.verb = "Undid"
		r.Outcome, err = ws.Edits.Undo(ctx, a.ID)
	default:
		r.verb = "Redid"
		r.Outcome, err = ws.Edits.Redo(ctx, a.ID)
	}
	return r, err
}
