package project

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/text"
)

// TestRequest asks for a test run. Project is a folder or file; "" is the workspace.
type TestRequest struct {
	Project      string
	Filter, Skip string // regular expressions on names
	Failed       bool   // only what failed when it last ran
	Repeat       int    // 0 leaves it to the ecosystem, which may reuse results
	Args         []string
	Env          caller.Env // added to the caller's
	// Category keeps the tests of one category, trait, tag, label or marker. An ecosystem that has no
	// such thing runs nothing.
	Category      string
	Configuration string // as in a BuildRequest
	Coverage      string // the target whose uncovered lines are wanted; "" measures nothing
	// Changed, if not nil, stands in place of Project: the projects that hold these files, by their
	// absolute paths, and all that use those projects.
	Changed []string
}

// Outcome is how a test ended.
type Outcome string

// The outcomes.
const (
	Passed   Outcome = "passed"
	Skipped  Outcome = "skipped"
	Failed   Outcome = "failed"
	Crashed  Outcome = "crashed" // its process died
	TimedOut Outcome = "timed_out"
)

// Case identifies a test within a project.
type Case struct {
	Suite string // absolute: the folder or file that is built and run as one
	Name  string // "" stands for the suite itself
}

// Failure describes a test that did not pass. Its JSON field names are a promise.
type Failure struct {
	Test    string  `json:"test"` // as a launch request accepts it; or the path of a suite
	Outcome Outcome `json:"outcome"`
	New     bool    `json:"new"` // it was not failing before this run
	Message string  `json:"message"`
	text.Place
	Callers []text.Place `json:"callers,omitempty"` // the user's code that led there, innermost first
	Output  string       `json:"output,omitempty"`  // the last that it printed
	// Where it ran more than once: how often, and how often it failed.
	Runs       int `json:"runs,omitempty"`
	FailedRuns int `json:"failed_runs,omitempty"`
}

// Locate places a failure by a stack of the user's own code, innermost first, if it has any.
func (f *Failure) Locate(stack []text.Place) {
	const callers = 4
	if len(stack) == 0 {
		return
	}
	if f.Place, f.Callers = stack[0], stack[1:]; len(f.Callers) > callers { // the outermost is the test's own line
		f.Callers = append(slices.Clone(f.Callers[:callers-1]), stack[len(stack)-1])
	}
}

// TestReport is what came of a test run. A test counts once, however often it ran, and as failed
// if it ever did. Its JSON field names are a promise.
type TestReport struct {
	OK             bool    `json:"ok"`
	Passed         int     `json:"passed"`
	Failed         int     `json:"failed"`
	Crashed        int     `json:"crashed"`
	TimedOut       int     `json:"timed_out"`
	Skipped        int     `json:"skipped"`
	NothingMatched bool    `json:"nothing_matched,omitempty"`
	Stopped        bool    `json:"stopped,omitempty"`
	Seconds        float64 `json:"seconds"`

	Failures   []Failure          `json:"failures"`
	Fixed      []string           `json:"fixed,omitempty"`      // tests that were failing and have passed
	NotBuilt   []string           `json:"not_built,omitempty"`  // suites
	Problems   []problems.Problem `json:"problems,omitempty"`   // why they did not build
	Errors     []string           `json:"errors,omitempty"`     // failures of no one test, most with the end of their log
	Unfinished []string           `json:"unfinished,omitempty"` // tests that were running when the run was stopped
	CutShort   []string           `json:"cut_short,omitempty"`  // suites or projects whose process died before all tests had run
	Cached     int                `json:"cached,omitempty"`     // suites whose results the ecosystem reused

	Coverage *CoverageReport `json:"coverage,omitempty"`
	// From is "last" or a file's path, where these results were read and nothing ran.
	From string `json:"from,omitempty"`
}

// TestRun is one project's part of a test run. The ecosystem adds to the report's lists, but
// leaves Failures, Fixed, NotBuilt and the counts to the methods. It is not for concurrent use.
type TestRun struct {
	TestRequest
	// Only limits the run to these tests and suites, unless it is nil.
	Only   []Case
	Report *TestReport
	// Covered is nil unless coverage is wanted. The ecosystem adds all that it measures.
	Covered Coverage

	tallies map[Case]*tally
	order   []Case // of the failures
	earlier int    // the failures of the projects that ran before
}

type tally struct {
	outcome      Outcome
	runs, failed int
	group        bool // it only holds other tests, and is not counted
	broken       bool // a suite that did not build
	name         string
	failure      *Failure
	seconds      *float64 // where the runner has told them
}

func (r *TestRun) tally(c Case) *tally {
	if r.tallies[c] == nil {
		r.tallies[c] = new(tally)
	}
	return r.tallies[c]
}

