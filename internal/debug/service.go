// Package debug runs programs under a debugger: sessions that stop and step, their breakpoints, and
// traces. What differs between debuggers is in their rows of the language table.
package debug

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/console"
	"github.com/vise-ide/vise/internal/display"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// Uses is what the debugger needs from the rest of the workspace.
type Uses struct {
	Roots    *roots.Roots
	Files    *files.Tree
	Backends *backend.Finder
	Jobs     *job.Registry
	Code     *code.Service
	Project  *project.Service
	Consoles *console.Service
	Display  *display.Service
	Events   *event.Stream
}

// Service holds a workspace's sessions and breakpoints. Each session is a job, so the registry of
// jobs ends them.
type Service struct {
	Uses
	scratch    *home.Scratch
	storePath  string
	unreadable error // why the store is not written

	mu          sync.Mutex // guards the fields below; it is never held together with a session's
	sessions    []*session // oldest first
	breakpoints []breakpoint
	numbered    int // the latest breakpoint's number
	serial      int
	watches     []string
}

// New makes the service with the breakpoints under stateDir, and removes what a crashed server has left there.
func New(uses Uses, stateDir string) *Service {
	s := &Service{Uses: uses, scratch: home.NewScratch(filepath.Join(stateDir, "debug")), storePath: filepath.Join(stateDir, "breakpoints.json")}
	s.load()
	return s
}

// Close removes the scratch folder. The jobs must have ended.
func (s *Service) Close() { s.scratch.Close() }

// Overview is the debugger's state in brief.
type Overview struct {
	Sessions    []Summary `json:"sessions,omitempty"`
	Breakpoints int       `json:"breakpoints,omitempty"`
}

// Summary describes a session that has not ended.
type Summary struct {
	ID    string      `json:"id"`
	Title string      `json:"title"`
	State State       `json:"state"`
	Place *text.Place `json:"place,omitempty"` // where it is paused, without the source line
}

// Overview asks no debugger, and so never waits.
func (s *Service) Overview() Overview {
	var o Overview
	for _, ses := range s.live() {
		now := ses.now()
		summary := Summary{ID: ses.job.ID, Title: now.title, State: now.state}
		if now.stop != nil && len(now.stop.frames) > 0 {
			summary.Place = &now.stop.frames[now.stop.focus].Place
		}
		o.Sessions = append(o.Sessions, summary)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	o.Breakpoints = len(s.breakpoints)
	return o
}

func (s *Service) add(ses *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions = append(s.sessions, ses)
	if at := slices.IndexFunc(s.sessions, (*session).over); at >= 0 && len(s.sessions) > limits.FinishedJobs {
		s.sessions = slices.Delete(s.sessions, at, at+1)
	}
}

func (s *Service) all() []*session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sessions)
}

func (s *Service) live() []*session { return slices.DeleteFunc(s.all(), (*session).over) }

// find looks up "session 1" or "1". No id means the one live session, or with none, the latest.
func (s *Service) find(id string) (*session, error) {
	all, fits := s.all(), s.live()
	if len(all) == 0 {
		return nil, errors.New("there is no debug session, and none has run since the workspace server started. debug_start starts one")
	}
	if id != "" {
		want := "session " + strings.TrimSpace(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(id)), "session"))
		fits = slices.DeleteFunc(slices.Clone(all), func(ses *session) bool { return ses.job.ID != want })
	}
	switch {
	case len(fits) == 1:
		return fits[0], nil
	case len(fits) > 1:
		return nil, fmt.Errorf("several sessions are live, so give one as session: %s", titles(fits))
	case id == "":
		return all[len(all)-1], nil
	}
	return nil, fmt.Errorf("there is no session %.40q. The latest are: %s", id, titles(all))
}

func titles(sessions []*session) string {
	var names []string
	for _, ses := range slices.Backward(sessions) {
		names = append(names, fmt.Sprintf("%s (%s)", ses.job.ID, ses.now().title))
	}
	return text.Some(names, 8)
}

// quote adds the source line to places, where the caller may read it.
func (s *Service) quote(ctx context.Context, built time.Time, frames ...*Frame) {
	reader := files.NewReader(s.Roots)
	for _, f := range frames {
		if f.abs != "" {
			f.Source, f.Stale = reader.Place(ctx, f.abs, f.Pos).Source, files.Modified(f.abs).After(built)
		}
	}
}
