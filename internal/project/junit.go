package project

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/project/xmldoc"
)

// JUnitCase is one run of a test in a JUnit XML report.
type JUnitCase struct {
	Suite       string   // the innermost testsuite's name
	Suites      []string // the names of all those around it, outermost first
	Class, Name string
	File        string // as the report has it, or ""
	Line        int
	Seconds     float64
	Outcome     Outcome // Passed, Skipped or Failed
	Type        string  // of the failure, such as an exception's class
	Message     string
	Details     string // the failure's text, which most often is a stack trace
	Output      string
}

type junitSuite struct {
	Name   string       `xml:"name,attr"`
	File   string       `xml:"file,attr"`
	Suites []junitSuite `xml:"testsuite"`
	Cases  []junitCase  `xml:"testcase"`
}

type junitCase struct {
	Name     string       `xml:"name,attr"`
	Class    string       `xml:"classname,attr"`
	File     string       `xml:"file,attr"`
	Line     string       `xml:"line,attr"`
	Time     string       `xml:"time,attr"`
	Status   string       `xml:"status,attr"`
	Failures []junitFault `xml:"failure"`
	Errors   []junitFault `xml:"error"`
	Skipped  *junitFault  `xml:"skipped"`
	Stdout   string       `xml:"system-out"`
	Stderr   string       `xml:"system-err"`
}

type junitFault struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// ReadJUnit reads a JUnit XML report. It gives ErrUnsupported for a text in another format.
func ReadJUnit(content string) ([]JUnitCase, error) {
	root := xmldoc.RootName(content)
	if root != "testsuites" && root != "testsuite" {
		return nil, ErrUnsupported
	}
	var top junitSuite
	if err := xmldoc.Decoder(content).Decode(&top); err != nil {
		return nil, err
	}
	if root == "testsuites" {
		top.Name = ""
	}
	return top.flatten(nil, nil, ""), nil
}

func (s junitSuite) flatten(all []JUnitCase, around []string, file string) []JUnitCase {
	if file = cmp.Or(s.File, file); s.Name != "" {
		around = append(slices.Clip(around), s.Name)
	}
	for _, c := range s.Cases {
		one := JUnitCase{
			Suite: s.Name, Suites: around, Class: c.Class, Name: c.Name, File: cmp.Or(c.File, file), Outcome: Passed,
			Output: strings.TrimSpace(strings.TrimSpace(c.Stdout) + "\n" + strings.TrimSpace(c.Stderr)),
		}
		one.Line, _ = strconv.Atoi(c.Line)
		one.Seconds, _ = strconv.ParseFloat(c.Time, 64)
		switch faults := slices.Concat(c.Failures, c.Errors); {
		case len(faults) > 0:
			one.Outcome, one.Type, one.Message, one.Details = Failed, faults[0].Type, strings.TrimSpace(faults[0].Message), strings.TrimSpace(faults[0].Text)
		case c.Skipped != nil:
			one.Outcome, one.Message = Skipped, cmp.Or(c.Skipped.Message, strings.TrimSpace(c.Skipped.Text))
		case c.Status == "disabled" || c.Status == "notrun": // from CTest and GoogleTest
			one.Outcome = Skipped
		}
		all = append(all, one)
	}
	for _, inner := range s.Suites {
		all = inner.flatten(all, around, file)
	}
	return all
}
