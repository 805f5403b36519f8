package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/daemon"
	"github.com/vise-ide/vise/internal/proc"
)

// errand has the workspace's server run an errand for the person at this command.
func (f workspaceFlag) errand(ctx context.Context, name string, args, into any) error {
	return daemon.NewClient(f.Workspace, nil).Errand(ctx, caller.Local("person"), name, args, into)
}

type panelCommand struct {
	workspaceFlag
	NoOpen bool `help:"Only print the address, and start no browser."`
	JSON   bool `help:"Print data in place of text, and start no browser."`
}

func (c *panelCommand) Run(ctx context.Context) error {
	var o opened
	if err := c.errand(ctx, "panel", none{}, &o); err != nil {
		return err
	}
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(map[string]any{"url": o.URL, "ide_port": o.IDEPort})
	}
	fmt.Printf("The panel is at %s\nWhoever has that address can approve changes, so give it to no agent.\n%s\n", o.URL, o.aboutLink())
	if !c.NoOpen {
		if err := browse(o.Once); err != nil {
			fmt.Printf("No browser was started: %v.\n", err)
		}
	}
	return nil
}

func (o opened) aboutLink() string {
	if o.IDEError != "" {
		return "Claude Code cannot join as an IDE: " + o.IDEError
	}
	return fmt.Sprintf("Claude Code joins with /ide, or when started with CLAUDE_CODE_SSE_PORT=%d.", o.IDEPort)
}

func browse(url string) error {
	env := caller.Env(os.Environ())
	command := map[string][]string{"darwin": {"open"}, "windows": {"rundll32", "url.dll,FileProtocolHandler"}}[runtime.GOOS]
	if command == nil {
		command = []string{"xdg-open"}
	}
	path, err := proc.LookPath(command[0], env)
	if err != nil {
		return err
	}
	nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer nowhere.Close()
	_, err = proc.Detach(append(append([]string{path}, command[1:]...), url), "", env, nowhere)
	return err
}
