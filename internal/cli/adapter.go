package cli

import (
	"context"
	"os"

	"github.com/vise-ide/vise/internal/nodedebug"
)

type adapterCommand struct {
	Name string `arg:"" enum:"node"`
}

func (adapterCommand) Run(ctx context.Context) error {
	nodedebug.Serve(ctx, os.Stdin, os.Stdout)
	return nil
}
