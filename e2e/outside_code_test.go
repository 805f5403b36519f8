package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/visetest"
)

// grepLines gives path:line for each line of the matching files that matches a pattern. It is the
// independent truth that answers on outside code are held against.
func grepLines(w *visetest.Workspace, glob, pattern string) []string {
	var found []string
	paths, _ := filepath.Glob(w.Path(glob))
	for _, path := range paths {
		for i, line := range strings.Split(w.Read(path), "\n") {
			if regexp.MustCompile(pattern).MatchString(line) {
				found = append(found, fmt.Sprintf("%s:%d", filepath.ToSlash(path[len(w.Dir)+1:]), i+1))
			}
		}
	}
	slices.Sort(found)
	return found
}

// placesIn gives path:line for each place in some fields of a JSON answer.
func placesIn(t *testing.T, answer string, fields ...string) []string {
	t.Helper()
	var data map[string]json.RawMessage
	if err := json.Unmarshal([]byte(answer), &data); err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, field := range fields {
		var places []text.Place
		if err := json.Unmarshal(data[field], &places); err != nil {
			t.Fatalf("%s in %s: %v", field, answer, err)
		}
		for _, p := range places {
			found = append(found, fmt.Sprintf("%s:%d", p.Path, p.Line))
		}
	}
	slices.Sort(found)
	return found
}

func samePlaces(t *testing.T, what string, got, want []string) {
	t.Helper()
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

// cold gives a first call the time that a back end needs on a busy machine.
const cold = 300

func TestCodeToolsOnCobra(t *testing.T) {
	visetest.Needs(t, "gopls")
	t.Parallel()
	w := visetest.New(t)
	w.CopyCobra()
	c, original := w.Connect("--json"), w.Read("command.go")
	references := visetest.Args{"target": "cobra.Command.Find", "to": "references", "wait": cold}

	callers := grepLines(w, "*.go", `\.Find\(`)
	samePlaces(t, "references", placesIn(t, c.OK("navigate", references), "places"), callers)
	answer := c.OK("edit", visetest.Args{"target": "Command.Find", "old": "Find(args []string)", "new": "Find(args []string, depth int)", "wait": cold})
	samePlaces(t, "broken callers", placesIn(t, answer, "caused"), callers)
	samePlaces(t, "cured callers", placesIn(t, c.OK("changes", visetest.Args{"action": "undo"}), "cured"), callers)
	if w.Read("command.go") != original {
		t.Error("undo did not restore the file")
	}

	const extra = "package doc\n\nimport \"github.com/spf13/cobra\"\n%s\nvar _, _, _ = new(cobra.Command).Find(nil)\n"
	w.Write("doc/extra.go", fmt.Sprintf(extra, ""))
	c.OK("navigate", references, `"path":"doc/extra.go","line":5,`)
	w.Write("doc/extra.go", fmt.Sprintf(extra, "\n"))
	c.OK("navigate", references, `"path":"doc/extra.go","line":6,`)
	if err := os.Remove(w.Path("doc/extra.go")); err != nil {
		t.Fatal(err)
	}
	samePlaces(t, "references after a removal", placesIn(t, c.OK("navigate", references), "places"), callers)

	// A dependency's source can be followed and read, but not written.
	use := grepLines(w, "command.go", `^\s+c\.flags = flag\.NewFlagSet\(`)[0]
	path := strings.Split(placesIn(t, c.OK("navigate", visetest.Args{"target": use + ":20"}), "places")[0], ":")[0]
	c.OK("read", visetest.Args{"target": path + "#NewFlagSet"}, `func NewFlagSet\(name string`)
	c.Fails("edit", visetest.Args{"target": path + "#NewFlagSet", "mode": "delete"}, "Access denied")
}

func TestCodeToolsOnAsyncio(t *testing.T) {
	visetest.Needs(t, "pyright")
	t.Parallel()
	w := visetest.New(t)
	w.CopyPython("asyncio", "asyncio")
	c := w.Connect("--json")
	references := visetest.Args{"target": "asyncio.ensure_future", "to": "callers", "wait": cold}

	// pyright takes the module for Windows to be unreachable, so its call is listed as a maybe.
	callers := grepLines(w, "asyncio/*.py", `(= |\.|\{|\(|\[)ensure_future\(\w`)
	answer := c.OK("navigate", references)
	samePlaces(t, "callers", placesIn(t, answer, "places", "maybe"), callers)
	certain := placesIn(t, answer, "places")
	answer = c.OK("edit", visetest.Args{"target": "ensure_future", "old": "def ensure_future(", "new": "def ensure_future(why, ", "wait": cold})
	samePlaces(t, "broken callers", placesIn(t, answer, "caused"), certain)
	samePlaces(t, "cured callers", placesIn(t, c.OK("changes", visetest.Args{"action": "undo", "wait": cold}), "cured"), certain)

	const extra = "from . import tasks\n%s\ntasks.ensure_future(None)\n"
	w.Write("asyncio/extra.py", fmt.Sprintf(extra, ""))
	samePlaces(t, "callers after an addition", placesIn(t, c.OK("navigate", references), "places"), slices.Sorted(slices.Values(append(certain, "asyncio/extra.py:3"))))
	w.Write("asyncio/extra.py", fmt.Sprintf(extra, "\n"))
	c.OK("navigate", references, `"path":"asyncio/extra.py","line":4,`)
	if err := os.Remove(w.Path("asyncio/extra.py")); err != nil {
		t.Fatal(err)
	}
	samePlaces(t, "callers after a removal", placesIn(t, c.OK("navigate", references), "places", "maybe"), callers)
}
