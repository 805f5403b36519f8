// Package home says where Vise keeps its own files. Nothing is kept in the user's repository.
package home

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
)

// Dir is the absolute path of Vise's own folder.
type Dir string

// Locate gives $VISE_HOME, or the platform's place for a program's data. It ignores the XDG
// variables: some clients strip them, and must still reach the same server as a terminal does.
func Locate() (Dir, error) {
	if dir := os.Getenv("VISE_HOME"); dir != "" {
		abs, err := filepath.Abs(dir)
		return Dir(abs), err
	}
	base, err := User()
	if err != nil {
		return "", fmt.Errorf("there is no home folder (%w); set VISE_HOME", err)
	}
	switch runtime.GOOS {
	case "darwin":
		return Dir(filepath.Join(base, "Library", "Application Support", "vise")), nil
	case "windows":
		return Dir(filepath.Join(base, "AppData", "Local", "vise")), nil
	}
	return Dir(filepath.Join(base, ".local", "share", "vise")), nil
}

// User gives the user's home folder, also where a client has stripped HOME.
func User() (string, error) {
	if dir, err := os.UserHomeDir(); err == nil {
		return dir, nil
	}
	u, err := user.Current()
	if err != nil {
		return "", err
	}
	return u.HomeDir, nil
}

// Backends is the folder of installed back ends.
func (d Dir) Backends() string { return filepath.Join(string(d), "backends") }

// Run is the folder of the servers' sockets, locks and records.
func (d Dir) Run() string { return filepath.Join(string(d), "run") }

// Workspace is the folder of one workspace's log, history and scratch files.
func (d Dir) Workspace(root string) string {
	return filepath.Join(string(d), "workspaces", Key(root))
}

// Key is a short file name that stands for a workspace root.
func Key(root string) string {
	sum := sha256.Sum256([]byte(root))
	return hex.EncodeToString(sum[:8])
}
