package rust

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// tester is one run of a scope's tests.
type tester struct {
	*Ecosystem
	*project.TestRun
	scope  project.Scope
	crates []crate
	wanted func(name string) bool
	env    caller.Env
	built  []string // the executables, for coverage
}

// Test runs cargo test. Its one category is "ignored".
func (e *Ecosystem) Test(ctx context.Context, scope project.Scope, run *project.TestRun) (err error) {
	if !project.IsFile(scope.Root, manifestFile) || run.Category != "" && run.Category != "ignored" {
		return nil
	}
	t := &tester{Ecosystem: e, TestRun: run, scope: scope}
	t.crates, _ = e.crates(ctx, scope.Root) // the build says what is wrong, and where
	if t.wanted, err = run.Wanted(); err != nil {
		return err
	}
	if run.Covered != nil {
		scratch, err := e.Scratch("cargo")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		t.env = e.measuring(ctx, scope.Root, scratch)
	}
	passes, err := t.passes(ctx)
	for i, again := 0, err == nil; i < max(run.Repeat, 1) && again; i++ {
		for _, p := range passes {
			if again, err = t.once(ctx, p); !again {
				break
			}
		}
	}
	if err == nil && t.built != nil && run.Covered != nil {
		return t.readCounts(ctx)
	}
	return err
}

// A pass is the options of one run: Cargo's, and those of the tests.
type pass struct{ cargo, tests []string }

// passes turns a request into runs. The tests take parts of names and no patterns, so a pattern is
// applied to the list of them.
func (t *tester) passes(ctx context.Context) ([]pass, error) {
	var all pass
	for _, c := range t.crates {
		for _, own := range c.Targets {
			if own.Path == t.scope.Path && own.Kind[0] == "test" {
				all.cargo = own.flags()
			}
		}
	}
	if t.Category != "" {
		all.tests = []string{"--ignored"}
	}
	parts, skipped, names := project.Literals(t.Filter), project.Literals(t.Skip), t.OnlyNames()
	if names == nil && (t.Filter == "" || parts != nil) && (t.Skip == "" || skipped != nil) && !strings.Contains(t.Filter+t.Skip, ".") {
		for _, part := range skipped {
			parts = append(parts, "--skip="+part)
		}
		return []pass{{all.cargo, append(all.tests, parts...)}}, nil
	}
	if names == nil {
		o, report, err := t.cargoTest(ctx, pass{all.cargo, append(all.tests, "--list")})
		if err != nil || o.exit.Code != 0 {
			return []pass{all}, err // which will fail in the same way
		}
		for _, s := range report.suites {
			for _, r := range s.results {
				names = append(names, r.name)
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !t.wanted(name) })
	var passes []pass
	// The name of a doc test has spaces, and cannot be passed.
	if plain := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.Contains(name, " ") }); len(plain) < len(names) {
		names, passes = plain, []pass{{[]string{"--doc"}, all.tests}}
	}
	if len(names) > 0 {
		passes = append(passes, pass{all.cargo, slices.Concat(all.tests, []string{"--exact"}, names)})
	}
	return passes, nil
}

func (t *tester) cargoTest(ctx context.Context, p pass) (outcome, *libtest, error) {
	own, theirs := t.Args, []string(nil)
	if at := slices.Index(own, "--"); at >= 0 {
		own, theirs = own[:at], own[at+1:]
	}
	args := slices.Concat([]string{"test", "--no-fail-fast"}, selection(t.scope, t.crates, t.Configuration), p.cargo, own, []string{"--"}, p.tests, theirs)
	spec, err := t.cargo(ctx, t.scope.Root, args...)
	if err != nil {
		return outcome{}, nil, err
	}
	spec.Env = spec.Env.With("RUST_BACKTRACE=1", "CARGO_TERM_QUIET=false", "CARGO_TERM_VERBOSE=false").With(t.env...)
	report := new(libtest)
	o, err := t.run(ctx, spec, report.line)
	return o, report, err
}

