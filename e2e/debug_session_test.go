package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

func step(action string) visetest.Args { return patient(visetest.Args{"action": action}) }

func TestSessionStepsAndInspects(t *testing.T) {
	t.Parallel()
	inBothLanguages(t, func(t *testing.T, d debugged, w *visetest.Workspace) {
		d.writeScoring(t, w.Dir)
		c, reader := w.Connect("--allow", "run"), w.Connect("--read-only")
		at := func(line string) string { return d.file + ":" + line }
		c.Fails("debug_step", step("over"), `no debug session.*debug_start`)
		c.OK("debug_break", visetest.Args{"target": at(d.first), "watch": "total * 2"}, `^Breakpoint 1 at .* is pending`)
		c.OK("debug_start", patient(visetest.Args{}),
			`^Session 1 stopped at breakpoint 1 \(hit 1\) in \S+core, thread \d+`, `^`+at(d.first)+`> combo, total`, `^Locals: rounds=\[5,`, `^Callers: \S+ score`)
		c.OK("debug_step", step("over"), `^`+at(d.loop)+`> for`, `^Changed: combo=0  total=0$`, `^Watches: total \* 2=0$`)
		c.OK("debug_step", step("pause"), `^`+at(d.loop)+`> for`, `^Locals: rounds=`)
		reader.OK("status", visetest.Args{}, `^session 1 paused at `+at(d.loop))
		c.OK("debug_step", patient(visetest.Args{"action": "to", "target": at(d.sum)}), `reached the target`, `combo=1`)

		c.OK("debug_break", visetest.Args{"target": at(d.sum), "condition": "points == 0", "hits": "2"}, `^Breakpoint 2 .* is bound in session 1`)
		c.OK("debug_step", step("continue"), `at breakpoint 2 in`, `combo=4  total=31`)
		reader.OK("debug_inspect", visetest.Args{"expression": "rounds[combo]"}, `^rounds\[combo\] \(int\) = 2$`)
		reader.OK("debug_inspect", visetest.Args{"show": "stack"}, `^0 \S+ `+at(d.sum)+`  total \+=`, `^1 \S+ score`, `^2-\d+ in libraries`)
		reader.OK("debug_inspect", visetest.Args{"show": "locals"}, `has 4 locals`, `^total \(int\) = 31$`)
		reader.OK("debug_inspect", visetest.Args{"show": "threads"}, at(d.sum)+` \(current\)$`)
		reader.OK("debug_inspect", visetest.Args{"show": "watches"}, `^Watch total \* 2 = 62$`)
		reader.OK("debug_inspect", visetest.Args{"show": "breakpoints"}, `^Breakpoint 2 .*\(if points == 0; hits 2\) is bound in session 1, 1 stop`)
		reader.Fails("debug_inspect", visetest.Args{"expression": "combo", "frame": 1}, `not in scope`)
		reader.Fails("debug_inspect", visetest.Args{"frame": 999}, `no frame 999`)
		for _, runs := range []string{d.function + "(rounds)", "call " + d.function + "(nil)", "combo = 1", "rounds[len(rounds)-1]"} {
			reader.Fails("debug_inspect", visetest.Args{"expression": runs}, `Use debug_eval`)
		}

		// The call passes breakpoint 1 without stopping.
		empty := map[string]string{"go": "(nil)", "python": "([])"}[d.name]
		c.OK("debug_eval", patient(visetest.Args{"expression": d.function + empty}), `= 0$`)
		c.OK("debug_eval", visetest.Args{"expression": "combo = 0"}, `^Changed: combo=0$`)
		c.OK("debug_step", step("out"), `^score\.\w+:\d+> .*core\(`)
		c.OK("debug_step", step("continue"), `^Session 1 ended: the program exited with code 0`, `^New output: 37$`)
		c.OK("output", visetest.Args{"id": "session 1", "from": 0}, `exited with code 0`, `^37$`)
		c.Fails("debug_step", step("over"), `exited with code 0.*restart`)

		c.OK("debug_break", visetest.Args{"action": "disable", "target": "1"}, `^Breakpoint 1 .* is disabled`)
		c.OK("debug_break", visetest.Args{"target": at(d.sum), "log": "combo is {combo}", "hits": ">=7"}, `^Breakpoint 2 `)
		logged := c.OK("debug_step", step("restart"), `^Session 2 ended`, `combo is 5$`)
		if strings.Count(logged, "combo is") != 1 {
			t.Errorf("hits was not applied:\n%s", logged)
		}
		c.OK("debug_break", visetest.Args{"action": "enable", "target": at(d.first)}, `^Breakpoint 1 .* is pending`)
		c.OK("debug_break", visetest.Args{"action": "remove", "target": "all", "watch": "total * 2"}, `^Breakpoint 2 .* is removed`, `no watches`)

		// Two sessions, each with a breakpoint of its own; a restart takes up an edit.
		c.OK("debug_start", patient(visetest.Args{"breakpoints": at(d.last)}), `^Session 3 stopped`, `total=61`)
		c.OK("debug_start", patient(visetest.Args{"test": d.test, "breakpoints": d.function}), `^Session 4 stopped`, `^Callers: \S*`+d.test)
		c.Fails("debug_step", step("over"), `Several sessions.*session 4.*session 3`)
		c.OK("control", visetest.Args{"id": "session 4", "action": "stop"}, `^Stopped session 4`)
		w.Write(d.file, strings.Replace(w.Read(d.file), "points * combo", "points", 1))
		c.OK("debug_inspect", visetest.Args{}, `has changed since the start`)
		if again := c.OK("debug_step", step("restart"), `^Session 3 stopped`, `total=20`); strings.Contains(again, "output") {
			t.Errorf("the old program ran on:\n%s", again)
		}
	})
}

