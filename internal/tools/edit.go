package tools

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/edit"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var editTool = dispatch.New(dispatch.Spec{
	Name: "edit", Group: "code", Effect: caller.Write,
	Doc: "Edit files, all or nothing; returns the errors caused or cured in any file. " +
		"With old, replaces that text in the target; without, new replaces the target or creates the file. " +
		"All items refer to the text before the call.",
}, applyEdits)

type editArgs struct {
	Edits   []editItem `json:"edits" required:"true" inline:"true"`
	Preview bool       `json:"preview" doc:"Only show the diff and errors"`
	Test    bool       `json:"test" doc:"Then run affected tests"`
}

type editItem struct {
	Target text.Target `json:"target" required:"true" doc:"path, path:10-20, symbol or glob"`
	Old    *string     `json:"old"`
	New    *string     `json:"new"`
	All    bool        `json:"all" doc:"Every match of old"`
	Regex  bool        `json:"regex" doc:"old is a regex; ${1} in new"`
	Mode   edit.Mode   `json:"mode" doc:"Insert, delete, or move a file to new"`
}

type editResult struct {
	edit.Outcome
	Tests *jobState `json:"tests,omitempty"`
	reloads

	verb  string
	items int
}

func applyEdits(ctx context.Context, ws *workspace.Workspace, a editArgs) (r editResult, err error) {
	ops := make([]edit.Op, len(a.Edits))
	for i, item := range a.Edits {
		ops[i] = edit.Op{Target: item.Target, New: item.New, All: item.All, Regex: item.Regex, Mode: item.Mode}
		if item.Old != nil {
			ops[i].Old, ops[i].Create = *item.Old, *item.Old == ""
		}
	}
	r = editResult{verb: "Applied", items: len(ops)}
	switch {
	case a.Preview && a.Test:
		err = errors.New("a preview is not on disk, so it cannot be tested. Give preview or test")
	case a.Preview:
		r.verb = "This is"
		r.Outcome, err = ws.Edits.Preview(ctx, ops)
	default:
		began := time.Now()
		if r.Outcome, err = ws.Edits.Apply(ctx, ops); err == nil && r.ID != "" {
			r.reloads = reloadsOf(ctx, ws, r.Outcome, began)
		}
	}
	if a.Test && err == nil && r.ID != "" {
		r.Tests = testAffected(ctx, ws, r.Outcome)
	}
	return r, err
}

func (r editResult) Word(w *dispatch.Answer) {
	if r.ID == "" {
		w.Line("Nothing changed: the new text is the same as the old.")
		return
	}
	if r.Tests == nil && r.Reloads == nil && r.LivePreview == nil {
		r.word(w)
		return
	}
	w.Within(w.Room()/2, func() { r.word(w) })
	if r.wordReloads(w); r.Tests != nil {
		wordAffected(w, r.Tests)
	}
}

// word gives the outcome, and for a preview its diff.
func (r editResult) word(w *dispatch.Answer) {
	if r.Amended != "" {
		w.Within(w.Room()/2, func() { r.wordErrors(w) })
		w.Line("A person changed it before accepting it:")
		w.Text(r.Amended, "read the file")
		return
	}
	if !r.Preview {
		r.wordErrors(w)
		return
	}
	w.Within(w.Room()/2, func() { r.wordErrors(w) })
	w.Line("Nothing was written. `changes action=apply id=%q` writes it.", r.ID)
	w.Text(r.Diff, "raise budget")
}

func (r editResult) wordErrors(w *dispatch.Answer) {
	what := fileChanges(r.Files, 6)
	if r.Replacements > r.items {
		what += "; " + text.Count(r.Replacements, "replacement")
	}
	if r.Match == edit.Loose {
		what += "; matched ignoring white space"
	}
	if r.Imports != "" && (len(r.Caused) > 0 || !r.Checked || r.Partial != "") {
		what += "; " + r.Imports
	}
	counts := fmt.Sprintf("%s, %d fixed", text.Count(len(r.Caused), "new error"), len(r.Cured))
	if r.Remaining > 0 {
		counts += fmt.Sprintf(", %d as before", r.Remaining)
	}
	switch {
	case !r.Checked && r.Partial == "":
		w.Line("%s %s (%s).", r.verb, r.ID, what)
	case !r.Checked:
		w.Line("%s %s (%s). Its errors are unknown: %s", r.verb, r.ID, what, r.Partial)
	default:
		w.Line("%s %s (%s): %s%s", r.verb, r.ID, what, counts, partial(r.Partial))
	}
	w.Within(w.Room()-min(len(r.Cured)*150, w.Room()/4), func() { w.Problems(r.Caused, "diagnostics lists them") })
	// Their places are from before the edit, so a few are enough to say which they were.
	const listed = 3
	for _, p := range r.Cured[:min(len(r.Cured), listed)] {
		w.Line("Fixed %s:%d %s", p.Path, p.Line, text.Clip(dispatch.OneLine(p.Message), 120))
	}
	if len(r.Cured) > listed {
		var rest []text.Place
		for _, p := range r.Cured[listed:] {
			rest = append(rest, p.Place)
		}
		w.Line("Also fixed: %s", text.Clip(dispatch.ByFile(rest), 400))
	}
}

// fileChanges words what an edit did: "fee.go +1 -1, old.go deleted".
func fileChanges(changes []edit.FileChange, most int) string {
	var words []string
	for _, c := range changes {
		word := c.Path
		if c.From != "" {
			word = c.From + " moved to " + c.Path
		} else if c.Action != "changed" {
			word += " " + c.Action
		}
		if c.Action == "changed" || c.From != "" && c.Added+c.Removed > 0 {
			word += fmt.Sprintf(" +%d -%d", c.Added, c.Removed)
		}
		words = append(words, word)
	}
	return text.Some(words, most)
}
