package tools

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// wordCoverage names the uncovered lines: with their source if they are few, and else by number.
func wordCoverage(w *dispatch.Answer, c *project.CoverageReport) {
	const quoted, more = 30, "test results=last with a narrower coverage"
	switch {
	case c == nil:
		return
	case c.Lines == 0:
		w.Line("Coverage of %s is unknown: no line of code there was measured.", c.Target)
		return
	case c.Covered == c.Lines:
		w.Line("Coverage of %s: all %s.", c.Target, text.Count(c.Lines, "line"))
		return
	}
	w.Line("Coverage of %s: %d of %s (%d%%). Not run:", c.Target, c.Covered, text.Count(c.Lines, "line"), 100*c.Covered/c.Lines)
	var byGap, byFile []string
	for _, f := range c.Files {
		var spans []string
		for i, gap := range f.Uncovered {
			span := strconv.Itoa(gap.First)
			if gap.Last > gap.First {
				span += "-" + strconv.Itoa(gap.Last)
			}
			spans, byGap = append(spans, span), append(byGap, underHeading(f.Path, i == 0, " "+span+" "+gap.Source))
		}
		byFile = append(byFile, fmt.Sprintf("%s:%s", f.Path, strings.Join(spans, ",")))
	}
	if len(byGap) <= quoted {
		w.List(len(byGap), "place", more, func(i int) string { return byGap[i] })
	} else {
		w.List(len(byFile), "file", more, func(i int) string { return byFile[i] })
	}
}
