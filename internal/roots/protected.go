package roots

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
)

// settingsFiles hold a client's MCP servers or hooks. Whoever writes one, or writes in .git, can
// run commands or grant permissions, so a tool that did would raise its own rights.
var settingsFiles = []string{
	"/.mcp.json",
	"/.claude.json",
	"/.claude/settings.json",
	"/.claude/settings.local.json",
	"/claude_desktop_config.json",
	"/.codex/config.toml",
	"/.copilot/mcp-config.json",
	"/.cursor/hooks.json",
	"/.cursor/mcp.json",
	"/.gemini/settings.json",
	"/.vs/mcp.json",
	"/.vscode/mcp.json",
	"/.zed/settings.json",
	"/opencode.json",
	"/opencode.jsonc",
	"/windsurf/mcp_config.json",
}

// checkProtected refuses such a file, under its real name or the one that the caller used, until a
// person has approved.
func checkProtected(ctx context.Context, path Path, spelt string) error {
	grant := "write " + path.Abs
	if !isProtected(path.Abs) && !isProtected(filepath.Clean(spelt)) || slices.Contains(caller.From(ctx).Approved, grant) {
		return nil
	}
	return &caller.Refusal{
		Reason:   fmt.Sprintf("Access denied: %s controls Git or an MCP client, so changing it needs a person's approval. Ask them to make this change", path.Shown),
		Question: fmt.Sprintf("Let the agent change %s? That file can run commands or grant permissions.", path.Shown),
		Grant:    grant,
	}
}

func isProtected(abs string) bool {
	// Letter case makes no difference on macOS and Windows.
	name := strings.ToLower(filepath.ToSlash(abs))
	return strings.Contains(name+"/", "/.git/") ||
		slices.ContainsFunc(settingsFiles, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}
