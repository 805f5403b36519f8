package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var packagesTool = dispatch.New(dispatch.Spec{
	Name: "packages", Group: "build", Effect: caller.Build, Job: true,
	Doc: "Search, add, update or remove a dependency with the project's package manager.",
}, packages)

type packagesArgs struct {
	Action  project.PackageAction `json:"action" required:"true"`
	Name    string                `json:"name"`
	Version string                `json:"version"`
	Project string                `json:"project"`
	Dev     bool                  `json:"dev"`
}

type packagesResult struct {
	Action project.PackageAction `json:"action"`
	project.PackageReport
	name string
}

func packages(ctx context.Context, ws *workspace.Workspace, a packagesArgs) (packagesResult, error) {
	report, err := ws.Projects.Packages(ctx, a.Project, project.PackageRequest{Action: a.Action, Name: a.Name, Version: a.Version, Dev: a.Dev})
	return packagesResult{a.Action, report, a.Name}, err
}

func (r packagesResult) Word(w *dispatch.Answer) {
	if r.Action == project.SearchPackages {
		w.Line("%s for %q.", text.Count(len(r.Found), "package"), r.name)
		w.List(len(r.Found), "package", "raise budget", func(i int) string { return wordPackage(r.Found[i]) })
		return
	}
	switch {
	case r.Edit.ID != "" && len(r.Changes) == 0:
		w.Line("Applied %s (%s).", r.Edit.ID, fileChanges(r.Edit.Files, 6))
	case r.Edit.ID != "":
		w.Line("Changed %s as %s (%s).", text.Count(len(r.Changes), "package"), r.Edit.ID, fileChanges(r.Edit.Files, 6))
	case len(r.Changes) > 0:
		w.Line("Changed %s; no file of the project needed to change.", text.Count(len(r.Changes), "installed package"))
	default:
		w.Line("The package manager found nothing to change in the project.")
	}
	if r.Note != "" {
		w.Line("%s", r.Note)
	}
	changes := slices.Clone(r.Changes)
	aside := func(c project.PackageChange) string { // the one that was asked for comes first
		return fmt.Sprint(!strings.EqualFold(cmp.Or(c.After, c.Before).Name, r.name))
	}
	slices.SortStableFunc(changes, func(a, b project.PackageChange) int { return cmp.Compare(aside(a), aside(b)) })
	w.List(len(changes), "package", "projects show=packages", func(i int) string {
		switch c := changes[i]; {
		case c.Before == nil:
			return fmt.Sprintf("%s: added %s", c.Project, wordPackage(*c.After))
		case c.After == nil:
			return fmt.Sprintf("%s: removed %s", c.Project, wordPackage(*c.Before))
		default:
			return fmt.Sprintf("%s: %s, was %s", c.Project, wordPackage(*c.After), strings.TrimSpace(strings.TrimPrefix(wordPackage(*c.Before), c.Before.Name)))
		}
	})
}

// wordPackage gives "name >=1.0 (1.2 installed, dev)  description".
func wordPackage(p project.Package) string {
	var notes []string
	if p.Installed != "" {
		notes = append(notes, p.Installed+" installed")
	}
	if p.Group != "" {
		notes = append(notes, p.Group)
	}
	line := strings.TrimSpace(p.Name + " " + p.Version)
	if notes != nil {
		line += " (" + strings.Join(notes, ", ") + ")"
	}
	return strings.TrimSpace(line + "  " + text.Clip(strings.Join(strings.Fields(p.Description), " "), 120))
}
