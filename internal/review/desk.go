// Package review holds what only a person decides: the changes that wait for them, whether changes must
// wait at all, and the switch for running programs. No tool calls Decide or sets a switch.
package review

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/home"
)

// Desk is where one workspace's changes wait. A nil Desk requires no review.
type Desk struct {
	StateDir string
	Events   *event.Stream
	// Closed says that no person can come to it, as in a process that has no socket.
	Closed bool

	running   atomic.Bool
	attendees atomic.Int32

	mu       sync.Mutex // guards the fields below, and the summary of each review
	reviews  []*Review  // oldest first
	numbered int
	counts   Counts
}

// Counts are the decisions since the server started.
type Counts struct {
	Accepted int `json:"accepted"`
	Rejected int `json:"rejected"`
}

// marker is the file whose existence turns review on. So it holds for every client and every later server.
func (d *Desk) marker() string { return filepath.Join(d.StateDir, "review-on") }

// On reports whether changes wait for a person. In doubt, they do.
func (d *Desk) On() bool {
	if d == nil {
		return false
	}
	_, err := os.Lstat(d.marker())
	return err == nil || errors.Is(err, fs.ErrPermission)
}

// Turn turns review on or off. What is waiting goes on waiting.
func (d *Desk) Turn(on bool) error {
	defer d.Events.Publish(event.Switches)
	if on {
		return home.Store(d.marker(), true)
	}
	if err := os.Remove(d.marker()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Running reports whether a person has let every client that may write also run programs.
func (d *Desk) Running() bool { return d.running.Load() }

// AllowRunning sets that switch, which ends with the server.
func (d *Desk) AllowRunning(on bool) {
	d.running.Store(on)
	d.Events.Publish(event.Switches)
}

// Attend notes that a panel or a terminal is open, until the function that it gives is called.
func (d *Desk) Attend() (leave func()) {
	d.attendees.Add(1)
	return func() { d.attendees.Add(-1) }
}

// Attended reports whether one is.
func (d *Desk) Attended() bool { return d.attendees.Load() > 0 }

type exemptKey struct{}

// Exempt marks work that needs no review: a person's own, or taking back a step of what was approved.
// The mark cannot cross the socket.
func Exempt(ctx context.Context) context.Context { return context.WithValue(ctx, exemptKey{}, true) }

// Applies reports whether a change that is made under this context must wait.
func (d *Desk) Applies(ctx context.Context) bool { return ctx.Value(exemptKey{}) == nil && d.On() }
