package golang

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
)

// event is one line of go test -json.
type event struct {
	Action, Package, Test, Output string
	ImportPath, FailedBuild       string // of a build
}

// stream reads the events of one go test command. Those of several packages can be interleaved.
type stream struct {
	*tester
	dir      string // where the command runs
	log      *proc.Buffer
	packages map[string]*pkgRun
	builds   map[string]*proc.Buffer // the output of each failing build

	explained   bool // some package has failed, which accounts for the exit code
	unexplained bool // some package did not build, and no event said why
}

// pkgRun is one package's test process, until its end is known.
type pkgRun struct {
	dir     string
	own     testState // what it prints outside any test
	running map[string]*testState
	passes  map[pass]int
	// failed holds the latest failures. A panic is printed after its test's end, and changes that.
	failed []*testState

	crash     *crash
	badFlag   string // why it refused its arguments
	completed bool   // it printed its verdict, so it did not die on the way
	noMatch   bool   // the tests that ran were only the way to subtests that do not exist
	notBuilt  bool
	anyFailed bool
}

type pass struct {
	name    string
	outcome project.Outcome
	group   bool
}

// crash is what looks like the runtime's last words. If the tests go on, it was only their output.
type crash struct {
	test   string // the one that it was printed under
	before string // that test's output up to then
	dump   []byte
}

func (s *stream) take(ctx context.Context, line []byte) {
	var ev event
	if json.Unmarshal(line, &ev) != nil {
		fmt.Fprintf(s.log, "%s\n", line)
		return
	}
	if ev.Output != "" {
		_, _ = s.log.Write([]byte(ev.Output))
	}
	switch {
	case ev.Action == "build-output":
		if s.builds[ev.ImportPath] == nil {
			s.builds[ev.ImportPath] = new(proc.Buffer)
		}
		fmt.Fprint(s.builds[ev.ImportPath], ev.Output)
	case ev.Action == "build-fail" && s.builds[ev.ImportPath] != nil:
		output, _, _ := s.builds[ev.ImportPath].Since(0)
		delete(s.builds, ev.ImportPath)
		s.buildFailed(ctx, output)
	case ev.Action == "output":
		s.pkg(ev.Package).print(ev.Test, ev.Output)
		if strings.HasPrefix(ev.Test, "Benchmark") && strings.Contains(ev.Output, " ns/op") { // no event says that one has passed
			s.testEvent(ctx, s.pkg(ev.Package), event{Action: "pass", Test: ev.Test})
		}
		if ev.Test == "" && strings.HasPrefix(ev.Output, "ok ") && strings.Contains(ev.Output, "\t(cached)") && !s.pkg(ev.Package).noMatch {
			s.run.Report.Cached++
		}
	case ev.Test != "":
		s.testEvent(ctx, s.pkg(ev.Package), ev)
	case ev.Action == "pass" || ev.Action == "fail" || ev.Action == "skip":
		s.finish(ctx, s.pkg(ev.Package), ev)
		delete(s.packages, ev.Package)
	}
}

func (s *stream) pkg(importPath string) *pkgRun {
	if s.packages[importPath] == nil {
		dir, ok := s.module.folder(importPath)
		if !ok {
			dir = s.dir
		}
		s.packages[importPath] = &pkgRun{dir: dir, running: map[string]*testState{}, passes: map[pass]int{}}
	}
	return s.packages[importPath]
}

func (s *stream) buildFailed(ctx context.Context, output string) {
	found := parseErrors(ctx, s.reader, s.dir, output)
	if len(found) == 0 {
		s.run.Report.Errors = append(s.run.Report.Errors, project.Ending(output))
	}
	s.run.Report.Problems = append(s.run.Report.Problems, found...)
}

func (p *pkgRun) print(test, output string) {
	t := p.running[test]
	if t == nil {
		t = &p.own
	}
	if test == "" {
		switch {
		case output == "PASS\n" || output == "FAIL\n":
			p.completed = true
			return
		case output == "testing: warning: no tests to run\n":
			p.noMatch = true
			return
		case strings.HasPrefix(output, "FAIL\t"):
			p.notBuilt = strings.HasSuffix(output, " [build failed]\n") || strings.HasSuffix(output, " [setup failed]\n")
			return
		}
	}
	if strings.HasPrefix(output, "flag provided but not defined: ") { // a page of usage follows
		p.badFlag = output
	}
	if p.crash == nil && (strings.HasPrefix(output, "panic: ") || strings.HasPrefix(output, "fatal error: ")) {
		p.crash = &crash{test: test, before: t.lastOutput()}
	}
	if p.crash != nil && len(p.crash.dump) < limits.CrashDump {
		p.crash.dump = append(p.crash.dump, output...)
	}
	t.print(output)
}

