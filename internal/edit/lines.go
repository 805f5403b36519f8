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
	case spot.Symbol != nil:
		if doubt := spot.Doubt(); doubt != "" {
			return nil, fmt.Errorf("cannot edit %s as a whole: %s. Give old, or target its lines (it starts at %s:%d)",
				spot.Symbol.Name, doubt, spot.File.Shown, spot.Head.Declaration)
		}
		return []splice{symbolSplice(spot, op.Mode, replacement)}, nil
	case spot.Pos.Col != 0:
		return nil, fmt.Errorf("a column does not say how much to replace. Give old, or target the whole line (%s:%d)", spot.File.Shown, spot.First)
	case spot.Pos.Line == 0 && op.Mode == "" && op.Create && doc.Text != "":
		return nil, fmt.Errorf("%s exists already, and an empty old only creates. To replace the whole file, leave old out", spot.File.Shown)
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

	replacement = code.Reindent(strings.Trim(replacement, "\n"), text.Indent(doc.Line(spot.Head.Declaration)), spot.Syntax)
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
	head := code.HeadOf(fresh, spot.Syntax)
	if head.Declaration == 1 {
		return lineSplice(doc, spot.Head.Declaration, spot.Last, "", replacement)
	}
	own := replacement[:fresh.LineStart(head.Declaration)]
	if head.Comment == nil {
		own = linesOf(doc, spot.Head.Comment) + own
	}
	if head.Attributes == nil {
		own += linesOf(doc, spot.Head.Attributes)
	}
	return lineSplice(doc, spot.First, spot.Last, "", own+replacement[fresh.LineStart(head.Declaration):])
}

func linesOf(doc *text.Doc, numbers []int) string {
	var lines strings.Builder
	for _, n := range numbers {
		lines.WriteString(text.Displayed(doc.Line(n)) + "\n")
	}
	return lines.String()
}

// blankRun counts the blank lines from one line on, in a direction.
func blankRun(doc *text.Doc, line, step int) int {
	n := 0
	for ; line >= 1 && line <= doc.Lines() && strings.TrimSpace(doc.Line(line)) == ""; line += step {
		n++
	}
	return n
}
