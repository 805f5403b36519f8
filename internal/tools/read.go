package tools

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var readTool = dispatch.New(dispatch.Spec{
	Name: "read", Group: "code", Effect: caller.Read, Budget: limits.ReadBudget, ListsBudget: true,
	Doc: "Read files, line ranges or symbols by name, or outline a file or folder.",
}, read)

type readArgs struct {
	Target  []text.Target `json:"target" required:"true" doc:"path, path:10-20, Symbol, Type.Method or path#Symbol"`
	Kind    code.Kind     `json:"kind"`
	Outline bool          `json:"outline" doc:"Only signatures"`
}

type readResult struct {
	Items []readItem `json:"items"`
}

// readItem is the text of one target, its outline, its folder's entries, or why it has none.
type readItem struct {
	Target    string       `json:"target"`
	Path      string       `json:"path,omitempty"`
	Symbol    string       `json:"symbol,omitempty"`
	Line      int          `json:"line,omitempty"`
	Col       int          `json:"col,omitempty"` // where the text begins, if within a long line
	EndLine   int          `json:"end_line,omitempty"`
	FileLines int          `json:"file_lines,omitempty"`
	Text      *string      `json:"text,omitempty"` // with LF between its lines
	Outline   []code.Entry `json:"outline,omitzero"`
	Entries   []string     `json:"entries,omitzero"` // a subfolder's name ends in "/"
	Partial   string       `json:"partial,omitempty"`
	Error     string       `json:"error,omitempty"`
}

func read(ctx context.Context, ws *workspace.Workspace, a readArgs) (readResult, error) {
	var result readResult
	var failures []error
	size := 0
	for _, target := range a.Target {
		target.Kind = string(a.Kind)
		items, err := readTarget(ctx, ws, target, a.Outline)
		if err != nil {
			items, failures = []readItem{{Error: dispatch.Sentence(err)}}, append(failures, err)
		}
		for _, item := range items {
			if item.Text != nil {
				size += len(*item.Text)
			}
			item.Target = target.Raw
			result.Items = append(result.Items, item)
		}
		if size > limits.ChangeSize {
			return result, errors.New("these files are too large to read in one call")
		}
	}
	if len(failures) == len(a.Target) {
		return result, errors.Join(failures...)
	}
	return result, nil
}

func readTarget(ctx context.Context, ws *workspace.Workspace, target text.Target, outline bool) ([]readItem, error) {
	spot, err := ws.Code.Locate(ctx, target)
	spots, err := code.Each(ws.Code.OrLibrary(ctx, target, spot, err))
	if folder, ok := errors.AsType[*code.Folder](err); ok {
		item, err := readFolder(ctx, ws, folder.Path, outline)
		return []readItem{item}, err
	}
	items := make([]readItem, len(spots))
	for i := 0; i < len(spots) && err == nil; i++ {
		items[i], err = readSpot(ctx, ws, spots[i], outline)
	}
	return items, err
}

// longLine is the size past which a line is read from the column that the target gives.
const longLine = 1000

func readSpot(ctx context.Context, ws *workspace.Workspace, spot code.Spot, outline bool) (readItem, error) {
	item := readItem{Path: spot.File.Shown, Line: spot.First, EndLine: spot.Last, FileLines: spot.File.Lines()}
	if spot.Symbol != nil {
		item.Symbol = spot.Symbol.Name
	}
	if !outline {
		doc := spot.File.WithLF()
		if spot.Symbol == nil && len(doc.Line(spot.First)) > longLine {
			item.Col = spot.Pos.Col
		}
		from := doc.Offset(text.Pos{Line: spot.First, Col: item.Col})
		item.Text = new(doc.Text[from:max(doc.LineEnd(spot.Last), from)])
		return item, nil
	}
	listing, err := ws.Code.List(ctx, []string{spot.File.Abs}, code.AllDepths)
	item.Outline = []code.Entry{}
	for _, e := range listing.Entries {
		if e.Line >= spot.First && e.Line <= spot.Last {
			item.Outline = append(item.Outline, e)
		}
	}
	return item, err
}

