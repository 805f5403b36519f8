package cpp

import (
	"bytes"
	"cmp"
	"context"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/running"
	"github.com/vise-ide/vise/internal/text"
)

// Programs finds CMake's executables by name, folder or source, a Makefile's by name, a source file
// with a main function, or an executable that is already built.
func (e *Ecosystem) Programs(ctx context.Context, scopes []project.Scope, r project.LaunchRequest) ([]project.Candidate, error) {
	if filepath.IsAbs(r.Program) && project.IsFile(r.Program) {
		return e.programOfFile(ctx, r), nil
	}
	if near := e.Backends.Table().LanguageOf(r.Near); r.Program == "" && near != nil && near != e.Language() {
		return nil, nil
	}
	var found []project.Candidate
	for _, scope := range scopes {
		var own []project.Candidate
		if isCMake(scope.Root) {
			found = append(found, e.cmakePrograms(ctx, scope, r)...)
			continue
		} else if isMade(scope.Root) {
			own = e.madePrograms(scope.Root, r)
		}
		made := len(own) > 0
		for _, file := range scope.Sources {
			if !made && slices.Contains([]string{"", files.Stem(file), filepath.Dir(file)}, r.Program) && hasMain(file) {
				own = append(own, e.fileProgram(scope.Root, file, r))
			}
		}
		found = append(found, own...)
	}
	return found, nil
}

func (e *Ecosystem) programOfFile(ctx context.Context, r project.LaunchRequest) []project.Candidate {
	file := r.Program
	scope := e.ScopeOfFile(ctx, e, file)
	switch {
	case filepath.Base(file) == listsFile:
		scope.Path, r.Program = filepath.Dir(file), ""
		return e.cmakePrograms(ctx, scope, r)
	case isUnit(file):
		if isCMake(scope.Root) {
			if found := e.cmakePrograms(ctx, scope, r); len(found) > 0 {
				return found
			}
		}
		if hasMain(file) || !isCMake(scope.Root) {
			return []project.Candidate{e.fileProgram(scope.Root, file, r)}
		}
	case isNative(file):
		if !isCMake(scope.Root) && isMade(scope.Root) {
			if found := e.madePrograms(scope.Root, r); len(found) > 0 {
				return found
			}
		}
		return []project.Candidate{{Name: e.Shown(file), Path: file, Prepare: func(ctx context.Context, cwd string) (project.Launch, error) {
			launch := e.launch(ctx, file, cmp.Or(cwd, e.Roots.Workspace))
			if launch.Compiled, launch.Holds = false, file; running.RuntimeOf(file) == "rust" {
				launch.Language = e.Backends.Table().Language["rust"]
				launch.Toolchain, _ = e.Backends.Toolchain(ctx, launch.Language, launch.Dir)
			}
			return launch, nil
		}}}
	}
	return nil
}

// isNative reports whether a file is machine code, and not that of a runtime with a debugger of its own.
func isNative(path string) bool {
	if !project.IsFile(path) || filepath.Ext(path) == ".dll" || filepath.Ext(path) == ".class" {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	magic := make([]byte, 4)
	_, _ = io.ReadFull(file, magic)
	if !slices.ContainsFunc([]string{elf.ELFMAG, "MZ", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}, func(start string) bool { return bytes.HasPrefix(magic, []byte(start)) }) {
		return false
	}
	return slices.Contains([]string{"native", "rust"}, running.RuntimeOf(path))
}

func (e *Ecosystem) launch(ctx context.Context, program, dir string) project.Launch {
	tool, _ := e.Backends.Toolchain(ctx, e.Language(), dir) // an executable can do without
	return project.Launch{Language: e.Language(), Toolchain: tool, Program: program, Dir: dir, Env: caller.From(ctx).Env, Compiled: true}
}

// scriptsOf lists a project's files in the CMake language.
func (e *Ecosystem) scriptsOf(root string) []string {
	return slices.DeleteFunc(slices.Clone(e.Files.Under(root)), func(path string) bool {
		return filepath.Base(path) != listsFile && filepath.Ext(path) != ".cmake"
	})
}

// debugTree configures the tree from which a launch is built.
func (b *builder) debugTree(ctx context.Context, r project.LaunchRequest) (tree, error) {
	if r.Configuration == "" && !r.Plain {
		r.Configuration = debugType
	}
	t, err := b.treeFor(ctx, b.root, r.Configuration)
	if err != nil {
		return t, err
	}
	options, _ := splitOptions(r.BuildArgs)
	return t, b.explain(b.configure(ctx, t, options, false))
}

// broken stands for the programs or tests of a project that cannot say which it has. It fails only
// when it is chosen, so that it keeps no other project's from starting.
func (e *Ecosystem) broken(root string, err error) []project.Candidate {
	path := filepath.Join(root, listsFile)
	return []project.Candidate{{Name: e.Shown(path), Path: path, Root: root, Prepare: func(context.Context, string) (project.Launch, error) {
		return project.Launch{}, err
	}}}
}

func (e *Ecosystem) cmakePrograms(ctx context.Context, scope project.Scope, r project.LaunchRequest) []project.Candidate {
	byName := r.Program != "" && !filepath.IsAbs(r.Program)
	// Configuring takes seconds, and the name may be that of a program in another language.
	if byName && !mentions(e.scriptsOf(scope.Root), func(s string) bool { return text.IndexWord(s, r.Program) >= 0 }, r.Program) &&
		!slices.ContainsFunc(scope.Sources, func(path string) bool { return strings.Contains(r.Program, files.Stem(path)) }) {
		return nil
	}
	b := e.builder(scope.Root, new(proc.Buffer))
	t, err := b.debugTree(ctx, r)
	if err != nil {
		return e.broken(scope.Root, err)
	}
	targets, _ := t.targets()
	targets = slices.DeleteFunc(targets, func(one target) bool {
		return one.kind != executable || !one.in(scope.Path) || byName && one.name != r.Program && files.Stem(one.artifact) != r.Program
	})
	if mains := slices.DeleteFunc(slices.Clone(targets), func(one target) bool { return testName().MatchString(one.name) }); len(mains) > 0 {
		targets = mains
	}
	var found []project.Candidate
	for _, one := range targets {
		found = append(found, project.Candidate{Name: one.name, Path: one.source(r.Near), Root: scope.Root, Prepare: func(ctx context.Context, cwd string) (project.Launch, error) {
			return b.launchTarget(ctx, t, one, cmp.Or(cwd, scope.Root), r)
		}})
	}
	return found
}

// source picks the file that stands for a target: near, if that is one of its own.
func (t target) source(near string) string {
	if slices.Contains(t.sources, near) {
		return near
	}
	if at := slices.IndexFunc(t.sources, isUnit); at >= 0 {
		return t.sources[at]
	}
	return filepath.Join(t.dir, listsFile)
}

func (b *builder) launchTarget(ctx context.Context, t tree, one target, dir string, r project.LaunchRequest) (project.Launch, error) {
	_, args := splitOptions(r.BuildArgs)
	if err := b.compile(ctx, t, []string{one.name}, args); err != nil {
		return project.Launch{}, b.explain(err)
	}
	if !project.IsFile(one.artifact) {
		return project.Launch{}, fmt.Errorf("the build of %s left no %s", one.name, b.Shown(one.artifact))
	}
	launch := b.launch(ctx, one.artifact, dir)
	launch.Env, launch.Holds = launch.Env.With(t.env...), one.artifact
	return launch, nil
}
