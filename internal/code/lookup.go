package code

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// A declaration is a symbol with what is around it.
type declaration struct {
	*Symbol
	file     *files.File
	lang     *backend.Language
	siblings []*Symbol // all the symbols of the file
}

// lookUp finds a symbol by name in the whole workspace. A name such as "Car.go" is a missing file,
// unless another language declares it.
func (s *Service) lookUp(ctx context.Context, t text.Target) (Spot, error) {
	_, declaring, err := s.mentions.find(ctx, lastPart(t.Symbol))
	if err != nil {
		return Spot{}, err
	}
	l := s.backends.Table().LanguageOf(t.Raw)
	if l == nil {
		return s.lookUpIn(ctx, t, declaring)
	}
	if declaring = slices.DeleteFunc(declaring, l.IsSource); len(declaring) > 0 {
		if spot, err := s.lookUpIn(ctx, t, declaring); err == nil {
			return spot, nil
		}
	}
	return Spot{}, s.Missing(s.roots.Path(filepath.Join(s.roots.Workspace, t.Raw)))
}

// lookUpIn finds a symbol by name in the given files.
func (s *Service) lookUpIn(ctx context.Context, t text.Target, paths []string) (Spot, error) {
	parts := strings.Split(t.Symbol, ".")
	var holders []*files.File
	for _, path := range paths {
		f, err := loadOnce(ctx, s.roots.Path(path))
		if err != nil && len(paths) == 1 {
			return Spot{}, err
		}
		lacks := func(part string) bool { return !strings.Contains(f.Abs, part) && !strings.Contains(f.Text, part) }
		if err == nil && (len(paths) == 1 && !t.Bare() || !slices.ContainsFunc(parts, lacks)) {
			holders = append(holders, f)
		}
		if len(holders) > limits.SymbolFiles {
			return Spot{}, fmt.Errorf("more than %d files could declare %s. Name its type (Type.%[3]s), or its file or folder (path#%[3]s)",
				limits.SymbolFiles, t.Symbol, lastPart(t.Symbol))
		}
	}
	all, err := s.declarations(ctx, holders)
	if err != nil {
		return Spot{}, err
	}
	if t.Kind != "" {
		named := matching(all, t.Symbol, t.Line)
		// Narrowing comes first, so that a method is found beside a function of the same name.
		all = ofKind(slices.DeleteFunc(all, func(d declaration) bool { return len(matching([]declaration{d}, t.Symbol, t.Line)) == 0 }), Kind(t.Kind))
		if len(all) == 0 && len(named) > 0 {
			return Spot{}, fmt.Errorf("%s is no %s: it is the %s at %s", t.Symbol, t.Kind, named[0].Kind, named[0].file.Place(named[0].NamePos))
		}
	}
	found := matching(all, t.Symbol, t.Line)
	if t.Line == 0 {
		found = withoutPrototypes(found, all)
	}
	switch len(found) {
	case 0:
		return Spot{}, s.noSymbol(ctx, t, all)
	case 1:
		return found[0].spot()
	default:
		return Spot{}, ambiguous(t, found)
	}
}

func (s *Service) declarations(ctx context.Context, sources []*files.File) ([]declaration, error) {
	var all []declaration
	for _, f := range sources {
		outline, err := s.Outline(ctx, f)
		if err != nil {
			return all, err
		}
		symbols, l := Flatten(outline), s.backends.Table().LanguageOf(f.Abs)
		for _, sym := range symbols {
			all = append(all, declaration{sym, f, l, symbols})
		}
	}
	return all, nil
}

// matching keeps the declarations that a name means. One that it names in full, with or without
// its package, goes before a member of which it names only the end.
func matching(all []declaration, name string, line int) []declaration {
	var whole, tails []declaration
	for _, d := range all {
		if d.Kind == extension || line != 0 && (line < d.Range.Start.Line || line > d.Range.End.Line) {
			continue
		}
		if d.Name == name || hasTail(name, d.Name) && d.isIn(name[:len(name)-len(d.Name)-1]) {
			whole = append(whole, d)
		} else if hasTail(d.Name, name) {
			tails = append(tails, d)
		}
	}
	if len(whole) > 0 {
		return whole
	}
	return tails
}

// hasTail reports whether a dotted name ends in another, shorter one.
func hasTail(name, tail string) bool {
	rest, ok := strings.CutSuffix(name, tail)
	return ok && strings.HasSuffix(rest, ".")
}

// isIn reports whether a dotted name could stand for the declaration's package or module.
func (d declaration) isIn(scope string) bool {
	dotted := strings.ReplaceAll(filepath.ToSlash(d.file.Abs), "/", ".")
	module := strings.TrimSuffix(dotted, filepath.Ext(d.file.Abs))
	folder := strings.TrimSuffix(dotted, "."+filepath.Base(d.file.Abs))
	if d.Scope == scope || hasTail(d.Scope, scope) {
		return true
	}
	if d.lang.Syntax.Namespace == "" {
		return hasTail(module, scope) || hasTail(folder, scope)
	}
	declared := compiled(d.lang.Syntax.Namespace).FindStringSubmatch(d.file.Text)
	return declared != nil && (declared[1] == scope || hasTail(declared[1], scope)) || hasTail(folder, scope)
}

func (d declaration) spot() (Spot, error) {
	if !strings.Contains(d.file.Line(d.NamePos.Line), d.Word()) {
		return Spot{}, fmt.Errorf("the language server counts the lines of %s differently, perhaps because of a stray carriage return. Name lines in place of the symbol", d.file.Shown)
	}
	head := headAbove(d.file.Doc, d.lang.Syntax, d.Symbol)
	return Spot{
		File: d.file, First: head.First(), Last: min(d.Range.End.Line, d.file.Lines()), Pos: d.NamePos,
		Symbol: d.Symbol, Head: head, Syntax: d.lang.Syntax, of: d,
	}, nil
}

// load reads those of the files that can be read.
func (s *Service) load(paths []string) []*files.File {
	var loaded []*files.File
	for _, path := range paths {
		if f, err := files.Load(s.roots.Path(path)); err == nil {
			loaded = append(loaded, f)
		}
	}
	return loaded
}
