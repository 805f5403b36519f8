// Package rust builds, tests and launches Rust with Cargo.
package rust

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/tomldoc"
	"github.com/vise-ide/vise/internal/roots"
)

const manifestFile = "Cargo.toml"

// Ecosystem is Rust. A scope is a Cargo workspace, or a package that is in none.
type Ecosystem struct{ project.Host }

// Language gives Rust's row.
func (e *Ecosystem) Language() *backend.Language { return e.Backends.Table().Language["rust"] }

// Markers finds the root of a workspace, which may have no source.
func (e *Ecosystem) Markers() []string { return []string{manifestFile} }

// Root gives the workspace around the nearest package. Vendored crates and build output are in no project.
func (e *Ecosystem) Root(dir, top string) (string, bool) {
	for at, below := dir, ""; roots.Within(top, at) && at != below; at, below = filepath.Dir(at), at {
		if at != top && (project.IsFile(at, ".cargo-checksum.json") || project.IsFile(at, "CACHEDIR.TAG")) {
			return "", false
		}
		if project.IsFile(at, manifestFile) {
			return e.Language().JoinedDir(at, top), true
		}
	}
	return top, false
}

// IsTest reports whether a file holds only tests.
func (e *Ecosystem) IsTest(path string) bool {
	return filepath.Base(path) == "tests.rs" || filepath.Base(filepath.Dir(path)) == "tests" && project.IsFile(path, "..", "..", manifestFile)
}

func (e *Ecosystem) cargo(ctx context.Context, dir string, args ...string) (proc.Spec, error) {
	cargo, err := e.Backends.Toolchain(ctx, e.Language(), dir)
	env := e.Language().Toolchain.Environ(caller.From(ctx).Env, cargo).With("CARGO_TERM_COLOR=never")
	return proc.Spec{Command: append([]string{cargo}, args...), Dir: dir, Env: env}, err
}

type target struct {
	Name string
	Kind []string
	Path string `json:"src_path"`
}

// flags gives the options that select the target alone.
func (t target) flags() []string {
	if slices.Contains([]string{"bin", "test", "example", "bench"}, t.Kind[0]) {
		return []string{"--" + t.Kind[0] + "=" + t.Name}
	}
	return []string{"--lib"}
}

type crate struct {
	Name, Version, Edition string
	Manifest               string `json:"manifest_path"`
	DefaultRun             string `json:"default_run"`
	Targets                []target
	Dependencies           []dependency
}

type dependency struct{ Name, Req, Kind, Path, Rename string }

func (c crate) dir() string { return filepath.Dir(c.Manifest) }

// crates asks Cargo for the packages of the workspace at root. That writes nothing, and asks no registry.
func (e *Ecosystem) crates(ctx context.Context, root string) ([]crate, error) {
	if !project.IsFile(root, manifestFile) {
		return nil, nil
	}
	var metadata struct{ Packages []crate }
	spec, err := e.cargo(ctx, root, "metadata", "--no-deps", "--offline", "--format-version=1")
	if err != nil {
		return nil, err
	}
	out, err := proc.Output(ctx, spec)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal([]byte(out), &metadata)
	return metadata.Packages, err
}

// cratesIn gives the packages in a scope, or else the one around it.
func cratesIn(all []crate, path string) []crate {
	found := slices.DeleteFunc(slices.Clone(all), func(c crate) bool { return !roots.Within(path, c.dir()) })
	for _, c := range all {
		if roots.Within(c.dir(), path) && (len(found) == 0 || !roots.Within(path, found[0].dir()) && len(c.Manifest) > len(found[0].Manifest)) {
			found = []crate{c}
		}
	}
	return found
}

// selection gives the options that select a scope's packages, in a profile.
func selection(scope project.Scope, all []crate, profile string) []string {
	options := []string{"--workspace"}
	if scope.Path != scope.Root {
		options = nil
		for _, c := range cratesIn(all, scope.Path) {
			options = append(options, "--package="+c.Name)
		}
	}
	if profile != "" && profile != "debug" {
		options = append(options, "--profile="+profile)
	}
	return options
}

type manifest struct {
	Workspace *struct{ Members, Exclude []string }
	Package   struct{ Name string }
	Profile   map[string]any
}

// Describe lists a workspace's packages. Its configurations are Cargo's profiles.
func (e *Ecosystem) Describe(ctx context.Context, scope project.Scope) ([]project.Project, error) {
	file := filepath.Join(scope.Root, manifestFile)
	if !project.IsFile(file) {
		return nil, nil
	}
	var root manifest
	var lock struct {
		Package []struct{ Name, Version string }
	}
	_ = tomldoc.Read(file, &root) // Cargo words the error better
	_ = tomldoc.Read(filepath.Join(scope.Root, "Cargo.lock"), &lock)
	profiles := []string{"debug", "release"}
	for _, name := range slices.Sorted(maps.Keys(root.Profile)) {
		if name != "dev" && name != "release" {
			profiles = append(profiles, name)
		}
	}
	crates, err := e.crates(ctx, scope.Root)
	solution := project.Project{Name: filepath.Base(scope.Root), Path: scope.Root, File: file, Kind: project.KindSolution, Configurations: profiles}
	var all []project.Project
	for _, c := range crates {
		p := project.Project{Name: c.Name, Path: c.dir(), File: c.Manifest, Kind: project.KindLibrary, Configurations: profiles}
		if p.Properties = map[string]string{"version": c.Version, "edition": c.Edition}; slices.ContainsFunc(c.Targets, func(t target) bool { return t.Kind[0] == "bin" }) {
			p.Kind = project.KindProgram
		}
		for _, d := range c.Dependencies {
			if used := filepath.Join(d.Path, manifestFile); d.Path != "" {
				p.References = append(slices.DeleteFunc(p.References, func(known string) bool { return known == used }), used)
				continue
			}
			var locked []string
			for _, k := range lock.Package {
				if k.Name == d.Name && k.Version != strings.TrimPrefix(d.Req, "^") {
					locked = append(locked, k.Version)
				}
			}
			p.Packages = append(p.Packages, project.Package{Name: d.Name, Version: strings.TrimPrefix(d.Req, "^"), Installed: strings.Join(locked, " or "), Group: d.Kind})
		}
		all, solution.Members = append(all, p), append(solution.Members, c.Manifest)
	}
	if root.Workspace != nil || err != nil {
		all = slices.Insert(all, 0, solution)
	}
	return all, err
}

// one gives the package that a change to a scope is for.
func (e *Ecosystem) one(ctx context.Context, scope project.Scope) (crate, error) {
	all, err := e.crates(ctx, scope.Root)
	var names []string
	all = cratesIn(all, scope.Path)
	for _, c := range all {
		if names = append(names, c.Name); c.dir() == scope.Path || len(all) == 1 {
			return c, nil
		}
	}
	switch {
	case err != nil:
		return crate{}, err
	case names == nil:
		return crate{}, fmt.Errorf("there is no package in %s. `project_edit action=add_project` makes one", e.Shown(scope.Dir()))
	}
	return crate{}, fmt.Errorf("there are %d packages to choose from. Repeat with one as project: %s", len(names), strings.Join(names, ", "))
}
