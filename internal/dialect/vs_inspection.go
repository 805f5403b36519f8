package dialect

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

func inspectionTools() []*dispatch.Tool {
	return slices.Concat(group("Thread",
		tool("thread_switch", caller.Run, "Make a thread the current one, for reading and stepping.", threadSwitch, quiet),
		tool("thread_set_frozen", caller.Run, "Hold a thread while the others run, or release it. Not every debugger can.", threadSetFrozen, quiet),
		tool("thread_get_callstack", caller.Read, "List the frames of a thread.", threadStack),
	), group("Immediate",
		tool("immediate_execute", caller.Run, "Evaluate in the paused program, with calls and assignments.", immediate, quiet, slow),
	), group("Parallel",
		tool("parallel_stacks", caller.Read, "Group the threads by the function that each began with.", parallelStacks),
		tool("parallel_watch", caller.Run, "Give the value of an expression in each thread.", parallelWatch, quiet),
		tool("parallel_tasks_list", caller.Read, "List the goroutines or async tasks, or else the threads that seem to run tasks.", parallelTasks),
	))
}

// paused is the current program, for a tool that reads it.
type paused struct {
	debug.Debuggee
	ws *workspace.Workspace
}

func pausedIn(ws *workspace.Workspace) (paused, error) {
	d, err := current(ws)
	if err == nil && d.State != debug.Paused {
		err = fmt.Errorf("%s is not paused. debug_break pauses it, and debug_get_mode tells when a breakpoint has", d.Title)
	}
	return paused{d, ws}, err
}

func (p paused) where() debug.Where { return debug.Where{Session: p.Session} }

func threadsOf(ctx context.Context, ws *workspace.Workspace) (paused, []debug.Thread, error) {
	p, err := pausedIn(ws)
	if err != nil {
		return p, nil, err
	}
	listed, err := ws.Debug.Threads(ctx, p.Session, "")
	return p, listed.Threads, err
}

// threadOf finds a thread, or with 0, the current one.
func threadOf(ctx context.Context, ws *workspace.Workspace, id int) (paused, debug.Thread, error) {
	p, all, err := threadsOf(ctx, ws)
	if at := slices.IndexFunc(all, func(t debug.Thread) bool { return t.ID == cmp.Or(id, p.Thread) }); at >= 0 {
		return p, all[at], nil
	}
	return p, debug.Thread{}, cmp.Or(err, fmt.Errorf("there is no thread %d. debug_get_threads lists them", id))
}

func location(t debug.Thread) string {
	if t.Frame == nil {
		return ""
	}
	return t.Frame.In
}

func getThreads(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	p, all, err := threadsOf(ctx, ws)
	return reply{Data: object{"currentThreadId": p.Thread, "threads": each(all, func(t debug.Thread) object {
		return object{"id": t.ID, "name": t.Name, "isFrozen": t.Frozen, "isAlive": true, "location": location(t)}
	})}}, err
}

type threadArg struct {
	ThreadID int `json:"threadId" required:"true"`
}

func currentStack(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	return threadStack(ctx, ws, threadArg{})
}

func threadStack(ctx context.Context, ws *workspace.Workspace, a threadArg) (reply, error) {
	p, t, err := threadOf(ctx, ws, a.ThreadID)
	if err != nil {
		return fail(err)
	}
	frames, err := ws.Debug.Frames(ctx, debug.Where{Session: p.Session, Thread: t.ID})
	return reply{Data: object{"threadId": t.ID, "threadName": t.Name, "isFrozen": t.Frozen, "frameCount": len(frames), "frames": each(frames, func(f debug.Frame) object {
		module := p.Title
		if f.Library {
			module = ""
		}
		return object{"functionName": f.In, "module": module, "fileName": absolute(ws, f.Path), "line": f.Line, "language": p.languageOf(f)}
	})}}, err
}

func (p paused) languageOf(f debug.Frame) string {
	if language := p.ws.Backends.Table().LanguageOf(filepath.FromSlash(f.Path)); language != nil {
		return language.Title
	}
	return ""
}

func threadSwitch(ctx context.Context, ws *workspace.Workspace, a threadArg) (reply, error) {
	p, t, err := threadOf(ctx, ws, a.ThreadID)
	if err == nil {
		_, err = ws.Debug.Step(ctx, debug.StepRequest{Session: p.Session, Action: "switch", Thread: t.ID})
	}
	return reply{Data: object{"message": fmt.Sprintf("Thread %d is the current one.", t.ID), "threadId": t.ID, "threadName": t.Name, "location": location(t)}}, err
}

func threadSetFrozen(ctx context.Context, ws *workspace.Workspace, a struct {
	threadArg
	Frozen bool `json:"frozen" required:"true"`
}) (reply, error) {
	action, state := debug.StepAction("thaw"), "thawed"
	if a.Frozen {
		action, state = "freeze", "frozen"
	}
	p, t, err := threadOf(ctx, ws, a.ThreadID)
	if err == nil {
		_, err = ws.Debug.Step(ctx, debug.StepRequest{Session: p.Session, Action: action, Thread: t.ID})
	}
	return reply{Text: fmt.Sprintf("Thread %d is %s.", t.ID, state)}, err
}

func getLocals(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	const mostMembers = 10
	p, err := pausedIn(ws)
	if err != nil {
		return fail(err)
	}
	read, err := ws.Debug.Locals(ctx, p.where(), 1)
	locals := []object{}
	for _, v := range read.Values {
		value := with(object{"name": v.Name, "type": v.Type, "value": v.Text}, "error", v.Error)
		if v.Depth == 0 {
			locals = append(locals, value)
		} else if members, _ := locals[len(locals)-1]["members"].([]object); len(members) < mostMembers {
			locals[len(locals)-1]["members"] = append(members, value)
		}
	}
	return reply{Data: object{"frame": object{"functionName": read.In, "language": p.languageOf(read.Frame)}, "locals": locals}}, err
}

