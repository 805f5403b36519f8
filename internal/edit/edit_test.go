package edit

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// A site is a workspace of plain text files, which need no language server.
type site struct {
	*testing.T
	root, state string
}

func newSite(t *testing.T) site {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return site{t, root, t.TempDir()}
}

// open starts a service, as a server that has just started would.
func (s site) open() *Service {
	r, tree := &roots.Roots{Workspace: s.root}, files.NewTree(s.root)
	s.Cleanup(tree.Close)
	service := New(r, tree, code.New(r, tree, &backend.Finder{Workspace: s.root}), s.state)
	service.Recover()
	return service
}

func (s site) write(name, content string) {
	if err := os.WriteFile(filepath.Join(s.root, name), []byte(content), 0o644); err != nil {
		s.Fatal(err)
	}
}

func (s site) disk() map[string]string {
	entries, _ := os.ReadDir(s.root)
	all := map[string]string{}
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(s.root, entry.Name()))
		all[entry.Name()] = string(content)
	}
	return all
}

func (s site) holds(want map[string]string) {
	s.Helper()
	if got := s.disk(); !maps.Equal(got, want) {
		s.Fatalf("the disk holds %q, want %q", got, want)
	}
}

func replace(target, old, replacement string) Op {
	parsed, _ := text.ParseTarget(target)
	return Op{Target: parsed, Old: old, New: &replacement}
}

func TestOnlyTheMatchChangesAndUndoRestoresIt(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	s := newSite(t)
	service := s.open()
	piece := rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{"a", " ", "\t", "é", "😀", "\xe9", "\uFFFD", "\n", "\r\n"})),
		func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		head := rapid.SampledFrom([]string{"", "\xef\xbb\xbf"}).Draw(t, "mark") + piece.Draw(t, "head")
		middle, tail := "<"+piece.Draw(t, "middle"), ">"+piece.Draw(t, "tail")
		original := head + middle + "old" + tail
		s.write("a.txt", original)
		// The model quotes the text as it was shown, and changes one word of it.
		shown := text.Displayed(strings.ReplaceAll(middle, "\r\n", "\n"))
		if _, err := service.Apply(context.Background(), []Op{replace("a.txt", shown+"old>", shown+"new>")}); err != nil {
			t.Fatal(err)
		}
		if got, want := s.disk()["a.txt"], head+middle+"new"+tail; got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		if _, err := service.Undo(context.Background(), ""); err != nil || s.disk()["a.txt"] != original {
			t.Fatalf("undo gave %q, %v", s.disk()["a.txt"], err)
		}
	})
}

func TestAFailureOrACrashAtAnyFileLeavesAllAsTheyWere(t *testing.T) {
	before := map[string]string{"a.txt": "a", "b.txt": "b"}
	after := map[string]string{"a.txt": "A", "new": "", "b.txt": "B"}
	ops := []Op{replace("a.txt", "a", "A"), replace("new/c.txt", "", "C"), replace("b.txt", "b", "B")}
	for _, crash := range []bool{false, true} {
		for failing := range ops {
			s := newSite(t)
			s.write("a.txt", "a")
			s.write("b.txt", "b")
			// interrupted runs an action that stops at one file. A crash leaves the clearing up to the next server.
			interrupted := func(action func(*Service) (Outcome, error)) {
				service, count := s.open(), 0
				service.commit = func(c Change) error {
					if count++; count-1 != failing {
						return commit(c)
					}
					if crash {
						panic("killed")
					}
					return syscall.ENOSPC
				}
				defer func() {
					if recover() != nil {
						s.open()
					}
				}()
				if _, err := action(service); !errors.Is(err, syscall.ENOSPC) || !strings.HasSuffix(err.Error(), "Nothing was written.") {
					t.Fatalf("got %v", err)
				}
			}
			apply := func(service *Service) (Outcome, error) { return service.Apply(t.Context(), ops) }
			undo := func(service *Service) (Outcome, error) { return service.Undo(t.Context(), "") }
			redo := func(service *Service) (Outcome, error) { return service.Redo(t.Context(), "") }
			for i, action := range []func(*Service) (Outcome, error){apply, undo, redo} {
				from, to := before, after
				if i == 1 {
					from, to = after, before
				}
				interrupted(action)
				s.holds(from)
				if _, err := action(s.open()); err != nil {
					t.Fatal(err)
				}
				s.holds(to)
			}
		}
	}
}

func TestAnEditIsNotMadeOnceItsCallHasEnded(t *testing.T) {
	s := newSite(t)
	s.write("a.txt", "a")
	ctx, cancel := context.WithCancel(t.Context())
	service := s.open()
	set := Set{{Path: filepath.Join(s.root, "a.txt"), Before: &State{Data: []byte("a")}, After: &State{Data: []byte("A")}}}
	cancel()
	if err := service.write(ctx, set); !errors.Is(err, errLate) {
		t.Errorf("got %v", err)
	}
	s.holds(map[string]string{"a.txt": "a"})
}

func TestTwoServersEditingOneFileLoseNothing(t *testing.T) {
	s := newSite(t)
	s.write("a.txt", "end\n")
	var writers sync.WaitGroup
	services := []*Service{s.open(), s.open()}
	for i := range 20 {
		writers.Go(func() {
			if _, err := services[i%2].Apply(t.Context(), []Op{replace("a.txt", "end", fmt.Sprint("line ", i, "\nend"))}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got := s.disk()["a.txt"]; strings.Count(got, "line") != 20 {
		t.Errorf("got %q", got)
	}
}

func TestTheHistoryIsBounded(t *testing.T) {
	s := newSite(t)
	service := s.open()
	for i := range limits.HistoryEdits + 5 {
		if _, err := service.Apply(t.Context(), []Op{replace("a.txt", "", fmt.Sprint(i))}); err != nil {
			t.Fatal(err)
		}
	}
	latest, total, err := service.Recent(1)
	if err != nil || total != limits.HistoryEdits || latest[0].ID != fmt.Sprint("edit ", limits.HistoryEdits+5) {
		t.Errorf("got %v of %d, %v", latest, total, err)
	}
}

// Users have this format on disk. It must go on working as it stands here.
func TestHistoryFormat1(t *testing.T) {
	s := newSite(t)
	s.write("b.txt", "new\n")
	stored := fmt.Sprintf(`{"format":1,"files":[{"path":"b.txt","action":"moved","from":"a.txt","added":1,"removed":1}]}
[{"path":%[1]q,"before":{"data":"b2xkCg==","mode":420},"after":null},{"path":%[2]q,"before":null,"after":{"data":"bmV3Cg==","mode":420},"from":%[1]q}]
`, filepath.Join(s.root, "a.txt"), filepath.Join(s.root, "b.txt"))
	dir := filepath.Join(s.state, "history")
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "7.applied"), []byte(stored), 0o600)); err != nil {
		t.Fatal(err)
	}
	if outcome, err := s.open().Undo(t.Context(), "edit 7"); err != nil || outcome.Files[0].From != "b.txt" {
		t.Fatalf("got %+v, %v", outcome, err)
	}
	s.holds(map[string]string{"a.txt": "old\n"})
}
