package ui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/text"
)

// matches gives all within a scope that an element names. The tree has been read with the selectors css.
func (v *view) matches(t *tree, scope *Node, e Element, css []string, searching bool) ([]*Node, error) {
	found := []*Node{scope}
	if e.point != nil {
		found = nil
		for n := range scope.All { // the last is the innermost, and the uppermost of two windows
			if n != scope && e.point.In(n.Box.Rect()) && !n.Is(Covered) && !n.Is(Offscreen) {
				found = []*Node{n}
			}
		}
	}
	for i, p := range e.parts {
		if p.ref == "" {
			found = p.among(found, css, searching && i == len(e.parts)-1)
		} else if n, err := v.byRef(t, p.ref); err != nil {
			return nil, err
		} else {
			found = []*Node{n}
		}
	}
	return found, nil
}

// resolve gives the one element that is named. If there is none, that is an Unready, since it may yet come.
func (v *view) resolve(t *tree, e Element, css []string) (*Node, error) {
	found, err := v.matches(t, t.Node, e, css, false)
	if err != nil {
		return nil, err
	}
	if e.first {
		found = found[:min(len(found), 1)]
	}
	// A name means a control before a text, and a control before what holds it and so has its text too.
	if len(found) > 1 && len(e.parts[len(e.parts)-1].readings) > 0 {
		holders := map[*Node]bool{}
		for _, n := range found {
			for up := n.parent; up != nil && n.Role != Text; up = up.parent {
				holders[up] = true
			}
		}
		if controls := slices.DeleteFunc(slices.Clone(found), func(n *Node) bool { return n.Role == Text || holders[n] }); len(controls) > 0 {
			found = controls
		}
	}
	switch len(found) {
	case 0:
		return nil, Unready("is not there" + v.nearest(t, e))
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("%.100s matches %d elements. Repeat with a ref, or with ANCESTOR >> before it:\n%s", e.Raw, len(found), v.candidates(found, "\n"))
}

func (v *view) candidates(found []*Node, separator string) string {
	const most = 10
	v.service.mu.Lock()
	defer v.service.mu.Unlock()
	var lines []string
	for _, n := range found[:min(len(found), most)] {
		line := strings.TrimSpace(v.refOf(n) + " " + n.label())
		if holder := v.holderOf(n); holder != "" && separator == "\n" {
			line += " in " + holder
		}
		lines = append(lines, line)
	}
	if len(found) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(found)-most))
	}
	return strings.Join(lines, separator)
}

// nearest words what may have been meant: the elements with a like name, or else with that role.
func (v *view) nearest(t *tree, e Element) string {
	if len(e.parts) == 0 || e.parts[len(e.parts)-1].readings == nil {
		return ""
	}
	const mostNames = 2000
	r := e.parts[len(e.parts)-1].readings[0]
	textOf := func(n *Node) string {
		if r.id {
			return n.ID
		}
		return n.Name
	}
	var names []string
	for n := range t.All {
		if name := textOf(n); name != "" && len(name) < 100 && len(names) < mostNames && n.parent != nil {
			names = append(names, name)
		}
	}
	words := strings.ToLower(r.words)
	if words == "" {
		words = r.role
	}
	near := text.Nearest(words, names)
	for _, fits := range []func(*Node) bool{
		func(n *Node) bool {
			return words != "" && strings.Contains(strings.ToLower(textOf(n)), words) || near != "" && textOf(n) == near
		},
		func(n *Node) bool { return n.Role == r.role },
	} {
		var found []*Node
		for n := range t.All {
			if n.parent != nil && !n.echo && (r.id || n.Role != Generic) && fits(n) {
				found = append(found, n)
			}
		}
		if found != nil {
			return ". Nearest: " + v.candidates(found, ", ")
		}
	}
	return ""
}

// holderOf words the nearest ancestor that tells where an element is. The service's mutex is held.
func (v *view) holderOf(n *Node) string {
	for up := n.parent; up != nil && up.parent != nil; up = up.parent {
		if !up.isWrapper() && (up.Role != "window" || len(up.parent.shown) > 1) {
			if up.Name == "" && !up.isItem() {
				return v.refOf(up) + " " + up.Role
			}
			return v.refOf(up) + " " + up.label()
		}
	}
	return ""
}
