package debug

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/text"
)

var identifier = text.NewPattern(`^[\pL_][\pL\pN_]*$`)

// site is a target that has been found in the source.
type site struct {
	file        *files.File
	modified    time.Time // of the file, when the target was found in it
	prints      []byte    // of its lines; see printsOf
	language    *backend.Language
	row         *backend.Adapter // the language's first
	symbol      string           // its name, if the target is one
	first, last int              // its lines; a symbol's include its decorators
	nameLine    int              // where a function is named
	line        int              // where a breakpoint for it goes
	movedFrom   int              // the target's own line, if that has no code
}

// locate finds a line or a symbol. A line past the end of its file is a site that cannot bind.
func (s *Service) locate(ctx context.Context, target text.Target) (site, error) {
	var at site
	if target.Line > 0 && target.Symbol == "" {
		if target.EndLine > target.Line {
			return at, fmt.Errorf("%s is a range. Give one line or a function", target)
		}
		file, err := files.NewReader(s.Roots).Open(ctx, target.Path)
		if err != nil {
			_, explained := s.Code.Locate(ctx, target) // which suggests a file, but refuses a line past the end
			return at, cmp.Or(explained, err)
		}
		at = site{file: file, line: target.Line}
	} else {
		spot, err := s.locateDefinition(ctx, target)
		if err != nil {
			return at, err
		}
		if spot.Symbol == nil {
			return at, fmt.Errorf("%s is a whole file. Give path:line or a function", target)
		}
		symbol := spot.Symbol
		at = site{file: spot.File, symbol: symbol.Name, first: symbol.Range.Start.Line, last: spot.Last, line: symbol.NamePos.Line}
		if symbol.Kind == "function" || symbol.Kind == "method" {
			at.nameLine = at.line
		}
	}
	if err := s.classify(&at); err != nil {
		return at, err
	}
	if at.modified, at.prints = files.Modified(at.file.Abs), printsOf(at.file); at.symbol != "" {
		declaration := at.file.Text[at.file.LineStart(at.line):at.file.LineStart(at.last+1)]
		preamble := at.row.Preamble.Find(declaration)
		at.line = min(at.codeFrom(at.line+strings.Count(preamble, "\n")), at.last)
		return at, nil
	}
	if line := at.codeFrom(at.line); line != at.line && line <= at.file.Lines() {
		at.movedFrom, at.line = at.line, line
	}
	at.first, at.last = at.line, at.line
	return at, nil
}

// locateDefinition takes a function's prototype for its definition, where that is to be found.
func (s *Service) locateDefinition(ctx context.Context, target text.Target) (code.Spot, error) {
	spot, err := s.Code.LocateCode(ctx, target)
	if err != nil || spot.Symbol == nil || !strings.HasSuffix(strings.TrimSpace(spot.File.Line(spot.Last)), ";") {
		return spot, err
	}
	if language := s.Backends.Table().LanguageOf(spot.File.Abs); language != nil && language.Prototypes {
		name, _ := text.ParseTarget(spot.Symbol.Name) // one that is no target finds nothing
		if defined, err := s.Code.LocateCode(ctx, name); err == nil && defined.Symbol != nil {
			return defined, nil
		}
	}
	return spot, nil
}

// classify finds the language of a site's file.
func (s *Service) classify(at *site) error {
	table := s.Backends.Table()
	language := table.LanguageOf(at.file.Abs)
	if language == nil || !language.IsSource(at.file.Abs) || len(language.Adapters) == 0 {
		return fmt.Errorf("%s is in no language that Vise can debug", at.file.Shown)
	}
	at.language, at.row = language, table.Adapter[language.Adapters[0]]
	return nil
}

// isIn reports whether a program of a language can hold the site. One debugger may serve several.
func (at site) isIn(language *backend.Language) bool {
	return at.language != nil && len(language.Adapters) > 0 && (at.language.Name == language.Name || slices.Contains(at.language.Adapters, language.Adapters[0]))
}

// codeFrom skips blank lines and comments. Left to themselves, some debuggers refuse a breakpoint
// there, and others move it backwards.
func (at site) codeFrom(line int) int {
	for line <= at.file.Lines() && at.isBlank(line) {
		line++
	}
	return line
}

func (at site) isBlank(line int) bool {
	source := strings.TrimSpace(at.file.Line(line))
	return source == "" || at.language.Syntax.Comment != "" && strings.HasPrefix(source, at.language.Syntax.Comment)
}

// fault says why no debugger could stop here in a program of this language, or gives "".
func (at site) fault(language *backend.Language) string {
	switch {
	case at.language == nil:
		return "its file is in no language that Vise can debug"
	case at.file.Doc == nil:
		return "its file is gone"
	case at.line > at.file.Lines():
		return "the file has only " + text.Count(at.file.Lines(), "line")
	case language != nil && !at.isIn(language):
		return "the program is in " + language.Title
	}
	return ""
}

// headerAt gives the declaration of the function that starts on a line, up to its body; or "".
func headerAt(file *files.File, line int, row *backend.Adapter) string {
	if line > file.Lines() || !row.Trace.Entry.Matches(file.Line(line)) {
		return ""
	}
	return row.Trace.Header.Find(file.Text[file.LineStart(line):file.LineStart(min(file.Lines(), line+50)+1)])
}

// resultNames gives the first word of each result in a header.
func resultNames(header string, row *backend.Adapter) []string {
	var names []string
	for result := range strings.SplitSeq(row.Trace.Named.Find(header), ",") {
		name, _, _ := strings.Cut(strings.TrimSpace(result), " ")
		names = append(names, name)
	}
	return names
}

// meaningful leaves out the results that have no name, which mean nothing before a return. On the
// header of a declared function it leaves out the others too, since they are not zeroed yet.
func meaningful(values []Value, file *files.File, line int, row *backend.Adapter) []Value {
	var unset []string
	if file != nil && line > 0 && line <= file.Lines() && text.Indent(file.Line(line)) == "" {
		unset = resultNames(headerAt(file, line, row), row)
	}
	return slices.DeleteFunc(slices.Clone(values), func(v Value) bool {
		return row.Trace.Unnamed.Matches(v.Name) || slices.Contains(unset, v.Name)
	})
}

// loopAround gives the first line of the innermost loop that holds a line, or 0. It goes by
// indentation, which formatters keep true.
func (at site) loopAround(line int, loop backend.Pattern) int {
	depth := len(text.Indent(at.file.Line(line))) + 1
	for ; line >= at.first; line-- {
		source := at.file.Line(line)
		if indent := len(text.Indent(source)); indent < depth && !at.isBlank(line) {
			if loop.Matches(source) {
				return line
			}
			depth = indent
		}
	}
	return 0
}
