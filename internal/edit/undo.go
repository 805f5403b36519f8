package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	h, err := s.hold(ctx)
	if err != nil {
		return Outcome{}, unwritten(err)
	}
	defer h.end()
	r, err := s.find(id, verb, from)
	if err != nil {
		return Outcome{}, err
	}
	head, set, err := s.load(ctx, s.history, r, to == undone)
	if c, ok := errors.AsType[*conflict](err); ok {
		return Outcome{}, fmt.Errorf("cannot %s %s: %s has changed since, and that work would be lost. "+
			"Undo the later edits first (`status topic=edits` lists them), or make a new edit", verb, r.name(), c.shown)
	} else if err != nil {
		return Outcome{}, unwritten(err)
	}
	outcome, err := h.reviewed(ctx, verb+" "+r.name(), set, false, func(set Set) (Outcome, error) {
		return s.run(ctx, set, to, func([]FileChange) (record, error) {
			err := s.history.enter(&r, during)
			return r, err
		})
	})
	if err == nil && to == undone {
		removeEmpty(head.Folders)
	} else if err == nil {
		removeEmpty(head.Emptied)
	}
	return outcome, err
}

// load gives a stored set, or its reverse, if this caller may write it and the disk is as it expects.
func (s *Service) load(ctx context.Context, from history, r record, reverse bool) (head header, set Set, err error) {
	if head, err = from.read(r, &set); err != nil {
		return head, nil, err
	}
	if reverse {
		set = set.reversed()
	}
	for _, c := range set {
		if err := s.admit(ctx, c); err != nil {
			return head, nil, err
		}
	}
	return head, set, s.verify(set)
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
	r, err := s.history.named(records, id)
	if err == nil && r.phase != in {
		err = fmt.Errorf("cannot %s %s: it is %s already", verb, r.name(), r.phase)
	}
	return r, err
}
