//go:build linux

package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/vise-ide/vise/internal/visetest"
)

func stepsAndValues(r rig) {
	r.OK("debug_break", visetest.Args{"watch": []string{"sum * 2", "sum = 50"}})
	defer r.OK("debug_break", visetest.Args{"action": "remove", "watch": []string{"sum * 2", "sum = 50"}})
	r.OK("debug_start", patient(visetest.Args{"program": r.program, "args": "cart", "breakpoints": "total"}), `^Session 1 stopped at breakpoint \d+ \(hit 1\) in \S*total, `)
	r.OK("debug_step", patient(visetest.Args{"action": "to", "target": r.at("sum")}), r.stopAt("sum"), `^Locals: .*\bsum=0\b`, `^Locals: .*\bitem=3\b`, `^Callers: \S*(?i:main) `)
	r.step("over", `^Changed: .*sum=3\b`, `^Watches: sum \* 2=6  sum = 50=<`)
	r.OK("debug_step", patient(visetest.Args{"action": "to", "target": r.at("sum")}), `item=4`)
	r.step("into", ` in \S*add, `, `sum=3  item=4`)
	r.show("stack", `^0 \S*add `, `^1 \S*total `+r.at("sum")+`  sum = add`)
	r.OK("debug_inspect", visetest.Args{"expression": "cart.items[1]", "frame": 1}, `= 4$`)
	r.step("out", ` in \S*total, `)
	r.OK("debug_inspect", visetest.Args{"depth": 2}, `^cart `, `^ \.?owner = `, `^  \.?name = ["']Ada["']$`, `^  \[2\] = 5$`)
	r.OK("debug_step", patient(visetest.Args{"action": "to", "target": r.at("last")}), `sum=12`)
	r.OK("debug_eval", visetest.Args{"expression": "sum = 40"}, `^Changed: sum=40$`)
	if r.title != "Rust, LLDB" { // which evaluates as C++, and finds no function of Rust's
		r.OK("debug_eval", patient(visetest.Args{"expression": "add(sum, 2)"}), `= 42$`)
	}
	r.step("continue", `^Session 1 ended: the program exited with code 0`, `total 40`)
}

func breakpointRules(r rig) {
	r.OK("debug_break", visetest.Args{"target": r.at("add"), "log": "adding {item} to {sum}"})
	r.OK("debug_break", visetest.Args{"target": r.at("sum"), "hits": "2"})
	r.OK("debug_break", visetest.Args{"target": r.at("comment"), "condition": "sum == 12"}, `at `+r.at("last")+` \(if sum == 12; moved from line`)
	r.start("cart", "", r.stopAt("sum"), `item=4`, `adding 3 to 0$`)
	r.step("over", `^Changed: .*sum=7\b`, `adding 4 to 3$`)
	r.step("continue", r.stopAt("last"), `adding 5 to 7$`)

	r.OK("debug_break", visetest.Args{"target": r.at("add"), "log": "late {item}", "condition": "item > 3", "hits": "2"})
	r.OK("debug_break", visetest.Args{"action": "disable", "target": r.at("sum")}, `is disabled`)
	if again := r.step("restart", r.stopAt("last"), `late 5$`); strings.Count(again, "late") != 1 {
		r.t.Errorf("it logs too often:\n%s", again)
	}
	r.OK("debug_break", visetest.Args{"target": r.at("last"), "condition": "sum == 13"})
	r.step("restart", `exited with code 0`, `at `+r.at("last")+` .* was never hit`)
}

func breakpointsLast(r rig) {
	place := r.at("last")
	file, line, _ := strings.Cut(place, ":")
	original := r.w.Read(file)
	defer r.w.Write(file, original)
	r.OK("debug_break", visetest.Args{"target": place})
	r.start("cart", "", r.stopAt("last"), `sum=12`)
	r.w.Write(file, "\n\n"+strings.Replace(original, "sum + item", "sum + item + item", 1))
	r.step("restart", r.stopAt("last"), `sum=24`, `set on line `+line+`, which edits have moved`)

	visetest.Signal(r.t, r.w.ServerPid(), syscall.SIGKILL)
	r.w.Write(file, "\n\n\n\n\n"+original)
	r.Client = r.w.Connect("--allow", "run")
	r.show("breakpoints", `^Breakpoint \d+ at `+r.at("last")+` \(set on line `+line+`,`)
	r.start("cart", "", r.stopAt("last"), `sum=12`)
}

