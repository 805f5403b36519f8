// Package msbuild reads and edits the files of a .NET solution: .sln, .slnx and .slnf, project files
// and what they import. It starts no program and writes nothing, so it evaluates only as much of
// MSBuild's language as it takes to describe a project.
package msbuild

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/xmldoc"
)

// The extensions of the files that MSBuild can be asked to build.
var (
	SolutionTypes = []string{".slnx", ".sln"}
	ProjectTypes  = []string{".csproj", ".fsproj", ".vbproj"}
)

// IsSolution reports whether a path names a solution or a solution filter.
func IsSolution(path string) bool {
	return slices.Contains(SolutionTypes, Ext(path)) || Ext(path) == ".slnf"
}

// IsProject reports whether a path names a C#, F# or Visual Basic project.
func IsProject(path string) bool { return slices.Contains(ProjectTypes, Ext(path)) }

// Ext gives a path's extension in lower case.
func Ext(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Name gives the name of a project or solution, which is that of its file.
func Name(path string) string { return files.Stem(path) }

// Reader reads each file once. It is for one call, and not for concurrent use.
type Reader struct {
	// Open gives a file's decoded text, or an error that names the file.
	Open func(path string) (string, error)
	// Shown gives a path as a message names it.
	Shown func(path string) string

	docs     map[string]*xmldoc.Doc
	projects map[string]*Project
}

func (r *Reader) doc(path string) (*xmldoc.Doc, error) {
	if doc := r.docs[path]; doc != nil {
		return doc, nil
	}
	content, err := r.Open(path)
	if err != nil {
		return nil, err
	}
	doc, err := xmldoc.Parse(content)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", r.Shown(path), err)
	}
	if r.docs == nil {
		r.docs = map[string]*xmldoc.Doc{}
	}
	r.docs[path] = doc
	return doc, nil
}

// Resolve gives the file that a path in a project or solution means. Such paths are written on
// Windows, so they may differ from the disk in their slashes and in letter case.
func Resolve(dir, path string) string { return onDisk(project.From(dir, strings.TrimSpace(path))) }

func onDisk(path string) string {
	if _, err := os.Lstat(path); err == nil || filepath.Dir(path) == path || len(path) > limits.PathSize {
		return path
	}
	dir, name := onDisk(filepath.Dir(path)), filepath.Base(path)
	entries, _ := os.ReadDir(dir)
	if at := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), name) }); at >= 0 {
		name = entries[at].Name()
	}
	return filepath.Join(dir, name)
}

// Above finds the nearest file of a name in dir or above it, or gives "".
func Above(dir, name string) string {
	if dir, found := project.Above(dir, name); found {
		return filepath.Join(dir, name)
	}
	return ""
}

// relative writes a path from dir with the given slash.
func relative(dir, path, slash string) string {
	return strings.ReplaceAll(project.Slashed(dir, path), "/", slash)
}

// Escape hides the characters that mean something in an item or a property.
func Escape(value string) string {
	return strings.NewReplacer("%", "%25", "$", "%24", "@", "%40", "'", "%27", ";", "%3B", "?", "%3F", "*", "%2A").Replace(value)
}

func unescape(value string) string {
	if plain, err := url.PathUnescape(value); err == nil {
		return plain
	}
	return value
}

// split gives the entries of a list with semicolons.
func split(list string) []string {
	var entries []string
	for entry := range strings.SplitSeq(list, ";") {
		if entry = strings.TrimSpace(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

// Union adds the names that a list lacks, whatever their case.
func Union(list []string, names ...string) []string {
	for _, name := range names {
		if name != "" && !slices.ContainsFunc(list, func(known string) bool { return strings.EqualFold(known, name) }) {
			list = append(list, name)
		}
	}
	return list
}

// SolutionPlatform spells a platform as a solution does, and ProjectPlatform as a project does.
func SolutionPlatform(name string) string {
	if strings.EqualFold(name, "AnyCPU") {
		return "Any CPU"
	}
	return name
}

// ProjectPlatform is the reverse of SolutionPlatform.
func ProjectPlatform(name string) string {
	if strings.EqualFold(name, "Any CPU") {
		return "AnyCPU"
	}
	return name
}
