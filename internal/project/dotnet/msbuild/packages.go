package msbuild

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/project/xmldoc"
)

// Package is a project's reference to a NuGet package.
type Package struct {
	Name, Version string
	Private       bool   // it does not flow to those who use the project, as with an analyser
	Condition     string // under which the project has it, or ""

	reference Element
	version   Element // the item that gives the version
	attribute string  // and the metadata in which it does so
}

// metadata gives an item's metadata, which is an attribute or a child.
func metadata(item Element, name string) string { return cmp.Or(item.Attr(name), item.Value(name)) }

// Packages lists the packages that the project asks for.
func (p *Project) Packages() []Package {
	var all []Package
	for _, item := range slices.Concat(p.Items("GlobalPackageReference"), p.Items("PackageReference")) {
		for _, name := range p.named(item, "Include") {
			all = append(all, Package{
				Name: name, Private: strings.EqualFold(metadata(item, "PrivateAssets"), "all") || item.Is("GlobalPackageReference"),
				Condition: cmp.Or(item.Attr("Condition"), item.Parent.Attr("Condition")), reference: item,
			})
		}
		all = slices.DeleteFunc(all, func(k Package) bool { return p.names(item, "Remove", k.Name) })
		for i, k := range all {
			if k.reference != item && !p.names(item, "Update", k.Name) {
				continue
			}
			for _, attribute := range []string{"Version", "VersionOverride"} {
				if metadata(item, attribute) != "" {
					all[i].version, all[i].attribute = item, attribute
				}
			}
		}
	}
	central := p.Items("PackageVersion")
	for i := range all {
		k := &all[i]
		if k.attribute == "" && p.Central() {
			k.version, k.attribute = p.centralItem(central, k.Name), "Version"
		}
		k.Version = p.expand(k.version.File, metadata(k.version, k.attribute))
	}
	return all
}

func (p *Project) names(item Element, attribute, name string) bool {
	return slices.ContainsFunc(p.named(item, attribute), func(entry string) bool { return strings.EqualFold(entry, name) })
}

func (p *Project) centralItem(central []Element, name string) Element {
	for _, item := range slices.Backward(central) {
		if p.names(item, "Include", name) || p.names(item, "Update", name) {
			return item
		}
	}
	return Element{}
}

// Uses reports whether the project asks for a package.
func (p *Project) Uses(name string) bool {
	return slices.ContainsFunc(p.items, func(item Element) bool {
		return item.Is("PackageReference") && p.names(item, "Include", name) && p.applies(item)
	})
}

// CentralVersion gives the version that CentralFile has for a package, or "".
func (p *Project) CentralVersion(name string) string {
	if item := p.centralItem(p.Items("PackageVersion"), name); p.Central() {
		return p.expand(item.File, metadata(item, "Version"))
	}
	return ""
}

// OldPackages lists the packages in a project's packages.config, which the dotnet command cannot restore.
func (r *Reader) OldPackages(p *Project) []Package {
	doc, err := r.doc(Resolve(p.Dir(), "packages.config"))
	if err != nil {
		return nil
	}
	var all []Package
	for _, n := range doc.Root.All("package") {
		all = append(all, Package{Name: n.Attr("id"), Version: n.Attr("version"), Private: n.Attr("developmentDependency") == "true"})
	}
	return all
}

// SetPackage makes a project use a version of a package. The version changes where it is written:
// in the reference, in the central file, or in the property that either of those names.
func (c *Change) SetPackage(path, name, version string, private bool) error {
	p, err := c.Project(path)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(p.Packages(), func(k Package) bool { return strings.EqualFold(k.Name, name) }) {
		markup := `<PackageReference Include="` + xmldoc.Escape(name) + `"`
		if private {
			markup += ` PrivateAssets="all"`
		}
		if !p.Central() {
			markup += ` Version="` + xmldoc.Escape(version) + `"`
		}
		if err := c.addItem(path, "PackageReference", markup+" />"); err != nil {
			return err
		}
	}
	for i := 0; ; i++ { // it may have a reference for each framework
		if p, err = c.Project(path); err != nil {
			return err
		}
		uses := slices.DeleteFunc(p.Packages(), func(k Package) bool { return !strings.EqualFold(k.Name, name) })
		if i >= len(uses) {
			return nil
		}
		if err := c.setVersion(p, uses[i], version); err != nil {
			return err
		}
	}
}

func (c *Change) setVersion(p *Project, k Package, version string) error {
	at, attribute := k.version, cmp.Or(k.attribute, "Version")
	switch {
	case k.Version == version:
		return nil
	case at.Node == nil && p.Central():
		central := Above(p.Dir(), CentralFile)
		if central == "" {
			return fmt.Errorf("%s manages versions centrally, but no %s is above it", Name(p.Path), CentralFile)
		}
		return c.addItem(central, "PackageVersion", fmt.Sprintf(`<PackageVersion Include="%s" Version="%s" />`, xmldoc.Escape(k.Name), xmldoc.Escape(version)))
	case at.Node == nil:
		at = k.reference
	}
	written := metadata(at, attribute)
	if m := syntax().property.FindStringSubmatch(written); m != nil && m[0] == written && p.declared[strings.ToLower(m[1])].Node != nil {
		at = p.declared[strings.ToLower(m[1])]
		c.Notes = Union(c.Notes, fmt.Sprintf("The version is the property %s, which other packages may share.", m[1]))
		c.put(at.File, c.docs[at.File].SetValue(at.Node, version))
	} else if child := at.First(attribute); child != nil {
		c.put(at.File, c.docs[at.File].SetValue(child, version))
	} else {
		c.put(at.File, c.docs[at.File].SetAttr(at.Node, attribute, version))
	}
	return nil
}

// RemovePackage takes a package from a project. Its central version stays, for other projects.
func (c *Change) RemovePackage(path, name string) error {
	for {
		p, err := c.Project(path)
		if err != nil {
			return err
		}
		packages := p.Packages()
		at := slices.IndexFunc(packages, func(k Package) bool { return strings.EqualFold(k.Name, name) })
		if at < 0 {
			return nil
		}
		item := packages[at].reference
		if item.File != path {
			return fmt.Errorf("%s has %s from %s:%d, which other projects share. Use edit to take it from there",
				Name(path), name, c.Shown(item.File), c.docs[item.File].Pos(item.Node).Line)
		}
		if !c.drop(p, item, "Include", func(entry string) bool { return strings.EqualFold(entry, name) }) {
			return fmt.Errorf("%s names %s through a property. Use edit to take it out", filepath.Base(path), name)
		}
	}
}
