package edit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/review"
)

// Foreign is a change that a person has accepted, and that another program is to write.
type Foreign struct {
	Before, After string // with line feeds
	Written       string // After, with the line endings that were proposed
	Amended       string // the diff of what the person changed in the proposal

	service *Service
	review  *review.Review
	set     Set
	folders []string
}

// Propose has a person review a change that another program wants to make to a file, whether or not review
// is on. propose gets the file's text, with line feeds, and gives the new one. Nothing is written.
func (s *Service) Propose(ctx context.Context, title, name string, propose func(before string) (string, error)) (*Foreign, error) {
	path, err := s.roots.Own(ctx, name)
	if err != nil {
		return nil, err
	}
	h, err := s.hold(ctx)
	if err != nil {
		return nil, err
	}
	defer h.end()
	c := Change{Path: path.Abs}
	if c.Before, err = readState(c.Path); err != nil {
		return nil, s.failed(c, err)
	}
	after, err := propose(c.Before.text())
	if err != nil {
		return nil, err
	}
	if len(after) > limits.FileSize {
		return nil, fmt.Errorf("the new text is larger than the limit of %d MB", limits.FileSize>>20)
	}
	if c.After = (&State{Data: []byte(after)}); !c.After.isText() {
		return nil, errors.New("the new content has a NUL character, so it cannot be shown for review")
	}
	r, accepted, err := h.ask(ctx, title, Set{c}, true)
	if err != nil {
		return nil, err
	}
	return &Foreign{
		Before: c.Before.text(), After: accepted[0].After.text(), Written: string(accepted[0].After.Data), Amended: s.amendments(Set{c}, accepted),
		service: s, review: r, set: accepted, folders: missingFolders(accepted),
	}, nil
}

// Record waits until the file has the accepted text, and keeps that as an edit which can be undone. No
// protocol says when the other program has written.
func (f *Foreign) Record(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, limits.ForeignWrite)
	defer cancel()
	for {
		if now, err := readState(f.set[0].Path); err == nil && now != nil && now.text() == f.After {
			f.set[0].After = now
			outcome, err := f.service.keep(ctx, f.set, f.folders)
			f.review.Finish(outcome.ID, err)
			return
		}
		select {
		case <-time.After(25 * time.Millisecond):
		case <-ctx.Done():
			f.review.Finish("", errors.New("its client was not seen to write the accepted text, so there is nothing to undo"))
			return
		}
	}
}
