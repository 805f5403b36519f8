package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/edit"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/roots"
)

// Editor is an Ecosystem whose project files can be edited.
type Editor interface {
	// EditProject works out a change and writes nothing: the service applies it as one edit that can
	// be undone. It gives ErrUnsupported for an action that means nothing in the ecosystem.
	EditProject(ctx context.Context, scope Scope, r EditRequest) (EditPlan, error)
}

// EditAction is a change to a project or solution.
type EditAction string

// The actions.
const (
	AddProject      EditAction = "add_project"    // to a solution; a project that does not exist is created
	RemoveProject   EditAction = "remove_project" // from a solution; its files stay
	AddFile         EditAction = "add_file"       // a file that does not exist is created
	RemoveFile      EditAction = "remove_file"    // from the build; it stays on disk
	AddReference    EditAction = "add_reference"
	RemoveReference EditAction = "remove_reference"
)

// Enum lists the values for a tool's schema.
func (EditAction) Enum() []string {
	return []string{"add_project", "remove_project", "add_file", "remove_file", "add_reference", "remove_reference"}
}

// EditRequest asks for one change to the scope's project or solution.
type EditRequest struct {
	Action EditAction
	// Item is absolute, and the caller may reach it. It is a file, or a project's file or folder, and
	// need not exist. Where the call gave a project's name, it is that project's File.
	Item     string
	Template string // for a new project, such as "console"; "" is the ecosystem's choice
}

// EditPlan is a change to some files. With none, all is already as it was asked for.
type EditPlan struct {
	// Files has the whole new text of each file by its absolute path, with the line endings that
	// files.Text gives. A file keeps its encoding and byte order mark.
	Files map[string]string
	Note  string // what the caller should know besides
}

// Edited is what came of a change to a project. Its JSON field names are a promise.
type Edited struct {
	edit.Outcome
	Note     string    `json:"note,omitempty"`
	Projects []Project `json:"projects"` // as they are now
}

// EditProject makes one change to the project or solution that a name stands for.
func (s *Service) EditProject(ctx context.Context, name string, r EditRequest) (Edited, error) {
	scopes, named, err := s.resolve(ctx, name)
	if err != nil {
		return Edited{}, err
	}
	if r.Item, err = s.item(ctx, r, named); err != nil {
		return Edited{}, err
	}
	scope, err := s.edited(ctx, scopes, named, name == "", r)
	if err != nil {
		return Edited{}, err
	}
	began := time.Now()
	plan, err := EditPlan{}, ErrUnsupported
	if editor, ok := scope.Ecosystem.(Editor); ok {
		plan, err = editor.EditProject(ctx, scope, r)
	}
	if err == ErrUnsupported { //nolint:errorlint // A wrapped one has its own words.
		err = fmt.Errorf("%s projects have no %s. Change the project's files with edit", scope.Ecosystem.Language().Title, r.Action)
	}
	if err != nil {
		return Edited{}, err
	}
	outcome, err := s.apply(ctx, plan, began)
	if err != nil {
		return Edited{}, err
	}
	return Edited{outcome, plan.Note, s.shownProjects(s.describeAnew(ctx, scope))}, nil
}

// item finds what a change is about: a path from the workspace or from the named project, or another
// project by its name.
func (s *Service) item(ctx context.Context, r EditRequest, named string) (string, error) {
	item, isFile := strings.TrimSpace(r.Item), r.Action == AddFile || r.Action == RemoveFile
	if item == "" {
		return "", errors.New("give item, the file or project to add or remove")
	}
	if IsFile(named) {
		named = filepath.Dir(named)
	}
	path, err := s.Roots.Own(ctx, item)
	if err == nil && roots.Exists(path.Abs) {
		return path.Abs, nil
	}
	if near, nearErr := s.Roots.Own(ctx, From(named, item)); nearErr == nil && (roots.Exists(near.Abs) || isFile && !roots.Within(named, path.Abs)) {
		return near.Abs, nil
	}
	if err != nil || isFile {
		return path.Abs, err
	}
	p, found, err := s.named(ctx, item)
	if found {
		return p.location(), nil
	}
	return path.Abs, err
}

// edited picks the scope to change. Where the call names none, the item may tell.
func (s *Service) edited(ctx context.Context, scopes []Scope, named string, unnamed bool, r EditRequest) (Scope, error) {
	narrow := func(fits func(Scope) bool) {
		if left := slices.DeleteFunc(slices.Clone(scopes), func(scope Scope) bool { return !fits(scope) }); len(left) > 0 {
			scopes = left
		}
	}
	narrow(func(scope Scope) bool {
		e := scope.Ecosystem
		return e.Language().Concerns(r.Item) || matches(markersOf(e), r.Item) || roots.Exists(r.Item) && len(s.ScopesOf(ctx, e, r.Item)) > 0
	})
	switch r.Action {
	case AddFile, RemoveFile:
		narrow(func(scope Scope) bool { return scope.holds(r.Item) })
	case AddProject, RemoveProject:
		isSolution := func(scope Scope) bool {
			return slices.ContainsFunc(s.describe(ctx, scope), func(p Project) bool { return p.Kind == KindSolution })
		}
		e, top := scopes[0].Ecosystem, s.Roots.Workspace
		if unnamed && len(only(e, scopes)) == len(scopes) && !slices.ContainsFunc(scopes, func(scope Scope) bool { return scope.Root == top || isSolution(scope) }) {
			return Scope{Ecosystem: e, Root: top, Path: top}, nil // a new solution belongs above all projects
		}
		narrow(isSolution)
	case AddReference, RemoveReference:
		narrow(func(scope Scope) bool { return !scope.holds(r.Item) })
	}
	return s.one(ctx, scopes, named)
}

// describeAnew describes a scope after a change to its files.
func (s *Service) describeAnew(ctx context.Context, scope Scope) []Project {
	scopes := s.ScopesOf(ctx, scope.Ecosystem, cmp.Or(scope.File, scope.Path))
	return s.describeAll(ctx, slices.DeleteFunc(scopes, func(now Scope) bool { return now.Root != scope.Root }))
}

// apply writes a plan that was made from the files as they were since a time. It would revert a later save.
func (s *Service) apply(ctx context.Context, plan EditPlan, since time.Time) (edit.Outcome, error) {
	var rewrites []edit.Rewrite
	for _, path := range slices.Sorted(maps.Keys(plan.Files)) {
		if !roots.Exists(path) {
			rewrites = append(rewrites, edit.Create(path, []byte(plan.Files[path])))
			continue
		}
		file, err := files.Load(s.Roots.Path(path))
		if err != nil {
			return edit.Outcome{}, err
		}
		if at := files.Modified(path); at.After(since) && !at.After(time.Now()) {
			return edit.Outcome{}, fmt.Errorf("%s was saved while the change was being worked out, so nothing was written. Repeat the call", file.Shown)
		}
		rewrites = append(rewrites, edit.Replace(file, plan.Files[path]))
	}
	return s.Edits.Commit(ctx, rewrites...)
}

// NewFile plans an empty file, where the build takes in every file anyway.
func NewFile(path, content string) EditPlan {
	if roots.Exists(path) {
		return EditPlan{}
	}
	return EditPlan{Files: map[string]string{path: content}}
}

// Slashed writes a path from dir, as a manifest does.
func Slashed(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}

// FolderOf gives the folder of a project that is named by that, or by its manifest.
func FolderOf(item, manifest string) string {
	if filepath.Base(item) == manifest {
		return filepath.Dir(item)
	}
	return item
}
