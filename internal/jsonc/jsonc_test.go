package jsonc

import (
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/limits"
)

func TestOnlyRealBracketsCountAsNesting(t *testing.T) {
	open, shut := strings.Repeat("[", limits.Nesting), strings.Repeat("]", limits.Nesting)
	for content, refused := range map[string]bool{
		open + shut: false,
		open + `"\"[", /*/ [ */ // [` + "\n" + shut: false,
		`[1,] // the end`:                     false,
		open + "{}" + shut:                    true,
		open + `"\\", "]", /* ] */ []` + shut: true,
		open + "// ]\n[]" + shut:              true,
	} {
		err := Decode(content, new(any))
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "limit of 200 levels") {
			t.Errorf("%s: %v", strings.Trim(content, "[]"), err)
		}
	}
}
