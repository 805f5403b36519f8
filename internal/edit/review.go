package edit

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/review"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// held is a caller's hold on the turn, which it gives up while a person thinks.
type held struct {
	*Service
	release func()
}

func (s *Service) hold(ctx context.Context) (*held, error) {
	release, err := s.takeTurn(ctx)
	return &held{s, release}, err
}

func (h *held) end() {
	if h.release != nil {
		h.release()
		h.release = nil
	}
}

// bounded gives a deadline to a step that holds the turn. A call that waits for a person has none of its own.
func bounded(ctx context.Context) (context.Context, func()) {
	if _, has := ctx.Deadline(); has {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, limits.ReviewStep)
}

// reviewed has write make a set: at once, or with review on, as a person has accepted it. They can amend
// it unless it restores what the history holds.
func (h *held) reviewed(ctx context.Context, title string, set Set, amendable bool, write func(Set) (Outcome, error)) (outcome Outcome, err error) {
	if !h.Desk.Applies(ctx) {
		return write(set)
	}
	r, accepted, err := h.ask(ctx, title, set, amendable)
	if err != nil {
		return Outcome{}, unwritten(err)
	}
	outcome, err = write(accepted)
	if r.Finish(outcome.ID, err); err == nil {
		outcome.Amended = h.amendments(set, accepted)
	}
	return outcome, err
}

// ask gives the set that a person has accepted, with the turn held again and the disk as that expects.
func (h *held) ask(ctx context.Context, title string, set Set, amendable bool) (*review.Review, Set, error) {
	impact := h.imagine(ctx, set)
	p := review.Proposal{Title: title, Checked: impact.Checked, Caused: impact.Caused, Cured: len(impact.Cured), Partial: impact.Partial}
	shown := h.present(set, &p, amendable)
	h.end()
	r, err := h.Desk.Ask(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	accepted := slices.Clone(set)
	for i, after := range r.Verdict.Texts {
		c := &accepted[shown[i]]
		if c.After, err = c.After.rewritten(after); err != nil {
			break
		}
	}
	if err == nil {
		h.release, err = h.takeTurn(ctx)
	}
	for _, c := range accepted { // a link may have been put in its path
		if dir, _ := roots.Resolve(filepath.Dir(c.Path)); err == nil && dir != filepath.Dir(c.Path) {
			err = &conflict{h.roots.Path(c.Path).Shown}
		}
	}
	if err == nil {
		err = h.verify(accepted)
	}
	if c, ok := errors.AsType[*conflict](err); ok {
		err = fmt.Errorf("a person accepted this change, but %s has changed since it was proposed. Read it, and make the edit again", c.shown)
	}
	if err != nil {
		r.Finish("", err)
	}
	return r, accepted, err
}

// present adds a set's files to a proposal, and gives the index in the set of each.
func (s *Service) present(set Set, p *review.Proposal, amendable bool) (indexes []int) {
	moved, was := set.moved(), map[string]*State{}
	for _, c := range set {
		was[c.Path] = c.Before
	}
	summary := s.summarise(set)
	for i, c := range set {
		if moved[c.Path] != "" {
			continue
		}
		if c.From != "" {
			c.Before = was[c.From]
		}
		about := summary[len(indexes)]
		f := review.File{Path: about.Path, Action: about.Action, From: about.From, Before: c.Before.text(), After: c.After.text()}
		// A text box would not give other bytes back as they are.
		f.Editable = amendable && c.After.isText() && utf8.ValidString(f.After) && !strings.Contains(f.After, "\r")
		p.Files, indexes = append(p.Files, f), append(indexes, i)
	}
	return indexes
}

func (s *State) isText() bool {
	if s == nil || s.Link != "" {
		return false
	}
	_, err := text.Decode(s.Data)
	return err == nil
}

// rewritten gives a text file other content. Its encoding stays, and so does the ending of each line that is kept.
func (s *State) rewritten(content string) (*State, error) {
	doc, err := text.Decode(s.Data)
	if err != nil {
		return nil, err
	}
	return (&draft{before: s, doc: doc, splices: []splice{{0, len(doc.Text), content}}}).edited()
}

// amendments gives the diff from what was proposed to what a person accepted.
func (s *Service) amendments(proposed, accepted Set) string {
	var diff strings.Builder
	for i, c := range accepted {
		if !c.After.same(proposed[i].After) {
			shown := s.roots.Path(c.Path).Shown
			diff.WriteString(unified(shown, shown, proposed[i].After.text(), c.After.text()))
		}
	}
	return diff.String()
}
