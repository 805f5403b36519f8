package cli

import (
	"context"
	"slices"

	"github.com/vise-ide/vise/internal/claude"
	"github.com/vise-ide/vise/internal/daemon"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/panel"
	"github.com/vise-ide/vise/internal/review"
)

type none struct{}

// opened is where a person and Claude Code can join a workspace.
type opened struct {
	panel.Address
	IDEPort  int    `json:"ide_port,omitempty"`
	IDEError string `json:"ide_error,omitempty"`
}

type decision struct {
	ID int
	review.Verdict
}

type pendingReview struct {
	Summary  review.Summary
	Proposal review.Proposal
}

// errands is the server's side of the commands that call no tool.
func errands(life context.Context, d *dispatch.Dispatcher) (map[string]daemon.Errand, func()) {
	host, desk := claude.New(life, d), d.Workspace.Desk
	page := panel.New(life, d, host)
	link := func(ctx context.Context) opened {
		port, err := host.OpenLink(ctx)
		if err != nil {
			return opened{IDEError: err.Error()}
		}
		return opened{IDEPort: port}
	}
	return map[string]daemon.Errand{
			"link": {Personal: true, Run: daemon.Typed(func(ctx context.Context, _ none) (opened, error) { return link(ctx), nil })},
			"panel": {Personal: true, Run: daemon.Typed(func(ctx context.Context, _ none) (o opened, err error) {
				o = link(ctx)
				o.Address, err = page.Open(ctx)
				return o, err
			})},
			"turn":   {Personal: true, Run: daemon.Typed(func(_ context.Context, on bool) (none, error) { return none{}, desk.Turn(on) })},
			"next":   {Personal: true, Run: daemon.Typed(func(ctx context.Context, skip []int) (pendingReview, error) { return nextReview(ctx, desk, skip) })},
			"decide": {Personal: true, Run: daemon.Typed(func(_ context.Context, a decision) (none, error) { return none{}, desk.Decide(a.ID, a.Verdict) })},
			"hook":   {Run: daemon.Typed(host.Hook)},
			"editor": {Run: daemon.Typed(func(context.Context, none) (none, error) {
				d.Workspace.Events.Publish(event.Editor)
				return none{}, nil
			})},
		}, func() {
			page.Wait()
			host.Wait()
		}
}

// nextReview waits for a pending review that has not been skipped.
func nextReview(ctx context.Context, desk *review.Desk, skip []int) (pendingReview, error) {
	defer desk.Attend()()
	news := desk.Events.Watch()
	defer news.Close()
	for {
		for _, pending := range desk.Pending() {
			if proposal, err := desk.Proposal(pending.ID); err == nil && !slices.Contains(skip, pending.ID) {
				return pendingReview{pending, proposal}, nil
			}
		}
		select {
		case <-news.Ready:
		case <-ctx.Done():
			return pendingReview{}, ctx.Err()
		}
	}
}
