package dialect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/workspace"
)

func consoleTools() []*dispatch.Tool {
	return group("Console",
		tool("console_read", caller.Read, "Give the last lines on a started program's terminal.", consoleRead),
		tool("console_send", caller.Run, "Type a line or press a key on a started program's terminal.", consoleSend, quiet),
		tool("console_get_info", caller.Read, "Give the size and the cursor of a started program's terminal.", consoleInfo),
	)
}

type processArg struct {
	ProcessID int `json:"processId" doc:"By default, the program that was last started"`
}

func pidOf(ws *workspace.Workspace, j *job.Job) int {
	return cmp.Or(ws.Debug.Pid(j.ID), int(j.Pid.Load()))
}

// program gives the job of a process, or else the latest that is debugged, or that runs, or that has run.
func (a processArg) program(ws *workspace.Workspace) (*job.Job, error) {
	all := only(ws.Jobs.All(), func(j *job.Job) bool { return isProgram(j) && (a.ProcessID == 0 || a.ProcessID == pidOf(ws, j)) })
	slices.Reverse(all)
	for _, fits := range []func(*job.Job) bool{
		func(j *job.Job) bool { return j.Running() && j.Kind == "session" }, (*job.Job).Running, func(*job.Job) bool { return true },
	} {
		if at := slices.IndexFunc(all, fits); at >= 0 {
			return all[at], nil
		}
	}
	if a.ProcessID != 0 {
		return nil, fmt.Errorf("process %d is no program that was started here. process_list_debugged lists those under the debugger", a.ProcessID)
	}
	return nil, errors.New("no program has been started. debug_start and debug_start_without_debugging start one")
}

func (a processArg) terminal(ws *workspace.Workspace) (*job.Job, *proc.Terminal, error) {
	j, err := a.program(ws)
	if err != nil {
		return nil, nil, err
	} else if j.Terminal() == nil {
		return nil, nil, fmt.Errorf("%s has no terminal here: it was attached to, or has not started", j.Title)
	}
	j.Terminal().Sync()
	return j, j.Terminal(), nil
}

func consoleRead(_ context.Context, ws *workspace.Workspace, a struct {
	Tail int `json:"tail" default:"200" doc:"Lines; 0 gives all"`
	processArg
}) (reply, error) {
	j, terminal, err := a.terminal(ws)
	if err != nil {
		return fail(err)
	}
	lines := linesOf(j)
	if terminal.IsFull() {
		lines = terminal.Screen().Lines
	}
	return reply{Text: strings.Join(last(lines, a.Tail), "\n")}, nil
}

func consoleSend(ctx context.Context, ws *workspace.Workspace, a struct {
	Text    *string `json:"text"`
	Keys    string  `json:"keys" enum:"ctrl+c|ctrl+break|ctrl+z|enter|escape|esc|tab|backspace|up|down|left|right"`
	Newline bool    `json:"newline" default:"true" doc:"Press Enter after text"`
	processArg
}) (reply, error) {
	j, terminal, err := a.terminal(ws)
	if err != nil {
		return fail(err)
	}
	var keys []proc.Key
	typed := *cmp.Or(a.Text, new(""))
	switch {
	case typed == "" && a.Keys != "":
		keys = make([]proc.Key, 1)
		err = keys[0].UnmarshalText([]byte(strings.Replace(a.Keys, "break", `\`, 1))) // which quits, as Ctrl+Break does
	case a.Text == nil:
		err = errors.New("give text or keys")
	case a.Newline:
		keys = []proc.Key{proc.Enter}
	}
	from := j.Log.End()
	if err == nil {
		err = terminal.Type(typed, keys...)
	}
	if err != nil {
		return fail(err)
	}
	j.Respond(ctx, job.Until{}, from, limits.NextStop)
	return say("Sent to %s.", j.Title)
}

func consoleInfo(_ context.Context, ws *workspace.Workspace, a processArg) (reply, error) {
	j, terminal, err := a.terminal(ws)
	if err != nil {
		return fail(err)
	}
	screen, pid, title := terminal.Screen(), pidOf(ws, j), j.Title
	for _, d := range ws.Debug.Debuggees() {
		if d.Pid == pid {
			title = d.Title // a session's job is named before its program is chosen
		}
	}
	return data(object{
		"processId": pid, "bufferSize": object{"width": screen.Columns, "height": screen.Rows},
		"cursorPosition": object{"x": screen.CursorColumn - 1, "y": screen.CursorRow - 1},
		"windowRect":     object{"left": 0, "top": 0, "right": screen.Columns - 1, "bottom": screen.Rows - 1}, "windowTitle": title,
	})
}
