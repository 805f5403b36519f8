package text

import "strings"

// IndentUnit is one level of a text's indentation: a tab, or the number of spaces by which its
// lines most often step in. It is "" for a text that has no indented line.
func IndentUnit(s string) string {
	const widest = 8
	var steps [widest + 1]int
	tabs, spaces, above := 0, 0, 0
	for line := range strings.Lines(s) {
		indent := Indent(line)
		switch {
		case strings.TrimSpace(line) == "":
			continue
		case strings.HasPrefix(indent, "\t"):
			tabs++
			continue
		case len(indent) > 1:
			spaces++
		}
		// One space only aligns the stars of a block comment.
		if step := len(indent) - above; step > 1 && step <= widest {
			steps[step]++
		}
		above = len(indent)
	}
	if tabs > spaces {
		return "\t"
	}
	best := 0
	for step, count := range steps {
		if count > steps[best] {
			best = step
		}
	}
	return strings.Repeat(" ", best)
}
