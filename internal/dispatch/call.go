package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

// Request is one call. It crosses the private socket between binaries of different ages, so fields
// may be added to it but not changed.
type Request struct {
	Tool   string          `json:"tool"`
	Args   json.RawMessage `json:"args,omitempty"`
	Caller caller.Caller   `json:"caller"`
	JSON   bool            `json:"json,omitempty"` // answer with data in place of text
	// Notice is news from the way in, such as a restart of the server. It joins the answer, within
	// the same budget.
	Notice string `json:"notice,omitempty"`
	// Wait is the tool's own default, for Bounds.
	Wait time.Duration `json:"-"`
}

// Response is a call's answer.
type Response struct {
	Text    string          `json:"text"`
	IsError bool            `json:"isError,omitempty"`
	Refusal *caller.Refusal `json:"refusal,omitempty"` // set where a person could allow the call
	Images  []Image         `json:"images,omitempty"`
	// A dialect's answer has a fixed form, so the notice stands beside it.
	Aside string `json:"aside,omitempty"`
	MIME  string `json:"mime,omitempty"` // of Text, where a dialect tells it
}

// Image is a picture that goes with an answer, outside its budget.
type Image struct {
	PNG  []byte `json:"png"`
	File string `json:"file"` // that holds it too, for a while
}

// Dispatcher runs tools on one workspace.
type Dispatcher struct {
	Workspace *workspace.Workspace
	Tools     []*Tool
}

const (
	progressEvery = time.Second
	// leastWait lets a call with wait=0 give the answer that it has at hand.
	leastWait = 500 * time.Millisecond
)

// Call runs one call. It returns within the call's wait, whatever the tool does. Until then it
// passes word of what is going on to progress, which may be nil, and never from another goroutine.
func (d *Dispatcher) Call(ctx context.Context, req Request, progress func(string)) Response {
	began := time.Now()
	if ignored := d.Workspace.Config.Notice(req.Caller.ID); req.Tool != "status" { // which says it anyway
		req.Notice = strings.TrimSpace(req.Notice + "\n" + ignored)
	}
	if d.Workspace.Desk.Running() && req.Caller.May(caller.Write) {
		req.Caller.Allow = append(slices.Clone(req.Caller.Allow), caller.Run)
	}
	end := func(string, bool) {}
	result, budget, err := d.call(caller.With(ctx, req.Caller), req, progress, func(title string, effect caller.Effect) {
		end = d.Workspace.Activity.Begin(req.Caller, title, effect)
	})
	if _, asks := errors.AsType[*caller.Refusal](err); !asks { // whose text a prompt may take the place of
		req.Notice = strings.TrimSpace(req.Notice + "\n" + d.Workspace.Activity.Notes(req.Caller.ID))
	}
	response := Respond(req, budget, result, err)
	end(response.Text, response.IsError)
	slog.Info("call", "tool", text.Clip(req.Tool, 60), "client", req.Caller.ID, "failed", response.IsError,
		"ms", time.Since(began).Milliseconds(), "bytes", len(response.Text), "goroutines", runtime.NumGoroutine())
	return response
}

// Look runs a call for a view that shows its result, and leaves no record of it, not even a job.
func (d *Dispatcher) Look(ctx context.Context, req Request) Response {
	result, budget, err := d.call(caller.With(ctx, req.Caller), req, nil, nil)
	return Respond(req, budget, result, err)
}

func (d *Dispatcher) call(ctx context.Context, req Request, progress func(string), begin func(string, caller.Effect)) (_ Result, budget int, err error) {
	defer job.Recover(&err)
	tool, err := Find(d.Tools, req.Tool)
	if err != nil {
		return nil, 0, err
	}
	args, shared, err := tool.decode(req.Args)
	title := tool.title(req.Args)
	if begin != nil {
		begin(title, tool.Effect)
	}
	if err != nil {
		return nil, shared.Budget, fmt.Errorf("%s: %w", tool.Name, err)
	}
	budget = cmp.Or(shared.Budget, tool.Budget)
	if err := d.permit(req.Caller, tool, args); err != nil {
		return nil, budget, err
	}
	c := &running{tool: tool, wait: shared.wait(tool.Wait), progress: progress}
	ctx = caller.WithProgress(ctx, func(doing string) { c.doing.Store(&doing) })
	work := func(ctx context.Context) (_ Result, err error) {
		if tool.Effect != caller.Read && !tool.StartsNothing {
			if ctx, err = d.Workspace.Display.Place(ctx); err != nil {
				return nil, err
			}
		}
		return tool.run(ctx, d.Workspace, args)
	}
	var result Result
	if tool.Job && begin != nil || tool.Effect == caller.Write && d.Workspace.Desk.Applies(ctx) { // a person may take longer than any wait
		result, err = c.asJob(ctx, d.Workspace.Jobs, title, work)
	} else {
		result, err = c.direct(ctx, work)
	}
	return result, budget, err
}

// Find looks a tool up by name.
func Find(tools []*Tool, name string) (*Tool, error) {
	var names []string
	for _, t := range tools {
		if t.FullName() == name {
			return t, nil
		}
		if t.Dialect == DialectOf(name) {
			names = append(names, t.FullName())
		}
	}
	if near := text.Nearest(name, names); near != "" {
		return nil, fmt.Errorf("there is no tool %.60q. Did you mean %q?", name, near)
	}
	return nil, fmt.Errorf("there is no tool %.60q. The tools are: %s", name, strings.Join(names, ", "))
}

