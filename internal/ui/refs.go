package ui

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/vise-ide/vise/internal/limits"
)

// tree is a view at one moment. It is never changed.
type tree struct {
	*Node
	byIdentity map[string]*Node
}

// item is what an element of a list has shown. A framework may keep the elements of a list, and move the data through them.
type item struct {
	lead, whole string // its first words, and all of them
	turn        int    // counts the items that it has stood for
}

// index prepares what a driver has read, and forgets the refs of what is gone. The service's mutex is held.
func (v *view) index(root *Node) *tree {
	root.prune()
	t, items := &tree{root, map[string]*Node{}}, map[string]item{}
	var visit func(n *Node, turns string)
	visit = func(n *Node, turns string) {
		n.identity = n.Key + turns
		t.byIdentity[n.identity] = n
		v.recount(n.Children, items)
		for _, child := range n.Children {
			if turn := items[child.Key].turn; turn > 0 {
				visit(child, turns+"/"+strconv.Itoa(turn))
			} else {
				visit(child, turns)
			}
		}
	}
	visit(root, "")
	maps.Copy(v.items, items) // a list that is hidden for a while may come back with other data
	if v.latest = t; len(v.items) > 2*len(items)+limits.Elements {
		v.items = items
		v.forget(t)
	} else if len(v.refs) > 2*len(t.byIdentity)+1000 { // what is only hidden keeps its ref until then
		v.forget(t)
	}
	return t
}

// forget drops the refs of all that is not in a tree.
func (v *view) forget(t *tree) {
	maps.DeleteFunc(v.refs, func(identity string, r *ref) bool {
		if t.byIdentity[identity] == nil {
			delete(v.service.refs, r.name)
		}
		return t.byIdentity[identity] == nil
	})
}

// recount notes what some siblings show. One whose text alone has changed is the same item, edited. It is another
// if it has taken a sibling's text, or if the first words of several have changed at once.
func (v *view) recount(siblings []*Node, items map[string]item) {
	var changed, reworded []string
	for _, n := range siblings {
		if !n.isItem() {
			continue
		}
		old, known := v.items[n.Key]
		now := item{n.lead(), n.words(), old.turn}
		if items[n.Key] = now; known && old.lead != now.lead {
			changed = append(changed, n.Key)
		} else if known && old.whole != now.whole {
			reworded = append(reworded, n.Key)
		}
	}
	if len(changed)+len(reworded) == 0 {
		return
	}
	leads, wholes := map[string]bool{}, map[string]bool{}
	for _, old := range v.items {
		leads[old.lead], wholes[old.whole] = true, true
	}
	for i, key := range slices.Concat(changed, reworded) {
		if now := items[key]; wholes[now.whole] || i < len(changed) && (len(changed) > 1 || leads[now.lead]) {
			now.turn++
			items[key] = now
		}
	}
}

// ref is the short name of an element. No two in a workspace share one, so it also says which view is meant.
type ref struct {
	name, identity, label string
	view                  *view
}

// refOf names an element. The service's mutex is held.
func (v *view) refOf(n *Node) string {
	if n.Role == Text || n.parent == nil {
		return ""
	}
	r, s := v.refs[n.identity], v.service
	if r == nil {
		s.named++
		r = &ref{name: "e" + strconv.Itoa(s.named), identity: n.identity, view: v}
		v.refs[n.identity], s.refs[r.name] = r, r
	}
	r.label = n.label()
	return r.name
}

// goneError says that an element is no longer shown.
type goneError string

func (g goneError) Error() string { return string(g) }

func (v *view) byRef(t *tree, name string) (*Node, error) {
	s := v.service
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.refs[name]
	number, _ := strconv.Atoi(name[1:])
	switch {
	case r == nil && (number > s.named || number == 0):
		return nil, fmt.Errorf("no answer has had the ref %s since the workspace server started. ui_snapshot gives refs", name)
	case r == nil:
		return nil, goneError(name + " is gone. ui_snapshot gives the present refs")
	case r.view != v:
		return nil, fmt.Errorf("%s is in %s, and this call is about %s", name, r.view.id, v.id)
	case t.byIdentity[r.identity] == nil:
		return nil, goneError(fmt.Sprintf("%s (%s) is gone. ui_snapshot gives the present refs", name, r.label))
	}
	return t.byIdentity[r.identity], nil
}
