package project

import (
	"context"
	"slices"
)

// affected finds the projects that hold some changed files, and all that use those, directly or not.
func (s *Service) affected(ctx context.Context, changed []string) []Scope {
	scopes := projectsOf(s.scopesAt(ctx, s.Roots.Workspace))
	described := make([][]Project, len(scopes))
	for i, scope := range scopes {
		described[i] = s.describe(ctx, scope)
	}
	all := slices.Concat(described...)
	var direct []Project
	for _, file := range changed {
		direct = append(direct, s.owners(all, file)...)
	}
	hit := reached(all, direct)
	var found []Scope
	for i, scope := range scopes {
		var dirs []string
		whole := true
		for _, p := range described[i] {
			if p.Kind != KindSolution && hit[p.location()] {
				dirs = append(dirs, p.Path)
			} else if p.Kind != KindSolution {
				whole = false
			}
		}
		switch {
		case len(dirs) == 0:
		case whole || slices.Contains(dirs, scope.Path):
			found = append(found, scope)
		default: // of a solution that is built as one, only some projects
			for _, dir := range distinct(dirs) {
				found = append(found, slices.DeleteFunc(s.ScopesOf(ctx, scope.Ecosystem, dir), func(part Scope) bool { return part.Root != scope.Root })...)
			}
		}
	}
	return found
}

// owners gives the projects that a file is a part of. One in no language, such as test data, is a
// part of whichever are nearest.
func (s *Service) owners(all []Project, file string) []Project {
	var languages []string
	for _, e := range s.Ecosystems {
		if e.Language().Concerns(file) || matches(markersOf(e), file) {
			languages = append(languages, e.Language().Name)
		}
	}
	nearest := innermost(slices.DeleteFunc(slices.Clone(all), func(p Project) bool {
		return languages != nil && !slices.Contains(languages, p.Language)
	}), file)
	if slices.ContainsFunc(nearest, func(p Project) bool { return p.Kind != KindSolution }) {
		// A solution's own files and shared settings concern every member; a project's code beside them does not.
		return slices.DeleteFunc(nearest, func(p Project) bool { return p.Kind == KindSolution && p.File != file })
	}
	return nearest
}

// reached gives the locations of some projects, of the members of those that are solutions, and of
// every project that uses one of them.
func reached(all, queue []Project) map[string]bool {
	next := map[string][]Project{}
	for _, p := range all {
		for _, used := range p.References {
			next[used] = append(next[used], p)
		}
	}
	hit := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		for _, member := range all {
			if slices.Contains(p.Members, member.location()) && !hit[member.location()] {
				queue = append(queue, member)
			}
		}
		if !hit[p.location()] {
			hit[p.location()], queue = true, append(queue, next[p.location()]...)
		}
	}
	return hit
}
