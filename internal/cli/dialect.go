package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/daemon"
	"github.com/vise-ide/vise/internal/dialect"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/live"
	"github.com/vise-ide/vise/internal/mcpserver"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/tools"
)

// servedTools gives all that a workspace's server can be asked for.
func servedTools() []*dispatch.Tool {
	return slices.Concat(tools.All, dialect.EveryTool(), dialect.Readers())
}

// dialectFlags let a client that was set up for another server carry on.
type dialectFlags struct {
	Dialect string `placeholder:"NAME" help:"Offer the tools of vs-mcp, vsc-mcp or axsg in place of Vise's own."`
	Sln     string `placeholder:"PATH" help:"Use the server that has this solution open, and start one if none has."`
	Pid     int    `placeholder:"N" help:"Use the running server with this process id; vise ps lists them."`
}

func (c *mcpCommand) Validate() error {
	switch {
	case c.Workspace != "" && (c.Sln != "" || c.Pid != 0):
		return errors.New("--sln and --pid choose the workspace, so they cannot be used with --workspace")
	case c.Pid != 0 && c.InProcess:
		return errors.New("--pid and --in-process cannot be used together")
	case c.Dialect == "":
		return c.checkGroups()
	case c.JSON:
		return errors.New("a dialect has its own form of answers, so it cannot be used with --json")
	}
	_, err := dialect.Named(c.Dialect)
	return err
}

// runChosen serves a client whose tools or workspace are not the usual ones.
func (c *mcpCommand) runChosen(ctx context.Context) (err error) {
	if c.Sln, err = expandTilde(c.Sln); err != nil {
		return err
	}
	config, r := c.config(), &router{command: c}
	defer r.close()
	r.dialect, _ = dialect.Named(c.Dialect) // none means the native tools
	manner := mcpserver.Manner{Prompts: r.dialect.Name == dialect.VSC, Structured: r.dialect.Name == dialect.AXSG, Framed: r.dialect.Name == dialect.AXSG}
	hints := []string{config.Hint}
	if c.Dialect != "" {
		var words, unknown []string
		for _, word := range c.Tools {
			words = append(words, string(word))
		}
		config.Tools, hints = r.dialect.Tools(), []string{r.dialect.Instructions}
		if config.Caller.Groups, unknown = r.dialect.Groups(words); unknown != nil {
			hints = append(hints, "--tools has words that name no preset or category, and so add nothing: "+strings.Join(unknown, ", ")+".")
		}
		for _, t := range config.Tools {
			if !slices.Contains(config.Caller.Groups, t.Group) {
				manner.Hidden = append(manner.Hidden, t.Name)
			}
		}
	}
	if r.dialect.Name == dialect.VSC {
		if err := r.confine(&config); err != nil {
			return err
		}
	}
	choice, err := r.choose()
	if hints = append(hints, choice.Hint); err != nil {
		hints = append(hints, dispatch.Sentence(err))
	} else if c.Pid != 0 || c.Review { // a server that is restarted has another id, and review holds from the start
		if err := r.settle(choice); err != nil {
			return err
		}
	}
	config.Hint, config.Call = strings.TrimSpace(strings.Join(hints, "\n")), r.call
	if c.Dialect == "" {
		config.Resources.Ask = r.resources
		return mcpserver.ServeStdio(ctx, config, os.Stdin, os.Stdout)
	} else if r.dialect.Resources != nil {
		config.Resources = mcpserver.Resources{Ask: r.resources, Offer: r.offer}
	}
	return mcpserver.ServeDialect(ctx, config, manner, os.Stdin, os.Stdout)
}

// router carries one client's calls. It looks for their workspace at each call until it has one, and then keeps to it.
type router struct {
	command *mcpCommand
	dialect dialect.Dialect
	cwd     string
	allowed []string
	log     *slog.Logger // nil without LOG_DIR

	mu      sync.Mutex // guards the fields below
	choice  daemon.Choice
	send    func(context.Context, dispatch.Request, func(string)) dispatch.Response
	ask     func(context.Context, caller.Caller, live.Query) (live.Reply, error)
	closers []func()
}

// confine gives a client of vsc-mcp its folders, which count from the working directory, and its log.
func (r *router) confine(config *mcpserver.Config) (err error) {
	if r.cwd, err = os.Getwd(); err == nil {
		r.cwd, err = roots.Resolve(r.cwd)
	}
	if err != nil {
		return err
	}
	for _, dir := range config.Caller.Roots {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(r.cwd, dir)
		}
		resolved, _ := roots.Resolve(dir) // then the server cannot use it either
		r.allowed = append(r.allowed, cmp.Or(resolved, dir))
	}
	if config.Caller.Dir, config.Caller.Roots = r.cwd, r.allowed; r.allowed == nil && r.command.Workspace == "" {
		config.Caller.Roots = []string{r.cwd}
	} else if r.allowed == nil {
		config.Caller.Dir = "" // the workspace stands for the working directory
	}
	dir, err := expandTilde(os.Getenv("LOG_DIR"))
	if dir == "" {
		return err
	}
	file, err := daemon.OpenLog(filepath.Join(dir, "vise.log"))
	if err != nil {
		return fmt.Errorf("LOG_DIR cannot be used: %w", err)
	}
	r.log, r.closers = slog.New(slog.NewTextHandler(file, nil)), append(r.closers, func() { file.Close() })
	r.log.Info("started", "dialect", r.dialect.Name, "allowed", strings.Join(config.Caller.Roots, ","))
	return nil
}

