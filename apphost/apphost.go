// Package apphost puts an MCP server inside a running Go program, through which an agent or a tool reloads its
// templates, redesigns them live, reads its state and calls its commands.
//
//	host := apphost.New("shop")
//	err := host.Document("page", "page.gohtml", func(text string) error { … })
//	host.State("orders", func() any { return orders.Load() })
//	stop, err := host.Start()
//	defer stop()
//
// It is off unless it is asked for: without the variables that Start names, it listens nowhere and watches nothing.
// Whoever can connect can call every command and write every registered file, so it is for development.
package apphost

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Host is one app's documents, state and commands. It is safe for concurrent use, and may be added to while it serves.
type Host struct {
	name   string
	server func() *mcp.Server // made on first use, so that a host that is off costs nothing

	applying sync.Mutex // held while the app takes a text, so it gets one at a time

	mu        sync.Mutex // guards the fields below, and those of each document
	built     *mcp.Server
	offers    []func(*mcp.Server)
	documents []*document
	states    map[string]func() any
	selected  string
	last      map[topic]*Result
	logs      map[topic]*log
	stale     map[string]bool // the resources whose subscribers are still to be told
	telling   bool            // a goroutine is doing that
	serving   int
	unwatch   func()
}

// New makes a host. The name tells the app from others.
func New(name string) *Host {
	h := &Host{name: name, states: map[string]func() any{}, last: map[topic]*Result{}, logs: map[topic]*log{}, stale: map[string]bool{}}
	h.server = sync.OnceValue(h.build)
	return h
}

// offer adds to the server, now or when it is made.
func (h *Host) offer(add func(*mcp.Server)) {
	h.mu.Lock()
	server := h.built
	if server == nil {
		h.offers = append(h.offers, add)
	}
	h.mu.Unlock()
	if server != nil {
		add(server)
	}
}

// State names something that can be read and waited on. The value must marshal as JSON. read is called from the
// host's own goroutines.
func (h *Host) State(name string, read func() any) {
	h.mu.Lock()
	h.states[name] = read
	h.mu.Unlock()
	h.offer(func(server *mcp.Server) {
		addResource(server, "state/"+url.PathEscape(name), func() (any, error) { return h.readState(name) })
	})
}

// Changed tells the subscribers of a state that it has changed. It never waits for them. Those who read or wait need no such word.
func (h *Host) Changed(name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.touch("state", "state/"+url.PathEscape(name))
}

func (h *Host) readState(name string) (value any, err error) {
	h.mu.Lock()
	read := h.states[name]
	h.mu.Unlock()
	if read == nil {
		return nil, fmt.Errorf("there is no state %q", name)
	}
	defer survive(&err)
	return read(), nil
}

// Command adds a tool. Its schema comes from A, a struct whose fields are the arguments, and its result is sent as JSON.
// A panic in run fails the call and not the app.
func Command[A, R any](h *Host, name, doc string, run func(context.Context, A) (R, error)) {
	h.offer(func(server *mcp.Server) { addTool(server, name, doc, false, run) })
}

func addTool[A, R any](server *mcp.Server, name, doc string, readOnly bool, run func(context.Context, A) (R, error)) {
	tool := &mcp.Tool{Name: name, Description: doc, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}}
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, args A) (_ *mcp.CallToolResult, _ any, err error) {
		defer survive(&err)
		result, err := run(ctx, args)
		if err != nil {
			return nil, nil, err
		}
		raw, err := json.Marshal(result)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(raw)}}}, nil, err
	})
}

const scheme = "app://"

func addResource(server *mcp.Server, name string, read func() (any, error)) {
	resource := &mcp.Resource{URI: scheme + name, Name: name, MIMEType: "application/json"}
	server.AddResource(resource, func(context.Context, *mcp.ReadResourceRequest) (_ *mcp.ReadResourceResult, err error) {
		defer survive(&err)
		value, err := read()
		if err != nil {
			return nil, err
		}
		raw, err := json.Marshal(value)
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: resource.URI, MIMEType: resource.MIMEType, Text: string(raw)}}}, err
	})
}

func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the app has panicked: %v", cause)
	}
}
