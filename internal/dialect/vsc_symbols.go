package dialect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/edit"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

type symbolArgs struct {
	fileArgs
	Name string    `json:"name" required:"true" doc:"Exact; Type.Member picks among several"`
	Type code.Kind `json:"type" required:"true"`
}

// A declared is a symbol in its file. Some servers give only `x = 1` of `const x = 1;`, so whole has
// the rest of the statement too, if that declares nothing else.
type declared struct {
	*code.Symbol
	file  *files.File
	all   []*code.Symbol // of the file
	whole text.Range
}

var (
	keywordsAndType = text.NewPattern(`^\w[\w\s.,:?*&<>\[\]]*$`)
	statementEnd    = text.NewPattern(`^(\s*;)?\s*(//|/\*|#|$)`)
)

func declaredIn(f *files.File, symbol *code.Symbol, all []*code.Symbol) declared {
	d, r := declared{symbol, f, all, symbol.Range}, symbol.Range
	start, end := f.Offset(r.Start), f.Offset(r.End)
	before := strings.TrimLeft(f.Text[f.LineStart(r.Start.Line):start], " \t")
	after := statementEnd().FindStringSubmatch(f.Text[end:max(f.LineEnd(r.End.Line), end)])
	shared := slices.ContainsFunc(all, func(other *code.Symbol) bool {
		return other.NamePos.Line == r.Start.Line && !symbol.Includes(other)
	})
	if after != nil && !shared && (before == "" || keywordsAndType().MatchString(before)) {
		d.whole = text.Range{Start: f.Pos(start - len(before)), End: f.Pos(end + len(after[1]))}
	}
	return d
}

// replacedBy gives the range that new text stands for: without the keywords if it begins at the
// name, and without the semicolon if it has none.
func (d declared) replacedBy(content string) text.Range {
	r, content := d.whole, strings.TrimSpace(content)
	keywords := d.file.Text[d.file.Offset(r.Start):d.file.Offset(d.Range.Start)]
	if rest, named := strings.CutPrefix(content, d.Word()); named && text.IsWhole("", rest) && !strings.HasPrefix(content, keywords) {
		r.Start = d.Range.Start
	}
	if content != "" && !strings.HasSuffix(content, ";") {
		r.End = d.Range.End
	}
	return r
}

// find gives the first declaration of that name and kind, or else of a kind that another language has in its place.
func (a symbolArgs) find(ctx context.Context, ws *workspace.Workspace, access func(context.Context, string) (roots.Path, error)) (declared, error) {
	f, err := a.open(ctx, ws, access)
	if err != nil {
		return declared{}, err
	}
	outline, err := ws.Code.Outline(ctx, f)
	if err != nil {
		return declared{}, err
	}
	all := code.Flatten(outline)
	named := only(all, func(s *code.Symbol) bool { return s.Name == a.Name || strings.HasSuffix(s.Name, "."+a.Name) })
	for _, fits := range []func(code.Kind) bool{func(k code.Kind) bool { return k == a.Type }, a.Type.Akin} {
		if at := slices.IndexFunc(named, func(s *code.Symbol) bool { return fits(s.Kind) }); at >= 0 {
			return declaredIn(f, named[at], all), nil
		}
	}
	if len(named) == 0 {
		named = all
	}
	known := each(named, func(s *code.Symbol) string { return string(s.Kind) + " " + s.Name })
	return declared{}, fmt.Errorf("there is no %s %.100q in %s. It has: %s", a.Type, a.Name, f.Abs, cmp.Or(text.Some(known, 30), "no declaration"))
}

// wireRange gives a range as LSP does: from 0, and in UTF-16.
func wireRange(f *files.File, r text.Range) object {
	at := func(p text.Pos) object { return object{"line": p.Line - 1, "character": f.UnitsBefore(p)} }
	return object{"start": at(r.Start), "end": at(r.End)}
}

func readSymbol(ctx context.Context, ws *workspace.Workspace, a symbolArgs) (reply, error) {
	d, err := a.find(ctx, ws, ws.Roots.Own)
	if err != nil {
		return fail(err)
	}
	f := d.file
	return data(object{
		"success": true, "filePath": f.Abs, "symbolName": a.Name, "symbolType": a.Type,
		"symbolContent": f.Text[f.Offset(d.whole.Start):f.Offset(d.whole.End)], "range": wireRange(f, d.whole),
	})
}

func editSymbol(ctx context.Context, ws *workspace.Workspace, a struct {
	symbolArgs
	contentArgs
}) (reply, error) {
	d, err := a.find(ctx, ws, ws.Roots.Write)
	if err != nil {
		return fail(err)
	}
	if why := ws.Code.Overreach(d.file, d.Symbol, d.all); why != "" {
		return failf("%s cannot be replaced by its name: %s. search_replace_file changes its text", d.Name, why)
	}
	f, old := d.file, d.replacedBy(*a.NewContent)
	outcome, err := ws.Edits.Commit(ctx, edit.Patch(f, edit.Splice{Start: f.Offset(old.Start), End: f.Offset(old.End), Text: *a.NewContent}))
	if err != nil {
		return fail(err)
	}
	return edited(outcome, object{"changes": object{
		"changedFiles":   each(outcome.Files, func(c edit.FileChange) string { return absolute(ws, c.Path) }),
		"totalChanges":   len(outcome.Files),
		"symbolPosition": object{"uri": roots.URL(f.Abs), "range": wireRange(f, old)},
	}})
}
