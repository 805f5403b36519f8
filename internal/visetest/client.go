package visetest

import (
	"bytes"
	"image"
	"image/png"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/vise-ide/vise/internal/proc"
)

// Args are the arguments of a call.
type Args = map[string]any

// Client is a real MCP client. It is closed when the test ends.
type Client struct {
	Session *mcp.ClientSession
	Pid     int // of `vise mcp`, over stdio

	t testing.TB
}

// Options are for a client that is out of the ordinary.
type Options struct {
	Revision string // of the protocol; by default the newest
	Client   *mcp.ClientOptions
}

// Connect starts `vise mcp` with these flags, and shakes hands over stdio.
func (w *Workspace) Connect(flags ...string) *Client {
	w.t.Helper()
	return w.ConnectWith(Options{}, flags...)
}

// ConnectWith is Connect with options.
func (w *Workspace) ConnectWith(options Options, flags ...string) *Client {
	w.t.Helper()
	cmd, stderr := w.Command(append([]string{"mcp"}, flags...)...), new(proc.Buffer)
	cmd.Stderr = stderr
	w.t.Cleanup(func() {
		if w.t.Failed() && stderr.End() > 0 {
			w.t.Logf("vise mcp wrote:\n%s", stderr.Tail(40))
		}
	})
	c := Dial(w.t, &mcp.CommandTransport{Command: cmd}, options)
	c.Pid = cmd.Process.Pid
	return c
}

// Dial shakes hands over any transport.
func Dial(t testing.TB, transport mcp.Transport, options Options) *Client {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "visetest", Version: "1"}, options.Client)
	session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: options.Revision})
	check(t, err)
	t.Cleanup(func() { session.Close() })
	return &Client{Session: session, t: t}
}

// Call calls a tool. A protocol error fails the test.
func (c *Client) Call(tool string, args Args) (text string, isError bool) {
	c.t.Helper()
	result, err := c.Session.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		c.t.Fatalf("%s %v: %v", tool, args, err)
	}
	return Text(result), result.IsError
}

// OK calls a tool that must succeed, with an answer that matches each pattern.
func (c *Client) OK(tool string, args Args, patterns ...string) string {
	c.t.Helper()
	return c.expect(false, tool, args, patterns)
}

// Fails calls a tool that must give an error answer, which matches each pattern.
func (c *Client) Fails(tool string, args Args, patterns ...string) string {
	c.t.Helper()
	return c.expect(true, tool, args, patterns)
}

func (c *Client) expect(wantError bool, tool string, args Args, patterns []string) string {
	c.t.Helper()
	text, isError := c.Call(tool, args)
	if isError != wantError {
		c.t.Fatalf("%s %v: isError is %v:\n%s", tool, args, isError, text)
	}
	Match(c.t, text, patterns...)
	return text
}

// Text gives the text of a result.
func Text(result *mcp.CallToolResult) string {
	var text strings.Builder
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			text.WriteString(part.Text)
		}
	}
	return text.String()
}

// Picture calls a tool whose answer must have one image, and gives that.
func (c *Client) Picture(tool string, args Args) image.Image {
	c.t.Helper()
	result, err := c.Session.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	check(c.t, err)
	content, ok := result.Content[len(result.Content)-1].(*mcp.ImageContent)
	if !ok || content.MIMEType != "image/png" {
		c.t.Fatalf("%s %v gave no picture: %s", tool, args, Text(result))
	}
	picture, err := png.Decode(bytes.NewReader(content.Data))
	check(c.t, err)
	return picture
}

// Tokens counts a text's tokens in the o200k encoding.
func Tokens(t testing.TB, text string) int {
	t.Helper()
	count, err := codec.NewO200kBase().Count(text)
	check(t, err)
	return count
}

// Match ends the test unless text matches each regular expression, in which ^ and $ mean a line.
func Match(t testing.TB, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			t.Fatalf("no match for `%s` in:\n%s", pattern, text)
		}
	}
}

// Begin starts a call that will wait for something. The function that it gives waits for the answer, which
// must match each pattern.
func (c *Client) Begin(tool string, args Args) func(patterns ...string) string {
	answer := make(chan string, 1)
	go func() {
		result, err := c.Session.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
		if err != nil {
			answer <- err.Error()
		} else {
			answer <- Text(result)
		}
	}()
	return func(patterns ...string) string {
		c.t.Helper()
		text := <-answer
		Match(c.t, text, patterns...)
		return text
	}
}
