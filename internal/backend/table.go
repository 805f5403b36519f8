// Package backend holds the one language table, and finds and installs the programs that it names.
// A back end's quirk is a field of its row, never a test of the language's name elsewhere.
package backend

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
)

//go:embed table/*.toml
var tableFiles embed.FS

// Table is every row, by name. The files in table/ hold the built-in ones, and the type of each row
// documents its fields.
type Table struct {
	Language map[string]*Language `toml:"language"`
	Server   map[string]*Server   `toml:"server"`
	Adapter  map[string]*Adapter  `toml:"adapter"`
	Program  map[string]*Program  `toml:"program"`

	Installer map[string]*Installer `toml:"installer"`
	Task      map[string]*Task      `toml:"task"`

	languages []*Language // by name
}

// Task is a named command that a user declares.
type Task struct {
	Command []string          `toml:"command"`
	Cwd     string            `toml:"cwd"` // relative to the workspace
	Env     map[string]string `toml:"env"`
}

func (task *Task) complete(string, *Table) error {
	if len(task.Command) == 0 {
		return errors.New("it has no command")
	}
	return nil
}

// Builtin gives the table that ships with Vise. It is parsed on first use, which keeps it out of
// the time from launch to tools/list.
var Builtin = sync.OnceValue(func() *Table {
	t, err := Load()
	if err != nil {
		panic("the built-in language table is invalid: " + err.Error())
	}
	return t
})

func builtinRows() string {
	names, _ := fs.Glob(tableFiles, "table/*.toml")
	var all strings.Builder
	for _, name := range names {
		rows, _ := tableFiles.ReadFile(name)
		all.Write(rows)
	}
	return all.String()
}

// Load makes a table of the built-in rows with each overlay, the text of a vise.toml, laid over
// them in turn. An overlay replaces only the fields that it names, and a list as a whole.
func Load(overlays ...string) (*Table, error) {
	t := new(Table)
	if err := decode(builtinRows(), t); err != nil {
		return nil, err
	}
	for _, overlay := range overlays {
		if err := t.merge(overlay); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.Language)) {
		t.Language[name].Name = name
		t.languages = append(t.languages, t.Language[name])
	}
	return t, cmp.Or(completeRows(t, "language", t.Language), completeRows(t, "server", t.Server),
		completeRows(t, "adapter", t.Adapter), completeRows(t, "program", t.Program), completeRows(t, "task", t.Task))
}

// completeRows has each row fill in its defaults and check itself.
func completeRows[Row any](t *Table, kind string, rows map[string]*Row) error {
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		if row, ok := any(rows[name]).(interface{ complete(string, *Table) error }); ok {
			if err := row.complete(name, t); err != nil {
				return fmt.Errorf("[%s.%s]: %w", kind, name, err)
			}
		}
	}
	return nil
}

// Languages lists the languages by name.
func (t *Table) Languages() []*Language { return t.languages }

// LanguageOf gives the language of a source or settings file, or nil.
func (t *Table) LanguageOf(path string) *Language {
	for _, l := range t.languages {
		if l.Concerns(path) {
			return l
		}
	}
	return nil
}
