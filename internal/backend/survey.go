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
	// Optional says what it adds, if the language can do without it.
	Optional string
}

// Survey finds a language's toolchain and then each of its back ends, for the project in dir.
func (f *Finder) Survey(ctx context.Context, l *Language, dir string) []Need {
	var needs []Need
	if len(l.Toolchain.Names) > 0 {
		path, err := f.Toolchain(ctx, l, dir)
		needs = append(needs, Need{Name: l.Toolchain.Names[0], Path: path, Err: err})
	}
	for _, name := range f.Table().ProgramsOf(l) {
		if other, ok := f.standIn(ctx, name, dir); ok {
			needs = append(needs, other)
			continue
		}
		found, err := f.Find(ctx, name, dir)
		p, need := f.Table().ProgramNamed(name), Need{Name: name, Path: cmp.Or(found.Built, found.Library, found.Path), Err: err}
		if err == nil && slices.ContainsFunc(f.pinnedPrefixes(name), func(prefix string) bool { return roots.Within(prefix, need.Path) }) {
			need.Version = p.Version
		}
		if !slices.Contains(l.Needs, name) {
			need.Optional = p.Purpose
		}
		needs = append(needs, need)
	}
	return needs
}

// standIn finds a program of the user's that is used in place of the named one.
func (f *Finder) standIn(ctx context.Context, name, dir string) (Need, bool) {
	for _, other := range slices.Sorted(maps.Keys(f.Table().Program)) {
		if f.Table().Program[other].InsteadOf == name {
			if found, err := f.Find(ctx, other, dir); err == nil {
				return Need{Name: other, Path: found.Path}, true
			}
		}
	}
	return Need{}, false
}

// ProgramsOf lists the programs that a language needs, and then its optional ones.
func (t *Table) ProgramsOf(l *Language) []string {
	names := slices.Clone(l.Needs)
	for _, name := range slices.Sorted(maps.Keys(t.Program)) {
		if slices.Contains(t.Program[name].OptionalFor, l.Name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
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
