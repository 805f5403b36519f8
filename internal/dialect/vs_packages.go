package dialect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/workspace"
)

func packageTools() []*dispatch.Tool {
	return group("NuGet",
		tool("nuget_list", caller.Read, "List a project's packages, whatever its package manager.", listPackages),
		tool("nuget_search", caller.Build, "Search the configured package sources: NuGet's if there is a .NET project, and else those of the first project.", searchPackages, logged),
		tool("nuget_install", caller.Build, "Add a package to a project, by default its newest version.", installPackage, logged),
		tool("nuget_update", caller.Build, "Change the version of a project's package.", updatePackage, logged),
		tool("nuget_uninstall", caller.Build, "Remove a package from a project.", uninstallPackage, logged),
	)
}

func listPackages(ctx context.Context, ws *workspace.Workspace, a projectArg) (reply, error) {
	p, err := projectNamed(ctx, ws, a.Project)
	return reply{Data: with(object{"project": p.Name, "packageCount": len(p.Packages), "packages": each(p.Packages, func(k project.Package) object {
		return object{"packageId": k.Name, "requested": k.Version, "resolved": cmp.Or(k.Installed, k.Version)}
	})}, "partial", p.Partial)}, err
}

func searchPackages(ctx context.Context, ws *workspace.Workspace, a struct {
	Query string `json:"query" required:"true"`
	Take  int    `json:"take" default:"20"`
}) (reply, error) {
	var path string
	if s, _ := solutionOf(ctx, ws); len(s.projects) > 0 { // or the search says what is wrong
		path = fileOf(ws, s.projects[max(slices.IndexFunc(s.projects, func(p project.Project) bool { return p.Language == "csharp" }), 0)])
	}
	report, err := ws.Projects.Packages(ctx, path, project.PackageRequest{Action: project.SearchPackages, Name: a.Query})
	return reply{Data: object{"query": a.Query, "totalHits": len(report.Found), "packages": each(report.Found[:min(len(report.Found), a.Take)], func(k project.Package) object {
		return object{"id": k.Name, "version": k.Version, "description": k.Description, "totalDownloads": nil, "verified": nil}
	})}}, err
}

type packageArgs struct {
	projectArg
	PackageID string `json:"packageId" required:"true"`
}

func (a packageArgs) change(ctx context.Context, ws *workspace.Workspace, action project.PackageAction, version string) (reply, error) {
	path, err := located(ctx, ws, a.Project)
	if err != nil {
		return fail(err)
	}
	report, err := ws.Projects.Packages(ctx, path, project.PackageRequest{Action: action, Name: a.PackageID, Version: version})
	lines := each(report.Changes, func(c project.PackageChange) string {
		if c.After == nil {
			return fmt.Sprintf("%s no longer has %s.", c.Project, c.Before.Name)
		}
		return fmt.Sprintf("%s has %s %s.", c.Project, c.After.Name, c.After.Version)
	})
	message := strings.TrimSpace(cmp.Or(strings.Join(lines, "\n"), "No package has changed.") + " " + report.Note)
	return reply{Data: object{"success": true, "message": message, "output": project.Log(ctx).Tail(40)}}, err
}

func installPackage(ctx context.Context, ws *workspace.Workspace, a struct {
	packageArgs
	Version string `json:"version"`
}) (reply, error) {
	return a.change(ctx, ws, project.AddPackage, a.Version)
}

func updatePackage(ctx context.Context, ws *workspace.Workspace, a struct {
	packageArgs
	Version string `json:"version" required:"true"`
}) (reply, error) {
	return a.change(ctx, ws, project.UpdatePackage, a.Version)
}

func uninstallPackage(ctx context.Context, ws *workspace.Workspace, a packageArgs) (reply, error) {
	return a.change(ctx, ws, project.RemovePackage, "")
}
