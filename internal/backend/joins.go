package backend

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/roots"
)

// JoinedDir gives the folder, from a project's own up to top, that a language server should be given
// so that it sees the project together with its fellows.
func (l *Language) JoinedDir(own, top string) string {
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

func (l *Language) toolsIn(dir string) string {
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
func (l *Language) Joiner(own, top string) string {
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

func (l *Language) joins(dir, own string) bool {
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
func (l *Language) leaves(content, dir, own string) bool {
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

var compiledPatterns sync.Map

// Compiled gives one of the table's regular expressions, which is compiled on first use.
func Compiled(pattern string) *regexp.Regexp {
	re, ok := compiledPatterns.Load(pattern)
	if !ok {
		re, _ = compiledPatterns.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return re.(*regexp.Regexp)
}
