package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui/chromium"
	"github.com/vise-ide/vise/internal/ui/firefox"
	"github.com/vise-ide/vise/internal/workspace"
)

type doctorCommand struct {
	workspaceFlag
	Install   bool     `help:"Install the missing back ends, at pinned versions, under VISE_HOME."`
	Languages []string `arg:"" optional:"" help:"The languages to check. By default, those that the workspace has."`
}

func (c *doctorCommand) Run(ctx context.Context) error {
	install := append([]string{"vise doctor --install"}, c.Languages...)
	if c.Workspace != "" {
		install = append(install, `--workspace "`+c.Workspace+`"`)
	}
	site, err := c.site()
	if err != nil && c.Workspace == "" && len(c.Languages) > 0 { // named languages need no workspace
		if c.Workspace, err = os.MkdirTemp("", "vise-doctor"); err == nil {
			defer os.Remove(c.Workspace)
			site, err = c.site()
		}
	}
	if err != nil {
		return err
	}
	ws := workspace.Open(site.Root, site.Home)
	defer ws.Close()
	ctx = caller.WithProgress(caller.With(ctx, caller.Local("doctor")), func(doing string) { fmt.Fprintln(os.Stderr, "vise:", doing) })
	all, err := ws.Projects.Needs(ctx, c.Languages, c.Install)
	switch {
	case len(all) == 0 && err == nil:
		fmt.Printf("%s has no code in a language that Vise knows. To check one anyway, name it: vise doctor go\n", site.Root)
		printBrowsers(ctx, ws)
		return nil
	case len(all) == 0 || ctx.Err() != nil:
		return errors.Join(err, ctx.Err())
	}
	missing, installable := printNeeds(site.Root, all)
	printBrowsers(ctx, ws)
	switch {
	case err != nil:
		return err
	case len(missing) == 0:
		fmt.Println("Nothing that is needed is missing.")
		return nil
	case installable:
		fmt.Printf("Missing: %s. To install the back ends, run: %s\n", strings.Join(missing, ", "), strings.Join(install, " "))
	default:
		fmt.Printf("Missing: %s.\n", strings.Join(missing, ", "))
	}
	return errReported
}

// printBrowsers fails nothing, since only pages and previews need one.
func printBrowsers(ctx context.Context, ws *workspace.Workspace) {
	var paths []string
	for _, name := range slices.Concat(chromium.Engine.Programs, firefox.Engine.Programs) {
		if found, err := ws.Backends.Find(ctx, name, ws.Roots.Workspace); err == nil {
			paths = append(paths, found.Path)
		}
	}
	fmt.Println("Browsers:", cmp.Or(strings.Join(paths, ", "), "none. Pages and previews need Chromium, Chrome, Edge or Firefox"))
}

func printNeeds(root string, all []project.Needs) (missing []string, installable bool) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "Workspace", root)
	for _, needs := range all {
		fmt.Fprintf(table, "%s (%s)\n", needs.Language.Title, text.Some(needs.Projects, 5))
		for _, need := range needs.Programs {
			absent, _ := errors.AsType[*backend.MissingError](need.Err)
			switch {
			case need.Err != nil && need.Optional != "":
				fmt.Fprintf(table, "  %s\toptional, for %s: %v\n", need.Name, need.Optional, need.Err)
				continue
			case absent != nil && absent.Installable && absent.Unfit == nil:
				fmt.Fprintf(table, "  %s\tMISSING\n", need.Name)
			case need.Err != nil:
				fmt.Fprintf(table, "  %s\tMISSING: %v\n", need.Name, need.Err)
			case need.Version != "":
				fmt.Fprintf(table, "  %s\t%s (pinned, %s)\n", need.Name, need.Path, need.Version)
			default:
				fmt.Fprintf(table, "  %s\t%s\n", need.Name, need.Path)
			}
			if installable = installable || absent != nil && absent.Installable; need.Err != nil && !slices.Contains(missing, need.Name) {
				missing = append(missing, need.Name)
			}
		}
	}
	return missing, installable
}
