package cli

import (
	"context"
	"encoding/json"
	"io"
	"os"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/workspace"
)

type editorCommand struct{ workspaceFlag }

// Run starts no server. One that starts later finds the file.
func (c *editorCommand) Run(ctx context.Context) error {
	site, err := c.site()
	if err != nil {
		return err
	}
	var selection workspace.Selection
	if err := json.NewDecoder(io.LimitReader(os.Stdin, limits.SettingsSize)).Decode(&selection); err != nil {
		return err
	}
	if err := home.Store(site.File(workspace.EditorFile), selection); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, limits.PromptHook)
	defer cancel()
	_ = site.ErrandIfRunning(ctx, caller.Local("editor"), "editor", none{}, new(none)) // there is none to tell
	return nil
}
