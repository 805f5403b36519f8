package golang

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// longestPattern keeps a -run pattern within what every system takes as an argument.
const longestPattern = 16 << 10

// Test runs go test on the scope's packages; or on each package that has failed, for its failures.
func (e *Ecosystem) Test(ctx context.Context, scope project.Scope, run *project.TestRun) error {
	filter, skip := namePattern(run.Filter), namePattern(run.Skip)
	for _, pattern := range []string{filter, skip} {
		if _, err := regexp.Compile(pattern); err != nil {
			return fmt.Errorf("%.100q is not a regular expression: %w", pattern, err)
		}
	}
	t := &tester{Ecosystem: e, run: run, reader: files.NewReader(e.Roots), module: moduleOf(scope.Root), skip: skip}
	var inFile []string
	if scope.IsFile() && e.IsTest(scope.Path) {
		if inFile = testsIn(scope.Path); inFile == nil {
			return nil
		}
	}
	only := run.Only
	if run.Category != "" {
		only = inCategory(scope, run.Category, only)
	}
	if only == nil && len(scope.Sources) > 0 {
		return t.goTest(ctx, scope.Dir(), pattern(scope), inFile, filter)
	}
	failed := map[string][]string{}
	for _, c := range only {
		if function, _, _ := strings.Cut(c.Name, "/"); c.Name == "" || inFile == nil || slices.Contains(inFile, function) {
			failed[c.Suite] = append(failed[c.Suite], c.Name)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(failed)) {
		names := failed[dir]
		if slices.Contains(names, "") {
			names = inFile
		}
		if !slices.ContainsFunc(scope.Sources, func(file string) bool { return filepath.Dir(file) == dir }) {
			continue // the package is gone
		}
		if err := t.goTest(ctx, dir, ".", names, filter); err != nil {
			return err
		}
	}
	return nil
}

// namePattern lets a pattern also be a test's name as an answer printed it, though a subtest such as
// "sum_(a+b)" is a regular expression for something else, or none at all.
func namePattern(pattern string) string {
	_, pattern = splitName(pattern)
	levels := strings.Split(pattern, "/")
	_, invalid := regexp.Compile(pattern)
	// With a bar, the slashes may belong to several alternatives.
	if !testFunc().MatchString(levels[0]) || invalid == nil && strings.Contains(pattern, "|") {
		return pattern
	}
	for i, level := range levels[1:] {
		if _, err := regexp.Compile(level); err != nil {
			levels[i+1] = exactly(level)
		} else if level != regexp.QuoteMeta(level) {
			levels[i+1] = "(" + level + "|" + exactly(level) + ")"
		}
	}
	return strings.Join(levels, "/")
}

// runPattern gives the -run pattern for those of some tests that a filter keeps, and says whether
// there is any. With nil for the names, it is the filter.
func runPattern(names []string, filter string) (string, bool) {
	if names == nil {
		return filter, true
	}
	// As in go test, each part of the filter is for one level of a name.
	levels := strings.Split(filter, "/")
	if slices.ContainsFunc(levels, func(level string) bool { _, err := regexp.Compile(level); return err != nil }) {
		levels = []string{filter}
	}
	var exact, functions []string
	for _, name := range names {
		parts, keep := strings.Split(name, "/"), true
		depth := min(len(parts), len(levels))
		for i := range depth {
			match, _ := regexp.MatchString(levels[i], parts[i])
			keep = keep && match
		}
		if keep {
			exact = append(exact, strings.Join(append([]string{exactly(name)}, levels[depth:]...), "/"))
			functions = append(functions, exactly(parts[0]))
		}
	}
	for _, list := range [][]string{exact, slices.Compact(functions)} {
		if pattern := strings.Join(list, "|"); len(pattern) <= longestPattern {
			return pattern, pattern != ""
		}
	}
	return filter, true
}

// tester runs go test for one scope.
type tester struct {
	*Ecosystem
	run    *project.TestRun
	reader *files.Reader
	module module
	skip   string

	declared map[string][]string // the workspace's test files by the functions in them; see name
}

func (t *tester) goTest(ctx context.Context, dir, packages string, names []string, filter string) error {
	selected, some := runPattern(names, filter)
	if !some {
		return nil
	}
	args := []string{"test", "-json", "-fullpath", "-trimpath=false"}
	if selected != "" {
		args = append(args, "-run="+selected)
	}
	if t.skip != "" {
		args = append(args, "-skip="+t.skip)
	}
	if t.run.Repeat > 0 {
		args = append(args, "-count="+strconv.Itoa(t.run.Repeat))
	}
	if t.run.Covered != nil {
		scratch, err := t.Scratch("cover")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		profile := filepath.Join(scratch, "profile")
		defer t.readProfile(profile)
		args = append(args, "-coverprofile="+profile, "-coverpkg="+cmp.Or(t.module.path, ".")+"/...")
	}
	// After the packages, go test takes its own flags and those of the test binary alike.
	spec, err := t.command(ctx, dir, slices.Concat(args, []string{packages}, withTags(t.run.Args, t.run.Configuration, t.run.Category))...)
	if err != nil {
		return err
	}
	s := &stream{tester: t, dir: dir, log: project.Log(ctx), packages: map[string]*pkgRun{}, builds: map[string]*proc.Buffer{}}
	lines := &project.Lines{Each: func(line []byte) { s.take(ctx, line) }}
	spec.Stdout, spec.Log = lines, new(proc.Buffer)
	exit, err := proc.Run(ctx, spec)
	lines.Flush()
	stderr, _, _ := spec.Log.Since(0)
	fmt.Fprint(s.log, stderr)
	s.close(ctx)
	switch {
	case err != nil:
		return err
	case exit.Code != 0 && !s.explained && !strings.Contains(stderr, "no packages to test"):
		found := parseErrors(ctx, t.reader, dir, stderr) // such as in go.mod
		if len(found) == 0 {
			return errors.New(project.Ending(fmt.Sprintf("go test %s\n%s", exit, stderr)))
		}
		t.run.Report.Problems = append(t.run.Report.Problems, found...)
		t.run.DidNotBuild(dir, t.packageName(dir))
	case s.unexplained: // before Go 1.24, a build's errors are no events
		s.buildFailed(ctx, stderr)
	}
	return nil
}

// packageName names a package by its folder, or where that would be ".", by its import path.
func (t *tester) packageName(dir string) string {
	if t.Shown(dir) == "." && dir == t.module.dir {
		return cmp.Or(t.module.path, ".")
	}
	return t.Shown(dir)
}

var funcLine = text.NewPattern(`(?m)^func ((?:Test|Benchmark|Fuzz|Example)[\pL\pN_]*) ?\(`)

// name gives the name that selects a test alone in the workspace, and the file that declares it.
func (t *tester) name(ctx context.Context, c project.Case) (name, file string) {
	if t.declared == nil {
		t.declared = map[string][]string{}
		for _, scope := range t.ScopesOf(ctx, t.Ecosystem, t.Roots.Workspace) {
			t.index(scope.TestFiles())
		}
	}
	function, _, _ := strings.Cut(c.Name, "/")
	inSuite := func(path string) bool { return filepath.Dir(path) == c.Suite }
	known := slices.ContainsFunc(t.declared[function], inSuite)
	list := t.declared[function]
	if !known { // it is ignored, or outside the workspace
		list = slices.DeleteFunc(testFilesIn(c.Suite), func(path string) bool { _, line := declares(path, function); return line == 0 })
	}
	at := slices.IndexFunc(list, func(path string) bool { return inSuite(path) && inBuild(path) })
	if at < 0 {
		at = slices.IndexFunc(list, inSuite)
	}
	switch {
	case at < 0:
		return c.Name, ""
	case known && len(list) == 1:
		return c.Name, list[at]
	}
	return t.Shown(list[at]) + "#" + c.Name, list[at]
}

func (t *tester) index(testFiles []string) {
	for _, file := range testFiles {
		for _, m := range funcLine().FindAllStringSubmatch(files.Text(file), -1) {
			function := strings.Clone(m[1])
			t.declared[function] = append(t.declared[function], file)
		}
	}
}
