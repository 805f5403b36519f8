package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.lsp.dev/uri"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/text"
)

// arguments has those of every tool.
type arguments struct {
	OldPath   string `json:"old_file_path"`
	NewPath   string `json:"new_file_path"`
	Contents  string `json:"new_file_contents"`
	Tab       string `json:"tab_name"`
	URI       string `json:"uri"`
	Path      string `json:"filePath"`
	StartText string `json:"startText"`
	Frontmost *bool  `json:"makeFrontmost"`
}

// ideTool is a tool that Claude Code expects of an IDE. It answers with the texts of its content.
type ideTool struct {
	name, doc, strings string // the last names its arguments
	run                func(*connection, context.Context, arguments) ([]string, error)
}

var ideTools = []ideTool{
	{"openDiff", "Show a change to a person, and wait for their decision.", "old_file_path new_file_path new_file_contents tab_name", (*connection).openDiff},
	{"close_tab", "Withdraw a diff.", "tab_name", (*connection).closeTab},
	{"closeAllDiffTabs", "Withdraw every diff.", "", (*connection).closeAll},
	{"getDiagnostics", "List the errors and warnings of a file, or of the workspace.", "uri", (*connection).diagnostics},
	{"openFile", "Show a file in the panel.", "filePath startText", (*connection).openFile},
	{"getCurrentSelection", "Give what a person has selected in their editor.", "", (*connection).currentSelection},
	{"getLatestSelection", "Give what a person has selected in their editor.", "", (*connection).currentSelection},
	{"getOpenEditors", "List the files that a person has before them.", "", (*connection).openEditors},
	{"getWorkspaceFolders", "Give the workspace.", "", (*connection).folders},
	{"checkDocumentDirty", "Say whether the editor has unsaved changes to a file.", "filePath", (*connection).checkDirty},
	{"saveDocument", "Say whether a file is saved.", "filePath", (*connection).save},
}

func declarations() (list []object) {
	for _, tool := range ideTools {
		properties := object{}
		for argument := range strings.FieldsSeq(tool.strings) {
			properties[argument] = object{"type": "string"}
		}
		list = append(list, object{"name": tool.name, "description": tool.doc, "inputSchema": object{"type": "object", "properties": properties}})
	}
	return list
}

func asJSON(value any) ([]string, error) {
	raw, err := json.Marshal(value)
	return []string{string(raw)}, err
}

func failure(message string) ([]string, error) {
	return asJSON(object{"success": false, "message": message})
}

// diff is an openDiff that has no answer yet.
type diff struct {
	request, tab string
	withdraw     func()
}

