package code

import (
	"context"
	"slices"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
)

// buildRules is what a language's build decides and its server does not tell.
type buildRules interface {
	// excludes says why a source file is left out of the build under these settings, or "".
	excludes(settings caller.Env, path string) string
	// affected reports whether one of these changes, to files that are no source, changes the build.
	affected(ctx context.Context, s *Service, p project, changes []files.Change) bool
}

// knownRules holds the rules that a language's row can name.
var knownRules = map[string]buildRules{"go": goRules{}}

// exclusion gives a function that says why a file is no part of a project's build, or "" if it is. A
// server says nothing about such a file, which must not pass for "no errors" or "no references".
func (s *Service) exclusion(ctx context.Context, p project) func(path string) string {
	rules := knownRules[p.lang.BuildRules]
	var settings caller.Env
	if toolchain, err := s.backends.Toolchain(ctx, p.lang, p.dir); err == nil && rules != nil {
		settings = s.backends.Settings(ctx, p.lang, toolchain)
	}
	return func(path string) string {
		if p.lang.IsOutside(p.dir, path) {
			return "the build skips its folder"
		}
		if rules != nil && p.lang.IsSource(path) {
			return rules.excludes(settings, path)
		}
		return ""
	}
}

// leftOut names those of a project's files, other than the given ones, that only a constraint keeps
// out of its build.
func (s *Service) leftOut(ctx context.Context, p project, paths []string, but ...string) []string {
	var shown []string
	excluded := s.exclusion(ctx, p)
	for _, path := range paths {
		if !slices.Contains(but, path) && !p.lang.IsOutside(p.dir, path) && excluded(path) != "" {
			shown = append(shown, s.roots.Path(path).Shown)
		}
	}
	return shown
}
