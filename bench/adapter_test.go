package bench

import (
	"bufio"
	"io"
	"net"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	protocol "github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/visetest"
)

const rounds = 1000

// loop is a program whose third line runs 1,000 times and assigns nothing, under one adapter.
type loop struct {
	language, adapter, needs, file, source, build string
}

const cppLoop = "void use(int) {}\nint main() { int total = 0; for (int i = 0; i < 1000; i++) {\nuse(i);\ntotal += i;\n} }\n"

var loops = []loop{
	{"go", "delve", "dlv", "main.go", "package main; func main() { run(0) }\nfunc run(total int) { for i := 0; i < 1000; i++ {\nuse(i)\ntotal += i\n} }\nfunc use(int) {}\n", "go build -gcflags='all=-N -l' -o loop main.go"},
	{"python", "debugpy", "debugpy", "main.py", "def main(total):\n  for i in range(1000):\n    abs(i)\n    total += i\nmain(0)\n", ""},
	{"typescript", "node", "tsc", "main.js", "function main(total) {\nfor (let i = 0; i < 1000; i++) {\nMath.abs(i);\ntotal += i;\n} }\nmain(0);\n", ""},
	{"cpp", "lldb", "lldb-dap", "main.cpp", cppLoop, "c++ -g main.cpp -o loop"},
	{"cpp", "gdb", "gdb", "main.cpp", cppLoop, "c++ -g main.cpp -o loop"},
}

func eachLoop(b *testing.B, run func(b *testing.B, l loop, program string, w *visetest.Workspace)) {
	for _, l := range loops {
		b.Run(l.adapter, func(b *testing.B) {
			visetest.Needs(b, l.needs)
			w, program := visetest.New(b), l.file
			w.Write(l.file, l.source)
			w.Write("vise.toml", "[language."+l.language+"]\nadapters = ['"+l.adapter+"']\n")
			w.Run("trust")
			if l.build != "" {
				build := exec.Command("sh", "-c", l.build)
				if build.Dir, program = w.Dir, "loop"; build.Run() != nil {
					b.Fatal("cannot run ", l.build)
				}
			}
			run(b, l, program, w)
		})
	}
}

// bare is an adapter with nothing but a DAP client before it.
type bare struct {
	*dap.Client
	b      *testing.B
	events chan protocol.EventMessage
	logged atomic.Int64
	close  func()
}

func (l loop) bareLaunch(b *testing.B, w *visetest.Workspace, program string) (command []string, env string, launch map[string]any) {
	found := visetest.Found(b, l.needs)
	launch = map[string]any{"program": w.Path(program), "cwd": w.Dir}
	switch l.adapter {
	case "delve":
		command, launch["mode"] = []string{found.Path, "dap", "--listen=127.0.0.1:0", "--check-go-version=false"}, "exec"
	case "debugpy":
		command = []string{found.Path, "-m", "debugpy.adapter"}
	case "node":
		command, launch["command"], launch["scratch"] = []string{w.Binary, "adapter", "node"}, []string{"node", program}, b.TempDir()
	case "lldb":
		command, launch["disableASLR"] = []string{found.Path}, false
	case "gdb":
		command = []string{found.Path, "--nx", "--quiet", "--interpreter=dap"}
	}
	return command, "PYTHONPATH=" + found.Library, launch
}

