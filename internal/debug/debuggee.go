package debug

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/limits"
)

// Debuggee is the program of a live session.
type Debuggee struct {
	Session  string
	Title    string
	State    State
	Pid      int    // 0 while it starts
	Language string // its title; "" while it starts
	Runtime  string
	Attached bool
	Thread   int // of its stop
}

// Debuggees lists the programs that are under a debugger, oldest first. It never waits.
func (s *Service) Debuggees() (all []Debuggee) {
	for _, ses := range s.live() {
		now := ses.now()
		d := Debuggee{Session: ses.job.ID, Title: now.title, State: now.state}
		if l := now.link; l != nil {
			d.Pid, d.Language, d.Runtime, d.Attached = l.root(), l.Language.Title, l.Language.Name, l.attached != nil
		}
		if now.stop != nil {
			d.Thread = now.stop.thread
		}
		if !now.detached && now.state != Ended {
			all = append(all, d)
		}
	}
	return all
}

// Started waits until a session has started its program, and then for a while for a stop.
func (s *Service) Started(ctx context.Context, id string, patience time.Duration) (Report, error) {
	ses, err := s.find(id)
	if err != nil {
		return Report{}, err
	}
	ses.await(ctx, func(now status) bool { return now.state != Starting })
	soon, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	ses.await(soon, settled)
	return ses.report(ctx, true)
}

// Frames reads a stack with nothing folded.
func (s *Service) Frames(ctx context.Context, where Where) ([]Frame, error) {
	v, err := s.view(ctx, where)
	if err != nil || len(v.frames) < limits.Frames {
		return v.frames, err
	}
	return s.stack(ctx, v.link, v.frame.thread, limits.DeepFrames)
}

// Frames gives those that were read of the thread, innermost first.
func (t Thread) Frames() []Frame { return t.frames }

// OnlyReads reports whether Read takes an expression.
func OnlyReads(expression string) bool { return onlyReads(strings.TrimSpace(expression)) }

// Compute evaluates an expression as a watch is: it may call, and may not assign.
func (s *Service) Compute(ctx context.Context, where Where, expression string) (Evaluation, error) {
	v, err := s.view(ctx, where)
	if err != nil {
		return Evaluation{}, err
	}
	return v.link.evaluation(v.compute(ctx, v.link, v.frame, strings.TrimSpace(expression), mayCall))
}

// SizeOf gives the bytes that a variable takes, where a native debugger can tell.
func (s *Service) SizeOf(ctx context.Context, where Where, variable string) (int, bool) {
	v, err := s.view(ctx, where)
	if err != nil || !onlyReads(variable) || !v.link.row.Probe.Answers("memory") {
		return 0, false
	}
	detail, _ := v.link.values.evaluate(ctx, v.frame, "sizeof("+variable+")", mayCall) // then it is no number
	size, err := strconv.Atoi(detail.Value.Text)
	return size, err == nil
}

// Unevaluated gives the watches with no values.
func (s *Service) Unevaluated() (watches []Value) {
	for _, expression := range s.watchList() {
		watches = append(watches, Value{Name: expression})
	}
	return watches
}
