package dialect

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/workspace"
)

func uiTools() []*dispatch.Tool {
	return group("UI",
		tool("ui_capture_window", caller.Read, "Take a picture of the started app's window, even while it is paused.", captureWindow),
		tool("ui_capture_region", caller.Read, "Take a picture of a part of that window.", captureRegion),
		tool("ui_snapshot", caller.Read, "Give the app's elements that matter, its focus and a picture.", uiSnapshot),
		tool("ui_get_tree", caller.Read, "Give the app's elements, containers included.", uiTree),
		tool("ui_find_elements", caller.Read, "List the elements that pass every given test.", findElements),
		tool("ui_get_element", caller.Read, "Show one element, with its value and what can be done to it.", getElement),
		tool("ui_click", caller.Run, "Click an element, or a point of the window.", clicking("click"), quiet),
		tool("ui_double_click", caller.Run, "Double-click an element, or a point of the window.", clicking("double_click"), quiet),
		tool("ui_right_click", caller.Run, "Right-click an element, or a point of the window.", clicking("right_click"), quiet),
		tool("ui_drag", caller.Run, "Drag from one point of the window to another.", uiDrag, quiet, slow),
		tool("ui_set_value", caller.Run, "Give an input element another value.", uiSetValue, quiet),
		tool("ui_invoke", caller.Run, "Have an element do its own action, with no pointer.", uiInvoke, quiet),
		tool("ui_send_keys", caller.Run, "Type text or press keys at the app's focus.", uiSendKeys, quiet),
		tool("ui_wait_for_element", caller.Read, "Wait until an element is there, gone, enabled or focused.", waitForElement, slow),
		tool("ui_wait_idle", caller.Read, "Wait until the number of the app's elements has stopped changing.", waitIdle, slow),
	)
}

// photograph takes a view, or with "x,y,width,height", a part of it.
func photograph(ctx context.Context, ws *workspace.Workspace, view, area string) (reply, error) {
	var region ui.Region
	if area != "" && region.UnmarshalText([]byte(area)) != nil {
		return failf("%s is no region: it needs a width and a height", area)
	}
	taken, err := ws.UI.Screenshot(ctx, view, ui.Element{}, region)
	return reply{Pictures: each(taken.Pictures, func(p ui.Picture) dispatch.Image { return dispatch.Image{PNG: p.PNG, File: p.File} })}, err
}

func captureWindow(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	view, err := viewOfApp(ctx, ws)
	if err != nil {
		return fail(err)
	}
	return photograph(ctx, ws, view, "")
}

func captureRegion(ctx context.Context, ws *workspace.Workspace, a struct {
	X      int `json:"x" required:"true"`
	Y      int `json:"y" required:"true"`
	Width  int `json:"width" required:"true"`
	Height int `json:"height" required:"true"`
}) (reply, error) {
	view, err := viewOfApp(ctx, ws)
	if err != nil {
		return fail(err)
	}
	return photograph(ctx, ws, view, fmt.Sprintf("%d,%d,%d,%d", a.X, a.Y, a.Width, a.Height))
}

// top gives the window of an app that has only one, and else what holds them all.
func top(n *ui.Node) *ui.Node {
	if n.Role == "application" && len(n.Children) == 1 {
		return n.Children[0]
	}
	return n
}

func uiSnapshot(ctx context.Context, ws *workspace.Workspace, a struct {
	Depth             int    `json:"depth" default:"8"`
	MaxElements       int    `json:"maxElements" default:"300"`
	IncludeScreenshot bool   `json:"includeScreenshot" default:"true"`
	IncludeOffscreen  bool   `json:"includeOffscreen" default:"false"`
	Ancestor          string `json:"ancestorAutomationId"`
}) (r reply, err error) {
	began := time.Now()
	shown, err := readApp(ctx, ws)
	if err != nil {
		return fail(err)
	}
	scope, err := shown.byID(a.Ancestor)
	if err != nil {
		return fail(err)
	}
	var captured, offscreen, kept int
	var truncated bool
	var tell func(n *ui.Node, depth int) object
	tell = func(n *ui.Node, depth int) object {
		captured++
		node := object{"role": controlType(n), "rect": bounds(n.Box.Rect())}
		with(with(with(with(node, "id", n.ID), "name", n.Name), "value", n.Value), "state", strings.Join(n.States, ","))
		if actions := patterns(n); len(actions) > 0 {
			node["actions"] = actions
		}
		for _, child := range n.Shown() {
			switch children, _ := node["children"].([]object); {
			case child.Is(ui.Offscreen) && !a.IncludeOffscreen:
				offscreen++
			case depth == a.Depth || captured >= a.MaxElements || child.Role == ui.More:
				truncated = true
			default:
				node["children"] = append(children, tell(child, depth+1))
			}
		}
		return node
	}
	var count func(n *ui.Node)
	count = func(n *ui.Node) {
		for _, child := range n.Shown() {
			kept++
			count(child)
		}
	}
	scope = top(scope)
	count(scope)
	tree, window := tell(scope, 0), object{"title": shown.Name, "className": "window", "bounds": "", "focused": nil}
	if len(shown.Children) > 0 {
		window["bounds"] = bounds(shown.Children[0].Box.Rect())
	}
	for _, n := range only(elements(shown.Node), func(n *ui.Node) bool { return n.Is(ui.Focused) }) {
		window["focused"] = object{"automationId": n.ID, "name": n.Name, "role": controlType(n)}
	}
	if a.IncludeScreenshot {
		r, err = photograph(ctx, ws, shown.view, "")
	}
	r.Data = object{"window": window, "tree": tree, "stats": object{
		"captured": captured, "pruned": max(len(elements(scope))-kept, 0), "offscreenSkipped": offscreen, "truncated": truncated, "elapsedMs": time.Since(began).Milliseconds(),
	}}
	return r, err
}

