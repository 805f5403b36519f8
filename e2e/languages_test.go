package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

// A tongue is the shop of testdata/languages in one language. In each, Fee is called by Pay and by
// Square.Area, Checkout calls Pay, and Square implements Shape.
type tongue struct {
	name, server      string
	fees, pay, square string // its files
	parameter, more   string // Fee's parameter, and the same with another
	attribute         string // a part of what stands between Fee and its comment
	bare              string // Fee with no comment or attribute
	extra, uses       string // a further file, and its text for a number and the name of a function to call
	register          [2]string
	library, inside   string // a symbol of a library, and a part of its text
	overloads         bool
	rounds            int // of fresh, where it is not 200
}

var tongues = []tongue{
	{
		name: "go", server: "gopls", fees: "fees.go", pay: "pay/pay.go", square: "square.go",
		parameter: "n int", more: "n, rate int", attribute: "go:noinline", bare: "func Fee(n int) int {\n\treturn n / 20\n}",
		extra: "extra.go", uses: "package shop\n\nimport \"strings\"\n\nvar _ = strings.Repeat(\"%03d\", %s(1))\n",
		library: "strings.Cut", inside: "func Cut\\(s, sep string\\)",
	},
	{
		name: "python", server: "pyright", fees: "fees.py", pay: "pay/pay.py", square: "square.py",
		parameter: "n: int", more: "n: int, rate: int", attribute: "@keep", bare: "def Fee(n: int) -> int:\n    return n // 20",
		extra: "extra.py", uses: "import fees\nimport textwrap\n\ntextwrap.fill('%03d', fees.%s(1))\n",
		library: "textwrap.dedent", inside: "def dedent\\(",
	},
	{
		name: "typescript", server: "tsc", fees: "fees.ts", pay: "pay/pay.ts", square: "square.ts",
		parameter: "n: number", more: "n: number, rate: number", attribute: "@keep", bare: "static Fee(n: number): number {\n  return n / 20;\n}",
		extra: "extra.ts", uses: "import { Fees } from \"./fees\";\n\nMath.max(1%03d, Fees.%s(1));\n",
		library: "Math.floor", inside: "floor\\(x: number\\)",
	},
	{
		name: "csharp", server: "roslyn", fees: "Shop/Fees.cs", pay: "Pay/Payments.cs", square: "Shop/Square.cs",
		parameter: "int n", more: "int n, int rate", attribute: "DebuggerStepThrough", bare: "public static int Fee(int n)\n{\n    return n / 20;\n}",
		extra: "Pay/Extra.cs", uses: "class Extra\n{\n    int Own() => System.Math.Max(%03d, Shop.Fees.%s(1));\n}\n",
		library: "Math.Cbrt", inside: "double Cbrt\\(double", overloads: true,
	},
	{
		name: "cpp", server: "clangd", fees: "include/fees.h", pay: "pay/pay.cpp", square: "square.cpp",
		parameter: "int n", more: "int n, int rate", attribute: "nodiscard", bare: "inline int Fee(int n) {\n  return n / 20;\n}",
		extra: "extra.cpp", uses: "#include <stdlib.h>\n#include \"fees.h\"\n\nint own = atoi(\"%03d\") + shop::%s(1);\n",
		library: "atoi", inside: "int atoi ?\\(", overloads: true,
	},
	{
		name: "rust", server: "rust-analyzer", fees: "src/fees.rs", pay: "src/pay.rs", square: "src/square.rs",
		parameter: "n: i32", more: "n: i32, _rate: i32", attribute: "must_use", bare: "pub fn Fee(n: i32) -> i32 {\n    n / 20\n}",
		extra: "src/extra.rs", uses: "pub fn own() -> i32 {\n    std::cmp::max(%03d, crate::fees::%s(1))\n}\n", register: [2]string{"src/lib.rs", "pub mod extra;\n"},
		library: "std::cmp::max", inside: "fn max<",
	},
	{
		name: "java", server: "jdtls", fees: "src/shop/Fees.java", pay: "src/shop/pay/Payments.java", square: "src/shop/Square.java",
		parameter: "int n", more: "int n, int rate", attribute: "SuppressWarnings", bare: "public static int Fee(int n) {\n    return n / 20;\n}",
		extra: "src/shop/Extra.java", uses: "package shop;\n\nclass Extra {\n    int own = Math.max(1%03d, Fees.%s(1));\n}\n",
		library: "Math.cbrt", inside: "double cbrt\\(double", overloads: true,
	},
}

// With TypeScript 6 in the project, another server answers. It starts anew for each file that comes or goes.
func init() {
	older := tongues[2]
	older.server, older.rounds = "typescript-language-server", 8
	tongues = append(tongues, older)
}

func (l tongue) workspace(t *testing.T) *visetest.Workspace {
	t.Helper()
	visetest.Needs(t, l.server)
	w := visetest.New(t)
	w.Unpack(filepath.Join("testdata", "languages", l.name+".txtar"))
	if l.server == "typescript-language-server" {
		must(t, os.Symlink(filepath.Join(nodeModules(t), "typescript"), w.In("node_modules").Path("typescript")))
		w = w.WithEnv("ALLOWED_DIRECTORIES=" + filepath.Join(nodeModules(t), "typescript", "lib"))
	}
	return w
}

