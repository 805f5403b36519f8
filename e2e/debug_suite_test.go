//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

// debugger is one language under one adapter.
type debugger struct {
	title, language, adapter string
	program                  string
	needs, commands          []string
	// outside is the shell command that builds the sample and runs it with no help from Vise.
	outside   string
	exception string    // a type that the sample's second exception is a kind of, and its first is not
	tests     [3]string // that pass, fail an assertion, and meet a null
	// lacks has the features that are refused by name, and omits those that are neither there nor refused.
	lacks, omits []string
}

var (
	cppDebugger = debugger{
		language: "cpp", program: "sample", needs: []string{"clangd"}, commands: []string{"cmake", "c++"},
		outside: "c++ -g main.cpp -o ../sample && exec ../sample", exception: "runtime_error", tests: [3]string{"fine", "discount", "label"},
	}
	rustDebugger = debugger{
		language: "rust", program: "sample", needs: []string{"rust-analyzer"}, commands: []string{"cargo"},
		outside: "rustc -g --edition 2021 src/main.rs -o ../sample && exec ../sample", exception: "panic", tests: [3]string{"test_fine", "test_discount", "test_label"},
	}
	debuggers = []debugger{
		{
			title: "Go", language: "go", adapter: "delve", program: "main.go", needs: []string{"dlv", "gopls"},
			outside: "go build -gcflags='all=-N -l' -o ../sample && exec ../sample", exception: "error", tests: [3]string{"TestFine", "TestDiscount", "TestLabel"},
			lacks: []string{"freeze"},
		},
		{
			title: "Python", language: "python", adapter: "debugpy", program: "main.py", needs: []string{"debugpy", "pyright", "pytest", "gdb"},
			outside: "exec python3 -B main.py", exception: "ValueError", tests: [3]string{"test_fine", "test_discount", "test_label"},
			lacks: []string{"write", "machine"},
		},
		{
			title: "TypeScript", language: "typescript", adapter: "node", program: "main.ts", needs: []string{"tsc"}, commands: []string{"node"},
			outside: "exec node --inspect-port=0 main.ts", exception: "RangeError", tests: [3]string{"fine", "discount", "label"},
			lacks: []string{"write", "machine", "freeze", "tasks"},
		},
		cppDebugger.under("C++, LLDB", "lldb", "lldb-dap", "tasks"),
		cppDebugger.under("C++, gdb", "gdb", "gdb", "tasks", "freeze"),
		rustDebugger.under("Rust, LLDB", "lldb", "lldb-dap", "tasks"),
		rustDebugger.under("Rust, gdb", "gdb", "gdb", "tasks", "freeze"),
		{
			title: "C# (untested)", language: "csharp", adapter: "netcoredbg", program: "sample.csproj", commands: []string{"dotnet"},
			outside: "dotnet build -o ../out >&2 && exec dotnet ../out/sample.dll", exception: "OverflowException",
			lacks: []string{"write", "machine", "freeze", "tasks", "modules"}, omits: []string{"terminal", "limits", "test"},
		},
	}
)

func (d debugger) under(title, adapter, program string, lacks ...string) debugger {
	d.title, d.adapter, d.needs, d.lacks = title, adapter, slices.Concat(d.needs, []string{program}), lacks
	return d
}

// rig is the shared sample under one debugger, with a server of its own.
type rig struct {
	debugger
	*visetest.Client
	t *testing.T
	w *visetest.Workspace
	// lacking says that the feature under test must be refused by name.
	lacking bool
}

// workspace gives an empty workspace in which the debugger is the one for its language.
func (d debugger) workspace(t *testing.T) *visetest.Workspace {
	if err := visetest.Missing("netcoredbg"); err != nil && d.adapter == "netcoredbg" {
		t.Skip("no registry has netcoredbg: ", err)
	}
	visetest.Needs(t, d.needs...)
	visetest.NeedsCommand(t, d.commands...)
	w := visetest.New(t).WithEnv("RUST_TEST_THREADS=1") // so that the same test fails first each time
	w.Write("vise.toml", fmt.Sprintf("[language.%s]\nadapters = [%q]\n", d.language, d.adapter))
	if output, code := w.Run("trust"); code != 0 {
		t.Fatal(output)
	}
	return w
}

func (d debugger) sample(t *testing.T) *visetest.Workspace {
	w := d.workspace(t)
	w.Unpack(filepath.Join("testdata", "debug", d.language+".txtar"))
	return w
}

// at gives the place of the line that is marked @name.
func (r rig) at(name string) string {
	for _, pattern := range []string{"*.*", "src/*.rs"} {
		paths, _ := filepath.Glob(filepath.Join(r.w.Dir, pattern))
		for _, path := range paths {
			source, _ := os.ReadFile(path)
			if before, _, found := strings.Cut(string(source), "@"+name+"\n"); found {
				return fmt.Sprint(strings.TrimPrefix(path, r.w.Dir+"/"), ":", strings.Count(before, "\n")+1)
			}
		}
	}
	r.t.Fatalf("no line is marked @%s", name)
	return ""
}

