//go:build unix

package backend

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func script(t *testing.T, path, body string) string {
	t.Helper()
	must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o755)))
	return path
}

func TestTheBestCopyThatWorksIsFound(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	row := &Program{Binary: "tiny", Aliases: []string{"tiny-*"}, Local: []string{"tools"}, Check: []string{"-v"}, Prints: "^new", Hint: "Ask for it"}
	ctx, f := finderWith(t, row, "PATH="+first+":"+second)
	project := filepath.Join(f.Workspace, "a", "b")
	script(t, filepath.Join(first, "tiny"), "echo no such component >&2; exit 1")
	script(t, filepath.Join(first, "tiny-20"), "echo old")
	script(t, filepath.Join(first, "tiny-helper"), "echo new")
	_, err := f.Find(ctx, "tiny", project)
	for _, want := range []string{"no such component", "tiny-20 is too old (old)", "Ask for it"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, have %v", want, err)
		}
	}
	for _, better := range []string{first + "/tiny-9", second + "/tiny-19", second + "/tiny", f.pinned("tiny") + "/bin/tiny", f.Workspace + "/a/tools/tiny"} {
		script(t, better, "echo new")
		if found, err := f.Find(ctx, "tiny", project); err != nil || found.Path != better || found.Own != strings.Contains(better, "/tools/") {
			t.Errorf("want %s, found %+v, %v", better, found, err)
		}
	}
}

func TestACommandIsTakenAsGiven(t *testing.T) {
	ctx, f := finderWith(t, &Program{Command: []string{"my tools/tiny", "--stdio"}})
	if _, err := f.Find(ctx, "tiny", f.Workspace); err == nil || !strings.Contains(err.Error(), "my tools/tiny") {
		t.Errorf("want the command named, have %v", err)
	}
	path := script(t, filepath.Join(f.Workspace, "my tools", "tiny"), "")
	if found, err := f.Find(ctx, "tiny", f.Workspace); err != nil || !slices.Equal(found.Command("x"), []string{path, "--stdio", "x"}) {
		t.Errorf("found %+v, %v", found, err)
	}
}

func TestAFixedInstallIsFoundOnlyWhenWhole(t *testing.T) {
	row := &Program{Binary: "tiny", Version: "1", CondaEnv: []string{"TINY={prefix}/lib"}, Install: []Recipe{{With: "conda"}}}
	tools := t.TempDir()
	ctx, f := finderWith(t, row, "PATH="+tools+":/usr/bin:/bin")
	const leaves = `mkdir -p "$5/bin" "$5/conda-meta" && cp "$0" "$5/bin/tiny"`
	script(t, filepath.Join(f.pinned("tiny")+fixedSuffix, "env", "bin", "tiny"), "") // as a killed install leaves it
	wantMissing(t, ctx, f)
	script(t, filepath.Join(tools, "micromamba"), leaves)
	must(t, f.Ensure(ctx, f.Workspace, "tiny"))
	found, err := f.Find(ctx, "tiny", f.Workspace)
	must(t, err)
	if env := found.Environ(nil); !strings.HasSuffix(env.Get("TINY"), "tiny-1.files/env/lib") || !strings.Contains(env.Get("PATH"), "tiny-1.files/env/bin:") {
		t.Errorf("its environment is %q", env)
	}
}
