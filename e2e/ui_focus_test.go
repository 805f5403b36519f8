//go:build linux

package e2e

import (
	"fmt"
	"image"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/visetest"
	"github.com/vise-ide/vise/internal/x11"
)

// desk is a person's display, with a window manager and their editor in the foreground.
func desk(t *testing.T) (env caller.Env, x *x11.Conn) {
	needsDesktop(t, "gi, PyQt6")
	visetest.NeedsCommand(t, "openbox")
	name := fmt.Sprintf(":%d", 52000+rand.IntN(5000))
	env = caller.Env{"DISPLAY=" + name, "XDG_RUNTIME_DIR=" + t.TempDir(), "GSETTINGS_BACKEND=memory"}
	start := func(ready string, command ...string) string {
		p, err := proc.Start(proc.Spec{Command: command, Env: caller.Local("test").Env.With(env...)})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(p.Stop)
		said, err := p.AwaitLine(t.Context(), text.NewPattern(ready)())
		if err != nil {
			t.Fatal(err)
		}
		return said
	}
	start(`(?m)^(\d+)\n`, "Xvfb", name, "-displayfd", "1", "-nolisten", "tcp", "-nolisten", "unix", "-noreset", "-screen", "0", "1280x1000x24")
	env = env.With("DBUS_SESSION_BUS_ADDRESS=" + start(`(unix:\S+)\n`, "dbus-daemon", "--session", "--nofork", "--print-address", "--address=unix:abstract=vise-desk"+name[1:]))
	start(`(managing)`, "openbox", "--startup", "echo managing")
	start(`(shown)`, "/usr/bin/python3", "-uc", "from PyQt6.QtWidgets import *\napp = QApplication([])\nw = QLineEdit(windowTitle='Editor')\nw.resize(1200, 900)\nw.show()\nprint('shown')\napp.exec()")
	x, err := x11.Dial(t.Context(), env)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(x.Close)
	awaitForeground(t, x, "Editor")
	return env, x
}

func awaitForeground(t *testing.T, x *x11.Conn, title string) (w x11.Window) {
	visetest.Eventually(t, title+" in the foreground", func() bool { w, _ = x.Foreground(); return w.Title == title })
	return w
}

func TestTheFocusGuardAndItsAudit(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "debugpy", "pyright")
	env, x := desk(t)
	editor := awaitForeground(t, x, "Editor")
	d := drive(t, "form", env...)
	audit := visetest.Args{"show": "focus"}
	cycle := func(session string) {
		d.OK("build", patient(visetest.Args{}))
		d.OK("debug_start", patient(visetest.Args{"program": "form_gtk.py", "breakpoints": "form_gtk.py#save", "until": ".*"}))
		d.open(visetest.Args{"attach": session})
		d.act("type|Name|Ada; click|Save", `stopped at breakpoint`)
		d.OK("debug_step", step("continue"), `^\+ "Saved Ada, `)
	}

	d.OK("configure", visetest.Args{"setting": "focus_guard", "value": "on"}, `^The focus guard is on`)
	d.w.Run("stop") // it outlasts the server
	d.OK("status", nil, `^The focus guard is on`)
	cycle("session 1")
	d.OK("run", patient(visetest.Args{"program": "form_qt.py"}))
	d.open(visetest.Args{"attach": "program 1"}, `button "Help"`)
	d.OK("ui_snapshot", audit, `^In the foreground of display :\d+: "Editor"`, `^0 changes`)
	if windows, _ := x.Windows(); len(windows) != 1 || windows[0].Title != "Editor" {
		t.Errorf("the person's display has %+v", windows)
	}
	d.OK("debug_step", step("stop"))

	d.OK("configure", visetest.Args{"setting": "focus_guard", "value": "off"}, `^The focus guard is off`)
	cycle("session 2")
	awaitForeground(t, x, "Sign up")
	d.OK("ui_snapshot", audit, `^1 change`, `^[\d:.]+ "Sign up" of python3\S* .*\(pid \d+\), guard off$`)
	d.OK("control", visetest.Args{"id": "focus", "action": "clear"}, `^Cleared focus`)
	d.OK("ui_snapshot", audit, `^0 changes`)

	// An app that is on the person's display already can be seen under their window, and gets neither pointer nor keys.
	uncovered := d.Picture("ui_screenshot", visetest.Args{"element": "Later"})
	x.Activate(editor)
	awaitForeground(t, x, "Editor")
	d.OK("configure", visetest.Args{"setting": "focus_guard", "value": "on"})
	d.refuses("click|Far", `^The focus guard is on, and this app is on the person's display`)
	d.act("invoke|Far", `^\+ "Reached"`)
	covered := d.Picture("ui_screenshot", visetest.Args{"element": "Later"})
	if counts := colours(covered); len(counts) < 5 || covered.Bounds() != uncovered.Bounds() || covered.Bounds() == (image.Rectangle{}) {
		t.Errorf("covered, the button has %d colours", len(counts))
	}
	if log := d.OK("ui_snapshot", audit, `^1 change`); !strings.Contains(log, `"Editor"`) {
		t.Error(log)
	}
}
