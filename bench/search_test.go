package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/visetest"
)

func output(b *testing.B, w *visetest.Workspace, words ...string) string {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = w.Dir, w.Env
	out, _ := cmd.CombinedOutput() // a failing test is what some expect
	if len(out) == 0 && cmd.ProcessState == nil {
		b.Fatal(cmd, " did not start")
	}
	return string(out)
}

// BenchmarkReferences holds the references of cobra's Command.Find against gopls's own MCP server,
// and their tokens against grep's for the same lines.
func BenchmarkReferences(b *testing.B) {
	visetest.Needs(b, "gopls")
	w := visetest.New(b)
	w.CopyCobra()
	finder := backend.Finder{Home: home.Dir(w.Home), Workspace: w.Dir}
	gopls, err := finder.Find(caller.With(b.Context(), caller.Caller{Env: w.Env}), "gopls", w.Dir)
	if err != nil {
		b.Fatal(err)
	}
	cmd := exec.Command(gopls.Path, "mcp")
	cmd.Dir, cmd.Env = w.Dir, w.Env
	c, peer := w.Connect(), visetest.Dial(b, &mcp.CommandTransport{Command: cmd}, visetest.Options{})
	var ours, theirs samples
	var answer string
	round := func() {
		ours.time(func() {
			answer = c.OK("navigate", visetest.Args{"target": "Command.Find", "to": "references", "wait": cold}, `has 11 references\.`)
		})
		theirs.time(func() {
			peer.OK("go_symbol_references", visetest.Args{"file": w.Path("command.go"), "symbol": "Command.Find"}, `completions\.go`)
		})
	}
	for range 20 {
		round()
	}
	for ours, theirs = nil, nil; b.Loop(); {
		round()
	}
	ours.report(b)
	b.ReportMetric(theirs.percentile(50), "gopls-mcp-ms")
	b.ReportMetric(float64(visetest.Tokens(b, answer)), "tokens")
	b.ReportMetric(float64(visetest.Tokens(b, output(b, w, "sh", "-c", `grep -n '\.Find(' *.go`))), "grep-tokens")
}

// BenchmarkSearch searches GOROOT with Vise and with ripgrep in turn, and checks that they count the same lines.
func BenchmarkSearch(b *testing.B) {
	visetest.NeedsCommand(b, "rg")
	w := visetest.New(b)
	w.Dir = filepath.Clean(strings.TrimSpace(output(b, w, "go", "env", "GOROOT")))
	c := w.Connect("--workspace", w.Dir)
	for _, job := range []struct {
		name, query string
		args        visetest.Args
		flag        string
	}{
		{"text", "ErrShortWrite", visetest.Args{}, "-F"},
		{"any-case", "errshortwrite", visetest.Args{"ignore_case": true}, "-i"},
		{"regex", `func \(\w+ \*Conn\) \w+Deadline`, visetest.Args{"kind": "regex"}, "-s"},
	} {
		b.Run(job.name, func(b *testing.B) {
			job.args["query"], job.args["wait"] = job.query, cold
			var first, ours, theirs samples
			first.time(func() { c.OK("search", job.args) })
			for b.Loop() {
				var lines string
				theirs.time(func() { lines = output(b, w, "rg", "--hidden", "-n", job.flag, job.query, ".") })
				ours.time(func() { c.OK("search", job.args, fmt.Sprintf(`^%d matching lines`, strings.Count(lines, "\n"))) })
			}
			ours.report(b)
			b.ReportMetric(first.percentile(50), "first-ms")
			b.ReportMetric(theirs.percentile(50), "ripgrep-ms")
		})
	}
}
