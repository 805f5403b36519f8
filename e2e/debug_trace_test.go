package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/tiktoken-go/tokenizer/codec"
	"github.com/vise-ide/vise/examples"

	"github.com/vise-ide/vise/internal/visetest"
)

// debugged describes the scoring sample of one language.
type debugged struct {
	name, file, function, test string
	needs                      []string
	first, loop, sum, last     string // the lines of the first statement, the loop, "total +=" and the return
}

var scoringSamples = []debugged{
	{"go", "score.go", "Score", "TestScore", []string{"dlv", "gopls"}, "7", "8", "12", "14"},
	{"python", "score.py", "score", "test_score", []string{"debugpy", "pyright", "pytest"}, "3", "4", "7", "8"},
}

// inBothLanguages runs a test in an empty workspace for each language.
func inBothLanguages(t *testing.T, test func(*testing.T, debugged, *visetest.Workspace)) {
	for _, sample := range scoringSamples {
		t.Run(sample.name, func(t *testing.T) {
			t.Parallel()
			visetest.Needs(t, sample.needs...)
			test(t, sample, visetest.New(t))
		})
	}
}

func (d debugged) writeScoring(t *testing.T, dir string) {
	if err := examples.WriteScoring(d.name, dir); err != nil {
		t.Fatal(err)
	}
}

// write writes the language's version of a program, and gives its file name.
func (d debugged) write(w *visetest.Workspace, golang, python string) string {
	if d.name == "python" {
		w.Write("main.py", python)
		return "main.py"
	}
	w.Write("go.mod", "module sample\ngo 1.24\n")
	w.Write("main.go", golang)
	return "main.go"
}

// patient adds a wait that a cold build on a busy machine cannot outlast.
func patient(args visetest.Args) visetest.Args {
	args["wait"] = 300
	return args
}

func column(answer, pattern string) string {
	var cells []string
	for _, match := range regexp.MustCompile("(?m)"+pattern).FindAllStringSubmatch(answer, -1) {
		cells = append(cells, match[1])
	}
	return strings.Join(cells, " ")
}

func TestTraceShowsTheScoringBug(t *testing.T) {
	t.Parallel()
	inBothLanguages(t, func(t *testing.T, d debugged, w *visetest.Workspace) {
		d.writeScoring(t, w.Dir)
		c, both := w.Connect("--allow", "run"), []string{"combo", "total"}
		round := `^ ` + d.loop + `\b.*`
		for _, call := range []struct {
			args         visetest.Args
			combo, total string
		}{
			{visetest.Args{"target": d.function}, round + `combo=(\d+)`, round + `total=(\d+)`},
			{visetest.Args{"target": d.function, "test": d.test}, round + `combo=(\d+)`, round + `total=(\d+)`},
			{visetest.Args{"target": d.function, "expressions": both}, round + `combo=(\d+)`, round + `total=(\d+)`},
			{visetest.Args{"target": d.file + ":" + d.sum, "expressions": both, "test": d.test}, `^(\d+) \| `, `^\d+ \| (?:\d+→)?(\d+)$`},
		} {
			answer := c.OK("debug_trace", patient(call.args), `^The program exited with code [01]\.`)
			if column(answer, call.combo) != "1 2 2 3 4 4 5" || column(answer, call.total) != "5 11 11 23 31 31 61" {
				t.Errorf("wrong values for %v:\n%s", call.args, answer)
			}
			if tokens, err := codec.NewO200kBase().Count(answer); err != nil || tokens > 250 {
				t.Errorf("%d tokens (%v) for %v:\n%s", tokens, err, call.args, answer)
			}
		}

		// A change belongs to the line that made it, the loop's header included.
		c.OK("debug_trace", patient(visetest.Args{"target": d.function}),
			`^ `+d.first+` combo=0 total=0$`, `^ `+d.loop+` points=3; \d+; \d+ combo=2; `+d.sum+` total=11$`, `; `+d.last+` returns 61$`)
		c.OK("debug_trace", patient(visetest.Args{"target": d.function, "calls": true}), `^\w+\(rounds=\[5, ?3.*\) returns 61$`)
		c.OK("debug_trace", patient(visetest.Args{"target": d.file + ":" + d.loop}), `^8 hits`, `^At every hit: rounds=`, `^5 \| 61`)
		c.OK("debug_trace", patient(visetest.Args{"target": d.file + ":" + d.sum, "expressions": []string{"combo", "nope"}, "condition": "points == 0"}),
			`^2 hits`, `^Values are from before the line runs\.$`, `nope=<.*nope.*>`, `^2\n4$`)
		c.OK("debug_trace", patient(visetest.Args{"target": d.file + ":" + d.sum, "expressions": "combo", "limit": 3}),
			`^1\n2\n2\nThe program was stopped at the limit of 3 rows`)
		c.OK("debug_trace", patient(visetest.Args{"target": d.file + ":" + d.sum, "condition": "nope > 1"}),
			`was never hit with the condition true`, `^The condition failed.*nope`)
		c.OK("debug_trace", patient(visetest.Args{"target": d.function, "expressions": "nope"}), `^nope never had a value`)
		c.OK("debug_trace", patient(visetest.Args{"target": d.file + ":99"}), `did not bind: the file has only \d+ lines`, `was not run`)
		c.Fails("debug_trace", visetest.Args{"target": "../" + d.file + ":1"}, `^Access denied`)

		printed, _ := w.Run("call", "debug_trace", "target="+d.function, "wait=300", "--json")
		var trace struct {
			Rows []struct{ Kind, Result string }
			End  struct{ Code *int }
		}
		if err := json.Unmarshal([]byte(printed), &trace); err != nil || len(trace.Rows) != 31 || trace.Rows[30].Result != "61" || trace.End.Code == nil {
			t.Errorf("wrong JSON (%v): %s", err, printed)
		}
	})
}

