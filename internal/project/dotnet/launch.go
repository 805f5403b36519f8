package dotnet

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/dotnet/msbuild"
)

// Programs takes a project, a file of one, an assembly, or a C# file that is in no project.
func (e *Ecosystem) Programs(ctx context.Context, scopes []project.Scope, r project.LaunchRequest) (found []project.Candidate, _ error) {
	if file := r.Program; filepath.IsAbs(file) && project.IsFile(file) {
		switch own := e.around(file); {
		case msbuild.Ext(file) == ".dll":
			return []project.Candidate{e.plain(file, filepath.Dir(file), "exec", file)}, nil
		case msbuild.Ext(file) == ".cs" && own == nil:
			return []project.Candidate{e.plain(file, "", "run", "-property:PublishAot=false", "--file", file, "--")}, nil
		case msbuild.Ext(file) == ".cs" || msbuild.IsProject(file) || msbuild.IsSolution(file):
			scopes, r.Program = e.ScopesOf(ctx, e, file), ""
		}
	}
	for _, scope := range scopes {
		for _, p := range e.projects(ctx, scope) {
			if p.Kind() == project.KindProgram && (r.Program == "" || strings.EqualFold(r.Program, msbuild.Name(p.Path))) {
				found = append(found, e.built(scope.Root, p, r))
			}
		}
	}
	return found, nil
}

func (e *Ecosystem) launch(ctx context.Context, dir string) (project.Launch, error) {
	dotnet, err := e.Backends.Toolchain(ctx, e.Language(), dir)
	env := e.Language().Toolchain.Environ(caller.From(ctx).Env, dotnet).With("DOTNET_NOLOGO=1")
	return project.Launch{Language: e.Language(), Toolchain: dotnet, Runner: []string{dotnet}, Dir: dir, Env: env}, err
}

// plain leaves all to the dotnet command.
func (e *Ecosystem) plain(file, holds string, args ...string) project.Candidate {
	return project.Candidate{Name: e.Shown(file), Path: file, Root: filepath.Dir(file), Prepare: func(ctx context.Context, dir string) (project.Launch, error) {
		launch, err := e.launch(ctx, cmp.Or(dir, filepath.Dir(file)))
		launch.Args, launch.Holds = args, holds
		return launch, err
	}}
}

// built builds a project for its first framework, and asks MSBuild where the assembly is.
func (e *Ecosystem) built(root string, p *msbuild.Project, r project.LaunchRequest) project.Candidate {
	return project.Candidate{Name: e.Shown(p.Path), Path: p.Path, Root: p.Dir(), Prepare: func(ctx context.Context, dir string) (project.Launch, error) {
		scratch, err := e.Scratch("dotnet")
		if err != nil {
			return project.Launch{}, err
		}
		defer os.RemoveAll(scratch)
		answer := filepath.Join(scratch, "target")
		args := []string{"build", p.Path, "-target:Build", "-getProperty:TargetPath", "-getResultOutputFile:" + answer}
		if frameworks := p.Frameworks(); len(frameworks) > 1 {
			args = append(args, "--framework="+frameworks[0])
		}
		var report project.BuildReport
		if err := e.run(ctx, p.Dir(), slices.Concat(args, e.configured(ctx, root, p.Path, r.Configuration), r.BuildArgs), &report); err != nil || report.Failed() != nil {
			return project.Launch{}, cmp.Or(err, report.Failed())
		}
		launch, err := e.launch(ctx, cmp.Or(dir, p.Dir()))
		launch.Program, launch.Compiled = strings.TrimSpace(files.Text(answer)), true
		if launch.Holds = launch.Program; msbuild.Ext(launch.Program) == ".exe" { // of the .NET Framework
			launch.Runner = nil
		}
		return launch, err
	}}
}
