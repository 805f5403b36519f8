//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

func debuggerInVS(t *testing.T, seen *tally) {
	visetest.Needs(t, "debugpy", "pyright")
	w := dialectSample(t, "till")
	c := speak(t, w, seen, "--allow", "run", "--tools", "core,debug")
	line := func(n int, more ...any) visetest.Args { return pairs(append(more, "file", "main.py", "line", n)...) }
	expression := func(written string) visetest.Args { return pairs("expression", written) }
	paused := func() { t.Helper(); c.await("debug_get_mode", nil, `Break`) }

	c.Fails("debug_stop", nil, `^Nothing is being debugged`)
	c.json("breakpoint_set", line(21, "hitCount", 2, "hitCountType", "greaterOrEqual"), "hitCount=2")
	c.text("breakpoint_set", line(23, "condition", "total == 0"))
	c.json("watch_add", expression("total * 2"), "message~next stop")
	c.text("debug_start", nil)
	paused()
	c.json("debug_get_mode", nil, "mode=Break")
	c.json("debug_get_locals", nil, "frame.functionName=main", "frame.language=Python", "locals.name:price.value=20", "locals.name:order.members.*.value=7 'Ada'")
	c.json("breakpoint_list", nil, "breakpoints.*.hitCount=1 0", "breakpoints.1.condition=total == 0", "breakpoints.0.file="+w.Path("main.py"))
	c.json("watch_add", expression("price"), "value=20", "type=int")
	c.json("watch_add", expression("nothing"), "value=<nil>", "error~nothing")
	c.text("watch_remove", pairs("index", 1))
	c.text("watch_remove", expression("nothing"))
	c.json("watch_list", nil, "count=1", "watches.0.value=20")

	c.json("debug_evaluate", expression("add(total, 1)"), "value=11", "frame=main")
	c.json("output_read", pairs("pane", "VsMcp"), "content=add(total, 1) = 11")
	c.Fails("debug_evaluate", expression("total = 1"), `.`)
	reader := speak(t, w, seen, "--read-only")
	reader.json("debug_evaluate", expression("total"), "value=10")
	reader.Fails("debug_evaluate", expression("add(1, 2)"), `read-only`)
	c.json("immediate_execute", expression("total = 1000"))
	c.text("debug_step", pairs("direction", "into"), `^main.py is paused \(step\) in add at main.py:8\.$`)
	stack := c.json("debug_get_callstack", nil, "frames.0.functionName=add", "frames.1.line=21", "frames.1.fileName="+w.Path("main.py"))
	c.text("debug_step", pairs("direction", "out"), `in main`)

	worker := c.json("debug_get_threads", nil, "currentThreadId="+stack.at("threadId"), "threads.name:worker.location=work").number("threads.name:worker.id")
	c.json("thread_get_callstack", pairs("threadId", worker), "threadName=worker", `frames.*.functionName~\bwork\b`)
	c.json("parallel_stacks", nil, "totalThreads=2", "groups.entryPoint:work.threads.0.threadName=worker")
	c.json("parallel_watch", expression("label"), "results.*.value~'main'", "results.threadName:worker.value='helper'")
	c.json("parallel_watch", expression("label.upper()"), "results.threadName:worker.value='HELPER'")
	c.json("parallel_tasks_list", nil, "activeTaskCount=0")
	c.json("thread_switch", pairs("threadId", worker), "location=work")
	c.json("debug_evaluate", expression("label"), "value='helper'")
	c.json("thread_switch", pairs("threadId", stack.number("threadId")), "location=main")
	c.text("thread_set_frozen", pairs("threadId", worker, "frozen", true))
	c.text("debug_continue", nil)
	paused()
	ticks := c.json("debug_evaluate", expression("ticks")).at("value")
	c.json("debug_get_threads", nil, "threads.name:worker.isFrozen=true")

	c.text("breakpoint_enable", line(21, "enabled", false), `disabled`)
	c.json("exception_settings_set", pairs("exceptionName", "ValueError", "breakWhenThrown", true))
	c.json("exception_settings_get", nil, "groups.0.exceptions.*.name=ValueError")
	c.text("debug_continue", nil)
	paused()
	c.json("debug_get_callstack", nil, "frames.0.line=25")
	c.json("debug_evaluate", expression("ticks"), "value="+ticks)
	c.text("thread_set_frozen", pairs("threadId", worker, "frozen", false))
	c.json("exception_settings_set", pairs("exceptionName", "ValueError", "breakWhenThrown", false))
	c.json("exception_settings_get", pairs("group", "common language runtime exceptions"), "groups.0.exceptionCount=0")
	c.text("debug_continue", nil, `is running`)
	c.Fails("debug_get_locals", nil, `is not paused`)

	c.text("console_read", pairs("tail", 1), `^total 1090$`)
	c.json("diagnostics_binding_errors", nil, "bindingErrorCount=1", "bindingErrors.0.lineNumber=1", "bindingErrors.0.text~'Nam'")
	c.text("console_send", pairs("text", "ab", "newline", false))
	c.await("console_get_info", nil, `"cursorPosition":\{"x":2,`)
	pid := c.json("console_get_info", nil, "bufferSize.width~^[1-9]", "windowTitle=main.py").number("processId")
	c.text("console_send", pairs("keys", "enter", "processId", pid))
	c.await("console_read", nil, `heard AB`)
	c.text("debug_break", nil)
	c.text("console_send", pairs("text", "wake"))
	paused()

	c.text("breakpoint_remove", line(21))
	c.Fails("breakpoint_remove", line(21), `no breakpoint.*breakpoint_list`)
	c.json("breakpoint_set", pairs("functionName", "add", "condition", "price == 30", "wait", 300), "functionName=add")
	c.text("debug_restart", nil)
	paused()
	c.json("debug_get_locals", nil, "frame.functionName=add", "locals.name:total.value=30")
	c.text("debug_stop", nil)
	c.json("debug_get_mode", nil, "mode=Design")
	if visetest.Alive(pid) {
		t.Error("the first program is left")
	}

	c.text("debug_start_without_debugging", nil, `is running`)
	c.await("console_read", nil, `total 100\b`)
	c.json("debug_get_mode", nil, "mode=Design")
	c.text("console_send", pairs("keys", "ctrl+c"))
	c.await("output_read", pairs("pane", "Debug"), `KeyboardInterrupt`)
}

