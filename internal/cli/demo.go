package cli

import (
	"context"
	"os"

	"github.com/vise-ide/vise/internal/demo"
)

type demoCommand struct{}

func (demoCommand) Run(ctx context.Context) error { return demo.Play(ctx, os.Stdout) }
