package cpp

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/text"
)

// finding is an error or a warning as a tool printed it.
type finding struct {
	mention  // its place, which may be unknown, and its message
	severity problems.Severity
	origin   string
	notes    []mention // what it says of other places, the most telling first
	dirs     []string  // the folders that Make had entered, latest first
}

type mention struct {
	path      string
	line, col int
	message   string
}

type formats struct {
	compiler, required, msvc, linker, linkerPlace, unplaced, referenced, apple, cmake, makefile, entering, clang, colour *regexp.Regexp
}

var format = sync.OnceValue(func() formats {
	const (
		path   = `((?:[A-Za-z]:)?[^:]+)`
		linker = `(?:\S*\b(?:ld|lld|mold)[\w.-]*: )`
		says   = `((?:undefined reference|multiple definition).*)`
	)
	return formats{
		compiler:    regexp.MustCompile(`^` + path + `:(\d+)(?::(\d+))?: (?:fatal )?([Ee]rror|warning|note): (.*)`),
		required:    regexp.MustCompile(`^` + path + `:(\d+):(\d+): +required from `),
		msvc:        regexp.MustCompile(`^\s*(?:\d+>)?(.+?)\((\d+)(?:,(\d+))?\) ?: (?:fatal )?(error|warning|note|message) ?(\w*): (.*?)(?: \[[^\]]*proj\])?$`),
		linker:      regexp.MustCompile(`^` + linker + `?(?:.*\.o(?:bj)?\)?:)?` + path + `:(\d+)(?::\([^)]*\))?: ` + says),
		linkerPlace: regexp.MustCompile(`^` + linker + `?(?:.*\.o(?:bj)?\)?:)?(.*?):(?:\([^)]*\):)? ` + says),
		unplaced: regexp.MustCompile(`^\s*(?:\d+>)?(?:` + linker + `(?:error: )?((?:cannot|undefined|duplicate|unable|library) .*)|` +
			`(\S.* : (?:fatal |Command line )?error (?:LNK|[CD])\d+ ?: .*?)(?: \[[^\]]*proj\])?|` +
			`((?:cc1\w*|\S*(?:cc|\+\+|clang)[\d.-]*): (?:fatal )?error: .*)|\S*make\S*: \*\*\* (No rule to make .*))$`),
		referenced: regexp.MustCompile(`^>>> (?:referenced by|defined at) (?:\S+:\d+ \()?` + path + `:(\d+)`),
		apple:      regexp.MustCompile(`^ +"(.+)", referenced from:`),
		cmake:      regexp.MustCompile(`^CMake (Error|Warning)(?: \(\w+\))?(?: at ` + path + `:(\d+)(?: \(\w+\))?| in ` + path + `)?:(.*)`),
		makefile:   regexp.MustCompile(`^` + path + `:(\d+): \*\*\* (.*?)\.? +Stop\.`),
		entering:   regexp.MustCompile("^\\S*(?:make\\S*|ninja): Entering directory [`'](.*)'"),
		clang:      regexp.MustCompile(`(?m)^\d+ (?:error|warning)s?(?: and \d+ errors?)? generated\.`),
		colour:     regexp.MustCompile(`\x1b\[[\d;]*[mK]`),
	}
})

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// findings reads the output of gcc, clang, MSVC, their linkers, CMake and Make.
func findings(output string) []finding {
	f := format()
	compiler := "gcc"
	if output = f.colour.ReplaceAllString(output, ""); f.clang.MatchString(output) {
		compiler = "clang"
	}
	var all []finding
	var dirs []string
	var required []mention // gcc tells how it came to a template before the error in it
	continues := false     // whether an indented line belongs to CMake's last message
	add := func(origin, severity string, at mention) {
		if severity == "note" || severity == "message" {
			if len(all) > 0 {
				all[len(all)-1].notes = append(all[len(all)-1].notes, at)
			}
			return
		}
		all, required = append(all, finding{at, problems.Severity(strings.ToLower(severity)), origin, required, dirs}), nil
	}
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		if continues = continues && (line == "" || line[0] == ' '); continues {
			all[len(all)-1].message = strings.TrimSpace(all[len(all)-1].message + " " + strings.TrimSpace(line))
		} else if !strings.Contains(line, ":") {
			continue
		} else if m := f.entering.FindStringSubmatch(line); m != nil {
			dirs = append([]string{m[1]}, dirs[:min(len(dirs), 50)]...)
		} else if m := f.cmake.FindStringSubmatch(line); m != nil {
			add("cmake", m[1], mention{m[2] + m[4], number(m[3]), 0, strings.TrimSpace(m[5])})
			continues = true
		} else if m := f.compiler.FindStringSubmatch(line); m != nil {
			add(compiler, m[4], mention{m[1], number(m[2]), number(m[3]), m[5]})
		} else if m := f.required.FindStringSubmatch(line); m != nil {
			required = append(required, mention{m[1], number(m[2]), number(m[3]), ""})
		} else if m := f.msvc.FindStringSubmatch(line); m != nil {
			add("msvc", m[4], mention{m[1], number(m[2]), number(m[3]), strings.TrimPrefix(m[5]+": "+m[6], ": ")})
		} else if m := f.linker.FindStringSubmatch(line); m != nil {
			add("linker", "error", mention{m[1], number(m[2]), 0, m[3]})
		} else if m := f.linkerPlace.FindStringSubmatch(line); m != nil {
			add("linker", "error", mention{path: m[1], message: m[2]})
		} else if m := f.makefile.FindStringSubmatch(line); m != nil {
			add("make", "error", mention{m[1], number(m[2]), 0, m[3]})
		} else if m := f.unplaced.FindStringSubmatch(line); m != nil && !strings.Contains(line, "linker command failed") {
			add("linker", "error", mention{message: strings.Join(m[1:], "")})
		} else if m := f.referenced.FindStringSubmatch(line); m != nil && len(all) > 0 && all[len(all)-1].path == "" {
			all[len(all)-1].path, all[len(all)-1].line = m[1], number(m[2])
		} else if m := f.apple.FindStringSubmatch(line); m != nil {
			add("linker", "error", mention{message: "undefined symbol: " + m[1]})
		}
	}
	return all
}

