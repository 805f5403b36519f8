package node

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

//go:embed scripts/*.cjs
var reporters embed.FS

// selection is the part of a scope that one run of the runner is about.
type selection struct {
	files      []string // nil is all
	keep, skip string   // JavaScript patterns on names
}

// Test runs the package's runner with a reporter of Vise's own, in a new process for each repeat.
func (e *Ecosystem) Test(ctx context.Context, scope project.Scope, run *project.TestRun) error {
	r, err := e.runnerOf(scope)
	own := scope.TestFiles()
	switch {
	case err != nil:
		return err
	case run.Category != "" && r.kind != vitest:
		return nil
	case r.kind == "":
		return e.testByScript(ctx, r.home, run)
	case len(own) == 0 && !scope.IsFile() && (len(scope.Nested) > 0 || r.home.dir != scope.Root || r.kind == nodeTest && r.targets == nil):
		return nil
	}
	selections, err := e.selections(scope, r, run)
	if err != nil || len(selections) == 0 {
		return err
	}
	node, env, err := e.toolchain(ctx, r.home.dir)
	if err != nil {
		return err
	}
	start, err := e.start(ctx, r, scope.Sources)
	if failed, ok := errors.AsType[*project.BuildError](err); ok && len(failed.Problems) > 0 {
		run.DidNotBuild(scope.Path, e.Title(scope))
		run.Report.Problems = append(run.Report.Problems, failed.Problems...)
		return nil
	} else if err != nil {
		return err
	}
	for range max(run.Repeat, 1) {
		for _, chosen := range selections {
			t := &tester{Ecosystem: e, scope: scope, runner: r, run: run, chosen: chosen, reader: files.NewReader(e.Roots), started: map[string]bool{}}
			spec := proc.Spec{Command: append([]string{node}, start...), Dir: r.home.dir, Env: plainOutput(env.With(r.env...).With(run.Env...))}
			if err := t.once(ctx, spec); err != nil {
				return err
			}
		}
	}
	return nil
}

var caseless = text.NewPattern(`^\(\?i\)(.*)`)

// selections turns a request into runs. A runner takes one pattern for all its files, so files that are
// wanted whole get another run than tests that are wanted by name.
func (e *Ecosystem) selections(scope project.Scope, r runner, run *project.TestRun) ([]selection, error) {
	var patterns [2]string
	var inFiles [2][]string
	for i, typed := range []string{run.Filter, run.Skip} {
		var name string
		if inFiles[i], name = splitName(scope, typed); name == "" {
			continue
		} else if inFiles[i] != nil { // as an answer printed it
			patterns[i] = r.exactly(inFiles[i][0], name)
			continue
		}
		if _, err := regexp.Compile(typed); err != nil {
			return nil, fmt.Errorf("%.100q is not a regular expression: %w", typed, err)
		}
		patterns[i] = joints.Replace("(?:" + caseless().ReplaceAllString(typed, "(?i:$1)") + ")|" + regexp.QuoteMeta(typed))
	}
	base := selection{files: inFiles[0], keep: patterns[0], skip: patterns[1]}
	if inFiles[1] != nil && base.skip == "" {
		if base.files == nil {
			base.files = scope.TestFiles()
		}
		if base.files = slices.DeleteFunc(base.files, func(file string) bool { return slices.Contains(inFiles[1], file) }); len(base.files) == 0 {
			return nil, nil
		}
	}
	byFile := map[string][]string{}
	for _, c := range run.Only {
		if isDir(c.Suite) { // nothing in it was built
			return []selection{base}, nil
		} else if project.IsFile(c.Suite) {
			byFile[c.Suite] = append(byFile[c.Suite], c.Name)
		}
	}
	if run.Only == nil {
		return []selection{base}, nil
	}
	whole, named := selection{keep: base.keep, skip: base.skip}, selection{skip: base.skip}
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		if slices.Contains(byFile[file], "") {
			whole.files = append(whole.files, file)
		} else {
			named.files, named.keep = append(named.files, file), strings.TrimPrefix(named.keep+"|"+r.exactly(file, byFile[file]...), "|")
		}
	}
	if base.keep != "" {
		named.keep = "^(?=.*(?:" + base.keep + "))(?:" + named.keep + ")"
	}
	return slices.DeleteFunc([]selection{whole, named}, func(s selection) bool { return s.files == nil }), nil
}

// once runs the runner and reads its report.
func (t *tester) once(ctx context.Context, spec proc.Spec) error {
	scratch, err := t.Scratch("node")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := os.CopyFS(scratch, reporters); err != nil {
		return err
	}
	scripts, coverage := filepath.Join(scratch, "scripts"), filepath.Join(scratch, "coverage")
	if err := os.Mkdir(coverage, 0o700); err != nil {
		return err
	}
	spec.Command = slices.Concat(spec.Command, t.options(scripts, coverage), t.run.Args, t.targets())
	exit, output, err := project.Run(ctx, spec)
	t.read(ctx, filepath.Join(scripts, "events"), exit, output, err != nil)
	if err != nil || t.run.Covered == nil {
		return err
	}
	return t.run.Covered.ReadLCOV(files.Text(filepath.Join(coverage, "lcov.info")), spec.Dir)
}

