package files

import (
	"fmt"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/roots"
)

// Glob keeps the paths that match a pattern, relative to dir or to the workspace. A pattern with no
// slash matches base names, and one that starts with "!" keeps those that do not match.
func Glob(r *roots.Roots, dir string, paths []string, pattern string) ([]string, error) {
	if err := CheckGlob(pattern); err != nil {
		return nil, err
	}
	pattern, negated := strings.CutPrefix(pattern, "!")
	pattern = strings.ReplaceAll(pattern, `\`, "/")
	anchored := strings.Contains(pattern, "/")
	if pattern = strings.TrimPrefix(pattern, "./"); !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("the glob %q is not valid: a bracket or brace is not closed", pattern)
	}
	return slices.DeleteFunc(slices.Clone(paths), func(abs string) bool {
		names := []string{path.Base(filepath.ToSlash(abs))}
		if anchored {
			below, _ := roots.Rel(dir, abs)
			names = []string{r.Path(abs).Shown, filepath.ToSlash(below), filepath.ToSlash(abs)}
		}
		return negated == slices.ContainsFunc(names, func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) })
	}), nil
}

// IsGlob reports whether a name has a glob's special characters.
func IsGlob(name string) bool { return strings.ContainsAny(name, "*?[{") }

// Named gives, as answers show them, the paths that hold the query in any letter case, or match it as
// a glob. Brackets can be part of a name.
func Named(r *roots.Roots, dir string, paths []string, query string) (shown []string, err error) {
	var globbed []string
	if IsGlob(query) {
		globbed, err = Glob(r, dir, paths, query)
	}
	part := strings.ToLower(strings.ReplaceAll(query, `\`, "/"))
	shown = []string{}
	for _, abs := range paths {
		_, matched := slices.BinarySearch(globbed, abs)
		if name := r.Path(abs).Shown; matched || strings.Contains(strings.ToLower(name), part) {
			shown, err = append(shown, name), nil
		}
	}
	return shown, err
}

// CheckGlob refuses a pattern that could take very long, since matching tries each choice of its braces. However
// they are arranged, they give the most choices when each pair has as many commas as the others.
func CheckGlob(pattern string) error {
	pairs, commas := float64(max(strings.Count(pattern, "{"), 1)), float64(strings.Count(pattern, ","))
	if len(pattern) > limits.GlobSize || math.Pow(1+commas/pairs, pairs) > limits.GlobChoices {
		return fmt.Errorf("the glob is past the limit of %d bytes, or of %d patterns that its braces could stand for", limits.GlobSize, limits.GlobChoices)
	}
	return nil
}
