// Package atspi drives desktop apps on Linux. It reads their widgets over AT-SPI, and has X11 find their windows, take
// pictures and make input. A program that is paused answers nothing over AT-SPI, and can still be seen.
package atspi

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/display"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/running"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/x11"
)

// Desktop is a ui.Desktop.
type Desktop struct{ Display *display.Service }

// app is a ui.App. Its one goroutine watches for the end of the program or its display, and then closes both connections.
type app struct {
	display *display.Service
	process running.Process
	x       *x11.Conn
	private bool // it is on the private display
	record  ui.Record
	life    context.Context
	end     func()
	done    chan struct{}

	joining chan struct{} // a token that guards the setting of the four fields below
	bus     *dbus.Conn
	root    object
	// relative says that it knows places only within their window, as GTK 4 does.
	relative bool
	serial   bool // it is GTK 2 or 3, which takes one call at a time

	mu        sync.Mutex // guards the fields below
	widgets   map[string]*widget
	kept      map[uint32]bool // the windows that have been seen
	clicked   time.Time
	clickedAt image.Point
}

// Attach looks on the display that the process itself has been given. Nothing announces a first window to a stranger.
func (d Desktop) Attach(ctx context.Context, root func() int) (ui.App, error) {
	var x *x11.Conn
	var name string
	why := errors.New("it has not started")
	for ; ; ui.Pause(ctx, 25*time.Millisecond) {
		process, err := running.Describe(context.WithoutCancel(ctx), root())
		if env := caller.Env(process.Env); err == nil && ctx.Err() == nil && (x == nil || env.Get("DISPLAY") != name) {
			if x != nil {
				x.Close()
			}
			if name = env.Get("DISPLAY"); name == "" {
				return nil, errors.New("it has no DISPLAY. With `configure setting=focus_guard value=on`, programs start on a private one")
			} else if x, err = x11.Dial(ctx, env); err != nil {
				return nil, err
			}
			why = fmt.Errorf("it has none on the X display %s", name)
		}
		if ctx.Err() != nil {
			if x != nil {
				x.Close()
			}
			return nil, why
		} else if err != nil {
			continue
		}
		windows, _ := x.Windows() // then the program ends too
		for _, w := range windows {
			if owner, err := running.Describe(ctx, w.Pid); err == nil && !w.Popup && running.Descends(ctx, w.Pid, process.Pid) {
				return d.open(x, owner), nil
			}
		}
	}
}

func (d Desktop) open(x *x11.Conn, process running.Process) *app {
	a := &app{
		display: d.Display, process: process, x: x, private: d.Display.IsPrivate(caller.Env(process.Env).Get("DISPLAY")),
		done: make(chan struct{}), joining: make(chan struct{}, 1), kept: map[uint32]bool{},
	}
	a.life, a.end = context.WithCancel(context.Background())
	_, _ = a.windows() // so that their pictures are kept from now on
	go func() {
		defer close(a.done)
		for a.lives() && ui.Pause(a.life, 100*time.Millisecond) { // only a parent is told of a process's end
		}
		a.end()
		x.Close()
	}()
	return a
}

// lives notes the app's end, if that has come.
func (a *app) lives() bool {
	select {
	case <-a.x.Done():
		a.record.End("its display has ended")
	default:
		if !running.Runs(a.process.Pid) {
			a.record.End(fmt.Sprint(a.process, " has ended"))
		}
	}
	_, ended := a.record.State()
	return ended == ""
}

func (a *app) Record() *ui.Record       { return &a.record }
func (a *app) Process() running.Process { return a.process }

func (a *app) Close() {
	a.end()
	<-a.done
}

// windows lists the app's own, from the bottom to the top.
func (a *app) windows() ([]x11.Window, error) {
	all, err := a.x.Windows()
	all = slices.DeleteFunc(all, func(w x11.Window) bool { return w.Pid != a.process.Pid })
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, w := range all {
		if !a.kept[w.ID] && !a.private {
			a.x.Keep(w)
		}
		a.kept[w.ID] = true
	}
	return all, err
}

