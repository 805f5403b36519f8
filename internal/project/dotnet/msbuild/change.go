package msbuild

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/xmldoc"
	"github.com/vise-ide/vise/internal/roots"
)

// Change gathers edits to several files. As a Reader, it sees them as if they had been written.
type Change struct {
	Reader
	Files map[string]string // the new text of each
	Notes []string
}

// Change starts a change to the files that r reads.
func (r *Reader) Change() *Change {
	c := &Change{Files: map[string]string{}}
	c.Reader = Reader{Shown: r.Shown, Open: func(path string) (string, error) {
		if content, changed := c.Files[path]; changed {
			return content, nil
		}
		return r.Open(path)
	}}
	return c
}

// Plan gives the change as the service applies it.
func (c *Change) Plan() project.EditPlan {
	return project.EditPlan{Files: c.Files, Note: strings.Join(c.Notes, " ")}
}

func (c *Change) put(path, content string) {
	c.Files[path], c.projects = content, nil
	delete(c.docs, path)
}

// addItem puts an item among its like where they have no condition, or else in a new group.
func (c *Change) addItem(path, kind, markup string) error {
	doc, err := c.doc(path)
	if err != nil {
		return err
	}
	for _, item := range slices.Backward(doc.Root.All("ItemGroup", kind)) {
		if item.Parent.Attr("Condition") == "" {
			c.put(path, doc.After(item, markup))
			return nil
		}
	}
	group := "<ItemGroup>\n\t" + markup + "\n</ItemGroup>"
	// In the old style, the import of the targets comes after these and must stay last.
	for _, n := range slices.Backward(doc.Root.Children) {
		if n.Is("ItemGroup") || n.Is("PropertyGroup") {
			if doc.Spaced(doc.Root) {
				group = "\n" + group
			}
			c.put(path, doc.After(n, group))
			return nil
		}
	}
	c.put(path, doc.Append(doc.Root, group))
	return nil
}

// drop takes entries out of an item's list, and the item too if none is left. It reports whether any fitted.
func (c *Change) drop(p *Project, item Element, attribute string, fits func(entry string) bool) bool {
	all := split(item.Attr(attribute))
	left := slices.DeleteFunc(slices.Clone(all), func(entry string) bool { return fits(unescape(p.expand(item.File, entry))) })
	switch doc := c.docs[item.File]; len(left) {
	case len(all):
		return false
	case 0:
		c.put(item.File, doc.Prune(item.Node))
	default:
		c.put(item.File, doc.SetAttr(item.Node, attribute, strings.Join(left, ";")))
	}
	return true
}

// dropPath takes a path out of every item of the project's own file that names it, and gives the
// project as it then is.
func (c *Change) dropPath(file, attribute, path string) (*Project, error) {
	for {
		p, err := c.Project(file)
		if err != nil || !slices.ContainsFunc(p.items, func(item Element) bool {
			return item.File == file && c.drop(p, item, attribute, func(entry string) bool { return Resolve(p.Dir(), entry) == path })
		}) {
			return p, err
		}
	}
}

