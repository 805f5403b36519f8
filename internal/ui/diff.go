package ui

import (
	"slices"

	"github.com/vise-ide/vise/internal/limits"
)

// Change is a difference from what the client was last told. Its JSON field names are a promise.
type Change struct {
	Kind string `json:"kind"` // added, removed, changed or reordered
	*Node
}

// changes compares the children of an element, before and now.
func (p *presenter) changes(before, now *Node) (all []Change) {
	// A text has no identity of its own: it is the same if it reads the same.
	keyOf := func(n *Node) string {
		if n.Role == Text || n.Role == More {
			return n.Role + " " + n.Name
		}
		return n.identity
	}
	places := map[string][]int{}
	for i, n := range before.shown {
		places[keyOf(n)] = append(places[keyOf(n)], i)
	}
	var added, altered []*Node
	var inner []Change
	removed, last, reordered := slices.Clone(before.shown), -1, false
	for _, n := range now.shown {
		at := places[keyOf(n)]
		if len(at) == 0 {
			added = append(added, n)
			continue
		}
		old := before.shown[at[0]]
		places[keyOf(n)], removed[at[0]] = at[1:], nil
		if n.Role != Text {
			reordered, last = reordered || at[0] < last, at[0]
		}
		if differs(old, n) {
			altered = append(altered, n)
		}
		inner = append(inner, p.changes(old, n)...)
	}
	if reordered {
		shown := p.alone(now, nil, limits.ShownText)
		shown.Children = p.children(now, now.shown, 1)
		return []Change{{"reordered", shown}}
	}
	removed = slices.DeleteFunc(removed, func(n *Node) bool { return n == nil })
	const briefly = 60
	all = p.few("removed", removed, briefly)
	for _, n := range p.children(now, added, 1) {
		if now.parent != nil && n.Role != More && now.isItem() {
			n.In = p.refOf(now) + " " + now.label()
		}
		all = append(all, Change{"added", n})
	}
	return slices.Concat(all, p.few("changed", altered, limits.ShownText), inner)
}

// few tells of some elements without their children, and counts them if they are many.
func (p *presenter) few(kind string, list []*Node, textSize int) (all []Change) {
	for i, n := range list {
		if i == ofRun && len(list) > ofRun+1 || p.room <= 0 {
			return append(all, Change{kind, &Node{Role: More, Count: len(list) - i}})
		}
		shown := p.alone(n, nil, textSize)
		if kind == "removed" {
			if shown.Value, shown.States = "", nil; shown.Name == "" && n.isItem() {
				shown.Name = n.lead()
			}
		}
		all = append(all, Change{kind, shown})
	}
	return all
}

// differs leaves out where an element lies and whether it has the focus, which almost any step changes.
func differs(old, now *Node) bool {
	lasting := func(n *Node) []string {
		return slices.DeleteFunc(slices.Clone(n.States), func(state string) bool { return isPlacement(state) || state == Focused })
	}
	return old.Role != now.Role || old.Name != now.Name || old.Value != now.Value || old.Count != now.Count || !slices.Equal(lasting(old), lasting(now))
}

// focus gives the innermost element that has the focus, or nil.
func (t *tree) focus() (found *Node) {
	for n := range t.All {
		if n.Is(Focused) {
			found = n
		}
	}
	return found
}
