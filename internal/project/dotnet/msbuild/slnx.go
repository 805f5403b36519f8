package msbuild

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/project/xmldoc"
)

func (r *Reader) slnx(path string) (*Solution, error) {
	doc, err := r.doc(path)
	if err != nil {
		return nil, err
	}
	if !doc.Root.Is("Solution") {
		return nil, fmt.Errorf("%s is no solution: it starts with <%s>, not <Solution>", r.Shown(path), doc.Root.Name)
	}
	named := func(kind string, otherwise ...string) (names []string) {
		for _, n := range doc.Root.All("Configurations", kind) {
			names = Union(names, SolutionPlatform(n.Attr("Name")))
		}
		if names == nil {
			return otherwise
		}
		return names
	}
	s := &Solution{Path: path, Configurations: named("BuildType", "Debug", "Release"), Platforms: named("Platform", "Any CPU"), doc: doc}
	for _, n := range doc.Root.Descendants("Project") {
		m := Member{Path: Resolve(filepath.Dir(path), n.Attr("Path")), Folder: strings.Trim(n.Parent.Attr("Name"), "/"), node: n, builds: map[string]string{}}
		for _, configuration := range s.Configurations {
			for _, platform := range s.Platforms {
				m.builds[strings.ToLower(configuration+"|"+platform)] = cmp.Or(rule(n, "BuildType", configuration, platform), configuration) +
					"|" + cmp.Or(rule(n, "Platform", configuration, platform), "Any CPU")
			}
		}
		s.Members = append(s.Members, m)
	}
	return s, nil
}

// rule gives the value of a project's last rule of a kind that fits a configuration of the solution.
func rule(member *xmldoc.Node, kind, configuration, platform string) string {
	fits := func(pattern, name string) bool {
		return pattern == "" || pattern == "*" || strings.EqualFold(SolutionPlatform(pattern), name)
	}
	for _, n := range slices.Backward(member.All(kind)) {
		if left, right, _ := strings.Cut(n.Attr("Solution"), "|"); fits(left, configuration) && fits(right, platform) {
			return n.Attr("Project")
		}
	}
	return ""
}

func (s *Solution) addToSlnx(path string) string {
	markup := `<Project Path="` + xmldoc.Escape(relative(filepath.Dir(s.Path), path, "/")) + `" />`
	if all := s.doc.Root.All("Project"); all != nil {
		return s.doc.After(all[len(all)-1], markup)
	}
	return s.doc.Append(s.doc.Root, markup)
}

// removeFromSlnx also drops the build dependencies on the project, with which the file would not load.
func (c *Change) removeFromSlnx(s *Solution, m Member) error {
	c.put(s.Path, s.doc.Remove(m.node))
	for {
		doc, err := c.doc(s.Path)
		if err != nil {
			return err
		}
		all := doc.Root.Descendants("BuildDependency")
		at := slices.IndexFunc(all, func(n *xmldoc.Node) bool { return Resolve(filepath.Dir(s.Path), n.Attr("Project")) == m.Path })
		if at < 0 {
			return nil
		}
		c.put(s.Path, doc.Remove(all[at]))
	}
}
