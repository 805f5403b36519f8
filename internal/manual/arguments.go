// Package manual words the tool declarations and the language table for people: for `vise tools`,
// and for the pages of the manual that are generated.
package manual

import (
	"strings"

	"github.com/vise-ide/vise/internal/dispatch"
)

// Argument is one row of a tool's reference.
type Argument struct{ Name, Type, Meaning string }

// Arguments lists a tool's arguments, each object followed by its fields.
func Arguments(tool *dispatch.Tool) []Argument { return rows("", tool.Args()) }

func rows(prefix string, args []dispatch.Arg) []Argument {
	var all []Argument
	for _, a := range args {
		row, inner := Argument{Name: prefix + a.Name, Type: a.Type, Meaning: meaning(a)}, "."
		if a.List {
			row.Type, inner = "list of "+a.Type+"s", "[]."
		}
		all = append(append(all, row), rows(row.Name+inner, a.Fields)...)
	}
	return all
}

func meaning(a dispatch.Arg) string {
	var sentences []string
	if a.Required {
		sentences = append(sentences, "Required.")
	}
	if a.Doc != "" {
		sentences = append(sentences, strings.TrimSuffix(a.Doc, ".")+".")
	}
	if a.Enum != nil {
		sentences = append(sentences, "One of: "+strings.Join(a.Enum, ", ")+".")
	}
	if a.Default != "" {
		sentences = append(sentences, "Default: "+a.Default+".")
	}
	return strings.Join(sentences, " ")
}
