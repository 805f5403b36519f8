package code

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/text"
)

// Impact is what a change did to the errors of the code around it. Its JSON field names are a promise.
type Impact struct {
	Checked   bool               `json:"checked"` // false where no language server looked
	Caused    []problems.Problem `json:"caused"`
	Cured     []problems.Problem `json:"cured"`
	Remaining int                `json:"remaining"` // errors that were there before and still are
	Partial   string             `json:"partial,omitempty"`
}

// Baseline is the errors that stood before a change.
type Baseline struct {
	service *Service
	changed []string
	scope   map[*backend.Language][]string
	gaps    []string
	before  *check
	errors  []problems.Problem
}

// Lines is the part of a file that a change is about to replace.
type Lines struct {
	Path        string
	First, Last int
}

// Before records the errors in the files that a change could affect. It uses at most half
// of the time that is left, since the change itself matters more than its report.
func (s *Service) Before(ctx context.Context, change []Lines) *Baseline {
	var paths []string
	for _, lines := range change {
		paths = append(paths, lines.Path)
	}
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	b := &Baseline{service: s, changed: paths, scope: map[*backend.Language][]string{}}
	for _, l := range s.backends.Table().Languages() {
		changed := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !l.Concerns(path) })
		if len(changed) == 0 {
			continue
		}
		if l.Links == "" {
			b.scope[l] = b.importers(ctx, l, changed)
			continue
		}
		// The server checks a whole project, so one file stands for each that uses this one.
		b.scope[l] = changed
		_, byProject := s.group(ctx, l, changed)
		for _, own := range byProject {
			for _, p := range s.users(ctx, l, own[0]) {
				b.scope[l] = append(b.scope[l], filepath.Join(p.dir, l.Roots[0]))
			}
		}
	}
	b.before = s.newCheck(true)
	b.errors = b.check(ctx, b.before)
	if len(b.before.failures) == 0 {
		b.noteUnchecked(ctx, change)
	}
	return b
}

// noteUnchecked names the files outside the build that hold a name whose declaration is changing.
func (b *Baseline) noteUnchecked(ctx context.Context, change []Lines) {
	const mostNames = 50
	s, names := b.service, 0
	var unseen []string
	for _, lines := range change {
		l := s.backends.Table().LanguageOf(lines.Path)
		f, err := files.Load(s.roots.Path(lines.Path))
		if err != nil || l == nil || l.BuildRules == "" || names > mostNames {
			continue
		}
		outline, _ := s.Outline(ctx, f) // a settings file has none
		for _, sym := range Flatten(outline) {
			if lines.Last < sym.NamePos.Line || lines.First > openingEnd(f.Doc, sym) {
				continue
			}
			if names++; names > mostNames {
				break
			}
			holders, _, _ := s.mentions.find(ctx, sym.Word())
			projects, byProject := s.group(ctx, l, slices.DeleteFunc(holders, func(path string) bool { return !l.IsSource(path) }))
			for _, p := range projects {
				unseen = append(unseen, s.leftOut(ctx, p, byProject[p], b.changed...)...)
			}
		}
	}
	if slices.Sort(unseen); len(unseen) > 0 {
		b.gaps = append(b.gaps, "files outside the build may use what changed: "+text.Some(slices.Compact(unseen), 4))
	}
}

// importers gives the changed files and then, nearest first, those that could import them,
// directly or not. To import a module, a file must name it or be in its package.
func (b *Baseline) importers(ctx context.Context, l *backend.Language, changed []string) []string {
	sources := b.service.tree.Matching(l.Sources...)
	scope, seen := slices.Clone(changed), map[string]bool{}
	for _, path := range changed {
		seen[path] = true
	}
	for i := 0; i < len(scope); i++ {
		path, dir := scope[i], filepath.Dir(scope[i])
		if l.IsUnit(path) {
			continue
		}
		var next []string
		module := files.Stem(path)
		if module == l.PackageFile || !l.IsSource(path) {
			module, next = filepath.Base(dir), files.Below(sources, dir)
		}
		naming, _, err := b.service.mentions.find(ctx, module)
		if err != nil {
			b.gaps = append(b.gaps, "there was no time to find every file that imports the changed ones")
			break
		}
		for _, user := range slices.Concat(naming, next) {
			if !seen[user] && l.IsSource(user) {
				seen[user], scope = true, append(scope, user)
			}
		}
		if most := len(changed) + limits.CheckedFiles; len(scope) > most {
			b.gaps = append(b.gaps, fmt.Sprintf("only the nearest %d files that import the changed ones were checked; `diagnostics` checks all", limits.CheckedFiles))
			return scope[:most]
		}
	}
	return scope
}

func (b *Baseline) check(ctx context.Context, c *check) []problems.Problem {
	for l, paths := range b.scope {
		c.run(ctx, l, paths)
	}
	return problems.AtLeast(c.problems(ctx, func(path string) bool { return !c.gone[path] }), problems.Error)
}

// After checks the same files once the change is on disk. Moved maps the old path of each moved
// file to its new one, so that its errors count as the same ones.
func (b *Baseline) After(ctx context.Context, moved map[string]string) Impact {
	s := b.service
	for _, path := range b.changed {
		s.tree.Touch(path)
	}
	return b.compare(ctx, s.newCheck(true), moved, nil)
}

func (b *Baseline) compare(ctx context.Context, after *check, moved map[string]string, gaps []string) Impact {
	s, now := b.service, b.check(ctx, after)
	before := slices.Clone(b.errors)
	for from, to := range moved {
		for i := range before {
			if before[i].Path == s.roots.Path(from).Shown {
				before[i].Path = s.roots.Path(to).Shown
			}
		}
	}
	impact := Impact{Checked: len(after.checked) > 0}
	impact.Caused, impact.Cured = problems.Compare(before, now)
	impact.Remaining = len(now) - len(impact.Caused)
	gaps = slices.Concat(b.gaps, gaps)
	if len(after.failures) > 0 {
		impact.Cured = []problems.Problem{} // an error may only seem gone because its file went unchecked
	} else if len(b.before.failures) > 0 && len(impact.Caused) > 0 {
		gaps = append(gaps, fmt.Sprintf("the check before the change did not finish, so the %s may be older", text.Count(len(impact.Caused), "error")))
	}
	if note := after.partial(); note != "" {
		gaps = append(gaps, note)
	}
	impact.Partial = strings.Join(gaps, "; ")
	return impact
}
