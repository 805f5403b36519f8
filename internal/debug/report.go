package debug

import (
	"context"
	"time"

	"github.com/vise-ide/vise/internal/limits"
)

// Report is a session's state, with what is new to the caller. Its JSON field names are a promise.
type Report struct {
	Session string `json:"session"`
	Title   string `json:"title"`
	State   State  `json:"state"`
	Reached bool   `json:"reached,omitempty"` // what the call waited for with until
	// Blocked says where the threads wait, if a pause has not taken effect yet.
	Blocked  []Thread `json:"blocked,omitempty"`
	Stop     *Stop    `json:"stop,omitempty"`
	End      *End     `json:"end,omitempty"`
	Stacks   *Stacks  `json:"stacks,omitempty"`   // of a test that hangs, or of a deadlock
	Frozen   []int    `json:"frozen,omitempty"`   // threads
	Attached bool     `json:"attached,omitempty"` // Vise has not started the program
	Detached bool     `json:"detached,omitempty"`
	// Hunted says that the session is to stop at a test's fault; at the end, that it never did.
	Hunted bool `json:"hunted,omitempty"`
	// Breakpoints are those that have moved or not bound; at the end, those that were never hit.
	Breakpoints []Breakpoint `json:"breakpoints,omitempty"`
	Output      string       `json:"output,omitempty"`
}

// Stop is where and why a program is paused.
type Stop struct {
	Frame
	Reason     string   `json:"reason"`            // breakpoint, step, goal, pause, switch, write, thrown, exception, assertion or hang
	Message    string   `json:"message,omitempty"` // of an exception, or of a condition that failed
	Breakpoint int      `json:"breakpoint,omitempty"`
	Hit        int      `json:"hit,omitempty"`
	Thread     int      `json:"thread"`
	Locals     []Value  `json:"locals"`
	Changed    bool     `json:"changed,omitempty"` // Locals holds only what the step changed
	Unread     string   `json:"unread,omitempty"`  // why there are no locals
	Watches    []Value  `json:"watches,omitempty"`
	Callers    []Frame  `json:"callers,omitempty"`
	Called     []string `json:"called,omitempty"` // at an assertion: the user's functions that led to it, as targets
	Deep       bool     `json:"deep,omitempty"`   // there are more callers
}

// report describes the session. After a step it gives only the locals that changed, unless whole.
func (ses *session) report(ctx context.Context, whole bool) (Report, error) {
	ses.mu.Lock()
	now := ses.status
	ses.status.told, ses.status.noted = answerable(now) || now.told, now.bindings
	ses.mu.Unlock()

	r := Report{Session: ses.job.ID, Title: now.title, State: now.state, Stacks: now.stacks, Frozen: now.frozen, Detached: now.detached}
	r.Hunted = ses.hunt != nil && (now.state != Ended || !ses.hunt.found.Load())
	if now.link != nil {
		r.Attached = now.link.attached != nil
		now.link.flush()
	}
	switch now.state {
	case Ended:
		<-ses.job.Done()
		if now.err != nil {
			return r, now.err
		}
		r.End, r.Breakpoints = &now.end, now.unhit
	case Paused:
		r.Stop = ses.service.present(ctx, now.stop, now.link.built, whole)
	default:
	}
	for _, b := range ses.wanted() {
		bound, ok := now.bindings[b.id]
		old, noted := now.noted[b.id]
		d := b.describe(bound, "")
		if ok && b.id != goalID && (!noted || old.line != bound.line) && (d.State != Bound || d.MovedFrom+d.SetOn > 0) {
			r.Breakpoints = append(r.Breakpoints, d)
		}
	}
	output, end, _ := ses.job.Log.Since(ses.job.Seen(ctx))
	ses.job.MarkSeen(ctx, end)
	r.Output = output
	return r, nil
}

func (s *Service) present(ctx context.Context, at *stop, built time.Time, whole bool) *Stop {
	shown := &Stop{
		Reason: at.reason, Message: at.message, Breakpoint: at.breakpoint, Hit: at.hit, Thread: at.thread,
		Locals: shorten(at.locals, brief), Unread: at.unread, Watches: at.watches, Called: at.called,
	}
	if at.fault != "" {
		shown.Message = "Its condition failed: " + at.fault
	}
	if len(at.frames) == 0 {
		return shown
	}
	shown.Frame, shown.Callers = at.frames[at.focus], fold(at.frames[at.focus+1:], true)
	shown.Deep = len(at.frames) == limits.Frames
	s.quote(ctx, built, &shown.Frame)
	if at.stepped && !whole {
		shown.Locals, shown.Changed = changes(at.before, at.locals), true
	}
	return shown
}
