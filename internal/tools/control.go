package tools

import (
	"context"
	"fmt"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/workspace"
)

var controlTool = dispatch.New(dispatch.Spec{
	Name: "control", Group: "build", Effect: caller.Run,
	Doc: "Stop a job or debug session, with all its processes.",
}, control)

type controlArgs struct {
	ID     string        `json:"id"`
	Action controlAction `json:"action" required:"true"`
}

type controlAction string

func (controlAction) Enum() []string { return []string{"stop"} }

// Needs lets whoever could have started a job stop it. An unknown id is the handler's to explain.
func (a controlArgs) Needs(ws *workspace.Workspace) caller.Effect {
	if j, err := ws.Jobs.Find(a.ID); err == nil {
		return j.Effect
	}
	return caller.Build
}

type controlResult struct {
	jobState
	WasRunning bool `json:"was_running"`
}

func control(ctx context.Context, ws *workspace.Workspace, a controlArgs) (controlResult, error) {
	j, err := ws.Jobs.Find(a.ID)
	if err != nil {
		return controlResult{}, err
	}
	// With no id, this may be another job than the one that Needs saw.
	if c := caller.From(ctx); !c.May(j.Effect) && !c.May(caller.Run) {
		return controlResult{}, fmt.Errorf("stopping %s needs the %s permission. Give the id of the job that you mean", j.ID, j.Effect)
	}
	wasRunning := j.Running()
	j.Stop()
	return controlResult{stateOf(j), wasRunning}, nil
}

func (r controlResult) Word(w *dispatch.Answer) {
	if !r.WasRunning {
		w.Line("%s. There was nothing to stop.", r.sentence())
		return
	}
	w.Line("Stopped %s (%s).", r.ID, r.Title)
	if r.Result != nil {
		r.Result.Word(w)
	}
}
