package workspace

import (
	"slices"
	"sync"

	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// DocumentsChanged is published by whoever changes the Documents.
const DocumentsChanged event.Topic = "documents"

// Documents are the files that count as open, each with its caret. They hold no text: the disk does.
// The zero value is ready.
type Documents struct {
	mu   sync.Mutex   // guards the fields below
	open []text.Place // the active one last
	shut bool
}

// Open makes a file the active one. With no line, its caret stays where it was.
func (d *Documents) Open(at text.Place) {
	d.mu.Lock()
	defer d.mu.Unlock()
	was := text.Pos{Line: 1, Col: 1}
	if i := d.index(at.Path); i >= 0 {
		was, d.open = d.open[i].Pos, slices.Delete(d.open, i, i+1)
	}
	if at.Line == 0 {
		at.Pos = was
	}
	d.open = append(d.open[max(len(d.open)+1-limits.OpenDocuments, 0):], text.Place{Path: at.Path, Pos: text.Pos{Line: at.Line, Col: max(at.Col, 1)}})
}

func (d *Documents) index(path string) int {
	return slices.IndexFunc(d.open, func(p text.Place) bool { return p.Path == path })
}

// Close drops a file, and reports whether it was open.
func (d *Documents) Close(path string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := d.index(path)
	if i >= 0 {
		d.open = slices.Delete(d.open, i, i+1)
	}
	return i >= 0
}

// CloseAll drops every file.
func (d *Documents) CloseAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open = nil
}

// All lists the files, the active one last.
func (d *Documents) All() []text.Place {
	d.mu.Lock()
	defer d.mu.Unlock()
	return append([]text.Place{}, d.open...)
}

// SetShut says whether the solution has been closed, so that the workspace does not stand in for one.
func (d *Documents) SetShut(shut bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.shut = shut
}

// Shut gives what SetShut has said.
func (d *Documents) Shut() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.shut
}
