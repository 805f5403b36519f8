package dialect

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/workspace"
)

func vsDialect() Dialect {
	return Dialect{
		Name: VS,
		Instructions: "This is Vise, a headless IDE, with the tools of vs-mcp. They work for every language here, and no Visual Studio is involved. " +
			"Begin with get_status; get_help lists the tools by category.",
		Presets: map[string][]string{
			"core":  strings.Fields("General Solution Project Build Editor EditPreview Output Navigation NuGet SolutionExplorer Test"),
			"debug": strings.Fields("Debugger Breakpoint Watch Thread Process Immediate Module Register Exception Memory Parallel Diagnostics Console"),
		},
		tools: vsTools,
	}
}

func vsTools() []*dispatch.Tool {
	return slices.Concat(
		generalTools(), solutionTools(), buildTools(), editorTools(), navigationTools(), outputTools(), testTools(), packageTools(),
		debuggerTools(), breakpointTools(), inspectionTools(), machineTools(), consoleTools(), uiTools(), webTools(),
	)
}

// Rechooses reports whether a tool, once it has succeeded, takes the place of the solution that a client began with.
func Rechooses(tool string) bool { return tool == "solution_open" || tool == "solution_close" }

// tool declares one of vs-mcp's.
func tool[A any](name string, effect caller.Effect, doc string, handle handler[A], options ...option) *dispatch.Tool {
	return declare(name, effect, doc, func(ctx context.Context, ws *workspace.Workspace, a A) (reply, error) {
		r, err := handle(ctx, ws, a)
		if err != nil && advice().Replace(err.Error()) != err.Error() {
			err = reworded{err}
		}
		return r, err
	}, options...)
}

// reworded is an error whose next move is in the dialect's terms.
type reworded struct{ error }

func (r reworded) Error() string { return advice().Replace(r.error.Error()) }
func (r reworded) Unwrap() error { return r.error }

// advice has the native calls that services name in their errors, each with what stands for it here.
var advice = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(
		"With debug_step, action=pause stops it and action=continue waits for a stop", "debug_break pauses it, and debug_get_mode tells when it has stopped",
		"With debug_step, action=stop or action=restart", "debug_stop or debug_restart",
		"`debug_step action=restart`", "debug_restart",
		"`debug_step action=stop`", "debug_stop",
		"`debug_step action=continue`", "debug_continue",
		"debug_start attaches again", "debug_attach attaches again",
		"`debug_inspect show=threads`", "debug_get_threads",
		"`debug_inspect show=breakpoints`", "breakpoint_list",
		"`debug_inspect show=processes`", "process_list_local",
		"debug_inspect takes only", "this takes only",
		"show=memory needs an expression:", "give",
		"debug_eval", "immediate_execute",
		"`status topic=edits`", "edit_list_pending",
		"`configure setting=close`", "solution_close",
		"`configure setting=focus_guard value=off`", "focus_guard_set",
		"`packages action=search`", "nuget_search",
		"`projects show=packages`", "nuget_list",
		"Repeat with one as program:", "Choose one with execute_command, as the args of Project.SetAsStartUpProject:",
		"Give program, or test to run a test", "execute_command with Project.SetAsStartUpProject names one",
		"ui_screenshot", "ui_capture_window",
		" `ui_open close=true` closes it", "",
		"ui_open opens another", "Start or connect to another",
	)
})
