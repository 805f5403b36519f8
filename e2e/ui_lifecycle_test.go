//go:build linux

package e2e

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/visetest"
)

func (d driver) profiles() []string {
	left, _ := filepath.Glob(filepath.Join(d.w.Home, "workspaces", "*", "ui", "*", "*"))
	return left
}

func TestAKilledBrowserIsToldAndLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, browser := range []string{"chromium", "firefox"} {
		t.Run(browser, func(t *testing.T) {
			t.Parallel()
			visetest.Needs(t, browser)
			temp := t.TempDir()
			d := drive(t, "form", "TMPDIR="+temp)
			opening := visetest.Args{"url": "form.html", "browser": browser}
			d.open(opening)
			all := visetest.Descendants(t, d.w.ServerPid())
			waiting := d.Begin("ui_wait", patient(visetest.Args{"element": "Never"}))
			visetest.Signal(t, visetest.Descendant(t, d.w.ServerPid(), "--headless").Pid, syscall.SIGKILL)
			waiting(`(?i)^page 1 is gone: the browser was killed by SIGKILL`)
			d.refuses("click|Help", `^page 1 is gone: the browser was killed by SIGKILL. ui_open opens another`)
			visetest.AwaitGone(t, all...)
			visetest.Eventually(t, "the profile's removal", func() bool { return len(d.profiles()) == 0 })
			if left, _ := filepath.Glob(filepath.Join(temp, "*")); len(left) > 0 {
				t.Errorf("%v is left", left)
			}
			d.open(opening, `^page 2 "Sign up"`)
		})
	}
}

func TestACrashedOrHungPageIsTold(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "chromium")
	d := drive(t, "form")
	d.open(visetest.Args{"url": "form.html"})
	for _, p := range visetest.Descendants(t, d.w.ServerPid()) {
		if strings.Contains(p.Command, "--type=renderer") {
			visetest.Signal(t, p.Pid, syscall.SIGKILL)
		}
	}
	visetest.Eventually(t, "word of the crash", func() bool {
		answer, _ := d.Call("ui_snapshot", nil)
		return strings.Contains(answer, "page 1 is gone: the page has crashed")
	})
	d.open(visetest.Args{"url": "data:text/html,<button onclick='for(;;);'>Spin</button>"})
	d.refuses("click|Spin", `page 2 does not answer. It may be busy, or hang`)
	d.OK("ui_open", visetest.Args{"close": true}, `^Closed page 2`)
}

func TestAKilledAppIsToldAndLeavesNothing(t *testing.T) {
	t.Parallel()
	needsDesktop(t, "gi")
	d := drive(t, "form")
	d.open(visetest.Args{"program": "form_gtk.py"})
	visetest.Signal(t, visetest.Descendant(t, d.w.ServerPid(), "form_gtk.py").Pid, syscall.SIGKILL)
	d.OK("output", patient(visetest.Args{"until": "exit"}), `killed by SIGKILL`)
	d.Fails("ui_snapshot", nil, `^app 1 is gone: python3\S* form_gtk.py \(pid \d+\) has ended`)

	// In GTK 4, which crashes at a click.
	d.w.Write("four.py", `import gi, os
gi.require_version("Gtk", "4.0")
from gi.repository import GLib, Gtk
button = Gtk.Button.new_with_mnemonic("_Crash")
button.connect("clicked", lambda _: (print("last words", flush=True), os.abort()))
box = Gtk.Box()
box.append(Gtk.Entry())
box.append(button)
Gtk.Window(title="Four", child=box).present()
GLib.MainLoop().run()
`)
	lacks(t, d.open(visetest.Args{"program": "four.py"}, `^app 2 "Four"`, `button "Crash"`), "Gtk")
	d.act("type|textbox|hi", `textbox = "hi"`)
	d.act("click|Crash", `^App 2 is gone`, `^Program 2 \(four.py\) was killed by SIGABRT`, `^last words`)
	d.w.Write("none.py", "raise SystemExit('no window today')\n")
	d.Fails("ui_open", patient(visetest.Args{"program": "none.py"}), `^There is no window, because program 3 \(none.py\) exited with code 1`, `^no window today`)

	d.open(visetest.Args{"program": "form_gtk.py"})
	all := visetest.Descendants(t, d.w.ServerPid())
	visetest.Signal(t, d.w.ServerPid(), syscall.SIGKILL)
	visetest.AwaitGone(t, all...)
	d.Fails("ui_snapshot", nil, `^No page or app is open`)
	if left := d.profiles(); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestNoProfileIsEverInUse(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "chromium")
	d := drive(t, "form")
	other := d.w.In("../other")
	other.Write("form.html", d.w.Read("form.html"))
	second, page := other.Connect("--allow", "run"), patient(visetest.Args{"url": "form.html"})
	opened := second.Begin("ui_open", page)
	d.OK("ui_open", page, `^page 1 "Sign up"`)
	opened(`^page 1 "Sign up"`)
	for _, server := range d.w.Servers() {
		if server.Workspace == d.w.Dir {
			all := visetest.Descendants(t, server.Pid)
			visetest.Signal(t, server.Pid, syscall.SIGKILL)
			visetest.AwaitGone(t, all...)
		}
	}
	d.OK("ui_open", page, `^page 1 "Sign up"`)
	second.OK("ui_act", steps("click|Help"), `dialog "About"`)
	if left := d.profiles(); len(left) != 2 {
		t.Errorf("the profiles are %v", left)
	}
}

