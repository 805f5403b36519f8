package backend

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/roots"
)

// Layout is the part of a language's row that says where its projects begin.
type Layout struct {
	Roots []string `toml:"roots"` // files that make their folder a project
	// Members finds, in the first of Roots, the folders of the projects that it joins into one.
	Members string `toml:"members"`
	// Joins names the files that make one project, for a language server, of all in and below their
	// folder. Each has a pattern that its text must match, or "". The nearest counts.
	Joins map[string]string `toml:"joins"`
	// Leaves finds, in such a file, the list of the folders that it does not join.
	Leaves string `toml:"leaves"`
	// Outermost says that, with no such file, the outermost root counts and not the nearest.
	Outermost bool `toml:"outermost"`
	// OwnTools names a file that tells which version of its compiler a folder has installed. Folders
	// that differ in it are not joined.
	OwnTools string `toml:"own_tools"`
}

// Layouts gives those of the built-in languages, by name. It is several times as quick as Builtin, for
// commands that only look for their workspace.
func Layouts() []*Layout {
	var rows struct{ Language map[string]*Layout }
	_ = toml.Unmarshal([]byte(builtinRows()), &rows) // a test holds the result against Builtin
	var layouts []*Layout
	for _, name := range slices.Sorted(maps.Keys(rows.Language)) {
		layouts = append(layouts, rows.Language[name])
	}
	return layouts
}

// ProjectDir gives the nearest folder, from dir up to top, that holds a root file; or top.
func (l *Layout) ProjectDir(dir, top string) string {
	for ; dir != top && roots.Within(top, dir); dir = filepath.Dir(dir) {
		if l.IsRoot(dir) {
			return dir
		}
	}
	return top
}

// IsRoot reports whether a folder holds a root file.
func (l *Layout) IsRoot(dir string) bool {
	return slices.ContainsFunc(l.Roots, func(pattern string) bool { return len(FilesIn(dir, pattern)) > 0 })
}

// JoinedDir gives the folder, from a project's own up to top, that a language server should be given
// so that it sees the project together with its fellows.
func (l *Layout) JoinedDir(own, top string) string {
	if dir := l.Joiner(own, top); dir != "" {
		return dir
	}
	joined, tools := own, l.toolsIn(own)
	for dir := own; l.Outermost && dir != top && roots.Within(top, dir); {
		if dir = filepath.Dir(dir); l.IsRoot(dir) && (tools == "" || tools == l.toolsIn(dir)) {
			joined, tools = dir, l.toolsIn(dir)
		}
	}
	return joined
}

func (l *Layout) toolsIn(dir string) string {
	if l.OwnTools == "" {
		return ""
	}
	return settingsText(filepath.Join(dir, l.OwnTools))
}

func settingsText(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > limits.SettingsSize {
		return ""
	}
	content, _ := os.ReadFile(file)
	return string(content)
}

// Joiner gives the nearest folder, from a project's own up to top, that joins it to others; or "".
func (l *Layout) Joiner(own, top string) string {
	for dir := own; l.Joins != nil && roots.Within(top, dir); dir = filepath.Dir(dir) {
		if l.joins(dir, own) {
			return dir
		}
		if dir == top {
			break
		}
	}
	return ""
}

func (l *Layout) joins(dir, own string) bool {
	for name, pattern := range l.Joins {
		for _, file := range FilesIn(dir, name) {
			if pattern == "" {
				return true
			}
			if content := settingsText(file); Compiled(pattern).MatchString(content) && !l.leaves(content, dir, own) {
				return true
			}
		}
	}
	return false
}

// leaves reports whether the text of a joining file in dir lists own, or a folder above it, as left out.
func (l *Layout) leaves(content, dir, own string) bool {
	if l.Leaves == "" || dir == own {
		return false
	}
	for _, list := range Compiled(l.Leaves).FindAllStringSubmatch(content, -1) {
		for _, name := range strings.FieldsFunc(list[1], func(r rune) bool { return strings.ContainsRune("\"',\r\n", r) }) {
			if name = strings.TrimSpace(name); name != "" && roots.Within(filepath.Join(dir, name), own) {
				return true
			}
		}
	}
	return false
}
