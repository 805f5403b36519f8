package profile

import (
	"cmp"
	"context"
	"debug/elf"
	"debug/gosym"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
)

func launchPerf(ctx context.Context, r *run) (recording, error) {
	return r.perf(ctx, append([]string{"--"}, r.launch.Command()...))
}

func attachPerf(ctx context.Context, r *run) (recording, error) {
	r.launch = project.Launch{Dir: r.Scratch, Env: caller.From(ctx).Env}
	return r.perf(ctx, []string{fmt.Sprint("--pid=", r.target.Pid)})
}

func (r *run) perf(ctx context.Context, subject []string) (recording, error) {
	if r.Kind != CPU {
		return recording{}, errors.New("native code has only a CPU profile. For its memory, run it under heaptrack or valgrind")
	}
	perf, err := proc.LookPath("perf", r.launch.Env)
	if err != nil {
		return recording{}, fmt.Errorf("%w, and native code is profiled with it. It is a part of Linux (on Debian, the package linux-perf)", err)
	}
	// Each sample copies 8 KB of the stack, to be unwound without frame pointers. The clock is a
	// software one and the kernel is left out, which needs no privilege and works in a virtual machine.
	rate := min(max(int(5000/r.Limit.Seconds()), 9), 499)
	data := r.scratchFile("perf.data")
	err = r.start(ctx, slices.Concat([]string{
		perf, "record", "--event=cpu-clock:u", fmt.Sprint("--freq=", rate), "--call-graph=dwarf,8192", "--no-buildid", "--no-buildid-cache",
		"--no-bpf-event", fmt.Sprintf("--max-size=%dB", limits.ProfileSize), "--output=" + data,
	}, subject))
	if err != nil {
		return recording{}, err
	}
	if r.await(ctx, r.process.Done()); r.expired {
		r.interruptPerf(ctx)
	}
	script, err := proc.Output(ctx, proc.Spec{Env: r.launch.Env, Dir: r.Scratch, Command: []string{
		perf, "script", "--input=" + data, "--fields=period,ip,sym,dso", "--no-inline", "--max-stack=128",
	}})
	if err != nil || !strings.Contains(r.process.Log.Tail(5), "perf record: Captured") && script == "" {
		return recording{}, r.died()
	}
	return r.symbolise(ctx, readScript(script)), nil
}

// interruptPerf makes perf finish its file. It first waits for the program, which it sends SIGTERM.
func (r *run) interruptPerf(ctx context.Context) {
	if perf, err := os.FindProcess(r.process.Pid); err == nil {
		_ = perf.Signal(os.Interrupt) // it may have ended by itself
	}
	for deadline := time.After(limits.ProfileWriting); ; {
		select {
		case <-r.process.Done():
			return
		case <-ctx.Done():
			return
		case <-deadline:
			return
		case <-time.After(time.Second):
			killChildren(ctx, r.process.Pid)
		}
	}
}

// An address is an offset in an executable or a library, with the symbol that perf found there.
type address struct {
	object, symbol string
	offset         uint64
}

type rawSample struct {
	stack  []address
	weight int64
}

// readScript reads samples that are a line with the period, and then a line for each frame.
func readScript(script string) (samples []rawSample) {
	pattern := regexp.MustCompile(`^\t\s*([0-9a-f]+) (.*?) \(([/\[].*)\)$`)
	for line := range strings.SplitSeq(script, "\n") {
		if period, err := strconv.ParseInt(strings.TrimSpace(line), 10, 64); err == nil {
			samples = append(samples, rawSample{weight: period})
		} else if m := pattern.FindStringSubmatch(line); m != nil && len(samples) > 0 && m[3] != "[unknown]" {
			offset, _ := strconv.ParseUint(m[1], 16, 64)
			if m[2] == "[unknown]" {
				m[2] = filepath.Base(m[3])
			}
			last := &samples[len(samples)-1]
			last.stack = append(last.stack, address{m[3], m[2], offset})
		}
	}
	return samples
}

