//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

// Each language is alone in a folder with no project file, and all have a function of one name.
func TestLooseFilesInAMixedRepository(t *testing.T) {
	t.Parallel()
	w := visetest.New(t)
	sources := map[string]string{
		"gopls/a.go":          "package a\n\nfunc Fee() int { return 1 }\n\nvar _ = Fee()\n",
		"pyright/a.py":        "def Fee():\n    return 1\n\n\nprint(Fee())\n",
		"tsc/a.ts":            "export function Fee() {\n  return 1;\n}\n\nconsole.log(Fee());\n",
		"roslyn/A.cs":         "class A\n{\n    static int Fee() { return 1; }\n\n    static void Main() => Console.Write(Fee());\n}\n",
		"clangd/a.c":          "static int Fee(void) {\n  return 1;\n}\n\nint main(void) { return Fee(); }\n",
		"rust-analyzer/a.rs":  "fn Fee() -> i32 {\n    return 1;\n}\n\nfn main() { Fee(); }\n",
		"jdtls/with é/A.java": "class A {\n    static int Fee() { return 1; }\n\n\n    int own = Fee();\n}\n",
	}
	for path, source := range sources {
		server, _, _ := strings.Cut(path, "/")
		visetest.Needs(t, server)
		w.Write(path, source)
	}
	c := w.Connect()
	c.Fails("navigate", slow(visetest.Args{"target": "Fee", "to": "references"}), `matches 5 symbols`)
	c.Fails("navigate", slow(visetest.Args{"target": "A.Fee", "to": "references"}), `matches 2 symbols`)
	for path := range sources {
		c.OK("navigate", slow(visetest.Args{"target": path + "#Fee", "to": "references"}), `has 1 reference\.\n`+q(path)+`\n 5 `)
		told := `: 1 new error.*\n` + q(path) + `:5:`
		if filepath.Ext(path) == ".rs" {
			told = `partial: the compiler was not run`
		}
		c.OK("edit", slow(visetest.Args{"target": path + "#Fee", "old": "Fee(", "new": "Toll("}), told)
	}
}

func TestAUsersRowRunsOnlyOnceTrustedAndStopsWhenIdle(t *testing.T) {
	visetest.Needs(t, "clangd")
	t.Parallel()
	w := visetest.New(t)
	w.Write("vise.toml", "[language.objective-c]\nsources = [\"*.m\"]\nservers = [\"own\"]\n\n[server.own]\nprogram = \"clangd\"\nargs = [\"--limit-results=7\"]\nidle_seconds = 2\n")
	w.Write("a.m", "int fee(void) { return 1; }\nint pay(void) { return fee(); }\n")
	c, references := w.Connect(), slow(visetest.Args{"target": "a.m#fee", "to": "references"})
	c.Fails("navigate", references, `^No language server covers a\.m`, `vise trust`)
	if out, code := w.Run("trust"); code != 0 {
		t.Fatal(out)
	}
	if out, code := w.Run("doctor"); code != 0 || !strings.Contains(out, "objective-c") {
		t.Error(out)
	}
	c.OK("navigate", references, `has 1 reference\.`)
	visetest.AwaitGone(t, visetest.Descendants(t, w.ServerPid())...)
	c.OK("edit", slow(visetest.Args{"target": "a.m#fee", "old": "(void)", "new": "(int n)"}), `1 new error`)
}

func TestAServerThatKeepsCrashingIsLeftAloneForAWhile(t *testing.T) {
	t.Parallel()
	w := visetest.New(t)
	starts := w.Path("../starts")
	w.Write(filepath.Join(w.Home, "vise.toml"), "[language.x]\nsources = [\"*.x\"]\nservers = [\"x\"]\n[server.x]\ncommand = [\"sh\", \"-c\", 'echo >>\"$0\"; echo no licence >&2', '"+starts+"']\n")
	w.Write("a.x", "fee\n")
	c := w.Connect()
	c.Fails("diagnostics", slow(visetest.Args{}), `crashed`, `no licence`)
	for answer := ""; !strings.Contains(answer, "is not started again for"); {
		answer = c.Fails("diagnostics", visetest.Args{"wait": 1})
	}
	before := w.Read(starts)
	if c.Fails("diagnostics", visetest.Args{"wait": 0.01}); w.Read(starts) != before && len(before) > 5 {
		t.Errorf("it was started %d times", len(w.Read(starts)))
	}
}

// clangd takes its flags from a build folder, and says so where there is none.
func TestCompileCommandsAreFoundAndFollowed(t *testing.T) {
	visetest.Needs(t, "clangd")
	t.Parallel()
	w := visetest.New(t)
	w.Write("CMakeLists.txt", "")
	w.Write("a.c", "int fee = RATE;\n")
	c := w.Connect()
	c.OK("diagnostics", slow(visetest.Args{}), `^1 error`, `flags are guessed`)
	w.Write(".gitignore", "build\n")
	for flag, verdict := range map[string]string{"-DRATE=1": `^No errors`, "-DRATE=x": `^1 error`} {
		w.Write("build/compile_commands.json", `[{"directory": "`+w.Dir+`", "file": "a.c", "arguments": ["cc", "`+flag+`", "a.c"]}]`)
		c.OK("diagnostics", slow(visetest.Args{}), verdict)
	}
	must(t, os.RemoveAll(w.Path("build")))
	c.OK("diagnostics", slow(visetest.Args{}), `flags are guessed`)
}
