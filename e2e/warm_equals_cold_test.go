package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

var (
	churnRounds = flag.Int("churn.rounds", 8, "rounds of TestAWarmServerAgreesWithAColdOne")
	churnSeed   = flag.Uint64("churn.seed", 1, "its seed")
)

// A churn makes up source files that use one another, and the function fee.
type churn struct {
	server, extension string
	fixed             map[string]string
	names             []string
	source            func(r *rand.Rand, dir, other string) string
}

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

var churns = []churn{
	{
		"gopls", ".go",
		map[string]string{"go.mod": "module a\n\ngo 1.22\n", "fee.go": "package a\n\nfunc Fee(n int) int { return n }\n"},
		[]string{"x", "y", "x_test"},
		func(r *rand.Rand, dir, other string) string {
			return fmt.Sprintf("%spackage %s\n\nimport (\n\t\"a\"\n%s)\n\nvar %s = a.Fee(%s)\n", pick(r, "", "", "", "//go:build never\n\n"), path.Base(dir),
				pick(r, "", "\t_ \"a/"+other+"\"\n"), pick(r, "_", "V"), pick(r, "1", "1", "", "V2"))
		},
	},
	{
		"pyright", ".py",
		map[string]string{"fees.py": "def Fee(n: int) -> int:\n    return n\n"},
		[]string{"x", "y", "__init__"},
		func(r *rand.Rand, _, other string) string {
			return fmt.Sprintf("from fees import Fee\n%s\n%s = Fee(%s)\n",
				pick(r, "", "from "+strings.ReplaceAll(other, "/", ".")+pick(r, "", ".x", ".y")+" import V"), pick(r, "V", "W"), pick(r, "1", "1", ""))
		},
	},
}

// Whatever another program does to the files, a server that has lived through it answers as a new one does.
func TestAWarmServerAgreesWithAColdOne(t *testing.T) {
	for _, c := range churns {
		t.Run(c.server, func(t *testing.T) {
			visetest.Needs(t, c.server)
			t.Parallel()
			w, r := visetest.New(t), rand.New(rand.NewPCG(*churnSeed, 0))
			for name, content := range c.fixed {
				w.Write(name, content)
			}
			warm := w.Connect()
			for round := range *churnRounds {
				var done []string
				for range 1 + r.IntN(4) {
					done = append(done, c.step(r, w))
				}
				tool, args := "diagnostics", visetest.Args{"wait": cold}
				if r.IntN(3) == 0 {
					tool, args["target"], args["to"] = "navigate", "Fee", "references"
				}
				got, _ := warm.Call(tool, args)
				fresh := w.Connect("--in-process")
				want, _ := fresh.Call(tool, args)
				if fresh.Session.Close(); got != want {
					t.Fatalf("round %d, after %q, the warm server says:\n%s\nand a new one:\n%s", round, done, got, want)
				}
			}
		})
	}
}

// step makes one change. One that the disk refuses, such as moving an absent folder, does no harm.
func (c churn) step(r *rand.Rand, w *visetest.Workspace) string {
	// Imports lead only down this list, since which package a cycle is blamed on is chance.
	dirs := []string{"p", "q", "q/p", "r"}
	at := r.IntN(len(dirs) - 1)
	dir, other := dirs[at], pick(r, dirs[at+1:]...)
	file := dir + "/" + pick(r, c.names...) + c.extension
	switch r.IntN(8) {
	case 0:
		_ = os.Remove(w.Path(file))
		return "remove " + file
	case 1:
		_ = os.RemoveAll(w.Path(other))
		return "remove " + other
	case 2:
		w.Write("r/x"+c.extension, c.source(r, "r", "absent"))
		return "write r/x"
	case 3:
		_ = os.RemoveAll(w.Path("s"))
		_ = os.Rename(w.Path(dir), w.Path("s"))
		return "move " + dir
	}
	w.Write(file, c.source(r, dir, other))
	return "write " + file
}
