package golang

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// pattern names a scope's packages, for a command that runs in its folder.
func pattern(scope project.Scope) string {
	if scope.IsFile() {
		return "."
	}
	return "./..."
}

// listed is a package as go list describes it.
type listed struct {
	ImportPath, Name, ForTest, Export string
	GoFiles                           []string
	Error                             *listError
	DepsErrors                        []*listError
}

type listError struct {
	ImportStack []string
	Pos, Err    string
}

func (e *listError) String() string {
	switch {
	case e.Pos != "":
		return e.Pos + ": " + e.Err
	case len(e.ImportStack) > 0:
		return strings.Join(e.ImportStack, " imports ") + ": " + e.Err
	}
	return e.Err
}

// Build compiles the packages and their tests, and links the programs, into the build cache alone.
// It compiles through go list, which goes on past a bad import where go build stops, and which
// links no test. What compiles is then vetted, unless the arguments have go test's -vet=off.
func (e *Ecosystem) Build(ctx context.Context, scope project.Scope, r project.BuildRequest) (project.BuildReport, error) {
	b := &builder{Ecosystem: e, dir: scope.Dir(), reader: files.NewReader(e.Roots)}
	if len(scope.Sources) == 0 { // a go.work, or a new module
		return b.report, nil
	}
	vet := !slices.Contains(r.Args, noVet)
	r.Args = withTags(slices.DeleteFunc(slices.Clone(r.Args), func(arg string) bool { return arg == noVet }), r.Configuration)
	if r.Action == project.Clean {
		b.report.Projects = []project.Built{{Count: 1, Unit: "module"}}
		err := b.run(ctx, nil, slices.Concat([]string{"clean"}, r.Args, []string{pattern(scope)}))
		return b.report, err
	}
	list := []string{"list", "-e", "-export", "-test", "-json=ImportPath,Name,ForTest,Export,GoFiles,Error,DepsErrors"}
	if r.Action == project.Rebuild {
		list = append(list, "-a")
	}
	var object []byte
	lines := &project.Lines{Each: func(line []byte) {
		if object = append(object, line...); string(line) == "}" {
			var pkg listed
			if json.Unmarshal(object, &pkg) == nil {
				b.take(ctx, pkg)
			}
			object = nil
		}
	}}
	if err := b.run(ctx, lines, slices.Concat(list, withoutOutput(r.Args), []string{pattern(scope)})); err != nil {
		return b.report, err
	}
	b.report.Projects = []project.Built{{Count: b.packages, Unit: "package"}}
	switch failed := len(b.report.Problems)+len(b.report.Errors) > 0; {
	case failed && len(b.blocked) > 0:
		b.report.Partial = append(b.report.Partial, "not compiled, since an import failed: "+text.Some(b.blocked, 5))
	case !failed && b.packages == 0:
		b.report.Partial = append(b.report.Partial, "build constraints leave no package in "+e.Shown(scope.Path))
	case !failed && b.programs:
		caller.Progress(ctx, "linking "+e.Title(scope))
		if err := b.run(ctx, nil, slices.Concat([]string{"build", "-o", os.DevNull}, r.Args, []string{pattern(scope)})); err != nil {
			return b.report, err
		}
	}
	if vet && b.packages > 0 && len(b.report.Problems)+len(b.report.Errors) == 0 {
		caller.Progress(ctx, "vetting "+e.Title(scope))
		err := b.vet(ctx, slices.Concat([]string{"vet"}, withoutOutput(r.Args), []string{pattern(scope)}))
		return b.report, err
	}
	return b.report, nil
}

const noVet = "-vet=off"

// Spares reports whether a build leaves executables alone, as all do but a clean and one with -o.
func (e *Ecosystem) Spares(r project.BuildRequest) bool {
	return r.Action != project.Clean && len(withoutOutput(r.Args)) == len(r.Args)
}

// vet adds what go vet finds as warnings.
func (b *builder) vet(ctx context.Context, args []string) error {
	spec, err := b.command(ctx, b.dir, args...)
	if err != nil {
		return err
	}
	exit, output, err := project.Run(ctx, spec)
	found := parseErrors(ctx, b.reader, b.dir, output)
	for _, p := range found {
		p.Severity, p.Origin = problems.Warning, "vet"
		b.report.Problems = append(b.report.Problems, p)
	}
	if err == nil && exit.Code != 0 && len(found) == 0 {
		b.report.Partial = append(b.report.Partial, project.Ending(fmt.Sprintf("go vet %s\n%s", exit, output)))
	}
	return err
}

// withoutOutput drops -o, which only the link takes.
func withoutOutput(args []string) []string {
	if at := slices.Index(args, "-o"); at >= 0 {
		return slices.Concat(args[:at], args[min(at+2, len(args)):])
	}
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-o=") })
}

// builder gathers the outcome of the commands of one build.
type builder struct {
	*Ecosystem
	dir    string
	reader *files.Reader

	report   project.BuildReport
	packages int
	programs bool
	blocked  []string // packages with no error of their own that were not compiled
	seen     []string // the messages taken so far; every importer repeats that of a bad import
}

func (b *builder) run(ctx context.Context, stdout io.Writer, args []string) error {
	spec, err := b.command(ctx, b.dir, args...)
	if err != nil {
		return err
	}
	spec.Stdout = stdout
	exit, output, err := project.Run(ctx, spec)
	if err == nil && exit.Code != 0 {
		b.failure(ctx, fmt.Sprintf("go %s %s\n%s", args[0], exit, output))
	}
	return err
}

func (b *builder) take(ctx context.Context, pkg listed) {
	own := pkg.ForTest == "" && !strings.HasSuffix(pkg.ImportPath, ".test")
	if own {
		b.packages++
		b.programs = b.programs || pkg.Name == "main"
	}
	if own && pkg.Error == nil && pkg.Export == "" && len(pkg.GoFiles) > 0 {
		b.blocked = append(b.blocked, pkg.ImportPath)
	}
	for _, failure := range append(pkg.DepsErrors, pkg.Error) {
		if failure != nil && !slices.Contains(b.seen, failure.String()) {
			b.seen = append(b.seen, failure.String())
			fmt.Fprintln(project.Log(ctx), strings.TrimSpace(failure.String()))
			b.failure(ctx, failure.String())
		}
	}
}

func (b *builder) failure(ctx context.Context, output string) {
	found := parseErrors(ctx, b.reader, b.dir, output)
	if len(found) == 0 {
		b.report.Errors = append(b.report.Errors, project.Ending(output))
	}
	b.report.Problems = append(b.report.Problems, slices.DeleteFunc(found, func(p problems.Problem) bool {
		const note = "the compiler stops at ten errors in a package"
		if p.Message == tooMany && !slices.Contains(b.report.Partial, note) {
			b.report.Partial = append(b.report.Partial, note)
		}
		return p.Message == tooMany
	})...)
}

const tooMany = "too many errors"