// The steps share a warm server, and each leaves the files as it found them.
func TestEveryLanguage(t *testing.T) {
	steps := []struct {
		name string
		run  func(tongue, *testing.T, *visetest.Workspace, *visetest.Client)
	}{
		{"rename", tongue.rename}, {"read", tongue.read}, {"navigate", tongue.navigate}, {"break a caller", tongue.breakCaller},
		{"what stands above", tongue.heads}, {"overloads", tongue.overloaded}, {"library", tongue.readLibrary}, {"move", tongue.move},
		{"as saved", tongue.asSaved}, {"fresh", tongue.fresh},
	}
	for _, l := range tongues {
		t.Run(l.server, func(t *testing.T) {
			t.Parallel()
			w := l.workspace(t)
			for _, step := range steps {
				t.Run(step.name, func(t *testing.T) {
					w, before := w.For(t), w.Snapshot()
					defer restore(t, w, before)
					step.run(l, t, w, w.Connect())
				})
			}
		})
	}
}

func slow(args visetest.Args) visetest.Args {
	args["wait"] = cold
	return args
}

func q(literal string) string { return regexp.QuoteMeta(literal) }

func undo(t *testing.T, w *visetest.Workspace, c *visetest.Client, before map[string]string) {
	t.Helper()
	c.OK("changes", slow(visetest.Args{"action": "undo"}))
	now := w.Snapshot()
	if delete(now, "Cargo.lock"); !maps.Equal(now, without(before, "Cargo.lock")) {
		t.Fatalf("after undo, the files are\n%q\nand not\n%q", now, before)
	}
}

func without(files map[string]string, name string) map[string]string {
	files = maps.Clone(files)
	delete(files, name)
	return files
}

// rename is the first call of all, so no file has been opened.
func (l tongue) rename(t *testing.T, w *visetest.Workspace, c *visetest.Client) {
	before := w.Snapshot()
	answer := c.OK("refactor", slow(visetest.Args{"action": "rename", "target": "Fee", "new_name": "Toll"}), `0 new errors`)
	renamed := strings.NewReplacer("Fee(", "Toll(")
	if l.name == "go" { // gopls renames the first word of a doc comment too
		renamed = strings.NewReplacer("Fee(", "Toll(", "Fee is", "Toll is")
	} else {
		visetest.Match(t, answer, `The old name is left in 1 line`, `Fee is what a payment costs`)
	}
	for _, file := range []string{l.fees, l.pay, l.square} {
		if want := renamed.Replace(before[file]); w.Read(file) != want {
			t.Errorf("%s holds\n%s", file, w.Read(file))
		}
	}
	undo(t, w, c, before)
}

func (l tongue) read(t *testing.T, _ *visetest.Workspace, c *visetest.Client) {
	if answer := c.OK("read", slow(visetest.Args{"target": "Fee"}), `^`+q(l.fees), `payment costs`, l.attribute, `n //? 10`); strings.Contains(answer, "the shop") {
		t.Errorf("the file's own comment was taken for the function's:\n%s", answer)
	}
	c.OK("read", slow(visetest.Args{"target": "Square.Area", "kind": "method"}), `^`+q(l.square), `Fee\(`)
	c.OK("read", slow(visetest.Args{"target": "Square", "kind": "class"}), `(?i)side`)
	c.Fails("read", slow(visetest.Args{"target": "Fee", "kind": "class"}), `^Fee is no class: it is the (function|method) at `+q(l.fees))
	c.OK("read", slow(visetest.Args{"target": l.pay, "outline": true}), `^ +\d+.* Pay\(`, `^ +\d+-\d+ .*Checkout`)
	c.OK("search", slow(visetest.Args{"query": "checko", "kind": "symbol"}), `^1 symbol`, q(l.pay))
}

func (l tongue) navigate(_ *testing.T, _ *visetest.Workspace, c *visetest.Client) {
	c.OK("navigate", slow(visetest.Args{"target": "Fee", "to": "references"}), `Fee has 2 references\.`, `^`+q(l.pay)+`\n \d+ (\w+\.)?Pay: .*Fee\(30\)`, `^ \d+ Square\.Area: `)
	c.OK("navigate", slow(visetest.Args{"target": "Shape", "to": "implementations"}), `has 1 implementation\.\n`+q(l.square))
	c.OK("navigate", slow(visetest.Args{"target": "Shape.Area", "to": "implementations"}), `has 1 implementation\.\n`+q(l.square))
	c.OK("navigate", slow(visetest.Args{"target": "Fee", "to": "callers", "depth": 3}), `Fee has 2 call sites\.`, `^At depth 2, (\w+\.)?Pay has 1 call site`, `^At depth 3, (\w+\.)?Checkout has 0 call sites`)
	c.OK("navigate", slow(visetest.Args{"target": "Checkout", "to": "callees", "depth": 2}), `has 1 callee\.`, `(?s)^At depth 2, (\w+\.)?Pay has .*^`+q(l.fees))
	c.OK("navigate", slow(visetest.Args{"target": "Fee", "to": "docs"}), `Fee\(`)
}

