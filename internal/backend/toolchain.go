package backend

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
	// Folders are patterns for more of those. {prefix} is the folder above its own, and $NAME a variable.
	Folders []string `toml:"folders"`
	// Root is the variable by which the programs that it builds find its folder. It is looked in after PATH.
	Root string `toml:"root"`

	// Settings are the variables that change what code means. Clients that differ in one get a
	// language server each.
	Settings []string `toml:"settings"`
	// Report is the arguments that make it print the values of the variables named after them.
	Report       []string `toml:"report"`
	SettingsFile string   `toml:"settings_file"` // the variable that names a file with more settings
	Reads        []string `toml:"reads"`         // other variables that its report depends on
}

// Toolchain finds the compiler or interpreter for code in dir: the project's own, else that of the
// caller's active environment, else the one on the caller's PATH.
func (f *Finder) Toolchain(ctx context.Context, l *Language, dir string) (string, error) {
	if len(l.Toolchain.Names) == 0 {
		return "", fmt.Errorf("the row of %s has no toolchain.names", l.Title)
	}
	env := caller.From(ctx).Env
	var prefixes, search []string
	for _, folder := range f.upwards(dir) {
		for _, name := range l.Toolchain.Environments {
			prefixes = append(prefixes, filepath.Join(folder, name))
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
	for _, folder := range slices.Concat(search, filepath.SplitList(env.Get("PATH")), []string{env.Get(l.Toolchain.Root)}) {
		for _, name := range l.Toolchain.Names {
			if path, err := proc.LookPath(name, caller.Env{"PATH=" + folder}); err == nil {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%s is unavailable: %s is not on the client's PATH. A person can install it from %s",
		l.Title, l.Toolchain.Names[0], l.Toolchain.From)
}

// upwards lists dir and the folders above it, as far as the workspace.
func (f *Finder) upwards(dir string) []string {
	var dirs []string
	for ; roots.Within(f.Workspace, dir); dir = filepath.Dir(dir) {
		if dirs = append(dirs, dir); dir == f.Workspace {
			break
		}
	}
	return dirs
}

// Environ gives env as a program needs it that starts the toolchain at path, or was built by it.
func (t *Toolchain) Environ(env caller.Env, path string) caller.Env {
	env = leadPath(env, filepath.Dir(path))
	// A link to a program of another name leads to a version manager, and not to the toolchain's folder.
	if resolved, err := filepath.EvalSymlinks(path); t.Root != "" && err == nil && filepath.Base(resolved) == filepath.Base(path) && env.Get(t.Root) == "" {
		env = env.With(t.Root + "=" + filepath.Dir(resolved))
	}
	return env
}

// Libraries lists the folders where the toolchain for code in dir keeps its own sources and those
// of dependencies. It gives none where the toolchain is missing or fails.
func (f *Finder) Libraries(ctx context.Context, l *Language, dir string) []string {
	toolchain, err := f.Toolchain(ctx, l, dir)
	if err != nil {
		return nil
	}
	lines := l.Toolchain.folders(caller.From(ctx).Env, toolchain)
	if l.Toolchain.Libraries != nil {
		printed, _ := f.ask(ctx, append([]string{toolchain}, l.Toolchain.Libraries...), dir, nil, f.Settings(ctx, l, toolchain)...)
		lines = append(lines, printed...)
	}
	var dirs []string
	for _, line := range lines {
		if filepath.IsAbs(line) {
			if resolved, err := roots.Resolve(line); err == nil {
				dirs = append(dirs, resolved)
			}
		}
	}
	return dirs
}

func (t *Toolchain) folders(env caller.Env, toolchain string) []string {
	resolved, _ := roots.Resolve(toolchain)
	var dirs []string
	for _, pattern := range t.Folders {
		unset := false
		pattern = os.Expand(pattern, func(name string) string {
			unset = unset || env.Get(name) == ""
			return env.Get(name)
		})
		if found, _ := filepath.Glob(strings.ReplaceAll(pattern, "{prefix}", filepath.Dir(filepath.Dir(resolved)))); !unset {
			dirs = append(dirs, found...)
		}
	}
	return dirs
}

// Settings gives the toolchain's settings as they stand for the caller: as the toolchain reports
// them, where it does, and else as the environment has them.
func (f *Finder) Settings(ctx context.Context, l *Language, toolchain string) caller.Env {
	t := l.Toolchain
	report := func(names []string, also ...string) []string {
		if t.Report == nil {
			return nil
		}
		// Outside any project, whose settings could make the tool fetch another version of itself.
		command := slices.Concat([]string{toolchain}, t.Report, names)
		lines, _ := f.ask(ctx, command, filepath.Dir(toolchain), slices.Concat(t.Settings, t.Reads), also...)
		return lines
	}
	var stamp string
	if file := report([]string{t.SettingsFile}); len(file) == 1 {
		if info, err := os.Stat(file[0]); err == nil {
			stamp = fmt.Sprint(info.ModTime(), info.Size())
		}
	}
	// The file's name stands at both ends, so that no empty value is trimmed away.
	values := report(slices.Concat([]string{t.SettingsFile}, t.Settings, []string{t.SettingsFile}), stamp)
	var settings caller.Env
	for i, name := range t.Settings {
		value := caller.From(ctx).Env.Get(name)
		if len(values) == len(t.Settings)+2 {
			value = values[i+1]
		}
		settings = append(settings, name+"="+value)
	}
	return settings
}
