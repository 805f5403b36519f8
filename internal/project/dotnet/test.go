package dotnet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/dotnet/msbuild"
	"github.com/vise-ide/vise/internal/project/xmldoc"
	"github.com/vise-ide/vise/internal/text"
)

// tester is one run of a scope's tests.
type tester struct {
	*Ecosystem
	*project.TestRun
	scope  project.Scope
	suites []*msbuild.Project
	wanted func(name string) bool
}

func testProjects(all []*msbuild.Project) []*msbuild.Project {
	return slices.DeleteFunc(all, func(p *msbuild.Project) bool { return p.Kind() != project.KindTests })
}

// Test runs dotnet test, and reads the TRX files that it writes.
func (e *Ecosystem) Test(ctx context.Context, scope project.Scope, run *project.TestRun) error {
	targets, err := e.targets(scope)
	if err != nil {
		return err
	}
	t := &tester{Ecosystem: e, TestRun: run, scope: scope, suites: testProjects(e.projects(ctx, scope))}
	if t.wanted, err = run.Wanted(); err != nil {
		return err
	}
	filter, possible := t.filter(ctx)
	for _, target := range targets {
		// What cannot be read may hold tests, and MSBuild will say what is wrong with it.
		if p, err := e.reader(ctx).Project(target); !possible || err == nil && p.Kind() != project.KindTests {
			continue
		}
		args := slices.Concat([]string{"test", target}, e.configured(ctx, scope.Root, target, run.Configuration), filter, run.Args)
		for i, again := 0, true; i < max(run.Repeat, 1) && again; i++ {
			if again, err = t.once(ctx, args); err != nil {
				return err
			}
			if i == 0 && !slices.Contains(args, "--no-build") {
				args = slices.Insert(args, 2, "--no-build")
			}
		}
	}
	return nil
}

var filterMarks = text.NewPattern(`[\\()&|=!~]`)

// filter gives VSTest's filter, which knows parts of names and no patterns. A pattern is applied to
// the tests that the sources declare. It reports false if no test can match.
func (t *tester) filter(ctx context.Context) (_ []string, possible bool) {
	var terms []string
	add := func(operator, joint string, names []string) {
		for i, name := range names {
			names[i] = "FullyQualifiedName" + operator + strings.ReplaceAll(filterMarks().ReplaceAllString(qualified(name), `\$0`), ",", "%2C")
		}
		if len(names) > 0 {
			terms = append(terms, "("+strings.Join(slices.Compact(names), joint)+")")
		}
	}
	parts, skipped := project.Literals(t.Filter), project.Literals(t.Skip)
	if row := project.Literals(qualified(t.Filter)); parts == nil && len(row) == 1 && strings.Contains(row[0], ".") && strings.HasSuffix(t.Filter, ")") {
		parts = row
	}
	if t.Filter != "" && parts == nil || t.Skip != "" && skipped == nil || t.scope.IsFile() {
		declared, _, _ := t.ListTests(ctx, t.scope)
		keep, _ := t.Selector() // Test has checked the patterns
		parts, skipped = nil, nil
		for _, test := range declared {
			if keep(test.Name) {
				parts = append(parts, test.Name)
			}
		}
		if parts == nil {
			return nil, false
		}
	}
	add("~", "|", parts)
	add("!~", "&", skipped)
	add("~", "|", t.OnlyNames())
	if t.Category != "" {
		key, value, isTrait := strings.Cut(t.Category, "=")
		if xunit := func(p *msbuild.Project) bool { return p.Uses("xunit") || p.Uses("xunit.v3") }; !isTrait && slices.ContainsFunc(t.suites, xunit) {
			key, value = "Category", key
		} else if !isTrait {
			key, value = "TestCategory", key
		}
		terms = append(terms, filterMarks().ReplaceAllString(key, `\$0`)+"="+filterMarks().ReplaceAllString(value, `\$0`))
	}
	if terms == nil {
		return nil, true
	}
	return []string{"--filter", strings.Join(terms, "&")}, true
}

