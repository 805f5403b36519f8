package tools

import (
	"context"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/workspace"
)

var uiScreenshotTool = dispatch.New(dispatch.Spec{
	Name: "ui_screenshot", Group: "ui", Effect: caller.Read,
	Doc: "Take a picture of the open page or app, even while it is paused.",
}, uiScreenshot)

type uiScreenshotArgs struct {
	Element ui.Element `json:"element"`
	Region  ui.Region  `json:"region" doc:"x,y,w,h or page"`
	View    string     `json:"view"`
}

type uiScreenshotResult struct{ uiResult }

func uiScreenshot(ctx context.Context, ws *workspace.Workspace, a uiScreenshotArgs) (uiScreenshotResult, error) {
	outcome, err := ws.UI.Screenshot(ctx, a.View, a.Element, a.Region)
	return uiScreenshotResult{uiResult{Outcome: outcome}}, err
}

func (r uiScreenshotResult) Word(w *dispatch.Answer) { r.wordPictures(w) }
