package backend

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/proc"
)

// Recipe is one way to install a program.
type Recipe struct {
	With     string   `toml:"with"`     // an installer
	Packages []string `toml:"packages"` // its last arguments
}

// Installer is the row of one of the user's package tools. In it and in a recipe, {dir} is the
// folder to install into and {version} the pinned version. For a module, {toolchain} is the
// project's interpreter and {python} its version.
type Installer struct {
	Tools []string `toml:"tools"` // programs that take the same arguments; each that is present is tried
	Args  []string `toml:"args"`
	Env   []string `toml:"env"`
	// Modules has patterns for the folder under {dir} where it leaves Python modules.
	Modules []string `toml:"modules"`
	// Places has arguments that make it print where the user's own installs go, and Variables names
	// those that change the answer.
	Places    []string `toml:"places"`
	Variables []string `toml:"variables"`
}

const (
	lockPoll      = 200 * time.Millisecond
	installReport = 10 * time.Second
)

// Ensure installs the pinned copy of each named program that the project in dir lacks, and tells
// caller.Progress what it is doing. It goes on after a failure, and returns them all.
func (f *Finder) Ensure(ctx context.Context, dir string, names ...string) error {
	var failures []error
	for _, name := range names {
		_, err := f.Find(ctx, name, dir)
		if _, missing := errors.AsType[*MissingError](err); missing {
			err = f.install(ctx, name, dir)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// install works in a folder beside the pinned copy's, under a lock, and renames the result into
// place. So no one finds half a copy, and the next install clears what an interrupted one left.
func (f *Finder) install(ctx context.Context, name, dir string) error {
	if err := os.MkdirAll(f.Home.Backends(), 0o700); err != nil {
		return err
	}
	pinned := f.pinned(name)
	lock := flock.New(pinned + ".lock")
	defer lock.Close()
	if free, _ := lock.TryLock(); !free {
		caller.Progress(ctx, "waiting for another install of "+name)
		if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
			return err
		}
	}
	if _, err := f.Find(ctx, name, dir); err == nil {
		return nil
	}

	p, stage := f.Table().Program[name], pinned+".partial"
	defer os.RemoveAll(stage)
	values := []string{"{dir}", stage, "{version}", p.Version}
	if p.Module != "" {
		python, err := f.interpreter(ctx, p, dir)
		if err != nil {
			return err
		}
		values = append(values, "{toolchain}", python.path, "{python}", fmt.Sprintf("%d.%d", python.major, python.minor))
	}
	attempts, absent := f.attempts(ctx, p, strings.NewReplacer(values...))
	if len(attempts) == 0 {
		return fmt.Errorf("cannot install %s: that takes %s, which is not on PATH", name, strings.Join(absent, " or "))
	}
	var report strings.Builder
	for _, a := range attempts {
		whole, err := a.run(ctx, name, p, stage)
		if err == nil {
			return errors.Join(os.RemoveAll(pinned), os.Rename(whole, pinned))
		}
		if ctx.Err() != nil {
			return err
		}
		fmt.Fprintf(&report, "\n  %s: %s", a.label, strings.ReplaceAll(err.Error(), "\n", "\n    "))
	}
	if len(absent) > 0 {
		fmt.Fprintf(&report, "\n  Not on PATH, so not tried: %s", strings.Join(absent, ", "))
	}
	return fmt.Errorf("could not install %s %s:%s", name, p.Version, report.String())
}

// attempt is one recipe, with one of its installer's tools.
type attempt struct {
	label   string
	command []string
	env     caller.Env
	modules []string
}

// attempts lists what can be tried on this machine, and the tools that are absent from it.
func (f *Finder) attempts(ctx context.Context, p *Program, values *strings.Replacer) (list []attempt, absent []string) {
	fill := func(words []string) []string {
		filled := make([]string, len(words))
		for i, word := range words {
			filled[i] = values.Replace(word)
		}
		return filled
	}
	env := caller.From(ctx).Env
	for _, recipe := range p.Install {
		installer := f.Table().Installer[recipe.With]
		for _, tool := range fill(installer.Tools) {
			label := tool
			if filepath.IsAbs(tool) {
				label = recipe.With
			}
			if path, ok := lookOn(tool, env); ok {
				command := slices.Concat([]string{path}, fill(installer.Args), fill(recipe.Packages))
				list = append(list, attempt{label, command, env.With(fill(installer.Env)...), installer.Modules})
			} else if !slices.Contains(absent, label) {
				absent = append(absent, label)
			}
		}
	}
	return list, absent
}

// run installs into stage, and gives the folder that is to become the pinned copy.
func (a attempt) run(ctx context.Context, name string, p *Program, stage string) (string, error) {
	if err := errors.Join(os.RemoveAll(stage), os.Mkdir(stage, 0o755)); err != nil {
		return "", err
	}
	doing := fmt.Sprintf("installing %s %s with %s", name, p.Version, a.label)
	caller.Progress(ctx, doing)
	child, err := proc.Start(proc.Spec{Command: a.command, Dir: stage, Env: a.env})
	if err != nil {
		return "", err
	}
	if err := watch(ctx, child, doing); err != nil {
		return "", err
	}
	if exit := child.Exit(); exit.Code != 0 {
		return "", fmt.Errorf("it %s\n%s", exit, child.Log.Tail(4))
	}
	if p.Module == "" {
		if _, ok := lookIn(p.Binary, stage); !ok {
			return "", fmt.Errorf("it left no executable %s", p.Binary)
		}
		return stage, nil
	}
	var folders []string
	for _, pattern := range a.modules {
		matches, _ := fs.Glob(os.DirFS(stage), pattern)
		for _, match := range matches {
			folders = append(folders, filepath.Join(stage, match))
		}
	}
	whole := filepath.Join(stage, "whole")
	return whole, p.gather(folders, filepath.Join(whole, libraryFolder))
}

// watch waits for an installer, which can be silent for minutes, and says now and then that it lives.
func watch(ctx context.Context, child *proc.Process, doing string) error {
	began, tick := time.Now(), time.NewTicker(installReport)
	defer tick.Stop()
	for {
		select {
		case <-child.Done():
			return nil
		case <-ctx.Done():
			child.Stop()
			return context.Cause(ctx)
		case <-tick.C:
			caller.Progress(ctx, fmt.Sprintf("still %s (%.0f s)", doing, time.Since(began).Seconds()))
		}
	}
}