func typing(r rig) {
	r.OK("debug_start", patient(visetest.Args{"program": r.program, "args": "input", "breakpoints": r.at("input"), "until": `terminal \w+`}), `is running`, `terminal true`)
	r.OK("control", visetest.Args{"id": "session 1", "text": "hello"})
	r.step("continue", r.stopAt("input"), `line=["']hello`)
	r.step("continue", `exited with code 0`)
	r.OK("output", visetest.Args{"id": "session 1", "from": 0}, `^got hello$`)
}

func pausing(r rig) {
	r.OK("debug_start", patient(visetest.Args{"program": r.program, "args": "spin", "until": "^up"}), `is running`)
	r.OK("debug_step", visetest.Args{"action": "continue", "wait": 1}, `is still running`)
	r.step("pause", `is paused in \S*(forever|nap)`)
	r.show("processes", `^\d+ .*, debugged in session 1$`)
	r.OK("debug_break", visetest.Args{"target": r.at("spin")}, `is bound in session 1`)
	r.step("continue", r.stopAt("spin"))
	r.step("detach", `runs on, free of breakpoints`)
	r.OK("debug_step", visetest.Args{"action": "continue", "wait": 1}, `runs on, free of breakpoints`)
	r.step("stop", `was stopped`)
}

// startOutside runs the sample in a mode in which it prints a line when it is up.
func (r rig) startOutside(command string) int {
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.Env, cmd.Stderr = r.w.Dir, r.w.Env, os.Stderr
	printed, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		r.t.Fatal(err)
	}
	// A Delve that runs it speaks first, and for a moment more is about to set it going.
	for lines, line := bufio.NewReader(printed), "API server"; strings.HasPrefix(line, "API server"); {
		var err error
		if line, err = lines.ReadString('\n'); err != nil {
			r.t.Fatal("the sample did not start: ", err)
		}
	}
	go func() { _, _ = cmd.Process.Wait() }()
	r.t.Cleanup(func() { _ = cmd.Process.Kill() })
	return cmd.Process.Pid
}

// runsFree waits until no debugger holds a process.
func (r rig) runsFree(pid int) {
	visetest.Eventually(r.t, "the process to run with no debugger", func() bool {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if !visetest.Alive(pid) {
			r.t.Fatal("the process has ended")
		}
		return regexp.MustCompile(`(?s)State:\s+[RS].*TracerPid:\s+0\n`).Match(status)
	})
}

func attaching(r rig) {
	pid := r.startOutside(r.outside + " spin")
	attach := func() int {
		stop := r.OK("debug_start", patient(visetest.Args{"attach": strconv.Itoa(pid), "breakpoints": r.at("spin")}), r.stopAt("spin"), `ticks=\d+`)
		ticks, _ := strconv.Atoi(column(stop, `ticks=(\d+)`))
		return ticks
	}
	r.show("processes", fmt.Sprintf(`^%d .* \((go|python|node|native|rust|dotnet)\)`, pid))
	first := attach()
	r.Fails("debug_start", visetest.Args{"attach": strconv.Itoa(pid)}, `is being debugged in session 1`)
	r.Fails("debug_step", step("restart"), `was attached to`)
	r.step("detach", `ended: the program runs on`)
	r.runsFree(pid)

	second := attach()
	helpers := visetest.Descendants(r.t, r.w.ServerPid())
	visetest.Signal(r.t, r.w.ServerPid(), syscall.SIGKILL)
	visetest.AwaitGone(r.t, helpers...)
	r.runsFree(pid)

	r.Client = r.w.Connect("--allow", "run")
	if third := attach(); first >= second || second >= third {
		r.t.Errorf("the program did not run on: it counted %d, %d, %d", first, second, third)
	}
	r.step("stop", `was stopped`)
	visetest.Eventually(r.t, "the process to end", func() bool { return !visetest.Alive(pid) })
}

func catching(r rig) {
	r.OK("debug_break", visetest.Args{"exception": r.exception}, `^Breakpoint \d+ on exception `+r.exception+` is pending`)
	r.start("throw", "", r.stopAt("throw"), `out of stock`)
	r.show("breakpoints", `on exception `+r.exception+` is bound in session 1, 1 stop`)
	r.step("continue", `exited with code 0`, `survived`)
	if r.language == "rust" { // where every panic stops
		return
	}
	r.OK("debug_break", visetest.Args{"action": "remove", "exception": r.exception}, `is removed`)
	r.step("restart", `exited with code 0`)
	r.OK("debug_break", visetest.Args{"exception": "all"})
	r.step("restart", `stopped where an exception is thrown in \S*risky`, `minor`, `kind=1`)
	r.step("continue", r.stopAt("throw"))
}

