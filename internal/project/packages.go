package project

import "context"

// PackageManager is an Ecosystem that can change a project's packages, through the registry that the
// user has configured. Its methods give ErrUnsupported for what the ecosystem cannot do. The service
// has refused any name or version that starts with "-" or holds a control character.
type PackageManager interface {
	// SearchPackages asks the registry. Version is the newest.
	SearchPackages(ctx context.Context, scope Scope, query string) ([]Package, error)
	// PackageFiles lists the absolute paths of the manifests and lock files that a change may write,
	// whether or not they exist. The service records them, so that the change can be undone.
	PackageFiles(ctx context.Context, scope Scope) []string
	// ChangePackage runs the package manager to add, update or remove.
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