// startBare runs the program with one breakpoint on its third line.
func (l loop) startBare(b *testing.B, w *visetest.Workspace, program, log string) *bare {
	command, env, launch := l.bareLaunch(b, w, program)
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = w.Env.With(env)
	var in io.Reader
	in, _ = cmd.StdoutPipe()
	out, _ := cmd.StdinPipe()
	a := &bare{b: b, events: make(chan protocol.EventMessage, 16)}
	a.check(cmd.Start())
	if l.adapter == "delve" {
		line, _ := bufio.NewReader(in).ReadString('\n')
		conn, err := net.Dial("tcp", strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]))
		a.check(err)
		in, out = conn, conn
	}
	var child *exec.Cmd
	a.Client = dap.NewClient(in, out, dap.Handlers{Event: a.receive, RunInTerminal: func(run protocol.RunInTerminalRequestArguments) (int, error) {
		child = exec.Command(run.Args[0], run.Args[1:]...)
		child.Dir, child.Env = w.Dir, w.Env.With("NODE_OPTIONS="+run.Env["NODE_OPTIONS"].(string))
		err := child.Start()
		go func() { _ = child.Wait() }()
		return child.Process.Pid, err
	}})
	a.close = func() {
		_ = a.Disconnect(true).Err(b.Context())
		out.Close()
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if child != nil {
			_ = child.Process.Kill()
		}
	}
	a.check(a.Initialize(b.Context(), l.adapter))
	a.Launch(launch)
	<-a.events
	a.check(a.SetBreakpoints(w.Path(l.file), []protocol.SourceBreakpoint{{Line: 3, LogMessage: log}}).Err(b.Context()))
	a.check(a.ConfigurationDone().Err(b.Context()))
	return a
}

func (a *bare) receive(event protocol.EventMessage) {
	switch e := event.(type) {
	case *protocol.OutputEvent:
		a.logged.Add(int64(strings.Count(e.Body.Output, "@hit")))
	case *protocol.InitializedEvent, *protocol.StoppedEvent, *protocol.TerminatedEvent:
		a.events <- e
	}
}

func (a *bare) check(err error) {
	if err != nil {
		a.b.Fatal(err)
	}
}

// readStop asks for what a step of Vise's shows: the stack and the locals.
func (a *bare) readStop() (thread int) {
	thread = (<-a.events).(*protocol.StoppedEvent).Body.ThreadId
	stack, err := a.StackTrace(thread, 100).Wait(a.b.Context())
	a.check(err)
	scopes, err := a.Scopes(stack.StackFrames[0].Id).Wait(a.b.Context())
	a.check(err)
	locals, err := a.Variables(scopes.Scopes[0].VariablesReference).Wait(a.b.Context())
	if a.check(err); len(locals.Variables) == 0 {
		a.b.Fatal("the adapter gave no locals")
	}
	return thread
}

// BenchmarkStep takes steps in turn through Vise and through the bare adapter.
func BenchmarkStep(b *testing.B) {
	const stepsInRound = 10
	eachLoop(b, func(b *testing.B, l loop, program string, w *visetest.Workspace) {
		c, a := w.Connect("--allow", "run"), l.startBare(b, w, program, "")
		defer a.close()
		thread := a.readStop()
		c.OK("debug_start", visetest.Args{"program": program, "breakpoints": l.file + ":3", "wait": cold}, `total=0`)
		var ours, theirs samples
		for b.Loop() {
			for range stepsInRound {
				ours.time(func() { c.OK("debug_step", visetest.Args{"action": "over"}, `^(Changed|No local)`) })
				theirs.time(func() {
					a.Move(dap.Next, thread)
					a.readStop()
				})
			}
		}
		ours.report(b)
		b.ReportMetric(theirs.percentile(50), "bare-ms")
	})
}

// BenchmarkHits times whole runs, from starting the adapter to the program's end.
func BenchmarkHits(b *testing.B) {
	eachLoop(b, func(b *testing.B, l loop, program string, w *visetest.Workspace) {
		c := w.Connect("--allow", "run")
		var ours, theirs samples
		for b.Loop() {
			ours.time(func() {
				c.OK("debug_trace", visetest.Args{"program": program, "target": l.file + ":3", "expressions": []string{"i", "total"}, "wait": cold}, `^1000 hits`, `^999 \| 498501$`)
			})
			var a *bare
			theirs.time(func() {
				a = l.startBare(b, w, program, "@hit {i} {total}")
				<-a.events
			})
			if a.close(); a.logged.Load() != rounds {
				b.Fatalf("the adapter logged %d hits", a.logged.Load())
			}
		}
		ours.report(b)
		b.ReportMetric(theirs.percentile(50), "bare-ms")
		b.ReportMetric(ours.percentile(50)/theirs.percentile(50), "ratio")
	})
}
