package backend

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/proc"
)

// Program is a back end that Vise can install.
type Program struct {
	Version string `toml:"version"` // the pinned one
	Binary  string `toml:"binary"`  // the name of its executable
}

// Finder finds back ends for one workspace, by the environment of each call's own client.
type Finder struct {
	Table     *Table
	Home      home.Dir
	Workspace string

	libraries sync.Map // what Libraries has learnt
}

// Found says how to start a back end.
type Found struct {
	// Path is its executable. For a Python module, it is the project's interpreter.
	Path string
	// Library is the folder that holds a Python module which that interpreter lacks, or "".
	Library string
}

// MissingError says that a back end is not installed.
type MissingError struct{ Name string }

func (e *MissingError) Error() string {
	return fmt.Sprintf("%s is not installed. To install it, run: vise doctor --install", e.Name)
}

// Find finds a program for the project in dir: the pinned copy, else the one on the caller's PATH.
func (f *Finder) Find(ctx context.Context, name, _ string) (Found, error) {
	p := f.Table.Program[name]
	pinned := caller.Env{"PATH=" + filepath.Join(f.Home.Backends(), name+"-"+p.Version, "bin")}
	for _, env := range []caller.Env{pinned, caller.From(ctx).Env} {
		if path, err := proc.LookPath(p.Binary, env); err == nil {
			return Found{Path: path}, nil
		}
	}
	return Found{}, &MissingError{name}
}
