package tools

import (
	"context"
	"errors"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/console"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/workspace"
)

var runTool = dispatch.New(dispatch.Spec{
	Name: "run", Group: "build", Effect: caller.Run,
	Doc: "Build and start a program or named task on a terminal; returns its first output.",
}, run)

type runArgs struct {
	Program string    `json:"program"`
	Task    string    `json:"task"`
	Project string    `json:"project"`
	Args    []string  `json:"args"`
	Env     []string  `json:"env"`
	Cwd     string    `json:"cwd"`
	Watch   bool      `json:"watch" doc:"Reload on edits"`
	Until   job.Until `json:"until" doc:"Regex, :port or exit"`
}

func run(ctx context.Context, ws *workspace.Workspace, a runArgs) (outputResult, error) {
	if a.Until.Listening(ctx) {
		return outputResult{}, errors.New("nothing was started: the port of until takes connections already, so it would say nothing " +
			"about this program. status lists what is running, and control restarts or stops it")
	}
	launch := project.LaunchRequest{Program: a.Program, Project: a.Project, Args: a.Args, Env: a.Env, Cwd: a.Cwd}
	p, err := ws.Consoles.Start(ctx, console.Request{LaunchRequest: launch, Task: a.Task, Watch: a.Watch, Until: a.Until})
	if err != nil {
		return outputResult{}, err
	}
	return firstOutput(ctx, p, a.Until)
}

// firstOutput is an error if the program could not be built or started, but not if it then failed.
func firstOutput(ctx context.Context, p *console.Program, until job.Until) (outputResult, error) {
	came := p.Await(ctx, until)
	if !p.Running() {
		if _, err := p.Result(); err != nil && p.Log.End() == p.Log.Start() || err != nil && p.Terminal() == nil {
			return outputResult{}, err
		}
	}
	return newOutput(ctx, p.Job, until, came), nil
}
