// Package claude is Vise's side of Claude Code's own ways in: its hooks, and the socket by which it joins an IDE.
package claude

import (
	"context"
	"sync"

	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/edit"
	"github.com/vise-ide/vise/internal/text"
)

// name is what a person knows the client by.
const name = "Claude Code"

// Host serves Claude Code for one workspace. Its goroutines end with life, and Wait waits for them.
type Host struct {
	*dispatch.Dispatcher
	life context.Context
	work sync.WaitGroup

	mu          sync.Mutex // guards the fields below
	port        int        // of the IDE socket, once it is open
	opened      text.Place // the file that Claude last asked to show
	transcripts []string   // oldest first

	reading sync.Mutex // guards read
	read    map[string]*transcript
}

// New makes the host. It listens nowhere until OpenLink.
func New(life context.Context, d *dispatch.Dispatcher) *Host {
	return &Host{Dispatcher: d, life: life, read: map[string]*transcript{}}
}

// Wait returns once life has ended, and the lockfile is gone.
func (h *Host) Wait() { h.work.Wait() }

// Opened gives the place that Claude last asked to show.
func (h *Host) Opened() text.Place {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.opened
}

// propose has a person review a change that Claude will write, and then keeps it for undo.
func (h *Host) propose(ctx context.Context, title, path string, change func(before string) (string, error)) (*edit.Foreign, error) {
	accepted, err := h.Workspace.Edits.Propose(ctx, title, path, change)
	if err == nil {
		h.work.Go(func() { accepted.Record(h.life) })
	}
	return accepted, err
}