func (r *router) choose() (daemon.Choice, error) {
	switch c := r.command; {
	case c.Sln != "" || c.Pid != 0 || c.Workspace == "" && r.dialect.Name == dialect.VS:
		return daemon.Choose(c.Sln, c.Pid)
	case c.Workspace == "" && r.dialect.Name == dialect.VSC:
		root, err := daemon.Around(r.cwd, r.allowed)
		return daemon.Choice{Root: root}, err
	}
	site, err := r.command.site()
	return daemon.Choice{Root: site.Root}, err
}

// settle binds the client to a workspace.
func (r *router) settle(choice daemon.Choice) error {
	if err := r.command.turnOn(workspaceFlag{choice.Root}); err != nil {
		return err
	}
	client := daemon.NewClient(choice.Root, servedTools())
	if r.choice, r.send, r.ask = choice, client.Call, client.Resources; r.command.InProcess {
		local := &daemon.InProcess{Workspace: choice.Root, Tools: servedTools()}
		r.send, r.ask, r.closers = local.Call, local.Resources, append(r.closers, local.Close)
	}
	return nil
}

// prepare fills in where a call goes. While several solutions could be meant, opening one of them decides.
func (r *router) prepare(req *dispatch.Request, name string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.send == nil {
		choice, err := r.choose()
		if undecided, ok := errors.AsType[*daemon.Undecided](err); ok && name == "solution_open" {
			var args struct{ Path string }
			_ = json.Unmarshal(req.Args, &args) // then it names none of them
			if path := undecided.Named(args.Path); path != "" {
				req.Args, _ = json.Marshal(map[string]string{"path": path})
				choice, err = daemon.Choose(path, 0)
			}
		}
		if err == nil {
			err = r.settle(choice)
		}
		if err != nil {
			return err
		}
		req.Notice = choice.Hint
	}
	req.Caller.Solution = r.choice.Solution
	return nil
}

func (r *router) call(ctx context.Context, req dispatch.Request, progress func(string)) dispatch.Response {
	name, began := req.Tool, time.Now()
	req.Tool = dispatch.Spec{Dialect: r.dialect.Name, Name: name}.FullName()
	var response dispatch.Response
	if err := r.prepare(&req, name); err != nil {
		response = dispatch.Respond(req, 0, nil, err)
	} else {
		if dialect.Rechooses(name) {
			req.Caller.Solution = ""
		}
		response = r.send(ctx, req, progress)
	}
	if dialect.Rechooses(name) && !response.IsError {
		r.mu.Lock()
		r.choice.Solution = ""
		r.mu.Unlock()
	}
	if r.log != nil {
		r.log.Info("call", "tool", name, "failed", response.IsError, "ms", time.Since(began).Milliseconds(), "bytes", len(response.Text))
	}
	return response
}

// offer lists the dialect's resources.
func (r *router) offer(present []string) (all []mcpserver.Resource) {
	for _, own := range r.dialect.Resources {
		if _, name, _ := strings.Cut(own.URI, "://"); own.Follows != live.CurrentPreview || slices.Contains(present, own.Follows) {
			all = append(all, mcpserver.Resource{URI: own.URI, Name: name, Source: own.Follows})
		}
	}
	return all
}

// resources gets news from the workspace, and a dialect's content from the tool that reads it.
func (r *router) resources(ctx context.Context, who caller.Caller, q live.Query) (live.Reply, error) {
	source, _, _ := strings.Cut(q.URI, "?")
	if at := slices.IndexFunc(r.dialect.Resources, func(own dialect.Resource) bool { return own.Follows == source }); at >= 0 {
		response := r.call(ctx, dispatch.Request{Tool: r.dialect.Resources[at].URI, Caller: who}, nil)
		if response.IsError {
			return live.Reply{}, errors.New(response.Text)
		}
		return live.Reply{Content: json.RawMessage(response.Text)}, nil
	}
	req := dispatch.Request{Caller: who}
	if err := r.prepare(&req, ""); err != nil {
		return live.Reply{}, err
	}
	return r.ask(ctx, req.Caller, q)
}

func (r *router) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, end := range r.closers {
		end()
	}
}
