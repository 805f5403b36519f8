package tools

import (
	"context"
	"errors"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/workspace"
)

var uiOpenTool = dispatch.New(dispatch.Spec{
	Name: "ui_open", Group: "ui", Effect: caller.Run,
	Doc: "Open a web page or desktop app; returns its elements with refs.",
}, uiOpen)

type browserName string

func (browserName) Enum() []string { return []string{"chromium", "chrome", "edge", "firefox"} }

type uiOpenArgs struct {
	URL      string      `json:"url" doc:"Or a file"`
	Program  string      `json:"program"`
	Args     []string    `json:"args"`
	Env      []string    `json:"env"`
	Attach   string      `json:"attach" doc:"Browser :port, session 1, pid or name"`
	Browser  browserName `json:"browser"`
	Viewport ui.Size     `json:"viewport" doc:"WxH"`
	NewTab   bool        `json:"new_tab"`
	Close    bool        `json:"close"`
	View     string      `json:"view" doc:"To close"`
}

func uiOpen(ctx context.Context, ws *workspace.Workspace, a uiOpenArgs) (uiResult, error) {
	switch {
	case a.Close && a.URL+a.Program+a.Attach != "", !a.Close && a.View != "":
		return uiResult{}, errors.New("close goes only with view, which says what to close. To turn to another view, give it to ui_snapshot")
	case a.Close:
		closed, err := ws.UI.Shut(ctx, a.View)
		return uiResult{Outcome: ui.Outcome{Summary: closed}, Closed: true}, err
	}
	outcome, err := ws.UI.Open(ctx, ui.Opening{
		URL: a.URL, Browser: string(a.Browser), NewTab: a.NewTab, Attach: a.Attach, Viewport: a.Viewport,
		Program: project.LaunchRequest{Program: a.Program, Args: a.Args, Env: a.Env},
	})
	return uiResult{Outcome: outcome}, err
}
