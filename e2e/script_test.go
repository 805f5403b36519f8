// Package e2e tests the real binary from outside, against real back ends.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/vise-ide/vise/internal/visetest"
)

var update = flag.Bool("update", false, "rewrite the files that a script's cmp commands compare with")

func TestMain(m *testing.M) { visetest.Main(m) }

// TestScript runs each file of testdata/script in a folder of its own, $WORK, with its own
// VISE_HOME. Besides testscript's commands, a script has:
//
//	needs PROGRAM...       skip without these back ends, or fail when CI is set
//	needs-command NAME...  the same, for programs on PATH
//	write FILE 'TEXT'      write exact bytes; TEXT has the escapes of a Go string, such as \r\n and \xe9
//	[!] holds FILE 'TEXT'  check that a file (or stdout) holds exactly those bytes
//	mode FILE 0755         check a file's permissions
func TestScript(t *testing.T) {
	binary := visetest.Binary(t)
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Setup:               func(env *testscript.Env) error { return setUp(env, binary) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"needs": needsCommand, "needs-command": needsCommandCommand,
			"write": writeCommand, "holds": holdsCommand, "mode": modeCommand,
		},
	})
}

type scriptT struct{}

// forScripts matches the variables that toolchains need. A verbose run prints a script's whole
// environment, so the rest, which may hold secrets, is left out.
var forScripts = regexp.MustCompile(`(?i)^(PATH|HOME|USER|USERPROFILE|LOCALAPPDATA|LANG|CI|CC|VIRTUAL_ENV|CONDA_PREFIX|` +
	`LD_LIBRARY_PATH|GO[A-Z0-9]+|(CARGO|CGO|DOTNET|JAVA|LC|NPM_CONFIG|PYENV|RUST|RUSTUP|SSL_CERT|VISE|XDG)_\w+|(HTTPS?|NO)_PROXY)=`)

func setUp(env *testscript.Env, binary string) error {
	sandbox, err := visetest.NewSandbox(binary)
	if err != nil {
		return err
	}
	t := env.T().(testing.TB)
	env.Defer(func() {
		if err := sandbox.Close(); err != nil {
			t.Error(err)
		}
	})
	env.Values[scriptT{}] = t
	// testscript keeps temporary files in $WORK, where they would be part of the workspace.
	env.Vars = append(env.Vars, "TMPDIR="+os.TempDir())
	for _, entry := range sandbox.Env {
		if forScripts.MatchString(entry) {
			env.Vars = append(env.Vars, entry)
		}
	}
	return os.Remove(filepath.Join(env.WorkDir, ".tmp"))
}

func needsCommand(ts *testscript.TestScript, _ bool, programs []string) {
	visetest.Needs(ts.Value(scriptT{}).(testing.TB), programs...)
}

func needsCommandCommand(ts *testscript.TestScript, _ bool, names []string) {
	visetest.NeedsCommand(ts.Value(scriptT{}).(testing.TB), names...)
}

func writeCommand(ts *testscript.TestScript, _ bool, args []string) {
	name, content := fileAndText(ts, args)
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(name)), 0o755))
	ts.Check(os.WriteFile(ts.MkAbs(name), []byte(content), 0o644))
}

func holdsCommand(ts *testscript.TestScript, negated bool, args []string) {
	name, want := fileAndText(ts, args)
	if got := ts.ReadFile(name); (got == want) == negated {
		ts.Fatalf("%s holds %q", name, got)
	}
}

func modeCommand(ts *testscript.TestScript, _ bool, args []string) {
	name, want := fileAndText(ts, args)
	info, err := os.Stat(ts.MkAbs(name))
	ts.Check(err)
	if got := fmt.Sprintf("%04o", info.Mode().Perm()); got != want {
		ts.Fatalf("%s has mode %s", name, got)
	}
}

// fileAndText reads a command's two arguments. In the text, a double quote needs no backslash.
func fileAndText(ts *testscript.TestScript, args []string) (name, text string) {
	if len(args) != 2 {
		ts.Fatalf("want a file and one more argument")
	}
	text, err := strconv.Unquote(`"` + strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `"`, `\"`).Replace(args[1]) + `"`)
	ts.Check(err)
	return args[0], text
}
