package project

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/edit"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/review"
)

// PackageManager is an Ecosystem that can change a project's packages, through the registry that the
// user has configured. Its methods give ErrUnsupported for what the ecosystem cannot do. The service
// has refused any name or version that starts with "-" or holds a control character.
type PackageManager interface {
	// SearchPackages asks the registry. Version is the newest.
	SearchPackages(ctx context.Context, scope Scope, query string) ([]Package, error)
	// PackageFiles lists the absolute paths of the manifests and lock files that a change may write,
	// whether or not they exist. The service records them, so that the change can be undone.
	PackageFiles(ctx context.Context, scope Scope) []string
	// ChangePackage runs the package manager to add, update or remove, once Host.Approve has passed its command.
	ChangePackage(ctx context.Context, scope Scope, r PackageRequest) error
}

// PackageAction is what to do about a package.
type PackageAction string

// The actions.
const (
	SearchPackages PackageAction = "search"
	AddPackage     PackageAction = "add"
	UpdatePackage  PackageAction = "update"
	RemovePackage  PackageAction = "remove"
)

// Enum lists the values for a tool's schema.
func (PackageAction) Enum() []string { return []string{"search", "add", "update", "remove"} }

// PackageRequest asks for a search or a change.
type PackageRequest struct {
	Action  PackageAction
	Name    string // "" only in an update, which is then of all
	Version string // "" is the newest
	Dev     bool   // add it for development only, where the ecosystem tells those apart
}

// Package is a dependency, or a result of a search. Its JSON field names are a promise.
type Package struct {
	Name        string `json:"name"`
	Version     string `json:"version,omitempty"`   // as the project asks for it
	Installed   string `json:"installed,omitempty"` // what that came to, where it is known and differs
	Group       string `json:"group,omitempty"`     // such as "dev", "test" or "indirect"
	Description string `json:"description,omitempty"`
}

// PackageWriter is a PackageManager with a tool that installs but writes no manifest, as pip does.
type PackageWriter interface {
	// WritePackage follows ChangePackage, and works out what is left to change.
	WritePackage(ctx context.Context, scope Scope, r PackageRequest) (EditPlan, error)
}

// PackagePlanner is a PackageManager whose manifests Vise edits itself, since the tool would not keep
// their layout. ChangePackage follows the edit, to install, and if it fails the edit is undone.
type PackagePlanner interface {
	PlanPackage(ctx context.Context, scope Scope, r PackageRequest) (EditPlan, error)
}

// PackageReport is what came of a search or a change. Its JSON field names are a promise.
type PackageReport struct {
	Found   []Package       `json:"found,omitzero"`
	Changes []PackageChange `json:"changes,omitzero"`
	Edit    *edit.Outcome   `json:"edit,omitempty"`
	Note    string          `json:"note,omitempty"`
}

// PackageChange is one dependency before and after. Its JSON field names are a promise.
type PackageChange struct {
	Project string   `json:"project"`
	Before  *Package `json:"before,omitempty"` // nil if it was added
	After   *Package `json:"after,omitempty"`  // nil if it was removed
}

// Packages searches for, or changes, a package of the project that a name stands for.
func (s *Service) Packages(ctx context.Context, name string, r PackageRequest) (PackageReport, error) {
	r.Name, r.Version = strings.TrimSpace(r.Name), strings.TrimSpace(r.Version)
	if err := r.check(); err != nil {
		return PackageReport{}, err
	}
	scopes, named, err := s.resolve(ctx, name)
	if err != nil {
		return PackageReport{}, err
	}
	unsupported := func(scope Scope) error {
		return fmt.Errorf("packages cannot %s for %s. Change the project's file with edit; `projects show=packages` lists what it has", r.Action, scope.Ecosystem.Language().Title)
	}
	managed := slices.DeleteFunc(slices.Clone(scopes), func(scope Scope) bool { _, ok := scope.Ecosystem.(PackageManager); return !ok })
	if len(managed) == 0 {
		return PackageReport{}, unsupported(scopes[0])
	}
	scope, err := s.one(ctx, managed, named)
	if err != nil && r.Action == SearchPackages && len(only(managed[0].Ecosystem, managed)) == len(managed) {
		scope, err = managed[0], nil
	}
	if err != nil {
		return PackageReport{}, err
	}
	caller.Progress(ctx, fmt.Sprintf("asking the package manager of %s to %s %s", s.Title(scope), r.Action, r.Name))
	var report PackageReport
	if manager := scope.Ecosystem.(PackageManager); r.Action == SearchPackages {
		report.Found, err = manager.SearchPackages(ctx, scope, r.Name)
		report.Found = append([]Package{}, report.Found...)
	} else {
		report, err = s.changePackage(ctx, manager, scope, r)
	}
	if err == ErrUnsupported { //nolint:errorlint // A wrapped one has its own words.
		err = unsupported(scope)
	}
	return report, err
}

