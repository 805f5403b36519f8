package console

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// Reload is what a change of its files has done to a running app. Its JSON field names are a promise.
type Reload struct {
	Of      string `json:"of"` // a program's id, or an app's name
	Outcome string `json:"outcome"`
	Detail  string `json:"detail,omitempty"` // the errors, or a remark
	began   time.Time
}

// The outcomes of a reload.
const (
	Applied   = "applied" // in place
	Restarted = "restarted"
	Failed    = "failed"
	Pending   = "pending" // no outcome has come yet
)

// Watching describes a watched program. Its JSON field names are a promise.
type Watching struct {
	Program string  `json:"program"`
	Title   string  `json:"title"`
	By      string  `json:"by"` // "dotnet watch", "vite" or "vise"
	Reloads int     `json:"reloads"`
	Last    *Reload `json:"last,omitempty"`
}

// watch is the record of one watched program. Its job's goroutine reports to it.
type watch struct {
	service *Service
	job     *job.Job
	cares   func(path string) bool

	mu       sync.Mutex // guards the fields below
	watching Watching
	busy     bool          // a reload has begun
	changed  chan struct{} // closed by the next outcome
}

// watch enters the program of this context, until the function that it gives is called.
func (s *Service) watch(ctx context.Context, by string, cares func(string) bool) (*watch, func()) {
	j := job.From(ctx)
	w := &watch{service: s, job: j, cares: cares, watching: Watching{Program: j.ID, Title: j.Title, By: by}, changed: make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watches = append(s.watches, w)
	s.Jobs.Events.Log(event.HotReload, event.Event{Kind: "watching", Source: j.ID, Message: "by " + by})
	return w, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.watches = slices.DeleteFunc(s.watches, func(other *watch) bool { return other == w })
		s.Jobs.Events.Log(event.HotReload, event.Event{Kind: "unwatched", Source: j.ID})
	}
}

// begin notes that a reload is under way, and gives its time.
func (w *watch) begin() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.busy = true
	return time.Now()
}

// report gives the outcome of a reload that has the files as they were at a time.
func (w *watch) report(began time.Time, outcome, detail string) {
	r := Reload{Of: w.job.ID, Outcome: outcome, Detail: text.Clip(detail, limits.EventText), began: began}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.watching.Reloads++
	w.watching.Last, w.busy = &r, false
	if fmt.Fprintf(w.job.Log, "[reload %s]\n", outcome); outcome == Failed {
		fmt.Fprintln(w.job.Log, r.Detail)
	}
	w.service.Jobs.Events.Log(event.HotReload, event.Event{Kind: outcome, Source: r.Of, Message: r.Detail})
	close(w.changed)
	w.changed = make(chan struct{})
}

func (s *Service) allWatches() []*watch {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.watches)
}

// Watched lists the watched programs.
func (s *Service) Watched() []Watching {
	all := []Watching{}
	for _, w := range s.allWatches() {
		w.mu.Lock()
		all = append(all, w.watching)
		w.mu.Unlock()
	}
	return all
}

// Reloads waits, for each watched program that has any of some files, for the first reload that has them as they are now.
// They were changed after began.
func (s *Service) Reloads(ctx context.Context, paths []string, began time.Time) (all []Reload) {
	for _, w := range s.allWatches() {
		written := time.Time{}
		for _, path := range paths {
			if !w.cares(path) {
				continue
			} else if written.IsZero() {
				written = began
			}
			if at := files.Modified(path); at.After(written) && at.Before(time.Now()) {
				written = at
			}
		}
		if !written.IsZero() {
			all = append(all, w.await(ctx, written))
		}
	}
	return all
}

func (w *watch) await(ctx context.Context, written time.Time) Reload {
	for unnoticed := time.After(limits.Noticing); ; {
		w.mu.Lock()
		last, changed := w.watching.Last, w.changed
		w.mu.Unlock()
		if last != nil && !last.began.Before(written) {
			return *last
		}
		select {
		case <-changed:
		case <-unnoticed:
			w.mu.Lock()
			busy := w.busy || w.changed != changed
			w.mu.Unlock()
			if unnoticed = time.After(limits.Noticing); !busy {
				return Reload{Of: w.job.ID, Outcome: Pending, Detail: w.watching.By + " has not noticed the change. `control action=restart` starts it afresh"}
			}
		case <-w.job.Done():
			return Reload{Of: w.job.ID, Outcome: Failed, Detail: "it has ended"}
		case <-ctx.Done():
			return Reload{Of: w.job.ID, Outcome: Pending, Detail: "it is still under way, and output will show its end"}
		}
	}
}

// watched runs a program under its ecosystem's own watcher where it has one, and else under Vise's.
func (s *Service) watched(ctx context.Context, r Request, started func()) (any, error) {
	if err := r.Env.Check(); err != nil {
		return nil, err
	}
	for _, own := range []func(context.Context, Request) (*foreign, error){s.dotnetWatch, s.vite} {
		if f, err := own(ctx, r); err != nil {
			return nil, err
		} else if f != nil {
			return s.underWatcher(ctx, f, started)
		}
	}
	return s.restarting(ctx, r, started)
}
