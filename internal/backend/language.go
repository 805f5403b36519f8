package backend

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/roots"
)

// Language is one row of the language table. Patterns match base names.
type Language struct {
	Name     string   `toml:"-"`
	Title    string   `toml:"title"`
	Sources  []string `toml:"sources"`
	Units    []string `toml:"units"`    // those sources that no other file includes
	Settings []string `toml:"settings"` // other files that change what the sources mean
	Servers  []string `toml:"servers"`  // the first that is installed is used; there may be none
	Adapters []string `toml:"adapters"` // likewise, for debugging
	Needs    []string `toml:"needs"`    // every program that the tools use for this language

	Layout
	Toolchain Toolchain `toml:"toolchain"`
	Syntax    Syntax    `toml:"syntax"`
	Debug     Debugging `toml:"debug"`

	// IDs gives the LSP language id by extension, such as ".tsx", where it is not the language's name.
	IDs map[string]string `toml:"ids"`
	// OneServer gives the whole workspace to one server, which finds the projects in it by itself.
	OneServer bool `toml:"one_server"`
	// PackageFile is the stem of the file that stands for its folder in an import.
	PackageFile string `toml:"package_file"`
	// Links finds, in a root file, the folders of the projects that it uses. Without it, any
	// project may use any other.
	Links string `toml:"links"`
	// Outside names the folders whose files are no part of the project around them.
	Outside []string `toml:"outside"`
	// BuildRules names the built-in rules for which files its build leaves out or takes in besides.
	BuildRules string `toml:"build_rules"`
	// Overloads says that functions of one name in one scope are different symbols.
	Overloads bool `toml:"overloads"`
	// Prototypes says that a symbol may be declared apart from its definition, ending in a semicolon.
	Prototypes bool `toml:"prototypes"`
	// Dynamic says that code need not declare its types, so a server cannot resolve every name.
	Dynamic bool `toml:"dynamic"`
	// FolderIsProject makes each folder a project where no root file is above it. Otherwise the
	// whole workspace is one.
	FolderIsProject bool `toml:"folder_is_project"`
}

// Syntax is the little that Vise must know of a language besides what its server says.
type Syntax struct {
	Comment      string   `toml:"comment"`       // starts a line comment
	BlockComment []string `toml:"block_comment"` // opens and closes one
	Quotes       []string `toml:"quotes"`        // of strings that end with their line
	LongQuotes   []string `toml:"long_quotes"`   // of those that need not
	RawQuotes    []string `toml:"raw_quotes"`    // of those in which a backslash is no escape, either
	FormatPrefix string   `toml:"format_prefix"` // matches what stands before a string that has code in braces
	Directive    string   `toml:"directive"`     // matches a comment that the compiler obeys
	FileHeader   string   `toml:"file_header"`   // matches a comment that must stay at the top of its file
	Decorator    string   `toml:"decorator"`     // starts a line that belongs to the declaration below it
	Namespace    string   `toml:"namespace"`     // finds the name by which others refer to a file's package
	Alias        string   `toml:"alias"`         // finds, in what follows a name, another name that an import gives it
	// RawPairs opens and closes each kind of raw string whose two ends differ.
	RawPairs [][2]string `toml:"raw_pairs"`
	// Literal matches a character or a regular expression, in which quotes and brackets mean nothing.
	// Its first character is the one that opens them.
	Literal string `toml:"literal"`
	// InnerComment starts a comment about what it is in, and not about what follows.
	InnerComment string `toml:"inner_comment"`
	// Attribute matches a line of nothing but attributes, once its brackets and all in them are taken out.
	Attribute string `toml:"attribute"`
	// Lead matches a line that is part of the declaration below it, though the server leaves it out.
	Lead string `toml:"lead"`
	// Import matches a line whose names a server lists as symbols, though they are only imported.
	Import string `toml:"import"`
	// Lambda matches, from its name on, a variable that is given a function.
	Lambda string `toml:"lambda"`
	// Extension finds, in the server's name for a block that adds members to a type, that type.
	Extension string `toml:"extension"`
	// Submodule finds the stem of a file that another declares as part of itself.
	Submodule string `toml:"submodule"`
	// Declares matches every line that could declare NAME. Only files with one need be parsed.
	Declares string `toml:"declares"`
	// Block, in a language of indented blocks, finds the keyword and name on a line that opens a
	// declaration. Its server lists a name once, though a property or an overload declares it again.
	Block string `toml:"block"`
	// Assignment, in such a language, finds the name on a line that may declare a variable again.
	Assignment string `toml:"assignment"`
}

