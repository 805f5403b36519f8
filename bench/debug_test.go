package bench

import (
	"testing"

	"github.com/vise-ide/vise/examples"
	"github.com/vise-ide/vise/internal/visetest"
)

type scoring struct{ language, debugger, function, test, line string }

var scorings = []scoring{
	{"go", "dlv", "Score", "TestScore", "score.go:8"},
	{"python", "debugpy", "score", "test_score", "score.py:4"},
}

func eachScoring(b *testing.B, run func(*testing.B, scoring, *visetest.Client)) {
	for _, s := range scorings {
		b.Run(s.language, func(b *testing.B) {
			visetest.Needs(b, s.debugger)
			w := visetest.New(b)
			if err := examples.WriteScoring(s.language, w.Dir); err != nil {
				b.Fatal(err)
			}
			run(b, s, w.Connect("--allow", "run"))
		})
	}
}

// BenchmarkStep steps through the scoring loop. Starting the program again is not timed.
func BenchmarkStep(b *testing.B) {
	const stepsInLoop = 24
	eachScoring(b, func(b *testing.B, s scoring, c *visetest.Client) {
		var times samples
		for b.Loop() {
			c.OK("debug_start", visetest.Args{"test": s.test, "breakpoints": s.line, "wait": cold}, `combo=0`)
			var answers string
			for range stepsInLoop {
				times.time(func() { answers += c.OK("debug_step", visetest.Args{"action": "over"}) })
			}
			visetest.Match(b, answers, `total=11`, `total=31`)
			c.OK("debug_step", visetest.Args{"action": "stop"})
		}
		times.report(b)
	})
}

// BenchmarkTrace traces the scoring function under its test, and counts the answer's o200k tokens.
func BenchmarkTrace(b *testing.B) {
	eachScoring(b, func(b *testing.B, s scoring, c *visetest.Client) {
		var times samples
		var answer string
		for b.Loop() {
			times.time(func() {
				answer = c.OK("debug_trace", visetest.Args{"test": s.test, "target": s.function, "wait": cold},
					`(?s)combo=1.*total=5.*combo=2.*total=11.*combo=2 total=11.*combo=3.*total=23.*combo=4.*total=31.*combo=4 total=31.*combo=5.*total=61`)
			})
		}
		times.report(b)
		b.ReportMetric(float64(visetest.Tokens(b, answer)), "tokens")
	})
}
