package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/live"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var projectsTool = dispatch.New(dispatch.Spec{
	Name: "projects", Group: "build", Effect: caller.Read,
	Doc: "List solutions and projects with their references, or their tests, packages or tasks.",
}, projects)

type projectsView string

func (projectsView) Enum() []string { return []string{"info", "tests", "packages", "tasks", "context"} }

type projectsArgs struct {
	Project string       `json:"project" doc:"Name or path"`
	Show    projectsView `json:"show" default:"info"`
}

// projectsResult has the list that Show names; for packages, that is Projects.
type projectsResult struct {
	Show     projectsView      `json:"show"`
	Active   project.Active    `json:"active,omitzero"`
	Projects []project.Project `json:"projects,omitzero"`
	Tests    []project.Test    `json:"tests,omitzero"`
	Tasks    []project.Task    `json:"tasks,omitzero"`
	Context  *live.Context     `json:"context,omitempty"` // of a document
	Partial  []string          `json:"partial,omitempty"`
	titles   map[string]string
}

func projects(ctx context.Context, ws *workspace.Workspace, a projectsArgs) (r projectsResult, err error) {
	r = projectsResult{Show: a.Show, titles: languageTitles(ws)}
	r.Active, _ = ws.Projects.Chosen() // status tells of a file that cannot be read
	if a.Show == "info" && live.KindOf(a.Project) != "" && project.IsFile(project.From(ws.Root, a.Project)) {
		r.Show = "context"
	}
	switch r.Show {
	case "context":
		if a.Project == "" {
			return r, errors.New("give project, the path of the document")
		}
		r.Context = new(live.Context)
		*r.Context, err = ws.Live.ContextOf(ctx, a.Project)
	case "tests":
		r.Tests, r.Partial, err = ws.Projects.ListTests(ctx, a.Project)
	case "tasks":
		err = r.findTasks(ctx, ws, a.Project)
	default:
		r.Projects, err = ws.Projects.Projects(ctx, a.Project)
	}
	return r, err
}

func (r *projectsResult) findTasks(ctx context.Context, ws *workspace.Workspace, name string) error {
	var tasks []project.Task
	var err error
	if name == "" {
		own, ownErr := ws.Consoles.Tasks(ctx)
		tasks, err = ws.Projects.Tasks(ctx)
		tasks, err = append(own, tasks...), cmp.Or(ownErr, err)
	} else if tasks, err = ws.Projects.TasksOf(ctx, name); err != nil && tasks == nil {
		return err
	}
	if err != nil {
		r.Partial = []string{err.Error()}
	}
	r.Tasks = []project.Task{}
	for _, t := range tasks {
		t.Dir, t.File = ws.Projects.Shown(t.Dir), ws.Projects.Shown(t.File)
		r.Tasks = append(r.Tasks, t)
	}
	return nil
}

func languageTitles(ws *workspace.Workspace) map[string]string {
	titles := map[string]string{}
	for _, l := range ws.Backends.Table().Languages() {
		titles[l.Name] = l.Title
	}
	return titles
}

func (r projectsResult) Word(w *dispatch.Answer) {
	const narrow = "name a project, or raise budget"
	head := func(n int, noun string) {
		w.Line("%s.", text.Count(n, noun))
		for _, gap := range r.Partial {
			w.Line("Partial: %s.", strings.TrimSuffix(gap, "."))
		}
	}
	switch c := r.Context; r.Show {
	case "context":
		if c.Project == "" {
			w.Line("%s is in no project.", c.Path)
			return
		}
		w.Line("%s belongs to %s, as %s.", c.Path, c.Project, c.Relative)
		w.Line("Programs that can host it: %s", cmp.Or(text.Some(c.Hosts, 10), "none"))
	case "tests":
		head(len(r.Tests), "test")
		w.List(len(r.Tests), "test", narrow, r.wordTest)
	case "tasks":
		head(len(r.Tasks), "task")
		w.List(len(r.Tasks), "task", narrow, func(i int) string {
			t := r.Tasks[i]
			line := fmt.Sprintf(" %s: %s", t.Name, text.Clip(strings.Join(t.Command, " "), 200))
			return underHeading(t.File, i == 0 || r.Tasks[i-1].File != t.File, line)
		})
	case "packages":
		var lines []string
		for _, p := range r.Projects {
			for i, pkg := range p.Packages {
				lines = append(lines, underHeading(p.Name+" "+cmp.Or(p.File, p.Path), i == 0, " "+wordPackage(pkg)))
			}
			if p.Partial != "" {
				r.Partial = append(r.Partial, p.Partial)
			}
		}
		head(len(lines), "package")
		w.List(len(lines), "package", narrow, func(i int) string { return lines[i] })
	default:
		count := len(slices.DeleteFunc(slices.Clone(r.Projects), func(p project.Project) bool { return p.Kind == project.KindSolution }))
		line := text.Count(count, "project")
		if solutions := len(r.Projects) - count; solutions > 0 {
			line += " and " + text.Count(solutions, "solution")
		}
		w.Line("%s", strings.TrimSpace(line+". "+wordActive(r.Active)))
		const inDetail = 3
		wordProjects(w, r.Projects, r.titles, count <= inDetail)
	}
}

func underHeading(heading string, first bool, line string) string {
	if first {
		return heading + "\n" + line
	}
	return line
}

func (r projectsResult) wordTest(i int) string {
	t := r.Tests[i]
	// The heading has the file with which some names start.
	name := t.Name
	for _, joint := range []string{"::", "#"} {
		name = strings.TrimPrefix(name, t.Path+joint)
	}
	line := fmt.Sprintf(" %d %s", t.Line, name)
	if len(t.Categories) > 0 {
		line += " [" + strings.Join(t.Categories, ", ") + "]"
	}
	return underHeading(t.Path, i == 0 || r.Tests[i-1].Path != t.Path, line)
}

// wordProjects gives each project a line, and with detail, a second for its properties.
func wordProjects(w *dispatch.Answer, list []project.Project, titles map[string]string, detail bool) {
	w.List(len(list), "project", "name one, or raise budget", func(i int) string {
		p := list[i]
		parts := []string{fmt.Sprintf("%s (%s %s) %s", p.Name, titles[p.Language], p.Kind, cmp.Or(p.File, p.Path))}
		add := func(label string, items []string) {
			if len(items) > 0 {
				parts = append(parts, label+" "+text.Some(items, 20))
			}
		}
		add("has", p.Members)
		add("uses", p.References)
		if len(p.Packages) > 0 {
			parts = append(parts, text.Count(len(p.Packages), "package"))
		}
		lines := []string{strings.Join(parts, "; ")}
		if parts = nil; detail || p.Kind == project.KindSolution {
			add("configurations", p.Configurations)
			add("platforms", p.Platforms)
			for _, key := range slices.Sorted(maps.Keys(p.Properties)) {
				if p.Properties[key] != "" {
					parts = append(parts, key+" "+p.Properties[key])
				}
			}
		}
		if parts != nil {
			lines = append(lines, strings.Join(parts, "; "))
		}
		if p.Partial != "" {
			lines = append(lines, "Partial: "+p.Partial)
		}
		return strings.Join(lines, "\n  ")
	})
}
