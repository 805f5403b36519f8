// Package fuzz throws arbitrary input at the parsers that are Vise's own. `go test` runs the seeds; to search for more:
//
//	go test ./internal/fuzz -fuzz FuzzXML -fuzztime 1m
package fuzz

import (
	"bytes"
	"encoding/base64"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/vise-ide/vise/internal/bindings"
	"github.com/vise-ide/vise/internal/profile/clr"
	"github.com/vise-ide/vise/internal/project/tomldoc"
	"github.com/vise-ide/vise/internal/project/xmldoc"
	"github.com/vise-ide/vise/internal/sourcemaps"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui"
)

func seeds(f *testing.F, all ...string) {
	for _, seed := range all {
		f.Add(seed)
	}
}

func FuzzTarget(f *testing.F) {
	seeds(f, "a.go:3:4", `C:\x\a.go:1-9`, "a.go#Cart.Close", "(*Cart).Close", "a:99999999999999999999")
	f.Fuzz(func(t *testing.T, written string) {
		target, err := text.ParseTarget(written)
		if err != nil {
			return
		}
		if again, err := text.ParseTarget(target.String()); err != nil || again != target {
			t.Errorf("%q gives %+v, and that %+v (%v)", written, target, again, err)
		}
	})
}

func FuzzFile(f *testing.F) {
	seeds(f, "\uFEFFa\r\nb", "caf\xe9\rx", "\xff\xfea\x00\n\x00", "")
	f.Fuzz(func(t *testing.T, raw string) {
		doc, err := text.Decode([]byte(raw))
		if err != nil {
			return
		}
		if again, err := doc.Encode(doc.Text); err == nil && !bytes.Equal(again, []byte(raw)) {
			t.Errorf("%q would be written back as %q", raw, again)
		}
	})
}

func FuzzElement(f *testing.F) {
	seeds(f, `row "a >> b" >> button /^x/i`, "e12", "css=a > b", "#id", "3, 4", `"open`, " >> ")
	f.Fuzz(func(t *testing.T, written string) {
		var e ui.Element
		if e.UnmarshalText([]byte(written)) == nil && e.Given() == (strings.TrimSpace(written) == "") {
			t.Errorf("%q gives %+v", written, e)
		}
	})
}

func FuzzXML(f *testing.F) {
	seeds(f, "<Project>\r\n\t<A b='1'/><!-- c -->\r\n</Project>", "<?xml version='1.0'?><a><![CDATA[<]]></a>", "<a/>")
	f.Fuzz(func(t *testing.T, content string) {
		doc, err := xmldoc.Parse(content)
		if err != nil {
			return
		}
		edited, err := xmldoc.Parse(doc.Append(doc.Root, "<Added/>"))
		if err != nil || edited.Root.First("Added") == nil {
			t.Errorf("nothing can be added to %q: %v", content, err)
		}
	})
}

func FuzzTOML(f *testing.F) {
	seeds(f, "[a]\nb = 1 # c\n", "a = { b = 1 }\r\n", "a.b = '''\n[a]\n'''", "", "# only a comment")
	f.Fuzz(func(t *testing.T, content string) {
		edited, err := tomldoc.SetString(content, "a", "b", "set")
		var read struct{ A struct{ B any } }
		if err == nil && tomldoc.Decode("", content, new(map[string]any)) == nil && !strings.ContainsAny(content, "AB") &&
			(tomldoc.Decode("", edited, &read) != nil || read.A.B != "set") {
			t.Errorf("%q becomes %q", content, edited)
		}
	})
}

func FuzzNettrace(f *testing.F) {
	seeds(f, "Nettrace\x14\x00\x00\x00!FastSerialization.1\x05\x05\x01\x04\x00\x00\x00\x04\x00\x00\x00\x05\x00\x00\x00Trace\x06")
	f.Fuzz(func(t *testing.T, data string) {
		if samples, _ := clr.Times([]byte(data)); len(samples) > len(data) {
			t.Errorf("%d bytes give %d samples", len(data), len(samples))
		}
	})
}

func FuzzBindingErrors(f *testing.F) {
	seeds(f, "System.Windows.Data Error: 40 : BindingExpression path error: 'N' property not found on 'object' ''Row'. BindingExpression:Path=N; target element is 'TextBox' (Name=''); target property is 'Text'\n")
	f.Fuzz(func(t *testing.T, printed string) {
		var whole, cut bindings.Log
		_, _ = whole.Write([]byte(printed))
		for _, b := range []byte(printed) {
			_, _ = cut.Write([]byte{b})
		}
		whole.Flush()
		cut.Flush()
		a, _ := whole.Groups()
		if b, _ := cut.Groups(); len(a) != len(b) {
			t.Errorf("%q gives %v at once, and %v in parts", printed, a, b)
		}
	})
}

func FuzzSourceMap(f *testing.F) {
	seeds(f, `{"sources": ["a.ts"], "mappings": "AAAA;AACA,CAAC"}`, `{"sources": [], "mappings": "ACAA"}`)
	f.Fuzz(func(t *testing.T, content string) {
		m, err := sourcemaps.Load("/nowhere/a.js", "data:;base64,"+base64.StdEncoding.EncodeToString([]byte(content)), "/nowhere")
		if err != nil || !utf8.ValidString(content) {
			return
		}
		if place, ok := m.Source(1, 0); ok && place.Path == "" {
			t.Errorf("%q gives %+v", content, place)
		}
	})
}
