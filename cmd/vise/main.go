// Vise is a headless IDE for coding agents.
package main

import (
	"os"

	"github.com/vise-ide/vise/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
