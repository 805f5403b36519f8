package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/workspace"
)

var debugEvalTool = dispatch.New(dispatch.Spec{
	Name: "debug_eval", Group: "debug", Effect: caller.Run,
	Doc: "Evaluate in the paused program, with calls and assignments.",
}, debugEval)

type debugEvalArgs struct {
	Expression string `json:"expression" required:"true"`
	whereArgs
}

type evaluationResult struct{ debug.Evaluation }

func debugEval(ctx context.Context, ws *workspace.Workspace, a debugEvalArgs) (evaluationResult, error) {
	evaluation, err := ws.Debug.Evaluate(ctx, a.where(), a.Expression)
	return evaluationResult{evaluation}, err
}

func (r evaluationResult) Word(w *dispatch.Answer) {
	about := r.Type
	if r.Length > 0 {
		about += fmt.Sprintf(", len %d", r.Length)
	}
	switch {
	case r.Text == "":
		w.Line("Done.")
	case len(r.Parts) > 0:
		w.Line("%s (%s):", r.Name, about)
	case r.Type == "":
		w.Line("%s = %s", r.Name, r.Text)
	default:
		w.Line("%s (%s) = %s", r.Name, about, r.Text)
	}
	wordValues(w, "Changed", r.Changed)
	shown := w.Fit(len(r.Parts), func(i int) string {
		return strings.Repeat(" ", r.Parts[i].Depth+1) + r.Parts[i].Name + " = " + r.Parts[i].Text
	})
	switch left := len(r.Parts) - shown + r.Left; {
	case shown < len(r.Parts):
		w.Line("[%d more: raise budget]", left)
	case r.Next != "":
		w.Line("[%d more: expression=%s]", left, r.Next)
	case left > 0:
		w.Line("[%d more: ask for one by name]", left)
	}
}
