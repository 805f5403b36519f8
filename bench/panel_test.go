package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

// BenchmarkDiff times a panel from the click on its tab until a review of 5,000 changed lines is drawn.
func BenchmarkDiff(b *testing.B) {
	var before, after strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&before, "const price%d = total(\"item\", %d); // before tax\n", i, i)
		fmt.Fprintf(&after, "const price%d = sum(\"item\", %d); // after tax\n", i, i+1)
	}
	w := visetest.New(b)
	w.Write("prices.js", before.String())
	c, panel := w.Connect("--review"), w.Panel()
	answer := c.Begin("edit", visetest.Args{"edits": []visetest.Args{{"target": "prices.js", "new": after.String()}}, "wait": cold})
	panel.Pending()
	page := visetest.Browse(b, panel.URL+"#screenshot")
	var times samples
	for b.Loop() {
		page.Click("#tab-6")
		page.Shows("No screenshot yet")
		times.time(func() {
			page.Click("#tab-0")
			page.Await(`document.getElementById("sheet").ariaBusy === "false"`)
			page.Eval(`new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))`)
		})
		if drawn := page.Eval(`document.querySelectorAll(".t.add:has(mark):has(.keyword)").length`); drawn != "5000" {
			b.Fatalf("%s lines are coloured and marked", drawn)
		}
	}
	times.report(b)
	panel.Reject("")
	answer()
}

// BenchmarkPromptHook times `vise hook` from its start to its exit, while nothing is paused.
func BenchmarkPromptHook(b *testing.B) {
	for _, server := range []string{"absent", "running", "no-repository"} {
		b.Run(server, func(b *testing.B) {
			w := visetest.New(b)
			if server != "no-repository" { // where finding the workspace takes the language table
				w.Write(".git/HEAD", "ref: refs/heads/main\n")
			}
			if server == "running" {
				w.Connect().OK("status", nil)
			}
			var times samples
			for b.Loop() {
				cmd := w.Command("hook")
				cmd.Stdin = strings.NewReader(`{"hook_event_name": "UserPromptSubmit", "prompt": "why?"}`)
				times.time(func() {
					if printed, err := cmd.CombinedOutput(); err != nil || len(printed) > 0 {
						b.Fatalf("%v: %s", err, printed)
					}
				})
			}
			times.report(b)
		})
	}
}
