package node

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// The runners whose results Vise can read.
const (
	nodeTest = "node --test"
	vitest   = "vitest"
	jest     = "jest"
)

// runner is how a package runs its tests.
type runner struct {
	kind    string   // "" for any other, which is run as the test script
	home    manifest // the package whose script and settings apply
	env     []string
	node    []string // options of node itself
	flags   []string
	targets []string // the files or patterns that the script names
	config  tsconfig // if the tests run from tsc's output
}

var (
	// valued matches an option whose value may be the next word.
	valued = text.NewPattern(`^(-[rctwC]|--(import|require|loader|experimental-loader|conditions|env-file.*|disable-warning|test-(reporter.*|.*-pattern|concurrency|timeout|isolation|coverage-.*|global-setup)|` +
		`config|root|rootDir|dir|env|environment|project|mode|pool|reporters?|maxWorkers|selectProjects|testPathPatterns?|testPathIgnorePatterns|testTimeout|exclude|outputFile|setupFiles.*))$`)
	// replaced matches the options that Vise sets itself, or that would keep the runner from ending.
	replaced = text.NewPattern(`^(--(test|test-reporter.*|experimental-test-coverage|test-coverage-.*|watch.*|ui|run|reporters?|outputFile|json|coverage|collectCoverage|passWithNoTests|inspect.*))(=|$)`)
	imports  = text.NewPattern(`["'](node:test|vitest|@jest/globals)["']`)
	delegate = text.NewPattern(`^(?:npm|pnpm|yarn) (?:run )?([\w:.-]+)$`)
)

// runnerOf reads the test script. Without one, it goes by the workspace's, by what the tests import,
// and by what the package depends on.
func (e *Ecosystem) runnerOf(scope project.Scope) (runner, error) {
	m, err := readManifest(scope.Root)
	if err != nil {
		return runner{}, err
	}
	root := e.workspaceOf(m)
	for _, home := range []manifest{m, root} {
		script := home.script("test")
		if r, ok := readScript(home, script, 0); ok {
			if c := readTsconfig(home.dir); r.kind == nodeTest && c.emits() && (c.isNamedIn(script) || strings.HasPrefix(script, "tsc")) {
				r.config = c
			}
			return r, nil
		}
		if script != "" && home.dir == m.dir && !strings.Contains(script, "no test specified") {
			return runner{home: m}, nil
		}
	}
	kind := ""
	for _, file := range scope.TestFiles() {
		if found := imports().FindStringSubmatch(files.Text(file)); found != nil {
			kind = map[string]string{"node:test": nodeTest, "vitest": vitest, "@jest/globals": jest}[found[1]]
			break
		}
	}
	for _, home := range []manifest{m, root} {
		for _, one := range []string{vitest, jest} {
			configured := backend.FilesIn(home.dir, one+".config.*") != nil || one == jest && home.Jest != nil
			if (kind == "" || kind == one) && (configured || home.uses(one)) {
				return runner{kind: one, home: home}, nil
			}
		}
	}
	if kind == "" {
		kind = nodeTest
	}
	return runner{kind: kind, home: m}, nil
}

// readScript finds the command of a script that runs the tests, and keeps its options.
func readScript(home manifest, script string, depth int) (runner, bool) {
	commands, _ := splitScript(script)
	for _, c := range commands {
		if other := delegate().FindStringSubmatch(strings.Join(c.words, " ")); other != nil && depth < 3 {
			if r, ok := readScript(home, home.Scripts[other[1]], depth+1); ok {
				r.env = slices.Concat(c.env, r.env)
				return r, true
			}
		}
		r := runner{home: home, env: c.env}
		at := slices.IndexFunc(c.words, func(word string) bool {
			stem, _, _ := strings.Cut(path.Base(word), ".")
			return word == vitest || word == jest || strings.Contains(word, modulesDir) && (stem == vitest || stem == jest)
		})
		program := slices.IndexFunc(c.words, func(word string) bool { return word == "node" || word == "tsx" })
		switch {
		case at >= 0:
			if r.kind, _, _ = strings.Cut(path.Base(c.words[at]), "."); program >= 0 && program < at {
				r.node = c.words[program+1 : at]
			}
		case program >= 0 && slices.Contains(c.words, "--test"):
			r.kind, at = nodeTest, program
		default:
			continue
		}
		r.take(c.words[at+1:])
		return r, true
	}
	return runner{}, false
}

