package cli

import (
	"os"

	"github.com/vise-ide/vise/internal/render"
)

type renderCommand struct{}

func (renderCommand) Run() error { return render.Serve(os.Stdin, os.Stdout) }
