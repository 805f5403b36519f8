package project

import (
	"regexp"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/text"
)

// Marks describes a language of braces in which attributes mark the tests.
type Marks struct {
	Namespace text.Pattern // finds what leads every name in a file; it may be nil
	Block     text.Pattern // finds the name of a class or module
	Test      text.Pattern // matches an attribute that makes the next function a test
	Category  text.Pattern // finds one, of the next function or block
	Function  text.Pattern // finds a function's name, once attributes are taken from its line
	Attribute text.Pattern
	Dot       string // joins the parts of a name
	Nested    string // joins the names of blocks
}

var inert = text.NewPattern(`(?s:/\*.*?\*/|""".*?""")|//.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'`)

// MarkedTests finds the tests of a source file by its text alone.
func (h Host) MarkedTests(path string, m Marks) []Test {
	source := files.Text(path)
	if !m.Test().MatchString(source) {
		return nil
	}
	// Strings and comments are blanked, so that each byte keeps its place.
	code := inert().ReplaceAllStringFunc(source, func(s string) string {
		blank := []byte(s)
		for i, c := range blank {
			if c != '\n' {
				blank[i] = ' '
			}
		}
		return string(blank)
	})
	type block struct {
		name       string
		depth      int
		categories []string
	}
	var tests []Test
	var open []block
	var next *block
	var categories []string
	var prefix string
	marked, depth, offset, number := false, 0, 0, 0
	for line := range strings.Lines(code) {
		written := source[offset : offset+len(line)]
		offset, number = offset+len(line), number+1
		if m.Namespace != nil && m.Namespace().MatchString(line) {
			prefix = m.Namespace().FindStringSubmatch(line)[1] + m.Dot
		}
		for _, found := range m.Category().FindAllStringSubmatchIndex(written, -1) {
			if line[found[0]] != ' ' {
				categories = append(categories, written[found[2]:found[3]])
			}
		}
		marked = marked || m.Test().MatchString(line)
		bare := m.Attribute().ReplaceAllString(line, "")
		if found := m.Block().FindStringSubmatch(bare); found != nil {
			next, categories = &block{found[1], depth, categories}, nil
		} else if found := m.Function().FindStringSubmatch(bare); found != nil {
			var names []string
			for _, b := range open {
				names, categories = append(names, b.name), append(categories, b.categories...)
			}
			if name := strings.TrimPrefix(strings.Join(names, m.Nested)+m.Dot, m.Dot) + found[1]; marked {
				tests = append(tests, Test{prefix + name, text.Place{Path: h.Shown(path), Pos: text.Pos{Line: number}}, categories})
			}
			marked, categories = false, nil
		}
		for _, c := range bare {
			switch c {
			case ';':
				next = nil
			case '{':
				if depth++; next != nil {
					open, next = append(open, *next), nil
				}
			case '}':
				depth--
				open = slices.DeleteFunc(open, func(b block) bool { return b.depth >= depth })
			}
		}
	}
	return tests
}

// Literals gives the alternatives of a pattern that has nothing else special but dots, which a
// runner that looks for parts of names can then be given. It gives nil for any other pattern.
func Literals(pattern string) []string {
	if !regexp.MustCompile(`^[\pL\pN_.:]+(\|[\pL\pN_.:]+)*$`).MatchString(pattern) {
		return nil
	}
	return strings.Split(pattern, "|")
}

// Wanted gives a test of whether a run is about a name: by Filter, Skip and Only.
func (r *TestRun) Wanted() (func(name string) bool, error) {
	keep, err := r.Selector()
	return func(name string) bool {
		return keep(name) && (r.Only == nil || slices.ContainsFunc(r.Only, func(c Case) bool { return c.Name == "" || c.Name == name }))
	}, err
}

// OnlyNames lists the names in Only. It gives nil if the run is of all tests, or of some whole suite.
func (r *TestRun) OnlyNames() []string {
	var names []string
	for _, c := range r.Only {
		if c.Name == "" {
			return nil
		}
		names = append(names, c.Name)
	}
	return names
}

// Named keeps the tests that a name means, being their whole name or its last parts. Where there is
// none, it gives the names of all.
func Named(tests []Test, name, dot string) (found []Test, others []string) {
	for _, test := range tests {
		if test.Name == name || strings.HasSuffix(test.Name, dot+name) {
			found = append(found, test)
		}
		others = append(others, test.Name)
	}
	return found, others
}
