package java

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/xmldoc"
	"github.com/vise-ide/vise/internal/text"
)

var marks = project.Marks{
	Namespace: text.NewPattern(`^package\s+([\w.]+)`),
	Block:     text.NewPattern(`\b(?:class|interface|record)\s+([\pL\pN_$]+)`),
	Test:      text.NewPattern(`@(\w+\.)*(Test|ParameterizedTest|RepeatedTest|TestFactory)\b`),
	Category:  text.NewPattern(`@Tag\("([^"]+)"`),
	Function:  text.NewPattern(`(?:\bvoid|>)\s+([\pL\pN_$]+)\s*\(`),
	Attribute: text.NewPattern(`@[\w.]+(\(.*?\))?`),
	Dot:       ".", Nested: "$",
}

// ListTests finds the methods that JUnit or TestNG would run.
func (e *Ecosystem) ListTests(_ context.Context, scope project.Scope) (tests []project.Test, partial string, _ error) {
	for _, path := range scope.TestFiles() {
		tests = append(tests, e.MarkedTests(path, marks)...)
	}
	if tests != nil {
		partial = "rows of data and inherited tests are known only once they run"
	}
	return tests, partial, nil
}

var rowOfData = text.NewPattern(`[(\[].*`)

// selecting gives the options that run only some methods.
func selecting(root string, names []string) (options []string) {
	for _, name := range names {
		name = rowOfData().ReplaceAllString(name, "")
		if at := strings.LastIndexByte(name, '.'); isMaven(root) && at > 0 {
			options = append(options, name[:at]+"#"+name[at+1:]+"*") // the star takes in the rows of data
		} else {
			options = append(options, "--tests="+name)
		}
	}
	if isMaven(root) && options != nil {
		return []string{"-Dtest=" + strings.Join(options, ","), "-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false"}
	}
	return options
}

// gradleTests makes Gradle run tests that it takes for up to date, and go on where a module has none that match.
const gradleTests = `allprojects { tasks.withType(Test).configureEach { test ->
  test.outputs.upToDateWhen { false }
  test.outputs.cacheIf { false }
  test.filter.failOnNoMatchingTests = false
} }
`

// Test runs the build's tests, and reads the JUnit XML that they leave. A filter is applied to the
// tests that the sources declare, since neither tool takes a pattern.
func (e *Ecosystem) Test(ctx context.Context, scope project.Scope, run *project.TestRun) error {
	wanted, err := run.Wanted()
	if err != nil || !e.isBuilt(scope.Root) {
		return err
	}
	declared, _, _ := e.ListTests(ctx, scope)
	names := run.OnlyNames()
	if names == nil && (run.Filter+run.Skip+run.Category != "" || scope.Path != e.moduleOf(scope.Root, scope.Path)) {
		for _, test := range declared {
			row := strings.HasPrefix(run.Filter, test.Name)
			if (wanted(test.Name) || row) && (run.Category == "" || slices.Contains(test.Categories, run.Category)) {
				names = append(names, test.Name)
			}
		}
		if names == nil {
			return nil
		}
	}
	goals := append([]string{"test"}, selecting(scope.Root, names)...)
	if isMaven(scope.Root) {
		goals = append(goals, "-DtrimStackTrace=false", "-Dmaven.test.failure.ignore=true")
	} else {
		scratch, err := e.Scratch("gradle")
		defer os.RemoveAll(scratch)
		if err := cmp.Or(err, os.WriteFile(filepath.Join(scratch, "tests.gradle"), []byte(gradleTests), 0o600)); err != nil {
			return err
		}
		goals = append(goals, "--init-script="+filepath.Join(scratch, "tests.gradle"))
	}
	if run.Covered != nil {
		goals = append(goals, map[bool]string{true: "jacoco:report", false: "jacocoTestReport"}[isMaven(scope.Root)])
	}
	t := &tester{e, run, scope, declared, wanted}
	for i, again := 0, true; i < max(run.Repeat, 1) && again; i++ {
		again, err = t.once(ctx, append(e.goals(scope, run.Configuration, goals...), run.Args...))
	}
	return err
}

// tester is one run of a scope's tests.
type tester struct {
	*Ecosystem
	*project.TestRun
	scope    project.Scope
	declared []project.Test
	wanted   func(name string) bool
}

// written gives the time of each file of the scope's modules that matches one of some patterns.
func (t *tester) written(ctx context.Context, patterns ...string) map[string]time.Time {
	times := map[string]time.Time{}
	modules, _ := t.Describe(ctx, project.Scope{Root: t.scope.Root})
	for _, module := range modules {
		for _, pattern := range patterns {
			for _, path := range backend.FilesIn(module.Path, pattern) {
				if info, err := os.Stat(path); err == nil {
					times[path] = info.ModTime()
				}
			}
		}
	}
	return times
}

var (
	reports  = []string{"target/surefire-reports/TEST-*.xml", "build/test-results/test/*.xml", "target/site/jacoco/jacoco.xml", "build/reports/jacoco/test/*.xml"}
	inModule = text.NewPattern(`[/\\](target|build)[/\\](surefire-reports|test-results|site|reports)[/\\].*`)
	crashed  = text.NewPattern(`(?m)^(?:\[ERROR\] )?Process Exit Code: (\d+)\r?\n(?:\[ERROR\] )?Crashed tests:\r?\n(?:\[ERROR\] )?(\S+)|Process 'Gradle Test Executor \d+' finished with non-zero exit value (\d+)`)
)

