package job

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// Registry holds a workspace's running jobs and its latest finished ones. The zero value is ready.
type Registry struct {
	// Prepare, if set, is called with each new job before anything else sees it.
	Prepare func(*Job)
	Events  *event.Stream

	mu     sync.Mutex // guards the fields below
	jobs   []*Job     // oldest first
	counts map[string]int
	closed bool
}

// Start runs work as a job. Its context keeps the values of ctx, the caller among them, but ends
// only when the job is stopped.
func (r *Registry) Start(ctx context.Context, spec Spec, work func(context.Context) (any, error)) *Job {
	j := newJob(spec)
	ctx, j.cancel = context.WithCancelCause(context.WithValue(context.WithoutCancel(ctx), jobKey{}, j))
	if r.Prepare != nil {
		r.Prepare(j)
	}
	r.add(j)
	r.Events.Log(event.Jobs, event.Event{Kind: "started", Source: j.ID, Message: j.Title})
	go func() {
		defer func() { r.Events.Log(event.Jobs, j.ending()) }()
		defer close(j.done)
		defer j.cancel(nil)
		defer Recover(&j.err)
		j.result, j.err = work(ctx)
	}()
	return j
}

func (j *Job) ending() event.Event {
	e := event.Event{Kind: "ended", Source: j.ID, Message: j.Title}
	if how, ok := j.result.(fmt.Stringer); errors.Is(j.err, ErrStopped) {
		e.Kind = "stopped"
	} else if j.err != nil {
		e.Kind, e.Message = "failed", j.err.Error()
	} else if ok {
		e.Message += ": " + how.String()
	}
	return e
}

// Recover, when deferred, turns a panic into an error, so that one call cannot end the server.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		slog.Error("panic", "cause", cause, "stack", string(debug.Stack()))
		*err = fmt.Errorf("Vise has a bug: %v. Its log has the stack", cause)
	}
}

func (r *Registry) add(j *Job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts == nil {
		r.counts = map[string]int{}
	}
	if r.closed {
		j.cancel(ErrStopped)
	}
	// If two calls replace one job at once, the second finds it running, and takes a new id.
	if at := slices.IndexFunc(r.jobs, func(old *Job) bool { return old.ID == j.Replaces && !old.Running() }); at >= 0 {
		j.ID, r.jobs = j.Replaces, slices.Delete(r.jobs, at, at+1)
	} else {
		r.counts[j.Kind]++
		j.ID = fmt.Sprintf("%s %d", j.Kind, r.counts[j.Kind])
	}
	finished := 0
	for i, old := range slices.Backward(r.jobs) {
		if !old.Running() {
			if finished++; finished > limits.FinishedJobs {
				r.jobs = slices.Delete(r.jobs, i, i+1)
			}
		}
	}
	r.jobs = append(r.jobs, j)
}

// All lists the jobs, oldest first.
func (r *Registry) All() []*Job {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.jobs)
}

// Running lists the jobs that have not ended, oldest first.
func (r *Registry) Running() []*Job {
	return slices.DeleteFunc(r.All(), func(j *Job) bool { return !j.Running() })
}

// Find looks up "job 3", "session 1" or, where only one fits, "3". No id means the one running
// job, or with none running, the latest.
func (r *Registry) Find(id string) (*Job, error) {
	all, fits := r.All(), r.Running()
	if len(all) == 0 {
		return nil, errors.New("no job has run since the workspace server started")
	}
	if id != "" {
		want := strings.ToLower(strings.ReplaceAll(id, " ", ""))
		fits = slices.DeleteFunc(slices.Clone(all), func(j *Job) bool {
			kind, number, _ := strings.Cut(j.ID, " ")
			return want != number && want != kind+number
		})
	}
	switch {
	case len(fits) == 1:
		return fits[0], nil
	case len(fits) > 1:
		return nil, fmt.Errorf("several fit, so give one as id: %s", titles(fits))
	case id == "":
		return all[len(all)-1], nil
	}
	return nil, fmt.Errorf("there is no %q. The latest are: %s", id, titles(all))
}

func titles(jobs []*Job) string {
	var names []string
	for _, j := range slices.Backward(jobs) {
		names = append(names, fmt.Sprintf("%s (%s)", j.ID, j.Title))
	}
	return text.Some(names, 8)
}

// Close stops every job, and any that is started later.
func (r *Registry) Close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.StopAll()
}

// StopAll stops the jobs that are running.
func (r *Registry) StopAll() {
	var stopping sync.WaitGroup
	for _, j := range r.Running() {
		stopping.Go(j.Stop)
	}
	stopping.Wait()
}
