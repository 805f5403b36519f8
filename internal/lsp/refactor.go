package lsp

import (
	"context"
	"encoding/json"
	"errors"

	"go.lsp.dev/uri"

	"github.com/vise-ide/vise/internal/text"
)

// PrepareRename reports whether what is at a point can be renamed. An error may give the server's
// reason why not. A server that cannot be asked is taken to agree.
func (c *Client) PrepareRename(ctx context.Context, at Point) (bool, error) {
	if !c.Offers("renameProvider", "prepareProvider") {
		return true, nil
	}
	var reply map[string]any
	err := c.call(ctx, "textDocument/prepareRename", c.params(at), &reply)
	return reply != nil, err
}

// Rename gives the steps that rename what is at a point.
func (c *Client) Rename(ctx context.Context, at Point, name string, docs Docs) ([]Step, error) {
	params := c.params(at)
	params["newName"] = name
	return c.askSteps(ctx, "textDocument/rename", params, docs)
}

// Move is a file or folder and its new path.
type Move struct{ From, To string }

// WillMove gives the steps that should come before some moves, such as changes to imports.
func (c *Client) WillMove(ctx context.Context, moves []Move, docs Docs) ([]Step, error) {
	list := make([]object, len(moves))
	for i, move := range moves {
		list[i] = object{"oldUri": uri.File(move.From), "newUri": uri.File(move.To)}
	}
	return c.askSteps(ctx, "workspace/willRenameFiles", object{"files": list}, docs)
}

func (c *Client) askSteps(ctx context.Context, method string, params object, docs Docs) ([]Step, error) {
	var reply workspaceEdit
	if err := c.call(ctx, method, params, &reply); err != nil {
		return nil, err
	}
	return c.steps(docs, reply)
}

// Indentation is how a formatter should indent where the project has no settings of its own.
type Indentation struct {
	Size int
	Tabs bool
}

// Format gives the edits that format an open file, or with a range, that part of it.
func (c *Client) Format(ctx context.Context, path string, doc *text.Doc, part *text.Range, indent Indentation) ([]TextEdit, error) {
	method := "textDocument/formatting"
	params := object{"textDocument": document(path), "options": object{"tabSize": indent.Size, "insertSpaces": !indent.Tabs}}
	if part != nil {
		method, params["range"] = "textDocument/rangeFormatting", c.spanOf(*part, doc)
	}
	var reply []textEdit
	if err := c.call(ctx, method, params, &reply); err != nil {
		return nil, err
	}
	return c.edits(path, reply, doc)
}

// Action is a change that a server offers.
type Action struct {
	Title     string
	Kind      string // such as "quickfix" or "source.organizeImports"
	Preferred bool
	raw       json.RawMessage
}

type action struct {
	Title, Kind string
	IsPreferred bool
	Disabled    *struct{}
	Edit        *workspaceEdit
	Command     json.RawMessage // a command, or where the action is itself one, its name
}

// Actions lists what the server can do in a range of an open file, about some of its problems. With
// kinds, it is asked only for those.
func (c *Client) Actions(ctx context.Context, path string, doc *text.Doc, part text.Range, about []Diagnostic, kinds ...string) ([]Action, error) {
	sent := []json.RawMessage{}
	for _, d := range about {
		sent = append(sent, d.raw)
	}
	scope := object{"diagnostics": sent, "triggerKind": 1}
	if len(kinds) > 0 {
		scope["only"] = kinds
	}
	var reply []json.RawMessage
	err := c.call(ctx, "textDocument/codeAction", object{"textDocument": document(path), "range": c.spanOf(part, doc), "context": scope}, &reply)
	var actions []Action
	for _, raw := range reply {
		var a action
		if json.Unmarshal(raw, &a) == nil && a.Disabled == nil {
			actions = append(actions, Action{a.Title, a.Kind, a.IsPreferred, raw})
		}
	}
	return actions, err
}

// Perform gives the steps of an action. If it has none of its own, its command is run, and the
// edits that the server then asks for are taken down and not applied. Calls must not overlap.
func (c *Client) Perform(ctx context.Context, offered Action, docs Docs) ([]Step, error) {
	var a action
	err := json.Unmarshal(offered.raw, &a)
	bare := len(a.Command) > 0 && a.Command[0] == '"'
	if err == nil && a.Edit == nil && !bare && c.Offers("codeActionProvider", "resolveProvider") {
		err = c.call(ctx, "codeAction/resolve", offered.raw, &a)
	}
	if err != nil {
		return nil, err
	}
	if a.Edit != nil && len(a.Edit.Changes)+len(a.Edit.DocumentChanges) > 0 {
		return c.steps(docs, *a.Edit)
	}
	if bare {
		a.Command = offered.raw
	}
	var command struct {
		Command   string
		Arguments []any
	}
	if len(a.Command) == 0 {
		return nil, nil
	}
	if err := json.Unmarshal(a.Command, &command); err != nil || command.Command == "" {
		return nil, err
	}
	return c.Execute(ctx, command.Command, command.Arguments, docs)
}

// Execute runs a command of the server, and gives the edits that it asks for meanwhile.
func (c *Client) Execute(ctx context.Context, command string, arguments []any, docs Docs) ([]Step, error) {
	var asked []workspaceEdit
	c.mu.Lock()
	c.asked = &asked
	c.mu.Unlock()
	err := c.execute(ctx, command, nil, arguments...)
	c.mu.Lock()
	c.asked = nil
	c.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return c.steps(docs, asked...)
}

// ExecuteOn is Execute for a command whose one argument is a file.
func (c *Client) ExecuteOn(ctx context.Context, command, path string, docs Docs) ([]Step, error) {
	return c.Execute(ctx, command, []any{uri.File(path)}, docs)
}

func (c *Client) execute(ctx context.Context, command string, result any, arguments ...any) error {
	return c.call(ctx, "workspace/executeCommand", object{"command": command, "arguments": append([]any{}, arguments...)}, result)
}

// takeDown answers workspace/applyEdit.
func (c *Client) takeDown(params []byte) error {
	var request struct{ Edit workspaceEdit }
	if err := json.Unmarshal(params, &request); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.asked == nil {
		return errors.New("no edit was asked for")
	}
	*c.asked = append(*c.asked, request.Edit)
	return nil
}
