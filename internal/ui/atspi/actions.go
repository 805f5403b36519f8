package atspi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/x11"
)

// widget gives one as it was last read.
func (a *app) widget(key string) (*widget, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if w := a.widgets[key]; w != nil {
		return w, nil
	}
	return nil, ui.Unready("is gone")
}

func (a *app) Aim(ctx context.Context, key string) (image.Point, error) {
	w, err := a.widget(key)
	if err != nil {
		return image.Point{}, err
	}
	if w.seen.Empty() {
		a.reveal(ctx, w)
		return image.Point{}, ui.Unready("is not in view. invoke acts without the pointer")
	}
	windows, err := a.windows()
	if over, covered := cover(windows, w); covered && (over.Popup || a.isModal(over)) {
		return image.Point{}, ui.Unready(fmt.Sprintf("is covered by the window %q", over.Title))
	} else if at := slices.IndexFunc(windows, func(window x11.Window) bool { return window.ID == w.window }); covered && at >= 0 && a.mayTake() == nil {
		a.activate(ctx, windows[at])
	}
	at := ui.Middle(w.seen)
	if role := roles[w.role]; role == "checkbox" || role == "radio" { // Qt takes no click on the room beside the text
		at.X = min(at.X, w.seen.Min.X+w.seen.Dy()/2)
	}
	return at.Sub(first(windows).Box.Min), err
}

func (a *app) isModal(window x11.Window) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, w := range a.widgets {
		if w.window == window.ID && w.states.has(stateModal) {
			return true
		}
	}
	return false
}

// mayTake refuses to take the person's pointer or keys while the guard is on.
func (a *app) mayTake() error {
	if a.display.Guarded() && !a.private {
		return errors.New("the focus guard is on, and this app is on the person's display, so only invoke, set and select can act on it. Start it again to use the pointer and the keys")
	}
	return nil
}

// activate waits until the window has the keys, and reports whether it has.
func (a *app) activate(ctx context.Context, w x11.Window) bool {
	if now, _ := a.x.Foreground(); now.ID == w.ID && !a.private {
		return true
	}
	a.x.Activate(w)
	for range 100 {
		if now, _ := a.x.Foreground(); now.Pid == w.Pid {
			return true
		} else if !ui.Pause(ctx, 10*time.Millisecond) {
			break
		}
	}
	return false
}

// front brings the app forward, so that input can reach no other. It gives the app's windows.
func (a *app) front(ctx context.Context) ([]x11.Window, error) {
	if err := a.mayTake(); err != nil {
		return nil, err
	}
	windows, err := a.windows()
	if err != nil || len(windows) == 0 {
		return nil, errors.Join(err, errors.New("the app has no window on the screen"))
	}
	// A menu holds the keys and the pointer, and closes if its window loses the focus.
	now, _ := a.x.Foreground()
	if top := windows[len(windows)-1]; top.Popup && now.Pid == a.process.Pid || now.ID == top.ID && a.isUppermost(top) {
		return windows, nil
	}
	for _, w := range windows {
		if !w.Popup && (a.private || w == windows[len(windows)-1] || windows[len(windows)-1].Popup) && !a.activate(ctx, w) {
			return nil, errors.New("the window manager has not let the app come to the front")
		}
	}
	return windows, nil
}

func (a *app) isUppermost(w x11.Window) bool {
	all, _ := a.x.Windows()
	return !a.private || len(all) > 0 && all[len(all)-1].ID == w.ID
}

func (a *app) Pointer(ctx context.Context, g ui.Gesture) error {
	windows, err := a.front(ctx)
	if err != nil {
		return err
	}
	origin, button := first(windows).Box.Min, byte(1)
	for _, at := range []*image.Point{&g.At, g.To} {
		if at != nil && !slices.ContainsFunc(windows, func(w x11.Window) bool { return at.Add(origin).In(w.Box) }) {
			return errors.New("that point is outside the app's windows")
		}
	}
	if g.Right {
		button = 3
	}
	a.notDouble(ctx, g)
	err = a.x.Move(g.At.Add(origin))
	for range g.Clicks {
		err = errors.Join(err, a.x.Button(button, true), a.x.Button(button, false))
	}
	if g.To != nil {
		err = errors.Join(err, a.x.Button(button, true))
		for _, at := range g.Path() {
			ui.Pause(ctx, cmp.Or(g.Rest, 20*time.Millisecond)) // a toolkit takes moves that come at once for one
			err = errors.Join(err, a.x.Move(at.Add(origin)))
		}
		ui.Pause(ctx, 50*time.Millisecond)
		err = errors.Join(err, a.x.Button(button, false))
	}
	return err
}

