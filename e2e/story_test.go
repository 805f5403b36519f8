package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/vise-ide/vise/examples"
	"github.com/vise-ide/vise/internal/visetest"
)

func TestFindProveFixAndVerify(t *testing.T) {
	for _, story := range []struct {
		language, needs, test, function, failure, old, fixed string
	}{
		{"go", "gopls dlv", "TestScore", "Score", `(?s)score_test.go:7.*Score = 61, want 25`, "combo++", "combo++\n\t\t} else {\n\t\t\tcombo = 0"},
		{"python", "pyright debugpy pytest", "test_score", "score", `(?s)test_score.py:5.*61 == 25`, "combo += 1", "combo += 1\n        else:\n            combo = 0"},
	} {
		t.Run(story.language, func(t *testing.T) {
			t.Parallel()
			visetest.Needs(t, strings.Fields(story.needs)...)
			w := visetest.New(t)
			if err := examples.WriteScoring(story.language, w.Dir); err != nil {
				t.Fatal(err)
			}
			before := namesIn(t, w.Dir)
			c := w.Connect("--allow", "run")
			c.OK("test", visetest.Args{"wait": 300}, "1 failed", story.failure)

			trace := c.OK("debug_trace", visetest.Args{"test": story.test, "target": story.function, "wait": 300})
			var combos, totals []string
			for _, round := range regexp.MustCompile(`points=.*combo=(\d+).*total=(\d+)`).FindAllStringSubmatch(trace, -1) {
				combos, totals = append(combos, round[1]), append(totals, round[2])
			}
			if strings.Join(combos, " ") != "1 2 2 3 4 4 5" || strings.Join(totals, " ") != "5 11 11 23 31 31 61" {
				t.Errorf("combo was %v and total %v in:\n%s", combos, totals, trace)
			}

			c.OK("edit", visetest.Args{"target": story.function, "old": story.old, "new": story.fixed, "wait": 300}, "^Applied edit 1", "\\b0 new errors")
			c.OK("test", visetest.Args{"wait": 300}, "1 passed")
			if after := namesIn(t, w.Dir); after != before {
				t.Errorf("the workspace had %s, and now has %s", before, after)
			}
		})
	}
}

func namesIn(t *testing.T, dir string) string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil && !os.IsNotExist(err) {
		t.Fatal(err)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func TestDemoPlaysTheStoryAndLeavesNothing(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "gopls", "dlv")
	temporary := t.TempDir()
	w := visetest.New(t).WithEnv("TMPDIR=" + temporary)
	out, code := w.Run("demo")
	if code != 0 {
		t.Fatalf("exit code %d:\n%s", code, out)
	}
	visetest.Match(t, out, `(?s)^> test .*1 failed.*^> debug_trace .*total=61.*^> edit .*^Applied.*^> test .*1 passed.*^Found, proved`)
	if left := namesIn(t, temporary) + namesIn(t, w.Dir) + namesIn(t, filepath.Join(w.Home, "workspaces")); left != "" || len(w.Servers()) > 0 {
		t.Errorf("left behind: %s %v", left, w.Servers())
	}
}
