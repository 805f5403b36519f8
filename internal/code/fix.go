package code

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/lsp"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/text"
)

// Fix is a quick fix that a server offers. Its JSON field names are a promise.
type Fix struct {
	Title     string           `json:"title"`
	Preferred bool             `json:"preferred,omitempty"`
	Problem   problems.Problem `json:"problem"`
	action    lsp.Action
}

// Fixes lists the quick fixes for the problems of a file, some lines or a symbol, errors first.
func (s *Service) Fixes(ctx context.Context, target text.Target) (fixes []Fix, err error) {
	sub, err := s.subjectAt(ctx, target)
	if err != nil {
		return nil, err
	}
	_, err = sub.change(ctx, "", func(t *turn) (_ []lsp.Step, err error) {
		fixes, err = sub.fixes(ctx, t)
		return nil, err
	})
	return fixes, err
}

// Fix works out one of Fixes, chosen by its number from 1, its title, or a part that no other title has.
func (s *Service) Fix(ctx context.Context, target text.Target, choice string) (Refactoring, error) {
	sub, err := s.subjectAt(ctx, target)
	if err != nil {
		return Refactoring{}, err
	}
	var chosen Fix
	r, err := sub.change(ctx, "", func(t *turn) ([]lsp.Step, error) {
		fixes, err := sub.fixes(ctx, t)
		if err != nil {
			return nil, err
		}
		if len(fixes) == 0 {
			return nil, fmt.Errorf("%s has no fix to offer at %s", t.row.Name, target)
		}
		if chosen, err = chooseFix(fixes, choice); err != nil {
			return nil, err
		}
		return t.client.Perform(ctx, chosen.action, s.docs(ctx, sub.reader))
	})
	r.Title = chosen.Title
	return r, err
}

func (s *subject) fixes(ctx context.Context, t *turn) ([]Fix, error) {
	const mostProblems = 30
	found, err := t.problemsOf(ctx, s.File, s.docs(ctx, s.reader))
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, func(d lsp.Diagnostic) bool { return d.End.Line < s.First || d.Pos.Line > s.Last })
	slices.SortStableFunc(found, func(a, b lsp.Diagnostic) int { return a.Severity - b.Severity })
	fixes := []Fix{}
	for _, d := range found[:min(len(found), mostProblems)] {
		actions, err := t.client.Actions(ctx, d.Path, s.File.Doc, text.Range{Start: d.Pos, End: d.End}, []lsp.Diagnostic{d}, "quickfix")
		if err != nil {
			return nil, err
		}
		for _, a := range actions {
			repeats := func(f Fix) bool { return f.Title == a.Title && f.Problem.Line == d.Pos.Line }
			if (a.Kind == "" || strings.HasPrefix(a.Kind, "quickfix")) && !slices.ContainsFunc(fixes, repeats) {
				fixes = append(fixes, Fix{a.Title, a.Preferred, finding{d, t.row.Name}.problem(s.File), a})
			}
		}
	}
	return fixes, nil
}

func chooseFix(fixes []Fix, choice string) (Fix, error) {
	if n, err := strconv.Atoi(choice); err == nil && n >= 1 && n <= len(fixes) {
		return fixes[n-1], nil
	}
	for _, fits := range []func(title, choice string) bool{strings.EqualFold, strings.Contains} {
		fitting := slices.DeleteFunc(slices.Clone(fixes), func(f Fix) bool { return !fits(strings.ToLower(f.Title), strings.ToLower(choice)) })
		if len(fitting) == 1 {
			return fitting[0], nil
		}
	}
	lines := []string{fmt.Sprintf("%q does not single out a fix. Give one of these numbers as fix:", choice)}
	for i, f := range fixes {
		lines = append(lines, fmt.Sprintf("%d %s (line %d)", i+1, f.Title, f.Problem.Line))
	}
	return Fix{}, fmt.Errorf("%s", strings.Join(lines, "\n"))
}
