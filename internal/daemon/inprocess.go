package daemon

import (
	"context"
	"log/slog"
	"sync"

	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/workspace"
)

// InProcess stands in for a Client where there can be no socket. The first call opens a workspace
// that this process alone uses, and Close ends it.
type InProcess struct {
	Workspace string // the --workspace flag
	Tools     []*dispatch.Tool

	mu         sync.Mutex // guards the fields below
	dispatcher *dispatch.Dispatcher
	closed     bool
}

// Call is dispatch.Dispatcher.Call.
func (p *InProcess) Call(ctx context.Context, req dispatch.Request, progress func(string)) dispatch.Response {
	dispatcher, err := p.open()
	if err != nil {
		return failed(req, err)
	}
	return dispatcher.Call(ctx, req, progress)
}

func (p *InProcess) open() (*dispatch.Dispatcher, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errCancelled
	}
	if p.dispatcher == nil {
		site, err := Locate(p.Workspace)
		if err != nil {
			return nil, err
		}
		if err := site.Prepare(); err != nil {
			slog.Warn("tools that keep files will fail", "error", err) // reading needs none
		}
		p.dispatcher = &dispatch.Dispatcher{Workspace: workspace.Open(site.Root, site.Home), Tools: p.Tools}
		p.dispatcher.Workspace.Desk.Closed = true
	}
	return p.dispatcher, nil
}

// Close ends all work and every child.
func (p *InProcess) Close() {
	p.mu.Lock()
	dispatcher := p.dispatcher
	p.dispatcher, p.closed = nil, true
	p.mu.Unlock()
	if dispatcher != nil {
		dispatcher.Workspace.Close()
	}
}
