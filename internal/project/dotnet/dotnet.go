// Package dotnet builds, tests and launches .NET solutions with the dotnet command.
package dotnet

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/dotnet/msbuild"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// Ecosystem is .NET. A scope is a solution's folder with its projects, or a project that none has.
type Ecosystem struct {
	project.Host
	daemons proc.Daemons // MSBuild's nodes and the compiler's server
}

// Language gives the row of C#. Projects in F# and Visual Basic are built too.
func (e *Ecosystem) Language() *backend.Language { return e.Backends.Table().Language["csharp"] }

// Markers names solutions and projects.
func (e *Ecosystem) Markers() []string {
	return []string{"*.sln", "*.slnx", "*.slnf", "*.csproj", "*.fsproj", "*.vbproj"}
}

func filesIn(dir string, fits func(string) bool) []string {
	entries, _ := os.ReadDir(dir)
	var found []string
	for _, entry := range entries {
		if !entry.IsDir() && fits(entry.Name()) {
			found = append(found, filepath.Join(dir, entry.Name()))
		}
	}
	return found
}

// Root gives the folder of the nearest solution that names the project around dir, or else the project's.
func (e *Ecosystem) Root(dir, top string) (root string, declared bool) {
	var own []string
	for at, below := dir, ""; roots.Within(top, at) && at != below; at, below = filepath.Dir(at), at {
		if own == nil {
			root, own = at, filesIn(at, msbuild.IsProject)
			if name := filepath.Base(below); own != nil && (name == "bin" || name == "obj") {
				return "", false
			}
		}
		for _, solution := range filesIn(at, msbuild.IsSolution) {
			if own == nil && at == dir || own != nil && e.names(solution, own) {
				return at, true
			}
		}
	}
	if own == nil {
		return top, false
	}
	return root, true
}

// names goes by the text, which is far quicker than resolving each member for each folder of sources.
func (e *Ecosystem) names(solution string, projects []string) bool {
	content := strings.ToLower(strings.NewReplacer(`\\`, "/", `\`, "/", "&amp;", "&").Replace(files.Text(solution)))
	return slices.ContainsFunc(projects, func(path string) bool {
		return filepath.Dir(path) == filepath.Dir(solution) || strings.Contains(content, strings.ToLower(project.Slashed(filepath.Dir(solution), path)))
	})
}

var testName = text.NewPattern(`(Tests?|Specs?|Fixture)\.cs$|(^|[./])(Unit|Integration)?Tests?/[^/]*$`)

// IsTest goes by the file's name and its folder's.
func (e *Ecosystem) IsTest(path string) bool {
	return testName().MatchString(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path)) && e.around(path) != nil
}

func (e *Ecosystem) reader(ctx context.Context) *msbuild.Reader {
	return &msbuild.Reader{Shown: e.Shown, Open: func(name string) (string, error) {
		path, err := e.Roots.Own(ctx, name)
		if err != nil {
			return "", err
		}
		f, err := files.Load(path)
		if err != nil {
			return "", err
		}
		return f.Text, nil
	}}
}

// around gives the projects in the nearest folder, at or above a path, that has any.
func (e *Ecosystem) around(path string) []string {
	for below := ""; path != below && below != e.Roots.Workspace; path, below = filepath.Dir(path), path {
		if found := filesIn(path, msbuild.IsProject); found != nil {
			return found
		}
	}
	return nil
}

// targets gives the files that MSBuild is given for a scope. There is none for files in no project.
func (e *Ecosystem) targets(scope project.Scope) ([]string, error) {
	if msbuild.IsProject(scope.File) || msbuild.IsSolution(scope.File) {
		return []string{scope.File}, nil
	}
	solutions := solutionsIn(scope.Root)
	switch {
	case scope.Path == scope.Root && len(solutions) > 1:
		var shown []string
		for _, path := range solutions {
			shown = append(shown, e.Shown(path))
		}
		return nil, fmt.Errorf("there are several solutions: %s. Give one as project, or open one with configure", text.Some(shown, 10))
	case scope.Path == scope.Root && len(solutions) == 1:
		return solutions, nil
	}
	if own := filesIn(scope.Path, msbuild.IsProject); own != nil {
		return own, nil
	}
	below := slices.DeleteFunc(slices.Clone(files.Below(e.Files.Matching("*.csproj", "*.fsproj", "*.vbproj"), scope.Path)), func(path string) bool {
		root, _ := e.Root(filepath.Dir(path), scope.Root)
		return root != scope.Root
	})
	if len(below) > 0 {
		return below, nil
	}
	return e.around(scope.Path), nil
}

// solutionsIn leaves out filters, and a .sln beside the .slnx that it was migrated to.
func solutionsIn(dir string) []string {
	all := filesIn(dir, msbuild.IsSolution)
	return slices.DeleteFunc(slices.Clone(all), func(path string) bool { return msbuild.Ext(path) == ".slnf" || slices.Contains(all, path+"x") })
}

// projectsIn reads some projects, and the members of some solutions. It passes over what cannot be read.
func projectsIn(r *msbuild.Reader, targets []string) []*msbuild.Project {
	var all []*msbuild.Project
	for _, target := range targets {
		paths := []string{target}
		if msbuild.IsSolution(target) {
			paths = membersOf(r, target)
		}
		for _, path := range paths {
			if p, err := r.Project(path); err == nil && !slices.Contains(all, p) {
				all = append(all, p)
			}
		}
	}
	return all
}

func membersOf(r *msbuild.Reader, solution string) (paths []string) {
	if s, err := r.Solution(solution); err == nil {
		for _, m := range s.Members {
			paths = append(paths, m.Path)
		}
	}
	return paths
}

// projects is projectsIn for a scope, with all its solutions.
func (e *Ecosystem) projects(ctx context.Context, scope project.Scope) []*msbuild.Project {
	targets, err := e.targets(scope)
	if err != nil {
		targets = solutionsIn(scope.Root)
	}
	return projectsIn(e.reader(ctx), targets)
}

// only gives the one project that a change to a scope is for.
func (e *Ecosystem) only(ctx context.Context, scope project.Scope) (*msbuild.Project, error) {
	all := e.projects(ctx, scope)
	if len(all) == 1 {
		return all[0], nil
	}
	if targets, _ := e.targets(scope); len(targets) == 1 && msbuild.IsProject(targets[0]) {
		return e.reader(ctx).Project(targets[0])
	}
	var names []string
	for _, p := range all {
		names = append(names, msbuild.Name(p.Path))
	}
	if names == nil {
		return nil, fmt.Errorf("there is no project file in %s. `project_edit action=add_project` makes one", e.Shown(scope.Dir()))
	}
	return nil, fmt.Errorf("there are %d projects to choose from. Repeat with one as project: %s", len(names), text.Some(names, 20))
}
