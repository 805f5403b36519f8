package golang

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"

	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// SearchPackages looks a module up by its whole path, which is all that a module proxy can do.
func (e *Ecosystem) SearchPackages(ctx context.Context, scope project.Scope, query string) ([]project.Package, error) {
	if gomodule.CheckPath(query) != nil {
		return nil, fmt.Errorf("%.100q is no module path. Go's proxies cannot search by keyword, so give a whole path, such as golang.org/x/text", query)
	}
	spec, err := e.command(ctx, scope.Root, "list", "-m", "-mod=readonly", "-versions", "-f", `{{.Version}} {{join .Versions " "}}`, query+"@latest")
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	spec.Stdout = &out
	if err := project.Must(ctx, spec); err != nil {
		return nil, err
	}
	latest, all, _ := strings.Cut(strings.TrimSpace(out.String()), " ")
	found := project.Package{Name: query, Version: latest}
	if others := slices.DeleteFunc(strings.Fields(all), func(v string) bool { return v == latest }); len(others) > 0 {
		slices.Reverse(others)
		found.Description = "also " + text.Some(others, 5)
	}
	return []project.Package{found}, nil
}

// PackageFiles gives those of the module, and those of its go.work, whose go line follows the module's.
func (e *Ecosystem) PackageFiles(ctx context.Context, scope project.Scope) []string {
	list := []string{filepath.Join(scope.Root, "go.mod"), filepath.Join(scope.Root, "go.sum")}
	if top, found := project.Above(scope.Root, "go.work"); found {
		if _, err := e.Roots.Own(ctx, top); err == nil {
			list = append(list, filepath.Join(top, "go.work"), filepath.Join(top, "go.work.sum"))
		}
	}
	return list
}

// ChangePackage runs go get.
func (e *Ecosystem) ChangePackage(ctx context.Context, scope project.Scope, r project.PackageRequest) error {
	mod, err := e.moduleAt(scope)
	if err != nil {
		return err
	}
	name, version, _ := strings.Cut(r.Name, "@")
	if version = cmp.Or(r.Version, version); version != "" && gomodule.CanonicalVersion("v"+version) != "" && strings.Contains(version, ".") {
		version = "v" + version
	}
	required := slices.ContainsFunc(mod.Require, func(req *modfile.Require) bool { return req.Mod.Path == name })
	args := []string{"get", name + "@" + cmp.Or(version, "latest")}
	switch {
	case r.Dev:
		return fmt.Errorf("a Go module has no packages for development only. Add %.100s without dev", name)
	case name == "":
		args = []string{"get", "-u", "-t", "./..."}
	case r.Action != project.AddPackage && !required:
		return fmt.Errorf("%s does not require %.200s. `projects show=packages` lists what it does", e.Shown(filepath.Join(scope.Root, "go.mod")), name)
	case r.Action == project.RemovePackage:
		args[1] = name + "@none"
	}
	spec, err := e.command(ctx, scope.Root, args...)
	if err != nil {
		return err
	}
	return e.Manage(ctx, spec)
}

// moduleAt reads the go.mod in a scope's own folder.
func (e *Ecosystem) moduleAt(scope project.Scope) (*modfile.File, error) {
	path := filepath.Join(scope.Root, "go.mod")
	if project.IsFile(path) {
		return e.readModule(path)
	}
	var modules []string
	for _, dir := range scope.Nested {
		modules = append(modules, e.Shown(dir))
	}
	if modules == nil {
		return nil, fmt.Errorf("there is no %s. `go mod init` makes one", e.Shown(path))
	}
	return nil, fmt.Errorf("there is no %s. Give one of the modules as project: %s", e.Shown(path), text.Some(modules, 20))
}