func (l tongue) breakCaller(t *testing.T, w *visetest.Workspace, c *visetest.Client) {
	before, edit := w.Snapshot(), slow(visetest.Args{"target": "Fee", "old": l.parameter, "new": l.more})
	c.OK("diagnostics", slow(visetest.Args{}), `^No errors`)
	c.OK("edit", edit, `: 2 new errors`, `^`+q(l.pay)+`:\d+:\d+`, `^`+q(l.square)+`:\d+:\d+`)
	c.OK("diagnostics", slow(visetest.Args{}), `^2 errors`)
	undo(t, w, c, before)

	edit["preview"] = true
	c.OK("edit", edit, `^This is preview .*: 2 new errors`)
	c.OK("changes", visetest.Args{"action": "discard"})
	c.OK("diagnostics", slow(visetest.Args{}), `^No errors`)
}

func (l tongue) heads(t *testing.T, w *visetest.Workspace, c *visetest.Client) {
	before := w.Snapshot()
	_, numbered, _ := strings.Cut(c.OK("read", slow(visetest.Args{"target": "Fee"})), "\n")
	c.OK("edit", slow(visetest.Args{"target": "Fee", "new": regexp.MustCompile(`(?m)^\d+\t`).ReplaceAllString(numbered, "")}), `^Nothing changed`)

	c.OK("edit", slow(visetest.Args{"target": "Fee", "new": l.bare}), `0 new errors`)
	if want := strings.Replace(before[l.fees], "/ 10", "/ 20", 1); w.Read(l.fees) != want {
		t.Errorf("a bare replacement gave\n%s", w.Read(l.fees))
	}
	undo(t, w, c, before)

	c.OK("edit", slow(visetest.Args{"target": "Fee", "mode": "before", "new": strings.ReplaceAll(l.bare, "Fee", "Tax")}), `0 new errors`)
	visetest.Match(t, w.Read(l.fees), `(?s)Tax\(.*payment costs.*`+l.attribute+`.* Fee\(`)
	undo(t, w, c, before)

	c.OK("edit", slow(visetest.Args{"target": "Fee", "mode": "delete"}), `: 2 new errors`)
	if left := w.Read(l.fees); strings.Contains(left, "payment costs") || strings.Contains(left, l.attribute) {
		t.Errorf("a deletion left\n%s", left)
	}
	undo(t, w, c, before)
}

func (l tongue) overloaded(t *testing.T, w *visetest.Workspace, c *visetest.Client) {
	if !l.overloads {
		return
	}
	before := w.Snapshot()
	answer := c.Fails("edit", slow(visetest.Args{"target": "Cart.Add", "mode": "delete"}), `matches 2 symbols`, `int count`, `name\)`)
	target, _, _ := strings.Cut(strings.Split(answer, "\n")[2], "  ")
	if text := c.OK("read", slow(visetest.Args{"target": target}), `name\)`); strings.Contains(text, "count") || !maps.Equal(w.Snapshot(), before) {
		t.Errorf("%s does not select one overload, or a file has changed:\n%s", target, text)
	}
	c.Fails("navigate", slow(visetest.Args{"target": "Cart.Add", "to": "references"}), `matches 2 symbols`)
}

func (l tongue) readLibrary(_ *testing.T, w *visetest.Workspace, c *visetest.Client) {
	l.writeExtra(w, 0, "Fee")
	c.OK("read", slow(visetest.Args{"target": l.library}), l.inside)
	c.Fails("edit", slow(visetest.Args{"target": l.library, "mode": "delete"}))
}

func (l tongue) move(t *testing.T, w *visetest.Workspace, c *visetest.Client) {
	before, to := w.Snapshot(), strings.Replace(l.fees, "fees", "costs", 1)
	if l.name != "typescript" && l.name != "rust" && l.name != "python" {
		return // no import names the file, or the server cannot update one
	}
	answer := c.OK("edit", slow(visetest.Args{"target": l.fees, "mode": "move", "new": to}))
	if l.name == "python" {
		visetest.Match(t, answer, `imports were not updated`, `2 new errors`)
	} else {
		visetest.Match(t, answer, `0 new errors`)
		visetest.Match(t, w.Read(l.pay), `costs`)
	}
	undo(t, w, c, before)
}

// asSaved has the files as an editor on Windows leaves them.
func (l tongue) asSaved(t *testing.T, w *visetest.Workspace, c *visetest.Client) {
	for _, file := range []string{l.fees, l.pay, l.square} {
		bom := "\ufeff"
		if l.name == "java" {
			bom = "" // javac refuses one
		}
		w.Write(file, bom+strings.ReplaceAll(w.Read(file), "\n", "\r\n"))
	}
	l.rename(t, w, c)
}
