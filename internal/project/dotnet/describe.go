package dotnet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/shlex"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/jsonc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/dotnet/msbuild"
)

// Describe reads the solutions in the scope's root, and every project that they or the root hold.
func (e *Ecosystem) Describe(ctx context.Context, scope project.Scope) ([]project.Project, error) {
	r := e.reader(ctx)
	var all []project.Project
	var paths []string
	for _, path := range filesIn(scope.Root, msbuild.IsSolution) {
		p := project.Project{Name: msbuild.Name(path), Path: scope.Root, File: path, Kind: project.KindSolution}
		if s, err := r.Solution(path); err != nil {
			p.Partial = err.Error()
		} else {
			p.Members, p.Configurations, p.Platforms = membersOf(r, path), s.Configurations, s.Platforms
		}
		all, paths = append(all, p), msbuild.Union(paths, p.Members...)
	}
	for _, path := range msbuild.Union(paths, filesIn(scope.Root, msbuild.IsProject)...) {
		all = append(all, describe(r, path))
	}
	return all, nil
}

func describe(r *msbuild.Reader, path string) project.Project {
	d := project.Project{Name: msbuild.Name(path), Path: filepath.Dir(path), File: path, Kind: project.KindLibrary}
	p, err := r.Project(path)
	if err != nil {
		d.Partial = err.Error()
		return d
	}
	d.Kind, d.References, d.Partial = p.Kind(), p.References(), strings.Join(p.Unread, "; ")
	d.Configurations, d.Platforms = p.Configurations()
	d.Properties = map[string]string{"framework": strings.Join(p.Frameworks(), ";")}
	if p.Central() {
		d.Properties["versions"] = "central"
	}
	maps.DeleteFunc(d.Properties, func(_, value string) bool { return value == "" })
	for _, k := range append(p.Packages(), r.OldPackages(p)...) {
		one := project.Package{Name: k.Name, Version: k.Version}
		if k.Private {
			one.Group = "dev"
		}
		if !slices.Contains(d.Packages, one) {
			d.Packages = append(d.Packages, one)
		}
	}
	return d
}

// profile is an entry of launchSettings.json.
type profile struct {
	CommandName, ExecutablePath, CommandLineArgs, WorkingDirectory string
	EnvironmentVariables                                           map[string]string
}

// Tasks lists the launch profiles that need no Visual Studio: those of a project, and of an executable.
func (e *Ecosystem) Tasks(ctx context.Context, scope project.Scope) (tasks []project.Task, failure error) {
	for _, p := range e.projects(ctx, scope) {
		file := msbuild.Resolve(p.Dir(), "Properties/launchSettings.json")
		if !project.IsFile(file) {
			continue
		}
		var settings struct{ Profiles map[string]profile }
		content, err := files.Content(file)
		if err = cmp.Or(err, jsonc.Decode(content, &settings)); err != nil {
			failure = cmp.Or(failure, fmt.Errorf("%s is not valid: %w", e.Shown(file), err))
		}
		for _, name := range slices.Sorted(maps.Keys(settings.Profiles)) {
			task, one := project.Task{Name: name, Dir: p.Dir(), File: file}, settings.Profiles[name]
			switch strings.ToLower(one.CommandName) {
			case "project":
				dotnet, _ := e.Backends.Toolchain(ctx, e.Language(), p.Dir())
				task.Command, task.BeforeArgs = []string{cmp.Or(dotnet, "dotnet"), "run", "--project", p.Path, "--launch-profile=" + name}, []string{"--"}
				if configuration, _, _ := strings.Cut(e.Active().Configuration, "|"); configuration != "" {
					task.Command = append(task.Command, "--configuration="+configuration)
				}
				task.Env = quiet
			case "executable":
				expand := strings.NewReplacer("$(ProjectDir)", p.Dir()+string(os.PathSeparator), `\`, "/").Replace
				words, _ := shlex.Split(strings.ReplaceAll(one.CommandLineArgs, `\`, `\\`))
				task.Command, task.Dir = append([]string{expand(one.ExecutablePath)}, words...), project.From(p.Dir(), expand(one.WorkingDirectory))
				for _, key := range slices.Sorted(maps.Keys(one.EnvironmentVariables)) {
					task.Env = append(task.Env, key+"="+one.EnvironmentVariables[key])
				}
			default:
				continue
			}
			tasks = append(tasks, task)
		}
	}
	return tasks, failure
}
