package project

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/roots"
)

// describe gives a scope's projects, with absolute paths. What cannot be read is still listed.
func (s *Service) describe(ctx context.Context, scope Scope) []Project {
	var list []Project
	var err error
	if d, ok := scope.Ecosystem.(Describer); ok {
		list, err = d.Describe(ctx, scope)
	}
	if list = slices.Clone(list); len(list) == 0 {
		list = []Project{{Name: filepath.Base(scope.Root), Path: scope.Root, Kind: KindLibrary}}
	}
	if err != nil {
		list[0].Partial = err.Error()
	}
	for i := range list {
		list[i].Language = scope.Ecosystem.Language().Name
	}
	return list
}

func (s *Service) describeAll(ctx context.Context, scopes []Scope) []Project {
	var all []Project
	seen := map[[3]string]bool{}
	for _, scope := range scopes {
		for _, p := range within(scope, s.describe(ctx, scope)) {
			if key := [3]string{p.Name, p.location(), string(p.Kind)}; !seen[key] {
				seen[key], all = true, append(all, p)
			}
		}
	}
	return all
}

// within keeps those of a whole project tree's descriptions that a scope is about.
func within(scope Scope, all []Project) []Project {
	keep := func(fits func(Project) bool) []Project {
		return slices.DeleteFunc(slices.Clone(all), func(p Project) bool { return !fits(p) })
	}
	if named := keep(func(p Project) bool { return scope.File != "" && p.File == scope.File }); len(named) > 0 {
		wanted := []string{scope.File}
		for i := 0; i < len(wanted); i++ { // a member may be a solution itself
			for _, p := range keep(func(p Project) bool { return p.location() == wanted[i] }) {
				wanted = append(wanted, slices.DeleteFunc(slices.Clone(p.Members), func(m string) bool { return slices.Contains(wanted, m) })...)
			}
		}
		return keep(func(p Project) bool { return slices.Contains(wanted, p.location()) })
	}
	if below := keep(func(p Project) bool { return roots.Within(scope.Path, p.Path) }); scope.Path != scope.Root && len(below) > 0 {
		return below
	}
	if around := innermost(all, scope.Path); scope.Path != scope.Root && len(around) > 0 {
		return around
	}
	return all
}

// innermost gives the projects in the deepest folder that holds a path.
func innermost(all []Project, path string) []Project {
	var found []Project
	for _, p := range all {
		switch {
		case !roots.Within(p.Path, path):
		case found == nil || len(p.Path) > len(found[0].Path):
			found = []Project{p}
		case p.Path == found[0].Path:
			found = append(found, p)
		}
	}
	return found
}

// Projects describes what a name stands for, with paths as answers print them.
func (s *Service) Projects(ctx context.Context, name string) ([]Project, error) {
	scopes, err := s.scopes(ctx, name)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(scopes, func(scope Scope) bool { return scope.declared }) {
		scopes = slices.DeleteFunc(scopes, Scope.stray)
	}
	return s.shownProjects(s.describeAll(ctx, scopes)), nil
}

func (s *Service) shownProjects(list []Project) []Project {
	shown := func(paths []string) (all []string) {
		for _, path := range paths {
			all = append(all, s.Shown(path))
		}
		return all
	}
	for i, p := range list {
		if p.File != "" {
			p.File = s.Shown(p.File)
		}
		p.Path, p.Members, p.References = s.Shown(p.Path), shown(p.Members), shown(p.References)
		list[i] = p
	}
	return list
}

// ListTests lists the tests that a name stands for, and says which of them cannot be seen without a run.
func (s *Service) ListTests(ctx context.Context, name string) (tests []Test, partial []string, err error) {
	scopes, err := s.scopes(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	tests = []Test{}
	for _, scope := range projectsOf(scopes) {
		found, gap, err := []Test(nil), "its tests are known only once they run", error(nil)
		if lister, ok := scope.Ecosystem.(TestLister); ok {
			found, gap, err = lister.ListTests(ctx, scope)
		}
		if err != nil {
			gap = err.Error()
		}
		if gap = scope.Ecosystem.Language().Title + ": " + gap; !strings.HasSuffix(gap, ": ") && !slices.Contains(partial, gap) {
			partial = append(partial, gap)
		}
		tests = append(tests, found...)
	}
	slices.SortStableFunc(tests, func(a, b Test) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line)) })
	return tests, partial, ctx.Err()
}

// TasksOf is Tasks for the projects that a name stands for.
func (s *Service) TasksOf(ctx context.Context, name string) ([]Task, error) {
	scopes, err := s.scopes(ctx, name)
	if err != nil {
		return nil, err
	}
	return tasksOf(ctx, scopes)
}
