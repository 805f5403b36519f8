package tools

import (
	"cmp"
	"context"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/workspace"
)

var configureTool = dispatch.New(dispatch.Spec{
	Name: "configure", Group: "code", Effect: caller.Write,
	Doc: "Choose the solution, startup project or build configuration that calls default to.",
}, configure)

type configureArgs struct {
	Setting project.Setting `json:"setting" required:"true"`
	Value   string          `json:"value" doc:"Empty clears"`
}

type configureResult struct{ project.Active }

func configure(ctx context.Context, ws *workspace.Workspace, a configureArgs) (configureResult, error) {
	active, err := ws.Projects.Configure(ctx, a.Setting, a.Value)
	return configureResult{active}, err
}

func (r configureResult) Word(w *dispatch.Answer) {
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
