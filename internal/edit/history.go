package edit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/limits"
)

// history is a folder with a file for each edit, named NUMBER.PHASE. A file holds two JSON values,
// a header and the Set. Only its name changes after it is written, so each step is atomic.
type history struct {
	dir  string
	noun string // "edit" or "preview"
	most int    // records
}

// historyFormat is the version of those files. Every later release must read this one.
const historyFormat = 1

// A phase is how far an edit has got.
type phase string

const (
	applied phase = "applied"
	undone  phase = "undone"
	// In these, files are being written. One that is found at rest is what a crash left.
	applying phase = "applying"
	undoing  phase = "undoing"
	redoing  phase = "redoing"
)

type record struct {
	noun    string
	id      int
	phase   phase
	size    int64
	changed time.Time // when it entered its phase
}

type header struct {
	Format  int          `json:"format"`
	Files   []FileChange `json:"files"`
	Folders []string     `json:"folders,omitempty"` // those that the edit created, deepest first
	Emptied []string     `json:"emptied,omitempty"` // those that it moved, likewise
	Reason  string       `json:"reason,omitempty"`  // why a preview is no longer pending
	Made    time.Time    `json:"made,omitzero"`     // of such a preview
}

func (r record) name() string { return fmt.Sprintf("%s %d", r.noun, r.id) }

func (h history) path(r record) string {
	return filepath.Join(h.dir, fmt.Sprintf("%d.%s", r.id, r.phase))
}

// list gives the records, oldest first.
func (h history) list() ([]record, error) {
	entries, err := os.ReadDir(h.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var records []record
	for _, entry := range entries {
		number, suffix, _ := strings.Cut(entry.Name(), ".")
		id, badNumber := strconv.Atoi(number)
		if info, err := entry.Info(); err == nil && badNumber == nil {
			records = append(records, record{h.noun, id, phase(suffix), info.Size(), info.ModTime()})
		}
	}
	slices.SortFunc(records, func(a, b record) int { return a.id - b.id })
	return records, nil
}

// named finds the record that an id such as "edit 7" or "7" means.
func (h history) named(records []record, id string) (record, error) {
	number, _ := strconv.Atoi(strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(id, " ", "")), h.noun))
	at := slices.IndexFunc(records, func(r record) bool { return r.id == number })
	if at < 0 {
		return record{}, fmt.Errorf("there is no %s %.60q. `status topic=edits` lists them", h.noun, id)
	}
	return records[at], nil
}

// add stores a new edit, and forgets the oldest ones that are past the limits.
func (h history) add(in phase, head header, set Set) (record, error) {
	records, err := h.list()
	if err != nil {
		return record{}, err
	}
	r := record{noun: h.noun, id: 1, phase: in}
	if len(records) > 0 {
		r.id = records[len(records)-1].id + 1
	}
	var content bytes.Buffer
	head.Format = historyFormat
	encoder := json.NewEncoder(&content)
	if err := errors.Join(encoder.Encode(head), encoder.Encode(set)); err != nil {
		return r, err
	}
	draft := filepath.Join(h.dir, "draft")
	defer os.Remove(draft)
	if err := writeSynced(draft, os.O_CREATE, 0o600, content.Bytes()); err != nil {
		return r, err
	}
	size := int64(content.Len())
	for i, old := range slices.Backward(records) {
		// The newest stays whatever its size: should this edit fail, it holds the count.
		newer := len(records) - i
		if size += old.size; newer > 1 && (size > limits.HistorySize || newer >= h.most) {
			_ = os.Remove(h.path(old)) // the next edit tries again
		}
	}
	return r, os.Rename(draft, h.path(r))
}

// read gives a record's header and, if set is not nil, its changes.
func (h history) read(r record, set *Set) (head header, err error) {
	f, err := os.Open(h.path(r))
	if err != nil {
		return head, err
	}
	defer f.Close()
	decoder := json.NewDecoder(f)
	if err = decoder.Decode(&head); err == nil && head.Format > historyFormat {
		return head, fmt.Errorf("%s was stored by a newer Vise", r.name())
	}
	if err == nil && set != nil {
		err = decoder.Decode(set)
	}
	if err != nil {
		return head, fmt.Errorf("the record of %s is damaged: %w", r.name(), err)
	}
	return head, nil
}

func (h history) enter(r *record, next phase) error {
	moved := record{noun: r.noun, id: r.id, phase: next, size: r.size, changed: time.Now()}
	if err := os.Chtimes(h.path(*r), moved.changed, moved.changed); err != nil {
		return err
	}
	if err := os.Rename(h.path(*r), h.path(moved)); err != nil {
		return err
	}
	*r = moved
	return nil
}
