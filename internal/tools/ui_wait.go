package tools

import (
	"cmp"
	"context"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/workspace"
)

var uiWaitTool = dispatch.New(dispatch.Spec{
	Name: "ui_wait", Group: "ui", Effect: caller.Read, ListsWait: true,
	Doc: "Wait for an element's state, or until all is idle; returns what changed.",
}, uiWait)

type uiWaitArgs struct {
	Element ui.Element `json:"element"`
	State   ui.State   `json:"state"`
	View    string     `json:"view"`
}

type uiWaitResult struct {
	uiResult
	Reached bool `json:"reached"` // not if a stop, a dialog or the end of the view has come first
	awaited string
}

func uiWait(ctx context.Context, ws *workspace.Workspace, a uiWaitArgs) (uiWaitResult, error) {
	o, err := ws.UI.Wait(ctx, a.View, a.Element, a.State)
	state := map[ui.State]string{"": "there", "appears": "there"}[a.State]
	awaited := a.Element.Raw + " is " + cmp.Or(state, string(a.State))
	if !a.Element.Given() {
		awaited = "All is idle"
	}
	return uiWaitResult{uiResult{Outcome: o}, !o.Unread, awaited}, err
}

func (r uiWaitResult) Word(w *dispatch.Answer) {
	if r.Reached {
		w.Line("%s.", r.awaited)
	}
	r.word(w, !r.Reached)
}
