// Package event tells whoever watches a workspace that something in it has changed, and keeps the
// record of its calls and a numbered log of each topic. No watcher can hold up the work.
package event

import (
	"maps"
	"slices"
	"sync"
)

// Topic is a part of the workspace that a watcher may read again.
type Topic string

// The topics.
const (
	Calls    Topic = "calls"
	Debugger Topic = "debugger"
	Editor   Topic = "editor"
	Edits    Topic = "edits"
	Jobs     Topic = "jobs"
	Opened   Topic = "opened" // a client has asked to show a file
	Reviews  Topic = "reviews"
	Switches Topic = "switches"

	Diagnostics Topic = "diagnostics"
	HotDesign   Topic = "hotdesign"
	HotReload   Topic = "hotreload"
	Preview     Topic = "preview"
	Studio      Topic = "studio"
)

// Stream carries news to watchers. The zero value is ready, and a nil one drops all.
type Stream struct {
	mu        sync.Mutex // guards the fields below, and the topics of each watcher
	watchers  map[*Watcher]bool
	histories map[Topic]*history
}

// Watcher collects the topics that have changed since it last looked. Its owner calls Close.
type Watcher struct {
	Ready  <-chan struct{} // has a token while there are some
	ready  chan struct{}
	stream *Stream
	topics map[Topic]bool
}

// Publish says that a topic has changed.
func (s *Stream) Publish(topic Topic) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.publish(topic)
}

func (s *Stream) publish(topic Topic) {
	s.topic(topic).Version++
	for w := range s.watchers {
		w.topics[topic] = true
		select {
		case w.ready <- struct{}{}:
		default:
		}
	}
}

// Watch starts to collect news.
func (s *Stream) Watch() *Watcher {
	ready := make(chan struct{}, 1)
	w := &Watcher{Ready: ready, ready: ready, stream: s, topics: map[Topic]bool{}}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watchers == nil {
		s.watchers = map[*Watcher]bool{}
	}
	s.watchers[w] = true
	return w
}

// Take gives the topics that have changed, each once.
func (w *Watcher) Take() []Topic {
	w.stream.mu.Lock()
	defer w.stream.mu.Unlock()
	defer clear(w.topics)
	return slices.Sorted(maps.Keys(w.topics))
}

// Close ends the watch.
func (w *Watcher) Close() {
	w.stream.mu.Lock()
	defer w.stream.mu.Unlock()
	delete(w.stream.watchers, w)
}
