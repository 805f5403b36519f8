package golang

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// debugFlags keep every variable and line, and the real paths of the sources.
var debugFlags = []string{"-gcflags=all=-N -l", realPaths}

const realPaths = "-trimpath=false"

// Programs finds main packages by folder, import path or name; or takes a file or an executable.
func (e *Ecosystem) Programs(ctx context.Context, scopes []project.Scope, r project.LaunchRequest) ([]project.Candidate, error) {
	if filepath.IsAbs(r.Program) && project.IsFile(r.Program) {
		return e.fileProgram(ctx, r)
	}
	var found []project.Candidate
	for _, scope := range scopes {
		byImport, inModule := moduleOf(scope.Root).folder(r.Program)
		var done []string
		for _, file := range scope.Sources {
			dir := filepath.Dir(file)
			named := r.Program == "" || r.Program == dir || r.Program == filepath.Base(dir) || inModule && byImport == dir
			// Behind a build tag, a program counts only where it is asked for by name.
			if named && !e.IsTest(file) && !slices.Contains(done, dir) && isMain(file) && (inBuild(file) || r.Program != "" && !standsAlone(file)) {
				done = append(done, dir)
				found = append(found, e.mainPackage(scope.Root, file, r))
			}
		}
	}
	if first, _, nested := strings.Cut(r.Program, "/"); len(found) == 0 && nested && strings.Index(first, ".") > 0 && first[0] != '-' {
		return e.dependencyProgram(ctx, scopes, r), nil
	}
	return found, nil
}

func isMain(file string) bool {
	pkg, line := declares(file, "main")
	return pkg == "main" && line > 0
}

// standsAlone reports whether a file is a program by itself, such as a generator beside a package.
func standsAlone(file string) bool {
	return strings.Contains(files.Text(file), "//go:build ignore")
}

// inBuild reports whether a file is compiled on this machine when no build tag is set.
func inBuild(file string) bool {
	match, err := build.Default.MatchFile(filepath.Split(file))
	return match || err != nil
}

// mainPackage is the program that a file is a part of.
func (e *Ecosystem) mainPackage(root, file string, r project.LaunchRequest) project.Candidate {
	dir := filepath.Dir(file)
	name, targets := e.Shown(dir), []string{"."}
	if name == "." {
		name = e.Shown(file)
	}
	if _, inModule := project.Above(dir, "go.mod"); !inModule {
		targets = looseFiles(file)
	} else if standsAlone(file) {
		name, targets = e.Shown(file), []string{file}
	}
	return project.Candidate{Name: name, Path: file, Root: root, Prepare: func(ctx context.Context, cwd string) (project.Launch, error) {
		return e.compile(ctx, dir, cmp.Or(cwd, root), r, []string{"build"}, targets)
	}}
}

// looseFiles lists what to compile with a file that is in no module: the rest of package main in
// its folder, less other programs.
func looseFiles(file string) []string {
	list := []string{file}
	pkg, _ := build.ImportDir(filepath.Dir(file), 0)
	for _, name := range pkg.GoFiles {
		other := filepath.Join(pkg.Dir, name)
		if own, _ := functions(files.Text(other)); other != file && own == "main" && (!isMain(other) || !isMain(file)) {
			list = append(list, other)
		}
	}
	return list
}

func (e *Ecosystem) fileProgram(ctx context.Context, r project.LaunchRequest) ([]project.Candidate, error) {
	file := r.Program
	if e.IsTest(file) {
		return nil, fmt.Errorf("%s holds tests. Give one as test: %s", e.Shown(file), text.Some(testsIn(file), 20))
	}
	if e.Language().IsSource(file) {
		if pkg, _ := functions(files.Text(file)); pkg != "main" && pkg != "" {
			return nil, nil
		}
		return []project.Candidate{e.mainPackage(e.ScopeOfFile(ctx, e, file).Root, file, r)}, nil
	}
	if _, err := buildinfo.ReadFile(file); err != nil {
		return nil, nil //nolint:nilerr // It is no Go executable, so another ecosystem may know it.
	}
	return []project.Candidate{{Name: e.Shown(file), Path: file, Prepare: func(ctx context.Context, cwd string) (project.Launch, error) {
		tool, _ := e.Backends.Toolchain(ctx, e.Language(), filepath.Dir(file)) // an executable can do without
		return project.Launch{
			Language: e.Language(), Toolchain: tool, Program: file, Holds: file, Dir: cmp.Or(cwd, e.Roots.Workspace), Env: caller.From(ctx).Env,
		}, nil
	}}}, nil
}

// dependencyProgram finds a main package in a module that one of the projects requires.
func (e *Ecosystem) dependencyProgram(ctx context.Context, scopes []project.Scope, r project.LaunchRequest) []project.Candidate {
	for _, scope := range scopes {
		spec, err := e.command(ctx, scope.Root, "list", "-f", "{{.Name}}", r.Program)
		if err != nil {
			return nil
		}
		if name, _ := proc.Output(ctx, spec); name == "main" {
			return []project.Candidate{{Name: r.Program, Root: scope.Root, Prepare: func(ctx context.Context, cwd string) (project.Launch, error) {
				return e.compile(ctx, scope.Root, cmp.Or(cwd, scope.Root), r, []string{"build"}, []string{r.Program})
			}}}
		}
	}
	return nil
}

