package python

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// Test runs pytest, in a new process for each repeat.
func (e *Ecosystem) Test(ctx context.Context, scope project.Scope, run *project.TestRun) error {
	if !mayHaveTests(scope) {
		return nil
	}
	// Naming each test as it starts shows in the log where a run hangs. -v would also lengthen messages.
	args := []string{"-o", "verbosity_test_cases=1", "--no-header", "--tb=short", "--continue-on-collection-errors"}
	for _, nested := range scope.Nested {
		args = append(args, "--ignore="+nested)
	}
	if run.Category != "" {
		args = append(args, "-m="+run.Category)
	}
	// unittest finds tests in files that pytest does not look at.
	if slices.ContainsFunc(scope.TestFiles(), func(path string) bool { return !namedForPytest(path) }) && !choosesFiles(scope.Root) {
		args = append(args, "-o", "python_files=test*.py *_test.py")
	}
	args = append(args, run.Args...)
	chosen := selection{Filter: run.Filter, Skip: run.Skip}
	switch {
	case run.Only != nil:
		chosen.Only = map[string][]string{}
		for _, c := range run.Only {
			if chosen.Only[c.Suite] == nil && project.IsFile(c.Suite) {
				args = append(args, c.Suite)
			}
			if project.IsFile(c.Suite) {
				chosen.Only[c.Suite] = append(chosen.Only[c.Suite], c.Name)
			}
		}
		if slices.ContainsFunc(run.Only, func(c project.Case) bool { return c.Name == "" && !project.IsFile(c.Suite) }) {
			chosen.Only = nil // a folder did not load, so its tests are unknown
			args = append(args, scope.Path)
		} else if len(chosen.Only) == 0 {
			return nil
		}
	case scope.Path != scope.Root: // with no path, pytest goes by the project's testpaths
		args = append(args, scope.Path)
	}
	for range max(run.Repeat, 1) {
		t := &tester{Ecosystem: e, scope: scope, run: run, reader: files.NewReader(e.Roots), running: map[project.Case]*testState{}}
		if again, err := t.once(ctx, args, chosen); err != nil || !again {
			return err
		}
	}
	return nil
}

// mayHaveTests spares a project with no sign of tests from needing pytest.
func mayHaveTests(scope project.Scope) bool {
	return scope.IsFile() || len(scope.TestFiles()) > 0 || choosesFiles(scope.Root)
}

// choosesFiles reports whether a project's settings say which files hold its tests.
func choosesFiles(root string) bool {
	settings := append([]string{"pyproject.toml", "setup.cfg", "tox.ini"}, pytestFiles...)
	return slices.ContainsFunc(settings, func(name string) bool {
		content := files.Text(filepath.Join(root, name))
		return strings.Contains(content, "python_files") || strings.Contains(content, "--doctest")
	})
}

// tester takes in the report of one run of pytest.
type tester struct {
	*Ecosystem
	scope  project.Scope
	run    *project.TestRun
	reader *files.Reader

	running map[project.Case]*testState
	ran     bool // some test has started
	bad     bool // something has failed
	ended   bool // pytest came to its own end
}

// testState is a test between its start and its finish. Setup, call, teardown and each subtest report apart.
type testState struct {
	declared []frame
	outcome  project.Outcome
	failure  project.Failure
}

// once runs pytest, and says whether another run could tell more.
func (t *tester) once(ctx context.Context, args []string, chosen selection) (again bool, err error) {
	log := project.Log(ctx)
	start := log.End()
	exit, err := t.pytest(ctx, pytestRun{
		root: t.scope.Root, args: args, selection: chosen, log: log, sources: t.measured(ctx), covered: t.run.Covered,
		stdout: io.MultiWriter(log, progress{ctx}), each: func(ev event) { t.take(ctx, ev) },
	})
	output, _, _ := log.Since(start)
	for _, c := range slices.SortedFunc(maps.Keys(t.running), func(a, b project.Case) int { return cmp.Compare(t.name(a), t.name(b)) }) {
		switch f := t.running[c].failure; {
		case err != nil:
			t.run.Report.Unfinished = append(t.run.Report.Unfinished, t.name(c))
		case t.ended && f.Outcome != "": // its worker died, and pytest-xdist went on with another
			f.Outcome = project.Crashed
			t.run.Fail(c, f)
			delete(t.running, c)
		default:
			t.died(ctx, c, exit, output)
		}
	}
	const exitFailures, exitUsage = 1, 4
	switch {
	case err != nil:
		return false, err
	case len(t.running) > 0:
		t.run.Report.CutShort = append(t.run.Report.CutShort, t.Title(t.scope))
	case t.ended && (exit.Code == 0 || exit.Code == exitNoTests || t.bad && exit.Code == exitFailures):
	case exit.Code == exitUsage && strings.Contains(output, "while loading conftest"):
		t.run.DidNotBuild(t.scope.Path, t.Title(t.scope))
		t.run.Report.Problems = append(t.run.Report.Problems, t.problem(ctx, t.reader, t.scope.Root, event{Path: t.scope.Path, Message: output}))
		return false, nil
	case exit.Code == exitUsage && !t.bad:
		return false, errors.New(project.Ending("pytest could not run:\n" + output))
	default:
		t.run.Report.Errors = append(t.run.Report.Errors, project.Ending(fmt.Sprintf("%s: pytest %s\n%s", t.Title(t.scope), exit, output)))
		return false, nil
	}
	return t.ran, nil
}