const beacon = `#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>
char sign[600] = "Vise";
int main(void) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  sign[599] = 'Z';
  puts("up");
  fflush(stdout);
  for (;;)
    usleep(1000);
}
`

func nativeInVS(t *testing.T, seen *tally) {
	visetest.Needs(t, "lldb-dap")
	visetest.NeedsCommand(t, "cc")
	w := visetest.New(t)
	w.Write(".git/HEAD", "")
	w.Write("beacon.c", beacon)
	name := "beacon" + strconv.Itoa(os.Getpid())
	if out, err := exec.Command("cc", "-g", "-o", w.Path(name), w.Path("beacon.c")).CombinedOutput(); err != nil {
		t.Fatalf("%s", out)
	}
	program := exec.Command(w.Path(name))
	out, _ := program.StdoutPipe()
	must(t, program.Start())
	t.Cleanup(func() { _, _ = program.Process.Kill(), program.Wait() })
	_, err := out.Read(make([]byte, 3))
	must(t, err)
	c, pid := speak(t, w, seen, "--allow", "run"), program.Process.Pid
	own := pairs("processId", pid)

	c.json("process_list_local", pairs("filter", strings.ToUpper(name)), fmt.Sprint("processes.*.processId=", pid))
	c.text("breakpoint_set", pairs("file", "beacon.c", "line", 11))
	c.json("debug_attach", pairs("processName", name[1:]), fmt.Sprint("processId=", pid), "processName="+name)
	c.await("debug_get_mode", nil, `Break`)
	c.json("process_list_debugged", nil, fmt.Sprint("processes.*.processId=", pid))
	c.json("module_list", nil, "modules.0.name="+name, "modules.*.name~libc", "modules.0.isManaged=false")
	sign := c.json("memory_read", pairs("variable", "sign", "count", 5), "bytes=[56 69 73 65 00]", "size=600", "type~char")
	c.json("memory_read", pairs("address", sign.at("address"), "count", 600), "byteCount=600", `ascii~^Vise\.{595}Z$`)
	listed := c.json("register_list", nil, "count~^[1-9][0-9]")
	first := listed.at("registers.0.name")
	c.json("register_get", pairs("name", "@"+first), "value="+listed.at("registers.0.value"))
	if runtime.GOARCH == "amd64" {
		stack := listed.at("registers.name:rsp.value")
		c.json("register_list", pairs("architecture", "x86"), "registers.name:esp.value~^0x[0-9a-f]{0,4}"+stack[len(stack)-4:]+"$")
	}

	c.Fails("process_terminate", pairs("processId", pid+1), `is not being debugged`)
	c.text("process_detach", own)
	if c.json("process_list_debugged", nil, "count=0"); !visetest.Alive(pid) {
		t.Fatal("detaching has ended the process")
	}
	c.json("debug_attach", own)
	c.text("process_terminate", own)
	if err := program.Wait(); err == nil {
		t.Error("the process was not killed")
	}
}
