package project

import (
	"context"
	"slices"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/text"
)

// Describer is an Ecosystem that can say what its projects are.
type Describer interface {
	// Describe lists the solutions and projects in a scope. A client that may only read calls it, and
	// so does any call that names a project or a configuration: it reads files, and is quick. It
	// runs none of the project's code, and writes nothing.
	Describe(ctx context.Context, scope Scope) ([]Project, error)
}

// Kind is what a project makes.
type Kind string

// The kinds.
const (
	KindSolution Kind = "solution" // it gathers other projects, as go.work or a Cargo workspace does too
	KindProgram  Kind = "program"
	KindLibrary  Kind = "library"
	KindTests    Kind = "tests"
)

// Project describes a project or a solution. An ecosystem gives absolute paths, and the service
// turns them into those that answers print. Its JSON field names are a promise.
type Project struct {
	Name     string `json:"name"`
	Path     string `json:"path"`           // its folder
	File     string `json:"file,omitempty"` // the file that declares it
	Language string `json:"language"`       // the service sets it
	Kind     Kind   `json:"kind"`
	// Members and References give the File, or else the Path, of other projects: those that a
	// solution gathers, and those that a project uses.
	Members        []string  `json:"members,omitempty"`
	References     []string  `json:"references,omitempty"`
	Packages       []Package `json:"packages,omitempty"`
	Configurations []string  `json:"configurations,omitempty"`
	Platforms      []string  `json:"platforms,omitempty"`
	// Properties are a few facts that a developer looks up, such as "framework" or "manager".
	Properties map[string]string `json:"properties,omitempty"`
	Partial    string            `json:"partial,omitempty"` // what could not be read, and why
}

// TestLister is an Ecosystem that can list tests.
type TestLister interface {
	// ListTests finds a scope's tests. A client that may only read calls it, so it builds nothing and
	// runs none of the project's code. partial says which tests it cannot see that way.
	ListTests(ctx context.Context, scope Scope) (tests []Test, partial string, err error)
}

// Test is a test as it is declared. Its JSON field names are a promise.
type Test struct {
	Name       string   `json:"name"` // as a launch request accepts it
	text.Place          // as answers print it; the source line may be left out
	Categories []string `json:"categories,omitempty"`
}

// TaskLister is an Ecosystem whose projects have named commands.
type TaskLister interface {
	// Tasks lists them. Like Describe, it only reads.
	Tasks(ctx context.Context, scope Scope) ([]Task, error)
}

// Task is a named command, such as an npm script or a Make target. Its JSON field names are a promise.
type Task struct {
	Name    string     `json:"name"`    // as its file has it; two projects may use the same
	Command []string   `json:"command"` // no shell is involved
	Dir     string     `json:"dir"`     // absolute
	Env     caller.Env `json:"-"`       // added to the caller's; it may hold secrets
	File    string     `json:"file"`    // absolute: the file that declares it
	// BeforeArgs goes between Command and a call's own arguments, if it has any: npm needs "--".
	BeforeArgs []string `json:"-"`
}

// Tasks gathers the tasks of every project in the workspace. Beside them it gives the first error
// of a project that could not be read.
func (s *Service) Tasks(ctx context.Context) ([]Task, error) {
	top := s.Roots.Workspace
	scopes := s.scopesAt(ctx, top)
	for _, e := range s.Ecosystems { // a Makefile of chores at the top declares no project, and still has tasks
		listed := slices.ContainsFunc(only(e, scopes), func(scope Scope) bool { return scope.Root == top })
		if !listed && slices.ContainsFunc(markersOf(e), func(name string) bool { return IsFile(top, name) }) {
			scopes = append(scopes, Scope{Ecosystem: e, Root: top, Path: top})
		}
	}
	return tasksOf(ctx, scopes)
}

func tasksOf(ctx context.Context, scopes []Scope) (all []Task, failure error) {
	for _, scope := range scopes {
		lister, ok := scope.Ecosystem.(TaskLister)
		if !ok {
			continue
		}
		tasks, err := lister.Tasks(ctx, scope)
		if failure == nil {
			failure = err
		}
		for _, task := range tasks {
			if !slices.ContainsFunc(all, func(known Task) bool { return known.Name == task.Name && known.File == task.File }) {
				all = append(all, task)
			}
		}
	}
	return all, failure
}
