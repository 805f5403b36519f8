//go:build linux

package e2e

import (
	"image"
	"image/color"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/visetest"
)

// site is the hard pages in one browser.
type site struct {
	driver
	browser, url string
}

func (s site) load(page string, patterns ...string) string {
	s.t.Helper()
	return s.open(visetest.Args{"url": s.url + "/" + page, "browser": s.browser}, patterns...)
}

func servePages(t *testing.T, dir string) string {
	var other string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, err := os.ReadFile(filepath.Join(dir, filepath.Base(r.URL.Path)))
		switch {
		case r.URL.Path == "/echo":
			sent, _ := io.ReadAll(r.Body)
			_, _ = io.WriteString(w, "Echo "+string(sent))
		case r.URL.Path == "/denied":
			w.Header().Set("X-Frame-Options", "DENY")
			_, _ = io.WriteString(w, "<p>Not for frames")
		case err != nil:
			http.NotFound(w, r)
		default:
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			_, _ = io.WriteString(w, "<!doctype html>"+strings.ReplaceAll(string(page), "OTHER", other))
		}
	}))
	t.Cleanup(server.Close)
	other = strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	return server.URL
}

func TestHardPages(t *testing.T) {
	t.Parallel()
	for _, browser := range []string{"chromium", "firefox"} {
		t.Run(browser, func(t *testing.T) {
			t.Parallel()
			visetest.Needs(t, browser)
			d := drive(t, "pages")
			url := servePages(t, d.w.Dir)
			for name, run := range map[string]func(site){
				"frames": frames, "shadow": shadow, "dialogs": dialogs, "stale": staleRefs, "huge": hugePage, "logs": logsAndTabs,
				"marks": marksAndPictures, "inputs": oddInputs, "scripts": scriptsAndHistory, "files": fileURLs,
			} {
				t.Run(name, func(t *testing.T) { run(site{d.in(t), browser, url}) })
			}
		})
	}
}

func frames(s site) {
	s.load("frames.html", `^e\d+ frame "near"\n e\d+ button "Press"`, `^e\d+ frame "far" offscreen\n e\d+ button "Press"`, `^e\d+ frame "denied" .*unreadable`)
	s.act(`click|frame "near" >> Press`, `^~ e\d+ button "Clicked near"`)
	s.act(`click|Press; type|frame "far" >> Note|inside`, `^~ e\d+ button "Clicked far"`, `^~ e\d+ textbox "Note" = "inside"`)
	s.act(`eval|Clicked far|element => element.ownerDocument.location.hostname`, `^Value: "localhost"`)
}

func shadow(s site) {
	s.load("shadow.html", `textbox "Deep"`, `button "Slotted"`)
	s.find("deep", `^1 match`)
	s.act("type|css=input#deep|found", `^page \d+ "found"`, `= "found"`)
	s.act("click|Slotted", `button "Slotted!"`)
	s.OK("ui_snapshot", visetest.Args{"show": "dom", "element": "css=#deep"}, `^<input id="deep" aria-label="Deep"`)
}

func dialogs(s site) {
	s.load("dialogs.html")
	s.act("click|Delete; click|Greet", `shows confirm "Really delete\?"`, `^Step 2 was not taken`)
	s.Fails("ui_snapshot", nil, `shows confirm "Really delete\?"`)
	s.Fails("ui_screenshot", nil, `shows confirm`)
	s.refuses("click|Greet", `^Nothing was done: page \d+ shows confirm`)
	s.act("dismiss", `^\+ "Kept"`)
	s.act("click|Delete; accept", `^\+ "Deleted"`)
	s.act("click|Greet; accept||Ada", `^\+ "Hello Ada"`)
	s.refuses("accept", `^No alert, confirm or prompt is open`)
	s.act("click|Next", `shows alert "Wait"`)
	s.act("accept", `^page \d+ "Loading"`, `^"Loaded"`)
	s.load("loading.html", `shows alert "Wait"`)
	s.load("dialogs.html", `button "Delete"`)
}

func staleRefs(s site) {
	whole := s.load("rows.html")
	of := func(item string) string { return found(s.t, whole, `"`+item+`"\n *(e\d+) button`) }
	s.refuses("click|Eat", `^e\d+ button "Eat" in e\d+ listitem "Banana"`)
	s.act("click|Turn", `^Reordered: e\d+ list\n.*\n *"Banana"`)
	s.act("click|Turn; click|Elsewhere; click|Remove apple", `^- e\d+ listitem "Apple"`)
	s.refuses("click|"+of("Apple"), `\(button "Eat"\) is gone`)
	s.act("click|"+of("Banana"), `^\+ "Ate banana"`)
	// Here the elements stay, and the data moves through them.
	s.refuses("click|Shift; click|"+of("Cedar"), `^The steps before 2 were taken, but that one \(click\) failed: e\d+ \(button "Fell"\) is gone`)
	s.act("click|listitem Oak >> Fell", `^\+ "Felled Oak"`)
	// And here while they are hidden, in rows that differ only in a number.
	s.act("click|Ask")
	s.act("click|Confirm")
	s.refuses("click|"+of(`1001 \| Cancel \| Due`), `is gone`)
	s.act("click|row 1002", `^\+ "Opened"`)
	s.load("rows.html")
	s.refuses("click|"+of("Banana"), `is gone`)
	s.refuses("click|e999999", `^No answer has had the ref e999999`)
}

