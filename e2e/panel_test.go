//go:build unix

package e2e

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vise-ide/vise/examples"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/visetest"
)

func scoringInGo(t *testing.T) *visetest.Workspace {
	visetest.Needs(t, "gopls", "dlv")
	w := visetest.New(t)
	if err := examples.WriteScoring("go", w.Dir); err != nil {
		t.Fatal(err)
	}
	return w
}

// look checks that a view fits a narrow pane. With VISE_TEST_PICTURES, it saves its pictures in that folder.
func look(t *testing.T, page *visetest.Browser, view string) {
	t.Helper()
	for _, window := range []struct {
		width  int
		scheme string
	}{{380, "light"}, {1200, "dark"}, {1200, "light"}} {
		picture := page.Picture(window.width, 640, window.scheme)
		if page.Eval("document.documentElement.scrollWidth <= innerWidth") != "true" {
			t.Errorf("%s is wider than %d pixels", view, window.width)
		}
		if dir := os.Getenv("VISE_TEST_PICTURES"); dir != "" {
			if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(view, "-", window.width, "-", window.scheme, ".png")), picture, 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// quiet checks that the page has had no fault, and has asked nobody else for anything.
func quiet(t *testing.T, page *visetest.Browser, panel *visetest.Panel) {
	t.Helper()
	for _, request := range page.Events("Network.requestWillBeSent") {
		if !strings.Contains(request, `"request":{"url":"`+panel.URL) {
			t.Errorf("the page has fetched %.300s", request)
		}
	}
	for _, entry := range page.Events("Log.entryAdded") {
		if !strings.Contains(entry, `"source":"network"`) { // a refused call is an answer
			t.Error(entry)
		}
	}
	if faults := page.Events("Runtime.exceptionThrown"); faults != nil {
		t.Error(faults)
	}
}

func TestAPersonReviewsInTheBrowser(t *testing.T) {
	t.Parallel()
	w := scoringInGo(t)
	original := w.Read("score.go")
	c, panel := w.Connect("--review"), w.Panel()
	page := visetest.Browse(t, panel.URL)
	page.Shows("Nothing waits for you")
	look(t, page, "idle")
	c.OK("status", nil, `^A person is watching`)

	answer := c.Begin("edit", patient(visetest.Args{"edits": []visetest.Args{
		{"target": "score.go", "old": "func Score(", "new": "func Points("},
		{"target": "score.go", "old": "combo++", "new": "combo = min(combo+1, 3) // a combo is capped"},
		{"target": "NOTES.md", "new": "A combo counts up to three.\n"},
	}}))
	page.Shows("This change would cause", "undefined: Score", "NOTES.md")
	page.Await(`[...document.querySelectorAll(".add mark")].some((word) => word.textContent.includes("Points")) && document.querySelector(".split")`)
	page.Await(`!document.getElementById("do-Accept").disabled`)
	look(t, page, "review")
	page.Press("s")
	page.Await(`!document.querySelector(".split")`)
	page.Press("r")
	page.Type("Keep the name: the tests use it.")
	page.Press("Enter")
	answer(`rejected this change: Keep the name: the tests use it\.`)
	holds(t, w, "score.go", original)

	answer = c.Begin("edit", replacing("score.go", "combo++", "combo += 1"))
	page.Shows("No new errors")
	page.Click("#do-Accept")
	answer(`score\.go`)
	holds(t, w, "score.go", strings.Replace(original, "combo++", "combo += 1", 1))
	page.Click("#undo")
	page.Shows("and undone")
	holds(t, w, "score.go", original)
	visetest.Eventually(t, "the agent's note", func() bool { return strings.Contains(c.OK("status", nil), "a person used changes in the panel") })

	answer = c.Begin("edit", patient(visetest.Args{"edits": []visetest.Args{{"target": "NOTES.md", "new": "theirs\n"}}}))
	page.Await(`!document.getElementById("do-Accept").disabled`)
	page.Press("e")
	page.Await(`document.activeElement.matches("textarea")`)
	page.Type("mine, then ")
	look(t, page, "editing")
	page.Click("#do-Accept")
	answer(`A person changed it`, `^\+mine, then theirs$`)
	holds(t, w, "NOTES.md", "mine, then theirs\n")

	page.Press("8")
	page.Shows("2 / 1", "Estimated from their size")
	quiet(t, page, panel)
}

func TestThePanelFollowsAndSteersTheWork(t *testing.T) {
	t.Parallel()
	w := scoringInGo(t)
	w.Write("spin/main.go", "package main\n\nimport \"time\"\n\nfunc main() {\n\tprintln(\"spinning\")\n\tfor began := time.Now(); time.Since(began) < time.Second; {\n\t}\n}\n")
	c, panel := w.Connect(), w.Panel()
	start := patient(visetest.Args{"test": "TestScore", "breakpoints": "score.go:12"})
	c.Fails("debug_start", start, `run permission is off`)
	page := visetest.Browse(t, panel.URL+"#debugger")
	page.Shows("No program is being debugged")
	page.Click("label:has(#run-switch)")
	visetest.Eventually(t, "the switch", func() bool { return strings.Contains(string(panel.Ask("state", nil)), `"run":true`) })
	w.Connect("--read-only").Fails("debug_start", start)
	c.OK("debug_start", start, `^score\.go:12> `)
	page.Shows("Locals", "combo", "TestScore", "score.go:12")
	page.Await(`document.querySelector(".here").textContent.includes("total +=")`)
	look(t, page, "debugger")
	visetest.Eventually(t, "a hook that is in time", func() bool {
		cmd := w.Command("hook")
		cmd.Stdin = strings.NewReader(`{"hook_event_name": "UserPromptSubmit"}`)
		printed, _ := cmd.Output()
		if len(printed) > 0 {
			visetest.Match(t, string(printed), `"additionalContext":"A program is paused`, `score\.go:12`, `combo=1`, `TestScore`)
		}
		return len(printed) > 0
	})
	page.Press("c")
	visetest.Eventually(t, "the agent's note", func() bool {
		return strings.Contains(c.OK("read", visetest.Args{"target": "go.mod"}), "a person used debug_step in the panel")
	})
	c.OK("debug_eval", patient(visetest.Args{"expression": "combo"}), `= 2$`)

	c.OK("debug_trace", patient(visetest.Args{"target": "Score", "test": "TestScore"}))
	page.Press("3")
	page.Shows("returns 61")
	look(t, page, "trace")
	c.OK("profile", patient(visetest.Args{"program": "spin/main.go"}))
	page.Await(`document.querySelector("object").contentDocument.documentElement.textContent.includes("main.main")`)
	look(t, page, "profile")

	c.Call("test", patient(visetest.Args{}))
	page.Press("5")
	page.Shows("Failed", "TestScore")
	look(t, page, "tests")
	if jobs := c.OK("status", visetest.Args{"topic": "jobs"}); strings.Contains(jobs, "results=last") {
		t.Errorf("looking has made jobs:\n%s", jobs)
	}
	c.OK("edit", replacing("score.go", "combo++", "comb++"))
	page.Press("4")
	page.Shows("undefined: comb")
	look(t, page, "errors")
	page.Click(".item")
	page.Await(`document.querySelector(".here").textContent.includes("comb++")`)
	look(t, page, "file")

	w.Write("wait/main.go", "package main\n\nimport \"time\"\n\nfunc main() {\n\tprintln(\"listening\")\n\ttime.Sleep(time.Hour)\n}\n")
	c.OK("run", visetest.Args{"program": "wait/main.go", "until": "listening", "wait": 300})
	page.Press("6")
	page.Shows("listening")
	look(t, page, "consoles")
	page.Press("7")
	page.Shows("No screenshot yet")
	w.Write(filepath.Join(home.Dir(w.Home).Workspace(w.Dir), "screenshots", "1.png"), string(page.Picture(600, 300, "dark")))
	c.OK("status", nil)
	page.Await(`document.querySelector(".shot").naturalWidth === 600`)
	look(t, page, "screenshot")
	page.Press("8")
	page.Shows("edit score.go", "run program=wait/main.go until=listening", "Inspecting / driving")
	look(t, page, "activity")

	delve := visetest.Descendant(t, w.ServerPid(), "dlv")
	page.Click("#halt")
	visetest.AwaitGone(t, delve)
	c.Fails("debug_start", start, `run permission is off`)
	quiet(t, page, panel)

	panel.Ask("switch", visetest.Args{"run": true})
	w.Run("stop")
	page.Shows("The workspace server has left")
	c.Fails("debug_start", start, `run permission is off`)
}

func TestMarkupStaysTextInThePanel(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "debugpy", "pyright")
	const markup = `<img id=planted src=x onerror=alert(1)>`
	w := visetest.New(t)
	w.Write("main.py", fmt.Sprintf("value = %q\nprint(value)\n", markup))
	c, panel := w.Connect("--review", "--allow", "run"), w.Panel()
	page := visetest.Browse(t, panel.URL)
	asText := func(selector string) {
		t.Helper()
		page.Await(fmt.Sprintf(`[...document.querySelectorAll(%q)].some((e) => e.textContent.includes(%q))`, selector, markup))
		if page.Eval(`document.getElementById("planted") === null`) != "true" {
			t.Errorf("markup in %s has become an element", selector)
		}
	}
	answer := c.Begin("edit", patient(visetest.Args{"edits": []visetest.Args{{"target": markup + ".txt", "new": markup}}}))
	asText(".file h3")
	asText(".row")
	panel.Reject(markup)
	answer(markup[:20])
	asText(".rejected")
	c.OK("debug_start", patient(visetest.Args{"program": "main.py", "breakpoints": "main.py:2"}))
	page.Press("2")
	asText("td")
	c.OK("debug_step", step("continue"))
	page.Press("6")
	page.Click(`[id^="session"]`)
	asText(".log")
	page.Press("8")
	asText("details")
	quiet(t, page, panel)
}

func TestOnlyAPersonReachesThePanel(t *testing.T) {
	t.Parallel()
	w := visetest.New(t)
	w.Write("a.txt", "one\n")
	w.Write("ask.py", "import subprocess\nprint(subprocess.run(['vise', 'panel', '--json']).returncode, subprocess.run(['vise', 'review', '--off']).returncode)\n")
	c, panel := w.Connect("--review", "--allow", "run"), w.Panel()
	address, _ := url.Parse(panel.URL)
	origin, secret := "http://"+address.Host, strings.Trim(address.Path, "/")
	answer := c.Begin("edit", replacing("a.txt", "one", "two"))
	accept := fmt.Sprintf(`{"id": %d, "accept": true}`, panel.Pending())

	_, lock := lockOf(w, panel)
	link, key := fmt.Sprint("http://127.0.0.1:", panel.IDEPort), "X-Claude-Code-Ide-Authorization"
	for _, r := range []struct {
		url     string
		headers map[string]string
		want    int
	}{
		{origin + "/api/decide", nil, 401},
		{origin + "/" + strings.ToLower(secret) + "/api/decide", nil, 401},
		{origin + "/" + lock.AuthToken + "/api/decide", nil, 401},
		{panel.URL + "api/decide", map[string]string{"Origin": "http://site.invalid"}, 403},
		{panel.URL + "api/decide", map[string]string{"Origin": "http://127.0.0.1:1"}, 403},
		{panel.URL + "api/decide", map[string]string{"Origin": "null"}, 403},
		{panel.URL + "api/decide", map[string]string{"Host": "site.invalid"}, 403},
		{link, nil, 401},
		{link, map[string]string{key: secret}, 401},
		{link, map[string]string{key: lock.AuthToken, "Origin": "http://site.invalid"}, 403},
		{link, map[string]string{key: lock.AuthToken, "Host": "site.invalid"}, 403},
	} {
		request, _ := http.NewRequest(http.MethodPost, r.url, strings.NewReader(accept))
		for name, value := range r.headers {
			request.Header.Set(name, value)
		}
		request.Host = r.headers["Host"]
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		if response.Body.Close(); response.StatusCode != r.want || len(body) > 100 {
			t.Errorf("%s with %v gives %d: %s", r.url, r.headers, response.StatusCode, body)
		}
	}

	said := c.OK("run", patient(visetest.Args{"program": "ask.py"}), `(?s)That is for a person.*That is for a person`)
	for _, topic := range []string{"help", "jobs", "edits"} {
		said += c.OK("status", visetest.Args{"topic": topic})
	}
	said += c.OK("status", nil, `^Review is on`, `^review 1 pending`)
	_ = filepath.WalkDir(w.Home, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			said += string(content)
		}
		return nil
	})
	if strings.Contains(said, secret) {
		t.Error("the panel's secret is in an answer or a file")
	}
	panel.Reject("")
	answer(`gave no reason`)
	holds(t, w, "a.txt", "one\n")
}