// measured lists the files whose coverage is wanted: all of the project, whichever tests run.
func (t *tester) measured(ctx context.Context) (sources []string) {
	if t.run.Covered != nil {
		for _, scope := range t.ScopesOf(ctx, t.Ecosystem, t.scope.Root) {
			sources = append(sources, slices.DeleteFunc(scope.Sources, func(path string) bool { return filepath.Ext(path) != ".py" })...)
		}
	}
	return sources
}

// progress passes on the name of each test that pytest prints as it starts one.
type progress struct{ ctx context.Context }

func (p progress) Write(output []byte) (int, error) {
	if last := output[bytes.LastIndexByte(output, '\n')+1:]; bytes.Contains(last, []byte("::")) {
		caller.Progress(p.ctx, "running "+text.Clip(string(bytes.TrimSpace(last)), 200))
	}
	return len(output), nil
}

func (t *tester) name(c project.Case) string {
	return strings.TrimSuffix(t.Shown(c.Suite)+"::"+c.Name, "::")
}

func (t *tester) take(ctx context.Context, ev event) {
	c := project.Case{Suite: filepath.Clean(ev.Path), Name: ev.Name}
	state := t.running[c]
	switch {
	case ev.Event == "end":
		t.ended = true
	case ev.Event == "broken":
		t.bad = true
		t.run.DidNotBuild(c.Suite, t.Shown(c.Suite))
		t.run.Report.Problems = append(t.run.Report.Problems, t.problem(ctx, t.reader, t.scope.Root, ev))
	case ev.Event == "skipped_file" && t.run.Filter == "":
		t.run.Pass(c, project.Skipped, false)
	case ev.Event == "collected":
		t.run.Pass(project.Case{Suite: c.Suite}, project.Passed, true)
	case ev.Event == "start":
		t.ran, t.running[c] = true, &testState{declared: ev.Frames, outcome: project.Skipped}
	case state == nil:
	case ev.Event == "passed":
		state.outcome = project.Passed
	case ev.Event == "failed" && state.failure.Outcome != "":
		state.failure.Message = text.Clip(state.failure.Message+"\n"+ev.Message, limits.TestMessage)
	case ev.Event == "failed":
		t.bad, state.failure = true, t.failure(ctx, c, ev.Message, ev.Frames)
		state.failure.Output = project.LastOutput(ev.Output)
		if strings.HasPrefix(ev.Message, "Failed: Timeout") { // from pytest-timeout
			state.failure.Outcome = project.TimedOut
		}
	case ev.Event == "finish":
		if delete(t.running, c); state.failure.Outcome != "" {
			t.run.Fail(c, state.failure)
		} else {
			t.run.Pass(c, state.outcome, false)
		}
	}
}

func (t *tester) failure(ctx context.Context, c project.Case, message string, frames []frame) project.Failure {
	f := project.Failure{Test: t.name(c), Outcome: project.Failed, Message: message}
	f.Locate(t.ownPlaces(ctx, t.reader, t.running[c].declared))
	// What called the test, such as an event loop, is of no interest.
	start := slices.IndexFunc(frames, func(f frame) bool { return filepath.Clean(f.Path) == c.Suite })
	f.Locate(t.ownPlaces(ctx, t.reader, frames[max(start, 0):]))
	return f
}

var (
	// Python's fault handler, which pytest turns on, prints these and then the stacks, innermost first.
	faultLine = text.NewPattern(`(?m)(Fatal Python error: .*|Timeout \(\d.*\)!|\+{5,} Timeout \+{5,})\r?$`)
	stackLine = text.NewPattern(`(?m)^  File "(.+)", line (\d+),? in `)
)

// died records a test that was running when pytest's process ended.
func (t *tester) died(ctx context.Context, c project.Case, exit proc.Exit, output string) {
	message, outcome := fmt.Sprintf("The test process %s.", exit), project.Crashed
	var frames []frame
	if at := faultLine().FindStringIndex(output); at != nil {
		reason := strings.Trim(output[at[0]:at[1]], "+ \r")
		if message = reason + "\n" + message; strings.HasPrefix(reason, "Timeout") {
			message, outcome = reason, project.TimedOut
		}
		for _, m := range slices.Backward(stackLine().FindAllStringSubmatch(output[at[1]:], -1)) {
			line, _ := strconv.Atoi(m[2])
			frames = append(frames, frame{m[1], line})
		}
	}
	f := t.failure(ctx, c, message, frames)
	f.Outcome = outcome
	t.run.Fail(c, f)
}
