package code

import (
	"bytes"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/text"
)

// Head is what stands above a declaration and belongs to it, by line number.
type Head struct {
	Comment     []int
	Attributes  []int // decorators, and comments that direct the compiler
	Declaration int
}

// First is the line at which the head begins, or with none, the declaration.
func (h Head) First() int { return h.Declaration - len(h.Comment) - len(h.Attributes) }

// headFrom sorts the comments and attributes with which some lines begin. The declaration is on the
// first line that is neither, and on last at the latest.
func headFrom(doc *text.Doc, syntax backend.Syntax, first, last int) Head {
	head := Head{Declaration: first}
	for n := first; n < last; {
		end, list := commentEnd(doc, syntax, n), &head.Comment
		// Between a decorator and its declaration, a comment is about the decorator.
		if end < n || matchesLine(doc, n, syntax.Directive) || head.Attributes != nil && syntax.Decorator != "" {
			list = &head.Attributes
		}
		if end < n {
			end = attributeEnd(doc, syntax, n)
		}
		if end < n && n > first && strings.TrimSpace(doc.Line(n)) == "" {
			if end = n; head.Attributes == nil {
				list = &head.Comment
			}
		}
		if end < n || end >= last {
			break
		}
		for ; n <= end; n++ {
			*list = append(*list, n)
		}
		head.Declaration = n
	}
	return head
}

// commentEnd gives the last line of the comment that fills line n, or less than n if none does.
func commentEnd(doc *text.Doc, syntax backend.Syntax, n int) int {
	if len(syntax.BlockComment) == 2 && startsWith(doc, n, syntax.BlockComment[0]) {
		for end := n; end <= doc.Lines(); end++ {
			if _, after, closed := strings.Cut(doc.Line(end), syntax.BlockComment[1]); closed && strings.TrimSpace(after) == "" {
				return end
			} else if closed {
				break
			}
		}
	} else if startsWith(doc, n, syntax.Comment) {
		return n
	}
	return n - 1
}

// attributeEnd does the same for decorators and attributes, which brackets may carry over several lines.
func attributeEnd(doc *text.Doc, syntax backend.Syntax, n int) int {
	const mostLines = 200
	s, outside := scanner{Syntax: syntax}, []byte(nil)
	for end := n; end <= min(doc.Lines(), n+mostLines); end++ {
		line := doc.Line(end)
		if s.line(line, func(at int) {
			if s.depth == 0 {
				outside = append(outside, line[at])
			}
		}) {
			continue
		}
		opens := compiled(`^\s*[\[@#_a]`).MatchString(doc.Line(n))
		if startsWith(doc, n, syntax.Decorator) || opens && syntax.Attribute != "" && compiled(syntax.Attribute).Match(bytes.TrimSpace(outside)) {
			return end
		}
		break
	}
	return n - 1
}

// headAbove finds the head of a symbol in its file. Servers differ in how much of it they count in.
func headAbove(doc *text.Doc, syntax backend.Syntax, sym *Symbol) Head {
	start := min(sym.Range.Start.Line, sym.NamePos.Line)
	for start < sym.NamePos.Line && startsWith(doc, start, syntax.InnerComment) {
		start++
	}
	for matchesLine(doc, start-1, syntax.Lead) && !strings.HasSuffix(strings.TrimSpace(doc.Line(start-1)), ";") {
		start--
	}
	first := start
	for n := start - 1; n >= 1; n-- {
		if matchesLine(doc, n, syntax.FileHeader) {
			first = start // the whole comment is the file's
			break
		}
		below := n
		if len(syntax.BlockComment) == 2 && strings.HasSuffix(strings.TrimSpace(doc.Line(n)), syntax.BlockComment[1]) {
			for n > 1 && !strings.Contains(doc.Line(n), syntax.BlockComment[0]) {
				n--
			}
		} else if startsWith(doc, n, syntax.InnerComment) || text.Indent(doc.Line(n)) != text.Indent(doc.Line(start)) {
			break
		}
		if commentEnd(doc, syntax, n) != below && (syntax.Attribute == "" || attributeEnd(doc, syntax, n) != below) {
			break
		}
		first = n
	}
	return headFrom(doc, syntax, first, sym.NamePos.Line)
}

// HeadOf finds the head with which a piece of source text begins.
func HeadOf(doc *text.Doc, syntax backend.Syntax) Head {
	return headFrom(doc, syntax, 1, doc.Lines()+1)
}

