package tools

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var configureTool = dispatch.New(dispatch.Spec{
	Name: "configure", Group: "code", Effect: caller.Write, StartsNothing: true,
	Doc: "Choose the solution, startup project or build configuration that calls default to; or keep windows off the person's screen.",
}, configure)

type configureArgs struct {
	Setting setting `json:"setting" required:"true"`
	Value   string  `json:"value" doc:"Empty clears"`
}

type setting string

func (setting) Enum() []string { return append(project.Setting("").Enum(), "focus_guard") }

type configureResult struct {
	project.Active
	FocusGuard *bool `json:"focus_guard,omitempty"` // if that was set
}

func configure(ctx context.Context, ws *workspace.Workspace, a configureArgs) (configureResult, error) {
	if a.Setting == "focus_guard" {
		on, known := text.Truth(cmp.Or(a.Value, "off"))
		if !known {
			return configureResult{}, errors.New("the value of focus_guard is on or off")
		}
		return configureResult{FocusGuard: &on}, ws.Display.Guard(ctx, on)
	}
	active, err := ws.Projects.Configure(ctx, project.Setting(a.Setting), a.Value)
	return configureResult{Active: active}, err
}

func (r configureResult) Word(w *dispatch.Answer) {
	if r.FocusGuard != nil {
		w.Line("%s", wordGuard(*r.FocusGuard))
		return
	}
	w.Line("%s", cmp.Or(wordActive(r.Active), "Nothing is chosen: calls mean the whole workspace, in each project's default configuration."))
}

// wordActive gives a sentence on what configure has chosen, or "".
func wordActive(a project.Active) string {
	var parts []string
	for _, choice := range [][2]string{{"solution", a.Solution}, {"startup", a.Startup}, {"configuration", a.Configuration}} {
		if choice[1] != "" {
			parts = append(parts, choice[0]+" "+choice[1])
		}
	}
	if parts == nil {
		return ""
	}
	return "Active: " + strings.Join(parts, ", ") + "."
}
