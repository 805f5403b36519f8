package edit

import (
	"context"
	"fmt"
	"time"

	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/problems"
)

// Record calls run, in which another program changes the named files, and keeps what it did to them
// as one edit that can be undone. The files need not exist, before or after. Other edits go on
// meanwhile, since a package manager may take minutes, and the result is not checked for errors.
//
// What a failed run changed is kept as an edit too, which its error then names.
func (s *Service) Record(ctx context.Context, paths []string, run func() error) (Outcome, error) {
	p := s.newPlanner()
	for _, name := range paths {
		path, err := s.roots.Write(ctx, name)
		if err == nil {
			_, err = p.draft(path)
		}
		if err != nil {
			return Outcome{}, unwritten(err)
		}
	}
	var expected Set
	for _, d := range p.drafts {
		expected = append(expected, Change{Path: d.path.Abs, Before: d.before, After: &State{}})
	}
	folders := missingFolders(expected)
	failure := run()

	// The files have changed whether or not the call has ended.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	outcome, err := s.keep(ctx, expected, folders)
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

// keep journals, as applied, the way from each change's Before to what is on disk.
func (s *Service) keep(ctx context.Context, expected Set, folders []string) (Outcome, error) {
	release, err := s.takeTurn(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer release()
	var set Set
	for _, c := range expected {
		if c.After, err = readState(c.Path); err != nil {
			return Outcome{}, s.failed(c, err)
		}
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
