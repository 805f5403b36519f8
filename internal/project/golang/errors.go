package golang

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

var errorLine = text.NewPattern(`^(?:vet: )?(\S.*?\.(?:go|mod|work|s|c|h|cc|cpp)):(\d+)(?::(\d+))?: (.*)$`)

// parseErrors finds the errors in what the go command printed when run in dir.
func parseErrors(ctx context.Context, reader *files.Reader, dir, output string) []problems.Problem {
	var found []problems.Problem
	open := false // whether an indented line continues the last error
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		if open && strings.HasPrefix(line, "\t") {
			found[len(found)-1].Message += "\n" + strings.TrimSpace(line)
			continue
		}
		m := errorLine().FindStringSubmatch(line)
		// A C compiler under cgo also prints warnings and notes.
		if open = m != nil && !strings.HasPrefix(m[4], "warning: ") && !strings.HasPrefix(m[4], "note: "); !open {
			continue
		}
		path := m[1]
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if open = project.IsFile(path); open {
			number, _ := strconv.Atoi(m[2])
			column, _ := strconv.Atoi(m[3])
			found = append(found, problems.Problem{
				Place: placeAt(ctx, reader, path, number, column), Severity: problems.Error, Message: m[4], Origin: "go",
			})
		}
	}
	return problems.Sorted(found)
}

// placeAt describes a position whose column counts bytes, as the compiler's does.
func placeAt(ctx context.Context, reader *files.Reader, path string, line, column int) text.Place {
	if file, err := reader.Open(ctx, path); err == nil && column > 0 {
		if line == 1 && file.HasUTF8BOM() {
			column -= len("\ufeff")
		}
		source := file.Line(line)
		column = utf8.RuneCountInString(source[:min(max(column-1, 0), len(source))]) + 1
	}
	return reader.Place(ctx, path, text.Pos{Line: line, Col: column})
}
