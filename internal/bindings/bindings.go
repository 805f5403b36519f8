// Package bindings finds the data-binding errors of XAML frameworks in a program's output. Such an
// error raises no exception, and repeats for every row of a list, so a log is its only trace.
package bindings

import (
	"bytes"
	"sync"

	"github.com/vise-ide/vise/internal/limits"
)

// Group is one failing binding. Its JSON field names are a promise.
type Group struct {
	Framework string `json:"framework"`         // WPF, WinUI or Avalonia
	Path      string `json:"path,omitempty"`    // of the binding, such as Customer.Name
	Target    string `json:"target,omitempty"`  // the element's type and property, such as TextBlock.Text
	Element   string `json:"element,omitempty"` // the element's x:Name
	Source    string `json:"source,omitempty"`  // the type of the data context
	Message   string `json:"message"`           // of the first occurrence
	Count     int    `json:"count"`
}

// Log is a writer that groups the binding errors in what it is given. The zero value is ready, and
// it is safe for concurrent use.
type Log struct {
	mu      sync.Mutex
	pending []byte // the start of a line that has not ended
	groups  []Group
	index   map[Group]int // by key
	dropped int
}

// Write never fails. Output that speaks of no binding is not even split into lines.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	first := bytes.IndexByte(p, '\n')
	if first < 0 {
		l.hold(p)
		return len(p), nil
	}
	l.hold(p[:first])
	l.take(l.pending)
	l.pending = l.pending[:0]
	last := bytes.LastIndexByte(p, '\n')
	if whole := p[first+1 : last+1]; marked(whole) {
		for line := range bytes.Lines(whole) {
			l.take(line[:min(len(line), limits.BindingLine)])
		}
	}
	l.hold(p[last+1:])
	return len(p), nil
}

// Flush takes in a last line that has no ending, once the program has exited.
func (l *Log) Flush() { _, _ = l.Write([]byte("\n")) }

// Groups gives the failing bindings in the order of their first error. Beyond limits.BindingGroups
// of them, the errors of others are only counted, as dropped.
func (l *Log) Groups() (groups []Group, dropped int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return append([]Group(nil), l.groups...), l.dropped
}

// Clear forgets the errors so far.
func (l *Log) Clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.groups, l.index, l.dropped = nil, nil, 0
}

func (l *Log) hold(p []byte) {
	l.pending = append(l.pending, p[:min(len(p), limits.BindingLine-len(l.pending))]...)
}

func (l *Log) take(line []byte) {
	if !marked(line) {
		return
	}
	group, ok := parse(string(bytes.TrimSpace(line)))
	if !ok {
		return
	}
	key := group
	key.Message = kindOf(group.Message)
	at, known := l.index[key]
	if !known && len(l.groups) == limits.BindingGroups {
		l.dropped++
		return
	}
	if !known {
		if l.index == nil {
			l.index = map[Group]int{}
		}
		at, l.index[key], l.groups = len(l.groups), len(l.groups), append(l.groups, group)
	}
	l.groups[at].Count++
}

// marked reports whether text has words without which no format matches.
func marked(text []byte) bool {
	return bytes.Contains(text, []byte("Binding")) || bytes.Contains(text, []byte("Windows.Data "))
}
