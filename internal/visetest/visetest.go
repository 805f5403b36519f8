// Package visetest lets tests and benchmarks use the real vise binary as its users do.
//
//	func TestMain(m *testing.M) { visetest.Main(m) }
//
//	func TestRead(t *testing.T) {
//		visetest.Needs(t, "gopls")
//		w := visetest.New(t)
//		w.Write("a.go", "package a\n")
//		answer := w.Connect("--allow", "run").OK("read", visetest.Args{"target": "a.go"})
//	}
package visetest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/home"
)

// binDir holds the binary for one run of Main.
var binDir string

// Main runs a package's tests, and then removes the binary that they have built.
func Main(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "vise-bin"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

// Binary gives the path of vise, which is built once for all tests. With VISE_TEST_RACE set, it has
// the race detector, and a race that it finds fails the test.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var build = sync.OnceValues(func() (string, error) {
	if binDir == "" {
		return "", errors.New("TestMain must call visetest.Main")
	}
	// Go's test cache notes the files that a test looks at, but not those that its children do.
	for _, dir := range []string{"cmd", "internal", "examples"} {
		_ = filepath.WalkDir(filepath.Join(Repository(), dir), func(string, fs.DirEntry, error) error { return nil })
	}
	args := []string{"build", "-buildvcs=false", "-trimpath", "-ldflags=-w", "-o", binDir}
	if os.Getenv("VISE_TEST_RACE") != "" {
		args = append(args, "-race")
	}
	cmd := exec.Command("go", append(args, "./cmd/vise")...)
	cmd.Dir = Repository()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building vise: %w\n%s", err, out)
	}
	return exec.LookPath(filepath.Join(binDir, "vise"))
})

// Repository is the root of Vise's own source.
func Repository() string {
	return repository
}

// repository is found before any test can change the working directory.
var repository = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// Missing says which of these programs of the language table cannot be found, or gives nil.
func Missing(programs ...string) error {
	for _, name := range programs {
		if _, err := find(name); err != nil {
			return err
		}
	}
	return nil
}

// Found says where a program of the language table is, for a test that runs it without Vise.
func Found(t testing.TB, program string) backend.Found {
	t.Helper()
	found, err := find(program)
	if err != nil {
		Unavailable(t, err)
	}
	return found
}

func find(name string) (backend.Found, error) {
	dir, err := home.Locate()
	if err != nil {
		return backend.Found{}, err
	}
	finder := &backend.Finder{Home: dir, Workspace: Repository()}
	if finder.Table().Program[name] == nil {
		return backend.Found{}, fmt.Errorf("the language table has no program %q", name)
	}
	return finder.Find(caller.With(context.Background(), caller.Local("test")), name, finder.Workspace)
}

// Needs ends a test that lacks one of these programs of the language table. See Unavailable.
func Needs(t testing.TB, programs ...string) {
	t.Helper()
	if err := Missing(programs...); err != nil {
		Unavailable(t, err)
	}
}

// NeedsCommand ends a test that lacks one of these programs on PATH. See Unavailable.
func NeedsCommand(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			Unavailable(t, err)
		}
	}
}

// Unavailable skips a test that lacks something, with the reason; or fails it, when CI is set.
func Unavailable(t interface {
	Skip(...any)
	Fatal(...any)
}, reason error) {
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Sandbox is a VISE_HOME of one test's own, which shares the back ends of the real one.
type Sandbox struct {
	Home string
	// Env is the real environment, so that caches stay warm, with that VISE_HOME and with vise on PATH.
	Env caller.Env

	binary string
}

// NewSandbox makes a sandbox for the given binary. Its owner calls Close.
func NewSandbox(binary string) (*Sandbox, error) {
	shared, err := home.Locate()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "vise-home")
	if err != nil {
		return nil, err
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"CLAUDE_PROJECT_DIR", "ALLOWED_DIRECTORIES", "PWD"}, name)
	})
	s := &Sandbox{Home: dir, binary: binary, Env: caller.Env(env).With(
		"VISE_HOME="+dir,
		"PATH="+filepath.Dir(binary)+string(filepath.ListSeparator)+os.Getenv("PATH"),
		"GORACE=atexit_sleep_ms=0 log_path="+filepath.Join(dir, "race"),
	)}
	return s, os.Symlink(shared.Backends(), home.Dir(dir).Backends())
}

// Close stops the sandbox's servers and removes it. It is an error if one of them had a bug.
func (s *Sandbox) Close() error {
	defer os.RemoveAll(s.Home)
	stop := exec.Command(s.binary, "stop", "--all")
	stop.Env = s.Env
	if out, err := stop.CombinedOutput(); err != nil {
		return fmt.Errorf("vise stop: %w\n%s", err, out)
	}
	logs, _ := filepath.Glob(filepath.Join(s.Home, "workspaces", "*", "server.log"))
	races, _ := filepath.Glob(filepath.Join(s.Home, "race.*"))
	for _, path := range append(logs, races...) {
		log, _ := os.ReadFile(path)
		for _, sign := range []string{"msg=panic", "\npanic: ", "\nfatal error: ", "DATA RACE"} {
			if at := strings.Index(string(log), sign); at >= 0 {
				return fmt.Errorf("vise had a bug:\n%.6000s", log[at:])
			}
		}
	}
	return nil
}
