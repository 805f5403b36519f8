package edit

import (
	"context"
	"fmt"
	"time"

	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/review"
)

// recording is what Record knows of the files that a program is about to change.
type recording struct {
	paths    []string
	expected Set // nil while the program has not been let run
	folders  []string
	review   *review.Review
}

type recordingKey struct{}

// Record calls run, in which another program changes the named files, and keeps what it did to them
// as one edit that can be undone. The files need not exist, before or after. Other edits go on
// meanwhile, since a package manager may take minutes, and the result is not checked for errors.
//
// What a failed run changed is kept as an edit too, which its error then names.
func (s *Service) Record(ctx context.Context, paths []string, run func(context.Context) error) (outcome Outcome, err error) {
	r := &recording{paths: paths}
	if err := s.snapshot(ctx, r); err != nil {
		return Outcome{}, unwritten(err)
	}
	failure := run(context.WithValue(ctx, recordingKey{}, r))
	defer func() { r.review.Finish(outcome.ID, err) }()

	// The files have changed whether or not the call has ended.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	for i, c := range r.expected {
		if r.expected[i].After, err = readState(c.Path); err != nil {
			err = s.failed(c, err)
			break
		}
	}
	if err == nil {
		outcome, err = s.keep(ctx, r.expected, r.folders)
	}
	switch {
	case failure != nil && outcome.ID != "":
		err = fmt.Errorf("%w\nWhat it changed before that is %s, which `changes action=undo` takes back", failure, outcome.ID)
	case failure != nil:
		err = failure
	case err != nil:
		err = fmt.Errorf("the change was made, but cannot be recorded for undo: %w", err)
	}
	return outcome, err
}

func (s *Service) snapshot(ctx context.Context, r *recording) error {
	p := s.newPlanner()
	for _, name := range r.paths {
		path, err := s.roots.Write(ctx, name)
		if err == nil {
			_, err = p.draft(path)
		}
		if err != nil {
			return err
		}
	}
	for _, d := range p.drafts {
		r.expected = append(r.expected, Change{Path: d.path.Abs, Before: d.before, After: &State{}})
	}
	r.folders = missingFolders(r.expected)
	return nil
}

// Approve shows a person, if review is on, the command that a run of Record is about to start. What
// happens to the files while they think is no part of the edit.
func (s *Service) Approve(ctx context.Context, p review.Proposal) (err error) {
	if !s.Desk.Applies(ctx) {
		return nil
	}
	r := ctx.Value(recordingKey{}).(*recording)
	r.expected = nil
	if r.review, err = s.Desk.Ask(ctx, p); err != nil {
		return err
	}
	return s.snapshot(ctx, r)
}

// keep journals, as applied, changes that another program has made.
func (s *Service) keep(ctx context.Context, made Set, folders []string) (Outcome, error) {
	release, err := s.takeTurn(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer release()
	defer s.Events.Publish(event.Edits)
	var set Set
	for _, c := range made {
		if !c.After.same(c.Before) {
			set = append(set, c)
			s.tree.Touch(c.Path)
		}
	}
	outcome := unchanged()
	if len(set) == 0 {
		return outcome, nil
	}
	outcome.Files = s.summarise(set)
	r, err := s.history.add(applied, header{Files: outcome.Files, Folders: folders}, set)
	if err == nil {
		outcome.ID = r.name()
	}
	return outcome, err
}

// unchanged is the outcome of an edit that had nothing to do.
func unchanged() Outcome {
	return Outcome{Files: []FileChange{}, Impact: code.Impact{Caused: []problems.Problem{}, Cured: []problems.Problem{}}}
}