// notDouble keeps a click from counting with the one before it, at the same place.
func (a *app) notDouble(ctx context.Context, g ui.Gesture) {
	const doubleClick = 420 * time.Millisecond
	a.mu.Lock()
	pause := time.Until(a.clicked.Add(doubleClick))
	if g.At != a.clickedAt {
		pause = 0
	}
	a.clicked, a.clickedAt = time.Now().Add(max(pause, 0)), g.At
	a.mu.Unlock()
	ui.Pause(ctx, pause)
}

func (a *app) Operate(ctx context.Context, key string, op ui.Operation, values ...string) error {
	w, err := a.widget(key)
	if err != nil {
		return err
	}
	// does reports whether the toolkit has taken a call.
	does := func(o object, method string, args ...any) (done bool) {
		return a.ask(ctx, o, method, args...)(&done) == nil && done
	}
	switch op {
	case ui.Reveal:
		a.reveal(ctx, w)
		return ctx.Err()
	case ui.Focus:
		if _, err := a.front(ctx); err != nil || w.states.has(stateFocused) {
			return err
		} else if does(w.object, "Component.GrabFocus") {
			if w.offers("EditableText") {
				_ = a.caretBeforeEnd(ctx, w, 0) // or it stays where the toolkit has put it
			}
			return nil
		}
	case ui.Invoke:
		// GTK 3 answers nothing more until the callback returns, which one that runs a dialog does not. A click takes nobody's pointer here.
		if a.serial && a.private && !w.seen.Empty() {
			if at, err := a.Aim(ctx, key); err == nil {
				return a.Pointer(ctx, ui.Gesture{At: at, Clicks: 1})
			}
		}
		// Elsewhere too the reply may come only when such a dialog closes, so it is waited for only a moment.
		if w.offers("Action") {
			soon, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
			defer cancel()
			var done bool
			if err := a.ask(soon, w.object, "Action.DoAction", int32(0))(&done); done || err != nil && soon.Err() != nil {
				return ctx.Err()
			}
		}
	case ui.Set:
		if w.offers("Value") && roles[w.role] != "textbox" && w.role != roleComboBox {
			number, err := strconv.ParseFloat(strings.TrimSpace(values[0]), 64)
			if err != nil {
				return fmt.Errorf("a %s is set to a number", roles[w.role])
			}
			return a.setNumber(ctx, w, number)
		} else if w.offers("EditableText") && w.role != roleComboBox && does(w.object, "EditableText.SetTextContents", values[0]) {
			return nil
		}
	case ui.Select:
		options := w.options()
		at := slices.IndexFunc(options, func(option *widget) bool { return len(values) == 1 && strings.EqualFold(option.text(), values[0]) })
		if w.role == roleComboBox && at >= 0 && w.offers("Selection") && does(w.object, "Selection.SelectChild", int32(at)) {
			return nil
		}
	}
	return cmp.Or(ctx.Err(), errors.ErrUnsupported)
}

func (a *app) Resize(_ context.Context, size image.Point) error {
	windows, err := a.windows()
	if err != nil || len(windows) == 0 {
		return errors.Join(err, errors.New("the app has no window on the screen"))
	}
	return a.x.Resize(first(windows), size)
}

// Settle reads until two trees are alike. On the private display it also does a window manager's job, and gives a new window the keys.
func (a *app) Settle(ctx context.Context) {
	const quiet, restless = 60 * time.Millisecond, 1500 * time.Millisecond
	var before *ui.Node
	for late := time.Now().Add(restless); ui.Pause(ctx, quiet) && (before == nil || time.Now().Before(late)); {
		if windows, _ := a.windows(); a.private && len(windows) > 0 && !windows[len(windows)-1].Popup {
			if now, _ := a.x.Foreground(); now.ID != windows[len(windows)-1].ID {
				a.x.Activate(windows[len(windows)-1])
				before = nil
			}
		}
		now, err := a.Tree(ctx, ui.Reading{})
		if err != nil || before != nil && ui.Same(before, now) {
			return
		}
		before = now
	}
}
