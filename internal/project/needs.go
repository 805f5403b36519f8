package project

import (
	"context"
	"errors"
	"slices"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
)

// Needs is what the tools use for some projects of one language.
type Needs struct {
	Language *backend.Language
	Projects []string // as answers print them; they share all of Programs
	Programs []backend.Need
}

// Needs surveys the toolchains and back ends of the named languages or, with none named, of those
// that the workspace has. With install, it first installs what is missing; a failure to do so is
// returned along with the survey.
func (s *Service) Needs(ctx context.Context, names []string, install bool) ([]Needs, error) {
	languages, err := s.Backends.Table().Named(names)
	if err != nil {
		return nil, err
	}
	var all []Needs
	var failures []error
	for _, l := range s.Backends.Table().Languages() {
		dirs := s.foldersOf(ctx, l)
		if named := slices.Contains(languages, l); len(names) > 0 && !named {
			continue
		} else if named && dirs == nil {
			dirs = []string{s.Roots.Workspace}
		}
		tried := map[string]bool{} // a failed install is not repeated for each project
		for _, dir := range dirs {
			for _, need := range s.Backends.Survey(ctx, l, dir) {
				if missing, ok := errors.AsType[*backend.MissingError](need.Err); !ok || !missing.Installable || !install || tried[need.Name] {
					continue
				}
				tried[need.Name] = true
				if err := s.Backends.Ensure(ctx, dir, need.Name); need.Optional == "" {
					failures = append(failures, err)
				} else if err != nil {
					caller.Progress(ctx, err.Error())
				}
			}
			all = addNeeds(all, Needs{l, []string{s.Shown(dir)}, s.Backends.Survey(ctx, l, dir)})
		}
	}
	return all, errors.Join(failures...)
}

// foldersOf lists the folders of a language's projects. Without an ecosystem, the workspace is its one.
func (s *Service) foldersOf(ctx context.Context, l *backend.Language) []string {
	var dirs []string
	for _, e := range s.Ecosystems {
		if e.Language() == l {
			for _, scope := range s.ScopesOf(ctx, e, s.Roots.Workspace) {
				dirs = append(dirs, scope.Root)
			}
		}
	}
	if dirs == nil && s.Files.Count(l.Sources...) > 0 {
		return []string{s.Roots.Workspace}
	}
	return dirs
}

func addNeeds(all []Needs, one Needs) []Needs {
	for i, known := range all {
		if slices.EqualFunc(known.Programs, one.Programs, func(a, b backend.Need) bool { return a.Name == b.Name && a.Path == b.Path }) {
			all[i].Projects = append(all[i].Projects, one.Projects...)
			return all
		}
	}
	return append(all, one)
}
