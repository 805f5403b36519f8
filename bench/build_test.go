package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vise-ide/vise/internal/visetest"
)

// BenchmarkOverhead runs a tool and its bare command in turn, each after a change to a source file.
func BenchmarkOverhead(b *testing.B) {
	sample := func(name string) func(*visetest.Workspace) {
		return func(w *visetest.Workspace) {
			w.Unpack(filepath.Join(visetest.Repository(), "e2e", "testdata", "ecosystems", name+".txtar"))
		}
	}
	for _, job := range []struct {
		name, tool string
		args       visetest.Args
		fill       func(*visetest.Workspace)
		file, line string
		bare       string
	}{
		{"go-build", "build", visetest.Args{}, (*visetest.Workspace).CopyCobra, "cobra.go", "var V%d int", "go list -export -test ./... && go vet ./..."},
		{"go-test", "test", visetest.Args{"skip": "TestDeadcode|TestFailGen"}, (*visetest.Workspace).CopyCobra, "cobra.go", "var V%d int", "go test '-skip=TestDeadcode|TestFailGen' ./..."},
		{"dotnet-build", "build", visetest.Args{"project": "Shop"}, sample("dotnet"), "Shop/Fees.cs", "class V%d { }", "dotnet build Shop"},
		{"cargo-test", "test", visetest.Args{}, sample("cargo"), "shop/src/lib.rs", "pub fn v%d() {}", "cargo test"},
	} {
		b.Run(job.name, func(b *testing.B) {
			visetest.NeedsCommand(b, strings.Fields(job.bare)[0])
			w := visetest.New(b)
			job.fill(w)
			c, source := w.Connect(), w.Read(job.file)
			change := func() { w.Write(job.file, source+fmt.Sprintf(job.line+"\n", time.Now().UnixNano())) }
			job.args["wait"] = cold
			var ours, theirs samples
			round := func() {
				change()
				ours.time(func() { c.OK(job.tool, job.args, `^(Build|Tests) OK`) })
				change()
				theirs.time(func() { output(b, w, "sh", "-c", job.bare) })
			}
			for range 3 {
				round()
			}
			for ours, theirs = nil, nil; b.Loop(); {
				round()
			}
			ours.report(b)
			b.ReportMetric(theirs.percentile(50), "bare-ms")
			if job.name == "dotnet-build" {
				output(b, w, "dotnet", "build-server", "shutdown")
			}
		})
	}
}

// BenchmarkThousandTests counts the tokens of the answer to 1,000 tests with one failure.
func BenchmarkThousandTests(b *testing.B) {
	w := visetest.New(b)
	var source strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&source, "\nfunc TestFee%d(t *testing.T) {\n\tif got := %[1]d; got == 500 {\n\t\tt.Errorf(\"got %%d\", got)\n\t}\n}\n", i)
	}
	w.Write("go.mod", "module shop\n\ngo 1.22\n")
	w.Write("fee_test.go", "package shop\n\nimport \"testing\"\n"+source.String())
	c := w.Connect()
	for b.Loop() {
		b.ReportMetric(float64(visetest.Tokens(b, c.OK("test", visetest.Args{"wait": cold}, `1 failed, 999 passed`))), "tokens")
	}
}
