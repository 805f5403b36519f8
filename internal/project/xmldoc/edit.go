package xmldoc

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/vise-ide/vise/internal/text"
)

// Escape makes a value fit for an attribute or for an element's text.
func Escape(value string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&apos;").Replace(value)
}

// Append gives the text with markup as the last child of parent. In the markup of this and the other
// edits, "\n" stands for the file's line ending and "\t" for its step of indentation.
func (d *Doc) Append(parent *Node, markup string) string {
	if len(parent.Children) > 0 {
		return d.After(parent.Children[len(parent.Children)-1], markup)
	}
	own := d.indent(parent)
	inside := d.lay(parent, "\n\t"+strings.ReplaceAll(markup, "\n", "\n\t")+"\n", own)
	if parent.opened == parent.end {
		tag := strings.TrimRight(strings.TrimSuffix(d.Text[parent.start:parent.end], "/>"), " \t")
		return d.splice(parent.start, parent.end, tag+">"+inside+"</"+parent.Name+">")
	}
	kept := strings.TrimRight(d.Text[parent.opened:parent.closing], " \t\r\n") // comments
	return d.splice(parent.opened+len(kept), parent.closing, inside)
}

// After gives the text with markup on a line of its own after an element, and after the comment
// that ends that element's line.
func (d *Doc) After(n *Node, markup string) string {
	at := n.end
	rest := d.restOfLine(at)
	if trimmed := strings.TrimSpace(rest); trimmed == "" || strings.HasPrefix(trimmed, "<!--") && strings.Index(trimmed, "-->") == len(trimmed)-3 {
		at += len(rest)
	}
	return d.splice(at, at, d.lay(n, "\n"+markup, d.indent(n)))
}

// Spaced reports whether a blank line stands between an element's first child and the text before it.
func (d *Doc) Spaced(n *Node) bool {
	if len(n.Children) == 0 {
		return false
	}
	before := d.Text[n.opened:n.Children[0].start]
	return strings.Count(before[len(strings.TrimRight(before, " \t\r\n")):], "\n") > 1
}

// Remove gives the text without an element, and without its line if that held nothing else.
func (d *Doc) Remove(n *Node) string {
	before := strings.TrimRight(d.Text[:n.start], " \t")
	if above, alone := strings.CutSuffix(before, "\n"); alone {
		above = strings.TrimSuffix(above, "\r")
		if rest := d.restOfLine(n.end); strings.TrimSpace(rest) == "" {
			after := d.Text[n.end+len(rest):]
			if blank(after) && strings.HasSuffix(above, "\n") { // of the blank lines around it, one stays
				above = strings.TrimSuffix(strings.TrimSuffix(above, "\n"), "\r")
			}
			return above + after
		}
		if strings.HasPrefix(d.Text[n.end:], "</") { // its parent ends on this line
			return above + d.Text[n.end:]
		}
	}
	return d.splice(n.start, n.end, "")
}

func blank(afterLine string) bool {
	return strings.HasPrefix(afterLine, "\n\n") || strings.HasPrefix(afterLine, "\r\n\r\n")
}

// Prune is Remove, but takes the element's parent too if nothing else, not even a comment, is in it.
func (d *Doc) Prune(n *Node) string {
	if p := n.Parent; p.Parent != nil && strings.TrimSpace(d.Text[p.opened:n.start]+d.Text[n.end:p.closing]) == "" {
		n = p
	}
	return d.Remove(n)
}

// SetAttr gives the text with another value for an attribute, which is added if need be.
func (d *Doc) SetAttr(n *Node, name, value string) string {
	tag := d.Text[n.start:n.opened]
	for _, m := range regexp.MustCompile(`([^\s=]+)\s*=\s*("[^"]*"|'[^']*')`).FindAllStringSubmatchIndex(tag, -1) {
		if strings.EqualFold(tag[m[2]:m[3]], name) {
			return d.splice(n.start+m[4]+1, n.start+m[5]-1, Escape(value))
		}
	}
	at := n.start + len(strings.TrimRight(tag, "/> \t\r\n"))
	return d.splice(at, at, " "+name+`="`+Escape(value)+`"`)
}

// SetValue gives the text with other content in an element.
func (d *Doc) SetValue(n *Node, value string) string {
	if n.opened == n.end {
		return d.splice(n.end-len("/>"), n.end, ">"+Escape(value)+"</"+n.Name+">")
	}
	return d.splice(n.opened, n.closing, Escape(value))
}

func (d *Doc) splice(start, end int, with string) string { return d.Text[:start] + with + d.Text[end:] }

func (d *Doc) restOfLine(at int) string {
	if n := strings.IndexAny(d.Text[at:], "\r\n"); n >= 0 {
		return d.Text[at : at+n]
	}
	return d.Text[at:]
}

// indent is the white space at the start of the line on which an element starts.
func (d *Doc) indent(n *Node) string {
	return text.Indent(d.Text[strings.LastIndexAny(d.Text[:n.start], "\r\n")+1 : n.start])
}

func (d *Doc) lay(near *Node, markup, indent string) string {
	step := "  "
	if first := d.Root.First("*"); first != nil {
		step = cmp.Or(d.indent(first), step)
	}
	lines := text.NewDoc(d.Text)
	ending := lines.Ending(lines.LineAt(near.start))
	return strings.NewReplacer("\n\n", ending+ending+indent, "\n", ending+indent, "\t", step).Replace(markup)
}
