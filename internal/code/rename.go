package code

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/lsp"
	"github.com/vise-ide/vise/internal/text"
)

const identifier = `^(r#|[@#])?[\pL_$][\pL\pN\pM_$]*$`

// Rename works out the renaming of a symbol in every project that uses it.
func (s *Service) Rename(ctx context.Context, target text.Target, name string) (Refactoring, error) {
	if !compiled(identifier).MatchString(name) {
		return Refactoring{}, fmt.Errorf("%q is not an identifier. Give the new name alone, without its type or package", name)
	}
	spot, err := s.LocateCode(ctx, target)
	if spots, _ := Each(spot, err); len(spots) > 1 && !spots[0].of.lang.Overloads {
		spot, err = spots[0], nil // they all declare one symbol
	}
	if err != nil {
		return Refactoring{}, err
	}
	q, err := s.newQuery(ctx, spot, References)
	if err != nil {
		return Refactoring{}, err
	}
	if name == q.word {
		return Refactoring{}, fmt.Errorf("%s has that name already", q.title())
	}
	steps, err := q.rename(ctx, name)
	if err != nil {
		return Refactoring{}, fmt.Errorf("cannot rename %s at %s: %w", q.title(), q.file.Place(q.pos), err)
	}
	r := s.refactoring(ctx, q.reader, q.title(), steps)
	q.findLeftovers(ctx, &r)
	r.Partial = joinGaps(q.gaps)
	return r, nil
}

func (q *query) rename(ctx context.Context, name string) (steps []lsp.Step, err error) {
	uses, err := q.everywhere(ctx)
	if err != nil {
		return nil, err
	}
	own := q.projectOf(ctx, q.lang, q.file.Abs)
	err = q.about(ctx, own, func(t *turn) (err error) {
		if !t.client.Offers("renameProvider") {
			return fmt.Errorf("%s does not rename", t.row.Name)
		}
		if err := q.acquaint(ctx, t); err != nil {
			return err
		}
		can, err := t.client.PrepareRename(ctx, q.point())
		if can && err == nil {
			steps, err = t.client.Rename(ctx, q.point(), name, q.docs(ctx, q.reader))
		}
		if err == nil && len(steps) == 0 {
			err = fmt.Errorf("%s declines to. It may be declared in a library", t.row.Name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// The server of the symbol's own project does not see the projects that use it.
	uses = slices.DeleteFunc(uses, func(at lsp.Location) bool {
		return q.projectOf(ctx, q.lang, at.Path) == own || slices.ContainsFunc(steps, func(step lsp.Step) bool { return step.Path == at.Path })
	})
	more, err := q.renameUses(ctx, own, uses, name)
	return append(more, steps...), err
}

// renameUses renames those of some references that lead back to the symbol. The others, such as
// calls through an interface that it fits, are left for the caller to judge.
func (q *query) renameUses(ctx context.Context, own project, uses []lsp.Location, name string) ([]lsp.Step, error) {
	if len(uses) == 0 {
		return nil, nil
	}
	_, wanted, err := q.declaration(ctx, own)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(uses, func(a, b lsp.Location) int {
		return text.ComparePlaces(text.Place{Path: a.Path, Pos: a.Pos}, text.Place{Path: b.Path, Pos: b.Pos})
	})
	var steps []lsp.Step
	for _, at := range slices.Compact(uses) {
		f, err := q.reader.Open(ctx, at.Path)
		if err != nil || text.IndexWord(f.Text[f.Offset(at.Pos):f.LineEnd(at.Pos.Line)], q.word) != 0 {
			continue // an alias
		}
		use := &query{Service: q.Service, reader: q.reader, lang: q.lang, file: f, pos: at.Pos, word: q.word}
		if _, meant, err := use.declaration(ctx, q.projectOf(ctx, q.lang, at.Path)); err != nil {
			return nil, err
		} else if meant == nil || meant != wanted {
			q.maybe = append(q.maybe, at)
			continue
		}
		if len(steps) == 0 || steps[len(steps)-1].Path != at.Path {
			steps = append(steps, lsp.Step{Path: at.Path})
		}
		last, end := &steps[len(steps)-1], text.Pos{Line: at.Pos.Line, Col: at.Pos.Col + utf8.RuneCountInString(q.word)}
		last.Edits = append(last.Edits, lsp.TextEdit{Range: text.Range{Start: at.Pos, End: end}, New: name})
	}
	return steps, nil
}

// findLeftovers looks for the old name in the files as the rename would leave them.
func (q *query) findLeftovers(ctx context.Context, r *Refactoring) {
	hits := files.Grep(ctx, q.roots, q.tree.Under(q.roots.Workspace), regexp.MustCompile(regexp.QuoteMeta(q.word)), 0)
	if len(hits.List) < hits.Lines || ctx.Err() != nil {
		q.gaps = append(q.gaps, "not every mention of the old name was looked at")
	}
	for _, hit := range slices.CompactFunc(hits.List, func(a, b files.Hit) bool { return a.Path == b.Path }) {
		f, err := q.reader.Open(ctx, hit.Path)
		if err != nil {
			continue
		}
		path := lsp.PathAfter(r.Steps, f.Abs)
		doc := lsp.TextAfter(r.Steps, path, q.docs(ctx, q.reader))
		if doc == nil {
			continue
		}
		var inCode []text.Pos
		unseen := false
		if q.lang.IsSource(f.Abs) {
			inCode = wordsInCode(doc, q.lang.Syntax, q.word, func(text.Pos, string, string) bool { return true })
			unseen = q.leftOut(ctx, q.projectOf(ctx, q.lang, f.Abs), []string{f.Abs}) != nil
		}
		for _, pos := range wordsIn(doc, q.word) {
			place := doc.Place(q.roots.Path(path).Shown, pos)
			if !slices.Contains(inCode, pos) {
				r.Mentions = append(r.Mentions, place)
			} else if unseen || slices.ContainsFunc(q.maybe, func(at lsp.Location) bool { return at.Path == f.Abs && at.Pos.Line == pos.Line }) {
				r.Missed = append(r.Missed, place)
			}
		}
	}
}
