package mcpserver

import (
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/dispatch"
)

// lessons say, by group, when Vise beats the habits that a model already has. Some clients show it
// only these and the tools' names.
var lessons = []struct{ group, text string }{
	{"code", "Instead of grep for a symbol, use navigate: exact references, callers and implementations, by name. " +
		"read takes a symbol, or gives an outline, so you need not read whole files. " +
		"edit changes several files at once and answers with the errors that it caused or cured anywhere, so no build is needed to check; changes undoes it."},
	{"build", "test and build give each failure with its path:line, not a log. Work that outlasts a call goes on as a job; output waits for it. " +
		"run starts a server or an interactive program on a terminal, and control types into it."},
	{"debug", "Instead of adding print statements, call debug_trace: it runs a test or program once and returns a table of the values " +
		"at a line or through a function. debug_test pauses a failing or hanging test at its fault. " +
		"To look around at one moment, use debug_start with breakpoints, then debug_step and debug_inspect. profile finds what is slow or leaks."},
	{"ui", "To see and drive a web page or desktop app, use ui_open, then ui_act with several steps: it answers with what changed. " +
		"If a click or an http_request makes a debugged program stop, the answer is that stop."},
	{"live", "preview shows a UI document with a picture, even unsaved. After run with watch, each edit says whether it reloaded."},
}

// Instructions is what a client tells its model about the groups that these tools are in.
func Instructions(tools []*dispatch.Tool) string {
	if len(tools) > 0 && tools[0].Dialect != "" {
		return "" // a dialect has its own, as the hint
	}
	lines := []string{"Vise is an IDE for this workspace. A target is a path, path:line, a symbol (Cart.Close) or path#symbol."}
	for _, lesson := range lessons {
		if slices.ContainsFunc(tools, func(t *dispatch.Tool) bool { return t.Group == lesson.group }) {
			lines = append(lines, lesson.text)
		}
	}
	return strings.Join(lines, "\n")
}
