package edit

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/lsp"
	"github.com/vise-ide/vise/internal/text"
)

// Refactor applies, or previews, what a language server works out. No other edit comes between the two.
func (s *Service) Refactor(ctx context.Context, preview bool, work func(context.Context) (code.Refactoring, error)) (r code.Refactoring, _ Outcome, _ error) {
	outcome, err := s.make(ctx, preview, func(ctx context.Context, p *planner) (err error) {
		if r, err = work(ctx); err != nil {
			return err
		}
		for _, step := range r.Steps {
			if err := p.addStep(ctx, step, r.Files[step.Path]); err != nil {
				return err
			}
		}
		return nil
	})
	return r, outcome, err
}

// addStep adds a step to those before it. The server saw the file as seen has it, if it was on disk.
func (p *planner) addStep(ctx context.Context, step lsp.Step, seen *files.File) error {
	switch step.Kind {
	case lsp.CreateFile:
		return p.addRewrite(ctx, Create(step.Path, nil))
	case lsp.DeleteFile:
		if info, _ := os.Lstat(step.Path); info != nil && info.IsDir() { // it goes if the other steps empty it
			folder, err := p.roots.Entry(ctx, step.Path)
			p.emptied = append(p.emptied, folder.Abs)
			return err
		}
		return p.addRewrite(ctx, Remove(step.Path))
	case lsp.RenameFile:
		moved, err := p.move(ctx, step.Path, step.To)
		if !moved && err == nil {
			err = fmt.Errorf("cannot move %s: there is no such file", p.roots.Path(step.Path).Shown)
		}
		return err
	}
	d := p.byPath[step.Path]
	if d != nil && d.source != nil {
		d, seen = d.source, nil
	}
	switch {
	case d != nil && d.created != nil:
		d.created.Data = []byte(lsp.Apply(text.NewDoc(string(d.created.Data)), step.Edits))
		return nil
	case d != nil && d.doc != nil: // these edits are about the text that earlier ones made
		state, err := d.edited()
		if err == nil {
			d.doc, err = text.Decode(state.Data)
		}
		if err == nil {
			d.splices = splicesOf(d.doc, step.Edits)
		}
		return err
	case seen == nil:
		path := p.roots.Path(step.Path)
		if d != nil {
			path = d.path
		}
		var err error
		if seen, err = files.Load(path); err != nil {
			return err
		}
	}
	return p.addSplices(ctx, seen.Abs, seen, splicesOf(seen.Doc, step.Edits))
}

func splicesOf(doc *text.Doc, edits []lsp.TextEdit) []splice {
	splices := make([]splice, len(edits))
	for i, e := range edits {
		splices[i] = splice{doc.Offset(e.Range.Start), doc.Offset(e.Range.End), e.New}
	}
	return splices
}

// followMoves has the language servers update the imports of the files that the plan moves. Text
// that the call edits itself is left to it.
func (p *planner) followMoves(ctx context.Context) error {
	var moves []lsp.Move
	for _, d := range p.drafts {
		if d.source != nil && d.source.before.Link == "" && filepath.Ext(d.path.Abs) != "" {
			moves = append(moves, lsp.Move{From: d.source.path.Abs, To: d.path.Abs})
		}
	}
	if moves == nil {
		return nil
	}
	r := p.code.WillMove(ctx, moves)
	p.imports = r.Partial
	for _, step := range r.Steps {
		f := r.Files[step.Path]
		if step.Kind != lsp.EditFile || f == nil {
			continue
		}
		splices := splicesOf(f.Doc, step.Edits)
		if d := p.byPath[f.Abs]; d != nil {
			splices = slices.DeleteFunc(splices, func(s splice) bool {
				return slices.ContainsFunc(d.splices, func(own splice) bool { return own.start <= s.end && s.start <= own.end })
			})
		}
		if err := p.addSplices(ctx, f.Abs, f, splices); err != nil {
			return err
		}
	}
	return nil
}
