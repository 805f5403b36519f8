package project

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/roots"
)

// Sparer is an Ecosystem in which only some builds write to the workspace.
type Sparer interface {
	// Spares reports whether a build leaves all output in the workspace alone.
	Spares(r BuildRequest) bool
}

// holders knows which debug sessions run from a build's output. The zero value is ready.
type holders struct {
	mu       sync.Mutex
	sessions map[*job.Job]held
}

type held struct {
	language *backend.Language
	path     string
}

// add records a launch, if the context is that of a debug session.
func (h *holders) add(ctx context.Context, launch Launch) {
	j := job.From(ctx)
	if j == nil || j.Kind != "session" || launch.Holds == "" {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.sessions == nil {
		h.sessions = map[*job.Job]held{}
	}
	maps.DeleteFunc(h.sessions, func(j *job.Job, _ held) bool { return !j.Running() })
	h.sessions[j] = held{launch.Language, launch.Holds}
}

// release stops the sessions whose program a build would overwrite, and names them.
func (h *holders) release(scope Scope, r BuildRequest) (stopped []string) {
	if sparer, ok := scope.Ecosystem.(Sparer); ok && sparer.Spares(r) {
		return nil
	}
	h.mu.Lock()
	sessions := maps.Clone(h.sessions)
	h.mu.Unlock()
	for j, output := range sessions {
		if j.Running() && output.language.Name == scope.Ecosystem.Language().Name && roots.Within(scope.Root, output.path) {
			j.Stop()
			stopped = append(stopped, j.ID)
		}
	}
	slices.Sort(stopped)
	return stopped
}
