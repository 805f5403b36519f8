//go:build linux

package e2e

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/vise-ide/vise/internal/visetest"
)

// A limit on the size of files makes a write stop part way, as a full disk does, and needs no mount.
func TestAFullDiskLeavesTheFilesAsTheyWere(t *testing.T) {
	t.Parallel()
	w := visetest.New(t)
	w.Write("a.txt", "small\n")
	w.Write("b.txt", "small\n")
	c, before := w.Connect(), w.Snapshot()
	c.OK("status", nil)
	edits := visetest.Args{"edits": []visetest.Args{{"target": "a.txt", "new": "fits"}, {"target": "b.txt", "new": strings.Repeat("large\n", 1<<18)}}}
	must(t, unix.Prlimit(w.ServerPid(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1 << 20, Max: unix.RLIM_INFINITY}, nil))
	if c.Fails("edit", edits, `file too large`); !maps.Equal(w.Snapshot(), before) {
		t.Errorf("the files are now %.100q", w.Snapshot())
	}
	must(t, unix.Prlimit(w.ServerPid(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}, nil))
	c.OK("edit", edits, `^Applied`)
}

func TestTwoClientsEditingOneFileLoseNothing(t *testing.T) {
	t.Parallel()
	w := visetest.New(t)
	w.Write("a.txt", "end\n")
	var clients sync.WaitGroup
	for _, name := range []string{"one", "two"} {
		c := w.Connect()
		clients.Go(func() {
			for i := range 25 {
				if answer, failed := c.Call("edit", slow(visetest.Args{"target": "a.txt", "old": "end", "new": fmt.Sprintf("%s %d\nend", name, i)})); failed {
					t.Error(answer)
				}
			}
		})
	}
	if clients.Wait(); strings.Count(w.Read("a.txt"), "\n") != 51 {
		t.Error(w.Read("a.txt"))
	}
}
