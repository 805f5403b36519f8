package cli

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"

	"github.com/vise-ide/vise/internal/setup"
)

type initCommand struct {
	workspaceFlag
	Client string `arg:"" optional:"" default:"" enum:",claude-code,claude-desktop,codex,cursor,vscode,visual-studio,gemini" help:"claude-code, claude-desktop, codex, cursor, vscode, visual-studio or gemini. By default, each that has settings here or in your home folder."`
	Allow  string `default:"" enum:",run,none" placeholder:"run|none" help:"Whether the client may run and debug programs. Without it, a terminal is asked."`
	Review bool   `help:"Make every change wait for a person."`
	DryRun bool   `help:"Show what would change, and change nothing."`
	Remove bool   `help:"Take out what init has put in."`
}

func (c *initCommand) Run() error {
	site, err := c.site()
	if err != nil {
		return err
	}
	r := setup.Request{Workspace: site.Root, Client: c.Client, Review: c.Review, Remove: c.Remove}
	if _, err := setup.Plan(r); err != nil { // before any question
		return err
	}
	if c.Allow != "" {
		r.Run = new(c.Allow == "run")
	} else if !c.Remove && term.IsTerminal(os.Stdin.Fd()) {
		fmt.Print("Let the agent run and debug programs without asking? [y/N] ")
		answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is no
		r.Run = new(strings.HasPrefix(strings.ToLower(strings.TrimSpace(answer)), "y"))
	}
	steps, err := setup.Plan(r)
	if err != nil {
		return err
	}
	for _, step := range steps {
		if c.DryRun {
			fmt.Printf("%s\n%s", step.Describe(false), step.Diff())
		} else if err := step.Apply(); err != nil {
			return err
		} else {
			fmt.Println(step.Describe(true))
		}
	}
	return nil
}
