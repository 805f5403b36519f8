package visetest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/daemon"
	"github.com/vise-ide/vise/internal/home"
)

// Workspace is a temporary folder with a VISE_HOME of its own. Its servers stop when the test ends.
type Workspace struct {
	Dir    string     // where commands start; its links are resolved, and its parent is the test's own too
	Home   string     // VISE_HOME
	Env    caller.Env // of every command
	Binary string

	t testing.TB
}

// New makes an empty workspace.
func New(t testing.TB) *Workspace {
	t.Helper()
	binary := Binary(t)
	parent, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	sandbox, err := NewSandbox(binary)
	check(t, err)
	t.Cleanup(func() {
		if err := sandbox.Close(); err != nil {
			t.Error(err)
		}
	})
	w := &Workspace{Dir: filepath.Join(parent, "ws"), Home: sandbox.Home, Env: sandbox.Env, Binary: binary, t: t}
	check(t, os.Mkdir(w.Dir, 0o755))
	return w
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WithEnv gives a view of the workspace whose commands get these KEY=value entries too.
func (w *Workspace) WithEnv(entries ...string) *Workspace {
	view := *w
	view.Env = w.Env.With(entries...)
	return &view
}

// For gives a view of the workspace for a subtest.
func (w *Workspace) For(t testing.TB) *Workspace {
	view := *w
	view.t = t
	return &view
}

// Unpack writes the files of a txtar archive.
func (w *Workspace) Unpack(archive string) {
	w.t.Helper()
	parsed, err := txtar.ParseFile(archive)
	check(w.t, err)
	for _, f := range parsed.Files {
		w.Write(f.Name, string(f.Data))
	}
}

// Snapshot gives the content of every file, by its relative path.
func (w *Workspace) Snapshot() map[string]string {
	w.t.Helper()
	all := map[string]string{}
	check(w.t, fs.WalkDir(os.DirFS(w.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			all[path] = w.Read(path)
		}
		return err
	}))
	return all
}

// In gives a view whose commands start in another folder, which it makes if need be.
func (w *Workspace) In(dir string) *Workspace {
	w.t.Helper()
	view := *w
	view.Dir = w.Path(dir)
	check(w.t, os.MkdirAll(view.Dir, 0o755))
	return &view
}

// Path makes a name absolute.
func (w *Workspace) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.Dir, name)
}

// Write writes a file, as another program would, and makes its folder.
func (w *Workspace) Write(name, content string) {
	w.t.Helper()
	check(w.t, os.MkdirAll(filepath.Dir(w.Path(name)), 0o755))
	check(w.t, os.WriteFile(w.Path(name), []byte(content), 0o644))
}

// Read gives a file's content.
func (w *Workspace) Read(name string) string {
	w.t.Helper()
	content, err := os.ReadFile(w.Path(name))
	check(w.t, err)
	return string(content)
}

// Copy copies the content of a folder into dir, less Python's caches. The copies can be written.
func (w *Workspace) Copy(from, dir string) {
	w.t.Helper()
	check(w.t, filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "__pycache__":
			return fs.SkipDir
		case entry.Type().IsRegular():
			w.Write(filepath.Join(dir, strings.TrimPrefix(path, from)), w.Read(path))
		}
		return nil
	}))
}

// CopyCobra fills the workspace with spf13/cobra v1.10.2, and downloads what that depends on.
func (w *Workspace) CopyCobra() {
	w.t.Helper()
	var module struct{ Dir string }
	check(w.t, json.Unmarshal(w.output("go", "mod", "download", "-json", "github.com/spf13/cobra@v1.10.2"), &module))
	w.Copy(module.Dir, ".")
	w.output("go", "mod", "download")
}

// CopyCounter fills the workspace with the sample app of apphost, which uses the repository's own copy of that.
func (w *Workspace) CopyCounter() {
	w.t.Helper()
	module := filepath.Join(Repository(), "apphost")
	w.Copy(filepath.Join(module, "example"), ".")
	const path = "github.com/vise-ide/vise/apphost"
	w.Write("go.mod", strings.Replace(w.Read(filepath.Join(module, "go.mod")), path, "counter", 1)+fmt.Sprintf("\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", path, module))
	w.Write("go.sum", w.Read(filepath.Join(module, "go.sum")))
	w.output("go", "mod", "download")
}

// CopyPython copies a package of Python's own library, such as "asyncio", to the folder dir.
func (w *Workspace) CopyPython(name, dir string) {
	w.t.Helper()
	finder := &backend.Finder{Workspace: w.Dir}
	python, err := finder.Toolchain(caller.With(w.t.Context(), caller.Caller{Env: w.Env}), finder.Table().Language["python"], w.Dir)
	if err != nil {
		Unavailable(w.t, err)
	}
	library := w.output(python, "-I", "-c", "import sysconfig; print(sysconfig.get_path('stdlib'), end='')")
	from, err := filepath.EvalSymlinks(filepath.Join(string(library), name))
	check(w.t, err)
	w.Copy(from, dir)
}

func (w *Workspace) output(program string, args ...string) []byte {
	w.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = w.Dir, w.Env, &stderr
	out, err := cmd.Output()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return out
}

// Command prepares vise with these arguments.
func (w *Workspace) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(w.Binary, args...)
	cmd.Dir, cmd.Env = w.Dir, w.Env
	return cmd
}

// Run runs vise to its end, and gives all that it printed and its exit code.
func (w *Workspace) Run(args ...string) (output string, code int) {
	w.t.Helper()
	out, err := w.Command(args...).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return string(out), exit.ExitCode()
	}
	check(w.t, err)
	return string(out), 0
}

// Servers lists the live servers under the workspace's VISE_HOME.
func (w *Workspace) Servers() []daemon.Record {
	w.t.Helper()
	servers, err := daemon.List(home.Dir(w.Home))
	check(w.t, err)
	return servers
}

// ServerPid gives the process id of the one live server.
func (w *Workspace) ServerPid() int {
	w.t.Helper()
	servers := w.Servers()
	if len(servers) != 1 {
		w.t.Fatalf("want one server, have %+v", servers)
	}
	return servers[0].Pid
}