func TestJoiningAPersonsBrowser(t *testing.T) {
	t.Parallel()
	for browser, flags := range map[string]string{
		"chromium": "--no-sandbox --disable-gpu --disable-background-networking --disable-component-update --user-data-dir=", "firefox": "--no-remote --profile=",
	} {
		t.Run(browser, func(t *testing.T) {
			t.Parallel()
			d, profile := drive(t, "form"), t.TempDir()
			d.w.Write("../private.html", "<p>Top secret")
			args := append(strings.Fields(flags+profile), "--headless", "--remote-debugging-port=0", "file://"+d.w.Path("../private.html"))
			p, err := proc.Start(proc.Spec{Command: visetest.Found(t, browser).Command(args...), Env: caller.Local("test").Env.With("HOME=" + profile)})
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(p.Stop)
			port, err := p.AwaitLine(t.Context(), text.NewPattern(`listening on ws://127.0.0.1(:\d+)\D`)())
			if err != nil {
				t.Fatal(err)
			}
			d.open(visetest.Args{"attach": port, "url": "form.html"}, `"Sign up"`, `^Also open, to give as view: page 1`)
			d.act("type|Name|Ada; press||Enter", `"Saved Ada, `)
			visetest.Eventually(t, "the person's own tab", func() bool {
				answer, _ := d.Call("ui_snapshot", visetest.Args{"view": "page 1"})
				lacks(t, answer, "Top secret")
				return strings.HasPrefix(answer, "Access denied")
			})
			d.Fails("ui_screenshot", visetest.Args{"view": "page 1"}, `^Access denied`)

			// The panel is out of reach, however a tab comes to it.
			panel := d.w.Panel().URL
			d.Fails("ui_open", visetest.Args{"url": panel}, `only for a person`)
			d.Fails("http_request", visetest.Args{"url": panel}, `only for a person`)
			leaving := steps("eval||void (location = '"+panel+"')", "wait|Never")
			leaving["view"] = "page 2"
			lacks(t, d.OK("ui_act", leaving, `^Page 2 is gone: it shows Vise's panel`), panel)

			d.OK("ui_open", visetest.Args{"close": true, "view": "page 1"})
			d.open(visetest.Args{"attach": "localhost" + port, "url": "form.html"}, `"Sign up"`)
		})
	}
}

func TestHTTPRequest(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent, _ := io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		case "/big":
			_, _ = w.Write([]byte(strings.Repeat("é", 3<<20)))
		case "/binary":
			_, _ = w.Write([]byte{0x89, 0xff, 0, 1})
		case "/packed":
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			defer packed.Close()
			fmt.Fprint(packed, "unpacked")
		case "/stream":
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "data: first\n\n")
			_ = http.NewResponseController(w).Flush()
			fallthrough
		case "/never":
			<-r.Context().Done()
		default:
			fmt.Fprint(w, r.Method, " ", r.Host, " ", r.Header.Get("Content-Type"), " ", r.Header.Get("X-Name"), " ", string(sent))
		}
	}))
	defer server.Close()
	c := visetest.New(t).Connect("--allow", "run")
	at := func(path string) visetest.Args { return visetest.Args{"url": server.URL + path} }
	c.OK("http_request", visetest.Args{"url": server.URL, "method": "put", "headers": []string{"x-name:Ada: B", "Host: shop"}, "body": `{"a":1}`},
		`^200 OK, in \d+ ms`, `^PUT shop application/json Ada: B \{"a":1\}$`)
	c.OK("http_request", at("/away"), `^302 Found`, `^Location: /elsewhere`)
	c.OK("http_request", at("/big"), `only its first 4 MB were read`, `^éé`, `^\[\d+ bytes in all: raise budget\]`)
	c.OK("http_request", at("/binary"), `^\[4 bytes that are not UTF-8 text\]`)
	c.OK("http_request", at("/packed"), `^unpacked$`)
	c.OK("http_request", at("/stream"), `it had not ended`, `^data: first`)
	c.Fails("http_request", visetest.Args{"url": server.URL + "/never", "wait": 1}, `got no response within the wait`)
	c.Fails("http_request", visetest.Args{"url": server.URL, "headers": "X-Name: a\r\nX-Other: b"}, `invalid header field value`)
	c.Fails("http_request", visetest.Args{"url": server.URL, "headers": "X-Name"}, `must be "Name: value"`)
	c.Fails("http_request", visetest.Args{"url": "http://shop.invalid/"}, `calls only this machine`)
}
