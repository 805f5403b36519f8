package code

import (
	"slices"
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

// statements splits a file into logical lines, less blank lines and comments.
func statements(doc *text.Doc, syntax backend.Syntax) []statement {
	var all []statement
	scan, continued := scanner{Syntax: syntax}, false
	for n := 1; n <= doc.Lines(); n++ {
		line := doc.Line(n)
		if !continued {
			if code := strings.TrimSpace(line); code == "" || strings.HasPrefix(code, syntax.Comment) {
				continue
			}
			all = append(all, statement{first: n, indent: len(text.Indent(line))})
		}
		all[len(all)-1].last = n
		continued = scan.line(line, func(int) {})
	}
	return all
}

// completeBlocks mends two gaps in a server's outline of indented blocks. It gives a variable the
// whole of its statement, not just its name, and adds each further declaration of a name.
func completeBlocks(doc *text.Doc, syntax backend.Syntax, symbols []*Symbol) []*Symbol {
	lines := statements(doc, syntax)
	endOf := func(s statement) text.Pos { return doc.Pos(doc.LineEnd(s.last)) }
	byLine := map[int][]*Symbol{}
	for _, sym := range Flatten(symbols) {
		byLine[sym.NamePos.Line] = append(byLine[sym.NamePos.Line], sym)
	}
	top := &Symbol{Children: symbols}
	for i, s := range lines {
		for _, sym := range byLine[s.first] {
			if sym.Kind.Value() && !isQuoted(doc, sym) {
				sym.Range.End = endOf(s)
			}
		}
		if len(byLine[s.first]) > 0 {
			continue
		}
		line, keyword := doc.Line(s.first), ""
		name := compiled(syntax.Assignment).FindStringSubmatchIndex(line)
		if block := compiled(syntax.Block).FindStringSubmatchIndex(line); block != nil {
			name, keyword = block[2:], line[block[2]:block[3]]
		}
		if name == nil {
			continue
		}
		first, last := i, i
		for keyword != "" && first > 0 && startsWith(doc, lines[first-1].first, syntax.Decorator) {
			first--
		}
		for keyword != "" && last+1 < len(lines) && lines[last+1].indent > s.indent {
			last++
		}
		adopt(top, keyword, &Symbol{
			Name:    line[name[2]:name[3]],
			Range:   text.Range{Start: text.Pos{Line: lines[first].first, Col: s.indent + 1}, End: endOf(lines[last])},
			NamePos: text.Pos{Line: s.first, Col: utf8.RuneCountInString(line[:name[2]]) + 1},
		})
	}
	return top.Children
}

// adopt puts a declaration in its place in an outline. With no keyword it is an assignment, which
// counts only where the server has listed another of that name.
func adopt(top *Symbol, keyword string, sym *Symbol) {
	parent := enclosing(top.Children, sym.NamePos)
	if parent == nil {
		parent = top
	} else {
		sym.Name = parent.Name + "." + sym.Name
	}
	switch {
	case keyword == "class":
		sym.Kind = "class"
	case keyword != "" && parent.Kind == "class":
		sym.Kind = "method"
	case keyword != "":
		sym.Kind = "function"
	case !parent.Kind.Callable() && slices.ContainsFunc(parent.Children, func(other *Symbol) bool { return other.Name == sym.Name }):
		sym.Kind = "variable"
	default:
		return
	}
	parent.Children = append(parent.Children, sym)
	sortSymbols(parent.Children)
}