func hugePage(s site) {
	whole := s.load("huge.html?20000", `row "Order \| Customer \| Total"`, `^ \[19990 more rows: find, or element=e\d+ from=11\]`, `button "After"`)
	if tokens := visetest.Tokens(s.t, whole); tokens > 500 {
		s.t.Errorf("the snapshot has %d tokens", tokens)
	}
	s.find(`"Customer 13579"`, `^1 match`, `row "13579 \| Customer 13579 \| 95.00" offscreen in e\d+ table`)
	for _, answer := range []string{
		s.find("Customer", `^20001 matches`, `^\[\d+ more: from=\d+\]`),
		s.OK("ui_snapshot", patient(visetest.Args{"element": "table", "from": 5001}), `^ e\d+ row "5000 `, `^\[\d+ more lines: find, or element=e\d+ from=51\d\d\]`),
		s.OK("ui_snapshot", patient(visetest.Args{"show": "dom", "depth": 9}), `\[\d+ more`),
	} {
		if len(answer) > limits.DefaultBudget {
			s.t.Errorf("an answer has %d bytes", len(answer))
		}
	}
	if changed := s.act("click|After"); changed != `+ "Pressed" offscreen` {
		s.t.Errorf("the click gave:\n%s", changed)
	}
}

func logsAndTabs(s site) {
	view := found(s.t, s.load("logs.html"), `^(page \d+)`)
	lacks(s.t, s.act("click|Fail", `^Console error: Bad input \{code: 7\}`, `^Console error: Uncaught TypeError: .*\(logs.html:\d+\)`), "fine")
	lacks(s.t, s.act("click|Miss", `^Failed: r\d+ GET /missing 404`), "Console error")
	s.act("click|Echo", `^\+ "Echo ping"`)
	s.OK("ui_snapshot", visetest.Args{"show": "console", "find": "log:"}, `^1 message`, `^log: fine`)
	id := found(s.t, s.OK("ui_snapshot", visetest.Args{"show": "network", "find": "POST"}, `^1 request`), `^(r\d+) POST /echo 200 text/plain`)
	s.OK("ui_snapshot", visetest.Args{"show": "network", "find": id}, `^Sent:`, `^ping$`, `^Content-Type: text/plain`, `^Echo ping$`)
	s.OK("control", visetest.Args{"id": "console", "action": "clear"}, `^Cleared console`)
	s.OK("ui_snapshot", visetest.Args{"show": "console"}, `^0 messages`)

	tab := found(s.t, s.act("click|Tab"), `^Also open, to give as view: (page \d+) .*inner.html`)
	press := found(s.t, s.OK("ui_snapshot", visetest.Args{"view": tab}), `^(e\d+) button "Press"`)
	s.OK("ui_snapshot", visetest.Args{"view": view}, `button "Fail"`)
	s.act("click|"+press, `"Clicked"`) // a ref says which page is meant
	s.OK("ui_open", visetest.Args{"close": true}, `^Closed `+tab)
	s.Fails("ui_snapshot", visetest.Args{"view": tab}, tab+` is gone: it was closed`, `Open, to give as view: .*`+view)
	lacks(s.t, s.open(visetest.Args{"url": s.url + "/logs.html", "browser": s.browser, "new_tab": true}), "^"+view+" ")
	s.open(visetest.Args{"url": s.url + "/nowhere"}, `^Failed: r\d+ GET /nowhere 404`)
}

