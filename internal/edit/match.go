package edit

import (
	"fmt"
	"regexp"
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
	shown := text.NewDoc(text.Displayed(doc.WithLF().Text))
	from := shown.LineStart(spot.First)
	within := shown.Text[from:shown.LineStart(spot.Last+1)]
	op.Old = strings.ReplaceAll(op.Old, "\r\n", "\n")

	find := findText
	if op.Regex {
		find = findPattern
	}
	found, err := find(within, op)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot edit %s: %w", spot.File.Shown, err)
	case len(found) == 0:
		return nil, &noMatch{spot, shown, op}
	case len(found) > 1 && !op.All:
		return nil, several(spot, shown, from, found)
	case len(found) > limits.Replacements:
		return nil, fmt.Errorf("the old text occurs in %s more than %d times, which is the limit", spot.File.Shown, limits.Replacements)
	}
	walk := cursor{shown: shown.Text, actual: doc.Text}
	for i, s := range found {
		s.start, s.end = walk.to(from+s.start), walk.to(from+s.end)
		switch op.Mode {
		case Before:
			s.end = s.start
		case After:
			s.start = s.end
		}
		found[i] = s
	}
	return found, nil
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

func several(spot code.Spot, shown *text.Doc, from int, found []splice) error {
	var lines []string
	for _, s := range found[:min(len(found), listedMatches)] {
		lines = append(lines, strconv.Itoa(shown.LineAt(from+s.start)))
	}
	times := strconv.Itoa(len(lines))
	if len(found) > len(lines) {
		times = "over " + times
	}
	return fmt.Errorf("the old text occurs %s times in %s, on lines %s. Set all=true, give more of the text, or narrow the target to a symbol or a line (%[2]s:%[4]s)",
		times, spot.File.Shown, text.Some(lines, 20), lines[0])
}
