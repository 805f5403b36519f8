package event

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// Call is one call of a tool.
type Call struct {
	Number  int           `json:"number"`
	Client  string        `json:"client"`
	Title   string        `json:"title"`
	Effect  caller.Effect `json:"effect"`
	Began   time.Time     `json:"began"`
	Running bool          `json:"running,omitempty"`
	Millis  int64         `json:"ms"`
	Failed  bool          `json:"failed,omitempty"`
	Answer  string        `json:"answer"` // its start
}

// Totals count all calls since the server started.
type Totals struct {
	Inspecting int `json:"inspecting"` // calls that only read
	Driving    int `json:"driving"`
	Bytes      int `json:"bytes"` // of the answers
}

// Activity is the latest calls, and what a person has done that the agents have yet to hear of.
type Activity struct {
	Stream *Stream

	mu     sync.Mutex // guards the fields below
	calls  []*Call
	totals Totals
	untold map[string][]string // by client
}

// Begin records a call, and gives the function that records its answer.
func (a *Activity) Begin(who caller.Caller, title string, effect caller.Effect) (end func(answer string, failed bool)) {
	call := &Call{Client: who.Label(), Title: title, Effect: effect, Began: time.Now(), Running: true}
	a.change(func() {
		if effect == caller.Read {
			a.totals.Inspecting++
		} else {
			a.totals.Driving++
		}
		call.Number = a.totals.Inspecting + a.totals.Driving
		a.calls = append(a.calls[max(len(a.calls)+1-limits.KeptCalls, 0):], call)
	})
	return func(answer string, failed bool) {
		a.change(func() {
			call.Running, call.Failed, call.Millis = false, failed, time.Since(call.Began).Milliseconds()
			call.Answer = strings.Clone(text.Clip(answer, limits.KeptAnswer))
			a.totals.Bytes += len(answer)
		})
	}
}

func (a *Activity) change(edit func()) {
	a.mu.Lock()
	edit()
	a.mu.Unlock()
	a.Stream.Publish(Calls)
}

// Calls gives the latest calls, newest first.
func (a *Activity) Calls() ([]Call, Totals) {
	a.mu.Lock()
	defer a.mu.Unlock()
	calls := []Call{}
	for _, call := range slices.Backward(a.calls) {
		calls = append(calls, *call)
	}
	return calls, a.totals
}

// Tell leaves a note for each other client that has made a call. It gets the latest few with its next answer.
func (a *Activity) Tell(from, note string) {
	const kept = 3
	a.mu.Lock()
	defer a.mu.Unlock()
	for client, notes := range a.untold {
		if client != from {
			a.untold[client] = append(notes[max(len(notes)+1-kept, 0):], note)
		}
	}
}

// Notes gives a client its notes, once.
func (a *Activity) Notes(client string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	notes, known := a.untold[client]
	if a.untold == nil || !known && len(a.untold) >= limits.KnownClients {
		a.untold = map[string][]string{}
	}
	a.untold[client] = nil
	return strings.Join(notes, "\n")
}
