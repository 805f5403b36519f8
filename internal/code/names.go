package code

import (
	"strings"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/lsp"
	"github.com/vise-ide/vise/internal/text"
)

// An outliner turns the symbols that a server lists for one file into those that Vise names.
type outliner struct {
	doc    *text.Doc
	syntax backend.Syntax
}

var (
	// decoration is what servers add to a name: "(*List[T]).Push", "Box<T>::put", "(get) size", "add(int)".
	decoration = text.NewPattern(`^\((get|set)\) |^\(\*?|\[.*\]|<.*>|\([^.]*\)$|\(.*\)( *:.*)?$|\)`)
	dottedName = text.NewPattern(`^([\pL_$][\pL\pN\pM_$]*\.)*(r#|[#~@])?[\pL_$][\pL\pN\pM_$]*$`)
	operator   = text.NewPattern(`^(.*::)?(operator\b.*)$`)
)

// plainName gives a listed name as a dotted one, or "" for what has none, such as a callback.
func plainName(listed string) string {
	if m := operator().FindStringSubmatch(listed); m != nil {
		return strings.ReplaceAll(m[1], "::", ".") + strings.ReplaceAll(m[2], ".", " ")
	}
	if name := strings.ReplaceAll(decoration().ReplaceAllString(listed, ""), "::", "."); dottedName().MatchString(name) {
		return name
	}
	return ""
}

// symbols leaves namespaces and nameless blocks out, and keeps what they declare.
func (o outliner) symbols(listed []lsp.Symbol, parent *Symbol, scope string, local bool) []*Symbol {
	var symbols []*Symbol
	for _, item := range listed {
		sym := &Symbol{Name: plainName(item.Name), Scope: scope, Kind: Kind(item.Kind), Range: item.Range, NamePos: item.NamePos}
		if o.syntax.Extension != "" {
			if m := compiled(o.syntax.Extension).FindStringSubmatch(item.Name); m != nil {
				sym.Name, sym.Kind = m[1], extension
			}
		}
		switch {
		case sym.Kind == "namespace" || sym.Kind == "package":
			symbols = append(symbols, o.symbols(item.Children, parent, strings.Trim(scope+"."+sym.Name, "."), local)...)
			continue
		case sym.Name == "":
			symbols = append(symbols, o.symbols(item.Children, parent, scope, local || sym.Kind.Callable())...)
			continue
		}
		o.refine(sym, parent)
		if local && sym.Kind.Value() || matchesLine(o.doc, sym.Range.Start.Line, o.syntax.Import) {
			continue
		}
		if parent != nil {
			sym.Name = parent.Name + "." + sym.Name
		}
		sym.Children = o.symbols(item.Children, sym, scope, sym.Kind.Callable())
		symbols = append(symbols, sym)
	}
	sortSymbols(symbols)
	return symbols
}

// refine puts NamePos on the last part of the name, and tells functions from methods and variables.
func (o outliner) refine(sym, parent *Symbol) {
	word, end := sym.Word(), o.doc.Offset(sym.Range.End)
	for at := o.doc.Offset(sym.NamePos); at < end; at += len(word) {
		n := text.IndexWord(o.doc.Text[at:end], word)
		if n < 0 {
			break
		}
		if at += n; !qualifies().MatchString(o.doc.Text[at+len(word) : min(end, at+len(word)+100)]) {
			sym.NamePos = o.doc.Pos(at)
			break
		}
	}
	if sym.Kind.Value() && o.syntax.Lambda != "" {
		at := o.doc.Offset(sym.NamePos)
		if compiled(o.syntax.Lambda).MatchString(text.Clip(o.doc.Text[at:max(at, o.doc.LineEnd(sym.NamePos.Line))], 500)) {
			sym.Kind = "function"
		}
	}
	if sym.Kind == "function" && parent != nil && parent.Kind.HasMembers() {
		sym.Kind = "method"
	}
}

// qualifies matches what follows the first "Cart" in "Cart::Cart()".
var qualifies = text.NewPattern(`^(<[^()]*>)?::`)
