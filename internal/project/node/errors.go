package node

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/project"
)

// errorForm is one way to print an error. first is the number of a line's first column.
type errorForm struct {
	*regexp.Regexp
	origin string
	first  int
}

var errorForms = sync.OnceValue(func() []errorForm {
	const path, place = `(?P<path>\S.*?\.\w+)`, `:(?P<line>\d+):(?P<column>\d+)`
	form := func(pattern, origin string, first int) errorForm {
		return errorForm{regexp.MustCompile(`(?m)` + pattern), origin, first}
	}
	return []errorForm{
		form(`^`+path+`\((?P<line>\d+),(?P<column>\d+)\): error (?P<message>TS\d+: .*(?:\n +\S.*)*)`, "tsc", 1),
		form(`^`+path+place+` - error (?P<message>TS\d+: .*(?:\n +\S.*)*)`, "tsc", 1),
		form(`\[ERROR\] (?P<message>.*)\n\n +`+path+place+`:$`, "esbuild", 0),
		form(`^`+path+place+`: ERROR: (?P<message>.*)`, "esbuild", 0),
	}
})

// parseErrors finds the errors in the output of a build that ran in dir.
func parseErrors(ctx context.Context, reader *files.Reader, dir, output string) []problems.Problem {
	output = strings.ReplaceAll(ansi.Strip(output), "\r\n", "\n")
	var found []problems.Problem
	for _, form := range errorForms() {
		for _, m := range form.FindAllStringSubmatch(output, -1) {
			part := func(name string) string { return m[form.SubexpIndex(name)] }
			path := project.From(dir, part("path"))
			if !project.IsFile(path) {
				continue
			}
			line, _ := strconv.Atoi(part("line"))
			column, _ := strconv.Atoi(part("column"))
			found = append(found, problems.Problem{
				Place: project.PlaceAfter(ctx, reader, path, line, column-form.first), Severity: problems.Error, Message: part("message"), Origin: form.origin,
			})
		}
	}
	for i, p := range found {
		if _, words, ok := strings.Cut(p.Message, ": "); ok && p.Origin == "tsc" { // as the language server words it
			found[i].Message = words
		}
	}
	return problems.Sorted(found)
}
