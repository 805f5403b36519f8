// Package config reads vise.toml, from VISE_HOME and from the workspace, and puts its rows in
// force. The workspace's own file counts only once a person has trusted its content.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/roots"
)

// Name is the name of both files.
const Name = "vise.toml"

// File is how one of the files stands. Its JSON field names are a promise.
type File struct {
	Path    string `json:"path"`
	InForce bool   `json:"in_force"`
	Why     string `json:"why,omitempty"` // it is not in force

	text string // with LF, so that trust does not depend on how Git checked the file out
}

// Service keeps one workspace's table current.
type Service struct {
	Home     home.Dir
	Root     string
	Backends *backend.Finder

	mu    sync.Mutex // guards the fields below
	read  []File     // as they were on disk, before they were parsed
	files []File
	told  map[string]bool // the clients that know of the files which are not in force
}

// Refresh reads the files again, and lists those that exist.
func (s *Service) Refresh() []File {
	var read []File
	if f, ok := readFile(filepath.Join(string(s.Home), Name), ""); ok {
		read = append(read, f)
	}
	if f, ok := s.workspaceFile(); ok {
		if f.Why == "" && !s.trusts(f.text) {
			f.Why = "it is not trusted as it stands. A person who has read it runs `vise trust` in the workspace"
		}
		read = append(read, f)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(read, s.read) {
		s.read, s.files, s.told = read, slices.Clone(read), map[string]bool{}
		s.Backends.Use(load(s.files))
	}
	return s.files
}

// Notice refreshes the table, and tells a client of the files that are ignored: once, until they change.
func (s *Service) Notice(client string) string {
	var notes []string
	for _, f := range s.Refresh() {
		if !f.InForce {
			notes = append(notes, fmt.Sprintf("Note: %s is ignored: %s.", f.Path, f.Why))
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(notes) == 0 || s.told[client] {
		return ""
	}
	if len(s.told) >= limits.KnownClients {
		clear(s.told)
	}
	s.told[client] = true
	return strings.Join(notes, "\n")
}

// load makes the table of those files that are valid, and marks them.
func load(list []File) *backend.Table {
	table := backend.Builtin()
	var overlays []string
	for i, f := range list {
		if f.Why != "" {
			continue
		}
		next, err := backend.Load(append(overlays, f.text)...)
		if err != nil {
			list[i].Why = err.Error()
			continue
		}
		table, overlays, list[i].InForce = next, append(overlays, f.text), true
	}
	return table
}

func (s *Service) workspaceFile() (File, bool) {
	path := filepath.Join(s.Root, Name)
	// An error could quote the file that a link leads to.
	if real, err := filepath.EvalSymlinks(path); err == nil && !roots.Within(s.Root, real) {
		return File{Path: Name, Why: "it is a link that leads out of the workspace"}, true
	}
	return readFile(path, Name)
}

func readFile(abs, shown string) (_ File, exists bool) {
	if shown == "" {
		shown = abs
	}
	f, err := files.Load(roots.Path{Abs: abs, Shown: "it"})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return File{}, false
	case err != nil:
		return File{Path: shown, Why: err.Error()}, true
	case len(f.Text) > limits.SettingsSize:
		return File{Path: shown, Why: fmt.Sprintf("it is larger than the limit of %d MB", limits.SettingsSize>>20)}, true
	}
	return File{Path: shown, text: f.WithLF().Text}, true
}
