package files

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/vise-ide/vise/internal/text"
)

// neverIndexed names the folders that hold no source of the workspace's own, and can be huge.
var neverIndexed = []string{".git", ".hg", ".svn", "node_modules", "__pycache__"}

// ruleFiles decide how their folder is treated.
var ruleFiles = []string{".gitignore", ".ignore", ".git", "pyvenv.cfg", "CACHEDIR.TAG"}

type folderKind int

const (
	ordinary    folderKind = iota
	environment            // a Python virtual environment: hidden, but imports depend on it
	cache                  // marked by CACHEDIR.TAG
	worktree               // another checkout of the same repository
)

func (k folderKind) skipsContent() bool { return k == cache || k == worktree }

// classify works out a folder's kind and ignore rules from its parent and the names in it.
func (t *Tree) classify(f *folder, names []string) {
	has := func(name string) bool { return slices.Contains(names, name) }
	f.kind, f.ignored, f.rules = ordinary, false, nil
	if f.parent == nil {
		f.addRules(filepath.Join(".git", "info", "exclude"))
	} else {
		switch {
		case has("pyvenv.cfg"):
			f.kind = environment
		case has("CACHEDIR.TAG"):
			f.kind = cache
		case has(".git") && t.isWorktree(f.path):
			f.kind = worktree
		}
		f.ignored = f.kind != ordinary || f.parent.hides(filepath.Base(f.path), true)
		f.rules = slices.Clip(f.parent.rules)
	}
	for _, name := range []string{".gitignore", ".ignore"} {
		if has(name) && !f.ignored {
			f.addRules(name)
		}
	}
}

// reclassify applies the rules anew, in and below a folder, after a rule file has changed.
func (t *Tree) reclassify(top *folder) {
	top.each(func(f *folder) {
		skipped := f.kind.skipsContent()
		t.classify(f, slices.DeleteFunc(slices.Clone(ruleFiles), func(name string) bool {
			_, ok := f.files[name]
			return !ok
		}))
		for name, e := range f.files {
			if listed := e.regular && !f.hides(name, false); listed != e.listed {
				e.listed = listed
				f.files[name] = e
				t.list(filepath.Join(f.path, name), listed)
				t.emit(filepath.Join(f.path, name), Changed) // for those who remember what is listed
			}
		}
		if skipped && !f.kind.skipsContent() {
			t.sweep(f)
		}
	})
}

// isWorktree tells a linked worktree from a submodule, whose .git file points into "modules". In a
// workspace that is no checkout itself, every checkout belongs.
func (t *Tree) isWorktree(dir string) bool {
	pointer, err := ReadBytes(filepath.Join(dir, ".git"))
	if err != nil || filepath.Base(filepath.Dir(strings.TrimSpace(string(pointer)))) != "worktrees" {
		return false
	}
	_, err = os.Lstat(filepath.Join(t.root, ".git"))
	return err == nil
}

func (f *folder) addRules(name string) {
	raw, err := ReadBytes(filepath.Join(f.path, name))
	if err != nil {
		return
	}
	doc, err := text.Decode(raw)
	if err != nil {
		return
	}
	for n := range doc.Lines() {
		if line := doc.Line(n + 1); strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			f.rules = append(f.rules, gitignore.ParsePattern(line, f.parts))
		}
	}
}

// hides reports whether a name in this folder is ignored.
func (f *folder) hides(name string, isFolder bool) bool {
	return f.ignored || name == ".git" ||
		len(f.rules) > 0 && gitignore.NewMatcher(f.rules).Match(append(slices.Clip(f.parts), name), isFolder)
}
