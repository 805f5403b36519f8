package problems

import (
	"slices"
	"sync"

	"github.com/vise-ide/vise/internal/files"
)

// Built holds the problems of the last build for as long as they are known to be true: until any
// file changes that is not a tool's output, since a build reads more than sources.
type Built struct {
	Tree *files.Tree

	mu       sync.Mutex // guards the fields below
	changes  *files.Feed
	problems []Problem
	isOutput func(path string) bool
}

// Begin is called before a build reads its sources. The function that it gives must be called when
// the build ends, with the problems found. A build writes files of all kinds, so until then only a
// change to a source counts.
func (b *Built) Begin(isSource, isOutput func(path string) bool) func([]Problem) {
	changes := b.Tree.Subscribe(func(string) bool { return true })
	return func(found []Problem) {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.changes != nil {
			b.changes.Close()
		}
		if slices.ContainsFunc(changes.Take(), func(c files.Change) bool { return isSource(c.Path) }) {
			found = nil
		}
		b.changes, b.problems, b.isOutput = changes, found, isOutput
	}
}

// Current gives the last build's problems, or none if a file has changed since it began.
func (b *Built) Current() []Problem {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.changes != nil && slices.ContainsFunc(b.changes.Take(), func(c files.Change) bool { return !b.isOutput(c.Path) }) {
		b.changes.Close()
		b.changes, b.problems = nil, nil
	}
	return b.problems
}
