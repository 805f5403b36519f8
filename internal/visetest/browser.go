package visetest

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vise-ide/vise/internal/cdp"
)

// Browser is one tab of a headless Chromium, which can reach only this machine. It ends with the test.
type Browser struct {
	t   testing.TB
	tab *cdp.Client

	mu     sync.Mutex // guards events
	events []cdp.Event
}

// Browse starts a browser on a page.
func Browse(t testing.TB, address string) *Browser {
	t.Helper()
	NeedsCommand(t, "chromium")
	cmd := exec.Command("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run", "--no-proxy-server",
		"--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
		"--remote-debugging-port=0", "--window-size=1280,800", "--user-data-dir="+t.TempDir(), "about:blank")
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	b := &Browser{t: t}
	t.Cleanup(func() {
		helpers := Descendants(t, cmd.Process.Pid)
		if b.tab != nil {
			b.tab.Send("Browser.close", nil)
			defer b.tab.Close()
		} else {
			_ = cmd.Process.Kill() // it may have left
		}
		_ = cmd.Wait() // only its end matters
		AwaitGone(t, helpers...)
	})
	var endpoint *url.URL
	for lines := bufio.NewScanner(stderr); endpoint == nil; {
		if !lines.Scan() {
			t.Fatal("Chromium has not started")
		} else if said, ok := strings.CutPrefix(lines.Text(), "DevTools listening on "); ok {
			endpoint, _ = url.Parse(said)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, stderr) }()
	Eventually(t, "the browser's tab", func() bool {
		targets, _ := cdp.List(t.Context(), endpoint.Host)
		if at := slices.IndexFunc(targets, func(target cdp.Target) bool { return target.Type == "page" }); at >= 0 {
			b.tab, _ = cdp.Dial(context.Background(), targets[at].URL, b.record)
		}
		return b.tab != nil
	})
	for _, domain := range []string{"Runtime", "Network", "Log"} {
		b.Do(domain+".enable", nil, nil)
	}
	b.Do("Page.navigate", cdp.Params{"url": address}, nil)
	return b
}

func (b *Browser) record(e cdp.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.events = append(b.events, e)
}

// Events gives the parameters of each event of one kind so far.
func (b *Browser) Events(method string) (found []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range b.events {
		if e.Method == method {
			found = append(found, string(e.Params))
		}
	}
	return found
}

// Do sends a command, and reads its result into result unless that is nil.
func (b *Browser) Do(method string, params cdp.Params, result any) {
	b.t.Helper()
	if err := b.tab.Send(method, params).Wait(b.t.Context(), result); err != nil {
		b.t.Fatal(method, ": ", err)
	}
}

// Eval gives the value of an expression as text, or "" if it throws.
func (b *Browser) Eval(expression string) string {
	var reply struct{ Result struct{ Value any } }
	params := cdp.Params{"expression": expression, "returnByValue": true, "awaitPromise": true}
	if b.tab.Send("Runtime.evaluate", params).Wait(b.t.Context(), &reply) != nil || reply.Result.Value == nil { // the page may be loading
		return ""
	}
	return fmt.Sprint(reply.Result.Value)
}

// Await waits until an expression is true.
func (b *Browser) Await(expression string) {
	b.t.Helper()
	for end := time.Now().Add(2 * time.Minute); b.Eval("!!("+expression+")") != "true"; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			b.t.Fatalf("it never held that %s. The page says:\n%s\n%s", expression, b.Eval("document.body.innerText"), b.Events("Runtime.exceptionThrown"))
		}
	}
}

func quote(text string) string {
	raw, _ := json.Marshal(text)
	return string(raw)
}

// Shows waits until the page has each of these texts.
func (b *Browser) Shows(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.Await("document.body.innerText.includes(" + quote(text) + ")")
	}
}

// Click waits until an element can be used, and clicks its middle with the mouse.
func (b *Browser) Click(selector string) {
	b.t.Helper()
	b.Await(`(e => {
		e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect();
		window.aim = [box.x + box.width / 2, box.y + box.height / 2];
		return !e.disabled && e.contains(document.elementFromPoint(...aim));
	})(document.querySelector(` + quote(selector) + `))`)
	var at [2]float64
	_ = json.Unmarshal([]byte(b.Eval("JSON.stringify(aim)")), &at) // it has just been set
	click := func(kind string) cdp.Params {
		return cdp.Params{"type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1}
	}
	b.tab.Send("Input.dispatchMouseEvent", click("mousePressed"))
	b.Do("Input.dispatchMouseEvent", click("mouseReleased"), nil)
}

// Type enters text at the focus.
func (b *Browser) Type(text string) { b.Do("Input.insertText", cdp.Params{"text": text}, nil) }

// Press presses a letter, a digit, Enter or F1.
func (b *Browser) Press(key string) {
	code := map[string]int{"Enter": 13, "F1": 112}[key]
	for _, kind := range []string{"keyDown", "keyUp"} {
		b.Do("Input.dispatchKeyEvent", cdp.Params{"type": kind, "key": key, "code": key, "windowsVirtualKeyCode": code}, nil)
	}
}

// Picture gives a PNG of the page, in a window of some size and the scheme "light" or "dark".
func (b *Browser) Picture(width, height int, scheme string) []byte {
	b.Do("Emulation.setDeviceMetricsOverride", cdp.Params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
	b.Do("Emulation.setEmulatedMedia", cdp.Params{"features": []cdp.Params{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
	b.Eval("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
	var reply struct{ Data []byte }
	b.Do("Page.captureScreenshot", nil, &reply)
	return reply.Data
}
