package node

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/jsonc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
)

// manifest is a package.json.
type manifest struct {
	Name, Version, Type, Main, PackageManager string

	Scripts                                                               map[string]string
	Dependencies, DevDependencies, PeerDependencies, OptionalDependencies map[string]string
	Engines                                                               struct{ Node string }
	Bin, Workspaces, Jest                                                 json.RawMessage // each has two forms

	dir string
}

// readJSON reads a file that may have comments. Like the tools that own these files, it passes over a
// field of the wrong type.
func readJSON(file string, into any) error {
	content, err := files.Content(file)
	if err != nil {
		return err
	}
	err = jsonc.Decode(content, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); err == nil || ok && wrong.Field != "" {
		return nil
	}
	return fmt.Errorf("%s is not valid JSON: %w", filepath.Base(file), err)
}

// readManifest gives an empty manifest for a folder that has none.
func readManifest(dir string) (manifest, error) {
	m := manifest{dir: dir}
	if !project.IsFile(m.file()) {
		return m, nil
	}
	return m, readJSON(m.file(), &m)
}

func (m manifest) file() string { return filepath.Join(m.dir, packageFile) }

func (m manifest) title() string { return cmp.Or(m.Name, filepath.Base(m.dir)) }

// isPackage passes over a package.json that only says how the files beside it are loaded.
func isPackage(dir string) bool {
	if !project.IsFile(dir, packageFile) {
		return false
	}
	var fields map[string]json.RawMessage
	return readJSON(filepath.Join(dir, packageFile), &fields) != nil || len(fields) != 1 || fields["type"] == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// programs gives the package's commands, each with its script.
func (m manifest) programs() map[string]string {
	var one string
	if json.Unmarshal(m.Bin, &one) == nil {
		return map[string]string{path.Base(m.title()): one}
	}
	var all map[string]string
	_ = json.Unmarshal(m.Bin, &all) // it may have none
	return all
}

// group is one of a manifest's lists of dependencies.
type group struct {
	name, field string
	versions    map[string]string
}

func (m manifest) groups() []group {
	return []group{
		{"", "dependencies", m.Dependencies}, {"dev", "devDependencies", m.DevDependencies},
		{"peer", "peerDependencies", m.PeerDependencies}, {"optional", "optionalDependencies", m.OptionalDependencies},
	}
}

// groupOf finds the first list that has a package.
func (m manifest) groupOf(name string) (group, bool) {
	for _, g := range m.groups() {
		if _, ok := g.versions[name]; ok {
			return g, true
		}
	}
	return group{}, false
}

func (m manifest) uses(name string) bool {
	_, ok := m.groupOf(name)
	return ok
}

// patterns gives the globs of a workspace's members, or nil for a plain package.
func (m manifest) patterns() []string {
	var listed struct{ Packages []string }
	if project.IsFile(m.dir, pnpmFile) {
		_ = yaml.Unmarshal([]byte(files.Text(filepath.Join(m.dir, pnpmFile))), &listed) // pnpm says what is wrong with it
	} else if json.Unmarshal(m.Workspaces, &listed.Packages) != nil {
		_ = json.Unmarshal(m.Workspaces, &listed) // Yarn's form, or none
	}
	return slices.DeleteFunc(listed.Packages, func(glob string) bool { return files.CheckGlob(glob) != nil })
}

// admits reports whether a workspace's globs take in a folder.
func (m manifest) admits(dir string) bool {
	rel, inside := roots.Rel(m.dir, dir)
	return inside && rel != "." && admitted(m.patterns(), filepath.ToSlash(rel))
}

func admitted(patterns []string, rel string) (taken bool) {
	for _, pattern := range patterns {
		glob, excludes := strings.CutPrefix(pattern, "!")
		if ok, _ := doublestar.Match(cleanGlob(glob), rel); ok && excludes {
			return false
		} else if ok {
			taken = true
		}
	}
	return taken
}

func cleanGlob(glob string) string { return path.Clean(strings.ReplaceAll(glob, `\`, "/")) }

// workspaceOf gives the root of the workspace that a package is a member of, or else the package itself.
func (e *Ecosystem) workspaceOf(m manifest) manifest {
	for _, dir := range upwards(m.dir, e.Roots.Workspace)[1:] {
		if root, _ := readManifest(dir); root.admits(m.dir) {
			return root
		}
	}
	return m
}

// members reads the packages of a workspace.
func (e *Ecosystem) members(root manifest) []manifest {
	patterns := root.patterns()
	if patterns == nil {
		return nil
	}
	var all []manifest
	for _, file := range files.Below(e.Files.Matching(packageFile), root.dir) {
		rel, _ := roots.Rel(root.dir, filepath.Dir(file))
		if rel = filepath.ToSlash(rel); rel != "." && admitted(patterns, rel) && !slices.Contains(strings.Split(rel, "/"), modulesDir) {
			m, _ := readManifest(filepath.Dir(file)) // its own description says that it is broken
			all = append(all, m)
		}
	}
	return all
}

// references gives the folders of the local packages that a package depends on, by their names.
func (e *Ecosystem) references(m manifest) map[string]string {
	found, siblings := map[string]string{}, e.members(e.workspaceOf(m))
	for _, g := range m.groups() {
		for name, version := range g.versions {
			protocol, rel, _ := strings.Cut(version, ":")
			if at := slices.IndexFunc(siblings, func(other manifest) bool { return other.Name == name }); at >= 0 {
				found[name] = siblings[at].dir
			} else if dir := project.From(m.dir, rel); (protocol == "file" || protocol == "link") && roots.Within(e.Roots.Workspace, dir) && isPackage(dir) {
				found[name] = dir
			}
		}
	}
	return found
}
