package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var testTool = dispatch.New(dispatch.Spec{
	Name: "test", Group: "build", Effect: caller.Build, Job: true,
	Doc: "Run tests. Gives counts, each failure with its message and line, and what is now fixed.",
}, runTests)

type testArgs struct {
	Project  string   `json:"project" doc:"Name or path; default all"`
	Filter   string   `json:"filter" doc:"Regex on names"`
	Skip     string   `json:"skip" doc:"Regex"`
	Category string   `json:"category" doc:"Trait, marker, build tag"`
	Failed   bool     `json:"failed" doc:"Only those that last failed"`
	Repeat   int      `json:"repeat" max:"10000"`
	Coverage string   `json:"coverage" doc:"Target whose unrun lines to list"`
	Results  string   `json:"results" doc:"Read, not run: last, or a TRX or JUnit file"`
	Args     []string `json:"args" doc:"For the test runner"`
	Env      []string `json:"env" doc:"KEY=value"`
}

// Needs lets a client that may only read ask for results.
func (a testArgs) Needs(*workspace.Workspace) caller.Effect {
	if a.Results != "" {
		return caller.Read
	}
	return caller.Build
}

type testResult struct {
	project.TestReport
	filtered bool
	repeat   int
}

func runTests(ctx context.Context, ws *workspace.Workspace, a testArgs) (testResult, error) {
	request := project.TestRequest{
		Project: a.Project, Filter: a.Filter, Skip: a.Skip, Category: strings.TrimSpace(a.Category), Failed: a.Failed, Repeat: a.Repeat,
		Coverage: a.Coverage, Args: a.Args, Env: a.Env,
	}
	r := testResult{filtered: a.Filter+a.Skip+a.Category != "" || a.Failed || len(a.Args) > 0, repeat: a.Repeat}
	var err error
	switch {
	case a.Results == "":
		r.TestReport, err = ws.Projects.Test(ctx, request)
	case a.Project+a.Category != "" || a.Failed || a.Repeat+len(a.Args)+len(a.Env) > 0:
		err = errors.New("results runs nothing, so it goes only with filter, skip and coverage")
	default:
		r.TestReport, err = ws.Projects.Results(ctx, a.Results, request)
	}
	return r, err
}

func (r testResult) Word(w *dispatch.Answer) {
	switch {
	case r.NothingMatched && r.From != "" && r.Coverage != nil:
		wordCoverage(w, r.Coverage)
		return
	case r.NothingMatched && r.From != "":
		w.Line("No test matched in the results (%s).", r.From)
		return
	case r.NothingMatched && r.filtered:
		w.Line("Nothing ran: no test matched. Widen the selection (filter is a regular expression, such as a|b), or name another project.")
		return
	case r.NothingMatched:
		w.Line("Nothing ran: no tests were found.")
		return
	}
	w.Line("%s", r.headline())
	if len(r.Fixed) > 0 {
		w.Line("Fixed: %s", text.Some(r.Fixed, 10))
	}
	if len(r.Unfinished) > 0 {
		w.Line("Still running when it ended: %s", text.Some(r.Unfinished, 10))
	}
	if len(r.CutShort) > 0 {
		w.Line("Any later tests in %s did not run; skip gets past the one that ended it.", text.Some(slices.Compact(slices.Clone(r.CutShort)), 5))
	}
	if len(r.NotBuilt) > 0 {
		w.Line("Did not build: %s", text.Some(r.NotBuilt, 5))
	}
	wordPlaceless(w, r.Errors, len(r.Problems)+len(r.Failures) > 0)
	w.Within(w.Room()/min(len(r.Failures)+1, 2), func() { w.Problems(r.Problems, "raise budget, or use build") })
	if r.Coverage == nil {
		r.wordFailures(w)
		return
	}
	w.Within(w.Room()*2/3, func() { r.wordFailures(w) })
	wordCoverage(w, r.Coverage)
}

func (r testResult) headline() string {
	var counts []string
	for _, c := range []struct {
		n    int
		what string
	}{{r.Failed, "failed"}, {r.Crashed, "crashed"}, {r.TimedOut, "timed out"}, {len(r.NotBuilt), "did not build"}, {r.Passed, "passed"}, {r.Skipped, "skipped"}} {
		if c.n > 0 || c.what == "passed" {
			counts = append(counts, fmt.Sprintf("%d %s", c.n, c.what))
		}
	}
	verdict, notes := "FAILED", fmt.Sprintf("%.1f s", r.Seconds)
	if r.OK {
		verdict = "OK"
	} else if r.Stopped {
		verdict = "STOPPED"
	}
	switch r.From {
	case "":
	case project.LastResults:
		notes = "the last run, of " + notes
	default:
		notes = "read from " + r.From
	}
	if r.repeat > 1 {
		notes += fmt.Sprintf("; repeat %d", r.repeat)
	}
	if r.Cached > 0 {
		notes += fmt.Sprintf("; %s cached, repeat=1 reruns", text.Count(r.Cached, "package"))
	}
	return fmt.Sprintf("Tests %s: %s (%s).", verdict, strings.Join(counts, ", "), notes)
}