// take adds what a command printed to the report. An error with no place in a file is kept as text.
func (b *builder) take(ctx context.Context, output string, dirs ...string) {
	for _, f := range findings(output) {
		locate := func(m mention) (text.Place, bool) { return b.place(ctx, m, f.origin, slices.Concat(f.dirs, dirs)) }
		place, own := locate(f.mention)
		message, shown := f.message, 0
		for _, note := range f.notes {
			// An error in a library's template is the fault of the user's line that led there.
			if at, ownNote := locate(note); ownNote && !own && place.Path != "" {
				message += fmt.Sprintf(" (in %s)", place)
				place, own = at, true
			} else if ownNote && note.message != "" && at != place && shown < 2 {
				message += fmt.Sprintf("\n%s: %s", at, note.message)
				shown++
			}
		}
		if place.Path != "" {
			b.report.Problems = append(b.report.Problems, problems.Problem{Place: place, Severity: f.severity, Message: text.Clip(message, 1000), Origin: f.origin})
		} else if message = text.Clip(strings.TrimPrefix(f.path+": "+message, ": "), 1000); f.severity == problems.Error && !slices.Contains(b.report.Errors, message) {
			b.report.Errors = append(b.report.Errors, message)
		}
	}
}

// characters turns a compiler's column into ours. gcc counts cells on a screen, and the others bytes.
func characters(source string, column int, origin string) int {
	if origin != "gcc" {
		return utf8.RuneCountInString(source[:min(column-1, len(source))]) + 1
	}
	count, cells := 1, 1
	for _, r := range source {
		if cells >= column {
			break
		}
		count++
		switch kind := width.LookupRune(r).Kind(); {
		case r == '\t':
			cells += 8 - (cells-1)%8
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			cells += 2
		default:
			cells++
		}
	}
	return count
}
