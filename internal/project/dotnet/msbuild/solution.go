package msbuild

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/jsonc"
	"github.com/vise-ide/vise/internal/project/xmldoc"
)

// Solution is a .sln or .slnx file, or the part of one that a .slnf file keeps.
type Solution struct {
	Path           string
	Members        []Member
	Configurations []string
	Platforms      []string

	text string
	doc  *xmldoc.Doc // of a .slnx
}

// Member is a project in a solution.
type Member struct {
	Path   string
	Folder string // the solution folder that it is in, such as "src/web", or ""

	guid   string
	node   *xmldoc.Node
	builds map[string]string // its own "configuration|platform" for each of the solution's, in lower case
}

// Solution reads a solution or a solution filter.
func (r *Reader) Solution(path string) (*Solution, error) {
	if Ext(path) == ".slnx" {
		return r.slnx(path)
	}
	content, err := r.Open(path)
	if err != nil {
		return nil, err
	}
	read := parseSln
	if Ext(path) == ".slnf" {
		read = r.parseFilter
	}
	s, err := read(path, content)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", r.Shown(path), err)
	}
	return s, nil
}

func (r *Reader) parseFilter(path, content string) (*Solution, error) {
	var filter struct {
		Solution struct {
			Path     string
			Projects []string
		}
	}
	if err := jsonc.Decode(content, &filter); err != nil {
		return nil, err
	}
	whole := Resolve(filepath.Dir(path), filter.Solution.Path)
	if !slices.Contains(SolutionTypes, Ext(whole)) {
		return nil, fmt.Errorf("its solution, %q, is no .sln or .slnx file", filter.Solution.Path)
	}
	s, err := r.Solution(whole)
	if err != nil {
		return nil, err
	}
	for i, name := range filter.Solution.Projects {
		filter.Solution.Projects[i] = Resolve(filepath.Dir(whole), name)
	}
	s.Path, s.Members = path, slices.DeleteFunc(s.Members, func(m Member) bool { return !slices.Contains(filter.Solution.Projects, m.Path) })
	return s, nil
}

// Member finds a project in the solution.
func (s *Solution) Member(path string) (Member, bool) {
	if at := slices.IndexFunc(s.Members, func(m Member) bool { return m.Path == path }); at >= 0 {
		return s.Members[at], true
	}
	return Member{}, false
}

// Builds gives the configuration and platform in which the solution builds a member, when it is
// itself built in the given ones. It reports false if the solution has no such pair.
func (s *Solution) Builds(m Member, configuration, platform string) (string, string, bool) {
	if platform == "" && len(s.Platforms) > 0 {
		platform = s.Platforms[max(slices.Index(s.Platforms, "Any CPU"), 0)]
	}
	own, found := m.builds[strings.ToLower(cmp.Or(configuration, "Debug")+"|"+platform)]
	configuration, platform, _ = strings.Cut(own, "|")
	return configuration, platform, found
}

// AddProject puts a project into a solution.
func (c *Change) AddProject(solution, path string) error {
	s, err := c.editable(solution)
	if err != nil {
		return err
	}
	p, err := c.Project(path)
	if _, has := s.Member(path); err != nil || has {
		return err
	}
	for _, m := range s.Members {
		if m.Folder == "" && strings.EqualFold(Name(m.Path), Name(path)) {
			return fmt.Errorf("%s has a project named %s already: %s", filepath.Base(solution), Name(path), c.Shown(m.Path))
		}
	}
	if s.doc != nil {
		c.put(solution, s.addToSlnx(path))
	} else {
		c.put(solution, s.addToSln(p))
	}
	return nil
}

// RemoveProject takes a project out of a solution.
func (c *Change) RemoveProject(solution, path string) error {
	s, err := c.editable(solution)
	if err != nil {
		return err
	}
	m, has := s.Member(path)
	if !has {
		return nil
	}
	var users []string
	for _, other := range s.Members {
		if p, err := c.Project(other.Path); err == nil && slices.Contains(p.References(), path) {
			users = append(users, Name(other.Path))
		}
	}
	if users != nil {
		c.Notes = append(c.Notes, fmt.Sprintf("It is still built, as a reference of %s.", strings.Join(users, ", ")))
	}
	if s.doc == nil {
		c.put(solution, s.removeFromSln(m))
		return nil
	}
	return c.removeFromSlnx(s, m)
}

func (c *Change) editable(solution string) (*Solution, error) {
	if Ext(solution) == ".slnf" {
		return nil, fmt.Errorf("%s only filters a solution. Give that solution as project", c.Shown(solution))
	}
	return c.Solution(solution)
}
