package bench

import (
	"cmp"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/vise-ide/vise/internal/visetest"
)

// An outcome is what one server took for a job. The answers and the memory are those of the last round.
type outcome struct {
	server    string
	answers   []string // one for each call
	tokens    int
	times     samples
	megabytes float64
}

// A result has Vise's outcome first.
type result struct {
	job      string
	outcomes []outcome
}

// measures are the columns of the table, and some are also in the chart.
var measures = []struct {
	name, unit string
	charted    bool
	of         func(outcome) float64
}{
	{"Calls", "", false, func(o outcome) float64 { return float64(len(o.answers)) }},
	{"Tokens", "", true, func(o outcome) float64 { return float64(o.tokens) }},
	{"Median time", " ms", true, func(o outcome) float64 { return o.times.percentile(50) }},
	{"95th percentile", " ms", false, func(o outcome) float64 { return o.times.percentile(95) }},
	{"Memory", " MB", true, func(o outcome) float64 { return o.megabytes }},
}

func ratio(value float64) string {
	if value < 0.01 {
		return fmt.Sprintf("%.3f", value)
	}
	return fmt.Sprintf("%.2f", value)
}

func table(results []result) string {
	var text strings.Builder
	text.WriteString("| Job | Server |")
	for _, m := range measures {
		fmt.Fprintf(&text, " %s |", m.name)
	}
	text.WriteString("\n|---|---|" + strings.Repeat("--:|", len(measures)) + "\n")
	for _, r := range results {
		for i, o := range r.outcomes {
			if i == 0 {
				fmt.Fprintf(&text, "| %s | **%s** |", r.job, o.server)
			} else {
				fmt.Fprintf(&text, "| | %s |", o.server)
			}
			for _, m := range measures {
				if fmt.Fprintf(&text, " %s%s", message.NewPrinter(language.English).Sprintf("%.0f", m.of(o)), m.unit); i > 0 {
					fmt.Fprintf(&text, " (%s)", ratio(m.of(r.outcomes[0])/m.of(o)))
				}
				text.WriteString(" |")
			}
			text.WriteString("\n")
		}
	}
	return text.String()
}

// chart draws Vise's figures as shares of the best peer's, with a row for each job. A bar ends at one and a third.
func chart(results []result) string {
	const labels, column, whole, row, top = 200, 220, 120, 26, 58
	var svg strings.Builder
	height := top + row*len(results) + 8
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" fill="#1f2328">`+"\n", labels+3*column, height)
	svg.WriteString(`<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	text := func(x, y int, style, words string) {
		fmt.Fprintf(&svg, `<text x="%d" y="%d"%s>%s</text>`+"\n", x, y, style, html.EscapeString(words))
	}
	text(10, 20, ` font-weight="bold"`, "Vise (blue) as a share of the best peer (grey). Shorter is better.")
	for i, r := range results {
		text(10, top+row*i+14, "", r.job)
	}
	x := labels
	for _, m := range measures {
		if !m.charted {
			continue
		}
		text(x, top-10, ` font-weight="bold"`, m.name)
		for i, r := range results {
			best := slices.MinFunc(r.outcomes[1:], func(a, b outcome) int { return cmp.Compare(m.of(a), m.of(b)) })
			share, y := m.of(r.outcomes[0])/m.of(best), top+row*i
			fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%d" height="18" fill="#d8dee4"/>`, x, y, whole)
			fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.1f" height="10" fill="#0969da"/>`+"\n", x, y+4, max(1, min(share, 4.0/3)*whole))
			text(x+whole*4/3+6, y+14, "", ratio(share))
		}
		x += column
	}
	return svg.String() + "</svg>\n"
}

var markedTable = regexp.MustCompile(`(?s)(<!-- bench/run writes this table -->\n\n).*?\n\n`)

// publish prints the table, and puts it and the chart into the manual if that is asked for and every job has run.
func publish(b *testing.B, results []result, whole bool) {
	fmt.Print("\n", table(results), "\n")
	if os.Getenv("VISE_BENCH_DOCS") == "" || !whole {
		return
	}
	docs := filepath.Join(visetest.Repository(), "docs")
	page, err := os.ReadFile(filepath.Join(docs, "benchmarks.md"))
	if err != nil || !markedTable.Match(page) {
		b.Fatal("benchmarks.md has no marked table: ", err)
	}
	for name, content := range map[string]string{"benchmarks.md": markedTable.ReplaceAllString(string(page), "${1}"+table(results)+"\n"), "peers.svg": chart(results)} {
		if err := os.WriteFile(filepath.Join(docs, name), []byte(content), 0o644); err != nil {
			b.Fatal(err)
		}
	}
}
