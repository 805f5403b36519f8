package backend

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/roots"
)

// Need is one program that a language's tools use, and whether it is there.
type Need struct {
	Name    string
	Path    string // where it was found
	Version string // the pinned version, if it is that copy that was found
	Err     error  // why it cannot be used
}

// Survey finds a language's toolchain and then each of its back ends, for the project in dir.
func (f *Finder) Survey(ctx context.Context, l *Language, dir string) []Need {
	path, err := f.Toolchain(ctx, l, dir)
	needs := []Need{{Name: l.Toolchain.Names[0], Path: path, Err: err}}
	for _, name := range l.Needs {
		found, err := f.Find(ctx, name, dir)
		need := Need{Name: name, Path: cmp.Or(found.Library, found.Path), Err: err}
		if err == nil && roots.Within(f.pinned(name), need.Path) {
			need.Version = f.Table().Program[name].Version
		}
		needs = append(needs, need)
	}
	return needs
}

// Named gives the languages with these names, in any letter case.
func (t *Table) Named(names []string) ([]*Language, error) {
	var list []*Language
	for _, name := range names {
		l := t.Language[strings.ToLower(name)]
		if l == nil {
			return nil, fmt.Errorf("there is no language %.60q. The languages are: %s", name, strings.Join(slices.Sorted(maps.Keys(t.Language)), ", "))
		}
		if !slices.Contains(list, l) {
			list = append(list, l)
		}
	}
	return list, nil
}
