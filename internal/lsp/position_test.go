package lsp

import (
	"flag"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/vise-ide/vise/internal/text"
)

func TestPositionsSurviveTheProtocol(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"a", "\t", "é", "e\u0301", "😀", "👩‍💻", "\xe9", "\n", "\r\n"}))
	property := func(t *rapid.T) {
		before, after := strings.Join(pieces.Draw(t, "before"), ""), strings.Join(pieces.Draw(t, "after"), "")
		doc := text.NewDoc(before + "x" + after)
		pos, line := doc.Pos(len(before)), before[strings.LastIndexByte(before, '\n')+1:]
		sent := units{}.positionOf(pos, doc)
		if want := (position{strings.Count(before, "\n"), len(utf16.Encode([]rune(line)))}); sent != want || (units{}).posOf(sent, doc) != pos {
			t.Fatalf("%v was sent as %v, and not %v", pos, sent, want)
		}
	}
	rapid.Check(t, property)
}
