package proc

import (
	"bytes"
	"io"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"
)

// plainText turns a terminal's output into the text of a log: without escape sequences, and with
// a line feed at the end of each line. A line that is written over becomes a new line.
type plainText struct {
	log      io.Writer
	parser   *ansi.Parser
	out      []byte
	inLine   bool // the log ends in the middle of a line
	returned bool // the cursor has left that line's end
}

func newPlainText(log io.Writer) *plainText {
	p := &plainText{log: log, parser: ansi.NewParser()}
	p.parser.SetDataSize(1) // the strings in escape sequences are of no use here
	p.parser.SetHandler(ansi.Handler{
		Print:     func(r rune) { p.print(utf8.AppendRune(make([]byte, 0, utf8.UTFMax), r)) },
		Execute:   p.control,
		HandleCsi: p.move,
	})
	return p
}

func (p *plainText) write(output []byte) {
	for len(output) > 0 {
		n := 0
		if p.parser.State() == parser.GroundState {
			for n < len(output) && output[n] >= ' ' && output[n] != ansi.DEL {
				n++
			}
		}
		if n > 0 {
			p.print(output[:n])
		} else {
			p.parser.Advance(output[0])
		}
		output = output[max(n, 1):]
	}
	if len(p.out) > 0 {
		_, _ = p.log.Write(p.out) // a Buffer never fails
	}
	p.out = p.out[:0]
}

func (p *plainText) print(text []byte) {
	if p.returned && p.inLine {
		p.out = append(p.out, '\n')
	}
	p.out, p.inLine, p.returned = append(p.out, text...), true, false
}

func (p *plainText) control(b byte) {
	switch b {
	case '\n':
		p.out, p.inLine = append(p.out, '\n'), false
	case '\r':
		p.returned = true
	case '\t':
		p.print([]byte{b})
	}
}

// move keeps apart the words that a program puts in place by moving the cursor.
func (p *plainText) move(cmd ansi.Cmd, params ansi.Params) {
	n, _, _ := params.Param(0, 1)
	switch cmd.Final() {
	case 'H', 'f', 'd', 'A', 'B', 'E', 'F':
		p.returned = true
	case 'G':
		p.returned = p.returned || n <= 1
	case 'C':
		p.print(bytes.Repeat([]byte{' '}, min(max(n, 1), Columns)))
	}
}
