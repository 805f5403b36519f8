package rust

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

var (
	searched = text.NewPattern(`(?m)^([\w-]+) = "(.*?)"\s*(?:# (.*))?`)
	informed = text.NewPattern(`(?ms)\A([\w-]+)[^\n]*\n(.*?)^version: (\S+)`)
)

// SearchPackages asks the registry. One that cannot search still knows a crate by its whole name.
func (e *Ecosystem) SearchPackages(ctx context.Context, scope project.Scope, query string) (found []project.Package, _ error) {
	ask := func(verb string) (string, error) {
		spec, err := e.cargo(ctx, scope.Root, verb, "--", query)
		if err != nil {
			return "", err
		}
		return proc.Output(ctx, spec)
	}
	out, err := ask("search")
	for _, m := range searched().FindAllStringSubmatch(out, -1) {
		found = append(found, project.Package{Name: m[1], Version: m[2], Description: m[3]})
	}
	if err != nil {
		out, _ = ask("info")
		if m := informed().FindStringSubmatch(out); m != nil {
			return []project.Package{{Name: m[1], Version: m[3], Description: strings.TrimSpace(m[2])}}, nil
		}
	}
	return found, err
}

// PackageFiles gives every manifest of the workspace, and its lock file.
func (e *Ecosystem) PackageFiles(ctx context.Context, scope project.Scope) []string {
	paths := []string{filepath.Join(scope.Root, manifestFile), filepath.Join(scope.Root, "Cargo.lock")}
	all, _ := e.crates(ctx, scope.Root) // ChangePackage reports that
	for _, c := range all {
		if c.dir() != scope.Root {
			paths = append(paths, c.Manifest)
		}
	}
	return paths
}

// ChangePackage runs Cargo. An update with no version stays within what the manifest allows.
func (e *Ecosystem) ChangePackage(ctx context.Context, scope project.Scope, r project.PackageRequest) error {
	args := []string{"update"}
	if r.Action == project.UpdatePackage && r.Version == "" {
		args = append(args, strings.Fields(r.Name)...)
	} else {
		c, err := e.one(ctx, scope)
		if err != nil {
			return err
		}
		group := ""
		if at := slices.IndexFunc(c.Dependencies, func(d dependency) bool { return cmp.Or(d.Rename, d.Name) == r.Name }); at >= 0 {
			group = c.Dependencies[at].Kind
		}
		if args = []string{"add", "--package=" + c.Name, strings.TrimSuffix(r.Name+"@"+r.Version, "@")}; r.Action == project.RemovePackage {
			args[0] = "remove"
		}
		if r.Dev {
			group = "dev"
		}
		if group != "" {
			args = append(args, "--"+group)
		}
	}
	spec, err := e.cargo(ctx, scope.Root, args...)
	if err != nil {
		return err
	}
	return e.Manage(ctx, spec)
}
