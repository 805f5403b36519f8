package console

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
)

// foreign is an ecosystem's own watcher.
type foreign struct {
	name  string
	spec  proc.Spec
	cares func(path string) bool
	// chatter starts the watcher's own lines, if those are to be kept out of the program's log.
	chatter string
	// follow takes each line that is printed until lines is closed, and calls ready once changes are noticed.
	follow func(ctx context.Context, w *watch, lines <-chan string, ready func())
}

func (s *Service) underWatcher(ctx context.Context, f *foreign, started func()) (any, error) {
	j, printed := job.From(ctx), new(proc.Buffer)
	w, unwatch := s.watch(ctx, f.name, f.cares)
	defer unwatch()
	terminal, err := j.OpenTerminalTo(printed)
	if err != nil {
		return nil, err
	}
	defer terminal.Close()
	f.spec.Terminal, f.spec.Log = terminal, printed
	p, err := proc.Start(f.spec)
	if err != nil {
		return nil, err
	}
	j.Pid.Store(int64(p.Pid))
	lines := make(chan string, 1024)
	go func() { // ends with the process
		defer close(lines)
		f.split(printed, p.Done(), j.Log, lines)
	}()
	defer context.AfterFunc(ctx, p.Stop)()
	f.follow(ctx, w, lines, started)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if f.chatter != "" {
		fmt.Fprintln(j.Log, printed.Tail(5))
	}
	return p.Exit(), nil
}

// split passes the program's output on at once, and each whole line to the follower.
func (f *foreign) split(printed *proc.Buffer, done <-chan struct{}, log io.Writer, lines chan<- string) {
	var from int64
	line, passed := "", 0
	for ended := false; ; {
		changed := printed.Changed()
		more, end, _ := printed.Since(from)
		from = end
		for part := range strings.Lines(more) {
			line += part
			if f.chatter == "" || !strings.HasPrefix(line, f.chatter) && !strings.HasPrefix(f.chatter, line) {
				_, _ = io.WriteString(log, line[passed:]) // a log never fails
				passed = len(line)
			}
			if strings.HasSuffix(line, "\n") || len(line) > limits.EventText {
				lines <- strings.TrimSpace(line)
				line, passed = "", 0
			}
		}
		if ended {
			return
		}
		select {
		case <-changed:
		case <-done:
			ended = true
		}
	}
}

// programProject gives the one project that a request names, if it names one.
func (s *Service) programProject(ctx context.Context, r Request) (project.Project, bool) {
	all, _ := s.Projects.Projects(ctx, cmp.Or(r.Program, r.Project, s.Projects.Active().Startup)) // then it is none of theirs
	all = slices.DeleteFunc(all, func(p project.Project) bool { return p.Kind != project.KindProgram && !usesVite(p) })
	if len(all) != 1 {
		return project.Project{}, false
	}
	return all[0], true
}
