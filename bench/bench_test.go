// Package bench measures the real binary from outside, as an MCP client over stdio. Each benchmark
// checks its answers. bench/run runs them, and docs/benchmarks.md has the figures.
package bench

import (
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/vise-ide/vise/internal/visetest"
)

func TestMain(m *testing.M) { visetest.Main(m) }

// cold is the wait of a call that has to start a back end.
const cold = 300

func output(b *testing.B, w *visetest.Workspace, words ...string) string {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = w.Dir, w.Env
	out, _ := cmd.CombinedOutput() // a failing test is what some expect
	if len(out) == 0 && cmd.ProcessState == nil {
		b.Fatal(cmd, " did not start")
	}
	return string(out)
}

// samples collects the times of one job.
type samples []time.Duration

func (s *samples) time(job func()) {
	began := time.Now()
	job()
	*s = append(*s, time.Since(began))
}

func (s *samples) percentile(p int) float64 {
	sorted := slices.Sorted(slices.Values(*s))
	return float64(sorted[(len(sorted)*p+99)/100-1]) / float64(time.Millisecond)
}

// report puts the median and the 95th percentile in place of the mean of the whole loop.
func (s *samples) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(s.percentile(50), "median-ms")
	b.ReportMetric(s.percentile(95), "p95-ms")
}
