package code

import (
	"context"
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/lsp"
	"github.com/vise-ide/vise/internal/text"
)

// Symbol is a declaration in a file. Outlines are shared, so nobody may change one.
type Symbol struct {
	Name     string // qualified within its file: "Command.Find"
	Scope    string // the namespace blocks that it stands in, which Name leaves out
	Kind     Kind
	Range    text.Range // with its decorators, without its doc comment
	NamePos  text.Pos
	Children []*Symbol
}

// Word is the last part of the name, as it stands at NamePos.
func (sym *Symbol) Word() string { return lastPart(sym.Name) }

// Includes reports whether other is the symbol itself or, at any depth, one of its members.
func (sym *Symbol) Includes(other *Symbol) bool {
	return sym == other || slices.ContainsFunc(sym.Children, func(child *Symbol) bool { return child.Includes(other) })
}

func lastPart(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// Flatten lists symbols and all their members, each before its own.
func Flatten(symbols []*Symbol) []*Symbol {
	var all []*Symbol
	for _, sym := range symbols {
		all = append(append(all, sym), Flatten(sym.Children)...)
	}
	return all
}

// enclosing gives the innermost function or type around a position, else the variable, else nil.
func enclosing(symbols []*Symbol, p text.Pos) *Symbol {
	var best *Symbol
	for _, sym := range symbols {
		if sym.Range.Contains(p) && (best == nil || best.Kind.Value()) {
			best = sym
		}
	}
	if best != nil {
		if inner := enclosing(best.Children, p); inner != nil && !inner.Kind.Value() {
			return inner
		}
	}
	return best
}

// Outline lists the declarations of a source file in order. A function's variables are left out.
func (s *Service) Outline(ctx context.Context, f *files.File) ([]*Symbol, error) {
	l, err := s.languageOf(f)
	if err != nil {
		return nil, err
	}
	sum := maphash.Bytes(contentSeed, f.Raw)
	known, ok := s.outlines.get(f.Abs)
	if ok && known.sum == sum {
		return known.symbols, nil
	}
	if ok {
		s.tree.Touch(f.Abs) // some writes make no event
	}
	var listed []lsp.Symbol
	err = s.ask(ctx, s.projectOf(ctx, l, f.Abs), func(t *turn) (err error) {
		if t.row.Opens() || t.keptAt(f.Abs) >= 0 {
			if err := t.open(f); err != nil {
				return err
			}
		}
		listed, err = t.client.Symbols(ctx, f.Abs, f.Doc)
		return err
	})
	if err != nil {
		return nil, err
	}
	// The server read the disk for itself, and its positions are only good for the same text.
	if now, err := files.ReadBytes(f.Abs); err != nil || maphash.Bytes(contentSeed, now) != sum {
		return nil, fmt.Errorf("%s changed while it was being read. Repeat the call", f.Shown)
	}
	symbols := outliner{f.Doc, l.Syntax}.symbols(listed, nil, "", false)
	if l.Syntax.Block != "" {
		symbols = completeBlocks(f.Doc, l.Syntax, symbols)
	}
	s.outlines.put(f.Abs, outline{sum, symbols})
	return symbols, nil
}

func (s *Service) languageOf(f *files.File) (*backend.Language, error) {
	if l := s.backends.Table().LanguageOf(f.Abs); l != nil && l.IsSource(f.Abs) {
		return l, nil
	}
	return nil, s.noServer(f.Shown)
}

func (s *Service) noServer(shown string) error {
	var titles []string
	for _, l := range s.backends.Table().Languages() {
		titles = append(titles, l.Title)
	}
	return fmt.Errorf("no language server covers %s: Vise has them for %s", shown, strings.Join(titles, ", "))
}

func sortSymbols(symbols []*Symbol) {
	slices.SortStableFunc(symbols, func(a, b *Symbol) int {
		return text.ComparePlaces(text.Place{Pos: a.NamePos}, text.Place{Pos: b.NamePos})
	})
}

var contentSeed = maphash.MakeSeed()

type outline struct {
	sum     uint64 // of the content that it describes
	symbols []*Symbol
}

type outlineCache struct {
	mu     sync.Mutex
	byPath map[string]outline
}

func (c *outlineCache) get(path string) (outline, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	o, ok := c.byPath[path]
	return o, ok
}

func (c *outlineCache) put(path string, o outline) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byPath == nil || len(c.byPath) >= limits.CachedOutlines {
		c.byPath = map[string]outline{}
	}
	c.byPath[path] = o
}

func compiled(pattern string) *regexp.Regexp { return backend.Compiled(pattern) }
