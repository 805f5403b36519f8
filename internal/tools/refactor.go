package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var refactorTool = dispatch.New(dispatch.Spec{
	Name: "refactor", Group: "code", Effect: caller.Write,
	Doc: "Rename a symbol everywhere, apply a quick fix, format, or organise imports.",
}, refactor)

type refactorAction string

func (refactorAction) Enum() []string { return []string{"rename", "fix", "format", "imports"} }

type refactorArgs struct {
	Target  text.Target    `json:"target" required:"true"`
	Action  refactorAction `json:"action" required:"true"`
	NewName string         `json:"new_name"`
	Fix     string         `json:"fix" doc:"Number or title; omit to list"`
	Preview bool           `json:"preview"`
}

type refactorResult struct {
	editResult
	Title string `json:"title,omitempty"` // the symbol that was renamed, or the fix that was made
	// After a rename, where the old name still stands: in code that may mean the symbol, and elsewhere.
	Missed     []text.Place `json:"missed,omitempty"`
	Mentions   []text.Place `json:"mentions,omitempty"`
	Incomplete string       `json:"incomplete,omitempty"` // why the change may not be whole
	Fixes      []code.Fix   `json:"fixes,omitzero"`       // to choose from

	args refactorArgs
}

func refactor(ctx context.Context, ws *workspace.Workspace, a refactorArgs) (r refactorResult, err error) {
	a.NewName, a.Fix = strings.TrimSpace(a.NewName), strings.TrimSpace(a.Fix)
	switch r.args = a; {
	case a.Action == "rename" && a.NewName == "":
		return r, errors.New("give new_name")
	case a.Action != "rename" && a.NewName != "" || a.Action != "fix" && a.Fix != "":
		return r, errors.New("new_name goes only with action=rename, and fix only with action=fix")
	case a.Action == "fix" && a.Fix == "":
		r.Fixes, err = ws.Code.Fixes(ctx, a.Target)
		return r, err
	}
	made, outcome, err := ws.Edits.Refactor(ctx, a.Preview, func(ctx context.Context) (code.Refactoring, error) {
		switch a.Action {
		case "rename":
			return ws.Code.Rename(ctx, a.Target, a.NewName)
		case "fix":
			return ws.Code.Fix(ctx, a.Target, a.Fix)
		case "format":
			return ws.Code.Format(ctx, a.Target)
		}
		return ws.Code.OrganizeImports(ctx, a.Target)
	})
	r.Outcome, r.verb = outcome, "Applied"
	r.Title, r.Missed, r.Mentions, r.Incomplete = made.Title, made.Missed, made.Mentions, made.Partial
	return r, err
}

func (r refactorResult) Word(w *dispatch.Answer) {
	switch {
	case r.Fixes != nil:
		r.wordFixes(w)
		return
	case r.ID == "":
		w.Line("Nothing changed: the language server has no edit to make in %s.", r.args.Target)
		return
	case r.args.Action == "rename" && r.Preview:
		r.verb = fmt.Sprintf("Renaming %s to %s is", r.Title, r.args.NewName)
	case r.args.Action == "rename":
		r.verb = fmt.Sprintf("Renamed %s to %s as", r.Title, r.args.NewName)
	case r.Preview:
		r.verb = fmt.Sprintf("%q is", r.Title)
	default:
		r.verb = fmt.Sprintf("Applied %q as", r.Title)
	}
	w.Within(w.Room()-min((len(r.Missed)+len(r.Mentions))*150+len(r.Incomplete), w.Room()/2), func() { r.word(w) })
	if r.Incomplete != "" {
		w.Line("It may be incomplete: %s.", r.Incomplete)
	}
	const more = "search finds them"
	if len(r.Missed) > 0 {
		w.Line("Not renamed, though they may mean it:")
		w.Within(w.Room()/min(len(r.Mentions)+1, 2), func() { w.Places(sortedPlaces(r.Missed), "use", more) })
	}
	if len(r.Mentions) > 0 {
		const listed = 1500 // bytes: a common word has many mentions that mean something else
		w.Line("The old name is left in %s of comments, strings and docs:", text.Count(len(sortedPlaces(r.Mentions)), "line"))
		w.Within(min(w.Room(), listed), func() { w.Places(sortedPlaces(r.Mentions), "line", more) })
	}
}

// sortedPlaces keeps one place for each line.
func sortedPlaces(places []text.Place) []text.Place {
	return slices.CompactFunc(slices.SortedFunc(slices.Values(places), text.ComparePlaces), func(a, b text.Place) bool {
		return a.Path == b.Path && a.Line == b.Line
	})
}

func (r refactorResult) wordFixes(w *dispatch.Answer) {
	if len(r.Fixes) == 0 {
		w.Line("The language server has no fix to offer at %s.", r.args.Target)
		return
	}
	w.Line("Nothing changed. Repeat with one of these numbers as fix:")
	w.List(len(r.Fixes), "choice", "narrow the target to a line", func(i int) string {
		f, line := r.Fixes[i], ""
		if i == 0 || r.Fixes[i-1].Problem.Place != f.Problem.Place {
			line = fmt.Sprintf("%s %s\n", f.Problem.Place, text.Clip(dispatch.OneLine(f.Problem.Message), 160))
		}
		if line += fmt.Sprintf(" %d %s", i+1, f.Title); f.Preferred {
			line += " (preferred)"
		}
		return line
	})
}
