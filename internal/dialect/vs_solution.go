package dialect

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/workspace"
)

func solutionTools() []*dispatch.Tool {
	return slices.Concat(group("Solution",
		tool("solution_open", caller.Write, "Make a solution, a project file or a folder what the other tools are about.", solutionOpen, quiet),
		tool("solution_close", caller.Write, "Close the solution and its documents.", solutionClose, quiet),
		tool("solution_info", caller.Read, "Show the solution, its projects and the startup project.", solutionInfo),
	), group("Project",
		tool("project_list", caller.Read, "List the projects, of every language.", projectList),
		tool("project_info", caller.Read, "Show a project's properties and references, and the files in its folder.", projectInfo),
	), group("SolutionExplorer",
		tool("solution_add_project", caller.Write, "Add an existing project to the solution.", addProject, slow),
		tool("solution_remove_project", caller.Write, "Take a project out of the solution. Its files stay.", removeProject, slow),
		tool("project_add_file", caller.Write, "Have a project build an existing file.", addFile, slow),
		tool("project_remove_file", caller.Write, "Take a file out of a project's build. It stays on disk.", removeFile, slow),
		tool("project_add_reference", caller.Write, "Let one project use another.", addReference, slow),
		tool("project_remove_reference", caller.Write, "Remove a project's reference to another project or to a package.", removeReference, slow),
	))
}

// solution is what the tools are about: the chosen one, or else the only one, or else the workspace.
type solution struct {
	path     string            // absolute
	all      []project.Project // with solutions
	projects []project.Project
}

func solutionOf(ctx context.Context, ws *workspace.Workspace) (s solution, err error) {
	if s.path = ws.Projects.Solution(ctx); s.path == "" && ws.Documents.Shut() {
		return s, errors.New("no solution is open. solution_open opens one")
	}
	if s.all, err = ws.Projects.Projects(ctx, ""); err != nil {
		return s, err
	}
	s.projects = only(s.all, func(p project.Project) bool { return p.Kind != project.KindSolution })
	if gatherers := only(s.all, func(p project.Project) bool { return p.Kind == project.KindSolution }); len(gatherers) == 1 {
		s.path = cmp.Or(s.path, fileOf(ws, gatherers[0]))
	}
	s.path = cmp.Or(s.path, ws.Root)
	return s, nil
}

func fileOf(ws *workspace.Workspace, p project.Project) string {
	return absolute(ws, cmp.Or(p.File, p.Path))
}

// projectNamed finds a project by its name in any letter case, or by its path.
func projectNamed(ctx context.Context, ws *workspace.Workspace, name string) (project.Project, error) {
	s, _ := solutionOf(ctx, ws) // the name may yet be known outside it
	if named := only(s.projects, func(p project.Project) bool { return strings.EqualFold(p.Name, name) }); len(named) == 1 {
		return named[0], nil
	}
	found, err := ws.Projects.Projects(ctx, name)
	if err != nil {
		return project.Project{}, err
	}
	found = only(found, func(p project.Project) bool { return p.Kind != project.KindSolution })
	if named := only(found, func(p project.Project) bool {
		return strings.EqualFold(p.Name, name) || fileOf(ws, p) == absolute(ws, name)
	}); len(named) == 1 {
		return named[0], nil
	} else if len(found) != 1 {
		return project.Project{}, errors.New(name + " is not one project. project_list names them")
	}
	return found[0], nil
}

// located gives the path of a named project, as the services take it; or "" for no name.
func located(ctx context.Context, ws *workspace.Workspace, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	p, err := projectNamed(ctx, ws, name)
	return fileOf(ws, p), err
}

func solutionOpen(ctx context.Context, ws *workspace.Workspace, a struct {
	Path string `json:"path" required:"true"`
}) (reply, error) {
	active, err := ws.Projects.Configure(ctx, project.SetOpen, a.Path)
	if err != nil {
		return fail(err)
	}
	ws.Documents.SetShut(false)
	return say("Opened %s.", absolute(ws, active.Solution))
}

type saveArg struct {
	Save bool `json:"save" default:"true" doc:"Has no effect, since no text is ever unsaved"`
}

func solutionClose(ctx context.Context, ws *workspace.Workspace, _ saveArg) (reply, error) {
	if _, err := ws.Projects.Configure(ctx, project.SetClose, ""); err != nil {
		return fail(err)
	}
	ws.Documents.SetShut(true)
	_, err := closeDocuments(ctx, ws, none{})
	return reply{Text: "Closed the solution and its documents."}, err
}

func describeProject(ws *workspace.Workspace, p project.Project) object {
	kind := string(p.Kind)
	if language := ws.Backends.Table().Language[p.Language]; language != nil {
		kind = language.Title + " " + kind
	}
	fields := object{"name": p.Name, "kind": kind, "fileName": fileOf(ws, p), "fullName": fileOf(ws, p), "uniqueName": cmp.Or(p.File, p.Path)}
	return with(fields, "partial", p.Partial)
}

func (s solution) described(ws *workspace.Workspace) []object {
	return each(s.projects, func(p project.Project) object { return describeProject(ws, p) })
}

func solutionInfo(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	s, err := solutionOf(ctx, ws)
	if err != nil {
		return fail(err)
	}
	startup := ws.Projects.Active().Startup
	if programs := only(s.projects, func(p project.Project) bool { return p.Kind == project.KindProgram }); len(programs) == 1 {
		startup = cmp.Or(startup, programs[0].Name)
	}
	return data(object{
		"fullName": s.path, "fileName": filepath.Base(s.path), "projectCount": len(s.projects), "projects": s.described(ws),
		"isOpen": true, "startupProject": orNull(startup),
	})
}

