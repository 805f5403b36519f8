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
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var outputTool = dispatch.New(dispatch.Spec{
	Name: "output", Group: "build", Effect: caller.Read, ListsWait: true,
	Doc: "Wait for a job's result, or read new output of a program, job, debug session or pane.",
}, output)

type outputArgs struct {
	ID     string    `json:"id" doc:"job 3, program 1"`
	Match  string    `json:"match" doc:"Regex; searches all lines"`
	Until  job.Until `json:"until" doc:"Regex, :port or exit"`
	From   *int      `json:"from" doc:"Byte offset" max:"9e15"`
	Screen bool      `json:"screen"`
}

type outputResult struct {
	jobState
	Matched *bool        `json:"matched,omitempty"` // with a pattern or a port as until: whether it came
	Output  string       `json:"output"`
	Screen  *proc.Screen `json:"screen,omitempty"`  // in place of Output
	From    int64        `json:"from"`              // the offset at which the reading began
	End     int64        `json:"end"`               // the offset after the newest output
	Dropped int64        `json:"dropped,omitempty"` // bytes before From that were asked for and are no longer kept

	empty    bool    // the log holds nothing
	match    bool    // Output has only matching lines
	offsets  []int64 // of each line of Output
	paging   bool    // the start of Output matters, and not its end
	onlyEnds bool    // the result stands in for the log
}

func output(ctx context.Context, ws *workspace.Workspace, a outputArgs) (outputResult, error) {
	j, err := ws.Consoles.Find(a.ID, false)
	if err != nil {
		return outputResult{}, err
	}
	var match *regexp.Regexp
	if a.Match != "" {
		if match, err = regexp.Compile(a.Match); err != nil {
			return outputResult{}, fmt.Errorf("match is not a regular expression: %w", err)
		}
	}
	r := outputResult{From: j.Seen(ctx), match: match != nil, paging: a.From != nil}
	if a.From != nil {
		r.From = int64(*a.From)
	}
	reading := r.match || r.paging
	if a.Screen && reading {
		return outputResult{}, errors.New("screen shows all that is on the terminal now, so it takes no match or from")
	}
	if a.Until.Given() || j.Kind == "job" && !reading && !a.Screen {
		caller.Progress(ctx, "waiting for "+j.ID)
		r.setMatched(a.Until, j.AwaitUntil(ctx, a.Until, r.From))
		if errors.Is(ctx.Err(), context.Canceled) { // no one will read the answer, so nothing counts as seen
			return outputResult{}, ctx.Err()
		}
	}
	if a.Screen && j.Terminal() == nil {
		return outputResult{}, fmt.Errorf("%s has no screen. Without screen, output reads its log", j.ID)
	}
	r.jobState = stateOf(j)
	switch r.onlyEnds = r.Result != nil && !reading && !a.Until.IsSign(); {
	case r.onlyEnds:
		r.End = j.Log.End()
	case reading:
		if r.Result = nil; !r.paging {
			r.From = 0
		}
		r.read(j, match)
	default:
		r.readNew(ctx, j, a.Screen)
	}
	return r, nil
}

// newOutput gives how a job stands and what the caller has not read of it, after a wait for until.
func newOutput(ctx context.Context, j *job.Job, until job.Until, came bool) outputResult {
	r := outputResult{jobState: stateOf(j), From: j.Seen(ctx)}
	r.setMatched(until, came)
	r.readNew(ctx, j, false)
	return r
}

func (r *outputResult) setMatched(until job.Until, came bool) {
	if until.IsSign() {
		r.Matched = &came
	}
}

// readNew takes the screen in place of the log for a full-screen program, whose log is only fragments.
func (r *outputResult) readNew(ctx context.Context, j *job.Job, screen bool) {
	if t := j.Terminal(); t != nil && (screen || t.IsFull()) {
		now := t.Screen()
		r.Screen, r.End = &now, j.Log.End()
	} else {
		r.read(j, nil)
	}
	j.MarkSeen(ctx, r.End)
}

func (r *outputResult) read(j *job.Job, match *regexp.Regexp) {
	if t := j.Terminal(); t != nil {
		t.Sync()
	}
	log, end, dropped := j.Log.Since(r.From)
	r.From, r.End, r.Dropped = end-int64(len(log)), end, dropped
	r.empty = end == j.Log.Start()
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
	case r.Screen != nil:
		notes = append(notes, fmt.Sprintf("its screen is %dx%d, with the cursor at row %d, column %d", r.Screen.Columns, r.Screen.Rows, r.Screen.CursorRow, r.Screen.CursorColumn))
	case r.match:
		notes = append(notes, text.Count(len(r.offsets), "matching line"))
	case r.Output == "" && (r.paging || r.empty):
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
	if r.Screen != nil {
		w.Text(strings.Join(r.Screen.Lines, "\n"), "raise budget")
		return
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
