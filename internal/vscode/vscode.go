// Package vscode reads the files in a workspace's .vscode folder, and expands their variables.
package vscode

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/jsonc"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// Platform is the key under which an entry has its settings for this system.
var Platform = map[string]string{"linux": "linux", "darwin": "osx", "windows": "windows"}[runtime.GOOS]

// Read decodes a file of the folder, such as "tasks.json", which may have comments and trailing
// commas. Where there is no such file, or only an empty one, into stays as it is.
func Read(workspace, name string, into any) error {
	shown := ".vscode/" + name
	f, err := files.Load(roots.Path{Abs: filepath.Join(workspace, shown), Shown: shown})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil || strings.TrimSpace(f.Text) == "":
		return err
	case len(f.Text) > limits.SettingsSize:
		return fmt.Errorf("%s is larger than the limit of %d MB", shown, limits.SettingsSize>>20)
	}
	err = jsonc.Decode(f.WithLF().Text, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s: %s cannot be a JSON %s", shown, wrong.Field, wrong.Value)
	} else if err != nil {
		return fmt.Errorf("%s is not valid JSON: %w", shown, err)
	}
	return nil
}

// Variables expands the ${…} in the strings of an entry.
type Variables struct {
	Workspace string
	Env       caller.Env
	// Err says what could not be expanded, in any of the strings so far.
	Err error
}

var variable = text.NewPattern(`\$\{[^{}]*\}`)

// needsEditor matches the variables whose value only an editor or a person has.
var needsEditor = text.NewPattern(`^((input|command|config|extensionInstallFolder|workspaceFolder):.*|(file|relativeFile)\w*|lineNumber|columnNumber|selectedText|execPath|defaultBuildTask)$`)

// Expand gives s with its variables filled in. As in the editor, a name that is not one of its own
// stays, for a shell to expand.
func (v *Variables) Expand(s string) string {
	return variable().ReplaceAllStringFunc(s, func(match string) string {
		name := match[len("${") : len(match)-len("}")]
		if key, ok := strings.CutPrefix(name, "env:"); ok {
			return v.Env.Get(key)
		}
		switch name {
		case "workspaceFolder", "workspaceRoot", "cwd", "workspaceFolder:" + filepath.Base(v.Workspace):
			return v.Workspace
		case "workspaceFolderBasename", "workspaceRootFolderName":
			return filepath.Base(v.Workspace)
		case "pathSeparator", "/":
			return string(filepath.Separator)
		case "userHome":
			dir, err := home.User()
			v.Err = errors.Join(v.Err, err)
			return dir
		}
		if needsEditor().MatchString(name) && v.Err == nil {
			v.Err = fmt.Errorf("it uses %s, which has a value only in an editor", match)
		}
		return match
	})
}
