package dialect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/console"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/running"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

func debuggerTools() []*dispatch.Tool {
	return slices.Concat(group("Debugger",
		tool("debug_start", caller.Run, "Build the startup project and run it under the debugger; or let a paused one go on.", debugStart, slow),
		tool("debug_start_without_debugging", caller.Run, "Build the startup project and run it on a terminal.", startWithoutDebugging, slow),
		tool("debug_stop", caller.Run, "End debugging. A launched program ends with it, and an attached one runs on.", debugStop, quiet),
		tool("debug_restart", caller.Run, "Build the debugged program and start it again.", debugRestart, slow),
		tool("debug_attach", caller.Run, "Debug a running process, given by its id or a part of its name.", debugAttach, slow),
		tool("debug_break", caller.Run, "Pause the debugged program.", moving("pause"), quiet),
		tool("debug_continue", caller.Run, "Let the paused program go on.", moving("continue"), quiet),
		tool("debug_step", caller.Run, "Take one step, and tell where it has ended.", debugStep, quiet),
		tool("debug_get_callstack", caller.Read, "List the frames of the current thread.", currentStack),
		tool("debug_get_locals", caller.Read, "List the variables of the current frame, with their first members.", getLocals),
		tool("debug_get_threads", caller.Read, "List the threads of the paused program.", getThreads),
		tool("debug_get_mode", caller.Read, "Give the debugger's mode: Design, Running or Break.", getMode),
		tool("debug_evaluate", caller.Run, "Give the value of an expression in the paused program. It may not assign.", debugEvaluate, quiet),
	), group("Process",
		tool("process_list_debugged", caller.Read, "List the processes that are under the debugger.", listDebugged),
		tool("process_list_local", caller.Read, "List the processes that debug_attach can take.", listLocal),
		tool("process_detach", caller.Run, "Stop debugging one process, and leave it running.", ending("detach"), quiet),
		tool("process_terminate", caller.Run, "End one debugged process.", ending("stop"), quiet),
	))
}

var errNotDebugging = errors.New("nothing is being debugged. debug_start or debug_attach begins that")

// current gives the program that the debugger's tools are about: the latest that is paused, or else the latest.
func current(ws *workspace.Workspace) (debug.Debuggee, error) {
	all := ws.Debug.Debuggees()
	if len(all) == 0 {
		return debug.Debuggee{}, errNotDebugging
	}
	slices.Reverse(all)
	return all[max(slices.IndexFunc(all, func(d debug.Debuggee) bool { return d.State == debug.Paused }), 0)], nil
}

func mode(ws *workspace.Workspace) string {
	switch d, err := current(ws); {
	case err != nil:
		return "Design"
	case d.State == debug.Paused:
		return "Break"
	}
	return "Running"
}

func getMode(_ context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	return data(object{"mode": mode(ws)})
}

func standingOf(r debug.Report, err error) (reply, error) {
	switch {
	case err != nil:
		return fail(err)
	case r.Stop != nil:
		return say("%s", strings.TrimSpace(fmt.Sprintf("%s is paused (%s) in %s at %s. %s", r.Title, r.Stop.Reason, r.Stop.In, r.Stop.Place, r.Stop.Message)))
	case r.End != nil:
		return say("Debugging has ended: %s %s.", r.Title, r.End.How)
	}
	return say("%s is %s.", r.Title, r.State)
}

// withDisplay gives a client that drives apps, and has no display of its own, the private one.
func withDisplay(ctx context.Context, ws *workspace.Workspace) context.Context {
	if lists(ctx, "UI") && caller.From(ctx).Env.Get("DISPLAY") == "" {
		if placed, err := ws.Display.Private(ctx); err == nil { // most programs need none
			return placed
		}
	}
	return ctx
}

// begin waits for a start however long the build takes, and for a stop only a moment.
func begin(ctx context.Context, ws *workspace.Workspace, start func(context.Context) (debug.Report, error)) (debug.Report, error) {
	ws.UI.Forget(ctx)
	moment, cancel := context.WithTimeout(ctx, time.Millisecond)
	defer cancel()
	report, err := start(moment)
	if err != nil {
		return report, err
	}
	return ws.Debug.Started(ctx, report.Session, limits.NextStop)
}

func debugStart(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	if d, err := current(ws); err == nil && d.State == debug.Paused {
		return move(ctx, ws, "continue")
	} else if err == nil {
		return failf("%s is being debugged already. debug_restart starts it anew", d.Title)
	}
	return standingOf(begin(withDisplay(ctx, ws), ws, func(ctx context.Context) (debug.Report, error) {
		return ws.Debug.Start(ctx, debug.Subject{}, nil, job.Until{})
	}))
}

func debugRestart(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	d, err := current(ws)
	if err != nil {
		return fail(err)
	}
	return standingOf(begin(ctx, ws, func(ctx context.Context) (debug.Report, error) {
		return ws.Debug.Step(ctx, debug.StepRequest{Session: d.Session, Action: "restart"})
	}))
}

func startWithoutDebugging(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	return launch(withDisplay(ctx, ws), ws, console.Request{})
}

