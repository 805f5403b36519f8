package project

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// Verdict is how one test has ended.
type Verdict struct {
	Name    string
	Outcome Outcome
	Seconds *float64 // nil where the runner does not tell
	Failure *Failure // nil if it passed, or is past the limit of those that are described
}

// Took records how long a run of a test was.
func (r *TestRun) Took(c Case, seconds float64) { r.tally(c).seconds = &seconds }

// Verdicts lists, by name, each test in a file of results, or with no name, in the latest run.
func (s *Service) Verdicts(ctx context.Context, name string) (all []Verdict, err error) {
	done := s.last.Load()
	if name != "" {
		if done, err = s.readResults(ctx, name); err != nil {
			return nil, err
		}
	} else if done == nil {
		return nil, errors.New("no test has run since the workspace server started")
	}
	for _, run := range done.runs {
		for c, t := range run.tallies {
			if t.runs > 0 && !t.group {
				all = append(all, Verdict{cmp.Or(t.name, c.Name), t.outcome, t.seconds, t.failure})
			}
		}
	}
	slices.SortFunc(all, func(a, b Verdict) int { return cmp.Compare(a.Name, b.Name) })
	return all, nil
}
