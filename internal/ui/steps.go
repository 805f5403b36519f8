package ui

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// Action is what a step does.
type Action string

// Enum lists the values for a tool's schema.
func (Action) Enum() []string {
	return []string{
		"click", "double_click", "right_click", "hover", "drag", "scroll", "type", "press", "set", "select", "invoke", "upload",
		"accept", "dismiss", "navigate", "resize", "eval", "wait", "screenshot",
	}
}

// Step is one thing that is done to a view.
type Step struct {
	Action  Action  `json:"action" required:"true"`
	Element Element `json:"element"`
	Value   string  `json:"value" doc:"Text, keys (Ctrl+A), option, file, drag target, up/down, URL, WxH, script or state"`
	Pace    Pace    // of a drag; no tool's schema has it
}

func (s Step) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %.60s", s.Action, s.Element.Raw))
}

// takes says for each action whether it has an element and a value: r if that is required, o if optional.
var takes = map[Action]string{
	"click": "r-", "double_click": "r-", "right_click": "r-", "hover": "r-", "invoke": "r-", "drag": "rr", "scroll": "oo",
	"type": "or", "press": "or", "set": "ro", "select": "ro", "upload": "rr", "accept": "-o", "dismiss": "--",
	"navigate": "-r", "resize": "-r", "eval": "or", "wait": "oo", "screenshot": "oo",
}

// doing is a step that has been checked.
type doing func(ctx context.Context, a *acting) error

// prepare checks a step, so that a mistake in a late one is found before any is taken.
func (s *Service) prepare(ctx context.Context, step Step) (do doing, err error) {
	for i, given := range []bool{step.Element.Given(), step.Value != ""} {
		if name := []string{"element", "value"}[i]; takes[step.Action][i] == 'r' && !given {
			return nil, fmt.Errorf("%s needs %s", step.Action, name)
		} else if takes[step.Action][i] == '-' && given {
			return nil, fmt.Errorf("%s takes no %s", step.Action, name)
		}
	}
	if len(step.Value) > limits.TypedText {
		return nil, fmt.Errorf("value is longer than the limit of %d KB", limits.TypedText>>10)
	}
	e, value := step.Element, step.Value
	switch step.Action {
	case "drag":
		var to Element
		return func(ctx context.Context, a *acting) error { return a.drag(ctx, e, to, step.Pace) }, to.UnmarshalText([]byte(value))
	case "scroll":
		return prepareScroll(e, value)
	case "type":
		return func(ctx context.Context, a *acting) error {
			return a.atFocus(ctx, e, func() error { return a.Type(ctx, value) })
		}, nil
	case "press":
		chords, err := parseChords(value)
		return func(ctx context.Context, a *acting) error {
			return a.atFocus(ctx, e, func() error { return a.Press(ctx, chords) })
		}, err
	case "set", "select":
		return func(ctx context.Context, a *acting) error { return a.set(ctx, e, value, step.Action == "select") }, nil
	case "invoke":
		return func(ctx context.Context, a *acting) error { return a.operate(ctx, e, Invoke) }, nil
	case "upload":
		paths, err := s.uploads(ctx, value)
		return func(ctx context.Context, a *acting) error { return a.operate(ctx, e, Upload, paths...) }, err
	case "accept", "dismiss":
		return func(ctx context.Context, a *acting) error { return a.answer(ctx, step.Action == "accept", value) }, nil
	case "navigate":
		if to := strings.ToLower(strings.TrimSpace(value)); slices.Contains([]string{"back", "forward", "reload"}, to) {
			value = to
		} else if value, err = s.files.locate(ctx, value); err != nil {
			return nil, err
		}
		return func(ctx context.Context, a *acting) error { return a.navigate(ctx, value) }, nil
	case "resize":
		var size Size
		err := size.UnmarshalText([]byte(value))
		return func(ctx context.Context, a *acting) error { return a.Resize(ctx, size.Point) }, err
	case "eval":
		return func(ctx context.Context, a *acting) error { return a.evaluate(ctx, e, value) }, nil
	case "wait":
		return prepareWait(e, value)
	case "screenshot":
		var region Region
		if value != "" {
			err = region.UnmarshalText([]byte(value))
		}
		return func(ctx context.Context, a *acting) error { return a.photograph(ctx, e, region) }, err
	}
	g := Gesture{Clicks: map[Action]int{"click": 1, "right_click": 1, "double_click": 2}[step.Action], Right: step.Action == "right_click"}
	return func(ctx context.Context, a *acting) error { return a.point(ctx, e, g) }, nil
}

