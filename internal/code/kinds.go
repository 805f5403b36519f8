package code

import "slices"

// Kind is what a symbol is: "function", "method", "class", "struct", "interface", "field" and so on.
type Kind string

// extension is the kind of a block that adds members to a type, and declares no name itself.
const extension Kind = "impl"

// Enum lists the kinds that a tool can ask for.
func (Kind) Enum() []string {
	return []string{"function", "method", "class", "interface", "variable", "constant", "property", "field"}
}

// Callable reports whether a symbol of this kind is a function or a method.
func (k Kind) Callable() bool { return k == "function" || k == "method" }

// Value reports whether a symbol of this kind is a variable or the like.
func (k Kind) Value() bool {
	return k == "variable" || k == "constant" || k == "field" || k == "property"
}

// HasMembers reports whether a symbol of this kind is a type with a body.
func (k Kind) HasMembers() bool {
	return slices.Contains([]Kind{"class", "struct", "interface", "enum", extension}, k)
}

// akin lists what languages and their servers call a kind of symbol instead.
var akin = map[Kind][]Kind{
	"function": {"method"},
	"class":    {"struct", "enum", "type"},
	"variable": {"constant", "field"},
	"constant": {"variable", "field"},
	"property": {"field", "variable", "method"},
	"field":    {"property", "variable", "constant"},
}

// Akin reports whether some language or server gives a symbol of this kind the other one.
func (k Kind) Akin(other Kind) bool { return slices.Contains(akin[k], other) }

// ofKind keeps the declarations of a kind or, if there are none, of one that is akin to it.
func ofKind(found []declaration, kind Kind) []declaration {
	if kind == "" {
		return found
	}
	for _, kinds := range [][]Kind{{kind}, akin[kind]} {
		if kept := slices.DeleteFunc(slices.Clone(found), func(d declaration) bool { return !slices.Contains(kinds, d.Kind) }); len(kept) > 0 {
			return kept
		}
	}
	return nil
}
