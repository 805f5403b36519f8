package dotnet

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/dotnet/msbuild"
	"github.com/vise-ide/vise/internal/text"
)

// SearchPackages asks the sources of the user's nuget.config.
func (e *Ecosystem) SearchPackages(ctx context.Context, scope project.Scope, query string) ([]project.Package, error) {
	return e.search(ctx, scope.Dir(), query)
}

func (e *Ecosystem) search(ctx context.Context, dir, query string, options ...string) ([]project.Package, error) {
	if strings.HasPrefix(query, "@") {
		return nil, fmt.Errorf("%.100q starts with @, so dotnet would take it for a file of options", query)
	}
	spec, err := e.command(ctx, dir, append([]string{"package", "search", query, "--format", "json", "--verbosity", "detailed"}, options...)...)
	if err != nil {
		return nil, err
	}
	type problem struct{ Text string }
	var answer struct {
		Problems     []problem
		SearchResult []struct {
			Problems []problem
			Packages []struct{ ID, Version, LatestVersion, Description string }
		}
	}
	var out bytes.Buffer
	spec.Stdout = &out
	if err := project.Must(ctx, spec); json.Unmarshal(out.Bytes(), &answer) != nil {
		return nil, cmp.Or(err, errors.New(project.Ending("dotnet package search said:\n"+out.String())))
	}
	var found []project.Package
	for _, source := range answer.SearchResult {
		answer.Problems = append(answer.Problems, source.Problems...)
		for _, k := range source.Packages {
			found = append(found, project.Package{Name: k.ID, Version: cmp.Or(k.LatestVersion, k.Version), Description: k.Description})
		}
	}
	if found == nil && len(answer.Problems) > 0 {
		return nil, errors.New(answer.Problems[0].Text)
	}
	return found, nil
}

// newest gives a package's own spelling and its newest release.
func (e *Ecosystem) newest(ctx context.Context, dir, name string) (project.Package, error) {
	found, err := e.search(ctx, dir, name, "--exact-match")
	if len(found) == 0 {
		return project.Package{}, cmp.Or(err, fmt.Errorf("the configured sources have no release of %.100s. `packages action=search` finds a name; a prerelease needs its version", name))
	}
	digits := regexp.MustCompile(`\d+`)
	padded := func(k project.Package) string {
		return digits.ReplaceAllStringFunc(k.Version, func(n string) string { return fmt.Sprintf("%012s", n) })
	}
	return slices.MaxFunc(found, func(a, b project.Package) int { return cmp.Compare(padded(a), padded(b)) }), nil
}

var packageID = text.NewPattern(`^[\pL\pN_]+([.-][\pL\pN_]+)*$`)

// PlanPackage changes the reference, or the central version.
func (e *Ecosystem) PlanPackage(ctx context.Context, scope project.Scope, r project.PackageRequest) (project.EditPlan, error) {
	p, err := e.only(ctx, scope)
	if err != nil {
		return project.EditPlan{}, err
	}
	c, names := e.reader(ctx).Change(), []string{r.Name}
	switch {
	case r.Name == "":
		names = nil
		for _, k := range p.Packages() {
			names = msbuild.Union(names, k.Name)
		}
	case !packageID().MatchString(r.Name) || strings.ContainsAny(r.Version, "$@%;"):
		return project.EditPlan{}, fmt.Errorf("%.100q is no name and version of a NuGet package", strings.TrimSpace(r.Name+" "+r.Version))
	case r.Action != project.AddPackage && !p.Uses(r.Name):
		return project.EditPlan{}, fmt.Errorf("%s does not use %s. `projects show=packages` lists what it does", msbuild.Name(p.Path), r.Name)
	case r.Action == project.RemovePackage:
		err = c.RemovePackage(p.Path, r.Name)
		return c.Plan(), err
	case r.Action == project.AddPackage:
		r.Version = cmp.Or(r.Version, p.CentralVersion(r.Name))
	}
	for _, name := range names {
		k := project.Package{Name: name, Version: r.Version}
		if k.Version == "" {
			k, err = e.newest(ctx, p.Dir(), name)
		}
		if err != nil {
			return project.EditPlan{}, err
		}
		if err := c.SetPackage(p.Path, k.Name, k.Version, r.Dev); err != nil {
			return project.EditPlan{}, err
		}
	}
	return c.Plan(), nil
}

// PackageFiles gives the lock file, which is all that a restore may change.
func (e *Ecosystem) PackageFiles(ctx context.Context, scope project.Scope) (paths []string) {
	for _, p := range e.projects(ctx, scope) {
		paths = append(paths, filepath.Join(p.Dir(), "packages.lock.json"))
	}
	return paths
}

// ChangePackage restores what PlanPackage has written.
func (e *Ecosystem) ChangePackage(ctx context.Context, scope project.Scope, _ project.PackageRequest) error {
	p, err := e.only(ctx, scope)
	if err != nil {
		return err
	}
	var report project.BuildReport
	// By default, a version that no source has is replaced by a later one, with only a warning.
	args := []string{"restore", p.Path, "-warnAsError:NU1603"}
	if err := e.Approve(ctx, p.Dir(), append([]string{"dotnet"}, args...)...); err != nil {
		return err
	}
	if err := e.run(ctx, p.Dir(), args, &report); err != nil {
		return err
	}
	return report.Failed()
}
