package cli

import (
	"fmt"
	"strings"

	"github.com/vise-ide/vise/internal/config"
)

type trustCommand struct {
	workspaceFlag
	Revoke bool `help:"Take the trust back."`
}

func (c *trustCommand) Run() error {
	site, err := c.site()
	if err != nil {
		return err
	}
	settings := &config.Service{Home: site.Home, Root: site.Root}
	if c.Revoke {
		if err = settings.Revoke(); err == nil {
			fmt.Printf("The %s in %s is not trusted.\n", config.Name, site.Root)
		}
		return err
	}
	content, err := settings.Trust()
	if err != nil {
		return err
	}
	fmt.Printf("Trusted the %s in %s until it changes. Vise may run the commands that it names:\n", config.Name, site.Root)
	for line := range strings.Lines(content) {
		fmt.Println(" ", visible(strings.TrimSuffix(line, "\n")))
	}
	return nil
}
