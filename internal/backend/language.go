package backend

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/vise-ide/vise/internal/roots"
)

// Language is one row of the language table. Patterns match base names.
type Language struct {
	Name     string   `toml:"-"` // also its LSP language id
	Title    string   `toml:"title"`
	Sources  []string `toml:"sources"`
	Settings []string `toml:"settings"` // other files that change what the sources mean
	Roots    []string `toml:"roots"`    // files that make their folder a project
	Server   string   `toml:"server"`
	Adapter  string   `toml:"adapter"`
	Needs    []string `toml:"needs"` // every program that the tools use for this language

	Toolchain Toolchain `toml:"toolchain"`
	Syntax    Syntax    `toml:"syntax"`

	// PackageFile is the stem of the file that stands for its folder in an import.
	PackageFile string `toml:"package_file"`
	// Links finds, in a root file, the folders of the projects that it uses. Without it, any
	// project may use any other.
	Links string `toml:"links"`
	// Members finds, in the first of Roots, the folders of the projects that it joins into one.
	Members string `toml:"members"`
	// Outside names the folders whose files are no part of the project around them.
	Outside []string `toml:"outside"`
	// BuildRules names the built-in rules for which files its build leaves out or takes in besides.
	BuildRules string `toml:"build_rules"`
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
	// Declares matches every line that could declare NAME. Only files with one need be parsed.
	Declares string `toml:"declares"`
	// Block, in a language of indented blocks, finds the keyword and name on a line that opens a
	// declaration. Its server lists a name once, though a property or an overload declares it again.
	Block string `toml:"block"`
	// Assignment, in such a language, finds the name on a line that may declare a variable again.
	Assignment string `toml:"assignment"`
}

// IsSource reports whether a file holds code in this language.
func (l *Language) IsSource(path string) bool { return matchAny(l.Sources, filepath.Base(path)) }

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

// ProjectDir gives the nearest folder, from dir up to top, that holds a root file; or top.
func (l *Language) ProjectDir(dir, top string) string {
	for ; dir != top && roots.Within(top, dir); dir = filepath.Dir(dir) {
		if slices.ContainsFunc(l.Roots, func(name string) bool { return exists(filepath.Join(dir, name)) }) {
			return dir
		}
	}
	return top
}

func matchAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := filepath.Match(pattern, name)
		return ok
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
