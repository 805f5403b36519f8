package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/live"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/workspace"
)

var previewTool = dispatch.New(dispatch.Spec{
	Name: "preview", Group: "live", Effect: caller.Run,
	Doc: "Show an HTML, SVG, Markdown, Go template, GTK or QML document; returns a picture or the error. update does not wait.",
}, preview)

type previewAction string

func (previewAction) Enum() []string { return []string{"start", "reload", "update", "stop"} }

type previewArgs struct {
	Action previewAction      `json:"action"`
	Path   string             `json:"path"`
	Text   *string            `json:"text" doc:"Unsaved, in place of the file"`
	Data   *dispatch.JSONText `json:"data" doc:"A template's JSON"`
}

type previewResult struct {
	Action previewAction `json:"action"`
	live.PreviewStatus
	Outcome ui.Outcome `json:"outcome,omitzero"`
	stopped bool
}

func preview(ctx context.Context, ws *workspace.Workspace, a previewArgs) (r previewResult, err error) {
	if r.Action = a.Action; a.Action == "" {
		r.Action = map[bool]previewAction{true: "reload", false: "start"}[a.Path == ""]
	}
	if a.Path != "" && r.Action != "start" {
		if path, err := ws.Roots.Own(ctx, a.Path); err != nil {
			return r, err
		} else if now := ws.Live.PreviewStatus(); now.Active && path.Shown != now.Path {
			return r, fmt.Errorf("the preview is of %s. action=start turns to another document", now.Path)
		}
	}
	var shown live.Shown
	switch change := (live.Change{Text: a.Text, Data: (*string)(a.Data)}); r.Action {
	case "stop":
		r.stopped = ws.Live.StopPreview()
		shown.PreviewStatus = ws.Live.PreviewStatus()
	case "update":
		shown.PreviewStatus, err = ws.Live.Update(change)
	case "reload":
		shown, err = ws.Live.Reload(ctx, change)
	default:
		if a.Path == "" {
			return r, errors.New("give path. With text, the file need not exist, and its extension says what the text is")
		}
		shown, err = ws.Live.StartPreview(ctx, a.Path, change, nil)
	}
	ws.UI.Use(ctx, shown.View)
	r.PreviewStatus, r.Outcome = shown.PreviewStatus, briefly(shown.Outcome)
	if err == nil && r.Fault != nil && (r.Action == "start" || r.Action == "reload") {
		err = errors.New(r.failure())
	}
	return r, err
}

// briefly leaves out a view's elements, which the picture stands for.
func briefly(o ui.Outcome) ui.Outcome {
	o.Whole, o.Moved, o.Tree, o.Changes, o.Focus, o.Steps, o.Done = false, false, nil, nil, nil, 0, 0
	return o
}

func (r previewResult) failure() string {
	stays := "Nothing is shown yet"
	if r.Shown > 0 {
		stays = "The last good view stays"
	}
	return fmt.Sprintf("The preview has failed. %s.\n%s", stays, r.Fault.At(r.Path))
}

func (r previewResult) Images() []dispatch.Image { return uiResult{Outcome: r.Outcome}.Images() }

func (r previewResult) Word(w *dispatch.Answer) {
	switch {
	case r.Action == "stop" && r.stopped:
		w.Line("Stopped the preview of %s.", r.Path)
	case r.Action == "stop":
		w.Line("There was no preview to stop.")
	case r.Action == "update":
		w.Line("Update %d is on its way. Its outcome will be in %spreview/events.", r.Requested, live.Scheme)
	case r.Fault != nil:
		w.Line("%s", r.failure())
	default:
		w.Line("The preview of %s shows text %d, as %s.", r.Path, r.Shown, cmp.Or(r.View, "its own host has it"))
		uiResult{Outcome: r.Outcome}.word(w, false)
	}
}
