package dialect

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/console"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/edit"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

// command is one of Visual Studio's.
type command struct {
	effect caller.Effect
	takes  string // what its args are, or "" if it has none
	run    handler[string]
}

// plain makes a command of a tool's handler with fixed arguments.
func plain[A any](effect caller.Effect, handle handler[A], a A) command {
	return command{effect: effect, run: func(ctx context.Context, ws *workspace.Workspace, _ string) (reply, error) { return handle(ctx, ws, a) }}
}

// atCaret makes a command that is about the active document.
func atCaret(effect caller.Effect, takes string, handle func(context.Context, *workspace.Workspace, placeArgs, string) (reply, error)) command {
	return command{effect, takes, func(ctx context.Context, ws *workspace.Workspace, args string) (reply, error) {
		at, err := activeDocument(ws)
		if err != nil {
			return fail(err)
		}
		return handle(ctx, ws, placeArgs{absolute(ws, at.Path), at.Line, at.Col}, args)
	}}
}

func commands() map[string]command {
	type ws = *workspace.Workspace
	return map[string]command{
		"Build.BuildSolution":   plain(caller.Build, buildSolution, none{}),
		"Build.RebuildSolution": plain(caller.Build, rebuild, none{}),
		"Build.CleanSolution":   plain(caller.Build, clean, none{}),
		"Build.Cancel":          plain(caller.Build, cancelBuilds, none{}),

		"Debug.Start":                 plain(caller.Run, debugStart, none{}),
		"Debug.StartWithoutDebugging": plain(caller.Run, startWithoutDebugging, none{}),
		"Debug.StopDebugging":         plain(caller.Run, debugStop, none{}),
		"Debug.Restart":               plain(caller.Run, debugRestart, none{}),
		"Debug.BreakAll":              plain(caller.Run, move, debug.StepAction("pause")),
		"Debug.StepOver":              plain(caller.Run, move, debug.StepAction("over")),
		"Debug.StepInto":              plain(caller.Run, move, debug.StepAction("into")),
		"Debug.StepOut":               plain(caller.Run, move, debug.StepAction("out")),
		"Debug.DetachAll":             plain(caller.Run, detachAll, none{}),
		"Debug.DeleteAllBreakpoints":  plain(caller.Run, alterAll, debug.Remove),
		"Debug.DisableAllBreakpoints": plain(caller.Run, alterAll, debug.Disable),
		"Debug.EnableAllBreakpoints":  plain(caller.Run, alterAll, debug.Enable),
		"Debug.ToggleBreakpoint":      atCaret(caller.Run, "", toggleBreakpoint),

		"Edit.FormatDocument": atCaret(caller.Write, "", func(ctx context.Context, ws ws, at placeArgs, _ string) (reply, error) {
			return refactor(ctx, ws, ws.Code.Format, placeArgs{Path: at.Path})
		}),
		"Edit.RemoveAndSort": atCaret(caller.Write, "", func(ctx context.Context, ws ws, at placeArgs, _ string) (reply, error) {
			return refactor(ctx, ws, ws.Code.OrganizeImports, placeArgs{Path: at.Path})
		}),
		"Refactor.Rename": atCaret(caller.Write, "the new name", func(ctx context.Context, ws ws, at placeArgs, name string) (reply, error) {
			return refactor(ctx, ws, func(ctx context.Context, t text.Target) (code.Refactoring, error) {
				return ws.Code.Rename(ctx, t, name)
			}, at)
		}),
		"Edit.GoTo": atCaret(caller.Write, "a line, or line:column", goTo),
		"Edit.GoToDefinition": atCaret(caller.Read, "", func(ctx context.Context, ws ws, at placeArgs, _ string) (reply, error) {
			return gotoDefinition(ctx, ws, at)
		}),
		"Edit.FindAllReferences": atCaret(caller.Read, "", func(ctx context.Context, ws ws, at placeArgs, _ string) (reply, error) {
			return findReferences(ctx, ws, at)
		}),
		"Edit.Undo": {effect: caller.Write, run: func(ctx context.Context, ws ws, _ string) (reply, error) { return changed(ws.Edits.Undo(ctx, "")) }},
		"Edit.Redo": {effect: caller.Write, run: func(ctx context.Context, ws ws, _ string) (reply, error) { return changed(ws.Edits.Redo(ctx, "")) }},

		"File.OpenFile": {caller.Write, "a path", func(ctx context.Context, ws ws, path string) (reply, error) {
			return fileOpen(ctx, ws, openArgs{Path: strings.Trim(path, `"`)})
		}},
		"File.Close":               plain(caller.Write, fileClose, closeArgs{}),
		"File.SaveAll":             plain(caller.Read, nothingUnsaved, none{}),
		"File.SaveSelectedItems":   plain(caller.Read, nothingUnsaved, none{}),
		"Window.CloseAllDocuments": plain(caller.Write, closeDocuments, none{}),

		"Project.SetAsStartUpProject": {caller.Write, "a project or a program", func(ctx context.Context, ws ws, name string) (reply, error) {
			active, err := ws.Projects.Configure(ctx, project.SetStartup, strings.Trim(name, `"`))
			return reply{Text: "The startup project is " + active.Startup + "."}, err
		}},
		"TestExplorer.RunAllTests": plain(caller.Build, testRun, testArgs{}),
	}
}

