package java

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/xmldoc"
	"github.com/vise-ide/vise/internal/text"
)

type pom struct {
	*xmldoc.Doc
	dir    string
	parent *pom // the one that lists it
}

func readPOM(dir string) (*pom, error) {
	doc, err := xmldoc.Parse(files.Text(filepath.Join(dir, pomFile)))
	if err != nil {
		return nil, fmt.Errorf("cannot read the %s of %s: %w", pomFile, filepath.Base(dir), err)
	}
	return &pom{Doc: doc, dir: dir}, nil
}

func modulesOf(dir string) (dirs []string) {
	if p, err := readPOM(dir); err == nil {
		for _, module := range p.Root.All("modules", "module") {
			dirs = append(dirs, project.FolderOf(project.From(dir, module.Value()), pomFile))
		}
	}
	return dirs
}

// own gives the group or the version, which a module may have from its parent.
func (p *pom) own(name string) string {
	return cmp.Or(p.Root.Value(name), p.Root.Value("parent", name))
}

func (p *pom) name() string { return p.own("groupId") + ":" + p.Root.Value("artifactId") }

var propertyUse = text.NewPattern(`\$\{[^}]+\}`)

// expand fills in the properties that the files of the build declare.
func (p *pom) expand(value string) string {
	return propertyUse().ReplaceAllStringFunc(value, func(use string) string {
		name := use[2 : len(use)-1]
		if own, ok := strings.CutPrefix(name, "project."); ok {
			return cmp.Or(p.own(own), use)
		}
		for at := p; at != nil; at = at.parent {
			if found := at.Root.Value("properties", name); found != "" {
				return found
			}
		}
		return use
	})
}

func (p *pom) nameOf(dependency *xmldoc.Node) string {
	return p.expand(dependency.Value("groupId") + ":" + dependency.Value("artifactId"))
}

func (p *pom) packages() (all []project.Package) {
	for heir := p; heir != nil; heir = heir.parent {
		for _, d := range heir.Root.All("dependencies", "dependency") {
			k := project.Package{Name: p.nameOf(d), Version: d.Value("version"), Group: strings.TrimPrefix(d.Value("scope"), "compile")}
			for at := p; at != nil && k.Version == ""; at = at.parent {
				for _, managed := range at.Root.All("dependencyManagement", "dependencies", "dependency") {
					if p.nameOf(managed) == k.Name {
						k.Version = managed.Value("version")
					}
				}
			}
			k.Version = p.expand(k.Version)
			all = append(all, k)
		}
	}
	return all
}

// Describe reads the build's files. It runs neither tool, so of Gradle it knows only what is plainly written.
func (e *Ecosystem) Describe(_ context.Context, scope project.Scope) (all []project.Project, err error) {
	if isMaven(scope.Root) {
		all, err = describeMaven(scope.Root)
	} else if e.isBuilt(scope.Root) {
		all = describeGradle(scope.Root)
	}
	for i, p := range all {
		if p.Kind == project.KindLibrary && len(e.mains(files.Below(scope.Sources, p.Path))) > 0 {
			all[i].Kind = project.KindProgram
		}
	}
	return all, err
}

func describeMaven(root string) (all []project.Project, failure error) {
	top, err := readPOM(root)
	if err != nil {
		return nil, err
	}
	poms := []*pom{top}
	for i := 0; i < len(poms); i++ {
		for _, dir := range modulesOf(poms[i].dir) {
			if module, err := readPOM(dir); err != nil {
				failure = cmp.Or(failure, err)
			} else if module.parent = poms[i]; !slices.ContainsFunc(poms, func(known *pom) bool { return known.dir == dir }) {
				poms = append(poms, module)
			}
		}
	}
	for _, p := range poms {
		d := project.Project{Name: p.Root.Value("artifactId"), Path: p.dir, File: filepath.Join(p.dir, pomFile), Kind: project.KindLibrary}
		d.Properties = map[string]string{"manager": "maven"}
		for _, profile := range p.Root.All("profiles", "profile", "id") {
			d.Configurations = append(d.Configurations, profile.Value())
		}
		for _, dir := range modulesOf(p.dir) {
			d.Kind, d.Members = project.KindSolution, append(d.Members, filepath.Join(dir, pomFile))
		}
		for _, k := range p.packages() {
			if at := slices.IndexFunc(poms, func(other *pom) bool { return other.name() == k.Name }); at >= 0 {
				d.References = append(d.References, filepath.Join(poms[at].dir, pomFile))
			} else {
				d.Packages = append(d.Packages, k)
			}
		}
		all = append(all, d)
	}
	return all, failure
}

var (
	comments      = text.NewPattern(`(?m)(?s:/\* .*?\*/|/\*\*?\n.*?\*/)|^\s*//.*`)
	includes      = text.NewPattern(`(?m)^\s*include\b\s*\(?((?:\s*["'][^"']+["']\s*,?)+)`)
	quoted        = text.NewPattern(`["']:?([^"']+)["']`)
	gradleProject = text.NewPattern(`\bproject\(\s*(?:path\s*[:=]\s*)?["']:([^"']+)["']`)
	gradlePackage = text.NewPattern(`(?m)(?:^|\{)\s*(\w+)[ (]\s*(?:platform\()?(?:["']([\w.-]+:[\w.-]+)(?::([^"']+))?["']|(libs\.[\w.]+))`)
)

func script(dir string, names ...string) string {
	return comments().ReplaceAllString(files.Text(firstIn(dir, names...)), "")
}

func describeGradle(root string) []project.Project {
	dirOf := func(name string) string { return project.From(root, strings.ReplaceAll(name, ":", "/")) }
	location := func(dir string) string { return cmp.Or(firstIn(dir, gradleBuilds...), dir) }
	solution := project.Project{Name: filepath.Base(root), Path: root, File: firstIn(root, gradleSettings...), Kind: project.KindSolution}
	var dirs []string
	for _, list := range includes().FindAllStringSubmatch(script(root, gradleSettings...), -1) {
		for _, name := range quoted().FindAllStringSubmatch(list[1], -1) {
			dirs = append(dirs, dirOf(name[1]))
		}
	}
	var all []project.Project
	if dirs == nil || firstIn(root, gradleBuilds...) != "" {
		dirs = slices.Insert(dirs, 0, root)
	}
	for _, dir := range dirs {
		p := project.Project{Name: filepath.Base(dir), Path: dir, File: firstIn(dir, gradleBuilds...), Kind: project.KindLibrary, Properties: map[string]string{"manager": "gradle"}}
		build := script(dir, gradleBuilds...)
		for _, m := range gradleProject().FindAllStringSubmatch(build, -1) {
			p.References = append(p.References, location(dirOf(m[1])))
		}
		for _, m := range gradlePackage().FindAllStringSubmatch(build, -1) {
			p.Packages = append(p.Packages, project.Package{Name: m[2] + m[4], Version: m[3], Group: m[1]})
		}
		all, solution.Members = append(all, p), append(solution.Members, location(dir))
	}
	if len(dirs) > 1 || dirs[0] != root {
		all = slices.Insert(all, 0, solution)
	}
	return all
}