func TestTraceFollowsRecursionAndFailures(t *testing.T) {
	t.Parallel()
	inBothLanguages(t, func(t *testing.T, d debugged, w *visetest.Workspace) {
		file := d.write(w, `package main
func fib(n int) int {
	if n < 2 {
		return n
	}
	a := fib(n - 1)
	return a + fib(n-2)
}
func div(a, b int) (q int, err error) {
	q = a / b
	return q, nil
}
func unused() {}
func main() {
	for i := 0; i < 400; i++ {
		_ = i
		println("round", i)
	}
	if fib(3) == 0 {
		unused()
	}
	div(6, 2)
	div(1, 0)
}
`, `"""The lines are those of the Go version."""
def fib(n):
    if n < 2:
        return n

    a = fib(n - 1)
    return a + fib(n - 2)

def div(a, b):
    q = a // b
    return q, None

def unused(): pass

for i in range(400):
    pass
    print("round", i)

if fib(3) == 0:
    unused()

div(6, 2)
div(1, 0)
`)
		c := w.Connect("--allow", "run")
		c.OK("debug_trace", patient(visetest.Args{"target": []string{"fib", "div", "unused"}}),
			`^5 calls of fib`, `^unused .* was never called\.$`, `^    fib\(n=1\)\n     3; 4 returns 1\n   6 a=1$`, `^ 7 returns 2$`,
			`^ 10 q=3\n 11 returns \(?3, (nil|None)`, `never got past line 10|10 raises ZeroDivisionError`, `exited with code [12]`)
		c.OK("debug_trace", patient(visetest.Args{"target": "fib", "calls": true, "condition": "n == 2"}), `^1 call of fib`, `^fib\(n=2\) returns 1$`)
		// An expression may call the traced function itself.
		c.OK("debug_trace", patient(visetest.Args{"target": file + ":7", "expressions": []string{"n", "fib(n + 3)"}}), `^2 hits`, `^2 \| 5\n3 \| 8$`)
		long := c.OK("debug_trace", patient(visetest.Args{"target": file + ":17", "expressions": "i", "budget": 1000}),
			`^400 hits`, `^0\n1\n2$`, `^\[\d+ rows left out`, `^398\n399\nThe program exited`)
		if len(long) > 1000 {
			t.Errorf("%d bytes", len(long))
		}
	})
}

