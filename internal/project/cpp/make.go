package cpp

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// makefileIn gives the file that make would read in a folder, or "".
func makefileIn(dir string) string {
	for _, name := range []string{"GNUmakefile", "Makefile", "makefile"} {
		if project.IsFile(dir, name) {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

var compilesC = text.NewPattern(`\b(CC|CXX|CFLAGS|CXXFLAGS|gcc|clang|cc)\b|[gc]\+\+|[\w%]\.(o|c|cpp|cxx)\b`)

// isMade reports whether a folder's Makefile is one that builds C. In a project of another
// language, a Makefile is a list of chores, and its first goal may do anything.
func isMade(dir string) bool {
	text := files.Text(makefileIn(dir))
	foreign := slices.ContainsFunc([]string{"go.mod", "Cargo.toml", "package.json", "pyproject.toml", "setup.py", "pom.xml"}, func(name string) bool { return project.IsFile(dir, name) })
	return !foreign && (compilesC().MatchString(text) || strings.Contains(text, "$(MAKE)"))
}

// topOfMakes follows a chain of folders with Makefiles outwards, for as long as each calls make again.
func topOfMakes(chain []string) (root string) {
	for _, dir := range chain {
		if isMade(dir) && (root == "" || strings.Contains(files.Text(makefileIn(dir)), "$(MAKE)")) {
			root = dir
		}
	}
	return root
}

// rule is a goal that a Makefile spells out.
type rule struct {
	goal  string
	phony bool
}

var makeLine = text.NewPattern(`(?m)^([^\s#:=][^#:=\n]*?)[ \t]*([:?+]*=|::?)([^#\n]*)`)

// rulesOf reads a Makefile without running it, so it knows only variables that hold plain words.
func rulesOf(makefile string) []rule {
	var rules []rule
	var phony, variables []string
	for _, m := range makeLine().FindAllStringSubmatch(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(files.Text(makefile)), -1) {
		known := strings.NewReplacer(variables...)
		left, right := known.Replace(m[1]), strings.TrimSpace(known.Replace(m[3]))
		switch {
		case strings.HasSuffix(m[2], "="):
			variables = append(variables, "$("+left+")", right, "${"+left+"}", right)
		case left == ".PHONY":
			phony = append(phony, strings.Fields(right)...)
		case !strings.ContainsAny(left, "$%("):
			for _, goal := range strings.Fields(left) {
				if goal[0] != '.' && !strings.HasSuffix(goal, ".o") && !slices.Contains(rules, rule{goal: goal}) {
					rules = append(rules, rule{goal: goal})
				}
			}
		}
	}
	for i, one := range rules {
		rules[i].phony = slices.Contains(phony, one.goal) || slices.Contains([]string{"all", "clean", "install", "test", "check", "run"}, one.goal)
	}
	return rules
}

// runMake goes on past a failure, and has make say which folder it is in.
func (b *builder) runMake(ctx context.Context, args ...string) error {
	spec, err := b.command(ctx, b.root, "make", append([]string{"-k", "-w"}, args...)...)
	if err != nil {
		return err
	}
	return b.run(ctx, spec)
}

func (b *builder) withMake(ctx context.Context, _ project.Scope, r project.BuildRequest) error {
	b.report.Projects = []project.Built{{Count: 1, Unit: "Makefile"}}
	args := r.Args
	switch r.Action {
	case project.Clean:
		args = append([]string{"clean"}, args...)
	case project.Rebuild:
		args = append([]string{"--always-make"}, args...)
	}
	return b.runMake(ctx, args...)
}

// madePrograms lists the goals of a Makefile that may be programs: files with no extension.
func (e *Ecosystem) madePrograms(root string, r project.LaunchRequest) []project.Candidate {
	var found []project.Candidate
	for _, one := range rulesOf(makefileIn(root)) {
		path := project.From(root, one.goal)
		if ext := filepath.Ext(path); one.phony || ext != "" && ext != ".exe" && ext != ".out" || r.Program != "" && !slices.Contains([]string{root, path, one.goal}, r.Program) {
			continue
		}
		found = append(found, project.Candidate{Name: e.Shown(path), Path: filepath.Join(root, files.Stem(path)+".c"), Root: root, Prepare: func(ctx context.Context, cwd string) (project.Launch, error) {
			b := e.builder(root, new(proc.Buffer))
			if err := b.runMake(ctx, slices.Concat(r.BuildArgs, []string{"--", one.goal})...); err != nil {
				return project.Launch{}, b.explain(err)
			}
			if !isNative(path) {
				return project.Launch{}, fmt.Errorf("make %s left no executable of that name. Give the one that it builds as program", one.goal)
			}
			launch := e.launch(ctx, path, cmp.Or(cwd, root))
			launch.Holds = path
			return launch, nil
		}})
	}
	return found
}
