// Package lsp speaks the Language Server Protocol, and has no policy. URIs, lines that count from
// 0 and UTF-16 columns stay inside it.
package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"
)

// ErrGone says that the server's output has ended, or has stopped being the protocol.
var ErrGone = errors.New("the connection ended")

// ErrUnsupported says that the server does not know a request.
var ErrUnsupported = errors.New("the language server does not support that")

// Options describes the session to a server.
type Options struct {
	Root      string
	Init      map[string]any // its initializationOptions
	Settings  map[string]any // by section
	CountsBOM bool           // it takes a byte order mark for the first character of its file
	// OnNotice hears what the server says unasked, in order with its replies, and must not block. A
	// notice is the text of a log message, or else a method, a space, and its parameters as JSON.
	OnNotice func(notice string)
}

// Client is one connection. Its reading goroutine ends when the server's output does.
type Client struct {
	units
	conn         jsonrpc2.Conn
	options      Options
	capabilities map[string]any // set by Initialize

	mu        sync.Mutex                   // guards the fields below
	published map[string][]json.RawMessage // the latest problems that the server has pushed, by path
	open      map[string]*openFile
	version   int              // the last one given to any file
	numbers   bool             // the server's reports name the version that they are about
	asked     *[]workspaceEdit // while Execute runs
}

// Connect starts to read from a server. Call Initialize next.
func Connect(from io.ReadCloser, to io.WriteCloser, options Options) *Client {
	c := &Client{units: units{options.CountsBOM}, options: options, published: map[string][]json.RawMessage{}, open: map[string]*openFile{}}
	c.conn = jsonrpc2.NewConn(jsonrpc2.NewStream(newPipes(from, to)), jsonrpc2.WithCodec(codec{}))
	// Handlers run on the reading goroutine, so a reply comes after all that was pushed before it.
	c.conn.Go(context.Background(), c.handle)
	return c
}

// Done is closed when the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.conn.Done() }

type object = map[string]any

func (c *Client) folders() []object {
	return []object{{"uri": uri.File(c.options.Root), "name": filepath.Base(c.options.Root)}}
}

func (c *Client) call(ctx context.Context, method string, params, result any) error {
	var raw json.RawMessage
	id, err := c.conn.Call(ctx, method, params, &raw)
	for pause := time.Millisecond; overtaken(err) && ctx.Err() == nil && pause < 10*time.Second; pause *= 2 {
		select {
		case <-time.After(pause):
			id, err = c.conn.Call(ctx, method, params, &raw)
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil && err != nil {
		number, _ := id.Number()
		_ = c.notify("$/cancelRequest", object{"id": number}) // a server that is gone has stopped anyway
		return ctx.Err()
	}
	if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok && !errors.Is(err, jsonrpc2.ErrClientClosing) {
		if refusal.Code == jsonrpc2.MethodNotFound {
			return fmt.Errorf("%w: %s", ErrUnsupported, method)
		}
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

// overtaken reports whether a server dropped a request because its state changed meanwhile.
func overtaken(err error) bool {
	const contentModified, serverCancelled = -32801, -32802
	refusal, ok := errors.AsType[*jsonrpc2.Error](err)
	return ok && (refusal.Code == contentModified || refusal.Code == serverCancelled)
}

// Ping returns once the server has read all that was sent before. The protocol has it refuse the request.
func (c *Client) Ping(ctx context.Context) error {
	if err := c.call(ctx, "$/ping", object{}, nil); errors.Is(err, ErrGone) {
		return err
	}
	return ctx.Err()
}

// Notify sends a notification of the server's own, which has no parameters.
func (c *Client) Notify(method string) error { return c.notify(method, object{}) }

// notify takes no context: a server that missed a notification would answer from old text.
func (c *Client) notify(method string, params any) error {
	if err := c.conn.Notify(context.Background(), method, params); err != nil {
		return fmt.Errorf("%w: %w", ErrGone, err)
	}
	return nil
}

func (c *Client) handle(_ context.Context, req *jsonrpc2.Request) (any, error) {
	var params struct {
		Message string
		Items   []struct{ Section string }
	}
	_ = json.Unmarshal(req.Params(), &params) // only for the methods below, where these fields fit
	switch req.Method() {
	case "textDocument/publishDiagnostics":
		c.publish(req.Params())
	case "workspace/applyEdit":
		return object{"applied": c.takeDown(req.Params()) == nil}, nil
	case "window/logMessage", "window/showMessage":
		c.options.OnNotice(params.Message)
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
	default:
		c.options.OnNotice(req.Method() + " " + string(req.Params()))
	}
	// The rest, such as registrations and requests to refresh, need only an acknowledgement.
	return json.RawMessage("null"), nil
}

// codec writes a byte that is not UTF-8 as U+FFFD, where the library's own would refuse the message.
type codec struct{}

func (codec) Marshal(v any) ([]byte, error)      { return json.Marshal(v) }
func (codec) Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v) }
