//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"image"
	_ "image/jpeg"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/visetest"
)

// picture calls a tool whose answer ends with an image of a format, and has so many items in all.
func (s speaker) picture(tool string, args visetest.Args, format string, items int) image.Image {
	s.t.Helper()
	content := s.result(tool, args).Content
	sent := content[len(content)-1].(*mcp.ImageContent)
	picture, actual, err := image.Decode(bytes.NewReader(sent.Data))
	if err != nil || actual != format || sent.MIMEType != "image/"+format || len(content) != items || len(colours(picture)) < 3 {
		s.t.Fatalf("%s gives %d items, and the last is %s as %s (%v)", tool, len(content), actual, sent.MIMEType, err)
	}
	return picture
}

func desktopInVS(t *testing.T, seen *tally) {
	visetest.Needs(t, "debugpy")
	env, x := desk(t)
	w := drive(t, "form", env...).w
	w.Write("pyproject.toml", "[project]\nname = \"form\"\n")
	w.Write("form_gtk.py", strings.Replace(w.Read("form_gtk.py"), "window.add(box)", "add(Gtk.RadioButton(label='Only'), 'only')\nwindow.add(box)", 1))
	c := speak(t, w, seen, "--allow", "run")
	id := func(name string) visetest.Args { return pairs("automationId", name) }
	shows := func(result string) { t.Helper(); c.json("ui_get_element", id("result"), "name="+result) }

	c.Fails("ui_snapshot", nil, `^No program has been started`)
	c.json("focus_guard_get", nil, "enabled=false")
	c.text("execute_command", pairs("command", "Project.SetAsStartUpProject", "args", "form_gtk.py"))
	c.text("debug_start_without_debugging", nil)
	awaitForeground(t, x, "Sign up")
	c.json("focus_guard_audit_read", nil, "events.*.windowTitle=Sign up", "events.0.prevWindowTitle=Editor", "events.0.focusGuardWasOn=false")
	c.json("focus_guard_audit_clear", nil)
	c.json("focus_guard_set", pairs("enabled", true))
	c.json("focus_guard_get", nil, "enabled=true")
	c.text("debug_start", nil)
	c.json("ui_wait_for_element", pairs("controlType", "ControlType.Edit", "name", "Name", "timeoutMs", 60000), "found=true", "element.automationId=name")
	c.json("focus_guard_audit_read", nil, "returnedCount=0", "totalObserved=1")

	c.json("ui_snapshot", nil, "window.title=Sign up", "tree.children.id:save.state=disabled", "tree.children.id:name.actions=[setvalue]", "stats.offscreenSkipped=1")
	c.json("ui_snapshot", pairs("maxElements", 3, "includeScreenshot", false), "stats.captured=3", "stats.truncated=true")
	window := c.picture("ui_snapshot", nil, "png", 2).Bounds()
	if size := c.picture("ui_capture_region", pairs("x", 0, "y", 0, "width", 90, "height", 70), "png", 1).Bounds().Size(); size != image.Pt(90, 70) {
		t.Errorf("the region is %v", size)
	}
	c.json("ui_get_tree", pairs("maxChildren", 2), fmt.Sprintf("tree.bounds=0,0,%d,%d", window.Dx(), window.Dy()), "tree.children.0.childrenTruncated=true", "totalElements=4")
	c.json("ui_find_elements", pairs("name", "^(hel|lat)", "nameMatch", "regex", "hasPattern", "invoke"), "elements.*.automationId=later help")
	c.json("ui_find_elements", pairs("automationId", "ECRE", "automationIdMatch", "contains"), "elements.*.name=Secret")

	c.json("ui_wait_for_element", pairs("automationId", "save", "state", "enabled", "timeoutMs", 0), "found=false")
	c.json("ui_set_value", pairs("automationId", "name", "value", "Ada"))
	c.json("ui_get_element", id("name"), "value=Ada", "isReadOnly=false", "supportedPatterns=[Value]")
	c.json("ui_click", pairs("name", "Newsletter"), "identifier=Newsletter")
	c.json("ui_get_element", id("news"), "toggleState=On")
	c.json("ui_get_element", id("only"), "isSelected=true")
	c.json("ui_invoke", id("save"))
	shows("Saved Ada, , Free, 1, news")
	c.json("ui_click", id("name"))
	c.json("ui_send_keys", pairs("keys", "ctrl+a bs"))
	c.json("ui_send_keys", pairs("text", "Bo\n"))
	shows("Saved Bo, , Free, 1, news")

	pad := c.json("ui_right_click", pairs("name", "Pad"))
	shows("Right")
	px, py := pad.number("x"), pad.number("y")
	c.json("ui_double_click", pairs("x", px, "y", py))
	shows("Doubled")
	c.json("ui_drag", pairs("startX", px, "startY", py, "endX", px, "endY", py+30, "steps", 500), "steps=100")
	shows("Dragged")
	c.Fails("ui_click", pairs("x", 5000, "y", 5), `outside the app's windows`)
	c.json("ui_click", pairs("name", "Far"))
	shows("Reached")
	c.json("ui_click", id("help"))
	c.json("ui_wait_idle", pairs("quietMs", 100), "idle=true", "finalElementCount~^[1-9][0-9]")
	c.json("ui_click", pairs("name", "OK"))
	c.json("ui_wait_for_element", pairs("name", "About", "state", "disappears"), "found=true")

	c.text("breakpoint_set", pairs("file", "form_gtk.py", "line", strings.Count(strings.Split(w.Read("form_gtk.py"), `    kind = `)[0], "\n")+1))
	c.json("ui_click", id("save"), "message~is paused .* in save")
	c.Fails("ui_get_tree", nil, `is paused.*debug_continue`)
	if paused := c.picture("ui_capture_window", nil, "png", 1).Bounds(); paused.Dy() != window.Dy() {
		t.Errorf("paused, the window is %v, and was %v", paused, window)
	}
}

