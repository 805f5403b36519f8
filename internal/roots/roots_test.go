package roots

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/caller"
)

func TestWhatEachKindOfAccessAdmits(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	at := func(name string) string { return filepath.Join(top, name) }
	for _, dir := range []string{"ws/sub", "ws/.state", "ws-other", "extra", "lib/deep"} {
		err = errors.Join(err, os.MkdirAll(at(dir), 0o755))
	}
	for link, target := range map[string]string{"ws/out": "../ws-other", "ws/in": "sub", "ws/dangling": "../ws-other/new", "ws/deep": "../lib/deep", "ws/loop": "loop"} {
		err = errors.Join(err, os.Symlink(target, at(link)))
	}
	if err != nil {
		t.Fatal(err)
	}
	r := &Roots{Workspace: at("ws"), Private: at("ws/.state"), Libraries: func(context.Context) []string { return []string{at("lib")} }}
	ctx := caller.With(t.Context(), caller.Caller{Roots: []string{"../extra/"}})

	const denied = "Access denied"
	for name, want := range map[string]struct{ read, write string }{
		"a":                   {"a", "a"},
		`sub\new\a`:           {"sub/new/a", "sub/new/a"},
		at("ws/in/a"):         {"sub/a", "sub/a"},
		"../ws/a":             {"a", "a"},
		"../extra/a":          {at("extra/a"), at("extra/a")},
		"../lib/a":            {at("lib/a"), denied},
		"deep/../a":           {at("lib/a"), denied},
		"../ws-other/a":       {denied, denied},
		"out/a":               {denied, denied},
		"absent/../out/a":     {denied, denied},
		"absent/../out/new/a": {denied, denied},
		"dangling":            {denied, denied},
		".state/token":        {denied, denied},
		".git/hooks/x":        {".git/hooks/x", denied},
		"sub/.MCP.json":       {"sub/.MCP.json", denied},
		"loop":                {"links", "links"},
	} {
		check := func(access, want string, path Path, err error) {
			if err == nil && path.Shown != filepath.ToSlash(want) || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%s %s: got %q, %v; want %s", access, name, path.Shown, err, want)
			}
		}
		path, err := r.Read(ctx, name)
		check("read", want.read, path, err)
		path, err = r.Write(ctx, name)
		check("write", want.write, path, err)
	}
}
