// Package text holds what every layer says about source text: positions, documents, targets and
// the small pieces of wording that they share. It never touches the disk.
package text

import (
	"cmp"
	"fmt"
)

// Pos is the one position type. Lines and columns count from 1, and a column counts characters.
type Pos struct {
	Line int `json:"line"`
	Col  int `json:"col,omitempty"`
}

// Before reports whether p comes earlier in the file than q.
func (p Pos) Before(q Pos) bool {
	return p.Line < q.Line || p.Line == q.Line && p.Col < q.Col
}

// Range runs from Start up to, and not including, End.
type Range struct {
	Start Pos `json:"start"`
	End   Pos `json:"end"`
}

// Contains reports whether p lies in the range or at its end.
func (r Range) Contains(p Pos) bool {
	return !p.Before(r.Start) && !r.End.Before(p)
}

// Place is a position as an answer shows it. Its JSON field names are a promise.
type Place struct {
	Path string `json:"path"` // relative to the workspace with forward slashes, or absolute outside it
	Pos
	In     string `json:"in,omitempty"`     // the enclosing symbol
	Source string `json:"source,omitempty"` // the line, without its indentation
}

// String gives path:line:col, less what is unknown. It can be pasted back as a target.
func (p Place) String() string {
	switch {
	case p.Line == 0:
		return p.Path
	case p.Col == 0:
		return fmt.Sprintf("%s:%d", p.Path, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.Path, p.Line, p.Col)
}

// ComparePlaces orders places by file, line and column.
func ComparePlaces(a, b Place) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Col, b.Col))
}