// launch starts a program or a task, and waits until it has ended or come to rest.
func launch(ctx context.Context, ws *workspace.Workspace, r console.Request) (reply, error) {
	p, err := ws.Consoles.Start(ctx, r)
	if err != nil {
		return fail(err)
	}
	p.Await(ctx, job.Until{})
	state, tail := "is running, and console_read shows its output", p.Log.Tail(20)
	if !p.Running() {
		result, err := p.Result()
		if err != nil {
			return fail(err)
		}
		if state = fmt.Sprint(result); r.Task != "" && result.(proc.Exit).Code != 0 {
			return failf("the task %s %s.\n%s", r.Task, state, tail)
		}
	}
	return say("%s", strings.TrimSpace(fmt.Sprintf("Started %s. It %s.\n%s", p.Title, state, tail)))
}

func debugAttach(ctx context.Context, ws *workspace.Workspace, a struct {
	ProcessName string `json:"processName"`
	ProcessID   int    `json:"processId"`
}) (reply, error) {
	if a.ProcessID == 0 {
		if a.ProcessName == "" {
			return failf("give processId or processName")
		}
		found, err := processesLike(ctx, ws, a.ProcessName)
		if err != nil {
			return fail(err)
		} else if len(found) == 0 {
			return failf("no process has %.100q in its name. process_list_local lists them", a.ProcessName)
		}
		a.ProcessID = found[0].Pid
	}
	process, err := running.Find(ctx, strconv.Itoa(a.ProcessID))
	if err != nil {
		return fail(err)
	}
	state, err := standingOf(begin(ctx, ws, func(ctx context.Context) (debug.Report, error) {
		return ws.Debug.Start(ctx, debug.Subject{Attach: strconv.Itoa(process.Pid)}, nil, job.Until{})
	}))
	return reply{Data: object{"message": state.Text, "processName": process.Name, "processId": process.Pid}}, err
}

// move waits briefly for the next stop, so that the call after it finds the program paused.
func move(ctx context.Context, ws *workspace.Workspace, action debug.StepAction) (reply, error) {
	d, err := current(ws)
	if err != nil {
		return fail(err)
	} else if action != "pause" && d.State != debug.Paused {
		return failf("%s is not paused. debug_break pauses it", d.Title)
	}
	patience := limits.StepEnd
	if action == "continue" {
		patience = limits.NextStop
	}
	ws.UI.Forget(ctx)
	soon, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return standingOf(ws.Debug.Step(soon, debug.StepRequest{Session: d.Session, Action: action}))
}

func moving(action debug.StepAction) handler[none] {
	return func(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
		return move(ctx, ws, action)
	}
}

func debugStep(ctx context.Context, ws *workspace.Workspace, a struct {
	Direction string `json:"direction" required:"true" enum:"over|into|out"`
}) (reply, error) {
	return move(ctx, ws, debug.StepAction(a.Direction))
}

// release ends the debugging of some programs, each in the way that how gives.
func release(ctx context.Context, ws *workspace.Workspace, all []debug.Debuggee, how func(debug.Debuggee) debug.StepAction) (reply, error) {
	if len(all) == 0 {
		return fail(errNotDebugging)
	}
	ws.UI.Forget(ctx)
	var lines []string
	for _, d := range all {
		if _, err := ws.Debug.Step(ctx, debug.StepRequest{Session: d.Session, Action: how(d)}); err != nil {
			return fail(err)
		}
		lines = append(lines, fmt.Sprintf(map[debug.StepAction]string{"stop": "Ended %s.", "detach": "Detached from %s, which runs on."}[how(d)], d.Title))
	}
	return say("%s", strings.Join(lines, "\n"))
}

func debugStop(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	return release(ctx, ws, ws.Debug.Debuggees(), func(d debug.Debuggee) debug.StepAction {
		if d.Attached {
			return "detach"
		}
		return "stop"
	})
}

func detachAll(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	return release(ctx, ws, ws.Debug.Debuggees(), func(debug.Debuggee) debug.StepAction { return "detach" })
}

type debuggedArg struct {
	ProcessID int `json:"processId" required:"true"`
}

func ending(action debug.StepAction) handler[debuggedArg] {
	return func(ctx context.Context, ws *workspace.Workspace, a debuggedArg) (reply, error) {
		all := ws.Debug.Debuggees()
		chosen := only(all, func(d debug.Debuggee) bool { return d.Pid == a.ProcessID })
		if len(chosen) == 0 && len(all) > 0 {
			return failf("process %d is not being debugged. These are: %s", a.ProcessID, text.Some(each(all, func(d debug.Debuggee) string { return strconv.Itoa(d.Pid) }), 20))
		}
		return release(ctx, ws, chosen, func(debug.Debuggee) debug.StepAction { return action })
	}
}

func listDebugged(_ context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	all := ws.Debug.Debuggees()
	return data(object{"count": len(all), "processes": each(all, func(d debug.Debuggee) object {
		return object{"processId": d.Pid, "name": d.Title, "isBeingDebugged": true}
	})})
}

func processesLike(ctx context.Context, ws *workspace.Workspace, part string) ([]debug.Process, error) {
	all, err := ws.Debug.Processes(ctx)
	return only(all, func(p debug.Process) bool { return hasFolded(p.Name, part) }), err
}

func listLocal(ctx context.Context, ws *workspace.Workspace, a struct {
	Filter string `json:"filter" doc:"A part of the name"`
}) (reply, error) {
	found, err := processesLike(ctx, ws, a.Filter)
	return reply{Data: object{"count": len(found), "processes": each(found, func(p debug.Process) object { return object{"processId": p.Pid, "name": p.Name} })}}, err
}
