package code

import (
	"cmp"
	"context"
	"go/build"
	"go/build/constraint"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/roots"
)

// excluded says why a source file is no part of its project's build, or "" if it is. A server says
// nothing about such a file, which must not pass for "no errors" or "no references".
func (p project) excluded(ctx context.Context, path string) string {
	if p.lang.IsOutside(p.dir, path) {
		return "the build skips its folder"
	}
	if rule := constraintRules[p.lang.Constraints]; rule != nil && p.lang.IsSource(path) {
		return rule(caller.From(ctx).Env, path)
	}
	return ""
}

// constraintRules holds the rules that a language's row can name.
var constraintRules = map[string]func(caller.Env, string) string{"go": goConstraint}

func goConstraint(env caller.Env, path string) string {
	target := build.Default
	target.GOOS, target.GOARCH = cmp.Or(env.Get("GOOS"), runtime.GOOS), cmp.Or(env.Get("GOARCH"), runtime.GOARCH)
	target.CgoEnabled = env.Get("CGO_ENABLED") != "0"
	for flag := range strings.FieldsSeq(env.Get("GOFLAGS")) {
		if tags, ok := strings.CutPrefix(strings.TrimLeft(flag, "-"), "tags="); ok {
			target.BuildTags = strings.Split(tags, ",")
		}
	}
	// A file whose header cannot be parsed is left to the server, which will say what is wrong.
	if included, err := target.MatchFile(filepath.Split(path)); included || err != nil {
		return ""
	}
	if f, err := files.Load(roots.Path{Abs: path}); err == nil {
		for line := range strings.Lines(f.Text) {
			if line = strings.TrimSpace(line); constraint.IsGoBuild(line) {
				return line
			}
		}
	}
	return "left out by its name"
}
