// Package job tracks work that can outlast a call: builds, test runs, traces and debug sessions.
// Each has a short id, a log, and in the end a result.
package job

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/proc"
)

// ErrStopped is the cause with which Stop cancels a job's context.
var ErrStopped = errors.New("it was stopped")

// Spec describes a job.
type Spec struct {
	Kind   string        // "job", "program" or "session"; each kind is numbered by itself
	Title  string        // what it does, such as "test ./cart"
	Effect caller.Effect // the permission that started it, which is all that stopping it needs
	// Request is what its owner needs to start it again.
	Request any
	// Replaces is the id of an ended job whose place it takes, or "".
	Replaces string
}

// Job is one piece of long work. Its goroutine ends when the work returns; Stop and
// Registry.Close cancel the work's context and wait for that.
type Job struct {
	Spec
	ID      string // such as "job 3"
	Log     *proc.Buffer
	Started time.Time
	// Pid is that of the program that it runs now, or of a process from which that descends; or 0.
	Pid atomic.Int64

	cancel context.CancelCauseFunc
	done   chan struct{}
	result any // result and err are set before done is closed
	err    error

	terminal atomic.Pointer[proc.Terminal]

	mu   sync.Mutex
	seen map[string]int64 // by client: the offset up to which it has read the log
}

func newJob(spec Spec) *Job {
	return &Job{Spec: spec, Log: new(proc.Buffer), Started: time.Now(), done: make(chan struct{}), seen: map[string]int64{}}
}

// Idle makes a job that is only a log, named by its kind and title. It is in no registry and never ends.
func Idle(spec Spec) *Job {
	j := newJob(spec)
	j.ID = spec.Kind + " " + spec.Title
	return j
}

// Done is closed when the work has returned.
func (j *Job) Done() <-chan struct{} { return j.done }

// Running reports whether the work is still going on.
func (j *Job) Running() bool {
	select {
	case <-j.done:
		return false
	default:
		return true
	}
}

// Result waits for the work and gives what it returned.
func (j *Job) Result() (any, error) {
	<-j.done
	return j.result, j.err
}

// Stop cancels the work and waits until it has returned.
func (j *Job) Stop() {
	j.cancel(ErrStopped)
	<-j.done
}

// OpenTerminal gives the job a terminal, in place of any earlier one, which control types into and
// whose output goes to the log. The caller closes it.
func (j *Job) OpenTerminal() (*proc.Terminal, error) { return j.OpenTerminalTo(j.Log) }

// OpenTerminalTo is OpenTerminal for a caller that decides what of the output goes to the log.
func (j *Job) OpenTerminalTo(log *proc.Buffer) (*proc.Terminal, error) {
	t, err := proc.NewTerminal(log)
	if err == nil {
		j.terminal.Store(t)
	}
	return t, err
}

// Terminal gives the job's latest terminal, or nil.
func (j *Job) Terminal() *proc.Terminal { return j.terminal.Load() }

// Clear empties the log and the screen.
func (j *Job) Clear() {
	if t := j.Terminal(); t != nil {
		t.Sync()
		t.Clear()
	}
	j.Log.Clear()
}

// Seen is the offset up to which the caller has read the log.
func (j *Job) Seen(ctx context.Context) int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.seen[caller.From(ctx).ID]
}

// MarkSeen records that the caller has read the log up to an offset.
func (j *Job) MarkSeen(ctx context.Context, offset int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	id := caller.From(ctx).ID
	j.seen[id] = max(j.seen[id], offset)
}

type jobKey struct{}

// Without gives a context whose work writes to no job's log.
func Without(ctx context.Context) context.Context {
	return context.WithValue(ctx, jobKey{}, (*Job)(nil))
}

// From gives the job whose work runs under this context, or nil.
func From(ctx context.Context) *Job {
	j, _ := ctx.Value(jobKey{}).(*Job)
	return j
}
