package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var buildTool = dispatch.New(dispatch.Spec{
	Name: "build", Group: "build", Effect: caller.Build, Job: true,
	Doc: "Compile code and its tests (Python: type-check), and list the errors.",
}, build)

type buildArgs struct {
	Project       string         `json:"project" doc:"Name or path; default all"`
	Action        project.Action `json:"action" default:"build"`
	Configuration string         `json:"configuration" doc:"Release; Go: tags"`
	Args          []string       `json:"args" doc:"For the build tool"`
}

type buildResult struct {
	Action project.Action `json:"action"`
	project.BuildReport
}

func build(ctx context.Context, ws *workspace.Workspace, a buildArgs) (buildResult, error) {
	report, err := ws.Projects.Build(ctx, project.BuildRequest{Project: a.Project, Action: a.Action, Args: a.Args, Configuration: a.Configuration})
	return buildResult{a.Action, report}, err
}

func (r buildResult) Word(w *dispatch.Answer) {
	errors := len(problems.AtLeast(r.Problems, problems.Error))
	var counts []string
	if errors > 0 {
		counts = append(counts, text.Count(errors+len(r.Errors), "error"))
	}
	if warnings := len(r.Problems) - errors; warnings > 0 {
		counts = append(counts, text.Count(warnings, "warning"))
	}
	switch {
	case r.OK && r.Action == project.Clean:
		w.Line("Cleaned %s.", text.Count(len(r.Projects), "project"))
	case r.OK && len(r.Projects)+len(counts) == 0:
		w.Line("Nothing was built: there is no code here yet.")
	case r.OK:
		w.Line("Build OK: %s.", strings.Join(append(r.extent(), counts...), ", "))
	case errors == 0:
		w.Line("Build FAILED, with no error at a line:")
	default:
		w.Line("Build FAILED: %s.", strings.Join(counts, ", "))
	}
	if len(r.Stopped) > 0 {
		w.Line("Stopped %s first, which held the build's output.", strings.Join(r.Stopped, " and "))
	}
	for _, partial := range r.Partial {
		w.Line("Partial: %s.", strings.TrimSuffix(partial, "."))
	}
	wordPlaceless(w, r.Errors, len(r.Problems) > 0)
	w.Problems(r.Problems, "raise budget, or narrow project")
}

// extent counts what was built, by language: "3 Go packages".
func (r buildResult) extent() []string {
	type kind struct{ unit, configuration string }
	var kinds []kind
	counts := map[kind]int{}
	for _, p := range r.Projects {
		k := kind{fmt.Sprintf("%s %s", backend.Builtin().Language[p.Language].Title, p.Unit), p.Configuration}
		if _, seen := counts[k]; !seen {
			kinds = append(kinds, k)
		}
		counts[k] += p.Count
	}
	var words []string
	for _, k := range kinds {
		word := text.Count(counts[k], k.unit)
		if k.configuration != "" {
			word += " (" + k.configuration + ")"
		}
		words = append(words, word)
	}
	return words
}

// wordPlaceless writes the failures that have no place. If more is to follow, it leaves room for that.
func wordPlaceless(w *dispatch.Answer, errors []string, more bool) {
	room := w.Room()
	if more {
		room /= 2
	}
	w.Within(room, func() { w.Text(strings.Join(errors, "\n"), "raise budget") })
}
