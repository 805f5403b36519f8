package bench

import (
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/vise-ide/vise/internal/visetest"
)

// BenchmarkFlood runs a program that prints 1 GB, and reports how far the server's peak memory rises.
func BenchmarkFlood(b *testing.B) {
	w := visetest.New(b)
	w.Write("go.mod", "module flood\n\ngo 1.22\n")
	w.Write("main.go", `package main

import (
	"bytes"
	"os"
)

func main() {
	megabyte := bytes.Repeat(append(bytes.Repeat([]byte("x"), 1023), '\n'), 1024)
	for range 1024 {
		os.Stdout.Write(megabyte)
	}
	println("done")
}
`)
	c := w.Connect("--allow", "run")
	c.OK("status", nil)
	server := &process.Process{Pid: int32(w.ServerPid())}
	resident := func() float64 {
		memory, err := server.MemoryInfo()
		if err != nil {
			b.Fatal(err)
		}
		return float64(memory.RSS) / (1 << 20)
	}
	before, peak := resident(), 0.0
	for b.Loop() {
		c.OK("run", visetest.Args{"wait": 0})
		for ended := false; !ended; peak = max(peak, resident()) {
			answer := c.OK("output", visetest.Args{"until": "exit", "wait": 0.2})
			if ended = !strings.Contains(answer, "is still"); ended {
				visetest.Match(b, answer, "exited with code 0")
			}
		}
		c.OK("output", visetest.Args{"match": "^done$"}, "1 matching line")
	}
	b.ReportMetric(peak-before, "growth-MB")
}
