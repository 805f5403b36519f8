// Package display decides where the windows of the programs that Vise starts appear: on the person's display, or on
// a private one. It also keeps the audit of the person's foreground window.
package display

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/home"
)

// ErrUnsupported is the answer of all that needs X11, on other platforms.
var ErrUnsupported = errors.New("desktop apps and the focus guard are not supported on Windows and macOS yet. Web pages are")

// Supported gives ErrUnsupported or nil.
func Supported() error {
	if runtime.GOOS != "linux" {
		return ErrUnsupported
	}
	return nil
}

// Service holds a workspace's private display and its audit. Its owner calls Close.
type Service struct {
	Audit

	backends *backend.Finder
	scratch  *home.Scratch
	marker   string // a file that exists while the guard is on
	guarded  atomic.Bool

	starting sync.Mutex // held while the private display starts or ends
	private  atomic.Pointer[private]
	closed   bool // guarded by starting
}

// New makes the service, with the guard as it was left. It starts nothing.
func New(backends *backend.Finder, scratch *home.Scratch, stateDir string) *Service {
	s := &Service{backends: backends, scratch: scratch, marker: filepath.Join(stateDir, "focus-guard")}
	_, err := os.Stat(s.marker)
	s.guarded.Store(err == nil)
	s.Audit.guarded = s.Guarded
	return s
}

// Guarded reports whether the focus guard is on.
func (s *Service) Guarded() bool { return s.guarded.Load() }

// Guard turns the focus guard on or off. It stays off if there can be no private display.
func (s *Service) Guard(ctx context.Context, on bool) error {
	var err error
	if !on {
		err = os.RemoveAll(s.marker)
	} else if _, err = s.start(ctx); err == nil {
		err = home.Store(s.marker, on)
	}
	if err == nil {
		s.guarded.Store(on)
	}
	return err
}

// showsItself makes Qt offer its widgets to assistive tools, as GTK always does.
const showsItself = "QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1"

// Place gives a context whose caller's environment has the display for new programs. That is the private one
// while the guard is on, and for a caller that has none of its own once it has been started. A nil service changes nothing.
func (s *Service) Place(ctx context.Context) (context.Context, error) {
	if s == nil {
		return ctx, nil
	}
	own := caller.From(ctx).Env.Get("DISPLAY")
	if own != "" && !s.IsPrivate(own) {
		s.Follow(ctx)
	}
	switch {
	case s.Guarded() || own == "" && s.private.Load() != nil:
		placed, err := s.Private(ctx)
		if err != nil && s.Guarded() {
			return nil, fmt.Errorf("the focus guard is on, and %w. `configure setting=focus_guard value=off` turns it off", err)
		} else if err == nil {
			return placed, nil
		}
	case own != "":
		return caller.WithEnv(ctx, showsItself), nil
	}
	return ctx, nil
}

// Private gives a context whose caller's environment has the private display, which it starts if need be.
func (s *Service) Private(ctx context.Context) (context.Context, error) {
	p, err := s.start(ctx)
	if err != nil {
		return nil, err
	}
	c := caller.From(ctx)
	c.Env = p.over(c.Env)
	return caller.With(ctx, c), nil
}

// IsPrivate reports whether a value of DISPLAY names the private display.
func (s *Service) IsPrivate(name string) bool {
	p := s.private.Load()
	return p != nil && p.env.Get("DISPLAY") == name
}

func (s *Service) start(ctx context.Context) (*private, error) {
	if err := Supported(); err != nil {
		return nil, err
	}
	s.starting.Lock()
	defer s.starting.Unlock()
	if s.closed {
		return nil, errors.New("the workspace server is leaving")
	}
	if p := s.private.Load(); p != nil && p.works() {
		return p, nil
	} else if p != nil {
		p.close()
	}
	p, err := s.startPrivate(ctx)
	if s.private.Store(p); err != nil {
		return nil, fmt.Errorf("there can be no private display: %w", err)
	}
	return p, nil
}

// Close ends the private display and the audit.
func (s *Service) Close() {
	s.Audit.close()
	s.starting.Lock()
	defer s.starting.Unlock()
	s.closed = true
	if p := s.private.Swap(nil); p != nil {
		p.close()
	}
}
