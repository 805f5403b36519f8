package python

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/tomldoc"
	"github.com/vise-ide/vise/internal/text"
)

// usesUV reports whether uv manages a project. Otherwise pip installs, and Vise writes the manifest.
func (e *Ecosystem) usesUV(root string) bool {
	top, m := e.workspaceOf(root)
	return project.IsFile(top, "uv.lock") || m.Tool.UV != nil
}

// SearchPackages looks up a whole name, since an index has no search.
func (e *Ecosystem) SearchPackages(ctx context.Context, scope project.Scope, query string) ([]project.Package, error) {
	spec := proc.Spec{Command: []string{"uv", "pip", "compile", "--no-deps", "--no-header", "--quiet"}, Dir: scope.Root, Env: caller.From(ctx).Env}
	if !regexp.MustCompile(`^[\w.-]+$`).MatchString(query) {
		return nil, fmt.Errorf("%.100q is no name of a package. A Python index finds only whole names", query)
	}
	if e.usesUV(scope.Root) {
		scratch, err := e.Scratch("uv")
		defer os.RemoveAll(scratch)
		if err := cmp.Or(err, os.WriteFile(filepath.Join(scratch, "wanted.txt"), []byte(query), 0o600)); err != nil {
			return nil, err
		}
		spec.Command = append(spec.Command, filepath.Join(scratch, "wanted.txt"))
	} else {
		python, err := e.Backends.Toolchain(ctx, e.Language(), scope.Root)
		if spec.Command = []string{python, "-m", "pip", "index", "versions", "--disable-pip-version-check", query}; err != nil {
			return nil, err
		}
	}
	out, err := proc.Output(ctx, spec)
	if m := regexp.MustCompile(`^([\w.-]+)(?:==| \()([^\s)]+)`).FindStringSubmatch(out); m != nil {
		return []project.Package{{Name: m[1], Version: m[2]}}, nil
	}
	return nil, err
}

// PackageFiles gives what uv may write.
func (e *Ecosystem) PackageFiles(_ context.Context, scope project.Scope) []string {
	top, _ := e.workspaceOf(scope.Root)
	return []string{filepath.Join(scope.Root, manifestFile), filepath.Join(top, "uv.lock")}
}

// wanted gives a request as a requirement. A version with no operator is that one exactly.
func wanted(r project.PackageRequest) string {
	if r.Version != "" && !strings.ContainsAny(r.Version[:1], "<>=!~") {
		return r.Name + "==" + r.Version
	}
	return r.Name + r.Version
}

// ChangePackage runs uv, or pip in the project's virtual environment.
func (e *Ecosystem) ChangePackage(ctx context.Context, scope project.Scope, r project.PackageRequest) error {
	m, err := readManifest(scope.Root)
	listed := packages(scope.Root, m)
	at := slices.IndexFunc(listed, func(k project.Package) bool { return isFor(r.Name)(k.Name) })
	switch {
	case err != nil:
		return err
	case r.Name != "" && !requirement().MatchString(wanted(r)):
		return fmt.Errorf("%.100q is no name and version of a Python package", wanted(r))
	case m.Tool.Poetry != nil:
		return fmt.Errorf("Poetry manages %s, and packages drives only uv and pip. Start poetry with run", e.Title(scope))
	case r.Name != "" && r.Action != project.AddPackage && at < 0:
		return fmt.Errorf("%s does not depend on %s. `projects show=packages` lists what it does", e.Title(scope), r.Name)
	case !e.usesUV(scope.Root):
		return e.pip(ctx, scope.Root, r, listed)
	}
	args := []string{"add", wanted(r)}
	switch {
	case r.Name == "":
		args = []string{"sync", "--upgrade", "--inexact"}
	case r.Action == project.RemovePackage:
		args = []string{"remove", r.Name}
	case r.Action == project.UpdatePackage:
		args = append(args, "--upgrade-package="+listed[at].Name)
	}
	switch {
	case r.Dev:
		args = append(args, "--dev")
	case at >= 0 && m.Project.Optional[listed[at].Group] != nil:
		args = append(args, "--optional="+listed[at].Group)
	case at >= 0 && listed[at].Group != "":
		args = append(args, "--group="+listed[at].Group)
	}
	return e.Manage(ctx, proc.Spec{Command: append([]string{"uv"}, args...), Dir: scope.Root})
}