// stopAt matches the line of an answer that gives the place of a stop.
func (r rig) stopAt(name string) string { return "^" + regexp.QuoteMeta(r.at(name)) + "> " }

// start runs the sample in one of its modes, up to a marked line or, with none, to whatever comes.
func (r rig) start(mode, mark string, patterns ...string) string {
	r.t.Helper()
	args := visetest.Args{"program": r.program, "args": mode}
	if mark != "" {
		args["breakpoints"], patterns = r.at(mark), append(patterns, r.stopAt(mark))
	}
	return r.OK("debug_start", patient(args), patterns...)
}

func (r rig) step(action string, patterns ...string) string {
	r.t.Helper()
	return r.OK("debug_step", step(action), patterns...)
}

func (r rig) show(what string, patterns ...string) string {
	r.t.Helper()
	return r.OK("debug_inspect", patient(visetest.Args{"show": what}), patterns...)
}

func (r rig) read(expression string, patterns ...string) string {
	r.t.Helper()
	return r.OK("debug_inspect", visetest.Args{"expression": expression}, patterns...)
}

// refuses checks that a feature which the debugger lacks is refused by name, and reports whether it lacks it.
func (r rig) refuses(tool string, args visetest.Args) bool {
	r.t.Helper()
	if r.lacking {
		r.Fails(tool, args, `^(Delve|debugpy|Node's inspector|LLDB|gdb|netcoredbg) cannot \w+`)
	}
	return r.lacking
}

// features are the rows of the manual's table.
var features = []struct {
	name, title string
	test        func(rig)
}{
	{"steps", "Steps, stack, locals to a depth, watches, setting a variable", stepsAndValues},
	{"rules", "Conditions, hit counts, log messages", breakpointRules},
	{"edits", "Breakpoints follow edits and outlive the server; restart rebuilds", breakpointsLast},
	{"terminal", "A terminal for input", typing},
	{"pause", "Pause, and detach from a launched program", pausing},
	{"attach", "Attach; the process outlives a detach and Vise's death", attaching},
	{"thrown", "Stop where a caught exception is thrown", catching},
	{"write", "`on_write`", overwriting},
	{"threads", "Threads: switch, one expression on all, grouped stacks", threads},
	{"freeze", "Freeze and thaw", freezing},
	{"tasks", "Tasks", tasks},
	{"modules", "Modules", modules},
	{"machine", "Registers, memory, instructions", machine},
	{"limits", "Huge and cyclic values, endless recursion and evaluation", hugeAndEndless},
	{"trace", "`debug_trace`, also in a session", tracing},
	{"test", "`debug_test`", findingFaults},
}

func TestEveryDebugger(t *testing.T) {
	t.Parallel()
	for _, d := range debuggers {
		t.Run(d.language+"-"+d.adapter, func(t *testing.T) {
			t.Parallel()
			shared := d.sample(t)
			for _, feature := range features {
				if slices.Contains(d.omits, feature.name) {
					continue
				}
				t.Run(feature.name, func(t *testing.T) {
					w := shared.For(t)
					t.Cleanup(func() {
						w.WithEnv("VISE_ALLOW=run").Run("call", "debug_break", "action=remove", "target=all")
						w.Run("stop")
					})
					feature.test(rig{d, w.Connect("--allow", "run"), t, w, slices.Contains(d.lacks, feature.name)})
				})
			}
		})
	}
}

// With VISE_TEST_WRITE set, it writes the table in place of the one that is there.
func TestManualHasTheTableOfDebuggers(t *testing.T) {
	t.Parallel()
	table := "| |"
	for _, d := range debuggers {
		table += " " + d.title + " |"
	}
	table += "\n|---" + strings.Repeat("|---", len(debuggers)) + "|\n"
	for _, feature := range features {
		table += "| " + feature.title + " |"
		for _, d := range debuggers {
			switch {
			case slices.Contains(d.lacks, feature.name):
				table += " no |"
			case slices.Contains(d.omits, feature.name):
				table += " see below |"
			default:
				table += " yes |"
			}
		}
		table += "\n"
	}
	path := filepath.Join(visetest.Repository(), "docs", "debugging.md")
	manual, _ := os.ReadFile(path)
	wanted := regexp.MustCompile(`(?m)^\| \| Go .*\n(\|.*\n)*`).ReplaceAllLiteralString(string(manual), table)
	if os.Getenv("VISE_TEST_WRITE") != "" {
		if err := os.WriteFile(path, []byte(wanted), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !strings.Contains(string(manual), table) {
		t.Errorf("docs/debugging.md lacks this table. VISE_TEST_WRITE=1 writes it:\n%s", table)
	}
}
