// Package lsp speaks the Language Server Protocol, and has no policy. URIs, lines that count from
// 0 and UTF-16 columns stay inside it.
package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"
)

// ErrGone says that the server's output has ended, or has stopped being the protocol.
var ErrGone = errors.New("the connection ended")

// Options describes the session to a server.
type Options struct {
	Root     string
	Settings map[string]any       // by section
	OnLog    func(message string) // called in order with replies; it must not block
}

// Client is one connection. Its reading goroutine ends when the server's output does.
type Client struct {
	conn         jsonrpc2.Conn
	options      Options
	capabilities map[string]any // set by Initialize

	mu        sync.Mutex
	published map[string][]diagnostic // the latest problems that the server has pushed, by path
}

// Connect starts to read from a server. Call Initialize next.
func Connect(from io.ReadCloser, to io.WriteCloser, options Options) *Client {
	c := &Client{options: options, published: map[string][]diagnostic{}}
	c.conn = jsonrpc2.NewConn(jsonrpc2.NewStream(newPipes(from, to)), jsonrpc2.WithCodec(codec{}))
	// Handlers run on the reading goroutine, so a reply comes after all that was pushed before it.
	c.conn.Go(context.Background(), c.handle)
	return c
}

// Done is closed when the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.conn.Done() }

type object = map[string]any

// Initialize performs the handshake.
func (c *Client) Initialize(ctx context.Context) error {
	var reply struct{ Capabilities map[string]any }
	dynamic := object{"dynamicRegistration": true}
	err := c.call(ctx, "initialize", object{
		"processId":        os.Getpid(),
		"clientInfo":       object{"name": "vise"},
		"rootUri":          uri.File(c.options.Root),
		"workspaceFolders": c.folders(),
		"capabilities": object{
			"workspace": object{"configuration": true, "workspaceFolders": true, "didChangeWatchedFiles": dynamic},
			"textDocument": object{
				"documentSymbol":     object{"hierarchicalDocumentSymbolSupport": true},
				"hover":              object{"contentFormat": []string{"plaintext"}},
				"publishDiagnostics": object{},
				"diagnostic":         dynamic,
				"callHierarchy":      object{},
			},
		},
	}, &reply)
	if err != nil {
		return err
	}
	c.capabilities = reply.Capabilities
	if err := c.notify("initialized", object{}); err != nil {
		return err
	}
	// Some servers, pyright among them, do not load a project until they hear of settings.
	return c.notify("workspace/didChangeConfiguration", object{"settings": nil})
}

// Offers reports whether the server has a capability, such as "implementationProvider".
func (c *Client) Offers(capability string) bool {
	offer := c.capabilities[capability]
	return offer != nil && offer != false
}

func (c *Client) folders() []object {
	return []object{{"uri": uri.File(c.options.Root), "name": filepath.Base(c.options.Root)}}
}

func (c *Client) call(ctx context.Context, method string, params, result any) error {
	var raw json.RawMessage
	id, err := c.conn.Call(ctx, method, params, &raw)
	if ctx.Err() != nil && err != nil {
		number, _ := id.Number()
		_ = c.notify("$/cancelRequest", object{"id": number}) // a server that is gone has stopped anyway
		return ctx.Err()
	}
	if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok && !errors.Is(err, jsonrpc2.ErrClientClosing) {
		return errors.New(refusal.Message)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrGone, err)
	}
	if result == nil || len(raw) == 0 {
		return nil
	}
	return json.Unmarshal(raw, result)
}

// notify takes no context: a server that missed a notification would answer from old text.
func (c *Client) notify(method string, params any) error {
	if err := c.conn.Notify(context.Background(), method, params); err != nil {
		return fmt.Errorf("%w: %w", ErrGone, err)
	}
	return nil
}

func (c *Client) handle(_ context.Context, req *jsonrpc2.Request) (any, error) {
	var params struct {
		URI         string
		Diagnostics []diagnostic
		Message     string
		Items       []struct{ Section string }
	}
	_ = json.Unmarshal(req.Params(), &params) // only for the methods below, where these fields fit
	switch req.Method() {
	case "textDocument/publishDiagnostics":
		c.publish(pathOf(params.URI), params.Diagnostics)
	case "window/logMessage", "window/showMessage":
		c.options.OnLog(params.Message)
	case "workspace/workspaceFolders":
		return c.folders(), nil
	case "workspace/configuration":
		sections := make([]any, len(params.Items))
		for i, item := range params.Items {
			sections[i] = c.options.Settings
			for key := range strings.SplitSeq(item.Section, ".") {
				section, _ := sections[i].(map[string]any)
				sections[i] = section[key]
			}
		}
		return sections, nil
	}
	// The rest, such as registrations and requests to refresh, need only an acknowledgement.
	return json.RawMessage("null"), nil
}

// codec writes a byte that is not UTF-8 as U+FFFD, where the library's own would refuse the message.
type codec struct{}

func (codec) Marshal(v any) ([]byte, error)      { return json.Marshal(v) }
func (codec) Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v) }
