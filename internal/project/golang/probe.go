package golang

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
)

// withProbe gives the flags and targets with which the request's GoProbe is compiled into the
// package in dir. The file exists only in an overlay, so the workspace is not touched.
func withProbe(dir string, isTest bool, r project.LaunchRequest, targets []string) (flags, _ []string, _ error) {
	// Files are initialised in the order of their names.
	name, pkg := "0vise_probe.go", "main"
	if isTest {
		own, _ := functions(files.Text(testFilesIn(dir)[0]))
		name, pkg = "0vise_probe_test.go", own
	}
	if filepath.IsAbs(targets[0]) {
		targets = append(slices.Clone(targets), filepath.Join(dir, name))
	} else if targets[0] != "." {
		return nil, nil, errors.New(targets[0] + " is a dependency, and Go lets nothing be added to one. Build it, and give the executable")
	}
	probe, overlay := filepath.Join(r.Scratch, "probe.go"), filepath.Join(r.Scratch, "overlay.json")
	replaced, _ := json.Marshal(map[string]any{"Replace": map[string]string{filepath.Join(dir, name): probe}})
	// A later -ldflags replaces an earlier one, so the user's own is repeated.
	linker := "-ldflags=-checklinkname=0"
	for _, arg := range r.BuildArgs {
		if own, ok := strings.CutPrefix(arg, "-ldflags="); ok {
			linker = "-ldflags=-checklinkname=0 " + own
		}
	}
	return []string{"-overlay=" + overlay, linker}, targets,
		errors.Join(os.WriteFile(probe, []byte("package "+pkg+"\n"+r.GoProbe), 0o600), os.WriteFile(overlay, replaced, 0o600))
}
