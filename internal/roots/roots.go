// Package roots decides which files a call may reach. Every path from a client passes through it
// once, and comes out as a Path with its links resolved.
package roots

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
)

// Path is a file or folder that the caller may reach. It need not exist.
type Path struct {
	Abs   string // absolute, with links resolved
	Shown string // as answers print it
}

// Roots guards one workspace.
type Roots struct {
	Workspace string // absolute, with links resolved
	// Private is Vise's own folder. It holds secrets and history, so no tool reaches into it.
	Private string
	// Libraries lists the folders of dependency and toolchain sources, which can be read. It is
	// asked only about a path outside the allowed directories.
	Libraries func(context.Context) []string
}

// Allowed lists the directories that the caller may read and write.
func (r *Roots) Allowed(ctx context.Context) []string {
	dirs := []string{r.Workspace}
	for _, dir := range caller.From(ctx).Roots {
		if resolved, err := Resolve(r.join(dir)); err == nil && !slices.Contains(dirs, resolved) {
			dirs = append(dirs, resolved)
		}
	}
	return dirs
}

// Listed gives the caller's own directories, for a dialect in which they replace the workspace. With none, it
// gives the workspace.
func (r *Roots) Listed(ctx context.Context) (dirs []string) {
	if len(caller.From(ctx).Roots) == 0 {
		return []string{r.Workspace}
	}
	for _, dir := range caller.From(ctx).Roots {
		if resolved, err := Resolve(r.join(dir)); err == nil {
			dirs = append(dirs, resolved)
		}
	}
	return dirs
}

// Read admits a path in the allowed directories or among the library sources.
func (r *Roots) Read(ctx context.Context, name string) (Path, error) {
	abs, err := Resolve(r.join(name))
	if err != nil {
		return Path{}, err
	}
	if r.allows(ctx, abs) || r.Libraries != nil && withinAny(r.Libraries(ctx), abs) {
		return r.Path(abs), nil
	}
	return Path{}, r.denied(ctx, name, abs)
}

// Own admits a path in the allowed directories alone: something to build, run or work in.
func (r *Roots) Own(ctx context.Context, name string) (Path, error) {
	abs, err := Resolve(r.join(name))
	if err != nil {
		return Path{}, err
	}
	if !r.allows(ctx, abs) {
		return Path{}, r.denied(ctx, name, abs)
	}
	return r.Path(abs), nil
}

// Write admits a file whose content is to change. A link stands for the file that it leads to.
func (r *Roots) Write(ctx context.Context, name string) (Path, error) {
	path, err := r.Own(ctx, name)
	if err != nil {
		return Path{}, err
	}
	return path, checkProtected(ctx, path, r.join(name))
}

// Entry admits a name that is to be created, moved or deleted. A link stands for itself.
func (r *Roots) Entry(ctx context.Context, name string) (Path, error) {
	parent, base := filepath.Split(r.join(name))
	dir, err := Resolve(parent)
	if err != nil {
		return Path{}, err
	}
	path := r.Path(filepath.Join(dir, base))
	if !r.allows(ctx, path.Abs) {
		return Path{}, r.denied(ctx, name, path.Abs)
	}
	return path, checkProtected(ctx, path, r.join(name))
}

// Path names a resolved path without checking it: for one that Vise itself found in the workspace,
// or one that is printed and not opened.
func (r *Roots) Path(abs string) Path {
	shown := abs
	if rel, ok := Rel(r.Workspace, abs); ok {
		shown = rel
	}
	return Path{Abs: abs, Shown: filepath.ToSlash(shown)}
}

// join makes a name absolute without cleaning it, since ".." after a link leaves the link's target.
func (r *Roots) join(name string) string {
	absolute := func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return r.Workspace + string(filepath.Separator) + name
	}
	if strings.Contains(name, `\`) {
		if _, err := os.Lstat(absolute(name)); err != nil {
			name = strings.ReplaceAll(name, `\`, "/")
		}
	}
	return absolute(filepath.FromSlash(name))
}

func (r *Roots) allows(ctx context.Context, abs string) bool {
	return !r.isPrivate(abs) && (Within(r.Workspace, abs) || withinAny(r.Allowed(ctx), abs))
}

func (r *Roots) isPrivate(abs string) bool {
	return r.Private != "" && Within(r.Private, abs) && !Within(r.Private, r.Workspace)
}

func (r *Roots) denied(ctx context.Context, name, abs string) error {
	if r.isPrivate(abs) {
		return fmt.Errorf("Access denied: %s is in Vise's own folder", name)
	}
	return fmt.Errorf("Access denied: %s is outside the allowed directories (%s). A person can add one to ALLOWED_DIRECTORIES",
		name, strings.Join(r.Allowed(ctx), ", "))
}

// Within reports whether path is dir or lies under it. Both are absolute and clean.
func Within(dir, path string) bool {
	_, ok := Rel(dir, path)
	return ok
}

// Rel gives path relative to dir, if it is dir or lies under it.
func Rel(dir, path string) (string, bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && rel != ".." && !strings.HasPrefix(rel, ".."+string(filepath.Separator))
}

// URL gives the file: URL of an absolute path.
func URL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(dir, path) })
}

// Exists reports whether a path leads to a file or a folder.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Nearest finds the first folder that fits, from dir up.
func Nearest(dir string, fits func(dir string) bool) (string, bool) {
	for ; !fits(dir); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return "", false
		}
	}
	return dir, true
}
