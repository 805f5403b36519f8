package code

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/lsp"
	"github.com/vise-ide/vise/internal/text"
)

// Refactoring is a change that a language server has worked out, and that nobody has written.
type Refactoring struct {
	Title string // the symbol that is renamed, or the name of the fix
	Steps []lsp.Step
	// Files holds, by absolute path, the text on disk that the positions in Steps refer to.
	Files map[string]*files.File
	// After a rename, Mentions is where the old name still stands in comments, strings and other
	// files, and Missed is where it stands in code that may mean the symbol.
	Mentions, Missed []text.Place
	Partial          string // why the change may not be whole
}

func (s *Service) refactoring(ctx context.Context, reader *files.Reader, title string, steps []lsp.Step) Refactoring {
	r := Refactoring{Title: title, Files: map[string]*files.File{}}
	r.Steps = slices.DeleteFunc(steps, func(step lsp.Step) bool {
		return step.Kind == lsp.EditFile && (len(step.Edits) == 0 || s.tree.Foreign(step.Path))
	})
	for _, step := range r.Steps {
		if f, err := reader.Open(ctx, step.Path); err == nil {
			r.Files[step.Path] = f
		}
	}
	return r
}

// A subject is the part of a source file that a refactoring is asked about.
type subject struct {
	*Service
	Spot
	project project
	reader  *files.Reader
}

func (s *Service) subjectAt(ctx context.Context, target text.Target) (*subject, error) {
	spot, err := s.Locate(ctx, target)
	if err != nil {
		return nil, err
	}
	l, err := s.languageOf(spot.File)
	if err != nil {
		return nil, err
	}
	reader := files.NewReader(s.roots)
	reader.Assume(spot.File)
	return &subject{s, spot, s.projectOf(ctx, l, spot.File.Abs), reader}, nil
}

func (s *subject) lines() text.Range {
	return text.Range{Start: text.Pos{Line: s.First, Col: 1}, End: s.File.Pos(s.File.LineEnd(max(s.Last, 1)))}
}

// change has the file open while the server works out some steps.
func (s *subject) change(ctx context.Context, title string, work func(*turn) ([]lsp.Step, error)) (Refactoring, error) {
	var steps []lsp.Step
	err := s.ask(ctx, s.project, func(t *turn) (err error) {
		if err = t.open(s.File); err == nil {
			steps, err = work(t)
		}
		return err
	})
	return s.refactoring(ctx, s.reader, title, steps), err
}

// Format lays out a file, some lines of it or a symbol.
func (s *Service) Format(ctx context.Context, target text.Target) (Refactoring, error) {
	sub, err := s.subjectAt(ctx, target)
	if err != nil {
		return Refactoring{}, err
	}
	return sub.change(ctx, "Format", func(t *turn) ([]lsp.Step, error) {
		if !t.client.Offers("documentFormattingProvider") {
			return nil, fmt.Errorf("%s does not format code. Start the project's own formatter with `run`", t.row.Name)
		}
		var part *text.Range
		if sub.Spot.Pos.Line > 0 && t.client.Offers("documentRangeFormattingProvider") {
			part = new(sub.lines())
		}
		edits, err := t.client.Format(ctx, sub.File.Abs, sub.File.Doc, part, indentationOf(sub.File.Doc))
		if sub.Spot.Pos.Line > 0 && part == nil {
			edits = lsp.OnLines(sub.File.Doc, edits, sub.First, sub.Last)
		}
		return []lsp.Step{{Path: sub.File.Abs, Edits: edits}}, err
	})
}

func indentationOf(doc *text.Doc) lsp.Indentation {
	unit := text.IndentUnit(doc.Text)
	if unit == "" || unit == "\t" {
		return lsp.Indentation{Size: 4, Tabs: unit != ""}
	}
	return lsp.Indentation{Size: len(unit)}
}

// OrganizeImports sorts a file's imports, and where the server does so, adds and removes them.
func (s *Service) OrganizeImports(ctx context.Context, target text.Target) (Refactoring, error) {
	const kind = "source.organizeImports"
	sub, err := s.subjectAt(ctx, target)
	if err != nil {
		return Refactoring{}, err
	}
	sub.First, sub.Last = 1, sub.File.Lines()
	return sub.change(ctx, "Organize imports", func(t *turn) ([]lsp.Step, error) {
		docs := s.docs(ctx, sub.reader)
		if t.row.Imports != "" {
			return t.client.ExecuteOn(ctx, t.row.Imports, sub.File.Abs, docs)
		}
		if !t.client.OffersAction(kind) {
			return nil, fmt.Errorf("%s does not organise imports. action=fix may remove an unused one", t.row.Name)
		}
		actions, err := t.client.Actions(ctx, sub.File.Abs, sub.File.Doc, sub.lines(), nil, kind)
		at := slices.IndexFunc(actions, func(a lsp.Action) bool { return strings.HasPrefix(a.Kind, kind) })
		if at < 0 {
			return nil, err
		}
		return t.client.Perform(ctx, actions[at], docs)
	})
}

// WillMove gives the edits, such as to imports, that go with moving some files. They are about the
// files at their old paths. A server that cannot help is no error: Partial then says so.
func (s *Service) WillMove(ctx context.Context, moves []lsp.Move) Refactoring {
	reader := files.NewReader(s.roots)
	var projects []project
	byProject := map[project][]lsp.Move{}
	for _, move := range moves {
		if l := s.backends.Table().LanguageOf(move.From); l != nil && l.IsSource(move.From) && l.IsSource(move.To) {
			p := s.projectOf(ctx, l, move.From)
			if byProject[p] == nil {
				projects = append(projects, p)
			}
			byProject[p] = append(byProject[p], move)
		}
	}
	var all []lsp.Step
	var gaps []string
	for _, p := range projects {
		var steps []lsp.Step
		err := s.ask(ctx, p, func(t *turn) (err error) {
			if !t.client.Offers("workspace", "fileOperations", "willRename") {
				return errors.New(t.row.Name + " does not do that")
			}
			for _, move := range byProject[p] {
				if err := t.openAll([]string{move.From}); err != nil {
					return err
				}
			}
			steps, err = t.client.WillMove(ctx, byProject[p], s.docs(ctx, reader))
			return err
		})
		if all = append(all, steps...); err != nil {
			gaps = append(gaps, fmt.Sprintf("imports were not updated (%v)", err))
		}
	}
	r := s.refactoring(ctx, reader, "Update imports", all)
	r.Partial = joinGaps(gaps)
	return r
}
