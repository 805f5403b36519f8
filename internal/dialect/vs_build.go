package dialect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

func buildTools() []*dispatch.Tool {
	return group("Build",
		tool("build_solution", caller.Build, "Build every project, and wait for the result.", buildSolution, logged),
		tool("build_project", caller.Build, "Build one project, and wait for the result.", buildProject, logged),
		tool("clean", caller.Build, "Remove the output of earlier builds.", clean, logged),
		tool("rebuild", caller.Build, "Clean and build every project.", rebuild, logged),
		tool("get_build_errors", caller.Read, "List the errors and warnings that stand, from the last build and the language servers.", buildErrors),
		tool("build_configuration", caller.Write, "Show the build configurations, or choose the one that builds and launches use.", buildConfiguration, quiet),
	)
}

// owner gives the name of the project in the deepest folder that holds a file, or "".
func owner(ws *workspace.Workspace, projects []project.Project, shown string) (name string) {
	deepest := -1
	for _, p := range projects {
		if dir := absolute(ws, p.Path); len(dir) > deepest && shown != "" && roots.Within(dir, absolute(ws, shown)) {
			name, deepest = p.Name, len(dir)
		}
	}
	return name
}

// build gives the fields that the building tools share, and ends the Build pane with its message.
func build(ctx context.Context, ws *workspace.Workspace, path string, action project.Action) (object, error) {
	const shown = 10
	report, err := ws.Projects.Build(ctx, project.BuildRequest{Project: path, Action: action})
	if err != nil {
		return nil, err
	}
	s, _ := solutionOf(ctx, ws) // then all errors count as one project's
	faults := problems.AtLeast(report.Problems, problems.Error)
	failed := slices.Compact(slices.Sorted(slices.Values(each(faults, func(p problems.Problem) string { return owner(ws, s.projects, p.Path) }))))
	lines := []string{fmt.Sprintf("The %s has succeeded.", action)}
	if !report.OK {
		lines[0] = fmt.Sprintf("The %s has failed with %s.", action, text.Count(len(faults)+len(report.Errors), "error"))
	}
	for _, p := range faults[:min(len(faults), shown)] {
		lines = append(lines, p.String()+": "+p.Message)
	}
	for _, session := range report.Stopped {
		lines = append(lines, "Debugging was stopped first ("+session+"), since it held the output.")
	}
	message := strings.Join(slices.Concat(lines, report.Errors, report.Partial), "\n")
	fmt.Fprintln(project.Log(ctx), message)
	return object{"success": report.OK, "failedProjects": len(failed) + len(report.Errors), "message": message}, nil
}

func buildSolution(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	built, err := build(ctx, ws, "", project.Build)
	return reply{Data: built}, err
}

func rebuild(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	built, err := build(ctx, ws, "", project.Rebuild)
	return reply{Data: built}, err
}

func clean(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	built, err := build(ctx, ws, "", project.Clean)
	if err != nil {
		return fail(err)
	} else if built["success"] != true {
		return failf("%s", built["message"])
	}
	return say("%s", built["message"])
}

func buildProject(ctx context.Context, ws *workspace.Workspace, a nameArg) (reply, error) {
	p, err := projectNamed(ctx, ws, a.Name)
	if err != nil {
		return fail(err)
	}
	built, err := build(ctx, ws, fileOf(ws, p), project.Build)
	return reply{Data: object{"success": built["success"], "project": p.Name, "message": built["message"]}}, err
}

// errorList gives the one error list, and why it may lack some. The last build's errors need no language server.
func errorList(ctx context.Context, ws *workspace.Workspace) (list []object, partial string, err error) {
	built := ws.Built.Current()
	report, err := ws.Code.DiagnoseTarget(ctx, text.Target{}, built)
	if err != nil && len(built) == 0 {
		return nil, "", err
	} else if err != nil {
		report.Problems, report.Partial = built, err.Error()
	}
	s, _ := solutionOf(ctx, ws) // then no error has a project
	return each(problems.AtLeast(report.Problems, problems.Info), func(p problems.Problem) object {
		severity := string(p.Severity)
		if p.Severity == problems.Info {
			severity = "message"
		}
		return object{
			"severity": severity, "description": p.Message, "file": absolute(ws, p.Path), "line": p.Line, "column": p.Col, "project": owner(ws, s.projects, p.Path),
		}
	}), report.Partial, nil
}

func buildErrors(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	list, partial, err := errorList(ctx, ws)
	return reply{Data: with(object{"totalCount": len(list), "errors": list}, "partial", partial)}, err
}

func errorListGet(ctx context.Context, ws *workspace.Workspace, a struct {
	Severity string `json:"severity" enum:"error|warning|message|all" default:"all"`
}) (reply, error) {
	list, partial, err := errorList(ctx, ws)
	fields := with(object{}, "partial", partial)
	for _, severity := range []string{"error", "warning", "message"} {
		kept := only(list, func(p object) bool {
			return p["severity"] == severity && (a.Severity == "all" || a.Severity == severity)
		})
		fields[severity+"Count"], fields[severity+"s"] = len(kept), kept
	}
	return reply{Data: fields}, err
}

type configurationArgs struct {
	Configuration string `json:"configuration" doc:"Such as Release"`
	Platform      string `json:"platform" doc:"Such as Any CPU"`
}

func (a configurationArgs) Needs(*workspace.Workspace) caller.Effect {
	if a == (configurationArgs{}) {
		return caller.Read
	}
	return caller.Write
}

func buildConfiguration(ctx context.Context, ws *workspace.Workspace, a configurationArgs) (reply, error) {
	s, err := solutionOf(ctx, ws)
	if err != nil {
		return fail(err)
	}
	// A solution's own list stands for those of its projects, which spell platforms differently.
	offering := only(s.all, func(p project.Project) bool { return p.Kind == project.KindSolution && len(p.Configurations) > 0 })
	if len(offering) == 0 {
		offering = s.all
	}
	available := []string{}
	for _, p := range offering {
		for _, name := range p.Configurations {
			if available = append(available, each(p.Platforms, func(platform string) string { return name + "|" + platform })...); len(p.Platforms) == 0 {
				available = append(available, name)
			}
		}
	}
	slices.Sort(available)
	available = slices.Compact(available)
	active := func() (name, platform string) { // where none is chosen, build tools take Debug
		name, platform, _ = strings.Cut(ws.Projects.Active().Configuration, "|")
		for _, one := range available {
			if own, on, _ := strings.Cut(one, "|"); own == cmp.Or(name, "Debug") {
				return own, cmp.Or(platform, on)
			}
		}
		return name, platform
	}
	fields := object{"available": available}
	if name, _ := active(); a != (configurationArgs{}) {
		_, platform, _ := strings.Cut(ws.Projects.Active().Configuration, "|")
		wanted := strings.TrimSuffix(cmp.Or(a.Configuration, name)+"|"+cmp.Or(a.Platform, platform), "|")
		chosen, err := ws.Projects.Configure(ctx, project.SetConfiguration, wanted)
		if err != nil {
			return fail(err)
		}
		fields["message"] = "Builds now use " + chosen.Configuration + "."
	}
	fields["activeConfiguration"], fields["activePlatform"] = active()
	return data(fields)
}
