package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/console"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/workspace"
)

var controlTool = dispatch.New(dispatch.Spec{
	Name: "control", Group: "build", Effect: caller.Run,
	Doc: "Type into a program or debug session and return its response; or stop, restart or clear it.",
}, control)

type controlArgs struct {
	ID     string        `json:"id" doc:"Or pane NAME, to write notes"`
	Action controlAction `json:"action" default:"send"`
	Text   *string       `json:"text" doc:"A line; with keys, no Enter"`
	Keys   []proc.Key    `json:"keys" doc:"Enter, Up, Ctrl+C"`
	Until  job.Until     `json:"until"`
}

type controlAction string

func (controlAction) Enum() []string { return []string{"send", "stop", "restart", "clear"} }

// Needs lets whoever could have started a job stop it. An unknown id is the handler's to explain.
func (a controlArgs) Needs(ws *workspace.Workspace) caller.Effect {
	if _, isLog := ui.LogNamed(a.ID); isLog {
		return caller.Write
	}
	j, err := ws.Consoles.Find(a.ID, false)
	if _, isPane := console.PaneName(a.ID); isPane || err != nil && a.Action == "stop" {
		return caller.Write
	} else if err != nil {
		return caller.Run
	}
	return a.needs(j)
}

func (a controlArgs) needs(j *job.Job) caller.Effect {
	switch {
	case j.Kind == console.PaneKind:
		return caller.Write
	case a.Action == "stop" || a.Action == "clear":
		return j.Effect
	}
	return caller.Run
}

type controlResult struct {
	outputResult
	Action     controlAction `json:"action"`
	WasRunning bool          `json:"was_running"`
	Session    *debug.Report `json:"session,omitempty"` // how a debug session stands, in place of the output
}

func control(ctx context.Context, ws *workspace.Workspace, a controlArgs) (r controlResult, err error) {
	switch typed := a.Text != nil || len(a.Keys) > 0; {
	case a.Action == "send" && !typed:
		return r, errors.New("give text or keys to send, or an action: stop, restart or clear")
	case a.Action != "send" && (a.Text != nil && *a.Text != "" || len(a.Keys) > 0):
		return r, fmt.Errorf("text and keys go with action=send, not %s", a.Action)
	}
	if log, isLog := ui.LogNamed(a.ID); isLog && a.Action != "clear" {
		return r, fmt.Errorf("%s is a log, which can only be cleared. `ui_snapshot show=%[1]s` reads it", log)
	} else if isLog {
		r.Action, r.ID = a.Action, string(log)
		return r, ws.UI.Clear(ctx, log)
	}
	j, err := ws.Consoles.Find(a.ID, a.Action == "send")
	if err != nil {
		return r, err
	}
	// With no id, this may be another job than the one that Needs saw.
	if c := caller.From(ctx); !c.May(a.needs(j)) && !c.May(caller.Run) {
		return r, fmt.Errorf("that needs the %s permission for %s. Give the id of the job that you mean", a.needs(j), j.ID)
	}
	r = controlResult{Action: a.Action, WasRunning: j.Running()}
	switch {
	case a.Action == "clear":
		j.Clear()
	case j.Kind == console.PaneKind:
		err = controlPane(ws, j, a)
	case a.Action == "stop":
		j.Stop()
	case a.Action == "restart":
		err = r.restart(ctx, ws, j, a.Until)
		return r, err
	default:
		err = r.send(ctx, j, a)
		return r, err
	}
	r.jobState = stateOf(j)
	return r, err
}

func controlPane(ws *workspace.Workspace, pane *job.Job, a controlArgs) error {
	switch {
	case a.Action == "stop":
		ws.Consoles.Remove(pane)
	case a.Action == "restart" || len(a.Keys) > 0:
		return errors.New("a pane only holds text: send adds some, clear empties it, and stop removes it")
	default:
		fmt.Fprintln(pane.Log, strings.TrimSuffix(*a.Text, "\n"))
	}
	return nil
}

func (r *controlResult) restart(ctx context.Context, ws *workspace.Workspace, j *job.Job, until job.Until) error {
	if j.Kind == "session" {
		report, err := ws.Debug.Step(ctx, debug.StepRequest{Session: j.ID, Action: "restart"})
		r.jobState, r.Session = stateOf(j), &report
		return err
	}
	p, err := ws.Consoles.Restart(ctx, j)
	if err == nil {
		r.outputResult, err = firstOutput(ctx, p, until)
	}
	return err
}

// typingPatience bounds the wait for a response from a program that never rests.
const typingPatience = 3 * time.Second

func (r *controlResult) send(ctx context.Context, j *job.Job, a controlArgs) error {
	terminal := j.Terminal()
	if state := stateOf(j); !state.Running || state.Building {
		return fmt.Errorf("nothing was sent: %s", state.sentence())
	} else if terminal == nil {
		return fmt.Errorf("%s has no terminal to type into. run and debug_start give a program one", j.ID)
	}
	typed, keys := *cmp.Or(a.Text, new("")), a.Keys
	if len(keys) == 0 && !strings.HasSuffix(typed, "\n") && !terminal.IsFull() {
		keys = []proc.Key{proc.Enter}
	}
	from := j.Log.End()
	if err := terminal.Type(typed, keys...); err != nil {
		return err
	}
	came := j.Respond(ctx, a.Until, from, typingPatience)
	r.outputResult = newOutput(ctx, j, a.Until, came)
	return nil
}

func (r controlResult) Word(w *dispatch.Answer) {
	switch _, isPane := console.PaneName(r.ID); {
	case r.Session != nil:
		sessionResult{*r.Session}.Word(w)
	case r.Action == "clear":
		w.Line("Cleared %s.", r.ID)
	case isPane && r.Action == "stop":
		w.Line("Removed %s.", r.ID)
	case isPane:
		w.Line("Wrote to %s.", r.ID)
	case r.Action != "stop":
		r.outputResult.Word(w)
	case !r.WasRunning:
		w.Line("%s. There was nothing to stop.", r.sentence())
	default:
		w.Line("Stopped %s (%s).", r.ID, r.Title)
		if r.Result != nil {
			r.Result.Word(w)
		}
	}
}
