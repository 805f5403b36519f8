package examples

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

var update = flag.Bool("update", false, "rewrite scoring.txtar")

func TestArchiveIsCurrent(t *testing.T) {
	archive := &txtar.Archive{Comment: []byte("Code generated from scoring/ by go generate. DO NOT EDIT.\n")}
	names, _ := filepath.Glob("scoring/*/[a-zA-Z]*.*")
	nested, _ := filepath.Glob("scoring/*/src/*")
	for _, name := range append(names, nested...) {
		if filepath.Ext(name) == ".lock" { // left by a build in place
			continue
		}
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		archive.Files = append(archive.Files, txtar.File{Name: strings.TrimPrefix(filepath.ToSlash(name), "scoring/"), Data: data})
	}
	want := txtar.Format(archive)
	if *update {
		if err := os.WriteFile("scoring.txtar", want, 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(scoring, want) {
		t.Error("scoring.txtar is stale. Run: go generate ./examples")
	}
}

func TestWriteScoring(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	if err := WriteScoring("go", dir); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"go.mod", "score.go", "score_test.go"} {
		got, err := os.ReadFile(filepath.Join(dir, name))
		want, _ := os.ReadFile(filepath.Join("scoring", "go", name))
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s differs from its source (%v)", name, err)
		}
	}
	if err := WriteScoring("cobol", dir); err == nil {
		t.Error("a language with no sample gave no error")
	}
}
