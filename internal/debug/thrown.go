package debug

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	protocol "github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/text"
)

// everyKind stands for all types of exceptions.
const everyKind = "all"

// bindThrown chooses the exceptions at which the adapter stops. Where it cannot choose by type, it stops
// at each, and readThrow decides.
func (ses *session) bindThrown(ctx context.Context, l *link, wanted []breakpoint, bindings map[int]binding, muted bool) error {
	language, kinds := l.Language.Debug, []string{}
	for _, b := range wanted {
		if b.exception == "" {
			continue
		}
		kinds = append(kinds, b.exception)
		if bindings[b.id] = (binding{state: Bound}); len(l.row.Thrown)+len(language.Throws)+len(language.Fatal) == 0 {
			bindings[b.id] = binding{state: Unbound, why: l.cannot("stop where an exception is thrown").Error()}
		}
	}
	filters, traps := l.row.Exceptions, language.Fatal
	if ses.hunt != nil {
		if traps = slices.Concat(traps, language.Fails); language.Replays {
			kinds = append(kinds, everyKind)
		}
	}
	if len(kinds) > 0 {
		filters, traps = slices.Concat(filters, l.row.Thrown), slices.Concat(traps, language.Throws)
	}
	if ses.now().detached {
		filters, traps = nil, nil
	} else if muted {
		traps = nil
	}
	var failures []error
	if l.row.Probe.Answers("choose") && !slices.Equal(kinds, ses.sent.kinds) {
		order := map[string]any{"kinds": kinds, "own": ses.service.Roots.Allowed(ctx), "vendored": language.Vendored.String()}
		failures = append(failures, home.Store(filepath.Join(l.scratch, "thrown.json"), order))
	}
	if !slices.Equal(filters, ses.sent.filters) {
		failures = append(failures, l.SetExceptionBreakpoints(filters).Err(ctx))
	}
	if !slices.Equal(traps, ses.sent.traps) {
		failures = append(failures, l.SetFunctionBreakpoints(traps).Err(ctx))
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	ses.sent.kinds, ses.sent.filters, ses.sent.traps = kinds, filters, traps
	return nil
}

// frameOf gives the index of the outermost frame of one of some functions, or -1.
func (l *link) frameOf(frames []Frame, functions []string) int {
	for i, f := range slices.Backward(frames) {
		if f.Library && slices.ContainsFunc(functions, func(name string) bool { return endsIn(f.In, l.row.TidyFrames.Apply(name)) }) {
			return i
		}
	}
	return -1
}

// endsIn reports whether a name is another, or that with a package or a namespace before it.
func endsIn(name, end string) bool {
	name, end = strings.ToLower(strings.ReplaceAll(name, "::", ".")), strings.ToLower(strings.ReplaceAll(end, "::", "."))
	return name == end || strings.HasSuffix(name, "."+end) || strings.HasSuffix(name, "/"+end)
}

// readFailure gives a stop at an exception, a signal or a failed test its reason and its message.
func (l *link) readFailure(ctx context.Context, at *stop, event *protocol.StoppedEventBody) {
	language, top := l.Language.Debug, at.frames[:min(len(at.frames), 1)]
	throw := l.frameOf(at.frames, language.Throws)
	switch {
	case at.reason == "pause":
		return
	case at.reason == "exception":
		l.readException(ctx, at, event)
	case l.frameOf(top, language.Throws) == 0:
		at.reason = "thrown"
		at.kinds, at.message = l.thrownIn(ctx, top[0])
		return
	case l.frameOf(top, language.Fatal) == 0:
		at.reason, at.message, at.kinds = "exception", strings.TrimSuffix("panic: "+l.said(), ": "), []string{"panic"}
	case l.frameOf(top, language.Fails) == 0 && throw >= 0: // the test's runner has recovered
		_, message := l.thrownIn(ctx, at.frames[throw])
		at.reason, at.message = "exception", message
	case l.frameOf(top, language.Fails) == 0:
		at.reason, at.message = "assertion", cmp.Or(l.said(), "The test was marked as failed.")
	default:
		return
	}
	if at.reason == "exception" && language.Assertion.Matches(at.message) {
		at.reason = "assertion"
	}
	// What runs while the stack unwinds lies above the fault.
	if own := firstOwn(at.frames[throw+1:]); own >= 0 {
		at.focus = throw + 1 + own
	}
}

func (l *link) readException(ctx context.Context, at *stop, event *protocol.StoppedEventBody) {
	at.message = l.message(event)
	if l.row.Probe.Answers("signal") {
		answer, _ := l.ask(ctx, Frame{}, "signal", nil) // the stop can do without
		at.message = cmp.Or(answer.Message, at.message)
	}
	switch {
	case len(at.frames) == 0 || len(l.row.Thrown) == 0:
		if said := l.said(); said != "" && len(l.Language.Debug.Fails) == 0 && !strings.Contains(at.message, "SIGSEGV") {
			at.message = said
		}
	case l.row.Probe.Answers("thrown"):
		if answer, _ := l.ask(ctx, at.frames[0], "thrown", nil); len(answer.Kinds) > 0 {
			at.reason, at.kinds = "thrown", answer.Kinds
		}
	default:
		info, err := l.ExceptionInfo(at.thread).Wait(ctx)
		if err != nil || info.Details == nil {
			return
		}
		at.kinds = strings.Fields(info.Details.FullTypeName)
		at.message = text.Clip(strings.TrimSuffix(cmp.Or(info.Details.TypeName, info.ExceptionId)+": "+info.Details.Message, ": "), longestMessage)
		if info.BreakMode == "always" {
			at.reason = "thrown"
		}
	}
}

const longestMessage = 600

// message words the exception of a stop.
func (l *link) message(event *protocol.StoppedEventBody) string {
	kind, message := event.Text, event.Description
	if l.row.KindInDescription {
		kind, message = message, strings.Trim(kind, `"`)
	}
	if kind == "" {
		kind, message = message, ""
	}
	return text.Clip(strings.TrimSuffix(l.row.Tidy.Apply(kind)+": "+message, ": "), longestMessage)
}

// said gives what the program has last printed about a failure, or "".
func (l *link) said() string {
	const lines = 300 // a backtrace may follow
	l.flush()
	return text.Clip(strings.TrimSpace(l.Language.Debug.Said.FindLast(l.job.Log.Tail(lines)+"\n")), longestMessage)
}

// thrownIn reads the exception in a frame of the function that throws all: its type with those that it
// is a kind of, and its message.
func (l *link) thrownIn(ctx context.Context, frame Frame) (kinds []string, message string) {
	language := l.Language.Debug
	if len(language.Thrown) == 0 {
		answer, _ := l.ask(ctx, frame, "thrown", nil) // then its type is unknown
		return answer.Kinds, strings.TrimSuffix(cmp.Or(cmp.Or(answer.Kinds...), "an exception")+": "+answer.Message, ": ")
	}
	var body protocol.EvaluateResponseBody
	for _, expression := range language.Thrown {
		body, _ = l.Evaluate(frame.id, expression, true).Wait(ctx)
	}
	kinds = []string{language.ThrownKind.Find(body.Result)}
	for i, rule := range language.Kinds {
		if rule.From.Matches(kinds[0]) {
			kinds = append(kinds, language.Kinds[i:i+1].Apply(kinds[0]))
		}
	}
	return kinds, text.Clip("panic: "+valueOf(l.row, "", body.Result, "", 0).Text, longestMessage)
}

// catches finds the breakpoint that wants an exception, and reports whether there is one.
func (ses *session) catches(at *stop) bool {
	for _, b := range ses.wanted() {
		if b.exception == everyKind || b.exception != "" && slices.ContainsFunc(at.kinds, func(kind string) bool { return endsIn(kind, b.exception) }) {
			ses.countStop(at, b.id)
			return true
		}
	}
	return false
}

// countStop makes a stop that of a breakpoint which has no rules.
func (ses *session) countStop(at *stop, breakpoint int) {
	ses.rebind(func(id int, bound *binding) {
		if id == breakpoint {
			bound.stops++
			at.breakpoint, at.hit = id, bound.stops
		}
	})
}

// offered turns the lack of a request into the lack of a capability.
func (l *link) offered(err error, what string) error {
	if errors.Is(err, dap.ErrNotOffered) {
		return l.cannot(what)
	}
	return l.worded(err)
}
