// Package cli is the command line. It has no logic of its own.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"github.com/vise-ide/vise/internal/daemon"
	"github.com/vise-ide/vise/internal/dispatch"
)

//go:generate go test -run TestTheContractHolds -update

// commands lists the subcommands. Each has a method Run, which may take a context that a signal ends.
type commands struct {
	MCP        mcpCommand        `cmd:"" name:"mcp" help:"Serve one MCP client on stdin and stdout."`
	Call       callCommand       `cmd:"" help:"Call one tool and print its answer."`
	Tools      toolsCommand      `cmd:"" help:"List the tools, or the arguments of one."`
	Serve      serveCommand      `cmd:"" help:"Run the workspace server in the foreground, and serve MCP over HTTP."`
	Ps         psCommand         `cmd:"" help:"List the running workspace servers."`
	Stop       stopCommand       `cmd:"" help:"End this workspace's server and all that it runs."`
	Panel      panelCommand      `cmd:"" help:"Open the page on which you review changes and watch the workspace."`
	Review     reviewCommand     `cmd:"" help:"Turn review on, and review changes in this terminal."`
	Init       initCommand       `cmd:"" help:"Register Vise with an MCP client."`
	Hook       hookCommand       `cmd:"" help:"Answer one of Claude Code's hooks; init registers it."`
	Editor     editorCommand     `cmd:"" hidden:"" help:"Note a person's place in their editor, given as JSON on stdin."`
	Doctor     doctorCommand     `cmd:"" help:"Say which back ends this workspace needs, and install those that are missing."`
	Trust      trustCommand      `cmd:"" help:"Let Vise run the commands in this workspace's vise.toml, as it stands."`
	Demo       demoCommand       `cmd:"" help:"Find and fix a bug in a copy of a sample, as an MCP client."`
	Render     renderCommand     `cmd:"" hidden:"" help:"Make the page of a preview, on stdin and stdout."`
	Adapter    adapterCommand    `cmd:"" hidden:"" help:"Run a debug adapter that is part of Vise, on stdin and stdout."`
	Completion completionCommand `cmd:"" help:"Print a shell's script that completes commands, tools and arguments."`
	Complete   completeCommand   `cmd:"" hidden:"" help:"List what the last of some words could be."`
	Version    versionCommand    `cmd:"" help:"Print the version."`
}

// Exit codes besides 0.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// errReported fails a command that has already said why.
var errReported = errors.New("the command failed")

// Main runs a command and gives its exit code.
func Main(args []string) int {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // to listen for it would undo nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	parser := kong.Must(new(commands), kong.Name("vise"), kong.Description("A headless IDE for coding agents."),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	if len(args) == 0 || args[0] == "help" {
		args = append(args[min(len(args), 1):], "--help")
	}
	if args[0] == "--version" {
		args = []string{"version"}
	}
	if slices.ContainsFunc(args, func(arg string) bool { return !utf8.ValidString(arg) }) {
		fmt.Fprintln(os.Stderr, "vise:", errNotUTF8)
		return exitUsage
	}
	command, err := parser.Parse(flagsFirst(args))
	if err != nil {
		fmt.Fprintf(os.Stderr, "vise: %v\n%s\n", err, advice(args[0], err))
		return exitUsage
	}
	switch err := command.Run(parser); {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return exitInterrupted
	case !errors.Is(err, errReported):
		fmt.Fprintln(os.Stderr, dispatch.Sentence(err))
	}
	return exitFailed
}

// flagsFirst moves the flags of `vise call` before the tool's arguments, where kong ends a list at the first flag.
func flagsFirst(args []string) []string {
	if args[0] != "call" || slices.Contains(args, "--") {
		return args
	}
	var flags, rest []string
	for i, arg := range args[1:] {
		if strings.HasPrefix(arg, "--") || args[i] == "--workspace" {
			flags = append(flags, arg)
		} else {
			rest = append(rest, arg)
		}
	}
	return slices.Concat(args[:1], flags, rest)
}

// advice gives the next move after a wrong command line that began with the given word.
func advice(first string, err error) string {
	switch parse, _ := errors.AsType[*kong.ParseError](err); {
	case strings.HasPrefix(first, "-"):
		return "Flags follow the command, as in `vise mcp --workspace DIR`. See `vise --help`."
	case parse == nil || parse.Context.Selected() == nil:
		return "See `vise --help`."
	case first == "call":
		return "A tool's arguments are key=value pairs, as in `vise call read target=main.go`. See `vise call --help`."
	}
	return fmt.Sprintf("See `vise %s --help`.", first)
}

// workspaceFlag is embedded in each command that works on a workspace.
type workspaceFlag struct {
	Workspace string `placeholder:"DIR" help:"The workspace. By default, the root found by walking up from the working directory."`
}

func (f workspaceFlag) site() (daemon.Site, error) { return daemon.Locate(f.Workspace) }

type versionCommand struct{}

func (versionCommand) Run() error {
	fmt.Println("vise", daemon.Version())
	return nil
}
