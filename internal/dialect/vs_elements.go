package dialect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"regexp"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/workspace"
)

// controlTypes has UI Automation's name for each role whose own name is not that.
var controlTypes = map[string]string{
	"textbox": "Edit", "searchbox": "Edit", "checkbox": "CheckBox", "switch": "CheckBox", "radio": "RadioButton", "combobox": "ComboBox",
	"spinbutton": "Spinner", "link": "Hyperlink", "img": "Image", "listbox": "List", "listitem": "ListItem", "option": "ListItem", "row": "DataItem",
	"table": "DataGrid", "grid": "DataGrid", "treeitem": "TreeItem", "tablist": "Tab", "tab": "TabItem", "menubar": "MenuBar", "menuitem": "MenuItem",
	"menuitemcheckbox": "MenuItem", "menuitemradio": "MenuItem", "progressbar": "ProgressBar", "scrollbar": "ScrollBar", "toolbar": "ToolBar",
	"status": "StatusBar", "heading": "Text", "dialog": "Window", "alertdialog": "Window", "application": "Pane", ui.Generic: "Pane", "tabpanel": "Pane",
}

func controlType(n *ui.Node) string {
	return cmp.Or(controlTypes[n.Role], text.Capital(n.Role))
}

// patterns says what can be done to an element, as vs-mcp's hasPattern does. AT-SPI leaves that to the role.
func patterns(n *ui.Node) []string {
	return append([]string{}, map[string][]string{
		"Button": {"invoke"}, "Hyperlink": {"invoke"}, "MenuItem": {"invoke"}, "CheckBox": {"toggle"}, "RadioButton": {"select"},
		"ListItem": {"select"}, "DataItem": {"select"}, "TabItem": {"select"}, "TreeItem": {"select", "expand"},
		"Edit": {"setvalue"}, "Spinner": {"setvalue"}, "Slider": {"setvalue"}, "ComboBox": {"setvalue", "expand"},
	}[controlType(n)]...)
}

func bounds(r image.Rectangle) string {
	return fmt.Sprintf("%d,%d,%d,%d", r.Min.X, r.Min.Y, r.Dx(), r.Dy())
}

// describeElement gives the role as the class, which AT-SPI does not tell.
func describeElement(n *ui.Node) object {
	return object{
		"name": n.Name, "automationId": n.ID, "className": n.Role, "controlType": "ControlType." + controlType(n),
		"bounds": bounds(n.Box.Rect()), "isEnabled": !n.Is(ui.Disabled),
	}
}

// app is the one that the UI tools act on, as it has last been read.
type app struct {
	ui.Scene
	view string
	ws   *workspace.Workspace
}

func viewOfApp(ctx context.Context, ws *workspace.Workspace) (string, error) {
	j, err := processArg{}.program(ws)
	if err != nil {
		return "", err
	} else if !j.Running() {
		return "", fmt.Errorf("%s has ended. debug_start starts it again", j.Title)
	}
	view, err := ws.UI.AppOf(ctx, j)
	if err != nil && j.Running() {
		err = errors.New(strings.Split(err.Error(), ". `ui_open")[0])
	}
	return view, err
}

func readApp(ctx context.Context, ws *workspace.Workspace) (a app, err error) {
	if a.view, err = viewOfApp(ctx, ws); err == nil {
		a.Scene, err = ws.UI.Scene(ctx, a.view)
	}
	a.ws = ws
	return a, err
}

// elements lists all below a node, less the marks for what was too much to read.
func elements(scope *ui.Node) []*ui.Node {
	return only(slices.Collect(scope.All)[1:], func(n *ui.Node) bool { return n.Role != ui.More })
}

func (a app) byID(id string) (*ui.Node, error) {
	if id == "" {
		return a.Node, nil
	}
	all := elements(a.Node)
	if at := slices.IndexFunc(all, func(n *ui.Node) bool { return n.ID == id }); at >= 0 {
		return all[at], nil
	}
	return nil, fmt.Errorf("no element has the automationId %.100q. ui_snapshot shows those that there are", id)
}

// byName prefers a control to the label beside it.
func (a app) byName(name string) (*ui.Node, error) {
	named := only(elements(a.Node), func(n *ui.Node) bool { return n.Name == name })
	if len(named) == 0 {
		return nil, fmt.Errorf("no element has the name %.100q. ui_find_elements can look for a part of it", name)
	}
	return named[max(slices.IndexFunc(named, func(n *ui.Node) bool { return n.Role != ui.Text }), 0)], nil
}

// criteria are the tests that both a search and a wait take.
type criteria struct {
	Name         string `json:"name"`
	AutomationID string `json:"automationId"`
	ClassName    string `json:"className" doc:"A role, such as textbox"`
	ControlType  string `json:"controlType" doc:"Such as ControlType.Button"`
}

// test gives what an element must pass. how has the way to match the name, the id and the class.
func (c criteria) test(how [3]string) (func(*ui.Node) bool, error) {
	var fits [3]*regexp.Regexp
	for i, wanted := range []string{c.Name, c.AutomationID, c.ClassName} {
		switch {
		case wanted == "":
		case how[i] == "regex":
			wanted = "(?i)" + wanted
		case how[i] == "contains":
			wanted = "(?i)" + regexp.QuoteMeta(wanted)
		default:
			wanted = "^" + regexp.QuoteMeta(wanted) + "$"
		}
		var err error
		if fits[i], err = regexp.Compile(wanted); err != nil {
			return nil, fmt.Errorf("that is no regular expression (RE2): %w", err)
		}
	}
	kind := strings.TrimPrefix(strings.ToLower(c.ControlType), "controltype.")
	return func(n *ui.Node) bool {
		return fits[0].MatchString(n.Name) && fits[1].MatchString(n.ID) && fits[2].MatchString(n.Role) && (kind == "" || strings.EqualFold(controlType(n), kind))
	}, nil
}
