package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/ui"
)

// Host shows the one document of a preview. Only the preview's goroutine calls it.
type Host interface {
	// Show replaces what is shown. It fails with a *Fault for a document that is wrong, and then shows the last good one still.
	// The outcome names the view and has a picture, if the ui tools can reach it.
	Show(ctx context.Context, d Document) (ui.Outcome, error)
	// Done is closed if it ends by itself and cannot go on. It may be nil.
	Done() <-chan struct{}
	Close()
}

// Starter makes a host that shows nothing yet.
type Starter func(ctx context.Context, d Document) (Host, error)

// Document is what a preview shows.
type Document struct {
	roots.Path
	Text string
	Data string // for a template: its sample data, as JSON
}

// Fault is what is wrong with a document. Its JSON field names are a promise.
type Fault struct {
	Path    string `json:"path,omitempty"` // if it is in another file than the document
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	Detail  any    `json:"detail,omitempty"` // as a host of another maker gives it
}

func (f *Fault) Error() string { return f.Message }

// At words the fault with its place, in a document of some name.
func (f *Fault) At(document string) string {
	if f.Line == 0 {
		return cmp.Or(f.Path, document) + ": " + f.Message
	}
	return fmt.Sprintf("%s:%d %s", cmp.Or(f.Path, document), f.Line, f.Message)
}

// PreviewStatus is how the latest preview stands. Its JSON field names are a promise.
type PreviewStatus struct {
	Phase     string    `json:"phase"` // idle, starting, running, updating, failed or exited
	Active    bool      `json:"active"`
	Path      string    `json:"path,omitempty"`
	Unsaved   bool      `json:"unsaved,omitempty"` // it follows a given text, and not the file
	View      string    `json:"view,omitempty"`
	Requested int       `json:"requested"` // the number of the latest text
	Settled   int       `json:"settled"`   // and of the latest that has been applied or has failed
	Shown     int       `json:"shown"`     // and of the one that is on view
	Fault     *Fault    `json:"fault,omitempty"`
	Picture   string    `json:"picture,omitempty"`
	Updated   time.Time `json:"updated,omitzero"`
}

// Shown is what has come of a text.
type Shown struct {
	PreviewStatus
	Outcome ui.Outcome
}

// preview has one goroutine, which owns the host and shows the newest text. It passes over those that a newer has overtaken.
type preview struct {
	host Host
	stop func()
	wake chan struct{}
	done chan struct{}

	status  PreviewStatus
	next    Document
	stamp   string // of the file, when it was last read
	outcome ui.Outcome
	settled chan struct{} // closed when the next text has been
}

// Change is what a call gives of a document. A nil text means the file, and nil data what was given before.
type Change struct{ Text, Data *string }

// PreviewStatus never waits.
func (s *Service) PreviewStatus() PreviewStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.preview == nil {
		return PreviewStatus{Phase: "idle"}
	}
	return s.preview.status
}

// PreviewHost gives the host of the active preview, or nil. It is for its own Starter to recognise.
func (s *Service) PreviewHost() Host {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.preview == nil || !s.preview.status.Active {
		return nil
	}
	return s.preview.host
}

func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.ModTime().UnixNano(), info.Size())
}

func (c Change) applyTo(d Document) (_ Document, stamp string, _ error) {
	if c.Data != nil {
		d.Data = *c.Data
	}
	if c.Text != nil {
		d.Text = *c.Text
		return d, "", nil
	}
	stamp = stampOf(d.Abs)
	file, err := files.Load(d.Path)
	if err == nil {
		d.Text = file.Text
	}
	return d, stamp, err
}

// StartPreview shows a document in the place of any other. With a nil starter, the kind of the document decides the host.
// A document that is wrong still starts the preview, so that the next text can mend it.
func (s *Service) StartPreview(ctx context.Context, name string, c Change, start Starter) (Shown, error) {
	path, err := s.Roots.Own(ctx, name)
	if err != nil {
		return Shown{}, err
	}
	d, stamp, err := c.applyTo(Document{Path: path})
	if err == nil && start == nil {
		start, err = s.starterFor(d)
	}
	if err != nil {
		return Shown{}, err
	}
	s.changing.Lock()
	s.stopPreview()
	life, stop := context.WithCancel(ui.Apart(context.WithoutCancel(ctx), "preview"))
	p := &preview{
		stop: stop, wake: make(chan struct{}, 1), done: make(chan struct{}), settled: make(chan struct{}), next: d, stamp: stamp,
		status: PreviewStatus{Phase: "starting", Path: path.Shown, Unsaved: c.Text != nil, Requested: 1},
	}
	s.mu.Lock()
	s.preview = p
	s.logPreview(p, "starting", "")
	s.mu.Unlock()
	go s.runPreview(life, p, start)
	s.changing.Unlock()
	return s.awaitPreview(ctx, p, 1)
}

// logPreview needs the mutex.
func (s *Service) logPreview(p *preview, kind, message string) {
	p.status.Updated = time.Now().UTC()
	s.Events.Log(event.Preview, event.Event{Kind: kind, Source: p.status.Path, Message: message, Data: p.status})
}

