//go:build linux

package e2e

import (
	"os"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

func editing(target, old, replacement string) visetest.Args {
	return patient(visetest.Args{"target": target, "old": old, "new": replacement})
}

func TestUnderDotnetWatch(t *testing.T) {
	t.Parallel()
	visetest.NeedsCommand(t, "dotnet")
	w := visetest.New(t)
	const project = `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net10.0</TargetFramework>`
	w.Write("nuget.config", "<configuration><packageSources><clear/></packageSources></configuration>")
	w.Write("Lib/Lib.csproj", project+"</PropertyGroup></Project>")
	w.Write("Lib/Words.cs", "public class Words\n{\n    public static string Now() { return \"one\"; }\n}\n")
	w.Write("Lib/Views/Main.axaml", "<Window/>")
	w.Write("App/App.csproj", project+`<OutputType>Exe</OutputType></PropertyGroup><ItemGroup><ProjectReference Include="../Lib/Lib.csproj"/></ItemGroup></Project>`)
	c := w.Connect("--allow", "run")
	c.OK("projects", visetest.Args{"project": "Lib/Views/Main.axaml"}, `^Lib/Views/Main.axaml belongs to Lib/Lib.csproj, as Views/Main.axaml`, `^Programs that can host it: App/App.csproj$`)

	w.Write("App/Program.cs", "for (var turn = 1; ; turn++) { System.Console.WriteLine($\"{args[0]} {Words.Now()} {System.Environment.ProcessId}\"); System.Threading.Thread.Sleep(300); }\n")
	says := func(word string) string {
		t.Helper()
		return found(t, c.OK("output", patient(visetest.Args{"id": "program 1", "until": `says ` + word + ` \d+\s`})), `says `+word+` (\d+)`)
	}
	lacks(t, c.OK("run", patient(visetest.Args{"program": "App", "args": "says", "watch": true, "until": "says one"}), `until matched`), "dotnet watch")
	pid := says("one")
	c.OK("edit", editing("Lib/Words.cs", `"one"`, `"two"`), `^Program 1 has applied it in place\.$`)
	c.OK("edit", editing("Lib/Words.cs", `"two"`, `nope`), `^Program 1 has failed to reload: Lib/Words.cs:3:41 error CS0103: The name 'nope'`)
	if says("two") != pid {
		t.Error("it was restarted")
	}
	c.OK("edit", editing("Lib/Words.cs", "Words\n{\n    public static string Now() { return nope;", "Words : System.Exception\n{\n    public static string Now() { return \"three\";"), `^Program 1 has restarted\.$`)
	if says("three") == pid {
		t.Error("it was not restarted")
	}
	c.Resource("hotreload/events", `"watching".*"by dotnet watch".*"applied".*"failed".*"restarted"`)
}

func TestUnderVite(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "chromium")
	w := visetest.New(t)
	if err := os.Symlink(os.Getenv("VISE_TEST_NODE_MODULES"), w.Path("node_modules")); err != nil {
		visetest.Unavailable(t, err)
	}
	w.Write("package.json", `{"name": "site", "type": "module", "scripts": {"dev": "vite --host 127.0.0.1 --port 0"}, "devDependencies": {"vite": "*"}}`)
	w.Write("vite.config.js", "export default { cacheDir: '.cache' };\n")
	w.Write("index.html", `<title>Site</title><button>Go</button><p></p><script type="module" src="/src/main.ts"></script>`)
	w.Write("src/style.css", "p { color: #ff0000 }\n")
	w.Write("src/main.ts", "import './style.css';\n\nconst word: string = 'one';\ndocument.querySelector('p')!.textContent = word;\ndocument.querySelector('button')!.onclick = () => {\n  document.title = word;\n};\n")
	d := driver{w.Connect("--allow", "run"), t, w}
	d.open(visetest.Args{"url": found(t, d.OK("run", patient(visetest.Args{"watch": true, "until": `Local: +\S+/`})), `Local: +(\S+)`)}, `"one"`)
	d.OK("edit", editing("src/style.css", "#ff0000", "#0000ff"), `^Program 1 has applied it in place\.$`)
	d.OK("edit", editing("src/main.ts", "'one'", "'two'"), `^Program 1 has restarted: the page has loaded again`)
	d.OK("ui_wait", patient(visetest.Args{"element": "two"}))
	d.OK("debug_start", patient(visetest.Args{"attach": "page 1", "breakpoints": "src/main.ts:6"}), `is attached to page 1`)
	d.act("click|Go", `^src/main.ts:6> document.title`)
	d.OK("debug_step", step("detach"))
	d.OK("edit", editing("src/main.ts", "'two'", "'two' +"), `^Program 1 has failed to reload: src/main.ts`, `(?i)unexpected|expected`)
}

func TestWatchingAScript(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "pyright")
	w := visetest.New(t)
	w.Write("main.py", "import sys\nfor line in sys.stdin:\n    print('one', flush=True)\n")
	c := w.Connect("--allow", "run")
	answers := func(word string) {
		t.Helper()
		c.OK("control", patient(visetest.Args{"text": "?", "until": word}), `until matched`)
	}
	c.OK("run", patient(visetest.Args{"program": "main.py", "watch": true}))
	c.OK("edit", editing("main.py", "'one',", "'two' 2,"), `^Program 1 has failed to reload: the build failed with 1 error:\nmain.py:3`)
	answers("one")
	c.OK("edit", editing("main.py", " 2,", ","), `^Program 1 has restarted`)
	answers("two")
	c.OK("edit", editing("main.py", "import sys", "import sys\nsys.exit('no settings')"), `^Program 1 has failed to reload: it exited with code 1\nno settings`)
	lacks(t, c.OK("edit", visetest.Args{"target": "notes.txt", "new": "none of its own"}), "Program 1")
	w.Write("main.py", "print('back')\ninput()\n")
	c.OK("output", patient(visetest.Args{"id": "program 1", "until": `back\s+\[reload restarted\]`}), `until matched`)
	program := visetest.Descendant(t, w.ServerPid(), "main.py")
	c.OK("control", visetest.Args{"id": "program 1", "action": "stop"})
	visetest.AwaitGone(t, program)
}
