package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/console"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
)

// Halt is what has become of the workspace's programs during a call. Its JSON field names are a promise.
type Halt struct {
	Session *debug.Report `json:"session,omitempty"` // one that has stopped or ended
	Ended   []string      `json:"ended,omitempty"`   // each program that has, with its last output
}

// watch ties a call to the debugger. Its owner calls end.
type watch struct {
	ctx      context.Context // ends when a debugged program stops or ends
	debugger *debug.Watch
	programs []*job.Job
}

type apartKey struct{}

// Apart gives a context for work in the background. It is a client of its own, and so changes no other's current view, and it
// is told nothing of the workspace's programs, whose stops are for another call to give.
func Apart(ctx context.Context, name string) context.Context {
	c := caller.From(ctx)
	c.ID = name
	return context.WithValue(caller.With(ctx, c), apartKey{}, true)
}

func (s *Service) watch(ctx context.Context) *watch {
	w := &watch{programs: slices.DeleteFunc(s.Jobs.Running(), func(j *job.Job) bool { return j.Kind != console.Kind })}
	if w.ctx, w.debugger = ctx, new(debug.Watch); ctx.Value(apartKey{}) != nil {
		w.programs = nil
	} else {
		w.ctx, w.debugger = s.Debug.Watch(ctx)
	}
	return w
}

func (w *watch) end() { w.debugger.End() }

// halt says what has happened. A connection breaks a moment before its program is known to have ended, so after a
// sign of that, it waits a little.
func (w *watch) halt(ctx context.Context, broken bool) (h Halt) {
	const lag, look = 500 * time.Millisecond, 10 * time.Millisecond
	for late := time.Now().Add(lag); broken && (w.debugger.Watches() || len(w.programs) > 0) && time.Now().Before(late); {
		if slices.ContainsFunc(w.programs, func(j *job.Job) bool { return !j.Running() }) || !Pause(w.ctx, look) {
			break
		}
	}
	for _, j := range w.programs {
		if !j.Running() {
			h.Ended = append(h.Ended, endOf(j))
		}
	}
	h.Session = w.debugger.Report(ctx)
	return h
}

// endOf words how a job has ended.
func endOf(j *job.Job) string {
	result, err := j.Result()
	if errors.Is(err, job.ErrStopped) {
		return fmt.Sprintf("%s (%s) was stopped", j.ID, j.Title)
	} else if err != nil {
		return fmt.Sprintf("%s (%s) has failed: %v", j.ID, j.Title, err)
	}
	ended := fmt.Sprintf("%s (%s) %s", j.ID, j.Title, strings.TrimPrefix(fmt.Sprint(result), "the program "))
	if last := j.Log.Tail(12); last != "" {
		ended += ". Its last output:\n" + last
	}
	return ended
}

// held is a call that a stop has interrupted.
type held struct {
	session string
	// finish waits for the rest of its effect, and gives nil if ctx ends first.
	finish func(ctx context.Context) *Resumed
	drop   func()
}

// Resumed is the end of a call that a stop had interrupted. One field is set.
type Resumed struct {
	UI       *Outcome  `json:"ui,omitempty"`
	Response *Response `json:"response,omitempty"`
}

// remember puts a call in the place of the client's earlier one. nil only drops that.
func (s *Service) remember(ctx context.Context, h *held) {
	client := caller.From(ctx).ID
	s.mu.Lock()
	defer s.mu.Unlock()
	for other, old := range s.held {
		if other == client || len(s.held) > limits.KnownClients {
			old.drop()
			delete(s.held, other)
		}
	}
	if h != nil {
		s.held[client] = h
	}
}

// Forget drops the client's interrupted call, as when its program is restarted.
func (s *Service) Forget(ctx context.Context) { s.remember(ctx, nil) }

// Resume waits for the end of the client's call that a session has interrupted, now that it runs again. It gives nil
// at once if there is none, and when ctx ends.
func (s *Service) Resume(ctx context.Context, session string) *Resumed {
	s.mu.Lock()
	h := s.held[caller.From(ctx).ID]
	s.mu.Unlock()
	if h == nil || h.session != session {
		return nil
	}
	resumed := h.finish(ctx)
	if resumed != nil {
		s.Forget(ctx)
	}
	return resumed
}

// pausedIn names the paused session that holds a view still, or gives "".
func (v *view) pausedIn() string {
	if app, ok := v.Surface.(App); ok {
		return v.service.Debug.PausedIn(app.Process().Pid, "")
	} else if inspector := v.Surface.(Page).Inspector(); inspector != "" {
		return v.service.Debug.PausedIn(0, inspector)
	}
	return ""
}

func (v *view) notPaused() error {
	if session := v.pausedIn(); session != "" {
		return fmt.Errorf("%s is paused in %s. ui_screenshot still shows it, and `debug_step action=continue` lets it go on", v.id, session)
	}
	return nil
}

// Inspect gives a page for the debugger to attach to.
func (s *Service) Inspect(ctx context.Context, id string) (debug.Subject, error) {
	v, err := s.find(ctx, id)
	if err != nil {
		return debug.Subject{}, err
	}
	if app, ok := v.Surface.(App); ok {
		return debug.Subject{Attach: fmt.Sprint(app.Process().Pid)}, nil
	}
	subject := debug.Subject{Attach: v.id, Page: v.Surface.(Page).Inspector()}
	if subject.Page == "" {
		err = fmt.Errorf("%s is in Firefox, whose WebDriver BiDi has no debugger. Open it with browser=chromium", v.id)
	}
	return subject, err
}
