// Package setup registers Vise with MCP clients, and takes that back. It plans every file before it writes
// one, and leaves each byte that is not its own entry as it was.
package setup

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// Request says what to register.
type Request struct {
	Workspace string
	Client    string // "" is each that is found
	Run       *bool  // nil leaves the permission as it is
	Review    bool
	Remove    bool
}

// Step is what becomes of one file.
type Step struct {
	Client string
	path   string // with links resolved, so that a linked settings file stays one
	shown  string
	before *text.Doc // nil if there is no file
	after  []byte    // likewise
	note   string    // why it is left alone
}

// Plan works out the steps. It writes nothing.
func Plan(r Request) (steps []Step, err error) {
	var names []string
	for _, c := range clients {
		if names = append(names, c.name); r.Client != c.name && (r.Client != "" || !c.isPresent(r.Workspace)) {
			continue
		}
		more, err := c.plan(r)
		if err != nil {
			return nil, err
		}
		steps = append(steps, more...)
	}
	if steps == nil {
		return nil, fmt.Errorf("no client has settings here or in your home folder. Name one: %s", strings.Join(names, ", "))
	}
	return steps, nil
}

// errKept is how a change says that a file is the user's own.
var errKept = errors.New("you have edited it")

// planFile has change make the new text of a file, with line feeds. "" is no file.
func planFile(r Request, client, path string, change func(string) (string, error)) (s Step, err error) {
	s = Step{Client: client, shown: (&roots.Roots{Workspace: r.Workspace}).Path(path).Shown}
	if s.path, err = roots.Resolve(path); err != nil {
		return s, err
	}
	doc := text.NewDoc("")
	if file, err := files.Load(roots.Path{Abs: s.path, Shown: s.shown}); err == nil {
		doc, s.before, s.after = file.Doc, file.Doc, file.Raw
	} else if !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	before := doc.WithLF().Text
	after, err := change(before)
	switch {
	case errors.Is(err, errKept):
		s.note = err.Error()
	case err != nil:
		return s, fmt.Errorf("cannot change %s, so nothing was written: %w", s.shown, err)
	case after == before:
	case after == "":
		s.after = nil
	default:
		s.after, err = doc.Encode(withEndings(doc, before, after))
		return s, err
	}
	return s, nil
}

// withEndings gives the lines that are kept their own endings, and new ones that of the first line.
func withEndings(doc *text.Doc, before, after string) string {
	if doc.Text == before {
		return after
	}
	var out strings.Builder
	old, kept := text.NewDoc(before), 0
	for _, e := range udiff.Lines(before, after) {
		original := func(offset int) int {
			if offset == len(before) {
				return len(doc.Text)
			}
			return doc.LineStart(old.LineAt(offset))
		}
		out.WriteString(doc.Text[kept:original(e.Start)] + strings.ReplaceAll(e.New, "\n", cmp.Or(doc.Ending(1), "\n")))
		kept = original(e.End)
	}
	return out.String() + doc.Text[kept:]
}

func (s Step) changes() bool {
	if s.before == nil {
		return s.after != nil
	}
	return !bytes.Equal(s.before.Raw, s.after)
}

// Describe says what the step has done, or would do.
func (s Step) Describe(done bool) string {
	verbs := []string{"would change", "changed"}
	switch {
	case s.note != "":
		return fmt.Sprintf("%s: %s is left alone, since %s.", s.Client, s.shown, s.note)
	case !s.changes():
		return fmt.Sprintf("%s: %s needs no change.", s.Client, s.shown)
	case s.before == nil:
		verbs = []string{"would create", "created"}
	case s.after == nil:
		verbs = []string{"would remove", "removed"}
	}
	if done {
		slices.Reverse(verbs)
	}
	return fmt.Sprintf("%s: %s %s.", s.Client, verbs[0], s.shown)
}

// Diff shows the change to a settings file.
func (s Step) Diff() string {
	after, err := text.Decode(s.after)
	if err != nil || filepath.Ext(s.path) == ".md" {
		return ""
	}
	return udiff.Unified(s.shown, s.shown, cmp.Or(s.before, text.NewDoc("")).WithLF().Text, after.WithLF().Text)
}

// Apply carries the step out. No reader sees half of the file.
func (s Step) Apply() error {
	if !s.changes() {
		return nil
	}
	if s.after == nil {
		err := os.Remove(s.path)
		for dir, levels := filepath.Dir(s.path), strings.Count(s.shown, "/"); levels > 0 && !filepath.IsAbs(s.shown); levels-- {
			os.Remove(dir) // it stays if it holds anything else
			dir = filepath.Dir(dir)
		}
		return err
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(s.path); err == nil {
		mode = info.Mode().Perm()
	}
	draft := s.path + ".vise-new"
	defer os.Remove(draft)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(s.path), 0o755), os.WriteFile(draft, s.after, mode)); err != nil {
		return err
	}
	return os.Rename(draft, s.path)
}
