package console

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// round is one build of a watched program, and its run.
type round struct {
	scratch string
	steps   []step
	stop    func()
	done    chan struct{}
	exit    proc.Exit // set with err before done is closed
	err     error
}

func (s *Service) build(ctx context.Context, r Request) (_ *round, err error) {
	one := &round{stop: func() {}}
	if one.scratch, err = s.Projects.Scratch("run"); err != nil {
		return nil, err
	}
	r.Scratch = one.scratch
	if one.steps, err = s.plan(ctx, r); err != nil {
		one.end()
	}
	return one, err
}

// begin returns once the first process runs, or cannot.
func (one *round) begin(ctx context.Context) {
	started := make(chan struct{})
	ctx, cancel := context.WithCancel(ctx)
	one.done = make(chan struct{})
	one.stop = func() {
		cancel()
		<-one.done
	}
	go func() {
		defer close(one.done)
		one.exit, one.err = perform(ctx, one.steps, sync.OnceFunc(func() { close(started) }))
	}()
	select {
	case <-started:
	case <-one.done:
	}
}

func (one *round) end() {
	one.stop()
	os.RemoveAll(one.scratch)
}

var (
	// assets are what a program reads at its start or embeds. Data such as .json or .log is what it writes itself, which would never end.
	assets = []string{".html", ".htm", ".gohtml", ".tmpl", ".css", ".toml", ".yaml", ".yml", ".env", ".ui", ".qml"}
	isTest = text.NewPattern(`(_test\.(go|py)|\.(test|spec)\.\w+|(^|[/\\])test_[^/\\]*\.py)$`)
)

// concerns reports whether a file is part of a program in a language, or with nil, in any.
func (s *Service) concerns(language *backend.Language, path string) bool {
	own := s.Projects.Backends.Table().LanguageOf(path) != nil && language == nil || language != nil && language.Concerns(path)
	return (own || slices.Contains(assets, strings.ToLower(filepath.Ext(path)))) && !isTest().MatchString(path) && (s.Hosted == nil || !s.Hosted(path))
}

// restarting builds the program again after each change, and only then replaces the process. It outlasts the program's own end.
func (s *Service) restarting(ctx context.Context, r Request, started func()) (any, error) {
	const look, quiet = 100 * time.Millisecond, 50 * time.Millisecond // the files' watcher is asked, and does not call
	j, tree := job.From(ctx), s.Projects.Files
	feed := tree.Subscribe(func(string) bool { return true })
	defer feed.Close()
	now, err := s.build(ctx, r)
	if err != nil {
		return nil, err
	}
	defer func() { now.end() }()
	language := now.steps[len(now.steps)-1].language
	cares := func(path string) bool {
		_, missing := os.Lstat(path)
		return s.concerns(language, path) && (missing != nil || tree.Listed(path))
	}
	changes := func() (paths []string) {
		for _, change := range feed.Take() {
			if cares(change.Path) {
				paths = append(paths, change.Path)
			}
		}
		return paths
	}
	w, unwatch := s.watch(ctx, "vise", cares)
	defer unwatch()
	j.Log.Clear()
	now.begin(ctx)
	started()
	var unbuilt []string // the files that have changed since the last good build
	for ended := now.done; ; {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-ended:
			if ended = nil; ctx.Err() == nil {
				fmt.Fprintf(j.Log, "[it %s, and starts again at the next change]\n", now.outcome())
			}
		case <-time.After(look):
		}
		changed, began := changes(), time.Time{}
		for more, late := changed, time.Now().Add(time.Second); len(more) > 0 && time.Now().Before(late); changed = append(changed, more...) {
			time.Sleep(quiet)
			began, more = w.begin(), changes()
		}
		if len(changed) == 0 {
			continue
		}
		unbuilt = append(unbuilt, changed...)
		// The build's own output is in the outcome, and not among the program's.
		next, err := s.build(job.Without(ctx), r)
		if err == nil {
			if err = s.check(job.Without(ctx), next, unbuilt); err != nil {
				next.end()
			}
		}
		if err != nil {
			w.report(began, Failed, err.Error())
			continue
		}
		now.end()
		from := j.Log.End()
		now, unbuilt = next, nil
		now.begin(ctx)
		ended = now.done
		outcome, detail := now.await(ctx, r.Until, from)
		w.report(began, outcome, detail)
	}
}

func (one *round) outcome() string {
	if one.err != nil {
		return "could not start: " + one.err.Error()
	}
	return one.exit.String()
}

// await waits for the new process to be up, as run did for the first.
func (one *round) await(ctx context.Context, until job.Until, from int64) (outcome, detail string) {
	j := job.From(ctx)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	go func() { // ends with ctx
		select {
		case <-one.done:
			cancel()
		case <-ctx.Done():
		}
	}()
	j.Respond(ctx, until, from, typical)
	select {
	case <-one.done:
		printed, _, _ := j.Log.Since(max(from, j.Log.End()-1500))
		if detail = strings.TrimSpace("it " + one.outcome() + "\n" + printed); one.err != nil || one.exit.Code != 0 {
			return Failed, detail
		}
	default:
	}
	return Restarted, detail
}

// typical bounds the wait for a restarted program that never rests.
const typical = 2 * time.Second

// check builds the changed files of a program that runs from its source, so that a slip in one does not take the old process away.
func (s *Service) check(ctx context.Context, one *round, changed []string) error {
	last := one.steps[len(one.steps)-1]
	if last.compiled || last.language == nil {
		return nil
	}
	slices.Sort(changed)
	changed = slices.DeleteFunc(slices.Compact(changed), func(path string) bool { return !last.language.IsSource(path) || !project.IsFile(path) })
	const most = 5
	var faults []problems.Problem
	for _, path := range changed[:min(len(changed), most)] {
		report, _ := s.Projects.Build(ctx, project.BuildRequest{Project: path}) // what cannot be checked is tried
		for _, p := range problems.AtLeast(report.Problems, problems.Error) {
			if project.From(s.Projects.Roots.Workspace, p.Path) == path {
				faults = append(faults, p)
			}
		}
	}
	if faults == nil {
		return nil
	}
	return &project.BuildError{Problems: faults}
}
