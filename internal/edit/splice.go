package edit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vise-ide/vise/internal/text"
)

// A splice replaces the bytes from start to end of a document's text. Its own text is as a model
// writes it: with any line ending, and with U+FFFD where `read` showed one.
type splice struct {
	start, end int
	text       string
}

// apply makes all the splices at once. No byte outside them changes.
func apply(doc *text.Doc, splices []splice) (string, error) {
	// Insertions at one place keep their order, and come before a replacement that starts there.
	splices = slices.SortedStableFunc(slices.Values(splices), func(a, b splice) int {
		return cmp.Or(a.start-b.start, a.end-b.end)
	})
	var out strings.Builder
	at, valid := 0, utf8.ValidString(doc.Text)
	for _, s := range splices {
		if s.start < at {
			return "", fmt.Errorf("two edits overlap at line %d. Each refers to the text before the call, so join them into one", doc.LineAt(s.start))
		}
		fitted, err := fit(doc, s, valid)
		if err != nil {
			return "", err
		}
		out.WriteString(doc.Text[at:s.start])
		out.WriteString(fitted)
		at = s.end
	}
	out.WriteString(doc.Text[at:])
	return out.String(), nil
}

const unknownChar = "\uFFFD"

// fit writes a splice's text in the file's own manner. A line that it does not change keeps its
// very bytes and ending; any other gets the ending in use at that place.
func fit(doc *text.Doc, s splice, valid bool) (string, error) {
	if doc.Text == "" {
		return s.text, nil
	}
	first := doc.LineAt(s.start)
	type oldLine struct{ content, ending string }
	var old []oldLine
	unused := map[string][]int{} // by the line as it is shown
	for n, at := first, s.start; at < s.end; n, at = n+1, doc.LineStart(n+1) {
		end := max(min(doc.LineEnd(n), s.end), at)
		line := oldLine{doc.Text[at:end], doc.Text[end:min(doc.LineStart(n+1), s.end)]}
		shown := text.Displayed(line.content)
		unused[shown], old = append(unused[shown], len(old)), append(old, line)
	}

	lines := strings.Split(strings.ReplaceAll(s.text, "\r\n", "\n"), "\n")
	endings := make([]string, len(lines))
	kept := make([]bool, len(old))
	var fresh []*string
	for i, line := range lines {
		if i < len(lines)-1 {
			endings[i] = doc.Ending(first + min(i, max(len(old)-1, 0)))
		}
		line = text.Displayed(line)
		same := unused[line]
		if len(same) == 0 {
			fresh = append(fresh, &lines[i])
			continue
		}
		lines[i], unused[line], kept[same[0]] = old[same[0]].content, same[1:], true
		if endings[i] != "" {
			endings[i] = cmp.Or(old[same[0]].ending, endings[i])
		}
	}
	if !valid {
		var replaced strings.Builder
		for i, line := range old {
			if !kept[i] {
				replaced.WriteString(line.content + "\n")
			}
		}
		if err := restoreBytes(replaced.String(), fresh); err != nil {
			return "", err
		}
	}
	var out strings.Builder
	for i, line := range lines {
		out.WriteString(line + endings[i])
	}
	return out.String(), nil
}

// restoreBytes puts back, for each U+FFFD in the new lines, the byte that was shown as one.
func restoreBytes(replaced string, lines []*string) error {
	var originals []string
	for at, r := range replaced {
		if r == utf8.RuneError {
			_, size := utf8.DecodeRuneInString(replaced[at:])
			originals = append(originals, replaced[at:at+size])
		}
	}
	shown := 0
	for _, line := range lines {
		shown += strings.Count(*line, unknownChar)
	}
	if shown > 0 && shown != len(originals) {
		return errors.New("it has bytes that are not UTF-8, shown as U+FFFD, and it is not clear which of them the new text means. Edit the text between them")
	}
	for _, line := range lines {
		parts := strings.Split(*line, unknownChar)
		for i := range parts[:len(parts)-1] {
			parts[i], originals = parts[i]+originals[0], originals[1:]
		}
		*line = strings.Join(parts, "")
	}
	return nil
}
