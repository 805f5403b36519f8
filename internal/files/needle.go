package files

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// A needle is text that every match of a pattern holds. Finding it is many times quicker than running
// the pattern, and rules out most files and lines.
type needle struct {
	text    []byte // empty if the pattern has none; in lower case if folded
	folded  bool
	oneLine bool // no match goes past the end of its line
}

func needleOf(pattern *regexp.Regexp) (n needle) {
	parsed, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil {
		return n
	}
	n.oneLine = staysOnLine(parsed)
	n.take(parsed)
	return n
}

// take keeps the longest literal that a part of the pattern cannot match without.
func (n *needle) take(part *syntax.Regexp) {
	switch part.Op { //nolint:exhaustive // The other parts can match without any one literal.
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range part.Sub {
			n.take(sub)
		}
	case syntax.OpLiteral:
		// A line's ending, and a letter's other case, may have other bytes.
		folded := part.Flags&syntax.FoldCase != 0
		for _, piece := range strings.FieldsFunc(string(part.Rune), func(r rune) bool {
			return r == '\n' || r == utf8.RuneError || folded && (r >= utf8.RuneSelf || strings.ContainsRune("KSks", r))
		}) {
			if folded {
				piece = strings.ToLower(piece)
			}
			if len(piece) > len(n.text) {
				n.text, n.folded = []byte(piece), folded
			}
		}
	}
}

func staysOnLine(part *syntax.Regexp) bool {
	switch part.Op { //nolint:exhaustive // The other parts only hold or test for these.
	case syntax.OpAnyChar, syntax.OpBeginText, syntax.OpEndText:
		return false
	case syntax.OpLiteral:
		return !slices.Contains(part.Rune, '\n')
	case syntax.OpCharClass:
		for pair := range slices.Chunk(part.Rune, 2) {
			if pair[0] <= '\n' && '\n' <= pair[1] {
				return false
			}
		}
	}
	return !slices.ContainsFunc(part.Sub, func(sub *syntax.Regexp) bool { return !staysOnLine(sub) })
}

// index gives the offset of the first place where the needle stands, or -1.
func (n needle) index(in []byte) int {
	if !n.folded {
		return bytes.Index(in, n.text)
	}
	// Look for its rarest letter, in each case.
	const common = " etaoinrlcdupmfhgb_ywvxjqz"
	key := 0
	for i, c := range n.text {
		if uint(strings.IndexByte(common, c)) > uint(strings.IndexByte(common, n.text[key])) {
			key = i
		}
	}
	first := -1
	for _, c := range slices.Compact([]byte{n.text[key], bytes.ToUpper(n.text)[key]}) {
		for at := 0; at+len(n.text) <= len(in); at++ {
			next := bytes.IndexByte(in[at+key:], c)
			if at += next; next < 0 || at+len(n.text) > len(in) {
				break
			}
			if in[at]|0x20 == n.text[0]|0x20 && bytes.EqualFold(in[at:at+len(n.text)], n.text) {
				first, in = at, in[:at+len(n.text)]
				break
			}
		}
	}
	return first
}
