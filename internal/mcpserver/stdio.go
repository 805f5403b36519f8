package mcpserver

import (
	"context"
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ServeStdio serves one client until its input or ctx ends.
func ServeStdio(ctx context.Context, config Config, in io.ReadCloser, out io.WriteCloser) error {
	c := &client{Config: config, id: sessionID(), prompts: new(prompts), life: ctx}
	err := c.server().Run(ctx, &mcp.IOTransport{Reader: in, Writer: out})
	if ctx.Err() != nil {
		return nil //nolint:nilerr // A signal is an ordinary way to end.
	}
	return err
}
