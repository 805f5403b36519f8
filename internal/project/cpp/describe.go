package cpp

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

var (
	_ project.Marker     = (*Ecosystem)(nil)
	_ project.Describer  = (*Ecosystem)(nil)
	_ project.TestLister = (*Ecosystem)(nil)
	_ project.TaskLister = (*Ecosystem)(nil)
	_ project.Editor     = (*Ecosystem)(nil)
)

// Markers lets a project be named by its file.
func (e *Ecosystem) Markers() []string {
	return []string{listsFile, "GNUmakefile", "Makefile", "makefile"}
}

// Describe gives one project, with its targets as properties: CMake's own list where that is current,
// and else those that the scripts name outright.
func (e *Ecosystem) Describe(ctx context.Context, scope project.Scope) ([]project.Project, error) {
	p := project.Project{Name: filepath.Base(scope.Root), Path: scope.Root, Kind: project.KindLibrary, Properties: map[string]string{}}
	if !isCMake(scope.Root) {
		if isMade(scope.Root) {
			p.File = makefileIn(scope.Root)
		}
		if slices.ContainsFunc(scope.Sources, func(path string) bool { return !e.IsTest(path) && hasMain(path) }) {
			p.Kind = project.KindProgram
		}
		return []project.Project{p}, nil
	}
	p.File = filepath.Join(scope.Root, listsFile)
	if named := readScript(p.File).named("project"); len(named) > 0 && !strings.Contains(named[0].word(0), "$") {
		p.Name = cmp.Or(named[0].word(0), p.Name)
	}
	var targets []target
	for _, path := range e.scriptsOf(scope.Root) {
		s := readScript(path)
		for _, c := range s.declarations() {
			name := strings.ReplaceAll(c.word(0), "${PROJECT_NAME}", p.Name)
			if !strings.Contains(name, "$") {
				targets = append(targets, target{name: name, kind: strings.ToUpper(strings.TrimPrefix(c.name, "add_"))})
			}
		}
		for _, c := range s.named("find_package", "fetchcontent_declare") {
			pkg := project.Package{Name: c.word(0)}
			if version := c.word(1); version != "" && version[0] >= '0' && version[0] <= '9' {
				pkg.Version = version
			}
			if !strings.Contains(pkg.Name, "$") && !slices.Contains(p.Packages, pkg) {
				p.Packages = append(p.Packages, pkg)
			}
		}
	}
	if t, err := e.treeFor(ctx, scope.Root, ""); err == nil {
		if known, ok := t.targets(); ok {
			targets = known
		}
	}
	names := map[string][]string{}
	for _, one := range targets {
		switch {
		case one.kind == executable && testName().MatchString(one.name):
			names["test programs"] = append(names["test programs"], one.name)
		case one.kind == executable:
			p.Kind, names["programs"] = project.KindProgram, append(names["programs"], one.name)
		case one.kind != "UTILITY":
			names["libraries"] = append(names["libraries"], one.name)
		}
	}
	for key, list := range names {
		p.Properties[key] = text.Some(slices.Compact(slices.Sorted(slices.Values(list))), 20)
	}
	presets, err := e.readPresets(scope.Root, caller.From(ctx).Env)
	if p.Configurations = buildTypes(); err == nil {
		p.Configurations = configurations(presets)
	}
	return []project.Project{p}, err
}

// ListTests lists what add_test names outright, and GoogleTest's cases.
func (e *Ecosystem) ListTests(_ context.Context, scope project.Scope) (tests []project.Test, partial string, err error) {
	if !isCMake(scope.Root) {
		if goal := testGoal(scope.Root); goal != "" && isMade(scope.Root) {
			tests = []project.Test{{Name: goal, Place: text.Place{Path: e.Shown(makefileIn(scope.Root))}}}
		}
		return tests, "", nil
	}
	add := func(name, path, source string, offset int) {
		tests = append(tests, project.Test{Name: name, Place: text.Place{Path: e.Shown(path), Pos: text.Pos{Line: 1 + strings.Count(source[:offset], "\n")}}})
	}
	for _, path := range e.scriptsOf(scope.Dir()) {
		s := readScript(path)
		for _, c := range s.named("add_test") {
			name := c.word(0)
			if name == "NAME" {
				name = c.word(1)
			}
			if !strings.Contains(name, "$") {
				add(name, path, s.text, c.start)
			}
		}
	}
	for _, path := range scope.Sources {
		source := files.Text(path)
		for _, m := range googleTest().FindAllStringSubmatchIndex(source, -1) {
			add(source[m[2]:m[3]]+"."+source[m[4]:m[5]], path, source, m[0])
		}
	}
	return tests, "tests that CMake computes or discovers are known only once they run", nil
}

// Tasks lists the goals of a Makefile, also in a project of another language.
func (e *Ecosystem) Tasks(_ context.Context, scope project.Scope) ([]project.Task, error) {
	file := makefileIn(scope.Root)
	if file == "" || project.IsFile(scope.Root, cacheFile) {
		return nil, nil
	}
	var tasks []project.Task
	for _, one := range rulesOf(file) {
		if one.goal[0] != '-' {
			tasks = append(tasks, project.Task{Name: one.goal, Command: []string{"make", one.goal}, Dir: scope.Root, File: file})
		}
	}
	return tasks, nil
}
