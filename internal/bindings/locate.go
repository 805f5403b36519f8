package bindings

import (
	"regexp"
	"strings"
)

// Files are the patterns of the names of XAML files.
var Files = []string{"*.xaml", "*.axaml"}

// In gives the offsets, in a XAML document, of the attributes that could have made this binding:
// those that bind the same property to the same path. The error itself names no file.
func (g Group) In(xaml string) []int {
	if g.Path == "" || !strings.Contains(xaml, g.Path) {
		return nil
	}
	element, property, found := strings.Cut(g.Target, ".")
	if !found {
		element, property = "", g.Target
	}
	attribute := regexp.MustCompile(`\b` + regexp.QuoteMeta(property) +
		`\s*=\s*["']\s*\{\s*(?:Compiled|Reflection)?Binding\s+(?:[^"<>]*?\bPath\s*=\s*)?` + regexp.QuoteMeta(g.Path) + `\s*[,}]`)
	var all, exact []int
	for _, match := range attribute.FindAllStringIndex(xaml, -1) {
		all = append(all, match[0])
		tag, _, _ := strings.Cut(xaml[max(strings.LastIndexByte(xaml[:match[0]], '<'), 0):], ">")
		name := strings.Fields(tag)[0]
		if name[strings.LastIndexAny(name, "<:")+1:] == element && (g.Element == "" || strings.Contains(tag, `Name="`+g.Element+`"`)) {
			exact = append(exact, match[0])
		}
	}
	if exact != nil {
		return exact
	}
	return all
}
