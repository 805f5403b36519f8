//go:build linux

package e2e

import (
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/dialect"
	"github.com/vise-ide/vise/internal/visetest"
)

// Servers leave a declaration's keywords, type or semicolon out of its range. What an agent writes
// in its place must not have them twice.
func TestVSCTakesADeclarationWhole(t *testing.T) {
	t.Parallel()
	type change struct{ name, kind, read, written, result string }
	for _, language := range []struct {
		server, manifest, settings, file, source string
		changes                                  []change
	}{
		{"gopls", "go.mod", "module m\n\ngo 1.22\n", "a.go", "package m\n\ntype T struct{}\n\nconst one = 1 // stays\n\nvar (\n\ttwo = 2\n)\n", []change{
			{"T", "class", "type T struct{}", "type U struct{ n int }", "\ntype U struct{ n int }\n"},
			{"one", "constant", "const one = 1", "one = 11", "\nconst one = 11 // stays\n"},
			{"two", "variable", "two = 2", "two = 22", "\n\ttwo = 22\n"},
		}},
		{"tsc", "tsconfig.json", "{}", "a.ts", "export const one = 1;\nlet two = 2;\nlet three = 3, four = 4;\n", []change{
			{"one", "variable", "export const one = 1;", "export const one = 11;", "export const one = 11;\n"},
			{"two", "variable", "let two = 2;", "two = 22", "\nlet two = 22;\n"},
			{"three", "variable", "three = 3", "three = 33", "\nlet three = 33, four = 4;\n"},
		}},
		{"clangd", "compile_flags.txt", "-xc++\n", "a.cpp", "struct S {\n  int n;\n};\n", []change{
			{"S", "class", "struct S {\n  int n;\n};", "struct S { long n; };", "struct S { long n; };\n"},
			{"S", "class", "struct S { long n; };", "struct S {}", "struct S {};\n"},
		}},
	} {
		t.Run(language.server, func(t *testing.T) {
			t.Parallel()
			visetest.Needs(t, language.server)
			w := visetest.New(t)
			w.Write(language.manifest, language.settings)
			w.Write(language.file, language.source)
			c := speak(t, w, &tally{dialect: dialect.VSC})
			for _, change := range language.changes {
				args := pairs("filePath", language.file, "name", change.name, "type", change.kind, "wait", 300)
				c.json("read_symbol", args, "symbolContent="+change.read)
				args["newContent"] = change.written
				c.json("edit_symbol", args)
				if now := w.Read(language.file); !strings.Contains(now, change.result) {
					t.Errorf("after %q, the file is:\n%s", change.written, now)
				}
			}
		})
	}
}

func TestVSCReplacesNoMoreThanIsNamed(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "gopls")
	const source = "package m\n\nvar one, two = 1, 2\n\nfunc open() {\n\nfunc next() {}\n"
	w := visetest.New(t)
	w.Write("go.mod", "module m\n\ngo 1.22\n")
	w.Write("a.go", source)
	c := speak(t, w, &tally{dialect: dialect.VSC})
	c.Fails("edit_symbol", pairs("filePath", "a.go", "name", "one", "type", "variable", "newContent", "var one = 11", "wait", 300), `declared together with two`)
	c.Fails("edit_symbol", pairs("filePath", "a.go", "name", "open", "type", "function", "newContent", "func open() {}", "wait", 300), `is not closed`)
	fileIs(t, w, "a.go", source)
}
