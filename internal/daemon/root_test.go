package daemon

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLocateWalksUp(t *testing.T) {
	for _, c := range []struct{ name, files, start, want string }{
		{"nothing", "", "a/b", "a/b"},
		{"git above a module", "a/.git/HEAD a/b/go.mod", "a/b/c", "a"},
		{"worktree", "a/.git/HEAD a/b/.git", "a/b/c", "a/b"},
		{"mercurial", "a/.hg/store", "a/b", "a"},
		{"settings", "a/.git/HEAD a/b/vise.toml", "a/b/c", "a/b"},
		{"nearest module", "a/go.mod a/b/go.mod", "a/b/c", "a/b"},
		{"go.work above a module", "a/go.work a/b/go.mod", "a/b/c", "a"},
		{"python below a module", "a/go.mod a/b/pyproject.toml", "a/b/c", "a/b"},
		{"python joins nothing", "a/pyrightconfig.json a/b/setup.py", "a/b/c", "a/b"},
		{"home is a repository", "users/me/.git/HEAD", "users/me/a/b", "users/me/a/b"},
		{"module in a home that is a repository", "users/me/.git/HEAD users/me/a/go.mod", "users/me/a/b", "users/me/a"},
		{"marker above home", "users/.git/HEAD", "users/me/a", "users/me/a"},
		{"home", "users/me/go.mod", "users/me", ""},
		{"above home", "", "users", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			top, err := filepath.EvalSymlinks(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			for _, name := range append(strings.Fields(c.files), c.start+"/file", "users/me/file") {
				path := filepath.Join(top, name)
				if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, nil, 0o644) != nil {
					t.Fatal("cannot write", path)
				}
			}
			t.Setenv("HOME", filepath.Join(top, "users/me"))
			t.Setenv("USERPROFILE", filepath.Join(top, "users/me"))
			t.Setenv("VISE_HOME", t.TempDir())
			t.Setenv("CLAUDE_PROJECT_DIR", "")
			t.Chdir(filepath.Join(top, c.start))
			site, err := Locate("")
			if (err != nil) != (c.want == "") || err == nil && site.Root != filepath.Join(top, c.want) {
				t.Errorf("found %q, %v; want %q", site.Root, err, c.want)
			}
		})
	}
}
