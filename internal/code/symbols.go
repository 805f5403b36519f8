package code

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// Entry is a symbol as an outline or a search lists it. Its JSON field names are a promise.
type Entry struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	Path string `json:"path"`
	text.Pos
	EndLine   int    `json:"end_line"`
	Depth     int    `json:"depth,omitempty"` // how many symbols it is inside
	Signature string `json:"signature"`
}

// Listing is a list of symbols.
type Listing struct {
	Entries []Entry
	Partial string // why some may be missing
}

// List outlines source files, down to a depth of members.
func (s *Service) List(ctx context.Context, paths []string, depth int) (Listing, error) {
	listing := Listing{Entries: []Entry{}}
	for i, path := range paths {
		if i == limits.SymbolFiles {
			listing.Partial = fmt.Sprintf("only %d of %d files were looked at; name a narrower path", i, len(paths))
			break
		}
		f, err := files.Load(s.roots.Path(path))
		var outline []*Symbol
		if err == nil {
			outline, err = s.Outline(ctx, f)
		}
		if err != nil && len(paths) == 1 {
			return Listing{}, err
		}
		if err != nil {
			listing.Partial = err.Error()
			if _, stop := errors.AsType[*unanswered](err); stop {
				break
			}
			continue
		}
		listing.add(s, f, outline, 0, depth)
	}
	if len(listing.Entries) == 0 && listing.Partial != "" {
		return Listing{}, errors.New(listing.Partial)
	}
	return listing, nil
}

func (l *Listing) add(s *Service, f *files.File, symbols []*Symbol, depth, deepest int) {
	for _, sym := range symbols {
		l.Entries = append(l.Entries, Entry{
			Name: sym.Name, Kind: sym.Kind, Path: f.Shown, Pos: sym.NamePos, EndLine: sym.Range.End.Line, Depth: depth,
			Signature: signature(f.Doc, s.backends.Table().LanguageOf(f.Abs).Syntax, sym),
		})
		if depth < deepest {
			l.add(s, f, sym.Children, depth+1, deepest)
		}
	}
}

// AllDepths is a depth for List that no real file reaches.
const AllDepths = 100

// Sources keeps the files that are in a language with a server.
func (s *Service) Sources(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		l := s.backends.Table().LanguageOf(path)
		return l == nil || !l.IsSource(path)
	})
}

// Search finds the symbols whose name holds the query in any letter case, the closest first. Each
// part of a dotted query must be in the matching part of the name.
func (s *Service) Search(ctx context.Context, query string, paths []string) (Listing, error) {
	paths, word := s.Sources(paths), lastPart(query)
	holds := make([]bool, len(paths))
	err := files.ReadEach(ctx, paths, func(i int, raw []byte, _ error) {
		holds[i] = bytes.Contains(bytes.ToLower(raw), []byte(strings.ToLower(word)))
	})
	if err != nil {
		return Listing{}, err
	}
	var holders []string
	for i, path := range paths {
		if holds[i] {
			holders = append(holders, path)
		}
	}
	listing, err := s.List(ctx, holders, AllDepths)
	wanted := strings.Split(strings.ToLower(query), ".")
	listing.Entries = slices.DeleteFunc(listing.Entries, func(e Entry) bool {
		parts := strings.Split(strings.ToLower(e.Name), ".")
		return e.Kind == extension || len(parts) < len(wanted) || !slices.EqualFunc(parts[len(parts)-len(wanted):], wanted, strings.Contains)
	})
	distance := func(e Entry) int {
		name := lastPart(e.Name)
		return slices.Index([]bool{name == word, strings.EqualFold(name, word), strings.HasPrefix(name, word), true}, true)
	}
	slices.SortStableFunc(listing.Entries, func(a, b Entry) int { return cmp.Compare(distance(a), distance(b)) })
	return listing, err
}
