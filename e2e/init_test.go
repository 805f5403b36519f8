//go:build unix

package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/vise-ide/vise/internal/visetest"
)

// newUser gives a workspace whose user has a home folder of their own, beside it.
func newUser(t *testing.T) *visetest.Workspace {
	w := visetest.New(t)
	w.Write("go.mod", "module a\n")
	return w.WithEnv("HOME="+w.Path("../home"), "XDG_CONFIG_HOME="+w.Path("../home/Library/Application Support"))
}

func initialise(t *testing.T, w *visetest.Workspace, args string, patterns ...string) {
	t.Helper()
	output, _ := w.Run(append([]string{"init"}, strings.Fields(args)...)...)
	visetest.Match(t, output, patterns...)
}

func TestInitRegistersWithEachClient(t *testing.T) {
	t.Parallel()
	const inJSON = "\ufeff// mine\r\n{\r\n\t\"%s\": {\r\n\t\t\"other\": { \"command\": \"x\" }, // keep this\r\n\t},\r\n\t\"theme\": \"é\"\r\n}"
	for client, c := range map[string]struct{ file, key string }{
		"claude-code": {".mcp.json", "mcpServers"}, "claude-desktop": {"../home/Library/Application Support/Claude/claude_desktop_config.json", "mcpServers"},
		"codex": {".codex/config.toml", "mcp_servers"}, "cursor": {".cursor/mcp.json", "mcpServers"}, "vscode": {".vscode/mcp.json", "servers"},
		"visual-studio": {".vs/mcp.json", "servers"}, "gemini": {".gemini/settings.json", "mcpServers"},
	} {
		t.Run(client, func(t *testing.T) {
			w := newUser(t)
			empty := w.In("..").Snapshot()
			initialise(t, w, client+" --dry-run", `would create`, `^\+.*mcp`)
			initialise(t, w, client, `: created `)
			initialise(t, w, client+" --remove", `: removed `)
			if !maps.Equal(empty, w.In("..").Snapshot()) {
				t.Fatalf("it has left %v", w.In("..").Snapshot())
			}

			own := fmt.Sprintf(inJSON, c.key)
			if client == "codex" {
				own = "\ufeff# mine\r\nmodel = \"é\"\r\n\r\n[mcp_servers.other] # keep this\r\ncommand = \"x\"\r\n"
			}
			w.Write(c.file, own)
			initialise(t, w, client+" --dry-run --allow run", `would change`)
			holds(t, w, c.file, own)
			initialise(t, w, client+" --allow run", `: changed `)
			registered := w.In("..").Snapshot()
			if initialise(t, w, client, `needs no change`); !maps.Equal(registered, w.In("..").Snapshot()) {
				t.Error("a second run has changed something")
			}
			content := w.Read(c.file)
			visetest.Match(t, content, `\A\x{feff}(//|#) mine`, `"x" \}, // keep this|other\] # keep this`)
			if strings.Count(content, "\n") != strings.Count(content, "\r\n") {
				t.Errorf("the line endings are mixed: %q", content)
			}
			server := entryIn(t, strings.TrimPrefix(content, "\ufeff"), c.key)
			server.Dir, server.Env = w.Dir, w.Env
			if client == "claude-desktop" {
				server.Dir = "/"
			} else if server.Args[0] != "vise" {
				t.Errorf("it is started as %s", server.Args[0])
			}
			server.Path, server.Err = w.Binary, nil
			visetest.Dial(t, &mcp.CommandTransport{Command: server}, visetest.Options{}).OK("status", nil, `^Workspace `+w.Dir+`$`, `^Permissions: .*, run$`)

			initialise(t, w, client+" --remove")
			holds(t, w, c.file, own)
		})
	}
}

// entryIn gives the command of the server that a client's settings have beside "other".
func entryIn(t *testing.T, settings, key string) *exec.Cmd {
	var all map[string]any
	if plain, err := hujson.Standardize([]byte(settings)); err != nil || json.Unmarshal(plain, &all) != nil {
		if err := toml.Unmarshal([]byte(settings), &all); err != nil {
			t.Fatal(err, settings)
		}
	}
	var servers map[string]struct {
		Command string
		Args    []string
	}
	raw, _ := json.Marshal(all[key])
	if err := json.Unmarshal(raw, &servers); err != nil || len(servers) != 2 || servers["other"].Command != "x" {
		t.Fatal(err, settings)
	}
	delete(servers, "other")
	for _, server := range servers {
		return exec.Command(server.Command, server.Args...)
	}
	return nil
}

