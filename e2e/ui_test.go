//go:build linux

package e2e

import (
	"image"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

// driver is a client that drives pages and apps.
type driver struct {
	*visetest.Client
	t *testing.T
	w *visetest.Workspace
}

// drive unpacks a sample. Its Python is Debian's, which has GTK and Qt, and it starts with no display.
func drive(t *testing.T, sample string, env ...string) driver {
	w := visetest.New(t)
	w.Unpack(filepath.Join("testdata", "ui", sample+".txtar"))
	bin := t.TempDir()
	if err := os.Symlink("/usr/bin/python3", filepath.Join(bin, "python3")); err != nil {
		t.Fatal(err)
	}
	w = w.WithEnv("DISPLAY=", "PATH="+bin+":"+w.Env.Get("PATH")).WithEnv(env...)
	return driver{w.Connect("--allow", "run"), t, w}
}

func (d driver) in(t *testing.T) driver {
	w := d.w.For(t)
	return driver{w.Connect("--allow", "run"), t, w}
}

func needsDesktop(t *testing.T, module string) {
	visetest.Needs(t, "Xvfb", "dbus-daemon")
	if out, err := exec.Command("/usr/bin/python3", "-c", "import "+module).CombinedOutput(); err != nil {
		visetest.Unavailable(t, errorOf(out))
	}
}

type errorOf []byte

func (e errorOf) Error() string { return string(e) }

// steps reads such as "type|Name|Ada".
func steps(written ...string) visetest.Args {
	var list []visetest.Args
	for _, each := range written {
		parts := append(strings.SplitN(each, "|", 3), "", "")
		list = append(list, visetest.Args{"action": parts[0], "element": parts[1], "value": parts[2]})
	}
	return patient(visetest.Args{"steps": list})
}

func (d driver) open(args visetest.Args, patterns ...string) string {
	d.t.Helper()
	return d.OK("ui_open", patient(args), patterns...)
}

func (d driver) act(step string, patterns ...string) string {
	d.t.Helper()
	return d.OK("ui_act", steps(strings.Split(step, "; ")...), patterns...)
}

// refuses takes a step that must fail, without the whole of the time for which an element is waited for.
func (d driver) refuses(step string, patterns ...string) {
	d.t.Helper()
	args := steps(strings.Split(step, "; ")...)
	args["wait"] = 4
	d.Fails("ui_act", args, patterns...)
}

func (d driver) find(what string, patterns ...string) string {
	d.t.Helper()
	return d.OK("ui_snapshot", patient(visetest.Args{"find": what}), patterns...)
}

// found gives the group of a pattern that must match.
func found(t *testing.T, answer, pattern string) string {
	t.Helper()
	visetest.Match(t, answer, pattern)
	return regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(answer)[1]
}

func lacks(t *testing.T, answer, pattern string) {
	t.Helper()
	if regexp.MustCompile("(?m)" + pattern).MatchString(answer) {
		t.Fatalf("`%s` matches in:\n%s", pattern, answer)
	}
}

func colours(picture image.Image) map[color.RGBA]int {
	counts, box := map[color.RGBA]int{}, picture.Bounds()
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X; x < box.Max.X; x++ {
			counts[color.RGBAModel.Convert(picture.At(x, y)).(color.RGBA)]++
		}
	}
	return counts
}

