package debug

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/text"
)

const storeFormat = 1

// stored is the file that keeps what is for every session. Its JSON field names are a promise.
type stored struct {
	Format      int                `json:"format"`
	Numbered    int                `json:"numbered"`
	Breakpoints []storedBreakpoint `json:"breakpoints"`
	Watches     []string           `json:"watches,omitempty"`
	// Files has, by path, the prints of the text that the lines are counted in.
	Files map[string][]byte `json:"files,omitempty"`
}

type storedBreakpoint struct {
	ID int `json:"id"`
	Options
	Disabled  bool   `json:"disabled,omitempty"`
	Exception string `json:"exception,omitempty"`
	Target    string `json:"target,omitempty"` // as it was given
	Path      string `json:"path,omitempty"`   // absolute
	Line      int    `json:"line,omitempty"`
	SetOn     int    `json:"set_on,omitempty"`
	Symbol    string `json:"symbol,omitempty"`
}

// load reads the store. It reads no source: follow does that on first use.
func (s *Service) load() {
	var kept stored
	raw, err := os.ReadFile(s.storePath)
	if errors.Is(err, fs.ErrNotExist) {
		return
	} else if err == nil {
		err = json.Unmarshal(raw, &kept)
	}
	if err == nil && kept.Format != storeFormat {
		err = fmt.Errorf("it has format %d, which another version of Vise wrote", kept.Format)
	}
	if err != nil { // it is left as it is
		s.unreadable = fmt.Errorf("%s cannot be read, and is left alone: %w", s.storePath, err)
		return
	}
	s.numbered, s.watches = kept.Numbered, kept.Watches
	for _, one := range kept.Breakpoints {
		b := breakpoint{id: one.ID, Options: one.Options, disabled: one.Disabled, exception: one.Exception}
		if b.onLine() {
			b.target, _ = text.ParseTarget(one.Target) // it was valid when it was set
			b.file = &files.File{Path: s.Roots.Path(filepath.Clean(one.Path))}
			b.line, b.setOn, b.symbol, b.prints = one.Line, one.SetOn, one.Symbol, kept.Files[one.Path]
		}
		s.breakpoints = append(s.breakpoints, b)
	}
}

// save writes the store. The caller holds s.mu.
func (s *Service) save() error {
	if s.unreadable != nil {
		return s.unreadable
	}
	kept := stored{Format: storeFormat, Numbered: s.numbered, Watches: s.watches, Files: map[string][]byte{}}
	for _, b := range s.breakpoints {
		one := storedBreakpoint{ID: b.id, Options: b.Options, Disabled: b.disabled, Exception: b.exception}
		if b.owner != nil {
			continue
		}
		if b.onLine() {
			one.Target, one.Path, one.Line, one.SetOn, one.Symbol = b.target.Raw, b.file.Abs, b.line, b.setOn, b.symbol
			kept.Files[one.Path] = b.prints
		}
		kept.Breakpoints = append(kept.Breakpoints, one)
	}
	return home.Store(s.storePath, kept)
}
