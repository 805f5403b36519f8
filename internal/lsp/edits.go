package lsp

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/vise-ide/vise/internal/text"
)

// TextEdit replaces a range. Its text has whatever line endings the server chose.
type TextEdit struct {
	Range text.Range
	New   string
}

// StepKind is what a step does.
type StepKind string

// The kinds of step.
const (
	EditFile   StepKind = ""
	CreateFile StepKind = "create"
	RenameFile StepKind = "rename" // of a file or a folder
	DeleteFile StepKind = "delete" // likewise
)

// Step is one part of a server's change to the workspace. Each is about the files as the steps
// before it have left them.
type Step struct {
	Kind  StepKind
	Path  string
	To    string     // for RenameFile
	Edits []TextEdit // for EditFile: in order, and without overlap
}

// Apply gives a document's text after the edits of one step.
func Apply(doc *text.Doc, edits []TextEdit) string {
	var after strings.Builder
	at := 0
	for _, e := range edits {
		after.WriteString(doc.Text[at:doc.Offset(e.Range.Start)])
		after.WriteString(e.New)
		at = doc.Offset(e.Range.End)
	}
	return after.String() + doc.Text[at:]
}

// OnLines keeps of some edits what they do to a range of lines.
func OnLines(doc *text.Doc, edits []TextEdit, first, last int) []TextEdit {
	plain := doc.WithLF()
	var kept []TextEdit
	for _, e := range udiff.Lines(plain.Text, text.NewDoc(Apply(doc, edits)).WithLF().Text) {
		if e.Start <= plain.LineEnd(last) && max(e.End, e.Start+1) > plain.LineStart(first) {
			kept = append(kept, TextEdit{text.Range{Start: plain.Pos(e.Start), End: plain.Pos(e.End)}, e.New})
		}
	}
	return kept
}

type textEdit struct {
	Range   span
	NewText string
}

type workspaceEdit struct {
	Changes         map[string][]textEdit
	DocumentChanges []documentChange
}

type documentChange struct {
	Kind                StepKind
	URI, OldURI, NewURI string
	TextDocument        struct{ URI string }
	Edits               []textEdit
}

func (u units) edits(path string, list []textEdit, doc *text.Doc) ([]TextEdit, error) {
	edits := make([]TextEdit, len(list))
	for i, e := range list {
		edits[i] = TextEdit{u.rangeOf(e.Range, doc), e.NewText}
		if e.Range.Start == (position{}) {
			edits[i].New = strings.TrimPrefix(e.NewText, "\ufeff") // no document's text has the mark
		}
	}
	// Insertions at one place keep the server's order, and go before what replaces text there.
	slices.SortStableFunc(edits, func(a, b TextEdit) int {
		return cmp.Or(cmp.Compare(doc.Offset(a.Range.Start), doc.Offset(b.Range.Start)), cmp.Compare(doc.Offset(a.Range.End), doc.Offset(b.Range.End)))
	})
	// A file that is in two projects can get each replacement twice.
	edits = slices.CompactFunc(edits, func(a, b TextEdit) bool { return a == b && a.Range.Start != a.Range.End })
	at := 0
	for _, e := range edits {
		if doc.Offset(e.Range.Start) < at || e.Range.End.Before(e.Range.Start) {
			return nil, fmt.Errorf("the server's edits overlap at %s:%d", path, e.Range.Start.Line)
		}
		at = doc.Offset(e.Range.End)
	}
	return edits, nil
}

// steps converts changes that follow one another.
func (u units) steps(docs Docs, edits ...workspaceEdit) ([]Step, error) {
	var steps []Step
	for _, edit := range edits {
		changes := edit.DocumentChanges
		for _, address := range slices.Sorted(maps.Keys(edit.Changes)) {
			if len(edit.DocumentChanges) == 0 {
				changes = append(changes, documentChange{URI: address, Edits: edit.Changes[address]})
			}
		}
		for _, change := range changes {
			step := Step{Kind: change.Kind, Path: pathOf(cmp.Or(change.URI, change.OldURI, change.TextDocument.URI))}
			if step.Kind == RenameFile {
				step.To = pathOf(change.NewURI)
			}
			if step.Kind == EditFile {
				doc := TextAfter(steps, step.Path, docs)
				if doc == nil {
					return nil, fmt.Errorf("the server would change %s, which cannot be read", step.Path)
				}
				var err error
				if step.Edits, err = u.edits(step.Path, change.Edits, doc); err != nil {
					return nil, err
				}
			}
			steps = append(steps, step)
		}
	}
	return steps, nil
}

// PathAfter gives the path that a file has after some steps.
func PathAfter(steps []Step, path string) string {
	for _, step := range steps {
		if rest, moved := below(path, step.Path); moved && step.Kind == RenameFile {
			path = step.To + rest
		}
	}
	return path
}

func below(path, dir string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, dir)
	return rest, ok && (rest == "" || os.IsPathSeparator(rest[0]))
}

// TextAfter gives the text that a path has after some steps, or nil.
func TextAfter(steps []Step, path string, docs Docs) *text.Doc {
	for i, step := range slices.Backward(steps) {
		rest, moved := below(path, step.To)
		switch {
		case step.Kind == RenameFile && moved:
			path = step.Path + rest
		case step.Path != path:
		case step.Kind == CreateFile:
			return text.NewDoc("")
		case step.Kind == EditFile:
			return text.NewDoc(Apply(TextAfter(steps[:i], path, docs), step.Edits))
		default:
			return nil
		}
	}
	return docs(path)
}
