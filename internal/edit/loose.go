package edit

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// findLoosely finds an op's old text whatever its white space, and gives each replacement the
// indentation of the place. Words are never joined or split: "a b" does not match "ab".
func findLoosely(within, unit string, op Op) (found []splice, err error) {
	hay, needle := condensed(within), condensed(op.Old)
	walk := inkCursor{hay: hay, actual: within}
	size := 0
	for at := 0; needle != "" && len(found) <= limits.Replacements; {
		n := strings.Index(hay[at:], needle)
		if n < 0 {
			break
		}
		start, end := at+n, at+n+len(needle)
		if joins(hay[:start], needle) || joins(needle, hay[end:]) {
			at = start + 1
			continue
		}
		s := refit(within, walk.before(start), walk.after(end), unit, op)
		if size += len(s.text); size > limits.FileSize {
			return nil, files.ErrTooLarge
		}
		found, at = append(found, s), end
	}
	return found, nil
}

// condensed drops all white space but one space between two words.
func condensed(s string) string {
	var out strings.Builder
	last := ""
	for field := range strings.FieldsSeq(s) {
		if joins(last, field) {
			out.WriteByte(' ')
		}
		out.WriteString(field)
		last = field
	}
	return out.String()
}

// joins reports whether two texts, side by side, would run two words into one.
func joins(left, right string) bool {
	last, _ := utf8.DecodeLastRuneInString(left)
	next, _ := utf8.DecodeRuneInString(right)
	return text.IsWordRune(last) && text.IsWordRune(next)
}

// An inkCursor turns rising offsets in a condensed text into offsets in the actual one.
type inkCursor struct {
	hay, actual     string
	atHay, atActual int
}

// after gives the end of the last character before an offset.
func (c *inkCursor) after(offset int) int {
	for ; c.atHay < offset; c.atHay++ {
		if c.hay[c.atHay] == ' ' {
			continue
		}
		if utf8.RuneStart(c.hay[c.atHay]) {
			c.skipSpace()
		}
		c.atActual++
	}
	return c.atActual
}

// before gives the start of the character at an offset.
func (c *inkCursor) before(offset int) int {
	c.after(offset)
	c.skipSpace()
	return c.atActual
}

func (c *inkCursor) skipSpace() {
	c.atActual = len(c.actual) - len(strings.TrimLeftFunc(c.actual[c.atActual:], unicode.IsSpace))
}

// refit makes the splice for a loose match, which runs from one visible character to another. The
// white space that old and new share at their edges is left as the file has it.
func refit(within string, start, end int, unit string, op Op) splice {
	old, fresh := op.Old, strings.ReplaceAll(*op.New, "\r\n", "\n")
	for strings.HasPrefix(old, "\n") {
		old, fresh = old[1:], strings.TrimPrefix(fresh, "\n")
	}
	trail := old[len(strings.TrimRightFunc(old, unicode.IsSpace)):]
	rest := strings.TrimLeft(within[end:], " \t")
	if strings.Contains(trail, "\n") && strings.HasPrefix(rest, "\n") {
		end = len(within) - len(rest) + 1
		if body, same := strings.CutSuffix(fresh, trail); same {
			fresh = body + "\n"
		}
	} else {
		fresh = strings.TrimSuffix(fresh, trail)
	}

	margin := len(strings.TrimRight(within[:start], " \t"))
	opensLine := margin == 0 || within[margin-1] == '\n'
	if opensLine {
		start = margin
	} else {
		fresh = strings.TrimPrefix(fresh, text.Indent(old))
	}
	in := indenter{theirs: text.IndentUnit(old + "\n" + fresh), ours: unit, pairs: pairLines(old, within[start:end], opensLine)}
	lines := strings.Split(fresh, "\n")
	if len(in.pairs) == 0 && len(lines) > 1 {
		line := within[strings.LastIndexByte(within[:start], '\n')+1:]
		in.pairs = []linePair{{theirs: text.Indent(old), ours: text.Indent(line)}}
	}
	for i, line := range lines {
		if (i > 0 || opensLine) && strings.TrimSpace(line) != "" {
			lines[i] = in.indent(line) + line[len(text.Indent(line)):]
		}
	}
	return splice{start, end, strings.Join(lines, "\n")}
}

// A linePair is a line of the old text that begins a line of the file too, with both indentations.
type linePair struct{ content, theirs, ours string }

func pairLines(old, matched string, opensLine bool) (pairs []linePair) {
	indents, ink := map[int]string{}, 0 // by the number of visible bytes before the line
	for line := range strings.Lines(matched) {
		if ink > 0 || opensLine {
			indents[ink] = text.Indent(line)
		}
		ink += len(squeezed(line))
	}
	ink = 0
	for line := range strings.Lines(old) {
		content := squeezed(line)
		if ours, ok := indents[ink]; ok && content != "" {
			pairs = append(pairs, linePair{content, text.Indent(line), ours})
		}
		ink += len(content)
	}
	return pairs
}

// An indenter translates the indentation of a new text's lines, in order, from the caller's to the file's.
type indenter struct {
	theirs, ours string // one level
	pairs        []linePair
	next         int // the pair after the last that the new text has repeated
}

func (in *indenter) indent(line string) string {
	// A line is looked for only so far ahead, which keeps the cost of a long text linear.
	const reach = 200
	own, content := text.Indent(line), squeezed(line)
	first := max(in.next-reach, 0)
	near := in.pairs[first:min(in.next+reach, len(in.pairs))]
	ahead := near[in.next-first:]
	if at := slices.IndexFunc(ahead, func(p linePair) bool { return p.theirs == own && p.content == content }); at >= 0 {
		in.next += at + 1
		return ahead[at].ours
	}
	// Otherwise go by the line that it replaces, or by the one that is indented most like it.
	base := near[min(in.next-first, len(near)-1)]
	distance := func(p linePair) int { return max(width(own)-width(p.theirs), width(p.theirs)-width(own)) }
	for _, p := range near {
		if distance(p) < distance(base) {
			base = p
		}
	}
	theirs := cmp.Or(in.theirs, in.ours, "\t")
	ours, extra := cmp.Or(in.ours, theirs), width(own)-width(base.theirs)
	if extra >= 0 {
		return base.ours + strings.Repeat(ours, extra/width(theirs)) + strings.Repeat(" ", extra%width(theirs))
	}
	levels := (-extra + width(theirs) - 1) / width(theirs)
	return base.ours[:max(len(base.ours)-levels*len(ours), 0)]
}

func width(indent string) int { return len(indent) + 3*strings.Count(indent, "\t") }
