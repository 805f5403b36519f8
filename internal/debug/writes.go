package debug

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/vise-ide/vise/internal/text"
)

// write is a place in memory that a breakpoint watches. The session's binder guards it.
type write struct {
	expression string
	in         string // the function in which that expression was given
	fixed      string // an expression that names the place in any frame
	data       string // the adapter's id for it
	value      string
	armed      bool
}

// setWrite makes a breakpoint that stops after a write to a variable, a field or an element.
func (s *Service) setWrite(ctx context.Context, r BreakRequest) ([]breakpoint, error) {
	if !onlyReads(r.OnWrite) {
		return nil, errors.New("on_write takes a variable, a field or an element, such as cart.items[2]")
	}
	v, err := s.view(ctx, Where{Session: r.Session})
	if err != nil {
		return nil, fmt.Errorf("on_write needs a paused program, in which it has an address: %w", err)
	}
	b, err := s.put(breakpoint{write: r.OnWrite, owner: v.session})
	if err != nil {
		return nil, err
	}
	if err = v.watch(ctx, b); err == nil {
		err = v.bind(ctx, v.link, false)
	}
	if err != nil {
		s.drop(func(other breakpoint) bool { return other.id == b.id })
		return nil, v.link.offered(err, "stop at a write")
	}
	return []breakpoint{b}, nil
}

var typedAddress = text.NewPattern(`^\(\*.*\)\(0x[0-9a-f]+\)`)

// watch finds the place of a breakpoint's expression in the view's frame.
func (v view) watch(ctx context.Context, b breakpoint) error {
	release, err := v.holdBinder(ctx)
	if err != nil {
		return err
	}
	defer release()
	l, w := v.link, &write{expression: b.write, in: v.frame.In}
	if !l.row.Probe.Answers("watch") && !l.Capabilities().SupportsDataBreakpoints {
		return l.cannot("stop at a write")
	}
	now, err := l.evaluation(l.values.evaluate(ctx, v.frame, b.write, mayRead))
	if err != nil {
		return err
	}
	if w.value = now.short(brief).Text; l.row.Probe.Answers("watch") {
		_, err = l.ask(ctx, v.frame, "watch", question{"add": b.id, "expression": b.write})
		v.sent.writes[b.id] = w
		return err
	}
	address, _ := l.Evaluate(v.frame.id, "&("+b.write+")", true).Wait(ctx) // then only its own frame can read it
	if found := typedAddress().FindString(address.Result); found != "" {
		w.fixed = "*" + found
	}
	info, err := l.DataBreakpointInfo(v.frame.id, b.write).Wait(ctx)
	if w.data, _ = info.DataId.(string); err == nil && w.data == "" {
		err = fmt.Errorf("%s cannot be watched: %s", b.write, info.Description)
	}
	v.sent.writes[b.id] = w
	return err
}

// bindWrites arms the places of the wanted breakpoints, and no others.
func (ses *session) bindWrites(ctx context.Context, l *link, wanted []breakpoint, bindings map[int]binding) error {
	ids, data, changed := []int{}, []string{}, false
	for _, id := range slices.Sorted(maps.Keys(ses.sent.writes)) {
		w, on := ses.sent.writes[id], slices.ContainsFunc(wanted, func(b breakpoint) bool { return b.id == id })
		if changed, w.armed = changed || on != w.armed, on; on {
			ids, data, bindings[id] = append(ids, id), append(data, w.data), binding{state: Bound}
		}
	}
	if !changed {
		return nil
	}
	if l.row.Probe.Answers("watch") {
		_, err := l.ask(ctx, Frame{}, "watch", question{"armed": ids})
		return err
	}
	body, err := l.SetDataBreakpoints(data).Wait(ctx)
	if last := len(body.Breakpoints) - 1; err == nil && last >= 0 && !body.Breakpoints[last].Verified {
		err = fmt.Errorf("%s cannot watch that: %s", l.row.Title, body.Breakpoints[last].Message)
	}
	return err
}

// readWrite says which place has been written, and how.
func (ses *session) readWrite(ctx context.Context, l *link, at *stop) {
	release, err := ses.holdBinder(ctx)
	if err != nil {
		return
	}
	defer release()
	chosen := 0
	for _, id := range slices.Sorted(maps.Keys(ses.sent.writes)) {
		w := ses.sent.writes[id]
		if !w.armed {
			continue
		}
		if now := l.written(ctx, at, id, w); now != w.value {
			chosen, at.message = id, fmt.Sprintf("%s was %s, and is now %s.", w.expression, w.value, now)
			w.value = now
		} else if chosen == 0 {
			chosen, at.message = id, fmt.Sprintf("%s was written, and is still %s.", w.expression, now)
		}
	}
	at.message += " The write came just before this place."
	ses.countStop(at, chosen)
}

func (l *link) written(ctx context.Context, at *stop, id int, w *write) string {
	if l.row.Probe.Answers("watch") {
		answer, _ := l.ask(ctx, Frame{}, "watch", nil) // then it has no value
		now, _ := named(answer.Parts, strconv.Itoa(id))
		return now.short(brief).Text
	}
	now := w.value
	// A stack can move, and then only the expression itself finds a variable on it.
	for i, expression := range []string{w.fixed, w.expression} {
		frame := slices.IndexFunc(at.frames, func(f Frame) bool { return i == 0 || f.In == w.in })
		if frame < 0 || expression == "" || now != w.value {
			continue
		}
		if detail, err := l.values.evaluate(ctx, at.frames[frame], expression, mayRead); err == nil && detail.Value.Error == "" {
			now = detail.Value.short(brief).Text
		}
	}
	return now
}