// once runs a pass, and says whether another could tell more.
func (t *tester) once(ctx context.Context, p pass) (again bool, err error) {
	o, report, err := t.cargoTest(ctx, p)
	if report == nil {
		return false, err
	}
	for _, dir := range o.broken {
		t.DidNotBuild(dir, t.Shown(dir))
	}
	failed := false
	for _, s := range report.suites {
		dir, flags := t.scope.Root, []string{"--doc"}
		for _, c := range t.crates {
			if slices.ContainsFunc(c.Targets, func(own target) bool { return strings.ReplaceAll(own.Name, "-", "_") == s.docsOf }) {
				dir = c.dir()
			}
		}
		for _, m := range o.artifacts {
			if filepath.Base(m.Executable) == s.executable {
				dir, flags, t.built = m.Target.Path, m.Target.flags(), append(t.built, m.Executable)
			}
		}
		if s.began && !s.ended && err == nil {
			s, err = t.alone(ctx, s, pass{flags, p.tests})
			t.Report.CutShort = append(t.Report.CutShort, t.Shown(dir))
		}
		failed = t.record(ctx, s, dir, err != nil) || failed
	}
	if err == nil && !failed {
		o.Explain("cargo test", o.exit, o.output)
	}
	t.Report.Problems, t.Report.Errors = append(t.Report.Problems, problems.AtLeast(o.Problems, problems.Error)...), append(t.Report.Errors, o.Errors...)
	return err == nil && o.Failed() == nil, err
}

var testThreads = text.NewPattern(`--test-threads[= ](\d+)`)

// alone runs a suite whose process died again, one test at a time, since only then is a test named as it starts.
// Among several threads, a name with no verdict is that of a test that had finished.
func (t *tester) alone(ctx context.Context, s *suite, p pass) (*suite, error) {
	chosen := testThreads().FindStringSubmatch(strings.Join(t.Args, " "))
	if chosen == nil || chosen[1] != "1" {
		s.started = ""
	}
	if chosen != nil {
		return s, nil
	}
	_, report, err := t.cargoTest(ctx, pass{p.cargo, append([]string{"--test-threads=1"}, p.tests...)})
	if err != nil {
		return s, err
	}
	for _, again := range report.suites {
		if again.executable == s.executable && again.started != "" {
			return again, nil
		}
	}
	return s, nil
}

var (
	panicked  = text.NewPattern(`(?m)^thread '.*?'(?: \(\d+\))? panicked at (.*:\d+:\d+):\n`)
	afterward = text.NewPattern(`(?m)^(stack backtrace:|note: run with|note: Some details|error: test failed)`)
	docPlace  = text.NewPattern(`^(.*\.rs) - .*\(line (\d+)\)$`)
)

// record takes a suite's results, and reports whether any is bad.
func (t *tester) record(ctx context.Context, s *suite, path string, stopped bool) (failed bool) {
	reader := files.NewReader(t.Roots)
	for _, r := range s.results {
		c := project.Case{Suite: path, Name: r.name}
		failed = failed || r.verdict == "FAILED"
		switch {
		case !t.wanted(r.name):
		case r.verdict == "FAILED":
			f := project.Failure{Test: r.name, Outcome: project.Failed, Message: "It failed, and its process ended before it said how."}
			f.Locate(t.Stack(ctx, reader, t.scope.Root, docPlace().ReplaceAllString(r.name, "$1:$2")))
			if printed := s.details[r.name]; printed != nil {
				t.describe(ctx, reader, &f, printed.String())
			}
			t.Fail(c, f)
		case r.verdict == "ok":
			t.Pass(c, project.Passed, false)
		default:
			t.Pass(c, project.Skipped, false)
		}
	}
	if stopped && s.started != "" {
		t.Report.Unfinished = append(t.Report.Unfinished, s.started)
	}
	if s.ended || !s.began || stopped {
		return failed
	}
	f := project.Failure{Test: cmp.Or(s.started, t.Shown(path)), Outcome: project.Crashed, Message: "The test process ended (" + cmp.Or(s.death, "exit status: 0") + ")."}
	f.Output = project.LastOutput(afterward().Split(s.loose, 2)[0])
	for _, test := range t.declared(t.scope, t.crates) {
		if test.Name == s.started && test.target.Path == path {
			f.Place = reader.Place(ctx, test.Path, test.Pos)
		}
	}
	t.Fail(project.Case{Suite: path, Name: s.started}, f)
	return true
}