// evaluatedArg lets a client that may not run the program's code still read its variables.
type evaluatedArg struct{ expressionArg }

func (a evaluatedArg) Needs(*workspace.Workspace) caller.Effect {
	if debug.OnlyReads(a.Expression) {
		return caller.Read
	}
	return caller.Run
}

func (a evaluatedArg) value(ctx context.Context, ws *workspace.Workspace, where debug.Where) (debug.Evaluation, error) {
	if caller.From(ctx).May(caller.Run) {
		return ws.Debug.Compute(ctx, where, a.Expression)
	}
	return ws.Debug.Read(ctx, where, a.Expression, 0)
}

func debugEvaluate(ctx context.Context, ws *workspace.Workspace, a evaluatedArg) (reply, error) {
	p, err := pausedIn(ws)
	if err != nil {
		return fail(err)
	}
	value, err := a.value(ctx, ws, p.where())
	if err != nil {
		return fail(err)
	}
	if log, err := pane(ws, ownPane, caller.From(ctx).May(caller.Write)); err == nil && caller.From(ctx).May(caller.Write) {
		fmt.Fprintf(log.Log, "%s = %s\n", a.Expression, value.Text)
	}
	stop, err := ws.Debug.Peek(ctx, p.Session)
	if err != nil {
		return fail(err)
	}
	return data(object{"expression": a.Expression, "value": value.Text, "type": value.Type, "name": value.Name, "frame": stop.In})
}

func immediate(ctx context.Context, ws *workspace.Workspace, a struct {
	expressionArg
	Timeout int `json:"timeout" default:"5000" doc:"Milliseconds"`
}) (reply, error) {
	p, err := pausedIn(ws)
	if err != nil {
		return fail(err)
	}
	limited, cancel := context.WithTimeout(ctx, cmp.Or(time.Duration(a.Timeout)*time.Millisecond, limits.DefaultWait))
	defer cancel()
	value, err := ws.Debug.Evaluate(limited, p.where(), a.Expression)
	return reply{Data: object{"expression": a.Expression, "value": value.Text, "type": value.Type}}, err
}

func topFrame(t debug.Thread) string {
	if frames := t.Frames(); len(frames) > 0 {
		return frames[0].In
	}
	return ""
}

// entryPoint is the outermost of the user's functions, since a runtime begins all its threads alike.
func entryPoint(t debug.Thread) (name string) {
	for _, f := range slices.Backward(t.Frames()) {
		if name = cmp.Or(name, f.In); !f.Library {
			return f.In
		}
	}
	return name
}

func parallelStacks(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	_, all, err := threadsOf(ctx, ws)
	entries := slices.Compact(slices.Sorted(slices.Values(each(all, entryPoint))))
	return reply{Data: object{"totalThreads": len(all), "groupCount": len(entries), "groups": each(entries, func(entry string) object {
		threads := each(only(all, func(t debug.Thread) bool { return entryPoint(t) == entry }), func(t debug.Thread) object {
			return object{"threadId": t.ID, "threadName": t.Name, "isFrozen": t.Frozen, "frameCount": len(t.Frames()), "topFrame": topFrame(t)}
		})
		return object{"entryPoint": entry, "threadCount": len(threads), "threads": threads}
	})}}, err
}

func parallelWatch(ctx context.Context, ws *workspace.Workspace, a evaluatedArg) (reply, error) {
	p, all, err := threadsOf(ctx, ws)
	if err == nil && debug.OnlyReads(a.Expression) {
		var listed debug.Threads
		listed, err = ws.Debug.Threads(ctx, p.Session, a.Expression)
		all = listed.Threads
	}
	if err != nil {
		return fail(err)
	}
	return data(object{"expression": a.Expression, "threadCount": len(all), "results": each(all, func(t debug.Thread) object {
		if t.Value == nil {
			value, err := a.value(ctx, ws, debug.Where{Session: p.Session, Thread: t.ID})
			if t.Value = &value.Value; err != nil {
				t.Value.Error = advice().Replace(err.Error())
			}
		}
		return object{"threadId": t.ID, "threadName": t.Name, "value": orNull(t.Value.Text), "type": orNull(t.Value.Type), "error": orNull(t.Value.Error)}
	})})
}

var taskFrame = text.NewPattern(`(?i)task|async|await|MoveNext|tokio|future`)

func parallelTasks(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	p, threads, err := threadsOf(ctx, ws)
	if err != nil {
		return fail(err)
	}
	related, count, note := []object{}, "unavailable", "This debugger cannot list tasks. These are the threads with a frame whose name suggests one."
	add := func(t debug.Thread, frame string) {
		related = append(related, object{"threadId": t.ID, "threadName": t.Name, "taskRelatedFrame": frame, "topFrame": topFrame(t)})
	}
	if tasks, err := ws.Debug.Tasks(ctx, p.Session); err == nil {
		threads, count, note = nil, strconv.Itoa(tasks.Total), "These are the runtime's own tasks. One that no thread stands for has the id 0."
		for _, t := range tasks.Threads {
			add(t, location(t))
		}
	}
	for _, t := range threads {
		if at := slices.IndexFunc(t.Frames(), func(f debug.Frame) bool { return taskFrame().MatchString(f.In) }); at >= 0 {
			add(t, t.Frames()[at].In)
		}
	}
	return data(object{"activeTaskCount": count, "schedulerConcurrency": "unavailable", "taskRelatedThreadCount": len(related), "taskRelatedThreads": related, "note": note})
}