// results is what one dotnet test has left.
type results struct {
	project.BuildReport
	broken    []string
	reports   []trx
	sequences []string // written by --blame
	coverage  []string
}

func (t *tester) run(ctx context.Context, args []string, more ...string) (r results, err error) {
	scratch, err := t.Scratch("trx")
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(scratch)
	if more = append(more, "--logger", "trx", "--results-directory", scratch); t.Covered != nil {
		more = append(more, "--collect", "XPlat Code Coverage")
	}
	exit, output, broken, err := t.listen(ctx, filepath.Dir(args[1]), slices.Insert(slices.Clone(args), 2, more...), &r.BuildReport)
	failed := false
	_ = filepath.WalkDir(scratch, func(path string, _ fs.DirEntry, _ error) error { // a stopped run may have left nothing
		switch name := filepath.Base(path); {
		case filepath.Ext(name) == ".trx":
			report, unread := readTRX(files.Text(path))
			r.reports, err = append(r.reports, report), cmp.Or(err, unread)
			failed = failed || report.aborted() != "" || slices.ContainsFunc(report.Results, func(one trxResult) bool { return one.Outcome != "Passed" && one.Outcome != "NotExecuted" })
		case strings.HasPrefix(name, "Sequence"):
			r.sequences = append(r.sequences, files.Text(path))
		case name == "coverage.cobertura.xml":
			r.coverage = append(r.coverage, files.Text(path))
		}
		return nil
	})
	if r.broken = broken; err == nil && !failed {
		r.Explain("dotnet test", exit, output)
	}
	return r, err
}

// once runs the tests, and says whether another run could tell more.
func (t *tester) once(ctx context.Context, args []string) (again bool, err error) {
	r, err := t.run(ctx, args)
	for _, path := range r.broken {
		t.DidNotBuild(filepath.Dir(path), t.Shown(path))
	}
	t.Report.Problems = append(t.Report.Problems, problems.AtLeast(r.Problems, problems.Error)...)
	t.Report.Errors = append(t.Report.Errors, r.Errors...)
	var reasons []string
	for _, report := range r.reports {
		t.record(ctx, report, t.TestRun, t.suiteOf, t.wanted)
		if reason := report.aborted(); reason != "" {
			reasons = append(reasons, reason)
		}
	}
	if err == nil && reasons != nil {
		err = t.blame(ctx, args, strings.Join(reasons, "\n"))
	}
	for _, report := range r.coverage {
		err = cmp.Or(err, t.Covered.ReadCobertura(report, filepath.Dir(args[1])))
	}
	if err == nil && t.Covered != nil && r.coverage == nil && r.Failed() == nil {
		err = errors.New("no coverage was measured. A test project needs the package coverlet.collector")
	}
	return r.Failed() == nil && reasons == nil, err
}

