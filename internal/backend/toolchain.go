package backend

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/roots"
)

// Toolchain says how to find a language's compiler or interpreter. That is the user's to install.
type Toolchain struct {
	Names        []string `toml:"names"`
	From         string   `toml:"from"`         // where a person gets it
	Environments []string `toml:"environments"` // folders in a project that hold its own copy
	Variables    []string `toml:"variables"`    // variables that name such a folder
	Libraries    []string `toml:"libraries"`    // arguments that make it print its source folders, one a line
}

// Toolchain finds the compiler or interpreter for code in dir: the project's own, else that of the
// caller's active environment, else the one on the caller's PATH.
func (f *Finder) Toolchain(ctx context.Context, l *Language, dir string) (string, error) {
	env := caller.From(ctx).Env
	var prefixes, search []string
	for ; roots.Within(f.Workspace, dir); dir = filepath.Dir(dir) {
		for _, name := range l.Toolchain.Environments {
			prefixes = append(prefixes, filepath.Join(dir, name))
		}
		if dir == f.Workspace {
			break
		}
	}
	for _, name := range l.Toolchain.Variables {
		if prefix := env.Get(name); prefix != "" {
			prefixes = append(prefixes, prefix)
		}
	}
	for _, prefix := range prefixes {
		search = append(search, filepath.Join(prefix, "bin"), filepath.Join(prefix, "Scripts"), prefix)
	}
	for _, folder := range append(search, filepath.SplitList(env.Get("PATH"))...) {
		for _, name := range l.Toolchain.Names {
			if path, err := proc.LookPath(name, caller.Env{"PATH=" + folder}); err == nil {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%s is unavailable: %s is not on the client's PATH. A person can install it from %s",
		l.Title, l.Toolchain.Names[0], l.Toolchain.From)
}

// Libraries lists the folders where the toolchain for code in dir keeps its own sources and those
// of dependencies. It gives none where the toolchain is missing or fails.
func (f *Finder) Libraries(ctx context.Context, l *Language, dir string) []string {
	toolchain, err := f.Toolchain(ctx, l, dir)
	if err != nil {
		return nil
	}
	env := caller.From(ctx).Env
	key := toolchain + "\x00" + dir + "\x00" + f.Table.Server[l.Server].Fingerprint(env)
	if dirs, ok := f.libraries.Load(key); ok {
		return dirs.([]string)
	}
	printed, err := proc.Output(ctx, proc.Spec{Command: append([]string{toolchain}, l.Toolchain.Libraries...), Dir: dir, Env: env})
	if err != nil {
		return nil
	}
	var dirs []string
	for line := range strings.Lines(printed) {
		if line = strings.TrimSpace(line); filepath.IsAbs(line) {
			if resolved, err := roots.Resolve(line); err == nil {
				dirs = append(dirs, resolved)
			}
		}
	}
	f.libraries.Store(key, dirs)
	return dirs
}
