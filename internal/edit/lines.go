package edit

import (
	"fmt"
	"strings"

	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/text"
)

// splicesFor turns an op into splices of the spot's file.
func splicesFor(spot code.Spot, op Op) ([]splice, error) {
	doc, replacement := spot.File.Doc, strings.ReplaceAll(*op.New, "\r\n", "\n")
	switch {
	case op.Old != "":
		return matchSplices(spot, op)
	case spot.Shared:
		return nil, fmt.Errorf("%s shares its line with another declaration. Give old, or target the line (%s:%d)",
			spot.Symbol.Name, spot.File.Shown, spot.Pos.Line)
	case spot.Symbol != nil:
		return []splice{symbolSplice(spot, op.Mode, replacement)}, nil
	case spot.Pos.Line == 0 && op.Mode == "" || doc.Text == "":
		return []splice{{0, len(doc.Text), *op.New}}, nil
	case replacement == "" && op.Mode != Before && op.Mode != After:
		return []splice{deleteLines(doc, spot.First, spot.Last)}, nil
	}
	return []splice{lineSplice(doc, spot.First, spot.Last, op.Mode, strings.TrimSuffix(replacement, "\n"))}, nil
}

// lineSplice puts whole lines, given without a final ending, before, after or in place of others.
// Whether the file ends in a line ending stays as it was.
func lineSplice(doc *text.Doc, first, last int, mode Mode, lines string) splice {
	switch {
	case mode == Before:
		return splice{doc.LineStart(first), doc.LineStart(first), lines + "\n"}
	case mode == After && doc.LineEnd(last) == len(doc.Text):
		return splice{len(doc.Text), len(doc.Text), "\n" + lines}
	case mode == After:
		return splice{doc.LineStart(last + 1), doc.LineStart(last + 1), lines + "\n"}
	}
	return splice{doc.LineStart(first), doc.LineEnd(last), lines}
}

func deleteLines(doc *text.Doc, first, last int) splice {
	return splice{doc.LineStart(first), doc.LineStart(last + 1), ""}
}

// symbolSplice edits a declaration as a person would expect: what stands above it stays unless the
// new text brings its own, and neighbours are set apart by blank lines as they are around it.
func symbolSplice(spot code.Spot, mode Mode, replacement string) splice {
	doc := spot.File.Doc
	above, below := blankRun(doc, spot.First-1, -1), blankRun(doc, spot.Last+1, +1)
	if strings.TrimSpace(replacement) == "" && mode != Before && mode != After {
		// One of the two gaps goes with it: the smaller, or at the end of the file, the one above.
		if spot.Last+below >= doc.Lines() || above <= below && spot.First > 1 {
			return deleteLines(doc, spot.First-above, spot.Last)
		}
		return deleteLines(doc, spot.First, spot.Last+below)
	}

	replacement = reindent(strings.Trim(replacement, "\n"), text.Indent(doc.Line(spot.Head.Declaration)))
	gap := min(above, below, 1)
	if !spot.Symbol.Kind.Value() {
		gap = min(max(above, min(below, 1), min(spot.Last-spot.Head.Declaration, 1)), 2)
	}
	switch mode {
	case Before:
		return lineSplice(doc, spot.First, spot.Last, mode, replacement+strings.Repeat("\n", gap))
	case After:
		return lineSplice(doc, spot.First, spot.Last, mode, strings.Repeat("\n", gap)+replacement)
	}

	fresh := text.NewDoc(replacement)
	head, first := code.HeadOf(fresh, spot.Syntax), spot.Head.Declaration
	hasComment, hasDecorators := head.Decorators > head.Comment, head.Declaration > head.Decorators
	if hasDecorators {
		first = spot.Head.Decorators
	}
	if hasComment {
		first = spot.Head.Comment
	}
	if hasComment && !hasDecorators {
		at := fresh.LineStart(head.Declaration)
		decorators := doc.Text[doc.LineStart(spot.Head.Decorators):doc.LineStart(spot.Head.Declaration)]
		replacement = replacement[:at] + text.Displayed(decorators) + replacement[at:]
	}
	return lineSplice(doc, first, spot.Last, "", replacement)
}

// blankRun counts the blank lines from one line on, in a direction.
func blankRun(doc *text.Doc, line, step int) int {
	n := 0
	for ; line >= 1 && line <= doc.Lines() && strings.TrimSpace(doc.Line(line)) == ""; line += step {
		n++
	}
	return n
}

// reindent shifts a declaration so that its first line has the given indentation.
func reindent(block, indent string) string {
	own := text.Indent(block)
	if own == indent {
		return block
	}
	lines := strings.Split(block, "\n")
	for i, line := range lines {
		if rest, ok := strings.CutPrefix(line, own); ok && strings.TrimSpace(line) != "" {
			lines[i] = indent + rest
		}
	}
	return strings.Join(lines, "\n")
}
