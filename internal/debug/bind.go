package debug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	protocol "github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/dap"
)

// binding is what became of a breakpoint in one run of a session.
type binding struct {
	state   Binding
	why     string
	path    string
	line    int
	asked   int // the line that the adapter was given
	serial  int // of the breakpoint, when it was
	verdict protocol.Breakpoint
	stale   bool // its file is newer than the program
	stops   int
	hits    int // counted here only where the adapter cannot; see countsItself
}

// goalID stands for the breakpoint of "run to a line".
const goalID = -1

const notLoaded = "the program has not loaded that file"

// wanted lists the breakpoints that apply to the session, in order of precedence on one line.
func (ses *session) wanted() []breakpoint {
	var list []breakpoint
	now := ses.now()
	if now.goal != nil {
		list = append(list, breakpoint{site: *now.goal, id: goalID})
	}
	list = append(list, ses.service.selectBreakpoints(func(b breakpoint) bool { return b.owner == ses && !b.disabled })...)
	return append(list, ses.service.selectBreakpoints(func(b breakpoint) bool {
		return b.owner == nil && !b.disabled && (now.link == nil || !b.onLine() || b.isIn(now.link.Language))
	})...)
}

// holdBinder takes the token that orders changes of breakpoints.
func (ses *session) holdBinder(ctx context.Context) (release func(), err error) {
	select {
	case ses.binder <- struct{}{}:
		return func() { <-ses.binder }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// bind brings the adapter's breakpoints into line with the wanted ones. While muted, none stops.
func (ses *session) bind(ctx context.Context, l *link, muted bool) error {
	release, err := ses.holdBinder(ctx)
	if err != nil {
		return err
	}
	defer release()
	now, wanted := ses.now(), ses.wanted()
	if now.tracing != nil && now.tracing.armed.Load() {
		return nil
	}
	lifted := now.detached || now.tracing != nil
	if lifted {
		wanted = nil
	}
	bindings := map[int]binding{}
	if err := ses.bindLines(ctx, l, wanted, now.bindings, bindings, muted); err != nil {
		return err
	}
	if err := errors.Join(ses.bindThrown(ctx, l, wanted, bindings, muted), ses.bindWrites(ctx, l, wanted, bindings)); err != nil || lifted {
		return err
	}
	ses.change(func(now *status) {
		for id, bound := range bindings {
			l.judge(&bound)
			if old, ok := now.bindings[id]; ok && old.line == bound.line {
				bound.stops, bound.hits = old.stops, old.hits
				if old.state == Bound && bound.state == Pending {
					bound.state, bound.why = Bound, ""
				}
			}
			bindings[id] = bound
		}
		if now.link == l {
			now.bindings = bindings
		}
	})
	return nil
}

func (ses *session) bindLines(ctx context.Context, l *link, wanted []breakpoint, before, bindings map[int]binding, muted bool) error {
	byFile := map[string][]breakpoint{}
	for path := range ses.sent.files {
		byFile[path] = nil
	}
	for _, b := range wanted {
		if !b.onLine() {
			continue
		}
		bound := binding{state: Unbound, why: b.fault(l.Language), path: b.file.Abs, serial: b.serial, stale: b.modified.After(l.built)}
		// The program keeps the lines of the text that it was made from.
		if old, ok := before[b.id]; ok && old.serial == b.serial && old.state == Bound && b.id != goalID {
			b.line, bound.why = old.asked, ""
		}
		bound.line, bound.asked = b.line, b.line
		if slices.ContainsFunc(byFile[b.file.Abs], func(other breakpoint) bool { return other.line == b.line }) {
			bound.state = Bound // an adapter takes one breakpoint a line
		} else if bound.why == "" {
			byFile[b.file.Abs] = append(byFile[b.file.Abs], b)
		}
		bindings[b.id] = bound
	}
	for path, list := range byFile {
		verdicts, err := ses.send(ctx, l, path, list, muted)
		if err != nil {
			return err
		}
		for i, verdict := range verdicts[:min(len(verdicts), len(list))] {
			bound := bindings[list[i].id]
			bound.state, bound.verdict = "", verdict
			bindings[list[i].id] = bound
		}
	}
	return nil
}

// sent is what the adapter of this run was last told, and what it said.
type sent struct {
	files   map[string]sentFile
	filters []string
	traps   []string
	kinds   []string
	writes  map[int]*write // by breakpoint
}

type sentFile struct {
	asked    []protocol.SourceBreakpoint
	verdicts []protocol.Breakpoint
}

// send leaves a file alone if nothing in it has changed, since some adapters would start to count
// its hits anew.
func (ses *session) send(ctx context.Context, l *link, path string, list []breakpoint, muted bool) ([]protocol.Breakpoint, error) {
	var asked []protocol.SourceBreakpoint
	for _, b := range list {
		one := protocol.SourceBreakpoint{Line: b.line, Condition: cmp.Or(b.Condition, b.once())}
		if !l.logsItself(b) {
			one.LogMessage = b.Log
		}
		if rule := hitRule().FindStringSubmatch(b.Hits); rule != nil && !l.countsItself(b) {
			one.HitCondition = rule[1] + rule[2]
		}
		if b.Condition != "" && l.row.Probe.Answers("fault") && one.LogMessage == "" {
			one.Condition = fmt.Sprintf(l.row.Probe.Condition, literal(b.Condition))
		}
		if muted {
			one.Condition = "false"
		}
		asked = append(asked, one)
	}
	if last := ses.sent.files[path]; slices.Equal(last.asked, asked) {
		return last.verdicts, nil
	}
	body, err := l.setBreakpoints(ctx, path, asked)
	if failure, ok := errors.AsType[*dap.Failure](err); ok {
		body.Breakpoints, err = slices.Repeat([]protocol.Breakpoint{{Message: failure.Message}}, len(asked)), nil
	}
	if err == nil {
		ses.sent.files[path] = sentFile{asked, body.Breakpoints}
	}
	return body.Breakpoints, err
}

// judge gives a binding the state that follows from the adapter's last word, if it still lacks one or
// was waiting for that word.
func (l *link) judge(bound *binding) {
	verdict := l.latest(bound.verdict)
	if bound.state != "" && (bound.verdict.Id == 0 || verdict.Verified == bound.verdict.Verified && verdict.Message == bound.verdict.Message) {
		return
	}
	bound.verdict = verdict
	switch {
	case !verdict.Verified && l.row.Pending.Matches(verdict.Message):
		bound.state, bound.why = Pending, "the program has loaded no code from that line"
	case !verdict.Verified:
		bound.state, bound.why = Unbound, l.row.Tidy.Apply(verdict.Message)
	case l.row.Probe.Answers("loaded"): // an interpreter's debugger accepts any file that exists
		bound.state, bound.why, bound.line = Pending, notLoaded, cmp.Or(verdict.Line, bound.line)
	default:
		bound.state, bound.why, bound.line = Bound, "", cmp.Or(verdict.Line, bound.line)
	}
}

// confirm marks as bound the pending breakpoints in files that the paused program has loaded.
func (ses *session) confirm(ctx context.Context, l *link, at *stop) {
	var paths []string
	for _, bound := range ses.now().bindings {
		if bound.why == notLoaded {
			paths = append(paths, bound.path)
		}
	}
	if len(paths) == 0 || len(at.frames) == 0 {
		return
	}
	answer, _ := l.ask(ctx, at.frames[at.focus], "loaded", question{"paths": paths}) // they stay pending
	for _, f := range at.frames {
		answer.Paths = append(answer.Paths, f.abs)
	}
	ses.rebind(func(_ int, bound *binding) {
		if bound.why == notLoaded && slices.Contains(answer.Paths, bound.path) {
			bound.state, bound.why = Bound, ""
		}
	})
}

// rebind edits a copy of the bindings, since those in a status are shared.
func (ses *session) rebind(edit func(id int, bound *binding)) {
	ses.change(func(now *status) {
		now.bindings = maps.Clone(now.bindings)
		for id, bound := range now.bindings {
			edit(id, &bound)
			now.bindings[id] = bound
		}
	})
}

// update applies changed breakpoints and watches. A session that is still starting gets them when
// it is ready, and one whose debugger does not answer shows them as pending.
func (ses *session) update(ctx context.Context, watches bool) {
	now := ses.now()
	if now.link == nil || ses.bind(ctx, now.link, false) != nil || now.stop == nil {
		return
	}
	ses.confirm(ctx, now.link, now.stop)
	if watches {
		again := *now.stop
		again.watches = ses.readWatches(ctx, now.link, &again)
		ses.replace(now.stop, &again)
	}
}