// Selector gives a test of whether Filter and Skip keep a name, for a runner that cannot apply them.
func (r *TestRun) Selector() (func(name string) bool, error) {
	var patterns [2]*regexp.Regexp
	for i, pattern := range []string{r.Filter, r.Skip} {
		var err error
		if patterns[i], err = regexp.Compile(pattern); err != nil {
			return nil, fmt.Errorf("%.100q is not a regular expression: %w", pattern, err)
		}
	}
	return func(name string) bool { // a name as an answer printed it may hold brackets
		return (name == r.Filter || patterns[0].MatchString(name)) && (r.Skip == "" || name != r.Skip && !patterns[1].MatchString(name))
	}, nil
}

// Pass records a run of a test that passed or was skipped. A group only holds other tests.
func (r *TestRun) Pass(c Case, outcome Outcome, group bool) {
	t := r.tally(c)
	t.runs++
	if t.failed == 0 && t.outcome != Passed {
		t.outcome, t.group = outcome, group
	}
}

// Fail records a run of a test that did not pass.
func (r *TestRun) Fail(c Case, f Failure) {
	t := r.tally(c)
	t.runs++
	if t.failed++; t.failed > 1 {
		return
	}
	t.outcome, t.group, t.name = f.Outcome, false, f.Test
	if r.describes() {
		f.Message = text.Clip(f.Message, limits.TestMessage)
		t.failure = &f
	}
	r.order = append(r.order, c)
}

// describes reports whether the next failure will be kept, and not only counted.
func (r *TestRun) describes() bool { return r.earlier+len(r.order) < limits.TestFailures }

// DidNotBuild records a suite that could not be compiled or imported.
func (r *TestRun) DidNotBuild(suite, shown string) {
	if t := r.tally(Case{Suite: suite}); !t.broken {
		t.broken = true
		r.Report.NotBuilt = append(r.Report.NotBuilt, shown)
	}
}

// Test runs the tests of every project that the request names. If its context ends first, it
// reports on what had run by then.
func (s *Service) Test(ctx context.Context, r TestRequest) (TestReport, error) {
	ctx, err := withEnv(ctx, r.Env)
	if err != nil {
		return TestReport{}, err
	}
	scopes, err := s.tested(ctx, r)
	if err != nil {
		return TestReport{}, err
	}
	configurations, err := s.configurations(ctx, scopes, r.Configuration)
	if err != nil {
		return TestReport{}, err
	}
	began, done := time.Now(), new(finished)
	var target extent
	if r.Coverage != "" {
		if target, err = s.coverageTarget(ctx, r.Coverage); err != nil {
			return TestReport{}, err
		}
		done.covered = Coverage{}
	}
	var failures []error
	for i, scope := range scopes {
		if ctx.Err() != nil {
			break
		}
		r.Configuration = configurations[i]
		if err := s.testScope(ctx, scope, r, done); err != nil && ctx.Err() == nil {
			failures = append(failures, err)
			done.report.Errors = append(done.report.Errors, s.Title(scope)+": "+err.Error())
		}
	}
	if len(failures) > 0 && len(failures) == len(scopes) {
		return TestReport{}, failures[0]
	}
	done.report.Problems = problems.Sorted(done.report.Problems)
	done.report.Seconds = time.Since(began).Round(10 * time.Millisecond).Seconds()
	done.report.Stopped = ctx.Err() != nil
	s.last.Store(done)
	report := done.summary(func(string) bool { return true })
	if r.Coverage != "" && !report.Stopped {
		report.Coverage = s.uncovered(ctx, target, done.covered)
	}
	return report, nil
}

// tested finds the scopes that a request is about.
func (s *Service) tested(ctx context.Context, r TestRequest) ([]Scope, error) {
	if r.Changed != nil {
		return s.affected(ctx, r.Changed), nil
	}
	scopes, err := s.scopes(ctx, r.Project)
	if scopes = projectsOf(scopes); err != nil || !r.Failed {
		return scopes, err
	}
	if scopes = slices.DeleteFunc(scopes, func(scope Scope) bool { return s.failing.in(scope) == nil }); len(scopes) == 0 {
		return nil, errors.New("no test is known to be failing here. Run test without failed")
	}
	return scopes, nil
}

func (s *Service) testScope(ctx context.Context, scope Scope, r TestRequest, done *finished) error {
	caller.Progress(ctx, "testing "+s.Title(scope))
	report := &done.report
	run := &TestRun{TestRequest: r, Report: report, Covered: done.covered, tallies: map[Case]*tally{}}
	for _, before := range done.runs {
		run.earlier += len(before.order)
	}
	if done.runs = append(done.runs, run); r.Failed {
		run.Only = s.failing.in(scope)
	}
	gaps := func() int { return len(report.NotBuilt) + len(report.Errors) + len(report.CutShort) }
	before := gaps()
	err := scope.Ecosystem.Test(ctx, scope, run)
	whole := err == nil && gaps() == before && r.Filter == "" && r.Skip == "" && r.Category == "" && len(r.Args) == 0
	wasFailing, fixed := s.failing.update(scope, run.tallies, whole)
	report.Fixed = append(report.Fixed, fixed...)
	for c, t := range run.tallies {
		if t.failure != nil {
			t.failure.New = !wasFailing[c]
		}
	}
	return err
}
