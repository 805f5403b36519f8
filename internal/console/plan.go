package console

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
)

// plan builds what a request names, and gives the commands that run it.
func (s *Service) plan(ctx context.Context, r Request) ([]step, error) {
	if err := r.Env.Check(); err != nil {
		return nil, err
	}
	if r.Task != "" {
		return s.taskSteps(ctx, r)
	}
	r.Plain = true
	launch, err := s.Projects.Prepare(ctx, r.LaunchRequest)
	if err == nil {
		return []step{{Spec: proc.Spec{Command: launch.Command(), Dir: launch.Dir, Env: launch.Env}, language: launch.Language, compiled: launch.Compiled}}, nil
	}
	if _, unknown := errors.AsType[*project.NoProgramError](err); !unknown {
		return nil, err
	}
	path, ok := s.executable(ctx, r)
	if !ok {
		return nil, err
	}
	spec, err := s.spec(ctx, append([]string{path}, r.Args...), r.Cwd, r.Env)
	return []step{{Spec: spec}}, err
}

// executable finds what no ecosystem knows: a script in the workspace, or a program on PATH.
func (s *Service) executable(ctx context.Context, r Request) (string, bool) {
	name := strings.TrimSpace(r.Program)
	if own, err := s.Projects.Roots.Own(ctx, name); err == nil && project.IsFile(own.Abs) {
		name = own.Abs
	} else if strings.ContainsAny(name, `/\`) {
		return "", false
	}
	path, err := proc.LookPath(name, caller.From(ctx).Env.With(r.Env...))
	return path, err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