func overwriting(r rig) {
	if r.lacking {
		r.start("cart", "last")
		r.refuses("debug_break", visetest.Args{"on_write": "sum"})
		return
	}
	r.start("write", "alias")
	r.Fails("debug_break", visetest.Args{"on_write": "nope"}, `nope is not in scope`)
	r.OK("debug_break", visetest.Args{"on_write": "prices[2]"}, `on writes to prices\[2\] is bound`)
	r.step("continue", `stopped at a write \(breakpoint \d+\) in \S*extend`, `^prices\[2\] was 3, and is now 99\.`, r.stopAt("write")+`|^src/main.rs:\d+> }`)
	r.OK("debug_break", visetest.Args{"action": "remove", "on_write": "prices[2]"}, `is removed`)
	r.step("continue", `exited with code 0`)
}

// worker gives the thread of the worker that has an id.
func (r rig) worker(id int) int {
	all := r.OK("debug_inspect", patient(visetest.Args{"show": "threads", "expression": "id"}), `: id=1$`, `: id=2$`, `: id=3$`, r.at("threads")+` \(current\)`)
	thread, _ := strconv.Atoi(column(all, fmt.Sprintf(`^(\d+) .*: id=%d$`, id)))
	return thread
}

func threads(r rig) {
	r.start("threads", "threads")
	// One may have been caught between two sleeps, which is a stack of its own.
	r.show("stacks", `^\d\. [23] threads \(.*\): .*worker \S+:\d+`, `^\d\. 1 thread .*`+r.at("threads"))
	r.OK("debug_step", visetest.Args{"action": "switch", "thread": r.worker(2)}, `is paused in \S*worker`, `id=2`)
	r.read("id", `= 2$`)
	r.Fails("debug_step", visetest.Args{"action": "switch", "thread": 99999999}, `thread 99999999`)
}

func freezing(r rig) {
	r.start("threads", "threads")
	freeze := visetest.Args{"action": "freeze", "thread": r.worker(2)}
	if r.refuses("debug_step", freeze) {
		return
	}
	r.OK("debug_step", freeze, fmt.Sprintf(`^Frozen threads: %d$`, freeze["thread"]))
	held, free := r.read("counts[2]"), r.read("counts[3]")
	r.OK("debug_step", patient(visetest.Args{"action": "to", "target": r.at("later")}), r.stopAt("later"))
	if r.read("counts[2]") != held || r.read("counts[3]") == free {
		r.t.Errorf("from %s and %s, the counts went to %s", held, free, r.read("counts"))
	}
	if thawed := r.step("thaw"); strings.Contains(thawed, "Frozen") {
		r.t.Error(thawed)
	}
	r.step("continue", `exited with code 0`)
}

func tasks(r rig) {
	if r.language == "python" {
		r.start("tasks", "tasks")
		r.show("tasks", `has 4 tasks`, `^Task-1 in gather .* \(current\)$`, `^Task-4 in sleeper `+r.at("sleeper"))
		r.show("stacks", `3 tasks \(Task-2, .*sleeper `+r.at("sleeper"))
		return
	}
	if r.start("threads", "threads"); !r.refuses("debug_inspect", visetest.Args{"show": "tasks"}) {
		r.show("tasks", `has 4 tasks`, ` in main.worker `+r.at("worker"))
	}
}

func modules(r rig) {
	if r.start("cart", "last"); !r.refuses("debug_inspect", visetest.Args{"show": "modules"}) {
		r.show("modules", `^The program has \d+ modules?`, `^(std go|__main__ |main\.ts|.*libc\.so)`)
	}
}

func machine(r rig) {
	r.start("cart", "last")
	memory := visetest.Args{"show": "memory", "expression": "cart.owner.name"}
	if r.refuses("debug_inspect", memory) {
		r.refuses("debug_inspect", visetest.Args{"show": "registers"})
		r.refuses("debug_inspect", visetest.Args{"show": "instructions"})
		return
	}
	bytes := r.OK("debug_inspect", memory, `^\+00 41 64 61 .*  Ada`)
	r.OK("debug_inspect", visetest.Args{"show": "memory", "expression": column(bytes, `from (0x\w+)`)}, `^\+00 41 64 61`)
	r.show("registers", `(?i)\b(rsp|sp)=0x[0-9a-f]+`)
	r.show("instructions", `(?i)^0x[0-9a-f]+ ret`)
	r.show("locals", `^sum \(\w+\) = 12$`)
}

