package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/vise-ide/vise/internal/text"
)

// Symbol is a declaration as the server lists it.
type Symbol struct {
	Name     string
	Kind     string
	Range    text.Range
	NamePos  text.Pos
	Children []Symbol
}

type symbol struct {
	Name           string
	Kind           int
	Range          span
	SelectionRange span
	Children       []symbol
	Location       *location // in place of both ranges, from a server that gives a flat list
}

// kinds names the protocol's SymbolKind values. Any other is a "variable".
var kinds = map[int]string{
	2: "module", 3: "namespace", 4: "package", 5: "class", 6: "method", 7: "property", 8: "field", 9: "method",
	10: "enum", 11: "interface", 12: "function", 14: "constant", 19: "object", 22: "constant", 23: "struct", 24: "field", 25: "method", 26: "type",
}

// Symbols lists the declarations of a file.
func (c *Client) Symbols(ctx context.Context, path string, doc *text.Doc) ([]Symbol, error) {
	var listed []symbol
	err := c.call(ctx, "textDocument/documentSymbol", object{"textDocument": document(path)}, &listed)
	return c.symbols(listed, doc), err
}

func (u units) symbols(listed []symbol, doc *text.Doc) []Symbol {
	symbols := make([]Symbol, len(listed))
	for i, s := range listed {
		if s.Location != nil {
			s.Range, s.SelectionRange = s.Location.Range, s.Location.Range
		}
		symbols[i] = Symbol{s.Name, cmp.Or(kinds[s.Kind], "variable"), u.rangeOf(s.Range, doc), u.posOf(s.SelectionRange.Start, doc), u.symbols(s.Children, doc)}
	}
	return symbols
}

// Query is a request that goes from a position to others.
type Query string

// The queries.
const (
	Definition      Query = "textDocument/definition"
	TypeDefinition  Query = "textDocument/typeDefinition"
	Implementations Query = "textDocument/implementation"
	References      Query = "textDocument/references" // without the declaration
)

// Locations answers a query.
func (c *Client) Locations(ctx context.Context, query Query, at Point, docs Docs) ([]Location, error) {
	params := c.params(at)
	if query == References {
		params["context"] = object{"includeDeclaration": false}
	}
	var reply oneOrMany[location]
	err := c.call(ctx, string(query), params, &reply)
	found := make([]Location, len(reply))
	for i, l := range reply {
		if l.TargetURI != "" {
			l.URI, l.Range = l.TargetURI, l.TargetSelectionRange
		}
		found[i] = c.locate(docs, l.URI, l.Range.Start)
	}
	return found, err
}

type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*list = make([]T, 1)
		return json.Unmarshal(data, &(*list)[0])
	}
	return json.Unmarshal(data, (*[]T)(list))
}

// Hover gives the signature and documentation of what is at a position, or "".
func (c *Client) Hover(ctx context.Context, at Point) (string, error) {
	var reply struct{ Contents any }
	err := c.call(ctx, "textDocument/hover", c.params(at), &reply)
	return marked(reply.Contents), err
}

// marked gives the text of markup, of a marked string, or of a list of those.
func marked(contents any) string {
	switch v := contents.(type) {
	case string:
		return v
	case map[string]any:
		return marked(v["value"])
	case []any:
		var parts []string
		for _, part := range v {
			parts = append(parts, marked(part))
		}
		return strings.Join(parts, "\n\n")
	}
	return ""
}

// Contents asks, by a request of the server's own, for the text behind an address that is no file.
func (c *Client) Contents(ctx context.Context, request, address string) (content string, err error) {
	err = c.call(ctx, request, object{"uri": address}, &content)
	return content, err
}

// Callers gives the place of each call of a function. Callable is false if there is none at the point.
func (c *Client) Callers(ctx context.Context, at Point, docs Docs) (_ []Location, callable bool, _ error) {
	calls, callable, err := c.calls(ctx, "callHierarchy/incomingCalls", at)
	var found []Location
	for _, call := range calls {
		for _, site := range call.FromRanges {
			found = append(found, c.locate(docs, call.From.URI, site.Start))
		}
	}
	return found, callable, err
}

// Callees gives the declaration of each function that a function calls.
func (c *Client) Callees(ctx context.Context, at Point, docs Docs) (_ []Location, callable bool, _ error) {
	calls, callable, err := c.calls(ctx, "callHierarchy/outgoingCalls", at)
	var found []Location
	for _, call := range calls {
		found = append(found, c.locate(docs, call.To.URI, call.To.SelectionRange.Start))
	}
	return found, callable, err
}

type hierarchyCall struct {
	From, To struct {
		URI            string
		SelectionRange span
	}
	FromRanges []span
}

func (c *Client) calls(ctx context.Context, direction string, at Point) (calls []hierarchyCall, callable bool, err error) {
	if !c.Offers("callHierarchyProvider") {
		return nil, false, ErrUnsupported
	}
	var items []json.RawMessage
	if err := c.call(ctx, "textDocument/prepareCallHierarchy", c.params(at), &items); err != nil || len(items) == 0 {
		return nil, false, err
	}
	err = c.call(ctx, direction, object{"item": items[0]}, &calls)
	return calls, true, err
}
