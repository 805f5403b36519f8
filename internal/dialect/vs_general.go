package dialect

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/display"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/workspace"
)

func generalTools() []*dispatch.Tool {
	return group("General",
		tool("execute_command", caller.Run, "Run a Visual Studio command that has a headless meaning, such as Build.BuildSolution or Edit.FormatDocument, "+
			"or one of the workspace's tasks. An unknown name lists both.", executeCommand, logged),
		tool("get_status", caller.Read, "Show the solution, the active document and the debugger's mode.", getStatus),
		tool("get_help", caller.Read, "List the tools by category, with advice on driving apps and pages.", getHelp),
		tool("focus_guard_get", caller.Read, "Tell whether the windows of launched programs are kept off the person's screen.", getFocusGuard),
		tool("focus_guard_set", caller.Write, "Keep the windows of launched programs on a private display, or stop doing so.", setFocusGuard, quiet),
		tool("focus_guard_audit_read", caller.Read, "List the latest changes of the person's foreground window, oldest first.", readAudit),
		tool("focus_guard_audit_clear", caller.Write, "Forget the recorded changes of the foreground window.", clearAudit, quiet),
	)
}

func getStatus(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	status := object{
		"solution": object{"name": "", "path": "", "isOpen": false}, "solutionState": "NoSolution", "activeDocument": nil,
		"debuggerMode": mode(ws), "vsVersion": "", "vsEdition": "Vise",
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		status["vsVersion"] = info.Main.Version
	}
	if s, err := solutionOf(ctx, ws); err == nil {
		status["solution"], status["solutionState"] = object{"name": filepath.Base(s.path), "path": s.path, "isOpen": true}, "Ready"
	}
	if at, err := activeDocument(ws); err == nil {
		status["activeDocument"] = absolute(ws, at.Path)
	}
	return data(status)
}

func getHelp(ctx context.Context, _ *workspace.Workspace, _ none) (reply, error) {
	tools, categories := only(vsTools(), func(t *dispatch.Tool) bool { return lists(ctx, t.Group) }), []object{}
	for i, t := range tools {
		if i == 0 || tools[i-1].Group != t.Group {
			members := only(tools, func(other *dispatch.Tool) bool { return other.Group == t.Group })
			categories = append(categories, object{"category": t.Group, "tools": each(members, func(t *dispatch.Tool) object {
				return object{"name": t.Name, "description": t.Doc}
			})})
		}
	}
	guidelines := object{}
	if lists(ctx, "UI") {
		guidelines["ui_automation"] = "The ui_ tools act on the program that was last started, over AT-SPI on Linux. Look with ui_snapshot, then act by " +
			"automationId or name. Points and bounds count from the corner of the app's first window. While it is paused, only pictures work."
	}
	if lists(ctx, "Web") {
		guidelines["web_debugging"] = "Start Chrome, Edge or Firefox with --remote-debugging-port=9222, then call web_connect. " +
			"Console messages and requests are recorded from then on."
	}
	return data(object{"totalTools": len(tools), "categories": categories, "guidelines": guidelines})
}

// getFocusGuard has no durations to give: the guard holds for as long as it is on.
func getFocusGuard(_ context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	return data(object{"enabled": ws.Display.Guarded(), "debugLockDurationMs": 0, "buildLockDurationMs": 0})
}

func setFocusGuard(ctx context.Context, ws *workspace.Workspace, a struct {
	Enabled bool `json:"enabled" required:"true"`
}) (reply, error) {
	if err := ws.Display.Guard(ctx, a.Enabled); err != nil {
		return fail(err)
	}
	message := "The focus guard is off."
	if a.Enabled {
		message = "The focus guard is on: programs that start from now on get a private display."
	}
	return data(object{"enabled": a.Enabled, "message": message})
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func readAudit(ctx context.Context, ws *workspace.Workspace, a struct {
	Limit int `json:"limit" default:"100"`
}) (reply, error) {
	log, err := ws.Display.Read(ctx)
	if err != nil {
		return fail(err)
	}
	events := each(last(log.Changes, a.Limit), func(c display.Change) object {
		from := cmp.Or(c.From, new(display.Change))
		return object{
			"timestamp": stamp(c.Time), "hwnd": fmt.Sprintf("0x%X", c.Window), "processId": c.Pid, "processName": c.Process, "windowTitle": c.Title,
			"prevHwnd": fmt.Sprintf("0x%X", from.Window), "prevProcessId": from.Pid, "prevProcessName": from.Process, "prevWindowTitle": from.Title,
			"focusGuardWasOn": c.Guard,
		}
	})
	return data(object{"totalObserved": log.Total, "bufferMax": limits.FocusChanges, "returnedCount": len(events), "events": events})
}

func clearAudit(_ context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	ws.Display.Clear()
	return data(object{"message": "The recorded changes are forgotten."})
}
