package dap

import (
	"context"

	"github.com/google/go-dap"
)

// None is the body of a reply that says only "done".
type None struct{}

// Motion is a request that sets a thread going, or halts it.
type Motion string

// The motions.
const (
	Continue Motion = "continue"
	Next     Motion = "next"
	StepIn   Motion = "stepIn"
	StepOut  Motion = "stepOut"
	Pause    Motion = "pause"
)

// Capabilities is what the adapter has advertised.
func (c *Client) Capabilities() dap.Capabilities {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.can
}

func (c *Client) offers(command string) bool {
	can := c.Capabilities()
	switch command {
	case "configurationDone":
		return can.SupportsConfigurationDoneRequest
	case "disassemble":
		return can.SupportsDisassembleRequest
	case "setInstructionBreakpoints":
		return can.SupportsInstructionBreakpoints
	case "setFunctionBreakpoints":
		return can.SupportsFunctionBreakpoints
	case "dataBreakpointInfo", "setDataBreakpoints":
		return can.SupportsDataBreakpoints
	case "exceptionInfo":
		return can.SupportsExceptionInfoRequest
	case "modules":
		return can.SupportsModulesRequest
	case "readMemory":
		return can.SupportsReadMemoryRequest
	case "setVariable":
		return can.SupportsSetVariable
	case "setExceptionBreakpoints":
		return len(can.ExceptionBreakpointFilters) > 0
	}
	return true // every adapter must take the others
}

