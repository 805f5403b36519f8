package node

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

var (
	shebang   = text.NewPattern(`^#!.*\bnode\b`)
	mainGuard = text.NewPattern(`\bimport\.meta\.main\b|\brequire\.main\s*===?\s*module\b`)
	// unerasable matches the TypeScript that Node cannot run by only blanking its types.
	unerasable = text.NewPattern(`(?m)^\s*(export )?(const )?(enum|namespace) \w|\bconstructor\s*\([^)]*\b(private|public|protected|readonly) `)
)

// Programs takes a file, or the name of a script or of a package's command. With no name, it finds
// each package's start script, commands or main file.
func (e *Ecosystem) Programs(ctx context.Context, scopes []project.Scope, r project.LaunchRequest) ([]project.Candidate, error) {
	if file := r.Program; filepath.IsAbs(file) {
		if project.IsFile(file) && (e.Language().IsSource(file) || filepath.Ext(file) == "" && shebang().MatchString(files.Text(file))) {
			return []project.Candidate{e.fileCandidate(e.ScopeOfFile(ctx, e, file).Root, file, r)}, nil
		}
		return nil, nil
	}
	var found []project.Candidate
	for _, scope := range scopes {
		m, _ := readManifest(scope.Root) // its files can still be run
		name := strings.TrimPrefix(r.Program, e.Shown(m.file())+"#")
		switch command := m.programs()[name]; {
		case name == "":
			found = append(found, e.mains(m, scope, r)...)
		case m.Scripts[name] != "":
			found = append(found, e.scriptCandidate(m, name))
		case command != "":
			found = append(found, e.fileCandidate(m.dir, sourceOf(m, scope, command), r))
		}
	}
	return found, nil
}

