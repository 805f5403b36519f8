package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// Choice is the workspace, and the solution in it, that a client is to use.
type Choice struct {
	Root     string
	Solution string // absolute; "" leaves it to the workspace
	Hint     string // what the client should know of a choice that it may not expect
}

// Undecided says that several solutions could be meant.
type Undecided struct{ Solutions []string }

func (u *Undecided) Error() string {
	return fmt.Sprintf("several solutions are here, and none is open: %s. Ask the user which is meant, and call solution_open with it. "+
		"`--sln PATH` in Vise's command settles it for good", text.Some(u.Solutions, 20))
}

// Named gives the solution that a path or a file's name means, or "".
func (u *Undecided) Named(name string) string {
	path, _ := filepath.Abs(name)
	path, _ = filepath.EvalSymlinks(path) // then only its name can fit
	for _, solution := range u.Solutions {
		if solution == path || filepath.Base(solution) == name {
			return solution
		}
	}
	return ""
}

// Choose picks a server by a solution's path, by a process id, or with neither, by the solutions at and above
// the working directory. It only reads, and the server need not be running.
func Choose(solution string, pid int) (Choice, error) {
	dir, err := home.Locate()
	if err != nil {
		return Choice{}, err
	}
	servers, err := List(dir)
	if err != nil {
		return Choice{}, err
	}
	slices.SortFunc(servers, func(a, b Record) int { return b.Started.Compare(a.Started) })
	c := chooser{dir, servers}
	if solution != "" {
		if solution, err = filepath.Abs(solution); err == nil {
			solution, err = filepath.EvalSymlinks(solution)
		}
		if err != nil {
			return Choice{}, fmt.Errorf("the solution of --sln cannot be used: %w", err)
		}
	}
	switch {
	case pid != 0:
		return c.byPid(pid, solution)
	case solution != "":
		return c.bySolution(solution)
	}
	return c.byFolder()
}

type chooser struct {
	home    home.Dir
	servers []Record // newest first
}

func (c chooser) byPid(pid int, solution string) (Choice, error) {
	at := slices.IndexFunc(c.servers, func(r Record) bool { return r.Pid == pid })
	switch {
	case at < 0:
		var running []string
		for _, r := range c.servers {
			running = append(running, fmt.Sprintf("%d (%s)", r.Pid, r.Workspace))
		}
		return Choice{}, fmt.Errorf("no workspace server has the process id %d. Running: %s", pid, cmp.Or(text.Some(running, 20), "none"))
	case solution != "" && !roots.Within(c.servers[at].Workspace, solution):
		return Choice{}, fmt.Errorf("--pid and --sln disagree: process %d serves %s, which does not hold %s", pid, c.servers[at].Workspace, solution)
	}
	return Choice{Root: c.servers[at].Workspace, Solution: solution}, nil
}

// bySolution takes the newest server that has a solution open, or else the workspace around it.
func (c chooser) bySolution(solution string) (Choice, error) {
	if root := c.holder(solution); root != "" {
		return Choice{Root: root, Solution: solution}, nil
	}
	start := solution
	if project.IsFile(solution) {
		start = filepath.Dir(solution)
	}
	root, err := rootAbove(start, c.home)
	return Choice{Root: root, Solution: solution}, err
}

// holder gives the workspace of the newest server that has a solution open, or "". Where nobody has chosen
// one, the only solution at a workspace's top counts as open.
func (c chooser) holder(solution string) string {
	for _, r := range c.servers {
		open := slices.Clone(r.Solutions)
		if active, _ := (project.Host{StateDir: c.home.Workspace(r.Workspace)}).Chosen(); active.Solution != "" { // status tells of a failure
			open = append(open, project.From(r.Workspace, active.Solution))
		}
		if top := solutionsIn(r.Workspace); len(open) == 0 && len(top) == 1 {
			open = top
		}
		if slices.Contains(open, solution) && roots.Within(r.Workspace, solution) {
			return r.Workspace
		}
	}
	return ""
}

func solutionsIn(dir string) (found []string) {
	entries, _ := os.ReadDir(dir) // then it has none to offer
	for _, entry := range entries {
		if extension := strings.ToLower(filepath.Ext(entry.Name())); !entry.IsDir() && (extension == ".sln" || extension == ".slnx") {
			found = append(found, filepath.Join(dir, entry.Name()))
		}
	}
	return found
}

func (c chooser) byFolder() (Choice, error) {
	start, err := folder(cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), "."))
	if err != nil {
		return Choice{}, err
	}
	var solutions []string // nearest first
	above := ancestors(start)
	for _, dir := range above {
		solutions = append(solutions, solutionsIn(dir)...)
	}
	open := slices.DeleteFunc(slices.Clone(solutions), func(solution string) bool { return c.holder(solution) == "" })
	switch {
	case len(solutions) == 1:
		return c.bySolution(solutions[0])
	case len(open) > 0:
		choice, err := c.bySolution(open[0])
		if len(open) > 1 {
			choice.Hint = fmt.Sprintf("Several solutions here are open, and calls go to the nearest, %s. The others: %s. `--sln PATH` in Vise's command chooses one.",
				open[0], text.Some(open[1:], 20))
		}
		return choice, err
	case len(solutions) > 1:
		return Choice{}, &Undecided{solutions}
	}
	if root := enclosing(above, c.home); root != "" {
		return Choice{Root: root}, nil
	} else if len(c.servers) == 0 {
		return Choice{}, errors.New("there is no solution or project at or above " + start + ", and no workspace server is running. " +
			"A person can start one with `vise serve` in their project, or add `--sln PATH` or `--workspace DIR` to Vise's command")
	}
	latest := c.servers[0]
	return Choice{Root: latest.Workspace, Hint: fmt.Sprintf(
		"There is no solution or project at or above %s, so calls go to the most recent server: process %d, for %s.", start, latest.Pid, latest.Workspace)}, nil
}

// Around gives the workspace for a client that may reach only some folders: that of its working directory if
// they hold it, and else that of the first which exists.
func Around(cwd string, allowed []string) (string, error) {
	dir, err := home.Locate()
	if err != nil {
		return "", err
	}
	if len(allowed) == 0 || slices.ContainsFunc(allowed, func(one string) bool { return roots.Within(one, cwd) }) {
		if root, err := rootAbove(cwd, dir); err == nil || len(allowed) == 0 {
			return root, err
		}
	}
	for _, one := range allowed {
		if start, err := folder(one); err == nil {
			return cmp.Or(enclosing(ancestors(start), dir), start), nil
		}
	}
	return "", fmt.Errorf("no folder of ALLOWED_DIRECTORIES exists: %s", strings.Join(allowed, ", "))
}

// noteSolution keeps the record's list of solutions current, by which other clients choose a server.
func (s *server) noteSolution(c caller.Caller) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.chosen[c.ID] == c.Solution || !s.ownsRecord() {
		return
	}
	if s.chosen == nil || len(s.chosen) >= limits.KnownClients {
		s.chosen = map[string]string{}
	}
	if s.chosen[c.ID] = c.Solution; c.Solution == "" {
		delete(s.chosen, c.ID)
	}
	record := s.record
	record.Solutions = slices.Compact(slices.Sorted(maps.Values(s.chosen)))
	if err := home.Store(s.site.recordPath(), record); err != nil {
		slog.Warn("the open solutions were not recorded", "error", err)
	}
}
