package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Undo takes back an edit, by default the one that was applied last.
func (s *Service) Undo(ctx context.Context, id string) (Outcome, error) {
	return s.revisit(ctx, id, "undo", applied, undoing, undone)
}

// Redo applies an undone edit again, by default the one that was undone last.
func (s *Service) Redo(ctx context.Context, id string) (Outcome, error) {
	return s.revisit(ctx, id, "redo", undone, redoing, applied)
}

func (s *Service) revisit(ctx context.Context, id, verb string, from, during, to phase) (Outcome, error) {
	release, err := s.takeTurn(ctx)
	if err != nil {
		return Outcome{}, unwritten(err)
	}
	defer release()
	r, err := s.find(id, verb, from)
	if err != nil {
		return Outcome{}, err
	}
	var set Set
	head, err := s.history.read(r, &set)
	if err != nil {
		return Outcome{}, err
	}
	if to == undone {
		set = set.reversed()
	}
	for _, c := range set {
		if err := s.admit(ctx, c); err != nil {
			return Outcome{}, unwritten(err)
		}
	}
	if c, ok := errors.AsType[*conflict](s.verify(set)); ok {
		return Outcome{}, fmt.Errorf("cannot %s %s: %s has changed since, and that work would be lost. "+
			"Undo the later edits first (`status topic=edits` lists them), or make a new edit", verb, r.name(), c.shown)
	}
	outcome, err := s.run(ctx, set, to, func([]FileChange) (record, error) {
		err := s.history.enter(&r, during)
		return r, err
	})
	if err == nil && to == undone {
		removeEmpty(head.Folders)
	}
	return outcome, err
}

// admit checks a stored change against this caller, who may have fewer directories than the one
// that made it, and against links that have been put in its path since.
func (s *Service) admit(ctx context.Context, c Change) error {
	path, err := s.roots.Entry(ctx, c.Path)
	if err == nil && path.Abs != c.Path {
		return &conflict{s.roots.Path(c.Path).Shown}
	}
	return err
}

func (s *Service) find(id, verb string, in phase) (record, error) {
	records, err := s.history.list()
	if err != nil {
		return record{}, err
	}
	if id == "" {
		records = slices.DeleteFunc(records, func(r record) bool { return r.phase != in })
		if len(records) == 0 {
			return record{}, fmt.Errorf("there is no edit to %s", verb)
		}
		return slices.MaxFunc(records, func(a, b record) int { return cmp.Or(a.changed.Compare(b.changed), a.id-b.id) }), nil
	}
	number, _ := strconv.Atoi(strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(id, " ", "")), "edit"))
	at := slices.IndexFunc(records, func(r record) bool { return r.id == number })
	if at < 0 {
		return record{}, fmt.Errorf("there is no edit %q. `status topic=edits` lists them", id)
	}
	if records[at].phase != in {
		return record{}, fmt.Errorf("cannot %s %s: it is %s already", verb, records[at].name(), records[at].phase)
	}
	return records[at], nil
}
