package golang

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

var (
	// Go prints t.Log and t.Error alike, so only the source tells them apart.
	logCall   = text.NewPattern(`\.Logf?\(`)
	frameLine = text.NewPattern(`(?m)^\s+((?:/|[A-Za-z]:/)[^:\n]*\.go):(\d+)(?: \+0x.*)?$`)
)

// ownPlace describes a line, and says whether it is in the user's own code.
func (s *stream) ownPlace(ctx context.Context, path string, line int) (text.Place, bool) {
	own, err := s.Roots.Own(ctx, path)
	if err != nil || !project.IsFile(own.Abs) || strings.Contains("/"+own.Shown, "/vendor/") {
		return text.Place{}, false
	}
	return s.reader.Place(ctx, own.Abs, text.Pos{Line: line}), true
}

func (s *stream) isLog(ctx context.Context, m message) bool {
	place, _ := s.ownPlace(ctx, m.path, m.line)
	return logCall().MatchString(place.Source)
}

func (s *stream) firstError(ctx context.Context, t *testState) *message {
	if at := slices.IndexFunc(t.messages, func(m message) bool { return !s.isLog(ctx, m) }); at >= 0 {
		return &t.messages[at]
	}
	return nil
}

// failure describes a failed test by its errors. What it logged counts as its output.
func (s *stream) failure(ctx context.Context, t *testState) project.Failure {
	f := project.Failure{Outcome: project.Failed}
	first := s.firstError(ctx, t)
	var errs, logs []string
	for _, m := range t.messages {
		line := strings.TrimSpace(m.text)
		switch {
		case s.isLog(ctx, m):
			logs = append(logs, line)
		case m.path == first.path && m.line == first.line:
			errs = append(errs, line)
		default:
			errs = append(errs, fmt.Sprintf("%s:%d: %s", s.Shown(filepath.Clean(m.path)), m.line, line))
		}
	}
	if t.dropped > 0 && errs != nil {
		errs = append(errs, fmt.Sprintf("[%s left out]", text.Count(t.dropped, "message")))
	}
	f.Message, f.Output = strings.Join(errs, "\n"), project.LastOutput(t.lastOutput()+"\n"+strings.Join(logs, "\n"))
	if first != nil {
		f.Place, _ = s.ownPlace(ctx, first.path, first.line)
	}
	if t.race != nil {
		f.Message, f.Output = strings.TrimSpace(f.Message+"\n"+s.raceSummary(ctx, string(t.race))), ""
		f.Locate(s.frames(ctx, strings.SplitN(string(t.race), "\n\n", 2)[0]))
	}
	return f
}

var raceAccess = text.NewPattern(`(?m)^((?:Previous )?(?:[Aa]tomic )?(?:[Rr]ead|[Ww]rite)) at 0x`)

// raceSummary gives the two accesses of the first race, each at its innermost place in own code.
func (s *stream) raceSummary(ctx context.Context, report string) string {
	var accesses []string
	for block := range strings.SplitSeq(report, "\n\n") {
		m, places := raceAccess().FindStringSubmatch(block), s.frames(ctx, block)
		if m != nil && len(places) > 0 && len(accesses) < 2 {
			accesses = append(accesses, strings.ToLower(m[1])+" at "+places[0].String())
		}
	}
	return strings.TrimSuffix("data race: "+strings.Join(accesses, ", "), ": ")
}