func hugeAndEndless(r rig) {
	const budget = 8 << 10
	for _, answer := range []string{
		r.start("huge", "huge", `text=.*\(len 10485760\)`, `list=.*\(len 1000000\)`, `ring=`),
		r.read("text", `len 10485760`), r.read("list", `^\[\d+ more: expression=list\[\d+:\]\]$`), r.read("list[500000:]", `^ \[500000\] = 7$`),
		r.OK("debug_inspect", patient(visetest.Args{"depth": 5}), `^ +\.?next = `),
	} {
		if len(answer) > budget {
			r.t.Errorf("an answer has %d bytes", len(answer))
		}
	}
	if answer, failed := r.Call("debug_eval", visetest.Args{"expression": "forever()", "wait": 1}); !failed {
		r.t.Errorf("it returned: %s", answer)
	}
	r.OK("status", visetest.Args{}, `session 1`)
	r.step("stop", `was stopped`)

	if r.language == "typescript" { // V8 does not pause with its stack full
		r.start("recurse", "", `exited with code 1`, `Maximum call stack size`)
		return
	}
	r.start("recurse", "", `in \S*recurse`, `(?i)stack|recursion|SIGSEGV`)
	if stack := r.show("stack", `×\d+`); len(stack) > budget/4 {
		r.t.Errorf("the stack is not folded:\n%s", stack)
	}
}

func tracing(r rig) {
	trace := func(args visetest.Args, patterns ...string) {
		r.t.Helper()
		args["program"], args["args"] = r.program, "cart"
		r.OK("debug_trace", patient(args), patterns...)
	}
	trace(visetest.Args{"target": []string{"total", "add"}}, `^1 call of total`, `^3 calls of add`, `^  add\(sum=3, item=4\)`, `^ \d+ sum=7$`, `returns 12$`, `total 12`)
	trace(visetest.Args{"target": "add", "calls": true, "condition": "item > 3"}, `^2 calls`, `^add\(sum=7, item=5\) returns 12$`)
	trace(visetest.Args{"target": r.at("sum"), "expressions": []string{"item", "sum"}}, `^3 \| 0→3\n4 \| 3→7\n5 \| 7→12$`)
	trace(visetest.Args{"target": r.at("add"), "expressions": []string{"item", "nope"}, "condition": "item != 4"}, `^2 hits`, `^3\n5$`, `nope=<`, `before the line runs`)
	trace(visetest.Args{"target": r.at("add"), "expressions": "item", "limit": 2}, `^3\n4\nThe program was stopped at the limit of 2 rows`)

	r.start("cart", "first")
	r.OK("debug_trace", patient(visetest.Args{"session": "1", "target": "add"}), `^3 calls of add`, `^add\(sum=7, item=5\)`, `^The program exited with code 0`)
	r.start("spin", "spin")
	r.OK("debug_trace", patient(visetest.Args{"session": "2", "target": r.at("spin"), "expressions": "ticks", "limit": 3}), `^1\n2\n3\nThe program .*run on in session 2 at the limit`)
	r.step("continue", `at breakpoint \d+ \(hit 2\)`, r.stopAt("spin"))
}

func findingFaults(r rig) {
	test := func(name string, patterns ...string) string {
		r.t.Helper()
		return r.OK("debug_test", patient(visetest.Args{"test": name}), patterns...)
	}
	test(r.tests[0], `passes, so there is no fault`)
	failed := test(r.tests[1], `stopped at a failed assertion`, `the price is`, r.stopAt("assert"), `^Locals: .*got=95`, `^The test called.*: \S+#discount$`)
	r.OK("debug_trace", patient(visetest.Args{"test": r.tests[1], "target": column(failed, `^The test called.*: (\S+)`), "calls": true}), `^discount\(price=100\) returns 95$`)
	r.OK("debug_eval", visetest.Args{"expression": "got + 1"}, `= 96$`)
	r.step("continue", `^Session 2 ended`)
	test(r.tests[2], `stopped on an uncaught failure in \S*(?i:owner_?name)`, r.stopAt("null"), `^Locals: owner=(nil|null|None)`, `^Callers: \S*greeting .*label `,
		`nil pointer|NoneType|of null|SIGSEGV|None. value`)
	r.step("stop")
	if r.language != "go" && r.language != "python" {
		test("", r.stopAt("assert"))
		return
	}
	name := map[string]string{"go": "TestDeadlock", "python": "test_deadlock"}[r.language]
	r.OK("debug_test", patient(visetest.Args{"test": name}), `deadlock!|hangs in`, `^1\. 1 thread .*cross `+r.at("deadlock"), `^2\. 1 thread .*cross `+r.at("deadlock"))
	r.step("stop")
	test("", `^Session \d+ \(\S*`+r.tests[1]+`\)`, r.stopAt("assert"))
}
