package node

import (
	"context"
	"maps"
	"slices"

	"github.com/vise-ide/vise/internal/project"
)

// Describe reads the scope's package.json. The root of a workspace is a solution.
func (e *Ecosystem) Describe(_ context.Context, scope project.Scope) ([]project.Project, error) {
	m, err := readManifest(scope.Root)
	p := project.Project{Name: m.title(), Path: m.dir, Kind: project.KindLibrary}
	if !project.IsFile(m.file()) {
		return []project.Project{p}, err
	}
	if p.File = m.file(); len(m.programs()) > 0 || m.Scripts["start"] != "" {
		p.Kind = project.KindProgram
	}
	p.Properties = map[string]string{"manager": e.managerOf(m).name, "version": m.Version, "type": m.Type, "node": m.Engines.Node}
	maps.DeleteFunc(p.Properties, func(_, value string) bool { return value == "" })
	references := e.references(m)
	for _, g := range m.groups() {
		for _, name := range slices.Sorted(maps.Keys(g.versions)) {
			if dir, local := references[name]; local {
				p.References = append(p.References, manifest{dir: dir}.file())
				continue
			}
			pkg := project.Package{Name: name, Version: g.versions[name], Group: g.name}
			if folder := installed(m.dir, name); folder != "" {
				if have, _ := readManifest(folder); have.Version != pkg.Version {
					pkg.Installed = have.Version
				}
			}
			p.Packages = append(p.Packages, pkg)
		}
	}
	p.References = slices.Compact(slices.Sorted(slices.Values(p.References)))
	if m.patterns() != nil {
		p.Kind = project.KindSolution
		for _, member := range e.members(m) {
			p.Members = append(p.Members, member.file())
		}
	}
	return []project.Project{p}, err
}

// Tasks lists the package's scripts.
func (e *Ecosystem) Tasks(_ context.Context, scope project.Scope) ([]project.Task, error) {
	m, err := readManifest(scope.Root)
	manager := e.managerOf(m)
	var tasks []project.Task
	for _, name := range slices.Sorted(maps.Keys(m.Scripts)) {
		tasks = append(tasks, project.Task{Name: name, Command: manager.run(name), Dir: m.dir, File: m.file()})
	}
	return tasks, err
}