// frames gives the places of a stack that are in the user's own code, innermost first.
func (s *stream) frames(ctx context.Context, stack string) []text.Place {
	var places []text.Place
	for _, m := range frameLine().FindAllStringSubmatch(stack, -1) {
		line, _ := strconv.Atoi(m[2])
		if place, own := s.ownPlace(ctx, m[1], line); own && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places
}

// fail records a failure. One with no place of its own gets that of its test.
func (s *stream) fail(ctx context.Context, p *pkgRun, t *testState, f project.Failure) {
	c, file := project.Case{Suite: p.dir, Name: t.name}, ""
	if f.Test = "package " + s.packageName(p.dir); t.name != "" {
		f.Test, file = s.name(ctx, c)
	}
	if f.Path == "" && file != "" {
		_, line := declares(file, t.function())
		f.Place = s.reader.Place(ctx, file, text.Pos{Line: line})
	}
	if f.Message == "" { // an example, or a call of t.Fail
		f.Message, f.Output = cmp.Or(f.Output, "It failed with no message."), ""
	}
	s.run.Fail(c, f)
}

func (t *testState) function() string {
	function, _, _ := strings.Cut(t.name, "/")
	return function
}

// isOn reports whether a stack is in the test's function or in a closure of it.
func (t *testState) isOn(stack string) bool {
	return slices.ContainsFunc([]string{"(", ".", " in goroutine"}, func(after string) bool {
		return strings.Contains(stack, "."+t.function()+after)
	})
}

// died blames the death of a package's process on the tests that caused it, as far as is known.
func (s *stream) died(ctx context.Context, p *pkgRun) {
	var reason string
	var stacks []string // the first is that of the goroutine that ended the process
	if p.crash != nil {
		parts := strings.Split(string(p.crash.dump), "\ngoroutine ")
		reason, _, _ = strings.Cut(parts[0], "\n\n")
		reason, _, _ = strings.Cut(reason, "\n\trunning tests:")
		reason, _, _ = strings.Cut(reason, " [recovered")
		stacks = parts[1:]
	}
	outcome := project.Crashed
	if strings.HasPrefix(reason, "panic: test timed out") || strings.Contains(p.own.lastOutput(), "*** Test killed") {
		outcome, reason = project.TimedOut, cmp.Or(strings.TrimPrefix(reason, "panic: "), "go test killed it for running too long")
	}
	for _, t := range p.culprits(outcome, stacks) {
		f := s.failure(ctx, t)
		if p.crash != nil && p.crash.test == t.name {
			f.Output = p.crash.before
		}
		if t == &p.own && p.badFlag != "" {
			reason, f.Output = p.badFlag, ""
		}
		f.Outcome = outcome
		f.Message = strings.TrimSpace(strings.TrimSpace(cmp.Or(reason, silentDeath)) + "\n" + f.Message)
		if at := slices.IndexFunc(stacks, t.isOn); at >= 0 && (outcome == project.TimedOut || strings.Contains(reason, "deadlock")) {
			f.Locate(s.frames(ctx, stacks[at]))
		} else if len(stacks) > 0 {
			f.Locate(s.frames(ctx, stacks[0]))
		}
		s.fail(ctx, p, t, f)
	}
	if p.badFlag == "" { // or else no test is to blame
		s.run.Report.CutShort = append(s.run.Report.CutShort, "package "+s.packageName(p.dir))
	}
}

// silentDeath words a death with no panic. With -json, the go command passes on no exit code.
const silentDeath = "The test process ended early: by os.Exit, log.Fatal or a signal."

// culprits finds the tests to blame, and takes them off the list of plain failures.
func (p *pkgRun) culprits(outcome project.Outcome, stacks []string) []*testState {
	if p.crash != nil && p.running[p.crash.test] == nil && outcome == project.Crashed {
		// A test that panics is ended along with its parents, and the panic comes under the outermost.
		at := slices.IndexFunc(p.failed, func(t *testState) bool { return t.name == p.crash.test })
		// It began in a subtest unless the stack reaches down to the test function itself.
		inSubtest := at >= 0 && len(stacks) > 0 && !strings.Contains(stacks[0], "."+p.failed[at].function()+"(")
		for inSubtest && at > 0 && p.failed[at-1].parent == p.failed[at] {
			at--
		}
		if at >= 0 {
			culprit := p.failed[at]
			p.failed = slices.Delete(p.failed, at, at+1)
			return []*testState{culprit}
		}
	}
	active := p.active()
	if outcome == project.Crashed && len(stacks) > 0 {
		if named := slices.DeleteFunc(slices.Clone(active), func(t *testState) bool { return !t.isOn(stacks[0]) }); len(named) > 0 {
			return named
		}
	}
	if len(active) == 0 {
		return []*testState{&p.own}
	}
	return active
}
