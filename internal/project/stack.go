package project

import (
	"context"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// frameForms find a path and a line. The first that fits a line of a trace is taken.
var frameForms = sync.OnceValue(func() []*regexp.Regexp {
	var forms []*regexp.Regexp
	for _, form := range []string{
		`File "(?P<path>.+)", line (?P<line>\d+)`,                                                         // Python
		`\) \pL+ (?P<path>.+\.\w+):\pL+ (?P<line>\d+)`,                                                    // .NET, in any locale
		`at (?:\S*/)?(?P<package>(?:[^\s.(]+\.)*)[^\s.(]+\.[^\s.(]+\((?P<path>[^\s/:]+):(?P<line>\d+)\)$`, // Java
		`\((?P<path>.+?\.\w+)(?:\?[^:]*)?:(?P<line>\d+):\d+\)`,                                            // V8
		`^\s*(?:.*panicked at |at (?:async )?|❯ )?(?P<path>.+?\.\w+)(?:\?[^:]*)?[:(](?P<line>\d+)`,        // a path with spaces
		`(?P<path>[^\s'"(\[]+\.\w+):(?P<line>\d+)`,
	} {
		forms = append(forms, regexp.MustCompile(form))
	}
	return forms
})

// Stack finds the user's own code in a stack trace or a failure's text, innermost first. A relative
// path starts at dir. A path that leads nowhere, being cut short or from another machine, means the
// one file of the workspace that ends most like it.
func (h Host) Stack(ctx context.Context, reader *files.Reader, dir, trace string) []text.Place {
	var places []text.Place
	for line := range strings.Lines(trace[:min(len(trace), limits.CrashDump)]) {
		line = strings.TrimRight(line[:min(len(line), limits.TestOutput)], " \r\n")
		for _, form := range frameForms() {
			m := form.FindStringSubmatch(line)
			if m == nil {
				continue
			}
			name := m[form.SubexpIndex("path")]
			if at := form.SubexpIndex("package"); at > 0 {
				name = strings.ReplaceAll(m[at], ".", "/") + name
			}
			if file := h.OwnFile(ctx, dir, name); file != "" {
				number, _ := strconv.Atoi(m[form.SubexpIndex("line")])
				places = append(places, reader.Place(ctx, file, text.Pos{Line: number}))
				break
			}
			if form.SubexpIndex("package") > 0 { // a library's class may have the file name of one of the user's
				break
			}
		}
	}
	if len(places) > 0 && strings.HasSuffix(places[0].Path, ".py") { // Python prints the innermost last
		slices.Reverse(places)
	}
	return slices.Compact(places)
}

// OwnFile gives the absolute path of the user's file that a report names, as Stack finds it, or "".
func (h Host) OwnFile(ctx context.Context, dir, name string) string {
	if u, err := url.Parse(name); err == nil && u.Scheme == "file" {
		if name = u.Path; filepath.VolumeName(strings.TrimPrefix(name, "/")) != "" {
			name = name[1:]
		}
	}
	name = strings.ReplaceAll(name, `\`, "/")
	parts := strings.Split(name, "/")
	if slices.Contains(parts, "node_modules") || slices.Contains(parts, "site-packages") || strings.HasPrefix(name, "/rustc/") {
		return ""
	}
	if exact := From(dir, name); IsFile(exact) {
		if own, err := h.Roots.Own(ctx, exact); err == nil {
			return own.Abs
		}
		return ""
	}
	var sources []string
	for _, l := range h.Backends.Table().Languages() {
		if at := slices.IndexFunc(l.Sources, func(pattern string) bool { return matches([]string{pattern}, path.Base(name)) }); at >= 0 {
			sources = h.Files.Matching(l.Sources[at])
		}
	}
	foreign := strings.HasPrefix(name, "/") || len(name) > 2 && name[1] == ':'
	suffix := string(filepath.Separator) + filepath.FromSlash(name)
	var fits []string
	for _, file := range sources {
		// Another machine has the workspace in another place, so the file's whole path in it must match.
		if !foreign && strings.HasSuffix(file, suffix) || foreign && strings.HasSuffix(suffix, file[len(h.Roots.Workspace):]) {
			fits = append(fits, file)
		}
	}
	if inDir := files.Below(fits, dir); len(inDir) > 0 && !foreign {
		fits = inDir
	}
	if len(fits) == 0 || len(fits) > 1 && !foreign {
		return ""
	}
	return slices.MaxFunc(fits, func(a, b string) int { return len(a) - len(b) })
}
