// Package profile finds where a program spends its time or keeps its memory. Each runtime has a
// recorder, which gives weighted stacks; the ranking, the pprof file and the flame graph are shared.
package profile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/running"
)

// Kind is what a profile is of.
type Kind string

// The kinds.
const (
	CPU    Kind = "cpu"
	Memory Kind = "memory"
)

// Enum lists the values for a tool's schema.
func (Kind) Enum() []string { return []string{"cpu", "memory"} }

// Request asks for a profile of a program, a test or a running process.
type Request struct {
	project.LaunchRequest
	Attach string // a process id, a name or ":port"
	Kind   Kind
	Limit  time.Duration // after which a program is stopped, or a process left alone
}

// A recorder profiles the programs of one runtime. A language's row names its own.
type recorder struct {
	launch, attach func(context.Context, *run) (recording, error)
}

var recorders = map[string]recorder{
	"go":     {launchGo, attachGo},
	"python": {launchPython, attachPython},
	"node":   {launchNode, attachNode},
	"dotnet": {launchDotnet, attachDotnet},
	"native": {launchPerf, attachPerf},
	"rust":   {launchPerf, attachPerf},
}

// A run is one use of a recorder.
type run struct {
	Request
	host     project.Host
	launch   project.Launch
	target   running.Process // of an attach
	endpoint string          // of a .NET runtime

	process *proc.Process // what start started
	expired bool          // the limit ended the recording
}

// Run makes a profile. It ends whatever it has started, and leaves a process that it attached to running.
func Run(ctx context.Context, projects *project.Service, request Request) (Report, error) {
	r := &run{Request: request, host: projects.Host}
	var err error
	if r.Scratch, err = projects.Scratch("profile"); err != nil {
		return Report{}, err
	}
	defer os.RemoveAll(r.Scratch)
	title, record, err := r.prepare(ctx, projects)
	if err != nil {
		return Report{}, err
	}
	caller.Progress(ctx, "profiling "+title)
	recorded, err := record(ctx, r)
	if r.process != nil {
		r.process.Stop()
	}
	if ctx.Err() != nil {
		return Report{}, context.Cause(ctx)
	}
	if err != nil {
		return Report{}, fmt.Errorf("cannot profile %s: %w", title, err)
	}
	report := r.rank(ctx, recorded)
	report.Subject, report.Attached = title, r.Attach != ""
	if report.Expired = r.expired; !r.expired && !report.Attached {
		if report.Exit = new(r.process.Exit()); report.Exit.Code != 0 {
			report.Output = r.process.Log.Tail(5)
		}
	}
	if report.Total > 0 {
		err = r.save(recorded, &report)
	}
	return report, err
}

func (r *run) prepare(ctx context.Context, projects *project.Service) (title string, record func(context.Context, *run) (recording, error), err error) {
	if r.Attach != "" {
		if r.Program != "" || r.Test != "" || len(r.Args)+len(r.Env) > 0 {
			return "", nil, errors.New("attach takes a process that is running, so leave out program, test, args and env")
		}
		r.target, err = running.Find(ctx, r.Attach)
		return r.target.String(), recorders[r.target.Runtime].attach, err
	}
	r.Plain, r.GoProbe = true, goProbe
	if r.launch, err = projects.Prepare(ctx, r.LaunchRequest); err != nil {
		return "", nil, err
	}
	if r.launch.Language == nil || recorders[r.launch.Language.Debug.Runtime].launch == nil {
		return "", nil, fmt.Errorf("there is no profiler for %s. There is one for Go, Python, Node, .NET, C, C++ and Rust", r.launch.Title)
	}
	return r.launch.Title, recorders[r.launch.Language.Debug.Runtime].launch, nil
}

// start starts the program, with its output in the job's log.
func (r *run) start(ctx context.Context, command []string, env ...string) (err error) {
	r.process, err = proc.Start(proc.Spec{Command: command, Dir: r.launch.Dir, Env: r.launch.Env.With(env...), Log: project.Log(ctx)})
	return err
}

// await waits until done is closed or the limit has passed.
func (r *run) await(ctx context.Context, done <-chan struct{}) {
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(r.Limit):
		r.expired = true
	}
}

// probed runs a program that has a probe in it, and gives what that wrote. The probe keeps the time
// itself, since no signal can be spared for it, and writes a second file if the limit ended it.
func (r *run) probed(ctx context.Context, command []string) ([]byte, error) {
	output := r.scratchFile("profile")
	err := r.start(ctx, command, "VISE_PROFILE="+string(r.Kind), "VISE_PROFILE_FILE="+output, fmt.Sprint("VISE_PROFILE_MS=", r.Limit.Milliseconds()))
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, r.Limit+limits.ProfileWriting)
	defer cancel()
	_, _ = r.process.Wait(limited) // the file says whether there is a profile
	r.expired = project.IsFile(output + ".expired")
	data, err := os.ReadFile(output)
	if err != nil {
		return nil, r.died()
	}
	return data, nil
}

// died is the error for a program that ended without leaving a profile.
func (r *run) died() error {
	r.process.Stop()
	return fmt.Errorf("it %s before its profile was written. Its last output:\n%s", r.process.Exit(), r.process.Log.Tail(12))
}
