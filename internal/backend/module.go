package backend

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/roots"
)

// libraryFolder holds the modules of a pinned copy. Debuggers know a library by this name.
const libraryFolder = "site-packages"

// probe prints the interpreter's version and then the folders that it imports from. The user's own
// folder joins sys.path only once it exists. Every module named here is loaded before the probe
// starts, so no code of the project runs.
const probe = `import sys, site
print("%d.%d" % sys.version_info[:2])
folders = sys.path + ([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])
sys.stdout.flush()
sys.stdout.buffer.write("\n".join(folders).encode("utf-8", "surrogateescape"))`

var probeVariables = []string{"PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "PYENV_VERSION", "HOME", "PATH"}

// interpreter is the Python of one project.
type interpreter struct {
	path         string
	major, minor int
	folders      []string
}

func (f *Finder) interpreter(ctx context.Context, p *Program, dir string) (interpreter, error) {
	dir = cmp.Or(dir, f.Workspace)
	path, err := f.Toolchain(ctx, f.Table().Language[p.Language], dir)
	if err != nil {
		return interpreter{}, err
	}
	lines, err := f.ask(ctx, []string{path, "-B", "-c", probe}, dir, probeVariables)
	if err != nil {
		return interpreter{}, fmt.Errorf("the interpreter %s does not work: %w", path, err)
	}
	python := interpreter{path: path}
	for _, line := range lines { // a site hook may print lines of its own
		if filepath.IsAbs(line) {
			python.folders = append(python.folders, line)
		} else if python.folders == nil {
			_, _ = fmt.Sscanf(line, "%d.%d", &python.major, &python.minor)
		}
	}
	return python, nil
}

func (f *Finder) findModule(ctx context.Context, name, dir string) (Found, error) {
	p := f.Table().Program[name]
	python, err := f.interpreter(ctx, p, dir)
	if err != nil {
		return Found{}, err
	}
	library := filepath.Join(f.pinned(name), libraryFolder)
	switch {
	case slices.ContainsFunc(python.folders, p.isIn):
		return Found{Path: python.path}, nil
	case slices.Compare([]int{python.major, python.minor}, p.Oldest) < 0:
		return Found{}, fmt.Errorf("%s is not installed, and Vise's own copy needs a newer Python than %d.%d. To install one that fits, run: %s -m pip install %[1]s",
			name, python.major, python.minor, python.path)
	case p.isIn(library):
		return Found{Path: python.path, Library: library}, nil
	}
	return Found{}, &MissingError{Name: name, Installable: true}
}

func (p *Program) isIn(folder string) bool {
	return roots.Exists(filepath.Join(folder, p.Module, "__init__.py"))
}

// gather moves the module and its imports, with their metadata, from the first folder that holds
// it to library. An installer leaves more there, such as pip itself, which a project must not see.
func (p *Program) gather(folders []string, library string) error {
	at := slices.IndexFunc(folders, p.isIn)
	if at < 0 {
		return fmt.Errorf("it left no module %s", p.Module)
	}
	entries, err := os.ReadDir(folders[at])
	if err != nil {
		return err
	}
	if err := os.MkdirAll(library, 0o755); err != nil {
		return err
	}
	for _, entry := range entries {
		name, _, _ := strings.Cut(strings.ToLower(strings.TrimSuffix(entry.Name(), ".py")), "-")
		// A wheel that mypyc compiled keeps its code in a library beside the package.
		if name != p.Module && !slices.Contains(p.Imports, name) && !strings.Contains(name, "__mypyc.") {
			continue
		}
		if err := os.Rename(filepath.Join(folders[at], entry.Name()), filepath.Join(library, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
