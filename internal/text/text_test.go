package text

import (
	"errors"
	"flag"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestParseTarget(t *testing.T) {
	for raw, want := range map[string]Target{
		"a/b.go":              {Path: "a/b.go"},
		"b.go":                {Path: "b.go", Symbol: "b.go"},
		"b.go:3":              {Path: "b.go", Line: 3},
		"b.go:3:14:":          {Path: "b.go", Line: 3, Col: 14},
		"my dir/b.go:3-9":     {Path: "my dir/b.go", Line: 3, EndLine: 9},
		`C:\src\b.go:3`:       {Path: `C:\src\b.go`, Line: 3},
		"cobra.Command.Find":  {Path: "cobra.Command.Find", Symbol: "cobra.Command.Find"},
		"(*Command).Find":     {Path: "(*Command).Find", Symbol: "Command.Find"},
		"b.py#Box.größe":      {Path: "b.py", Symbol: "Box.größe"},
		"b.py#Box.size:21":    {Path: "b.py", Symbol: "Box.size", Line: 21},
		"b.go#L3-L9":          {Path: "b.go", Line: 3, EndLine: 9},
		"b.go:Fee":            {Path: "b.go", Symbol: "Fee"},
		"a/b.py::Box::grow":   {Path: "a/b.py", Symbol: "Box.grow"},
		"C#/notes on it.text": {Path: "C#/notes on it.text"},
	} {
		want.Raw = raw
		if got, err := ParseTarget(" " + raw + "\n"); err != nil || got != want {
			t.Errorf("%s: got %#v, %v", raw, got, err)
		}
	}
	for _, raw := range []string{"", " ", ":3", "b.go:0", "b.go:1:0", "b.go:9-3"} {
		if got, err := ParseTarget(raw); err == nil {
			t.Errorf("%q: got %#v, want an error", raw, got)
		}
	}
}

func TestEveryWayOfSavingGivesTheSameLines(t *testing.T) {
	for name, raw := range map[string]string{
		"LF":        "é\n\nb\n",
		"no ending": "é\n\nb",
		"CRLF":      "é\r\n\r\nb\r\n",
		"mixed":     "é\r\n\nb\r\n",
		"CR":        "é\r\rb\r",
		"BOM":       "\xef\xbb\xbfé\n\nb\n",
		"UTF-16 LE": "\xff\xfe\xe9\x00\n\x00\n\x00b\x00",
		"UTF-16 BE": "\xfe\xff\x00\xe9\x00\n\x00\n\x00b",
	} {
		doc, err := Decode([]byte(raw))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if doc.Lines() != 3 || doc.Line(1) != "é" || doc.Line(2) != "" || doc.Line(3) != "b" {
			t.Errorf("%s: got %d lines in %q", name, doc.Lines(), doc.Text)
		}
		if back, err := doc.Encode(doc.Text); err != nil || string(back) != raw {
			t.Errorf("%s: written back as %q, %v", name, back, err)
		}
	}
}

func TestBrokenUTF16IsNotWrittenBack(t *testing.T) {
	doc, err := Decode([]byte("\xff\xfea\x00\x00\xd8b\x00")) // a lone surrogate
	if err != nil {
		t.Fatal(err)
	}
	if _, err := doc.Encode(doc.Text); !errors.Is(err, ErrLossy) {
		t.Errorf("got %v", err)
	}
}

func TestPositionsAndOffsetsAgree(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"a", "\t", "é", "e\u0301", "😀", "\xe9", "\n", "\r\n"}))
	rapid.Check(t, func(t *rapid.T) {
		before, after := strings.Join(pieces.Draw(t, "before"), ""), strings.Join(pieces.Draw(t, "after"), "")
		doc := NewDoc(before + after)
		want := Pos{strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[strings.LastIndex(before, "\n")+1:]) + 1}
		if got := doc.Pos(len(before)); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
		if got := doc.Offset(want); got != len(before) {
			t.Fatalf("got offset %d, want %d", got, len(before))
		}
	})
}

func TestAPlaceOnAHugeLineQuotesItsSurroundings(t *testing.T) {
	doc := NewDoc(strings.Repeat("é", 5000) + "needle" + strings.Repeat("é", 5000))
	source := doc.Place("a", Pos{1, 5001}).Source
	if !strings.Contains(source, "needle") || len(source) > 200 || !utf8.ValidString(source) {
		t.Errorf("got %q", source)
	}
}