func (t *tester) describe(ctx context.Context, reader *files.Reader, f *project.Failure, printed string) {
	at := panicked().FindAllStringSubmatchIndex(printed, -1)
	if at == nil { // it returned an error, did not panic as it should, or is a doc test that does not compile
		f.Message = project.Ending(afterward().Split(printed, 2)[0])
		f.Locate(t.Stack(ctx, reader, t.scope.Root, strings.Join(regexp.MustCompile(`(?m)(?:--> |as expected at )\S+$`).FindAllString(printed, 1), "")))
		return
	}
	m := at[len(at)-1]
	parts := afterward().Split(printed[m[1]:], 2)
	if f.Message = strings.TrimSpace(parts[0]); docPlace().MatchString(f.Test) {
		return // its own places are in code that rustdoc made
	}
	f.Output = project.LastOutput(printed[:m[0]])
	// The place of the panic is relative to the workspace, and those of the backtrace to the package.
	stack := t.Stack(ctx, reader, t.scope.Root, printed[m[2]:m[3]])
	for _, c := range cratesIn(t.crates, project.From(t.scope.Root, printed[m[2]:m[3]])) {
		stack = append(stack, t.Stack(ctx, reader, c.dir(), strings.Join(withoutClosures(parts[len(parts)-1]), "\n"))...)
	}
	f.Locate(slices.Compact(stack))
}

// withoutClosures gives the places of a backtrace, less that of the closure in which the harness calls the test.
func withoutClosures(trace string) (places []string) {
	for _, m := range regexp.MustCompile(`(?m)^\s+\d+: (.*)\n(\s+at .*)`).FindAllStringSubmatch(trace, -1) {
		if !strings.Contains(m[1], "{closure") {
			places = append(places, m[2])
		}
	}
	return places
}

var marks = project.Marks{
	Block:     text.NewPattern(`\bmod\s+(\w+)`),
	Test:      text.NewPattern(`#\[(\w+::)*(test|rstest|test_case)\b`),
	Category:  text.NewPattern(`#\[(ignore)\b`),
	Function:  text.NewPattern(`\bfn\s+(\w+)`),
	Attribute: text.NewPattern(`#\[.*?\]`),
	Dot:       "::", Nested: "::",
}

type declaredTest struct {
	project.Test
	crate  crate
	target target
}

// declared finds the tests in a scope's sources, and names them by where their files lie in a target.
func (e *Ecosystem) declared(scope project.Scope, all []crate) (tests []declaredTest) {
	for _, path := range scope.Sources {
		var home declaredTest
		for _, c := range cratesIn(all, path) {
			for _, t := range c.Targets {
				owns := strings.HasPrefix(path, filepath.Dir(t.Path)+string(filepath.Separator)) && home.target.Path != path
				if t.Path == path || owns && len(filepath.Dir(t.Path)) > len(filepath.Dir(home.target.Path)) {
					home.crate, home.target = c, t
				}
			}
		}
		module := strings.TrimSuffix(strings.TrimSuffix(project.Slashed(filepath.Dir(home.target.Path), path), ".rs"), "/mod") + "/"
		if path == home.target.Path {
			module = ""
		}
		for _, test := range e.MarkedTests(path, marks) {
			if home.Test, home.Name = test, strings.ReplaceAll(module, "/", "::")+test.Name; test.Categories != nil {
				home.Categories = []string{"ignored"}
			}
			if home.target.Path != "" {
				tests = append(tests, home)
			}
		}
	}
	return tests
}

// ListTests finds the functions that are marked as tests.
func (e *Ecosystem) ListTests(ctx context.Context, scope project.Scope) (tests []project.Test, partial string, _ error) {
	all, err := e.crates(ctx, scope.Root)
	for _, test := range e.declared(scope, all) {
		tests = append(tests, test.Test)
	}
	return tests, "doc tests and those that macros make are known only once they run", err
}

// Tests finds a test by its name, or by the end of one.
func (e *Ecosystem) Tests(ctx context.Context, scopes []project.Scope, r project.LaunchRequest) (found []project.Candidate, others []string, failure error) {
	for _, scope := range scopes {
		all, err := e.crates(ctx, scope.Root)
		failure = cmp.Or(failure, err)
		for _, test := range e.declared(scope, all) {
			name := test.Path + "::" + test.Name
			if others = append(others, test.Name); name == r.Test || strings.HasSuffix(name, "::"+r.Test) {
				found = append(found, e.candidate(name, scope.Root, test.crate, test.target, r, []string{"--exact", test.Name, "--include-ignored", "--nocapture"}, "test", "--no-run"))
			}
		}
	}
	return found, others, failure
}
