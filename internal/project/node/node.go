// Package node builds, tests and launches JavaScript and TypeScript projects with Node and their own tools.
package node

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// Ecosystem is Node. Each package is a project.
type Ecosystem struct {
	project.Host
	done builds
}

const (
	packageFile  = "package.json"
	tsconfigFile = "tsconfig.json"
	pnpmFile     = "pnpm-workspace.yaml"
	modulesDir   = "node_modules"
)

// Language gives the row that TypeScript and JavaScript share.
func (e *Ecosystem) Language() *backend.Language { return e.Backends.Table().Language["typescript"] }

// Markers finds the root of a workspace, which may have no source.
func (e *Ecosystem) Markers() []string { return []string{packageFile} }

// Root gives the nearest package, or outside any, the nearest folder with a tsconfig.json.
func (e *Ecosystem) Root(dir, top string) (root string, declared bool) {
	dirs := upwards(dir, top)
	if slices.ContainsFunc(dirs, func(dir string) bool { return dir != top && filepath.Base(dir) == modulesDir }) {
		return "", false
	}
	for _, isRoot := range []func(string) bool{
		func(dir string) bool { return isPackage(dir) || dir == top && project.IsFile(dir, packageFile) },
		func(dir string) bool { return project.IsFile(dir, tsconfigFile) },
	} {
		if at := slices.IndexFunc(dirs, isRoot); at >= 0 {
			return dirs[at], true
		}
	}
	return top, false
}

// upwards lists dir and the folders above it, as far as top.
func upwards(dir, top string) []string {
	dirs := []string{dir}
	for dir != top && dir != filepath.Dir(dir) && (top == "" || roots.Within(top, filepath.Dir(dir))) {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

var testName = text.NewPattern(`(?:[._-]test|\.spec|/test|/test-[^/]*|/(?:test|__tests__)/.*)\.[cm]?[jt]sx?$`)

// IsTest reports whether one of the three runners takes a file as a test by default.
func (e *Ecosystem) IsTest(path string) bool {
	rel, inside := roots.Rel(e.Roots.Workspace, path)
	if !inside {
		rel = filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path))
	}
	if !testName().MatchString("/"+filepath.ToSlash(rel)) || typesName().MatchString(rel) {
		return false
	}
	// In no package, it may be a script of a web page, such as another language's test report.
	hasManifest := func(dir string) bool { return project.IsFile(dir, packageFile) }
	return !inside || slices.ContainsFunc(upwards(filepath.Dir(path), e.Roots.Workspace), hasManifest) || imports().MatchString(files.Text(path))
}

var (
	typedName = text.NewPattern(`\.[cm]?tsx?$`)
	typesName = text.NewPattern(`\.d\.[cm]?ts$`)
)

// installed gives the folder of a package as Node would find it from dir, or "".
func installed(dir, name string) string {
	for _, dir := range upwards(dir, "") {
		if folder := filepath.Join(dir, modulesDir, filepath.FromSlash(name)); project.IsFile(folder, packageFile) {
			return folder
		}
	}
	return ""
}

// installedProgram gives the script behind one of an installed package's commands, or "". Run by node,
// it needs none of the shell scripts in node_modules/.bin.
func installedProgram(dir, name, command string) string {
	folder := installed(dir, name)
	if folder == "" {
		return ""
	}
	m, _ := readManifest(folder) // a broken one has no commands
	if script := m.programs()[command]; script != "" {
		return project.From(folder, script)
	}
	return ""
}

// toolchain gives node, and the environment that a package manager gives to a script in dir.
func (e *Ecosystem) toolchain(ctx context.Context, dir string) (node string, env caller.Env, err error) {
	if node, err = e.Backends.Toolchain(ctx, e.Language(), dir); err != nil {
		return "", nil, err
	}
	env = caller.From(ctx).Env
	path := env.Get("PATH")
	for _, dir := range slices.Backward(upwards(dir, e.Roots.Workspace)) {
		if bin := filepath.Join(dir, modulesDir, ".bin"); isDir(bin) {
			path = bin + string(filepath.ListSeparator) + path
		}
	}
	return node, env.With("PATH=" + path), nil
}

// plainOutput keeps colours out of output that Vise reads.
func plainOutput(env caller.Env) caller.Env {
	return slices.DeleteFunc(env.With("NO_COLOR=1"), func(entry string) bool { return caller.Env{entry}.Get("FORCE_COLOR") != "" })
}