func (d *Dispatcher) permit(c caller.Caller, tool *Tool, args any) error {
	need := tool.Effect
	if lesser, ok := args.(Lesser); ok && !c.May(need) {
		need = lesser.Needs(d.Workspace)
	}
	return Require(d.Workspace, c, tool.Name, need)
}

// Require refuses a caller who lacks a permission. A handler uses it, before any effect, for a need
// that its arguments alone do not show.
func Require(ws *workspace.Workspace, c caller.Caller, what string, need caller.Effect) error {
	switch {
	case c.May(need):
		return nil
	case !c.May(caller.Write):
		cure := "take --read-only off its `vise mcp` command"
		if need == caller.Run {
			cure += ", and add `--allow run`"
		}
		return fmt.Errorf("%s is refused: it needs the %s permission, and this client is read-only. A person can %s", what, need, cure)
	}
	return &caller.Refusal{
		Reason: fmt.Sprintf("%s is refused: the %s permission is off. A person turns it on by adding `--allow %[2]s` "+
			"to this client's `vise mcp` command, with the switch in `vise panel`, or by accepting the client's prompt", what, need),
		Question: fmt.Sprintf("Let the agent run and debug programs in %s?", ws.Root),
		Grant:    string(need),
	}
}

// running is a call between its start and its answer.
type running struct {
	tool     *Tool
	wait     time.Duration
	progress func(string)
	doing    atomic.Pointer[string] // the handler's latest caller.Progress
}

// margin is the part of the wait that is kept for wording and sending the answer.
func (c *running) margin() time.Duration { return min(c.wait/10, time.Second) }

// direct runs the handler under a deadline, and answers without it if it overstays.
func (c *running) direct(ctx context.Context, work func(context.Context) (Result, error)) (Result, error) {
	limit := c.wait - c.margin()
	if !c.tool.ListsWait { // to such a tool, wait=0 cannot mean "look and do not wait"
		limit = max(limit, leastWait*4/5)
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var outcome struct {
		result Result
		err    error
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer job.Recover(&outcome.err)
		outcome.result, outcome.err = work(limited)
	}()
	finished := c.await(ctx, done, max(c.wait-c.margin()/4, leastWait))
	switch {
	case !finished && ctx.Err() != nil:
		return nil, errCancelled
	case !finished && c.tool.Effect != caller.Read:
		return nil, fmt.Errorf("%s did not finish within %v (%s), and may have taken effect. Look at status before repeating it", c.tool.Name, c.wait, c.status())
	case !finished || outcome.err == context.DeadlineExceeded: //nolint:errorlint // A wrapped one has its own words.
		return nil, fmt.Errorf("%s did not finish within %v (%s). Repeat it, with a longer wait if need be", c.tool.Name, c.wait, c.status())
	}
	return outcome.result, outcome.err
}

var errCancelled = errors.New("the call was cancelled")

// asJob runs the handler as a job, which goes on if it outlasts the wait.
func (c *running) asJob(ctx context.Context, jobs *job.Registry, title string, work func(context.Context) (Result, error)) (Result, error) {
	spec := job.Spec{Kind: "job", Title: title, Effect: c.tool.Effect}
	j := jobs.Start(ctx, spec, func(ctx context.Context) (any, error) { return work(ctx) })
	if c.await(ctx, j.Done(), c.wait-c.margin()) {
		result, err := j.Result()
		if err != nil {
			return nil, err
		}
		return result.(Result), nil
	}
	if ctx.Err() != nil {
		j.Stop()
		return nil, errCancelled
	}
	if c.tool.Dialect != "" { // whose answers have no form for this
		return nil, fmt.Errorf("%s has not finished (%s), and goes on as %s. Do not repeat it", c.tool.Name, c.status(), j.ID)
	}
	return stillRunning{Job: j.ID, Running: true, Doing: c.status(), Output: j.Log.Tail(5)}, nil
}

// await reports progress until done is closed, and then says true; or until ctx or the limit ends.
func (c *running) await(ctx context.Context, done <-chan struct{}, limit time.Duration) bool {
	timeout, tick := time.NewTimer(limit), time.NewTicker(progressEvery)
	defer timeout.Stop()
	defer tick.Stop()
	for {
		select {
		case <-done:
			return true
		case <-ctx.Done():
			return false
		case <-timeout.C:
			return false
		case <-tick.C:
			if c.progress != nil {
				c.progress(c.status())
			}
		}
	}
}

func (c *running) status() string {
	if doing := c.doing.Load(); doing != nil {
		return *doing
	}
	return "working on " + c.tool.Name
}

// stillRunning answers for a job that has outlasted its call.
type stillRunning struct {
	Job     string `json:"job"`
	Running bool   `json:"running"`
	Doing   string `json:"doing"`
	Output  string `json:"output,omitempty"`
}

func (r stillRunning) Word(w *Answer) {
	w.Line("Still running as %s (%s). `output id=%[1]q` waits for its result; `control id=%[1]q action=stop` ends it.", r.Job, r.Doing)
	w.Tail(r.Output, "output shows it")
}