func (e *Ecosystem) pip(ctx context.Context, root string, r project.PackageRequest, listed []project.Package) error {
	python, err := e.Backends.Toolchain(ctx, e.Language(), root)
	if err != nil || e.environmentOf(ctx, root) == "" {
		return cmp.Or(err, fmt.Errorf("%s has no virtual environment, and pip would change the machine's own Python. `python -m venv .venv` makes one", e.Shown(root)))
	}
	args := []string{"install", "--no-input", wanted(r)}
	switch {
	case r.Name == "":
		args = []string{"install", "--no-input", "--upgrade"}
		for _, k := range listed {
			args = append(args, k.Name+k.Version)
		}
	case r.Action == project.RemovePackage:
		args = []string{"uninstall", "--yes", r.Name}
	case r.Action == project.UpdatePackage:
		args = append(args, "--upgrade")
	}
	return e.Manage(ctx, proc.Spec{Command: append([]string{python, "-m", "pip", "--disable-pip-version-check"}, args...), Dir: root})
}

// isFor gives a test of whether a requirement is for the same package as another.
func isFor(other string) func(line string) bool {
	name := func(line string) string {
		if m := requirement().FindStringSubmatch(line); m != nil {
			return normal(m[1])
		}
		return ""
	}
	return func(line string) bool { return name(line) != "" && name(line) == name(other) }
}

// WritePackage records what pip has done: wherever the package is listed, and else in pyproject.toml
// or, if that declares no project, in a requirements file.
func (e *Ecosystem) WritePackage(ctx context.Context, scope project.Scope, r project.PackageRequest) (plan project.EditPlan, err error) {
	m, _ := readManifest(scope.Root) // ChangePackage has read it
	if e.usesUV(scope.Root) || r.Name == "" {
		return plan, nil
	}
	same, installed := isFor(r.Name), installedIn(e.environmentOf(ctx, scope.Root))[normal(requirement().FindStringSubmatch(r.Name)[1])]
	// A list of pins gets a pin. The extras, markers and comment of a line stay.
	updated := func(old, operator string) string {
		parts := requirement().FindStringSubmatchIndex(old)
		if strings.Contains(old, "==") {
			operator = "=="
		}
		version := cmp.Or(strings.TrimPrefix(wanted(r), r.Name), operator+installed)
		if parts[6] < 0 {
			at := max(parts[3], parts[5])
			return old[:at] + version + old[at:]
		}
		return old[:parts[6]] + version + old[parts[6]+len(strings.TrimSpace(old[parts[6]:parts[7]])):]
	}
	plan.Files = map[string]string{}
	for _, file := range []string{filepath.Join(scope.Root, requirementsFile), filepath.Join(scope.Root, devFile)} {
		lines := slices.Collect(strings.Lines(files.Text(file)))
		if at := slices.IndexFunc(lines, same); at >= 0 {
			if lines[at] = updated(lines[at], "=="); r.Action == project.RemovePackage {
				lines[at] = ""
			}
			plan.Files[file] = strings.Join(lines, "")
		}
	}
	file := filepath.Join(scope.Root, manifestFile)
	for _, list := range lists(m) {
		at, content := slices.IndexFunc(list.entries, same), cmp.Or(plan.Files[file], files.Text(file))
		if at >= 0 && err == nil && r.Action == project.RemovePackage {
			plan.Files[file], err = tomldoc.Drop(content, list.table, list.key, same)
		} else if at >= 0 && err == nil {
			plan.Files[file], err = tomldoc.Put(content, list.table, list.key, updated(list.entries[at], ">="), same)
		}
	}
	if len(plan.Files) > 0 || r.Action == project.RemovePackage {
		return plan, err
	}
	table, key, listFile := "project", "dependencies", filepath.Join(scope.Root, requirementsFile)
	if r.Dev {
		table, key, listFile = "dependency-groups", "dev", filepath.Join(scope.Root, devFile)
	}
	if m.Project.Name != "" && !slices.Contains(m.Project.Dynamic, key) && (m.Project.Dependencies != nil || !project.IsFile(listFile)) {
		plan.Files[file], err = tomldoc.Put(files.Text(file), table, key, updated(r.Name, ">="), same)
		return plan, err
	}
	content := files.Text(listFile)
	ending := text.NewDoc(content).Ending(1)
	if content != "" && !strings.HasSuffix(content, "\n") {
		content += ending
	}
	plan.Files[listFile] = content + updated(r.Name, "==") + ending
	return plan, nil
}

type list struct {
	table, key string
	entries    []string
}

func lists(m manifest) []list {
	all := []list{{"project", "dependencies", m.Project.Dependencies}}
	for group, entries := range m.Project.Optional {
		all = append(all, list{"project.optional-dependencies", group, entries})
	}
	for group, entries := range m.Groups {
		one := list{table: "dependency-groups", key: group}
		for _, entry := range entries {
			one.entries = append(one.entries, fmt.Sprint(entry))
		}
		all = append(all, one)
	}
	return all
}
