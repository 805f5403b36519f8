// Package problems is the one error list: what language servers and builds have found.
package problems

import (
	"cmp"
	"slices"

	"github.com/vise-ide/vise/internal/text"
)

// Severity is how much a problem matters.
type Severity string

// The severities, gravest first.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
	Hint    Severity = "hint"
)

// Severities lists them in that order.
var Severities = []Severity{Error, Warning, Info, Hint}

// Enum lists the values for a tool's schema.
func (Severity) Enum() []string { return []string{"error", "warning", "info", "hint"} }

// AtLeast reports whether s is as grave as other, or graver.
func (s Severity) AtLeast(other Severity) bool {
	return slices.Index(Severities, s) <= slices.Index(Severities, other)
}

// Problem is one finding. Its JSON field names are a promise.
type Problem struct {
	text.Place
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Origin   string   `json:"origin,omitempty"` // the program that found it
}

// Sorted orders problems by severity and place, and drops repeats.
func Sorted(list []Problem) []Problem {
	order := func(a, b Problem) int {
		return cmp.Or(
			cmp.Compare(slices.Index(Severities, a.Severity), slices.Index(Severities, b.Severity)),
			text.ComparePlaces(a.Place, b.Place),
			cmp.Compare(a.Message, b.Message),
		)
	}
	sorted := append([]Problem{}, list...) // never nil, which JSON would print as null
	slices.SortStableFunc(sorted, order)
	return slices.CompactFunc(sorted, func(a, b Problem) bool { return order(a, b) == 0 })
}

// AtLeast keeps the problems of a severity or a graver one.
func AtLeast(list []Problem, least Severity) []Problem {
	return slices.DeleteFunc(slices.Clone(list), func(p Problem) bool { return !p.Severity.AtLeast(least) })
}

// Compare says which problems an edit caused and which it cured. One that only moved, or whose
// line was reworded, is neither.
func Compare(before, after []Problem) (caused, cured []Problem) {
	type key struct{ path, message, source string }
	caused, cured = slices.Clone(after), slices.Clone(before)
	for _, keyOf := range []func(Problem) key{
		func(p Problem) key { return key{p.Path, p.Message, p.Source} },
		func(p Problem) key { return key{p.Path, p.Message, ""} },
	} {
		without := func(list, others []Problem) []Problem {
			left := map[key]int{}
			for _, p := range others {
				left[keyOf(p)]++
			}
			return slices.DeleteFunc(slices.Clone(list), func(p Problem) bool {
				left[keyOf(p)]--
				return left[keyOf(p)] >= 0
			})
		}
		caused, cured = without(caused, cured), without(cured, caused)
	}
	return caused, cured
}
