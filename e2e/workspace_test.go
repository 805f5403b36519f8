//go:build unix

package e2e

import (
	"os"
	"testing"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/visetest"
)

func TestHomeAndTopAreNeverTakenByDefault(t *testing.T) {
	w := withNote(t)
	w.Write(".git/HEAD", "")
	atHome := w.WithEnv("HOME=" + w.Dir)
	for _, start := range []*visetest.Workspace{atHome, w.In("/")} {
		for _, flags := range [][]string{nil, {"--in-process"}} {
			c := start.Connect(flags...)
			if len(listedTools(t, c)) == 0 {
				t.Error("no tools are listed")
			}
			c.Fails("status", nil, "must add `--workspace DIR`")
		}
	}
	if servers := w.Servers(); len(servers) > 0 {
		t.Errorf("started %+v", servers)
	}
	readNote(atHome.Connect("--workspace", "."))
}

func TestEveryWayToNameAWorkspaceReachesOneServer(t *testing.T) {
	w := withNote(t)
	if err := os.Symlink(w.Dir, w.Path("../alias")); err != nil {
		t.Fatal(err)
	}
	readNote(w.Connect())
	pid := w.ServerPid()
	stripped := w.In("/")
	stripped.Env = caller.Env{"VISE_HOME=" + w.Home}
	readNote(stripped.Connect("--workspace", w.Path("../alias")))
	readNote(stripped.WithEnv("CLAUDE_PROJECT_DIR=" + w.Dir).Connect())
	readNote(w.In("../alias").Connect())
	readNote(w.In("no/marker/above").Connect()) // found by its live server
	if w.ServerPid() != pid {
		t.Error("the server was replaced")
	}
}
