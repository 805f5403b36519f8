package files

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vise-ide/vise/internal/roots"
)

// Tree is an index of a workspace's files that is never behind the disk: each method first takes
// in every change that was complete when it was called. The first use scans the folder.
//
// Where the system can watch, one goroutine keeps the kernel's queue short, and Close ends it.
// Folders that cannot be watched are swept on each use.
type Tree struct {
	root       string
	newWatcher func(wake func()) (watcher, error)

	mu        sync.Mutex // guards everything below
	top       *folder
	watcher   watcher // nil where nothing can be watched
	watched   map[int]*folder
	unwatched map[*folder]bool
	whyNot    error             // why the latest folder could not be watched
	synced    time.Time         // when the latest sync began
	links     map[string]string // each link, and the file or folder that it leads to
	views     map[string]*view  // by pattern
	feeds     map[*Feed]bool
}

// A view is the set of unignored files whose base name matches a pattern.
type view struct {
	paths  map[string]bool
	sorted []string // nil after a change
}

// NewTree makes the index of a folder, whose path has its links resolved.
func NewTree(root string) *Tree {
	return &Tree{
		root: root, newWatcher: newWatcher,
		watched: map[int]*folder{}, unwatched: map[*folder]bool{}, links: map[string]string{},
		views: map[string]*view{}, feeds: map[*Feed]bool{},
	}
}

// Close stops watching.
func (t *Tree) Close() {
	t.mu.Lock()
	w := t.watcher
	t.watcher, t.newWatcher = nil, nil
	t.mu.Unlock()
	if w != nil {
		w.close()
	}
}

// Matching lists, sorted, the absolute paths of the unignored files whose base name matches one of
// the patterns, such as "*.go" or "go.mod". The caller must not change the list.
func (t *Tree) Matching(patterns ...string) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sync()
	var all []string
	for _, pattern := range patterns {
		v := t.view(pattern)
		if v.sorted == nil {
			v.sorted = slices.Sorted(maps.Keys(v.paths))
		}
		if all == nil {
			all = v.sorted
		} else if len(v.sorted) > 0 {
			all = slices.Compact(slices.Sorted(slices.Values(slices.Concat(all, v.sorted))))
		}
	}
	return all
}

// Count is the number of files that Matching would list, in time that does not grow with it.
func (t *Tree) Count(patterns ...string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sync()
	n := 0
	for _, pattern := range patterns {
		n += len(t.view(pattern).paths)
	}
	return n
}

// Listed reports whether Matching would list a file.
func (t *Tree) Listed(path string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sync()
	f := t.find(filepath.Dir(path))
	return f != nil && f.files[filepath.Base(path)].listed
}

// Under lists, sorted, the unignored files in and below a folder. A folder that is itself ignored,
// or outside the workspace, was asked for on purpose, so it is listed by its own rules alone.
func (t *Tree) Under(dir string) []string {
	t.mu.Lock()
	t.sync()
	f := t.find(dir)
	indexed := f != nil && !f.ignored
	t.mu.Unlock()
	if !indexed {
		other := NewTree(dir)
		other.newWatcher = nil
		return other.Matching("*")
	}
	return Below(t.Matching("*"), dir)
}

// Below gives the part of a sorted list of paths that lies below a folder.
func Below(sorted []string, dir string) []string {
	prefix := strings.TrimSuffix(dir, string(filepath.Separator))
	from, _ := slices.BinarySearch(sorted, prefix+string(filepath.Separator))
	to, _ := slices.BinarySearch(sorted, prefix+string(filepath.Separator+1))
	return sorted[from:to]
}

// Foreign reports whether a path lies in another checkout that is nested in this one.
func (t *Tree) Foreign(path string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sync()
	rel, ok := roots.Rel(t.root, filepath.Dir(path))
	f := t.top
	for part := range strings.SplitSeq(rel, string(filepath.Separator)) {
		if f = f.folders[part]; !ok || f == nil {
			return false
		}
		if f.kind == worktree {
			return true
		}
	}
	return false
}

// Note says, where some folders are not watched, how many and why.
func (t *Tree) Note() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sync()
	if len(t.unwatched) == 0 {
		return ""
	}
	return fmt.Sprintf("%d of the folders are not watched (%v), so each call scans them", len(t.unwatched), t.whyNot)
}

func (t *Tree) find(dir string) *folder {
	rel, ok := roots.Rel(t.root, dir)
	if !ok {
		return nil
	}
	f := t.top
	for part := range strings.SplitSeq(rel, string(filepath.Separator)) {
		if part != "." && f != nil {
			f = f.folders[part]
		}
	}
	return f
}

func (t *Tree) view(pattern string) *view {
	v := t.views[pattern]
	if v == nil {
		v = &view{paths: map[string]bool{}}
		t.views[pattern] = v
		t.top.each(func(f *folder) {
			for name, e := range f.files {
				if e.listed && matches(pattern, name) {
					v.paths[filepath.Join(f.path, name)] = true
				}
			}
		})
	}
	return v
}

// list adds a file to the views, or takes it out.
func (t *Tree) list(path string, listed bool) {
	for pattern, v := range t.views {
		if v.paths[path] == listed || !matches(pattern, filepath.Base(path)) {
			continue
		}
		if v.sorted = nil; listed {
			v.paths[path] = true
		} else {
			delete(v.paths, path)
		}
	}
}

func matches(pattern, name string) bool {
	ok, _ := filepath.Match(pattern, name)
	return ok
}