// In these two, an empty pattern is one that the language does not have.
func startsWith(doc *text.Doc, line int, prefix string) bool {
	return prefix != "" && strings.HasPrefix(strings.TrimSpace(doc.Line(line)), prefix)
}

func matchesLine(doc *text.Doc, line int, pattern string) bool {
	return pattern != "" && compiled(pattern).MatchString(doc.Line(line))
}

// doubt says why a declaration's lines may hold more than the declaration, or "" if they do not.
func (d declaration) doubt() string {
	doc, syntax, first, last := d.file.Doc, d.lang.Syntax, d.Range.Start.Line, d.Range.End.Line
	if d.unclosed() {
		return notClosed
	}
	joined := false
	if syntax.Block != "" && d.Kind.Value() {
		before := doc.Text[doc.LineStart(d.NamePos.Line):doc.Offset(d.NamePos)]
		joined = !compiled(`^\s*(\w+\.|type\s+)?$`).MatchString(before)
		scanLines(doc, syntax, first, last, func(line string, _, at int) { joined = joined || line[at] == ';' })
	}
	if joined || slices.ContainsFunc(d.siblings, func(other *Symbol) bool {
		onEdge := other.NamePos.Line == first || other.NamePos.Line == last
		return onEdge && !isQuoted(doc, other) && !d.Includes(other) && (other.Range == d.Range || !d.Range.Contains(other.NamePos) || d.Kind.Value())
	}) {
		return "it shares its line with other code"
	}
	return ""
}

// Overreach says why the very range of a symbol may hold more than the symbol, or "" if it does not.
// all has every symbol of the file.
func (s *Service) Overreach(f *files.File, sym *Symbol, all []*Symbol) string {
	if (declaration{sym, f, s.backends.Table().LanguageOf(f.Abs), all}).unclosed() {
		return notClosed
	}
	for _, other := range all {
		if sym.Kind.Value() && sym.Range.Contains(other.NamePos) && !sym.Includes(other) && !isQuoted(f.Doc, other) {
			return "it is declared together with " + other.Name
		}
	}
	return ""
}

const notClosed = "a bracket or quote is not closed, so where it ends is not known"

// unclosed reports a closing bracket or quote that is missing. A parser then takes all that follows for part of the symbol.
func (d declaration) unclosed() bool {
	doc, last := d.file.Doc, d.Range.End.Line
	state := scanLines(doc, d.lang.Syntax, d.Range.Start.Line, last, func(string, int, int) {})
	return state.depth > 0 || state.closer != "" || last > doc.Lines() || endsInString(doc, d.lang.Syntax)
}

// endsInString reports whether a long string is left open, which turns all later ones inside out.
func endsInString(doc *text.Doc, syntax backend.Syntax) bool {
	odd := slices.ContainsFunc(slices.Concat(syntax.LongQuotes, syntax.RawQuotes), func(quote string) bool { return strings.Count(doc.Text, quote)%2 == 1 })
	return odd && scanLines(doc, syntax, 1, doc.Lines(), func(string, int, int) {}).closer != ""
}

// isQuoted reports whether a symbol is declared by a string, as the names in Python's __slots__ are.
func isQuoted(doc *text.Doc, sym *Symbol) bool {
	at := doc.Offset(sym.NamePos)
	return strings.ContainsAny(doc.Text[max(at-1, 0):min(at+1, len(doc.Text))], `"'`)
}

// openingEnd is the last line of a declaration that is not in its body.
func openingEnd(doc *text.Doc, sym *Symbol) int {
	n := sym.NamePos.Line
	for open := 0; sym.Kind.Callable() && n < sym.Range.End.Line; n++ {
		if open += strings.Count(doc.Line(n), "(") - strings.Count(doc.Line(n), ")"); open <= 0 {
			break
		}
	}
	return n
}

// signature gives a declaration's opening on one line.
func signature(doc *text.Doc, syntax backend.Syntax, sym *Symbol) string {
	const width = 200
	if isQuoted(doc, sym) {
		return sym.Word()
	}
	var words []string
	for n, last := sym.NamePos.Line, openingEnd(doc, sym); n <= last && len(words) < width; n++ {
		if !startsWith(doc, n, syntax.Comment) {
			words = append(words, strings.Fields(text.Clip(doc.Line(n), 4*width))...)
		}
	}
	line := strings.NewReplacer("( ", "(", ", )", ")", " )", ")").Replace(strings.Join(words, " "))
	return text.Clip(strings.TrimRight(line, " {:"), width)
}
