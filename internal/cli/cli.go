// Package cli is the command line. It has no logic of its own.
package cli

// Main runs a command and gives its exit code.
func Main([]string) int { return 2 }
