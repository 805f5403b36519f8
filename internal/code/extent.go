package code

import (
	"strings"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/text"
)

// Head is what stands above a declaration and belongs to it, as line numbers. Where there is no
// comment, Comment equals Decorators; where there is no decorator, that equals Declaration.
type Head struct {
	Comment, Decorators, Declaration int
}

// headAbove finds the head of a symbol in its file.
func headAbove(doc *text.Doc, syntax backend.Syntax, sym *Symbol) Head {
	head := Head{Decorators: sym.Range.Start.Line, Declaration: sym.Range.Start.Line}
	if syntax.Decorator != "" && startsWith(doc, head.Decorators, syntax.Decorator) {
		head.Declaration = sym.NamePos.Line
	}
	head.Comment = head.Decorators
	for n := head.Comment - 1; n >= 1; n-- {
		if len(syntax.BlockComment) == 2 && strings.HasSuffix(strings.TrimSpace(doc.Line(n)), syntax.BlockComment[1]) {
			for n > 1 && !strings.Contains(doc.Line(n), syntax.BlockComment[0]) {
				n--
			}
			if !startsWith(doc, n, syntax.BlockComment[0]) {
				break
			}
		} else if !startsWith(doc, n, syntax.Comment) || startsWith(doc, n, "#!") ||
			text.Indent(doc.Line(n)) != text.Indent(doc.Line(head.Decorators)) {
			break
		}
		head.Comment = n
	}
	return head
}

// HeadOf finds the head with which a piece of source text begins.
func HeadOf(doc *text.Doc, syntax backend.Syntax) Head {
	n := 1
	for ; n <= doc.Lines(); n++ {
		if len(syntax.BlockComment) == 2 && startsWith(doc, n, syntax.BlockComment[0]) {
			for n < doc.Lines() && !strings.Contains(doc.Line(n), syntax.BlockComment[1]) {
				n++
			}
		} else if !startsWith(doc, n, syntax.Comment) {
			break
		}
	}
	head := Head{Comment: 1, Decorators: n, Declaration: n}
	if syntax.Decorator != "" {
		for _, s := range statements(doc, syntax.Comment) {
			if !startsWith(doc, s.first, syntax.Decorator) {
				break
			}
			head.Declaration = s.last + 1
		}
	}
	return head
}

func startsWith(doc *text.Doc, line int, prefix string) bool {
	return strings.HasPrefix(strings.TrimSpace(doc.Line(line)), prefix)
}

// Signature gives a declaration's opening on one line, without its body.
func Signature(doc *text.Doc, syntax backend.Syntax, sym *Symbol) string {
	line := strings.TrimSpace(doc.Line(sym.NamePos.Line))
	for n := sym.NamePos.Line + 1; sym.Kind.Callable() && n <= sym.Range.End.Line && len(line) < 300; n++ {
		if strings.Count(line, "(") <= strings.Count(line, ")") {
			break
		}
		if !startsWith(doc, n, syntax.Comment) {
			line += " " + strings.TrimSpace(doc.Line(n))
		}
	}
	line = strings.NewReplacer("( ", "(", ", )", ")", " )", ")").Replace(strings.Join(strings.Fields(line), " "))
	return text.Clip(strings.TrimRight(line, " {:"), 200)
}