func (r PackageRequest) check() error {
	for _, word := range []string{r.Name, r.Version} {
		switch {
		case strings.HasPrefix(word, "-"):
			return fmt.Errorf("%.100q starts with -, so the package manager would take it for an option. No package has such a name or version", word)
		case strings.ContainsFunc(word, unicode.IsControl) || len(word) > limits.PackageName:
			return fmt.Errorf("%.100q is no name or version of a package: it has a control character, or more than %d bytes", word, limits.PackageName)
		}
	}
	switch {
	case r.Name == "" && (r.Action != UpdatePackage || r.Version != ""):
		return fmt.Errorf("give name, the package to %s", r.Action)
	case r.Version != "" && (r.Action == SearchPackages || r.Action == RemovePackage):
		return fmt.Errorf("%s takes no version", r.Action)
	}
	return nil
}

func (s *Service) changePackage(ctx context.Context, manager PackageManager, scope Scope, r PackageRequest) (PackageReport, error) {
	before := s.describeAnew(ctx, scope)
	var plan EditPlan
	var planned edit.Outcome
	if planner, ok := manager.(PackagePlanner); ok {
		var err error
		began := time.Now()
		if plan, err = planner.PlanPackage(ctx, scope, r); err == nil {
			planned, err = s.apply(ctx, plan, began)
		}
		if err != nil {
			return PackageReport{}, err
		}
	}
	outcome, err := s.Edits.Record(ctx, manager.PackageFiles(ctx, scope), func(ctx context.Context) error { return manager.ChangePackage(ctx, scope, r) })
	switch {
	case err != nil && planned.ID != "":
		if _, undoErr := s.Edits.Undo(review.Exempt(context.WithoutCancel(ctx)), planned.ID); undoErr != nil {
			return PackageReport{}, fmt.Errorf("%w\nThe project's files still have %s, since undoing it failed: %w", err, planned.ID, undoErr)
		}
		return PackageReport{}, fmt.Errorf("%w\nThe project's files are as they were", err)
	case err != nil:
		return PackageReport{}, err
	case planned.ID != "" && outcome.ID != "":
		plan.Note = strings.TrimSpace(fmt.Sprintf("%s The lock files changed as %s.", plan.Note, outcome.ID))
		fallthrough
	case planned.ID != "":
		outcome = planned
	}
	if writer, ok := manager.(PackageWriter); ok {
		began := time.Now()
		if plan, err = writer.WritePackage(ctx, scope, r); err == nil && len(plan.Files) > 0 {
			outcome, err = s.apply(ctx, plan, began)
		}
		if err != nil {
			return PackageReport{}, fmt.Errorf("the package manager has done its part, but the project's file is as it was: %w", err)
		}
	}
	return PackageReport{Edit: &outcome, Note: plan.Note, Changes: packageChanges(before, s.describeAnew(ctx, scope))}, nil
}

// Approve shows a person, if review is on, a command that is about to change a project's packages.
func (h Host) Approve(ctx context.Context, dir string, command ...string) error {
	return h.Edits.Approve(ctx, review.Proposal{Title: "change packages", Command: command, Dir: h.Shown(dir)})
}

// Manage runs such a command.
func (h Host) Manage(ctx context.Context, spec proc.Spec) error {
	if err := h.Approve(ctx, spec.Dir, spec.Command...); err != nil {
		return err
	}
	return Must(ctx, spec)
}

func packageChanges(before, after []Project) []PackageChange {
	type key struct{ project, name, group string }
	keyOf := func(p Project, pkg Package) key {
		return key{p.Name, pkg.Name, strings.TrimPrefix(pkg.Group, Indirect)}
	}
	was := map[key]*Package{}
	for _, p := range before {
		for _, pkg := range p.Packages {
			was[keyOf(p, pkg)] = &pkg
		}
	}
	changes, kept := []PackageChange{}, map[key]bool{}
	for _, p := range after {
		for _, pkg := range p.Packages {
			if old := was[keyOf(p, pkg)]; old == nil || *old != pkg {
				changes = append(changes, PackageChange{p.Name, old, &pkg})
			}
			kept[keyOf(p, pkg)] = true
		}
	}
	for _, p := range before {
		for _, pkg := range p.Packages {
			if !kept[keyOf(p, pkg)] {
				changes = append(changes, PackageChange{p.Name, &pkg, nil})
			}
		}
	}
	return changes
}

// Indirect is the Group of a package that the project's own code does not use.
const Indirect = "indirect"
