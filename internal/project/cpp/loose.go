package cpp

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

var (
	mainFunction = text.NewPattern(`(?m)^\s*(?:(?:int|void|auto)\s+)?main\s*\(`)
	ownInclude   = text.NewPattern(`(?m)^\s*#\s*include\s*"([^"]+)"`)
)

func hasMain(path string) bool { return isUnit(path) && mainFunction().MatchString(files.Text(path)) }

// withCompanions lists what to compile with a file that no project builds: for each header that it
// includes, at any depth, the source of the same name.
func withCompanions(file string) []string {
	read, units := []string{file}, []string{file}
	for i := 0; i < len(read); i++ {
		for _, m := range ownInclude().FindAllStringSubmatch(files.Text(read[i]), -1) {
			header := project.From(filepath.Dir(read[i]), m[1])
			if slices.Contains(read, header) {
				continue
			}
			read = append(read, header)
			for _, ext := range []string{".c", ".cc", ".cpp", ".cxx"} {
				if unit := strings.TrimSuffix(header, filepath.Ext(header)) + ext; !slices.Contains(read, unit) && project.IsFile(unit) && !hasMain(unit) {
					read, units = append(read, unit), append(units, unit)
				}
			}
		}
	}
	return units
}

func isC(path string) bool { return filepath.Ext(path) == ".c" }

// compiler describes a run of the compiler that CC or CXX names, or else of the language's toolchain.
func (e *Ecosystem) compiler(ctx context.Context, dir string, forC bool, args ...string) (proc.Spec, error) {
	variable, names := "CXX", e.Language().Toolchain.Names
	if forC {
		variable, names = "CC", []string{"cc", "gcc", "clang"}
	}
	if words := strings.Fields(caller.From(ctx).Env.Get(variable)); len(words) > 0 {
		return e.command(ctx, dir, words[0], append(words[1:], args...)...)
	}
	for _, name := range names {
		if spec, err := e.command(ctx, dir, name, args...); err == nil {
			return spec, nil
		}
	}
	return proc.Spec{}, errors.New("there is no compiler on PATH: Vise looked for " + strings.Join(names, ", ") + ". Install one: " + e.Language().Toolchain.From)
}

func (b *builder) checkFiles(ctx context.Context, scope project.Scope, r project.BuildRequest) error {
	units := slices.DeleteFunc(slices.Clone(scope.Sources), func(path string) bool { return !isUnit(path) })
	b.report.Projects = []project.Built{{Count: len(units), Unit: "file"}}
	if r.Action == project.Clean {
		return nil
	}
	b.report.Partial = append(b.report.Partial, "there is no CMakeLists.txt or Makefile, so each file was compiled alone and nothing was linked")
	for _, unit := range units {
		spec, err := b.compiler(ctx, scope.Root, isC(unit), append([]string{"-fsyntax-only", unit}, r.Args...)...)
		if err == nil {
			err = b.run(ctx, spec)
		}
		if err != nil && !errors.Is(err, errFailed) {
			return err
		}
	}
	return nil
}

// fileProgram is a source file that is built alone, into the request's scratch folder.
func (e *Ecosystem) fileProgram(root, file string, r project.LaunchRequest) project.Candidate {
	return project.Candidate{Name: e.Shown(file), Path: file, Root: root, Prepare: func(ctx context.Context, cwd string) (project.Launch, error) {
		if err := os.MkdirAll(r.Scratch, 0o700); err != nil {
			return project.Launch{}, err
		}
		binary := filepath.Join(r.Scratch, files.Stem(file))
		if runtime.GOOS == "windows" {
			binary += ".exe"
		}
		units := withCompanions(file)
		forC := !slices.ContainsFunc(units, func(unit string) bool { return !isC(unit) })
		args := slices.Concat([]string{"-g", "-O0", "-o", binary}, units, r.BuildArgs)
		if runtime.GOOS != "windows" {
			args = append(args, "-pthread", "-lm")
		}
		spec, err := e.compiler(ctx, e.Roots.Workspace, forC, args...)
		if err != nil {
			return project.Launch{}, err
		}
		b := e.builder(root, new(proc.Buffer))
		err = b.explain(b.run(ctx, spec))
		return e.launch(ctx, binary, cmp.Or(cwd, root)), err
	}}
}
