package debug

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	protocol "github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/roots"
)

// A logpoint's message starts with logMark and the target's index, and has logMark between its cells.
const logMark = "\x1f"

// onlyLines reports whether each target is a line at which values are read once, by no call.
func (t *table) onlyLines() bool {
	for i, at := range t.sites {
		if assigns, _ := t.assigned(i); assigns || at.symbol != "" || t.program.Language.Debug.Loop.Matches(at.file.Line(at.line)) {
			return false
		}
	}
	return !hasCall(t.Condition) && !slices.ContainsFunc(t.Expressions, hasCall)
}

// logsSuffice reports whether logpoints can tell all.
func (t *table) logsSuffice() bool {
	return t.onlyLines() && len(t.Expressions) > 0 && !strings.ContainsAny(strings.Join(t.Expressions, ""), "{}")
}

func (t *table) logMessage(target int) string {
	return fmt.Sprint(logMark, target, logMark, "{", strings.Join(t.Expressions, "}"+logMark+"{"), "}")
}

// recordLog reports whether an adapter's output belongs to the trace, and records it if so.
func (t *table) recordLog(message string) bool {
	if line, ok := strings.CutPrefix(message, eventMark); ok {
		return t.recordLines(strings.NewReader(line)) == nil
	}
	cells := strings.Split(strings.TrimSuffix(message, "\n"), logMark)
	e := observation{Kind: Hit}
	if len(cells) != len(t.Expressions)+2 {
		return false
	}
	if _, err := fmt.Sscan(cells[1], &e.Target); err != nil || e.Target < 0 || e.Target >= len(t.sites) {
		return false
	}
	e.Line = t.sites[e.Target].line
	row := t.program.row
	for i, cell := range cells[2:] {
		v := valueOf(row, t.Expressions[i], cell, "", 0)
		if failure := row.Trace.LogError.Find(cell); failure != "" {
			v = Value{Name: v.Name, Error: row.Tidy.Apply(failure)}
		}
		e.Values = append(e.Values, v)
	}
	t.record(e)
	return true
}

// arm sets a breakpoint on each target line, and on every line of each target function. It reports
// whether any has bound.
func (f *follower) arm(ctx context.Context) (bool, error) {
	byFile := map[string][]protocol.SourceBreakpoint{}
	for i, at := range f.sites {
		for line := at.first; line <= at.last && at.fault(f.link.Language) == ""; line++ {
			if at.isBlank(line) || f.Calls && !f.row.Trace.Entry.Matches(at.file.Line(line)) {
				continue
			}
			one := protocol.SourceBreakpoint{Line: line, Condition: f.guard()}
			if f.logs {
				one.LogMessage = f.logMessage(i)
			}
			// The adapter's own test of the condition saves a stop.
			if f.Condition != "" && !hasCall(f.Condition) && f.functionAt(at.file.Abs, line) < 0 {
				one.Condition = strings.TrimPrefix(one.Condition+" && ("+f.Condition+")", " && ")
			}
			if !slices.ContainsFunc(byFile[at.file.Abs], func(other protocol.SourceBreakpoint) bool { return other.Line == line }) {
				byFile[at.file.Abs] = append(byFile[at.file.Abs], one)
			}
		}
	}
	anyBound := false
	for path, asked := range byFile {
		body, err := f.link.setBreakpoints(ctx, path, asked)
		if err != nil {
			return false, err
		}
		for i, at := range f.sites {
			bound, why := false, ""
			for n, verdict := range body.Breakpoints[:min(len(body.Breakpoints), len(asked))] {
				if at.holds(path, asked[n].Line) {
					bound, why = bound || verdict.Verified, f.row.Tidy.Apply(verdict.Message)
				}
			}
			if anyBound = anyBound || bound; !bound && why != "" {
				f.record(observation{Kind: unbound, Target: i, Text: why})
			}
		}
	}
	return anyBound, nil
}

