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

// SetExceptionBreakpoints chooses the exceptions that stop the program.
func (c *Client) SetExceptionBreakpoints(filters []string) Call[None] {
	return send[None](c, "setExceptionBreakpoints", dap.SetExceptionBreakpointsArguments{Filters: filters})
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
	return send[dap.EvaluateResponseBody](c, "evaluate", dap.EvaluateArguments{Expression: expression, FrameId: frame, Context: purpose})
}

// Disassemble gives the instructions from an address on.
func (c *Client) Disassemble(address string, count int) Call[dap.DisassembleResponseBody] {
	return send[dap.DisassembleResponseBody](c, "disassemble", dap.DisassembleArguments{MemoryReference: address, InstructionCount: count})
}
