package visetest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Inbox collects a client's notifications about resources, as lines such as "preview/events 3 applied" and "list_changed".
type Inbox struct {
	mu    sync.Mutex // guards lines
	lines []string
}

// Options makes a client send its notifications here.
func (in *Inbox) Options(revision string) Options {
	add := func(line string) {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.lines = append(in.lines, line)
	}
	return Options{Revision: revision, Client: &mcp.ClientOptions{
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { add("list_changed") },
		ResourceUpdatedHandler: func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) {
			line := strings.TrimPrefix(r.Params.URI, "vise://")
			for _, key := range []string{"vise/sequence", "vise/kind", "vise/missed"} {
				if value, ok := r.Params.Meta[key]; ok {
					line += fmt.Sprint(" ", value)
				}
			}
			add(line)
		},
	}}
}

// Lines gives those so far that start with a prefix.
func (in *Inbox) Lines(prefix string) []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(in.lines), func(line string) bool { return !strings.HasPrefix(line, prefix) })
}

// Await waits for a line with a prefix and an end.
func (in *Inbox) Await(t testing.TB, prefix, end string) {
	t.Helper()
	Eventually(t, prefix+" … "+end, func() bool {
		return slices.ContainsFunc(in.Lines(prefix), func(line string) bool { return strings.HasSuffix(line, end) })
	})
}

// Subscribe subscribes to resources under vise://.
func (c *Client) Subscribe(names ...string) {
	c.t.Helper()
	for _, name := range names {
		check(c.t, c.Session.Subscribe(c.t.Context(), &mcp.SubscribeParams{URI: "vise://" + name}))
	}
}

// Resource reads one under vise://, whose JSON must match each pattern.
func (c *Client) Resource(name string, patterns ...string) string {
	c.t.Helper()
	result, err := c.Session.ReadResource(c.t.Context(), &mcp.ReadResourceParams{URI: "vise://" + name})
	check(c.t, err)
	if content := result.Contents[0].Text; !json.Valid([]byte(content)) {
		c.t.Fatalf("%s is no JSON: %s", name, content)
	}
	Match(c.t, result.Contents[0].Text, patterns...)
	return result.Contents[0].Text
}
