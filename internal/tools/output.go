package tools

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var outputTool = dispatch.New(dispatch.Spec{
	Name: "output", Group: "build", Effect: caller.Read, ListsWait: true,
	Doc: "Wait for a job's result, or read the new output of a job or debug session.",
}, output)

type outputArgs struct {
	ID    string `json:"id" doc:"job 3, session 1"`
	Match string `json:"match" doc:"Regex; searches all lines"`
	Until string `json:"until" doc:"Regex, or exit"`
	From  *int   `json:"from" doc:"Byte offset to read from" max:"9e15"`
}

// jobState is how a job stands. Its JSON field names are a promise.
type jobState struct {
	ID      string          `json:"id"`
	Title   string          `json:"title"`
	Running bool            `json:"running"`
	Result  dispatch.Result `json:"result,omitempty"` // of a job, as its tool gives it
	Ended   string          `json:"ended,omitempty"`  // how a session ended
	Error   string          `json:"error,omitempty"`
	Stopped bool            `json:"stopped,omitempty"`
}

func stateOf(j *job.Job) jobState {
	state := jobState{ID: j.ID, Title: j.Title, Running: j.Running()}
	if state.Running {
		return state
	}
	result, err := j.Result()
	worded, isResult := result.(dispatch.Result)
	ending, isEnding := result.(fmt.Stringer)
	switch {
	case errors.Is(err, job.ErrStopped):
		state.Stopped = true
	case err != nil:
		state.Error = dispatch.Sentence(err)
	case isResult && j.Kind == "job":
		state.Result = worded
	case isEnding:
		state.Ended = ending.String()
	}
	return state
}

// sentence says how the job stands, with no full stop.
func (s jobState) sentence() string {
	name := fmt.Sprintf("%s%s (%s)", strings.ToUpper(s.ID[:1]), s.ID[1:], s.Title)
	switch {
	case s.Running:
		return name + " is still running"
	case s.Stopped:
		return name + " was stopped"
	case s.Error != "":
		return name + " failed"
	case s.Ended != "":
		return name + " has ended: " + strings.TrimSuffix(s.Ended, ".")
	}
	return name + " has ended"
}

type outputResult struct {
	jobState
	Matched *bool  `json:"matched,omitempty"` // with a pattern as until: whether it came
	Output  string `json:"output"`
	From    int64  `json:"from"`              // the offset at which the reading began
	End     int64  `json:"end"`               // the offset after the newest output
	Dropped int64  `json:"dropped,omitempty"` // bytes before From that were asked for and are no longer kept

	match    bool    // Output has only matching lines
	offsets  []int64 // of each line of Output
	paging   bool    // the start of Output matters, and not its end
	onlyEnds bool    // the result stands in for the log
}

func output(ctx context.Context, ws *workspace.Workspace, a outputArgs) (outputResult, error) {
	j, err := ws.Jobs.Find(a.ID)
	if err != nil {
		return outputResult{}, err
	}
	var match, until *regexp.Regexp
	if a.Match != "" {
		if match, err = linePattern("match", a.Match); err != nil {
			return outputResult{}, err
		}
	}
	if a.Until != "" && a.Until != "exit" {
		if until, err = linePattern("until", a.Until); err != nil {
			return outputResult{}, err
		}
	}
	r := outputResult{From: j.Seen(ctx), match: match != nil, paging: a.From != nil}
	if a.From != nil {
		r.From = int64(*a.From)
	}
	reading := r.match || r.paging
	if a.Until != "" || j.Kind == "job" && !reading {
		caller.Progress(ctx, "waiting for "+j.ID)
		if came := j.Await(ctx, until, r.From); until != nil {
			r.Matched = &came
		}
		if errors.Is(ctx.Err(), context.Canceled) { // no one will read the answer, so nothing counts as seen
			return outputResult{}, ctx.Err()
		}
	}
	r.jobState = stateOf(j)
	if r.onlyEnds = r.Result != nil && !reading && until == nil; r.onlyEnds {
		r.End = j.Log.End()
		return r, nil
	}
	if reading {
		r.Result = nil
	}
	if r.match && !r.paging {
		r.From = 0
	}
	r.read(j, match)
	if !reading {
		j.MarkSeen(ctx, r.End)
	}
	return r, nil
}

func linePattern(name, pattern string) (*regexp.Regexp, error) {
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, fmt.Errorf("%s is not a regular expression: %w", name, err)
	}
	return regexp.Compile("(?m)" + pattern)
}

func (r *outputResult) read(j *job.Job, match *regexp.Regexp) {
	log, end, dropped := j.Log.Since(r.From)
	r.From, r.End, r.Dropped = end-int64(len(log)), end, dropped
	var kept strings.Builder
	at := r.From
	for line := range strings.Lines(log) {
		if match == nil || match.MatchString(strings.TrimRight(line, "\r\n")) {
			kept.WriteString(line)
			r.offsets = append(r.offsets, at)
		}
		at += int64(len(line))
	}
	r.Output = kept.String()
}

func (r outputResult) Word(w *dispatch.Answer) {
	if r.onlyEnds {
		r.Result.Word(w)
		if r.End > r.From {
			w.Line("That is the result of %s (%s); from=%d reads its log.", r.ID, r.Title, r.From)
		}
		return
	}
	notes := []string{r.sentence()}
	if r.Matched != nil && *r.Matched {
		notes = append(notes, "until matched")
	} else if r.Matched != nil {
		notes = append(notes, "until has not matched")
	}
	switch {
	case r.match:
		notes = append(notes, text.Count(len(r.offsets), "matching line"))
	case r.Output == "" && (r.paging || r.End == 0):
		notes = append(notes, "no output")
	case r.Output == "":
		notes = append(notes, "no new output")
	}
	w.Line("%s.", strings.Join(notes, "; "))
	if r.Error != "" {
		w.Within(w.Room()/2, func() { w.Text(r.Error, "raise budget") })
	}
	if r.Result != nil {
		w.Within(w.Room()/2, func() { r.Result.Word(w) })
	}
	if r.Dropped > 0 {
		w.Line("[%d earlier bytes are no longer kept]", r.Dropped)
	}
	if !r.paging && !r.match {
		w.Tail(r.Output, fmt.Sprintf("from=%d reads them", r.From))
		return
	}
	lines := slices.Collect(strings.Lines(r.Output))
	if shown := w.Fit(len(lines), func(i int) string { return strings.TrimRight(lines[i], "\r\n") }); shown < len(lines) {
		w.Line("[%s: from=%d reads on]", text.Count(len(lines)-shown, "more line"), r.offsets[shown])
	}
}