type commandArgs struct {
	Command string `json:"command" required:"true"`
	Args    string `json:"args" doc:"For the command or the task"`
}

func (a commandArgs) find() (command, bool) {
	for name, c := range commands() {
		if strings.EqualFold(name, strings.TrimSpace(a.Command)) {
			return c, true
		}
	}
	return command{}, false
}

// Needs leaves it to the handler to ask for more, should another name prove to be a task's.
func (a commandArgs) Needs(*workspace.Workspace) caller.Effect {
	if c, known := a.find(); known {
		return c.effect
	}
	return caller.Write
}

func executeCommand(ctx context.Context, ws *workspace.Workspace, a commandArgs) (reply, error) {
	c, known := a.find()
	switch args := strings.TrimSpace(a.Args); {
	case !known:
		return runTask(ctx, ws, strings.TrimSpace(a.Command), args)
	case c.takes == "" && args != "":
		return failf("%s takes no args", a.Command)
	case c.takes != "" && args == "":
		return failf("%s needs %s as args", a.Command, c.takes)
	default:
		return c.run(ctx, ws, args)
	}
}

var argument = text.NewPattern(`(?:"[^"]*"|[^\s"])+`)

func runTask(ctx context.Context, ws *workspace.Workspace, name, args string) (reply, error) {
	own, ownErr := ws.Consoles.Tasks(ctx)
	declared, err := ws.Projects.Tasks(ctx)
	names := each(append(own, declared...), func(t project.Task) string { return t.Name })
	_, short, _ := strings.Cut(name, "#") // a task's file may stand before it
	if !slices.ContainsFunc(names, func(task string) bool { return strings.EqualFold(task, name) || task == short }) {
		if len(names) == 0 {
			names = []string{"none"}
		}
		_, unknown := failf("there is no command or task %.100q.\nCommands: %s.\nTasks: %s.", name, strings.Join(slices.Sorted(maps.Keys(commands())), ", "), text.Some(names, 100))
		return fail(errors.Join(unknown, ownErr, err))
	}
	if err := dispatch.Require(ws, caller.From(ctx), "the task "+name, caller.Run); err != nil {
		return fail(err)
	}
	words := each(argument().FindAllString(args, -1), func(word string) string { return strings.ReplaceAll(word, `"`, "") })
	return launch(ctx, ws, console.Request{Task: name, LaunchRequest: project.LaunchRequest{Args: words}})
}

func cancelBuilds(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	builds := only(ws.Jobs.Running(), func(j *job.Job) bool { return isBuild(j) && j != job.From(ctx) })
	if len(builds) == 0 {
		return failf("no build is running")
	}
	for _, j := range builds {
		j.Stop()
	}
	return say("Stopped %s.", text.Count(len(builds), "build"))
}

func refactor(ctx context.Context, ws *workspace.Workspace, work func(context.Context, text.Target) (code.Refactoring, error), at placeArgs) (reply, error) {
	made, outcome, err := ws.Edits.Refactor(ctx, false, func(ctx context.Context) (code.Refactoring, error) { return work(ctx, at.target()) })
	r, err := changed(outcome, err)
	if made.Partial != "" {
		r.Text += "\nIt may not be whole: " + made.Partial
	}
	if len(made.Missed) > 0 {
		r.Text += "\nThe old name still stands at " + text.Some(each(made.Missed, text.Place.String), 20)
	}
	return r, err
}

func changed(o edit.Outcome, err error) (reply, error) {
	if err != nil {
		return fail(err)
	} else if len(o.Files) == 0 {
		return say("Nothing needed to change.")
	}
	return say("Changed %s.%s", text.Some(each(o.Files, func(c edit.FileChange) string { return c.Path }), 20), effects(o))
}

func goTo(ctx context.Context, ws *workspace.Workspace, at placeArgs, to string) (reply, error) {
	before, after, _ := strings.Cut(to, ":")
	line, _ := strconv.Atoi(before)
	column, _ := strconv.Atoi(after)
	if line < 1 {
		return failf("%.40q is no line", to)
	}
	return openAt(ctx, ws, at.Path, text.Pos{Line: line, Col: column})
}

func nothingUnsaved(context.Context, *workspace.Workspace, none) (reply, error) {
	return say("Nothing is unsaved: each edit goes straight to disk.")
}
