package python

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/tomldoc"
	"github.com/vise-ide/vise/internal/text"
)

const (
	manifestFile     = "pyproject.toml"
	requirementsFile = "requirements.txt"
	devFile          = "requirements-dev.txt"
)

// manifest is a pyproject.toml.
type manifest struct {
	Project struct {
		Name, Version string
		Python        string `toml:"requires-python"`
		Dependencies  []string
		Optional      map[string][]string `toml:"optional-dependencies"`
		Scripts       map[string]string
		Dynamic       []string
	}
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   struct {
		UV *struct {
			Workspace struct{ Members, Exclude []string }
			Sources   map[string]any
		}
		Poetry *struct{ Dependencies map[string]any }
	}
}

func readManifest(dir string) (m manifest, err error) {
	err = tomldoc.Read(filepath.Join(dir, manifestFile), &m)
	return m, err
}

// Markers finds the root of a uv workspace, which may have no source.
func (e *Ecosystem) Markers() []string { return []string{manifestFile} }

// requirement finds the name and the rest in "requests[socks] >= 2; python_version < '4'  # why".
var requirement = text.NewPattern(`^\s*([A-Za-z0-9][\w.-]*)\s*(\[[^\]]*\])?\s*([<>=!~@(][^;#\\]*)?([;#\\].*)?\s*$`)

var separators = text.NewPattern(`[-_.]+`)

// normal spells a package's name as an index does.
func normal(name string) string {
	return separators().ReplaceAllString(strings.ToLower(name), "-")
}

// packages lists what a project asks for, wherever it does so.
func packages(dir string, m manifest) (all []project.Package) {
	add := func(group string, lines ...string) {
		for _, line := range lines {
			if found := requirement().FindStringSubmatch(line); found != nil {
				all = append(all, project.Package{Name: found[1], Version: strings.TrimSpace(found[3]), Group: group})
			}
		}
	}
	add("", m.Project.Dependencies...)
	for _, group := range slices.Sorted(maps.Keys(m.Project.Optional)) {
		add(group, m.Project.Optional[group]...)
	}
	for _, group := range slices.Sorted(maps.Keys(m.Groups)) {
		for _, entry := range m.Groups[group] {
			line, _ := entry.(string) // the others include a group
			add(group, line)
		}
	}
	add("", strings.Split(files.Text(filepath.Join(dir, requirementsFile)), "\n")...)
	add("dev", strings.Split(files.Text(filepath.Join(dir, devFile)), "\n")...)
	if m.Tool.Poetry != nil {
		for _, name := range slices.Sorted(maps.Keys(m.Tool.Poetry.Dependencies)) {
			if version, _ := m.Tool.Poetry.Dependencies[name].(string); name != "python" {
				all = append(all, project.Package{Name: name, Version: version})
			}
		}
	}
	return all
}

// members gives the folders of the projects in a uv workspace.
func members(dir string, m manifest) (dirs []string) {
	if m.Tool.UV == nil {
		return nil
	}
	for _, pattern := range m.Tool.UV.Workspace.Members {
		for _, file := range backend.FilesIn(dir, filepath.ToSlash(filepath.Join(pattern, manifestFile))) {
			if !slices.ContainsFunc(m.Tool.UV.Workspace.Exclude, func(pattern string) bool { return matches(dir, pattern, filepath.Dir(file)) }) {
				dirs = append(dirs, filepath.Dir(file))
			}
		}
	}
	return dirs
}

func matches(dir, pattern, path string) bool {
	ok, _ := filepath.Match(filepath.Clean(pattern), filepath.FromSlash(project.Slashed(dir, path)))
	return ok
}

// workspaceOf gives the root of the uv workspace that a project is a member of, or else the project's own folder.
func (e *Ecosystem) workspaceOf(own string) (string, manifest) {
	for dir := own; dir != e.Roots.Workspace && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if m, _ := readManifest(dir); slices.Contains(members(dir, m), own) {
			return dir, m
		}
	}
	m, _ := readManifest(own)
	return own, m
}

// environmentOf gives the folder of the virtual environment that a project's interpreter is in, or "".
func (e *Ecosystem) environmentOf(ctx context.Context, root string) string {
	python, _ := e.Backends.Toolchain(ctx, e.Language(), root)
	if dir := filepath.Dir(filepath.Dir(python)); project.IsFile(dir, "pyvenv.cfg") || project.IsFile(dir, "conda-meta", "history") {
		return dir
	}
	return ""
}

