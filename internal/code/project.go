package code

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/roots"
)

// A project is what one language server looks after.
type project struct {
	lang *backend.Language
	dir  string
}

// projectOf gives the project of a file. A library's file is seen through the workspace's first.
func (s *Service) projectOf(ctx context.Context, l *backend.Language, path string) project {
	top := s.roots.Workspace
	if !roots.Within(top, path) {
		allowed := s.roots.Allowed(ctx)
		at := slices.IndexFunc(allowed, func(dir string) bool { return roots.Within(dir, path) })
		if at < 0 {
			if sources := s.tree.Matching(l.Sources...); len(sources) > 0 {
				return s.projectOf(ctx, l, sources[0])
			}
			return project{l, top}
		}
		top = allowed[at]
	}
	if l.OneServer {
		return project{l, top}
	}
	dir := l.ProjectDir(filepath.Dir(path), top)
	if l.FolderIsProject && !hasRootAbove(l, dir) {
		return project{l, filepath.Dir(path)}
	}
	dir = l.JoinedDir(dir, top)
	for above := dir; l.Members != "" && roots.Within(top, above); above = filepath.Dir(above) {
		if slices.Contains(foldersIn(filepath.Join(above, l.Roots[0]), l.Members), dir) {
			return project{l, above}
		}
		if above == top {
			break
		}
	}
	return project{l, dir}
}

// hasRootAbove also looks above the workspace, which may be one folder of a larger project.
func hasRootAbove(l *backend.Language, dir string) bool {
	_, found := roots.Nearest(dir, l.IsRoot)
	return found
}

// foldersIn gives the folders that a pattern finds in a root file.
func foldersIn(rootFile, pattern string) []string {
	var dirs []string
	for _, match := range compiled(pattern).FindAllStringSubmatch(files.Text(rootFile), -1) {
		dir := filepath.FromSlash(match[1])
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(filepath.Dir(rootFile), dir)
		}
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dirs = append(dirs, resolved)
		}
	}
	return dirs
}

// linked gives the folders of the other projects that a project uses.
func (p project) linked() []string {
	if p.lang.Links == "" {
		return nil
	}
	members := foldersIn(filepath.Join(p.dir, p.lang.Roots[0]), p.lang.Members)
	dirs := slices.Clone(members)
	for _, dir := range append(members, p.dir) {
		for _, name := range p.lang.Roots {
			dirs = append(dirs, foldersIn(filepath.Join(dir, name), p.lang.Links)...)
		}
	}
	return dirs
}

// users lists the other projects of the workspace that link to a file's project.
func (s *Service) users(ctx context.Context, l *backend.Language, path string) []project {
	own := s.projectOf(ctx, l, path)
	var found []project
	for _, dir := range s.rootDirs(l) {
		p := s.projectOf(ctx, l, filepath.Join(dir, l.Roots[0]))
		if p == own || slices.Contains(found, p) {
			continue
		}
		if slices.ContainsFunc(p.linked(), func(used string) bool { return roots.Within(own.dir, used) && roots.Within(used, path) }) {
			found = append(found, p)
		}
	}
	return found
}

// group sorts files by project, in the order in which each project first appears.
func (s *Service) group(ctx context.Context, l *backend.Language, paths []string) ([]project, map[project][]string) {
	var order []project
	byProject, byDir := map[project][]string{}, map[string]project{}
	for _, path := range paths {
		p, ok := byDir[filepath.Dir(path)]
		if !ok {
			p = s.projectOf(ctx, l, path)
			byDir[filepath.Dir(path)] = p
		}
		if byProject[p] == nil {
			order = append(order, p)
		}
		byProject[p] = append(byProject[p], path)
	}
	return order, byProject
}
