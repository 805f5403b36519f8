package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/config"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// task is a named command from any source.
type task struct {
	project.Task
	needs      []string // the tasks of its file that run before it
	background bool
	inShell    bool  // the last word of Command is a line for a shell
	ownShell   bool  // which its file has chosen, so how it reads quotes is not known
	err        error // why it cannot run
}

// Tasks lists the tasks of vise.toml and tasks.json, which belong to no ecosystem.
func (s *Service) Tasks(ctx context.Context) ([]project.Task, error) {
	own, err := s.ownTasks(ctx)
	var tasks []project.Task
	for _, t := range own {
		tasks = append(tasks, t.Task)
	}
	return tasks, err
}

func (s *Service) ownTasks(ctx context.Context) ([]task, error) {
	root, rows := s.Projects.Roots.Workspace, s.Projects.Backends.Table().Task
	var tasks []task
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		row := rows[name]
		t := project.Task{Name: name, Command: row.Command, Dir: project.From(root, row.Cwd), File: filepath.Join(root, config.Name)}
		for _, key := range slices.Sorted(maps.Keys(row.Env)) {
			t.Env = append(t.Env, key+"="+row.Env[key])
		}
		tasks = append(tasks, task{Task: t})
	}
	editors, err := editorTasks(root, caller.From(ctx).Env)
	return append(tasks, editors...), err
}

// fullName selects a task alone.
func (s *Service) fullName(t task) string { return s.Projects.Shown(t.File) + "#" + t.Name }

