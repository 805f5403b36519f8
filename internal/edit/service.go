package edit

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/review"
	"github.com/vise-ide/vise/internal/roots"
)

// Service edits one workspace.
type Service struct {
	Desk   *review.Desk // where changes wait for a person; it may be nil
	Events *event.Stream

	roots    *roots.Roots
	tree     *files.Tree
	code     *code.Service
	history  history
	previews history
	started  time.Time
	// turn is held from reading the files to checking the result, so that no edit is lost to
	// another and each error is laid at the right one.
	turn   chan struct{}
	commit func(Change) error // a test makes it fail
}

// New makes the service, which keeps its history in a folder under stateDir.
func New(r *roots.Roots, tree *files.Tree, c *code.Service, stateDir string) *Service {
	return &Service{
		roots: r, tree: tree, code: c,
		history:  history{filepath.Join(stateDir, "history"), "edit", limits.HistoryEdits},
		previews: history{filepath.Join(stateDir, "previews"), "preview", limits.Previews},
		started:  time.Now(), turn: make(chan struct{}, 1), commit: commit,
	}
}

// Outcome is what an edit, an undo or a redo did. Its JSON field names are a promise.
type Outcome struct {
	ID           string       `json:"id,omitempty"` // "" if no file needed to change
	Files        []FileChange `json:"files"`
	Replacements int          `json:"replacements,omitempty"` // matches of old text
	Match        string       `json:"match,omitempty"`        // how old was found: exact, or ignoring_whitespace for any item
	Preview      bool         `json:"preview,omitempty"`      // nothing was written
	Diff         string       `json:"diff,omitempty"`         // of a preview
	Imports      string       `json:"imports,omitempty"`      // why the imports of a moved file were not updated
	Amended      string       `json:"amended,omitempty"`      // the diff of what a person changed in review
	code.Impact
}

// Apply makes all the edits or none, and reports the errors that they caused and cured.
func (s *Service) Apply(ctx context.Context, ops []Op) (Outcome, error) {
	return s.make(ctx, false, func(ctx context.Context, p *planner) error { return p.addOps(ctx, ops) })
}

// Preview reports what Apply would, with a diff, and keeps the edit for ApplyPreview.
func (s *Service) Preview(ctx context.Context, ops []Op) (Outcome, error) {
	return s.make(ctx, true, func(ctx context.Context, p *planner) error { return p.addOps(ctx, ops) })
}

// make has fill plan an edit, and applies or previews it.
func (s *Service) make(ctx context.Context, preview bool, fill func(context.Context, *planner) error) (Outcome, error) {
	h, err := s.hold(ctx)
	if err != nil {
		return Outcome{}, unwritten(err)
	}
	defer h.end()
	p := s.newPlanner()
	planning, cancel := bounded(ctx)
	defer cancel()
	if err := fill(code.Snapshot(planning), p); err != nil {
		return Outcome{}, unwritten(err)
	}
	set, err := p.set()
	if err != nil {
		return Outcome{}, unwritten(err)
	}
	outcome := unchanged()
	if len(set) > 0 && preview {
		outcome, err = s.preview(ctx, header{Emptied: p.emptied}, set)
	} else if len(set) > 0 {
		outcome, err = h.apply(ctx, header{Emptied: p.emptied}, set)
	}
	outcome.Replacements, outcome.Match, outcome.Imports = p.replacements, p.match, p.imports
	return outcome, err
}

// apply writes a set as a new edit.
func (h *held) apply(ctx context.Context, head header, set Set) (Outcome, error) {
	title := "edit"
	if j := job.From(ctx); j != nil {
		title = j.Title
	}
	outcome, err := h.reviewed(ctx, title, set, true, func(set Set) (Outcome, error) {
		return h.run(ctx, set, applied, func(summary []FileChange) (record, error) {
			head.Files, head.Folders = summary, missingFolders(set)
			return h.history.add(applying, head, set)
		})
	})
	if err == nil {
		removeEmpty(head.Emptied)
	}
	return outcome, err
}

// run writes a set between two checks for errors. Begin journals it before any file is touched.
func (s *Service) run(ctx context.Context, set Set, end phase, begin func([]FileChange) (record, error)) (Outcome, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	defer s.Events.Publish(event.Edits)
	summary := s.summarise(set)
	baseline := s.code.Before(ctx, set.lines())
	if ctx.Err() != nil {
		return Outcome{}, unwritten(errLate)
	}
	r, err := begin(summary)
	if err != nil {
		return Outcome{}, unwritten(fmt.Errorf("cannot record the edit for undo: %w", err))
	}
	if err = s.write(ctx, set); err == nil {
		err = s.history.enter(&r, end)
	}
	if err != nil {
		if failed := s.abandon(r); failed != nil {
			return Outcome{}, fmt.Errorf("%w. Some files may be changed, since taking the edit back failed too: %w", err, failed)
		}
		return Outcome{}, unwritten(err)
	}
	return Outcome{ID: r.name(), Files: summary, Impact: baseline.After(ctx, set.moved())}, nil
}

var errLate = errors.New("the call ended before the edit could be made. Repeat it, with a longer wait")

// unwritten adds to an error the assurance that it left the files alone.
func unwritten(err error) error { return fmt.Errorf("%w\nNothing was written.", err) }
