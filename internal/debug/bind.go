package debug

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	protocol "github.com/google/go-dap"
)

// binding is what became of a breakpoint in one run of a session.
type binding struct {
	state Binding
	why   string
	path  string
	line  int
	stale bool // its line is one of a newer file than the program has
	stops int
	hits  int // counted here only where the adapter cannot; see countsItself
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
		return b.owner == nil && !b.disabled && (now.link == nil || b.language == now.link.Language)
	})...)
}

// countsItself reports whether Vise applies the rule on hits. Adapters disagree on what it means
// beside a condition: some stop when either holds.
func (b breakpoint) countsItself() bool { return b.Hits != "" && (b.Condition != "" || b.once() != "") }

// once gives the condition that makes a breakpoint stop once each time that its line runs, if it needs
// one. A condition or a message of the user's may be about the items, and so is left to see them all.
func (b breakpoint) once() string {
	if b.Condition != "" || b.Log != "" || !b.row.Repeats.Matches(b.file.Line(b.line)) {
		return ""
	}
	return b.row.Once
}

// stopsAt applies the rule on hits.
func (b breakpoint) stopsAt(hit int) bool {
	rule := hitRule().FindStringSubmatch(b.Hits)
	n, _ := strconv.Atoi(rule[2])
	switch rule[1] {
	case ">=":
		return hit >= n
	case ">":
		return hit > n
	case "%":
		return hit%n == 0
	}
	return hit == n
}

// bind brings the adapter's breakpoints into line with the wanted ones. While muted, none stops.
func (ses *session) bind(ctx context.Context, l *link, muted bool) error {
	select {
	case ses.binder <- struct{}{}:
		defer func() { <-ses.binder }()
	case <-ctx.Done():
		return ctx.Err()
	}
	bindings, byFile := map[int]binding{}, map[string][]breakpoint{}
	for path := range ses.sent {
		byFile[path] = nil
	}
	for _, b := range ses.wanted() {
		bound := binding{state: Unbound, why: b.fault(l.Language), path: b.file.Abs, line: b.line}
		taken := slices.ContainsFunc(byFile[b.file.Abs], func(other breakpoint) bool { return other.line == b.line })
		if taken {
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
			bindings[list[i].id] = l.judge(list[i], verdict)
		}
	}
	ses.change(func(now *status) {
		for id, bound := range bindings {
			if old, ok := now.bindings[id]; ok && old.line == bound.line {
				bound.stops, bound.hits = old.stops, old.hits
				if old.state == Bound && bound.state == Pending {
					bound.state, bound.why = Bound, ""
				}
				bindings[id] = bound
			}
		}
		if now.link == l {
			now.bindings = bindings
		}
	})
	return nil
}

// sentFile is what the adapter was last told about one file, and what it said.
type sentFile struct {
	link     *link
	asked    []protocol.SourceBreakpoint
	verdicts []protocol.Breakpoint
}

// send leaves a file alone if nothing in it has changed, since some adapters would start to count
// its hits anew.
func (ses *session) send(ctx context.Context, l *link, path string, list []breakpoint, muted bool) ([]protocol.Breakpoint, error) {
	var asked []protocol.SourceBreakpoint
	for _, b := range list {
		one := protocol.SourceBreakpoint{Line: b.line, Condition: cmp.Or(b.Condition, b.once()), LogMessage: b.Log}
		if rule := hitRule().FindStringSubmatch(b.Hits); rule != nil && !b.countsItself() {
			one.HitCondition = rule[1] + rule[2]
		}
		if b.Condition != "" && l.row.Probe != nil && b.Log == "" {
			one.Condition = fmt.Sprintf(l.row.Probe.Condition, literal(b.Condition))
		}
		if muted {
			one.Condition = "false"
		}
		asked = append(asked, one)
	}
	if last := ses.sent[path]; last.link == l && slices.Equal(last.asked, asked) {
		return last.verdicts, nil
	}
	body, err := l.SetBreakpoints(path, asked).Wait(ctx)
	if err == nil {
		ses.sent[path] = sentFile{l, asked, body.Breakpoints}
	}
	return body.Breakpoints, err
}

func (l *link) judge(b breakpoint, verdict protocol.Breakpoint) binding {
	bound := binding{state: Bound, path: b.file.Abs, line: b.line, stale: b.modified.After(l.built)}
	if !verdict.Verified {
		bound.state, bound.why = Unbound, l.row.Tidy.Apply(verdict.Message)
		return bound
	}
	if verdict.Line > 0 {
		bound.line = verdict.Line
	}
	if l.row.Probe != nil { // an interpreter's debugger accepts any file that exists
		bound.state, bound.why = Pending, notLoaded
	}
	return bound
}

// confirm marks as bound the pending breakpoints in files that the paused program has loaded.
func (ses *session) confirm(ctx context.Context, l *link, at *stop) {
	var paths []string
	for _, bound := range ses.now().bindings {
		if bound.why == notLoaded {
			paths = append(paths, bound.path)
		}
	}
	probe, ok := l.values.(probeReader)
	if !ok || len(paths) == 0 || len(at.frames) == 0 {
		return
	}
	loaded, _ := probe.loaded(ctx, at.frames[at.focus].id, paths) // they stay pending
	for _, f := range at.frames {
		loaded = append(loaded, f.abs)
	}
	ses.rebind(func(_ int, bound *binding) {
		if bound.why == notLoaded && slices.Contains(loaded, bound.path) {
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