// once runs the tests, and says whether another run could tell more.
func (t *tester) once(ctx context.Context, args []string) (again bool, _ error) {
	spec, err := t.command(ctx, t.scope.Root, args...)
	if err != nil {
		return false, err
	}
	before := t.written(ctx, reports...) // what an earlier run has left proves nothing
	exit, output, err := project.Run(ctx, spec)
	report := project.BuildReport{Problems: problems.AtLeast(t.problems(ctx, spec.Dir, output), problems.Error)}
	for _, p := range report.Problems {
		module := t.moduleOf(t.scope.Root, project.From(t.Roots.Workspace, p.Path))
		t.DidNotBuild(module, t.Shown(module))
	}
	failed, measured := false, false
	after := t.written(ctx, reports...)
	for _, path := range slices.Sorted(maps.Keys(after)) {
		module := inModule().ReplaceAllString(path, "")
		switch content := files.Text(path); {
		case after[path].Equal(before[path]):
		case xmldoc.RootName(content) != "report":
			failed = t.record(ctx, module, content) || failed
		case t.Covered != nil:
			measured, err = true, cmp.Or(err, t.readJacoco(ctx, module, content))
		}
	}
	if m := crashed().FindStringSubmatch(output); m != nil {
		failed = true
		f := project.Failure{Test: cmp.Or(m[2], t.Title(t.scope)), Outcome: project.Crashed, Message: "The test process exited with code " + m[1] + m[3] + "."}
		t.Fail(project.Case{Suite: t.scope.Dir()}, f)
		t.Report.CutShort = append(t.Report.CutShort, t.Title(t.scope))
	}
	if err == nil && !failed {
		report.Explain("the build", exit, reasonIn(output))
	}
	if err == nil && t.Covered != nil && !measured && exit.Code == 0 {
		err = errors.New("no coverage was measured. The build needs the JaCoCo plugin, with its XML report on")
	}
	t.Report.Problems, t.Report.Errors = append(t.Report.Problems, report.Problems...), append(t.Report.Errors, report.Errors...)
	return err == nil && report.Failed() == nil, err
}

// record takes one report's results, and says whether any is bad.
func (t *tester) record(ctx context.Context, module, content string) (failed bool) {
	cases, _ := project.ReadJUnit(content) // one that is cut short is of a process that died
	reader := files.NewReader(t.Roots)
	for _, one := range cases {
		c := project.Case{Suite: module, Name: strings.TrimSuffix(one.Class+"."+strings.TrimSuffix(one.Name, "()"), ".")}
		failed = failed || one.Outcome == project.Failed
		if !t.wanted(c.Name) && !slices.ContainsFunc(t.declared, func(d project.Test) bool { return strings.HasPrefix(c.Name, d.Name+"[") && t.wanted(d.Name) }) && one.Name != "" {
			continue
		} else if one.Outcome != project.Failed {
			t.Pass(c, one.Outcome, false)
			continue
		}
		f := project.Failure{Test: c.Name, Outcome: project.Failed, Output: project.LastOutput(one.Output)}
		if f.Message = strings.TrimPrefix(one.Message, one.Type+": "); !strings.Contains(one.Type, "Assertion") && !strings.Contains(one.Type, "Comparison") || f.Message == "" {
			f.Message = strings.TrimSuffix(one.Type+": "+f.Message, ": ")
		}
		if strings.HasSuffix(one.Type, "TestTimedOutException") || strings.HasSuffix(one.Type, ".TimeoutException") && strings.Contains(one.Message, "timed out after") {
			f.Outcome = project.TimedOut
		}
		if at := slices.IndexFunc(t.declared, func(d project.Test) bool { return d.Name == c.Name }); at >= 0 {
			f.Place = reader.Place(ctx, t.declared[at].Path, text.Pos{Line: t.declared[at].Line})
		}
		f.Locate(t.Stack(ctx, reader, module, one.Details))
		t.Fail(c, f)
	}
	return failed
}

func (t *tester) readJacoco(ctx context.Context, module, content string) error {
	var report struct {
		Packages []struct {
			Name  string `xml:"name,attr"`
			Files []struct {
				Name  string `xml:"name,attr"`
				Lines []struct {
					Number int `xml:"nr,attr"`
					Ran    int `xml:"ci,attr"`
				} `xml:"line"`
			} `xml:"sourcefile"`
		} `xml:"package"`
	}
	err := xmldoc.Decoder(content).Decode(&report)
	for _, pkg := range report.Packages {
		for _, file := range pkg.Files {
			path := t.OwnFile(ctx, module, strings.TrimPrefix(pkg.Name+"/"+file.Name, "/"))
			for _, line := range file.Lines {
				t.Covered.Add(path, line.Number, line.Ran > 0)
			}
		}
	}
	return err
}

// Tests finds a test by its name, or by the end of one.
func (e *Ecosystem) Tests(ctx context.Context, scopes []project.Scope, r project.LaunchRequest) (found []project.Candidate, others []string, _ error) {
	for _, scope := range scopes {
		declared, _, _ := e.ListTests(ctx, scope)
		tests, names := project.Named(declared, strings.ReplaceAll(r.Test, "#", "."), ".")
		others = append(others, names...)
		for _, test := range tests {
			own := project.Scope{Root: scope.Root, Path: project.From(e.Roots.Workspace, test.Path)}
			found = append(found, project.Candidate{Name: test.Name, Path: own.Path, Root: own.Root, Prepare: func(ctx context.Context, _ string) (project.Launch, error) {
				spec, err := e.command(ctx, own.Root, e.goals(own, r.Configuration, append([]string{"test"}, selecting(own.Root, []string{test.Name})...)...)...)
				return project.Launch{Language: e.Language(), Runner: spec.Command, Dir: spec.Dir, Env: spec.Env, Holds: own.Root}, err
			}})
		}
	}
	return found, others, nil
}