// alike is a set of failures at one place, or with one first line. The first few are shown in full.
type alike struct {
	like  string // the first one's test
	count int
	rest  []project.Failure
}

func groupFailures(failures []project.Failure) (full []project.Failure, groups []*alike) {
	const inFull = 3
	byKey := map[string]*alike{}
	for _, f := range failures {
		firstLine, _, _ := strings.Cut(f.Message, "\n")
		keys := []string{"message " + firstLine, "place " + cmp.Or(f.String(), f.Test)}
		g := cmp.Or(byKey[keys[0]], byKey[keys[1]], &alike{like: f.Test})
		byKey[keys[0]], byKey[keys[1]] = g, g
		if g.count++; g.count <= inFull {
			full = append(full, f)
		} else if g.rest = append(g.rest, f); len(g.rest) == 1 {
			groups = append(groups, g)
		}
	}
	return full, groups
}

func (r testResult) wordFailures(w *dispatch.Answer) {
	// New failures come first, so that a budget never hides them behind known ones.
	sorted := slices.Clone(r.Failures)
	slices.SortStableFunc(sorted, func(a, b project.Failure) int { return cmp.Compare(age(a), age(b)) })
	full, groups := groupFailures(sorted)
	aged := r.From == "" || r.From == project.LastResults // a file does not say which failures are new
	share := max(w.Room()/max(len(full), 4), 400)
	shown := w.Fit(len(full)+len(groups), func(i int) string {
		if i < len(full) {
			return wordFailure(full[i], share, aged)
		}
		return groups[i-len(full)].word(aged)
	})
	left := r.Failed + r.Crashed + r.TimedOut - min(shown, len(full))
	for _, g := range groups[:max(shown-len(full), 0)] {
		left -= len(g.rest)
	}
	if left > 0 {
		w.Line("[%s: raise budget, or narrow with filter]", text.Count(left, "more failure"))
	}
}

func age(f project.Failure) string {
	if f.New {
		return "new"
	}
	return "still failing"
}

// wordFailure gives a failure in full, with a message of at most size bytes.
func wordFailure(f project.Failure, size int, aged bool) string {
	const outputLines, outputSize = 5, 400
	var notes []string
	if aged {
		notes = []string{age(f)}
	}
	if f.Outcome != project.Failed || !aged {
		notes = append(notes, strings.ReplaceAll(string(f.Outcome), "_", " "))
	}
	if f.Runs > 1 {
		notes = append(notes, fmt.Sprintf("%d of %d runs", f.FailedRuns, f.Runs))
	}
	lines := []string{strings.TrimSpace(fmt.Sprintf("%s (%s) %s  %s", f.Test, strings.Join(notes, ", "), f.Place, f.Source))}
	for line := range strings.Lines(text.Clip(f.Message, size)) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, line)
		}
	}
	if len(f.Callers) > 0 {
		var places []string
		for _, p := range f.Callers {
			places = append(places, p.String())
		}
		lines = append(lines, "called from "+strings.Join(places, ", "))
	}
	if f.Output != "" {
		printed := strings.Split(f.Output[max(len(f.Output)-outputSize, 0):], "\n")
		last := strings.Join(printed[max(len(printed)-outputLines, 0):], "\n    ")
		label := "output: "
		if len(printed) > outputLines || len(f.Output) > outputSize {
			label = "last output: "
		}
		lines = append(lines, label+strings.ToValidUTF8(last, ""))
	}
	return strings.Join(lines, "\n  ")
}

func (g *alike) word(aged bool) string {
	var names []string
	var places []text.Place
	fresh := 0
	for _, f := range g.rest {
		names, places = append(names, f.Test), append(places, text.Place{Path: f.Path, Pos: f.Pos})
		if f.New {
			fresh++
		}
	}
	slices.SortFunc(places, text.ComparePlaces)
	places = slices.Compact(places)
	head := fmt.Sprintf("%d more like %s", len(g.rest), g.like)
	if aged {
		head += fmt.Sprintf(" (%d new)", fresh)
	}
	if len(places) == 1 {
		return fmt.Sprintf("%s at %s: %s", head, places[0], text.Some(names, 8))
	}
	const most = 40
	if len(places) > most {
		return fmt.Sprintf("%s: %s and %d more places", head, dispatch.ByFile(places[:most]), len(places)-most)
	}
	return head + ": " + dispatch.ByFile(places)
}