// object is something that a program offers on the bus.
type object struct {
	Name string
	Path dbus.ObjectPath
}

const prefix = "org.a11y.atspi."

// ask sends a call, and gives the function that waits for its reply. Many are on their way at once.
func (a *app) ask(ctx context.Context, o object, method string, args ...any) func(results ...any) error {
	if !strings.HasPrefix(method, "org.") {
		method = prefix + method
	}
	call := a.bus.Object(o.Name, o.Path).GoWithContext(ctx, method, 0, make(chan *dbus.Call, 1), args...)
	return func(results ...any) error {
		if <-call.Done; call.Err != nil || len(results) == 0 {
			return call.Err
		}
		return call.Store(results...)
	}
}

func (a *app) get(ctx context.Context, o object, face, property string) func(results ...any) error {
	return a.ask(ctx, o, "org.freedesktop.DBus.Properties.Get", prefix+face, property)
}

// join finds the app on the accessibility bus, on which it may appear a moment after its window.
func (a *app) join(ctx context.Context) error {
	select {
	case a.joining <- struct{}{}:
		defer func() { <-a.joining }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if a.bus == nil {
		bus, err := a.dialBus(ctx)
		if err != nil {
			return fmt.Errorf("cannot reach the accessibility bus of %s: %w. Debian's package for it is at-spi2-core", a.process, err)
		}
		a.bus = bus
	}
	for late := time.Now().Add(2 * limits.Actionable); a.root.Name == ""; {
		var apps []object
		if err := a.ask(ctx, object{prefix + "Registry", "/org/a11y/atspi/accessible/root"}, "Accessible.GetChildren")(&apps); err != nil {
			return fmt.Errorf("the accessibility bus has failed: %w", err)
		}
		for _, each := range apps {
			var pid uint32
			var toolkit, version string
			_ = a.ask(ctx, object{"org.freedesktop.DBus", "/org/freedesktop/DBus"}, "org.freedesktop.DBus.GetConnectionUnixProcessID", each.Name)(&pid) // it has left
			if int(pid) != a.process.Pid {
				continue
			} else if err := errors.Join(a.get(ctx, each, "Application", "ToolkitName")(&toolkit), a.get(ctx, each, "Application", "Version")(&version)); ctx.Err() != nil {
				return err
			}
			gtk := strings.EqualFold(toolkit, "gtk")
			a.root, a.serial = each, gtk && (strings.HasPrefix(version, "2.") || strings.HasPrefix(version, "3."))
			a.relative = gtk && !a.serial
		}
		if a.root.Name == "" && (time.Now().After(late) || !ui.Pause(ctx, 25*time.Millisecond)) {
			return errSilent
		}
	}
	return nil
}

var errSilent = errors.New("the program does not offer its widgets")

func (a *app) dialBus(ctx context.Context) (*dbus.Conn, error) {
	dial := func(life context.Context, address string) (*dbus.Conn, error) {
		if !strings.HasPrefix(address, "unix:") || strings.Contains(address, ";") {
			return nil, fmt.Errorf("%.80q is no address of a local bus", address)
		}
		return dbus.Connect(address, dbus.WithContext(life))
	}
	env := caller.Env(a.process.Env)
	address := env.Get("AT_SPI_BUS_ADDRESS")
	if address == "" {
		at := env.Get("DBUS_SESSION_BUS_ADDRESS")
		if at == "" {
			at = "unix:path=" + env.Get("XDG_RUNTIME_DIR") + "/bus"
		}
		session, err := dial(ctx, at)
		if err != nil {
			return nil, err
		}
		defer session.Close()
		if err := session.Object("org.a11y.Bus", "/org/a11y/bus").CallWithContext(ctx, "org.a11y.Bus.GetAddress", 0).Store(&address); err != nil {
			return nil, err
		}
	}
	return dial(a.life, address)
}
