package files

import (
	"flag"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/vise-ide/vise/internal/text"
)

func TestANeedleHidesNoMatch(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	joined := func(most int, pieces ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, most), func(drawn []string) string { return strings.Join(drawn, "") })
	}
	patterns := joined(3, "a", "Ab", "k", "é", `\n`, `\s`, ".", "b?", "(ab)+", "^", "$", "|", `\b`, "(?i)", "(?i)aB")
	sources := joined(60, "a", "b", "A", "B", "ab", "K", "\u212a", "É", "é", " ", "\n")
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			pattern, doc := regexp.MustCompile("(?m)"+patterns.Draw(t, "pattern")), text.NewDoc(sources.Draw(t, "source"))
			n := needleOf(pattern)
			want, count := grepDoc(doc, "", pattern, needle{}, 0, 100)
			if got, _ := grepDoc(doc, "", pattern, n, 0, 100); !reflect.DeepEqual(got, want) || count > 0 && n.index([]byte(doc.Text)) < 0 {
				t.Fatalf("%+v found %v, and not %v", n, got, want)
			}
		}
	})
}