func prepareScroll(e Element, value string) (doing, error) {
	const screen, end = 0.9, 1e6
	by, known := map[string][2]float64{
		"down": {0, screen}, "up": {0, -screen}, "right": {screen, 0}, "left": {-screen, 0}, "bottom": {0, end}, "top": {0, -end},
	}[strings.ToLower(strings.TrimSpace(value))]
	if value == "" && e.Given() {
		return func(ctx context.Context, a *acting) error {
			return a.on(ctx, e, false, func(n *Node) error { return a.Operate(ctx, n.Key, Reveal) })
		}, nil
	} else if !known {
		return nil, errors.New("scroll takes value up, down, left, right, top or bottom; or only an element, to bring it into view")
	}
	return func(ctx context.Context, a *acting) error {
		if !e.Given() {
			return a.Scroll(ctx, "", by[0], by[1])
		}
		return a.on(ctx, e, false, func(n *Node) error { return a.Scroll(ctx, n.Key, by[0], by[1]) })
	}, nil
}

func (s *Service) uploads(ctx context.Context, value string) (paths []string, err error) {
	for name := range strings.Lines(strings.TrimSpace(value)) {
		path, err := s.Roots.Own(ctx, strings.TrimSpace(name))
		if err != nil {
			return nil, err
		} else if !project.IsFile(path.Abs) {
			return nil, fmt.Errorf("there is no file %.200s. Several files are a line each", path.Shown)
		}
		paths = append(paths, path.Abs)
	}
	return paths, nil
}

// on waits until an element is there and try no longer fails with an Unready.
func (a *acting) on(ctx context.Context, e Element, enabled bool, try func(*Node) error) error {
	css := selectors(e)
	for late, pause := time.Now().Add(limits.Actionable), 10*time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		t, err := a.read(ctx, Reading{Selectors: css})
		var n *Node
		if err == nil {
			n, err = a.resolve(t, e, css)
		}
		if err == nil && enabled && n.Is(Disabled) {
			err = Unready("is disabled")
		} else if err == nil {
			a.target, err = n.identity, try(n)
		}
		if _, unready := errors.AsType[Unready](err); !unready {
			return err
		}
		if deadline, _ := ctx.Deadline(); time.Now().After(late) || time.Until(deadline) < 2*pause || !Pause(ctx, pause) {
			return e.explain(err)
		}
	}
}

func (a *acting) operate(ctx context.Context, e Element, op Operation, values ...string) error {
	return a.on(ctx, e, true, func(n *Node) error {
		err := a.Operate(ctx, n.Key, op, values...)
		if errors.Is(err, errors.ErrUnsupported) {
			return fmt.Errorf("%s does not take %s", n.label(), op)
		}
		return err
	})
}

func (a *acting) aim(ctx context.Context, e Element, enabled bool) (at image.Point, err error) {
	if e.point != nil {
		return *e.point, nil
	}
	err = a.on(ctx, e, enabled, func(n *Node) (err error) {
		at, err = a.Aim(ctx, n.Key)
		return err
	})
	return at, err
}

func (a *acting) point(ctx context.Context, e Element, g Gesture) (err error) {
	if g.At, err = a.aim(ctx, e, g.Clicks > 0); err != nil {
		return err
	}
	return a.Pointer(ctx, g)
}

func (a *acting) click(ctx context.Context, n *Node) error {
	at, err := a.Aim(ctx, n.Key)
	if err != nil {
		return err
	}
	return a.Pointer(ctx, Gesture{At: at, Clicks: 1})
}

// drag aims at each end twice, since scrolling to one may move the other.
func (a *acting) drag(ctx context.Context, from, to Element, pace Pace) error {
	var ends [4]image.Point
	for i, e := range []Element{from, to, from, to} {
		var err error
		if ends[i], err = a.aim(ctx, e, i%2 == 0); err != nil {
			return err
		}
	}
	if ends[1] != ends[3] || ends[0] != ends[2] {
		if again, err := a.aim(ctx, from, true); err != nil || again != ends[2] {
			return errors.Join(err, errors.New("the two do not fit on the screen together. A step with resize makes room"))
		}
	}
	return a.Pointer(ctx, Gesture{At: ends[2], To: &ends[3], Pace: pace})
}

