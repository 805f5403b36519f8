package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/internal/dispatch"
)

// Manner is how the server that a dialect stands in for behaves on the wire.
type Manner struct {
	Hidden     []string // tools that can be called, and are not listed
	Prompts    bool     // each tool is a prompt too
	Structured bool     // JSON is sent as structured content too, and an error as {message}
	Framed     bool     // a client may put Content-Length before its messages, and is then answered so
}

// ServeDialect is ServeStdio in another server's manner.
func ServeDialect(ctx context.Context, config Config, manner Manner, in io.Reader, out io.Writer) error {
	call := config.Call
	config.Call = func(ctx context.Context, req dispatch.Request, progress func(string)) dispatch.Response {
		response := call(ctx, req, progress)
		if latest, ok := ctx.Value(responseKey{}).(*dispatch.Response); ok {
			*latest = response
		}
		return response
	}
	return serveLines(ctx, config, in, out, manner.Framed, func(server *mcp.Server) {
		server.AddReceivingMiddleware(manner.reshape)
		for _, tool := range config.Tools {
			if manner.Prompts {
				server.AddPrompt(promptOf(tool), askToCall)
			}
		}
	})
}

// responseKey holds the place in which a call leaves its response for reshape.
type responseKey struct{}

func (m Manner) reshape(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		response := new(dispatch.Response)
		result, err := next(context.WithValue(ctx, responseKey{}, response), method, req)
		if err != nil {
			return result, err
		}
		switch result := result.(type) {
		case *mcp.ListToolsResult:
			result.Tools = slices.DeleteFunc(result.Tools, func(t *mcp.Tool) bool { return slices.Contains(m.Hidden, t.Name) })
		case *mcp.CallToolResult:
			if len(result.InputRequests) == 0 {
				m.fill(result, *response)
			}
		}
		return result, nil
	}
}

func (m Manner) fill(result *mcp.CallToolResult, response dispatch.Response) {
	if m.Structured && response.IsError && response.MIME != dispatch.JSON {
		message, _ := json.Marshal(map[string]string{"message": response.Text}) // a string always can be
		response.Text, response.MIME = string(message), dispatch.JSON
	}
	first := &mcp.TextContent{Text: response.Text}
	if response.MIME == dispatch.JSON && m.Structured {
		result.StructuredContent = json.RawMessage(response.Text)
	} else if response.MIME != "" && m.Prompts {
		first.Meta = mcp.Meta{"mimeType": response.MIME}
	}
	if result.Content = nil; response.Text != "" || len(response.Images) == 0 {
		result.Content = []mcp.Content{first}
	}
	for _, image := range response.Images {
		result.Content = append(result.Content, &mcp.ImageContent{MIMEType: http.DetectContentType(image.PNG), Data: image.PNG})
	}
	if response.Aside != "" {
		result.Content = append(result.Content, &mcp.TextContent{Text: response.Aside})
	}
}

func promptOf(tool *dispatch.Tool) *mcp.Prompt {
	prompt := &mcp.Prompt{Name: tool.Name, Description: tool.Doc}
	for _, a := range tool.Args() {
		prompt.Arguments = append(prompt.Arguments, &mcp.PromptArgument{Name: a.Name, Description: a.Doc, Required: a.Required})
	}
	return prompt
}

func askToCall(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	args, err := json.Marshal(req.Params.Arguments)
	words := fmt.Sprintf("Call the tool %s with these arguments: %s", req.Params.Name, args)
	return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: words}}}}, err
}
