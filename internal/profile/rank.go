package profile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/text"
)

// Report is a profile in brief. Its JSON field names are a promise.
type Report struct {
	Subject  string     `json:"subject"`
	Measure  Measure    `json:"measure"`
	Total    int64      `json:"total"`
	Sites    []Site     `json:"sites"`             // heaviest first
	Outside  *Site      `json:"outside,omitempty"` // all that the workspace's code did not lead to
	Attached bool       `json:"attached,omitempty"`
	Expired  bool       `json:"expired,omitempty"` // the time limit ended it
	Exit     *proc.Exit `json:"exit,omitempty"`
	Output   string     `json:"output,omitempty"` // the last, of a program that failed
	Note     string     `json:"note,omitempty"`

	Pprof      string `json:"pprof,omitempty"`
	FlameGraph string `json:"flame_graph,omitempty"`
}

// Site is a function at its hottest line, or a line that allocates. Its JSON field names are a promise.
type Site struct {
	Function string `json:"function,omitempty"`
	text.Place
	Own     int64  `json:"own"`               // with that of the library code that it calls
	Total   int64  `json:"total"`             // with that of all the code that it calls
	Library string `json:"library,omitempty"` // the function in which at least a third of Own is spent
	Caller  string `json:"caller,omitempty"`  // the function of the workspace that leads to most of Own
}

// Amount words a weight: "1.2 s", "35 MB".
func (m Measure) Amount(n int64) string {
	switch {
	case m == Time && n < 1e9:
		return fmt.Sprintf("%.0f ms", float64(n)/1e6)
	case m == Time:
		return fmt.Sprintf("%.1f s", float64(n)/1e9)
	case n < 1<<20:
		return fmt.Sprintf("%.0f KB", float64(n)/(1<<10))
	}
	return fmt.Sprintf("%.1f MB", float64(n)/(1<<20))
}

// isOwn gives a function that tells the workspace's sources from those of libraries and runtimes.
func (r *run) isOwn() func(frame) bool {
	known := map[string]bool{}
	return func(f frame) bool {
		own, ok := known[f.File]
		if !ok {
			path, err := filepath.EvalSymlinks(filepath.FromSlash(f.File))
			own = filepath.IsAbs(f.File) && err == nil && r.host.Files.Listed(path)
			known[f.File] = own
		}
		return own
	}
}

type tally struct {
	own, total       int64
	lines            map[int]int64
	library, callers map[string]int64
}

func newTally() *tally {
	return &tally{lines: map[int]int64{}, library: map[string]int64{}, callers: map[string]int64{}}
}

// rank lays each sample at the innermost of the workspace's own frames, since that is the code that
// can be changed. Where the workspace has no part in any, it lays each at its innermost frame.
func (r *run) rank(ctx context.Context, rec recording) Report {
	isOwn := r.isOwn()
	if !slices.ContainsFunc(rec.samples, func(s sample) bool { return s.Weight > 0 && slices.ContainsFunc(s.Stack, isOwn) }) {
		isOwn = func(frame) bool { return true }
	}
	tallies, outside := map[frame]*tally{}, newTally()
	for _, s := range rec.samples {
		var counted []*tally // a recursive function counts once
		for depth, f := range s.Stack {
			if !isOwn(f) {
				continue
			}
			key := f
			if rec.measure == Time {
				key.Line = 0
			}
			if tallies[key] == nil {
				tallies[key] = newTally()
			}
			t := tallies[key]
			if slices.Contains(counted, t) {
				continue
			}
			if t.total += s.Weight; len(counted) == 0 {
				t.add(s, depth)
			} else if len(counted) == 1 {
				counted[0].callers[f.Function] += s.Weight
			}
			counted = append(counted, t)
		}
		if len(counted) == 0 && len(s.Stack) > 0 {
			outside.add(s, len(s.Stack))
		}
	}

	report := Report{Measure: rec.measure, Total: weigh(rec.samples), Sites: []Site{}, Note: rec.note}
	ranked := slices.SortedFunc(maps.Keys(tallies), func(a, b frame) int {
		return cmp.Or(cmp.Compare(tallies[b].own, tallies[a].own), cmp.Compare(a.Function, b.Function), a.Line-b.Line)
	})
	reader := files.NewReader(r.host.Roots)
	for _, key := range ranked[:min(len(ranked), limits.ProfileSites)] {
		if t := tallies[key]; t.own > 0 {
			site := t.site(key.Function)
			if line, _ := heaviest(t.lines); filepath.IsAbs(key.File) && line > 0 {
				site.Place = reader.Place(ctx, key.File, text.Pos{Line: line})
			}
			report.Sites = append(report.Sites, site)
		}
	}
	if outside.total = outside.own; outside.own > 0 {
		report.Outside = new(outside.site(""))
	}
	return report
}

// add counts a sample whose innermost frames, up to depth, are a library's.
func (t *tally) add(s sample, depth int) {
	if t.own += s.Weight; depth < len(s.Stack) {
		t.lines[s.Stack[depth].Line] += s.Weight
	}
	if depth > 0 {
		t.library[s.Stack[depth-1].Function] += s.Weight
	}
}

func (t *tally) site(function string) Site {
	site := Site{Function: function, Own: t.own, Total: t.total}
	if name, weight := heaviest(t.library); weight*3 >= t.own {
		site.Library = name
	}
	if name, weight := heaviest(t.callers); weight*2 > t.own {
		site.Caller = name
	}
	return site
}

func heaviest[K cmp.Ordered](weights map[K]int64) (key K, most int64) {
	for k, weight := range weights {
		if weight > most || weight == most && k < key {
			key, most = k, weight
		}
	}
	return key, most
}
