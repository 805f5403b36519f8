// Package console runs programs and named tasks on terminals, and keeps named panes of text. Each
// program is a job, whose log is what it has printed.
package console

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// Kind is the kind of a program's job.
const Kind = "program"

// Service holds a workspace's panes. Its programs belong to the registry of jobs, which ends them.
type Service struct {
	Projects *project.Service
	Jobs     *job.Registry
	// Hosted, if set, reports whether a running app reloads a file by itself.
	Hosted func(path string) bool
	// Surround, if set, adds to the environment of each program.
	Surround func(context.Context) context.Context

	mu      sync.Mutex // guards the fields below
	panes   []*job.Job
	watches []*watch
}

// Request names a program or a task. With neither, it means the startup project, or the one main program.
type Request struct {
	project.LaunchRequest
	Task string
	// Watch reloads the program when its files change. Until then says when a restarted one is up.
	Watch bool
	Until job.Until
}

// Program is a request that is under way.
type Program struct {
	*job.Job
	started chan struct{} // closed once it has been built and its first process runs
}

// Start builds a program and runs it, as a job whose result is a proc.Exit.
func (s *Service) Start(ctx context.Context, r Request) (*Program, error) { return s.start(ctx, r, "") }

// Restart stops a program if it still runs, and builds and runs it again under the same id.
func (s *Service) Restart(ctx context.Context, j *job.Job) (*Program, error) {
	r, ok := j.Request.(Request)
	if !ok {
		return nil, fmt.Errorf("%s is not a program. To do it again, repeat the call that started it", j.ID)
	}
	j.Stop()
	return s.start(ctx, r, j.ID)
}

func (s *Service) start(ctx context.Context, r Request, replaces string) (*Program, error) {
	if r.Program != "" && r.Task != "" {
		return nil, errors.New("give program or task, not both")
	}
	running := 0
	for _, j := range s.Jobs.Running() {
		if j.Kind == Kind {
			running++
		}
	}
	if running >= limits.Programs {
		return nil, fmt.Errorf("%d programs are running, which is the limit. status lists them, and control stops one", running)
	}
	title := r.Program + r.Task
	if title == "" {
		title = "the main program"
	}
	if s.Surround != nil {
		ctx = s.Surround(ctx)
	}
	p := &Program{started: make(chan struct{})}
	spec := job.Spec{Kind: Kind, Title: text.Clip(title, 100), Effect: caller.Run, Request: r, Replaces: replaces}
	p.Job = s.Jobs.Start(ctx, spec, func(ctx context.Context) (any, error) {
		started := sync.OnceFunc(func() { close(p.started) })
		if r.Watch {
			return s.watched(ctx, r, started)
		}
		var err error
		if r.Scratch, err = s.Projects.Scratch("run"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(r.Scratch)
		steps, err := s.plan(ctx, r)
		if err != nil {
			return nil, err
		}
		job.From(ctx).Log.Clear() // of what the build has printed
		return perform(ctx, steps, started)
	})
	return p, nil
}

// patience bounds the wait for a new program to come to rest, since one may print without end.
const patience = 10 * time.Second

// Await waits for until, and reports whether it came. With none, it waits for the program to end or
// come to rest. If the call is cancelled, it stops the program.
func (p *Program) Await(ctx context.Context, until job.Until) (came bool) {
	select {
	case <-p.started:
	case <-p.Done():
	case <-ctx.Done():
	}
	if p.Terminal() != nil {
		caller.Progress(ctx, "waiting for "+p.ID)
		came = p.Respond(ctx, until, p.Log.Start(), patience)
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		p.Stop()
	}
	return came
}

// step is one command of a program or task.
type step struct {
	proc.Spec
	name string
	// background says that the steps after it do not wait for it. It has no terminal, and ends with them.
	background bool
	language   *backend.Language // of a program
	compiled   bool
}

// perform runs steps in turn, until one fails.
func perform(ctx context.Context, steps []step, started func()) (exit proc.Exit, err error) {
	j := job.From(ctx)
	for i, step := range steps {
		step.Log = j.Log
		if len(steps) > 1 {
			fmt.Fprintf(j.Log, "[task %s]\n", step.name)
		}
		if step.background && i < len(steps)-1 {
			p, err := proc.Start(step.Spec)
			if err != nil {
				return exit, err
			}
			defer p.Stop()
			continue
		}
		if exit, err = onTerminal(ctx, step.Spec, started); err != nil || exit.Code != 0 {
			break
		}
	}
	return exit, err
}

func onTerminal(ctx context.Context, spec proc.Spec, started func()) (_ proc.Exit, err error) {
	if spec.Terminal, err = job.From(ctx).OpenTerminal(); err != nil {
		return proc.Exit{}, err
	}
	defer spec.Terminal.Close()
	p, err := proc.Start(spec)
	if err != nil {
		return proc.Exit{}, err
	}
	job.From(ctx).Pid.Store(int64(p.Pid))
	started()
	return p.Wait(ctx)
}