// track lets later messages withdraw a request, if it is an openDiff.
func (c *connection) track(ctx context.Context, req request) (_ context.Context, done func()) {
	if req.Params.Name != "openDiff" {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	d := &diff{string(req.ID), req.Params.Arguments.Tab, cancel}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.diffs = append(c.diffs, d)
	return ctx, func() { c.closeDiffs(func(other *diff) bool { return other == d }) }
}

func (c *connection) closeDiffs(fits func(*diff) bool) (count int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.diffs = slices.DeleteFunc(c.diffs, func(d *diff) bool {
		if fits(d) {
			d.withdraw()
			count++
		}
		return fits(d)
	})
	return count
}

// openDiff writes nothing: despite the word FILE_SAVED, that is the client's part.
func (c *connection) openDiff(ctx context.Context, a arguments) ([]string, error) {
	path := cmp.Or(a.NewPath, a.OldPath)
	if _, err := c.Workspace.Roots.Own(ctx, path); err != nil || path == "" {
		return nil, cmp.Or(err, errors.New("give new_file_path"))
	}
	if accepted, _ := c.propose(ctx, "Edit", path, func(string) (string, error) { return a.Contents, nil }); accepted != nil { // the answer has no place for why not
		return []string{"FILE_SAVED", accepted.Written}, nil
	}
	return []string{"DIFF_REJECTED", a.Tab}, nil
}

func (c *connection) closeTab(_ context.Context, a arguments) ([]string, error) {
	c.closeDiffs(func(d *diff) bool { return d.tab == a.Tab })
	return []string{"TAB_CLOSED"}, nil
}

func (c *connection) closeAll(context.Context, arguments) ([]string, error) {
	return []string{"CLOSED_" + strconv.Itoa(c.closeDiffs(func(*diff) bool { return true })) + "_DIFF_TABS"}, nil
}

func (c *connection) open(ctx context.Context, path string) (*files.File, error) {
	return files.NewReader(c.Workspace.Roots).Open(ctx, path)
}

// position counts from 0, and in UTF-16 units where the file can be read.
func position(file *files.File, at text.Pos) object {
	character := max(at.Col-1, 0)
	if file != nil && at.Line > 0 && at.Line <= file.Lines() {
		character = file.UnitsBefore(at)
	}
	return object{"line": max(at.Line-1, 0), "character": character}
}

func (c *connection) diagnostics(ctx context.Context, a arguments) ([]string, error) {
	const wait = 10 // seconds: Claude Code asks around each edit
	args, byFile := object{"severity": "warning", "wait": wait, "budget": limits.MaxBudget}, []object{}
	if a.URI != "" {
		parsed, err := uri.Parse(a.URI)
		if err != nil {
			return nil, err
		}
		args["path"], byFile = parsed.FsPath(), []object{{"uri": a.URI, "diagnostics": []object{}}}
	}
	raw, _ := json.Marshal(args)
	response := c.Look(ctx, dispatch.Request{Tool: "diagnostics", Args: raw, Caller: caller.From(ctx), JSON: true})
	var found struct {
		Problems       []problems.Problem
		Checked        int
		Error, Partial string
	}
	if err := json.Unmarshal([]byte(response.Text), &found); err != nil || response.IsError || len(found.Problems) == 0 && found.Partial != "" {
		return nil, cmp.Or(err, errors.New(cmp.Or(found.Error, "the errors are unknown: "+found.Partial)))
	}
	reader, index := files.NewReader(c.Workspace.Roots), map[string]int{}
	for _, p := range found.Problems {
		if _, ok := index[p.Path]; !ok && a.URI == "" {
			index[p.Path], byFile = len(byFile), append(byFile, object{"uri": uri.File(c.abs(p.Path)), "diagnostics": []object{}})
		}
		file, _ := reader.Open(ctx, p.Path) // the column can do without it
		at, entry := position(file, p.Pos), byFile[index[p.Path]]
		entry["diagnostics"] = append(entry["diagnostics"].([]object), object{
			"message": p.Message, "severity": text.Capital(string(p.Severity)), "source": p.Origin, "range": object{"start": at, "end": at},
		})
	}
	return asJSON(byFile)
}

func (c *connection) abs(shown string) string {
	if filepath.IsAbs(shown) {
		return shown
	}
	return filepath.Join(c.Workspace.Root, shown)
}

func (c *connection) languageOf(path string) string {
	if language := c.Workspace.Backends.Table().LanguageOf(path); language != nil {
		return language.ID(path)
	}
	return "plaintext"
}

func (c *connection) openFile(ctx context.Context, a arguments) ([]string, error) {
	file, err := c.open(ctx, a.Path)
	if err != nil {
		return nil, err
	}
	if a.Frontmost != nil && !*a.Frontmost {
		return asJSON(object{"success": true, "filePath": file.Abs, "languageId": c.languageOf(file.Abs), "lineCount": file.Lines()})
	}
	c.Host.mu.Lock()
	c.opened = text.Place{Path: file.Shown, Pos: text.Pos{Line: file.LineAt(max(strings.Index(file.Text, a.StartText), 0))}}
	c.Host.mu.Unlock()
	c.Workspace.Events.Publish(event.Opened)
	return []string{"Opened file: " + file.Abs}, nil
}

func (c *connection) selection(ctx context.Context) object {
	s := c.Workspace.Selection(ctx)
	if s == nil {
		return nil
	}
	file, err := c.open(ctx, s.Path)
	if err != nil {
		return nil
	}
	selected := ""
	if start, end := file.Offset(s.Start), file.Offset(s.End); start < end && !s.Dirty { // or the disk has other text there
		selected = file.Text[start:end]
	}
	return object{
		"success": true, "text": selected, "filePath": file.Abs, "fileUrl": uri.File(file.Abs),
		"selection": object{"start": position(file, s.Start), "end": position(file, s.End), "isEmpty": s.Start == s.End},
	}
}

func (c *connection) currentSelection(ctx context.Context, _ arguments) ([]string, error) {
	if selection := c.selection(ctx); selection != nil {
		return asJSON(selection)
	}
	return failure("No editor has reported a selection.")
}

func (c *connection) openEditors(ctx context.Context, _ arguments) ([]string, error) {
	tabs := []object{}
	add := func(shown string, dirty bool) {
		tabs = append(tabs, object{"uri": uri.File(c.abs(shown)), "isActive": len(tabs) == 0, "label": filepath.Base(shown), "languageId": c.languageOf(shown), "isDirty": dirty})
	}
	s := c.Workspace.Selection(ctx)
	if s != nil {
		add(s.Path, s.Dirty)
	}
	if opened := c.Opened().Path; opened != "" && (s == nil || s.Path != opened) {
		add(opened, false)
	}
	return asJSON(object{"tabs": tabs})
}

func (c *connection) folders(context.Context, arguments) ([]string, error) {
	root := c.Workspace.Root
	return asJSON(object{"success": true, "rootPath": root, "folders": []object{{"name": filepath.Base(root), "uri": uri.File(root), "path": root}}})
}

// isDirty knows only of the file that is active in an editor.
func (c *connection) isDirty(ctx context.Context, file *files.File) bool {
	s := c.Workspace.Selection(ctx)
	return s != nil && s.Path == file.Shown && s.Dirty
}

func (c *connection) checkDirty(ctx context.Context, a arguments) ([]string, error) {
	file, err := c.open(ctx, a.Path)
	if err != nil {
		return failure(err.Error())
	}
	return asJSON(object{"success": true, "filePath": file.Abs, "isDirty": c.isDirty(ctx, file), "isUntitled": false})
}

func (c *connection) save(ctx context.Context, a arguments) ([]string, error) {
	file, err := c.open(ctx, a.Path)
	if err != nil {
		return failure(err.Error())
	} else if c.isDirty(ctx, file) {
		return failure("It has unsaved changes in the editor, which only a person can save.")
	}
	return asJSON(object{"success": true, "filePath": file.Abs, "saved": true, "message": "It has no unsaved changes."})
}
