package cpp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// tester is one run of a project's tests.
type tester struct {
	*builder
	*project.TestRun
	tree    tree
	targets []target
	listed  []listedTest
}

// Test builds a CMake project and runs CTest. A Makefile's goal test or check counts as one test.
func (e *Ecosystem) Test(ctx context.Context, scope project.Scope, run *project.TestRun) error {
	keep, err := run.Selector()
	if err != nil {
		return err
	}
	t := &tester{builder: e.builder(scope.Root, project.Log(ctx)), TestRun: run}
	switch {
	case isCMake(scope.Root):
		err = t.withCTest(ctx, scope, keep)
	case isMade(scope.Root):
		err = t.withGoal(ctx, keep)
	}
	if errors.Is(err, errFailed) {
		run.DidNotBuild(scope.Path, e.Shown(scope.Path))
		err = nil
	}
	run.Report.Problems, run.Report.Errors = append(run.Report.Problems, t.failures()...), append(run.Report.Errors, t.report.Errors...)
	return err
}

func (t *tester) withCTest(ctx context.Context, scope project.Scope, keep func(string) bool) (err error) {
	if t.tree, err = t.treeFor(ctx, t.root, t.Configuration); err != nil {
		return err
	}
	if t.Covered != nil {
		t.tree = t.measured(t.tree)
	}
	options, args := splitOptions(t.Args)
	if err := t.configure(ctx, t.tree, options, false); err != nil {
		return err
	}
	built := t.compile(ctx, t.tree, nil, nil)
	if built != nil && !errors.Is(built, errFailed) {
		return built
	}
	t.targets, _ = t.tree.targets()
	if t.listed, err = t.listTests(ctx, t.tree); err != nil {
		return err
	}
	var numbers []string
	whole := map[string]bool{}
	for i, test := range t.listed {
		one, _ := test.targetIn(t.targets)
		if t.wants(scope, test, one) && keep(test.Name) && (built == nil || t.isWhole(ctx, one, whole)) {
			numbers = append(numbers, strconv.Itoa(i+1))
		}
	}
	if t.Covered != nil {
		t.tree.forgetCounts()
	}
	for i := 0; i < max(t.Repeat, 1) && err == nil && len(numbers) > 0; i++ {
		err = t.runCTest(ctx, numbers, args)
	}
	if err == nil && t.Covered != nil {
		err = t.readCounts(ctx)
	}
	return cmp.Or(err, built)
}

func (t *tester) wants(scope project.Scope, test listedTest, one target) bool {
	if t.Category != "" && !slices.Contains(test.property("LABELS"), t.Category) {
		return false
	}
	if t.Only != nil && !slices.ContainsFunc(t.Only, func(c project.Case) bool { return c.Name == "" || c.Name == test.Name }) {
		return false
	}
	return scope.Path == scope.Root || one.in(scope.Path) || roots.Within(scope.Path, test.file)
}

// isWhole reports whether a target has been built, in a build that failed. If not, what stands in its
// place is an older program, whose tests prove nothing.
func (t *tester) isWhole(ctx context.Context, one target, known map[string]bool) bool {
	if whole, ok := known[one.name]; ok || one.name == "" {
		return whole
	}
	known[one.name] = true // libraries may use each other
	whole := !slices.ContainsFunc(t.targets, func(used target) bool { return slices.Contains(one.uses, used.name) && !t.isWhole(ctx, used, known) })
	known[one.name] = whole && t.Ecosystem.builder(t.root, new(proc.Buffer)).compile(ctx, t.tree, []string{one.name}, nil) == nil
	return known[one.name]
}

var progressLine = text.NewPattern(`(?m)^ *(?:Start +(\d+): .*|\d+/\d+ Test +#(\d+): .*?\.{2,}[ *]*(.*?) +[\d.]+ sec)\r?$`)

