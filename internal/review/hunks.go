package review

import (
	"strings"
	"time"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// Hunk says that some lines of a file give way to others. Each pair is a start, from 0, and an end.
type Hunk struct {
	Before [2]int `json:"before"`
	After  [2]int `json:"after"`
}

// Hunks compares a file's lines. Unlike the diffs in answers, it stays fine over thousands of changes.
func (f File) Hunks() []Hunk {
	const surrogates = 0xd800
	symbols := map[string]rune{}
	encode := func(content string) (lines []rune) {
		for line := range strings.Lines(content) {
			if _, ok := symbols[line]; !ok {
				if symbols[line] = rune(len(symbols) + 1); symbols[line] >= surrogates {
					symbols[line] += 0x800
				}
			}
			lines = append(lines, symbols[line])
		}
		return lines
	}
	before, after := encode(f.Before), encode(f.After)
	if len(symbols) > 1_000_000 { // more than there are runes
		return []Hunk{{[2]int{0, len(before)}, [2]int{0, len(after)}}}
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = time.Second / 2 // after which the rest counts as changed
	hunks, open := []Hunk{}, false
	var at Hunk
	for _, part := range differ.DiffMainRunes(before, after, false) {
		if count := len([]rune(part.Text)); part.Type == diffmatchpatch.DiffEqual {
			old, now := at.Before[1]+count, at.After[1]+count
			at, open = Hunk{[2]int{old, old}, [2]int{now, now}}, false
			continue
		} else if part.Type == diffmatchpatch.DiffDelete {
			at.Before[1] += count
		} else {
			at.After[1] += count
		}
		if open {
			hunks = hunks[:len(hunks)-1]
		}
		hunks, open = append(hunks, at), true
	}
	return hunks
}
