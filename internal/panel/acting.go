package panel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/review"
	"github.com/vise-ide/vise/internal/text"
)

func (p *Panel) decide(_ context.Context, a struct {
	ID int
	review.Verdict
}) (none, error) {
	return none{}, p.Workspace.Desk.Decide(a.ID, a.Verdict)
}

func (p *Panel) flip(_ context.Context, a struct{ Run, Review *bool }) (_ none, err error) {
	if a.Run != nil {
		p.Workspace.Desk.AllowRunning(*a.Run)
	}
	if a.Review != nil {
		err = p.Workspace.Desk.Turn(*a.Review)
	}
	return none{}, err
}

// halt ends all that is running or waiting, and turns the switch for running off.
func (p *Panel) halt(ctx context.Context, _ none) (none, error) {
	ws := p.Workspace
	ws.Desk.AllowRunning(false)
	ws.Activity.Tell(caller.From(ctx).ID, "Note: a person has stopped all jobs, programs, debug sessions and pages in the panel.")
	for _, pending := range ws.Desk.Pending() {
		_ = ws.Desk.Decide(pending.ID, review.Verdict{Reason: "they stopped everything"}) // it has just been settled
	}
	ws.Jobs.StopAll()
	ws.UI.CloseAll()
	return none{}, nil
}

// act calls one of the tools that the page has buttons for, and tells the agents what came of it.
func (p *Panel) act(ctx context.Context, a toolCall) (string, error) {
	const toldLines = 3
	if !slices.Contains([]string{"changes", "control", "debug_break", "debug_step"}, a.Tool) {
		return "", fmt.Errorf("the panel does not call %.60q", a.Tool)
	}
	req := dispatch.Request{Tool: a.Tool, Args: a.Args, Caller: caller.From(ctx)}
	if a.Tool == "debug_step" { // a step would only repeat a stop that no answer has given
		var of struct{ Session string }
		_ = json.Unmarshal(a.Args, &of) // the call says what is wrong
		_, _ = p.Workspace.Debug.Report(ctx, of.Session)
	}
	response := p.Call(ctx, req, nil)
	for response.Refusal != nil && !slices.Contains(req.Caller.Approved, response.Refusal.Grant) { // it is the person who asks
		req.Caller.Approved = append(req.Caller.Approved, response.Refusal.Grant)
		response = p.Call(ctx, req, nil)
	}
	if response.IsError {
		return "", errors.New(response.Text)
	}
	lines := strings.Split(response.Text, "\n")
	p.Workspace.Activity.Tell(req.Caller.ID, fmt.Sprintf("Note: a person used %s in the panel. %s", a.Tool, text.Clip(strings.Join(lines[:min(len(lines), toldLines)], "\n"), 400)))
	return response.Text, nil
}
