package tools

import (
	"context"
	"path/filepath"
	"time"

	"github.com/vise-ide/vise/internal/console"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/edit"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

// reloads is what an edit has done to the apps that are running.
type reloads struct {
	Reloads     []console.Reload `json:"reloads,omitempty"`
	LivePreview *previewResult   `json:"live_preview,omitempty"`
}

// changedPaths lists the absolute paths of an edit's files.
func changedPaths(ws *workspace.Workspace, outcome edit.Outcome) []string {
	changed := []string{}
	for _, f := range outcome.Files {
		for _, shown := range []string{f.Path, f.From} {
			if shown != "" {
				changed = append(changed, project.From(ws.Root, filepath.FromSlash(shown)))
			}
		}
	}
	return changed
}

func reloadsOf(ctx context.Context, ws *workspace.Workspace, outcome edit.Outcome, began time.Time) (r reloads) {
	all, shown := ws.Live.Reloads(ctx, changedPaths(ws, outcome), began)
	if r.Reloads = all; shown != nil {
		r.LivePreview = &previewResult{Action: "reload", PreviewStatus: shown.PreviewStatus, Outcome: briefly(shown.Outcome)}
	}
	return r
}

func (r reloads) Images() []dispatch.Image {
	if r.LivePreview == nil {
		return nil
	}
	return r.LivePreview.Images()
}

func (r reloads) wordReloads(w *dispatch.Answer) {
	for _, reload := range r.Reloads {
		line := text.Capital(reload.Of) + map[string]string{
			console.Applied: " has applied it in place", console.Restarted: " has restarted", console.Failed: " has failed to reload", console.Pending: " has not reloaded yet",
		}[reload.Outcome]
		if reload.Detail != "" {
			line += ": " + reload.Detail
		} else {
			line += "."
		}
		w.Within(w.Room()/2, func() { w.Text(line, "output") })
	}
	if r.LivePreview != nil {
		r.LivePreview.Word(w)
	}
}