func TestBreakpointsThatDoNotBind(t *testing.T) {
	t.Parallel()
	inBothLanguages(t, func(t *testing.T, d debugged, w *visetest.Workspace) {
		file := d.write(w, `package main
import "os"
func main() {
	// a comment
	println("done")
	if len(os.Args) > 5 {
		println("never")
	}
	os.Exit(4)
}
`, `import sys
def main():
    pass
    # a comment
    print("done")
    if len(sys.argv) > 5:
        print("never")
    sys.exit(4)
main()
`)
		other := "other/" + file
		w.Write(other, w.Read(file))
		c := w.Connect("--allow", "run")
		c.OK("debug_start", patient(visetest.Args{"program": file, "breakpoints": []string{file + ":4", file + ":99", other + ":5"}}),
			`^`+file+`:5> print`, `^Breakpoint 1 at `+file+`:5 \(moved from line 4`, `^Breakpoint 2 .* did not bind: the file has only`,
			`^Breakpoint 3 .* (did not bind: the file is not part of the program|is pending: the program has not loaded that file)`)
		c.OK("debug_step", step("stop"), `was stopped`)

		ended := c.OK("debug_start", patient(visetest.Args{"program": file, "breakpoints": file + ":7"}),
			`^Session 2 ended: the program exited with code 4`, `^Breakpoint 4 at `+file+`:7 was never hit`, `^New output: done$`)
		if strings.Contains(ended, "stopped") {
			t.Errorf("it says stopped:\n%s", ended)
		}

		c.OK("debug_break", visetest.Args{"target": file + ":5", "condition": "nope > 1"})
		c.OK("debug_start", patient(visetest.Args{"program": file}), `^Session 3 stopped at breakpoint`, `^Its condition failed: .*nope`)
	})
}

func TestDebuggingSourcesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	inBothLanguages(t, func(t *testing.T, d debugged, w *visetest.Workspace) {
		real := w.In("../mein Spiel é")
		d.writeScoring(t, real.Dir)
		real.Write(d.file, "\xef\xbb\xbf"+strings.ReplaceAll(real.Read(d.file), "\n", "\r\n"))
		alias := w.Path("../alias")
		if err := os.Symlink(real.Dir, alias); err != nil {
			visetest.Unavailable(t, err)
		}
		c := w.In(alias).WithEnv("PWD="+alias).Connect("--allow", "run")
		spellings := []string{alias + "/" + d.file + ":" + d.first, real.Path(d.file) + ":" + d.last}
		c.OK("debug_start", patient(visetest.Args{"breakpoints": spellings}), `^`+d.file+`:`+d.first+`> combo, total :?= 0, 0$`)
		c.OK("debug_step", step("continue"), `^`+d.file+`:`+d.last+`> return total$`, `^Callers: \S+ `+d.file)
		c.OK("debug_trace", patient(visetest.Args{"target": d.function}), `^ `+d.loop+` points=3; .* `+d.sum+` total=11$`, `returns 61$`)
	})
}

