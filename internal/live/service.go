// Package live has what changes while it runs: the preview of a document, the hosts inside running apps, and the resources
// through which clients follow those and the rest of the workspace.
package live

import (
	"context"
	"crypto/rand"
	"sync"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/console"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/display"
	"github.com/vise-ide/vise/internal/edit"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/ui"
)

// Uses is what the service needs from the rest of the workspace.
type Uses struct {
	Roots    *roots.Roots
	Files    *files.Tree
	Backends *backend.Finder
	Jobs     *job.Registry
	Built    *problems.Built
	Code     *code.Service
	Edits    *edit.Service
	Projects *project.Service
	Consoles *console.Service
	Debug    *debug.Service
	Display  *display.Service
	UI       *ui.Service
	Events   *event.Stream
	Scratch  *home.Scratch
}

// Service holds a workspace's preview and its links to apps. Their goroutines end with Close.
type Service struct {
	Uses
	epoch  string
	life   context.Context
	end    func()
	work   sync.WaitGroup
	errors errorList
	apps   apps

	changing sync.Mutex // held while a preview is started or stopped

	mu      sync.Mutex // guards the fields below, and those of the preview
	preview *preview   // the latest, which may have ended
	readTo  map[string]int
}

// New makes the service, which starts nothing yet.
func New(uses Uses) *Service {
	s := &Service{Uses: uses, epoch: rand.Text()[:8], readTo: map[string]int{}}
	s.life, s.end = context.WithCancel(context.Background())
	s.apps.service = s
	return s
}

// Close ends the preview, and lets go of the apps.
func (s *Service) Close() {
	s.StopPreview()
	s.apps.mu.Lock()
	s.end()
	s.apps.mu.Unlock()
	s.work.Wait()
}