func (s *stream) testEvent(ctx context.Context, p *pkgRun, ev event) {
	t := p.running[ev.Test]
	if ev.Action == "run" || ev.Action == "pass" || len(p.failed) > limits.TestFailures {
		p.crash = nil
		s.flushFailed(ctx, p)
	}
	switch {
	case ev.Action == "run":
		caller.Progress(ctx, "running "+ev.Test)
		t = &testState{name: ev.Test, parent: p.parentOf(ev.Test)}
		if p.running[ev.Test] = t; t.parent != nil {
			t.parent.group = true
		}
	case t == nil:
	case ev.Action == "pause" || ev.Action == "cont":
		t.paused = ev.Action == "pause"
	case ev.Action == "pass":
		p.passes[pass{t.name, project.Passed, t.group}]++
		delete(p.running, t.name)
	case ev.Action == "skip":
		p.passes[pass{t.name, project.Skipped, t.group}]++
		delete(p.running, t.name)
	case ev.Action == "fail":
		if t.parent != nil {
			t.parent.failedBelow = true
		}
		p.failed, p.anyFailed = append(p.failed, t), true
		delete(p.running, t.name)
	}
}

// parentOf finds the running test that has started a subtest, whose own name may hold slashes.
func (p *pkgRun) parentOf(name string) *testState {
	for end := strings.LastIndexByte(name, '/'); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		if parent := p.running[name[:end]]; parent != nil {
			return parent
		}
	}
	return nil
}

// active lists, by name, the tests that were executing: not waiting for their turn or for a subtest.
func (p *pkgRun) active() []*testState {
	waiting := map[*testState]bool{}
	for _, t := range p.running {
		waiting[t.parent] = waiting[t.parent] || !t.paused
	}
	var list []*testState
	for _, name := range slices.Sorted(maps.Keys(p.running)) {
		if t := p.running[name]; !t.paused && !waiting[t] {
			list = append(list, t)
		}
	}
	return list
}

func (s *stream) flushFailed(ctx context.Context, p *pkgRun) {
	for _, t := range p.failed {
		// A test that failed only through its subtests is theirs to explain.
		if !t.failedBelow || t.race != nil || s.firstError(ctx, t) != nil {
			s.fail(ctx, p, t, s.failure(ctx, t))
		}
	}
	p.failed = nil
}

func (s *stream) flushPasses(p *pkgRun) {
	for result, times := range p.passes {
		for range times {
			if !p.noMatch {
				s.run.Pass(project.Case{Suite: p.dir, Name: result.name}, result.outcome, result.group)
			}
		}
	}
}

func (s *stream) finish(ctx context.Context, p *pkgRun, ev event) {
	s.explained = s.explained || ev.Action == "fail"
	switch {
	case ev.FailedBuild != "" || p.notBuilt:
		s.unexplained = s.unexplained || ev.FailedBuild == ""
		s.run.DidNotBuild(p.dir, s.packageName(p.dir))
	case ev.Action == "fail" && !p.completed:
		s.died(ctx, p)
	case ev.Action == "fail" && !p.anyFailed: // such as a leak check in TestMain
		f := s.failure(ctx, &p.own)
		f.Message = strings.TrimSpace("The package failed outside its tests.\n" + f.Message)
		s.fail(ctx, p, &p.own, f)
	default:
		s.run.Pass(project.Case{Suite: p.dir}, project.Passed, true)
	}
	s.flushFailed(ctx, p)
	s.flushPasses(p)
}

// close settles the packages whose end never came, since the go command was stopped or killed.
func (s *stream) close(ctx context.Context) {
	for _, importPath := range slices.Sorted(maps.Keys(s.packages)) {
		p := s.packages[importPath]
		s.flushFailed(ctx, p)
		s.flushPasses(p)
		for _, t := range p.active() {
			name, _ := s.name(ctx, project.Case{Suite: p.dir, Name: t.name})
			s.run.Report.Unfinished = append(s.run.Report.Unfinished, name)
		}
	}
}
