package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/daemon"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/mcpserver"
	"github.com/vise-ide/vise/internal/tools"
)

// offerFlags say what an MCP client is offered.
type offerFlags struct {
	Allow    []permission `xor:"rights" placeholder:"run" help:"Let the client run and debug programs."`
	ReadOnly bool         `xor:"rights" help:"Refuse every tool that does more than read."`
	Tools    []group      `placeholder:"GROUPS" help:"List only these groups of tools, such as code,debug; or a dialect's presets and categories."`
	JSON     bool         `help:"Answer with data in place of text."`
}

var everyEffect = []caller.Effect{caller.Read, caller.Write, caller.Build, caller.Run}

type permission caller.Effect

func (p *permission) UnmarshalText(word []byte) error {
	*p = permission(strings.ToLower(strings.TrimSpace(string(word))))
	switch effect := caller.Effect(*p); {
	case effect == caller.Run:
		return nil
	case slices.Contains(everyEffect, effect): // `--allow read` looks like a limit, and would be none
		return fmt.Errorf("%s is on already, and this flag only adds run. To leave only read, use --read-only", effect)
	}
	return fmt.Errorf("there is no permission %q. The one that is off by default is run", word)
}

type group string

func (g *group) UnmarshalText(word []byte) error {
	*g = group(strings.ToLower(strings.TrimSpace(string(word))))
	return nil
}

// checkGroups is for the native tools. A dialect has groups of its own.
func (f offerFlags) checkGroups() error {
	var known []string
	for _, tool := range tools.All {
		known = append(known, tool.Group)
	}
	for _, g := range f.Tools {
		if !slices.Contains(known, string(g)) {
			return fmt.Errorf("--tools: there is no group %q. The groups are: %s", g, strings.Join(slices.Compact(known), ", "))
		}
	}
	return nil
}

// config gives all of an MCP server's settings but its way to the workspace.
func (f offerFlags) config() mcpserver.Config {
	allow := slices.DeleteFunc(slices.Clone(everyEffect), func(e caller.Effect) bool {
		return f.ReadOnly && e != caller.Read || e == caller.Run && !slices.Contains(f.Allow, permission(e))
	})
	listed := slices.DeleteFunc(slices.Clone(tools.All), func(t *dispatch.Tool) bool {
		return len(f.Tools) > 0 && !slices.Contains(f.Tools, group(t.Group))
	})
	return mcpserver.Config{Version: daemon.Version(), Tools: listed, Caller: caller.Local("", allow...), JSON: f.JSON}
}

type reviewFlag struct {
	Review bool `xor:"review" help:"Make every change in the workspace wait for a person, whichever client makes it."`
}

func (f reviewFlag) turnOn(workspace workspaceFlag) error {
	if !f.Review {
		return nil
	}
	site, err := workspace.site()
	if err != nil {
		return err
	}
	return deskOf(site).Turn(true)
}

type mcpCommand struct {
	workspaceFlag
	offerFlags
	reviewFlag
	dialectFlags
	InProcess bool `xor:"review" help:"Do the work in this process, with no socket and no shared server."`
}

func (c *mcpCommand) Run(ctx context.Context) error {
	if c.dialectFlags != (dialectFlags{}) {
		return c.runChosen(ctx)
	}
	if err := c.turnOn(c.workspaceFlag); err != nil {
		return err
	}
	config := c.config()
	if c.InProcess {
		local := &daemon.InProcess{Workspace: c.Workspace, Tools: tools.All}
		defer local.Close()
		config.Call, config.Resources.Ask = local.Call, local.Resources
	} else {
		client := daemon.NewClient(c.Workspace, tools.All)
		config.Call, config.Resources.Ask = client.Call, client.Resources
	}
	return mcpserver.ServeStdio(ctx, config, os.Stdin, os.Stdout)
}
