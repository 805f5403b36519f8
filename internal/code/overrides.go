package code

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/lsp"
	"github.com/vise-ide/vise/internal/text"
)

// overrides finds implementations where the server cannot: the subclasses of a class, or their
// versions of a method. A subclass is a class whose header refers to the base.
func (q *query) overrides(ctx context.Context, p project) ([]lsp.Location, error) {
	file, declared, err := q.declaration(ctx, p)
	if err != nil {
		return nil, err
	}
	var base class
	if declared != nil {
		base = q.classAt(ctx, lsp.Location{Path: file.Abs, Pos: declared.NamePos})
	}
	if base.Symbol == nil {
		return nil, errors.New("it is not a class or a member of one, so it has no implementations")
	}
	if strings.Contains(base.file.Line(base.NamePos.Line), "Protocol") {
		q.gaps = append(q.gaps, "a class that fits the protocol without naming it is not found")
	}

	var found []lsp.Location
	seen := map[*Symbol]bool{base.Symbol: true}
	for queue := []class{base}; len(queue) > 0; queue = queue[1:] {
		subclasses, err := q.subclasses(ctx, p, queue[0])
		if err != nil {
			return nil, err
		}
		for _, sub := range subclasses {
			if seen[sub.Symbol] {
				continue
			}
			seen[sub.Symbol], queue = true, append(queue, sub)
			members := slices.DeleteFunc(slices.Clone(sub.Children), func(m *Symbol) bool { return m.Word() != q.word })
			if declared == base.Symbol {
				members = []*Symbol{sub.Symbol}
			}
			for _, member := range members {
				found = append(found, lsp.Location{Path: sub.file.Abs, Pos: member.NamePos})
			}
		}
	}
	return found, nil
}

type class struct {
	*Symbol
	file *files.File
}

// classAt gives the innermost class around a location, if there is one.
func (q *query) classAt(ctx context.Context, at lsp.Location) class {
	f, err := q.reader.Open(ctx, at.Path)
	if err != nil {
		return class{}
	}
	outline, err := q.Outline(ctx, f)
	if err != nil {
		q.gaps = append(q.gaps, err.Error())
	}
	found := class{file: f}
	for _, sym := range Flatten(outline) {
		if sym.Kind == "class" && sym.Range.Contains(at.Pos) {
			found.Symbol = sym
		}
	}
	return found
}

func (q *query) subclasses(ctx context.Context, p project, base class) ([]class, error) {
	uses := *q
	uses.to, uses.file, uses.pos, uses.word, uses.named = References, base.file, base.NamePos, base.Word(), base.Symbol
	if err := uses.findHolders(ctx); err != nil {
		return nil, err
	}
	references, err := uses.in(ctx, p)
	if err != nil {
		return nil, err
	}
	unreachable, err := uses.unresolved(ctx, p, references)
	var found []class
	for _, at := range append(references, unreachable...) {
		if c := q.classAt(ctx, at); c.Symbol != nil && c.namesBaseAt(at.Pos) {
			found = append(found, c)
		}
	}
	return found, err
}

// namesBaseAt reports whether a position is directly inside the parentheses after the class's name.
func (c class) namesBaseAt(p text.Pos) bool {
	if p.Before(c.NamePos) {
		return false
	}
	between := c.file.Text[c.file.Offset(c.NamePos):c.file.Offset(p)]
	open := func(left, right string) int { return strings.Count(between, left) - strings.Count(between, right) }
	header, _, _ := strings.Cut(between, "(")
	return open("(", ")") == 1 && open("[", "]") == 0 && !strings.Contains(between, "):") &&
		!strings.HasSuffix(strings.TrimSpace(between), "=") && !strings.Contains(header, "\n")
}
