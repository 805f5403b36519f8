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
	return c.execute(ctx, command, nil, object{"URI": uri.File(path)})
}

// An openFile is guarded by the client's mutex.
type openFile struct {
	version  int
	reported bool
	report   chan struct{} // closed once the server has published the problems of this version
}

// nextVersion numbers a file's text. No number is used twice, so a late report is never taken for a new one.
func (c *Client) nextVersion(path string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.version++
	c.open[path] = &openFile{version: c.version, report: make(chan struct{})}
	return c.version
}

// Open makes the server use this text for a file, until Close.
func (c *Client) Open(path, languageID string, doc *text.Doc) error {
	return c.notify("textDocument/didOpen", object{
		"textDocument": object{"uri": uri.File(path), "languageId": languageID, "version": c.nextVersion(path), "text": c.content(doc)},
	})
}

// Resend gives the text of an open file as a change, which makes the server look again at the
// files that use it.
func (c *Client) Resend(path string, doc *text.Doc) error {
	return c.notify("textDocument/didChange", object{
		"textDocument": object{"uri": uri.File(path), "version": c.nextVersion(path)}, "contentChanges": []object{{"text": c.content(doc)}},
	})
}

// Saved says that an open file's text is on disk.
func (c *Client) Saved(path string) error {
	return c.notify("textDocument/didSave", object{"textDocument": document(path)})
}

// content is a file's text as the server itself would read it.
func (u units) content(doc *text.Doc) string {
	if u.lead(doc, 1) > 0 {
		return string(doc.Raw)
	}
	return doc.Text
}

// Close makes the server go back to the disk for a file.
func (c *Client) Close(path string) error {
	c.mu.Lock()
	delete(c.open, path)
	c.mu.Unlock()
	return c.notify("textDocument/didClose", object{"textDocument": document(path)})
}