func uiTree(ctx context.Context, ws *workspace.Workspace, a struct {
	Depth       int `json:"depth" default:"3"`
	MaxChildren int `json:"maxChildren" default:"50"`
	MaxElements int `json:"maxElements" default:"500"`
}) (reply, error) {
	shown, err := readApp(ctx, ws)
	if err != nil {
		return fail(err)
	}
	var total int
	var tell func(n *ui.Node, depth int) object
	tell = func(n *ui.Node, depth int) object {
		total++
		node, children := describeElement(n), []object{}
		for i, child := range n.Children {
			if i == a.MaxChildren || child.Role == ui.More {
				node["childrenTruncated"] = true
				break
			} else if depth == a.Depth || total >= a.MaxElements {
				node["truncated"] = true
				break
			}
			children = append(children, tell(child, depth+1))
		}
		node["children"] = children
		return node
	}
	tree := tell(top(shown.Node), 0)
	return data(object{"tree": tree, "totalElements": total})
}

func findElements(ctx context.Context, ws *workspace.Workspace, a struct {
	criteria
	NameMatch  string `json:"nameMatch" enum:"exact|contains|regex" default:"exact"`
	IDMatch    string `json:"automationIdMatch" enum:"exact|contains|regex" default:"exact"`
	ClassMatch string `json:"classNameMatch" enum:"exact|contains|regex" default:"exact"`
	HasPattern string `json:"hasPattern" doc:"Any of invoke, toggle, select, setvalue and expand, with commas"`
	Ancestor   string `json:"ancestorAutomationId"`
	MaxResults int    `json:"maxResults" default:"50"`
}) (reply, error) {
	wanted := strings.FieldsFunc(strings.ToLower(a.HasPattern), func(r rune) bool { return r == ',' || r == ' ' })
	fits, err := a.test([3]string{a.NameMatch, a.IDMatch, a.ClassMatch})
	if err != nil {
		return fail(err)
	} else if a.criteria == (criteria{}) && len(wanted) == 0 {
		return failf("give name, automationId, className, controlType or hasPattern")
	}
	shown, err := readApp(ctx, ws)
	if err != nil {
		return fail(err)
	}
	scope, err := shown.byID(a.Ancestor)
	if err != nil {
		return fail(err)
	}
	found, most := only(elements(scope), func(n *ui.Node) bool {
		return fits(n) && !slices.ContainsFunc(wanted, func(pattern string) bool { return !slices.Contains(patterns(n), pattern) })
	}), min(a.MaxResults, limits.MatchedWidgets)
	listed := each(found[:min(len(found), most)], describeElement)
	return data(with(object{"count": len(listed), "elements": listed, "timedOut": false, "maxResults": most}, "more", len(found)-len(listed)))
}

type idArg struct {
	AutomationID string `json:"automationId" required:"true"`
}

func (a idArg) find(ctx context.Context, ws *workspace.Workspace) (app, *ui.Node, error) {
	shown, err := readApp(ctx, ws)
	if err != nil {
		return shown, nil, err
	}
	n, err := shown.byID(a.AutomationID)
	return shown, n, err
}

func getElement(ctx context.Context, ws *workspace.Workspace, a idArg) (reply, error) {
	_, n, err := a.find(ctx, ws)
	if err != nil {
		return fail(err)
	}
	fields, can := describeElement(n), patterns(n)
	names := map[string]string{"invoke": "Invoke", "toggle": "Toggle", "select": "SelectionItem", "setvalue": "Value", "expand": "ExpandCollapse"}
	fields["supportedPatterns"] = each(can, func(pattern string) string { return names[pattern] })
	if slices.Contains(can, "setvalue") {
		fields["value"], fields["isReadOnly"] = n.Value, n.Is("readonly")
	}
	if slices.Contains(can, "select") {
		fields["isSelected"] = n.Is(ui.Selected) || n.Is(ui.Checked)
	}
	if slices.Contains(can, "toggle") {
		if fields["toggleState"] = "Off"; n.Is("mixed") {
			fields["toggleState"] = "Indeterminate"
		} else if n.Is(ui.Checked) {
			fields["toggleState"] = "On"
		}
	}
	return data(fields)
}
