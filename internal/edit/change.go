// Package edit is the one path by which Vise changes a user's files. Every request becomes a Set,
// which is checked against the disk, journalled, applied whole or not at all, and can be undone.
package edit

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/text"
)

// State is what a name on disk holds. A nil State is no file.
type State struct {
	Data []byte      `json:"data,omitempty"`
	Mode fs.FileMode `json:"mode,omitempty"` // for when the file has to be created; 0 for the default
	Link string      `json:"link,omitempty"` // the target, if it is a symbolic link
}

// Change takes one name on disk from one state to another.
type Change struct {
	Path   string `json:"path"` // absolute
	Before *State `json:"before"`
	After  *State `json:"after"`
	From   string `json:"from,omitempty"` // where the file was, if it is being moved here
}

// Set is the changes of one edit.
type Set []Change

func readState(path string) (*State, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		return &State{Link: target}, err
	}
	data, err := files.ReadBytes(path)
	return &State{Data: data, Mode: info.Mode().Perm()}, err
}

func (s *State) same(other *State) bool {
	if s == nil || other == nil {
		return s == other
	}
	return s.Link == other.Link && bytes.Equal(s.Data, other.Data)
}

func (s *State) size() int {
	if s == nil {
		return 0
	}
	return len(s.Data)
}

// text gives the content for a diff.
func (s *State) text() string {
	if s == nil {
		return ""
	}
	if s.Link != "" {
		return "link to " + s.Link + "\n"
	}
	doc, err := text.Decode(s.Data)
	if err != nil {
		return "binary content\n"
	}
	return doc.WithLF().Text
}

func (set Set) reversed() Set {
	moved := set.moved()
	back := make(Set, len(set))
	for i, c := range set {
		back[i] = Change{Path: c.Path, Before: c.After, After: c.Before, From: moved[c.Path]}
	}
	return back
}

// moved maps the old path of each moved file to its new one.
func (set Set) moved() map[string]string {
	moved := map[string]string{}
	for _, c := range set {
		if c.From != "" {
			moved[c.From] = c.Path
		}
	}
	return moved
}

// lines gives, for each file, the lines from its first difference to its last.
func (set Set) lines() []code.Lines {
	all := make([]code.Lines, len(set))
	for i, c := range set {
		before, after := strings.Split(c.Before.text(), "\n"), strings.Split(c.After.text(), "\n")
		first := 1
		for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
			first, before, after = first+1, before[1:], after[1:]
		}
		for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
			before, after = before[:len(before)-1], after[:len(after)-1]
		}
		all[i] = code.Lines{Path: c.Path, First: first, Last: first + len(before) - 1}
	}
	return all
}

// FileChange says what an edit did to one file. Its JSON field names are a promise.
type FileChange struct {
	Path    string `json:"path"`
	Action  string `json:"action"`         // changed, created, deleted or moved
	From    string `json:"from,omitempty"` // for a move
	Added   int    `json:"added"`          // lines
	Removed int    `json:"removed"`
}

func (s *Service) summarise(set Set) []FileChange {
	moved, was := set.moved(), map[string]*State{}
	for _, c := range set {
		was[c.Path] = c.Before
	}
	var summary []FileChange
	for _, c := range set {
		fc := FileChange{Path: s.roots.Path(c.Path).Shown, Action: "changed"}
		switch {
		case moved[c.Path] != "":
			continue
		case c.From != "":
			fc.Action, fc.From, c.Before = "moved", s.roots.Path(c.From).Shown, was[c.From]
		case c.Before == nil:
			fc.Action = "created"
		case c.After == nil:
			fc.Action = "deleted"
		}
		fc.Added, fc.Removed = countLines(c.Before.text(), c.After.text())
		summary = append(summary, fc)
	}
	return summary
}

// countLines counts the lines that were added and removed. Past some dozens of differences, the diff
// takes all that lies between for changed; then lines are counted whatever their order.
func countLines(before, after string) (added, removed int) {
	const exact = 100
	for _, e := range udiff.Lines(before, after) {
		added, removed = added+text.NewDoc(e.New).Lines(), removed+text.NewDoc(before[e.Start:e.End]).Lines()
	}
	if added+removed <= exact {
		return added, removed
	}
	surplus := map[string]int{}
	for line := range strings.Lines(after) {
		surplus[line]++
	}
	for line := range strings.Lines(before) {
		surplus[line]--
	}
	added, removed = 0, 0
	for _, n := range surplus {
		added, removed = added+max(n, 0), removed+max(-n, 0)
	}
	return added, removed
}