func projectList(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	s, err := solutionOf(ctx, ws)
	if err != nil {
		return fail(err)
	}
	return data(object{"projects": s.described(ws)})
}

type nameArg struct {
	Name string `json:"name" required:"true" doc:"Of a project"`
}

func projectInfo(ctx context.Context, ws *workspace.Workspace, a nameArg) (reply, error) {
	p, err := projectNamed(ctx, ws, a.Name)
	if err != nil {
		return fail(err)
	}
	all, _ := ws.Projects.Projects(ctx, ".") // then references keep their paths
	references := each(p.References, func(path string) string {
		if at := slices.IndexFunc(all, func(other project.Project) bool { return cmp.Or(other.File, other.Path) == path }); at >= 0 {
			return all[at].Name
		}
		return path
	})
	dir, info, properties := absolute(ws, p.Path), describeProject(ws, p), map[string]string{"language": p.Language}
	maps.Copy(properties, p.Properties)
	language := ws.Backends.Table().Language[p.Language]
	own := only(ws.Files.Under(dir), func(file string) bool {
		return (language == nil || !language.IsOutside(dir, file)) && !slices.ContainsFunc(all, func(other project.Project) bool {
			inner := absolute(ws, other.Path)
			return len(inner) > len(dir) && roots.Within(inner, file)
		})
	})
	info["properties"], info["references"] = properties, append(references, each(p.Packages, func(k project.Package) string { return k.Name })...)
	info["items"] = each(own, func(file string) object {
		return object{"name": filepath.Base(file), "path": project.Slashed(dir, file), "filePath": file, "kind": "file"}
	})
	return data(info)
}

// editProject changes a named project, or with no name, the solution.
func editProject(ctx context.Context, ws *workspace.Workspace, name string, action project.EditAction, item string) (reply, error) {
	path, err := located(ctx, ws, name)
	if err != nil {
		return fail(err)
	}
	edited, err := ws.Projects.EditProject(ctx, path, project.EditRequest{Action: action, Item: item})
	r, err := changed(edited.Outcome, err)
	r.Text = strings.TrimSpace(r.Text + " " + edited.Note)
	return r, err
}

// existing finds a path from the workspace or from a folder. The native edit would create what is missing.
func existing(ctx context.Context, ws *workspace.Workspace, dir, name string) (string, error) {
	var failure error
	for _, candidate := range []string{name, project.From(dir, name)} {
		path, err := ws.Roots.Own(ctx, candidate)
		if err == nil && (project.IsFile(path.Abs) || len(ws.Files.Under(path.Abs)) > 0) {
			return path.Abs, nil
		}
		failure = cmp.Or(failure, err)
	}
	return "", cmp.Or(failure, errors.New("there is no file "+name))
}

func addProject(ctx context.Context, ws *workspace.Workspace, a struct {
	ProjectPath string `json:"projectPath" required:"true"`
}) (reply, error) {
	path, err := existing(ctx, ws, filepath.Dir(cmp.Or(ws.Projects.Solution(ctx), filepath.Join(ws.Root, "-"))), a.ProjectPath)
	if err != nil {
		return fail(err)
	}
	return editProject(ctx, ws, "", project.AddProject, path)
}

func removeProject(ctx context.Context, ws *workspace.Workspace, a nameArg) (reply, error) {
	path, err := located(ctx, ws, a.Name)
	if err != nil {
		return fail(err)
	}
	return editProject(ctx, ws, "", project.RemoveProject, path)
}

type projectArg struct {
	Project string `json:"project" required:"true" doc:"Its name"`
}

type projectFileArgs struct {
	projectArg
	FilePath string `json:"filePath" required:"true"`
}

func addFile(ctx context.Context, ws *workspace.Workspace, a projectFileArgs) (reply, error) {
	p, err := projectNamed(ctx, ws, a.Project)
	if err != nil {
		return fail(err)
	}
	path, err := existing(ctx, ws, absolute(ws, p.Path), a.FilePath)
	if err != nil {
		return fail(err)
	}
	return editProject(ctx, ws, a.Project, project.AddFile, path)
}

func removeFile(ctx context.Context, ws *workspace.Workspace, a projectFileArgs) (reply, error) {
	return editProject(ctx, ws, a.Project, project.RemoveFile, a.FilePath)
}

func addReference(ctx context.Context, ws *workspace.Workspace, a struct {
	projectArg
	ReferencedProject string `json:"referencedProject" required:"true"`
}) (reply, error) {
	path, err := located(ctx, ws, a.ReferencedProject)
	if err != nil {
		return fail(err)
	}
	return editProject(ctx, ws, a.Project, project.AddReference, path)
}

func removeReference(ctx context.Context, ws *workspace.Workspace, a struct {
	projectArg
	ReferenceName string `json:"referenceName" required:"true"`
}) (reply, error) {
	p, err := projectNamed(ctx, ws, a.Project)
	if err != nil {
		return fail(err)
	}
	path, err := located(ctx, ws, a.ReferenceName)
	if err == nil {
		return editProject(ctx, ws, a.Project, project.RemoveReference, path)
	} else if !slices.ContainsFunc(p.Packages, func(k project.Package) bool { return strings.EqualFold(k.Name, a.ReferenceName) }) {
		return fail(err)
	} else if err := dispatch.Require(ws, caller.From(ctx), "removing a package", caller.Build); err != nil {
		return fail(err)
	}
	_, err = ws.Projects.Packages(ctx, fileOf(ws, p), project.PackageRequest{Action: project.RemovePackage, Name: a.ReferenceName})
	return reply{Text: "Removed the package " + a.ReferenceName + "."}, err
}
