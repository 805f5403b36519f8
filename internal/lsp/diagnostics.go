package lsp

import (
	"context"
	"maps"

	"go.lsp.dev/uri"
)

// Diagnostic is a problem that the server has found.
type Diagnostic struct {
	Location
	Severity int // 1 error, 2 warning, 3 information, 4 hint
	Message  string
}

type diagnostic struct {
	Range    span
	Severity int
	Message  string
}

func (c *Client) publish(path string, list []diagnostic) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.published[path] = list; len(list) == 0 {
		delete(c.published, path)
	}
}

// Check runs a command that makes the server publish the problems around a file before it replies,
// and gives all that stand published.
func (c *Client) Check(ctx context.Context, command, path string, docs Docs) ([]Diagnostic, error) {
	err := c.call(ctx, "workspace/executeCommand", object{
		"command": command, "arguments": []object{{"Files": []uri.URI{uri.File(path)}}},
	}, nil)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	published := maps.Clone(c.published)
	c.mu.Unlock()
	var all []Diagnostic
	for path, list := range published {
		all = append(all, convert(path, list, docs)...)
	}
	return all, nil
}

// Pull asks for one file's problems. Known is false if the server has not looked at the file: it
// then calls the report "unchanged", though it was given no earlier one to compare with.
func (c *Client) Pull(ctx context.Context, path string, docs Docs) (_ []Diagnostic, known bool, _ error) {
	var report struct {
		Kind  string
		Items []diagnostic
	}
	err := c.call(ctx, "textDocument/diagnostic", object{"textDocument": document(path)}, &report)
	return convert(path, report.Items, docs), report.Kind == "full", err
}

func convert(path string, list []diagnostic, docs Docs) []Diagnostic {
	converted := make([]Diagnostic, len(list))
	for i, d := range list {
		// A problem with no severity is taken for an error.
		converted[i] = Diagnostic{Location{path, d.Range.Start.in(docs(path))}, min(max(d.Severity, 1), 4), d.Message}
	}
	return converted
}
