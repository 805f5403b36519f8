package lsp

import (
	"path/filepath"
	"unicode/utf16"

	"go.lsp.dev/uri"

	"github.com/vise-ide/vise/internal/text"
)

// Docs gives the text of a file that an answer points into, or nil if it cannot be read.
type Docs func(path string) *text.Doc

// Point is a position in a file whose text is at hand.
type Point struct {
	Path string
	Doc  *text.Doc
	Pos  text.Pos
}

// Location is a position that the server has named.
type Location struct {
	Path string
	Pos  text.Pos
}

type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type span struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type location struct {
	URI   string `json:"uri"`
	Range span   `json:"range"`
}

// lead counts the units before a line's first character. Servers read files from disk with their
// byte order mark, and count it.
func lead(doc *text.Doc, line int) int {
	if line == 1 && doc.HasUTF8BOM() {
		return 1
	}
	return 0
}

func (p Point) params() object {
	units := lead(p.Doc, p.Pos.Line)
	for _, r := range p.Doc.Text[p.Doc.LineStart(p.Pos.Line):p.Doc.Offset(p.Pos)] {
		units += utf16.RuneLen(r)
	}
	return object{"textDocument": document(p.Path), "position": position{p.Pos.Line - 1, units}}
}

func (p position) in(doc *text.Doc) text.Pos {
	pos := text.Pos{Line: p.Line + 1, Col: 1}
	if doc == nil {
		pos.Col += p.Character
		return pos
	}
	units := lead(doc, pos.Line)
	for _, r := range doc.Line(pos.Line) {
		if units += utf16.RuneLen(r); units > p.Character {
			break
		}
		pos.Col++
	}
	return pos
}

func (s span) in(doc *text.Doc) text.Range {
	return text.Range{Start: s.Start.in(doc), End: s.End.in(doc)}
}

func (d Docs) locate(address string, at position) Location {
	path := pathOf(address)
	return Location{path, at.in(d(path))}
}

func document(path string) object { return object{"uri": uri.File(path)} }

func pathOf(address string) string {
	parsed, err := uri.Parse(address)
	if err != nil || !parsed.IsFile() {
		return address
	}
	return filepath.Clean(parsed.FsPath())
}
