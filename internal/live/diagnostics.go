package live

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/text"
)

// errorList logs the changes of the workspace's errors. Checking takes work, so it is done only for a reader or a subscriber.
type errorList struct {
	following sync.Mutex // guards feed and built; whoever finds it held leaves the checking to its holder
	feed      *files.Feed
	built     []problems.Problem

	mu   sync.Mutex // guards last
	last *Diagnostics
}

// Diagnostics is the status of that topic. Its JSON field names are a promise.
type Diagnostics struct {
	Errors   int                `json:"errors"`
	Warnings int                `json:"warnings"`
	Problems []problems.Problem `json:"problems"` // the first of them
	Partial  string             `json:"partial,omitempty"`
}

// follow checks again if a source file or the last build's problems have changed.
func (l *errorList) follow(ctx context.Context, s *Service) {
	if !l.following.TryLock() {
		return
	}
	defer l.following.Unlock()
	first, built := l.feed == nil, s.Built.Current()
	if first {
		l.feed = s.Files.Subscribe(func(path string) bool { return s.Backends.Table().LanguageOf(path) != nil })
	}
	if len(l.feed.Take()) > 0 || first || !slices.Equal(built, l.built) {
		ctx, cancel := context.WithTimeout(ctx, limits.DefaultWait)
		defer cancel()
		l.built = built
		if _, err := l.check(ctx, s); err != nil { // so that the next to ask checks again
			l.feed.Close()
			l.feed = nil
		}
	}
}

func (l *errorList) check(ctx context.Context, s *Service) (Diagnostics, error) {
	const shown = 200
	report, err := s.Code.DiagnoseTarget(ctx, text.Target{}, s.Built.Current())
	if ctx.Err() != nil {
		return Diagnostics{}, ctx.Err()
	} else if err != nil {
		report.Partial = err.Error()
	}
	all := problems.AtLeast(report.Problems, problems.Warning)
	now := Diagnostics{Errors: len(problems.AtLeast(all, problems.Error)), Problems: append([]problems.Problem{}, all[:min(len(all), shown)]...), Partial: report.Partial}
	now.Warnings = len(all) - now.Errors
	l.mu.Lock()
	defer l.mu.Unlock()
	if old := l.last; old == nil || old.Errors != now.Errors || old.Warnings != now.Warnings || old.Partial != now.Partial || !slices.Equal(old.Problems, now.Problems) {
		l.last = &now
		s.Events.Log(event.Diagnostics, event.Event{
			Kind: "changed", Message: fmt.Sprintf("%s, %s", text.Count(now.Errors, "error"), text.Count(now.Warnings, "warning")),
			Data: map[string]any{"errors": now.Errors, "warnings": now.Warnings, "partial": now.Partial != ""},
		})
	}
	return now, nil
}