func TestTraceCountsEveryGoroutine(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "dlv", "gopls")
	w := visetest.New(t)
	scoringSamples[0].write(w, `package main
import "sync"
func twice(n int) int { return 2 * n }
func work(id int) (n int) {
	for range 2 {
		n += id
	}
	return
}
func main() {
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Add(1)
		go func() { defer wg.Done(); work(twice(i)) }()
	}
	wg.Wait()
}
`, "")
	c := w.Connect("--allow", "run")
	for _, expression := range []string{"id", "n", "twice(id)"} { // by logpoints, by steps, and with calls
		c.OK("debug_trace", patient(visetest.Args{"target": "main.go:6", "expressions": expression}), `^16 hits`, `exited with code 0`)
	}
	c.OK("debug_trace", patient(visetest.Args{"target": "work", "calls": true}), `^8 calls`, `work\(id=14\):? returns 28$`)
}

func TestTraceInCobra(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "dlv", "gopls")
	w := visetest.New(t)
	w.CopyCobra()
	c := w.Connect("--allow", "run")
	c.OK("debug_trace", patient(visetest.Args{"test": "TestChildCommand", "target": "Command.Find", "expressions": "c.Name()"}),
		`^2 calls of Command.Find \(command.go:757\), and 4 of functions inside it`,
		`^  innerfind\(.*innerArgs=\["child1","one","two"\]\) c.Name\(\)="root"$`, `^    innerfind\(.*\) c.Name\(\)="child1"$`,
		`; 771 returns \*cobra.Command\{Use: "child1".*\["one","two"\]$`, `exited with code 0. Output: PASS`)
	c.OK("debug_trace", patient(visetest.Args{"test": "TestChildCommand", "target": "command.go:768", "expressions": []string{"c.Name()", "nextSubCmd"}}),
		`^4 hits`, `^"root" \| "child1"\n"child1" \| "one"$`, `exited with code 0`)
	c.OK("debug_trace", patient(visetest.Args{"test": "TestChildCommand", "target": "Command.Find"}), `765 nextSubCmd="child1"`, `767 cmd=nil`)
}

// The debugger itself uses json, so the workspace's copy must neither be missed nor take its place.
func TestDebuggingCopiesOfPythonsLibrary(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, scoringSamples[1].needs...)
	w := visetest.New(t)
	w.CopyPython("json", "json")
	w.CopyPython("asyncio", "asyncio")
	w.Write("test_copies.py", `import asyncio, json
def squares(n):
    for i in range(n):
        yield i * i
def test_json():
    assert json.loads("[0, 1]") == list(squares(2))
def test_queue():
    async def main():
        queue = asyncio.Queue()
        asyncio.get_running_loop().call_soon(queue.put_nowait, "late")
        return await queue.get()
    assert asyncio.run(main()) == "late"
`)
	c := w.Connect("--allow", "run")
	c.OK("debug_trace", patient(visetest.Args{"test": "test_json", "target": []string{"JSONDecoder.decode", "squares"}}),
		`^JSONDecoder.decode\(.*s='\[0, 1\]'|^decode\(`, `returns \[0,1\]$`, `^ 3 i=0; 4 yields 0\n 3 i=1; 4 yields 1$`, `1 passed`)
	c.OK("debug_trace", patient(visetest.Args{"test": "test_queue", "target": "Queue.get"}), `^1 call of Queue.get`, `getter=<Future pending>`, `returns 'late'$`)
	c.OK("debug_start", patient(visetest.Args{"test": "test_json", "breakpoints": "JSONDecoder.decode", "env": "PYTHONPATH=" + w.Dir}),
		`^json/decoder.py:\d+> obj, end =`, `^Callers: loads json/__init__.py:\d+`)
	c.OK("debug_step", patient(visetest.Args{"action": "stop"}))
	c.OK("debug_start", patient(visetest.Args{"test": "test_queue", "breakpoints": "Queue.get"}), `^asyncio/queues.py:\d+> while`, `^Callers: main test_copies.py:11`)
}
