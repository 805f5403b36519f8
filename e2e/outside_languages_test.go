package e2e

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

func nodeModules(t *testing.T) string {
	modules := os.Getenv("VISE_TEST_NODE_MODULES")
	if modules == "" {
		visetest.Unavailable(t, errors.New("VISE_TEST_NODE_MODULES is not set; scripts/test sets it"))
	}
	return modules
}

// The scenario of TestEveryLanguage, by name, on code that is held against grep.
func TestRefactoringOutsideCode(t *testing.T) {
	for _, o := range []struct {
		name, server     string
		copy             func(*testing.T, *visetest.Workspace)
		symbol, opening  string
		more             string // a parameter that no caller gives
		globs            []string
		uses             string // matches each line that refers to the symbol
		base, implements string
	}{
		{
			"net/http", "gopls", copyHTTP, "readRequest", "func readRequest(", "why int, ", []string{"net/http/*.go"}, `[=n] readRequest\(`,
			"RoundTripper", "Transport",
		},
		{
			"asyncio", "pyright", func(_ *testing.T, w *visetest.Workspace) { w.CopyPython("asyncio", "asyncio") },
			"_set_task_name", "def _set_task_name(", "why, ", []string{"asyncio/*.py"}, `^\s+(tasks\.)?_set_task_name\(`, "AbstractEventLoop", "BaseEventLoop",
		},
		{
			"rxjs", "tsc", func(t *testing.T, w *visetest.Workspace) {
				w.Copy(filepath.Join(nodeModules(t), "rxjs", "src", "internal"), "src/internal")
				w.Write("tsconfig.json", `{"compilerOptions": {"strict": true, "target": "es2022", "module": "preserve", "noEmit": true}}`)
			},
			"arrRemove", "function arrRemove<T>(", "why: 1, ", []string{"src/internal/*.ts", "src/internal/*/*.ts"}, `\barrRemove(\(| \})`, "SubscriptionLike", "class Subscription ",
		},
	} {
		t.Run(o.name, func(t *testing.T) {
			visetest.Needs(t, o.server)
			t.Parallel()
			w := visetest.New(t)
			o.copy(t, w)
			grep := func(pattern string) (lines []string) {
				for _, glob := range o.globs {
					lines = append(lines, grepLines(w, glob, pattern)...)
				}
				return slices.Sorted(slices.Values(lines))
			}
			c, before, uses := w.Connect("--json"), w.Snapshot(), grep(o.uses)
			imports := grep(`^import `) // TypeScript takes these for declarations
			calls := slices.DeleteFunc(slices.Clone(uses), func(at string) bool { return slices.Contains(imports, at) })
			c.OK("read", slow(visetest.Args{"target": o.symbol, "kind": "function"}), q(strings.ReplaceAll(o.opening, "<T>(", "")))
			samePlaces(t, "references", placesIn(t, c.OK("navigate", slow(visetest.Args{"target": o.symbol, "to": "references", "budget": 100000})), "places"), calls)
			c.OK("navigate", slow(visetest.Args{"target": o.base, "to": "implementations", "budget": 100000}), o.implements)

			c.OK("refactor", slow(visetest.Args{"action": "rename", "target": o.symbol, "new_name": "renamed", "budget": 100000}), `"caused":\[\]`)
			samePlaces(t, "renamed uses", grep(strings.ReplaceAll(o.uses, o.symbol, "renamed")), uses)
			c.OK("changes", slow(visetest.Args{"action": "undo"}))

			answer := c.OK("edit", slow(visetest.Args{"target": o.symbol, "old": o.opening, "new": o.opening + o.more, "budget": 100000}))
			samePlaces(t, "broken callers", slices.Compact(placesIn(t, answer, "caused")), calls)
			if c.OK("changes", slow(visetest.Args{"action": "undo"})); !maps.Equal(w.Snapshot(), before) {
				t.Error("undo did not restore every byte")
			}
		})
	}
}

// copyHTTP makes a module of net/http, less its tests. Its imports of internal packages are then errors.
func copyHTTP(t *testing.T, w *visetest.Workspace) {
	listing, err := exec.Command("go", "list", "-f", "{{.Dir}}", "net/http").Output()
	must(t, err)
	w.Write("go.mod", "module std.copy\n\ngo 1.26\n")
	sources, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(listing)), "*.go"))
	for _, path := range sources {
		if !strings.HasSuffix(path, "_test.go") {
			w.Write("net/http/"+filepath.Base(path), w.Read(path))
		}
	}
}