func TestInitKeepsCommentsInItsOwnEntry(t *testing.T) {
	t.Parallel()
	const entry = "[mcp_servers.vise]\ncommand = \"%s\" # pinned\nargs = [\n  \"mcp\", # why\n%s]\n"
	w := newUser(t)
	w.Write(".codex/config.toml", fmt.Sprintf(entry, "/old/vise", "  \"--allow\", \"run\",\n"))
	initialise(t, w, "codex --allow none --review")
	visetest.Match(t, w.Read(".codex/config.toml"), `^command = "vise" # pinned$`, `^  "mcp", # why\n\s*"--review",\n\]$`)
}

func TestInitInstallsHooksAndSkills(t *testing.T) {
	t.Parallel()
	const settings, debugging, crawling = ".claude/settings.local.json", ".claude/skills/vise-debug/SKILL.md", ".claude/skills/vise-crawl/SKILL.md"
	const own = `{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "check"}]}]}}` + "\n"
	w := newUser(t)
	initialise(t, w, "", `(?i)no client has settings`, `claude-code, claude-desktop`)
	w.Write(settings, own)
	w.Write(".cursor/mcp.json", "{ broken")
	before := w.In("..").Snapshot()
	if initialise(t, w, "", `\.cursor/mcp\.json, so nothing was written: it is not valid JSON: line 1`); !maps.Equal(before, w.In("..").Snapshot()) {
		t.Fatal("something was written")
	}
	w.Write(".cursor/mcp.json", "")
	term := onTerminal(t, w, "init", "--review")
	term.answer("[y/N] ", "y")
	term.answer("Cursor: changed", "")
	visetest.Match(t, w.Read(".mcp.json"), `"args": \["mcp", "--allow", "run", "--review"\]`)
	visetest.Match(t, w.Read(settings), `"command": "check"`, `"matcher": "Edit\|Write`, `"UserPromptSubmit"`, `"args": \["hook"\]`)
	initialise(t, w, "claude-code --allow none")
	visetest.Match(t, w.Read(".mcp.json"), `"args": \["mcp", "--review"\]`)

	current, edited := w.Read(debugging), "Also mind the cache.\n"+w.Read(crawling)
	visetest.Match(t, current, `\A---\nname: vise-debug\ndescription: `)
	w.Write(debugging, fmt.Sprintf("older\n\n<!-- `vise init` keeps this file current until you edit it. %.8x -->\n", sha256.Sum256([]byte("older\n"))))
	w.Write(crawling, edited)
	initialise(t, w, "claude-code", `changed \.claude/skills/vise-debug`, `vise-crawl/SKILL\.md is left alone`)
	holds(t, w, debugging, current)
	initialise(t, w, "claude-code --remove")
	holds(t, w, crawling, edited)
	visetest.Match(t, strings.Join(strings.Fields(w.Read(settings)), ""), `\A\Q`+strings.Join(strings.Fields(own), "")+`\E\z`)
	if _, err := os.Stat(w.Path(debugging)); err == nil {
		t.Error("the skill is left")
	}
}

func TestCompletionInBash(t *testing.T) {
	t.Parallel()
	visetest.NeedsCommand(t, "bash")
	w := visetest.New(t)
	for line, want := range map[string]string{
		"vise pa": "panel", "vise init claude-": "claude-code claude-desktop", "vise mcp --rev": "--review",
		"vise call debug_tr": "debug_trace", "vise call changes ac": "action=", "vise call changes action=u": "undo",
	} {
		cmd := exec.Command("bash", "-c", `eval "$(vise completion bash)"; COMP_LINE=$1 COMP_POINT=${#1}; _vise; echo "${COMPREPLY[*]}"`, "-", line)
		cmd.Env = w.Env
		if got, err := cmd.CombinedOutput(); err != nil || strings.TrimSpace(string(got)) != want {
			t.Errorf("%q gives %s, %v", line, got, err)
		}
	}
}
