package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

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
