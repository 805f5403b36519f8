package python

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

var (
	mainGuard      = text.NewPattern(`(?m)^if +\(?(__name__ *== *["']__main__["']|["']__main__["'] *== *__name__)`)
	shebang        = text.NewPattern(`^#!.*python`)
	relativeImport = text.NewPattern(`(?m)^\s*from +\.`)
	moduleName     = text.NewPattern(`^[\pL_][\pL\pN_]*(\.[\pL_][\pL\pN_]*)*$`)
)

// Programs takes a script, a folder with __main__.py or a module. With no name, it finds the
// scripts that test for __main__.
func (e *Ecosystem) Programs(ctx context.Context, scopes []project.Scope, r project.LaunchRequest) ([]project.Candidate, error) {
	switch {
	case r.Program == "":
		return e.mains(scopes, r.Near), nil
	case filepath.IsAbs(r.Program):
		file := r.Program
		if !project.IsFile(file) {
			file = filepath.Join(file, "__main__.py")
		}
		if project.IsFile(file) && (filepath.Ext(file) == ".py" || shebang().MatchString(files.Text(file))) {
			return []project.Candidate{e.script(e.ScopeOfFile(ctx, e, file).Root, file)}, nil
		}
	case moduleName().MatchString(r.Program):
		return e.modules(ctx, scopes, r.Program), nil
	}
	return nil, nil
}

// mains lists the scripts that test for __main__. Where there is none, any script can be run: the
// only one, or the one that the call is about.
func (e *Ecosystem) mains(scopes []project.Scope, near string) []project.Candidate {
	var guarded, plain []project.Candidate
	for _, scope := range scopes {
		for _, file := range scope.Sources {
			switch name := filepath.Base(file); {
			case e.IsTest(file) || filepath.Ext(name) != ".py" || name == "setup.py" || name == "conftest.py":
			case name == "__main__.py" || mainGuard().MatchString(files.Text(file)):
				guarded = append(guarded, e.script(scope.Root, file))
			case !isPackage(filepath.Dir(file)) && (file == near || len(scope.Sources) == 1):
				plain = append(plain, e.script(scope.Root, file))
			}
		}
	}
	if len(guarded) > 0 {
		return guarded
	}
	return plain
}

// script runs a file. One that works only as a part of its package is run as a module.
func (e *Ecosystem) script(root, file string) project.Candidate {
	prepare := func(ctx context.Context, cwd string) (project.Launch, error) {
		launch, err := e.launch(ctx, filepath.Dir(file), cmp.Or(cwd, root))
		base, module := importName(file)
		if isPackage(filepath.Dir(file)) && moduleName().MatchString(module) &&
			(filepath.Base(file) == "__main__.py" || relativeImport().MatchString(files.Text(file))) {
			return asModule(launch, base, module), err
		}
		launch.Program = file
		return launch, err
	}
	return project.Candidate{Name: e.Shown(file), Path: file, Root: root, Prepare: prepare}
}

// importName gives the name by which a file is imported, and the folder that it is imported from.
func importName(file string) (base, module string) {
	base, module = filepath.Dir(file), strings.TrimSuffix(filepath.Base(file), ".py")
	for isPackage(base) && base != filepath.Dir(base) {
		base, module = filepath.Dir(base), filepath.Base(base)+"."+module
	}
	return base, strings.TrimSuffix(module, ".__main__")
}

func asModule(launch project.Launch, base, module string) project.Launch {
	launch.Module = module
	if base != "" && base != launch.Dir {
		if path := launch.Env.Get("PYTHONPATH"); path != "" {
			base += string(os.PathListSeparator) + path
		}
		launch.Env = launch.Env.With("PYTHONPATH=" + base)
	}
	return launch
}

// isInstalled prints True if a top-level module can be found. It imports nothing of it.
const isInstalled = "import sys, importlib.util as u; print(u.find_spec(sys.argv[1]) is not None)"

// modules finds a module among the projects' files, or else among those that one has installed.
func (e *Ecosystem) modules(ctx context.Context, scopes []project.Scope, module string) []project.Candidate {
	candidate := func(name, root, base, file string) project.Candidate {
		return project.Candidate{Name: name, Path: file, Root: root, Prepare: func(ctx context.Context, cwd string) (project.Launch, error) {
			launch, err := e.launch(ctx, root, cmp.Or(cwd, root))
			return asModule(launch, base, module), err
		}}
	}
	var found []project.Candidate
	for _, scope := range scopes {
		for _, base := range []string{scope.Root, filepath.Join(scope.Root, "src")} {
			stem := filepath.Join(base, strings.ReplaceAll(module, ".", "/"))
			for _, file := range []string{stem + ".py", filepath.Join(stem, "__main__.py")} {
				if project.IsFile(file) {
					found = append(found, candidate(e.Shown(file), scope.Root, base, file))
				}
			}
		}
	}
	if len(found) > 0 || len(scopes) == 0 || strings.HasSuffix(module, ".py") {
		return found
	}
	root := scopes[0].Root
	python, err := e.Backends.Toolchain(ctx, e.Language(), root)
	if err != nil {
		return nil
	}
	top, _, _ := strings.Cut(module, ".")
	if _, err := os.Stat(filepath.Join(root, top)); err == nil {
		return nil // the package is the project's own, and has no such module
	}
	spec := proc.Spec{Command: []string{python, "-B", "-c", isInstalled, top}, Dir: root, Env: caller.From(ctx).Env}
	if answer, _ := proc.Output(ctx, spec); !strings.HasSuffix(answer, "True") {
		return nil
	}
	return []project.Candidate{candidate(module, root, "", "")}
}

// launch starts the description of a run of code that lies in dir.
func (e *Ecosystem) launch(ctx context.Context, dir, cwd string) (project.Launch, error) {
	python, err := e.Backends.Toolchain(ctx, e.Language(), dir)
	return project.Launch{Language: e.Language(), Toolchain: python, Runner: []string{python}, Dir: cwd, Env: e.environment(ctx)}, err
}
