package debug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// Binding is how far a breakpoint has got in a session.
type Binding string

// The bindings.
const (
	Pending  Binding = "pending" // it may bind later
	Bound    Binding = "bound"
	Unbound  Binding = "unbound"
	Disabled Binding = "disabled"
	Removed  Binding = "removed"
)

// Options say when a breakpoint stops, or that it only logs.
type Options struct {
	Condition string `json:"condition,omitempty"`
	Hits      string `json:"hits,omitempty"` // "3", ">=3" or "%3"
	Log       string `json:"log,omitempty"`
}

// Breakpoint describes a breakpoint for an answer. Its JSON field names are a promise.
type Breakpoint struct {
	ID int `json:"id"`
	text.Place
	Options
	Exception string  `json:"exception,omitempty"` // in place of a place: the type, or "all"
	OnWrite   string  `json:"on_write,omitempty"`  // likewise
	State     Binding `json:"state"`
	Why       string  `json:"why,omitempty"`        // it is pending or unbound
	MovedFrom int     `json:"moved_from,omitempty"` // the line that was asked for
	SetOn     int     `json:"set_on,omitempty"`     // its line before edits moved that
	Stale     bool    `json:"stale,omitempty"`      // it was set in a file that is newer than the program
	Stops     int     `json:"stops,omitempty"`
	Session   string  `json:"session,omitempty"` // whose state this is
}

// breakpoint is what was asked for: a site, an exception or a write. A session keeps what became of it in a binding.
type breakpoint struct {
	site
	Options
	id        int
	target    text.Target
	exception string
	write     string
	serial    int // differs each time that it is set
	setOn     int // its line at that time
	disabled  bool
	owner     *session // nil if it is for every session
}

func (b breakpoint) onLine() bool { return b.exception == "" && b.write == "" }

func (b breakpoint) isAt(other breakpoint) bool {
	if b.onLine() && other.onLine() {
		return b.file.Abs == other.file.Abs && b.line == other.line
	}
	return strings.EqualFold(b.exception, other.exception) && b.write == other.write
}

// BreakAction is what to do to a breakpoint or a watch.
type BreakAction string

// The actions.
const (
	Set     BreakAction = "set"
	Remove  BreakAction = "remove"
	Enable  BreakAction = "enable"
	Disable BreakAction = "disable"
)

// Enum lists the values for a tool's schema.
func (BreakAction) Enum() []string { return []string{"set", "remove", "enable", "disable"} }

// BreakRequest changes a breakpoint, watches, or both.
type BreakRequest struct {
	Action    BreakAction
	Target    text.Target // also a breakpoint's number, or "all"
	Exception string      // a type, or "all"
	OnWrite   string
	Options   Options
	Watch     []string
	Session   string // limits a new breakpoint to one session
}

// Changed is the outcome of a BreakRequest.
type Changed struct {
	Action      BreakAction  `json:"action"`
	Breakpoints []Breakpoint `json:"breakpoints,omitempty"`
	Watches     []Value      `json:"watches,omitempty"` // all that remain; with values if a session is paused
	Unsaved     string       `json:"unsaved,omitempty"` // why the change will not outlive the server
}

