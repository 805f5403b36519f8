//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vise-ide/vise/examples"
	"github.com/vise-ide/vise/internal/visetest"
)

// rigOf gives the shared sample under the first debugger of a language.
func rigOf(t *testing.T, language string) rig {
	d := debuggers[slices.IndexFunc(debuggers, func(d debugger) bool { return d.language == language })]
	w := d.sample(t)
	return rig{debugger: d, Client: w.Connect("--allow", "run"), t: t, w: w}
}

func TestScoringTableIsTheSameEverywhere(t *testing.T) {
	t.Parallel()
	for _, d := range debuggers[:len(debuggers)-1] { // C# has no such sample
		t.Run(d.language+"-"+d.adapter, func(t *testing.T) {
			t.Parallel()
			w := d.workspace(t)
			if err := examples.WriteScoring(d.language, w.Dir); err != nil {
				t.Fatal(err)
			}
			target := map[bool]string{true: "Score", false: "score"}[d.language == "go"]
			answer := w.Connect("--allow", "run").OK("debug_trace", patient(visetest.Args{"target": target}), `returns 61$`, `Output: 61$`)
			for name, want := range map[string]string{"points": "5 3 0 4 2 0 6", "combo": "1 2 2 3 4 4 5", "total": "5 11 11 23 31 31 61"} {
				if got := column(strings.ReplaceAll(answer, "combo=0 total=0", ""), `^ .*\b`+name+`=(\d+)`); got != want {
					t.Errorf("%s is %s, not %s:\n%s", name, got, want, answer)
				}
			}
			if tokens := visetest.Tokens(t, answer); tokens > 230 {
				t.Errorf("it takes %d tokens:\n%s", tokens, answer)
			}
		})
	}
}

func TestEntriesOfLaunchJSON(t *testing.T) {
	t.Parallel()
	for language, entry := range map[string]string{
		"go":         `"type": "go", "mode": "auto", "program": "${workspaceFolder}", "args": ["cart"], "env": {"SHOP": "é 1"},`,
		"python":     `"type": "debugpy", "module": "main", "args": "'cart'", "envFile": "${workspaceFolder}/my shop.env",`,
		"typescript": `"type": "node", "program": "${workspaceFolder}/main.ts", "args": ["spin"], "linux": {"args": ["cart"]}, "env": {"SHOP": "é ${env:ONE}"},`,
		"cpp":        `"type": "cppdbg", "program": "${workspaceFolder}/made", "preLaunchTask": "make it", "args": ["cart"], "environment": [{"name": "SHOP", "value": "é 1"}],`,
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			r := rigOf(t, language)
			r.Client = r.w.WithEnv("ONE=1").Connect("--allow", "run")
			r.w.Write("my shop.env", "\xef\xbb\xbf# the shop\r\n\r\nexport SHOP=\"é 1\"\r\n")
			r.w.Write(".vscode/tasks.json", `{"tasks": [{"label": "make it", "type": "shell", "command": "c++ -g main.cpp -o made"}, {"label": "fail", "type": "shell", "command": "exit 3"}]}`)
			r.w.Write(".vscode/launch.json", "\xef\xbb\xbf// as an editor saves it\r\n"+`{"configurations": [
				{"name": "Run the Shop", "request": "launch", `+entry+`},
				{"name": "Current file", "program": "${file}"},
				{"name": "Broken", "program": "x", "preLaunchTask": "fail"},
				{"name": "Far away", "request": "attach", "connect": {"host": "build.example", "port": 5678}},
			]}`)
			r.OK("debug_start", patient(visetest.Args{"program": "run the shop", "breakpoints": r.at("last")}), r.stopAt("last"))
			r.step("continue", `total 12 é 1`)
			r.Fails("debug_start", visetest.Args{"program": "Current file"}, `\$\{file\}, which has a value only in an editor`)
			r.Fails("debug_start", visetest.Args{"program": "Broken"}, `its task "fail" exited with code 3`)
			r.Fails("debug_start", visetest.Args{"program": "Far away"}, `only attaches on this machine`)
			r.Fails("debug_start", patient(visetest.Args{"program": "Run shop"}), `entries of .vscode/launch.json are: Run the Shop`)
			r.w.Write(".vscode/launch.json", `{"configurations": [`)
			r.Fails("debug_start", patient(visetest.Args{"program": "Run the Shop"}), `launch.json is not valid JSON`)
		})
	}
}