// take sorts a runner's words into options and targets.
func (r *runner) take(words []string) {
	for len(words) > 0 && !strings.ContainsAny(words[0][:min(1, len(words[0]))], "|;<>&") {
		word, n := words[0], 1
		if valued().MatchString(word) {
			n = min(2, len(words))
		}
		switch {
		case replaced().MatchString(word) || r.kind == vitest && slices.Contains([]string{"run", "watch", "dev"}, word):
		case !strings.HasPrefix(word, "-"):
			r.targets = append(r.targets, word)
		case r.kind == nodeTest:
			r.node = append(r.node, words[:n]...)
		default:
			r.flags = append(r.flags, words[:n]...)
		}
		words = words[n:]
	}
}

// start gives the words between node and the runner's own arguments, for a run of some test files.
// It compiles them first if they run from tsc's output.
func (e *Ecosystem) start(ctx context.Context, r runner, tests []string) ([]string, error) {
	switch {
	case r.config.emits():
		return append(slices.Clone(r.node), "--enable-source-maps"), e.compile(ctx, r.config)
	case r.kind == nodeTest && slices.ContainsFunc(r.node, loads().MatchString):
		return r.node, nil
	case r.kind == nodeTest:
		return slices.Concat(r.node, e.loaderFlags(ctx, r.home.dir, tests...)), nil
	}
	program := installedProgram(r.home.dir, r.kind, r.kind)
	if program == "" {
		if hint := e.installHint(r.home); hint != "" {
			return nil, fmt.Errorf("the tests need %s.%s", r.kind, hint)
		}
		return nil, fmt.Errorf("the tests need %s, which is not installed. `packages action=add name=%[1]s dev=true` adds it", r.kind)
	}
	words := append(slices.Clone(r.node), program)
	if r.kind == vitest {
		words = append(words, "run")
	}
	return append(words, r.flags...), nil
}

var loads = text.NewPattern(`tsx|ts-node|swc|-types$`)

// runs gives the file that the runner is given for a source.
func (r runner) runs(source string) string {
	if r.config.emits() && typedName().MatchString(source) {
		if emitted := r.config.emitted(source); emitted != "" {
			return emitted
		}
	}
	return source
}

// joints makes a pattern fit a name whichever way a runner joins its parts.
var joints = strings.NewReplacer(nesting, "(?: > | )")

// exactly gives a pattern for some tests or suites of a file. Node reaches a subtest only through the
// test around it.
func (r runner) exactly(file string, names ...string) string {
	all := declarations(files.Text(file))
	var patterns []string
	for _, name := range names {
		if at := slices.IndexFunc(all, func(d declared) bool { return !d.suite && strings.HasPrefix(name, d.name+nesting) }); at >= 0 && r.kind == nodeTest {
			name = all[at].name
		}
		// Only of a suite may more follow: "adds" must not select "adds twice".
		pattern := "^" + joints.Replace(regexp.QuoteMeta(name))
		if r.kind == nodeTest || !slices.ContainsFunc(all, func(d declared) bool { return d.suite && d.name == name }) {
			pattern += "$"
		} else {
			pattern += " "
		}
		patterns = append(patterns, pattern)
	}
	return strings.Join(patterns, "|")
}

// testCandidate runs one test, suite or file with no time limit, in as few processes as can be.
func (e *Ecosystem) testCandidate(scope project.Scope, file, name string) project.Candidate {
	prepare := func(ctx context.Context, cwd string) (project.Launch, error) {
		r, err := e.runnerOf(scope)
		if err != nil {
			return project.Launch{}, err
		}
		if r.kind == "" {
			return project.Launch{}, fmt.Errorf("Vise can pick one test only under node --test, Vitest and Jest. Give program=%q to run the whole test script", e.Shown(r.home.file())+"#test")
		}
		launch, err := e.launch(ctx, r.home.dir, cwd)
		if err != nil {
			return launch, err
		}
		words, err := e.start(ctx, r, []string{file})
		launch.Env, launch.Holds = launch.Env.With(r.env...), r.config.outDir
		option := "--testNamePattern="
		switch r.kind {
		case nodeTest:
			option, words = "--test-name-pattern=", append(words, "--test-timeout=0", "--test-reporter=spec")
		case vitest:
			words = append(words, "--no-file-parallelism", "--testTimeout=0", "--hookTimeout=0", "--coverage.enabled=false")
		case jest:
			words = append(words, "--runInBand", "--testTimeout=2000000000", "--coverage=false", "--runTestsByPath")
		}
		if name != "" {
			words = append(words, option+r.exactly(file, name))
		}
		launch.Args = slices.Concat(words, []string{filepath.ToSlash(r.runs(file))})
		return launch, err
	}
	return project.Candidate{Name: e.testName(file, name), Path: file, Root: scope.Root, Prepare: prepare}
}
