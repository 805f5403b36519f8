package atspi

import (
	"cmp"
	"context"
	"image"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui"
)

// widget is an object as AT-SPI describes it. It is not changed once its tree has been read.
type widget struct {
	object
	role            uint32
	name, value, id string
	states          states
	faces           []string // its interfaces
	extent          image.Rectangle
	columns         int // of a table
	children        []*widget
	unread          int // children

	parent *widget
	window uint32          // the X window that shows it
	box    image.Rectangle // on the screen
	seen   image.Rectangle // what its window and its scroll panes leave of that
}

func (w *widget) key() string             { return string(w.Path) }
func (w *widget) offers(face string) bool { return slices.Contains(w.faces, prefix+face) }

// standIn matches what GTK 4 gives as the name of a widget that has none.
var standIn = text.NewPattern(`^((Gtk|Adw)[A-Z]\w+|Tab|Tab list)$`)

// walk is one reading of an app.
type walk struct {
	*app
	room    atomic.Int64
	workers chan struct{}
	seen    sync.Map // a toolkit may list an object twice, or within itself
}

// read gives nil for an object that has just gone, or that is hidden. The items of a closed list are read even so.
func (k *walk) read(ctx context.Context, o object, inList bool) *widget {
	if _, again := k.seen.LoadOrStore(o.Path, true); again {
		return nil
	}
	w, count := &widget{object: o}, int32(0)
	var bits []uint32
	role, state, name := k.ask(ctx, o, "Accessible.GetRole"), k.ask(ctx, o, "Accessible.GetState"), k.get(ctx, o, "Accessible", "Name")
	faces, children := k.ask(ctx, o, "Accessible.GetInterfaces"), k.get(ctx, o, "Accessible", "ChildCount")
	if role(&w.role) != nil || state(&bits) != nil || len(bits) < 2 || faces(&w.faces) != nil {
		return nil
	}
	_, _ = name(&w.name), children(&count) // then it has none
	if w.name = strings.TrimSpace(w.name); k.relative && standIn().MatchString(w.name) {
		w.name = ""
	}
	if w.states = states(bits[0]) | states(bits[1])<<32; o != k.root && !inList && !w.states.has(stateVisible) {
		return nil
	}
	k.describe(ctx, w)
	list := k.childrenOf(ctx, w, int(count))
	w.children = make([]*widget, len(list))
	var reading sync.WaitGroup
	for i, child := range list {
		read := func() { w.children[i] = k.read(ctx, child, inList || w.role == roleComboBox) }
		select {
		case k.workers <- struct{}{}:
			reading.Go(func() {
				defer func() { <-k.workers }()
				read()
			})
		default:
			read()
		}
	}
	reading.Wait()
	w.children = slices.DeleteFunc(w.children, func(child *widget) bool { return child == nil })
	for _, child := range w.children {
		child.parent = w
	}
	return w
}

// childrenOf asks for a long list one by one, since a toolkit makes an object for each child that is asked for.
func (k *walk) childrenOf(ctx context.Context, w *widget, count int) (list []object) {
	const mostOfOne = limits.Widgets / 3
	taken := min(count, mostOfOne-mostOfOne%max(w.columns, 1))
	if over := -k.room.Add(-int64(taken)); over > 0 {
		taken = max(taken-int(over), 0)
	}
	if w.unread = count - taken; w.unread == 0 && count > 0 {
		_ = k.ask(ctx, w.object, "Accessible.GetChildren")(&list) // it has just gone
		return list
	}
	for i := range int32(taken) {
		var child object
		if k.ask(ctx, w.object, "Accessible.GetChildAtIndex", i)(&child) == nil {
			list = append(list, child)
		}
	}
	return list
}

// extentOf is empty for a widget that has no place, as GTK 3 says of one that is out of sight.
func (a *app) extentOf(ctx context.Context, w *widget) image.Rectangle {
	const onScreen, inWindow = uint32(0), uint32(1)
	var e struct{ X, Y, Width, Height int32 }
	if a.ask(ctx, w.object, "Component.GetExtents", map[bool]uint32{false: onScreen, true: inWindow}[a.relative])(&e) != nil || e.Width <= 0 || e.X < -1<<20 {
		return image.Rectangle{}
	}
	return image.Rect(0, 0, int(e.Width), int(e.Height)).Add(image.Pt(int(e.X), int(e.Y)))
}

// bars gives the scroll bars of a widget that scrolls. Qt puts each into a container of its own.
func (w *widget) bars() (bars []*widget) {
	for _, child := range w.children {
		if len(child.children) == 1 && w.role != roleScrollPane {
			child = child.children[0]
		}
		if child.role == roleScrollBar && !child.extent.Empty() {
			bars = append(bars, child)
		}
	}
	return bars
}

// describe leaves out what a toolkit fails to say.
func (k *walk) describe(ctx context.Context, w *widget) {
	const longest = int32(20000)
	role := roles[w.role]
	id := k.get(ctx, w.object, "Accessible", "AccessibleId")
	if w.offers("Component") {
		w.extent = k.extentOf(ctx, w)
	}
	_ = id(&w.id)
	w.id = w.id[strings.LastIndexByte(w.id, '.')+1:] // Qt gives the names of all its ancestors too
	var number float64
	var size int32
	switch {
	case w.offers("Text") && (role == "textbox" || role == "spinbutton" || role == "cell" && w.name == ""):
		if _ = k.get(ctx, w.object, "Text", "CharacterCount")(&size); size > 0 {
			_ = k.ask(ctx, w.object, "Text.GetText", int32(0), min(size, longest))(&w.value)
		}
		if w.role == rolePassword {
			w.value = strings.Repeat("•", min(int(size), 20))
		}
	case w.offers("Value") && slices.Contains([]string{"slider", "spinbutton", "progressbar", "meter"}, role):
		if k.get(ctx, w.object, "Value", "CurrentValue")(&number) == nil {
			w.value = strconv.FormatFloat(number, 'g', 6, 64)
		}
	case w.offers("Table"):
		_ = k.get(ctx, w.object, "Table", "NColumns")(&size)
		w.columns = int(size)
	}
	if w.name != "" && w.role != roleComboBox || role == "" || role == ui.Text || role == "cell" {
		return
	}
	// A list is named after its present choice, and a field has no name but by its label.
	label := k.labelOf(ctx, w)
	if w.role == roleComboBox {
		w.value, w.name = w.name, ""
	}
	if w.name = label; label == "" && role != "group" {
		_ = k.get(ctx, w.object, "Accessible", "Description")(&w.name)
	}
}

func (k *walk) labelOf(ctx context.Context, w *widget) (label string) {
	const labelledBy = 2
	var relations []struct {
		Kind    uint32
		Targets []object
	}
	_ = k.ask(ctx, w.object, "Accessible.GetRelationSet")(&relations) // then it has none
	for _, relation := range relations {
		if relation.Kind == labelledBy && len(relation.Targets) > 0 {
			var name string
			_ = k.get(ctx, relation.Targets[0], "Accessible", "Name")(&name)
			if !standIn().MatchString(name) {
				label = cmp.Or(label, name)
			}
		}
	}
	return label
}
