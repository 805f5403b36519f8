package problems

import (
	"sync"

	"github.com/vise-ide/vise/internal/files"
)

// Built holds the problems of the last build for as long as they are known to be true: until any
// file changes, since a build reads more than sources.
type Built struct {
	Tree *files.Tree

	mu       sync.Mutex // guards the fields below
	changes  *files.Feed
	problems []Problem
}

// Begin is called before a build reads its sources. The function that it gives must be called when
// the build ends, with the problems found.
func (b *Built) Begin() func([]Problem) {
	changes := b.Tree.Subscribe(func(string) bool { return true })
	return func(found []Problem) {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.changes != nil {
			b.changes.Close()
		}
		b.changes, b.problems = changes, found
	}
}

// Current gives the last build's problems, or none if a file has changed since it began.
func (b *Built) Current() []Problem {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.changes != nil && len(b.changes.Take()) > 0 {
		b.changes.Close()
		b.changes, b.problems = nil, nil
	}
	return b.problems
}