func TestOneSuiteDrivesEachForm(t *testing.T) {
	t.Parallel()
	for name, opening := range map[string]visetest.Args{
		"chromium": {"url": "form.html", "browser": "chromium"}, "firefox": {"url": "form.html", "browser": "firefox"},
		"gi": {"program": "form_gtk.py"}, "PyQt6": {"program": "form_qt.py"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if opening["url"] != nil {
				visetest.Needs(t, name)
			} else {
				needsDesktop(t, name)
			}
			d := drive(t, "form")
			whole := d.open(opening, `^(page|app) 1 "Sign up"`, `e\d+ textbox "Name"`, `combobox "Plan" = "Free" of: Free, Pro, Team$`, `button "Far" offscreen$`)
			lacks(t, whole, `^ *"Name"$`)
			save := found(t, whole, `(e\d+) button "Save" disabled$`)
			d.refuses("click|Save", `^Save is disabled`)
			d.refuses("click|Twin", `^Twin matches 2 elements`, `^e\d+ button "Twin"`)
			d.refuses(`click|button "Sabe"`, `is not there. Nearest: `+save)
			d.Fails("ui_act", steps("type|Name|never", "press||Ctrl+Nope"), `^Nothing was done, because of step 2: there is no key "Nope"`)

			saved := d.act(`type|textbox "Name"|Adé ☃ 1!; set|Secret|pw; set|Newsletter|on; select|Plan|Pro; set|Seats|3; click|`+save,
				`^\+ "Saved Adé ☃ 1!, pw, Pro, 3, news"$`, `^- "Ready"$`, `^~ e\d+ checkbox "Newsletter" checked`, `^~ e\d+ textbox "Secret" = "••"`)
			lacks(t, saved, `Twin|Later`)
			d.act("click|Nothing", `^Nothing changed`)
			d.OK("ui_snapshot", visetest.Args{"show": "focus"}, `^The focus in \w+ 1: e\d+ button "Nothing"`)
			d.act("hover|Pad", `^\+ "Hovered"`)
			d.act("double_click|Pad", `^\+ "Doubled"`)
			d.act("right_click|Pad", `^\+ "Right"`)
			d.act("drag|Pad|Bin", `^\+ "Dragged"`)
			d.act("press|Name|Ctrl+A; type||Bo; press||Enter", `^\+ "Saved Bo, `)

			ok := found(t, d.act("click|Help", `^\+ e\d+ dialog "About"`, `"Fill it in"`), `(e\d+) button "OK"`)
			d.OK("ui_wait", visetest.Args{"element": "OK", "state": "focused"}, `^OK is focused`)
			d.act(`click|dialog "About" >> button`, `^- e\d+ dialog "About"`)
			d.refuses("click|"+ok, `^`+ok+` \(button "OK"\) is gone`)
			d.act("invoke|Help; click|OK", `^Nothing changed`)
			d.act("click|Far", `^\+ "Reached"`)
			d.act("invoke|Later")
			d.OK("ui_wait", visetest.Args{"element": `"Finished"`}, `^"Finished" is there`)
			d.OK("ui_wait", visetest.Args{"state": "idle"}, `^All is idle`)
			d.Fails("ui_wait", visetest.Args{"element": "Help", "state": "gone", "wait": 2}, `Help is still there`)

			d.find(`button /^(Help|Later)$/`, `^2 matches`)
			d.find(`twi`, `^2 matches`)
			if name != "PyQt6" { // Qt 6.4 gives no ids
				d.find("#ecre", `^1 match`, `textbox "Secret"`)
				d.act("set|#news|off", `^~ e\d+ checkbox "Newsletter"( focused)?$`)
			}
			layout := d.OK("ui_snapshot", visetest.Args{"show": "layout", "element": "Help"}, ` #[0-9a-f]{6} on #[0-9a-f]{6}$`)
			picture := d.Picture("ui_screenshot", visetest.Args{"element": "Help"})
			if size := found(t, layout, ` at \d+,\d+ (\d+x\d+) `); picture.Bounds().Size().String() != "("+strings.Replace(size, "x", ",", 1)+")" || len(colours(picture)) < 5 {
				t.Errorf("the picture of a button of %s is %v, with %d colours", size, picture.Bounds(), len(colours(picture)))
			}
			d.act("resize||700x800")
			if size := d.Picture("ui_snapshot", visetest.Args{"screenshot": true}).Bounds().Size(); size != image.Pt(700, 800) {
				t.Errorf("after a resize, the picture is %v", size)
			}
			d.OK("status", nil, `^(page|app) 1 "Sign up"`)
			d.OK("ui_open", visetest.Args{"close": true}, `^Closed (page|app) 1`)
			d.Fails("ui_snapshot", nil, `^No page or app is open`)
			for _, p := range visetest.Descendants(t, d.w.ServerPid()) {
				if strings.Contains(p.Command, "form_") || strings.Contains(p.Command, "headless") {
					t.Errorf("%s is left", p.Command)
				}
			}
		})
	}
}