// Tests finds the packages that declare a test. Subtests exist only once it runs.
func (e *Ecosystem) Tests(ctx context.Context, scopes []project.Scope, r project.LaunchRequest) ([]project.Candidate, []string, error) {
	file, test := splitName(r.Test)
	if file != "" {
		path, err := e.Roots.Own(ctx, file)
		if err != nil {
			return nil, nil, err
		}
		scopes = []project.Scope{e.ScopeOfFile(ctx, e, path.Abs)}
	}
	function, _, _ := strings.Cut(test, "/")
	var found []project.Candidate
	for _, scope := range scopes {
		for _, file := range testFilesOf(scope) {
			if _, line := declares(file, function); line > 0 && testFunc().MatchString(function) {
				found = append(found, e.testCandidate(scope.Root, file, test, r))
			}
		}
	}
	if len(found) > 1 && len(r.BuildArgs) == 0 && r.Configuration == "" && slices.ContainsFunc(found, func(c project.Candidate) bool { return inBuild(c.Path) }) {
		found = slices.DeleteFunc(found, func(c project.Candidate) bool { return !inBuild(c.Path) })
	}
	if len(found) == 1 {
		found[0].Name = r.Test
	}
	var others []string
	for _, scope := range scopes {
		for _, file := range testFilesOf(scope) {
			if len(found) == 0 {
				others = append(others, testsIn(file)...)
			}
		}
	}
	return found, others, nil
}

// testFilesOf lists a scope's test files. A file that holds no tests stands for its package.
func testFilesOf(scope project.Scope) []string {
	if list := scope.TestFiles(); len(list) > 0 || !scope.IsFile() {
		return list
	}
	return testFilesIn(scope.Dir())
}

func testFilesIn(dir string) []string {
	var list []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), "_test.go") {
			list = append(list, filepath.Join(dir, entry.Name()))
		}
	}
	return list
}

func (e *Ecosystem) testCandidate(root, file, test string, r project.LaunchRequest) project.Candidate {
	dir := filepath.Dir(file)
	prepare := func(ctx context.Context, cwd string) (project.Launch, error) {
		if err := e.checkIncluded(ctx, file, withTags(r.BuildArgs, r.Configuration)); err != nil {
			return project.Launch{}, err
		}
		launch, err := e.compile(ctx, dir, cmp.Or(cwd, dir), r, []string{"test", "-c", "-vet=off"}, []string{"."})
		launch.Args = []string{"-test.run=" + exactly(test)}
		if strings.HasPrefix(test, "Benchmark") {
			launch.Args = []string{"-test.run=^$", "-test.benchtime=1x", "-test.bench=" + exactly(test)}
		}
		return launch, err
	}
	return project.Candidate{Name: e.Shown(file) + "#" + test, Path: file, Root: root, Prepare: prepare, Translate: binaryArgs}
}

var (
	testFlag  = text.NewPattern(`^--?((?:v|short|count|run|skip|timeout|parallel|cpu|failfast|shuffle|fullpath|bench|benchtime|benchmem)(?:=.*)?)$`)
	buildFlag = text.NewPattern(`^--?(race|cover|tags|mod|ldflags|gcflags)(=|$)`)
)

// binaryArgs spells the flags of go test as its binary takes them, so that the same args serve for
// running a test and for debugging it.
func binaryArgs(args []string) ([]string, error) {
	var spelled []string
	for i, arg := range args {
		switch {
		case arg == "-args":
			return append(spelled, args[i+1:]...), nil
		case buildFlag().MatchString(arg):
			return nil, fmt.Errorf("%.100s is a flag for the build. Give it in build_args", arg)
		}
		spelled = append(spelled, testFlag().ReplaceAllString(arg, "-test.$1"))
	}
	return spelled, nil
}

// checkIncluded refuses a test file that the build leaves out, whose test would pass by not running.
func (e *Ecosystem) checkIncluded(ctx context.Context, file string, buildArgs []string) error {
	if inBuild(file) {
		return nil
	}
	args := slices.Concat([]string{"list", "-e", "-f", `{{join .IgnoredGoFiles "\n"}}`}, buildArgs, []string{"."})
	spec, err := e.command(ctx, filepath.Dir(file), args...)
	if err != nil {
		return err
	}
	if ignored, _ := proc.Output(ctx, spec); slices.Contains(strings.Split(ignored, "\n"), filepath.Base(file)) {
		return fmt.Errorf("%s is left out of the build by its build constraint. Give the tag in build_args, as -tags=NAME", e.Shown(file))
	}
	return nil
}

// compile builds an executable for the debugger into the request's scratch folder.
func (e *Ecosystem) compile(ctx context.Context, dir, cwd string, r project.LaunchRequest, verb, targets []string) (project.Launch, error) {
	if err := os.MkdirAll(r.Scratch, 0o700); err != nil {
		return project.Launch{}, err
	}
	binary := filepath.Join(r.Scratch, filepath.Base(dir)+executableSuffix())
	flags := debugFlags
	if r.Plain {
		flags = []string{realPaths}
	}
	if r.GoProbe != "" {
		added, with, err := withProbe(dir, verb[0] == "test", r, targets)
		if err != nil {
			return project.Launch{}, err
		}
		r.BuildArgs, targets = slices.Concat(r.BuildArgs, added), with
	}
	spec, err := e.command(ctx, dir, slices.Concat(verb, flags, withTags(r.BuildArgs, r.Configuration), []string{"-o", binary}, targets)...)
	if err != nil {
		return project.Launch{}, err
	}
	spec.Log = new(proc.Buffer)
	exit, err := proc.Run(ctx, spec)
	if err != nil {
		return project.Launch{}, err
	}
	if exit.Code != 0 {
		output, _, _ := spec.Log.Since(0)
		return project.Launch{}, &project.BuildError{Problems: parseErrors(ctx, files.NewReader(e.Roots), dir, output), Output: spec.Log.Tail(15)}
	}
	return project.Launch{Language: e.Language(), Toolchain: spec.Command[0], Program: binary, Dir: cwd, Env: spec.Env, Compiled: true}, nil
}

func executableSuffix() string {
	if runtime.GOOS == "windows" {
		return ".exe"
	}
	return ""
}