func TestAttachingByNameAndPort(t *testing.T) {
	t.Parallel()
	// listening gives the port of a process, or of one that it has started, once there is one.
	listening := func(r rig, pid int) (port string) {
		visetest.Eventually(r.t, "a port", func() bool {
			listed := r.OK("debug_inspect", visetest.Args{"show": "processes", "budget": 1 << 20})
			for _, p := range append(visetest.Descendants(r.t, pid), visetest.Process{Pid: pid}) {
				port += column(listed, fmt.Sprintf(`^%d .*? (:\d+)`, p.Pid))
			}
			return port != ""
		})
		return port
	}
	t.Run("name", func(t *testing.T) {
		t.Parallel()
		r, name := rigOf(t, "go"), fmt.Sprint("shop", os.Getpid())
		pid := r.startOutside("go build -gcflags='all=-N -l' -o ../" + name + " && exec ../" + name + " spin")
		r.OK("debug_start", patient(visetest.Args{"attach": strings.ToUpper(name)}), `is attached to `+name)
		r.step("pause", r.stopAt("spin"))
		r.OK("control", visetest.Args{"id": "session 1", "action": "stop"})
		r.runsFree(pid)
		r.startOutside("exec ../" + name + " spin")
		r.Fails("debug_start", visetest.Args{"attach": name}, `Several processes are named`)
		r.Fails("debug_start", visetest.Args{"attach": name + "x"}, `No process is named`)
		r.Fails("debug_start", visetest.Args{"attach": fmt.Sprint(r.w.ServerPid())}, `is Vise itself`)
		r.Fails("debug_start", visetest.Args{"attach": name, "args": "x"}, `goes with none of`)
	})
	t.Run("inspector", func(t *testing.T) {
		t.Parallel()
		r := rigOf(t, "typescript")
		pid := r.startOutside("exec node --inspect=0 main.ts spin")
		r.w.Write(".vscode/launch.json", `{"configurations": [{"name": "Join", "request": "attach", "port": `+listening(r, pid)[1:]+`}]}`)
		r.OK("debug_start", patient(visetest.Args{"program": "Join", "breakpoints": r.at("spin")}), r.stopAt("spin"))
		r.step("detach", `runs on`)
		r.runsFree(pid)
	})
	t.Run("delve", func(t *testing.T) {
		t.Parallel()
		r := rigOf(t, "go")
		pid := r.startOutside("go build -gcflags='all=-N -l' -o ../sample && exec " + visetest.Found(t, "dlv").Path +
			" exec --headless --accept-multiclient --continue --listen=127.0.0.1:0 --check-go-version=false ../sample spin")
		r.OK("debug_start", patient(visetest.Args{"attach": "localhost" + listening(r, pid), "breakpoints": r.at("spin")}), r.stopAt("spin"))
		r.step("detach", `runs on`)
		r.OK("debug_start", patient(visetest.Args{"attach": listening(r, pid), "breakpoints": r.at("spin")}), r.stopAt("spin"))
		r.step("stop", `was stopped`)
	})
	t.Run("debugpy", func(t *testing.T) {
		t.Parallel()
		r := rigOf(t, "python")
		r.w.Write("serve.py", "import debugpy, main\nopen('../port', 'w').write(':%d' % debugpy.listen(0)[1])\nmain.main('spin')\n")
		found := visetest.Found(t, "debugpy")
		pid := r.startOutside(fmt.Sprintf("PYTHONPATH='%s' exec %s -B serve.py", found.Library, found.Path))
		r.OK("debug_start", patient(visetest.Args{"attach": r.w.Read("../port"), "breakpoints": r.at("spin")}), r.stopAt("spin"), `ticks=\d+`)
		r.step("detach", `runs on`)
		r.runsFree(pid)
	})
}

// debugpy stands in for an adapter that Vise has never heard of, and so runs with no probe.
func TestAnyAdapterIsARow(t *testing.T) {
	t.Parallel()
	r := rigOf(t, "python")
	r.w.Write("shop.snake", r.w.Read("main.py"))
	r.w.Write("vise.toml", `
[language.snake]
sources = ["*.snake"]
adapters = ["charmer"]
[adapter.charmer]
program = "debugpy"
command = ["{adapter}", "-m", "debugpy.adapter"]
env = ["PYTHONPATH={library}"]
launch = { program = "{program}", args = ["{args}"], cwd = "{dir}", console = "integratedTerminal" }
`)
	r.w.Run("trust")
	place := strings.Replace(r.at("sum"), "main.py", "shop.snake", 1)
	run := func(args visetest.Args) visetest.Args {
		args["program"], args["args"] = "shop.snake", "cart"
		return patient(args)
	}
	r.OK("debug_start", run(visetest.Args{"breakpoints": place}), `^`+place+`> sum = add`, `item=3`)
	r.step("over", `^Changed: sum=3$`)
	r.Fails("debug_inspect", visetest.Args{"show": "registers"}, `(?i)charmer cannot read registers in snake`)
	r.OK("debug_trace", run(visetest.Args{"target": place, "expressions": []string{"item", "sum"}}), `^3 \| 0\n4 \| 3\n5 \| 7$`)
}

