package debug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/console"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/vscode"
)

var errConfiguration = errors.New("in .vscode/launch.json")

// configure replaces a subject that names an entry of launch.json by what that entry says, with the
// call's own arguments over it. Any error but errConfiguration only adds to the failure to find a program.
func (s *Service) configure(ctx context.Context, subject Subject) (Subject, error) {
	if subject.Program == "" || subject.Test != "" {
		return subject, nil
	}
	entries, err := vscode.Launches(s.Roots.Workspace)
	var names []string
	for _, entry := range entries {
		if names = append(names, entry.Name()); !strings.EqualFold(entry.Name(), strings.TrimSpace(subject.Program)) {
			continue
		}
		l, err := entry.Interpret(&vscode.Variables{Workspace: s.Roots.Workspace, Env: caller.From(ctx).Env})
		if err == nil && l.Task != "" {
			err = s.runFirst(ctx, l.Task)
		}
		if err != nil {
			return subject, fmt.Errorf("cannot use %q %w: %w", entry.Name(), errConfiguration, err)
		}
		subject.Program, subject.Test, subject.Attach, subject.Cwd = l.Program, l.Test, l.Attach, cmp.Or(subject.Cwd, l.Cwd)
		subject.Args, subject.BuildArgs = slices.Concat(l.Args, subject.Args), slices.Concat(l.BuildArgs, subject.BuildArgs)
		subject.Env = slices.Concat(l.Env, subject.Env)
		return subject, nil
	}
	if _, isPath := s.Roots.Own(ctx, subject.Program); len(names) > 0 && isPath == nil && !strings.ContainsAny(subject.Program, "./") {
		err = fmt.Errorf("The entries of .vscode/launch.json are: %s", text.Some(names, 20))
	}
	return subject, err
}

// runFirst runs an entry's preLaunchTask to its end.
func (s *Service) runFirst(ctx context.Context, task string) error {
	p, err := s.Consoles.Start(ctx, console.Request{Task: task})
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, p.Stop)()
	result, err := p.Result()
	if exit, ok := result.(proc.Exit); err == nil && ok && exit.Code != 0 {
		err = fmt.Errorf("its task %q %s:\n%s", task, exit, p.Log.Tail(15))
	}
	return err
}
