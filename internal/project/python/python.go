// Package python checks, tests and launches Python projects, with the project's own interpreter.
package python

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
)

// Ecosystem is Python. A folder with a project file is a project, and so is the workspace itself.
type Ecosystem struct{ project.Host }

// Language gives Python's row.
func (e *Ecosystem) Language() *backend.Language { return e.Backends.Table().Language["python"] }

// pytestFiles hold only pytest's settings, and it takes their folder as its root.
var pytestFiles = []string{"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"}

// Root gives the nearest folder with a project file. In a package, setup.py is only a module.
func (e *Ecosystem) Root(dir, top string) (root string, declared bool) {
	markers := slices.Concat(e.Language().Roots, pytestFiles, []string{"setup.cfg", "tox.ini"})
	for ; ; dir = filepath.Dir(dir) {
		if !declared {
			root, declared = dir, slices.ContainsFunc(markers, func(name string) bool {
				return project.IsFile(dir, name) && (filepath.Ext(name) != ".py" || !isPackage(dir))
			})
		}
		if dir == top || !roots.Within(top, filepath.Dir(dir)) {
			return root, declared
		}
		if filepath.Base(dir) == "site-packages" || project.IsFile(dir, "conda-meta", "history") {
			return "", false
		}
	}
}

// IsTest reports whether pytest or unittest finds tests in a file by default.
func (e *Ecosystem) IsTest(path string) bool {
	name := filepath.Base(path)
	return namedForPytest(path) || strings.HasPrefix(name, "test") && filepath.Ext(name) == ".py" && strings.Contains(files.Text(path), "TestCase)")
}

func namedForPytest(path string) bool {
	stem, ok := strings.CutSuffix(filepath.Base(path), ".py")
	return ok && (strings.HasPrefix(stem, "test_") || strings.HasSuffix(stem, "_test"))
}

func isPackage(dir string) bool { return project.IsFile(dir, "__init__.py") }

func (e *Ecosystem) bytecodeDir() string { return filepath.Join(e.StateDir, "pycache") }

// environment gives the caller's environment, with bytecode kept outside the workspace.
func (e *Ecosystem) environment(ctx context.Context) caller.Env {
	e.dropDoubtfulBytecode()
	return caller.From(ctx).Env.With("PYTHONPYCACHEPREFIX="+e.bytecodeDir(), "PYTHONUNBUFFERED=1")
}

// dropDoubtfulBytecode removes each cached file that was not written well after its source's last
// change. Python trusts a cache whose source has the same size and the same time in whole seconds,
// so it would miss a quick edit of "+" to "-".
func (e *Ecosystem) dropDoubtfulBytecode() {
	const margin = 2 * time.Second
	cache := e.bytecodeDir()
	_ = filepath.WalkDir(cache, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".pyc" {
			return nil //nolint:nilerr // Python cannot use what cannot be listed.
		}
		// The cache mirrors absolute paths: /a/b.py has its bytecode in a/b.cpython-311.pyc.
		stem, _, _ := strings.Cut(entry.Name(), ".")
		folder := filepath.VolumeName(e.Roots.Workspace) + strings.TrimPrefix(filepath.Dir(path), cache)
		source, sourceErr := os.Stat(filepath.Join(folder, stem+".py"))
		cached, cachedErr := entry.Info()
		if sourceErr != nil || cachedErr != nil || cached.ModTime().Sub(source.ModTime()) < margin {
			_ = os.Remove(path) // another run may have been first
		}
		return nil
	})
}
