package dialect

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/bindings"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/console"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

func outputTools() []*dispatch.Tool {
	return slices.Concat(group("Output",
		tool("output_write", caller.Write, "Add a line to a pane of output, which is made if need be.", outputWrite, quiet),
		tool("output_read", caller.Read, "Give the end of a pane, or list the panes. Build, Debug and Tests have the latest build, program and test run.", outputRead),
		tool("output_clear", caller.Write, "Empty a pane.", outputClear, quiet),
		tool("error_list_get", caller.Read, "List the errors, warnings and messages that stand, with no need to build.", errorListGet),
	), group("Diagnostics",
		tool("diagnostics_binding_errors", caller.Read, "Find the XAML binding failures in the latest program's output.", bindingErrors),
	))
}

var (
	buildTitle = text.NewPattern(`(?i)^(build|rebuild|clean)|^execute_command command=Build\.\w+Solution`)
	testTitle  = text.NewPattern(`(?i)^test|^execute_command command=TestExplorer`)
)

func isBuild(j *job.Job) bool   { return j.Kind == "job" && buildTitle().MatchString(j.Title) }
func isTestRun(j *job.Job) bool { return j.Kind == "job" && testTitle().MatchString(j.Title) }
func isProgram(j *job.Job) bool { return j.Kind == console.Kind || j.Kind == "session" }

// standing names the panes that stand for the latest job of a kind.
var standing = []struct {
	name string
	fits func(*job.Job) bool
}{{"Build", isBuild}, {"Debug", isProgram}, {"Tests", isTestRun}}

const ownPane = "VsMcp"

// pane gives the log of a name. One that stands for a job is empty until there is such a job.
func pane(ws *workspace.Workspace, name string, create bool) (*job.Job, error) {
	found, err := ws.Consoles.Find(console.PaneKind+" "+name, false)
	for _, s := range standing {
		if jobs := only(ws.Jobs.All(), s.fits); strings.EqualFold(s.name, name) && len(jobs) > 0 {
			return jobs[len(jobs)-1], nil
		} else if strings.EqualFold(s.name, name) && err != nil && !create {
			return job.Idle(job.Spec{}), nil
		}
	}
	if err != nil && create {
		defer ws.Events.Publish(event.Jobs)
		return ws.Consoles.Find(console.PaneKind+" "+name, true)
	} else if err != nil {
		return nil, fmt.Errorf("there is no pane %.100q. The panes are: %s", name, strings.Join(paneNames(ws), ", "))
	}
	return found, nil
}

func paneNames(ws *workspace.Workspace) (names []string) {
	for _, s := range standing {
		names = append(names, s.name)
	}
	for _, p := range ws.Consoles.Panes() {
		if !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, p.Title) }) {
			names = append(names, p.Title)
		}
	}
	return names
}

// linesOf gives all that a job's log has kept.
func linesOf(j *job.Job) []string {
	if t := j.Terminal(); t != nil {
		t.Sync()
	}
	log, _, _ := j.Log.Since(0)
	if log == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(log, "\r\n", "\n"), "\n"), "\n")
}

func outputWrite(_ context.Context, ws *workspace.Workspace, a struct {
	Text *string `json:"text" required:"true"`
	Pane string  `json:"pane" default:"VsMcp"`
}) (reply, error) {
	j, err := pane(ws, a.Pane, true)
	if err != nil {
		return fail(err)
	}
	fmt.Fprintln(j.Log, strings.TrimSuffix(*a.Text, "\n"))
	return say("Written to %s.", a.Pane)
}

func outputRead(_ context.Context, ws *workspace.Workspace, a struct {
	Pane    string `json:"pane"`
	Tail    int    `json:"tail" default:"200" doc:"Lines; 0 gives all"`
	Pattern string `json:"pattern" doc:"A regular expression that picks lines, in any letter case"`
}) (reply, error) {
	if a.Pane == "" {
		return data(object{"message": "Give one of these as pane.", "panes": paneNames(ws)})
	}
	j, err := pane(ws, a.Pane, false)
	if err != nil {
		return fail(err)
	}
	pattern, err := regexp.Compile("(?i)" + a.Pattern)
	if err != nil {
		return failf("pattern is not a regular expression: %w", err)
	}
	all := linesOf(j)
	matched := only(all, pattern.MatchString)
	shown := last(matched, a.Tail)
	fields := object{"pane": a.Pane, "totalLines": len(all), "truncated": len(shown) < len(matched), "returnedLines": len(shown), "content": strings.Join(shown, "\n")}
	if a.Pattern != "" {
		fields["matchedLines"] = len(matched)
	}
	return data(fields)
}

func outputClear(_ context.Context, ws *workspace.Workspace, a struct {
	Pane string `json:"pane" required:"true"`
}) (reply, error) {
	j, err := pane(ws, a.Pane, false)
	if err != nil {
		return fail(err)
	}
	j.Clear()
	return say("Cleared %s.", a.Pane)
}

func bindingErrors(_ context.Context, ws *workspace.Workspace, a struct {
	Tail int `json:"tail" default:"500" doc:"Lines to look at; 0 means all"`
}) (reply, error) {
	j, err := pane(ws, "Debug", false)
	if err != nil {
		return fail(err)
	}
	all, found := linesOf(j), []object{}
	scanned := last(all, a.Tail)
	for i, line := range scanned {
		if bindings.IsError(line) {
			found = append(found, object{"lineNumber": len(all) - len(scanned) + i + 1, "text": line})
		}
	}
	return data(object{"totalLinesScanned": len(scanned), "bindingErrorCount": len(found), "bindingErrors": found})
}
