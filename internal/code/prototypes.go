package code

import (
	"slices"
	"strings"
)

// withoutPrototypes puts each definition among all in the place of the prototypes that announce it.
func withoutPrototypes(found, all []declaration) []declaration {
	var kept []declaration
	for _, d := range found {
		if d.isPrototype() {
			defines := func(other declaration) bool {
				return other.Word() == d.Word() && !other.isPrototype() && other.Kind != extension && sameEntity(d, other)
			}
			if at := slices.IndexFunc(all, defines); at >= 0 {
				d = all[at]
			}
		}
		if !slices.ContainsFunc(kept, func(other declaration) bool { return other.Symbol == d.Symbol }) {
			kept = append(kept, d)
		}
	}
	return kept
}

func (d declaration) isPrototype() bool {
	if !d.lang.Prototypes || d.Kind.Value() && !strings.HasPrefix(d.source(), "extern") {
		return false
	}
	return !strings.HasSuffix(strings.TrimRight(d.source(), "; \t\r\n"), "}") && !strings.HasSuffix(d.source(), "default")
}

func (d declaration) source() string {
	return d.file.Text[d.file.Offset(d.Range.Start):d.file.Offset(d.Range.End)]
}

// sameEntity allows for a definition that leaves out a namespace, as after "using namespace".
func sameEntity(prototype, other declaration) bool {
	whole, own := prototype.qualified(), other.qualified()
	return (whole == own || hasTail(whole, own) && strings.Contains(other.Name, ".")) && prototype.Kind.Callable() == other.Kind.Callable() &&
		(!other.Kind.Callable() || slices.Equal(prototype.parameters(), other.parameters()))
}

func (d declaration) qualified() string { return strings.TrimPrefix(d.Scope+"."+d.Name, ".") }

// parameters gives the type of each parameter of a function, as nearly as its text tells, and then
// whether it is const.
func (d declaration) parameters() []string {
	_, rest, _ := strings.Cut(d.file.Text[d.file.Offset(d.NamePos):d.file.Offset(d.Range.End)], "(")
	rest = compiled(`/\*.*?\*/|//.*|\w+::`).ReplaceAllString(rest, "")
	var types []string
	depth, start := 0, 0
	for i, c := range rest {
		switch {
		case strings.ContainsRune("(<[{", c):
			depth++
		case depth > 0 && strings.ContainsRune(")>]}", c):
			depth--
		case depth == 0 && (c == ',' || c == ')'):
			declared, _, _ := strings.Cut(rest[start:i], "=")
			words := slices.DeleteFunc(compiled(`\w+|\S`).FindAllString(declared, -1), func(w string) bool { return w == "const" || w == "void" })
			if n := len(words); n > 1 && compiled(`^\w+$`).MatchString(words[n-1]) && !slices.Contains([]string{"int", "long", "char", "short", "double"}, words[n-1]) {
				words = words[:n-1] // its name
			}
			if types, start = append(types, strings.Join(words, " ")), i+1; c == ')' {
				return append(types, compiled(`^(const)?`).FindString(strings.TrimSpace(rest[start:])))
			}
		}
	}
	return types
}