// Update hands a preview its next text, and gives that one's number at once.
func (s *Service) Update(c Change) (PreviewStatus, error) {
	_, status, err := s.request(c)
	return status, err
}

// Reload is Update that waits for the outcome, which is that of a newer text if one has come meanwhile.
func (s *Service) Reload(ctx context.Context, c Change) (Shown, error) {
	p, status, err := s.request(c)
	if err != nil {
		return Shown{}, err
	}
	return s.awaitPreview(ctx, p, status.Requested)
}

func (s *Service) request(c Change) (*preview, PreviewStatus, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.preview
	if p == nil || !p.status.Active && p.status.Phase != "starting" {
		return nil, PreviewStatus{}, errors.New("there is no preview. action=start with path starts one")
	}
	d, stamp, err := c.applyTo(p.next)
	if p.stamp = stamp; err != nil {
		return nil, PreviewStatus{}, err
	}
	p.next, p.status.Unsaved = d, c.Text != nil
	if p.status.Requested++; p.status.Active {
		p.status.Phase = "updating"
	}
	s.logPreview(p, "requested", "")
	if len(p.wake) == 0 {
		p.wake <- struct{}{}
	}
	return p, p.status, nil
}

func (s *Service) awaitPreview(ctx context.Context, p *preview, number int) (Shown, error) {
	for ended := false; ; {
		s.mu.Lock()
		shown, settled := Shown{p.status, p.outcome}, p.settled
		s.mu.Unlock()
		switch {
		case shown.Settled >= number:
			return shown, nil
		case ended && shown.Fault != nil:
			return shown, shown.Fault
		case ended:
			return shown, errors.New("the preview has been stopped")
		}
		select {
		case <-settled:
		case <-p.done:
			ended = true
		case <-ctx.Done():
			return shown, fmt.Errorf("the preview is still %s. Its outcome will be in %spreview/events", shown.Phase, Scheme)
		}
	}
}

func (s *Service) runPreview(ctx context.Context, p *preview, start Starter) {
	defer close(p.done)
	s.mu.Lock()
	d := p.next
	s.mu.Unlock()
	host, err := start(ctx, d)
	phase, kind := "idle", "stopped"
	if err == nil {
		s.mu.Lock()
		p.host, p.status.Active = host, true
		s.logPreview(p, "started", "")
		s.mu.Unlock()
		if s.followPreview(ctx, p); ctx.Err() == nil {
			phase, kind, err = "exited", "exited", errors.New("the preview's host has ended")
		}
		host.Close()
	} else if ctx.Err() == nil {
		phase, kind = "failed", "start_failed"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p.status.Phase, p.status.Active, p.status.View, p.status.Fault = phase, false, "", nil
	if phase == "idle" {
		s.logPreview(p, kind, "")
		return
	}
	p.status.Fault = faultOf(err)
	s.logPreview(p, kind, err.Error())
}

func faultOf(err error) *Fault {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	}
	return &Fault{Message: err.Error()}
}

func (s *Service) followPreview(ctx context.Context, p *preview) {
	look := time.NewTicker(200 * time.Millisecond)
	defer look.Stop()
	for {
		s.mu.Lock()
		d, status, stamp := p.next, p.status, p.stamp
		s.mu.Unlock()
		if status.Settled < status.Requested {
			s.show(ctx, p, d, status.Requested)
		} else if now := stampOf(d.Abs); !status.Unsaved && now != stamp && now != "" {
			_, _ = s.Update(Change{}) // a file that cannot be read leaves the view as it is
		}
		select {
		case <-p.wake:
		case <-look.C:
		case <-p.host.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) show(life context.Context, p *preview, d Document, number int) {
	ctx, cancel := context.WithTimeout(life, limits.Showing)
	defer cancel()
	outcome, err := p.host.Show(ctx, d)
	s.mu.Lock()
	defer s.mu.Unlock()
	if life.Err() != nil {
		return
	}
	status, kind, message := &p.status, "applied", ""
	if status.Settled, status.Phase, status.Fault, p.outcome = number, "running", nil, outcome; err != nil {
		status.Phase, status.Fault, kind, message = "failed", faultOf(err), "failed", err.Error()
	} else {
		status.Shown = number
	}
	status.View = cmp.Or(outcome.View, status.View)
	for _, picture := range outcome.Pictures {
		status.Picture = picture.File
	}
	if status.Requested > number {
		status.Phase = "updating"
	}
	s.logPreview(p, kind, message)
	close(p.settled)
	p.settled = make(chan struct{})
}

// StopPreview reports whether there was one.
func (s *Service) StopPreview() bool {
	s.changing.Lock()
	defer s.changing.Unlock()
	return s.stopPreview()
}

func (s *Service) stopPreview() bool {
	was := s.PreviewStatus()
	s.mu.Lock()
	p := s.preview
	s.mu.Unlock()
	if p != nil {
		p.stop()
		<-p.done
	}
	return was.Active || was.Phase == "starting"
}
