// Package running finds and describes the processes of this machine, for a debugger or a profiler
// to attach to. It only reads.
package running

import (
	"context"
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/net"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/vise-ide/vise/internal/text"
)

// Process is a process that this user may look into. Its JSON field names are a promise.
type Process struct {
	Pid int `json:"pid"`
	// Name is that of its executable, and of its script or assembly. Its other arguments may be secrets.
	Name    string `json:"name"`
	Runtime string `json:"runtime"` // go, python, node, dotnet, rust or native
	Ports   []int  `json:"ports,omitempty"`

	Port       int       `json:"-"` // by which it was found
	Executable string    `json:"-"`
	Words      []string  `json:"-"`
	Dir        string    `json:"-"`
	Env        []string  `json:"-"`
	Started    time.Time `json:"-"`
}

func (p Process) String() string { return fmt.Sprintf("%s (pid %d)", p.Name, p.Pid) }

// Lives reports whether the process still runs, and not another that has been given its id.
func (p Process) Lives(ctx context.Context) bool {
	now, err := Describe(ctx, p.Pid)
	return err == nil && now.Executable == p.Executable
}

// Exists reports whether a process has this id.
func Exists(ctx context.Context, pid int) bool {
	exists, _ := process.PidExistsWithContext(ctx, int32(pid))
	return exists
}

// Descends reports whether a process is another, or was started by it through any others.
func Descends(ctx context.Context, pid, ancestor int) bool {
	for depth := 0; pid > 1 && pid != ancestor && depth < 1<<16; depth++ { // a reused id can make a circle
		parent, _ := (&process.Process{Pid: int32(pid)}).PpidWithContext(ctx) // it has none
		pid = int(parent)
	}
	return pid == ancestor
}

// Find finds the process that has an id or a name, or listens on a port that is given as ":8080".
func Find(ctx context.Context, wanted string) (Process, error) {
	wanted = strings.TrimSpace(wanted)
	if given := localPort().FindStringSubmatch(wanted); given != nil {
		return listeningOn(ctx, given[1])
	}
	pid, err := strconv.ParseInt(wanted, 10, 32)
	if err != nil {
		return named(ctx, wanted)
	}
	p, err := Describe(ctx, int(pid))
	if err == nil && (p.Pid == os.Getpid() || p.Pid == os.Getppid()) {
		err = fmt.Errorf("process %d is Vise itself, or has started it", pid)
	}
	return p, err
}

var (
	localPort   = text.NewPattern(`^(?i:localhost|127\.0\.0\.1|\[::1\])?:(\d{1,5})$`)
	interpreter = text.NewPattern(`^(?i)(python|node|dotnet)[\d.]*(?:js|t)?(?:\.exe)?$`)
)

func listeningOn(ctx context.Context, port string) (Process, error) {
	number, _ := strconv.Atoi(port)
	for pid, ports := range listeners(ctx) {
		if slices.Contains(ports, number) && pid != os.Getpid() {
			p, err := Describe(ctx, pid)
			p.Port = number
			return p, err
		}
	}
	return Process{}, fmt.Errorf("no process of this user listens on port %s", port)
}

// listeners gives the TCP ports of each process that listens on any.
func listeners(ctx context.Context) map[int][]int {
	ports := map[int][]int{}
	sockets, _ := net.ConnectionsWithContext(ctx, "tcp") // then none is found
	for _, s := range sockets {
		if pid, port := int(s.Pid), int(s.Laddr.Port); s.Status == "LISTEN" && pid > 0 && !slices.Contains(ports[pid], port) {
			ports[pid] = append(ports[pid], port)
		}
	}
	return ports
}

