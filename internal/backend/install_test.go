package backend

import (
	"archive/zip"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/home"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// finderWith gives a finder with an empty home, whose table has one program and the real installers.
func finderWith(t *testing.T, p *Program, env ...string) (context.Context, *Finder) {
	table := *Builtin()
	table.Program = map[string]*Program{"tiny": p}
	c := caller.Local("test")
	c.Env = c.Env.With(env...)
	f := &Finder{Home: home.Dir(filepath.Join(t.TempDir(), "my home")), Workspace: t.TempDir()}
	f.Use(&table)
	return caller.With(t.Context(), c), f
}

func wantMissing(t *testing.T, ctx context.Context, f *Finder) {
	t.Helper()
	_, err := f.Find(ctx, "tiny", f.Workspace)
	if _, ok := errors.AsType[*MissingError](err); !ok || !strings.Contains(err.Error(), "vise doctor --install") {
		t.Fatalf("want it missing, have %v", err)
	}
}

// wheels makes a folder with one wheel, and gives the settings that make it pip's only source.
func wheels(t *testing.T) []string {
	if err := exec.Command("python3", "-m", "pip", "--version").Run(); err != nil && os.Getenv("CI") == "" {
		t.Skip("there is no pip:", err)
	}
	dir := t.TempDir()
	file, err := os.Create(filepath.Join(dir, "tiny-1.0-py3-none-any.whl"))
	must(t, err)
	wheel := zip.NewWriter(file)
	for name, content := range map[string]string{
		"tiny/__init__.py":            "",
		"stowaway.py":                 "",
		"tiny-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
		"tiny-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"tiny-1.0.dist-info/RECORD":   "",
	} {
		w, err := wheel.Create(name)
		must(t, err)
		_, err = w.Write([]byte(content))
		must(t, err)
	}
	must(t, errors.Join(wheel.Close(), file.Close()))
	return []string{"PIP_NO_INDEX=1", "PIP_FIND_LINKS=" + dir}
}

func tinyModule(packages ...string) *Program {
	p := &Program{Version: "1.0", Module: "tiny", Language: "python"}
	for _, name := range packages {
		p.Install = append(p.Install, Recipe{With: "pip", Packages: []string{name}})
	}
	return p
}

func TestConcurrentInstallsRunOnceOverAnInterruptedOne(t *testing.T) {
	ctx, f := finderWith(t, tinyModule("tiny=={version}"), wheels(t)...)
	must(t, os.MkdirAll(filepath.Join(f.pinned("tiny")+".partial", "modules", "tiny", "half"), 0o755))
	wantMissing(t, ctx, f)

	var installs atomic.Int32
	ctx = caller.WithProgress(ctx, func(doing string) {
		if strings.HasPrefix(doing, "installing") {
			installs.Add(1)
		}
	})
	var all sync.WaitGroup
	for range 3 {
		all.Go(func() {
			if err := f.Ensure(ctx, f.Workspace, "tiny"); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	found, err := f.Find(ctx, "tiny", f.Workspace)
	must(t, err)
	held, _ := filepath.Glob(filepath.Join(found.Library, "*"))
	if _, err := os.Stat(filepath.Join(found.Library, "tiny", "half")); installs.Load() != 1 || len(held) != 2 || err == nil {
		t.Errorf("%d installs left %v", installs.Load(), held)
	}
}

func TestInstallTriesEachRecipeAndReportsAll(t *testing.T) {
	env := wheels(t)
	ctx, f := finderWith(t, tinyModule("tiny==2", "tiny==3"), env...)
	err := f.Ensure(ctx, f.Workspace, "tiny")
	if err == nil || !strings.Contains(err.Error(), "tiny==2") || !strings.Contains(err.Error(), "tiny==3") {
		t.Errorf("want both failures, have %v", err)
	}
	wantMissing(t, ctx, f)
	f.Table().Program["tiny"] = tinyModule("tiny==2", "tiny==1.0")
	must(t, f.Ensure(ctx, f.Workspace, "tiny"))
}

func TestFindSeesWhatTheUserInstallsLater(t *testing.T) {
	gopath := t.TempDir()
	ctx, f := finderWith(t, &Program{Binary: "tiny.cmd", Install: []Recipe{{With: "go"}}}, "GOPATH="+gopath, "GOBIN=")
	wantMissing(t, ctx, f)
	binary := filepath.Join(gopath, "bin", "tiny.cmd")
	must(t, errors.Join(os.Mkdir(filepath.Dir(binary), 0o755), os.WriteFile(binary, nil, 0o755)))
	if found, err := f.Find(ctx, "tiny", f.Workspace); err != nil || found.Path != binary {
		t.Errorf("found %+v, %v", found, err)
	}
}

func TestTheProjectsOwnModuleComesFirst(t *testing.T) {
	own := t.TempDir()
	ctx, f := finderWith(t, tinyModule("tiny"), append(wheels(t), "PYTHONPATH="+own)...)
	for _, folder := range []string{filepath.Join(f.pinned("tiny"), libraryFolder), own} {
		must(t, errors.Join(os.MkdirAll(filepath.Join(folder, "tiny"), 0o755), os.WriteFile(filepath.Join(folder, "tiny", "__init__.py"), nil, 0o644)))
		if found, err := f.Find(ctx, "tiny", f.Workspace); err != nil || (found.Library == "") != (folder == own) {
			t.Errorf("with a copy in %s, found %+v, %v", folder, found, err)
		}
	}
}

func TestEveryProgramSaysHowToGetIt(t *testing.T) {
	for name, p := range Builtin().Program {
		if p.Install == nil && p.Hint == "" && p.Command == nil {
			t.Errorf("%s has no recipe and no hint", name)
		}
		if p.OptionalFor != nil && p.Purpose == "" {
			t.Errorf("%s is optional, and does not say what for", name)
		}
	}
}
