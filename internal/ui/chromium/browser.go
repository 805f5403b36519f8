// Package chromium drives Chromium, Chrome and Edge over the DevTools protocol.
package chromium

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"net/url"
	"os"
	"sync"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/cdp"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/ui/web"
)

// Engine is the family.
var Engine = ui.Engine{Programs: []string{"chromium", "chrome", "edge"}, Launch: launch, Join: join}

// browser has a session for each tab, and for each frame that is in another process than its parent.
type browser struct {
	web.Browser
	host string

	mu       sync.Mutex      // guards the fields below, and those of each tab
	sessions map[string]*tab // by the id of each of its sessions
}

var listening = text.NewPattern(`DevTools listening on (ws://\S+)\s`)

func launch(ctx context.Context, program backend.Found, dir string) (ui.Browser, error) {
	args := []string{
		"--headless", "--remote-debugging-port=0", "--user-data-dir=" + dir, "--no-startup-window", "--no-first-run", "--no-default-browser-check",
		"--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions",
		"--disable-breakpad", "--disable-dev-shm-usage", "--mute-audio", "--password-store=basic", "--use-mock-keychain", "--hide-scrollbars",
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
		"--disable-back-forward-cache", "--disable-popup-blocking", "--disable-ipc-flooding-protection",
		"--disable-features=Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,PaintHolding,RenderDocument",
	}
	if os.Geteuid() == 0 { // as whom its sandbox does not start
		args = append(args, "--no-sandbox")
	}
	b := new(browser)
	// Its temporary files go with the rest. The name is relative, since the path of a socket among them must be short.
	address, err := b.Launch(ctx, program, dir, []string{"TMPDIR=."}, listening, args...)
	if err != nil {
		return nil, err
	}
	return b.begin(ctx, address)
}

func join(ctx context.Context, host string) (ui.Browser, error) {
	asking, cancel := context.WithTimeout(ctx, limits.DisplayAnswer)
	defer cancel()
	address, err := cdp.Browser(asking, host)
	if err != nil {
		return nil, err
	}
	return new(browser).begin(ctx, address)
}

// attaching has each new target wait until it has been set up, so that none of its messages or dialogs is missed.
func attaching(kind string) cdp.Params {
	return cdp.Params{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": []cdp.Params{{"type": kind}}}
}

func (b *browser) begin(ctx context.Context, address string) (ui.Browser, error) {
	if u, err := url.Parse(address); err == nil {
		b.host = u.Host
	}
	b.sessions = map[string]*tab{}
	if err := b.Connect(ctx, address, b.receive); err != nil {
		return nil, err
	}
	if b.Launched() {
		b.Send("Browser.setDownloadBehavior", cdp.Params{"behavior": "deny"})
	}
	if err := b.Wait(ctx, b.Send("Target.setAutoAttach", attaching("page")), nil); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// NewPage gives each page a window of its own in a headless browser, so that none is in the background. In a person's browser
// it stays behind their own tab.
func (b *browser) NewPage(ctx context.Context) (ui.Page, error) {
	var created struct{ TargetID string }
	params := cdp.Params{"url": "about:blank", "newWindow": b.Launched(), "background": !b.Launched()}
	if err := b.Wait(ctx, b.Send("Target.createTarget", params), &created); err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, t := range b.sessions { // it has been attached to before the reply
		if t.target == created.TargetID {
			t.own = true
			return t.page, nil
		}
	}
	return nil, errors.New("the new tab has closed at once")
}

func (b *browser) receive(e cdp.Event) {
	var p struct {
		SessionID  string
		TargetInfo struct{ TargetID, Type, URL string }
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	t := b.sessions[e.Session]
	if e.Method != "Target.attachedToTarget" && e.Method != "Target.detachedFromTarget" {
		if t != nil {
			t.receive(e)
		}
		return
	}
	if json.Unmarshal(e.Params, &p) != nil {
		return
	}
	if gone := b.sessions[p.SessionID]; e.Method == "Target.detachedFromTarget" {
		if delete(b.sessions, p.SessionID); gone != nil {
			gone.detach(p.SessionID)
		}
		return
	}
	if t == nil {
		t = &tab{browser: b, session: p.SessionID, target: p.TargetInfo.TargetID, own: b.Launched(), frames: map[string]string{}}
		t.page = b.Add(t)
	}
	b.sessions[p.SessionID], t.frames[p.TargetInfo.TargetID] = t, p.SessionID
	t.record.Shows(p.TargetInfo.URL)
	b.prepare(p.SessionID, t.session == p.SessionID)
}

func (b *browser) prepare(session string, top bool) {
	send := func(method string, params cdp.Params) { b.SendTo(session, method, params) }
	send("Page.enable", nil)
	send("Runtime.enable", nil)
	send("Log.enable", nil)
	send("Network.enable", cdp.Params{"maxResourceBufferSize": limits.Body, "maxTotalBufferSize": 16 * limits.Body, "maxPostDataSize": limits.LoggedText})
	send("Page.addScriptToEvaluateOnNewDocument", cdp.Params{"source": fmt.Sprintf("(%s)()", web.Preload()), "runImmediately": true})
	send("Target.setAutoAttach", attaching("iframe"))
	if top && b.Launched() {
		send("Emulation.setDeviceMetricsOverride", metrics(web.Viewport()))
	}
	send("Runtime.runIfWaitingForDebugger", nil)
}

func metrics(size image.Point) cdp.Params {
	return cdp.Params{"width": size.X, "height": size.Y, "deviceScaleFactor": 1, "mobile": false}
}
