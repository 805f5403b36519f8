package dialect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/edit"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

func editorTools() []*dispatch.Tool {
	return slices.Concat(group("Editor",
		tool("file_open", caller.Write, "Make a file the active document, which the panel shows and execute_command acts on.", fileOpen, quiet),
		tool("file_close", caller.Write, "Close a document, by default the active one.", fileClose, quiet),
		tool("file_read", caller.Read, "Give a file's text, or some of its lines.", fileRead, whole),
		tool("file_write", caller.Write, "Create or overwrite a file, and tell of the errors that this causes.", fileWrite),
		tool("file_edit", caller.Write, "Replace the one exact occurrence of a text, and tell of the errors that this causes.", fileEdit),
		tool("get_active_document", caller.Read, "Show the active document and its caret.", getActiveDocument),
		tool("find_in_files", caller.Read, "Find the lines that have a text or match a regular expression, minding ignore files.", findInFiles),
	), group("EditPreview",
		tool("edit_preview", caller.Write, "Stage a change without writing it. Give content, or oldText with newText.", editPreview),
		tool("edit_approve", caller.Write, "Write a staged change, unless its file has changed since.", editApprove),
		tool("edit_reject", caller.Write, "Discard a staged change.", editReject, quiet),
		tool("edit_list_pending", caller.Read, "List the latest staged changes and what became of them, newest first.", listPending),
	))
}

func activeDocument(ws *workspace.Workspace) (text.Place, error) {
	open := ws.Documents.All()
	if len(open) == 0 {
		return text.Place{}, errors.New("no document is open. file_open opens one")
	}
	return open[len(open)-1], nil
}

func show(ws *workspace.Workspace, at text.Place) {
	ws.Documents.Open(at)
	ws.Events.Publish(workspace.DocumentsChanged)
}

type openArgs struct {
	Path string `json:"path" required:"true"`
	Line int    `json:"line"`
}

func fileOpen(ctx context.Context, ws *workspace.Workspace, a openArgs) (reply, error) {
	return openAt(ctx, ws, a.Path, text.Pos{Line: a.Line})
}

func openAt(ctx context.Context, ws *workspace.Workspace, name string, at text.Pos) (reply, error) {
	f, err := load(ws.Roots.Read(ctx, name))
	if err != nil {
		return fail(err)
	}
	at.Line = min(at.Line, max(f.Lines(), 1))
	show(ws, text.Place{Path: f.Shown, Pos: at})
	return say("Opened %s.", text.Place{Path: f.Abs, Pos: at})
}

type closeArgs struct {
	Path string `json:"path"`
	saveArg
}

func fileClose(ctx context.Context, ws *workspace.Workspace, a closeArgs) (reply, error) {
	at, err := activeDocument(ws)
	if a.Path != "" {
		var path roots.Path
		path, err = ws.Roots.Read(ctx, a.Path)
		at.Path = path.Shown
	}
	if err != nil {
		return fail(err)
	} else if !ws.Documents.Close(at.Path) {
		return failf("%s is not open", at.Path)
	}
	ws.Events.Publish(workspace.DocumentsChanged)
	return say("Closed %s.", absolute(ws, at.Path))
}

func closeDocuments(_ context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	ws.Documents.CloseAll()
	ws.Events.Publish(workspace.DocumentsChanged)
	return say("Closed every document.")
}

func getActiveDocument(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	at, err := activeDocument(ws)
	if err != nil {
		return fail(err)
	}
	f, err := load(ws.Roots.Read(ctx, at.Path))
	if err != nil {
		return fail(err)
	}
	language := "Plain Text"
	if l := ws.Backends.Table().LanguageOf(f.Abs); l != nil && l.IsSource(f.Abs) {
		language = l.Title
	}
	_, foreign := ws.Roots.Own(ctx, f.Abs)
	info, err := os.Stat(f.Abs)
	if err != nil {
		return fail(err)
	}
	return data(object{
		"path": f.Abs, "name": filepath.Base(f.Abs), "language": language, "saved": true, "readOnly": foreign != nil || info.Mode()&0o200 == 0,
		"cursorLine": min(at.Line, max(f.Lines(), 1)), "cursorColumn": at.Col, "lineCount": f.Lines(),
	})
}

