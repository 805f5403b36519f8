//go:build unix && !linux

package proc

import (
	"os"
	"syscall"
)

func selfPath() (string, error) { return os.Executable() }

// macOS has no way to adopt orphans, so there a descendant that leaves the child's group survives.
const adopts = false

func adoptOrphans() {}
func killOrphans()  {}

func childAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