func (f *follower) disarm(ctx context.Context) {
	if f.lift(ctx, f.link); len(f.addresses) > 0 {
		_ = f.link.SetInstructionBreakpoints(nil, "").Err(ctx) // the program may have ended
	}
}

// guard is the condition that keeps the calls which expressions make out of the trace.
func (f *follower) guard() string {
	if hasCall(f.Condition) || slices.ContainsFunc(f.Expressions, hasCall) {
		return f.row.Trace.OwnRun
	}
	return ""
}

func (at site) holds(path string, line int) bool {
	return at.file.Abs == path && at.first <= line && line <= at.last
}

func (t *table) functionAt(path string, line int) int {
	return slices.IndexFunc(t.sites, func(at site) bool { return at.symbol != "" && at.holds(path, line) })
}

func (f *follower) lineAt(path string, line int) int {
	return slices.IndexFunc(f.sites, func(at site) bool { return at.symbol == "" && at.holds(path, line) })
}

func (f *follower) resolve(source *protocol.Source) string {
	if source == nil {
		return ""
	}
	if _, ok := f.paths[source.Path]; !ok {
		f.paths[source.Path], _ = roots.Resolve(source.Path)
	}
	return f.paths[source.Path]
}

// survey reads a function's machine code, at its first stop, for two kinds of places that a line
// breakpoint misses: where it returns, and where a loop's header starts each later round.
func (f *follower) survey(ctx context.Context, top protocol.StackFrame, at site) error {
	if f.surveyed[top.Name] || !f.link.Capabilities().SupportsDisassembleRequest {
		return nil
	}
	f.surveyed[top.Name] = true
	code, err := f.machineCode(ctx, top.InstructionPointerReference, at)
	if err != nil {
		return err
	}
	seen, due := map[int]bool{}, false
	for i, instruction := range code {
		line := instruction.Line
		if i == 0 || line != code[i-1].Line {
			traced := at.holds(at.file.Abs, line) && !f.Calls
			due, seen[line] = seen[line] && traced && f.link.Language.Debug.Loop.Matches(at.file.Line(line)), true
		}
		if f.row.Trace.Return.Matches(instruction.Instruction) && at.symbol != "" {
			if i > 0 && f.row.Trace.Epilogue.Matches(code[i-1].Instruction) {
				instruction = code[i-1]
			} else if i+1 < len(code) && len(instruction.InstructionBytes) == len("c3") {
				f.fragile[code[i+1].Address] = true
			}
			f.addresses[instruction.Address] = true
		} else if due && !f.row.Trace.Jump.Matches(instruction.Instruction) {
			f.addresses[instruction.Address], due = false, false
		}
	}
	return f.link.SetInstructionBreakpoints(slices.Collect(maps.Keys(f.addresses)), f.guard()).Err(ctx)
}

// machineCode gives the instructions from an address to the end of its function, each with its line.
func (f *follower) machineCode(ctx context.Context, address string, at site) (code []protocol.DisassembledInstruction, err error) {
	const chunk, most = 500, 100_000
	first, last := at.declaration()
	for line := 0; len(code) < most; {
		body, err := f.link.Disassemble(address, chunk+1).Wait(ctx)
		if err != nil || len(body.Instructions) <= chunk {
			return code, err
		}
		for _, instruction := range body.Instructions[:chunk] {
			if instruction.Location != nil && !strings.HasPrefix(instruction.Location.Path, "<") {
				if line = instruction.Line; f.resolve(instruction.Location) != at.file.Abs || line < first || line > last {
					return code, nil
				}
			}
			if f.row.Trace.Beyond.Matches(instruction.Instruction) {
				return code, nil
			}
			instruction.Line = line
			code = append(code, instruction)
		}
		address = body.Instructions[chunk].Address
	}
	return code, nil
}

// declaration gives the lines of the function that a site is, or else of its whole file.
func (at site) declaration() (first, last int) {
	if at.symbol != "" {
		return at.first, at.last
	}
	return 1, at.file.Lines()
}
