// Package mcpserver speaks MCP, over stdio and Streamable HTTP. It answers the handshake and
// tools/list from the declarations alone, and hands each call on with its client's own rights.
package mcpserver

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/text"
)

// Config says what clients are offered.
type Config struct {
	Version   string
	Tools     []*dispatch.Tool // those that are listed; no other can be called
	Caller    caller.Caller    // what each client starts as, but for its ID
	JSON      bool             // answer with data in place of text
	Resources Resources
	Hint      string // follows the instructions in the handshake
	Call      func(ctx context.Context, req dispatch.Request, progress func(string)) dispatch.Response
}

// client is one MCP client: a stdio connection, an HTTP session, or one stateless HTTP request.
type client struct {
	Config
	id      func(*mcp.CallToolRequest) string
	prompts *prompts
	life    context.Context // its end cancels every call

	mu      sync.Mutex // guards granted
	granted []string   // the permissions that a person has turned on at a prompt
}

func (c *client) server() *mcp.Server {
	options := &mcp.ServerOptions{
		Instructions: strings.TrimSpace(Instructions(c.Tools) + "\n" + c.Hint),
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	}
	resources := c.offerResources(options)
	server := mcp.NewServer(&mcp.Implementation{Name: "vise", Version: c.Version}, options)
	for _, tool := range c.Tools {
		server.AddTool(declare(tool), c.handle)
	}
	resources.attach(server)
	return server
}

// declare leaves out the annotations of a tool that does more than read, since the defaults are
// true of it: it may destroy, may reach outside, and may differ when repeated.
func declare(tool *dispatch.Tool) *mcp.Tool {
	declared := &mcp.Tool{Name: tool.Name, Description: tool.Doc, InputSchema: tool.Schema()}
	if tool.Effect == caller.Read {
		declared.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	}
	return declared
}

func (c *client) handle(ctx context.Context, req *mcp.CallToolRequest) (_ *mcp.CallToolResult, err error) {
	defer job.Recover(&err)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()

	progress := progressOf(ctx, req)
	approved, declined := c.prompts.settle(req)
	for {
		response := c.Call(ctx, c.request(req, approved), progress)
		refusal := response.Refusal
		if refusal == nil || declined || !canAsk(req) || slices.Contains(approved, refusal.Grant) {
			return result(response), nil
		}
		if req.ProtocolVersion() >= modern {
			return c.prompts.open(req, approved, refusal), nil
		}
		// The SDK could ask for us, but only once, and one edit may need a grant for each file.
		answer, err := req.Session.Elicit(ctx, question(refusal))
		if err != nil || !accepts(answer) {
			return result(response), nil // the refusal stands, and says what else a person can do
		}
		approved = append(approved, refusal.Grant)
	}
}

// request makes a call with the grants that a person has given for it. Of those, the run permission
// stays with the client; a grant for a file does not.
func (c *client) request(req *mcp.CallToolRequest, approved []string) dispatch.Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	if run := string(caller.Run); slices.Contains(approved, run) && !slices.Contains(c.granted, run) {
		c.granted = append(c.granted, run)
	}
	who := c.Caller
	who.ID, who.Approved = c.id(req), slices.Concat(c.granted, approved)
	if info := req.ClientInfo(); info != nil {
		who.Name = text.Clip(info.Name, 60)
	}
	return dispatch.Request{Tool: req.Params.Name, Args: req.Params.Arguments, Caller: who, JSON: c.JSON}
}

func result(response dispatch.Response) *mcp.CallToolResult {
	content := []mcp.Content{&mcp.TextContent{Text: response.Text}}
	for _, image := range response.Images {
		content = append(content, &mcp.ImageContent{MIMEType: "image/png", Data: image.PNG})
	}
	return &mcp.CallToolResult{Content: content, IsError: response.IsError}
}

// progressOf gives the function that sends a call's progress, or nil if the client wants none.
func progressOf(ctx context.Context, req *mcp.CallToolRequest) func(string) {
	token := req.Params.GetProgressToken()
	if token == nil {
		return nil
	}
	var count float64
	return func(doing string) {
		count++
		err := req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: count, Message: doing})
		if err != nil {
			slog.Debug("progress was not sent", "error", err)
		}
	}
}
