package dispatch

import (
	"fmt"
	"strings"

	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/text"
)

// Places writes sorted places with their source lines, naming each file once.
func (w *Answer) Places(places []text.Place, noun, more string) {
	w.List(len(places), noun, more, func(i int) string { return PlaceLine(places, i) })
}

// PlaceLine words one of some sorted places, under its file's name if it is the first there.
func PlaceLine(places []text.Place, i int) string {
	p := places[i]
	line := fmt.Sprintf(" %d %s", p.Line, p.Source)
	if p.In != "" {
		line = fmt.Sprintf(" %d %s: %s", p.Line, p.In, p.Source)
	}
	if i == 0 || places[i-1].Path != p.Path {
		return p.Path + "\n" + line
	}
	return line
}

// Problems writes sorted problems. Of those that are alike, it gives the first few in full and the
// rest by place.
func (w *Answer) Problems(list []problems.Problem, more string) {
	const inFull, placesPerLine = 3, 20
	type group struct {
		kind   string
		places []text.Place
	}
	var full []problems.Problem
	var rest []*group
	seen, groups := map[string]int{}, map[string]*group{}
	for _, p := range list {
		kind, _, _ := strings.Cut(label(p), "\n")
		if seen[kind]++; seen[kind] <= inFull {
			full = append(full, p)
			continue
		}
		if g := groups[kind]; g == nil || len(g.places) == placesPerLine {
			groups[kind] = &group{kind: kind}
			rest = append(rest, groups[kind])
		}
		groups[kind].places = append(groups[kind].places, p.Place)
	}

	shown := w.Fit(len(full)+len(rest), func(i int) string {
		if i >= len(full) {
			g := rest[i-len(full)]
			return fmt.Sprintf("Also %s: %s", text.Clip(g.kind, 120), ByFile(g.places))
		}
		message := text.Clip(OneLine(label(full[i])), 600)
		if full[i].Path == "" {
			return message
		}
		return strings.TrimSpace(fmt.Sprintf("%s  %s", full[i].Place, full[i].Source)) + "\n  " + message
	})
	left := max(len(full)-shown, 0)
	for _, g := range rest[max(shown-len(full), 0):] {
		left += len(g.places)
	}
	if left > 0 {
		w.Line("[%d more: %s]", left, more)
	}
}

// ByFile words sorted places as briefly as can be: "a.go:3,9 b.go:4".
func ByFile(places []text.Place) string {
	var out strings.Builder
	for i, p := range places {
		if i > 0 && places[i-1].Path == p.Path {
			fmt.Fprintf(&out, ",%d", p.Line)
		} else {
			fmt.Fprintf(&out, " %s:%d", p.Path, p.Line)
		}
	}
	return strings.TrimSpace(out.String())
}

func label(p problems.Problem) string {
	if p.Severity == problems.Error {
		return p.Message
	}
	return string(p.Severity) + ": " + p.Message
}

// OneLine joins the lines of a compiler's message: "call: have (int), want (int, int)".
func OneLine(message string) string {
	first, rest, found := strings.Cut(strings.TrimSpace(message), "\n")
	if !found {
		return first
	}
	var details []string
	for line := range strings.Lines(rest) {
		details = append(details, strings.TrimSpace(line))
	}
	return strings.TrimRight(first, ":. \r") + ": " + strings.Join(details, ", ")
}
