package cli

import (
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/manual"
	"github.com/vise-ide/vise/internal/tools"
)

type toolsCommand struct {
	Tool string `arg:"" optional:"" help:"The tool whose arguments to show."`
}

func (c *toolsCommand) Run() error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if c.Tool == "" {
		fmt.Fprintln(table, "TOOL\tGROUP\tEFFECT\tDOES")
		for _, t := range tools.All {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", t.Name, t.Group, t.Effect, t.Doc)
		}
		return table.Flush()
	}
	tool, err := dispatch.Find(tools.All, c.Tool)
	if err != nil {
		return err
	}
	describe(table, tool)
	return table.Flush()
}

func describe(w io.Writer, tool *dispatch.Tool) {
	fmt.Fprintf(w, "%s (group %s, effect %s)\n%s\n\n", tool.Name, tool.Group, tool.Effect, tool.Doc)
	for _, a := range manual.Arguments(tool) {
		fmt.Fprintf(w, "  %s\t%s\t%s\n", a.Name, a.Type, a.Meaning)
	}
	fmt.Fprintln(w, "\nEvery tool accepts wait (seconds) and budget (bytes).")
}
