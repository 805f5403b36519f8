package ui

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"
	"unicode"

	"github.com/vise-ide/vise/internal/text"
)

// Node is an element, with ARIA's name for its role. Its JSON field names are a promise.
type Node struct {
	Ref    string   `json:"ref,omitempty"`
	Role   string   `json:"role"`
	Name   string   `json:"name,omitempty"`
	Value  string   `json:"value,omitempty"`
	ID     string   `json:"id,omitempty"`
	States []string `json:"states,omitempty"`
	// These are only in a layout.
	Box        *Box   `json:"box,omitempty"`
	Color      string `json:"color,omitempty"`
	Background string `json:"background,omitempty"`

	In       string  `json:"in,omitempty"` // of one that is shown apart from its tree: what holds it
	Children []*Node `json:"children,omitempty"`
	// From is its number among its parent's children. A node whose role is More stands for Count children of the
	// element In, from that number on. Its Name is their role, if they share one.
	From  int `json:"from,omitempty"`
	Count int `json:"count,omitempty"`

	Key     string `json:"-"` // the driver's, which never stands for another element
	Matches int    `json:"-"`

	parent   *Node
	shown    []*Node // the children that are worth telling
	number   int     // among those of its parent
	identity string  // the key, and which item of a list it now shows
	echo     bool    // a text that only repeats the name of a neighbour
}

// The roles that are not ARIA's, or that have rules of their own.
const (
	Text    = "text"
	Generic = "generic" // which is shown only when it is asked for
	More    = "more"
)

// The states that have rules of their own.
const (
	Focused   = "focused"
	Disabled  = "disabled"
	Checked   = "checked"
	Selected  = "selected"
	Offscreen = "offscreen"
	Clipped   = "clipped"
	Covered   = "covered"
)

// Box is a rectangle in pixels.
type Box struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

// BoxOf converts a rectangle.
func BoxOf(r image.Rectangle) *Box { return &Box{r.Min.X, r.Min.Y, r.Dx(), r.Dy()} }

// Rect converts a box, which may be nil.
func (b *Box) Rect() image.Rectangle {
	if b == nil {
		return image.Rectangle{}
	}
	return image.Rect(b.X, b.Y, b.X+b.Width, b.Y+b.Height)
}

// Middle is the centre of a rectangle.
func Middle(r image.Rectangle) image.Point { return r.Min.Add(r.Max).Div(2) }

// Is reports whether the element has a state.
func (n *Node) Is(state string) bool { return slices.Contains(n.States, state) }

// All yields the element and its descendants, in order.
func (n *Node) All(yield func(*Node) bool) { n.walk(yield) }

func (n *Node) walk(yield func(*Node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.Children, func(child *Node) bool { return !child.walk(yield) })
}

func (n *Node) first(wanted func(*Node) bool) *Node {
	for each := range n.All {
		if wanted(each) {
			return each
		}
	}
	return nil
}

// label names an element in a sentence.
func (n *Node) label() string {
	if name := cmp.Or(n.Name, n.lead()); name != "" {
		return fmt.Sprintf("%s %q", n.Role, text.Clip(name, 60))
	} else if n.ID != "" {
		return n.Role + " #" + n.ID
	}
	return n.Role
}

func (n *Node) isItem() bool {
	return slices.Contains([]string{"row", "listitem", "option", "treeitem", "article"}, n.Role)
}

// lead is the text by which a person tells an item from the others: its first cell or text that has a letter.
func (n *Node) lead() string {
	for _, wanted := range []func(*Node) bool{func(each *Node) bool { return each == n || each.Role == Text }, func(*Node) bool { return true }} {
		for each := range n.All {
			for cell := range strings.SplitSeq(each.Name, " | ") {
				if wanted(each) && strings.ContainsFunc(cell, unicode.IsLetter) {
					return cell
				}
			}
		}
	}
	return n.Name
}

// words is all of an item's text.
func (n *Node) words() string {
	if len(n.Children) == 0 {
		return n.Name
	}
	var all strings.Builder
	for each := range n.All {
		all.WriteString(each.Name + "\n")
	}
	return all.String()
}

// prune links a driver's tree, and decides what of it is worth telling.
func (n *Node) prune() {
	for _, child := range n.Children {
		child.parent = n
		if child.prune(); child.isWrapper() {
			n.shown = append(n.shown, child.shown...)
		} else {
			n.shown = append(n.shown, child)
		}
	}
	bare := func(name string) string { return strings.TrimRight(name, ":* ") }
	for i, child := range n.shown {
		if child.Role == Text && !child.echo {
			child.echo = n.parent != nil && n.Role != Generic && bare(n.Name) == bare(child.Name) ||
				slices.ContainsFunc(n.shown[max(i-1, 0):min(i+2, len(n.shown))], func(other *Node) bool {
					return other.Role != Text && other.Role != "heading" && !other.isItem() && bare(other.Name) == bare(child.Name)
				})
		}
	}
	n.shown = slices.DeleteFunc(n.shown, func(child *Node) bool { return child.echo })
	for i, child := range n.shown {
		child.number = i + 1
	}
}

// isWrapper reports whether an element says nothing that its children do not.
func (n *Node) isWrapper() bool {
	switch {
	case n.Role == Generic:
		return true
	case n.Name+n.Value != "" || slices.ContainsFunc(n.States, func(state string) bool { return !isPlacement(state) }):
		return false
	case n.Role == "listitem":
		return len(n.shown) < 2
	}
	return n.Role == "group" || n.Role == "img" || len(n.shown) == 0 && slices.Contains(landmarks, n.Role)
}

var landmarks = []string{"list", "table", "row", "form", "navigation", "main", "banner", "contentinfo", "complementary", "status", "alert", "article", "toolbar"}

func isPlacement(state string) bool {
	return state == Offscreen || state == Clipped || state == Covered
}
