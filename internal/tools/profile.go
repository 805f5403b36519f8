package tools

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/profile"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var profileTool = dispatch.New(dispatch.Spec{
	Name: "profile", Group: "debug", Effect: caller.Run, Job: true,
	Doc: "Find the hottest functions or the lines that hold memory.",
}, runProfile)

type profileArgs struct {
	Program string       `json:"program"`
	Test    string       `json:"test"`
	Attach  string       `json:"attach" doc:"pid, name or :port"`
	Kind    profile.Kind `json:"kind" default:"cpu"`
	Seconds float64      `json:"seconds" default:"10" max:"600" doc:"At most"`
	Args    []string     `json:"args"`
	Env     []string     `json:"env"`
}

type profileResult struct {
	profile.Report
	seconds float64
}

func runProfile(ctx context.Context, ws *workspace.Workspace, a profileArgs) (profileResult, error) {
	if a.Seconds < 0.1 {
		return profileResult{}, errors.New("give seconds of 0.1 or more")
	}
	report, err := profile.Run(ctx, ws.Projects, profile.Request{
		LaunchRequest: project.LaunchRequest{Program: a.Program, Test: a.Test, Args: a.Args, Env: a.Env},
		Attach:        a.Attach, Kind: a.Kind, Limit: time.Duration(a.Seconds * float64(time.Second)),
	})
	return profileResult{report, a.Seconds}, err
}

var measureWords = map[profile.Measure]string{
	profile.Time:      "of CPU",
	profile.Live:      "in use at the end",
	profile.Peak:      "in use near its peak (little is left at the end)",
	profile.Allocated: "allocated in all (little is left at the end)",
}

func (r profileResult) Word(w *dispatch.Answer) {
	const listed, fewSamples = 10, int64(100 * time.Millisecond)
	end := "It is still running"
	switch {
	case r.Exit != nil:
		end = "It " + r.Exit.String()
	case !r.Attached:
		end = fmt.Sprintf("It was stopped after %g s", r.seconds)
	case r.Expired:
		end = fmt.Sprintf("It was watched for %g s, and left running", r.seconds)
	case r.Measure == profile.Time:
		end = "It has ended"
	}
	if r.Total == 0 {
		w.Line("No samples of %s were taken, so it did very little. %s.", r.Subject, end)
	} else {
		w.Line("%s: %s %s. %s.", r.Subject, r.Measure.Amount(r.Total), measureWords[r.Measure], end)
	}
	if r.Measure == profile.Time && r.Total > 0 && r.Total < fewSamples {
		w.Line("That is too short to rank reliably; give it more work.")
	}
	if r.Note != "" {
		w.Line("Note: %s.", r.Note)
	}
	sites := r.Sites
	for len(sites) > listed || len(sites) > 1 && sites[len(sites)-1].Own*100 < r.Total {
		sites = sites[:len(sites)-1]
	}
	w.Within(w.Room()-len(r.Pprof)-len(r.FlameGraph)-150, func() {
		w.List(len(sites), "site", "raise budget", func(i int) string { return r.wordSite(sites[i]) })
	})
	if r.Outside != nil && r.Outside.Own*20 >= r.Total {
		w.Line("%s outside the workspace's code", r.share(r.Outside.Own))
	}
	if r.Pprof != "" {
		w.Line("pprof: %s\nFlame graph: %s", r.Pprof, r.FlameGraph)
	}
	w.Tail(r.Output, "output shows it")
}

func (r profileResult) share(weight int64) string {
	percent := fmt.Sprintf("%.0f%%", 100*float64(weight)/float64(r.Total))
	if r.Measure == profile.Time {
		return percent
	}
	return percent + " " + r.Measure.Amount(weight)
}

func (r profileResult) wordSite(s profile.Site) string {
	line := r.share(s.Own) + " " + text.Clip(s.Function, 120)
	if s.Path != "" {
		line += fmt.Sprintf("  %s  %s", s.Place, text.Clip(s.Source, 120))
	}
	var notes []string
	if s.Library != "" {
		notes = append(notes, "in "+text.Clip(s.Library, 80))
	}
	if (s.Total-s.Own)*20 >= r.Total {
		notes = append(notes, r.share(s.Total)+" with callees")
	}
	if s.Caller != "" {
		notes = append(notes, "from "+text.Clip(s.Caller, 80))
	}
	if len(notes) > 0 {
		line += "  (" + text.Some(notes, len(notes)) + ")"
	}
	return line
}
