package project

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/vise-ide/vise/internal/roots"
)

// history knows which tests failed when they last ran, for every client of the workspace. The zero
// value is ready.
type history struct {
	mu       sync.Mutex
	projects map[projectKey]map[Case]string // the name of each, or "" for a suite that did not build
}

type projectKey struct {
	ecosystem Ecosystem
	root      string
}

// in lists the failing tests that a scope may hold, or gives nil.
func (h *history) in(scope Scope) []Case {
	h.mu.Lock()
	defer h.mu.Unlock()
	var cases []Case
	for c := range h.projects[projectKey{scope.Ecosystem, scope.Root}] {
		if roots.Within(scope.Path, c.Suite) || c.Suite == scope.Dir() {
			cases = append(cases, c)
		}
	}
	slices.SortFunc(cases, func(a, b Case) int { return cmp.Or(cmp.Compare(a.Suite, b.Suite), cmp.Compare(a.Name, b.Name)) })
	return cases
}

// update takes in a run, and says which of its failures were known and which known ones it fixed.
// After a run of the whole scope, a test that was not seen has been removed or renamed.
func (h *history) update(scope Scope, tallies map[Case]*tally, whole bool) (wasFailing map[Case]bool, fixed []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	key := projectKey{scope.Ecosystem, scope.Root}
	if h.projects == nil {
		h.projects = map[projectKey]map[Case]string{}
	}
	if h.projects[key] == nil {
		h.projects[key] = map[Case]string{}
	}
	known, wasFailing := h.projects[key], map[Case]bool{}
	for c, t := range tallies {
		name, was := known[c]
		if wasFailing[c] = was; was && name != "" && t.outcome == Passed {
			fixed = append(fixed, name)
		}
	}
	maps.DeleteFunc(known, func(c Case, _ string) bool { return tallies[c] != nil || whole && roots.Within(scope.Path, c.Suite) })
	for c, t := range tallies {
		if t.failed > 0 || t.broken {
			known[c] = t.name
		}
	}
	slices.Sort(fixed)
	return wasFailing, fixed
}
