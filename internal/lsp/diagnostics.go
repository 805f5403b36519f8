package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"go.lsp.dev/uri"

	"github.com/vise-ide/vise/internal/text"
)

// Diagnostic is a problem that the server has found.
type Diagnostic struct {
	Location
	End      text.Pos
	Severity int // 1 error, 2 warning, 3 information, 4 hint
	Code     string
	Message  string
	raw      json.RawMessage // for Actions
}

// A report is the problems that a server has pushed for one file.
type report struct {
	URI         string
	Version     int
	Diagnostics []json.RawMessage
}

func (c *Client) publish(params []byte) {
	var r report
	if json.Unmarshal(params, &r) != nil {
		return
	}
	path := pathOf(r.URI)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.published[path] = r.Diagnostics; len(r.Diagnostics) == 0 {
		delete(c.published, path)
	}
	// A server that numbers its reports sends one without a number when a file is closed.
	c.numbers = c.numbers || r.Version != 0
	if open := c.open[path]; open != nil && !open.reported && (r.Version == open.version || !c.numbers) {
		open.reported = true
		close(open.report)
	}
}

// Check runs a command that makes the server publish the problems around a file before it replies,
// and gives all that stand published.
func (c *Client) Check(ctx context.Context, command, path string, docs Docs) ([]Diagnostic, error) {
	if err := c.execute(ctx, command, nil, object{"Files": []uri.URI{uri.File(path)}}); err != nil {
		return nil, err
	}
	return c.Published(docs), nil
}

// Published gives all the problems that stand published.
func (c *Client) Published(docs Docs) []Diagnostic {
	c.mu.Lock()
	published := maps.Clone(c.published)
	c.mu.Unlock()
	var all []Diagnostic
	for path, list := range published {
		all = append(all, c.diagnostics(path, list, docs)...)
	}
	return all
}

// PublishedFor gives the problems of one file that stand published.
func (c *Client) PublishedFor(path string, docs Docs) []Diagnostic {
	c.mu.Lock()
	list := c.published[path]
	c.mu.Unlock()
	return c.diagnostics(path, list, docs)
}

// AwaitReport waits until the server has published the problems of an open file.
func (c *Client) AwaitReport(ctx context.Context, path string) error {
	c.mu.Lock()
	open := c.open[path]
	c.mu.Unlock()
	if open == nil {
		return fmt.Errorf("%s is not open", path)
	}
	select {
	case <-open.report:
		return nil
	case <-c.Done():
		return ErrGone
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Run runs a command about a file, whose address stands for "{uri}" among the arguments.
func (c *Client) Run(ctx context.Context, command string, arguments []any, path string) error {
	filled := make([]any, len(arguments))
	for i, argument := range arguments {
		if filled[i] = argument; argument == "{uri}" {
			filled[i] = uri.File(path)
		}
	}
	return c.execute(ctx, command, nil, filled...)
}

// Pull asks for one file's problems. Known is false if the server has not looked at the file: it
// then calls the report "unchanged", though it was given no earlier one to compare with.
func (c *Client) Pull(ctx context.Context, path string, docs Docs) (_ []Diagnostic, known bool, _ error) {
	var reply struct {
		Kind  string
		Items []json.RawMessage
	}
	err := c.call(ctx, "textDocument/diagnostic", object{"textDocument": document(path)}, &reply)
	return c.diagnostics(path, reply.Items, docs), reply.Kind == "full", err
}

// PullAll asks for the problems of every file.
func (c *Client) PullAll(ctx context.Context, docs Docs) ([]Diagnostic, error) {
	var reply struct {
		Items []struct {
			URI   string
			Items []json.RawMessage
		}
	}
	err := c.call(ctx, "workspace/diagnostic", object{"previousResultIds": []object{}}, &reply)
	var all []Diagnostic
	for _, file := range reply.Items {
		all = append(all, c.diagnostics(pathOf(file.URI), file.Items, docs)...)
	}
	return all, err
}

// PullFromTSServer asks for an open file's problems in tsserver's own protocol, through a command
// that passes requests on to it. Its lines and offsets count from 1.
func (c *Client) PullFromTSServer(ctx context.Context, path string, docs Docs) ([]Diagnostic, error) {
	type place struct{ Line, Offset int }
	var items []json.RawMessage
	for _, request := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		var reply struct {
			Success bool
			Body    []struct {
				Start, End     place
				Text, Category string
				Code           int
			}
		}
		if err := c.execute(ctx, "typescript.tsserverRequest", &reply, request, object{"file": uri.File(path)}); err != nil {
			return nil, err
		}
		if !reply.Success {
			return nil, errors.New("tsserver did not check the file")
		}
		for _, d := range reply.Body {
			item, _ := json.Marshal(object{
				"range":    span{position{d.Start.Line - 1, d.Start.Offset - 1}, position{d.End.Line - 1, d.End.Offset - 1}},
				"severity": cmp.Or(map[string]int{"error": 1, "warning": 2}[d.Category], 4), "code": d.Code, "message": d.Text, "source": "typescript",
			})
			items = append(items, item)
		}
	}
	return c.diagnostics(path, items, docs), nil
}

func (u units) diagnostics(path string, list []json.RawMessage, docs Docs) []Diagnostic {
	var converted []Diagnostic
	for _, raw := range list {
		var d struct {
			Range    span
			Severity int
			Code     json.RawMessage
			Message  string
		}
		_ = json.Unmarshal(raw, &d) // a field of the wrong type is no reason to hide a problem
		at := u.rangeOf(d.Range, docs(path))
		// A problem with no severity is taken for an error.
		converted = append(converted, Diagnostic{Location{path, at.Start}, at.End, min(max(d.Severity, 1), 4), strings.Trim(string(d.Code), `"`), d.Message, raw})
	}
	return converted
}