// findTask gives the task that a request means, and all that there are.
func (s *Service) findTask(ctx context.Context, r Request) (task, []task, error) {
	all, ownErr := s.ownTasks(ctx)
	declared, err := s.Projects.Tasks(ctx)
	for _, t := range declared {
		all = append(all, task{Task: t})
	}
	unread := errors.Join(ownErr, err)
	home, err := s.taskHome(ctx, r.Project)
	if err != nil {
		return task{}, nil, err
	}
	keep := func(list []task, fits func(task) bool) []task {
		return slices.DeleteFunc(slices.Clone(list), func(t task) bool { return !fits(t) })
	}
	name := strings.TrimSpace(r.Task)
	near := keep(all, func(t task) bool { return r.Project == "" || roots.Within(home, t.File) })
	found := keep(near, func(t task) bool { return t.Name == name || s.fullName(t) == strings.ReplaceAll(name, `\`, "/") })
	if len(found) == 0 {
		found = keep(near, func(t task) bool { return strings.EqualFold(t.Name, name) })
	}
	if top := keep(found, func(t task) bool { return filepath.Dir(t.File) == home || s.isEditors(t) }); len(top) == 1 {
		found = top
	}
	switch {
	case len(found) == 1:
		return found[0], all, nil
	case len(found) > 1:
		var names []string
		for _, t := range found {
			names = append(names, s.fullName(t))
		}
		return task{}, nil, fmt.Errorf("there are %d tasks of that name. Repeat with one as task:\n%s", len(found), strings.Join(names, "\n"))
	}
	return task{}, nil, noTask(name, near, unread)
}

func (s *Service) isEditors(t task) bool {
	return t.File == project.From(s.Projects.Roots.Workspace, tasksFile)
}

// taskHome gives the folder whose own tasks come first: the named project's, or the workspace.
func (s *Service) taskHome(ctx context.Context, name string) (string, error) {
	if name == "" {
		return s.Projects.Roots.Workspace, nil
	}
	path, err := s.Projects.Roots.Own(ctx, name)
	if err == nil && project.IsFile(path.Abs) {
		return filepath.Dir(path.Abs), nil
	}
	return path.Abs, err
}

func noTask(name string, tasks []task, unread error) error {
	var names []string
	for _, t := range tasks {
		if !slices.Contains(names, t.Name) {
			names = append(names, t.Name)
		}
	}
	switch near := text.Nearest(name, names); {
	case unread != nil:
		return fmt.Errorf("there is no task %.100q among those that could be read: %w", name, unread)
	case near != "":
		return fmt.Errorf("there is no task %.100q. Did you mean %q?", name, near)
	case len(names) == 0:
		return fmt.Errorf("there is no task %.100q, and no other. Tasks come from package.json, Makefile, launchSettings.json, %s and %s", name, tasksFile, config.Name)
	}
	return fmt.Errorf("there is no task %.100q. The tasks are: %s", name, text.Some(names, 30))
}

// taskSteps gives the commands of a task, after those of the tasks that it depends on.
func (s *Service) taskSteps(ctx context.Context, r Request) ([]step, error) {
	wanted, all, err := s.findTask(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := wanted.addArgs(r.Args); err != nil {
		return nil, err
	}
	if r.Cwd != "" {
		wanted.Dir = r.Cwd
	}
	var steps []step
	finished := map[string]bool{} // false while those that it depends on are being visited
	var visit func(task) error
	visit = func(t task) error {
		switch done, seen := finished[s.fullName(t)]; {
		case done:
			return nil
		case seen:
			return fmt.Errorf("the task %q depends on itself", t.Name)
		case len(finished) >= limits.TaskSteps:
			return fmt.Errorf("the task depends on more than the limit of %d others", limits.TaskSteps)
		case t.err != nil:
			return fmt.Errorf("cannot run the task %q of %s: %w", t.Name, s.Projects.Shown(t.File), t.err)
		}
		finished[s.fullName(t)] = false
		for _, name := range t.needs {
			needed, ok := s.dependency(all, name)
			if !ok {
				return fmt.Errorf("the task %q depends on %q, which is not in %s", t.Name, name, tasksFile)
			}
			if err := visit(needed); err != nil {
				return err
			}
		}
		if finished[s.fullName(t)] = true; len(t.Command) == 0 {
			return nil
		}
		spec, err := s.spec(ctx, t.Command, t.Dir, slices.Concat(t.Env, r.Env))
		steps = append(steps, step{Spec: spec, name: t.Name, background: t.background})
		return err
	}
	err = visit(wanted)
	return steps, err
}

// dependency finds a task of tasks.json, or an npm script, which the editor names without an entry.
func (s *Service) dependency(all []task, name string) (task, bool) {
	manifest := project.From(s.Projects.Roots.Workspace, "package.json")
	at := slices.IndexFunc(all, func(t task) bool {
		return s.isEditors(t) && t.Name == name || t.File == manifest && "npm: "+t.Name == name
	})
	if at < 0 {
		return task{}, false
	}
	return all[at], true
}

// addArgs adds a call's own arguments, each of which stays one argument.
func (t *task) addArgs(args []string) error {
	switch {
	case len(args) == 0 || t.err != nil:
	case len(t.Command) == 0:
		return fmt.Errorf("the task %q only runs others, so it takes no args", t.Name)
	case t.ownShell && !slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh"}, filepath.Base(t.Command[0])):
		return fmt.Errorf("the task %q has a shell of its own, for which Vise cannot quote args", t.Name)
	case t.inShell:
		t.Command = slices.Clone(t.Command)
		for _, arg := range args {
			t.Command[len(t.Command)-1] += " " + quote(arg)
		}
	default:
		t.Command = slices.Concat(t.Command, t.BeforeArgs, args)
	}
	return nil //nolint:nilerr // The task's own error is reported when its turn comes.
}

// spec checks the folder of a command, and finds a program that is named from there.
func (s *Service) spec(ctx context.Context, command []string, dir string, env caller.Env) (proc.Spec, error) {
	folder, err := s.Projects.Roots.Own(ctx, cmp.Or(dir, "."))
	if err != nil {
		return proc.Spec{}, err
	}
	if !isFolder(folder.Abs) {
		return proc.Spec{}, fmt.Errorf("there is no folder %s to run in", folder.Shown)
	}
	if strings.ContainsAny(command[0], `/\`) {
		command = slices.Concat([]string{project.From(folder.Abs, command[0])}, command[1:])
	}
	return proc.Spec{Command: command, Dir: folder.Abs, Env: caller.From(ctx).Env.With(env...)}, nil
}
