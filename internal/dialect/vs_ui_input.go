package dialect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/workspace"
)

// act takes one step, and words what has come between it and its effect.
func act(ctx context.Context, ws *workspace.Workspace, view string, step ui.Step) (o ui.Outcome, news string, err error) {
	o, err = ws.UI.Act(ctx, view, []ui.Step{step})
	if err == nil && o.Done == 0 && o.Session != nil { // an earlier stop was told in its place
		o, err = ws.UI.Act(ctx, view, []ui.Step{step})
	}
	switch {
	case err != nil:
	case o.Done == 0:
		err = errors.New("nothing was done, because the program has stopped or ended. debug_get_mode tells which")
	case o.Session != nil:
		state, _ := standingOf(*o.Session, nil)
		news = " " + state.Text
	case o.Gone != "":
		news = " Then " + o.Gone + "."
	case o.Dialog != nil:
		news = fmt.Sprintf(" The page shows %s %q, which a person must answer.", o.Dialog.Kind, o.Dialog.Text)
	}
	return o, news, err
}

type settleArg struct {
	WaitMs int `json:"waitMs" default:"0" doc:"Seldom needed, since the effect is waited for"`
}

func (a settleArg) settle(ctx context.Context) {
	const longest = 10000
	ui.Pause(ctx, time.Duration(min(a.WaitMs, longest))*time.Millisecond)
}

type pointerArgs struct {
	RestoreCursor bool `json:"restoreCursor" default:"true" doc:"Has no effect"`
	BlockInput    bool `json:"blockInput" default:"false" doc:"Has no effect"`
}

type clickArgs struct {
	AutomationID string `json:"automationId"`
	Name         string `json:"name"`
	X            *int   `json:"x" doc:"From the corner of the first window"`
	Y            *int   `json:"y"`
	settleArg
	pointerArgs
}

func pointAt(x, y int) (e ui.Element, err error) {
	err = e.UnmarshalText(fmt.Appendf(nil, "%d,%d", x, y))
	return e, err
}

// aim gives the element that is meant, brought into view, and its middle.
func (a clickArgs) aim(ctx context.Context, ws *workspace.Workspace, view string, scrolled bool) (ui.Element, image.Point, error) {
	if a.AutomationID+a.Name == "" {
		if a.X == nil || a.Y == nil {
			return ui.Element{}, image.Point{}, errors.New("give automationId, name, or x and y")
		}
		e, err := pointAt(*a.X, *a.Y)
		return e, image.Pt(*a.X, *a.Y), err
	}
	shown, err := readApp(ctx, ws)
	var n *ui.Node
	if err == nil && a.AutomationID != "" {
		n, err = shown.byID(a.AutomationID)
	} else if err == nil {
		n, err = shown.byName(a.Name)
	}
	switch {
	case err != nil:
		return ui.Element{}, image.Point{}, err
	case n.Is(ui.Offscreen) && n.Role == ui.Text:
		return ui.Element{}, image.Point{}, errors.New("that text is out of view")
	case n.Is(ui.Offscreen) && !scrolled:
		_, _, _ = act(ctx, ws, view, ui.Step{Action: "scroll", Element: shown.Element(n)}) // the click says what is wrong
		return a.aim(ctx, ws, view, true)
	}
	return shown.Element(n), ui.Middle(n.Box.Rect()), nil
}

func clicking(action ui.Action) handler[clickArgs] {
	return func(ctx context.Context, ws *workspace.Workspace, a clickArgs) (reply, error) {
		view, err := viewOfApp(ctx, ws)
		if err != nil {
			return fail(err)
		}
		e, at, err := a.aim(ctx, ws, view, false)
		if err != nil {
			return fail(err)
		}
		_, news, err := act(ctx, ws, view, ui.Step{Action: action, Element: e})
		if err != nil {
			return fail(err)
		}
		a.settle(ctx)
		fields := object{"message": "Clicked " + e.Raw + "." + news, "x": at.X, "y": at.Y}
		if named := cmp.Or(a.AutomationID, a.Name); named != "" {
			fields["identifier"], fields["clickX"], fields["clickY"] = named, at.X, at.Y
		}
		return data(fields)
	}
}

func uiDrag(ctx context.Context, ws *workspace.Workspace, a struct {
	StartX  int `json:"startX" required:"true"`
	StartY  int `json:"startY" required:"true"`
	EndX    int `json:"endX" required:"true"`
	EndY    int `json:"endY" required:"true"`
	Steps   int `json:"steps" default:"10"`
	DelayMs int `json:"delayMs" default:"10" doc:"Before each step"`
	pointerArgs
}) (reply, error) {
	view, err := viewOfApp(ctx, ws)
	from, badPoint := pointAt(a.StartX, a.StartY)
	if err = cmp.Or(err, badPoint); err != nil {
		return fail(err)
	}
	pace := ui.Pace{Moves: min(max(a.Steps, 1), 100), Rest: time.Duration(min(max(a.DelayMs, 1), 1000)) * time.Millisecond}
	_, news, err := act(ctx, ws, view, ui.Step{Action: "drag", Element: from, Value: fmt.Sprintf("%d,%d", a.EndX, a.EndY), Pace: pace})
	return reply{Data: object{
		"message": "Dragged." + news, "startX": a.StartX, "startY": a.StartY, "endX": a.EndX, "endY": a.EndY, "steps": pace.Moves, "delayMs": pace.Rest.Milliseconds(),
	}}, err
}

func (a idArg) operate(ctx context.Context, ws *workspace.Workspace, step ui.Step, done string) (object, error) {
	shown, n, err := a.find(ctx, ws)
	if err != nil {
		return nil, err
	}
	step.Element = shown.Element(n)
	_, news, err := act(ctx, ws, shown.view, step)
	return object{"message": done + " " + step.Element.Raw + "." + news, "automationId": a.AutomationID}, err
}

func uiSetValue(ctx context.Context, ws *workspace.Workspace, a struct {
	idArg
	Value *string `json:"value" required:"true"`
}) (reply, error) {
	fields, err := a.operate(ctx, ws, ui.Step{Action: "set", Value: *a.Value}, "Set")
	if err != nil {
		return fail(err)
	}
	fields["value"] = *a.Value
	return data(fields)
}

func uiInvoke(ctx context.Context, ws *workspace.Workspace, a idArg) (reply, error) {
	fields, err := a.operate(ctx, ws, ui.Step{Action: "invoke"}, "Invoked")
	return reply{Data: fields}, err
}

func uiSendKeys(ctx context.Context, ws *workspace.Workspace, a struct {
	Keys string `json:"keys" doc:"Such as ctrl+a delete"`
	Text string `json:"text"`
	settleArg
}) (reply, error) {
	step, done := ui.Step{Action: "type", Value: a.Text}, "Typed the text."
	if a.Text == "" {
		chords := each(strings.Fields(a.Keys), func(chord string) string {
			at := strings.LastIndexByte(chord, '+') + 1
			return chord[:at] + cmp.Or(map[string]string{"bs": "backspace", "ins": "insert"}[strings.ToLower(chord[at:])], chord[at:])
		})
		step, done = ui.Step{Action: "press", Value: strings.Join(chords, " ")}, "Pressed "+a.Keys+"."
	}
	if step.Value == "" {
		return failf("give keys or text")
	}
	view, err := viewOfApp(ctx, ws)
	if err != nil {
		return fail(err)
	}
	_, news, err := act(ctx, ws, view, step)
	a.settle(ctx)
	return reply{Data: object{"message": done + news}}, err
}
