package event

import (
	"slices"
	"time"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// Event is one entry in the log of a topic. Its JSON field names are a promise.
type Event struct {
	Sequence int       `json:"sequence"` // from 1 in each topic, with no gaps
	Time     time.Time `json:"time"`
	Kind     string    `json:"kind"`
	Source   string    `json:"source,omitempty"` // such as "program 1", an app's name or a document's path
	Message  string    `json:"message,omitempty"`
	Data     any       `json:"data,omitempty"`
}

// Mark is how far a topic has come.
type Mark struct {
	Version  int `json:"version"`  // counts its changes
	Sequence int `json:"sequence"` // of its latest event
}

type history struct {
	Mark
	events []Event
}

// topic needs the mutex.
func (s *Stream) topic(topic Topic) *history {
	if s.histories == nil {
		s.histories = map[Topic]*history{}
	}
	if s.histories[topic] == nil {
		s.histories[topic] = new(history)
	}
	return s.histories[topic]
}

// Log numbers an event, keeps it in the place of the oldest, and publishes its topic.
func (s *Stream) Log(topic Topic, e Event) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.topic(topic)
	h.Sequence++
	e.Sequence, e.Time, e.Message = h.Sequence, time.Now().UTC(), text.Clip(e.Message, limits.EventText)
	h.events = append(h.events[max(len(h.events)+1-limits.Events, 0):], e)
	s.publish(topic)
}

// Since gives a topic's events after a number, how many of those are no longer kept, and how far it has come.
func (s *Stream) Since(topic Topic, after int) (events []Event, missed int, now Mark) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.topic(topic)
	wanted := max(h.Sequence-after, 0)
	kept := min(wanted, len(h.events))
	return slices.Clone(h.events[len(h.events)-kept:]), wanted - kept, h.Mark
}
