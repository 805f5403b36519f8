package project

import (
	"bytes"

	"github.com/vise-ide/vise/internal/limits"
)

// Lines is a writer that hands each line, without its ending, to Each. Of a line longer than
// limits.LogSize it keeps the start. Each must not keep the slice.
type Lines struct {
	Each    func(line []byte)
	pending []byte
}

// Write never fails.
func (l *Lines) Write(p []byte) (int, error) {
	for rest, whole := p, true; whole; {
		var part []byte
		part, rest, whole = bytes.Cut(rest, []byte("\n"))
		l.pending = append(l.pending, part[:min(len(part), limits.LogSize-len(l.pending))]...)
		if whole {
			l.Each(bytes.TrimSuffix(l.pending, []byte("\r")))
			l.pending = l.pending[:0]
		}
	}
	return len(p), nil
}

// Flush hands over a last line that has no ending.
func (l *Lines) Flush() {
	if len(l.pending) > 0 {
		_, _ = l.Write([]byte("\n"))
	}
}