func (t *tester) runCTest(ctx context.Context, numbers, args []string) error {
	scratch, err := t.Scratch("ctest")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	report, chosen := filepath.Join(scratch, "report.xml"), filepath.Join(scratch, "chosen")
	if err := os.WriteFile(chosen, []byte("0,0,0,"+strings.Join(numbers, ",")+"\n"), 0o600); err != nil {
		return err
	}
	spec, err := t.ctest(ctx, t.tree, append([]string{"--output-on-failure", "--output-junit", report, "-I", chosen}, args...)...)
	if err != nil {
		return err
	}
	exit, output, err := project.Run(ctx, spec)
	verdicts := map[string]string{} // "" while it runs
	for _, m := range progressLine().FindAllStringSubmatch(output, -1) {
		if n := number(m[1] + m[2]); n >= 1 && n <= len(t.listed) {
			verdicts[t.listed[n-1].Name] = m[3]
		}
	}
	cases, unread := project.ReadJUnit(files.Text(report))
	for _, test := range t.listed {
		switch verdict, started := verdicts[test.Name]; {
		case unread == nil || !started:
		case verdict == "":
			t.Report.Unfinished = append(t.Report.Unfinished, test.Name)
		case verdict == "Passed":
			cases = append(cases, project.JUnitCase{Name: test.Name, Outcome: project.Passed})
		case verdict != "Skipped" && !strings.Contains(verdict, "Disabled"):
			cases = append(cases, project.JUnitCase{Name: test.Name, Outcome: project.Failed})
		}
	}
	failed := false
	for _, one := range cases {
		failed = !t.record(ctx, one, verdicts[one.Name]) || failed
	}
	if err == nil && exit.Code != 0 && !failed {
		return errors.New(project.Ending(fmt.Sprintf("ctest %s\n%s", exit, output)))
	}
	return err
}

// record takes one result, and reports whether it is good.
func (t *tester) record(ctx context.Context, one project.JUnitCase, verdict string) bool {
	var test listedTest
	if at := slices.IndexFunc(t.listed, func(test listedTest) bool { return test.Name == one.Name }); at >= 0 {
		test = t.listed[at]
	}
	c := project.Case{Suite: t.root, Name: one.Name}
	program, _ := test.targetIn(t.targets)
	if roots.Within(t.root, program.dir) {
		c.Suite = program.source("")
	}
	// The report calls a test skipped whose program is missing, or whose fixture has failed.
	if one.Outcome == project.Passed || one.Outcome == project.Skipped && verdict != "Not Run" {
		t.Pass(c, one.Outcome, false)
		return true
	}
	f := project.Failure{Test: one.Name, Outcome: project.Failed, Message: cmp.Or(verdict, one.Message)}
	switch {
	case verdict == "Not Run":
		f.Message = "not run: " + one.Message
	case strings.HasPrefix(f.Message, "Timeout"):
		f.Outcome = project.TimedOut
	case f.Message != "" && !strings.HasPrefix(f.Message, "Failed"):
		f.Outcome, f.Message = project.Crashed, strings.TrimSpace(strings.Trim(strings.Replace(f.Message, "***Exception:", "", 1), "*"))
		f.Message = strings.TrimPrefix(f.Message, "Exception: ")
	}
	if t.describe(ctx, &f, one.Output); f.Path == "" && test.file != "" {
		f.Place = t.reader.Place(ctx, test.file, test.pos)
	}
	t.Fail(c, f)
	return false
}

// withGoal runs the Makefile's own test goal, of which only the exit code is known.
func (t *tester) withGoal(ctx context.Context, keep func(string) bool) error {
	goal := testGoal(t.root)
	if goal == "" || !keep(goal) || t.Category != "" {
		return nil
	}
	for range max(t.Repeat, 1) {
		start := t.log.End()
		err := t.runMake(ctx, append([]string{goal}, t.Args...)...)
		c := project.Case{Suite: t.root, Name: goal}
		if err == nil {
			t.Pass(c, project.Passed, false)
			continue
		} else if !errors.Is(err, errFailed) || len(t.failures()) > 0 {
			return err
		}
		output, _, _ := t.log.Since(start)
		f := project.Failure{Test: goal, Outcome: project.Failed, Message: "make " + goal + " failed"}
		t.report.Errors = nil
		t.describe(ctx, &f, ownLines().ReplaceAllString(output, ""))
		t.Fail(c, f)
	}
	return nil
}

var ownLines = text.NewPattern(`(?m)^\S*make\S*: (Entering|Leaving|Target|\*\*\*).*\n`)

func testGoal(root string) string {
	rules := rulesOf(makefileIn(root))
	for _, goal := range []string{"check", "test", "tests"} {
		if slices.ContainsFunc(rules, func(r rule) bool { return r.goal == goal }) {
			return goal
		}
	}
	return ""
}
