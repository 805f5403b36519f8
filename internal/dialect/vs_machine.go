package dialect

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

func machineTools() []*dispatch.Tool {
	return slices.Concat(group("Module",
		tool("module_list", caller.Read, "List the modules that the paused program has loaded.", moduleList),
	), group("Register",
		tool("register_list", caller.Read, "Give the general registers of a paused native program.", registerList),
		tool("register_get", caller.Read, "Give one register of a paused native program.", registerGet),
	), group("Memory",
		tool("memory_read", caller.Read, "Give the bytes at an address, or those of a variable, in a paused native program.", memoryRead),
	))
}

func moduleList(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	p, err := pausedIn(ws)
	if err != nil {
		return fail(err)
	}
	modules, err := ws.Debug.Modules(ctx, p.Session)
	return reply{Data: object{"count": len(modules), "modules": each(modules, func(m debug.Module) object {
		return object{"name": m.Name, "isManaged": p.Runtime == "csharp"}
	})}}, err
}

var wideRegister = text.NewPattern(`^r([a-d]x|[sd]i|[sbi]p|flags)$`)

// registers gives those of the current frame, and the low halves that x86 knows by other names.
func registers(ctx context.Context, ws *workspace.Workspace) (all, halves []object, err error) {
	p, err := pausedIn(ws)
	if err != nil {
		return nil, nil, err
	}
	read, err := ws.Debug.Registers(ctx, p.where())
	for _, r := range read.Values {
		name := strings.ToLower(r.Name)
		all = append(all, object{"name": name, "value": r.Text})
		number, _, _ := strings.Cut(r.Text, " ")
		if value, err := strconv.ParseUint(number, 0, 64); err == nil && wideRegister().MatchString(name) {
			halves = append(halves, object{"name": "e" + name[1:], "value": fmt.Sprintf("%#x", uint32(value))})
		}
	}
	return all, halves, err
}

func registerList(ctx context.Context, ws *workspace.Workspace, a struct {
	Architecture string `json:"architecture" enum:"x64|x86" default:"x64"`
}) (reply, error) {
	all, halves, err := registers(ctx, ws)
	if a.Architecture == "x86" && halves != nil {
		all = halves
	} else if runtime.GOARCH != "amd64" {
		a.Architecture = runtime.GOARCH
	}
	return reply{Data: object{"architecture": a.Architecture, "count": len(all), "registers": all}}, err
}

func registerGet(ctx context.Context, ws *workspace.Workspace, a struct {
	Name string `json:"name" required:"true" doc:"Such as rax"`
}) (reply, error) {
	all, halves, err := registers(ctx, ws)
	if err != nil {
		return fail(err)
	}
	name := strings.TrimLeft(strings.TrimSpace(a.Name), "@$")
	for _, r := range append(all, halves...) {
		if r["name"] == strings.ToLower(name) {
			return data(object{"name": name, "value": r["value"]})
		}
	}
	return failf("there is no register %.40q. register_list names them", name)
}

func memoryRead(ctx context.Context, ws *workspace.Workspace, a struct {
	Address  string `json:"address" doc:"Such as 0x7ffc10"`
	Variable string `json:"variable"`
	Count    int    `json:"count" default:"64" doc:"Bytes, at most 1024"`
}) (reply, error) {
	p, err := pausedIn(ws)
	if err != nil {
		return fail(err)
	} else if a.Variable+a.Address == "" {
		return failf("give address or variable")
	}
	memory, err := ws.Debug.Memory(ctx, p.where(), cmp.Or(a.Variable, a.Address))
	if err != nil {
		return fail(err)
	}
	count := min(a.Count, limits.DumpedBytes)
	for len(memory.Bytes) < count { // until it ends at a page that is not mapped
		next, err := ws.Debug.Memory(ctx, p.where(), fmt.Sprintf("%#x", memory.Address+uint64(len(memory.Bytes))))
		if memory.Bytes = append(memory.Bytes, next.Bytes...); err != nil || len(next.Bytes) == 0 {
			break
		}
	}
	read := memory.Bytes[:min(len(memory.Bytes), count)]
	fields := object{
		"address": fmt.Sprintf("%#x", memory.Address), "byteCount": len(read), "bytes": each(read, func(b byte) string { return fmt.Sprintf("%02X", b) }),
		"ascii": string(each(read, func(b byte) byte {
			if b < ' ' || b > '~' {
				return '.'
			}
			return b
		})),
	}
	if a.Variable == "" {
		return data(fields)
	}
	value, err := ws.Debug.Read(ctx, p.where(), a.Variable, 0)
	size, _ := ws.Debug.SizeOf(ctx, p.where(), a.Variable)
	fields["variable"], fields["type"], fields["value"], fields["size"] = a.Variable, value.Type, value.Text, orNull(size)
	return reply{Data: fields}, err
}
