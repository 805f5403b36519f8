package backend

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/roots"
)

// Program is a back end that Vise finds, and installs where it can: an executable, or a Python module.
type Program struct {
	Version string   `toml:"version"` // the pinned one
	Install []Recipe `toml:"install"` // tried in turn
	Hint    string   `toml:"hint"`    // a sentence on how a person gets it
	// OptionalFor names the languages that can do without it, and Purpose says what it adds to them.
	OptionalFor []string `toml:"optional_for"`
	Purpose     string   `toml:"purpose"`
	// InsteadOf names a program in whose place this one is used, if the user has it.
	InsteadOf string `toml:"instead_of"`
	// Own says that it is Vise's own C# server, which Language's toolchain compiles on first use.
	Own bool `toml:"own"`

	// Command is an executable and its first arguments. With it, nothing else is searched for or
	// installed. A relative path starts at the workspace, and {vise} is Vise's own binary.
	Command []string `toml:"command"`

	Binary  string   `toml:"binary"`  // the name of its executable; by default, that of the row
	Aliases []string `toml:"aliases"` // other names, in turn; a final * is a version number, the highest first
	Local   []string `toml:"local"`   // folders, in a project or above it, whose copy comes before all others
	Folders []string `toml:"folders"` // where its own installer puts it, off PATH; ${NAME} is a variable
	Runtime string   `toml:"runtime"` // a program that the executable needs on PATH
	// Check is arguments with which a copy must succeed, and print a match for Prints, or be passed over.
	Check  []string `toml:"check"`
	Prints string   `toml:"prints"`
	// CondaEnv is what a copy in the conda environment {prefix} needs set. Its folder then leads PATH, too.
	CondaEnv []string `toml:"conda_env"`

	Module   string   `toml:"module"`   // the name by which it is imported
	Language string   `toml:"language"` // whose toolchain imports it
	Oldest   []int    `toml:"oldest"`   // the oldest Python that can run the pinned version
	Imports  []string `toml:"imports"`  // the other modules that the pinned copy holds
}

func (p *Program) complete(name string, t *Table) error {
	p.Binary = cmp.Or(p.Binary, name)
	for _, recipe := range p.Install {
		if t.Installer[recipe.With] == nil {
			return fmt.Errorf("there is no installer %q", recipe.With)
		}
	}
	if (p.Module != "" || p.Own) && t.Language[p.Language] == nil {
		return fmt.Errorf("there is no language %q whose toolchain could run it", p.Language)
	}
	_, err := regexp.Compile(p.Prints)
	return err
}

// ProgramNamed gives a program's row. A name that has none stands for the executable of that name.
func (t *Table) ProgramNamed(name string) *Program {
	if p := t.Program[name]; p != nil {
		return p
	}
	return &Program{Command: []string{name}}
}

// Finder finds back ends for one workspace, by the environment of each call's own client.
type Finder struct {
	Home      home.Dir
	Workspace string

	table   atomic.Pointer[Table]
	answers sync.Map           // what ask has learnt
	faults  sync.Map           // what check has learnt
	builds  singleflight.Group // by folder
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
	// Args come before all other arguments.
	Args []string
	// Own says that the copy is the project's.
	Own bool
	// Built is the folder of a program that Vise has compiled, and that Path only runs.
	Built string

	env    []string
	folder string // to lead PATH
}

// Command gives the words that start it with some arguments.
func (f Found) Command(args ...string) []string { return slices.Concat([]string{f.Path}, f.Args, args) }

// Environ gives env with what the program needs besides.
func (f Found) Environ(env caller.Env) caller.Env {
	if f.folder != "" {
		env = leadPath(env, f.folder)
	}
	return env.With(f.env...)
}

func leadPath(env caller.Env, folder string) caller.Env {
	return env.With("PATH=" + folder + string(filepath.ListSeparator) + env.Get("PATH"))
}

// MissingError says that no working copy of a back end is installed.
type MissingError struct {
	Name        string
	Installable bool     // by Vise
	Hint        string   // how a person gets it
	Unfit       []string // the copies that were passed over, each with the reason
}

func (e *MissingError) Error() string {
	said := []string{e.Name + " is not installed"}
	if e.Unfit != nil {
		said[0] = e.Name + " is unavailable: " + strings.Join(e.Unfit, "; ")
	}
	if e.Installable {
		said = append(said, "To install it, run: vise doctor --install")
	} else if e.Hint != "" {
		said = append(said, e.Hint)
	}
	return strings.Join(said, ". ")
}

// Find finds a program for the project in dir. Only folders and verdicts on files are remembered,
// never what is in a folder, so a repeat starts no process and still sees a later install.
func (f *Finder) Find(ctx context.Context, name, dir string) (Found, error) {
	switch p := f.Table().ProgramNamed(name); {
	case len(p.Command) > 0:
		return f.findCommand(ctx, name, p.Command)
	case p.Own:
		return f.findOwn(ctx, name, dir)
	case p.Module != "":
		return f.findModule(ctx, name, dir)
	}
	return f.findExecutable(ctx, name, dir)
}

// pinned is the folder of a program's pinned copy. It exists only once the copy is whole.
func (f *Finder) pinned(name string) string {
	return filepath.Join(f.Home.Backends(), name+"-"+f.Table().ProgramNamed(name).Version)
}

// pinnedPrefixes lists the folders that may hold a whole pinned executable. See Installer.Fixed.
func (f *Finder) pinnedPrefixes(name string) []string {
	pinned := f.pinned(name)
	if !roots.Exists(pinned) {
		return nil
	}
	return []string{pinned, filepath.Join(pinned+fixedSuffix, "env")}
}

func lookOn(binary string, env caller.Env) (string, bool) {
	path, err := proc.LookPath(binary, env)
	return path, err == nil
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
