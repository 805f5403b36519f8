package backend

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/proc"
)

// Program is a back end that Vise can install: an executable, or a Python module.
type Program struct {
	Version string   `toml:"version"` // the pinned one
	Install []Recipe `toml:"install"` // tried in turn

	Binary  string `toml:"binary"`  // the name of its executable
	Runtime string `toml:"runtime"` // a program that the executable needs on PATH

	Module   string   `toml:"module"`   // the name by which it is imported
	Language string   `toml:"language"` // whose toolchain imports it
	Oldest   []int    `toml:"oldest"`   // the oldest Python that can run the pinned version
	Imports  []string `toml:"imports"`  // the other modules that the pinned copy holds
}

// Finder finds back ends for one workspace, by the environment of each call's own client.
type Finder struct {
	Home      home.Dir
	Workspace string

	table   atomic.Pointer[Table]
	answers sync.Map // what ask has learnt
}

// Table gives the rows that are in force: the built-in ones, unless Use has given others.
func (f *Finder) Table() *Table {
	if t := f.table.Load(); t != nil {
		return t
	}
	return Builtin()
}

// Use puts a table in force.
func (f *Finder) Use(t *Table) { f.table.Store(t) }

// Found says how to start a back end.
type Found struct {
	// Path is its executable. For a Python module, it is the project's interpreter.
	Path string
	// Library is the folder that holds a Python module which that interpreter lacks, or "". Besides
	// the module it holds only the row's Imports. Where there are any, it belongs at the end of
	// sys.path and not in PYTHONPATH, so that the project's own versions of them come first.
	Library string
}

// MissingError says that a back end is not installed.
type MissingError struct{ Name string }

func (e *MissingError) Error() string {
	return fmt.Sprintf("%s is not installed. To install it, run: vise doctor --install", e.Name)
}

// Find finds a program for the project in dir. An executable is the pinned copy, else the one on
// the caller's PATH, else the one where its installer puts programs. A module is the project's
// own, else the pinned copy. Only folders are remembered, never what is in them, so a repeat
// starts no process and still sees a later install.
func (f *Finder) Find(ctx context.Context, name, dir string) (Found, error) {
	p := f.Table().Program[name]
	if p.Module != "" {
		return f.findModule(ctx, name, dir)
	}
	env := caller.From(ctx).Env
	path, ok := lookIn(p.Binary, f.pinned(name))
	if !ok {
		path, ok = lookOn(p.Binary, env)
	}
	if !ok {
		path, ok = lookIn(p.Binary, f.places(ctx, p)...)
	}
	if !ok {
		return Found{}, &MissingError{name}
	}
	if p.Runtime != "" {
		if _, ok := lookOn(p.Runtime, env); !ok {
			return Found{}, fmt.Errorf("%s is unavailable: it runs on %s, which is not on the client's PATH", name, p.Runtime)
		}
	}
	return Found{Path: path}, nil
}

// pinned is the folder of a program's pinned copy. It exists only once the copy is whole.
func (f *Finder) pinned(name string) string {
	return filepath.Join(f.Home.Backends(), name+"-"+f.Table().Program[name].Version)
}

func lookOn(binary string, env caller.Env) (string, bool) {
	path, err := proc.LookPath(binary, env)
	return path, err == nil
}

// lookIn finds an executable in the bin folder of a prefix, or in the prefix itself.
func lookIn(binary string, prefixes ...string) (string, bool) {
	for _, prefix := range prefixes {
		for _, dir := range []string{filepath.Join(prefix, "bin"), prefix} {
			if path, err := proc.LookPath(filepath.Join(dir, binary), nil); err == nil {
				return path, true
			}
		}
	}
	return "", false
}

// places lists the folders where a program's installers put what the user installs with them.
func (f *Finder) places(ctx context.Context, p *Program) []string {
	var dirs []string
	for _, recipe := range p.Install {
		installer := f.Table().Installer[recipe.With]
		tool, ok := lookOn(installer.Tools[0], caller.From(ctx).Env)
		if !ok || installer.Places == nil {
			continue
		}
		// Outside any project, whose settings could make the tool fetch another version of itself.
		lines, _ := f.ask(ctx, append([]string{tool}, installer.Places...), filepath.Dir(tool), installer.Variables)
		for _, line := range lines {
			dirs = append(dirs, filepath.SplitList(line)...)
		}
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })
}

// ask gives the lines that a command prints. It runs the command again only once the program has
// been replaced or one of the variables, or of the other keys, differs.
func (f *Finder) ask(ctx context.Context, command []string, dir string, variables []string, also ...string) ([]string, error) {
	info, err := os.Lstat(command[0])
	if err != nil {
		return nil, err
	}
	env := caller.From(ctx).Env
	parts := slices.Concat([]string{dir, info.ModTime().String()}, command, also)
	for _, name := range variables {
		parts = append(parts, env.Get(name))
	}
	key := strings.Join(parts, "\x00")
	if lines, ok := f.answers.Load(key); ok {
		return lines.([]string), nil
	}
	printed, err := proc.Output(ctx, proc.Spec{Command: command, Dir: dir, Env: env})
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.ReplaceAll(printed, "\r\n", "\n"), "\n")
	f.answers.Store(key, lines)
	return lines, nil
}
