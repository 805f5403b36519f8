// Package backend holds the one language table, and finds and installs the programs that it names.
// A back end's quirk is a field of its row, never a test of the language's name elsewhere.
package backend

import (
	"bytes"
	"embed"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/pelletier/go-toml/v2"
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

	languages []*Language // by name
}

// Builtin gives the table that ships with Vise. It is parsed on first use, which keeps it out of
// the time from launch to tools/list.
var Builtin = sync.OnceValue(func() *Table {
	names, _ := fs.Glob(tableFiles, "table/*.toml")
	var all bytes.Buffer
	for _, name := range names {
		rows, _ := tableFiles.ReadFile(name)
		all.Write(rows)
	}
	t := new(Table)
	if err := toml.NewDecoder(&all).DisallowUnknownFields().Decode(t); err != nil {
		panic("the built-in language table is invalid: " + err.Error())
	}
	for _, name := range slices.Sorted(maps.Keys(t.Language)) {
		t.Language[name].Name = name
		t.languages = append(t.languages, t.Language[name])
	}
	return t
})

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
