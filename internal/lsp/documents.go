package lsp

import (
	"context"

	"go.lsp.dev/uri"

	"github.com/vise-ide/vise/internal/text"
)

// ChangeKind says how a file changed on disk.
type ChangeKind int

// The protocol's FileChangeType.
const (
	Created ChangeKind = 1
	Changed ChangeKind = 2
	Deleted ChangeKind = 3
)

// Change is a file that changed on disk.
type Change struct {
	Path string
	Kind ChangeKind
}

// Changed tells the server of changes on disk. It takes them in before any later request.
func (c *Client) Changed(changes []Change) error {
	events := make([]object, len(changes))
	for i, change := range changes {
		events[i] = object{"uri": uri.File(change.Path), "type": change.Kind}
	}
	return c.notify("workspace/didChangeWatchedFiles", object{"changes": events})
}

// Load runs a command that makes the server load the package of a file.
func (c *Client) Load(ctx context.Context, command, path string) error {
	return c.call(ctx, "workspace/executeCommand", object{"command": command, "arguments": []object{{"URI": uri.File(path)}}}, nil)
}

// Open makes the server use this text for a file, until Close.
func (c *Client) Open(path, languageID string, doc *text.Doc) error {
	return c.notify("textDocument/didOpen", object{
		"textDocument": object{"uri": uri.File(path), "languageId": languageID, "version": 1, "text": content(doc)},
	})
}

// Resend gives the text of an open file as a change, which makes the server look again at the
// files that use it.
func (c *Client) Resend(path string, doc *text.Doc) error {
	return c.notify("textDocument/didChange", object{
		"textDocument": object{"uri": uri.File(path), "version": 2}, "contentChanges": []object{{"text": content(doc)}},
	})
}

// content is a file's text as the server itself would read it.
func content(doc *text.Doc) string {
	if doc.HasUTF8BOM() {
		return string(doc.Raw)
	}
	return doc.Text
}

// Close makes the server go back to the disk for a file.
func (c *Client) Close(path string) error {
	return c.notify("textDocument/didClose", object{"textDocument": document(path)})
}
