package debug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	State     Binding `json:"state"`
	Why       string  `json:"why,omitempty"`        // it is pending or unbound
	MovedFrom int     `json:"moved_from,omitempty"` // the line that was asked for
	Stale     bool    `json:"stale,omitempty"`      // it was set in a file that is newer than the program
	Stops     int     `json:"stops,omitempty"`
	Session   string  `json:"session,omitempty"` // whose state this is
}

// breakpoint is what was asked for. A session keeps what became of it in a binding.
type breakpoint struct {
	site
	Options
	id       int
	target   text.Target
	disabled bool
	owner    *session // nil if it is for every session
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
	Action  BreakAction
	Target  text.Target // also a breakpoint's number, or "all"
	Options Options
	Watch   []string
	Session string // limits a new breakpoint to one session
}

// Changed is the outcome of a BreakRequest.
type Changed struct {
	Action      BreakAction  `json:"action"`
	Breakpoints []Breakpoint `json:"breakpoints,omitempty"`
	Watches     []Value      `json:"watches,omitempty"` // all that remain; with values if a session is paused
}

// Break carries out a request, in every live session too.
func (s *Service) Break(ctx context.Context, r BreakRequest) (Changed, error) {
	changed := Changed{Action: r.Action}
	switch {
	case r.Target.Raw == "" && len(r.Watch) == 0:
		return changed, errors.New("give a target (path:line, a function, a breakpoint's number, or all) or a watch")
	case r.Options != Options{} && (r.Action != Set || r.Target.Raw == ""):
		return changed, errors.New("condition, hits and log go with action=set and a target")
	case len(r.Watch) > 0 && r.Action != Set && r.Action != Remove:
		return changed, errors.New("a watch can only be set or removed")
	}
	var touched []breakpoint
	var err error
	if r.Target.Raw != "" && r.Action == Set {
		touched, err = s.set(ctx, r)
	} else if r.Target.Raw != "" {
		touched, err = s.alter(ctx, r.Action, r.Target)
	}
	if err == nil {
		err = s.watch(r.Action, r.Watch)
	}
	if err != nil {
		return changed, err
	}
	for _, ses := range s.live() {
		ses.update(ctx, len(r.Watch) > 0)
	}
	changed.Breakpoints = s.describe(touched, s.live())
	for i, b := range changed.Breakpoints {
		switch r.Action {
		case Remove:
			changed.Breakpoints[i].State = Removed
		case Set: // this caller has just read the file
			changed.Breakpoints[i].Source = touched[0].file.Place(b.Pos).Source
		default:
		}
	}
	if len(r.Watch) > 0 {
		changed.Watches = s.watched(r.Session)
	}
	return changed, nil
}

var hitRule = text.NewPattern(`^\s*(==|>=|>|%)?\s*([1-9]\d{0,8})\s*$`)

func (s *Service) set(ctx context.Context, r BreakRequest) (_ []breakpoint, err error) {
	b := breakpoint{Options: r.Options, target: r.Target}
	switch {
	case b.Hits != "" && !hitRule().MatchString(b.Hits):
		return nil, errors.New("hits must be like 3 (the third hit only), >=3 or %3 (every third)")
	case b.Hits != "" && b.Condition != "" && b.Log != "":
		return nil, errors.New("a log message can have a condition or hits, but not both")
	}
	if r.Session != "" {
		if b.owner, err = s.find(r.Session); err != nil {
			return nil, err
		}
	}
	if known := s.numberedAs(r.Target); len(known) == 1 {
		b.target, b.owner = known[0].target, known[0].owner
	}
	if b.site, err = s.locate(ctx, b.target); err != nil {
		return nil, err
	}
	b, err = s.put(b)
	return []breakpoint{b}, err
}

// put adds a breakpoint. It takes the place of one on the same line for the same sessions.
func (s *Service) put(b breakpoint) (breakpoint, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, old := range s.breakpoints {
		if old.file.Abs == b.file.Abs && old.line == b.line && (old.owner == b.owner || b.owner == nil) {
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

// alter removes, enables or disables the breakpoints that a target names.
func (s *Service) alter(ctx context.Context, action BreakAction, target text.Target) ([]breakpoint, error) {
	chosen := append(s.numberedAs(target), s.selectBreakpoints(func(b breakpoint) bool {
		return target.Raw == "all" || target.Raw == b.target.Raw
	})...)
	if len(chosen) == 0 && target.Raw != "all" {
		if at, err := s.locate(ctx, target); err == nil {
			chosen = s.selectBreakpoints(func(b breakpoint) bool { return b.file.Abs == at.file.Abs && b.line == at.line })
		}
		if len(chosen) == 0 {
			return nil, fmt.Errorf("there is no breakpoint %s. `debug_inspect show=breakpoints` lists them", target)
		}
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

// relocate finds the breakpoints' targets again, since the sources may have changed.
func (s *Service) relocate(ctx context.Context, list []breakpoint) {
	for _, b := range list {
		at, err := s.locate(ctx, b.target)
		s.mu.Lock()
		if i := slices.IndexFunc(s.breakpoints, func(other breakpoint) bool { return other.id == b.id }); i >= 0 && err == nil {
			s.breakpoints[i].site = at
		}
		s.mu.Unlock()
	}
}

// disown removes the breakpoints that were for one session only, and gives them.
func (s *Service) disown(ses *session) []breakpoint {
	owned := func(b breakpoint) bool { return b.owner == ses }
	list := s.selectBreakpoints(owned)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.breakpoints = slices.DeleteFunc(s.breakpoints, owned)
	return list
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
	var watches []Value
	for _, expression := range s.watchList() {
		watches = append(watches, Value{Name: expression})
	}
	return watches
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
		bound := binding{state: Pending, why: "no " + b.language.Title + " program is being debugged yet", line: b.line}
		if b.disabled {
			bound.state, bound.why = Disabled, ""
		} else if fault := b.fault(nil); fault != "" {
			bound.state, bound.why = Unbound, fault
		}
		described = append(described, b.describe(bound, ""))
	}
	return described
}

func (b breakpoint) describe(bound binding, session string) Breakpoint {
	d := Breakpoint{
		ID: b.id, Place: text.Place{Path: b.file.Shown, Pos: text.Pos{Line: bound.line}, In: b.symbol}, Options: b.Options,
		State: bound.state, Why: bound.why, Stale: bound.stale, Stops: bound.stops, Session: session,
	}
	if asked := cmp.Or(b.movedFrom, b.line); asked != bound.line && b.symbol == "" {
		d.MovedFrom = asked
	}
	return d
}
