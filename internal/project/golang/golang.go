// Package golang builds, tests and launches Go modules with the go command.
package golang

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
)

// Ecosystem is Go. Each module is a project.
type Ecosystem struct{ project.Host }

// Language gives Go's row.
func (e *Ecosystem) Language() *backend.Language { return e.Backends.Table().Language["go"] }

// Root gives the module's folder, or without one that of a go.work; or top, where that is only a part of it.
func (e *Ecosystem) Root(dir, top string) (string, bool) {
	root, found := project.Above(dir, "go.mod")
	if !found {
		root, found = project.Above(dir, "go.work")
	}
	if !found || !roots.Within(top, root) {
		return top, found
	}
	return root, true
}

// IsTest reports whether the go command takes a file as a test file.
func (e *Ecosystem) IsTest(path string) bool { return strings.HasSuffix(path, "_test.go") }

// module converts between a module's folders and its import paths.
type module struct{ dir, path string }

func moduleOf(dir string) module {
	root, found := project.Above(dir, "go.mod")
	if !found {
		return module{dir: dir}
	}
	return module{root, modfile.ModulePath([]byte(files.Text(filepath.Join(root, "go.mod"))))}
}

func (m module) folder(importPath string) (string, bool) {
	rest, ok := strings.CutPrefix(importPath+"/", m.path+"/")
	return filepath.Join(m.dir, rest), ok && filepath.IsLocal("./"+rest)
}

// command describes a run of the go command in dir.
func (e *Ecosystem) command(ctx context.Context, dir string, args ...string) (proc.Spec, error) {
	tool, err := e.Backends.Toolchain(ctx, e.Language(), dir)
	env := caller.From(ctx).Env
	if env.Get("GOWORK") == "" && leftOutOfWork(dir) {
		env = env.With("GOWORK=off")
	}
	return proc.Spec{Command: append([]string{tool}, args...), Dir: dir, Env: env}, err
}

// leftOutOfWork reports whether dir's module lies under a go.work that does not use it. The go
// command refuses to build such a module, although it is whole by itself.
func leftOutOfWork(dir string) bool {
	top, found := project.Above(dir, "go.work")
	if !found {
		return false
	}
	work, err := modfile.ParseWork("go.work", []byte(files.Text(filepath.Join(top, "go.work"))), nil)
	own := moduleOf(dir).dir
	return err == nil && !slices.ContainsFunc(work.Use, func(use *modfile.Use) bool {
		used := filepath.FromSlash(use.Path)
		if !filepath.IsAbs(used) {
			used = filepath.Join(top, used)
		}
		used, _ = roots.Resolve(used)
		return used == own
	})
}
