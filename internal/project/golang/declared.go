package golang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/text"
)

// testFunc is the name of a function that go test runs: a prefix, and then no lower-case letter.
var testFunc = text.NewPattern(`^(Test|Benchmark|Fuzz|Example)(\P{Ll}.*)?$`)

// declaration is a function, and the line that it starts on.
type declaration struct {
	name string
	line int
}

// functions lists the functions that a file declares, as far as it can be parsed, and its package.
func functions(source string) (pkg string, list []declaration) {
	positions := token.NewFileSet()
	file, _ := parser.ParseFile(positions, "", source, parser.SkipObjectResolution)
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil {
			list = append(list, declaration{f.Name.Name, positions.Position(f.Pos()).Line})
		}
	}
	return file.Name.Name, list
}

// testsIn lists the tests, benchmarks, fuzz tests and examples of a file.
func testsIn(path string) []string {
	var names []string
	_, list := functions(files.Text(path))
	for _, d := range list {
		if testFunc().MatchString(d.name) && d.name != "TestMain" {
			names = append(names, d.name)
		}
	}
	return names
}

// declares finds the line on which a file declares a function, or 0, and gives the file's package.
func declares(path, function string) (pkg string, line int) {
	source := files.Text(path)
	if !strings.Contains(source, "func "+function+"(") && !strings.Contains(source, "func "+function+" ") {
		return "", 0
	}
	pkg, list := functions(source)
	for _, d := range list {
		if d.name == function {
			return pkg, d.line
		}
	}
	return pkg, 0
}

// splitName takes the file off a test's name. Where two packages have a test of one name, it is
// written as a symbol in a file is: cart/cart_test.go#TestTotal.
func splitName(name string) (file, test string) {
	if file, test, ok := strings.Cut(name, "_test.go#"); ok {
		return file + "_test.go", test
	}
	return "", name
}

// exactly gives the -run pattern that selects one test or subtest.
func exactly(name string) string {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	return strings.Join(parts, "/")
}
