package daemon

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/roots"
)

// markers make their folder a workspace. In a worktree or a submodule, .git is a file.
var markers = []string{".git", ".hg", "vise.toml"}

// Locate finds the workspace that a command means: the given folder, or with none given, the root
// above the project folder that the client names or above the working directory.
func Locate(given string) (Site, error) {
	dir, err := home.Locate()
	if err != nil {
		return Site{}, err
	}
	start, err := folder(cmp.Or(given, os.Getenv("CLAUDE_PROJECT_DIR"), "."))
	if err != nil {
		return Site{}, fmt.Errorf("the workspace cannot be used (%w). Pass an existing folder as --workspace", err)
	}
	if given != "" {
		return Site{Root: start, Home: dir}, nil
	}
	root, err := rootAbove(start, dir)
	return Site{Root: root, Home: dir}, err
}

// folder gives the real path of a folder.
func folder(name string) (string, error) {
	abs, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(abs)
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", abs)
	}
	return filepath.EvalSymlinks(abs)
}

func rootAbove(start string, dir home.Dir) (string, error) {
	candidates := ancestors(start)
	if len(candidates) == 0 {
		return "", fmt.Errorf("Vise was started in %s, which it never takes as a workspace by default. "+
			"A person must add `--workspace DIR` to its command", start)
	}
	return cmp.Or(enclosing(candidates, dir), start), nil
}

// enclosing gives the nearest of some folders that is a repository, a project or a running server's, or "".
func enclosing(candidates []string, dir home.Dir) string {
	if at := nearest(candidates, markers); at >= 0 {
		return candidates[at]
	}
	if root := projectRoot(candidates); root != "" {
		return root
	}
	for _, root := range candidates {
		if (Site{Root: root, Home: dir}).running() {
			return root
		}
	}
	return ""
}

// ancestors lists a folder and those above it, nearest first. It stops short of the top of the file
// system and of any folder that holds the user's home, where a stray marker would expose everything.
func ancestors(dir string) []string {
	user, err := home.User()
	if err == nil {
		user, err = folder(user)
	}
	var dirs []string
	for ; dir != filepath.Dir(dir) && (err != nil || !roots.Within(dir, user)); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}

// projectRoot gives the nearest project of any language, or the folder above that joins it to others.
func projectRoot(dirs []string) string {
	layouts := backend.Layouts()
	for i, dir := range dirs {
		for _, l := range layouts {
			if !l.IsRoot(dir) {
				continue
			}
			if at := nearest(dirs[i:], l.Roots[:1]); at >= 0 && l.Members != "" {
				return dirs[i+at]
			}
			return cmp.Or(l.Joiner(dir, dirs[len(dirs)-1]), dir)
		}
	}
	return ""
}

func nearest(dirs, names []string) int {
	return slices.IndexFunc(dirs, func(dir string) bool { return holds(dir, names) })
}

func holds(dir string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}
