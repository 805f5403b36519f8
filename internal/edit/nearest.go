package edit

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/text"
)

// noMatch says that the old text is not there. It looks for the nearest only when it is worded,
// since a glob meets it in most files.
type noMatch struct {
	spot  code.Spot
	shown *text.Doc
	op    Op
	files int // that a glob matches; then there is no spot
}

// elsewhere reports whether the text is in the file as it was given, though not in the target.
func (e *noMatch) elsewhere() bool { return e.shown != nil && strings.Contains(e.shown.Text, e.op.Old) }

func (e *noMatch) Error() string {
	if e.shown == nil {
		return fmt.Sprintf("the old text is in none of the %s that %s matches", text.Count(e.files, "file"), e.op.Target)
	}
	message := fmt.Sprintf("the old text is not in %s", e.op.Target)
	if e.op.Regex {
		return message
	}
	if at := strings.Index(e.shown.Text, e.op.Old); at >= 0 {
		return fmt.Sprintf("%s (lines %d-%d), but it is at %s:%d", message, e.spot.First, e.spot.Last, e.spot.File.Shown, e.shown.LineAt(at))
	}
	old := text.NewDoc(e.op.Old)
	first := nearest(e.shown, e.spot.First, e.spot.Last, old)
	if first == 0 {
		return message + ", nor is anything like it. Read the target again"
	}
	last := min(first+old.Lines()-1, e.shown.Lines())
	near := e.shown.Text[e.shown.LineStart(first):e.shown.LineEnd(last)]
	if strings.Contains(squeezed(near), squeezed(old.Text)) {
		message += ". It differs only in white space from"
	} else {
		message += ". The nearest is"
	}
	return fmt.Sprintf("%s %s:%d-%d:\n%s", message, e.spot.File.Shown, first, last, text.Clip(near, 2000))
}

func squeezed(s string) string { return strings.Join(strings.Fields(s), "") }

// nearest finds the line at which the text most like old begins, or 0. Each line of the file that
// equals a line of old, or resembles its longest, votes for where old would then begin.
func nearest(doc *text.Doc, first, last int, old *text.Doc) (line int) {
	// Comparing letter by letter is slow, so it takes only so much of so many lines.
	const width, compared = 120, 20000
	head := func(s string) string { return s[:min(len(s), width)] }

	offsets, longest := map[string][]int{}, 1
	for n := 1; n <= old.Lines(); n++ {
		if s := squeezed(old.Line(n)); s != "" && len(offsets[s]) < 4 {
			offsets[s] = append(offsets[s], n-1)
		}
		if len(old.Line(n)) > len(old.Line(longest)) {
			longest = n
		}
	}
	probe := head(squeezed(old.Line(longest)))
	votes, most := map[int]int{}, 0
	vote := func(start, weight int) {
		if votes[start] += weight; votes[start] > most && start >= 1 {
			line, most = start, votes[start]
		}
	}
	for n := first; n <= last; n++ {
		s := squeezed(doc.Line(n))
		for _, offset := range offsets[s] {
			vote(n-offset, len(s))
		}
		if offsets[s] != nil || n >= first+compared {
			continue
		}
		if strings.Contains(s, probe) {
			vote(n-longest+1, len(probe))
		} else if like := len(probe) - levenshtein.ComputeDistance(probe, head(s)); like > len(probe)/2 {
			vote(n-longest+1, like)
		}
	}
	if most*3 < len(head(squeezed(old.Text))) {
		return 0
	}
	return line
}
