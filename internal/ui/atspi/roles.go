package atspi

import "github.com/vise-ide/vise/internal/ui"

// The numbers of AtspiRole that have rules of their own.
const (
	roleComboBox   = 11
	roleLabel      = 29
	rolePassword   = 40
	roleScrollBar  = 48
	roleScrollPane = 49
	roleTableCell  = 56
	roleText       = 61
	roleToggle     = 62
)

// roles gives ARIA's name for each AtspiRole that has one. The rest only lay out.
var roles = map[uint32]string{
	2: "alertdialog", 5: "calendar", 6: "canvas", 7: "checkbox", 8: "menuitemcheckbox", 9: "dialog", 10: "columnheader", roleComboBox: "combobox",
	12: "textbox", 15: "slider", 16: "dialog", 18: "canvas", 19: "dialog", 20: "group", 22: "dialog", 23: "window", 26: "img", 27: "img", roleLabel: ui.Text,
	31: "list", 32: "listitem", 33: "menu", 34: "menubar", 35: "menuitem", 37: "tab", 38: "tablist", 39: "group", rolePassword: "textbox",
	41: "menu", 42: "progressbar", 43: "button", 44: "radio", 45: "menuitemradio", 51: "slider", 52: "spinbutton", 54: "status", 55: "table",
	roleTableCell: "cell", 57: "columnheader", 60: "textbox", roleText: "textbox", roleToggle: "button", 63: "toolbar", 64: "tooltip", 65: "tree",
	66: "table", 69: "window", 73: ui.Text, 79: "textbox", 81: ui.Text, 83: "heading", 87: "form", 88: "link", 90: "row", 91: "treeitem",
	98: "listbox", 99: "group", 101: "alert", 102: "alert", 103: "meter", 116: ui.Text, 129: "button", 130: "switch",
}

// states is a set of AtspiStateType.
type states uint64

// The numbers of AtspiStateType.
const (
	stateBusy       = 3
	stateChecked    = 4
	stateEditable   = 7
	stateEnabled    = 8
	stateExpandable = 9
	stateExpanded   = 10
	stateFocused    = 12
	stateModal      = 16
	statePressed    = 20
	stateSelected   = 23
	stateSensitive  = 24
	stateShowing    = 25
	stateVisible    = 30
	stateMixed      = 32
	stateRequired   = 33
	stateInvalid    = 36
)

func (s states) has(state int) bool { return s&(1<<state) != 0 }

// words gives the states that a page's element would have.
func (w *widget) words() (all []string) {
	s, role := w.states, roles[w.role]
	add := func(holds bool, word string) {
		if holds {
			all = append(all, word)
		}
	}
	add(s.has(stateChecked) && role != "button", ui.Checked)
	add(s.has(stateMixed) && role == "checkbox", "mixed")
	add(role == "button" && (s.has(stateChecked) || w.role == roleToggle && s.has(statePressed)), "pressed")
	add(s.has(stateSelected) && role != "menuitem" && role != "menu", ui.Selected)
	add(s.has(stateExpanded), "expanded")
	add(s.has(stateExpandable) && !s.has(stateExpanded) && role != "combobox", "collapsed")
	add(!s.has(stateEnabled) && !s.has(stateSensitive) && role != ui.Text && role != "window" && role != "group", ui.Disabled)
	add(role == "textbox" && !s.has(stateEditable) && s.has(stateSensitive), "readonly")
	add(s.has(stateRequired), "required")
	add(s.has(stateInvalid), "invalid")
	add(s.has(stateBusy), "busy")
	add(s.has(stateModal), "modal")
	add(s.has(stateFocused) && w.parent.parent != nil, ui.Focused)
	return all
}
