package node

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// event is a line that a reporter has written. scripts/events.cjs describes the kinds.
type event struct {
	Event, File, Name      string
	Line                   int
	Message, Stack, Output string
	Group, Provisional     bool
}

// tester takes in the report of one run of a runner.
type tester struct {
	*Ecosystem
	runner
	scope  project.Scope
	run    *project.TestRun
	chosen selection
	reader *files.Reader

	running     []event
	provisional []event         // results that count only if the runner's own are lost
	started     map[string]bool // the files in which a test has started
	sources     map[string]string
	bad, ended  bool
}

func (t *tester) read(ctx context.Context, path string, exit proc.Exit, output string, stopped bool) {
	if file, err := os.Open(path); err == nil { // a runner that could not start has written none
		defer file.Close()
		lines := bufio.NewScanner(file)
		for lines.Buffer(nil, limits.Message); lines.Scan(); {
			var ev event
			if json.Unmarshal(lines.Bytes(), &ev) == nil {
				ev.File = t.source(ctx, ev.File)
				ev.Message, ev.Stack, ev.Output = ansi.Strip(ev.Message), ansi.Strip(ev.Stack), ansi.Strip(ev.Output)
				t.take(ctx, ev)
			}
		}
	}
	if stopped {
		t.settle(ctx, "")
		for _, ev := range t.running {
			t.run.Report.Unfinished = append(t.run.Report.Unfinished, t.testName(ev.File, ev.Name))
		}
		return
	}
	for len(t.running) > 0 {
		t.died(ctx, event{File: t.running[0].File, Message: fmt.Sprintf("The test process %s.", exit), Stack: output, Output: output})
	}
	if !t.bad && (exit.Code != 0 || !t.ended) {
		t.run.Report.Errors = append(t.run.Report.Errors,
			project.Ending(fmt.Sprintf("%s: %s %s\n%s", t.Title(t.scope), t.kind, exit, ansi.Strip(output)))+t.installHint(t.home))
	}
}

// source gives the test file that a reported one stands for.
func (t *tester) source(ctx context.Context, reported string) string {
	if t.sources == nil {
		t.sources = map[string]string{"": ""}
		for _, file := range t.scope.TestFiles() {
			t.sources[t.runs(file)] = file
		}
	}
	if _, ok := t.sources[reported]; !ok {
		t.sources[reported] = cmp.Or(t.OwnFile(ctx, t.home.dir, reported), reported)
	}
	return t.sources[reported]
}

func (t *tester) take(ctx context.Context, ev event) {
	c := project.Case{Suite: ev.File, Name: ev.Name}
	same := func(other event) bool { return other.File == ev.File && other.Name == ev.Name }
	switch ev.Event {
	case "start":
		t.running, t.started[ev.File] = append(t.running, ev), true
		return
	case "end":
		t.ended = true
		return
	case "died":
		t.died(ctx, ev)
		return
	case "error":
		t.bad = true
		t.run.Report.Errors = append(t.run.Report.Errors, project.Ending(t.Title(t.scope)+": "+t.describe(ctx, ev)))
		return
	}
	t.running, t.provisional = slices.DeleteFunc(t.running, same), slices.DeleteFunc(t.provisional, same)
	switch outcome := project.Outcome(ev.Event); {
	case ev.Provisional:
		t.provisional = append(t.provisional, ev)
	case ev.Event == "broken":
		t.broken(ctx, ev)
	case outcome == project.Passed || outcome == project.Skipped:
		if outcome == project.Passed || t.isWanted(ev.Name) {
			t.run.Pass(c, outcome, ev.Group || ev.Name == "")
		}
	default:
		t.bad = true
		t.run.Fail(c, t.failure(ctx, ev))
	}
}

// isWanted tells a test that skips itself from one that the filter has left out, which Vitest and
// Jest also call skipped.
func (t *tester) isWanted(name string) bool {
	finds := func(pattern string) bool {
		found, _ := regexp.MatchString(pattern, name)
		return found
	}
	return t.run.Category == "" && finds(t.chosen.keep) && (t.chosen.skip == "" || !finds(t.chosen.skip))
}

// settle counts the provisional results of one file, or of all.
func (t *tester) settle(ctx context.Context, file string) {
	for _, ev := range slices.Clone(t.provisional) {
		if ev.Provisional = false; file == "" || ev.File == file {
			t.take(ctx, ev)
		}
	}
}