// blame names the test that took its process down. Only a run under a collector tells, and that would
// slow every run, so the tests are run again.
func (t *tester) blame(ctx context.Context, args []string, reason string) error {
	more := []string{"--blame"}
	if !slices.Contains(args, "--no-build") {
		more = append(more, "--no-build")
	}
	r, err := t.run(ctx, args, more...)
	_, cause, _ := strings.Cut(reason, "Reason: ")
	named, reader := false, files.NewReader(t.Roots)
	for _, sequence := range slices.Compact(slices.Sorted(slices.Values(r.sequences))) { // each is also kept as an attachment
		var started struct {
			Tests []struct {
				Name      string `xml:"DisplayName,attr"`
				Full      string `xml:"Name,attr"`
				Source    string `xml:",attr"`
				Completed string `xml:",attr"`
			} `xml:"Test"`
		}
		_ = xmldoc.Decoder(sequence).Decode(&started) // without it, the reason is still shown
		for _, test := range started.Tests {
			if !strings.EqualFold(test.Completed, "false") {
				continue
			}
			if !strings.HasPrefix(test.Name, test.Full) {
				test.Name = test.Full
			}
			message, stack, _ := strings.Cut(cmp.Or(cause, reason), "\n   at ")
			f := project.Failure{Test: test.Name, Outcome: project.Crashed, Message: project.Ending(message)}
			declared, _, _ := t.ListTests(ctx, t.scope)
			if own, _ := project.Named(declared, qualified(test.Name), "."); own != nil {
				f.Place = reader.Place(ctx, own[0].Path, own[0].Pos)
			}
			f.Locate(t.Stack(ctx, reader, t.Roots.Workspace, stack))
			t.Fail(project.Case{Suite: t.suiteOf(test.Source), Name: test.Name}, f)
			named, t.Report.CutShort = true, msbuild.Union(t.Report.CutShort, t.Shown(t.suiteOf(test.Source)))
		}
	}
	if !named {
		t.Report.Errors = append(t.Report.Errors, project.Ending(reason))
	}
	return err
}

func (t *tester) suiteOf(assembly string) string {
	for _, p := range t.suites {
		if strings.EqualFold(p.Assembly(), msbuild.Name(assembly)) {
			return p.Dir()
		}
	}
	return filepath.Dir(assembly)
}

var marks = project.Marks{
	Namespace: text.NewPattern(`^\s*namespace\s+([\pL\pN_.]+)`),
	Block:     text.NewPattern(`\b(?:class|record)\s+([\pL\pN_]+)`),
	Test:      text.NewPattern(`[\[,]\s*(\w+\.)*(\w*Fact|\w*Theory|Test|TestCase|TestCaseSource|\w*TestMethod)\s*[\](,]`),
	Category:  text.NewPattern(`(?:\b(?:Test)?Category\(|\bTrait\("Category",)\s*"([^"]+)"`),
	Function:  text.NewPattern(`\b(?:void|Task|ValueTask|int|bool|string)(?:<.*>)?\s+([\pL\pN_]+)\s*(?:<.*>)?\(`),
	Attribute: text.NewPattern(`^\s*(\[.*?\]\s*)+`),
	Dot:       ".", Nested: "+",
}

// ListTests finds the methods that xUnit, NUnit or MSTest would run.
func (e *Ecosystem) ListTests(_ context.Context, scope project.Scope) (tests []project.Test, partial string, _ error) {
	for _, path := range scope.Sources {
		tests = append(tests, e.MarkedTests(path, marks)...)
	}
	if tests != nil {
		partial = "rows of data and inherited tests are known only once they run"
	}
	return tests, partial, nil
}

// Tests finds a test by its name, or by the end of one.
func (e *Ecosystem) Tests(ctx context.Context, scopes []project.Scope, r project.LaunchRequest) (found []project.Candidate, others []string, _ error) {
	for _, scope := range scopes {
		declared, _, _ := e.ListTests(ctx, scope)
		tests, names := project.Named(declared, qualified(r.Test), ".")
		others = append(others, names...)
		for _, test := range tests {
			path := project.From(e.Roots.Workspace, test.Path)
			found = append(found, project.Candidate{Name: test.Name, Path: path, Root: scope.Root, Prepare: func(ctx context.Context, dir string) (project.Launch, error) {
				own := e.around(path)
				if own == nil {
					return project.Launch{}, fmt.Errorf("%s is in no project", test.Path)
				}
				spec, err := e.command(ctx, filepath.Dir(own[0]), slices.Concat([]string{"test", own[0], "--filter", "FullyQualifiedName=" + test.Name}, e.configured(ctx, scope.Root, own[0], r.Configuration))...)
				return project.Launch{Language: e.Language(), Runner: spec.Command, Dir: cmp.Or(dir, spec.Dir), Env: spec.Env, Holds: spec.Dir}, err
			}})
		}
	}
	return found, others, nil
}
