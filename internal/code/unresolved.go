package code

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/lsp"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/text"
)

// unresolved finds the uses of the query's word that could mean its symbol, but which the server
// cannot tie to any: a member of an untyped value, a name in code that it takes for unreachable, or
// one that an error hides. Without them the references would seem whole.
func (q *query) unresolved(ctx context.Context, p project, found []lsp.Location) ([]lsp.Location, error) {
	candidates, err := q.otherUses(ctx, p, found)
	if len(candidates) == 0 {
		return nil, err
	}
	if !q.lang.Dynamic {
		c := q.newCheck(false)
		c.run(ctx, q.lang, []string{candidates[0].Path})
		if len(problems.AtLeast(c.problems(ctx, func(string) bool { return true }), problems.Error)) == 0 {
			return nil, errors.Join(c.failures...) // where all compiles, every name is resolved
		}
	}
	if extra := len(candidates) - limits.CheckedFiles; extra > 0 {
		q.gaps = append(q.gaps, fmt.Sprintf("%s of the name not looked into", text.Count(extra, "other use")))
		candidates = candidates[:limits.CheckedFiles]
	}
	var unknown []lsp.Location
	err = q.ask(ctx, p, func(t *turn) error {
		unknown = nil
		for _, at := range candidates {
			if err := t.open(&files.File{Path: q.roots.Path(at.Path), Doc: at.Doc}); err != nil {
				return err
			}
			// gopls refuses the question where pyright gives no answer.
			definitions, err := t.client.Locations(ctx, lsp.Definition, at, q.docs(ctx, q.reader))
			if errors.Is(err, lsp.ErrGone) || ctx.Err() != nil {
				return cmp.Or(ctx.Err(), err)
			}
			if len(definitions) == 0 {
				unknown = append(unknown, lsp.Location{Path: at.Path, Pos: at.Pos})
			}
		}
		return nil
	})
	return unknown, err
}

// otherUses finds the query's word in a project's code, where it is written as a use of the symbol
// would be, and is not among those found.
func (q *query) otherUses(ctx context.Context, p project, found []lsp.Location) ([]lsp.Point, error) {
	file, sym, err := q.declaration(ctx, p)
	if sym == nil {
		return nil, err // a local, all of whose uses the server sees
	}
	module := files.Stem(file.Abs)
	couldBe := func(before, after string) bool {
		owner, dotted := strings.CutSuffix(before, ".")
		switch {
		case q.to == Callers && !strings.HasPrefix(after, "("):
			return false
		case sym.Name != sym.Word():
			return dotted
		case dotted:
			return strings.HasSuffix(owner, module) || strings.HasSuffix(owner, filepath.Base(filepath.Dir(file.Abs)))
		}
		return !strings.HasPrefix(after, "=") && !matchesLine(text.NewDoc(before+"x"), 1, q.lang.Syntax.Block)
	}
	known := map[lsp.Location]bool{{Path: file.Abs, Pos: sym.NamePos}: true}
	for _, l := range found {
		known[l] = true
	}
	var uses []lsp.Point
	_, byProject := q.group(ctx, q.lang, q.holders)
	excluded := q.exclusion(ctx, p)
	for _, path := range byProject[p] {
		f, err := q.reader.Open(ctx, path)
		if err != nil {
			continue
		}
		positions := wordsInCode(f.Doc, q.lang.Syntax, q.word, func(pos text.Pos, before, after string) bool {
			return !known[lsp.Location{Path: f.Abs, Pos: pos}] && couldBe(before, after)
		})
		if len(positions) == 0 || excluded(path) != "" {
			continue
		}
		for _, pos := range positions {
			uses = append(uses, lsp.Point{Path: f.Abs, Doc: f.Doc, Pos: pos})
		}
	}
	return uses, nil
}

// declaration gives the symbol that the query's position means, or nil if no outline lists it.
func (q *query) declaration(ctx context.Context, p project) (*files.File, *Symbol, error) {
	if q.named != nil {
		return q.file, q.named, nil
	}
	definition := *q
	definition.to, definition.holders = Definition, nil
	defined, err := definition.in(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	for _, at := range defined {
		f, err := q.reader.Open(ctx, at.Path)
		if err != nil {
			continue
		}
		outline, err := q.Outline(ctx, f)
		if err != nil {
			return nil, nil, err
		}
		symbols := Flatten(outline)
		if i := slices.IndexFunc(symbols, func(sym *Symbol) bool { return sym.NamePos == at.Pos }); i >= 0 {
			return f, symbols[i], nil
		}
	}
	return nil, nil, nil
}
