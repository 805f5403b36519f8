package cli

import (
	"context"
	"encoding/json"
	"io"
	"os"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/claude"
	"github.com/vise-ide/vise/internal/daemon"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/review"
)

type hookCommand struct{ workspaceFlag }

// Run never fails: exit code 2, which a panic gives too, would erase the person's prompt.
func (c *hookCommand) Run(ctx context.Context) error {
	if out, _ := c.answer(ctx); out.Event != "" {
		_ = json.NewEncoder(os.Stdout).Encode(map[string]any{"hookSpecificOutput": out}) // the client has gone
	}
	return nil
}

func (c *hookCommand) answer(ctx context.Context) (out claude.HookOutput, err error) {
	defer job.Recover(&err)
	site, err := c.site()
	if err != nil {
		return out, err
	}
	reviewed := deskOf(site).On()
	var in claude.HookInput
	if err := json.NewDecoder(io.LimitReader(os.Stdin, limits.Message)).Decode(&in); err != nil {
		if reviewed && err == io.ErrUnexpectedEOF { //nolint:errorlint // The decoder gives that very value.
			out = claude.AskInTerminal("it is larger than the limit.")
		}
		return out, err
	}
	who := caller.Local("hook", caller.Read)
	if who.Name = "Claude Code"; in.Writes() && reviewed {
		if err := daemon.NewClient(site.Root, nil).Errand(ctx, who, "hook", in, &out); err != nil {
			return claude.AskInTerminal(err.Error()), err
		}
		return out, nil
	}
	ctx, cancel := context.WithTimeout(ctx, limits.PromptHook)
	defer cancel()
	in.ToolInput, in.Tool = nil, ""
	err = site.ErrandIfRunning(ctx, who, "hook", in, &out)
	return out, err
}

// deskOf gives a desk that serves only to read and set whether review is on.
func deskOf(site daemon.Site) *review.Desk {
	return &review.Desk{StateDir: site.Home.Workspace(site.Root)}
}
