package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/vise-ide/vise/internal/daemon"
	"github.com/vise-ide/vise/internal/home"
)

type psCommand struct {
	JSON bool `help:"Print data in place of text."`
}

func (c *psCommand) Run() error {
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	servers, err := daemon.List(dir)
	switch {
	case err != nil:
		return err
	case c.JSON:
		for i := range servers {
			servers[i].Namespace = "" // it is for `vise stop`, and no promise to programs
		}
		return json.NewEncoder(os.Stdout).Encode(map[string]any{"servers": servers})
	case len(servers) == 0:
		fmt.Println("No workspace server is running.")
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PID\tUP\tWORKSPACE\tLOG")
	for _, s := range servers {
		fmt.Fprintf(table, "%d\t%v\t%s\t%s\n", s.Pid, time.Since(s.Started).Round(time.Second), s.Workspace, s.Log)
	}
	return table.Flush()
}

type stopCommand struct {
	workspaceFlag
	All bool `help:"End the server of every workspace."`
}

func (c *stopCommand) Validate() error {
	if c.All && c.Workspace != "" {
		return errors.New("--all and --workspace cannot be used together")
	}
	return nil
}

func (c *stopCommand) Run(ctx context.Context) error {
	if !c.All {
		site, err := c.site()
		if err != nil {
			return err
		}
		return stop(ctx, site)
	}
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	servers, err := daemon.List(dir)
	if err == nil && len(servers) == 0 {
		fmt.Println("No workspace server is running.")
	}
	for _, s := range servers {
		err = errors.Join(err, stop(ctx, daemon.Site{Root: s.Workspace, Home: dir}))
	}
	return err
}

func stop(ctx context.Context, site daemon.Site) error {
	ran, err := daemon.Stop(ctx, site)
	switch {
	case err != nil:
		return err
	case ran:
		fmt.Printf("Stopped the server of %s.\n", site.Root)
	default:
		fmt.Printf("No server is running for %s.\n", site.Root)
	}
	return nil
}
