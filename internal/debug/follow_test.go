package debug

import (
	"strings"
	"testing"
)

func TestFollowLine(t *testing.T) {
	// Each letter is a line, and the breakpoint is on the third.
	for _, c := range []struct {
		name, before, after string
		want                int
	}{
		{"added above", "abcde", "xyabcde", 5},
		{"removed above", "abcde", "bcde", 2},
		{"edited below", "abcde", "abcxyz", 3},
		{"rewritten", "abcde", "xabCde", 4},
		{"deleted", "abcde", "abde", 3},
		{"moved", "abcdefg", "abdefgc", 7},
		{"one of like lines", "a}}b}", "xa}}b}", 4},
		{"past the end", "ab", "xab", 3},
	} {
		if got := followLine(strings.Split(c.before, ""), strings.Split(c.after, ""), 3); got != c.want {
			t.Errorf("%s: line %d, not %d", c.name, got, c.want)
		}
	}
}
