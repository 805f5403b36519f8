package files

import (
	"errors"
	"flag"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// faulty is a real watcher with a fault put in.
type faulty struct {
	watcher
	refuses  string // it cannot watch folders of this name
	overflow bool   // it loses every event
}

func (f faulty) add(dir string) (int, error) {
	if filepath.Base(dir) == f.refuses {
		return 0, errors.New("no watches left")
	}
	return f.watcher.add(dir)
}

func (f faulty) drain(report func(int, string)) bool {
	if f.overflow {
		report = func(int, string) {}
	}
	return f.watcher.drain(report) || f.overflow
}

func write(path, content string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
}

func contents(root string) map[string]string {
	all := map[string]string{}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if content, err := os.ReadFile(path); err == nil {
			all[path] = string(content)
		}
		return nil
	})
	return all
}

// Whatever happens on disk, a reader who rereads only what the feed names has the truth at once.
func TestNoChangeIsMissed(t *testing.T) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "40")); err != nil {
		t.Fatal(err)
	}
	for name, fault := range map[string]*faulty{"watched": {}, "out of watches": {refuses: "b"}, "overflowing": {overflow: true}, "unwatched": nil} {
		t.Run(name, func(outer *testing.T) {
			rapid.Check(outer, func(t *rapid.T) {
				root := outer.TempDir()
				tree := NewTree(root)
				defer tree.Close()
				if tree.newWatcher = nil; fault != nil {
					tree.newWatcher = func(wake func()) (watcher, error) {
						w, err := newWatcher(wake)
						if err != nil {
							return nil, err
						}
						return faulty{w, fault.refuses, fault.overflow}, nil
					}
				}
				feed, known := tree.Subscribe(func(string) bool { return true }), map[string]string{}
				path := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 3), func(parts []string) string {
					return filepath.Join(root, filepath.Join(parts...))
				})
				for range 15 {
					// A step that the disk refuses, such as a file below a file, changes nothing.
					for range rapid.IntRange(1, 4).Draw(t, "steps") {
						switch target := path.Draw(t, "path"); rapid.IntRange(0, 3).Draw(t, "action") {
						case 0:
							_ = os.RemoveAll(target)
						case 1:
							_ = os.Rename(target, path.Draw(t, "to"))
						default:
							_ = write(target, rapid.StringMatching("[a-z]{3}").Draw(t, "content"))
						}
					}
					for _, change := range feed.Take() {
						content, _ := os.ReadFile(change.Path)
						if known[change.Path] = string(content); change.Kind == Deleted {
							delete(known, change.Path)
						}
					}
					truth := contents(root)
					if !maps.Equal(known, truth) || !slices.Equal(tree.Matching("*"), slices.Sorted(maps.Keys(truth))) {
						t.Fatalf("the feed gave %v and the list is %v, but the disk has %v", known, tree.Matching("*"), truth)
					}
				}
			})
		})
	}
}

func TestWhatIsListed(t *testing.T) {
	root := t.TempDir()
	for name, content := range map[string]string{
		".git/info/exclude": "private.txt\n", ".gitignore": "\xef\xbb\xbf*.log\r\n\r\n# a comment\r\n/build/\r\n!keep.log\r\n",
		"sub/.ignore": "x.txt", "sub/x.txt": "", "x.txt": "", "private.txt": "", "a.log": "", "sub/keep.log": "",
		"build/a": "", "sub/build/a": "", "node_modules/a": "", "env/pyvenv.cfg": "", "env/a": "", "target/CACHEDIR.TAG": "", "target/a": "",
		"trees/fix/.git": "gitdir: ../../.git/worktrees/fix\n", "trees/fix/a": "", "module/.git": "gitdir: ../.git/modules/module\n", "module/a": "",
	} {
		if err := write(filepath.Join(root, name), content); err != nil {
			t.Fatal(err)
		}
	}
	tree := NewTree(root)
	defer tree.Close()
	check := func(paths []string, want string) {
		t.Helper()
		got := filepath.ToSlash(strings.ReplaceAll(strings.Join(paths, " "), root+string(filepath.Separator), ""))
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	check(tree.Under(root), ".gitignore module/a sub/.ignore sub/build/a sub/keep.log x.txt")
	check(tree.Under(filepath.Join(root, "build")), "build/a")
	if !tree.Foreign(filepath.Join(root, "trees/fix/a")) || tree.Foreign(filepath.Join(root, "module/a")) {
		t.Error("a worktree is another checkout, and a submodule is not")
	}

	if err := write(filepath.Join(root, ".gitignore"), "sub\n"); err != nil {
		t.Fatal(err)
	}
	check(tree.Under(root), ".gitignore a.log build/a module/a x.txt")
}
