package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/files"
)

// ResultReader is an Ecosystem with a format of its own for test results. The service reads JUnit XML.
type ResultReader interface {
	// ReadResults tells run of the tests in a file's decoded text, and runs nothing. It gives
	// ErrUnsupported for a text in another format.
	ReadResults(ctx context.Context, content string, run *TestRun) error
}

// LastResults is the name of the latest run's results, where a file's path could stand.
const LastResults = "last"

// finished is all that came of a run. It is never changed once it is shared.
type finished struct {
	report  TestReport // without the counts and failures, which runs have
	runs    []*TestRun
	covered Coverage // nil if it was not measured
}

// Results reads the latest results again, or those in a file, and runs nothing. Of the request it
// takes Filter, Skip and Coverage.
func (s *Service) Results(ctx context.Context, name string, r TestRequest) (TestReport, error) {
	keep, err := (&TestRun{TestRequest: r}).Selector()
	if err != nil {
		return TestReport{}, err
	}
	done := s.last.Load()
	if name = strings.TrimSpace(name); name != LastResults {
		if done, err = s.readResults(ctx, name); err != nil {
			return TestReport{}, err
		}
	} else if done == nil {
		return TestReport{}, errors.New("no test has run since the workspace server started. Run test without results, or give the path of a TRX or JUnit file")
	}
	report := done.summary(keep)
	report.From = cmp.Or(report.From, LastResults)
	if r.Coverage == "" && done.runs != nil {
		return report, nil
	}
	if done.covered == nil {
		return TestReport{}, errors.New("these results have no coverage. Run test with coverage, or give an LCOV or Cobertura file as results")
	}
	target, err := s.coverageTarget(ctx, r.Coverage)
	if err != nil {
		return TestReport{}, err
	}
	report.Coverage = s.uncovered(ctx, target, done.covered)
	return report, nil
}

func (s *Service) readResults(ctx context.Context, name string) (*finished, error) {
	path, err := s.Roots.Own(ctx, name)
	if err != nil {
		return nil, err
	}
	file, err := files.Load(path)
	if err != nil {
		return nil, err
	}
	done := &finished{report: TestReport{From: path.Shown}}
	run := &TestRun{Report: &done.report, tallies: map[Case]*tally{}}
	err = s.readJUnit(ctx, file, run)
	for _, e := range s.Ecosystems {
		if reader, ok := e.(ResultReader); ok && errors.Is(err, ErrUnsupported) {
			err = reader.ReadResults(ctx, file.Text, run)
		}
	}
	if done.runs = []*TestRun{run}; errors.Is(err, ErrUnsupported) {
		done.runs = nil
		done.covered, err = s.readCoverage(ctx, file)
	}
	switch {
	case errors.Is(err, ErrUnsupported):
		return nil, fmt.Errorf("%s is no JUnit XML, TRX, LCOV or Cobertura file", path.Shown)
	case err != nil:
		return nil, fmt.Errorf("cannot read the results in %s: %w", path.Shown, err)
	}
	return done, nil
}

func (s *Service) readJUnit(ctx context.Context, file *files.File, run *TestRun) error {
	cases, err := ReadJUnit(file.Text)
	reader, dir := files.NewReader(s.Roots), s.Roots.Workspace
	for i, one := range cases {
		name := one.Name
		if class := cmp.Or(one.Class, one.Suite); class != "" && !strings.HasPrefix(name, class) {
			name = class + "." + name
		}
		c := Case{Suite: strconv.Itoa(i), Name: name} // a report may give two tests one name
		run.Took(c, one.Seconds)
		if run.Report.Seconds += one.Seconds; one.Outcome != Failed {
			run.Pass(c, one.Outcome, false)
			continue
		}
		f := Failure{Test: name, Outcome: Failed, Message: one.Message, Output: LastOutput(one.Output)}
		if f.Message == "" || f.Message == "Failed" { // some runners leave all to the text
			f.Message = cmp.Or(one.Details, one.Type, f.Message)
		}
		if run.describes() {
			f.Locate(s.Stack(ctx, reader, dir, fmt.Sprintf("%s:%d", one.File, one.Line)))
			f.Locate(s.Stack(ctx, reader, dir, one.Details))
		}
		run.Fail(c, f)
	}
	return err
}

// readCoverage reads a report whose paths may be those of another folder or machine.
func (s *Service) readCoverage(ctx context.Context, file *files.File) (Coverage, error) {
	read, dir := Coverage{}, s.Roots.Workspace
	err := read.ReadCobertura(file.Text, dir)
	if errors.Is(err, ErrUnsupported) && strings.Contains(file.Text, "end_of_record") {
		err = read.ReadLCOV(file.Text, dir)
	}
	covered := Coverage{}
	for path, lines := range read {
		name := strings.TrimPrefix(path, dir+string(filepath.Separator))
		if own := s.OwnFile(ctx, dir, name); own != "" {
			for line, ran := range lines {
				covered.Add(own, line, ran)
			}
		}
	}
	return covered, err
}

// summary counts the tests whose names are kept, and gives the verdict.
func (f *finished) summary(keep func(name string) bool) TestReport {
	report := f.report
	report.Failures = []Failure{}
	report.Fixed = slices.DeleteFunc(slices.Clone(report.Fixed), func(name string) bool { return !keep(name) })
	counts := map[Outcome]*int{
		Passed: &report.Passed, Skipped: &report.Skipped, Failed: &report.Failed, Crashed: &report.Crashed, TimedOut: &report.TimedOut,
	}
	for _, run := range f.runs {
		for c, t := range run.tallies {
			if t.runs > 0 && !t.group && keep(cmp.Or(t.name, c.Name)) {
				*counts[t.outcome]++
			}
		}
		for _, c := range run.order {
			if t := run.tallies[c]; t.failure != nil && keep(t.name) {
				failure := *t.failure
				if t.runs > 1 {
					failure.Runs, failure.FailedRuns = t.runs, t.failed
				}
				report.Failures = append(report.Failures, failure)
			}
		}
	}
	clean := report.Failed+report.Crashed+report.TimedOut+len(report.NotBuilt)+len(report.Errors) == 0 && !report.Stopped
	report.NothingMatched = clean && report.Passed+report.Skipped == 0
	report.OK = clean && !report.NothingMatched
	return report
}
