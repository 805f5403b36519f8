package code

import (
	"context"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/lsp"
	"github.com/vise-ide/vise/internal/text"
)

// throughAliases finds the uses of the query's symbol under the other names that these files import
// it by. pyright follows only the name that it is asked about.
func (q *query) throughAliases(ctx context.Context, p project, paths []string) ([]lsp.Location, error) {
	if q.lang.Syntax.Alias == "" {
		return nil, nil
	}
	var found []lsp.Location
	for _, alias := range q.aliasesIn(ctx, paths) {
		_, wanted, err := q.declaration(ctx, p)
		if err != nil {
			return found, err
		}
		if _, meant, err := alias.declaration(ctx, p); err != nil {
			return found, err
		} else if meant == nil || meant != wanted {
			continue
		}
		if err := alias.findHolders(ctx); err != nil {
			return found, err
		}
		uses, err := alias.in(ctx, p)
		if err != nil {
			return found, err
		}
		found = append(found, slices.DeleteFunc(uses, func(at lsp.Location) bool {
			f, err := q.reader.Open(ctx, at.Path)
			if err != nil || at == (lsp.Location{Path: alias.file.Abs, Pos: alias.pos}) {
				return true
			}
			after, named := strings.CutPrefix(f.Text[f.Offset(at.Pos):], alias.word)
			return !named || q.to == Callers && !strings.HasPrefix(after, "(")
		})...)
	}
	return found, nil
}

// aliasesIn gives a query for the references of each name that the query's word is imported as.
func (q *query) aliasesIn(ctx context.Context, paths []string) []*query {
	var aliases []*query
	pattern := compiled(q.lang.Syntax.Alias)
	for _, path := range paths {
		f, err := q.reader.Open(ctx, path)
		if err != nil {
			continue
		}
		for _, pos := range wordsInCode(f.Doc, q.lang.Syntax, q.word, func(_ text.Pos, _, after string) bool { return pattern.MatchString(after) }) {
			end := f.Offset(pos) + len(q.word)
			m := pattern.FindStringSubmatchIndex(f.Text[end:f.LineEnd(pos.Line)])
			if word := f.Text[end+m[2] : end+m[3]]; word != q.word {
				aliases = append(aliases, &query{Service: q.Service, reader: q.reader, lang: q.lang, to: References, file: f, pos: f.Pos(end + m[2]), word: word})
			}
		}
	}
	return aliases
}