func readFolder(ctx context.Context, ws *workspace.Workspace, dir roots.Path, outline bool) (readItem, error) {
	item := readItem{Path: dir.Shown, Entries: []string{}}
	var own []string
	for _, path := range ws.Files.Under(dir.Abs) {
		rel, _ := roots.Rel(dir.Abs, path)
		name, _, nested := strings.Cut(filepath.ToSlash(rel), "/")
		if nested {
			name += "/"
		} else {
			own = append(own, path)
		}
		if n := len(item.Entries); n == 0 || item.Entries[n-1] != name {
			item.Entries = append(item.Entries, name)
		}
	}
	if !outline {
		return item, nil
	}
	listing, err := ws.Code.List(ctx, ws.Code.Sources(own), 0)
	item.Outline, item.Partial = listing.Entries, listing.Partial
	return item, err
}

func (r readResult) Word(w *dispatch.Answer) {
	for i, item := range r.Items {
		// A long item takes what the later ones do not need, but no more than its share of theirs.
		reserved, share := 0, w.Room()/(len(r.Items)-i)
		for _, later := range r.Items[i+1:] {
			reserved += min(later.size(), share)
		}
		w.Within(w.Room()-reserved, func() { item.word(w) })
	}
}

func (item readItem) size() int {
	const overhead, perEntry = 200, 80
	size := overhead + len(item.Error) + perEntry*(len(item.Outline)+len(item.Entries))
	if item.Text != nil {
		size += len(*item.Text) + (item.EndLine-item.Line+1)*len("99999\t")
	}
	return size
}

func (item readItem) word(w *dispatch.Answer) {
	switch {
	case item.Error != "":
		w.Text(item.Error, "raise budget")
	case item.Text != nil:
		item.wordText(w)
	case item.Entries != nil:
		w.Line("%s/ holds %s%s", item.Path, text.Count(len(item.Entries), "name"), partial(item.Partial))
		w.Within(w.Room()/(1+min(len(item.Outline), 3)), func() {
			w.List(len(item.Entries), "name", "search kind=file finds one", func(i int) string { return item.Entries[i] })
		})
		wordEntries(w, item.Outline, "outline one file")
	default:
		w.Line("%s has %s in lines %d-%d", item.Path, text.Count(len(item.Outline), "symbol"), item.Line, item.EndLine)
		w.List(len(item.Outline), "symbol", "outline a range of lines", func(i int) string { return entryLine(item.Outline[i]) })
	}
}

func (item readItem) wordText(w *dispatch.Answer) {
	if item.FileLines == 0 {
		w.Line("%s is empty.", item.Path)
		return
	}
	w.Line("%s", strings.TrimSpace(fmt.Sprintf("%s:%d-%d of %d %s", item.Path, item.Line, item.EndLine, item.FileLines, item.Symbol)))
	lines := strings.Split(*item.Text, "\n")
	// Of a line that cannot fit, give what does, and the column at which to go on.
	if room := w.Room() - len(item.Path) - 100; room > 0 && len(text.Displayed(lines[0])) > room {
		piece := strings.ToValidUTF8(text.Displayed(lines[0])[:room], "")
		w.Line("%d\t%s", item.Line, piece)
		w.Line("[the line goes on: read %s:%d:%d]", item.Path, item.Line, max(item.Col, 1)+utf8.RuneCountInString(piece))
		if len(lines) > 1 {
			w.Line("[%s after it]", text.Count(len(lines)-1, "more line"))
		}
		return
	}
	var shown int
	w.Within(w.Room()-len(item.Path), func() {
		shown = w.Fit(len(lines), func(i int) string { return fmt.Sprintf("%d\t%s", item.Line+i, lines[i]) })
	})
	if shown < len(lines) {
		w.Line("[%s: read %s:%d-%d]", text.Count(len(lines)-shown, "more line"), item.Path, item.Line+shown, item.EndLine)
	}
}

// wordEntries lists symbols with their signatures, naming a file once for each run of them.
func wordEntries(w *dispatch.Answer, entries []code.Entry, more string) {
	w.List(len(entries), "symbol", more, func(i int) string {
		if i == 0 || entries[i-1].Path != entries[i].Path {
			return entries[i].Path + "\n" + entryLine(entries[i])
		}
		return entryLine(entries[i])
	})
}

func entryLine(e code.Entry) string {
	lines := fmt.Sprint(e.Line)
	if e.EndLine > e.Line {
		lines += fmt.Sprint("-", e.EndLine)
	}
	return fmt.Sprintf("%s%s %s", strings.Repeat(" ", e.Depth+1), lines, e.Signature)
}

// partial ends a conclusion: with a full stop, or with why it may be incomplete.
func partial(reason string) string {
	if reason == "" {
		return "."
	}
	return " (partial: " + reason + ")."
}
