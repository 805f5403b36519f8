package msbuild

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/xmldoc"
)

var syntax = sync.OnceValue(func() (s struct{ property, comparison, exists, or, and, importAbove *regexp.Regexp }) {
	s.property = regexp.MustCompile(`\$\(([\w-]+)\)`)
	s.comparison = regexp.MustCompile(`^\s*('[^']*'|[^\s'=!]*)\s*([=!])=\s*('[^']*'|[^\s']*)\s*$`)
	s.exists = regexp.MustCompile(`(?i)^\s*(!?)\s*Exists\s*\(\s*'([^']*)'\s*\)\s*$`)
	s.or, s.and = regexp.MustCompile(`(?i)\s+or\s+`), regexp.MustCompile(`(?i)\s+and\s+`)
	s.importAbove = regexp.MustCompile(`(?i)FileAbove\(.*?([\w.]+\.(?:props|targets))`)
	return s
})

// Element is a property or an item where a file declares it.
type Element struct {
	*xmldoc.Node
	File string
}

// walk takes in the properties of a file and of what it imports, and notes its items. MSBuild too
// evaluates every property before any item.
func (p *Project) walk(r *Reader, file string, parent *xmldoc.Node) {
	for _, n := range parent.Children {
		switch {
		case n.Is("ItemGroup"):
			for _, item := range n.Children {
				p.items = append(p.items, Element{item, file})
			}
		case n.Is("Choose"):
			if at := slices.IndexFunc(n.Children, func(branch *xmldoc.Node) bool { return p.holds(file, branch) }); at >= 0 {
				p.walk(r, file, n.Children[at])
			}
		case !p.holds(file, n):
		case n.Is("PropertyGroup"):
			for _, property := range n.Children {
				if name := strings.ToLower(property.Name); p.holds(file, property) {
					p.properties[name], p.declared[name] = p.expand(file, property.Value()), Element{property, file}
				}
			}
		case n.Is("ImportGroup"):
			p.walk(r, file, n)
		case n.Is("Import") && n.Attr("Sdk") != "":
			p.SDK = n.Attr("Sdk")
		case n.Is("Import"):
			name := p.expand(file, n.Attr("Project"))
			if m := syntax().importAbove.FindStringSubmatch(name); m != nil {
				p.include(r, Above(filepath.Dir(filepath.Dir(file)), m[1]))
			} else {
				p.include(r, Resolve(filepath.Dir(file), name))
			}
		}
	}
}

// include passes over a file that is not there: most often it is one of MSBuild's own.
func (p *Project) include(r *Reader, file string) {
	if !project.IsFile(file) || slices.Contains(p.Files, file) || len(p.Files) >= limits.ProjectImports {
		return
	}
	p.Files = append(p.Files, file)
	if doc, err := r.doc(file); err != nil {
		p.Unread = append(p.Unread, err.Error())
	} else {
		p.walk(r, file, doc.Root)
	}
}

// expand fills in properties. A property function stays as it is written.
func (p *Project) expand(file, value string) string {
	if !strings.Contains(value, "$(") {
		return value
	}
	room := limits.PropertySize // properties that repeat each other would grow without bound
	return syntax().property.ReplaceAllStringFunc(value, func(use string) string {
		name := strings.ToLower(use[2 : len(use)-1])
		found := p.properties[name]
		if name == "msbuildthisfiledirectory" {
			found = filepath.Dir(file) + string(filepath.Separator)
		}
		if room -= len(found); room < 0 {
			return ""
		}
		return found
	})
}

// holds reports whether an element has no condition, or one that is known to be true.
func (p *Project) holds(file string, n *xmldoc.Node) bool {
	condition := n.Attr("Condition")
	if condition == "" {
		return true
	}
	return slices.ContainsFunc(syntax().or.Split(condition, -1), func(alternative string) bool {
		return !slices.ContainsFunc(syntax().and.Split(alternative, -1), func(term string) bool { return !p.isTrue(file, term) })
	})
}

func (p *Project) isTrue(file, term string) bool {
	if m := syntax().exists.FindStringSubmatch(term); m != nil {
		_, err := os.Stat(Resolve(filepath.Dir(file), p.expand(file, m[2])))
		return (err == nil) == (m[1] == "")
	}
	if m := syntax().comparison.FindStringSubmatch(term); m != nil {
		left, right := p.expand(file, strings.Trim(m[1], "'")), p.expand(file, strings.Trim(m[3], "'"))
		return !strings.Contains(left+right, "$(") && strings.EqualFold(left, right) == (m[2] == "=")
	}
	return strings.EqualFold(strings.Trim(p.expand(file, term), " '"), "true")
}

// applies reports whether an item is one of the project's. One that depends on the framework or
// the configuration is, since some build has it.
func (p *Project) applies(item Element) bool {
	return !slices.ContainsFunc([]*xmldoc.Node{item.Parent, item.Node}, func(n *xmldoc.Node) bool {
		return !varies(n) && !p.holds(item.File, n)
	})
}

func varies(n *xmldoc.Node) bool {
	condition := strings.ToLower(n.Attr("Condition"))
	return slices.ContainsFunc([]string{"targetframework", "configuration", "platform", "$(os)", "$(["}, func(word string) bool {
		return strings.Contains(condition, word)
	})
}
