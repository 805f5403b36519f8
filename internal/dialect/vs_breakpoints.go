package dialect

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

func breakpointTools() []*dispatch.Tool {
	return slices.Concat(group("Breakpoint",
		tool("breakpoint_set", caller.Run, "Set a breakpoint on a line of a file, or on a function. No program need be running.", breakpointSet, quiet),
		tool("breakpoint_remove", caller.Run, "Remove the breakpoint on a line.", breakpointRemove, quiet),
		tool("breakpoint_list", caller.Read, "List the breakpoints, with how often each has stopped the program.", breakpointList),
		tool("breakpoint_enable", caller.Run, "Turn the breakpoint on a line on or off.", breakpointEnable, quiet),
	), group("Watch",
		tool("watch_add", caller.Run, "Have an expression evaluated at each stop, and now if the program is paused.", watchAdd, quiet),
		tool("watch_remove", caller.Run, "Remove a watch, by its expression or its index.", watchRemove, quiet),
		tool("watch_list", caller.Read, "List the watches, with their values at this stop.", watchList),
	), group("Exception",
		tool("exception_settings_get", caller.Read, "List the types of exception that pause the program where they are thrown.", getExceptions),
		tool("exception_settings_set", caller.Run, "Choose whether a type of exception, or all, pauses the program where it is thrown.", setException, quiet),
	))
}

type lineArgs struct {
	File string `json:"file" required:"true"`
	Line int    `json:"line" required:"true"`
}

func (a lineArgs) alter(ctx context.Context, ws *workspace.Workspace, action debug.BreakAction) (reply, error) {
	changed, err := ws.Debug.Break(ctx, debug.BreakRequest{Action: action, Target: placeArgs{Path: a.File, Line: max(a.Line, 1)}.target()})
	if err != nil {
		return fail(err)
	}
	return say("%s", describeChange(changed))
}

func describeChange(c debug.Changed) string {
	lines := each(c.Breakpoints, func(b debug.Breakpoint) string {
		line := fmt.Sprintf("The breakpoint at %s is %s", b.Place, b.State)
		if b.Why != "" && b.State != debug.Removed {
			line += ": " + b.Why
		}
		return strings.TrimSuffix(line, ".") + "."
	})
	return strings.Join(slices.Compact(lines), "\n")
}

func breakpointSet(ctx context.Context, ws *workspace.Workspace, a struct {
	File         string `json:"file"`
	Line         int    `json:"line"`
	FunctionName string `json:"functionName" doc:"In place of file and line"`
	Condition    string `json:"condition"`
	HitCount     int    `json:"hitCount"`
	HitCountType string `json:"hitCountType" enum:"equal|greaterOrEqual|multiple" default:"equal"`
}) (reply, error) {
	request := debug.BreakRequest{Action: debug.Set, Target: placeArgs{Path: a.File, Line: a.Line}.target(), Options: debug.Options{Condition: a.Condition}}
	if a.FunctionName != "" {
		if request.Target, _ = text.ParseTarget(a.FunctionName); request.Target.Symbol == "" {
			return failf("%.100q is not the name of a function", a.FunctionName)
		}
	} else if a.File == "" || a.Line == 0 {
		return failf("give file and line, or functionName")
	}
	if a.HitCount > 0 {
		request.Options.Hits = map[string]string{"greaterOrEqual": ">=", "multiple": "%"}[a.HitCountType] + strconv.Itoa(a.HitCount)
	}
	changed, err := ws.Debug.Break(ctx, request)
	switch message := describeChange(changed); {
	case err != nil:
		return fail(err)
	case a.FunctionName != "":
		return data(object{"message": message, "functionName": a.FunctionName, "condition": orNull(a.Condition)})
	case a.HitCount > 0:
		return data(object{"message": message, "hitCount": a.HitCount, "hitCountType": a.HitCountType})
	default:
		return reply{Text: message}, nil
	}
}

func breakpointRemove(ctx context.Context, ws *workspace.Workspace, a lineArgs) (reply, error) {
	return a.alter(ctx, ws, debug.Remove)
}

func breakpointEnable(ctx context.Context, ws *workspace.Workspace, a struct {
	lineArgs
	Enabled bool `json:"enabled" required:"true"`
}) (reply, error) {
	if a.Enabled {
		return a.alter(ctx, ws, debug.Enable)
	}
	return a.alter(ctx, ws, debug.Disable)
}

// breakpoints gives each once, with its stops in all sessions.
func breakpoints(ws *workspace.Workspace, fits func(debug.Breakpoint) bool) (merged []debug.Breakpoint, err error) {
	all, err := ws.Debug.Breakpoints("")
	for _, b := range only(all, fits) {
		if n := len(merged); n > 0 && merged[n-1].ID == b.ID {
			merged[n-1].Stops += b.Stops
		} else {
			merged = append(merged, b)
		}
	}
	return merged, err
}

func onLine(b debug.Breakpoint) bool { return b.Exception+b.OnWrite == "" }

func breakpointList(_ context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	all, err := breakpoints(ws, onLine)
	return reply{Data: object{"count": len(all), "breakpoints": each(all, func(b debug.Breakpoint) object {
		kind := "Line"
		if b.In != "" {
			kind = "Function"
		}
		return object{
			"file": absolute(ws, b.Path), "line": b.Line, "column": 1, "enabled": b.State != debug.Disabled, "condition": b.Condition,
			"hitCount": b.Stops, "functionName": b.In, "type": kind, "state": b.State,
		}
	})}}, err
}

