// Package xmldoc reads XML project files into a tree that knows its place in the text, so that an
// edit changes no byte but its own. It also decodes the reports of tools.
package xmldoc

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/vise-ide/vise/internal/text"
)

// Doc is one version of a file's decoded text. An edit gives another.
type Doc struct {
	Text string
	Root *Node
}

// Node is an element. Names have no namespace, and are compared without regard to case, as MSBuild
// compares those of properties, items and metadata. A nil Node has no children and no attributes.
type Node struct {
	Name     string
	Attrs    []xml.Attr
	Children []*Node
	Parent   *Node

	content []byte
	// Offsets: <start ...>opened ... closing</...>end. In <a/>, the last three are the same.
	start, opened, closing, end int
}

// Parse reads a document.
func Parse(content string) (*Doc, error) {
	d := xml.NewDecoder(strings.NewReader(masked(content)))
	d.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	top := new(Node)
	for open, depth := top, Depth(0); ; {
		at := int(d.InputOffset())
		token, err := d.Token()
		if errors.Is(err, io.EOF) && len(top.Children) > 0 {
			top.Children[0].Parent = nil
			return &Doc{content, top.Children[0]}, nil
		} else if errors.Is(err, io.EOF) {
			return nil, errors.New("it holds no XML element")
		} else if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d is not valid XML: %s", syntax.Line, syntax.Msg)
		} else if err != nil {
			return nil, err
		} else if err := depth.Follow(token); err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			child := &Node{Name: token.Name.Local, Attrs: token.Attr, Parent: open, start: at, opened: int(d.InputOffset())}
			open.Children, open = append(open.Children, child), child
		case xml.EndElement:
			open.closing, open.end = at, int(d.InputOffset())
			open = open.Parent
		case xml.CharData:
			open.content = append(open.content, token...)
		}
	}
}

// masked puts "?" for each byte of a legacy code page, which the decoder would refuse. Converting
// them would move the offsets.
func masked(content string) string {
	if utf8.ValidString(content) {
		return content
	}
	out := []byte(content)
	for at, r := range content {
		if r == utf8.RuneError && !strings.HasPrefix(content[at:], "\uFFFD") {
			out[at] = '?'
		}
	}
	return string(out)
}

// Is reports whether the element has a name.
func (n *Node) Is(name string) bool { return n != nil && strings.EqualFold(n.Name, name) }

// Attr gives the value of an attribute, or "".
func (n *Node) Attr(name string) string {
	if n != nil {
		for _, attr := range n.Attrs {
			if strings.EqualFold(attr.Name.Local, name) {
				return strings.TrimSpace(attr.Value)
			}
		}
	}
	return ""
}

// All gives the elements at the end of a path of names below n. The name "*" stands for any.
func (n *Node) All(path ...string) []*Node {
	if n == nil {
		return nil
	}
	if len(path) == 0 {
		return []*Node{n}
	}
	var found []*Node
	for _, child := range n.Children {
		if path[0] == "*" || child.Is(path[0]) {
			found = append(found, child.All(path[1:]...)...)
		}
	}
	return found
}

// First gives the first of All, or nil.
func (n *Node) First(path ...string) *Node {
	if all := n.All(path...); all != nil {
		return all[0]
	}
	return nil
}

// Value gives the text in First, trimmed; with no path, that in n itself.
func (n *Node) Value(path ...string) string {
	if n = n.First(path...); n == nil {
		return ""
	}
	return strings.TrimSpace(string(n.content))
}

// Descendants gives the elements of a name at any depth, in the document's order.
func (n *Node) Descendants(name string) []*Node {
	var found []*Node
	for _, child := range n.Children {
		if child.Is(name) {
			found = append(found, child)
		}
		found = append(found, child.Descendants(name)...)
	}
	return found
}

// Pos is where an element starts.
func (d *Doc) Pos(n *Node) text.Pos { return text.NewDoc(d.Text).Pos(n.start) }
