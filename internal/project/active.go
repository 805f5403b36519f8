package project

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/home"
)

// Active is what configure has chosen. Its JSON field names are a promise.
type Active struct {
	Solution      string `json:"solution,omitempty"` // a file or folder: what a call means that names no project
	Startup       string `json:"startup,omitempty"`  // what a launch means that names no program
	Configuration string `json:"configuration,omitempty"`
}

// activeFormat is the version of the stored choices.
const activeFormat = 1

type storedActive struct {
	Format int `json:"format"`
	Active
}

func (h Host) activeFile() string { return filepath.Join(h.StateDir, "active.json") }

// Chosen gives the stored choices, with paths as answers print them.
func (h Host) Chosen() (Active, error) {
	raw, err := os.ReadFile(h.activeFile())
	if errors.Is(err, fs.ErrNotExist) {
		return Active{}, nil
	}
	var stored storedActive
	if err == nil {
		err = json.Unmarshal(raw, &stored)
	}
	if err == nil && stored.Format != activeFormat {
		err = fmt.Errorf("it has format %d, which this version of Vise does not know", stored.Format)
	}
	if err != nil {
		return Active{}, fmt.Errorf("cannot read the choices of configure in %s: %w. Deleting that file resets them", h.activeFile(), err)
	}
	return stored.Active, nil
}

// Active gives the present choices, with Solution as an absolute path. An ecosystem seldom needs
// them: the service puts them into Scope.File, LaunchRequest.Program and each request's Configuration.
func (h Host) Active() Active {
	active, _ := h.Chosen() // status tells of a file that cannot be read
	if active.Solution != "" {
		active.Solution = From(h.Roots.Workspace, active.Solution)
	}
	return active
}

// Solution gives the absolute path of the solution that the caller's calls mean, or "".
func (h Host) Solution(ctx context.Context) string {
	return cmp.Or(caller.From(ctx).Solution, h.Active().Solution)
}

// Setting is one of the choices.
type Setting string

// The settings. Open is another name for Solution, and Close clears it.
const (
	SetSolution      Setting = "solution"
	SetStartup       Setting = "startup"
	SetConfiguration Setting = "configuration"
	SetOpen          Setting = "open"
	SetClose         Setting = "close"
)

// Enum lists the values for a tool's schema.
func (Setting) Enum() []string {
	return []string{"solution", "startup", "configuration", "open", "close"}
}

// Configure checks and stores a choice, and gives all that stand. An empty value clears one.
func (s *Service) Configure(ctx context.Context, setting Setting, value string) (Active, error) {
	s.choosing.Lock()
	defer s.choosing.Unlock()
	active, err := s.Chosen()
	if err != nil {
		return Active{}, err
	}
	switch value = strings.TrimSpace(value); setting {
	case SetOpen, SetSolution:
		if value == "" && setting == SetOpen {
			return Active{}, errors.New("give value, the solution or project to open")
		}
		active.Solution, err = s.checkSolution(ctx, value)
	case SetClose:
		if named, _ := s.checkSolution(ctx, value); value != "" && value != active.Solution && (named == "" || named != active.Solution) {
			return Active{}, fmt.Errorf("%.200s is not the open solution. Without value, close closes whichever is", value)
		}
		active.Solution = ""
	case SetStartup:
		active.Startup, err = s.checkStartup(ctx, value)
	case SetConfiguration:
		active.Configuration, err = s.checkConfiguration(ctx, value)
	}
	if err != nil {
		return Active{}, err
	}
	return active, s.store(active)
}

func (s *Service) store(active Active) error {
	return home.Store(s.activeFile(), storedActive{activeFormat, active})
}

func (s *Service) checkSolution(ctx context.Context, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	scopes, path, err := s.resolve(ctx, name)
	if err != nil {
		return "", err
	}
	if scopes[0].IsFile() {
		return "", fmt.Errorf("%s is a source file, and no solution or project%s", s.Shown(path), s.projectsHint(ctx))
	}
	return s.Shown(path), nil
}

func (s *Service) checkStartup(ctx context.Context, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	candidate, err := s.find(ctx, LaunchRequest{Program: name})
	return candidate.Name, err
}

func (s *Service) checkConfiguration(ctx context.Context, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	scopes, err := s.scopes(ctx, "")
	if err != nil {
		return "", err
	}
	each, err := s.configurations(ctx, scopes, name)
	for _, spelled := range each {
		if spelled != "" {
			return spelled, nil
		}
	}
	return "", err
}
