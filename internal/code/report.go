package code

import (
	"context"
	"slices"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/lsp"
)

// problemsOf gives the problems of one file, in whichever way the server reports them. Known is false
// if it has not looked at the file.
func (t *turn) problemsOf(ctx context.Context, f *files.File, docs lsp.Docs) (_ []lsp.Diagnostic, known bool, err error) {
	if t.row.Diagnostics == backend.OfProject {
		all, err := t.client.Check(ctx, t.row.Check, f.Abs, docs)
		return slices.DeleteFunc(all, func(d lsp.Diagnostic) bool { return d.Path != f.Abs }), true, err
	}
	return t.client.Pull(ctx, f.Abs, docs)
}
