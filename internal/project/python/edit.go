package python

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/tomldoc"
)

// EditProject changes the members of a workspace, or a project's dependency on another, as uv writes them.
func (e *Ecosystem) EditProject(_ context.Context, scope project.Scope, r project.EditRequest) (project.EditPlan, error) {
	dir, file := project.FolderOf(r.Item, manifestFile), filepath.Join(scope.Root, manifestFile)
	top, m := e.workspaceOf(scope.Root)
	switch r.Action {
	case project.AddFile:
		return project.NewFile(r.Item, ""), nil
	case project.RemoveFile:
		return project.EditPlan{}, project.ErrUnsupported
	case project.AddProject, project.RemoveProject:
		return editMembers(top, m, dir, r.Action == project.AddProject)
	}
	used, err := readManifest(dir)
	name := used.Project.Name
	if err != nil || name == "" || dir == scope.Root {
		return project.EditPlan{}, cmp.Or(err, fmt.Errorf("%s is no other project with a name in %s", e.Shown(dir), manifestFile))
	}
	content, source := files.Text(file), "{ workspace = true }"
	if !slices.Contains(members(top, m), dir) {
		source = "{ path = " + tomldoc.Quote(project.Slashed(scope.Root, dir)) + ", editable = true }"
	}
	if r.Action == project.RemoveReference {
		if content, err = tomldoc.Drop(content, "project", "dependencies", isFor(name)); err == nil {
			content, err = tomldoc.Delete(content, "tool.uv.sources", name)
		}
	} else if content, err = tomldoc.Put(content, "project", "dependencies", name, isFor(name)); err == nil {
		content, err = tomldoc.Set(content, "tool.uv.sources", name, source)
	}
	return project.EditPlan{Files: map[string]string{file: content}, Note: "`uv sync` updates the environment."}, err
}

func editMembers(top string, m manifest, dir string, add bool) (plan project.EditPlan, err error) {
	plan.Files = map[string]string{}
	if add && !project.IsFile(dir, manifestFile) {
		plan.Files[filepath.Join(dir, manifestFile)] = "[project]\nname = " + tomldoc.Quote(normal(filepath.Base(dir))) + "\nversion = \"0.1.0\"\ndependencies = []\n"
	}
	if dir == top {
		return plan, nil
	}
	const table = "tool.uv.workspace"
	file, member := filepath.Join(top, manifestFile), project.Slashed(top, dir)
	same := func(entry string) bool { return project.From(top, entry) == dir }
	globbed := m.Tool.UV != nil && slices.ContainsFunc(m.Tool.UV.Workspace.Members, func(pattern string) bool { return !same(pattern) && matches(top, pattern, dir) })
	from, to := "exclude", "members"
	if !add {
		from, to = to, from
	}
	content, err := tomldoc.Drop(files.Text(file), table, from, same)
	if err == nil && add != globbed {
		content, err = tomldoc.Put(content, table, to, member, same)
	}
	plan.Files[file] = content
	return plan, err
}
