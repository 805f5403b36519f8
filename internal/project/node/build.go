package node

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// builds knows which packages each running job has built. The zero value is ready.
type builds struct {
	mu    sync.Mutex
	byJob map[*job.Job]map[string]bool
}

// of gives the record of the context's job, which only that job uses.
func (b *builds) of(ctx context.Context) map[string]bool {
	j := job.From(ctx)
	if j == nil {
		return map[string]bool{}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.byJob, func(other *job.Job, _ map[string]bool) bool { return !other.Running() })
	if b.byJob == nil {
		b.byJob = map[*job.Job]map[string]bool{}
	}
	if b.byJob[j] == nil {
		b.byJob[j] = map[string]bool{}
	}
	return b.byJob[j]
}

// fansOut matches a workspace's script that only runs its members' own. Vise runs those itself, since
// the paths in their joint output would start at unknown folders.
var fansOut = text.NewPattern(`^[^&;|]*(\b(npm|pnpm|yarn)\b[^&;|]* (--workspaces|-ws|-r|--recursive|workspaces)\b|\b(turbo|lerna|nx) )[^&;|]*$`)

// script gives one of the package's scripts, unless its members do that work.
func (m manifest) script(name string) string {
	if fansOut().MatchString(m.Scripts[name]) && m.patterns() != nil {
		return ""
	}
	return m.Scripts[name]
}

// Build runs the build script, or else tsc, after those of the local packages that this one uses.
// With neither, the language server checks the sources.
func (e *Ecosystem) Build(ctx context.Context, scope project.Scope, r project.BuildRequest) (project.BuildReport, error) {
	m, err := readManifest(scope.Root)
	if err != nil {
		return project.BuildReport{}, err
	}
	report := project.BuildReport{Projects: []project.Built{{Count: 1, Unit: "package"}}}
	if m.script("build") != "" || project.IsFile(m.dir, tsconfigFile) && !e.onlyShares(m, scope) {
		return report, e.buildPackage(ctx, m, r, &report, e.done.of(ctx))
	}
	switch {
	case r.Action == project.Clean && m.script("clean") != "":
		return report, e.buildPackage(ctx, m, r, &report, e.done.of(ctx))
	case len(scope.Sources) == 0 || r.Action == project.Clean:
		return project.BuildReport{}, nil
	case len(r.Args) > 0:
		return report, errors.New("there is no build script and no tsconfig.json, so nothing would take args")
	}
	return e.Check(ctx, scope)
}

// onlyShares reports whether a workspace's tsconfig.json is there only for its members to extend.
func (e *Ecosystem) onlyShares(m manifest, scope project.Scope) bool {
	members := e.members(m)
	return len(members) > 0 && !slices.ContainsFunc(scope.Sources, typedName().MatchString) &&
		!slices.ContainsFunc(members, func(member manifest) bool { return !project.IsFile(member.dir, tsconfigFile) })
}

func (e *Ecosystem) buildPackage(ctx context.Context, m manifest, r project.BuildRequest, report *project.BuildReport, done map[string]bool) error {
	if done[m.dir] {
		return nil
	}
	done[m.dir] = true
	actions := []project.Action{r.Action}
	if r.Action == project.Rebuild {
		actions = []project.Action{project.Clean, project.Build}
	}
	for _, dir := range slices.Sorted(maps.Values(e.references(m))) {
		if used, err := readManifest(dir); err == nil && r.Action != project.Clean {
			if err := e.buildPackage(ctx, used, project.BuildRequest{Action: r.Action}, report, done); err != nil {
				return err
			}
		}
	}
	for _, action := range actions {
		spec, err := e.step(ctx, m, action)
		if err == nil && spec.Command != nil {
			if action != project.Clean || r.Action == project.Clean {
				spec.Command = append(spec.Command, r.Args...)
			}
			err = e.mustBuild(ctx, spec)
		}
		switch failed, ok := errors.AsType[*project.BuildError](err); {
		case !ok && err != nil:
			return err
		case ok && len(failed.Problems) > 0:
			report.Problems = append(report.Problems, failed.Problems...)
		case ok:
			report.Errors = append(report.Errors, failed.Output+e.installHint(m))
		}
	}
	return nil
}

// step gives the command that builds or cleans one package; or none.
func (e *Ecosystem) step(ctx context.Context, m manifest, action project.Action) (proc.Spec, error) {
	switch c := readTsconfig(m.dir); {
	case m.script(string(action)) != "":
		return e.scriptCommand(ctx, m, string(action))
	case c.file == "":
		return proc.Spec{}, nil
	case action == project.Build:
		return e.tsc(ctx, m.dir, c.arguments()...)
	case c.outDir == "" && len(c.references) == 0: // it would delete the JavaScript beside each source
		return proc.Spec{}, nil
	default:
		return e.tsc(ctx, m.dir, "--build", c.file, "--clean")
	}
}

func (e *Ecosystem) scriptCommand(ctx context.Context, m manifest, name string) (proc.Spec, error) {
	_, env, err := e.toolchain(ctx, m.dir)
	return proc.Spec{Command: e.managerOf(m).run(name), Dir: m.dir, Env: plainOutput(env)}, err
}

// mustBuild runs a step of a build. If that fails, the error is a *project.BuildError.
func (e *Ecosystem) mustBuild(ctx context.Context, spec proc.Spec) error {
	exit, output, err := project.Run(ctx, spec)
	if err != nil || exit.Code == 0 {
		return err
	}
	return &project.BuildError{
		Problems: parseErrors(ctx, files.NewReader(e.Roots), spec.Dir, output),
		Output:   project.Ending(fmt.Sprintf("The build %s\n%s", exit, output)),
	}
}

// installHint is a sentence on a new line, if the package lacks something that it depends on.
func (e *Ecosystem) installHint(m manifest) string {
	for _, versions := range []map[string]string{m.Dependencies, m.DevDependencies} {
		for _, name := range slices.Sorted(maps.Keys(versions)) {
			if installed(m.dir, name) == "" {
				return fmt.Sprintf("\n%s is not installed. `%s install` installs what %s lists", name, e.managerOf(m).name, e.Shown(m.file()))
			}
		}
	}
	return ""
}
