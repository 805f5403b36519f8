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
	// Fixed says that it writes the path of {dir}/env into executables, which therefore cannot be
	// moved. They stay beside the pinned copy's folder, which is empty and only says that they are whole.
	Fixed bool `toml:"fixed"`
	// Places has arguments that make it print where the user's own installs go, and Variables names
	// those that change the answer.
	Places    []string `toml:"places"`
	Variables []string `toml:"variables"`
}

const (
	fixedSuffix   = ".files"
	partialSuffix = ".partial"
	lockPoll      = 200 * time.Millisecond
	installReport = 10 * time.Second
)

// Ensure installs the pinned copy of each named program that the project in dir lacks, and tells
// caller.Progress what it is doing. It goes on after a failure, and returns them all.
func (f *Finder) Ensure(ctx context.Context, dir string, names ...string) error {
	var failures []error
	for _, name := range names {
		_, err := f.Find(ctx, name, dir)
		if missing, ok := errors.AsType[*MissingError](err); ok && missing.Installable {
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
	pinned := f.pinned(name)
	unlock, err := f.lock(ctx, name, pinned)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := f.Find(ctx, name, dir); err == nil {
		return nil
	}

	// A path that is written into executables must not lead through a link that may go.
	backends, err := filepath.EvalSymlinks(f.Home.Backends())
	if err != nil {
		return err
	}
	p, pinned := f.Table().Program[name], filepath.Join(backends, filepath.Base(pinned))
	values := []string{"{version}", p.Version}
	if p.Module != "" {
		python, err := f.interpreter(ctx, p, dir)
		if err != nil {
			return err
		}
		values = append(values, "{toolchain}", python.path, "{python}", fmt.Sprintf("%d.%d", python.major, python.minor))
	}
	attempts, absent := f.attempts(ctx, p, pinned, values)
	if len(attempts) == 0 {
		return errors.New(strings.TrimSuffix(fmt.Sprintf("cannot install %s: that takes %s, which is not on PATH. %s", name, strings.Join(absent, " or "), p.Hint), ". "))
	}
	if err := os.RemoveAll(pinned); err != nil {
		return err
	}
	var report strings.Builder
	for _, a := range attempts {
		err := a.run(ctx, name, p, pinned)
		if err == nil {
			return nil
		}
		_ = os.RemoveAll(a.stage) // the next install clears what is left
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

// lock waits until no other process is making a program's folder.
func (f *Finder) lock(ctx context.Context, name, folder string) (unlock func(), _ error) {
	if err := os.MkdirAll(f.Home.Backends(), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(folder + ".lock")
	if free, _ := lock.TryLock(); !free {
		caller.Progress(ctx, "waiting for another install of "+name)
		if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
			return nil, err
		}
	}
	return func() { lock.Close() }, nil
}

// attempt is one recipe, with one of its installer's tools.
type attempt struct {
	label   string
	command []string
	env     caller.Env
	modules []string
	stage   string // what {dir} stands for
	fixed   bool
}

// attempts lists what can be tried on this machine, and the tools that are absent from it.
func (f *Finder) attempts(ctx context.Context, p *Program, pinned string, values []string) (list []attempt, absent []string) {
	env := caller.From(ctx).Env
	for _, recipe := range p.Install {
		installer := f.Table().Installer[recipe.With]
		stage, fixed := pinned+partialSuffix, installer.Fixed && p.Module == ""
		if fixed {
			stage = pinned + fixedSuffix
		}
		replacer := strings.NewReplacer(append([]string{"{dir}", stage}, values...)...)
		fill := func(words []string) []string {
			filled := make([]string, len(words))
			for i, word := range words {
				filled[i] = replacer.Replace(word)
			}
			return filled
		}
		for _, tool := range fill(installer.Tools) {
			label := tool
			if filepath.IsAbs(tool) {
				label = recipe.With
			}
			if path, ok := lookOn(tool, env); ok {
				command := slices.Concat([]string{path}, fill(installer.Args), fill(recipe.Packages))
				list = append(list, attempt{label, command, env.With(fill(installer.Env)...), installer.Modules, stage, fixed})
			} else if !slices.Contains(absent, label) {
				absent = append(absent, label)
			}
		}
	}
	return list, absent
}

// run installs into the attempt's stage, and makes the result the pinned copy.
func (a attempt) run(ctx context.Context, name string, p *Program, pinned string) error {
	if err := errors.Join(os.RemoveAll(a.stage), os.Mkdir(a.stage, 0o755)); err != nil {
		return err
	}
	doing := fmt.Sprintf("installing %s %s with %s", name, p.Version, a.label)
	caller.Progress(ctx, doing)
	child, err := proc.Start(proc.Spec{Command: a.command, Dir: a.stage, Env: a.env})
	if err != nil {
		return err
	}
	if err := watch(ctx, child, doing); err != nil {
		return err
	}
	switch exit := child.Exit(); {
	case exit.Code != 0:
		return fmt.Errorf("it %s\n%s", exit, child.Log.Tail(4))
	case p.Module != "":
		return a.keepModule(p, pinned)
	case p.copiesIn(binFolders(a.stage, filepath.Join(a.stage, "env"))) == nil:
		return fmt.Errorf("it left no executable %s", p.Binary)
	case a.fixed:
		return os.Mkdir(pinned, 0o755)
	}
	return os.Rename(a.stage, pinned)
}

func (a attempt) keepModule(p *Program, pinned string) error {
	var folders []string
	for _, pattern := range a.modules {
		matches, _ := fs.Glob(os.DirFS(a.stage), pattern)
		for _, match := range matches {
			folders = append(folders, filepath.Join(a.stage, match))
		}
	}
	whole := filepath.Join(a.stage, "whole")
	if err := p.gather(folders, filepath.Join(whole, libraryFolder)); err != nil {
		return err
	}
	return errors.Join(os.Rename(whole, pinned), os.RemoveAll(a.stage))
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