const counterPage = `<!doctype html><title>Till</title>
<input id="who" data-note='a >> "b"'><button class="go" onclick="send()">Send</button><button class="go">Other</button><p id="out" hidden>none</p>
<script>
console.warn("low"); console.log("ready");
async function send() { out.textContent = await (await fetch("/echo", { method: "POST", body: who.value })).text(); }
</script>`

func webInVS(browser string) func(*testing.T, *tally) {
	return func(t *testing.T, seen *tally) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/":
				fmt.Fprint(w, counterPage)
			case "/echo":
				sent, _ := io.ReadAll(r.Body)
				fmt.Fprintf(w, "got %s", sent)
			default:
				http.NotFound(w, r)
			}
		}))
		defer server.Close()
		profile, flags := t.TempDir(), "--no-remote --profile="
		if browser == "chromium" {
			flags = "--no-sandbox --disable-gpu --disable-background-networking --disable-component-update --user-data-dir="
		}
		command := visetest.Found(t, browser).Command(append(strings.Fields(flags+profile), "--headless", "--remote-debugging-port=0", "about:blank")...)
		p, err := proc.Start(proc.Spec{Command: command, Env: caller.Local("test").Env.With("HOME=" + profile)})
		must(t, err)
		t.Cleanup(p.Stop)
		port, err := p.AwaitLine(t.Context(), text.NewPattern(`listening on ws://127.0.0.1:(\d+)\D`)())
		must(t, err)
		// The search is kept to ports of this test's own: a web server, which is no browser, and then the browser.
		w := visetest.New(t).WithEnv("VISE_BROWSER_PORTS=" + strconv.Itoa(server.Listener.Addr().(*net.TCPAddr).Port) + "," + port)
		c, kind := speak(t, w, seen, "--allow", "run", "--workspace", w.Dir), map[string]string{"chromium": "Chrome", "firefox": "Firefox"}[browser]
		action := func(name string, more ...any) visetest.Args { return pairs(append(more, "action", name)...) }
		script := func(written string) visetest.Args { return pairs("expression", written) }

		c.json("web_status", nil, "connected=false")
		c.Fails("web_dom_get", nil, `web_connect joins one`)
		c.json("web_connect", pairs("wait", 300), "browser="+kind, "browserUrl=http://127.0.0.1:"+port)
		c.text("web_console", action("enable"))
		c.json("web_navigate", pairs("url", server.URL), "url="+server.URL+"/")
		c.json("web_dom_get", nil, "nodeType=9", "documentURL="+server.URL+"/", "children.1.children.1.children.0.attributes~^\\[id who")
		c.json("web_dom_query", pairs("selector", ".go, [hidden]"), "nodes.*.nodeName=BUTTON BUTTON P", "nodes.2.attributes.id=out")
		c.json("web_dom_query", pairs("selector", `[data-note='a >> "b"']`, "returnType", "attributes"), "attributes.id=who")
		c.Fails("web_dom_query", pairs("selector", `"); document.title = ("x`), `selector`)
		c.Fails("web_dom_query", pairs("selector", "video", "returnType", "html"), `^No element matches`)

		c.text("web_element_set_value", pairs("selector", `[data-note='a >> "b"']`, "value", `"Ada'`))
		c.text("web_element_click", pairs("selector", ".go"))
		c.await("web_dom_query", pairs("selector", "#out", "returnType", "html"), `^<p id="out" hidden="">got "Ada'</p>$`)
		c.text("web_js_execute", script("document.title"), `^Till$`)
		c.json("web_js_execute", script("Promise.resolve({n: 6 * 7})"), "n=42")
		c.Fails("web_js_execute", script("missing()"), `ReferenceError`)

		c.json("web_console", action("get", "level", "warn"), "messages.*.text=low", "messages.0.timestamp~^20")
		c.json("web_network", action("get", "methodFilter", "post", "urlFilter", "ECHO"), "entries.*.statusCode=200", "entries.0.mimeType=text/plain")
		c.json("web_status", nil, "connected=true", "consoleMessages=2", "networkEntries=2")
		c.text("web_console", action("clear"))
		c.text("web_network", action("clear"))
		c.json("web_status", nil, "consoleMessages=0", "networkEntries=0")
		if a, b := c.picture("web_screenshot", nil, "png", 1), c.picture("web_screenshot", pairs("format", "jpeg", "quality", 40), "jpeg", 1); a.Bounds() != b.Bounds() {
			t.Errorf("the pictures are %v and %v", a.Bounds(), b.Bounds())
		}

		c.text("web_disconnect", nil, `runs on`)
		c.text("web_disconnect", nil, `^No browser`)
		c.json("web_connect", pairs("port", port, "browser", strings.ToLower(kind)))
		c.text("web_js_execute", script("who.value"), `^"Ada'$`)
	}
}
