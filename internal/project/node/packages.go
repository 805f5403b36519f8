package node

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
)

// manager is a package manager's way to say things.
type manager struct {
	name               string
	locks              []string
	add, remove, renew []string          // renew updates within the manifest's ranges
	save               map[string]string // by group
	atRoot             []string          // lets it change the root of a workspace
	linked             string            // the version that means a member of the workspace
}

var (
	saveFlags = map[string]string{"dev": "--save-dev", "peer": "--save-peer", "optional": "--save-optional"}
	yarnFlags = map[string]string{"dev": "--dev", "peer": "--peer", "optional": "--optional"}

	npm = manager{
		name: "npm", locks: []string{"package-lock.json", "npm-shrinkwrap.json"}, save: saveFlags, linked: "*",
		add: []string{"install", "--no-audit", "--no-fund"}, remove: []string{"uninstall", "--no-audit", "--no-fund"},
		renew: []string{"update", "--save", "--no-audit", "--no-fund"},
	}
	pnpm = manager{
		name: "pnpm", locks: []string{"pnpm-lock.yaml", pnpmFile}, save: saveFlags, linked: "workspace:*",
		add: []string{"add"}, remove: []string{"remove"}, renew: []string{"update"}, atRoot: []string{"--workspace-root"},
	}
	yarn = manager{
		name: "yarn", locks: []string{"yarn.lock"}, save: yarnFlags, linked: "*",
		add: []string{"add"}, remove: []string{"remove"}, renew: []string{"upgrade"}, atRoot: []string{"--ignore-workspace-root-check"},
	}
	// Yarn 2 and later.
	berry = manager{
		name: "yarn", locks: yarn.locks, save: yarnFlags, linked: "workspace:*",
		add: []string{"add"}, remove: []string{"remove"}, renew: []string{"up", "--recursive", "*"},
	}
)

// managerOf goes by the workspace's packageManager field, and then by its lock file.
func (e *Ecosystem) managerOf(m manifest) manager {
	root := e.workspaceOf(m)
	name, version, _ := strings.Cut(root.PackageManager, "@")
	all := []manager{pnpm, yarn, npm}
	at := slices.IndexFunc(all, func(one manager) bool { return one.name == name })
	if at < 0 {
		at = slices.IndexFunc(all, func(one manager) bool {
			return slices.ContainsFunc(one.locks, func(lock string) bool { return project.IsFile(root.dir, lock) })
		})
	}
	switch {
	case at < 0:
		return npm
	case all[at].name == "yarn" && (project.IsFile(root.dir, ".yarnrc.yml") || name == "yarn" && !strings.HasPrefix(version, "1.")):
		return berry
	}
	return all[at]
}

// run gives the command of a script. All words after it go to the script.
func (m manager) run(script string) []string {
	if m.name == "npm" || strings.HasPrefix(script, "-") {
		return []string{m.name, "run", "--", script}
	}
	return []string{m.name, "run", script}
}

// SearchPackages asks npm, whichever the manager is: they share its settings. A registry that cannot
// search still knows a package by its whole name.
func (e *Ecosystem) SearchPackages(ctx context.Context, scope project.Scope, query string) ([]project.Package, error) {
	ask := func(into any, args ...string) error {
		var out bytes.Buffer
		spec := proc.Spec{Command: slices.Concat([]string{"npm"}, args, []string{"--json", "--", query}), Dir: scope.Root, Stdout: &out}
		return cmp.Or(project.Must(ctx, spec), json.Unmarshal(out.Bytes(), into))
	}
	type result struct{ Name, Version, Description string }
	var results []result
	if err := ask(&results, "search", "--fetch-retries=0"); err != nil || len(results) == 0 {
		if results = make([]result, 1); ask(&results[0], "view") != nil {
			return nil, err
		}
	}
	var found []project.Package
	for _, r := range results {
		found = append(found, project.Package{Name: r.Name, Version: r.Version, Description: r.Description})
	}
	return found, nil
}

// PackageFiles gives the package's manifest and its workspace's lock files.
func (e *Ecosystem) PackageFiles(_ context.Context, scope project.Scope) []string {
	m, _ := readManifest(scope.Root) // ChangePackage reports that
	root := e.workspaceOf(m)
	list := []string{m.file()}
	for _, member := range e.members(m) {
		list = append(list, member.file())
	}
	for _, lock := range e.managerOf(m).locks {
		list = append(list, filepath.Join(root.dir, lock))
	}
	return list
}

// ChangePackage runs the manager. An update with a name is to the newest version, whatever the range was.
func (e *Ecosystem) ChangePackage(ctx context.Context, scope project.Scope, r project.PackageRequest) error {
	m, err := readManifest(scope.Root)
	if err != nil {
		return err
	}
	if !project.IsFile(m.file()) {
		return fmt.Errorf("there is no %s. `project_edit action=add_project` makes one", e.Shown(m.file()))
	}
	name, version := r.Name, r.Version
	if at := strings.LastIndexByte(name, '@'); at > 0 && !strings.Contains(name, ":") {
		name, version = name[:at], cmp.Or(version, name[at+1:])
	}
	manager := e.managerOf(m)
	g, has := m.groupOf(name)
	var args []string
	switch {
	case name == "":
		args = manager.renew
	case r.Action != project.AddPackage && !has:
		return fmt.Errorf("%s does not depend on %.200s. `projects show=packages` lists what it does", e.Shown(m.file()), name)
	case r.Action == project.RemovePackage:
		args = append(slices.Clone(manager.remove), name)
	default:
		if has {
			version = cmp.Or(version, "latest")
		}
		if r.Dev {
			g.name = "dev"
		}
		args = append(slices.Clone(manager.add), strings.TrimSuffix(name+"@"+version, "@"))
		if flag := manager.save[g.name]; flag != "" {
			args = append(args, flag)
		}
	}
	if m.patterns() != nil && name != "" {
		args = append(args, manager.atRoot...)
	}
	return e.Manage(ctx, proc.Spec{Command: append([]string{manager.name}, args...), Dir: m.dir, Env: plainOutput(caller.From(ctx).Env)})
}
