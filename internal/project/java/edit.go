package java

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/xmldoc"
)

// EditProject changes a Maven build's modules and their dependencies on each other. Gradle's files
// are programs, and are left to edit.
func (e *Ecosystem) EditProject(_ context.Context, scope project.Scope, r project.EditRequest) (project.EditPlan, error) {
	if r.Action == project.AddFile {
		return project.NewFile(r.Item, skeleton(r.Item)), nil
	}
	if r.Action == project.RemoveFile || !isMaven(scope.Root) {
		return project.EditPlan{}, project.ErrUnsupported
	}
	p, err := readPOM(e.moduleOf(scope.Root, scope.Path))
	if err != nil {
		return project.EditPlan{}, err
	}
	dir, plan := project.FolderOf(r.Item, pomFile), project.EditPlan{Files: map[string]string{}}
	list, markup := "modules", "<module>"+xmldoc.Escape(project.Slashed(p.dir, dir))+"</module>"
	fits := func(n *xmldoc.Node) bool { return project.FolderOf(project.From(p.dir, n.Value()), pomFile) == dir }
	switch {
	case r.Action == project.AddReference || r.Action == project.RemoveReference:
		used, err := readPOM(dir)
		if err != nil {
			return plan, err
		}
		list, markup = "dependencies", "<dependency>\n"+used.coordinates("\t")+"</dependency>"
		fits = func(n *xmldoc.Node) bool { return p.nameOf(n) == used.name() }
	case p.Root.Value("packaging") != "pom":
		return plan, fmt.Errorf("%s can have no modules, since its packaging is not pom", e.Shown(filepath.Join(p.dir, pomFile)))
	case r.Action == project.AddProject && !isMaven(dir):
		plan.Files[filepath.Join(dir, pomFile)] = fmt.Sprintf("<project xmlns=\"http://maven.apache.org/POM/4.0.0\">\n  <modelVersion>4.0.0</modelVersion>\n"+
			"  <parent>\n%s    <relativePath>%s</relativePath>\n  </parent>\n  <artifactId>%s</artifactId>\n</project>\n",
			p.coordinates("    "), xmldoc.Escape(project.Slashed(dir, p.dir)), regexp.MustCompile(`[^\w.-]+`).ReplaceAllString(filepath.Base(dir), "-"))
	}
	file, entries := filepath.Join(p.dir, pomFile), p.Root.All(list, "*")
	switch at := slices.IndexFunc(entries, fits); {
	case r.Action == project.RemoveProject || r.Action == project.RemoveReference:
		if at >= 0 {
			plan.Files[file] = p.Prune(entries[at])
		}
	case at >= 0:
	case p.Root.First(list) != nil:
		plan.Files[file] = p.Append(p.Root.First(list), markup)
	default:
		plan.Files[file] = p.Append(p.Root, "<"+list+">\n\t"+strings.ReplaceAll(markup, "\n", "\n\t")+"\n</"+list+">")
	}
	return plan, nil
}

func (p *pom) coordinates(indent string) (markup string) {
	for _, name := range []string{"groupId", "artifactId", "version"} {
		markup += fmt.Sprintf("%s<%s>%s</%[2]s>\n", indent, name, xmldoc.Escape(p.own(name)))
	}
	return markup
}

// skeleton gives a new source file its package and its class.
func skeleton(path string) (source string) {
	class, ok := strings.CutSuffix(filepath.Base(path), ".java")
	if !ok {
		return ""
	}
	if m := regexp.MustCompile(`/src/\w+/java/(.+)`).FindStringSubmatch(filepath.ToSlash(filepath.Dir(path))); m != nil {
		source = "package " + strings.ReplaceAll(m[1], "/", ".") + ";\n\n"
	}
	return source + "class " + class + " {\n}\n"
}