// options gives the runner's options for reports and names.
func (t *tester) options(scripts, coverage string) (words []string) {
	add := func(wanted bool, more ...string) {
		if wanted {
			words = append(words, more...)
		}
	}
	keep, skip, measured := t.chosen.keep, t.chosen.skip, t.run.Covered != nil
	if t.kind == nodeTest {
		add(true, "--test", "--require", filepath.Join(scripts, "node-hooks.cjs"), "--test-reporter=spec", "--test-reporter-destination=stdout",
			"--test-reporter="+roots.URL(filepath.Join(scripts, "node.cjs")), "--test-reporter-destination=stderr")
		add(measured, "--experimental-test-coverage", "--test-reporter=lcov", "--test-reporter-destination="+filepath.Join(coverage, "lcov.info"))
		add(keep != "", "--test-name-pattern="+keep)
		add(skip != "", "--test-skip-pattern="+skip)
		return words
	}
	if skip != "" {
		keep = "^(?!.*(?:" + skip + ")).*?(?:" + keep + ")"
	}
	add(true, "--passWithNoTests")
	add(keep != "", "--testNamePattern="+keep)
	if t.kind == jest {
		add(true, "--reporters=default", "--reporters="+filepath.Join(scripts, "jest.cjs"), "--testLocationInResults")
		add(measured, "--coverageReporters=lcovonly", "--coverageDirectory="+coverage, "--coverageThreshold={}")
		add(true, fmt.Sprint("--coverage=", measured)) // last, since an option that takes a list would take the files too
		return words
	}
	add(true, "--reporter=default", "--reporter="+filepath.Join(scripts, "vitest.cjs"), "--includeTaskLocation", fmt.Sprint("--coverage.enabled=", measured))
	add(measured, "--coverage.reporter=lcovonly", "--coverage.reportOnFailure", "--coverage.reportsDirectory="+coverage)
	add(t.run.Category != "", "--tags-filter="+t.run.Category)
	for _, nested := range t.scope.Nested {
		rel, _ := roots.Rel(t.home.dir, nested)
		add(true, "--exclude="+globMarks().ReplaceAllString(filepath.ToSlash(rel), `[$0]`)+"/**")
	}
	return words
}

var globMarks = text.NewPattern(`[*?\[\]{}()]`)

// targets gives the runner's last words, which say what files to run.
func (t *tester) targets() (words []string) {
	scope, list := t.scope, t.chosen.files
	if list == nil && scope.IsFile() {
		list = scope.Sources
	}
	whole := list == nil && scope.Path == t.home.dir && len(scope.Nested) == 0
	switch {
	case whole && (t.kind != nodeTest || t.runner.targets != nil):
		return t.runner.targets
	case list != nil:
	case t.kind == nodeTest:
		list = scope.TestFiles()
	case t.kind == vitest:
		return []string{filepath.ToSlash(scope.Path) + "/"}
	default:
		pattern := regexp.QuoteMeta(filepath.ToSlash(scope.Path) + "/")
		for _, nested := range scope.Nested {
			rel, _ := roots.Rel(scope.Path, nested)
			pattern += "(?!" + regexp.QuoteMeta(filepath.ToSlash(rel)+"/") + ")"
		}
		return []string{pattern}
	}
	if t.kind == jest {
		words = []string{"--runTestsByPath"}
	}
	for _, file := range list {
		if file = filepath.ToSlash(t.runs(file)); t.kind == nodeTest { // which takes each for a glob
			file = globMarks().ReplaceAllString(file, `[$0]`)
		}
		words = append(words, file)
	}
	return words
}

// testByScript runs the test script of any other runner, as one test.
func (e *Ecosystem) testByScript(ctx context.Context, m manifest, run *project.TestRun) error {
	if run.Filter+run.Skip != "" || run.Covered != nil {
		return fmt.Errorf("filter, skip and coverage work with node --test, Vitest and Jest, and the test script is %.100q. Its own options go in args", m.Scripts["test"])
	}
	spec, err := e.scriptCommand(ctx, m, "test")
	if err != nil {
		return err
	}
	spec.Command = append(spec.Command, run.Args...)
	c := project.Case{Suite: m.dir, Name: "test"}
	for range max(run.Repeat, 1) {
		exit, output, err := project.Run(ctx, spec)
		if err != nil {
			return err
		}
		if exit.Code == 0 {
			run.Pass(c, project.Passed, false)
			continue
		}
		f := project.Failure{Test: e.Shown(m.file()) + "#test", Outcome: project.Failed, Output: project.LastOutput(output)}
		f.Message = fmt.Sprintf("The test script %s.%s", exit, e.installHint(m))
		stack := e.Stack(ctx, files.NewReader(e.Roots), m.dir, output)
		f.Locate(stack[:min(len(stack), 1)])
		run.Fail(c, f)
	}
	return nil
}