func (a *acting) atFocus(ctx context.Context, e Element, input func() error) (err error) {
	if e.point != nil {
		err = a.Pointer(ctx, Gesture{At: *e.point, Clicks: 1})
	} else if e.Given() {
		err = a.on(ctx, e, true, func(n *Node) error {
			if err := a.Operate(ctx, n.Key, Focus); !errors.Is(err, errors.ErrUnsupported) {
				return err
			}
			return a.click(ctx, n)
		})
	}
	if err != nil {
		return err
	}
	return input()
}

// set gives an element a value, in the way that suits its role.
func (a *acting) set(ctx context.Context, e Element, value string, selecting bool) error {
	var list *Node
	err := a.on(ctx, e, true, func(n *Node) error {
		if slices.Contains([]string{"checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"}, n.Role) {
			wanted, known := text.Truth(value)
			if wanted = wanted || selecting && value == ""; !known && !wanted {
				return fmt.Errorf("%s is set to true or false", n.label())
			} else if wanted == n.Is(Checked) {
				return nil
			}
			return a.click(ctx, n)
		}
		err := errors.ErrUnsupported
		if n.Is("readonly") {
			return fmt.Errorf("%s is read-only", n.label())
		} else if !selecting {
			err = a.Operate(ctx, n.Key, Set, value)
		}
		chooses := selecting || n.Role == "combobox" || n.Role == "listbox"
		if errors.Is(err, errors.ErrUnsupported) && chooses {
			err = a.Operate(ctx, n.Key, Select, strings.FieldsFunc(value, func(r rune) bool { return r == '\n' || r == '\r' })...)
		}
		switch {
		case !errors.Is(err, errors.ErrUnsupported):
			return err
		case !chooses:
			return fmt.Errorf("%s has no value to set", n.label())
		case value == "":
			return a.click(ctx, n)
		}
		if list = n; n.Role == "combobox" && !n.Is("expanded") {
			return a.click(ctx, n)
		}
		return nil
	})
	if err != nil || list == nil {
		return err
	}
	return a.choose(ctx, list, value)
}

// choose clicks an option, as a person does in a list that has no value of its own. The options of a combobox may be anywhere.
func (a *acting) choose(ctx context.Context, list *Node, name string) error {
	a.Settle(ctx)
	var option part
	for _, role := range []string{"option", "menuitem", "listitem", "row", "treeitem", "tab", "radio"} {
		option.readings = append(option.readings, reading{role: role, pattern: pattern{words: name, quoted: true}})
	}
	e := Element{Raw: fmt.Sprintf("option %q", name), parts: []part{option}}
	if list.Role != "combobox" {
		a.service.mu.Lock()
		e.parts = []part{{ref: a.refOf(list)}, option}
		a.service.mu.Unlock()
	}
	return a.point(ctx, e, Gesture{Clicks: 1})
}

func (a *acting) answer(ctx context.Context, accept bool, value string) error {
	if page, ok := a.Surface.(Page); ok {
		dialog, _ := a.Record().State()
		if dialog == nil {
			return errors.New("no alert, confirm or prompt is open. A dialog of the page's own has buttons to click")
		} else if value == "" {
			value = dialog.Default
		}
		return page.Answer(ctx, accept, value)
	}
	t, err := a.read(ctx, Reading{})
	switch {
	case err != nil:
		return err
	case t.first(func(n *Node) bool { return n.Role == "dialog" || n.Role == "alertdialog" }) == nil:
		return errors.New("no dialog is open")
	case accept:
		return a.Type(ctx, value+"\n")
	}
	return a.Press(ctx, []Chord{{Named("escape")}})
}

func (a *acting) navigate(ctx context.Context, to string) error {
	page, err := a.page("navigates")
	if err != nil {
		return err
	}
	return page.Navigate(ctx, to)
}

func (a *acting) evaluate(ctx context.Context, e Element, script string) error {
	page, err := a.page("runs scripts")
	if err != nil {
		return err
	}
	run := func(n *Node) error {
		value, err := page.Evaluate(ctx, n.Key, script)
		if err == nil {
			a.outcome.Values = append(a.outcome.Values, a.service.files.shown(value))
		}
		return err
	}
	if e.Given() {
		return a.on(ctx, e, false, run)
	} else if _, err := a.read(ctx, Reading{}); err != nil { // which says if the caller may not see the page
		return err
	}
	return run(new(Node))
}
