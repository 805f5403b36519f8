package e2e

import (
	"encoding/json"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/visetest"
)

// The scripts that Vise carries are checked by pyright, against the pytest and debugpy that they will meet.
func TestShippedPythonTypeChecks(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "pyright", "pytest", "debugpy")
	w := visetest.New(t)
	finder := &backend.Finder{Home: home.Dir(w.Home), Workspace: w.Dir}
	library := func(name string) string {
		found, err := finder.Find(caller.With(t.Context(), caller.Caller{Env: w.Env}), name, w.Dir)
		if err != nil {
			t.Fatal(err)
		}
		return found.Library
	}
	err := filepath.WalkDir(filepath.Join(visetest.Repository(), "internal"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "testdata" {
			return fs.SkipDir
		}
		if filepath.Ext(path) == ".py" {
			w.Write(strings.TrimPrefix(path, filepath.Clean(visetest.Repository())+string(filepath.Separator)), w.Read(path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	settings, _ := json.Marshal(map[string]any{
		"typeCheckingMode": "standard", "reportMissingParameterType": "error",
		"reportMissingModuleSource": "none", // gdb's module exists only inside gdb; pyright has its stubs
		"extraPaths":                []string{library("pytest"), library("debugpy")},
	})
	w.Write("pyrightconfig.json", string(settings))

	// One planted fault shows that the check runs, and with these settings.
	w.Write("planted.py", "def untyped(value):\n    return value\n")
	c, all := w.Connect(), visetest.Args{"severity": "warning", "wait": 300}
	c.OK("diagnostics", all, `planted.py:1:13`)
	w.Write("planted.py", "")
	c.OK("diagnostics", all, `^No errors.* in \d+ files`)
}
