//go:build linux

package e2e

import (
	"image/color"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

// shop builds the sample's script and starts its server in the debugger.
func shop(t *testing.T, breakpoints ...string) (d driver, url string) {
	visetest.Needs(t, "chromium", "dlv", "gopls")
	d = drive(t, "shop")
	if out, err := exec.Command(visetest.Found(t, "tsc").Path, "--project", d.w.Dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	started := d.OK("debug_start", patient(visetest.Args{"program": "main.go", "until": `at http\S+/`, "breakpoints": breakpoints}))
	return d, found(t, started, `at (http\S+)/`)
}

func TestAClickOrARequestReturnsTheStopInItsHandler(t *testing.T) {
	t.Parallel()
	d, url := shop(t, "main.go:15")
	d.open(visetest.Args{"url": url})
	d.act("set|Count|3; click|Buy; click|Tip", `^Session 1 stopped at breakpoint 1 \(hit 1\) in main.price`, `^main.go:15> `, `count=3  total=21`, `^Step 3 was not taken`)
	d.OK("ui_snapshot", nil, `textbox "Count" = "3"`)
	d.Fails("http_request", visetest.Args{"url": url + "/price"}, `^Nothing was sent: that server is paused in session 1`)
	d.OK("debug_eval", visetest.Args{"expression": "total = 99"})
	d.OK("debug_step", step("continue"), `^Session 1 runs on`, `^\+ "Total 99"`)

	// A form's own request holds up the whole page.
	d.act("click|Admin; click|Quote", `count=2  total=14`)
	d.Fails("ui_snapshot", nil, `does not answer. It waits for GET \S+/price\?count=2, and session 1 is paused`)
	d.OK("debug_step", step("continue"), `^"Total 14"`)

	d.OK("http_request", patient(visetest.Args{"url": url + "/price", "body": "count=5"}), `^Session 1 stopped at breakpoint 1`, `count=5  total=35`, `^POST \S+ waits`)
	d.OK("debug_step", step("continue"), `^200 OK`, `^Content-Type: text/plain`, `^Total 35$`)
	d.OK("http_request", visetest.Args{"url": strings.TrimPrefix(url, "http://127.0.0.1") + "/absent"}, `^404 Not Found`)
	d.OK("http_request", patient(visetest.Args{"url": url + "/restock"}), `^Session 1 stopped on an uncaught failure`, `nil map`, `^main.go:21> `)
	d.OK("debug_step", step("continue"), `^Session 1 ended: the program exited with code 2`)
	d.Fails("http_request", visetest.Args{"url": url}, `failed: .*connection refused`)
}

func TestAClickStopsInThePagesTypeScript(t *testing.T) {
	t.Parallel()
	d, url := shop(t)
	for _, address := range []string{url, "static/index.html"} {
		d.open(visetest.Args{"url": address})
		d.OK("debug_start", patient(visetest.Args{"attach": "page 1", "breakpoints": "src/cart.ts:9"}), `is attached to page 1`)
		session := "session " + found(t, d.act("set|Count|4; click|Tip", `in tip, `, `^src/cart.ts:9> return`, `count=4  of=\{percent: 5\}  amount=20`, `^Callers: .*src/cart.ts:13`), `^Session (\d) stopped at breakpoint`)
		d.refuses("click|Tip", `^page 1 is paused in `+session)
		d.Picture("ui_screenshot", nil)
		in := func(action string) visetest.Args { return patient(visetest.Args{"action": action, "session": session}) }
		d.OK("debug_step", in("continue"), `^\+ "Tip 20"`)
		d.act("navigate||reload; click|Tip", `amount=5`)
		d.OK("debug_step", in("stop"))
		d.OK("ui_wait", visetest.Args{"element": "Tip 5"})
		d.act("set|Count|2; click|Tip", `^\+ "Tip 10"`)
	}
}

func TestAClickStopsInADesktopCallback(t *testing.T) {
	t.Parallel()
	needsDesktop(t, "gi")
	visetest.Needs(t, "debugpy", "pyright")
	d := drive(t, "form")
	d.w.Write("cover.py", "from PyQt6.QtWidgets import *\napp = QApplication([])\nw = QWidget(styleSheet='background: #f0f')\nw.resize(900, 900)\nw.show()\napp.exec()\n")
	d.OK("configure", visetest.Args{"setting": "focus_guard", "value": "on"})
	d.OK("debug_start", patient(visetest.Args{"program": "form_gtk.py", "breakpoints": "form_gtk.py#about", "until": ".*"}))
	d.open(visetest.Args{"attach": "session 1"}, `button "Help"`)
	d.act("click|Help", `^Session 1 stopped at breakpoint 1 \(hit 1\) in about`)
	d.Fails("ui_snapshot", nil, `^app 1 is paused in session 1`)

	before := colours(d.Picture("ui_screenshot", visetest.Args{"element": "Later"}))
	d.open(visetest.Args{"program": "cover.py"})
	if over := colours(d.Picture("ui_screenshot", nil)); over[color.RGBA{255, 0, 255, 255}] != 900*900 {
		t.Errorf("the cover has %v", over)
	}
	if after := colours(d.Picture("ui_screenshot", visetest.Args{"view": "app 1", "element": "Later"})); len(after) < 5 || len(after) != len(before) {
		t.Errorf("paused and covered, the button has %d colours, and had %d", len(after), len(before))
	}
	d.OK("debug_step", step("continue"), `^Session 1 runs on`, `^\+ e\d+ dialog "About"`)
	d.act("dismiss", `^- e\d+ dialog "About"`)
}

// TestACrawlFindsWhatWasPlanted follows the bundled skill, and knows nothing of the sample.
func TestACrawlFindsWhatWasPlanted(t *testing.T) {
	t.Parallel()
	d, url := shop(t)
	control := regexp.MustCompile(`(?m)^ *e\d+ ((?:button|link) "[^"]*")$`)
	title := regexp.MustCompile(`(?m)^page \d+ ("[^"]*"|\S+)`)
	screens, seen := [][]string{nil}, map[string]bool{} // each as the controls that lead to it
	var findings []string
	visit := func(way []string) string {
		shown := d.open(visetest.Args{"url": url})
		for _, each := range way {
			shown = d.act("click|" + each)
		}
		return shown
	}
	for ; len(screens) > 0; screens = screens[1:] {
		whole := visit(screens[0])
		seen[title.FindStringSubmatch(whole)[1]] = true
		for _, match := range control.FindAllStringSubmatch(whole, -1) {
			visit(screens[0])
			switch name, answer := match[1], d.act("click|"+match[1]); {
			case strings.Contains(answer, "stopped on an uncaught failure"):
				findings = append(findings, name+" crashes at "+found(t, answer, `^(\S+)> `))
				d.OK("debug_step", visetest.Args{"action": "restart", "wait": 0})
				url = found(t, d.OK("output", patient(visetest.Args{"until": `at http\S+/`, "id": "session 1"})), `at (http\S+)/`)
			case strings.Contains(answer, "shows alert"):
				findings = append(findings, name+" says "+found(t, answer, `alert (".*")`))
				d.act("dismiss")
			case strings.HasPrefix(answer, "Nothing changed") && strings.HasPrefix(d.act("click|"+name), "Nothing changed"):
				findings = append(findings, name+" is dead")
			case title.MatchString(answer) && !seen[title.FindStringSubmatch(answer)[1]]:
				screens = append(screens, append(slices.Clone(screens[0]), name))
			}
		}
	}
	if want := []string{`button "Share" is dead`, `button "Export" says "Error: the export failed"`, `button "Restock" crashes at main.go:21`}; !slices.Equal(findings, want) {
		t.Errorf("the crawl found %q", findings)
	}
}
