package cpp

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
)

const debugType = "Debug"

func buildTypes() []string { return []string{debugType, "Release", "RelWithDebInfo", "MinSizeRel"} }

// tree is the folder in which CMake builds one configuration of a project. It need not exist yet.
type tree struct {
	root, dir string
	buildType string
	preset    string
	options   []string   // for configuring it
	counts    bool       // it is built to measure coverage
	env       caller.Env // the preset's, over the caller's
	inputs    []string   // files that it depends on, and that CMake does not watch
}

// treeFor finds where a configuration is built. That is a preset's name or a build type; "" means
// what the user has already configured, or else Debug.
func (e *Ecosystem) treeFor(ctx context.Context, root, configuration string) (tree, error) {
	p, err := e.readPresets(root, caller.From(ctx).Env)
	if err != nil {
		return tree{}, err
	}
	var trees []tree
	for _, one := range p.usable {
		t := tree{root: root, preset: one.Name, buildType: p.buildType(one), env: p.environment(one), inputs: p.files}
		if t.dir = project.From(root, p.expand(one, one.BinaryDir)); one.BinaryDir == "" {
			t.dir = e.ownDir(root, one.Name)
		}
		trees = append(trees, t)
	}
	if at := slices.IndexFunc(trees, func(t tree) bool { return t.preset == configuration }); at >= 0 {
		return trees[at], nil
	}
	wanted, known := configuration, configuration == ""
	for _, name := range buildTypes() {
		if strings.EqualFold(name, configuration) {
			wanted, known = name, true
		}
	}
	if !known {
		return tree{}, fmt.Errorf("there is no configuration %.100q in %s. There are: %s", configuration, e.Shown(filepath.Join(root, listsFile)), strings.Join(configurations(p), ", "))
	}
	if own := (tree{root: root, dir: filepath.Join(root, "build")}); own.configured() && !slices.ContainsFunc(trees, func(t tree) bool { return t.dir == own.dir }) {
		own.buildType = own.cached("CMAKE_BUILD_TYPE")
		trees = append(trees, own)
	}
	fits := func(t tree) bool {
		return wanted == "" || strings.EqualFold(t.buildType, wanted) || t.cached("CMAKE_CONFIGURATION_TYPES") != ""
	}
	for _, best := range []func(tree) bool{
		func(t tree) bool { return fits(t) && t.configured() },
		func(t tree) bool { return fits(t) && t.buildType == debugType },
		fits,
	} {
		if at := slices.IndexFunc(trees, best); at >= 0 {
			trees[at].buildType = cmp.Or(wanted, trees[at].buildType)
			return trees[at], nil
		}
	}
	t := tree{root: root}
	if len(p.usable) > 0 { // it may name the compiler, or where the libraries are
		t = trees[max(slices.IndexFunc(trees[:len(p.usable)], tree.configured), 0)]
	}
	return e.variant(t, cmp.Or(wanted, debugType), cmp.Or(wanted, debugType)), nil
}

func configurations(p *presets) []string {
	var names []string
	for _, one := range p.usable {
		names = append(names, one.Name)
	}
	return append(names, buildTypes()...)
}

// variant is a tree like t, of a build type, in a folder that is Vise's to configure.
func (e *Ecosystem) variant(t tree, name, buildType string) tree {
	t.dir, t.buildType = e.ownDir(t.root, strings.TrimPrefix(t.preset+"-"+name, "-")), buildType
	t.options = []string{"-DCMAKE_BUILD_TYPE=" + buildType}
	return t
}

// ownDir places a tree below the project's build folder, unless that name is taken by sources.
func (e *Ecosystem) ownDir(root, name string) string {
	if dir, free := outputDir(root); free {
		return filepath.Join(dir, filepath.Base(name))
	}
	return filepath.Join(e.StateDir, "cmake", home.Key(root), filepath.Base(name))
}

// outputDir gives the folder in which clangd looks, and whether it holds only what is built.
func outputDir(root string) (dir string, free bool) {
	dir = filepath.Join(root, "build")
	entries, err := os.ReadDir(dir)
	return dir, os.IsNotExist(err) || err == nil && len(entries) == 0 || files.Text(filepath.Join(dir, ".gitignore")) == ignoreAll ||
		slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
			return entry.Name() == cacheFile || project.IsFile(dir, entry.Name(), cacheFile)
		})
}

// cached reads a variable of the tree's cache, where a line is NAME:TYPE=value.
func (t tree) cached(name string) string {
	_, rest, _ := strings.Cut(files.Text(filepath.Join(t.dir, cacheFile)), "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	_, value, _ := strings.Cut(line, "=")
	return strings.TrimSpace(value)
}

// configured reports whether the folder has been configured for this project, where it is now.
func (t tree) configured() bool {
	source := t.cached("CMAKE_HOME_DIRECTORY")
	resolved, _ := roots.Resolve(filepath.FromSlash(source))
	return source != "" && resolved == t.root
}

const ignoreAll = "# Vise made this folder, and it holds only what is built.\n*\n"

// makeIgnored makes a folder for output. The outermost folder that this adds hides itself from Git.
func makeIgnored(dir string) error {
	outermost := ""
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Stat(at); err == nil {
			break
		}
		outermost = at
	}
	if err := os.MkdirAll(dir, 0o755); err != nil || outermost == "" {
		return err
	}
	return os.WriteFile(filepath.Join(outermost, ".gitignore"), []byte(ignoreAll), 0o644)
}

// export copies the tree's compile commands to where clangd finds them, unless the user has put some there.
func (t tree) export() error {
	const name = "compile_commands.json"
	dir, free := outputDir(t.root)
	commands, err := os.ReadFile(filepath.Join(t.dir, name))
	if err != nil || !free || project.IsFile(t.root, name) || project.IsFile(dir, cacheFile) || files.Text(filepath.Join(dir, name)) == string(commands) {
		return nil //nolint:nilerr // The generators of Visual Studio and Xcode write none.
	}
	if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && !info.Mode().IsRegular() {
		return nil
	}
	if err := makeIgnored(dir); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), commands, 0o644)
}
