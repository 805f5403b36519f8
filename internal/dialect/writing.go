package dialect

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/vise-ide/vise/internal/edit"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

// load reads an admitted file. A path here is only ever a path: never a glob, a line or a symbol.
func load(path roots.Path, err error) (*files.File, error) {
	if err != nil {
		return nil, err
	}
	return files.Load(path)
}

// storing plans that a file has some content, and says whether the file is new.
func storing(ctx context.Context, ws *workspace.Workspace, name, content string) (_ edit.Rewrite, path roots.Path, created bool, err error) {
	if path, err = ws.Roots.Write(ctx, name); err != nil {
		return edit.Rewrite{}, path, false, err
	}
	if _, err := os.Stat(path.Abs); os.IsNotExist(err) {
		return edit.Create(path.Abs, []byte(content)), path, true, nil
	}
	f, err := files.Load(path)
	if err != nil {
		return edit.Rewrite{}, path, false, err
	}
	return edit.Replace(f, content), path, false, nil
}

// swapping plans that the one occurrence of a text gives way to another. Only line endings may differ.
func swapping(ctx context.Context, ws *workspace.Workspace, name, old, fresh string) (edit.Rewrite, roots.Path, error) {
	f, err := load(ws.Roots.Write(ctx, name))
	if err != nil {
		return edit.Rewrite{}, roots.Path{}, err
	}
	withLF := strings.ReplaceAll(old, "\r\n", "\n")
	for _, spelling := range []string{old, withLF, strings.ReplaceAll(withLF, "\n", "\r\n")} {
		at := strings.Index(f.Text, spelling)
		if at >= 0 && at != strings.LastIndex(f.Text, spelling) {
			return edit.Rewrite{}, f.Path, fmt.Errorf("oldText occurs more than once in %s, first on line %d. Give more of the text around it", f.Shown, f.LineAt(at))
		} else if at >= 0 {
			return edit.Patch(f, edit.Splice{Start: at, End: at + len(spelling), Text: fresh}), f.Path, nil
		}
	}
	return edit.Rewrite{}, f.Path, fmt.Errorf("oldText is not in %s. It must match exactly, white space included", f.Shown)
}

// effects words what an edit has broken, and what a person has made of it.
func effects(o edit.Outcome) string {
	const most = 5
	var words string
	if caused := problems.AtLeast(o.Caused, problems.Error); len(caused) > 0 {
		lines := each(caused[:min(len(caused), most)], func(p problems.Problem) string { return p.String() + ": " + p.Message })
		words = fmt.Sprintf(" It causes %s:\n%s", text.Count(len(caused), "error"), strings.Join(lines, "\n"))
	}
	if o.Amended != "" {
		words += "\nA person has changed it in review:\n" + o.Amended
	}
	return words
}
