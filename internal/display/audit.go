package display

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/running"
	"github.com/vise-ide/vise/internal/x11"
)

// Audit logs which window is in the foreground of the person's display. Its one goroutine ends with its connection.
type Audit struct {
	guarded func() bool
	work    sync.WaitGroup

	mu      sync.Mutex // guards the fields below
	conn    *x11.Conn
	tried   string // the display that failed, which is not tried again unasked
	log     Log
	current uint32 // the foreground window
}

// Log is the audit. Its JSON field names are a promise.
type Log struct {
	Display    string   `json:"display"`
	Foreground *Change  `json:"foreground,omitempty"` // as it was when the audit began, or the latest change
	Changes    []Change `json:"changes"`              // oldest first
	Total      int      `json:"total"`                // including those that are no longer kept
}

// Change is a window's coming to the foreground.
type Change struct {
	Time    time.Time `json:"time"`
	Window  uint32    `json:"window"`
	Pid     int       `json:"pid,omitempty"`
	Process string    `json:"process,omitempty"`
	Title   string    `json:"title"`
	Guard   bool      `json:"guard"`
	From    *Change   `json:"-"` // the window before it, if there was one
}

// Follow begins the audit on the caller's display, unless it has begun or has failed there.
func (a *Audit) Follow(ctx context.Context) {
	a.mu.Lock()
	failed := a.tried == caller.From(ctx).Env.Get("DISPLAY")
	a.mu.Unlock()
	if !failed {
		_ = a.begin(ctx) // whoever reads the audit is told why
	}
}

func (a *Audit) begin(ctx context.Context) error {
	env := caller.From(ctx).Env
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := Supported(); err != nil || a.conn != nil {
		return err
	} else if env.Get("DISPLAY") == "" {
		return errors.New("this client has no DISPLAY, so there is no foreground window to audit")
	}
	a.tried = env.Get("DISPLAY")
	conn, err := x11.Dial(ctx, env)
	if err != nil {
		return err
	}
	changed, err := conn.WatchForeground()
	if err != nil {
		conn.Close()
		return err
	}
	a.conn, a.tried, a.log.Display = conn, "", env.Get("DISPLAY")
	if now, ok := a.foreground(conn); ok {
		a.current, a.log.Foreground = now.Window, &now
	}
	a.work.Go(func() {
		for {
			select {
			case <-changed:
				a.look()
			case <-conn.Done():
				a.mu.Lock()
				defer a.mu.Unlock()
				a.conn = nil
				return
			}
		}
	})
	return nil
}

func (a *Audit) foreground(conn *x11.Conn) (Change, bool) {
	w, ok := conn.Foreground()
	process, _ := running.Describe(context.Background(), w.Pid) // it may be another user's
	return Change{Time: time.Now(), Window: w.ID, Pid: w.Pid, Process: process.Name, Title: w.Title, Guard: a.guarded()}, ok
}

func (a *Audit) look() {
	a.mu.Lock()
	conn := a.conn
	a.mu.Unlock()
	if conn == nil {
		return
	}
	now, ok := a.foreground(conn)
	a.mu.Lock()
	defer a.mu.Unlock()
	if ok && now.Window != a.current {
		change := now
		change.From, a.current, a.log.Foreground = a.log.Foreground, now.Window, &now
		a.log.Changes = append(a.log.Changes[max(len(a.log.Changes)+1-limits.FocusChanges, 0):], change)
		a.log.Total++
	}
}

// Read gives the audit up to this moment, and begins it if need be.
func (a *Audit) Read(ctx context.Context) (Log, error) {
	if err := a.begin(ctx); err != nil {
		return Log{}, err
	}
	a.look()
	a.mu.Lock()
	defer a.mu.Unlock()
	log := a.log
	log.Changes = slices.Concat([]Change{}, log.Changes)
	return log, nil
}

// Clear forgets the changes.
func (a *Audit) Clear() {
	a.look()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.log.Changes = nil
}

func (a *Audit) close() {
	a.mu.Lock()
	conn := a.conn
	a.mu.Unlock()
	if conn != nil {
		conn.Close()
	}
	a.work.Wait()
}
