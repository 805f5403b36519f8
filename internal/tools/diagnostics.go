package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var diagnosticsTool = dispatch.New(dispatch.Spec{
	Name: "diagnostics", Group: "code", Effect: caller.Read,
	Doc: "List the current errors of the workspace, a folder or a file, without building.",
}, diagnostics)

type diagnosticsArgs struct {
	Path     text.Target       `json:"path"`
	Severity problems.Severity `json:"severity" default:"warning" doc:"Lowest to show"`
}

type diagnosticsResult struct {
	Problems  []problems.Problem `json:"problems"`
	Checked   int                `json:"checked"` // files
	Partial   string             `json:"partial,omitempty"`
	Lines     string             `json:"lines,omitempty"`     // if only these were asked about
	Elsewhere int                `json:"elsewhere,omitempty"` // errors in the rest of their file
	bindingErrors
}

func diagnostics(ctx context.Context, ws *workspace.Workspace, a diagnosticsArgs) (diagnosticsResult, error) {
	report, err := ws.Code.DiagnoseTarget(ctx, a.Path, ws.Built.Current())
	bound := bindingErrorsOf(ctx, ws, a.Path)
	if err != nil && len(bound.Bindings) > 0 { // those need no language server
		report.Partial, err = err.Error(), nil
	}
	return diagnosticsResult{problems.AtLeast(report.Problems, a.Severity), report.Checked, report.Partial, report.Lines, report.Elsewhere, bound}, err
}

func (r diagnosticsResult) Word(w *dispatch.Answer) {
	r.wordBindings(w)
	var counts []string
	for _, severity := range problems.Severities {
		n := len(slices.DeleteFunc(slices.Clone(r.Problems), func(p problems.Problem) bool { return p.Severity != severity }))
		if n > 0 {
			counts = append(counts, text.Count(n, string(severity)))
		}
	}
	checked := text.Count(r.Checked, "file")
	if r.Lines != "" {
		checked = fmt.Sprintf("%s (%s elsewhere in the file)", r.Lines, text.Count(r.Elsewhere, "error"))
	}
	switch {
	case len(counts) > 0:
		w.Line("%s; %s checked%s", strings.Join(counts, ", "), checked, partial(r.Partial))
	case r.Checked == 0 && r.Partial != "":
		w.Line("Unknown: %s.", r.Partial)
	case r.Partial != "":
		w.Line("Partial: %s checked and clean; %s.", checked, r.Partial)
	default:
		w.Line("No errors in %s.", checked)
	}
	w.Problems(r.Problems, "narrow path, or raise budget")
}
