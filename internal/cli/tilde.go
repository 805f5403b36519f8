package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/vise-ide/vise/internal/home"
)

// expandTilde does what a shell would with a leading ~, since a client's settings pass through none.
func expandTilde(path string) (string, error) {
	rest, ok := strings.CutPrefix(path, "~")
	if !ok || rest != "" && !os.IsPathSeparator(rest[0]) {
		return path, nil
	}
	user, err := home.User()
	if err != nil {
		return "", fmt.Errorf("there is no home folder for %s (%w)", path, err)
	}
	return user + rest, nil
}

// AfterApply is kong's hook, which runs before the command.
func (f *workspaceFlag) AfterApply() (err error) {
	f.Workspace, err = expandTilde(f.Workspace)
	return err
}

// AfterApply expands those of Vise's own variables that name folders, for every command.
func (*commands) AfterApply() error {
	return errors.Join(
		expandVariable("VISE_HOME", []string{os.Getenv("VISE_HOME")}),
		expandVariable("ALLOWED_DIRECTORIES", strings.Split(os.Getenv("ALLOWED_DIRECTORIES"), ",")),
	)
}

func expandVariable(name string, paths []string) (err error) {
	if !strings.Contains(os.Getenv(name), "~") {
		return nil
	}
	for i, path := range paths {
		if paths[i], err = expandTilde(strings.TrimSpace(path)); err != nil {
			return err
		}
	}
	return os.Setenv(name, strings.Join(paths, ","))
}
