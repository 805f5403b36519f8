package edit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// listedMatches is how many matches are counted for the error that there are several.
const listedMatches = 100

// matchSplices finds an op's old text within a spot. It searches the text as `read` shows it.
func matchSplices(spot code.Spot, op Op) ([]splice, error) {
	doc := spot.File.Doc
	shown := doc.Plain()
	from := shown.LineStart(spot.First)
	within := shown.Text[from:shown.LineStart(spot.Last+1)]
	op.Old = strings.ReplaceAll(op.Old, "\r\n", "\n")

	find := findText
	if op.Regex {
		find = findPattern
	} else if op.loose {
		find = func(within string, op Op) ([]splice, error) {
			return findLoosely(within, text.IndentUnit(shown.Text), op)
		}
	}
	found, err := find(within, op)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot edit %s: %w", spot.File.Shown, err)
	case len(found) == 0:
		return nil, &noMatch{spot: spot, shown: shown, op: op}
	case len(found) > 1 && !op.All:
		return nil, several(spot, shown, from, found, op.loose)
	case len(found) > limits.Replacements:
		return nil, fmt.Errorf("the old text occurs in %s more than %d times, which is the limit", spot.File.Shown, limits.Replacements)
	}
	line := shown.LineAt(from + found[0].start)
	walk := cursor{shown.Text, doc.Text, shown.LineStart(line), doc.LineStart(line)}
	for i, s := range found {
		found[i] = beside(doc, splice{walk.to(from + s.start), walk.to(from + s.end), s.text}, op.Mode)
	}
	return found, nil
}

// beside turns a match into an insertion, if the mode asks for one. Beside whole lines it inserts lines.
func beside(doc *text.Doc, s splice, mode Mode) splice {
	if mode != Before && mode != After {
		return s
	}
	first, last := doc.LineAt(s.start), doc.LineAt(max(s.end-1, s.start))
	indent := text.Indent(doc.Line(first))
	if s.start < s.end && s.start <= doc.LineStart(first)+len(indent) && s.end >= doc.LineEnd(last) {
		lines := strings.TrimSuffix(strings.ReplaceAll(s.text, "\r\n", "\n"), "\n")
		if mode == After && s.end == doc.LineEnd(last) {
			lines = strings.TrimPrefix(lines, "\n") // the caller has allowed for the ending already
		}
		if s.start > doc.LineStart(first) && text.Indent(lines) == "" {
			lines = indent + strings.TrimSuffix(lines, "\n"+indent)
		}
		return lineSplice(doc, first, last, mode, lines)
	}
	if mode == Before {
		return splice{s.start, s.start, s.text}
	}
	return splice{s.end, s.end, s.text}
}

func findText(within string, op Op) (found []splice, err error) {
	// Matches that overlap count as several, unless all are wanted: either could be meant.
	step, most := 1, listedMatches
	if op.All {
		step, most = len(op.Old), limits.Replacements
	}
	for at := 0; len(found) <= most; at += step {
		n := strings.Index(within[at:], op.Old)
		if n < 0 {
			break
		}
		at += n
		found = append(found, splice{at, at + len(op.Old), *op.New})
	}
	if op.All && len(found)*len(*op.New) > limits.FileSize {
		return nil, files.ErrTooLarge
	}
	return found, nil
}

func findPattern(within string, op Op) (found []splice, err error) {
	re, err := regexp.Compile("(?m)" + op.Old)
	if err != nil {
		return nil, fmt.Errorf("old is not a valid regular expression: %w", err)
	}
	if err := checkGroups(re, *op.New); err != nil {
		return nil, err
	}
	size := 0
	for _, m := range re.FindAllStringSubmatchIndex(within, limits.Replacements+1) {
		if m[0] == len(within) && strings.HasSuffix(within, "\n") {
			break // ^ and $ also match after the last line
		}
		replacement := string(re.ExpandString(nil, *op.New, within, m))
		if size += len(replacement); size > limits.FileSize {
			return nil, files.ErrTooLarge
		}
		found = append(found, splice{m[0], m[1], replacement})
	}
	return found, nil
}

var groupReference = text.NewPattern(`\$\$|\$\{(\w+)\}|\$(\w+)`)

// checkGroups refuses a reference that would silently become nothing, or stay as it is.
func checkGroups(re *regexp.Regexp, replacement string) error {
	references := groupReference().FindAllStringSubmatch(replacement, -1)
	for _, m := range references {
		name := m[1] + m[2]
		if n, err := strconv.Atoi(name); name != "" && re.SubexpIndex(name) < 0 && (err != nil || n > re.NumSubexp()) {
			return fmt.Errorf("old has no group %s. Write a group as ${1}, and a dollar sign as $$", name)
		}
	}
	if references == nil && re.NumSubexp() > 0 && strings.Contains(replacement, `\1`) {
		return errors.New(`write a group as ${1}, not \1`)
	}
	return nil
}

// A cursor turns rising offsets in the text as shown into offsets in the actual text.
type cursor struct {
	shown, actual     string
	atShown, atActual int
}

func (c *cursor) to(offset int) int {
	for c.atShown < offset {
		_, shownSize := utf8.DecodeRuneInString(c.shown[c.atShown:])
		_, actualSize := utf8.DecodeRuneInString(c.actual[c.atActual:])
		if strings.HasPrefix(c.actual[c.atActual:], "\r\n") {
			actualSize = 2
		}
		c.atShown, c.atActual = c.atShown+shownSize, c.atActual+actualSize
	}
	return c.atActual
}

func several(spot code.Spot, shown *text.Doc, from int, found []splice, loose bool) error {
	var lines []string
	for _, s := range found[:min(len(found), listedMatches)] {
		lines = append(lines, strconv.Itoa(shown.LineAt(from+s.start)))
	}
	times := strconv.Itoa(len(lines))
	if len(found) > len(lines) {
		times = "over " + times
	}
	if times += " times"; loose {
		times += " (ignoring white space)"
	}
	if lines = slices.Compact(lines); len(lines) == 1 {
		return fmt.Errorf("the old text occurs %s in %s:%s. Set all=true, or give more of the text", times, spot.File.Shown, lines[0])
	}
	return fmt.Errorf("the old text occurs %s in %s, on lines %s. Set all=true, give more of the text, or narrow the target to a symbol or a line (%[2]s:%[4]s)",
		times, spot.File.Shown, text.Some(lines, 20), lines[0])
}