func named(ctx context.Context, name string) (Process, error) {
	all, err := List(ctx)
	if err != nil {
		return Process{}, err
	}
	fits := slices.DeleteFunc(all, func(p Process) bool {
		return !slices.ContainsFunc(p.names(), func(own string) bool {
			return strings.EqualFold(own, name) || strings.EqualFold(strings.TrimSuffix(own, filepath.Ext(own)), name)
		})
	})
	switch len(fits) {
	case 0:
		return Process{}, fmt.Errorf("no process is named %.100q. `debug_inspect show=processes` lists them; a port is given as :8080", name)
	case 1:
		return fits[0], nil
	}
	var shown []string
	for _, p := range fits {
		shown = append(shown, p.String())
	}
	return Process{}, fmt.Errorf("several processes are named %s, so give the id of one as attach: %s", name, text.Some(shown, 20))
}

// names gives the name of the executable, and for an interpreter that of what it runs.
func (p Process) names() []string {
	names := []string{filepath.Base(p.Executable)}
	if !interpreter().MatchString(names[0]) {
		return names
	}
	for _, word := range p.Words[min(1, len(p.Words)):] {
		if word == "-c" || word == "-e" || word == "-p" || word == "--eval" {
			break
		}
		if !strings.HasPrefix(word, "-") && word != "exec" {
			return append(names, filepath.Base(word))
		}
	}
	return names
}

// List lists the processes, newest first, without Vise's own.
func List(ctx context.Context) ([]Process, error) {
	pids, err := process.PidsWithContext(ctx)
	self, _ := os.Executable()
	ports := listeners(ctx)
	var all []Process
	for _, pid := range pids {
		if p, err := Describe(ctx, int(pid)); err == nil && p.Executable != self {
			p.Ports = slices.Sorted(slices.Values(ports[p.Pid]))
			all = append(all, p)
		}
	}
	slices.SortFunc(all, func(a, b Process) int { return b.Started.Compare(a.Started) })
	return all, err
}

// Runs reports whether a process has this id and has not ended. It takes one that a debugger has stopped to run.
func Runs(pid int) bool {
	status, err := (&process.Process{Pid: int32(pid)}).Status()
	return err == nil && !slices.Contains(status, process.Zombie)
}

// Describe gives the process that has an id.
func Describe(ctx context.Context, pid int) (p Process, err error) {
	raw, err := process.NewProcessWithContext(ctx, int32(pid))
	if err != nil {
		return p, fmt.Errorf("there is no process %d", pid)
	}
	if p.Executable, err = raw.ExeWithContext(ctx); err != nil || p.Executable == "" {
		return p, fmt.Errorf("process %d is another user's, or has ended", pid)
	}
	// Each of these can be done without.
	p.Words, _ = raw.CmdlineSliceWithContext(ctx)
	p.Dir, _ = raw.CwdWithContext(ctx)
	p.Env, _ = raw.EnvironWithContext(ctx)
	started, _ := raw.CreateTimeWithContext(ctx)
	p.Executable = strings.TrimSuffix(p.Executable, " (deleted)")
	p.Pid, p.Started, p.Name, p.Runtime = pid, time.UnixMilli(started), strings.Join(p.names(), " "), RuntimeOf(p.Executable)
	return p, nil
}

// RuntimeOf says what an executable is made with.
func RuntimeOf(path string) string {
	if name := interpreter().FindStringSubmatch(filepath.Base(path)); name != nil {
		return strings.ToLower(name[1])
	}
	if _, err := os.Stat(strings.TrimSuffix(path, ".exe") + ".runtimeconfig.json"); err == nil {
		return "dotnet"
	}
	if _, err := buildinfo.ReadFile(path); err == nil {
		return "go"
	}
	if isRust(path) {
		return "rust"
	}
	return "native"
}

// isRust goes by the note that each compiler leaves in an ELF file, or by Cargo's file beside it.
func isRust(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		sources, _ := os.ReadFile(strings.TrimSuffix(path, ".exe") + ".d")
		return strings.Contains(string(sources), ".rs")
	}
	defer file.Close()
	if section := file.Section(".comment"); section != nil {
		note, _ := section.Data()
		return strings.Contains(string(note), "rustc")
	}
	return false
}
