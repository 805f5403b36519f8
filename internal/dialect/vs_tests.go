package dialect

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

func testTools() []*dispatch.Tool {
	return group("Test",
		tool("test_discover", caller.Read, "List the tests that the sources declare, with no build.", testDiscover),
		tool("test_run", caller.Build, "Run tests, and give the counts and each failure.", testRun, logged, func(s *dispatch.Spec) { s.Wait = limits.MaxWait }),
		tool("test_results", caller.Read, "Give the outcome of each test in the last run, or in a TRX or JUnit file.", testResults),
	)
}

func testDiscover(ctx context.Context, ws *workspace.Workspace, a struct {
	Project string `json:"project"`
}) (reply, error) {
	path, err := located(ctx, ws, a.Project)
	if err != nil {
		return fail(err)
	}
	tests, partial, err := ws.Projects.ListTests(ctx, path)
	s, _ := solutionOf(ctx, ws) // then no test has a project
	return reply{Data: with(object{"testCount": len(tests), "target": cmp.Or(path, s.path, ws.Root), "tests": each(tests, func(t project.Test) object {
		test := object{"name": t.Name, "framework": nil, "project": owner(ws, s.projects, t.Path), "file": absolute(ws, t.Path), "line": t.Line}
		if language := ws.Backends.Table().LanguageOf(t.Path); language != nil {
			test["framework"] = language.Title
		}
		return test
	})}, "partial", strings.Join(partial, "; "))}, err
}

type testArgs struct {
	Project string `json:"project"`
	Filter  string `json:"filter" doc:"As for dotnet test, such as FullyQualifiedName~Cart"`
	Timeout int    `json:"timeout" default:"120" doc:"Seconds, after which the run is ended"`
}

var filterTerm = text.NewPattern(`^\s*(?:(\w+)\s*(!?[=~]))?\s*([^()=~!]+?)\s*$`)

// translate gives a VSTest filter's meaning to a runner that knows only patterns of names, and categories.
func translate(filter string, r *project.TestRequest) error {
	unknown := fmt.Errorf("outside .NET, a filter is names joined by |, as in FullyQualifiedName~Cart|Name=TestFee; "+
		"after & may follow Category=X, or names to leave out with != or !~. It cannot be %.100q", filter)
	var skipped []string
	for clause := range strings.SplitSeq(filter, "&") {
		var wanted []string
		terms := strings.Split(clause, "|")
		for _, term := range terms {
			m := filterTerm().FindStringSubmatch(term)
			if m == nil {
				return unknown
			}
			property, operator, pattern := strings.ToLower(m[1]), m[2], regexp.QuoteMeta(m[3])
			if strings.HasSuffix(operator, "=") {
				pattern = `\b` + pattern + `$`
			}
			switch named := slices.Contains([]string{"", "fullyqualifiedname", "name", "displayname"}, property); {
			case named && !strings.HasPrefix(operator, "!") && r.Filter == "":
				wanted = append(wanted, pattern)
			case named && strings.HasPrefix(operator, "!") && len(terms) == 1:
				skipped = append(skipped, pattern)
			case strings.HasSuffix(property, "category") && operator == "=" && len(terms) == 1 && r.Category == "":
				r.Category = m[3]
			default:
				return unknown
			}
		}
		r.Filter = cmp.Or(r.Filter, strings.Join(wanted, "|"))
	}
	r.Skip = strings.Join(skipped, "|")
	return nil
}

func testRun(ctx context.Context, ws *workspace.Workspace, a testArgs) (reply, error) {
	path, err := located(ctx, ws, a.Project)
	if err != nil {
		return fail(err)
	}
	projects, err := ws.Projects.Projects(ctx, path)
	request := project.TestRequest{Project: path}
	switch {
	case err != nil || a.Filter == "":
	case slices.ContainsFunc(projects, func(p project.Project) bool { return p.Language != "csharp" }):
		err = translate(a.Filter, &request)
	default:
		request.Args = []string{"--filter=" + a.Filter}
	}
	if err != nil {
		return fail(err)
	}
	limited, cancel := context.WithTimeout(ctx, cmp.Or(time.Duration(a.Timeout)*time.Second, limits.DialectWait))
	defer cancel()
	report, err := ws.Projects.Test(limited, request)
	if err != nil {
		return fail(err)
	}
	verdicts, err := ws.Projects.Verdicts(ctx, "")
	failed := report.Failed + report.Crashed + report.TimedOut
	lines := []string{fmt.Sprintf("%d passed, %d failed and %d skipped.", report.Passed, failed, report.Skipped)}
	if report.Stopped {
		lines = append(lines, "The run was ended before all tests were done. A longer timeout lets it finish.")
	} else if report.NothingMatched {
		lines = append(lines, "No test has run.")
	}
	lines = slices.Concat(lines, each(report.NotBuilt, func(suite string) string { return suite + " did not build." }),
		each(report.Problems, func(p problems.Problem) string { return p.String() + ": " + p.Message }), report.Errors)
	fmt.Fprintln(project.Log(ctx), lines[0])
	return reply{Data: object{
		"success": report.OK, "passed": report.Passed, "failed": failed, "skipped": report.Skipped, "total": report.Passed + failed + report.Skipped,
		"trxPath": nil, "target": cmp.Or(path, ws.Projects.Solution(ctx), ws.Root), "message": strings.Join(lines, "\n"),
		"failedTests": each(only(verdicts, func(v project.Verdict) bool { return v.Failure != nil }), describeVerdict),
	}}, err
}

func describeVerdict(v project.Verdict) object {
	outcomes := map[project.Outcome]string{project.Passed: "Passed", project.Skipped: "NotExecuted"}
	fields := object{"testName": v.Name, "outcome": cmp.Or(outcomes[v.Outcome], "Failed"), "duration": nil}
	if v.Seconds != nil {
		fields["duration"] = time.Time{}.Add(time.Duration(*v.Seconds * float64(time.Second))).Format("15:04:05.0000000")
	}
	if f := v.Failure; f != nil {
		fields["errorMessage"] = f.Message
		fields["stackTrace"] = strings.Join(each(append([]text.Place{f.Place}, f.Callers...), text.Place.String), "\n")
		with(fields, "stdOut", f.Output)
	}
	return fields
}

func testResults(ctx context.Context, ws *workspace.Workspace, a struct {
	TrxPath string `json:"trxPath"`
}) (reply, error) {
	verdicts, err := ws.Projects.Verdicts(ctx, a.TrxPath)
	count := func(outcome project.Outcome) int {
		return len(only(verdicts, func(v project.Verdict) bool { return v.Outcome == outcome }))
	}
	passed, skipped := count(project.Passed), count(project.Skipped)
	return reply{Data: object{
		"trxPath": orNull(absolute(ws, a.TrxPath)), "totalTests": len(verdicts), "passed": passed, "failed": len(verdicts) - passed - skipped,
		"skipped": skipped, "results": each(verdicts, describeVerdict),
	}}, err
}
