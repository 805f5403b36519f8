package bench

import (
	"fmt"
	"os/exec"
	"regexp"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/vise-ide/vise/internal/visetest"
)

// BenchmarkPreview times the reload of an HTML preview from unsaved text, with its picture.
func BenchmarkPreview(b *testing.B) {
	visetest.Needs(b, "chromium")
	c := visetest.New(b).Connect("--allow", "run")
	c.OK("preview", visetest.Args{"path": "page.html", "text": greeter, "wait": cold})
	var times samples
	for i := 0; b.Loop(); i++ {
		times.time(func() {
			c.OK("preview", visetest.Args{"action": "reload", "text": fmt.Sprint(greeter, "<p>Text ", i)}, `^A picture of page 1, 1280x720`)
		})
		c.OK("ui_snapshot", visetest.Args{"find": fmt.Sprintf(`"Text %d"`, i)}, `^1 match`)
	}
	times.report(b)
}

// BenchmarkHost gives the resident memory of apphost's sample, with Vise connected and idle, and of the same app without the package.
func BenchmarkHost(b *testing.B) {
	w := visetest.New(b)
	w.CopyCounter()
	without := regexp.MustCompile(`(?s)\thost := .*?\terr := .*?\n\t\}\n\n`).ReplaceAllString(w.Read("main.go"), "\tpage.Store(template.Must(template.ParseFiles(\"page.gohtml\")))\n")
	w.Write("bare/main.go", regexp.MustCompile(`(?m)^\s*(host\.Changed.*|"context"|"github.com/.*)$`).ReplaceAllString(without, ""))
	c := w.Connect("--allow", "run")
	resident := func(dir, name string) float64 {
		build := exec.Command("go", "build", "-o", name, dir)
		if build.Dir = w.Dir; build.Run() != nil {
			b.Fatal("cannot build ", name)
		}
		started := c.OK("run", visetest.Args{"program": name, "until": `Serving \S+/\n`, "wait": cold})
		c.OK("http_request", visetest.Args{"url": regexp.MustCompile(`http://\S+`).FindString(started)}, `visitor 1`)
		if dir == "." {
			c.OK("app_inspect", visetest.Args{"name": "visits"}, `^1$`)
		}
		defer c.OK("control", visetest.Args{"action": "stop"})
		memory, err := (&process.Process{Pid: int32(visetest.Descendant(b, w.ServerPid(), name).Pid)}).MemoryInfo()
		if err != nil {
			b.Fatal(err)
		}
		return float64(memory.RSS) / 1e6
	}
	for b.Loop() {
		b.ReportMetric(resident(".", "with-host"), "hosted-MB")
		b.ReportMetric(resident("./bare", "without-host"), "bare-MB")
	}
	b.ReportMetric(0, "ns/op")
}