// installedIn gives the version of each package in an environment, by its normal name.
func installedIn(environment string) map[string]string {
	versions := map[string]string{}
	for _, pattern := range []string{"lib/python*/site-packages/*.dist-info", "Lib/site-packages/*.dist-info"} {
		for _, path := range backend.FilesIn(environment, pattern) {
			name, version, _ := strings.Cut(strings.TrimSuffix(filepath.Base(path), ".dist-info"), "-")
			versions[normal(name)] = version
		}
	}
	return versions
}

// Describe reads pyproject.toml and the requirements files. The root of a uv workspace is a solution.
func (e *Ecosystem) Describe(ctx context.Context, scope project.Scope) ([]project.Project, error) {
	m, err := readManifest(scope.Root)
	p := project.Project{Name: cmp.Or(m.Project.Name, filepath.Base(scope.Root)), Path: scope.Root, Kind: project.KindLibrary}
	if project.IsFile(scope.Root, manifestFile) {
		p.File = filepath.Join(scope.Root, manifestFile)
	}
	if len(m.Project.Scripts) > 0 {
		p.Kind = project.KindProgram
	}
	p.Properties = map[string]string{"version": m.Project.Version, "python": m.Project.Python}
	installed := map[string]string{}
	if environment := e.environmentOf(ctx, scope.Root); environment != "" {
		p.Properties["environment"], installed = e.Shown(environment), installedIn(environment)
	}
	maps.DeleteFunc(p.Properties, func(_, value string) bool { return value == "" })
	local := map[string]string{}
	for _, dir := range members(e.workspaceOf(scope.Root)) {
		member, _ := readManifest(dir)
		local[normal(member.Project.Name)] = dir
	}
	if m.Tool.UV != nil {
		for name, source := range m.Tool.UV.Sources {
			table, _ := source.(map[string]any)
			if path, _ := table["path"].(string); path != "" && project.IsFile(project.From(scope.Root, path), manifestFile) {
				local[normal(name)] = project.From(scope.Root, path)
			}
		}
	}
	for _, k := range packages(scope.Root, m) {
		if k.Installed = installed[normal(k.Name)]; k.Version == "=="+k.Installed {
			k.Installed = ""
		}
		if dir := local[normal(k.Name)]; dir != "" {
			p.References = append(p.References, filepath.Join(dir, manifestFile))
		} else {
			p.Packages = append(p.Packages, k)
		}
	}
	for _, dir := range members(scope.Root, m) {
		p.Kind, p.Members = project.KindSolution, append(p.Members, filepath.Join(dir, manifestFile))
	}
	return []project.Project{p}, err
}

var testLine = text.NewPattern(`^(\s*)(?:@pytest\.mark\.(\w+)|class\s+(\w+)|(?:async\s+)?def\s+(\w+))`)

// ListTests finds the test functions, and those of classes at the top of their files.
func (e *Ecosystem) ListTests(_ context.Context, scope project.Scope) (tests []project.Test, partial string, _ error) {
	for _, path := range scope.TestFiles() {
		var class string
		var marks, ofClass []string
		for i, line := range strings.Split(files.Text(path), "\n") {
			m := testLine().FindStringSubmatch(line)
			if m == nil {
				continue
			} else if m[1] == "" {
				class, ofClass = "", nil
			}
			switch {
			case m[2] != "":
				if !slices.Contains([]string{"parametrize", "skip", "skipif", "xfail", "usefixtures", "filterwarnings"}, m[2]) {
					marks = append(marks, m[2])
				}
				continue
			case m[3] != "" && m[1] == "":
				class, ofClass = m[3]+"::", marks
			case strings.HasPrefix(m[4], "test") && (m[1] == "" || class != ""):
				place := text.Place{Path: e.Shown(path), Pos: text.Pos{Line: i + 1}}
				tests = append(tests, project.Test{Name: place.Path + "::" + class + m[4], Place: place, Categories: append(marks, ofClass...)})
			}
			marks = nil
		}
	}
	if tests != nil {
		partial = "parameters and inherited tests are known only once they run"
	}
	return tests, partial, nil
}
