package apphost

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type topic string

const (
	hotReload topic = "hotreload"
	hotDesign topic = "hotdesign"
	studio    topic = "studio"
)

// keptEvents is the length of each log. A reader sees by the numbers if it has missed some.
const keptEvents = 128

type event struct {
	Sequence int       `json:"sequence"`
	Time     time.Time `json:"time"`
	Kind     string    `json:"kind"`
	Message  string    `json:"message,omitempty"`
	Data     any       `json:"data,omitempty"`
}

type log struct {
	sequence int
	events   []event
}

// note logs an event. The mutex is held.
func (h *Host) note(t topic, kind, message string, data any) {
	if h.logs[t] == nil {
		h.logs[t] = new(log)
	}
	l := h.logs[t]
	l.sequence++
	l.events = append(l.events[max(len(l.events)+1-keptEvents, 0):], event{l.sequence, time.Now().UTC(), kind, message, data})
	h.touch(string(t)+"/events", string(t)+"/status", "studio/status")
}

func (h *Host) events(t topic) []event {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.logs[t] == nil {
		return []event{}
	}
	return slices.Clone(h.logs[t].events)
}

// touch has subscribers told by another goroutine, so that a slow one never holds up the app. The mutex is held.
func (h *Host) touch(names ...string) {
	if h.serving == 0 {
		return
	}
	for _, name := range names {
		h.stale[name] = true
	}
	if !h.telling {
		h.telling = true
		go h.tell()
	}
}

func (h *Host) tell() {
	for {
		h.mu.Lock()
		names := slices.Sorted(maps.Keys(h.stale))
		clear(h.stale)
		h.telling = len(names) > 0
		h.mu.Unlock()
		if len(names) == 0 {
			return
		}
		for _, name := range names {
			_ = h.server().ResourceUpdated(context.Background(), &mcp.ResourceUpdatedNotificationParams{URI: scheme + name}) // a client may have left
		}
	}
}