// died records the end of a file's process: as a crash of the tests that were running, or with none,
// as the file's own fault.
func (t *tester) died(ctx context.Context, ev event) {
	t.settle(ctx, ev.File)
	running := slices.DeleteFunc(slices.Clone(t.running), func(other event) bool { return other.File != ev.File })
	t.running = slices.DeleteFunc(t.running, func(other event) bool { return other.File == ev.File })
	if len(running) == 0 && !t.started[ev.File] && errorHeading().MatchString(ev.Output) {
		t.broken(ctx, event{File: ev.File, Stack: ev.Output})
		return
	}
	if len(running) == 0 {
		running = []event{ev}
	} else {
		t.run.Report.CutShort = append(t.run.Report.CutShort, t.Shown(ev.File))
	}
	for _, test := range running {
		if slices.ContainsFunc(running, func(inner event) bool { return strings.HasPrefix(inner.Name, test.Name+nesting) }) {
			continue
		}
		crash := ev
		crash.Event, crash.Name, crash.Line = string(project.Crashed), test.Name, test.Line
		if strings.Contains(ev.Message, "timed out") {
			crash.Event = string(project.TimedOut)
		}
		t.take(ctx, crash)
	}
}

func (t *tester) failure(ctx context.Context, ev event) project.Failure {
	f := project.Failure{
		Test: t.testName(ev.File, ev.Name), Outcome: project.Outcome(ev.Event), Message: tidy(ev.Message), Output: project.LastOutput(ev.Output),
	}
	if ev.Line == 0 {
		for _, d := range declarations(files.Text(ev.File)) {
			if d.name == ev.Name {
				ev.Line = d.line
			}
		}
	}
	f.Place = t.reader.Place(ctx, ev.File, text.Pos{Line: max(ev.Line, 1)})
	if f.Outcome != project.TimedOut { // whose stack is that of the declaration
		f.Locate(t.Stack(ctx, t.reader, t.home.dir, frames(ev.Stack)))
	}
	return f
}

var (
	frameLine  = text.NewPattern(`(?m)^\s+at .*\n?`)
	blankLines = text.NewPattern(`\n\s*\n`)
)

// frames keeps the calls of a stack. The message before them may hold any text.
func frames(stack string) string { return strings.Join(frameLine().FindAllString(stack, -1), "") }

func tidy(message string) string {
	return strings.TrimSpace(blankLines().ReplaceAllString(frameLine().ReplaceAllString(message, ""), "\n"))
}

// describe words an error that belongs to no test, with its place if it has one.
func (t *tester) describe(ctx context.Context, ev event) string {
	message := tidy(ev.Message)
	if stack := t.Stack(ctx, t.reader, t.home.dir, frames(ev.Stack)); len(stack) > 0 {
		message += "\n" + stack[0].String() + "  " + stack[0].Source
	}
	return message
}

var (
	errorHeading = text.NewPattern(`(?m)^\s*(\w*Error\b.*|Cannot find .*)`)
	// babelPlace matches how Jest's parser names the place of a syntax error.
	babelPlace = text.NewPattern(`(\S[^:\n]*\.[cm]?[jt]sx?): (.*) \((\d+):\d+\)`)
	importing  = text.NewPattern(`Cannot find (?:module|package) '(?:.*/)?([^'/]+)'`)
)

// broken records a test file that could not be loaded.
func (t *tester) broken(ctx context.Context, ev event) {
	t.bad = true
	t.run.DidNotBuild(ev.File, t.Shown(ev.File))
	whole := strings.ReplaceAll(ev.Message+"\n"+ev.Stack, t.Roots.Workspace+string(os.PathSeparator), "")
	if found := parseErrors(ctx, t.reader, t.home.dir, regexp.MustCompile(`(?m)^ {4}`).ReplaceAllString(ev.Message, "")); len(found) > 0 {
		t.run.Report.Problems = append(t.run.Report.Problems, found...)
		return
	}
	message, _, _ := strings.Cut(tidy(whole), "\n")
	if m := errorHeading().FindStringSubmatch(whole); m != nil {
		message = m[1]
	}
	trace := ev.Stack + "\n" + ev.Message
	if m := babelPlace().FindStringSubmatch(strings.TrimPrefix(message, "SyntaxError: ")); m != nil {
		message, trace = "SyntaxError: "+m[2], project.From(t.Roots.Workspace, m[1])+":"+m[3]
	}
	p := problems.Problem{Place: t.reader.Place(ctx, ev.File, text.Pos{Line: 1}), Severity: problems.Error, Message: message, Origin: t.kind}
	if stack := t.Stack(ctx, t.reader, t.home.dir, trace); len(stack) > 0 {
		p.Place = stack[0]
	} else if m := importing().FindStringSubmatch(message); m != nil { // Node gives no line for an import
		source := files.Text(ev.File)
		if at := regexp.MustCompile(regexp.QuoteMeta(m[1]) + `["'/]`).FindStringIndex(source); at != nil {
			p.Place = t.reader.Place(ctx, ev.File, text.Pos{Line: text.NewDoc(source).LineAt(at[0])})
		}
	}
	t.run.Report.Problems = append(t.run.Report.Problems, p)
}