func TestTypeScriptThroughSourceMapsAndTestRunners(t *testing.T) {
	t.Parallel()
	for name, files := range map[string]map[string]string{
		"tsc": {
			"package.json":  `{"type": "module", "scripts": {"test": "tsc && node --test dist/shop.test.js"}, "devDependencies": {"typescript": "*"}}`,
			"tsconfig.json": `{"compilerOptions": {"outDir": "dist", "sourceMap": true, "module": "nodenext", "types": ["node"], "rewriteRelativeImportExtensions": true}}`,
		},
		"vitest": {"package.json": `{"type": "module", "scripts": {"test": "vitest run"}, "devDependencies": {"vitest": "*"}}`},
		"jest": {
			"package.json":  `{"scripts": {"test": "jest"}, "jest": {"transform": {"\\.ts$": ["ts-jest", {"diagnostics": false}]}}, "devDependencies": {"jest": "*"}}`,
			"tsconfig.json": `{"compilerOptions": {"noEmit": true, "sourceMap": true, "module": "commonjs"}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigOf(t, "typescript")
			if err := os.Symlink(os.Getenv("VISE_TEST_NODE_MODULES"), r.w.Path("node_modules")); err != nil {
				visetest.Unavailable(t, err)
			}
			for path, content := range files {
				r.w.Write(path, content)
			}
			if name != "tsc" {
				r.w.Write("shop.test.ts", map[string]string{"vitest": `import { expect, test } from "vitest";`}[name]+`
import { discount, label } from "./shop";

test("discount", () => {
  const got: number = discount(100);
  expect(got).toBe(90); // @assert
});

test("label", async () => {
  await null;
  label({ owner: null });
});
`)
			} else {
				r.start("cart", "sum", `sum=0`, `^Callers: main main\.ts:`)
				r.step("into", r.stopAt("add"))
				r.step("stop")
			}
			r.OK("debug_test", patient(visetest.Args{"test": "discount"}), `failed assertion`, r.stopAt("assert"), `got=95`, `shop.ts#discount$`)
			r.OK("debug_test", patient(visetest.Args{"test": "label"}), `TypeError`, r.stopAt("null"), `owner=null`)
			r.OK("debug_trace", patient(visetest.Args{"test": "discount", "target": "shop.ts#discount"}), `^discount\(price=100\)`, `returns 95$`)
		})
	}
}

func TestBuildStopsTheSessionThatHoldsItsOutput(t *testing.T) {
	t.Parallel()
	r := rigOf(t, "cpp")
	r.start("cart", "last")
	r.OK("build", patient(visetest.Args{}), `session 1`)
	r.show("stop", `was stopped`)
}

func TestTenThousandGoroutines(t *testing.T) {
	t.Parallel()
	r := rigOf(t, "go")
	r.w.Write("main.go", strings.Replace(r.w.Read("main.go"), "range 3", "range 10000", 1))
	for _, answer := range []string{
		r.start("threads", "threads"),
		r.show("tasks", `more than \d+ tasks`, `^\[\d+ more`),
		r.show("stacks", `there are more`, `^1\. \d{3,} threads .*main.worker `+r.at("worker"), r.at("threads")),
	} {
		if len(answer) > 8<<10 {
			t.Errorf("an answer has %d bytes", len(answer))
		}
	}
}

// The text is what the first release wrote. It must go on opening.
func TestStoredBreakpointsOpen(t *testing.T) {
	t.Parallel()
	w := visetest.New(t)
	w.Write("a.py", "x = 1\ny = 2\n")
	w.WithEnv("VISE_ALLOW=run").Run("call", "debug_break", "watch=x")
	w.Run("stop")
	stores, _ := filepath.Glob(filepath.Join(w.Home, "workspaces", "*", "breakpoints.json"))
	if len(stores) != 1 {
		t.Fatal(stores)
	}
	w.Write(stores[0], fmt.Sprintf(`{"format":1,"numbered":7,"watches":["x"],"files":{%[1]q:"npWofgZek/M="},"breakpoints":[
		{"id":3,"condition":"x > 0","hits":">=2","log":"y={y}","target":"a.py:2","path":%[1]q,"line":2,"set_on":2},
		{"id":5,"disabled":true,"exception":"KeyError"}]}`, w.Path("a.py")))
	w.Write("a.py", "\xef\xbb\xbfimport os\r\n\r\nx  =  1\r\ny = 2\r\n")
	c := w.Connect("--allow", "run")
	c.OK("debug_inspect", visetest.Args{"show": "breakpoints"},
		`^Breakpoint 3 at a.py:4 \(if x > 0; hits >=2; logs y=\{y\}; set on line 2,`, `^Breakpoint 5 on exception KeyError is disabled`)
	c.OK("debug_inspect", visetest.Args{"show": "watches"}, `^Watch x `)
	c.OK("debug_break", visetest.Args{"exception": "all"}, `^Breakpoint 8 `)
	if err := os.Remove(w.Path("a.py")); err != nil {
		t.Fatal(err)
	}
	c.OK("debug_inspect", visetest.Args{"show": "breakpoints"}, `^Breakpoint 3 .* did not bind: its file is gone`)

	for _, unknown := range []string{`{"format":2,"points":[]}`, `{"format":1,"break`} {
		w.Run("stop")
		w.Write(stores[0], unknown)
		w.Connect("--allow", "run").OK("debug_break", visetest.Args{"exception": "all"}, `lasts only until the server stops: .*is left alone`)
		if kept := w.Read(stores[0]); kept != unknown {
			t.Errorf("it was overwritten with %s", kept)
		}
	}
}
