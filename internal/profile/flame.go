package profile

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
)

// A flame is a function as one chain of callers reaches it.
type flame struct {
	weight  int64
	own     bool
	callees map[string]*flame
}

// The picture's sizes, in pixels.
const (
	graphWidth  = 1200
	rowHeight   = 17
	letterWidth = 7.3
	deepest     = 200 // rows
)

// flameGraph draws a recording with callers above what they call. The picture has no script and
// refers to nothing outside itself; each box tells its weight under the pointer.
func flameGraph(title string, rec recording, isOwn func(frame) bool) []byte {
	root := &flame{callees: map[string]*flame{}}
	for _, s := range rec.samples {
		at := root
		at.weight += s.Weight
		for _, f := range slices.Backward(s.Stack[max(len(s.Stack)-deepest, 0):]) {
			if at.callees[f.Function] == nil {
				at.callees[f.Function] = &flame{own: isOwn(f), callees: map[string]*flame{}}
			}
			at = at.callees[f.Function]
			at.weight += s.Weight
		}
	}

	var boxes bytes.Buffer
	rows := 0
	var draw func(name string, f *flame, x float64, row int) float64
	draw = func(name string, f *flame, x float64, row int) float64 {
		share := float64(f.weight) / float64(root.weight)
		width := share * graphWidth
		if width < 0.5 {
			return width
		}
		rows = max(rows, row+1)
		label := []rune(name)
		label = label[:min(len(label), max(int((width-6)/letterWidth), 0))]
		fmt.Fprintf(&boxes, `<g><title>%s: %s, %.1f%%</title><rect x="%.1f" y="%d" width="%.1f" height="%d" fill="%s"/><text x="%.1f" y="%d">%s</text></g>`+"\n",
			escaped(name), rec.measure.Amount(f.weight), 100*share, x, row*rowHeight, width, rowHeight, colour(name, f.own),
			x+3, (row+1)*rowHeight-5, escaped(string(label)))
		for _, callee := range slices.Sorted(maps.Keys(f.callees)) {
			x += draw(callee, f.callees[callee], x, row+1)
		}
		return width
	}
	draw(fmt.Sprintf("%s (%s)", title, rec.measure), root, 0, 0)
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="monospace" font-size="12">
<style>rect { stroke: white; stroke-width: 0.5 }</style>
%s</svg>
`, graphWidth, rows*rowHeight, &boxes)
}

// colour is warm for the workspace's own code, and grey-blue for the rest.
func colour(name string, own bool) string {
	hash := fnv.New32a()
	hash.Write([]byte(name))
	if own {
		return fmt.Sprintf("hsl(%d,90%%,65%%)", 10+hash.Sum32()%40)
	}
	return fmt.Sprintf("hsl(%d,25%%,80%%)", 190+hash.Sum32()%40)
}

func escaped(s string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(s)) // a Builder never fails
	return out.String()
}
