package node

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// nesting stands between the file, the suites and the test in a name.
const nesting = " > "

// declared is a test or a suite as its source has it.
type declared struct {
	name     string // with the suites around it
	line     int
	suite    bool
	computed bool // some of its name is known only when it runs
}

const quoted = `"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`(?:[^`\\\\]|\\\\(?s:.))*`"

var (
	// token matches what may hide a bracket, the start of a declaration, or a bracket. A slash starts
	// a regular expression only after a character that no operand ends with.
	token = text.NewPattern(`//.*|/\*(?s:.*?)\*/|` + quoted + `|[(,=:!&|?]\s*/(?:[^/*\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*\])(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*\])*/` +
		`|(?:\bt\.|[.$]?\b)(?:[fx]?describe|suite|[fx]?it|x?test)(?:\.\w+)*\s*\(|[()]`)
	declaration = text.NewPattern(`^(?:t\.)?(\w+)((?:\.(?:only|skip|todo|concurrent|sequential|fails|failing|each|for|skipIf|runIf))*)\s*\($`)
	firstString = text.NewPattern(`^\s*(` + quoted + `)\s*[,)]`)
	curried     = text.NewPattern(`\.(each|for|skipIf|runIf)$`)
	escaped     = text.NewPattern(`\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)`)
)

// declarations finds the calls of test, it, describe and suite in a source.
func declarations(source string) (found []declared) {
	type call struct {
		declared
		open    bool   // it is a declaration, and not any bracket
		awaited string // the function whose result is called next, such as "test.each"
	}
	doc := text.NewDoc(source)
	var stack []call
	declare := func(function string, from, after int) call {
		d := declared{name: "…", line: doc.LineAt(from), computed: true, suite: strings.Contains(function, "describe") || strings.HasPrefix(function, "suite")}
		if m := firstString().FindStringSubmatch(source[after:]); m != nil {
			d.name = unquote(m[1])
			d.computed = m[1][0] == '`' && strings.Contains(d.name, "${") || strings.HasSuffix(function, ".each") || strings.HasSuffix(function, ".for")
		}
		for _, outer := range slices.Backward(stack) {
			if outer.open {
				d.name, d.computed = outer.name+nesting+d.name, d.computed || outer.computed
				break
			}
		}
		found = append(found, d)
		return call{declared: d, open: true}
	}
	var closed call
	closedAt := -1
	for _, at := range token().FindAllStringIndex(source, -1) {
		word := source[at[0]:at[1]]
		m := declaration().FindStringSubmatch(word)
		switch {
		case m != nil && curried().MatchString(m[2]):
			stack = append(stack, call{awaited: m[1] + m[2]})
		case m != nil:
			stack = append(stack, declare(m[1], at[0], at[1]))
		case word == "(" && closedAt == at[0] && closed.awaited != "":
			stack = append(stack, declare(closed.awaited, at[0], at[1]))
		case word[0] == '(' || word[0] != '/' && strings.HasSuffix(word, "("):
			stack = append(stack, call{})
		case word == ")" && len(stack) > 0:
			closed, closedAt, stack = stack[len(stack)-1], at[1], stack[:len(stack)-1]
		}
	}
	return found
}

func unquote(literal string) string {
	return escaped().ReplaceAllStringFunc(literal[1:len(literal)-1], func(escape string) string {
		if r, _, _, err := strconv.UnquoteChar(escape, 0); err == nil {
			return string(r)
		}
		return escape[1:]
	})
}

// ListTests reads the test files, and runs nothing.
func (e *Ecosystem) ListTests(_ context.Context, scope project.Scope) (tests []project.Test, partial string, _ error) {
	for _, file := range scope.TestFiles() {
		for _, d := range declarations(files.Text(file)) {
			if d.computed {
				partial = "a test whose name is computed is listed once, as its source has it"
			}
			if !d.suite {
				tests = append(tests, project.Test{Name: e.testName(file, d.name), Place: text.Place{Path: e.Shown(file), Pos: text.Pos{Line: d.line}}})
			}
		}
	}
	return tests, partial, nil
}

func (e *Ecosystem) testName(file, name string) string {
	return strings.TrimSuffix(e.Shown(file)+nesting+name, nesting)
}

var fileFirst = text.NewPattern(`(?s)^(.+?\.[cm]?[jt]sx?)(?:(?: > | › |::|#)(.*))?$`)

// splitName takes the file off a test's name, if it starts with one of a scope's.
func splitName(scope project.Scope, test string) (inFiles []string, name string) {
	m := fileFirst().FindStringSubmatch(test)
	if m == nil {
		return nil, test
	}
	end := "/" + strings.TrimPrefix(cleanGlob(m[1]), "/")
	for _, file := range scope.Sources {
		if strings.HasSuffix("/"+cleanGlob(file), end) {
			inFiles = append(inFiles, file)
		}
	}
	if inFiles == nil {
		return nil, test
	}
	return inFiles, m[2]
}

// Tests finds a test or a suite by its whole name or the end of that. With its file, a computed name
// is taken on trust.
func (e *Ecosystem) Tests(_ context.Context, scopes []project.Scope, r project.LaunchRequest) (found []project.Candidate, others []string, _ error) {
	var exact []project.Candidate
	for _, scope := range scopes {
		named, typed := splitName(scope, r.Test)
		list := named
		if list == nil {
			c := readTsconfig(scope.Root)
			list = slices.DeleteFunc(scope.TestFiles(), func(file string) bool { return c.emits() && roots.Within(c.outDir, file) })
		}
		for _, file := range list {
			all, names := declarations(files.Text(file)), []string{}
			for _, d := range all {
				if others = append(others, e.testName(file, d.name)); d.name == typed || strings.HasSuffix(d.name, nesting+typed) ||
					strings.ReplaceAll(d.name, nesting, " ") == typed {
					names = append(names, d.name)
				}
			}
			if len(names) == 0 && named != nil && (typed == "" || slices.ContainsFunc(all, func(d declared) bool { return d.computed })) {
				names = append(names, typed)
			}
			for _, name := range slices.Compact(names) {
				c := e.testCandidate(scope, file, name)
				if found = append(found, c); c.Name == r.Test {
					exact = append(exact, c)
				}
			}
		}
	}
	if exact != nil {
		return exact[:1], nil, nil
	}
	return found, others, nil
}
