package e2e

import (
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

func TestTraceTellsRaisingFromReturning(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "pyright")
	w := visetest.New(t)
	w.Write("main.py", `import contextlib
def cleans():
    try:
        return 1 / 0
    finally:
        pass
def holds():
    with contextlib.nullcontext():
        return {}["k"]
def passes_on():
    try:
        int("x")
    except ValueError:
        raise
def closed():
    with contextlib.nullcontext():
        yield 1
def survives():
    while True:
        try:
            yield
        except KeyError:
            pass
for call in cleans, holds, passes_on:
    with contextlib.suppress(Exception):
        call()
first, second = closed(), survives()
next(first)
first.close()
next(second)
second.throw(KeyError())
second.close()
`)
	w.Connect("--allow", "run").OK("debug_trace",
		patient(visetest.Args{"target": []string{"cleans", "holds", "passes_on", "closed", "survives"}, "calls": true}),
		`^cleans\(\) raises ZeroDivisionError`, `^holds\(\) raises KeyError\('k'\)$`, `^passes_on\(\) raises ValueError`,
		`^closed\(\) yields 1\n raises GeneratorExit\(\)$`, `^survives\(\) yields None\n yields None\n raises GeneratorExit\(\)\nThe program`)
}

func TestComprehensionIsOneLine(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "pyright", "debugpy")
	w := visetest.New(t)
	w.Write("main.py", "def double(xs):\n    ys = [x * 2 for x in xs]\n    return ys\n\nfor n in range(3):\n    double([n, 7, 8])\n")
	c := w.Connect("--allow", "run")
	c.OK("debug_trace", patient(visetest.Args{"target": "main.py:2"}), `^3 hits`)
	c.OK("debug_start", patient(visetest.Args{"breakpoints": "double"}), `\(hit 1\) in double`)
	c.OK("debug_step", step("over"), `^main.py:3> `, `^Changed: ys=\[0,14,16\]$`)
	c.OK("debug_step", step("continue"), `\(hit 2\) in double`, `xs=\[1,7,8\]`)
	c.OK("debug_step", step("stop"))
	c.OK("debug_break", visetest.Args{"target": "double", "hits": "3"})
	c.OK("debug_start", patient(visetest.Args{}), `in double`, `xs=\[2,7,8\]`)
}

func TestConditionsAndWatchesNeverAssign(t *testing.T) {
	t.Parallel()
	inBothLanguages(t, func(t *testing.T, d debugged, w *visetest.Workspace) {
		d.writeScoring(t, w.Dir)
		c := w.Connect("--allow", "run")
		c.OK("debug_trace", patient(visetest.Args{"target": d.function, "condition": "combo = 9"}), `^The condition failed`, `Output: 61$`)
		c.OK("debug_trace", patient(visetest.Args{"target": d.function, "expressions": "combo = 9"}), `never had a value`, `Output: 61$`)
		c.OK("debug_break", visetest.Args{"watch": "total = 9"})
		c.OK("debug_start", patient(visetest.Args{"breakpoints": d.file + ":" + d.last}), `^Watches: total = 9=<`)
		c.OK("debug_step", step("continue"), `^New output: 61$`)
	})
}

func TestGoResultsAreNeverMadeUp(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "dlv", "gopls")
	w := visetest.New(t)
	w.Write("go.mod", "module sample\ngo 1.24\n")
	w.Write("sample_test.go", `package sample
import ("slices"; "testing")
func named(n int) (q int, err error) {
	return n, nil
}
func gather[S ~[]E, E any](from S) S {
	var all S
	for item := range slices.Values(from) {
		all = append(all, item)
	}
	return all
}
func find(xs []int) int {
	for x := range slices.Values(xs) {
		return x
	}
	return -1
}
func TestAll(t *testing.T) {
	t.Log(named(1))
	t.Log(gather([]string{"a"}), find([]int{4}), testing.Short())
}
`)
	c := w.Connect("--allow", "run")
	c.OK("debug_trace", patient(visetest.Args{"test": "TestAll", "target": []string{"gather", "find"}}),
		`^  gather-range1\(item="a"\)\n   9 all=\["a"\]\n   10 returns$`, `11 returns \["a"\]$`, `16 returns (4|<a result .* cannot read>)$`)
	c.OK("debug_trace", patient(visetest.Args{"test": "TestAll", "target": "sample_test.go:3"}), `^n=1$`)

	// The flags of go test serve here too.
	c.Fails("debug_start", visetest.Args{"test": "TestAll", "args": "-race"}, `Give it in build_args`)
	c.OK("debug_start", patient(visetest.Args{"test": "TestAll", "breakpoints": "named", "args": []string{"-v", "-short", "-count=1"}}), `^Locals: n=1$`)
	c.OK("debug_step", step("over"), `^Changed: q=0  err=nil$`)
	c.Fails("debug_eval", visetest.Args{"expression": "q += 1"}, `Delve has no \+=`)
	c.OK("debug_break", visetest.Args{"target": "sample_test.go:9", "log": "{item} {none}"})
	c.OK("debug_step", step("continue"), `\[a\] 4 true$`, `a"? <none is not in scope>$`)
}

func TestEditDuringASession(t *testing.T) {
	t.Parallel()
	inBothLanguages(t, func(t *testing.T, d debugged, w *visetest.Workspace) {
		d.writeScoring(t, w.Dir)
		c := w.Connect("--allow", "run")
		c.Fails("debug_start", visetest.Args{"breakpoints": "src/" + d.file + ":" + d.first}, `Did you mean `+d.file)
		c.OK("debug_start", patient(visetest.Args{"breakpoints": d.file + ":" + d.first}))
		w.Write(d.file, "\n"+w.Read(d.file))
		c.OK("debug_inspect", visetest.Args{"show": "stack"}, `^`+d.file+` has changed since the start`)
		c.OK("debug_break", visetest.Args{"target": d.function}, `Its file has changed since the start`)
		c.OK("debug_step", step("restart"))
		c.OK("debug_inspect", visetest.Args{"show": "breakpoints"}, `^Breakpoint \d .*core\) is bound in session 1(, 1 stop)?\.$`)
	})
}

func TestOwnModuleNamedLikeTheLibrarysIsNotRun(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "debugpy")
	w := visetest.New(t)
	w.Write("uuid.py", "class Own:\n    def __repr__(self):\n        return 'ran'\n")
	w.Write("main.py", "import fractions, uuid\nown, __half = uuid.Own(), fractions.Fraction(1, 2)\npass\n")
	w.Connect("--allow", "run").OK("debug_start", patient(visetest.Args{"program": "main.py", "breakpoints": "main.py:3"}),
		`^Locals: own=<Own>  __half=Fraction\(1, 2\)$`)
}

func TestSlowEvaluationAddsNoOutput(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "debugpy")
	w := visetest.New(t)
	w.Write("main.py", "import time\nprint('done')\n")
	c := w.Connect("--allow", "run")
	c.OK("debug_start", patient(visetest.Args{"program": "main.py", "breakpoints": "main.py:2"}))
	c.OK("debug_eval", patient(visetest.Args{"expression": "time.sleep(3.5)"})) // debugpy complains after 3 seconds
	c.OK("debug_step", step("continue"), `^New output: done$`)
}
