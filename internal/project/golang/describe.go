package golang

import (
	"context"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

var (
	_ project.Marker         = (*Ecosystem)(nil)
	_ project.Describer      = (*Ecosystem)(nil)
	_ project.TestLister     = (*Ecosystem)(nil)
	_ project.Editor         = (*Ecosystem)(nil)
	_ project.PackageManager = (*Ecosystem)(nil)
	_ project.Sparer         = (*Ecosystem)(nil)
)

// Markers lets a new module, and a go.work with no code beside it, be found.
func (e *Ecosystem) Markers() []string { return []string{"go.mod", "go.work"} }

// Describe gives the go.work in a scope's folder as a solution, and its module with the build tags
// that its files name as the configurations.
func (e *Ecosystem) Describe(ctx context.Context, scope project.Scope) ([]project.Project, error) {
	var list []project.Project
	if path := filepath.Join(scope.Root, "go.work"); project.IsFile(path) {
		solution := project.Project{Name: filepath.Base(scope.Root), Path: scope.Root, File: path, Kind: project.KindSolution}
		if work, err := e.readWork(path); err != nil {
			solution.Partial = err.Error()
		} else {
			for _, use := range work.Use {
				solution.Members = append(solution.Members, filepath.Join(project.From(scope.Root, use.Path), "go.mod"))
			}
		}
		list = append(list, solution)
	}
	p := project.Project{Name: filepath.Base(scope.Root), Path: scope.Root, Kind: project.KindLibrary}
	if path := filepath.Join(scope.Root, "go.mod"); project.IsFile(path) {
		p.File = path
		if err := e.describeModule(&p); err != nil {
			p.Partial = err.Error()
		}
	} else if len(scope.Sources) == 0 {
		return list, nil
	}
	sources := scope.Sources
	if scope.Path != scope.Root {
		for _, whole := range e.ScopesOf(ctx, e, scope.Root) {
			if whole.Root == scope.Root {
				sources = slices.Concat(sources, whole.Sources)
			}
		}
	}
	err := e.describeSources(ctx, &p, sources)
	return append(list, p), err
}

func (e *Ecosystem) readWork(path string) (*modfile.WorkFile, error) {
	file, err := files.Load(e.Roots.Path(path))
	if err != nil {
		return nil, err
	}
	return modfile.ParseWork(file.Shown, []byte(file.Text), nil)
}

func (e *Ecosystem) readModule(path string) (*modfile.File, error) {
	file, err := files.Load(e.Roots.Path(path))
	if err != nil {
		return nil, err
	}
	return modfile.Parse(file.Shown, []byte(file.Text), nil)
}

func (e *Ecosystem) describeModule(p *project.Project) error {
	mod, err := e.readModule(p.File)
	if err != nil {
		return err
	}
	if mod.Module != nil {
		p.Name = mod.Module.Mod.Path
	}
	if mod.Go != nil {
		p.Properties = map[string]string{"go": mod.Go.Version}
	}
	local := e.workModules(p.Path)
	for _, replace := range mod.Replace {
		if replace.New.Version == "" {
			local[replace.Old.Path] = project.From(p.Path, replace.New.Path)
		}
	}
	for _, require := range mod.Require {
		pkg := project.Package{Name: require.Mod.Path, Version: require.Mod.Version}
		if require.Indirect {
			pkg.Group = project.Indirect
		}
		if dir, ok := local[pkg.Name]; ok {
			p.References = append(p.References, filepath.Join(dir, "go.mod"))
		} else {
			p.Packages = append(p.Packages, pkg)
		}
	}
	return nil
}

// workModules gives the folders, by module path, of the modules that share a go.work with dir's.
func (e *Ecosystem) workModules(dir string) map[string]string {
	modules := map[string]string{}
	top, found := project.Above(dir, "go.work")
	if !found || leftOutOfWork(dir) {
		return modules
	}
	if work, err := e.readWork(filepath.Join(top, "go.work")); err == nil {
		for _, use := range work.Use {
			m := moduleOf(project.From(top, use.Path))
			modules[m.path] = m.dir
		}
	}
	return modules
}

// describeSources adds what only the code tells. In a go.work, a module imports another without requiring it.
func (e *Ecosystem) describeSources(ctx context.Context, p *project.Project, sources []string) error {
	var mu sync.Mutex
	tags, siblings := map[string]bool{}, e.workModules(p.Path)
	err := files.ReadEach(ctx, sources, func(i int, raw []byte, _ error) {
		file, _ := parser.ParseFile(token.NewFileSet(), "", raw, parser.ImportsOnly|parser.SkipObjectResolution)
		own := tagsOf(string(raw))
		mu.Lock()
		defer mu.Unlock()
		for _, tag := range own {
			tags[tag] = true
		}
		if file.Name.Name == "main" && !e.IsTest(sources[i]) && inBuild(sources[i]) {
			p.Kind = project.KindProgram
		}
		for _, imported := range file.Imports {
			if dir := provider(siblings, imported.Path.Value); dir != "" && dir != p.Path {
				p.References = append(p.References, filepath.Join(dir, "go.mod"))
			}
		}
	})
	p.Configurations, p.References = slices.Sorted(maps.Keys(tags)), slices.Compact(slices.Sorted(slices.Values(p.References)))
	return err
}

// provider finds the folder of the module that a quoted import path is in, or "".
func provider(modules map[string]string, quoted string) string {
	for name := strings.Trim(quoted, "\"`"); name != "." && name != "/"; name = path.Dir(name) {
		if dir, ok := modules[name]; ok {
			return dir
		}
	}
	return ""
}

// ListTests lists the test functions, each with the build tags of its file.
func (e *Ecosystem) ListTests(ctx context.Context, scope project.Scope) (tests []project.Test, partial string, err error) {
	namer := &tester{Ecosystem: e}
	for _, path := range scope.TestFiles() {
		source := files.Text(path)
		_, declared := functions(source)
		tags := tagsOf(source)
		for _, d := range declared {
			if testFunc().MatchString(d.name) && d.name != "TestMain" {
				name, _ := namer.name(ctx, project.Case{Suite: filepath.Dir(path), Name: d.name})
				tests = append(tests, project.Test{Name: name, Place: text.Place{Path: e.Shown(path), Pos: text.Pos{Line: d.line}}, Categories: tags})
			}
		}
		if strings.Contains(source, "t.Run(") {
			partial = "subtests are known only once they run"
		}
	}
	return tests, partial, nil
}
