package problems

import (
	"slices"
	"testing"

	"github.com/vise-ide/vise/internal/text"
)

func TestCompare(t *testing.T) {
	problem := func(line int, source, message string) Problem {
		return Problem{Place: text.Place{Path: "a.go", Pos: text.Pos{Line: line}, Source: source}, Message: message}
	}
	before := []Problem{problem(3, "f(x)", "undefined: x"), problem(5, "g()", "too few"), problem(7, "h(y)", "undefined: y")}
	after := []Problem{problem(1, "e(x)", "undefined: x"), problem(4, "f(x)", "undefined: x"), problem(8, "h(y, 1)", "undefined: y")}
	caused, cured := Compare(before, after)
	if !slices.Equal(caused, after[:1]) || !slices.Equal(cured, before[1:2]) {
		t.Errorf("caused %+v and cured %+v", caused, cured)
	}
}
