package debug

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	protocol "github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/running"
	"github.com/vise-ide/vise/internal/text"
)

// Module is a library, an assembly or a source module of a program.
type Module struct {
	Name    string `json:"name"`
	Path    string `json:"path,omitempty"`
	Version string `json:"version,omitempty"`
	Symbols string `json:"symbols,omitempty"` // what the debugger says of them
	Own     bool   `json:"own,omitempty"`
}

// Modules lists what a paused program has loaded, the user's own first.
func (s *Service) Modules(ctx context.Context, id string) ([]Module, error) {
	v, err := s.view(ctx, Where{Session: id})
	if err != nil {
		return nil, err
	}
	var modules []Module
	if info, err := buildinfo.ReadFile(v.link.Program); err == nil {
		modules = []Module{{Name: cmp.Or(info.Main.Path, info.Path), Own: true}, {Name: "std", Version: info.GoVersion}}
		for _, dependency := range info.Deps {
			modules = append(modules, Module{Name: dependency.Path, Version: dependency.Version})
		}
		return modules, nil
	}
	listed, err := v.link.modules(ctx, v.frame)
	var others []Module
	for _, raw := range listed {
		f := s.frames(ctx, v.link, 0, []protocol.StackFrame{{Source: &protocol.Source{Path: raw.Path}}})[0]
		if m := (Module{Name: raw.Name, Path: f.Path, Version: raw.Version, Symbols: raw.SymbolStatus, Own: !f.Library}); m.Own {
			modules = append(modules, m)
		} else {
			others = append(others, m)
		}
	}
	return append(modules, others...), v.link.offered(err, "list modules")
}

func (l *link) modules(ctx context.Context, frame Frame) ([]protocol.Module, error) {
	if l.row.Probe.Answers("modules") {
		answer, err := l.ask(ctx, frame, "modules", nil)
		return answer.Modules, err
	}
	body, err := l.Modules().Wait(ctx)
	return body.Modules, err
}

// Registers reads the general registers of a frame.
func (s *Service) Registers(ctx context.Context, where Where) (Locals, error) {
	v, err := s.view(ctx, where)
	if err != nil {
		return Locals{}, err
	}
	l := v.link
	if len(l.row.Registers) > 0 {
		l.EvaluateFor("repl", dap.NoFrame, l.row.Registers[0])
		defer l.EvaluateFor("repl", dap.NoFrame, l.row.Registers[1])
	}
	frames, err := s.stack(ctx, l, v.frame.thread, v.frame.Index+1) // after a call, some adapters number them anew
	if err != nil || len(frames) <= v.frame.Index {
		return Locals{}, cmp.Or(l.worded(err), errors.New("that frame is gone"))
	}
	scopes, err := l.Scopes(frames[v.frame.Index].id).Wait(ctx)
	at := slices.IndexFunc(scopes.Scopes, func(scope protocol.Scope) bool { return strings.EqualFold(scope.Name, "registers") })
	if err != nil || at < 0 {
		return Locals{}, cmp.Or(l.worded(err), l.cannot("read registers"))
	}
	listed, err := l.Variables(scopes.Scopes[at].VariablesReference).Wait(ctx)
	if err == nil && len(listed.Variables) > 0 && strings.Contains(listed.Variables[0].Name, "Registers") { // the first of several sets
		listed, err = l.Variables(listed.Variables[0].VariablesReference).Wait(ctx)
	}
	registers := Locals{Frame: v.frame}
	for _, r := range listed.Variables {
		if r.VariablesReference == 0 && len(r.Value) < brief {
			registers.Values = append(registers.Values, Value{Name: strings.TrimSpace(r.Name), Text: leadingZeros().ReplaceAllString(r.Value, "0x$1")})
		}
	}
	return registers, l.worded(err)
}

var leadingZeros = text.NewPattern(`^0x0+([0-9a-f])`)

// Memory is some bytes of a program.
type Memory struct {
	Address uint64 `json:"address"`
	Bytes   []byte `json:"bytes"`
}

