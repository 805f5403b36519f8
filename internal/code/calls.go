package code

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/lsp"
	"github.com/vise-ide/vise/internal/text"
)

// Level is the callers or callees of a function that is itself one, at some depth. Its JSON field
// names are a promise.
type Level struct {
	Symbol string       `json:"symbol"`
	Depth  int          `json:"depth"`
	Places []text.Place `json:"places"`
}

// Follow takes the callers or callees that Navigate has found further, breadth first, until depth.
// Each function is followed once, and none that is in a library.
func (s *Service) Follow(ctx context.Context, found *Found, to Relation, depth int) {
	seen := map[string]bool{found.origin.String(): true}
	gaps, places := []string{found.Partial}, slices.Clone(found.Places)
	defer func() { found.Partial = joinGaps(slices.DeleteFunc(gaps, func(gap string) bool { return gap == "" })) }()
	for level := 2; level <= depth && len(places) > 0; level++ {
		var next []text.Place
		for _, place := range places {
			spot, ok := s.functionAt(ctx, place)
			if !ok || seen[spot.File.Place(spot.Pos).String()] {
				continue
			}
			if seen[spot.File.Place(spot.Pos).String()] = true; len(found.Deeper) == limits.CallSymbols {
				gaps = append(gaps, fmt.Sprintf("only %d functions were followed", limits.CallSymbols))
				return
			}
			more, err := s.navigate(ctx, []Spot{spot}, to)
			if gaps = append(gaps, more.Partial); err != nil {
				if gaps = append(gaps, err.Error()); ctx.Err() != nil {
					return
				}
				continue
			}
			found.Deeper, next = append(found.Deeper, Level{more.Symbol, level, more.Places}), append(next, more.Places...)
		}
		places = next
	}
}

// functionAt gives the workspace's function that is around a place.
func (s *Service) functionAt(ctx context.Context, place text.Place) (Spot, bool) {
	path, err := s.roots.Own(ctx, place.Path)
	loaded := s.load([]string{path.Abs})
	if err != nil || len(loaded) == 0 || !s.tree.Listed(path.Abs) {
		return Spot{}, false
	}
	outline, _ := s.Outline(ctx, loaded[0])
	sym := enclosing(outline, place.Pos)
	if sym == nil || !sym.Kind.Callable() {
		return Spot{}, false
	}
	return Spot{File: loaded[0], Pos: sym.NamePos, Symbol: sym}, true
}

// isCall matches what follows a name that is called, perhaps with type arguments.
const isCall = `^\s*((::)?<[^()]*>)?\s*\(`

// callsByText finds calls for a server that has no call hierarchy: callers are the references that
// a bracket follows, and callees the definitions of such names in the function.
func (q *query) callsByText(ctx context.Context, t *turn, docs lsp.Docs) ([]lsp.Location, error) {
	if q.to == Callers {
		uses, err := t.client.Locations(ctx, lsp.References, q.point(), docs)
		return slices.DeleteFunc(uses, func(at lsp.Location) bool {
			doc := docs(at.Path)
			return doc == nil || !compiled(isCall).MatchString(strings.TrimPrefix(doc.Text[doc.Offset(at.Pos):doc.LineEnd(at.Pos.Line)], q.word))
		}), err
	}
	listed, err := t.client.Symbols(ctx, q.file.Abs, q.file.Doc)
	function := enclosing(outliner{q.file.Doc, q.lang.Syntax}.symbols(listed, nil, "", false), q.pos)
	if err != nil || function == nil || function.NamePos != q.pos {
		return nil, cmp.Or(err, errors.New("its callees can be found only from its definition. Give its name as the target"))
	}
	var calls []text.Pos
	scanLines(q.file.Doc, q.lang.Syntax, function.NamePos.Line, function.Range.End.Line, func(line string, n, at int) {
		word := compiled(`^[\pL_][\pL\pN_]*`).FindString(line[at:])
		if word != "" && text.IsWhole(line[:at], line[at+len(word):]) && compiled(isCall).MatchString(line[at+len(word):]) {
			calls = append(calls, q.file.Pos(q.file.LineStart(n)+at))
		}
	})
	var found []lsp.Location
	for _, pos := range slices.DeleteFunc(calls, func(pos text.Pos) bool { return !q.pos.Before(pos) }) {
		defined, err := t.client.Locations(ctx, lsp.Definition, lsp.Point{Path: q.file.Abs, Doc: q.file.Doc, Pos: pos}, docs)
		if err != nil {
			return nil, err
		}
		// A name that is declared there, as in "Cart cart(1)", is no call.
		found = append(found, slices.DeleteFunc(defined, func(at lsp.Location) bool {
			return at.Path == q.file.Abs && at.Pos != q.pos && function.Range.Contains(at.Pos)
		})...)
	}
	return found, nil
}
