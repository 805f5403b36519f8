package live

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
)

// Context says where a document belongs. Its JSON field names are a promise.
type Context struct {
	Path     string `json:"path"`
	Kind     string `json:"kind,omitempty"`
	Project  string `json:"project,omitempty"`  // its file, or else its folder
	Folder   string `json:"folder,omitempty"`   // of the project
	Relative string `json:"relative,omitempty"` // the document's path in that
	// Hosts are the programs that can show it: its own project, or those that use that, the nearest first.
	Hosts []string `json:"hosts"`
}

// ContextOf finds the innermost project around a document. Where several share a folder, its kind decides.
func (s *Service) ContextOf(ctx context.Context, name string) (Context, error) {
	path, err := s.Roots.Own(ctx, name)
	if err != nil {
		return Context{}, err
	}
	c := Context{Path: path.Shown, Kind: KindOf(path.Abs), Hosts: []string{}}
	all, _ := s.Projects.Projects(ctx, "") // a document needs no project
	language := map[string]string{"xaml": "csharp", "template": "go"}[c.Kind]
	nameOf := func(p project.Project) string {
		if p.File != "" {
			return p.File
		}
		return p.Path
	}
	var owner *project.Project
	best := -1
	for i, p := range all {
		folder := project.From(s.Roots.Workspace, p.Path)
		relative, within := roots.Rel(folder, path.Abs)
		rank := len(folder)
		if p.Language == language {
			rank += 1 << 20
		}
		if within && p.Kind != project.KindSolution && rank > best {
			owner, best, c.Relative = &all[i], rank, filepath.ToSlash(relative)
		}
	}
	if owner == nil {
		return c, ctx.Err()
	}
	c.Project, c.Folder = nameOf(*owner), owner.Path
	for users, i := []project.Project{*owner}, 0; i < len(users); i++ {
		if users[i].Kind == project.KindProgram {
			c.Hosts = append(c.Hosts, nameOf(users[i]))
		}
		for _, p := range all {
			if slices.Contains(p.References, nameOf(users[i])) && !slices.ContainsFunc(users, func(seen project.Project) bool { return nameOf(seen) == nameOf(p) }) {
				users = append(users, p)
			}
		}
	}
	return c, nil
}
