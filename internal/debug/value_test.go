package debug

import (
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/backend"
)

func words(values []Value) string {
	var all []string
	for _, v := range values {
		all = append(all, v.Name+"="+v.Text)
	}
	return strings.Join(all, " ")
}

func TestChangesNameThePartThatDiffers(t *testing.T) {
	pad := strings.Repeat("x", 50)
	for _, c := range []struct{ before, after, want string }{
		{"1", "1", ""},
		{"[1,2]", "[1,3]", "v=[1,3]"},
		{`*T{s: "` + pad + `", n: 1}`, `*T{s: "` + pad + `", n: 2}`, "v.n=2"},
		{`T(s='` + pad + `, n=1', n=1)`, `T(s='` + pad + `, n=1', n=2)`, "v.n=2"},
		{`["` + pad + `"]`, `["` + pad + `","new"]`, `v[1]="new"`},
		{`{'a': '` + pad + `', 'b': 1}`, `{'a': '` + pad + `', 'b': 2}`, "v['b']=2"},
		{`map["a": "` + pad + `", "b": "c"]`, `map["a": "` + pad + `", "b": "d"]`, `v["b"]="d"`},
		{`T{in: U{s: "` + pad + `", n: 1}}`, `T{in: U{s: "` + pad + `", n: 2}}`, "v.in.n=2"},
		{`["` + pad + `","old"]`, `["` + pad + `"]`, `v=["` + pad + `"]`},
	} {
		if got := words(changes([]Value{{Name: "v", Text: c.before}}, []Value{{Name: "v", Text: c.after}})); got != c.want {
			t.Errorf("from %s to %s: got %s, want %s", c.before, c.after, got, c.want)
		}
	}
}

func TestShortValues(t *testing.T) {
	for _, c := range []struct {
		value Value
		want  string
	}{
		{Value{Text: `T{a: nil, b: "", name: "kept", rest: "` + strings.Repeat("x", 40) + `"}`}, `T{name: "kept",…}`},
		{Value{Text: `"` + strings.Repeat("é", 40) + `"`, Length: 80}, `"` + strings.Repeat("é", 14) + `…"(len 80)`},
	} {
		if got := c.value.short(30).Text; got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestDelvesValuesAreTidiedOutsideStrings(t *testing.T) {
	for shown, want := range map[string]string{
		`[]int len: 2, cap: 4, [1,2]`:                         `[1,2]`,
		`[]string len: 1, cap: 1, ["a.b/c.d nil, ] x {"]`:     `["a.b/c.d nil, ] x {"]`,
		`main.T {m: map[string]int ["a": 1, ], e: error nil}`: `main.T{m: map["a": 1], e: nil}`,
		`error(*errors.errorString) *{s: "no"}`:               `*errors.errorString{s: "no"}`,
		`7 = 0x7`:                                             `7`,
	} {
		if got := valueOf(backend.Builtin().Adapter["delve"], "v", shown, "", 0).Text; got != want {
			t.Errorf("%s: got %s, want %s", shown, got, want)
		}
	}
}

func TestOnlyReads(t *testing.T) {
	for _, reads := range []string{"a", "é.b.c", "*p", "a[0]", "a[-1].b", `m["k(]"]`, "m['k']", "a[i][j.k]", "a[b[0]]", "a[2:]", "a[:n]"} {
		if !onlyReads(reads) {
			t.Errorf("%s is refused", reads)
		}
	}
	for _, runs := range []string{"", "f()", "a[f()]", "a = 1", "call f", "dlv config", "a + b", "[x for x in a]", "(a := 1)", "a\nb", `a[f"{g()}"]`, "<-c"} {
		if onlyReads(runs) {
			t.Errorf("%s is accepted", runs)
		}
	}
}
