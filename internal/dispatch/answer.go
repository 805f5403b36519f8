package dispatch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/text"
)

// Answer is the text of an answer as it is written. It cannot pass its budget, and whatever it has
// to leave out, it counts. Each method that may cut takes "more": how to get the rest.
type Answer struct {
	out     strings.Builder
	limit   int
	dropped int // lines for which there was no room, and that no note has counted
}

const (
	// noteRoom is kept free for a line that counts what was cut, and lastRoom for the final one.
	noteRoom = 100
	lastRoom = len("[99999999 more lines: raise budget]\n")
	// leastClip is the shortest piece of a line that is worth showing.
	leastClip = 60
)

// Room is the number of bytes left.
func (w *Answer) Room() int { return max(w.limit-lastRoom-w.out.Len(), 0) }

// Line writes one line, shortened if there is no room for all of it.
func (w *Answer) Line(format string, args ...any) {
	line := text.Displayed(fmt.Sprintf(format, args...))
	switch room := w.Room() - 1; {
	case len(line) <= room:
		w.put(line)
	case room >= leastClip:
		w.put(text.Clip(line, room))
	default:
		w.dropped += strings.Count(line, "\n") + 1
	}
}

// Within lets write use at most size bytes, so that there is room for what follows it.
func (w *Answer) Within(size int, write func()) {
	whole := w.limit
	w.limit = min(whole, w.out.Len()+max(size, 0)+lastRoom)
	write()
	w.limit = whole
}

// Fit writes as many of n items as there is room for, each whole, and gives their number. It leaves
// room for the caller's note on the rest. Only a first item that is too long by itself is shortened.
func (w *Answer) Fit(n int, item func(i int) string) int {
	var lines []string
	room := w.Room()
	for i := 0; i < n && room >= 0; i++ {
		lines = append(lines, text.Displayed(item(i)))
		room -= len(lines[i]) + 1
	}
	if room < 0 {
		for ; len(lines) > 1 && room < noteRoom; lines = lines[:len(lines)-1] {
			room += len(lines[len(lines)-1]) + 1
		}
		if size := w.Room() - noteRoom - 1; len(lines[0]) > size && size < leastClip {
			return 0
		} else if len(lines) == 1 {
			lines[0] = text.Clip(lines[0], size)
		}
	}
	for _, line := range lines {
		w.put(line)
	}
	return len(lines)
}

// List writes as many of n items as there is room for, and counts the rest.
func (w *Answer) List(n int, noun, more string, item func(i int) string) {
	if left := n - w.Fit(n, item); left > 0 {
		w.Line("[%s: %s]", text.Count(left, "more "+noun), more)
	}
}

// Text writes the first lines of s that there is room for.
func (w *Answer) Text(s, more string) {
	lines := splitLines(s)
	w.List(len(lines), "line", more, func(i int) string { return lines[i] })
}

// Tail writes the last lines of s that there is room for, as suits a log.
func (w *Answer) Tail(s, more string) {
	lines := splitLines(text.Displayed(s))
	if len(text.Displayed(s)) < w.Room() {
		w.List(len(lines), "line", more, func(i int) string { return lines[i] })
		return
	}
	room, first := w.Room()-noteRoom, len(lines)
	for i, line := range slices.Backward(lines) {
		if room -= len(line) + 1; room < 0 {
			break
		}
		first = i
	}
	first = max(min(first, len(lines)-1), 0)
	if first > 0 {
		w.Line("[%s: %s]", text.Count(first, "earlier line"), more)
	}
	for _, line := range lines[first:] {
		w.Line("%s", line)
	}
}

func (w *Answer) put(line string) {
	w.out.WriteString(line)
	w.out.WriteByte('\n')
}

func (w *Answer) finish() string {
	if w.dropped > 0 {
		w.put(fmt.Sprintf("[%s: raise budget]", text.Count(w.dropped, "more line")))
	}
	return strings.TrimSuffix(w.out.String(), "\n")
}

func splitLines(s string) []string {
	if s == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(s, "\r\n", "\n"), "\n"), "\n")
}