func TestHugeValuesAndFailures(t *testing.T) {
	t.Parallel()
	inBothLanguages(t, func(t *testing.T, d debugged, w *visetest.Workspace) {
		file := d.write(w, `package main
import "strings"
type Node struct{ next *Node }
func spin() int { for {} }
func main() {
	blob, items, words, node := make([]byte, 200<<20), make([]int, 1000000), strings.Repeat("ab", 5000000), &Node{}
	node.next, items[70] = node, 7
	println(len(blob), len(items), len(words))
	if len(items) == 0 { spin() }
	panic("out of " + words[:2])
}
`, `class Node:
    def __repr__(self): return spin()
    size = property(__repr__)
def main():
    global unused
    blob, items, words, node = bytes(200 << 20), [0] * 1000000, "ab" * 5000000, Node()
    node.next, items[70] = node, 7
    print(len(blob), len(items), len(words))

    raise ValueError("out of " + words[:2])
def spin():
    while True: pass
main()
`)
		c := w.Connect("--allow", "run")
		stop := c.OK("debug_start", patient(visetest.Args{"breakpoints": file + ":8"}),
			`blob=.*\(len 209715200\)`, `items=.*\(len 1000000\)`, `words=.*\(len 10000000\)`, `node=\S*Node`, `debug_inspect expression=`)
		if len(stop) > 1000 {
			t.Errorf("a stop takes %d bytes:\n%s", len(stop), stop)
		}
		c.OK("debug_inspect", visetest.Args{"expression": "items"}, `len 1000000`, `^ \[63\] = 0\n\[999936 more: expression=items\[64:\]\]$`)
		c.OK("debug_inspect", visetest.Args{"expression": "items[64:]"}, `^ \[70\] = 7$`, `expression=items\[128:\]`)
		c.OK("debug_inspect", visetest.Args{"expression": "words[9999996:]"}, `= .abab.$`)
		c.OK("debug_inspect", visetest.Args{"expression": "node.next.next"}, `Node`)
		if d.name == "python" {
			c.Fails("debug_inspect", visetest.Args{"expression": "node.size"}, `property.*Use debug_eval`)
		}
		c.OK("debug_step", step("continue"), `uncaught failure in \S*main,`, `^(panic|ValueError): out of ab$`, `^`+file+`:10> `, `items=`)

		c.OK("debug_step", step("restart"), `^`+file+`:8> `)
		c.Fails("debug_eval", visetest.Args{"expression": "spin()", "wait": 2}, `still running`)
		c.OK("debug_step", step("stop"), `^Session 1 ended: the program was stopped`)
	})
}

func TestBuildOutlastsWaitOrFails(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "dlv")
	w := visetest.New(t)
	scoringSamples[0].writeScoring(t, w.Dir)
	c, source := w.Connect("--allow", "run"), w.Read("score.go")
	c.OK("debug_start", visetest.Args{"breakpoints": "score.go:12", "wait": 0}, `still building or starting`)
	// Whether or not the stop has come by now, this call gives it and does not pass it.
	c.OK("debug_step", step("continue"), `\(hit 1\)`)

	w.Write("score.go", strings.Replace(source, "combo++", "bonus++", 1))
	c.Fails("debug_step", step("restart"), `build failed`, `^score.go:10:4`, `undefined: bonus`)
	w.Write("score.go", source)
	c.OK("debug_step", step("restart"), `^score.go:12> `)
}

func TestThreadsThatWait(t *testing.T) {
	t.Parallel()
	inBothLanguages(t, func(t *testing.T, d debugged, w *visetest.Workspace) {
		file := d.write(w, `package main
func work(id int, out chan int) { out <- id }
func main() {
	out := make(chan int)
	go work(7, out)
	go work(8, out)
	select {}
}
`, `import threading
def work(lock): lock.acquire()
lock = threading.Lock()
work(lock)
work(lock)
`)
		c := w.Connect("--allow", "run")
		if d.name == "python" {
			c.OK("debug_start", patient(visetest.Args{"program": file, "breakpoints": "work"}), `\(hit 1\) in work,`)
			c.OK("debug_step", step("continue"), `\(hit 2\) in work,`)
			c.OK("debug_step", visetest.Args{"action": "continue", "wait": 0}, `is still running`)
			c.OK("debug_step", step("pause"), `is blocked in native code|is paused`, `main.py:2`)
			return
		}
		c.OK("debug_start", patient(visetest.Args{}), `^fatal error: all goroutines are asleep`, `^main.go:7> select`)
		threads := c.OK("debug_inspect", visetest.Args{"show": "threads"}, `has 3 threads`)
		thread, _, _ := strings.Cut(column(threads, `^(\d+) goroutine in main.work main.go:2$`), " ")
		c.OK("debug_inspect", visetest.Args{"thread": thread, "expression": "id"}, `= [78]$`)
	})
}

func TestPythonGetsItsArgumentsAndMayFork(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "debugpy")
	w := visetest.New(t)
	w.Write("main.py", `import multiprocessing, os, sys
def twice(n):
    return 2 * n
if __name__ == "__main__":
    with multiprocessing.Pool(1) as pool:
        print(sys.argv[1:], os.environ["KEY"], pool.map(twice, [5]))
    twice(1)
`)
	c, printed := w.Connect("--allow", "run"), `utput: \['--wait', 'a b', '', '\{dir\}'\] value \[10\]$`
	args, env := []string{"--wait", "a b", "", "{dir}"}, "KEY=value"
	c.OK("debug_start", patient(visetest.Args{"breakpoints": "main.py:3", "args": args, "env": env}), `^Locals: n=1$`, printed)
	c.OK("debug_trace", patient(visetest.Args{"target": "main.py:3", "args": args, "env": env}), `^1 hit`, `^n=1$`, printed)
}
