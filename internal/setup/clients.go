package setup

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/claude"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project/tomldoc"
)

// client says where one MCP client keeps its servers.
type client struct {
	name, title string
	file        string // in the workspace; or with personal, in the user's folder of settings
	key         string // of the object that holds the servers
	sign        string // a folder, in the workspace or the home folder, that shows it to be in use
	typed       bool   // an entry says "type": "stdio"
	// personal says that the file serves every workspace, and that the client starts Vise outside all and with a bare PATH.
	personal bool
}

var clients = []client{
	{name: "claude-code", title: "Claude Code", file: ".mcp.json", key: "mcpServers", sign: ".claude", typed: true},
	{name: "claude-desktop", title: "Claude Desktop", file: "Claude/claude_desktop_config.json", key: "mcpServers", personal: true},
	{name: "codex", title: "Codex", file: ".codex/config.toml", key: "mcp_servers", sign: ".codex"},
	{name: "cursor", title: "Cursor", file: ".cursor/mcp.json", key: "mcpServers", sign: ".cursor", typed: true},
	{name: "vscode", title: "VS Code", file: ".vscode/mcp.json", key: "servers", sign: ".vscode", typed: true},
	{name: "visual-studio", title: "Visual Studio", file: ".vs/mcp.json", key: "servers", sign: ".vs", typed: true},
	{name: "gemini", title: "Gemini CLI", file: ".gemini/settings.json", key: "mcpServers", sign: ".gemini"},
}

func (c client) path(workspace string) (string, error) {
	if !c.personal {
		return filepath.Join(workspace, c.file), nil
	}
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, c.file), err
}

func (c client) isPresent(workspace string) bool {
	path, _ := c.path(workspace) // then only its sign counts
	user, _ := home.User()
	signs := []string{path, filepath.Join(workspace, c.sign), filepath.Join(user, c.sign)}
	if c.personal {
		signs = []string{filepath.Dir(path)}
	}
	return slices.ContainsFunc(signs, func(sign string) bool {
		_, err := os.Stat(sign)
		return err == nil
	})
}

// command is how a client starts this binary: by its name where PATH finds it, so that the file suits others too.
func command(full bool) string {
	self, _ := os.Executable()
	found, err := proc.LookPath("vise", caller.Env(os.Environ()))
	if err != nil {
		return self
	}
	a, _ := os.Stat(self)
	if b, _ := os.Stat(found); !os.SameFile(a, b) {
		return self
	} else if full {
		return found
	}
	return "vise"
}

// arguments gives those of an entry. What the user has added to an earlier one stays.
func (c client) arguments(r Request, args []string) []string {
	if len(args) == 0 {
		if args = []string{"mcp"}; c.personal {
			args = append(args, "--workspace", r.Workspace)
		}
	}
	at := slices.Index(args, "--allow")
	if has := at >= 0 || slices.Contains(args, "--allow=run"); r.Run != nil && *r.Run && !has {
		args = append(slices.DeleteFunc(args, func(arg string) bool { return arg == "--read-only" }), "--allow", "run")
	} else if r.Run != nil && !*r.Run && at >= 0 {
		args = slices.Delete(args, at, min(at+2, len(args)))
	} else if r.Run != nil && !*r.Run {
		args = slices.DeleteFunc(args, func(arg string) bool { return arg == "--allow=run" })
	}
	if r.Review && !slices.Contains(args, "--review") {
		args = append(args, "--review")
	}
	return args
}

func (c client) plan(r Request) ([]Step, error) {
	path, err := c.path(r.Workspace)
	if err != nil {
		return nil, err
	}
	register := c.inJSON
	if filepath.Ext(path) == ".toml" {
		register = c.inTOML
	}
	step, err := planFile(r, c.title, path, func(content string) (string, error) { return register(r, content) })
	if err != nil || c.name != "claude-code" {
		return []Step{step}, err
	}
	hooks, err := planFile(r, c.title, filepath.Join(r.Workspace, ".claude", "settings.local.json"), func(content string) (string, error) { return withHooks(r, content) })
	if err != nil {
		return nil, err
	}
	skills, err := planSkills(r, c.title)
	return append([]Step{step, hooks}, skills...), err
}

func (c client) inJSON(r Request, content string) (string, error) {
	name := "vise"
	if c.personal {
		name += "-" + filepath.Base(r.Workspace)
	}
	return editJSON(content, func(doc *document) error {
		var old struct{ Args []string }
		err := doc.read(&old, c.key, name)
		if at := slices.Index(old.Args, "--workspace"); c.personal && old.Args != nil && (at < 0 || at+1 == len(old.Args) || old.Args[at+1] != r.Workspace) {
			name += "-" + home.Key(r.Workspace)[:6] // another workspace has a folder of this name
			old.Args = nil
			err = doc.read(&old, c.key, name)
		}
		if err != nil || r.Remove {
			doc.remove(c.key, name)
			return err
		}
		if c.typed {
			err = doc.set("stdio", c.key, name, "type")
		}
		return cmp.Or(err, doc.set(command(c.personal), c.key, name, "command"), doc.set(c.arguments(r, old.Args), c.key, name, "args"))
	})
}

func (c client) inTOML(r Request, content string) (_ string, err error) {
	var old struct {
		Servers struct {
			Vise struct {
				Command string
				Args    []string
			}
		} `toml:"mcp_servers"`
	}
	if err := tomldoc.Decode(filepath.Base(c.file), content, &old); err != nil {
		return "", err
	}
	if r.Remove {
		after, err := tomldoc.Delete(content, c.key, "vise")
		if after != content {
			after = strings.TrimLeft(strings.TrimRight(after, "\n")+"\n", "\n")
		}
		return after, err
	}
	table, entry := c.key+".vise", old.Servers.Vise
	if entry.Command != command(false) {
		content, err = tomldoc.SetString(content, table, "command", command(false))
	}
	args := c.arguments(r, slices.Clone(entry.Args))
	for _, arg := range args {
		if err == nil {
			content, err = tomldoc.Put(content, table, "args", arg, func(string) bool { return false })
		}
	}
	if err == nil {
		content, err = tomldoc.Drop(content, table, "args", func(arg string) bool { return !slices.Contains(args, arg) })
	}
	if err == nil && entry.Command == "" { // Codex hands on only the variables that it is told to
		content, err = tomldoc.Set(content, table, "env_vars", `["VISE_HOME", "ALLOWED_DIRECTORIES"]`)
	}
	return content, err
}

type hook struct {
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Timeout int      `json:"timeout"` // in seconds
}

type hookGroup struct {
	Matcher string `json:"matcher,omitempty"`
	Hooks   []hook `json:"hooks"`
}

func (g hookGroup) isOurs() bool {
	if len(g.Hooks) != 1 || !slices.Equal(g.Hooks[0].Args, []string{"hook"}) {
		return false
	}
	return strings.HasPrefix(filepath.Base(g.Hooks[0].Command), "vise") || g.Hooks[0].Command == command(false)
}

// withHooks registers `vise hook`. A review may take a day, and a prompt must not wait.
func withHooks(r Request, content string) (string, error) {
	const day, moment = 86400, 5
	return editJSON(content, func(doc *document) (err error) {
		for _, h := range []struct {
			event, matcher string
			timeout        int
		}{{claude.BeforeTool, claude.WritingTools, day}, {claude.Prompt, "", moment}} {
			var group any = hookGroup{h.matcher, []hook{{"command", command(false), []string{"hook"}, h.timeout}}}
			if r.Remove {
				group = nil
			}
			err = cmp.Or(err, put(doc, group, hookGroup.isOurs, "hooks", h.event))
		}
		return err
	})
}
