package code

import (
	"cmp"
	"context"
	"go/build"
	"go/build/constraint"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/roots"
)

type goRules struct{}

const (
	importsC    = `(?m)^\s*(import\s+)?"C"\s*$`
	embedLine   = `(?m)^\s*//go:embed\s(.*)`
	embedTarget = `"[^"]*"|\x60[^\x60]*\x60|\S+`
)

var cgoExtensions = []string{".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".m"}

func (goRules) excludes(settings caller.Env, file string) string {
	target := build.Default
	target.GOOS, target.GOARCH = cmp.Or(settings.Get("GOOS"), runtime.GOOS), cmp.Or(settings.Get("GOARCH"), runtime.GOARCH)
	target.CgoEnabled = settings.Get("CGO_ENABLED") != "0"
	for flag := range strings.FieldsSeq(settings.Get("GOFLAGS")) {
		if tags, ok := strings.CutPrefix(strings.TrimLeft(flag, "-"), "tags="); ok {
			target.BuildTags = strings.Split(tags, ",")
		}
	}
	// A file whose header cannot be parsed is left to the server, which will say what is wrong.
	included, err := target.MatchFile(filepath.Split(file))
	if err != nil || included && target.CgoEnabled {
		return ""
	}
	source := files.Text(file)
	if included {
		if compiled(importsC).MatchString(source) {
			return "cgo is off"
		}
		return ""
	}
	for line := range strings.Lines(source) {
		if line = strings.TrimSpace(line); constraint.IsGoBuild(line) {
			return line
		}
	}
	return "left out by its name"
}

// affected covers what only `go list` reads: the vendor list, cgo's files, and which embedded files exist.
func (goRules) affected(ctx context.Context, s *Service, p project, changes []files.Change) bool {
	cgoDirs := map[string]bool{}
	var cameOrWent []string
	for _, c := range changes {
		if filepath.Base(c.Path) == "modules.txt" {
			return true
		}
		if slices.Contains(cgoExtensions, filepath.Ext(c.Path)) {
			cgoDirs[filepath.Dir(c.Path)] = true
		}
		if c.Kind != files.Changed && !strings.HasPrefix(filepath.Base(c.Path), ".") {
			cameOrWent = append(cameOrWent, c.Path)
		}
	}
	for dir := range cgoDirs {
		if slices.ContainsFunc(files.Below(s.tree.Matching(p.lang.Sources...), dir), func(file string) bool {
			return filepath.Dir(file) == dir && compiled(importsC).MatchString(files.Text(file))
		}) {
			return true
		}
	}
	if len(cameOrWent) == 0 {
		return false
	}
	holders, _, err := s.mentions.find(ctx, "embed")
	return err != nil || slices.ContainsFunc(holders, func(file string) bool { return embedsAny(file, cameOrWent) })
}

// embedsAny reports whether a Go file embeds one of the paths, or a folder above it.
func embedsAny(file string, paths []string) bool {
	for _, line := range compiled(embedLine).FindAllStringSubmatch(files.Text(file), -1) {
		for _, pattern := range compiled(embedTarget).FindAllString(line[1], -1) {
			pattern = strings.TrimPrefix(strings.Trim(pattern, "\"`"), "all:")
			for _, changed := range paths {
				rel, below := roots.Rel(filepath.Dir(file), changed)
				for rel = filepath.ToSlash(rel); below && rel != "."; rel = path.Dir(rel) {
					if ok, _ := path.Match(pattern, rel); ok {
						return true
					}
				}
			}
		}
	}
	return false
}
