package live

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/vise-ide/vise/internal/console"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
)

func (d designed) is(path string) bool {
	resolved, err := roots.Resolve(d.Path)
	return err == nil && d.Path != "" && resolved == path
}

// Hosted reports whether an app reloads a file by itself, and so needs no restart for it.
func (s *Service) Hosted(path string) bool {
	return slices.ContainsFunc(s.apps.connected(), func(l *link) bool {
		return slices.ContainsFunc(l.registered(), func(d designed) bool { return d.is(path) })
	})
}

// Reloads waits for what a change of some files, begun at a time, does to each app, watched program and preview that has them.
func (s *Service) Reloads(ctx context.Context, paths []string, began time.Time) (all []console.Reload, preview *Shown) {
	if len(s.Jobs.Running()) > 0 {
		s.apps.find(ctx)
	}
	for _, l := range s.apps.connected() {
		for _, d := range l.registered() {
			if slices.ContainsFunc(paths, d.is) {
				all = append(all, s.reloadIn(ctx, l, d))
			}
		}
	}
	if status := s.PreviewStatus(); status.Active && !status.Unsaved && slices.Contains(paths, project.From(s.Roots.Workspace, status.Path)) {
		if shown, err := s.Reload(ctx, Change{}); err == nil {
			preview = &shown
		}
	}
	return append(all, s.Consoles.Reloads(ctx, paths, began)...), preview
}

func (s *Service) reloadIn(ctx context.Context, l *link, d designed) console.Reload {
	ctx, cancel := context.WithTimeout(ctx, limits.AppAnswer)
	defer cancel()
	r := console.Reload{Of: l.name, Outcome: console.Applied}
	var result struct {
		Error string
		Line  int
	}
	if session := s.pausedIn(l); session != "" {
		r.Outcome, r.Detail = console.Pending, "it is paused in "+session
	} else if raw, err := l.call(ctx, "hotreload_reload", map[string]any{"name": d.Name}); err != nil {
		r.Outcome, r.Detail = console.Pending, err.Error()
	} else if json.Unmarshal(raw, &result) == nil && result.Error != "" {
		r.Outcome, r.Detail = console.Failed, (&Fault{Line: result.Line, Message: result.Error}).At(s.Roots.Path(d.Path).Shown)
	}
	s.relay(ctx, l)
	return r
}
