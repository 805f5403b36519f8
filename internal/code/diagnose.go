package code

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// Report is the outcome of checking some files.
type Report struct {
	Problems []problems.Problem
	Checked  int    // source files
	Partial  string // what was not checked, and why; "" if everything was
	// Where only some lines were asked about: which, and how many errors the rest of the file has.
	Lines     string
	Elsewhere int
}

// Diagnose checks a file, or the files in and below a folder, in one language or, with nil, in all.
func (s *Service) Diagnose(ctx context.Context, path roots.Path, only *backend.Language) (Report, error) {
	info, err := os.Stat(path.Abs)
	if err != nil {
		return Report{}, s.Missing(path)
	}
	paths := []string{path.Abs}
	if info.IsDir() {
		paths = s.tree.Under(path.Abs)
	}
	c := s.newCheck(!info.IsDir())
	for _, l := range s.backends.Table().Languages() {
		if only == nil || l == only {
			c.run(ctx, l, slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return !l.Concerns(p) }))
		}
	}
	switch {
	case len(c.checked) == 0 && len(c.failures) > 0:
		return Report{}, c.failures[0]
	case len(c.checked) == 0 && len(c.skipped) == 0:
		return Report{}, s.noServer(path.Shown)
	}
	report := Report{Partial: c.partial()}
	for file, l := range c.checked {
		if l.IsSource(file) {
			report.Checked++
		}
	}
	// A broken settings file can hide the errors of every source file, so it is always shown.
	report.Problems = c.problems(ctx, func(file string) bool {
		l := s.backends.Table().LanguageOf(file)
		return roots.Within(path.Abs, file) || l != nil && !l.IsSource(file)
	})
	return report, nil
}

// DiagnoseTarget checks a path, some lines or a symbol; no target means the workspace. It adds those
// problems of the last build that lie there, unless a server reports one on the same line.
func (s *Service) DiagnoseTarget(ctx context.Context, t text.Target, built []problems.Problem) (Report, error) {
	path, err := s.roots.Read(ctx, t.Path)
	if err != nil {
		return Report{}, err
	}
	first, last := 0, math.MaxInt
	if t.Raw != t.Path || t.Bare() && files.Modified(path.Abs).IsZero() {
		spot, err := s.Locate(ctx, t)
		if err != nil {
			return Report{}, err
		}
		path, first, last = spot.File.Path, spot.First, spot.Last
	}
	report, err := s.Diagnose(ctx, path, nil)
	if err != nil {
		return Report{}, err
	}
	reported := map[text.Place]bool{}
	for _, p := range report.Problems {
		reported[text.Place{Path: p.Path, Pos: text.Pos{Line: p.Line}}] = true
	}
	for _, p := range built {
		at, err := s.roots.Read(ctx, p.Path)
		if err == nil && roots.Within(path.Abs, at.Abs) && !reported[text.Place{Path: p.Path, Pos: text.Pos{Line: p.Line}}] {
			report.Problems = append(report.Problems, p)
		}
	}
	errors := len(problems.AtLeast(report.Problems, problems.Error))
	report.Problems = slices.DeleteFunc(problems.Sorted(report.Problems), func(p problems.Problem) bool {
		return p.Path == path.Shown && (p.Line < first || p.Line > last)
	})
	if first > 0 {
		report.Lines = fmt.Sprintf("%s:%d-%d", path.Shown, first, last)
		report.Elsewhere = errors - len(problems.AtLeast(report.Problems, problems.Error))
	}
	return report, nil
}
