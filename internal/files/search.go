package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// Hit is a line that matches a search. Its JSON field names are a promise.
type Hit struct {
	text.Place
	Before []string `json:"before,omitempty"`
	After  []string `json:"after,omitempty"`
}

// Hits is the outcome of a search.
type Hits struct {
	List    []Hit // the first limits.SearchHits or so
	Lines   int   // all the lines that match
	Files   int
	Partial string // what was not searched
}

// Grep finds the lines on which a match of the pattern starts, with some lines around each. The
// pattern sees LF for every line ending. Binary files are skipped.
func Grep(ctx context.Context, r *roots.Roots, paths []string, pattern *regexp.Regexp, around int) Hits {
	var (
		mu      sync.Mutex // guards hits and unread
		hits    Hits
		unread  []string
		perFile = make([][]Hit, len(paths))
	)
	// Most files can be ruled out by their bytes, without being decoded.
	n := needleOf(pattern)
	err := ReadEach(ctx, paths, func(i int, raw []byte, err error) {
		if err == nil && !text.IsUTF16(raw) && n.index(raw) < 0 {
			return
		}
		var doc *text.Doc
		if err == nil {
			doc, err = text.Decode(raw)
		}
		count := 0
		if err == nil {
			mu.Lock()
			keep := limits.SearchHits - hits.Lines
			mu.Unlock()
			perFile[i], count = grepDoc(doc.WithLF(), r.Path(paths[i]).Shown, pattern, n, around, keep)
		}
		mu.Lock()
		defer mu.Unlock()
		hits.Lines, hits.Files = hits.Lines+count, hits.Files+min(count, 1)
		if err != nil && !errors.Is(err, text.ErrBinary) && !errors.Is(err, fs.ErrNotExist) {
			unread = append(unread, fmt.Sprintf("%s (%v)", r.Path(paths[i]).Shown, Cause(err)))
		}
	})
	hits.List = append([]Hit{}, slices.Concat(perFile...)...)
	if slices.Sort(unread); err != nil {
		hits.Partial = "time ran out before every file was searched"
	} else if len(unread) > 0 {
		hits.Partial = "not searched: " + text.Some(unread, 3)
	}
	return hits
}

func grepDoc(doc *text.Doc, shown string, pattern *regexp.Regexp, n needle, around, keep int) (hits []Hit, count int) {
	raw := []byte(doc.Text)
	// Each search starts at the head of a line, so that ^ stays true and no line is counted twice.
	for from := 0; from < len(doc.Text); count++ {
		var match []int
		for byLine := n.oneLine && len(n.text) > 0; byLine && match == nil; {
			at := n.index(raw[from:])
			if at < 0 {
				return hits, count
			}
			line := doc.LineAt(from + at)
			if match, from = pattern.FindStringIndex(doc.Line(line)), doc.LineStart(line); match == nil {
				from = doc.LineStart(line + 1)
			}
		}
		if match == nil {
			match = pattern.FindStringIndex(doc.Text[from:])
		}
		if match == nil || from+match[0] == len(doc.Text) && strings.HasSuffix(doc.Text, "\n") {
			break
		}
		line := doc.LineAt(from + match[0])
		if count < keep {
			hit := Hit{Place: doc.Place(shown, doc.Pos(from+match[0]))}
			hit.Source = strings.Clone(hit.Source) // or the whole file would stay in memory
			for near := max(line-around, 1); near <= min(line+around, doc.Lines()); near++ {
				source := strings.Clone(doc.Place(shown, text.Pos{Line: near}).Source)
				if near < line {
					hit.Before = append(hit.Before, source)
				} else if near > line {
					hit.After = append(hit.After, source)
				}
			}
			hits = append(hits, hit)
		}
		from = doc.LineStart(line + 1)
	}
	return hits, count
}