// spell writes a path for an attribute. It has backslashes, as Visual Studio writes them, unless the
// project has taken to the other kind.
func (p *Project) spell(path string) string {
	var written string
	for _, item := range p.doc.Root.All("ItemGroup", "*") {
		written += item.Attr("Include") + item.Attr("Remove")
	}
	slash := `\`
	if strings.Count(written, "/") > strings.Count(written, `\`) {
		slash = "/"
	}
	return xmldoc.Escape(Escape(relative(p.Dir(), path, slash)))
}

// AddReference makes one project use another.
func (c *Change) AddReference(path, other string) error {
	p, err := c.Project(path)
	if err != nil {
		return err
	}
	used, err := c.Project(other)
	if err != nil || slices.Contains(p.References(), other) {
		return err
	}
	if way := c.way(other, path, map[string]bool{}); way != nil {
		return fmt.Errorf("that reference would make a cycle: %s → %s", Name(path), strings.Join(way, " → "))
	}
	markup := `<ProjectReference Include="` + p.spell(other) + `"`
	if guid := used.Property("ProjectGuid"); p.SDK == "" && guid != "" {
		markup += fmt.Sprintf(">\n\t<Project>%s</Project>\n\t<Name>%s</Name>\n</ProjectReference>", xmldoc.Escape(guid), xmldoc.Escape(Name(other)))
		if len(p.doc.Root.All("ItemGroup", "ProjectReference")) == 0 { // it goes into a new group
			markup = strings.ReplaceAll(markup, "\n", "\n\t")
		}
	} else {
		markup += " />"
	}
	return c.addItem(path, "ProjectReference", markup)
}

// way names the projects on a chain of references from one project to another, or gives nil.
func (r *Reader) way(from, to string, seen map[string]bool) []string {
	if from == to {
		return []string{Name(to)}
	}
	p, err := r.Project(from)
	if err != nil || seen[from] {
		return nil
	}
	seen[from] = true
	for _, next := range p.References() {
		if rest := r.way(next, to, seen); rest != nil {
			return append([]string{Name(from)}, rest...)
		}
	}
	return nil
}

// RemoveReference undoes AddReference.
func (c *Change) RemoveReference(path, other string) error {
	p, err := c.dropPath(path, "Include", other)
	if err == nil && slices.Contains(p.References(), other) {
		return fmt.Errorf("%s has that reference from a file that it imports. Use search and edit to take it from there", Name(path))
	}
	return err
}

// itemType gives the type of item that a file is in this project, and whether the SDK's own
// patterns take the file in.
func (p *Project) itemType(file string) (kind string, byDefault bool) {
	switch ext := Ext(file); {
	case ext+"proj" == Ext(p.Path) || ext == ".fsi":
		kind = "Compile"
	case ext == ".resx":
		kind = "EmbeddedResource"
	case ext == ".xaml" && (p.SDK == "" || p.is("UseWPF", "true") || p.is("UseWinUI", "true")):
		kind = "Page"
	default:
		kind = "None"
	}
	rel, inside := roots.Rel(p.Dir(), file)
	top, _, _ := strings.Cut(filepath.ToSlash(rel), "/")
	hidden := top == "bin" || top == "obj" || strings.Contains("/"+filepath.ToSlash(filepath.Dir(rel))+"/", "/.") && filepath.Dir(rel) != "."
	ordered := kind == "Compile" && Ext(p.Path) == ".fsproj" // F# compiles its files in the order listed
	return kind, p.SDK != "" && inside && !hidden && !ordered && !p.is("EnableDefaultItems", "false") && !p.is("EnableDefault"+kind+"Items", "false")
}

// Has reports whether a file is one of the project's items.
func (p *Project) Has(file string) bool {
	kind, has := p.itemType(file)
	for _, item := range p.items {
		matches := func(attribute string) bool {
			return slices.ContainsFunc(p.named(item, attribute), func(pattern string) bool {
				pattern = project.From(p.Dir(), pattern)
				ok, _ := doublestar.Match(globOf(pattern), strings.ToLower(filepath.ToSlash(file)))
				return ok
			})
		}
		// A file of no special type may be listed as Content, Resource and so on.
		if (item.Is(kind) || kind != "Compile" && item.Attr("Include") != "") && p.applies(item) {
			has = (has || matches("Include") && !matches("Exclude")) && !matches("Remove")
		}
	}
	return has
}

// globOf gives a pattern in which only MSBuild's wildcards are special.
func globOf(pattern string) string {
	return strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(strings.ToLower(filepath.ToSlash(pattern)))
}

// AddFile makes a file one of a project's items.
func (c *Change) AddFile(path, file string) error {
	p, err := c.Project(path)
	if err != nil || p.Has(file) {
		return err
	}
	if p, err = c.dropPath(path, "Remove", file); err != nil || p.Has(file) {
		return err
	}
	kind, _ := p.itemType(file)
	markup := fmt.Sprintf(`<%s Include="%s"`, kind, p.spell(file))
	if !roots.Within(p.Dir(), file) {
		markup += ` Link="` + xmldoc.Escape(Escape(filepath.Base(file))) + `"`
	}
	if Ext(path) == ".fsproj" && kind == "Compile" {
		c.Notes = append(c.Notes, "It is listed last, and F# compiles in that order.")
	}
	return c.addItem(path, kind, markup+" />")
}

// RemoveFile undoes AddFile.
func (c *Change) RemoveFile(path, file string) error {
	p, err := c.dropPath(path, "Include", file)
	if err != nil || !p.Has(file) {
		return err
	}
	kind, _ := p.itemType(file)
	return c.addItem(path, kind, fmt.Sprintf(`<%s Remove="%s" />`, kind, p.spell(file)))
}
