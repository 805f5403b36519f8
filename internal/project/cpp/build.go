package cpp

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// builder gathers the outcome of the commands of one build.
type builder struct {
	*Ecosystem
	root   string
	log    *proc.Buffer
	reader *files.Reader
	report project.BuildReport
}

// errFailed says that a command of a build has failed. The builder's report has the reasons.
var errFailed = errors.New("the build failed")

func (e *Ecosystem) builder(root string, log *proc.Buffer) *builder {
	return &builder{Ecosystem: e, root: root, log: log, reader: files.NewReader(e.Roots)}
}

// Build builds a CMake project's targets in the scope, or a Makefile's first goal. Of files in no
// project, it only checks that they compile.
func (e *Ecosystem) Build(ctx context.Context, scope project.Scope, r project.BuildRequest) (project.BuildReport, error) {
	b := e.builder(scope.Root, project.Log(ctx))
	build := b.checkFiles
	if isCMake(scope.Root) {
		build = b.withCMake
	} else if isMade(scope.Root) {
		build = b.withMake
	}
	if err := build(ctx, scope, r); !errors.Is(err, errFailed) {
		return b.report, err
	}
	return b.report, nil
}

func (b *builder) withCMake(ctx context.Context, scope project.Scope, r project.BuildRequest) error {
	t, err := b.treeFor(ctx, scope.Root, r.Configuration)
	if err != nil {
		return err
	}
	options, args := splitOptions(r.Args)
	if err := b.configure(ctx, t, options, r.Action == project.Rebuild); err != nil {
		return err
	}
	targets, _ := t.targets()
	var names []string
	for _, one := range targets {
		if one.kind != "UTILITY" && one.in(scope.Path) {
			names = append(names, one.name)
		}
	}
	if scope.Path != scope.Root && len(names) == 0 && !slices.ContainsFunc(scope.Sources, func(path string) bool { return !isUnit(path) }) {
		return fmt.Errorf("%s is in no CMake target, so nothing builds it. Add it to one with project_edit", b.Shown(scope.Path))
	}
	whole := scope.Path == scope.Root || len(names) == 0 // any target may include a header
	if b.report.Projects = []project.Built{{Count: len(names), Unit: "target"}}; whole {
		b.report.Projects[0].Count, names = len(slices.DeleteFunc(targets, func(one target) bool { return one.kind == "UTILITY" })), nil
	}
	switch r.Action {
	case project.Clean:
		names = []string{"clean"}
	case project.Rebuild:
		args = append([]string{"--clean-first"}, args...)
	}
	return b.compile(ctx, t, names, args)
}

// splitOptions takes the arguments that are for configuring from those for building.
func splitOptions(all []string) (options, args []string) {
	for i := 0; i < len(all); i++ {
		switch arg := all[i]; {
		case arg == "--":
			return options, append(args, all[i:]...)
		case (arg == "-D" || arg == "-U" || arg == "-G") && i+1 < len(all):
			i++
			options = append(options, arg+all[i])
		case arg == "--fresh" || slices.ContainsFunc([]string{"-D", "-U", "-G"}, func(flag string) bool { return strings.HasPrefix(arg, flag) }):
			options = append(options, arg)
		default:
			args = append(args, arg)
		}
	}
	return options, args
}

// configure runs CMake on a tree, unless nothing that it reads has changed.
func (b *builder) configure(ctx context.Context, t tree, options []string, always bool) error {
	if len(options) == 0 && !always && t.current() != "" {
		return nil
	}
	args := []string{"-S", t.root, "-B", t.dir, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "--no-warn-unused-cli"}
	if t.preset != "" {
		args = append(args, "--preset="+t.preset, "-D"+presetVariable+":INTERNAL="+t.preset)
	}
	spec, err := b.command(ctx, t.root, "cmake", slices.Concat(args, t.options, options)...)
	if err != nil {
		return err
	}
	if err := t.ask(); err != nil {
		return err
	}
	caller.Progress(ctx, "configuring "+b.Shown(t.dir))
	return b.run(ctx, spec)
}

// compile builds targets of a configured tree; with none named, its default ones. It goes on past a failure.
func (b *builder) compile(ctx context.Context, t tree, targets, extra []string) error {
	args := []string{"--build", t.dir}
	if t.buildType != "" {
		args = append(args, "--config", t.buildType)
	}
	if caller.From(ctx).Env.Get("CMAKE_BUILD_PARALLEL_LEVEL") == "" {
		args = append(args, "--parallel", strconv.Itoa(runtime.NumCPU()))
	}
	for _, name := range targets {
		args = append(args, "--target="+name)
	}
	if args = append(args, extra...); !slices.Contains(extra, "--") {
		if generator := t.cached("CMAKE_GENERATOR"); strings.HasPrefix(generator, "Ninja") {
			args = append(args, "--", "-k", "0")
		} else if generator == "Unix Makefiles" || generator == "MinGW Makefiles" {
			args = append(args, "--", "-k")
		}
	}
	spec, err := b.command(ctx, t.root, "cmake", args...)
	if err != nil {
		return err
	}
	if !t.counts {
		if err := t.export(); err != nil {
			b.report.Partial = append(b.report.Partial, "compile_commands.json was not exported: "+files.Cause(err).Error())
		}
	}
	spec.Env = spec.Env.With(t.env...)
	return b.run(ctx, spec, t.dir)
}

// run runs one command of the build. Paths in its output are relative to its folder, or to one of dirs.
func (b *builder) run(ctx context.Context, spec proc.Spec, dirs ...string) error {
	spec.Log = b.log
	start, known := b.log.End(), len(b.failures())+len(b.report.Errors)
	exit, err := b.inTurn(ctx, spec)
	if err != nil {
		return err
	}
	output, _, dropped := b.log.Since(start)
	b.take(ctx, output, append(dirs, spec.Dir)...)
	if dropped > 0 {
		b.report.Partial = append(b.report.Partial, "the build printed more than is kept, so its first messages are missing")
	}
	if exit.Code == 0 {
		return nil
	}
	if len(b.failures())+len(b.report.Errors) == known {
		b.report.Errors = append(b.report.Errors, project.Ending(fmt.Sprintf("%s %s\n%s", files.Stem(spec.Command[0]), exit, output)))
	}
	return errFailed
}

func (b *builder) failures() []problems.Problem {
	return problems.AtLeast(b.report.Problems, problems.Error)
}

// explain gives the reasons in place of errFailed, for a launch.
func (b *builder) explain(err error) error {
	if errors.Is(err, errFailed) {
		return b.report.Failed()
	}
	return err
}

// place finds the file that a tool means, and says whether it is the project's own. Where there is none, Path is "".
func (b *builder) place(ctx context.Context, m mention, origin string, dirs []string) (place text.Place, own bool) {
	for _, dir := range dirs {
		path := project.From(dir, m.path)
		if ext := filepath.Ext(path); m.path == "" || ext == ".o" || ext == ".a" || ext == ".so" || !project.IsFile(path) {
			continue
		}
		path, _ = roots.Resolve(path)
		if file, err := b.reader.Open(ctx, path); err == nil && m.col > 0 {
			m.col = characters(file.Line(m.line), m.col, origin)
		}
		return b.reader.Place(ctx, path, text.Pos{Line: m.line, Col: m.col}), roots.Within(b.root, path) || roots.Within(b.Roots.Workspace, path)
	}
	return text.Place{}, false
}
