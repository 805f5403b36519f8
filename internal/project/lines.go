package project

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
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

// Ending gives the first line of a failure's output, which names it, and its last few.
func Ending(output string) string {
	const last = 15
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if left := len(lines) - last - 1; left > 1 {
		lines = slices.Replace(lines, 1, 1+left, fmt.Sprintf("[%d earlier lines: output from=0 shows them]", left))
	}
	for i, line := range lines {
		lines[i] = text.Clip(line, 400)
	}
	return strings.Join(lines, "\n")
}

// LastOutput gives the end of what a test printed.
func LastOutput(output string) string {
	return strings.TrimSpace(strings.ToValidUTF8(output[max(len(output)-limits.TestOutput, 0):], ""))
}
