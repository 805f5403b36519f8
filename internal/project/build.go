package project

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/text"
)

// Action is what a build does.
type Action string

// The actions.
const (
	Build   Action = "build"
	Clean   Action = "clean"
	Rebuild Action = "rebuild"
)

// Enum lists the values for a tool's schema.
func (Action) Enum() []string { return []string{"build", "clean", "rebuild"} }

// BuildRequest asks for a build. Project is a folder or file; "" is the workspace.
type BuildRequest struct {
	Project string
	Action  Action
	Args    []string
	// Configuration reaches an ecosystem as one of the scope's Project.Configurations in their own
	// spelling, or several joined by commas, with "|" and one of Platforms after it if one was asked
	// for. It is "" for the default, and where the scope has no such configuration.
	Configuration string
}

// BuildReport is what came of a build. Its JSON field names are a promise.
type BuildReport struct {
	OK       bool               `json:"ok"`
	Projects []Built            `json:"projects"`
	Problems []problems.Problem `json:"problems"`
	// Errors are the failures that have no place in a file, most with the end of their log.
	Errors []string `json:"errors,omitempty"`
	// Partial says what was not checked, and why.
	Partial []string `json:"partial,omitempty"`
	// Stopped names the debug sessions that were ended first, since they held the output.
	Stopped []string `json:"stopped,omitempty"`
}

// Built is the extent of one project's build.
type Built struct {
	Path     string `json:"path"`
	Language string `json:"language"`
	Count    int    `json:"count"`
	Unit     string `json:"unit"` // what Count counts, such as "package"
	// Configuration is the one that was chosen for it, unless that is its default.
	Configuration string `json:"configuration,omitempty"`
}

// Build builds every project that the request names, and puts what it finds on the error list.
func (s *Service) Build(ctx context.Context, r BuildRequest) (BuildReport, error) {
	scopes, err := s.scopes(ctx, r.Project)
	if err != nil {
		return BuildReport{}, err
	}
	scopes = projectsOf(scopes)
	configurations, err := s.configurations(ctx, scopes, r.Configuration)
	if err != nil {
		return BuildReport{}, err
	}
	all := BuildReport{Problems: []problems.Problem{}}
	record := s.Built.Begin(func(path string) bool {
		return slices.ContainsFunc(scopes, func(scope Scope) bool { _, found := slices.BinarySearch(scope.Sources, path); return found })
	}, func(path string) bool {
		return slices.ContainsFunc(scopes, func(scope Scope) bool {
			l := scope.Ecosystem.Language()
			return l.IsOutside(scope.Root, path) && (!l.IsSource(path) || !s.Files.Listed(path))
		})
	})
	defer func() { record(all.Problems) }()
	var failures []error
	for i, scope := range scopes {
		r.Configuration = configurations[i]
		all.Stopped = append(all.Stopped, s.holders.release(scope, r)...)
		caller.Progress(ctx, "building "+s.Title(scope))
		one, err := scope.Ecosystem.Build(ctx, scope, r)
		if ctx.Err() != nil {
			return BuildReport{}, context.Cause(ctx)
		}
		if err != nil {
			failures, one.Errors = append(failures, err), []string{err.Error()}
		}
		for _, built := range one.Projects {
			built.Path, built.Language = s.Shown(scope.Path), scope.Ecosystem.Language().Name
			built.Configuration = r.Configuration
			all.Projects = append(all.Projects, built)
		}
		for _, failure := range one.Errors {
			all.Errors = append(all.Errors, s.Title(scope)+": "+failure)
		}
		all.Problems, all.Partial = append(all.Problems, one.Problems...), append(all.Partial, one.Partial...)
	}
	if len(failures) == len(scopes) && len(all.Stopped) == 0 {
		return BuildReport{}, failures[0]
	}
	if len(all.Problems) > 0 {
		all.Problems = problems.Sorted(all.Problems)
	}
	all.OK = len(all.Errors) == 0 && !slices.ContainsFunc(all.Problems, func(p problems.Problem) bool { return p.Severity == problems.Error })
	return all, nil
}

// Check stands for a build where there is nothing to compile with: the language server checks the sources.
func (h Host) Check(ctx context.Context, scope Scope) (BuildReport, error) {
	checked, err := h.Code.Diagnose(ctx, h.Roots.Path(scope.Path), scope.Ecosystem.Language())
	if err != nil {
		return BuildReport{}, err
	}
	report := BuildReport{Projects: []Built{{Count: min(checked.Checked, len(scope.Sources)), Unit: "file"}}}
	if report.Problems = problems.AtLeast(checked.Problems, problems.Warning); checked.Partial != "" {
		report.Partial = []string{checked.Partial}
	}
	return report, nil
}

// Failed gives the reasons of a failed build as the error of a launch, or nil.
func (r BuildReport) Failed() error {
	failures := problems.AtLeast(r.Problems, problems.Error)
	if len(failures)+len(r.Errors) == 0 {
		return nil
	}
	return &BuildError{Problems: problems.Sorted(failures), Output: strings.Join(r.Errors, "\n")}
}

// Explain adds the end of a command's output, if it failed and the report has no error to show for it.
func (r *BuildReport) Explain(tool string, exit proc.Exit, output string) {
	if exit.Code != 0 && r.Failed() == nil {
		r.Errors = append(r.Errors, Ending(fmt.Sprintf("%s %s\n%s", tool, exit, output)))
	}
}

// PlaceAfter describes the position after some UTF-16 units of a line.
func PlaceAfter(ctx context.Context, reader *files.Reader, path string, line, before int) text.Place {
	if file, err := reader.Open(ctx, path); err == nil {
		units := utf16.Encode([]rune(file.Line(line)))
		before = len(utf16.Decode(units[:min(max(before, 0), len(units))]))
	}
	return reader.Place(ctx, path, text.Pos{Line: line, Col: before + 1})
}
