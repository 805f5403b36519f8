package atspi

import (
	"context"
	"errors"
	"image"
	"math"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/vise-ide/vise/internal/ui"
)

func (a *app) Scroll(ctx context.Context, key string, right, down float64) error {
	const perScreen, most = 6, 400 // turns of the wheel
	windows, err := a.front(ctx)
	if err != nil {
		return err
	}
	at := ui.Middle(windows[len(windows)-1].Box)
	for w, _ := a.widget(key); w != nil; w = w.parent {
		if !w.seen.Empty() {
			at = ui.Middle(w.seen)
			break
		}
	}
	err = a.x.Move(at)
	for button, screens := range map[byte]float64{4: -down, 5: down, 6: -right, 7: right} {
		for range int(math.Ceil(min(screens*perScreen, most))) {
			err = errors.Join(err, a.x.Button(button, true), a.x.Button(button, false))
		}
	}
	return err
}

// reveal asks the toolkit to scroll to a widget, and where that cannot, moves the scroll bars around it.
func (a *app) reveal(ctx context.Context, w *widget) {
	const anywhere = uint32(6)
	var done bool
	if a.ask(ctx, w.object, "Component.ScrollTo", anywhere)(&done) == nil && done {
		return
	}
	for pane := w.parent; pane != nil; pane = pane.parent {
		for _, bar := range pane.bars() {
			a.seek(ctx, w, pane, bar)
		}
	}
}

// seek moves a bar until a widget is within its pane. The unit of a bar is the toolkit's own, so it halves the range where
// it knows the direction, and otherwise goes through it.
func (a *app) seek(ctx context.Context, w, pane, bar *widget) {
	const tries, layout = 200, 20 * time.Millisecond // a toolkit moves its widgets with the next frame
	var low, high, at float64
	if errors.Join(a.get(ctx, bar.object, "Value", "MinimumValue")(&low), a.get(ctx, bar.object, "Value", "MaximumValue")(&high),
		a.get(ctx, bar.object, "Value", "CurrentValue")(&at)) != nil {
		return
	}
	along := func(p image.Point) int { return p.Y }
	if bar.extent.Dx() > bar.extent.Dy() {
		along = func(p image.Point) int { return p.X }
	}
	room := a.extentOf(ctx, pane)
	for try := 0; try < tries && high-low >= 1; try++ {
		switch extent := a.extentOf(ctx, w); {
		case extent.Empty() && at >= high && try > 0:
			return
		case extent.Empty():
			at = min(low+float64(try*along(room.Size())), high)
		case along(ui.Middle(extent)) < along(room.Min):
			high, at = at, math.Floor((low+at)/2)
		case along(ui.Middle(extent)) >= along(room.Max):
			low, at = at, math.Ceil((at+high)/2)
		default:
			return
		}
		if a.setNumber(ctx, bar, at) != nil || !ui.Pause(ctx, layout) {
			return
		}
	}
}

func (a *app) setNumber(ctx context.Context, w *widget, number float64) error {
	return a.ask(ctx, w.object, "org.freedesktop.DBus.Properties.Set", prefix+"Value", "CurrentValue", dbus.MakeVariant(number))()
}
