package project

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/roots"
)

// Scope is the part of one project that a call is about. Its paths are absolute.
type Scope struct {
	Ecosystem Ecosystem
	Root      string   // the project's folder
	Path      string   // Root, or a folder or file below it
	Sources   []string // the project's source files in Path, sorted
	Nested    []string // the folders of other projects of this ecosystem below Path
	// File is the project or solution file that the call named, by its path or its name, or the open
	// solution; or "". Path is then its folder.
	File string

	bare     bool // it has no source, and neither has a project below it
	declared bool
}

// Dir is Path, or its folder where it is a file.
func (s Scope) Dir() string {
	if s.IsFile() {
		return filepath.Dir(s.Path)
	}
	return s.Path
}

// IsFile reports whether the scope is one file.
func (s Scope) IsFile() bool { return len(s.Sources) == 1 && s.Sources[0] == s.Path }

// TestFiles lists the sources that hold tests, by their names.
func (s Scope) TestFiles() []string {
	return slices.DeleteFunc(slices.Clone(s.Sources), func(path string) bool { return !s.Ecosystem.IsTest(path) })
}

// projectsOf leaves out stray scripts, which have no project file and no tests, unless they are all
// that there is. One helper script does not make a Go repository a Python project.
func projectsOf(scopes []Scope) []Scope {
	kept := slices.DeleteFunc(slices.Clone(scopes), func(s Scope) bool { return s.bare || s.stray() })
	if len(kept) == 0 {
		return scopes
	}
	return kept
}

func (s Scope) stray() bool { return !s.declared && len(s.TestFiles()) == 0 }

func (s *Service) scopesAt(ctx context.Context, path string) []Scope {
	var all []Scope
	for _, e := range s.Ecosystems {
		all = append(all, s.ScopesOf(ctx, e, path)...)
	}
	return all
}

// ScopesOf finds one ecosystem's scopes in a folder, or the scope of a file, which the caller may reach.
func (h Host) ScopesOf(ctx context.Context, e Ecosystem, path string) []Scope {
	language, top := e.Language(), h.top(ctx, path)
	if IsFile(path) {
		switch {
		case language.IsSource(path):
			return []Scope{h.ScopeOfFile(ctx, e, path)}
		case !language.Concerns(path) && !matches(markersOf(e), path):
			return nil
		}
		scopes := h.ScopesOf(ctx, e, filepath.Dir(path)) // a project file stands for its folder
		for i, scope := range scopes {
			if scope.Path == filepath.Dir(path) {
				scopes[i].File, scopes[i].bare = path, false
			}
		}
		return scopes
	}

	patterns := slices.Concat(language.Sources, markersOf(e))
	sources := files.Below(h.Files.Matching(patterns...), path)
	if len(sources) == 0 && path != h.Roots.Workspace { // ignored, or outside the workspace
		sources = slices.DeleteFunc(slices.Clone(h.Files.Under(path)), func(file string) bool { return !matches(patterns, file) })
	}
	byRoot, byDir := map[string]*Scope{}, map[string]*Scope{}
	for _, file := range sources {
		dir := filepath.Dir(file)
		scope, seen := byDir[dir]
		if !seen && !language.IsOutside(path, file) && !isHidden(path, dir) {
			root, declared := e.Root(dir, top)
			if byRoot[root] == nil && root != "" {
				byRoot[root] = &Scope{Ecosystem: e, Root: root, Path: path, declared: declared}
				if roots.Within(path, root) {
					byRoot[root].Path = root
				}
			}
			scope = byRoot[root]
		}
		if byDir[dir] = scope; scope != nil && language.IsSource(file) {
			scope.Sources = append(scope.Sources, file)
		}
	}
	var scopes []Scope
	dirs := slices.Sorted(maps.Keys(byRoot))
	for _, root := range dirs {
		scope := byRoot[root]
		scope.Nested = files.Below(dirs, scope.Path)
		scope.bare = len(scope.Sources) == 0 && !slices.ContainsFunc(scope.Nested, func(dir string) bool { return len(byRoot[dir].Sources) > 0 })
		if scope.declared || len(scope.Sources) > 0 {
			scopes = append(scopes, *scope)
		}
	}
	return scopes
}

func markersOf(e Ecosystem) []string {
	if m, ok := e.(Marker); ok {
		return m.Markers()
	}
	return nil
}

func matches(patterns []string, path string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := filepath.Match(pattern, filepath.Base(path))
		return ok
	})
}

// ScopeOfFile gives the scope of one file, taken as a source of the ecosystem.
func (h Host) ScopeOfFile(ctx context.Context, e Ecosystem, path string) Scope {
	root, declared := e.Root(filepath.Dir(path), h.top(ctx, path))
	return Scope{Ecosystem: e, Root: cmp.Or(root, filepath.Dir(path)), Path: path, Sources: []string{path}, declared: declared}
}

// top is the allowed directory that holds a path. No project reaches above it.
func (h Host) top(ctx context.Context, path string) string {
	for _, dir := range h.Roots.Allowed(ctx) {
		if roots.Within(dir, path) {
			return dir
		}
	}
	return filepath.Dir(path)
}

func isHidden(top, dir string) bool {
	rel, _ := roots.Rel(top, dir)
	return rel != "." && strings.Contains("/"+filepath.ToSlash(rel), "/.")
}
