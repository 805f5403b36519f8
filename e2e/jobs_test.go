package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/vise-ide/vise/internal/visetest"
)

// gatedTests makes a workspace whose one test starts a child, and goes on only as the files "one"
// and "two" appear.
func gatedTests(t *testing.T) *visetest.Workspace {
	w := visetest.New(t)
	w.Write("go.mod", "module gate\n")
	w.Write("gate_test.go", `package gate
import ("fmt"; "os"; "os/exec"; "testing"; "time")
func TestGate(t *testing.T) {
	if len(os.Args) == 2 { time.Sleep(time.Hour) }
	exec.Command(os.Args[0], "grandchild").Start()
	for _, gate := range []string{"one", "two"} {
		fmt.Println("before", gate)
		for _, err := os.Stat(gate); err != nil; _, err = os.Stat(gate) { time.Sleep(5 * time.Millisecond) }
	}
}`)
	return w
}

// callAndCancel starts a call, and gives the function that cancels it.
func callAndCancel(t *testing.T, c *visetest.Client, tool string, args visetest.Args) func() {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = c.Session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	}()
	return func() { cancel(); <-done }
}

func TestRunOutlastsItsWait(t *testing.T) {
	t.Parallel()
	w := gatedTests(t)
	a, b := w.Connect(), w.Connect("--read-only")
	a.OK("test", visetest.Args{"wait": 0}, `^Still running as job 1`)
	a.OK("output", visetest.Args{"until": "^before one$", "wait": 300}, `is still running; until matched`, `^before one$`)
	a.OK("output", visetest.Args{"wait": 0}, `no new output`)

	// Each client has its own idea of what is new.
	w.Write("one", "")
	if got := a.OK("output", visetest.Args{"until": "two"}, `^before two$`); strings.Contains(got, "before one") {
		t.Errorf("old output came again:\n%s", got)
	}
	b.OK("output", visetest.Args{"wait": 0}, `^before one\nbefore two$`)
	b.Fails("control", visetest.Args{"action": "stop"}, `read-only`)

	// A cancelled wait leaves the job alone.
	waiting := make(chan struct{}, 100)
	c := w.ConnectWith(visetest.Options{Client: &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { waiting <- struct{}{} },
	}})
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-waiting; cancel() }()
	params := &mcp.CallToolParams{Name: "output", Arguments: visetest.Args{}}
	params.SetProgressToken("wait")
	if _, err := c.Session.CallTool(ctx, params); err == nil {
		t.Fatal("output did not wait for the job")
	}
	c.OK("output", visetest.Args{"wait": 0}, `is still running`, `^before one$`)
	w.Write("two", "")
	c.OK("output", nil, `^Tests OK: 1 passed`)
}

func TestStoppedRunLeavesNoProcess(t *testing.T) {
	t.Parallel()
	w := gatedTests(t)
	c := w.Connect() // without the run permission
	c.OK("test", visetest.Args{"wait": 0})
	c.OK("output", visetest.Args{"until": "before one", "wait": 300})
	tree := visetest.Descendants(t, w.ServerPid())
	visetest.Descendant(t, w.ServerPid(), "grandchild")
	c.OK("control", visetest.Args{"action": "stop"}, `^Stopped job 1 \(test\)`, `^Tests STOPPED`, `running when it ended: TestGate$`)
	visetest.AwaitGone(t, tree...)

	cancel := callAndCancel(t, c, "test", visetest.Args{"wait": 300})
	visetest.Descendant(t, w.ServerPid(), "grandchild")
	tree = visetest.Descendants(t, w.ServerPid())
	cancel()
	visetest.AwaitGone(t, tree...)
	c.OK("output", visetest.Args{"id": "job 2"}, `^Tests STOPPED`)
}

func TestLargeRunsStaySmall(t *testing.T) {
	t.Parallel()
	w := visetest.New(t)
	w.Write("go.mod", "module many\ngo 1.22\n")
	w.Write("many_test.go", `package many
import ("fmt"; "strings"; "testing")
func TestMany(t *testing.T) {
	for i := range 1000 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			if t.Log("checking"); i == 617 {
				t.Errorf("got %d, want 0", i)
			}
		})
	}
}
func TestFlood(t *testing.T) {
	line := strings.Repeat("x", 999)
	for i := range 100_000 {
		if fmt.Println(line); i == 50_000 {
			t.Error("in the middle")
		}
	}
}`)
	c := w.Connect()
	// No token is shorter than a byte.
	if got := c.OK("test", visetest.Args{"filter": "Many", "wait": 300}, `1 failed, 999 passed`, `got 617`); len(got) >= 200 {
		t.Errorf("the answer has %d bytes:\n%s", len(got), got)
	}

	resident := func() int64 {
		info, err := (&process.Process{Pid: int32(w.ServerPid())}).MemoryInfo()
		if err != nil {
			t.Fatal(err)
		}
		return int64(info.RSS)
	}
	before := resident()
	c.OK("test", visetest.Args{"filter": "Flood", "wait": 300}, `^  in the middle$`)
	if grown := resident() - before; grown > 64<<20 {
		t.Errorf("100 MB of output grew the server by %d MB", grown>>20)
	}
	c.OK("output", visetest.Args{"from": 0}, `^\[\d+ earlier bytes are no longer kept\]$`)
}

func TestPythonNeverRunsStaleBytecode(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "pytest")
	w := visetest.New(t)
	w.Write("test_fee.py", "from fee import fee\ndef test_fee(): assert fee == 1\n")
	c := w.Connect()
	// Both versions have one size and one second, which is all that Python compares. That second
	// has yet to pass, however slow the machine.
	second := time.Now().Add(time.Hour)
	for fee, want := range []string{`^Tests FAILED`, `^Tests OK`} {
		w.Write("fee.py", fmt.Sprintln("fee =", fee))
		if err := os.Chtimes(w.Path("fee.py"), second, second); err != nil {
			t.Fatal(err)
		}
		c.OK("test", visetest.Args{"wait": 300}, want)
	}
	if left, _ := filepath.Glob(w.Path("*")); len(left) != 2 {
		t.Errorf("the workspace holds %v", left)
	}
}

func TestPinnedPytestHidesNoPackageOfTheProject(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "pytest")
	w := visetest.New(t)
	w.Write("test_own.py", "import colorama\ndef test_own(): assert colorama.OWN\n")
	if out, err := exec.Command("python3", "-m", "venv", "--without-pip", w.Path(".venv")).CombinedOutput(); err != nil {
		visetest.Unavailable(t, fmt.Errorf("making an environment: %w: %s", err, out))
	}
	if out, _ := w.Run("doctor", "python"); regexp.MustCompile(`pytest +MISSING`).MatchString(out) {
		t.Skip("this machine's Python has a pytest of its own, so there is no pinned copy")
	}
	packages, _ := filepath.Glob(w.Path(".venv/lib/python3*/site-packages"))
	w.Write(filepath.Join(packages[0], "colorama.py"), "OWN = True\n")
	w.Connect().OK("test", visetest.Args{"wait": 300}, `^Tests OK: 1 passed`)
}
