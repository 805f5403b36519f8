package bench

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

// private gives the megabytes of a process that are its own and that no file holds. Pages that it shares with
// a fork count in part. A process that has ended has none.
func private(b *testing.B, pid int) float64 {
	if runtime.GOOS != "linux" {
		b.Skip("it needs Linux")
	}
	sums, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	_, rest, _ := strings.Cut(string(sums), "Pss_Anon:")
	var kilobytes float64
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes * 1024 / 1e6
}

func privateWithChildren(b *testing.B, roots []int) (megabytes float64) {
	all := map[int]bool{} // a workspace server is a child of the relay that started it
	for _, root := range roots {
		all[root] = true
		for _, p := range visetest.Descendants(b, root) {
			all[p.Pid] = true
		}
	}
	for pid := range all {
		megabytes += private(b, pid)
	}
	if megabytes == 0 {
		b.Fatal("cannot read the memory of ", roots)
	}
	return megabytes
}

// BenchmarkIdle gives the memory of a server and a relay that have answered a few calls with no back end.
func BenchmarkIdle(b *testing.B) {
	w := visetest.New(b)
	w.Write("notes.txt", "hello\n")
	c := w.Connect()
	for b.Loop() {
		c.OK("status", nil)
		c.OK("search", visetest.Args{"query": "hello"}, `notes.txt`)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(private(b, w.ServerPid()), "server-MB")
	b.ReportMetric(private(b, c.Pid), "relay-MB")
}

// BenchmarkScale has workspaces of 10,000 and 100,000 files take turns. Both have the same small Go package, so that the language server's work is the same.
func BenchmarkScale(b *testing.B) {
	visetest.Needs(b, "gopls")
	calls := []struct {
		tool   string
		args   visetest.Args
		answer string
	}{
		{"status", visetest.Args{"wait": cold}, `^go: 1 file`},
		{"navigate", visetest.Args{"target": "Fee", "to": "references", "wait": cold}, `has 1 reference`},
		{"search", visetest.Args{"query": "needle", "wait": cold}, `Needle|needle`},
	}
	sizes := []int{10000, 100000}
	var workspaces []*visetest.Workspace
	var clients []*visetest.Client
	for _, size := range sizes {
		w := visetest.New(b)
		w.Write("shop/go.mod", "module shop\n")
		w.Write("shop/fee.go", "package shop\n\n// Fee is the needle.\nfunc Fee() int { return 1 }\n\nvar total = Fee()\n")
		for i := range size - 2 {
			w.Write(fmt.Sprintf("notes/%d/%d.txt", i/100, i%100), strings.Repeat("some words of a note\n", 20))
		}
		workspaces, clients = append(workspaces, w), append(clients, w.Connect())
		for _, call := range calls {
			clients[len(clients)-1].OK(call.tool, call.args, call.answer)
		}
	}
	var times [3][2]samples
	for b.Loop() {
		for i, call := range calls {
			for size, c := range clients {
				times[i][size].time(func() { c.OK(call.tool, call.args, call.answer) })
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for size, w := range workspaces {
		for i, call := range calls {
			b.ReportMetric(times[i][size].percentile(50), fmt.Sprintf("%s-%d-ms", call.tool, sizes[size]))
		}
		b.ReportMetric(private(b, w.ServerPid()), fmt.Sprintf("server-%d-MB", sizes[size]))
	}
}