// symbolise gives each address its line and its inlined calls. perf can too, but starts a program
// for each address.
func (r *run) symbolise(ctx context.Context, raw []rawSample) recording {
	byObject := map[string]map[uint64][]frame{}
	for _, s := range raw {
		for _, a := range s.stack {
			if byObject[a.object] == nil {
				byObject[a.object] = map[uint64][]frame{}
			}
			byObject[a.object][a.offset] = nil
		}
	}
	rec := recording{measure: Time}
	for object, frames := range byObject {
		if err := r.findLines(ctx, object, frames); err != nil {
			rec.note = "there are no source lines, since " + err.Error()
		}
	}
	for _, s := range raw {
		converted := sample{Weight: s.weight}
		for _, a := range s.stack {
			frames := byObject[a.object][a.offset]
			if len(frames) == 0 {
				frames = []frame{{Function: a.symbol}}
			}
			converted.Stack = append(converted.Stack, frames...)
		}
		rec.samples = append(rec.samples, converted)
	}
	return rec
}

func (r *run) findLines(ctx context.Context, object string, frames map[uint64][]frame) error {
	file, err := elf.Open(object)
	if err != nil {
		return nil // such as [vdso], which has no lines to find.
	}
	defer file.Close()
	if table := goLines(file); table != nil {
		for offset := range frames {
			if path, line, function := table.PCToLine(loadedAt(file, offset)); function != nil {
				frames[offset] = []frame{{function.Name, path, line}}
			}
		}
		return nil
	}
	if cmp.Or(file.Section(".debug_line"), file.Section(".zdebug_line")) == nil {
		return nil
	}
	place := regexp.MustCompile(`^(.*):(\d+)( \(discriminator \d+\))?$`)
	hash := regexp.MustCompile(`::h[0-9a-f]{16}$`) // of a Rust name
	for offsets := range slices.Chunk(slices.Sorted(maps.Keys(frames)), 20000) {
		command := []string{"addr2line", "--addresses", "--functions", "--inlines", "--demangle", "--exe=" + object}
		for _, offset := range offsets {
			command = append(command, fmt.Sprintf("%#x", loadedAt(file, offset)))
		}
		printed, err := proc.Output(ctx, proc.Spec{Command: command, Env: r.launch.Env})
		if err != nil {
			return err
		}
		// After each address come two lines for each frame, innermost first.
		for i, block := range strings.Split(printed, "\n0x") {
			for pair := range slices.Chunk(strings.Split(block, "\n")[1:], 2) {
				if m := place.FindStringSubmatch(pair[len(pair)-1]); m != nil && pair[0] != "??" && i < len(offsets) {
					line, _ := strconv.Atoi(m[2])
					frames[offsets[i]] = append(frames[offsets[i]], frame{hash.ReplaceAllString(pair[0], ""), filepath.Clean(m[1]), line})
				}
			}
		}
	}
	return nil
}

// goLines gives the table of lines that the Go linker writes, or nil. addr2line cannot read Go's DWARF.
func goLines(file *elf.File) *gosym.Table {
	lines, code := file.Section(".gopclntab"), file.Section(".text")
	if lines == nil || code == nil {
		return nil
	}
	data, _ := lines.Data() // then it names no function
	table, _ := gosym.NewTable(nil, gosym.NewLineTable(data, code.Addr))
	return table
}

// loadedAt turns an offset in a file into the address that its debug information uses.
func loadedAt(file *elf.File, offset uint64) uint64 {
	for _, p := range file.Progs {
		if p.Type == elf.PT_LOAD && p.Flags&elf.PF_X != 0 && p.Off <= offset && offset < p.Off+p.Filesz {
			return offset - p.Off + p.Vaddr
		}
	}
	return offset
}

// killChildren ends the program that perf has started.
func killChildren(ctx context.Context, pid int) {
	children, _ := (&process.Process{Pid: int32(pid)}).ChildrenWithContext(ctx) // it may have none
	for _, child := range children {
		_ = child.KillWithContext(ctx) // it may have ended
	}
}
