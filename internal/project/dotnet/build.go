package dotnet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/dotnet/msbuild"
	"github.com/vise-ide/vise/internal/text"
)

// quiet asks for plain English output, to be parsed.
var quiet = caller.Env{"DOTNET_NOLOGO=1", "DOTNET_CLI_UI_LANGUAGE=en", "MSBUILDTERMINALLOGGER=off"}

func (e *Ecosystem) command(ctx context.Context, dir string, args ...string) (proc.Spec, error) {
	dotnet, err := e.Backends.Toolchain(ctx, e.Language(), dir)
	if err != nil {
		return proc.Spec{}, err
	}
	env := e.Language().Toolchain.Environ(caller.From(ctx).Env, dotnet).With(quiet...)
	// Vise ends its daemons, so it shares none with anybody else's builds.
	own := fmt.Sprint("vise-", os.Getpid())
	env = env.With("SharedCompilationId="+own, "MSBUILDNODEHANDSHAKESALT="+own)
	return proc.Spec{Command: append([]string{dotnet}, args...), Dir: dir, Env: env}, nil
}

func property(name, value string) string {
	return "-property:" + name + "=" + strings.NewReplacer(",", "%2C", " ", "%20").Replace(msbuild.Escape(value))
}

// configured gives the options that build a target in a configuration. A project is built as the
// solution in root would build it.
func (e *Ecosystem) configured(ctx context.Context, root, target, wanted string) (options []string) {
	configuration, platform, _ := strings.Cut(wanted, "|")
	if solutions := solutionsIn(root); !msbuild.IsSolution(target) && len(solutions) == 1 {
		options = append(options, property("SolutionDir", root+string(os.PathSeparator)))
		if s, err := e.reader(ctx).Solution(solutions[0]); err == nil && wanted != "" {
			member, _ := s.Member(target)
			if own, ownPlatform, ok := s.Builds(member, configuration, platform); ok {
				configuration, platform = own, ownPlatform
			}
		}
	}
	if !msbuild.IsSolution(target) {
		platform = msbuild.ProjectPlatform(platform)
	}
	if configuration != "" {
		options = append(options, property("Configuration", configuration))
	}
	if platform != "" {
		options = append(options, property("Platform", platform))
	}
	return options
}

// Build runs MSBuild on the scope's solution or projects. The language server checks files that are in none.
func (e *Ecosystem) Build(ctx context.Context, scope project.Scope, r project.BuildRequest) (project.BuildReport, error) {
	targets, err := e.targets(scope)
	switch {
	case err != nil || len(targets) == 0 && r.Action == project.Clean:
		return project.BuildReport{}, err
	case len(targets) == 0 && len(r.Args) > 0:
		return project.BuildReport{}, errors.New("there is no project file, so nothing would take args")
	case len(targets) == 0:
		return e.Check(ctx, scope)
	}
	verb := map[project.Action][]string{project.Build: {"build"}, project.Clean: {"clean"}, project.Rebuild: {"build", "--no-incremental"}}[r.Action]
	report := project.BuildReport{Projects: []project.Built{{Count: len(projectsIn(e.reader(ctx), targets)), Unit: "project"}}}
	for _, target := range targets {
		args := slices.Concat(verb, []string{target, "-verbosity:minimal"}, e.configured(ctx, scope.Root, target, r.Configuration), r.Args)
		if err := e.run(ctx, filepath.Dir(target), args, &report); err != nil {
			return report, err
		}
	}
	return report, nil
}

// run runs a command that builds, and adds its messages to a report.
func (e *Ecosystem) run(ctx context.Context, dir string, args []string, report *project.BuildReport) error {
	exit, output, _, err := e.listen(ctx, dir, args, report)
	if err == nil {
		report.Explain("dotnet "+args[0], exit, output)
	}
	return err
}

// listen is run, for a command that may fail for other reasons. It also gives the projects that have errors.
func (e *Ecosystem) listen(ctx context.Context, dir string, args []string, report *project.BuildReport) (_ proc.Exit, output string, broken []string, _ error) {
	spec, err := e.command(ctx, dir, args...)
	if err != nil {
		return proc.Exit{}, "", nil, err
	}
	spec.Daemons = &e.daemons
	exit, output, err := project.Run(ctx, spec)
	reader, seen := files.NewReader(e.Roots), map[msbuild.Message]bool{}
	for line := range strings.Lines(output) {
		m, ok := msbuild.ParseMessage(line)
		// A test's own output may look like a message, but names no project.
		if !ok || seen[m] || args[0] == "test" && m.Project == "" && !msbuild.IsProject(m.Origin) && m.Origin != "MSBUILD" {
			continue
		}
		seen[m] = true
		p := e.problem(ctx, reader, dir, m)
		switch {
		case p.Path != "":
			report.Problems = append(report.Problems, p)
		case m.IsError && !slices.Contains(report.Errors, p.Message):
			report.Errors = append(report.Errors, p.Message)
		}
		if m.IsError && msbuild.IsProject(m.Origin) {
			broken = msbuild.Union(broken, m.Origin)
		} else if m.IsError {
			broken = msbuild.Union(broken, m.Project)
		}
	}
	return exit, output, broken, err
}

// problem places a message: where it says, if that is the user's file, and else on its project.
func (e *Ecosystem) problem(ctx context.Context, reader *files.Reader, dir string, m msbuild.Message) problems.Problem {
	p := problems.Problem{Severity: problems.Warning, Message: text.Clip(strings.TrimPrefix(m.Code+": "+m.Text, ": "), 1000), Origin: "msbuild"}
	if m.IsError {
		p.Severity = problems.Error
	}
	if m.Project != "" {
		dir = filepath.Dir(m.Project)
	}
	path, err := e.Roots.Own(ctx, project.From(dir, m.Origin))
	switch own := err == nil && project.IsFile(path.Abs); {
	case own && m.Col > 0:
		p.Place = project.PlaceAfter(ctx, reader, path.Abs, m.Line, m.Col-1)
	case own && m.Line > 0:
		p.Place = reader.Place(ctx, path.Abs, text.Pos{Line: m.Line})
	case own:
		p.Path = path.Shown
	case m.Project != "":
		p.Path = e.Shown(m.Project)
	}
	return p
}