func marksAndPictures(s site) {
	lacks(s.t, s.load("marks.html", `button "Red"$`, `button "Under" covered$`, `button "Cut" clipped$`, `button "Low" offscreen$`), "Hidden")
	s.refuses("click|Under", `^Under is covered by div#veil`)
	s.OK("ui_snapshot", visetest.Args{"show": "layout", "find": "Red"}, `button "Red" #red at 10,20 100x40 #ffffff on #ff0000$`)
	s.OK("ui_snapshot", visetest.Args{"show": "dom", "find": "css=.secret"}, `^1 match`, `<b>words</b>`)
	s.OK("ui_snapshot", visetest.Args{"show": "dom", "depth": 1}, `^ <body> \[\d+ inside\]`)
	s.Fails("ui_snapshot", visetest.Args{"find": "css=]["}, `not a valid selector`)
	s.act("click|50,40", `button "Hit"`)
	s.refuses("click|5000,40", `outside the viewport of 1280x720`)
	for _, args := range []visetest.Args{{"region": "190,10,120,50"}, {"element": "#veil"}} {
		if counts := colours(s.Picture("ui_screenshot", args)); counts[color.RGBA{0, 0, 255, 255}] != 120*50 {
			s.t.Errorf("the picture of %v has %v", args, counts)
		}
	}
	s.act("scroll||bottom")
	s.find("button", `button "Hit" focused offscreen`, `button "Low"$`)
	if counts := colours(s.Picture("ui_act", steps("screenshot|#veil"))); len(counts) != 1 {
		s.t.Errorf("after scrolling, the picture has %v", counts)
	}
	if size := s.Picture("ui_screenshot", visetest.Args{"region": "page"}).Bounds().Size(); size.Y < 2000 || size.X > 1280 {
		s.t.Errorf("the whole page is %v", size)
	}
	s.open(visetest.Args{"url": s.url + "/marks.html", "viewport": "400x300"})
	if size := s.Picture("ui_screenshot", nil).Bounds().Size(); size != image.Pt(400, 300) {
		s.t.Errorf("the viewport is %v", size)
	}
}

func oddInputs(s site) {
	s.load("marks.html", `file "Attach" hidden`)
	s.w.Write("my nöte.txt", "Uploaded")
	s.act(`upload|Attach|my nöte.txt; wait||idle`, `^page \d+ "Uploaded"`, `file "Attach" = "my nöte.txt"`)
	s.refuses("upload|Attach|../outside.txt", `^Access denied`)
	s.act("drag|Card|Tray", `^\+ "Got Card"`)
	s.act("type|Story| upon", `= "Once upon"`)
	s.act(`set|Story|</div>"'\`, `= "</div>\\"'\\\\"`)
	s.act("set|Day|2026-01-31", `= "2026-01-31"`)
	s.refuses("set|Day|tomorrow", `^A field of type date does not take that value`)
	s.refuses("set|Red|x", `has no value to set`)
}

func scriptsAndHistory(s site) {
	s.load("rows.html")
	s.act("eval||names; eval||6 * 7; eval||await Promise.resolve(out); eval||Promise.resolve('late')", `^Value: \["Cedar","Oak","Pine"\]\nValue: 42\nValue: "<p id=.*\nValue: "late"`)
	s.refuses("eval||missing()", `^The script threw ReferenceError`)
	s.act("eval||'x'.repeat(1e6)", `\[\+\d+ bytes\]`)
	s.act("navigate||"+s.url+"/shadow.html", `^page \d+ "Shadow"`)
	s.act("navigate||back", `^page \d+ "Rows"`)
	s.act("navigate||forward; navigate||reload", `^page \d+ "Shadow"`)
	s.refuses("navigate||forward", `^There is no page to go forward to`)
	closed := httptest.NewServer(nil)
	closed.Close()
	s.Fails("ui_open", visetest.Args{"url": closed.URL}, `^Cannot load http://\S+: .*CONNECTION_REFUSED`)
	s.load("rows.html", `"Apple"`)
}

func fileURLs(s site) {
	outside := s.w.Path("../outside.html")
	s.w.Write(outside, "<p>Top secret")
	s.w.Write("my site/a#é.html", `<meta charset="utf-8"><title>Own</title><link rel="stylesheet" href="a.css"><p>Red</p>
		<iframe src="../../outside.html"></iframe><iframe src="file://`+outside+`"></iframe><a href="../../outside.html">Up</a> <a href="file://`+outside+`">Out</a>`)
	s.w.Write("my site/a.css", "p { color: #f00 }")
	for _, url := range []string{"my site/a#é.html", "file://" + s.w.Dir + "/my%20site/a%23%C3%A9.html"} {
		lacks(s.t, s.open(visetest.Args{"url": url, "browser": s.browser}, `^page \d+ "Own" file://`+s.w.Dir+`/my%20site/`), "Top secret|vise-files")
	}
	s.OK("ui_snapshot", visetest.Args{"show": "layout", "find": "Red"}, `#ff0000`)
	lacks(s.t, s.act("click|Out"), "Top secret")
	s.Fails("ui_act", steps("click|Up"), `but then Access denied`)
	s.Fails("ui_open", visetest.Args{"url": "file://" + outside}, `^Access denied`)
	s.Fails("ui_open", visetest.Args{"url": "view-source:file://" + outside}, `not from view-source:`)
	s.Fails("ui_open", visetest.Args{"url": "absent.html"}, `^There is no file absent.html`)
}