// mains gives the first kind of entry point that a package has.
func (e *Ecosystem) mains(m manifest, scope project.Scope, r project.LaunchRequest) (found []project.Candidate) {
	if m.script("start") != "" && scope.Path == scope.Root {
		return []project.Candidate{e.scriptCandidate(m, "start")}
	}
	var commands []string
	for _, script := range slices.Sorted(maps.Values(m.programs())) {
		commands = append(commands, sourceOf(m, scope, script))
	}
	sources := slices.DeleteFunc(slices.Clone(scope.Sources), func(file string) bool {
		return e.IsTest(file) || typesName().MatchString(file) || strings.Contains(filepath.Base(file), ".config.")
	})
	for _, fits := range []func(string) bool{
		func(file string) bool { return slices.Contains(commands, file) },
		func(file string) bool { return mainGuard().MatchString(files.Text(file)) },
		func(file string) bool { return strings.HasPrefix(filepath.Base(file), "main.") },
		func(file string) bool { return m.Main != "" && file == sourceOf(m, scope, m.Main) },
		func(file string) bool { return file == r.Near || len(sources) == 1 },
	} {
		for _, file := range sources {
			if fits(file) {
				found = append(found, e.fileCandidate(m.dir, file, r))
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

// sourceOf gives the file that a manifest names, or the source that tsc makes it of.
func sourceOf(m manifest, scope project.Scope, named string) string {
	file, c := project.From(m.dir, named), readTsconfig(m.dir)
	if rel, inside := roots.Rel(c.outDir, file); c.emits() && inside {
		stem := func(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }
		fits := slices.DeleteFunc(slices.Clone(scope.Sources), func(source string) bool {
			return !typedName().MatchString(source) || !strings.HasSuffix(stem(source), string(filepath.Separator)+stem(filepath.FromSlash(rel)))
		})
		if len(fits) > 0 {
			return slices.MinFunc(fits, func(a, b string) int { return len(a) - len(b) })
		}
	}
	return file
}

// launch starts the description of a run of node in a package.
func (e *Ecosystem) launch(ctx context.Context, root, cwd string) (project.Launch, error) {
	node, env, err := e.toolchain(ctx, root)
	return project.Launch{Language: e.Language(), Toolchain: node, Runner: []string{node}, Dir: cmp.Or(cwd, root), Env: env}, err
}

func (e *Ecosystem) fileCandidate(root, file string, r project.LaunchRequest) project.Candidate {
	prepare := func(ctx context.Context, cwd string) (project.Launch, error) {
		launch, err := e.launch(ctx, root, cwd)
		if launch.Program = file; err != nil {
			return launch, err
		}
		if c := readTsconfig(root); c.emits() && (roots.Within(c.outDir, file) || typedName().MatchString(file) && !e.hasTsx(root)) {
			if err := e.compile(ctx, c, r.BuildArgs...); err != nil {
				return launch, err
			}
			if launch.Compiled, launch.Holds = true, c.outDir; !roots.Within(c.outDir, file) {
				launch.Program = cmp.Or(c.emitted(file), file) // tsc may not have been told of it
			}
		}
		launch.Runner = append(launch.Runner, e.loaderFlags(ctx, root, launch.Program)...)
		if launch.Compiled {
			launch.Runner = append(launch.Runner, "--enable-source-maps")
		}
		return launch, nil
	}
	return project.Candidate{Name: e.Shown(file), Path: file, Root: root, Prepare: prepare}
}

func (e *Ecosystem) hasTsx(root string) bool {
	m, _ := readManifest(root) // a broken one has nothing
	return (m.uses("tsx") || e.workspaceOf(m).uses("tsx")) && installed(root, "tsx") != ""
}

// loaderFlags gives node's options for running some files of a package as they are.
func (e *Ecosystem) loaderFlags(ctx context.Context, root string, paths ...string) []string {
	if !slices.ContainsFunc(paths, typedName().MatchString) {
		return nil
	}
	if e.hasTsx(root) {
		m, _ := readManifest(installed(root, "tsx"))
		return []string{"--import", roots.URL(filepath.Join(m.dir, "dist", "loader.mjs"))} // on Windows, Node would take a path for a URL
	}
	for _, scope := range e.ScopesOf(ctx, e, root) {
		if slices.ContainsFunc(scope.Sources, func(file string) bool {
			return typedName().MatchString(file) && !typesName().MatchString(file) && unerasable().MatchString(files.Text(file))
		}) {
			return []string{"--experimental-transform-types", "--disable-warning=ExperimentalWarning"}
		}
	}
	return nil
}

// scriptCandidate runs a script. One that is only a call of node is run without the package manager,
// so that a debugger or a profiler sees one process.
func (e *Ecosystem) scriptCandidate(m manifest, name string) project.Candidate {
	shown := e.Shown(m.file()) + "#" + name
	prepare := func(ctx context.Context, cwd string) (project.Launch, error) {
		if cwd != "" && cwd != m.dir {
			return project.Launch{}, fmt.Errorf("%s is a script, which runs in its package's folder. Repeat without cwd", shown)
		}
		launch, err := e.launch(ctx, m.dir, "")
		commands, plain := splitScript(m.Scripts[name])
		if plain && len(commands) == 1 && commands[0].words[0] == "node" && m.Scripts["pre"+name]+m.Scripts["post"+name] == "" {
			launch.Env, launch.Args = launch.Env.With(commands[0].env...), commands[0].words[1:]
		} else {
			launch.Runner = e.managerOf(m).run(name)
		}
		if c := readTsconfig(m.dir); err == nil && c.emits() && c.isNamedIn(m.Scripts[name]) {
			launch.Holds, err = c.outDir, e.compile(ctx, c)
		}
		return launch, err
	}
	return project.Candidate{Name: shown, Path: m.file(), Root: m.dir, Prepare: prepare}
}

// isNamedIn reports whether a script runs something from the output folder.
func (c tsconfig) isNamedIn(script string) bool {
	rel, _ := roots.Rel(filepath.Dir(c.file), c.outDir)
	return regexp.MustCompile(`[\s"'](\./)?` + regexp.QuoteMeta(filepath.ToSlash(rel)) + `\b`).MatchString(script)
}
