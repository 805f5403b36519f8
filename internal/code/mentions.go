package code

import (
	"bytes"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// mentionIndex remembers which source files hold a word. Symbols are looked up through it and not
// through a server's own symbol search, which is fuzzy, capped, and short while it is indexing.
// After the first search for a word, the cost follows the number of changed files.
type mentionIndex struct {
	tree     *files.Tree
	backends *backend.Finder

	mu    sync.Mutex // guards the fields below; held while files are read, but never while a server is asked
	feed  *files.Feed
	words map[string]*mentioned
}

type mentioned struct {
	files map[string]bool // true where a line could declare the word
	stale map[string]bool // files that have changed since they were read
}

// find lists, sorted, the files that hold a word, and those of them that could declare it.
func (x *mentionIndex) find(ctx context.Context, word string) (all, declaring []string, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.catchUp()
	m := x.words[word]
	var unread []string
	if m == nil {
		m = &mentioned{files: map[string]bool{}, stale: map[string]bool{}}
		for _, l := range x.backends.Table().Languages() {
			unread = append(unread, x.tree.Matching(l.Sources...)...)
		}
	}
	for path := range m.stale {
		if delete(m.files, path); x.tree.Listed(path) {
			unread = append(unread, path)
		}
	}
	if err := x.read(ctx, word, unread, m); err != nil {
		return nil, nil, err
	}
	clear(m.stale)
	x.words[word] = m
	all = slices.Sorted(maps.Keys(m.files))
	return all, slices.DeleteFunc(slices.Clone(all), func(path string) bool { return !m.files[path] }), nil
}

func (x *mentionIndex) catchUp() {
	if x.feed == nil {
		x.feed = x.tree.Subscribe(func(path string) bool {
			l := x.backends.Table().LanguageOf(path)
			return l != nil && l.IsSource(path)
		})
	}
	changes := x.feed.Take()
	if x.words == nil || len(x.words) >= limits.CachedWords {
		x.words = map[string]*mentioned{}
	}
	for word, m := range x.words {
		if len(m.stale)+len(changes) > limits.CheckedFiles {
			delete(x.words, word)
			continue
		}
		for _, change := range changes {
			m.stale[change.Path] = true
		}
	}
}

func (x *mentionIndex) read(ctx context.Context, word string, paths []string, into *mentioned) error {
	if len(paths) == 0 {
		return nil
	}
	declares := map[*backend.Language]*regexp.Regexp{}
	for _, l := range x.backends.Table().Languages() {
		declares[l] = regexp.MustCompile(strings.ReplaceAll(l.Syntax.Declares, "NAME", regexp.QuoteMeta(word)))
	}
	var mu sync.Mutex
	return files.ReadEach(ctx, paths, func(i int, raw []byte, err error) {
		if err != nil || !bytes.Contains(raw, []byte(word)) {
			return
		}
		holds, declared := false, false
		for line := range strings.Lines(string(raw)) {
			if text.IndexWord(line, word) >= 0 {
				holds = true
				if declared = declares[x.backends.Table().LanguageOf(paths[i])].MatchString(line); declared {
					break
				}
			}
		}
		if holds {
			mu.Lock()
			defer mu.Unlock()
			into.files[paths[i]] = declared
		}
	})
}