func (l *Language) complete(name string, t *Table) error {
	if len(l.Sources) == 0 {
		return errors.New(`it has no sources, such as ["*.ext"]`)
	}
	l.Title, l.Syntax.Declares = cmp.Or(l.Title, name), cmp.Or(l.Syntax.Declares, "NAME")
	for i, server := range l.Servers {
		row := t.Server[server]
		if row == nil {
			return fmt.Errorf("there is no [server.%s]", server)
		}
		if i == 0 && l.Needs == nil {
			l.Needs = []string{row.program()}
		}
	}
	for _, adapter := range l.Adapters {
		if t.Adapter[adapter] == nil {
			return fmt.Errorf("there is no [adapter.%s]", adapter)
		}
	}
	for _, pattern := range slices.Concat(l.Sources, l.Settings, l.Roots, l.Outside) {
		if _, err := filepath.Match(pattern, ""); err != nil {
			return fmt.Errorf("%q is no pattern for a file's name", pattern)
		}
	}
	if l.Links+l.Members != "" && len(l.Roots) == 0 {
		return errors.New("links and members need roots")
	}
	s := l.Syntax
	if n := len(s.BlockComment); n != 0 && n != 2 || slices.Contains(slices.Concat(s.BlockComment, s.Quotes, s.LongQuotes, s.RawQuotes), "") ||
		slices.ContainsFunc(s.RawPairs, func(pair [2]string) bool { return slices.Contains(pair[:], "") }) {
		return errors.New("a block comment has an opener and a closer, and no quote is empty")
	}
	return errors.Join(
		checkPatterns(0, slices.Collect(maps.Values(l.Joins))...), checkPatterns(0, s.FormatPrefix, s.Directive, s.FileHeader, s.Declares, s.Literal, s.Attribute, s.Lead, s.Lambda, s.Import),
		checkPatterns(1, l.Links, l.Members, l.Leaves, s.Namespace, s.Alias, s.Assignment, s.Extension, s.Submodule), checkPatterns(2, s.Block))
}

// ID gives a file's LSP language id.
func (l *Language) ID(path string) string { return cmp.Or(l.IDs[filepath.Ext(path)], l.Name) }

// IsSource reports whether a file holds code in this language.
func (l *Language) IsSource(path string) bool { return matchAny(l.Sources, filepath.Base(path)) }

// IsUnit reports whether a change to a file leaves the errors of all others as they were.
func (l *Language) IsUnit(path string) bool { return matchAny(l.Units, filepath.Base(path)) }

// Concerns reports whether a file is a source or a settings file of this language.
func (l *Language) Concerns(path string) bool {
	return l.IsSource(path) || matchAny(l.Settings, filepath.Base(path))
}

// IsOutside reports whether a path below a project lies in a folder that the project leaves out.
func (l *Language) IsOutside(project, path string) bool {
	for dir := filepath.Dir(path); dir != project && roots.Within(project, dir); dir = filepath.Dir(dir) {
		if matchAny(l.Outside, filepath.Base(dir)) {
			return true
		}
	}
	return false
}

// FilesIn lists the paths below a folder that match a pattern with slashes.
func FilesIn(dir, pattern string) []string {
	if !strings.ContainsAny(pattern, "*?[") {
		if path := filepath.Join(dir, pattern); roots.Exists(path) {
			return []string{path}
		}
		return nil
	}
	found, _ := fs.Glob(os.DirFS(dir), pattern) // the folder's own name may look like a pattern
	for i, name := range found {
		found[i] = filepath.Join(dir, name)
	}
	return found
}

func matchAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := filepath.Match(pattern, name)
		return ok
	})
}
