package code

import (
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/text"
)

// A scanner follows brackets, strings and comments from line to line. That is all the parsing that
// Vise does itself.
type scanner struct {
	backend.Syntax
	depth  int    // of brackets
	closer string // ends the string or block comment that is open
	raw    bool   // a backslash is no escape in it
	format bool   // that string has fields in braces, which are code
	fields int
}

// line scans one line, and reports whether what it began goes on below it. It calls plain with the
// offset of each byte of code that is no bracket.
func (s *scanner) line(line string, plain func(int)) bool {
	for i := 0; i < len(line); i++ {
		switch rest := line[i:]; {
		case line[i] == '\\' && (s.closer == "" || !s.raw):
			if i++; i == len(line) {
				return true
			}
		case s.raw && s.closer == `"` && strings.HasPrefix(rest, `""`):
			i++ // a doubled quote stands for one
		case s.closer != "" && strings.HasPrefix(rest, s.closer):
			i, s.closer = i+len(s.closer)-1, ""
		case s.closer != "":
			if s.inField(line[i]) {
				plain(i)
			}
		case s.Comment != "" && strings.HasPrefix(rest, s.Comment):
			i = len(line)
		case strings.IndexByte("([{", line[i]) >= 0:
			s.depth++
		case strings.IndexByte(")]}", line[i]) >= 0:
			s.depth = max(s.depth-1, 0)
		default:
			if opener := s.open(line[:i], rest); opener != "" {
				i += len(opener) - 1
			} else {
				plain(i)
			}
		}
	}
	if !s.raw && slices.Contains(s.Quotes, s.closer) {
		s.closer = "" // it cannot span lines
	}
	return s.depth > 0 || s.closer != ""
}

// open starts the string or block comment with which rest begins, if any, and gives its opener; or
// gives the whole of a Literal.
func (s *scanner) open(before, rest string) string {
	if len(s.BlockComment) == 2 && strings.HasPrefix(rest, s.BlockComment[0]) {
		s.closer, s.raw, s.format = s.BlockComment[1], true, false
		return s.BlockComment[0]
	}
	for _, pair := range s.RawPairs {
		if strings.HasPrefix(rest, pair[0]) {
			s.closer, s.raw, s.format = pair[1], true, false
			return pair[0]
		}
	}
	// After an operand, a slash divides.
	if s.Literal != "" && rest[0] == s.Literal[0] && (rest[0] != '/' || !compiled(`[\w)\]<}]\s*$`).MatchString(before[max(len(before)-8, 0):]) || strings.HasSuffix(before, "return ")) {
		if literal := compiled("^" + s.Literal).FindString(rest); literal != "" {
			return literal
		}
	}
	for _, quotes := range [][]string{s.RawQuotes, s.LongQuotes, s.Quotes} {
		for _, quote := range quotes {
			if strings.HasPrefix(rest, quote) {
				s.closer, s.raw, s.fields = quote, slices.Contains(s.RawQuotes, quote), 0
				s.format = s.FormatPrefix != "" && compiled(s.FormatPrefix).MatchString(before[max(len(before)-3, 0):])
				return quote
			}
		}
	}
	return ""
}

func (s *scanner) inComment() bool { return len(s.BlockComment) == 2 && s.closer == s.BlockComment[1] }

func (s *scanner) inField(c byte) bool {
	if s.format && c == '{' {
		s.fields++
	} else if c == '}' {
		s.fields = max(s.fields-1, 0)
	}
	return s.fields > 0
}

// scanLines scans some lines of a document, and gives the state after them.
func scanLines(doc *text.Doc, syntax backend.Syntax, first, last int, plain func(line string, n, at int)) scanner {
	s := scanner{Syntax: syntax}
	for n := first; n <= last; n++ {
		line := doc.Line(n)
		s.line(line, func(at int) { plain(line, n, at) })
	}
	return s
}

// wordsIn finds each place where a word stands whole.
func wordsIn(doc *text.Doc, word string) []text.Pos {
	var found []text.Pos
	for at := 0; ; at += len(word) {
		n := strings.Index(doc.Text[at:], word)
		if n < 0 {
			return found
		}
		if at += n; text.IsWhole(doc.Text[:at], doc.Text[at+len(word):]) {
			found = append(found, doc.Pos(at))
		}
	}
}

// wordsInCode finds a word outside strings and comments, where keep accepts its position and what
// stands before and after it on its line.
func wordsInCode(doc *text.Doc, syntax backend.Syntax, word string, keep func(p text.Pos, before, after string) bool) []text.Pos {
	// Searching is far quicker than scanning, and mostly leaves nothing to scan for.
	kept, last := map[int]text.Pos{}, 0
	for _, p := range wordsIn(doc, word) {
		if at := doc.Offset(p); keep(p, doc.Text[doc.LineStart(p.Line):at], doc.Text[at+len(word):doc.LineEnd(p.Line)]) {
			kept[at], last = p, p.Line
		}
	}
	var found []text.Pos
	scanLines(doc, syntax, 1, last, func(line string, n, at int) {
		if line[at] != word[0] {
			return
		}
		if p, ok := kept[doc.LineStart(n)+at]; ok {
			found = append(found, p)
		}
	})
	return found
}

// Reindent shifts code so that its first line has the given indentation. The lines of a string
// stay as they are.
func Reindent(block, indent string, syntax backend.Syntax) string {
	own, s := text.Indent(block), scanner{Syntax: syntax}
	lines := strings.Split(block, "\n")
	for i, line := range lines {
		if rest, ok := strings.CutPrefix(line, own); ok && (s.closer == "" || s.inComment()) && strings.TrimSpace(line) != "" {
			lines[i] = indent + rest
		}
		s.line(line, func(int) {})
	}
	return strings.Join(lines, "\n")
}
