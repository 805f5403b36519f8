package ui

import (
	"slices"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// A run of like elements is folded from longRun on, and any list of children from longList on.
const (
	longRun, ofRun   = 25, 10
	longList, ofList = 120, 80
	ofPage           = 200 // the children that are shown when they are asked for by number
)

// presenter copies elements for an answer, and gives them their refs. The service's mutex is held while it is used.
type presenter struct {
	*view
	layout bool
	depth  int // of children; below it they are counted
	room   int // elements that can still be shown, so that refs stay short
}

func (v *view) presenter() *presenter {
	const most = 2000
	return &presenter{view: v, depth: 100, room: most}
}

// alone copies an element without its children. It leaves out where it lies if its parent says the same.
func (p *presenter) alone(n, parent *Node, textSize int) *Node {
	p.room--
	shown := &Node{Ref: p.refOf(n), Role: n.Role, Name: text.Clip(n.Name, textSize), Value: text.Clip(n.Value, textSize), ID: n.ID, Count: n.Count}
	for _, state := range n.States {
		if parent == nil || !parent.Is(state) || !isPlacement(state) && state != Disabled {
			shown.States = append(shown.States, state)
		}
	}
	if p.layout {
		shown.Box, shown.Color, shown.Background = n.Box, n.Color, n.Background
	}
	return shown
}

func (p *presenter) whole(n, parent *Node, depth int) *Node {
	if n.Role == More { // what the driver has not read
		return &Node{Role: More, Name: n.Name, Count: n.Count}
	}
	shown := p.alone(n, parent, limits.ShownText)
	if shown.Children = p.children(n, n.shown, depth+1); parent != nil {
		shown.From = n.number
	}
	return shown
}

// children copies some children of an element, with those that are folded counted.
func (p *presenter) children(parent *Node, list []*Node, depth int) (shown []*Node) {
	keep := kept(list)
	for i := 0; i < len(list); {
		next := i
		for next < len(list) && (!keep[next] || depth > p.depth || p.room <= 0) {
			next++
		}
		if next == i {
			shown, next = append(shown, p.whole(list[i], parent, depth)), i+1
		} else {
			shown = append(shown, p.more(parent, list[i:next]))
		}
		i = next
	}
	return shown
}

func (p *presenter) more(parent *Node, folded []*Node) *Node {
	more := &Node{Role: More, Name: folded[0].Role, Count: len(folded), In: p.refOf(parent), From: folded[0].number}
	if slices.ContainsFunc(folded, func(n *Node) bool { return n.Role != more.Name }) {
		more.Name = ""
	}
	return more
}

// page copies the children of an element from a number on, with none folded.
func (p *presenter) page(parent *Node, from int) (shown []*Node) {
	rest := parent.shown[min(from-1, len(parent.shown)):]
	for i, n := range rest {
		if i == ofPage || p.room <= 0 {
			return append(shown, p.more(parent, rest[i:]))
		}
		shown = append(shown, p.whole(n, parent, 1))
	}
	return shown
}

// kept decides which of some siblings are shown. Of many, those are the first, the last, a stretch from where the
// screen begins, and any that is selected or has the focus.
func kept(list []*Node) []bool {
	keep := slices.Repeat([]bool{true}, len(list))
	thin := func(places []int, stretch, tail int) {
		start := max(slices.IndexFunc(places[1:], func(at int) bool { return !list[at].Is(Offscreen) }), 0)
		for i, at := range places {
			if i > 0 && (i < start || i >= start+stretch) && i < len(places)-tail {
				keep[at] = list[at].first(func(n *Node) bool { return n.Is(Focused) }) != nil
			}
		}
		// With all selected, that says nothing.
		if selected := slices.DeleteFunc(slices.Clone(places), func(at int) bool { return !list[at].Is(Selected) }); len(selected) <= stretch {
			for _, at := range selected {
				keep[at] = true
			}
		}
	}
	var run, left []int
	for i, n := range list {
		if run = append(run, i); i+1 == len(list) || list[i+1].Role != n.Role {
			if len(run) >= longRun && (n.isItem() || len(run) >= longList) {
				thin(run, ofRun, 1)
			}
			run = nil
		}
	}
	for i := range list {
		if keep[i] {
			left = append(left, i)
		}
	}
	if len(left) >= longList {
		thin(left, ofList, ofRun)
	}
	return keep
}