func fileRead(ctx context.Context, ws *workspace.Workspace, a struct {
	Path      string `json:"path" required:"true"`
	StartLine int    `json:"startLine" doc:"From 1"`
	EndLine   int    `json:"endLine" doc:"Included"`
}) (reply, error) {
	f, err := load(ws.Roots.Read(ctx, a.Path))
	if err != nil {
		return fail(err)
	}
	first, end, content := max(a.StartLine, 1), f.Lines(), f.Text
	if a.EndLine > 0 {
		end = min(end, a.EndLine)
	}
	switch {
	case first > max(f.Lines(), 1):
		return failf("%s has only %s, so there is no line %d", f.Shown, text.Count(f.Lines(), "line"), first)
	case a.EndLine > 0 && a.EndLine < first:
		return failf("endLine is before startLine")
	case a.StartLine+a.EndLine > 0 && end > 0:
		content = f.Text[f.LineStart(first):f.LineEnd(end)]
	}
	return data(object{"path": f.Abs, "totalLines": f.Lines(), "startLine": first, "endLine": end, "content": content})
}

func fileWrite(ctx context.Context, ws *workspace.Workspace, a struct {
	Path    string  `json:"path" required:"true"`
	Content *string `json:"content" required:"true"`
}) (reply, error) {
	rewrite, path, _, err := storing(ctx, ws, a.Path, *a.Content)
	if err != nil {
		return fail(err)
	}
	outcome, err := ws.Edits.Commit(ctx, rewrite)
	return reply{Text: "Wrote " + path.Abs + "." + effects(outcome)}, err
}

func fileEdit(ctx context.Context, ws *workspace.Workspace, a struct {
	Path    string  `json:"path" required:"true"`
	OldText string  `json:"oldText" required:"true"`
	NewText *string `json:"newText" required:"true"`
}) (reply, error) {
	rewrite, path, err := swapping(ctx, ws, a.Path, a.OldText, *a.NewText)
	if err != nil {
		return fail(err)
	}
	outcome, err := ws.Edits.Commit(ctx, rewrite)
	return reply{Text: "Edited " + path.Abs + "." + effects(outcome)}, err
}

func findInFiles(ctx context.Context, ws *workspace.Workspace, a struct {
	Query       string `json:"query" required:"true"`
	FilePattern string `json:"filePattern" default:"*.*" doc:"Names, such as *.cs;*.xaml"`
	MatchCase   bool   `json:"matchCase" default:"false"`
	UseRegex    bool   `json:"useRegex" default:"false" doc:"RE2"`
	MaxResults  int    `json:"maxResults" default:"100"`
}) (reply, error) {
	expression, flags := a.Query, "(?mi)"
	if !a.UseRegex {
		expression = regexp.QuoteMeta(expression)
	}
	if a.MatchCase {
		flags = "(?m)"
	}
	pattern, err := regexp.Compile(flags + expression)
	if err != nil {
		return failf("the query is not a valid regular expression (RE2): %w", err)
	}
	dir, err := ws.Roots.Own(ctx, ws.Projects.Solution(ctx))
	if err != nil {
		return fail(err)
	} else if project.IsFile(dir.Abs) {
		dir.Abs = filepath.Dir(dir.Abs)
	}
	names, built := strings.Split(strings.ToLower(a.FilePattern), ";"), []string{"bin", "obj", ".vs", "node_modules"}
	paths := only(ws.Files.Under(dir.Abs), func(path string) bool {
		folders := strings.Split(project.Slashed(dir.Abs, filepath.Dir(path)), "/")
		return !slices.ContainsFunc(folders, func(name string) bool { return slices.Contains(built, name) }) && slices.ContainsFunc(names, func(name string) bool {
			fits, _ := filepath.Match(strings.TrimSpace(name), strings.ToLower(filepath.Base(path))) // a bad pattern fits nothing
			return fits || strings.TrimSpace(name) == "*.*"
		})
	})
	hits := files.Grep(ctx, ws.Roots, paths, pattern, 0)
	results := each(hits.List[:min(len(hits.List), a.MaxResults)], func(h files.Hit) object {
		return object{"file": project.Slashed(dir.Abs, absolute(ws, h.Path)), "line": h.Line, "text": strings.TrimSpace(h.Source)}
	})
	return data(with(object{
		"query": a.Query, "filePattern": a.FilePattern, "filesSearched": len(paths), "matchCount": len(results),
		"truncated": hits.Lines > len(results), "results": results,
	}, "partial", hits.Partial))
}

