package code

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/lsp"
	"github.com/vise-ide/vise/internal/text"
)

// OrLibrary takes what Locate gave. Where a name is no symbol of the workspace, it looks in the
// libraries, to which it is led by a place where the workspace uses the name or a part of it.
func (s *Service) OrLibrary(ctx context.Context, t text.Target, spot Spot, err error) (Spot, error) {
	if _, missing := errors.AsType[*NotFound](err); !missing || !t.Bare() || s.backends.Table().LanguageOf(t.Raw) != nil {
		return spot, err
	}
	parts := strings.Split(t.Symbol, ".")
	for n := len(parts); n > 0; n-- {
		for _, use := range s.usesOf(ctx, parts[:n]) {
			sources := s.libraryOf(ctx, use, parts[len(parts)-1])
			// What leads the name may be the package, under whatever name it was imported.
			for first := 0; first < len(parts) && first <= n && len(sources) > 0; first++ {
				found, failure := s.lookUpIn(ctx, text.Target{Raw: t.Raw, Symbol: strings.Join(parts[first:], "."), Kind: t.Kind, Path: t.Raw}, sources)
				_, missing := errors.AsType[*NotFound](failure)
				if !missing && (first == 0 || failure != nil || found.of.isIn(strings.Join(parts[:first], ".")) || found.Symbol.Name == strings.Join(parts[first:], ".")) {
					return found, failure
				}
			}
		}
	}
	return spot, err
}

// usesOf finds a dotted name in code, once in each of a few files. Those that spell it in full come first.
func (s *Service) usesOf(ctx context.Context, parts []string) []Spot {
	const most = 3
	word, owner := parts[len(parts)-1], strings.Join(parts[:len(parts)-1], ".")
	holders, _, _ := s.mentions.find(ctx, word)
	var full, short []Spot
	for _, f := range s.load(holders[:min(len(holders), suggestionFiles)]) {
		syntax := s.backends.Table().LanguageOf(f.Abs).Syntax
		qualified := func(_ text.Pos, before, _ string) bool {
			return strings.HasSuffix(strings.ReplaceAll(before, "::", "."), owner+".")
		}
		if uses := wordsInCode(f.Doc, syntax, word, qualified); len(uses) > 0 {
			full = append(full, Spot{File: f, Pos: uses[0]})
		} else if uses := wordsInCode(f.Doc, syntax, word, func(text.Pos, string, string) bool { return true }); len(uses) > 0 {
			short = append(short, Spot{File: f, Pos: uses[0]})
		}
	}
	return slices.Concat(full[:min(len(full), most)], short[:min(len(short), most)])
}

// libraryOf gives the library files, around the definition of what is used at a spot, that hold a word.
func (s *Service) libraryOf(ctx context.Context, use Spot, word string) []string {
	// The definition of a package's name is its import, which leads on to the package.
	for range 2 {
		q, err := s.newQuery(ctx, use, Definition)
		if err != nil {
			return nil
		}
		defined, _ := q.in(ctx, s.projectOf(ctx, q.lang, q.file.Abs))
		if len(defined) == 0 {
			return nil
		}
		f, err := q.reader.Open(ctx, defined[0].Path)
		if err != nil {
			return nil
		}
		if s.tree.Listed(f.Abs) {
			if use = (Spot{File: f, Pos: defined[0].Pos}); f.Text[min(f.Offset(use.Pos), len(f.Text)-1)] == '"' {
				use.Pos.Col++
			}
			continue
		}
		if text.IndexWord(f.Text, word) >= 0 && q.word == word {
			// The first may only pass the name on, as "using std::atoi" does.
			holders := []string{f.Abs}
			for _, other := range defined[1:] {
				if f, err := q.reader.Open(ctx, other.Path); err == nil && !slices.Contains(holders, f.Abs) {
					holders = append(holders, f.Abs)
				}
			}
			return holders
		}
		entries, _ := os.ReadDir(filepath.Dir(f.Abs))
		var holders []string
		for _, entry := range entries {
			path := filepath.Join(filepath.Dir(f.Abs), entry.Name())
			if q.lang.IsSource(path) && !strings.HasSuffix(files.Stem(path), "_test") && text.IndexWord(files.Text(path), word) >= 0 {
				holders = append(holders, path)
			}
		}
		return holders
	}
	return nil
}

// sourcesDir is the folder, in a server's scratch, for code that has no file of its own. It can be read.
const sourcesDir = "sources"

// unpack writes out the code behind those locations that are no file, such as a class in an archive.
func (t *turn) unpack(ctx context.Context, found []lsp.Location) {
	for i, at := range found {
		if t.row.Contents == "" || filepath.IsAbs(at.Path) {
			continue
		}
		address, _, _ := strings.Cut(at.Path, "?")
		path := filepath.Join(t.scratch, sourcesDir, home.Key(at.Path), files.Stem(address)+filepath.Ext(t.key.lang.Sources[0]))
		if files.Modified(path).IsZero() {
			content, err := t.client.Contents(ctx, t.row.Contents, at.Path)
			if err != nil || content == "" || os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
				continue // the address is still a true answer
			}
		}
		found[i].Path = path
	}
}
