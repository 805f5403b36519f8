package atspi

import (
	"cmp"
	"context"
	"errors"
	"image"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/x11"
)

// scene is an app's windows at one moment.
type scene struct {
	windows []x11.Window
	origin  image.Point // of its first window, from which places count
	widgets map[string]*widget
	picture *image.RGBA // for colours
}

// first is the window that the app has made first, since a program's windows get rising ids.
func first(windows []x11.Window) (main x11.Window) {
	for _, w := range windows {
		if !w.Popup && (main.ID == 0 || w.ID < main.ID) {
			main = w
		}
	}
	return main
}

func (a *app) Tree(ctx context.Context, r ui.Reading) (*ui.Node, error) {
	if len(r.Selectors) > 0 {
		return nil, errors.New("a desktop app has no CSS. Name an element by ref, by role and name, or by #id")
	}
	err := a.join(ctx)
	var top *widget
	if err == nil {
		const workers = 16
		k := &walk{app: a, workers: make(chan struct{}, workers)}
		k.room.Store(limits.Widgets)
		top = k.read(ctx, a.root, false)
	}
	s := &scene{widgets: map[string]*widget{}}
	s.windows, _ = a.windows() // lives tells of that
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case top == nil && !errors.Is(err, errSilent):
		for late := time.Now().Add(limits.Pausing); a.lives() && time.Now().Before(late) && ui.Pause(ctx, 10*time.Millisecond); { // it leaves the bus first
		}
		return nil, cmp.Or(err, errors.New("the program no longer answers over AT-SPI"))
	}
	main := first(s.windows)
	if s.origin = main.Box.Min; r.Colors {
		s.picture, _ = a.compose(s.windows) // then there are only boxes
	}
	root := &ui.Node{Key: "app", Role: "application", Name: main.Title}
	if top == nil {
		root.Children = []*ui.Node{{Role: ui.Text, Name: "It offers no widgets over AT-SPI. Pictures, keys and x,y still work."}}
		return root, nil
	}
	for _, w := range top.children {
		if window, ok := s.windowOf(w, a.relative); ok {
			offset := window.Box.Min.Sub(w.extent.Min)
			if !a.relative {
				offset = image.Point{}
			}
			s.place(w, window, offset, window.Box)
			root.Children = append(root.Children, s.convert(w)...)
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.widgets = s.widgets
	return root, nil
}

// windowOf finds the X window of a top-level widget, by its title and its size.
func (s *scene) windowOf(w *widget, relative bool) (best x11.Window, found bool) {
	least := 0
	for _, window := range s.windows {
		off := window.Box.Size().Sub(w.extent.Size())
		distance := max(off.X, -off.X) + max(off.Y, -off.Y)
		if window.Title != w.name {
			distance += 100
		}
		if !relative && !window.Box.Overlaps(w.extent) {
			continue
		}
		if !found || distance <= least {
			best, least, found = window, distance, true
		}
	}
	return best, found && (relative || w.states.has(stateShowing))
}

// place finds where a widget is on the screen. A menu is its opener's child, and yet has a window of its own.
func (s *scene) place(w *widget, window x11.Window, offset image.Point, within image.Rectangle) {
	if !w.extent.Empty() {
		w.box = w.extent.Add(offset)
	}
	if role := roles[w.role]; w.states.has(stateShowing) && (strings.HasPrefix(role, "menu") || role == "list" || role == "listitem") {
		for _, popup := range s.windows {
			if popup.Popup && w.inMenu() && ui.Middle(w.box).In(popup.Box) {
				window, within = popup, popup.Box
			}
		}
	}
	w.window, w.seen, s.widgets[w.key()] = window.ID, w.box.Intersect(within), w
	if w.role == roleScrollPane || w.bars() != nil {
		within = w.seen
	}
	for _, child := range w.children {
		s.place(child, window, offset, within)
	}
}

func (w *widget) inMenu() bool {
	for up := w.parent; up != nil; up = up.parent {
		if role := roles[up.role]; role == "menu" || role == "combobox" {
			return true
		}
	}
	return false
}

// cover gives the window of the app's that lies over a widget's middle, if any does.
func cover(windows []x11.Window, w *widget) (x11.Window, bool) {
	for _, window := range slices.Backward(windows) {
		if window.ID == w.window {
			break
		} else if ui.Middle(w.seen).In(window.Box) {
			return window, true
		}
	}
	return x11.Window{}, false
}

func (s *scene) node(w *widget, role string) *ui.Node {
	n := &ui.Node{Key: w.key(), Role: role, Name: strings.Join(strings.Fields(w.name), " "), Value: w.value, ID: w.id, States: w.words(), Box: ui.BoxOf(w.box.Sub(s.origin))}
	_, covered := cover(s.windows, w)
	switch {
	case role == "option" || role == ui.Generic || role == "group":
	case w.seen.Empty():
		n.States = append(n.States, ui.Offscreen)
	case covered && role != ui.Text && role != "window":
		n.States = append(n.States, ui.Covered)
	case (w.seen.Dx() < w.box.Dx()-2 || w.seen.Dy() < w.box.Dy()-2) && w.parent.parent != nil && len(w.children) == 0:
		n.States = append(n.States, ui.Clipped)
	}
	if s.picture != nil && !w.seen.Empty() {
		n.Color, n.Background = colours(s.picture, w.seen)
	}
	return n
}

// convert gives a widget as a page would have it: a closed menu has no items, a list has options, and a table has rows.
func (s *scene) convert(w *widget) []*ui.Node {
	role := cmp.Or(roles[w.role], ui.Generic)
	if w.parent.parent == nil && (role == ui.Generic || role == "group") {
		role = "window"
	}
	if role == "menu" && w.name != "" && w.parent.role != roleComboBox && !w.isOpener() && !w.states.has(stateShowing) || role == ui.Text && w.name == "" {
		return nil
	}
	n := s.node(w, role)
	switch {
	case w.isOpener():
		n.Role = "menuitem"
	case role == "cell" || role == "columnheader":
		n.Role, n.Name, n.Value = "listitem", cmp.Or(n.Name, n.Value), ""
	case role == "tab" && w.name != "" && !w.states.has(stateSelected): // GTK 3 has each page within its tab
		return []*ui.Node{n}
	case role == "combobox":
		s.addOptions(n, w)
		return []*ui.Node{n}
	case role == "table" && w.columns > 0:
		n.Children = s.rows(w)
		return []*ui.Node{n}
	}
	for _, child := range w.children {
		if inner := roles[child.role]; child.states.has(stateShowing) || !strings.HasPrefix(inner, "menu") || w.parent.parent == nil || role == "menubar" || child.isAlwaysShown() {
			n.Children = append(n.Children, s.convert(child)...)
		}
	}
	if w.unread > 0 {
		n.Children = append(n.Children, &ui.Node{Role: ui.More, Count: w.unread})
	}
	if slices.Contains([]string{"button", "checkbox", "radio", "link", "menuitem", "listitem", "spinbutton", "switch"}, n.Role) || n.Role == "tab" && n.Name == "" {
		absorb(n)
	}
	return []*ui.Node{n}
}

// isOpener reports whether a menu is the item that opens it, as in GTK 3.
func (w *widget) isOpener() bool {
	above := roles[w.parent.role]
	return roles[w.role] == "menu" && (above == "menubar" || above == "menu")
}

// isAlwaysShown is for toolkits that say of nothing but windows whether it is showing.
func (w *widget) isAlwaysShown() bool { return !w.parent.states.has(stateShowing) && !w.seen.Empty() }

// absorb makes the labels within a control its name.
func absorb(n *ui.Node) {
	var texts, icons []string
	var strip func(n *ui.Node)
	strip = func(n *ui.Node) {
		n.Children = slices.DeleteFunc(n.Children, func(child *ui.Node) bool {
			switch child.Role {
			case ui.Text:
				texts = append(texts, child.Name)
			case "img":
				icons = append(icons, child.Name)
			case ui.Generic, "group":
				strip(child)
			}
			return child.Role == ui.Text || child.Role == "img"
		})
	}
	strip(n)
	// GTK 4 may put a label before itself, with the mark of its mnemonic.
	if own := strings.Join(texts, " "); own != "" && (n.Name == "" || strings.ReplaceAll(n.Name, "_", "") == own+" "+own) {
		n.Name = own
	}
	n.Name = cmp.Or(n.Name, cmp.Or(icons...))
}

func (w *widget) options() (all []*widget) {
	for _, child := range w.children {
		if role := roles[child.role]; role == "menuitem" || role == "listitem" || role == "cell" {
			all = append(all, child)
		} else {
			all = append(all, child.options()...)
		}
	}
	return all
}

// text is a widget's name, or that of the first within it that has one.
func (w *widget) text() string {
	found := cmp.Or(w.name, w.value)
	for _, child := range w.children {
		found = cmp.Or(found, child.text())
	}
	return found
}

func (s *scene) addOptions(n *ui.Node, w *widget) {
	for _, option := range w.options() {
		shown := s.node(option, "option")
		if shown.Name, shown.States = option.text(), nil; option.states.has(stateShowing) && option.window != w.window && !n.Is("expanded") {
			n.States = append(n.States, "expanded")
		}
		n.Children = append(n.Children, shown)
	}
	n.States = slices.DeleteFunc(n.States, func(state string) bool { return state == ui.Covered && n.Is("expanded") })
}

// rows groups a table's cells, which AT-SPI lists one after another. A row has the key of its first.
func (s *scene) rows(table *widget) (rows []*ui.Node) {
	for _, kind := range []string{"columnheader", "cell"} {
		cells := slices.DeleteFunc(slices.Clone(table.children), func(w *widget) bool { return roles[w.role] != kind })
		for cells := range slices.Chunk(cells, table.columns) {
			row := s.node(cells[0], "row")
			var names []string
			for _, cell := range cells {
				names, row.Box = append(names, cell.text()), ui.BoxOf(row.Box.Rect().Union(cell.box.Sub(s.origin)))
			}
			row.Name, row.Value = strings.Trim(strings.Join(names, " | "), " |"), ""
			rows = append(rows, row)
		}
	}
	if table.unread > 0 {
		rows = append(rows, &ui.Node{Role: ui.More, Name: "row", Count: table.unread / table.columns})
	}
	return rows
}
