package backend

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/roots"
)

// findExecutable gives the first copy that works: the project's own, the pinned one, one on the
// caller's PATH, or one where its installer puts programs.
func (f *Finder) findExecutable(ctx context.Context, name, dir string) (Found, error) {
	p, env := f.Table().ProgramNamed(name), caller.From(ctx).Env
	var local []string
	for _, folder := range f.upwards(dir) {
		for _, sub := range p.Local {
			local = append(local, filepath.Join(folder, sub))
		}
	}
	missing := &MissingError{Name: name, Hint: p.Hint, Installable: len(p.Install) > 0}
	var failed []string
	for rank, folders := range []func() []string{
		func() []string { return local },
		func() []string { return binFolders(f.pinnedPrefixes(name)...) },
		func() []string { return filepath.SplitList(env.Get("PATH")) },
		func() []string { return binFolders(f.places(ctx, p)...) },
		func() []string { return p.ownFolders(env) },
	} {
		for _, path := range p.copiesIn(folders()) {
			if _, ok := lookOn(p.Runtime, env); p.Runtime != "" && !ok {
				return Found{}, fmt.Errorf("%s is unavailable: it runs on %s, which is not on the client's PATH", name, p.Runtime)
			}
			found := p.foundAt(path)
			found.Own = rank == 0
			key, fault := f.check(ctx, p, found)
			if fault == "" {
				return found, nil
			}
			if ctx.Err() != nil {
				return Found{}, context.Cause(ctx)
			}
			if !slices.Contains(failed, key) {
				failed, missing.Unfit = append(failed, key), append(missing.Unfit, path+" "+fault)
			}
		}
	}
	// A person may now repair one without replacing its file, as "rustup component add" does.
	for _, key := range failed {
		f.faults.Delete(key)
	}
	return Found{}, missing
}

func (p *Program) ownFolders(env caller.Env) (folders []string) {
	for _, folder := range p.Folders {
		folders = append(folders, os.Expand(folder, env.Get))
	}
	return folders
}

// findCommand finds what a row's Command names.
func (f *Finder) findCommand(ctx context.Context, name string, command []string) (Found, error) {
	path := command[0]
	if path == "{vise}" {
		self, err := proc.Self()
		return Found{Path: self, Args: command[1:]}, err
	}
	if filepath.Base(path) != path && !filepath.IsAbs(path) {
		path = filepath.Join(f.Workspace, path)
	}
	path, ok := lookOn(path, caller.From(ctx).Env)
	if !ok {
		return Found{}, &MissingError{Name: name, Hint: fmt.Sprintf("Its row has the command %s, which is no executable file and is not on the client's PATH", command[0])}
	}
	return Found{Path: path, Args: command[1:]}, nil
}

// copiesIn lists the program's executables in some folders, the most wanted first.
func (p *Program) copiesIn(folders []string) []string {
	folders = slices.DeleteFunc(slices.Clone(folders), func(dir string) bool { return !filepath.IsAbs(dir) })
	var paths []string
	for _, name := range append([]string{p.Binary}, p.Aliases...) {
		names := []string{name}
		if stem, ok := strings.CutSuffix(name, "*"); ok {
			names = versionsOf(stem, folders)
		}
		for _, name := range names {
			for _, dir := range folders {
				if path, ok := lookOn(filepath.Join(dir, name), nil); ok {
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}

// versionsOf lists the names in some folders that are a stem and a number, the highest first.
func versionsOf(stem string, folders []string) []string {
	var versions []int
	for _, dir := range folders {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if rest, ok := strings.CutPrefix(entry.Name(), stem); ok {
				if version, err := strconv.Atoi(strings.TrimSuffix(rest, ".exe")); err == nil {
					versions = append(versions, version)
				}
			}
		}
	}
	slices.Sort(versions)
	var names []string
	for _, version := range slices.Backward(slices.Compact(versions)) {
		names = append(names, stem+strconv.Itoa(version))
	}
	return names
}

func (p *Program) foundAt(path string) Found {
	found := Found{Path: path}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return found
	}
	if prefix := filepath.Dir(filepath.Dir(resolved)); p.CondaEnv != nil && roots.Exists(filepath.Join(prefix, "conda-meta")) {
		found.folder = filepath.Dir(resolved)
		for _, entry := range p.CondaEnv {
			found.env = append(found.env, strings.ReplaceAll(entry, "{prefix}", prefix))
		}
	}
	return found
}

// check says what is wrong with a copy, or "". The verdict is kept, under key, until its file changes.
func (f *Finder) check(ctx context.Context, p *Program, found Found) (key, fault string) {
	info, err := os.Stat(found.Path)
	if p.Check == nil || err != nil {
		return "", ""
	}
	resolved, _ := filepath.EvalSymlinks(found.Path)
	key = fmt.Sprint(resolved, info.ModTime(), info.Size(), p.Check, p.Prints)
	if known, ok := f.faults.Load(key); ok {
		return key, known.(string)
	}
	// Outside any project, whose settings could make a proxy fetch another version of the program.
	printed, err := proc.Output(ctx, proc.Spec{Command: found.Command(p.Check...), Dir: filepath.Dir(found.Path), Env: found.Environ(caller.From(ctx).Env)})
	if err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		fault = "does not work (" + first + ")"
	} else if fits, _ := regexp.MatchString(p.Prints, printed); !fits {
		first, _, _ := strings.Cut(printed, "\n")
		fault = "is too old (" + strings.TrimSpace(first) + ")"
	}
	if ctx.Err() == nil {
		f.faults.Store(key, fault)
	}
	return key, fault
}

// binFolders lists where prefixes keep executables. The last two are conda's places on Windows.
func binFolders(prefixes ...string) []string {
	var dirs []string
	for _, prefix := range prefixes {
		dirs = append(dirs, filepath.Join(prefix, "bin"), prefix, filepath.Join(prefix, "Scripts"), filepath.Join(prefix, "Library", "bin"))
	}
	return dirs
}
