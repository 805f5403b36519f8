package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/vise-ide/vise/internal/daemon"
	"github.com/vise-ide/vise/internal/mcpserver"
	"github.com/vise-ide/vise/internal/tools"
)

type serveCommand struct {
	workspaceFlag
	reviewFlag
	HTTP  string        `placeholder:"ADDR" help:"Also serve MCP over HTTP on this loopback address, such as 127.0.0.1:7400. The flags below are for its clients."`
	Offer offerFlags    `embed:""`
	Idle  time.Duration `placeholder:"30m" help:"Leave after this long with no call and nothing running. By default, stay."`
}

func (c *serveCommand) Validate() error {
	if o := c.Offer; c.HTTP == "" && (o.Allow != nil || o.ReadOnly || o.Tools != nil || o.JSON) {
		return errors.New("--allow, --read-only, --tools and --json apply to HTTP clients, so they need --http. Every other client has its own")
	}
	if c.Idle < 0 {
		return errors.New("--idle cannot be negative")
	}
	return c.Offer.checkGroups()
}

func (c *serveCommand) Run(ctx context.Context) error {
	site, err := c.site()
	if err != nil {
		return err
	}
	if err := c.turnOn(c.workspaceFlag); err != nil {
		return err
	}
	if c.HTTP != "" {
		return c.withHTTP(ctx, site)
	}
	switch err := c.serve(ctx, site, func() {}); {
	case errors.Is(err, daemon.ErrRunning):
		return fmt.Errorf("%w. `vise ps` lists it, and `vise stop` ends it", err)
	case errors.Is(err, daemon.ErrReplaced):
		fmt.Println("Leaving: a new binary replaces this server.")
		return nil
	default:
		return err
	}
}

func (c *serveCommand) serve(ctx context.Context, site daemon.Site, ready func()) error {
	return daemon.Serve(ctx, site, daemon.Options{Tools: servedTools(), Errands: errands, Idle: c.Idle, Ready: func(r daemon.Record) {
		fmt.Printf("Serving %s as process %d. Log: %s\n", r.Workspace, r.Pid, r.Log)
		ready()
	}})
}

// withHTTP adds an HTTP endpoint. It is a client of the workspace's server like any other, so it
// can share one that is running already, and it stays up when a new binary takes over.
func (c *serveCommand) withHTTP(ctx context.Context, site daemon.Site) error {
	listener, err := mcpserver.Listen(c.HTTP)
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := site.Prepare(); err != nil {
		return err
	}
	tokenFile := site.File("http-token")
	token, err := mcpserver.Token(tokenFile)
	if err != nil {
		return err
	}
	config := c.Offer.config()
	client := daemon.NewClient(site.Root, tools.All)
	config.Call, config.Resources.Ask = client.Call, client.Resources

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan error, 1)
	open := func() {
		fmt.Printf("MCP endpoint: http://%s%s\nBearer token: in %s\n", listener.Addr(), mcpserver.Path, tokenFile)
		go func() {
			defer cancel()
			ended <- mcpserver.ServeHTTP(ctx, config, listener, token)
		}()
	}
	switch err := c.serve(ctx, site, open); {
	case errors.Is(err, daemon.ErrRunning):
		fmt.Printf("Sharing the server that already runs for %s.\n", site.Root)
		open()
	case errors.Is(err, daemon.ErrReplaced):
		fmt.Println("A new binary now serves the workspace. The endpoint stays.")
	case err != nil:
		return err
	default:
		cancel()
	}
	return <-ended
}
