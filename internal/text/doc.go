package text

import (
	"bytes"
	"errors"
	"sort"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrBinary says that a file holds a NUL character, as no source file does.
var ErrBinary = errors.New("it is a binary file")

// ErrLossy says that a file could not be written back exactly as it was read.
var ErrLossy = errors.New("it is not valid UTF-16, so writing it would change other bytes")

const utf8BOM = "\xef\xbb\xbf"

// Doc is an immutable view of one version of a file. Text has no byte order mark, but keeps the
// file's line endings and any bytes that are not valid UTF-8; each such byte counts as a character.
type Doc struct {
	Raw  []byte
	Text string

	index  sync.Once
	starts []int // offset of each line
	show   sync.Once
	shown  *Doc
}

// Decode reads a file's bytes as UTF-8, or as UTF-16 where a byte order mark says so.
func Decode(raw []byte) (*Doc, error) {
	decoded, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(raw))
	if err != nil {
		return nil, err
	}
	if strings.IndexByte(decoded, 0) >= 0 {
		return nil, ErrBinary
	}
	return &Doc{Raw: raw, Text: decoded}, nil
}

// NewDoc makes a document of text that is in no file.
func NewDoc(text string) *Doc { return &Doc{Text: text} }

// IsUTF16 reports whether a file's bytes start with a UTF-16 byte order mark.
func IsUTF16(raw []byte) bool {
	return bytes.HasPrefix(raw, []byte("\xff\xfe")) || bytes.HasPrefix(raw, []byte("\xfe\xff"))
}

// WithLF gives the same lines, each ending in LF. A position means the same in both.
func (d *Doc) WithLF() *Doc {
	switch {
	case !strings.Contains(d.Text, "\r"):
		return d
	case d.lineBreak() == '\r':
		return NewDoc(strings.ReplaceAll(d.Text, "\r", "\n"))
	}
	return NewDoc(strings.ReplaceAll(d.Text, "\r\n", "\n"))
}

// Plain gives the text as answers show it: WithLF, and Displayed. A position means the same in both.
func (d *Doc) Plain() *Doc {
	d.show.Do(func() { d.shown = NewDoc(Displayed(d.WithLF().Text)) })
	return d.shown
}

// HasUTF8BOM reports whether the file starts with a UTF-8 byte order mark.
func (d *Doc) HasUTF8BOM() bool { return bytes.HasPrefix(d.Raw, []byte(utf8BOM)) }

// Encode gives the bytes of this file with other text in it, in the same encoding and with the
// same byte order mark.
func (d *Doc) Encode(text string) ([]byte, error) {
	if d.HasUTF8BOM() {
		return []byte(utf8BOM + strings.TrimPrefix(text, utf8BOM)), nil
	}
	if !IsUTF16(d.Raw) {
		return []byte(text), nil
	}
	order := unicode.BigEndian
	if d.Raw[0] == 0xff {
		order = unicode.LittleEndian
	}
	codec := unicode.UTF16(order, unicode.UseBOM)
	if same, err := codec.NewEncoder().Bytes([]byte(d.Text)); err != nil || !bytes.Equal(same, d.Raw) {
		return nil, ErrLossy
	}
	return codec.NewEncoder().Bytes([]byte(text))
}

// lineBreak is the byte that ends a line: LF, or CR in a file that has no LF at all.
func (d *Doc) lineBreak() byte {
	if !strings.Contains(d.Text, "\n") && strings.Contains(d.Text, "\r") {
		return '\r'
	}
	return '\n'
}

func (d *Doc) lineStarts() []int {
	d.index.Do(func() {
		end := d.lineBreak()
		d.starts = make([]int, 1, strings.Count(d.Text, string(end))+1)
		for at := 0; ; {
			n := strings.IndexByte(d.Text[at:], end)
			if n < 0 {
				return
			}
			at += n + 1
			d.starts = append(d.starts, at)
		}
	})
	return d.starts
}

// Lines counts the lines. A final line ending does not start another.
func (d *Doc) Lines() int {
	starts := d.lineStarts()
	if starts[len(starts)-1] == len(d.Text) {
		return len(starts) - 1
	}
	return len(starts)
}

// LineStart is the offset at which line n starts; past the last line, the end of the text.
func (d *Doc) LineStart(n int) int {
	starts := d.lineStarts()
	if n > len(starts) {
		return len(d.Text)
	}
	return starts[max(n, 1)-1]
}

// Line is line n without its ending, or "" where there is no such line.
func (d *Doc) Line(n int) string {
	line := d.Text[d.LineStart(n):d.LineStart(n+1)]
	return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
}

// LineEnd is the offset just before the ending of line n.
func (d *Doc) LineEnd(n int) int { return d.LineStart(n) + len(d.Line(n)) }

// Ending is the line ending in use at line n: its own, else that of the line above, else LF.
func (d *Doc) Ending(n int) string {
	for n = min(n, d.Lines()); n >= 1; n-- {
		if end := d.Text[d.LineEnd(n):d.LineStart(n+1)]; end != "" {
			return end
		}
	}
	return "\n"
}

// Offset converts a position to an offset in Text. A column past the line's end means that end.
func (d *Doc) Offset(p Pos) int {
	line, col := d.Line(p.Line), 1
	for at := range line {
		if col >= p.Col {
			return d.LineStart(p.Line) + at
		}
		col++
	}
	return d.LineStart(p.Line) + len(line)
}

// UnitsBefore counts the UTF-16 units on a position's line before it, which is how editors' protocols give a column.
func (d *Doc) UnitsBefore(p Pos) (n int) {
	for _, r := range d.Text[d.LineStart(p.Line):d.Offset(p)] {
		n += utf16.RuneLen(r)
	}
	return n
}

// LineAt is the number of the line that holds an offset.
func (d *Doc) LineAt(offset int) int { return sort.SearchInts(d.lineStarts(), offset+1) }

// Pos converts an offset in Text to a position.
func (d *Doc) Pos(offset int) Pos {
	line := d.LineAt(offset)
	return Pos{line, utf8.RuneCountInString(d.Text[d.LineStart(line):offset]) + 1}
}

// Place describes a position for an answer. Of a very long line it quotes the part around p.
func (d *Doc) Place(path string, p Pos) Place {
	const width, lead = 200, 60
	line := d.Line(p.Line)
	if len(line) > width {
		if at := d.Offset(p) - d.LineStart(p.Line); at > width-lead {
			line = "…" + line[runeStart(line, at-lead):]
		}
	}
	return Place{Path: path, Pos: p, Source: Clip(strings.TrimSpace(line), width)}
}
