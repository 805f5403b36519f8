package dialect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/edit"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/workspace"
)

func vscDialect() Dialect {
	return Dialect{
		Name:         VSC,
		Instructions: "These tools read and change source files, whole or one declaration at a time. Prefer read_symbol and edit_symbol to whole files.",
		tools: func() []*dispatch.Tool {
			return group("Files",
				declare("edit_symbol", caller.Write, "Replace a whole declaration, found by its name and kind. Its doc comment stays.", editSymbol),
				declare("read_symbol", caller.Read, "Give the source and range of a declaration, found by its name and kind.", readSymbol, whole),
				declare("read_file", caller.Read, "Give the text of a file.", readFile, whole),
				declare("write_file", caller.Write, "Create or overwrite a file, and make its folders.", writeFile),
				declare("search_replace_file", caller.Write, "Replace each occurrence of some text in a file, however its white space is laid out.", searchReplace),
			)
		},
	}
}

type fileArgs struct {
	FilePath string `json:"filePath" required:"true" doc:"Absolute, or from the working directory"`
}

// admit gives the file's absolute name. Here the caller's own list stands in place of the workspace,
// so this is stricter than the check that each service still makes.
func (a fileArgs) admit(ctx context.Context, ws *workspace.Workspace) (string, error) {
	c, name := caller.From(ctx), a.FilePath
	if !filepath.IsAbs(name) {
		name = cmp.Or(c.Dir, ws.Root) + string(filepath.Separator) + name // uncleaned, since ".." may follow a link
	}
	allowed := ws.Roots.Listed(ctx)
	if path, err := ws.Roots.Own(ctx, name); err == nil && slices.ContainsFunc(allowed, func(dir string) bool { return roots.Within(dir, path.Abs) }) {
		return name, nil
	} else if _, broken := roots.Resolve(name); broken != nil {
		return "", broken
	}
	return "", fmt.Errorf("Access denied: %s is outside the allowed directories (%s). A person can add one to ALLOWED_DIRECTORIES", a.FilePath, strings.Join(allowed, ", "))
}

func (a fileArgs) open(ctx context.Context, ws *workspace.Workspace, access func(context.Context, string) (roots.Path, error)) (*files.File, error) {
	name, err := a.admit(ctx, ws)
	if err != nil {
		return nil, err
	}
	return load(access(ctx, name))
}

func readFile(ctx context.Context, ws *workspace.Workspace, a fileArgs) (reply, error) {
	f, err := a.open(ctx, ws, ws.Roots.Own)
	if err != nil {
		return fail(err)
	}
	kind, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(f.Abs)), ";")
	if !strings.HasPrefix(kind, "text/") && !strings.HasSuffix(kind, "json") && !strings.HasSuffix(kind, "xml") {
		kind = "text/plain" // the system's table takes .ts for a video
	}
	return reply{Text: f.Text, MIME: kind}, nil
}

type contentArgs struct {
	NewContent *string `json:"newContent" required:"true"`
}

func writeFile(ctx context.Context, ws *workspace.Workspace, a struct {
	fileArgs
	contentArgs
}) (reply, error) {
	name, err := a.admit(ctx, ws)
	if err != nil {
		return fail(err)
	}
	rewrite, path, created, err := storing(ctx, ws, name, *a.NewContent)
	if err != nil {
		return fail(err)
	}
	outcome, err := ws.Edits.Commit(ctx, rewrite)
	if err != nil {
		return fail(err)
	}
	info, err := os.Stat(path.Abs)
	if err != nil {
		return fail(err)
	}
	action := "overwritten"
	if created {
		action = "created"
	}
	return edited(outcome, object{"filePath": path.Abs, "fileSize": info.Size(), "action": action})
}

// edited leaves out the errors that an edit has caused, since they may lie in files that the caller cannot read.
func edited(o edit.Outcome, fields object) (reply, error) {
	fields["success"] = true
	return data(with(fields, "amendedInReview", o.Amended))
}

func searchReplace(ctx context.Context, ws *workspace.Workspace, a struct {
	fileArgs
	OldContent string `json:"oldContent" required:"true" doc:"Literal; a run of white space matches any other"`
	contentArgs
}) (reply, error) {
	f, err := a.open(ctx, ws, ws.Roots.Write)
	if err != nil {
		return fail(err)
	}
	words := each(strings.Fields(a.OldContent), regexp.QuoteMeta)
	if len(words) == 0 {
		return fail(errors.New("oldContent has nothing but white space"))
	}
	pattern, err := regexp.Compile(strings.Join(words, `[\s\v\x{85}\p{Z}]+`))
	if err != nil {
		return failf("oldContent is too long to look for. write_file replaces a whole file")
	}
	found := pattern.FindAllStringIndex(f.Text, limits.Replacements+1)
	if len(found) == 0 {
		return failf("oldContent is not in %s, even with other white space", f.Abs)
	} else if len(found) > limits.Replacements || len(found)*len(*a.NewContent) > limits.FileSize {
		return failf("oldContent occurs too often in %s to be replaced by that", f.Abs)
	}
	outcome, err := ws.Edits.Commit(ctx, edit.Patch(f, each(found, func(at []int) edit.Splice {
		return edit.Splice{Start: at[0], End: at[1], Text: *a.NewContent}
	})...))
	if err != nil {
		return fail(err)
	}
	return edited(outcome, object{"filePath": f.Abs, "replacementCount": len(found)})
}
