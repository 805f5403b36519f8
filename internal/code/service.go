// Package code answers questions about source code by name or by position, and owns the language
// servers that it asks. Before each question a server is told of every change on disk.
package code

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/roots"
)

// Service is the code intelligence of one workspace. Close ends its servers.
type Service struct {
	roots    *roots.Roots
	tree     *files.Tree
	backends *backend.Finder
	mentions mentionIndex
	outlines outlineCache

	mu      sync.Mutex // guards the fields below
	servers map[serverKey]*server
	crashes map[serverKey]crashes
	trees   map[string]*files.Tree // of projects outside the workspace
	closed  bool
}

// New makes the service. It starts nothing.
func New(r *roots.Roots, tree *files.Tree, backends *backend.Finder) *Service {
	return &Service{
		roots: r, tree: tree, backends: backends,
		mentions: mentionIndex{tree: tree, backends: backends},
		servers:  map[serverKey]*server{}, crashes: map[serverKey]crashes{}, trees: map[string]*files.Tree{},
	}
}

// Close stops every language server.
func (s *Service) Close() {
	s.mu.Lock()
	servers, trees := s.servers, s.trees
	s.servers, s.trees, s.closed = map[serverKey]*server{}, map[string]*files.Tree{}, true
	s.mu.Unlock()
	for _, srv := range servers {
		srv.stop()
	}
	for _, tree := range trees {
		tree.Close()
	}
}

// Libraries lists the folders of toolchain and dependency sources for the workspace's languages.
func (s *Service) Libraries(ctx context.Context) []string {
	scratches, _ := roots.Resolve(s.scratches())
	dirs := backend.FilesIn(scratches, "*/"+sourcesDir)
	for _, l := range s.backends.Table().Languages() {
		if s.tree.Count(l.Sources...) == 0 {
			continue
		}
		// Projects differ in their libraries only by having an environment of their own.
		asked := map[string]bool{}
		for _, dir := range append([]string{s.roots.Workspace}, s.rootDirs(l)...) {
			if toolchain, err := s.backends.Toolchain(ctx, l, dir); err == nil && !asked[toolchain] {
				asked[toolchain] = true
				dirs = append(dirs, s.backends.Libraries(ctx, l, dir)...)
			}
		}
		if row, found, err := s.serverFor(ctx, project{l, s.roots.Workspace}); err == nil && row.OwnSources {
			dirs = append(dirs, packageDir(found.Path)...)
		}
	}
	return dirs
}

// packageDir gives the folder of the package that a program on PATH is a link into, if it is one.
func packageDir(program string) []string {
	resolved, err := filepath.EvalSymlinks(program)
	for dir := filepath.Dir(resolved); err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if filepath.Base(filepath.Dir(dir)) == "node_modules" {
			return []string{dir}
		}
	}
	return nil
}

// rootDirs lists the folders in the workspace that hold a root file of the language.
func (s *Service) rootDirs(l *backend.Language) []string {
	var dirs []string
	for _, file := range s.tree.Matching(l.Roots...) {
		dirs = append(dirs, filepath.Dir(file))
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// treeOf gives the index that covers a project's folder.
func (s *Service) treeOf(dir string) *files.Tree {
	if roots.Within(s.roots.Workspace, dir) {
		return s.tree
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.trees[dir] == nil {
		s.trees[dir] = files.NewTree(dir)
	}
	return s.trees[dir]
}