// staged gives the fields that all answers about a preview have.
func staged(ws *workspace.Workspace, id, status string, changes []edit.FileChange) object {
	var path string
	var added, removed int
	for _, c := range slices.Backward(changes) {
		path, added, removed = absolute(ws, c.Path), added+c.Added, removed+c.Removed
	}
	return object{"pendingId": id, "filePath": path, "status": status, "diffSummary": fmt.Sprintf("+%d -%d lines", added, removed)}
}

func editPreview(ctx context.Context, ws *workspace.Workspace, a struct {
	Path    string  `json:"path" required:"true"`
	OldText string  `json:"oldText"`
	NewText string  `json:"newText"`
	Content *string `json:"content" doc:"The whole file"`
}) (_ reply, err error) {
	var rewrite edit.Rewrite
	mode := "full_replacement"
	switch {
	case a.OldText != "" && (a.Content == nil || *a.Content == ""):
		mode = "partial_replacement"
		rewrite, _, err = swapping(ctx, ws, a.Path, a.OldText, a.NewText)
	case a.Content != nil && a.OldText+a.NewText == "":
		rewrite, _, _, err = storing(ctx, ws, a.Path, *a.Content)
	default:
		err = errors.New("give either content, or oldText with newText")
	}
	if err != nil {
		return fail(err)
	}
	outcome, err := ws.Edits.Stage(ctx, rewrite)
	if err != nil {
		return fail(err)
	} else if outcome.ID == "" {
		return failf("that would leave %s as it is, so nothing was staged", a.Path)
	}
	fields := staged(ws, outcome.ID, "Pending", outcome.Files)
	fields["mode"], fields["diff"], fields["message"] = mode, outcome.Diff, "Nothing is written until edit_approve."+effects(outcome)
	return data(fields)
}

type pendingArg struct {
	PendingID string `json:"pendingId" required:"true"`
}

func editApprove(ctx context.Context, ws *workspace.Workspace, a pendingArg) (reply, error) {
	outcome, err := ws.Edits.ApplyPreview(ctx, a.PendingID)
	return reply{Data: with(staged(ws, a.PendingID, "Approved", outcome.Files), "message", "The change is written."+effects(outcome))}, err
}

func editReject(ctx context.Context, ws *workspace.Workspace, a pendingArg) (reply, error) {
	outcome, err := ws.Edits.Discard(ctx, a.PendingID, "")
	return reply{Data: with(staged(ws, a.PendingID, "Rejected", outcome.Files), "message", "The change is discarded.")}, err
}

func listPending(_ context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	statuses := map[string]string{"pending": "Pending", "applied": "Approved", "discarded": "Rejected", "stale": "Expired"}
	all, err := ws.Edits.AllPreviews()
	return reply{Data: object{"count": len(all), "pendingEdits": each(all, func(p edit.Staged) object {
		fields := staged(ws, p.ID, statuses[p.State], p.Files)
		fields["createdAt"], fields["ageSeconds"] = stamp(p.Made), int(time.Since(p.Made).Seconds())
		return fields
	})}}, err
}
