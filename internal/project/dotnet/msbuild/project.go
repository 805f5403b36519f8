package msbuild

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/xmldoc"
)

// Project is a project file with what it imports, as its default configuration has it.
type Project struct {
	Path   string
	SDK    string   // "" in a project of the old style
	Files  []string // itself, and all that it imports
	Unread []string // why some of those could not be read

	doc        *xmldoc.Doc
	properties map[string]string  // by name, in lower case
	declared   map[string]Element // where each was last set
	items      []Element
}

// CentralFile is the name of the file that holds the versions of packages for all projects below it.
const CentralFile = "Directory.Packages.props"

// Project reads a project file.
func (r *Reader) Project(path string) (*Project, error) {
	if p := r.projects[path]; p != nil {
		return p, nil
	}
	doc, err := r.doc(path)
	if err != nil {
		return nil, err
	}
	if !doc.Root.Is("Project") {
		return nil, fmt.Errorf("%s is no MSBuild project: it starts with <%s>, not <Project>", r.Shown(path), doc.Root.Name)
	}
	dir := filepath.Dir(path)
	p := &Project{Path: path, SDK: cmp.Or(doc.Root.Attr("Sdk"), doc.Root.First("Sdk").Attr("Name")), doc: doc, declared: map[string]Element{}}
	p.properties = map[string]string{"msbuildprojectname": Name(path), "msbuildprojectdirectory": dir, "msbuildprojectextension": Ext(path)}
	p.include(r, Above(dir, "Directory.Build.props"))
	p.include(r, Above(dir, CentralFile))
	p.properties["configuration"] = cmp.Or(p.properties["configuration"], "Debug")
	p.properties["platform"] = cmp.Or(p.properties["platform"], "AnyCPU")
	p.include(r, path)
	p.include(r, Above(dir, "Directory.Build.targets"))
	if r.projects == nil {
		r.projects = map[string]*Project{}
	}
	r.projects[path] = p
	return p, nil
}

// Dir is the project's folder.
func (p *Project) Dir() string { return filepath.Dir(p.Path) }

// Property gives a property's value, or "".
func (p *Project) Property(name string) string { return p.properties[strings.ToLower(name)] }

func (p *Project) is(property, value string) bool {
	return strings.EqualFold(p.Property(property), value)
}

// Assembly is the name of what it builds.
func (p *Project) Assembly() string { return cmp.Or(p.Property("AssemblyName"), Name(p.Path)) }

// Frameworks lists what it is built for, such as net8.0.
func (p *Project) Frameworks() []string {
	if version := p.Property("TargetFrameworkVersion"); p.SDK == "" && version != "" {
		return []string{"net" + strings.NewReplacer("v", "", ".", "").Replace(version)}
	}
	return split(cmp.Or(p.Property("TargetFramework"), p.Property("TargetFrameworks")))
}

// Central reports whether its packages take their versions from CentralFile.
func (p *Project) Central() bool { return p.is("ManagePackageVersionsCentrally", "true") }

// Kind says whether it makes tests, a program or a library. Test packages and web SDKs set the
// properties that decide it, in files that are not read here.
func (p *Project) Kind() project.Kind {
	sdk, _, _ := strings.Cut(strings.ToLower(p.SDK), "/")
	runner := slices.ContainsFunc([]string{"Microsoft.NET.Test.Sdk", "xunit", "xunit.v3", "MSTest", "MSTest.TestAdapter", "NUnit3TestAdapter", "TUnit"}, p.Uses)
	oldTests := strings.Contains(strings.ToUpper(p.Property("ProjectTypeGuids")), "3AC096D0-A1C2-E12C-1390-A8335801FDAB")
	switch {
	case p.is("IsTestProject", "true") || !p.is("IsTestProject", "false") && (runner || oldTests || sdk == "mstest.sdk"):
		return project.KindTests
	case p.is("OutputType", "Exe") || p.is("OutputType", "WinExe"):
		return project.KindProgram
	case p.Property("OutputType") == "" && (strings.HasSuffix(sdk, ".web") || strings.HasSuffix(sdk, ".worker") || strings.HasSuffix(sdk, ".blazorwebassembly")):
		return project.KindProgram
	}
	return project.KindLibrary
}

// Configurations lists its configurations and platforms. A project of the old style names them only
// in conditions.
func (p *Project) Configurations() (configurations, platforms []string) {
	configurations, platforms = split(p.Property("Configurations")), split(p.Property("Platforms"))
	if p.SDK == "" {
		for _, group := range p.doc.Root.All("PropertyGroup") {
			if m := syntax().comparison.FindStringSubmatch(group.Attr("Condition")); m != nil && strings.HasPrefix(strings.ToLower(m[1]), "'$(configuration)") {
				configuration, platform, _ := strings.Cut(strings.Trim(m[3], "'"), "|")
				configurations, platforms = Union(configurations, configuration), Union(platforms, platform)
			}
		}
	}
	if configurations == nil || strings.Contains(p.declared["configurations"].Value(), "$(Configurations)") {
		configurations = Union([]string{"Debug", "Release"}, configurations...)
	}
	if platforms == nil {
		platforms = []string{"AnyCPU"}
	}
	for i, platform := range platforms {
		platforms[i] = SolutionPlatform(platform)
	}
	return configurations, platforms
}

// Items lists the items of a type that apply.
func (p *Project) Items(kind string) []Element {
	return slices.DeleteFunc(slices.Clone(p.items), func(item Element) bool { return !item.Is(kind) || !p.applies(item) })
}

// named gives the entries of one of an item's attributes: Include, Remove or Update.
func (p *Project) named(item Element, attribute string) []string {
	entries := split(p.expand(item.File, item.Attr(attribute)))
	for i, entry := range entries {
		entries[i] = unescape(entry)
	}
	return entries
}

// References lists the files of the projects that it uses.
func (p *Project) References() []string {
	var paths []string
	for _, item := range p.Items("ProjectReference") {
		for _, name := range p.named(item, "Include") {
			if path := Resolve(p.Dir(), name); path != p.Path {
				paths = Union(paths, path)
			}
		}
		for _, name := range p.named(item, "Remove") {
			paths = slices.DeleteFunc(paths, func(path string) bool { return path == Resolve(p.Dir(), name) })
		}
	}
	return paths
}
