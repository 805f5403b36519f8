//go:build linux

package e2e

import (
	"encoding/xml"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/vise-ide/vise/internal/visetest"
)

func TestProfileRanksWhatWasPlanted(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		language, program, outside string
		commands                   []string
	}{
		{"go", "", "go build -o ../planted && exec ../planted", []string{"perf"}},
		{"python", "main.py", "exec python3 main.py", []string{"py-spy"}},
		{"typescript", "main.ts", "exec node --inspect-port=0 main.ts", []string{"node"}},
		{"csharp", "", "exec dotnet bin/Debug/net10.0/planted.dll", []string{"dotnet"}},
		{"cpp", "main.cpp", "c++ -g -O1 main.cpp -o ../planted && exec ../planted", []string{"perf", "c++"}},
		{"rust", "", "", []string{"perf", "cargo"}},
	} {
		t.Run(c.language, func(t *testing.T) {
			t.Parallel()
			visetest.NeedsCommand(t, c.commands...)
			all := visetest.New(t)
			all.Unpack("testdata/debug/profile.txtar")
			w := all.In(c.language)
			r := rig{Client: w.Connect("--allow", "run"), t: t, w: w}
			// first matches the first of the ranked sites.
			first := func(name string) string {
				return `\A.*\n(Note: .*\n)?([5-9]\d|100)% .*` + name + `\S*  ` + regexp.QuoteMeta(r.at(name)) + `  `
			}
			checkProfileFiles(t, r.OK("profile", patient(visetest.Args{"program": c.program, "seconds": 200}), first("hot"), `of CPU\. It exited with code 0`))

			memory := patient(visetest.Args{"program": c.program, "kind": "memory", "seconds": 200})
			if c.language == "cpp" || c.language == "rust" {
				r.Fails("profile", memory, `only a CPU profile`)
			} else {
				r.OK("profile", memory, first("leak"), `in use at the end`)
			}
			if c.outside == "" {
				return
			}
			r.OK("profile", patient(visetest.Args{"program": c.program, "args": "endless", "seconds": 3}), first("hot"), `stopped after 3 s`)
			pid := r.startOutside(c.outside + " endless")
			r.OK("profile", patient(visetest.Args{"attach": strconv.Itoa(pid), "seconds": 2}), first("hot"), `left running`)
			r.runsFree(pid)
			if c.language == "go" {
				port := column(r.show("processes"), fmt.Sprintf(`^%d .* (:\d+)`, pid))
				r.OK("profile", patient(visetest.Args{"attach": port, "kind": "memory"}), first("leak"))
				r.OK("profile", patient(visetest.Args{"test": "TestWork", "seconds": 200}), first("hot"))
				r.Fails("profile", visetest.Args{"attach": port, "program": "."}, `leave out program`)
			}
		})
	}
}

func checkProfileFiles(t *testing.T, answer string) {
	data, _ := os.ReadFile(column(answer, `^pprof: (.*)`))
	if p, err := pprof.ParseData(data); err != nil || !strings.Contains(p.String(), "hot") {
		t.Errorf("the pprof file lacks the hot spot (%v)", err)
	}
	var graph struct {
		Titles []string `xml:"g>title"`
	}
	data, _ = os.ReadFile(column(answer, `^Flame graph: (.*)`))
	if err := xml.Unmarshal(data, &graph); err != nil || !strings.Contains(strings.Join(graph.Titles, " "), "hot") {
		t.Errorf("the flame graph lacks the hot spot (%v): %q", err, graph.Titles)
	}
}