// Memory reads from an address, or from where a value or what it points to lies.
func (s *Service) Memory(ctx context.Context, where Where, expression string) (m Memory, err error) {
	expression = strings.TrimSpace(expression)
	if m.Address, err = strconv.ParseUint(expression, 0, 64); err != nil && !onlyReads(expression) {
		return m, errors.New("show=memory needs an expression: an address such as 0x7ffc10, or a variable, a field or an element")
	}
	literal := err == nil
	v, err := s.view(ctx, where)
	if err != nil {
		return m, err
	}
	switch l := v.link; {
	case l.row.Probe.Answers("memory"):
		var answer probeAnswer
		if !literal {
			answer, err = l.ask(ctx, v.frame, "place", question{"expression": strings.TrimLeft(expression, "&")})
			m.Address = answer.Address
		}
		if err == nil {
			answer, err = l.ask(ctx, v.frame, "memory", question{"address": m.Address, "size": limits.MemoryRead})
			m.Bytes, _ = hex.DecodeString(answer.Bytes)
		}
	case l.row.Memory != "":
		m, err = l.dump(ctx, v.frame, expression, literal)
	default:
		m, err = l.readMemory(ctx, v.frame, expression, literal)
	}
	return m, v.link.offered(err, "read memory")
}

var (
	dumpLine = text.NewPattern(`(?m)^\s*(0x[0-9a-f]+):(.*)$`)
	dumpByte = text.NewPattern(`\s|0x`)
)

// dump reads memory with a command of the debugger.
func (l *link) dump(ctx context.Context, frame Frame, expression string, literal bool) (m Memory, err error) {
	forms := l.row.Addresses
	if literal {
		forms = []string{"%s"}
	}
	for _, form := range forms {
		var body protocol.EvaluateResponseBody
		if body, err = l.EvaluateFor("repl", frame.id, fmt.Sprintf(l.row.Memory, limits.MemoryRead, fmt.Sprintf(form, expression))).Wait(ctx); err != nil {
			continue
		}
		for i, line := range dumpLine().FindAllStringSubmatch(body.Result, -1) {
			if i == 0 {
				m.Address, _ = strconv.ParseUint(line[1], 0, 64)
			}
			m.Bytes, _ = hex.AppendDecode(m.Bytes, []byte(dumpByte().ReplaceAllString(line[2], "")))
		}
		break
	}
	return m, err
}

func (l *link) readMemory(ctx context.Context, frame Frame, reference string, literal bool) (m Memory, err error) {
	if !l.Capabilities().SupportsReadMemoryRequest {
		return m, dap.ErrNotOffered
	}
	if !literal {
		value, err := l.EvaluateFor("hover", frame.id, reference).Wait(ctx)
		if err != nil {
			return m, err
		}
		reference = value.MemoryReference
	}
	body, err := l.ReadMemory(reference, limits.MemoryRead).Wait(ctx)
	m.Address, _ = strconv.ParseUint(body.Address, 0, 64)
	m.Bytes, _ = base64.StdEncoding.DecodeString(body.Data)
	return m, err
}

// Instructions is the machine code from a frame's next instruction on.
type Instructions struct {
	Frame
	Instructions []Instruction `json:"instructions"`
}

// Instruction is one machine instruction.
type Instruction struct {
	Address string `json:"address"`
	Text    string `json:"text"`
	Line    int    `json:"line,omitempty"` // where a line of the source starts
}

// Instructions disassembles at a frame.
func (s *Service) Instructions(ctx context.Context, where Where) (Instructions, error) {
	const count = 24
	v, err := s.view(ctx, where)
	if err != nil {
		return Instructions{}, err
	}
	body, err := v.link.Disassemble(v.frame.address, count).Wait(ctx)
	code, line := Instructions{Frame: v.frame}, 0
	for _, raw := range body.Instructions {
		one := Instruction{Address: leadingZeros().ReplaceAllString(strings.ToLower(raw.Address), "0x$1"), Text: strings.Join(strings.Fields(raw.Instruction), " ")}
		if raw.Line != line && raw.Line != 0 {
			line, one.Line = raw.Line, raw.Line
		}
		code.Instructions = append(code.Instructions, one)
	}
	return code, v.link.offered(err, "show machine code")
}

// Process is a process of this machine, with the session that debugs it, if any.
type Process struct {
	running.Process
	Session string `json:"session,omitempty"`
}

// Processes lists the processes that could be attached to, those that are being debugged first.
func (s *Service) Processes(ctx context.Context) ([]Process, error) {
	sessions := map[int]string{}
	for _, ses := range s.live() {
		if l := ses.now().link; l != nil {
			sessions[int(l.pid.Load())] = ses.job.ID
		}
	}
	all, err := running.List(ctx)
	list := make([]Process, len(all))
	for i, p := range all {
		list[i] = Process{p, sessions[p.Pid]}
	}
	slices.SortStableFunc(list, func(a, b Process) int { return min(len(b.Session), 1) - min(len(a.Session), 1) })
	return list, err
}