// Initialize opens the conversation. Lines count from 1, as everywhere in Vise.
func (c *Client) Initialize(ctx context.Context, adapter string) error {
	can, err := send[dap.Capabilities](c, "initialize", dap.InitializeRequestArguments{
		ClientID: "vise", AdapterID: adapter, PathFormat: "path", LinesStartAt1: true, ColumnsStartAt1: true,
		SupportsVariableType: true, SupportsVariablePaging: true, SupportsRunInTerminalRequest: true,
	}).Wait(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.can = can
	return err
}

// Launch starts the program. Some adapters reply only after ConfigurationDone.
func (c *Client) Launch(arguments map[string]any) Call[None] {
	return send[None](c, "launch", arguments)
}

// Attach joins a program that runs. Its reply may come as late as that of Launch.
func (c *Client) Attach(arguments map[string]any) Call[None] {
	return send[None](c, "attach", arguments)
}

// Disconnect ends the conversation, and with terminate the program too.
func (c *Client) Disconnect(terminate bool) Call[None] {
	return send[None](c, "disconnect", map[string]bool{"terminateDebuggee": terminate})
}

// Own sends a request that only this adapter knows.
func (c *Client) Own(command string, arguments any) Call[None] {
	return send[None](c, command, arguments)
}

// ConfigurationDone lets the program run.
func (c *Client) ConfigurationDone() Call[None] { return send[None](c, "configurationDone", None{}) }

// SetBreakpoints replaces the breakpoints of one file.
func (c *Client) SetBreakpoints(path string, list []dap.SourceBreakpoint) Call[dap.SetBreakpointsResponseBody] {
	return send[dap.SetBreakpointsResponseBody](c, "setBreakpoints", map[string]any{
		"source": dap.Source{Path: path}, "breakpoints": append([]dap.SourceBreakpoint{}, list...),
	})
}

// SetInstructionBreakpoints replaces the breakpoints at addresses.
func (c *Client) SetInstructionBreakpoints(addresses []string, condition string) Call[None] {
	list := make([]dap.InstructionBreakpoint, len(addresses))
	for i, address := range addresses {
		list[i] = dap.InstructionBreakpoint{InstructionReference: address, Condition: condition}
	}
	return send[None](c, "setInstructionBreakpoints", dap.SetInstructionBreakpointsArguments{Breakpoints: list})
}

// SetFunctionBreakpoints replaces the breakpoints at functions.
func (c *Client) SetFunctionBreakpoints(names []string) Call[None] {
	list := make([]dap.FunctionBreakpoint, len(names))
	for i, name := range names {
		list[i].Name = name
	}
	return send[None](c, "setFunctionBreakpoints", dap.SetFunctionBreakpointsArguments{Breakpoints: list})
}

// DataBreakpointInfo asks how writes to an expression can be watched.
func (c *Client) DataBreakpointInfo(frame int, expression string) Call[dap.DataBreakpointInfoResponseBody] {
	return send[dap.DataBreakpointInfoResponseBody](c, "dataBreakpointInfo", map[string]any{"name": expression, "frameId": frame})
}

// SetDataBreakpoints replaces the breakpoints on writes.
func (c *Client) SetDataBreakpoints(ids []string) Call[dap.SetDataBreakpointsResponseBody] {
	list := make([]dap.DataBreakpoint, len(ids))
	for i, id := range ids {
		list[i] = dap.DataBreakpoint{DataId: id, AccessType: "write"}
	}
	return send[dap.SetDataBreakpointsResponseBody](c, "setDataBreakpoints", dap.SetDataBreakpointsArguments{Breakpoints: list})
}

// ExceptionInfo describes the exception that a thread has stopped at.
func (c *Client) ExceptionInfo(thread int) Call[dap.ExceptionInfoResponseBody] {
	return send[dap.ExceptionInfoResponseBody](c, "exceptionInfo", dap.ExceptionInfoArguments{ThreadId: thread})
}

// SetExceptionBreakpoints chooses the exceptions that stop the program.
func (c *Client) SetExceptionBreakpoints(filters []string) Call[None] {
	return send[None](c, "setExceptionBreakpoints", dap.SetExceptionBreakpointsArguments{Filters: append([]string{}, filters...)})
}

// Move sends a motion. The stop that follows is an event.
func (c *Client) Move(motion Motion, thread int) Call[None] {
	return send[None](c, string(motion), map[string]int{"threadId": thread})
}

// Threads lists the threads.
func (c *Client) Threads() Call[dap.ThreadsResponseBody] {
	return send[dap.ThreadsResponseBody](c, "threads", None{})
}

// StackTrace gives the innermost frames of a thread.
func (c *Client) StackTrace(thread, levels int) Call[dap.StackTraceResponseBody] {
	return send[dap.StackTraceResponseBody](c, "stackTrace", dap.StackTraceArguments{ThreadId: thread, Levels: levels})
}

// Scopes lists the groups of a frame's variables.
func (c *Client) Scopes(frame int) Call[dap.ScopesResponseBody] {
	return send[dap.ScopesResponseBody](c, "scopes", dap.ScopesArguments{FrameId: frame})
}

// Variables lists what a scope or a value holds.
func (c *Client) Variables(reference int) Call[dap.VariablesResponseBody] {
	return send[dap.VariablesResponseBody](c, "variables", dap.VariablesArguments{VariablesReference: reference})
}

// Items lists some items of a collection.
func (c *Client) Items(reference, start, count int) Call[dap.VariablesResponseBody] {
	return send[dap.VariablesResponseBody](c, "variables", dap.VariablesArguments{VariablesReference: reference, Filter: "indexed", Start: start, Count: count})
}

// SetVariable assigns to a variable of a scope.
func (c *Client) SetVariable(reference int, name, value string) Call[None] {
	return send[None](c, "setVariable", dap.SetVariableArguments{VariablesReference: reference, Name: name, Value: value})
}

// Evaluate evaluates an expression in a frame. With whole, it asks for a value that is not cut
// short, where the adapter can give one.
func (c *Client) Evaluate(frame int, expression string, whole bool) Call[dap.EvaluateResponseBody] {
	purpose := "repl"
	if whole && c.Capabilities().SupportsClipboardContext {
		purpose = "clipboard"
	}
	return c.EvaluateFor(purpose, frame, expression)
}

// NoFrame has an expression evaluated outside all frames. Some adapters number theirs from 0.
const NoFrame = -1

// EvaluateFor evaluates an expression in one of the protocol's contexts.
func (c *Client) EvaluateFor(purpose string, frame int, expression string) Call[dap.EvaluateResponseBody] {
	arguments := map[string]any{"expression": expression, "context": purpose}
	if frame != NoFrame {
		arguments["frameId"] = frame
	}
	return send[dap.EvaluateResponseBody](c, "evaluate", arguments)
}

// Modules lists the libraries or source modules that are loaded.
func (c *Client) Modules() Call[dap.ModulesResponseBody] {
	return send[dap.ModulesResponseBody](c, "modules", None{})
}

// ReadMemory gives the bytes at an address.
func (c *Client) ReadMemory(address string, count int) Call[dap.ReadMemoryResponseBody] {
	return send[dap.ReadMemoryResponseBody](c, "readMemory", dap.ReadMemoryArguments{MemoryReference: address, Count: count})
}

// Disassemble gives the instructions from an address on.
func (c *Client) Disassemble(address string, count int) Call[dap.DisassembleResponseBody] {
	return send[dap.DisassembleResponseBody](c, "disassemble", dap.DisassembleArguments{MemoryReference: address, InstructionCount: count})
}
