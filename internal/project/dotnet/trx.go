package dotnet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/xmldoc"
	"github.com/vise-ide/vise/internal/text"
)

// trx is Visual Studio's file of test results.
type trx struct {
	Times struct {
		Start  string `xml:"start,attr"`
		Finish string `xml:"finish,attr"`
	}
	Results []trxResult `xml:"Results>UnitTestResult"`
	Tests   []struct {
		ID     string `xml:"id,attr"`
		Method struct {
			Class    string `xml:"className,attr"`
			Name     string `xml:"name,attr"`
			Assembly string `xml:"codeBase,attr"`
		} `xml:"TestMethod"`
	} `xml:"TestDefinitions>UnitTest"`
	Notes []struct {
		Outcome string `xml:"outcome,attr"`
		Text    string
	} `xml:"ResultSummary>RunInfos>RunInfo"`
}

type trxResult struct {
	ID      string      `xml:"testId,attr"`
	Name    string      `xml:"testName,attr"`
	Outcome string      `xml:"outcome,attr"`
	Took    string      `xml:"duration,attr"` // as in 00:00:01.25
	Message string      `xml:"Output>ErrorInfo>Message"`
	Stack   string      `xml:"Output>ErrorInfo>StackTrace"`
	Stdout  string      `xml:"Output>StdOut"`
	Stderr  string      `xml:"Output>StdErr"`
	Rows    []trxResult `xml:"InnerResults>UnitTestResult"`
}

func readTRX(content string) (report trx, err error) {
	if xmldoc.RootName(content) != "TestRun" {
		return report, project.ErrUnsupported
	}
	err = xmldoc.Decoder(content).Decode(&report)
	return report, err
}

// aborted gives the reason why the run did not come to its end, or "".
func (t trx) aborted() string {
	for _, note := range t.Notes {
		if note.Outcome == "Error" && strings.Contains(note.Text, "test run was aborted") {
			return strings.TrimSpace(note.Text)
		}
	}
	return ""
}

// ReadResults reads a TRX file.
func (e *Ecosystem) ReadResults(ctx context.Context, content string, run *project.TestRun) error {
	report, err := readTRX(content)
	if err != nil {
		return err
	}
	start, _ := time.Parse(time.RFC3339Nano, report.Times.Start)
	if finish, err := time.Parse(time.RFC3339Nano, report.Times.Finish); err == nil && !start.IsZero() {
		run.Report.Seconds = finish.Sub(start).Round(10 * time.Millisecond).Seconds()
	}
	e.record(ctx, report, run, func(assembly string) string { return assembly }, func(string) bool { return true })
	if reason := report.aborted(); reason != "" {
		run.Report.Errors = append(run.Report.Errors, project.Ending(reason))
	}
	return nil
}

var timedOut = text.NewPattern(`(?i)^test (execution|.*) (timed out|exceeded .*timeout)`)

// record tells run of the results that are wanted. suiteOf gives the project of an assembly.
func (e *Ecosystem) record(ctx context.Context, report trx, run *project.TestRun, suiteOf func(string) string, wanted func(string) bool) {
	reader, byID := files.NewReader(e.Roots), map[string]int{}
	for i, test := range report.Tests {
		byID[test.ID] = i
	}
	for _, outer := range report.Results {
		var class, method, suite string
		if i, ok := byID[outer.ID]; ok {
			m := report.Tests[i].Method
			class, _, _ = strings.Cut(m.Class, ",") // MSTest used to add the assembly
			method, suite = m.Name, suiteOf(m.Assembly)
		}
		if outer.Rows == nil {
			outer.Rows = []trxResult{outer}
		}
		for _, r := range outer.Rows {
			c := project.Case{Suite: suite, Name: fullName(class, method, r.Name)}
			var hours, minutes, seconds float64
			if _, err := fmt.Sscanf(r.Took, "%f:%f:%f", &hours, &minutes, &seconds); err == nil && wanted(c.Name) {
				run.Took(c, hours*3600+minutes*60+seconds)
			}
			switch {
			case !wanted(c.Name):
			case slices.Contains([]string{"Passed", "PassedButRunAborted", "Completed", "Warning"}, r.Outcome):
				run.Pass(c, project.Passed, false)
			case slices.Contains([]string{"NotExecuted", "Inconclusive", "NotRunnable", "Pending"}, r.Outcome):
				run.Pass(c, project.Skipped, false)
			default:
				f := project.Failure{Test: c.Name, Outcome: project.Failed, Message: cmp.Or(strings.TrimSpace(r.Message), r.Outcome), Output: project.LastOutput(r.Stdout + r.Stderr)}
				if r.Outcome == "Timeout" || timedOut().MatchString(f.Message) {
					f.Outcome = project.TimedOut
				} else if r.Outcome == "Aborted" {
					f.Outcome = project.Crashed
				}
				f.Locate(e.Stack(ctx, reader, e.Roots.Workspace, r.Stack))
				run.Fail(c, f)
			}
		}
	}
}

// fullName gives Namespace.Class.Method, with the arguments of a row. Frameworks differ in how much of
// that they show, and a test may be shown under any name.
func fullName(class, method, shown string) string {
	method = strings.TrimPrefix(qualified(method), class+".")
	switch {
	case class == "" || strings.HasPrefix(shown, class+"."):
		return shown
	case strings.HasPrefix(shown, method):
		return class + "." + shown
	}
	return class + "." + method + " (" + shown + ")"
}

// qualified takes a row's arguments off a name.
func qualified(name string) string {
	name, _, _ = strings.Cut(name, "(")
	return strings.TrimSpace(name)
}