// alterAll leaves the settings for exceptions alone.
func alterAll(ctx context.Context, ws *workspace.Workspace, action debug.BreakAction) (reply, error) {
	all, err := breakpoints(ws, onLine)
	for i := 0; i < len(all) && err == nil; i++ {
		_, err = ws.Debug.Break(ctx, debug.BreakRequest{Action: action, Target: text.Target{Raw: strconv.Itoa(all[i].ID)}})
	}
	return reply{Text: fmt.Sprintf("%s %sd.", text.Count(len(all), "breakpoint"), action)}, err
}

func toggleBreakpoint(ctx context.Context, ws *workspace.Workspace, at placeArgs, _ string) (reply, error) {
	there, err := breakpoints(ws, func(b debug.Breakpoint) bool {
		return absolute(ws, b.Path) == at.Path && (b.Line == at.Line || b.MovedFrom == at.Line)
	})
	if err != nil {
		return fail(err)
	} else if len(there) > 0 {
		return lineArgs{at.Path, at.Line}.alter(ctx, ws, debug.Remove)
	}
	return lineArgs{at.Path, at.Line}.alter(ctx, ws, debug.Set)
}

func watches(ws *workspace.Workspace) ([]debug.Value, error) {
	d, err := current(ws)
	if err != nil {
		return ws.Debug.Unevaluated(), nil //nolint:nilerr // Watches outlast programs.
	}
	return ws.Debug.Watches(d.Session)
}

func describeWatch(v debug.Value) object {
	fields := with(object{"expression": v.Name, "value": nil}, "error", v.Error)
	if v.Error == "" && v.Text+v.Type != "" {
		fields["value"], fields["type"] = v.Text, v.Type
	}
	return fields
}

type expressionArg struct {
	Expression string `json:"expression" required:"true"`
}

func watchAdd(ctx context.Context, ws *workspace.Workspace, a expressionArg) (reply, error) {
	if _, err := ws.Debug.Break(ctx, debug.BreakRequest{Action: debug.Set, Watch: []string{a.Expression}}); err != nil {
		return fail(err)
	}
	all, err := watches(ws)
	if at := slices.IndexFunc(all, func(v debug.Value) bool { return v.Name == a.Expression }); at >= 0 && mode(ws) == "Break" {
		return data(with(describeWatch(all[at]), "message", "It is watched."))
	}
	return reply{Data: object{"expression": a.Expression, "message": "It is watched, and gets a value at the next stop."}}, err
}

func watchRemove(ctx context.Context, ws *workspace.Workspace, a struct {
	Expression string `json:"expression"`
	Index      *int   `json:"index" doc:"From 0"`
}) (reply, error) {
	switch all := ws.Debug.Unevaluated(); {
	case a.Expression != "":
	case a.Index == nil:
		return failf("give expression or index")
	case *a.Index >= len(all):
		return failf("there is no watch %d: there are %d, counted from 0", *a.Index, len(all))
	default:
		a.Expression = all[*a.Index].Name
	}
	_, err := ws.Debug.Break(ctx, debug.BreakRequest{Action: debug.Remove, Watch: []string{a.Expression}})
	return reply{Text: a.Expression + " is no longer watched."}, err
}

func watchList(_ context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	all, err := watches(ws)
	list := each(all, describeWatch)
	for i := range list {
		list[i]["index"] = i
	}
	return reply{Data: object{"count": len(list), "watches": list}}, err
}

// One list of exceptions holds for every language, so it answers to each of Visual Studio's names for a group.
var exceptionGroups = []string{"All Languages", "Common Language Runtime Exceptions", "C++ Exceptions", "JavaScript Exceptions", "Python Exceptions"}

func getExceptions(_ context.Context, ws *workspace.Workspace, a struct {
	Group string `json:"group"`
}) (reply, error) {
	at := slices.IndexFunc(exceptionGroups, func(name string) bool { return a.Group == "" || strings.EqualFold(name, a.Group) })
	if at < 0 {
		return failf("there is no group %.100q. The groups are: %s", a.Group, strings.Join(exceptionGroups, ", "))
	}
	all, err := breakpoints(ws, func(b debug.Breakpoint) bool { return b.Exception != "" })
	return reply{Data: object{"groupCount": 1, "groups": []object{{
		"name": exceptionGroups[at], "exceptionCount": len(all),
		"exceptions": each(all, func(b debug.Breakpoint) object {
			return object{"name": b.Exception, "breakWhenThrown": b.State != debug.Disabled}
		}),
	}}}}, err
}

func setException(ctx context.Context, ws *workspace.Workspace, a struct {
	ExceptionName   string `json:"exceptionName" required:"true"`
	BreakWhenThrown bool   `json:"breakWhenThrown" required:"true"`
}) (reply, error) {
	known, err := breakpoints(ws, func(b debug.Breakpoint) bool { return strings.EqualFold(b.Exception, a.ExceptionName) })
	request, message := debug.BreakRequest{Action: debug.Remove, Exception: a.ExceptionName}, "The program does not pause where it is thrown."
	if a.BreakWhenThrown {
		request.Action, message = debug.Set, "The program pauses where it is thrown."
	}
	if err == nil && (a.BreakWhenThrown || len(known) > 0) {
		_, err = ws.Debug.Break(ctx, request)
	}
	return reply{Data: object{"message": message, "exceptionName": a.ExceptionName, "group": exceptionGroups[0], "breakWhenThrown": a.BreakWhenThrown}}, err
}
