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

// A location is the protocol's Location or LocationLink.
type location struct {
	URI, TargetURI              string
	Range, TargetSelectionRange span
}

// units converts between characters and one server's UTF-16 columns.
type units struct{ countsBOM bool }

// lead counts the units before a line's first character.
func (u units) lead(doc *text.Doc, line int) int {
	if line == 1 && u.countsBOM && doc.HasUTF8BOM() {
		return 1
	}
	return 0
}

func (u units) params(p Point) object {
	return object{"textDocument": document(p.Path), "position": u.positionOf(p.Pos, p.Doc)}
}

func (u units) positionOf(p text.Pos, doc *text.Doc) position {
	return position{p.Line - 1, u.lead(doc, p.Line) + doc.UnitsBefore(p)}
}

func (u units) spanOf(r text.Range, doc *text.Doc) span {
	return span{u.positionOf(r.Start, doc), u.positionOf(r.End, doc)}
}

func (u units) posOf(p position, doc *text.Doc) text.Pos {
	pos := text.Pos{Line: p.Line + 1, Col: 1}
	if doc == nil {
		pos.Col += p.Character
		return pos
	}
	n := u.lead(doc, pos.Line)
	for _, r := range doc.Line(pos.Line) {
		if n += utf16.RuneLen(r); n > p.Character {
			break
		}
		pos.Col++
	}
	return pos
}

func (u units) rangeOf(s span, doc *text.Doc) text.Range {
	return text.Range{Start: u.posOf(s.Start, doc), End: u.posOf(s.End, doc)}
}

func (u units) locate(docs Docs, address string, at position) Location {
	path := pathOf(address)
	return Location{path, u.posOf(at, docs(path))}
}

// Address gives the URI of a file, for a server's own settings.
func Address(path string) string { return string(uri.File(path)) }

func document(path string) object { return object{"uri": uri.File(path)} }

func pathOf(address string) string {
	parsed, err := uri.Parse(address)
	if err != nil || !parsed.IsFile() {
		return address
	}
	return filepath.Clean(parsed.FsPath())
}
