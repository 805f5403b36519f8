package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// A watcher reports which names in which folders have changed.
type watcher interface {
	add(dir string) (id int, err error)
	remove(id int)
	// drain reports every event up to now, and whether some were lost.
	drain(report func(id int, name string)) (overflow bool)
	close()
}

type folder struct {
	path    string
	parts   []string // of the path below the root
	parent  *folder
	info    fs.FileInfo // to tell it from another folder that takes its name
	watch   int         // the watcher's id, or 0
	kind    folderKind
	ignored bool
	rules   []gitignore.Pattern // inherited ones first
	files   map[string]entry
	folders map[string]*folder
}

type entry struct {
	size, modified int64
	regular        bool
	listed         bool // regular and not ignored
}

// timeGrain is the coarsest step of a file system's clock. A file whose time is this close to the
// last look at it may have changed again with no trace in its size or time.
const timeGrain = 2 * time.Second

func (f *folder) each(visit func(*folder)) {
	visit(f)
	for _, sub := range f.folders {
		sub.each(visit)
	}
}

// sync brings the index up to the disk. A finished write is already in the kernel's queue, so
// emptying the queue is a barrier.
func (t *Tree) sync() {
	began := time.Now()
	if t.top == nil {
		t.start()
	} else {
		t.drain()
		for f := range t.unwatched {
			t.sweep(f)
		}
	}
	t.synced = began
}

func (t *Tree) start() {
	t.whyNot = errors.ErrUnsupported
	if t.newWatcher != nil {
		t.watcher, t.whyNot = t.newWatcher(func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.drain()
		})
	}
	info, _ := os.Stat(t.root)
	t.top = t.addFolder(nil, t.root, info)
}

func (t *Tree) drain() {
	if t.watcher == nil {
		return
	}
	type name struct {
		in   *folder
		base string
	}
	var touched []name
	seen := map[name]bool{}
	overflow := t.watcher.drain(func(id int, base string) {
		if n := (name{t.watched[id], base}); n.in != nil && !seen[n] {
			seen[n] = true
			touched = append(touched, n)
		}
	})
	for _, n := range touched {
		switch {
		case t.watched[n.in.watch] != n.in: // an earlier event removed it
		case n.base == "": // the folder itself was removed, and a new one may have its name and inode
			t.renew(n.in)
		default:
			t.update(n.in, n.base, true)
		}
	}
	if overflow {
		t.top.each(func(f *folder) {
			t.watch(f)
			t.sweep(f)
		})
	}
}

func (t *Tree) renew(f *folder) {
	t.removeFolder(f)
	if f.parent != nil {
		t.update(f.parent, filepath.Base(f.path), true)
		return
	}
	info, _ := os.Stat(t.root)
	t.top = t.addFolder(nil, t.root, info)
}

// addFolder watches a folder and then lists it, so that no file falls between the two.
func (t *Tree) addFolder(parent *folder, path string, info fs.FileInfo) *folder {
	f := &folder{path: path, parent: parent, info: info, files: map[string]entry{}, folders: map[string]*folder{}}
	if parent != nil {
		f.parts = append(slices.Clip(parent.parts), filepath.Base(path))
		parent.folders[filepath.Base(path)] = f
	}
	t.watch(f)
	entries, _ := os.ReadDir(path)
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	t.classify(f, names)
	for _, name := range names {
		t.look(f, name, false)
	}
	return f
}

func (t *Tree) watch(f *folder) {
	if t.watcher != nil {
		id, err := t.watcher.add(f.path)
		if err == nil {
			// A folder that was moved keeps its id, so its old record must let go of it.
			if old := t.watched[id]; old != nil {
				old.watch = 0
			}
			delete(t.watched, f.watch)
			delete(t.unwatched, f)
			f.watch, t.watched[id] = id, f
			return
		}
		t.whyNot = err
	}
	t.unwatched[f] = true
}

func (t *Tree) removeFolder(top *folder) {
	top.each(func(f *folder) {
		for name := range f.files {
			t.removeFile(f, name)
		}
		if f.watch != 0 && t.watcher != nil {
			t.watcher.remove(f.watch)
		}
		delete(t.watched, f.watch)
		delete(t.unwatched, f)
	})
	if top.parent != nil {
		delete(top.parent.folders, filepath.Base(top.path))
	}
}

func (t *Tree) removeFile(f *folder, name string) {
	path := filepath.Join(f.path, name)
	delete(f.files, name)
	delete(t.links, path)
	t.list(path, false)
	t.emit(path, Deleted)
}

// sweep compares one folder with the disk.
func (t *Tree) sweep(f *folder) {
	names := map[string]bool{}
	entries, _ := os.ReadDir(f.path)
	for _, e := range entries {
		names[e.Name()] = true
	}
	for name := range f.files {
		names[name] = true
	}
	for name := range f.folders {
		names[name] = true
	}
	for name := range names {
		t.update(f, name, false)
	}
}

// update looks at one name, and applies the rules anew if it is a file that holds some.
func (t *Tree) update(f *folder, name string, touched bool) {
	if t.look(f, name, touched) && slices.Contains(ruleFiles, name) {
		t.reclassify(f)
	}
}

// look records what a name in a folder now is, and reports whether a file changed. Touched says
// that it has, whatever its size and time.
func (t *Tree) look(f *folder, name string, touched bool) bool {
	if f.kind.skipsContent() && !slices.Contains(ruleFiles, name) {
		return false
	}
	path := filepath.Join(f.path, name)
	info, err := os.Lstat(path)
	isFolder := err == nil && info.IsDir()
	if sub := f.folders[name]; sub != nil && (!isFolder || !os.SameFile(sub.info, info)) {
		t.removeFolder(sub)
	}
	old, existed := f.files[name]
	if err != nil || isFolder {
		if existed {
			t.removeFile(f, name)
		}
		if isFolder && f.folders[name] == nil && !slices.Contains(neverIndexed, name) {
			t.addFolder(f, path, info)
		}
		return existed
	}

	now := entry{size: info.Size(), modified: info.ModTime().UnixNano(), regular: info.Mode().IsRegular()}
	recent := info.ModTime().Sub(t.synced).Abs() < timeGrain
	if existed && !touched && !recent && now.size == old.size && now.modified == old.modified {
		return false
	}
	now.listed = now.regular && !f.hides(name, false)
	f.files[name] = now
	t.list(path, now.listed)
	delete(t.links, path)
	if info.Mode()&fs.ModeSymlink != 0 {
		t.links[path], _ = filepath.EvalSymlinks(path)
	}
	if existed {
		t.emit(path, Changed)
	} else {
		t.emit(path, Created)
	}
	return true
}
