package edit

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/roots"
)

func (s site) load(name string) *files.File {
	f, err := files.Load(roots.Path{Abs: filepath.Join(s.root, name), Shown: name})
	if err != nil {
		s.Fatal(err)
	}
	return f
}

func TestRewritesKeepEachFilesMannerAndAreOneEdit(t *testing.T) {
	s := newSite(t)
	before := map[string]string{"a.txt": "\xef\xbb\xbfa\r\nb\r\n", "b.txt": "\xff\xfea\x00\r\x00\n\x00", "c.txt": "c"}
	for name, content := range before {
		s.write(name, content)
	}
	service, a := s.open(), s.load("a.txt")
	if _, err := service.Commit(t.Context(), Patch(a, Splice{3, 3, "new\n"}), Replace(s.load("b.txt"), "a\nb\n"),
		Remove("c.txt"), Create("d.txt", []byte("d"))); err != nil {
		t.Fatal(err)
	}
	s.holds(map[string]string{"a.txt": "\xef\xbb\xbfa\r\nnew\r\nb\r\n", "b.txt": "\xff\xfea\x00\r\x00\n\x00b\x00\r\x00\n\x00", "d.txt": "d"})
	if _, err := service.Commit(t.Context(), Replace(a, "late")); err == nil || !strings.Contains(err.Error(), "a.txt was changed") {
		t.Errorf("a rewrite of old text gave %v", err)
	}
	if _, err := service.Undo(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	s.holds(before)
}

func TestWhatAnotherProgramChangedCanBeUndone(t *testing.T) {
	for _, failure := range []error{nil, errors.New("the tool failed")} {
		s := newSite(t)
		s.write("a.txt", "a")
		service := s.open()
		outcome, err := service.Record(t.Context(), []string{"a.txt", "new/lock", "absent"}, func(context.Context) error {
			s.write("a.txt", "A")
			if err := os.Mkdir(filepath.Join(s.root, "new"), 0o755); err != nil {
				t.Fatal(err)
			}
			s.write("new/lock", "1")
			return failure
		})
		if !errors.Is(err, failure) || outcome.ID != "edit 1" || len(outcome.Files) != 2 || err != nil && !strings.Contains(err.Error(), "edit 1") {
			t.Fatalf("got %+v, %v", outcome, err)
		}
		if _, err := s.open().Undo(t.Context(), ""); err != nil {
			t.Fatal(err)
		}
		s.holds(map[string]string{"a.txt": "a"})
	}
}
