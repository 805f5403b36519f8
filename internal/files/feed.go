package files

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Kind says how a file changed.
type Kind int

// The kinds of change.
const (
	Created Kind = iota + 1
	Changed
	Deleted
)

// Change is one file that differs from when its feed was last read.
type Change struct {
	Path string // absolute
	Kind Kind
}

// Feed collects changes for one reader. It includes ignored files, since a compiler reads those too.
type Feed struct {
	tree    *Tree
	wants   func(path string) bool
	pending map[string]Kind // guarded by the tree's mutex
}

// Subscribe starts a feed of the changes from now on to the files that wants accepts.
func (t *Tree) Subscribe(wants func(path string) bool) *Feed {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sync()
	f := &Feed{t, wants, map[string]Kind{}}
	t.feeds[f] = true
	return f
}

// Take gives the changes since the last Take, up to this very moment, one for each file.
func (f *Feed) Take() []Change {
	f.tree.mu.Lock()
	defer f.tree.mu.Unlock()
	f.tree.sync()
	var changes []Change
	for _, path := range slices.Sorted(maps.Keys(f.pending)) {
		changes = append(changes, Change{path, f.pending[path]})
	}
	clear(f.pending)
	return changes
}

// Close ends the feed.
func (f *Feed) Close() {
	f.tree.mu.Lock()
	defer f.tree.mu.Unlock()
	delete(f.tree.feeds, f)
}

// Touch reports a file as changed although the system may not say so. Whoever has just written a
// file, or found its content to be new, calls it.
func (t *Tree) Touch(path string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sync()
	if f := t.find(filepath.Dir(path)); f != nil {
		t.update(f, filepath.Base(path), true)
	} else if _, err := os.Stat(path); err != nil {
		t.emit(path, Deleted)
	} else {
		t.emit(path, Changed)
	}
}

func (t *Tree) emit(path string, kind Kind) {
	for feed := range t.feeds {
		feed.add(path, kind)
		for link, target := range t.links {
			if rest, ok := strings.CutPrefix(path, target); ok && target != "" && (rest == "" || os.IsPathSeparator(rest[0])) {
				feed.add(link+rest, kind)
			}
		}
	}
}

func (f *Feed) add(path string, kind Kind) {
	if f.wants(path) && (kind != Changed || f.pending[path] != Created) {
		f.pending[path] = kind
	}
}
