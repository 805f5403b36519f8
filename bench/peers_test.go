package bench

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/internal/visetest"
)

const (
	vise       = "Vise"
	gopls      = "gopls mcp"
	debugger   = "mcp-debugger"
	playwright = "Playwright"
	devtools   = "chrome-devtools"
)

type args = visetest.Args

// command starts a server in a workspace. The peers run straight from their installed files, since npx would add to their times.
func command(b *testing.B, w *visetest.Workspace, server string) *exec.Cmd {
	installed := func(name string, words ...string) *exec.Cmd {
		dir := os.Getenv("VISE_BENCH_PEERS")
		if dir == "" {
			visetest.Unavailable(b, errors.New("bench/run installs the peers"))
		}
		return exec.Command(filepath.Join(dir, name), words...)
	}
	var cmd *exec.Cmd
	env := w.Env
	switch server {
	case vise:
		return w.Command("mcp", "--allow", "run")
	case gopls:
		cmd = exec.Command(visetest.Found(b, "gopls").Path, "mcp")
	case debugger:
		cmd = installed("mcp-debugger", "stdio")
		env = env.With("PATH="+filepath.Dir(visetest.Found(b, "dlv").Path)+string(filepath.ListSeparator)+env.Get("PATH"),
			"PYTHONPATH="+visetest.Found(b, "debugpy").Library)
	case playwright:
		cmd = installed("playwright-mcp", "--headless", "--isolated", "--no-sandbox", "--executable-path", visetest.Found(b, "chromium").Path, "--codegen", "none")
	case devtools:
		cmd = installed("chrome-devtools-mcp", "--headless", "--isolated", "--executablePath", visetest.Found(b, "chromium").Path, "--no-usage-statistics",
			"--no-performance-crux", "--no-page-id-routing", "--chromeArg=--disable-gpu", "--chromeArg=--disable-background-networking")
		if os.Geteuid() == 0 {
			cmd.Args = append(cmd.Args, "--chromeArg=--no-sandbox")
		}
	}
	cmd.Dir, cmd.Env = w.Dir, env
	return cmd
}

func connect(b *testing.B, w *visetest.Workspace, server string) *visetest.Client {
	return dial(b, command(b, w, server))
}

func dial(b *testing.B, cmd *exec.Cmd) *visetest.Client {
	c := visetest.Dial(b, &mcp.CommandTransport{Command: cmd}, visetest.Options{})
	c.Pid = cmd.Process.Pid
	return c
}

// A side is one server's shortest way through a job.
type side struct {
	name  string
	do    func() (answers []string) // one for each call
	roots func() (pids []int)       // whose memory counts, with that of their descendants
	reset func()                    // follows each round, outside its time and its count of calls
}

// ownProcesses gives the relay of a client and its workspace server.
func ownProcesses(w *visetest.Workspace, c *visetest.Client) func() []int {
	return func() []int { return []int{c.Pid, w.ServerPid()} }
}

func processes(clients ...*visetest.Client) func() []int {
	return func() (pids []int) {
		for _, c := range clients {
			pids = append(pids, c.Pid)
		}
		return pids
	}
}

// contest has the sides take turns, after a round that warms them. Vise comes first.
func contest(b *testing.B, sides ...side) []outcome {
	outcomes := make([]outcome, len(sides))
	round := func(warm bool) {
		for i, s := range sides {
			o := &outcomes[i]
			if o.times.time(func() { o.answers = s.do() }); !warm {
				o.times = nil
			}
			o.server, o.megabytes = s.name, privateWithChildren(b, s.roots())
			if s.reset != nil {
				s.reset()
			}
		}
	}
	for round(false); b.Loop(); {
		round(true)
	}
	for i := range outcomes {
		outcomes[i].tokens = visetest.Tokens(b, strings.Join(outcomes[i].answers, "\n"))
	}
	b.ReportMetric(0, "ns/op")
	return outcomes
}

// BenchmarkPeers runs the same jobs through Vise and through the servers that it replaces, and prints one table.
func BenchmarkPeers(b *testing.B) {
	var results []result
	jobs := []struct {
		name, title string
		sides       func(*testing.B) []side
	}{
		{"launch", "Launch, against one server", launchSides([]string{vise}, []string{gopls}, []string{debugger}, []string{playwright}, []string{devtools})},
		{"launch-set", "Launch, against the set", launchSides([]string{vise}, []string{gopls, debugger, playwright})},
		{"first", "A new client's first answer", firstAnswerSides},
		{"references", "References, warm", referencesSides},
		{"trace-go", "Trace a line of Go", scoringInGo.traceSides},
		{"trace-python", "Trace a line of Python", scoringInPython.traceSides},
		{"fix", "Find, trace, fix and verify", fixSides},
		{"form", "Fill in a form", formSides},
		{"table", "Find a row of 2,000", tableSides},
	}
	for _, job := range jobs {
		b.Run(job.name, func(b *testing.B) { results = append(results, result{job.title, contest(b, job.sides(b)...)}) })
	}
	publish(b, results, len(results) == len(jobs))
}
