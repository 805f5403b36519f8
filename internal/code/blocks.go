package code

import (
	"strings"
	"unicode/utf8"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/text"
)

// A statement is a logical line, which brackets, strings and backslashes can carry over several.
type statement struct {
	first, last int
	indent      int
}

// statements splits a file of indented blocks into logical lines, less blank lines and comments.
func statements(doc *text.Doc, comment string) []statement {
	var all []statement
	var scan bracketScanner
	continued := false
	for n := 1; n <= doc.Lines(); n++ {
		line := doc.Line(n)
		if !continued {
			if code := strings.TrimSpace(line); code == "" || strings.HasPrefix(code, comment) {
				continue
			}
			all = append(all, statement{first: n, indent: len(text.Indent(line))})
		}
		all[len(all)-1].last = n
		continued = scan.line(line, comment, func(int) {})
	}
	return all
}

type bracketScanner struct {
	depth int
	quote string // of the string that is open
}

// line scans one line, and reports whether the statement goes on below it. It calls plain with the
// offset of each byte that is no bracket and is in no string or comment.
func (s *bracketScanner) line(line, comment string, plain func(int)) bool {
	for i := 0; i < len(line); i++ {
		switch rest, c := line[i:], line[i]; {
		case c == '\\':
			if i++; i == len(line) {
				return true
			}
		case s.quote != "":
			if strings.HasPrefix(rest, s.quote) {
				i, s.quote = i+len(s.quote)-1, ""
			}
		case strings.HasPrefix(rest, comment):
			i = len(line)
		case strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, `'''`):
			i, s.quote = i+2, rest[:3]
		case c == '"' || c == '\'':
			s.quote = rest[:1]
		case c == '(' || c == '[' || c == '{':
			s.depth++
		case c == ')' || c == ']' || c == '}':
			s.depth = max(s.depth-1, 0)
		default:
			plain(i)
		}
	}
	if len(s.quote) == 1 {
		s.quote = ""
	}
	return s.depth > 0 || s.quote != ""
}

// completeBlocks mends two gaps in a server's outline of indented blocks. It gives a variable the
// whole of its statement, not just its name, and adds each further declaration of a name.
func completeBlocks(doc *text.Doc, syntax backend.Syntax, symbols []*Symbol) []*Symbol {
	lines := statements(doc, syntax.Comment)
	endOf := func(s statement) text.Pos { return doc.Pos(doc.LineEnd(s.last)) }
	byLine := map[int][]*Symbol{}
	for _, sym := range Flatten(symbols) {
		byLine[sym.NamePos.Line] = append(byLine[sym.NamePos.Line], sym)
	}
	top := &Symbol{Children: symbols}
	for i, s := range lines {
		for _, sym := range byLine[s.first] {
			if sym.Kind.Value() {
				sym.Range.End = endOf(s)
			}
		}
		line := doc.Line(s.first)
		match := compiled(syntax.Block).FindStringSubmatchIndex(line)
		if match == nil || len(byLine[s.first]) > 0 {
			continue
		}
		first, last := i, i
		for first > 0 && strings.HasPrefix(strings.TrimSpace(doc.Line(lines[first-1].first)), syntax.Decorator) {
			first--
		}
		for last+1 < len(lines) && lines[last+1].indent > s.indent {
			last++
		}
		sym := &Symbol{
			Name: line[match[4]:match[5]], Kind: "function",
			Range:   text.Range{Start: text.Pos{Line: lines[first].first, Col: s.indent + 1}, End: endOf(lines[last])},
			NamePos: text.Pos{Line: s.first, Col: utf8.RuneCountInString(line[:match[4]]) + 1},
		}
		parent := enclosing(top.Children, sym.NamePos)
		if parent == nil {
			parent = top
		} else {
			sym.Name = parent.Name + "." + sym.Name
		}
		if line[match[2]:match[3]] == "class" {
			sym.Kind = "class"
		} else if parent.Kind == "class" {
			sym.Kind = "method"
		}
		parent.Children = append(parent.Children, sym)
		sortSymbols(parent.Children)
	}
	return top.Children
}
