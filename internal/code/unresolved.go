package code

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/lsp"
	"github.com/vise-ide/vise/internal/text"
)

// unresolved finds the uses of the query's word that could mean its symbol, but which the server
// cannot tie to any: a member of an untyped value, or a name in code that it takes for unreachable.
// In a dynamic language these can outnumber the references, which would seem whole without them.
func (q *query) unresolved(ctx context.Context, p project, found []lsp.Location) ([]lsp.Location, error) {
	if !q.lang.Dynamic {
		return nil, nil
	}
	file, sym, err := q.declaration(ctx, p)
	if sym == nil {
		return nil, err // a local, all of whose uses the server sees
	}
	module := strings.TrimSuffix(filepath.Base(file.Abs), filepath.Ext(file.Abs))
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
		return !strings.HasPrefix(after, "=") && !compiled(q.lang.Syntax.Block).MatchString(before+"x")
	}
	known := map[lsp.Location]bool{}
	for _, l := range found {
		known[l] = true
	}
	var candidates []lsp.Point
	for _, f := range q.load(q.holders) {
		for _, pos := range wordsInCode(f.Doc, q.lang.Syntax.Comment, q.word, couldBe) {
			if !known[lsp.Location{Path: f.Abs, Pos: pos}] && q.projectOf(ctx, q.lang, f.Abs) == p {
				candidates = append(candidates, lsp.Point{Path: f.Abs, Doc: f.Doc, Pos: pos})
			}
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
			definitions, err := t.client.Locations(ctx, lsp.Definition, at, q.docs(ctx, q.reader))
			if err != nil {
				return err
			}
			if len(definitions) == 0 {
				unknown = append(unknown, lsp.Location{Path: at.Path, Pos: at.Pos})
			}
		}
		return nil
	})
	return unknown, err
}

// declaration gives the symbol that the query's position means, or nil if no outline lists it.
func (q *query) declaration(ctx context.Context, p project) (*files.File, *Symbol, error) {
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

// wordsInCode finds a word outside strings and comments, where keep accepts what stands before and
// after it on its line.
func wordsInCode(doc *text.Doc, comment, word string, keep func(before, after string) bool) []text.Pos {
	var found []text.Pos
	var scan bracketScanner
	for n := 1; n <= doc.Lines(); n++ {
		line := doc.Line(n)
		scan.line(line, comment, func(at int) {
			if after, ok := strings.CutPrefix(line[at:], word); ok && text.IsWhole(line[:at], after) && keep(line[:at], after) {
				found = append(found, doc.Pos(doc.LineStart(n)+at))
			}
		})
	}
	return found
}
