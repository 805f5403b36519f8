package dotnet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/dotnet/msbuild"
)

// EditProject changes the text of solution and project files. The dotnet command would lay them out anew.
func (e *Ecosystem) EditProject(ctx context.Context, scope project.Scope, r project.EditRequest) (project.EditPlan, error) {
	c := e.reader(ctx).Change()
	if r.Action == project.AddProject || r.Action == project.RemoveProject {
		err := e.editSolution(ctx, c, scope, r)
		return c.Plan(), err
	}
	p, err := e.only(ctx, scope)
	isFile := r.Action == project.AddFile || r.Action == project.RemoveFile
	if own := e.around(r.Item); err != nil && isFile && len(own) == 1 {
		p, err = c.Project(own[0])
	}
	if err != nil {
		return project.EditPlan{}, err
	}
	switch r.Action {
	case project.AddFile:
		if !project.IsFile(r.Item) {
			c.Files[r.Item] = ""
		}
		err = c.AddFile(p.Path, r.Item)
	case project.RemoveFile:
		err = c.RemoveFile(p.Path, r.Item)
	case project.AddReference:
		err = c.AddReference(p.Path, projectFile(r.Item))
	default:
		err = c.RemoveReference(p.Path, projectFile(r.Item))
	}
	return c.Plan(), err
}

// projectFile gives the project that a file or folder stands for. It need not exist.
func projectFile(item string) string {
	if msbuild.IsProject(item) {
		return item
	}
	if own := filesIn(item, msbuild.IsProject); len(own) > 0 {
		return own[0]
	}
	return filepath.Join(item, filepath.Base(item)+".csproj")
}

func (e *Ecosystem) editSolution(ctx context.Context, c *msbuild.Change, scope project.Scope, r project.EditRequest) error {
	path, solutions := projectFile(r.Item), solutionsIn(scope.Root)
	switch {
	case msbuild.IsSolution(scope.File):
		solutions = []string{scope.File}
	case len(solutions) > 1:
		return errors.New("there are several solutions. Give one as project")
	case len(solutions) == 0 && r.Action == project.RemoveProject:
		return fmt.Errorf("%s is in no solution", e.Shown(path))
	case len(solutions) == 0:
		created, err := e.generate(ctx, c, scope.Root, "sln", "--name="+filepath.Base(scope.Root))
		if solutions = created; err != nil {
			return err
		}
	}
	if r.Action == project.RemoveProject {
		return c.RemoveProject(solutions[0], path)
	}
	if !project.IsFile(path) {
		template := cmp.Or(r.Template, "classlib")
		if strings.HasPrefix(template, "-") {
			return fmt.Errorf("%.60q is no template. `dotnet new list` names them", template)
		}
		language := map[string]string{".csproj": "C#", ".fsproj": "F#", ".vbproj": "VB"}[msbuild.Ext(path)]
		if _, err := e.generate(ctx, c, filepath.Dir(path), template, "--name="+msbuild.Name(path), "--language="+language, "--no-restore"); err != nil {
			return err
		}
	}
	return c.AddProject(solutions[0], path)
}

// generate has a template written elsewhere, and adds to a change those of its files that dir lacks.
func (e *Ecosystem) generate(ctx context.Context, c *msbuild.Change, dir string, args ...string) (created []string, _ error) {
	scratch, err := e.Scratch("template")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	spec, err := e.command(ctx, e.Roots.Workspace, append([]string{"new"}, append(args, "--output", scratch, "--no-update-check")...)...)
	if err == nil {
		err = project.Must(ctx, spec)
	}
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(os.DirFS(scratch), ".", func(name string, entry fs.DirEntry, err error) error {
		from, to := filepath.Join(scratch, name), filepath.Join(dir, name)
		if err != nil || entry.IsDir() || project.IsFile(to) {
			return err
		}
		raw, err := os.ReadFile(from)
		c.Files[to], created = cmp.Or(files.Text(from), string(raw)), append(created, to)
		return err
	})
	return created, err
}
