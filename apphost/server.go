package apphost

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func (h *Host) build() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: h.name, Version: "1"}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{
			Tools: &mcp.ToolCapabilities{ListChanged: true}, Resources: &mcp.ResourceCapabilities{Subscribe: true, ListChanged: true},
		},
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
	})
	for _, t := range []topic{hotReload, hotDesign, studio} {
		addResource(server, string(t)+"/status", func() (any, error) { return h.status(t), nil })
		addResource(server, string(t)+"/events", func() (any, error) { return h.events(t), nil })
	}
	addResource(server, "hotdesign/documents", func() (any, error) { return h.status(hotDesign).Documents, nil })
	addResource(server, "state", h.readStates)
	addTool(server, "hotreload_reload", "Load a document's file now.", false, h.reload)
	addTool(server, "hotdesign_read", "Read a document as the app has it, with its version.", true, h.read)
	addTool(server, "hotdesign_update", "Change a document in the live app, and with write, in its source.", false, h.update)
	addTool(server, "studio_status", "List the documents, with the selected one and the last result.", true,
		func(context.Context, struct{}) (status, error) { return h.status(studio), nil })
	addTool(server, "studio_select", "Select a document.", false, h.choose)
	addTool(server, "state_wait", "Read a state, once its JSON matches until.", true, h.await)
	h.mu.Lock()
	offers := h.offers
	h.built, h.offers = server, nil
	h.mu.Unlock()
	for _, add := range offers {
		add(server)
	}
	return server
}

type status struct {
	App       string    `json:"app"`
	Documents []content `json:"documents"`
	Selected  string    `json:"selected,omitempty"`
	Last      *Result   `json:"last,omitempty"`
}

func (h *Host) status(t topic) status {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := status{App: h.name, Documents: []content{}, Last: h.last[t]}
	if t != hotReload {
		s.Selected = h.selected
	}
	for _, d := range h.documents {
		s.Documents = append(s.Documents, content{Result: d.result(), Path: d.path})
	}
	return s
}

func (h *Host) choose(_ context.Context, a named) (status, error) {
	if _, err := h.named(a.Name); err != nil {
		return status{}, err
	}
	h.mu.Lock()
	h.selected = a.Name
	h.note(studio, "selected", a.Name, nil)
	h.mu.Unlock()
	return h.status(studio), nil
}

func (h *Host) readStates() (_ any, err error) {
	h.mu.Lock()
	states := maps.Clone(h.states)
	h.mu.Unlock()
	values := map[string]any{}
	for name, read := range states {
		values[name] = read()
	}
	return values, nil
}

type waiting struct {
	Name    string  `json:"name"`
	Until   string  `json:"until,omitempty" jsonschema:"a regular expression"`
	Seconds float64 `json:"seconds,omitempty" jsonschema:"at most, by default 30"`
}

func (h *Host) await(ctx context.Context, a waiting) (json.RawMessage, error) {
	until, err := regexp.Compile(a.Until)
	if err != nil {
		return nil, err
	}
	if a.Seconds <= 0 {
		a.Seconds = 30
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(min(a.Seconds, 3600)*float64(time.Second)))
	defer cancel()
	for {
		value, err := h.readState(a.Name)
		if err != nil {
			return nil, err
		}
		raw, err := json.Marshal(value)
		if err != nil || until.Match(raw) {
			return raw, err
		}
		select {
		case <-time.After(20 * time.Millisecond): // an app need not say when its state changes
		case <-ctx.Done():
			return nil, fmt.Errorf("the wait is over, and %s is %.500s", a.Name, raw)
		}
	}
}