// Break carries out a request, in every live session too.
func (s *Service) Break(ctx context.Context, r BreakRequest) (Changed, error) {
	changed := Changed{Action: r.Action}
	r.Exception, r.OnWrite = strings.TrimSpace(r.Exception), strings.TrimSpace(r.OnWrite)
	if r.Exception == "*" || strings.EqualFold(r.Exception, everyKind) {
		r.Exception = everyKind
	}
	named := slices.DeleteFunc([]string{r.Target.Raw, r.Exception, r.OnWrite}, func(one string) bool { return one == "" })
	switch {
	case len(named) == 0 && len(r.Watch) == 0:
		return changed, errors.New("give a target (path:line, a function, a breakpoint's number, or all), exception, on_write or watch")
	case len(named) > 1:
		return changed, errors.New("give only one of target, exception and on_write")
	case r.Options != Options{} && (r.Action != Set || r.Target.Raw == ""):
		return changed, errors.New("condition, hits and log go with action=set and a target")
	case len(r.Watch) > 0 && r.Action != Set && r.Action != Remove:
		return changed, errors.New("a watch can only be set or removed")
	}
	s.follow()
	var touched []breakpoint
	var err error
	switch {
	case len(named) == 0:
	case r.Action != Set:
		touched, err = s.alter(ctx, r)
	case r.OnWrite != "":
		touched, err = s.setWrite(ctx, r)
	default:
		touched, err = s.set(ctx, r)
	}
	if err == nil {
		err = s.watch(r.Action, r.Watch)
	}
	if err != nil {
		return changed, err
	}
	defer s.Events.Publish(event.Debugger)
	s.mu.Lock()
	if err := s.save(); err != nil {
		changed.Unsaved = err.Error()
	}
	s.mu.Unlock()
	for _, ses := range s.live() {
		ses.update(ctx, len(r.Watch) > 0)
	}
	changed.Breakpoints = s.describe(touched, s.live())
	for i, b := range changed.Breakpoints {
		switch {
		case r.Action == Remove:
			changed.Breakpoints[i].State = Removed
		case r.Action == Set && touched[0].onLine(): // this caller has just read the file
			changed.Breakpoints[i].Source = touched[0].file.Place(b.Pos).Source
		}
	}
	if len(r.Watch) > 0 {
		changed.Watches = s.watched(r.Session)
	}
	return changed, nil
}

var typeName = text.NewPattern(`^[\pL\pN_$./:-]{1,200}$`)

func (s *Service) set(ctx context.Context, r BreakRequest) (_ []breakpoint, err error) {
	b := breakpoint{Options: r.Options, target: r.Target, exception: r.Exception}
	switch {
	case b.Hits != "" && !hitRule().MatchString(b.Hits):
		return nil, errors.New("hits must be like 3 (the third hit only), >=3 or %3 (every third)")
	case b.exception != "" && !typeName().MatchString(b.exception):
		return nil, errors.New("exception takes the name of one type, or all")
	}
	if r.Session != "" {
		if b.owner, err = s.find(r.Session); err != nil {
			return nil, err
		}
	}
	if known := s.numberedAs(r.Target); len(known) == 1 {
		if b.target, b.owner, b.site = known[0].target, known[0].owner, known[0].site; !known[0].onLine() || b.file.Doc == nil {
			return nil, fmt.Errorf("breakpoint %d is on no line, so it can only be enabled, disabled or removed", known[0].id)
		}
	} else if b.onLine() {
		if b.site, err = s.locate(ctx, b.target); err != nil {
			return nil, err
		}
	}
	b, err = s.put(b)
	return []breakpoint{b}, err
}

// put adds a breakpoint. It takes the place of one on the same line for the same sessions.
func (s *Service) put(b breakpoint) (breakpoint, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.serial++
	b.serial, b.setOn = s.serial, b.line
	for i, old := range s.breakpoints {
		if old.isAt(b) && (old.owner == b.owner || b.owner == nil) {
			b.id = old.id
			s.breakpoints[i] = b
			return b, nil
		}
	}
	if len(s.breakpoints) >= limits.Breakpoints {
		return b, fmt.Errorf("there are already %d breakpoints. Remove some", limits.Breakpoints)
	}
	s.numbered++
	b.id = s.numbered
	s.breakpoints = append(s.breakpoints, b)
	return b, nil
}

func (s *Service) selectBreakpoints(fits func(breakpoint) bool) []breakpoint {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.breakpoints), func(b breakpoint) bool { return !fits(b) })
}

func (s *Service) numberedAs(target text.Target) []breakpoint {
	number := strings.TrimPrefix(target.Raw, "breakpoint ")
	return s.selectBreakpoints(func(b breakpoint) bool { return number == strconv.Itoa(b.id) })
}

