package edit

import (
	"context"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Past is an edit in the history. Its JSON field names are a promise.
type Past struct {
	ID    string       `json:"id"`
	State string       `json:"state"` // applied or undone; for a preview, pending or stale
	Files []FileChange `json:"files"`
}

// Recent lists up to most of the latest edits, newest first, and counts them all.
func (s *Service) Recent(most int) (latest []Past, total int, err error) {
	records, err := s.history.list()
	latest = []Past{}
	for _, r := range slices.Backward(records[max(len(records)-most, 0):]) {
		// One that cannot be read is still listed, and says why when it is asked for.
		head, _ := s.history.read(r, nil)
		latest = append(latest, Past{r.name(), string(r.phase), head.Files})
	}
	return latest, len(records), err
}

// Diff shows, for each file edited since the server started, how the disk differs from what was
// there before the first of those edits.
func (s *Service) Diff(ctx context.Context) (string, error) {
	records, err := s.history.list()
	if err != nil {
		return "", err
	}
	var diff strings.Builder
	seen := map[string]bool{}
	for _, r := range records {
		var set Set
		if r.phase != applied || r.changed.Before(s.started) {
			continue
		}
		if _, err := s.history.read(r, &set); err != nil {
			return "", err
		}
		for _, c := range set {
			if seen[c.Path] || s.admit(ctx, c) != nil {
				continue
			}
			seen[c.Path] = true
			now, err := readState(c.Path)
			if err != nil {
				return "", err
			}
			shown := s.roots.Path(c.Path).Shown
			diff.WriteString(udiff.Unified(shown, shown, c.Before.text(), now.text()))
		}
	}
	return diff.String(), nil
}
