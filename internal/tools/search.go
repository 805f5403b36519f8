package tools

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var searchTool = dispatch.New(dispatch.Spec{
	Name: "search", Group: "code", Effect: caller.Read,
	Doc: "Search the workspace for text, a regex, symbols or file names, minding ignore files.",
}, search)

type searchKind string

func (searchKind) Enum() []string { return []string{"text", "regex", "symbol", "file"} }

type searchArgs struct {
	Query      string     `json:"query" required:"true"`
	Kind       searchKind `json:"kind" default:"text"`
	Path       string     `json:"path"`
	Glob       string     `json:"glob"`
	Context    int        `json:"context" max:"20" doc:"Lines around each hit"`
	IgnoreCase bool       `json:"ignore_case"`
}

type searchResult struct {
	Kind     searchKind   `json:"kind"`
	Total    int          `json:"total"`
	Searched int          `json:"searched"`        // files
	Files    int          `json:"files,omitempty"` // that hold a match
	Hits     []files.Hit  `json:"hits,omitzero"`
	Symbols  []code.Entry `json:"symbols,omitzero"`
	Paths    []string     `json:"paths,omitzero"`
	Partial  string       `json:"partial,omitempty"`

	looksLikeRegex bool
}

func search(ctx context.Context, ws *workspace.Workspace, a searchArgs) (searchResult, error) {
	result := searchResult{Kind: a.Kind}
	scope, err := ws.Roots.Read(ctx, a.Path)
	if err != nil {
		return result, err
	}
	info, err := os.Stat(scope.Abs)
	if err != nil {
		return result, ws.Code.Missing(scope)
	}
	paths := []string{scope.Abs}
	if info.IsDir() {
		paths = ws.Files.Under(scope.Abs)
	}
	if a.Glob != "" {
		if paths, err = files.Glob(ws.Roots, scope.Abs, paths, a.Glob); err != nil {
			return result, err
		}
		if len(paths) == 0 {
			return result, fmt.Errorf("the glob %s matches no file. Write several kinds as *.{go,py}, and give a folder as path", a.Glob)
		}
	}
	result.Searched = len(paths)

	switch a.Kind {
	case "symbol":
		listing, err := ws.Code.Search(ctx, strings.TrimSpace(a.Query), paths)
		result.Symbols, result.Total, result.Partial = listing.Entries, len(listing.Entries), listing.Partial
		return result, err
	case "file":
		result.Paths, err = files.Named(ws.Roots, scope.Abs, paths, a.Query)
		result.Total = len(result.Paths)
		return result, err
	}
	expression := a.Query
	if a.Kind == "text" {
		expression = regexp.QuoteMeta(strings.ReplaceAll(a.Query, "\r\n", "\n"))
		result.looksLikeRegex = slices.ContainsFunc([]string{"|", ".*", ".+", `\`, "^", "$"}, func(s string) bool { return strings.Contains(a.Query, s) })
	}
	if _, err := regexp.Compile(expression); err != nil {
		return result, fmt.Errorf("the query is not a valid regular expression (RE2): %w", err)
	}
	flags := "(?m)"
	if a.IgnoreCase {
		flags = "(?mi)"
	}
	hits := files.Grep(ctx, ws.Roots, paths, regexp.MustCompile(flags+expression), a.Context)
	result.Hits, result.Total, result.Files, result.Partial = hits.List, hits.Lines, hits.Files, hits.Partial
	return result, nil
}

const narrower = "narrow path or glob, or raise budget"

func (r searchResult) Word(w *dispatch.Answer) {
	switch {
	case r.Total == 0:
		w.Line("No matches in %s%s", text.Count(r.Searched, "file"), partial(r.Partial))
		if r.looksLikeRegex {
			w.Line("The query was taken as plain text; kind=regex takes a pattern.")
		}
	case r.Kind == "file":
		w.Line("%s.", text.Count(r.Total, "file"))
		w.List(r.Total, "file", narrower, func(i int) string { return r.Paths[i] })
	case r.Kind == "symbol":
		w.Line("%s%s", text.Count(r.Total, "symbol"), partial(r.Partial))
		w.List(r.Total, "symbol", narrower, func(i int) string {
			e := r.Symbols[i]
			return fmt.Sprintf("%s  %s:%d  %s", e.Name, e.Path, e.Line, e.Signature)
		})
	default:
		w.Line("%s in %s%s", text.Count(r.Total, "matching line"), text.Count(r.Files, "file"), partial(r.Partial))
		if left := r.Total - w.Fit(len(r.Hits), r.hitLines); left > 0 {
			w.Line("[%s: %s]", text.Count(left, "more line"), narrower)
		}
	}
}

// hitLines words one hit with those of its neighbouring lines that no other hit shows.
func (r searchResult) hitLines(i int) string {
	hit, mark := r.Hits[i], ""
	var lines []string
	shownTo, next := 0, hit.Line+len(hit.After)+1
	if i == 0 || r.Hits[i-1].Path != hit.Path {
		lines = append(lines, hit.Path)
	} else {
		shownTo = r.Hits[i-1].Line + len(r.Hits[i-1].After)
	}
	if i+1 < len(r.Hits) && r.Hits[i+1].Path == hit.Path {
		next = r.Hits[i+1].Line
	}
	if len(hit.Before)+len(hit.After) > 0 {
		mark = ">"
	}
	for j, source := range slices.Concat(hit.Before, []string{hit.Source}, hit.After) {
		if n := hit.Line - len(hit.Before) + j; n == hit.Line {
			lines = append(lines, fmt.Sprintf(" %d%s %s", n, mark, source))
		} else if n < hit.Line && n > shownTo || n > hit.Line && n < next {
			lines = append(lines, strings.TrimRight(fmt.Sprintf(" %d %s", n, source), " "))
		}
	}
	return strings.Join(lines, "\n")
}