// alter removes, enables or disables the breakpoints that a request names.
func (s *Service) alter(ctx context.Context, r BreakRequest) ([]breakpoint, error) {
	action, target, like := r.Action, r.Target, breakpoint{exception: r.Exception, write: r.OnWrite}
	chosen := append(s.numberedAs(target), s.selectBreakpoints(func(b breakpoint) bool {
		return target.Raw == "all" || b.symbol != "" && target.Raw == b.target.Raw || !like.onLine() && b.isAt(like)
	})...)
	if len(chosen) == 0 && like.onLine() && target.Raw != "all" {
		var err error
		if like.site, err = s.locate(ctx, target); err == nil {
			chosen = s.selectBreakpoints(like.isAt)
		}
		if len(chosen) == 0 { // it has moved since
			chosen = s.selectBreakpoints(func(b breakpoint) bool { return target.Raw == b.target.Raw })
		}
	}
	if len(chosen) == 0 && target.Raw != "all" {
		return nil, fmt.Errorf("there is no breakpoint %s. `debug_inspect show=breakpoints` lists them", target.Raw+r.Exception+r.OnWrite)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range chosen {
		chosen[i].disabled = action != Enable
		at := slices.IndexFunc(s.breakpoints, func(b breakpoint) bool { return b.id == chosen[i].id })
		if at >= 0 && action == Remove {
			s.breakpoints = slices.Delete(s.breakpoints, at, at+1)
		} else if at >= 0 {
			s.breakpoints[at] = chosen[i]
		}
	}
	return chosen, nil
}

// drop removes some breakpoints, and gives them.
func (s *Service) drop(fits func(breakpoint) bool) []breakpoint {
	list := s.selectBreakpoints(fits)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.breakpoints = slices.DeleteFunc(s.breakpoints, fits)
	return list
}

// disown removes the breakpoints that were for one session only, and gives those that another run can use.
func (s *Service) disown(ses *session) []breakpoint {
	return slices.DeleteFunc(s.drop(func(b breakpoint) bool { return b.owner == ses }), func(b breakpoint) bool { return b.write != "" })
}

func (s *Service) watch(action BreakAction, expressions []string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	watches := slices.Clone(s.watches)
	for _, expression := range expressions {
		at := slices.Index(watches, expression)
		switch {
		case action == Set && at < 0:
			watches = append(watches, expression)
		case action == Remove && at < 0:
			return fmt.Errorf("%.80q is not watched. The watches are: %s", expression, cmp.Or(text.Some(watches, 20), "none"))
		case action == Remove:
			watches = slices.Delete(watches, at, at+1)
		}
	}
	if len(watches) > limits.Watches {
		return fmt.Errorf("there can be at most %d watches", limits.Watches)
	}
	s.watches = watches
	return nil
}

func (s *Service) watchList() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.watches
}

// watched gives the watches with the values that they had at a session's present stop, if any.
func (s *Service) watched(id string) []Value {
	if ses, err := s.find(id); err == nil {
		if now := ses.now(); now.stop != nil {
			return now.stop.watches
		}
	}
	return s.Unevaluated()
}

// describe gives each breakpoint once for every session that has tried to bind it.
func (s *Service) describe(list []breakpoint, sessions []*session) []Breakpoint {
	var described []Breakpoint
	for _, b := range list {
		count := len(described)
		for _, ses := range sessions {
			if bound, ok := ses.now().bindings[b.id]; ok && !b.disabled {
				described = append(described, b.describe(bound, ses.job.ID))
			}
		}
		if len(described) > count {
			continue
		}
		bound := binding{state: Pending, why: "no program is being debugged yet", line: b.line, asked: b.line}
		switch {
		case b.disabled:
			bound.state, bound.why = Disabled, ""
		case !b.onLine():
		case b.fault(nil) != "":
			bound.state, bound.why = Unbound, b.fault(nil)
		default:
			bound.why = "no " + b.language.Title + " program is being debugged yet"
		}
		described = append(described, b.describe(bound, ""))
	}
	return described
}

func (b breakpoint) describe(bound binding, session string) Breakpoint {
	d := Breakpoint{
		ID: b.id, Options: b.Options, Exception: b.exception, OnWrite: b.write,
		State: bound.state, Why: bound.why, Stale: bound.stale, Stops: bound.stops, Session: session,
	}
	if !b.onLine() {
		return d
	}
	if d.Place = (text.Place{Path: b.file.Shown, Pos: text.Pos{Line: bound.line}, In: b.symbol}); b.symbol != "" {
		return d
	}
	if asked := cmp.Or(b.movedFrom, bound.asked); asked != bound.line {
		d.MovedFrom = asked
	}
	if b.setOn != bound.asked {
		d.SetOn = b.setOn
	}
	return d
}
