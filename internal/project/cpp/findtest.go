package cpp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// listedTest is a test as CTest describes it. It has no command until its program is built.
type listedTest struct {
	Name       string
	Command    []string
	Properties []struct {
		Name  string
		Value any
	}
	Backtrace *int

	file string // with the command that added it, if that is the project's own
	pos  text.Pos
}

// property gives the values of a property that is a string or a list of them.
func (t listedTest) property(name string) []string {
	var values []string
	for _, p := range t.Properties {
		list, isList := p.Value.([]any)
		if !isList {
			list = []any{p.Value}
		}
		for _, item := range list {
			if p.Name == name {
				values = append(values, fmt.Sprint(item))
			}
		}
	}
	return values
}

// targetIn finds the target that builds the test's program.
func (t listedTest) targetIn(targets []target) (target, bool) {
	for _, one := range targets {
		if one.artifact != "" && slices.ContainsFunc(t.Command, func(word string) bool { return filepath.FromSlash(word) == one.artifact }) {
			return one, true
		}
	}
	return target{}, false
}

func (e *Ecosystem) ctest(ctx context.Context, t tree, args ...string) (proc.Spec, error) {
	if t.buildType != "" {
		args = append([]string{"-C", t.buildType}, args...)
	}
	spec, err := e.command(ctx, t.dir, "ctest", args...)
	spec.Env = spec.Env.With(t.env...)
	return spec, err
}

func (e *Ecosystem) listTests(ctx context.Context, t tree, args ...string) ([]listedTest, error) {
	spec, err := e.ctest(ctx, t, append([]string{"--show-only=json-v1"}, args...)...)
	if err != nil {
		return nil, err
	}
	var out strings.Builder
	spec.Stdout, spec.Log = &out, new(proc.Buffer)
	if _, err := proc.Run(ctx, spec); err != nil {
		return nil, err
	}
	var list struct {
		Tests          []listedTest
		BacktraceGraph struct {
			Files []string
			Nodes []struct{ File, Line int }
		}
	}
	if err := json.Unmarshal([]byte(out.String()), &list); err != nil {
		return nil, fmt.Errorf("ctest did not list the tests:\n%s", cmp.Or(spec.Log.Tail(15), project.Ending(out.String())))
	}
	for i, test := range list.Tests {
		if graph := list.BacktraceGraph; test.Backtrace != nil && *test.Backtrace < len(graph.Nodes) {
			if node := graph.Nodes[*test.Backtrace]; node.File < len(graph.Files) && filepath.Base(graph.Files[node.File]) == listsFile {
				list.Tests[i].file, list.Tests[i].pos = project.From(t.root, graph.Files[node.File]), text.Pos{Line: node.Line}
			}
		}
	}
	return list.Tests, nil
}

// Tests finds a CTest test by its name, or a GoogleTest case that CTest runs only with the rest of its program.
func (e *Ecosystem) Tests(ctx context.Context, scopes []project.Scope, r project.LaunchRequest) (found []project.Candidate, others []string, err error) {
	words := strings.FieldsFunc(r.Test, func(c rune) bool { return !text.IsWordRune(c) })
	for _, scope := range scopes {
		if !isCMake(scope.Root) || len(words) == 0 {
			continue
		}
		// The tests are known only after a build, and the name may be that of a test in another language.
		longest := slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) })
		if !mentions(slices.Concat(e.scriptsOf(scope.Root), scope.Sources), func(s string) bool { return strings.Contains(s, longest) }, longest) {
			declared, _, _ := e.ListTests(ctx, scope)
			for _, test := range declared {
				others = append(others, test.Name)
			}
			continue
		}
		own, names, err := e.builder(scope.Root, new(proc.Buffer)).findTest(ctx, scope, r)
		if err != nil {
			return nil, nil, err
		}
		found, others = append(found, own...), append(others, names...)
	}
	return found, others, nil
}

var googleTest = text.NewPattern(`(?m)^[ \t]*TEST(?:_F)?\(\s*(\w+)\s*,\s*(\w+)\s*\)`)

func (b *builder) findTest(ctx context.Context, scope project.Scope, r project.LaunchRequest) (found []project.Candidate, others []string, err error) {
	t, err := b.debugTree(ctx, r)
	if err != nil {
		return nil, nil, err
	}
	targets, _ := t.targets()
	named := func(test listedTest) bool { return test.Name == r.Test && len(test.Command) > 0 }
	tests, err := b.listTests(ctx, t)
	var failed error
	if err == nil && !slices.ContainsFunc(tests, named) {
		_, args := splitOptions(r.BuildArgs)
		failed = b.explain(b.compile(ctx, t, nil, args))
		tests, err = b.listTests(ctx, t)
	}
	if err != nil {
		return nil, nil, err
	}
	if at := slices.IndexFunc(tests, named); at >= 0 {
		return []project.Candidate{b.testCandidate(t, tests[at], targets, r)}, nil, nil
	}
	declares := func(path string) bool {
		return slices.ContainsFunc(googleTest().FindAllStringSubmatch(files.Text(path), -1), func(m []string) bool { return m[1]+"."+m[2] == r.Test })
	}
	for _, one := range targets {
		if one.kind == executable && one.in(scope.Path) && slices.ContainsFunc(one.sources, declares) {
			found = append(found, b.testCandidate(t, listedTest{Name: r.Test, Command: []string{one.artifact, "--gtest_filter=" + r.Test}}, targets, r))
		}
	}
	for _, test := range tests {
		others = append(others, test.Name)
	}
	if len(found) > 0 {
		return found[:1], nil, nil
	}
	return nil, others, failed
}

func (b *builder) testCandidate(t tree, test listedTest, targets []target, r project.LaunchRequest) project.Candidate {
	one, built := test.targetIn(targets)
	return project.Candidate{Name: test.Name, Path: one.source(r.Near), Root: b.root, Prepare: func(ctx context.Context, cwd string) (project.Launch, error) {
		if !built {
			return project.Launch{}, fmt.Errorf("the test %s runs %s, which is no target of the project. Give the program to debug as program", test.Name, test.Command[0])
		}
		launch, err := b.launchTarget(ctx, t, one, cmp.Or(append(append([]string{cwd}, test.property("WORKING_DIRECTORY")...), t.dir)...), r)
		// Any words before the program are those of a launcher, in whose place the debugger stands.
		launch.Args = test.Command[slices.IndexFunc(test.Command, func(word string) bool { return filepath.FromSlash(word) == one.artifact })+1:]
		launch.Env = launch.Env.With(test.property("ENVIRONMENT")...).With(r.Env...)
		return launch, err
	}}
}
