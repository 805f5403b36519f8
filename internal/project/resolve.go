package project

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// scopes finds what a call's project argument names: every project in a folder or solution, or the
// part of one that a folder or file is. No name means the open solution, or else the workspace.
func (s *Service) scopes(ctx context.Context, name string) ([]Scope, error) {
	scopes, _, err := s.resolve(ctx, name)
	return scopes, err
}

// resolve is scopes, and also gives the absolute path that the name stands for.
func (s *Service) resolve(ctx context.Context, name string) ([]Scope, string, error) {
	if name = strings.TrimSpace(name); name == "..." || strings.HasSuffix(filepath.ToSlash(name), "/...") {
		name = cmp.Or(strings.TrimSuffix(name, "..."), ".") // as Go writes a folder and all below it
	}
	path, err := s.Roots.Own(ctx, cmp.Or(name, s.Solution(ctx), "."))
	if err != nil {
		return nil, "", err
	}
	if _, err := os.Stat(path.Abs); err != nil {
		switch p, found, err := s.named(ctx, name); {
		case err != nil:
			return nil, "", err
		case found:
			path = s.Roots.Path(p.location())
		case name == "":
			return nil, "", fmt.Errorf("the open solution %s no longer exists. `configure setting=close` closes it", path.Shown)
		case strings.Contains(name, "::") || strings.Contains(name, "#"):
			return nil, "", fmt.Errorf("%s is no folder or file. Give a test's name as filter, or to the debugger as test", path.Shown)
		default:
			return nil, "", fmt.Errorf("there is no folder or file %s, and no project of that name%s", path.Shown, s.projectsHint(ctx))
		}
	}
	found := s.scopesAt(ctx, path.Abs)
	if len(found) == 0 {
		where := path.Shown
		if path.Abs == s.Roots.Workspace {
			where = "the workspace"
		}
		return nil, "", fmt.Errorf("there is no code in %s that Vise can build or test%s", where, s.projectsHint(ctx))
	}
	return s.declaredBy(ctx, found, path.Abs), path.Abs, nil
}

// declaredBy narrows the scopes in a project file's folder to that project, and the members of a solution.
func (s *Service) declaredBy(ctx context.Context, scopes []Scope, file string) []Scope {
	if len(scopes) == 1 {
		return scopes
	}
	var kept []Scope
	for _, scope := range scopes {
		if scope.File != file {
			continue
		}
		described := s.describe(ctx, scope)
		at := slices.IndexFunc(described, func(p Project) bool { return p.File == file })
		if at < 0 { // a settings file stands for its whole folder
			return scopes
		}
		kept = append(kept, scope)
		for _, other := range only(scope.Ecosystem, scopes) {
			if other.Root != scope.Root && slices.ContainsFunc(described[at].Members, other.holds) {
				kept = append(kept, other)
			}
		}
	}
	if kept == nil {
		return scopes
	}
	return kept
}

// holds reports whether a path is in the scope's project, and not in one nested in it.
func (s Scope) holds(path string) bool {
	return roots.Within(s.Root, path) && !slices.ContainsFunc(s.Nested, func(dir string) bool { return roots.Within(dir, path) })
}

// location is how other projects and calls refer to it.
func (p Project) location() string { return cmp.Or(p.File, p.Path) }

// named finds a project of the workspace by its name, or by the last part of one such as a module path.
func (s *Service) named(ctx context.Context, name string) (Project, bool, error) {
	if name == "" {
		return Project{}, false, nil
	}
	all := s.describeAll(ctx, s.scopesAt(ctx, s.Roots.Workspace))
	for _, fits := range []func(Project) bool{
		func(p Project) bool { return p.Name == name && p.Kind != KindSolution }, // a solution often has its main project's name
		func(p Project) bool { return strings.EqualFold(p.Name, name) && p.Kind != KindSolution },
		func(p Project) bool { return strings.EqualFold(p.Name, name) },
		func(p Project) bool { return strings.HasSuffix(p.Name, "/"+name) },
	} {
		var places []string
		for _, p := range all {
			if fits(p) {
				places = append(places, s.Shown(p.location()))
			}
		}
		if places = distinct(places); len(places) == 1 {
			return all[slices.IndexFunc(all, fits)], true, nil
		} else if len(places) > 1 {
			return Project{}, false, fmt.Errorf("%d projects are named %s. Repeat with one of: %s", len(places), name, text.Some(places, 20))
		}
	}
	return Project{}, false, nil
}

func (s *Service) projectsHint(ctx context.Context) string {
	var names []string
	for _, scope := range projectsOf(s.scopesAt(ctx, s.Roots.Workspace)) {
		for _, p := range s.describe(ctx, scope) {
			names = append(names, fmt.Sprintf("%s (%s)", s.Shown(p.Path), scope.Ecosystem.Language().Title))
		}
	}
	if names == nil {
		return ""
	}
	return ". The projects are: " + text.Some(slices.Compact(names), 20)
}

// one picks the scope that a change is for: the only one, or the only one at the path that was named.
func (s *Service) one(ctx context.Context, scopes []Scope, named string) (Scope, error) {
	at := func(scope Scope) bool { return scope.File == named || scope.Path == named }
	for _, fits := range []func(Scope) bool{
		func(Scope) bool { return true },
		func(scope Scope) bool { return scope.declared },
		at,
		func(scope Scope) bool { return at(scope) && scope.declared },
		func(scope Scope) bool { return at(scope) && scope.declared && !scope.bare },
	} {
		if left := slices.DeleteFunc(slices.Clone(scopes), func(scope Scope) bool { return !fits(scope) }); len(left) == 1 {
			return left[0], nil
		}
	}
	var places []string
	for _, p := range s.describeAll(ctx, scopes) {
		places = append(places, s.Shown(p.location()))
	}
	return Scope{}, fmt.Errorf("there are %s to choose from. Repeat with one as project: %s", text.Count(len(places), "project"), text.Some(places, 20))
}
