// Package firefox drives Firefox over WebDriver BiDi.
package firefox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/cdp"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/ui/web"
)

// Engine is the family.
var Engine = ui.Engine{Programs: []string{"firefox"}, Launch: launch, Join: join}

// browser is one session, of which Firefox allows no second.
type browser struct {
	web.Browser

	mu       sync.Mutex      // guards the fields below, and those of each tab
	contexts map[string]*tab // by the id of each of its frames
	begun    bool            // from then on, a new context is a new page
}

var listening = text.NewPattern(`WebDriver BiDi listening on (ws://\S+)\s`)

// preferences keep a new profile from calling home, and from saving downloads.
const preferences = `user_pref("app.update.enabled", false);
user_pref("app.normandy.enabled", false);
user_pref("browser.region.network.url", "");
user_pref("browser.download.folderList", 2);
user_pref("browser.newtabpage.enabled", false);
user_pref("browser.topsites.contile.enabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("dom.push.connection.enabled", false);
user_pref("extensions.update.enabled", false);
user_pref("media.gmp-manager.updateEnabled", false);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("services.settings.server", "data:,#remote-settings-dummy/v1");
user_pref("toolkit.telemetry.enabled", false);
`

func launch(ctx context.Context, program backend.Found, dir string) (ui.Browser, error) {
	own := preferences + `user_pref("browser.download.dir", ` + web.Literal(dir) + ");\n"
	if err := os.WriteFile(filepath.Join(dir, "user.js"), []byte(own), 0o600); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	b := new(browser)
	env := []string{"HOME=" + dir, "TMPDIR=" + dir, "MOZ_CRASHREPORTER_DISABLE=1", "MOZ_REMOTE_SETTINGS_DEVTOOLS=1"}
	address, err := b.Launch(ctx, program, dir, env, listening, "--headless", "--no-remote", "--profile", dir, "--remote-debugging-port", "0", "about:blank")
	if err != nil {
		return nil, err
	}
	return b.begin(ctx, address)
}

func join(ctx context.Context, host string) (ui.Browser, error) {
	return new(browser).begin(ctx, "ws://"+host)
}

type browsingContext struct {
	Context, Parent, URL string
	Children             []browsingContext
}

func (b *browser) begin(ctx context.Context, address string) (ui.Browser, error) {
	b.contexts = map[string]*tab{}
	if err := b.Connect(ctx, address+"/session", b.receive); err != nil {
		return nil, err
	}
	capabilities := cdp.Params{"alwaysMatch": cdp.Params{"unhandledPromptBehavior": cdp.Params{"default": "ignore"}}}
	var tree struct{ Contexts []browsingContext }
	err := b.do(ctx, "session.new", cdp.Params{"capabilities": capabilities}, nil)
	if err == nil {
		b.Send("network.addDataCollector", cdp.Params{"dataTypes": []string{"request", "response"}, "maxEncodedDataSize": limits.Body})
		b.Send("script.addPreloadScript", cdp.Params{"functionDeclaration": web.Preload()})
		err = b.do(ctx, "session.subscribe", cdp.Params{"events": events}, nil)
	}
	if err == nil {
		err = b.do(ctx, "browsingContext.getTree", cdp.Params{}, &tree)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.begun = true; !b.Launched() { // the first tab of one that Vise has started only keeps it from leaving
		for _, c := range tree.Contexts {
			b.add(c)
		}
	}
	return b, nil
}

func (b *browser) do(ctx context.Context, method string, params cdp.Params, result any) error {
	return b.Wait(ctx, b.Send(method, params), result)
}

// add notes a tab or a frame. The mutex is held.
func (b *browser) add(c browsingContext) *tab {
	t := b.contexts[c.Context]
	if t == nil && c.Parent == "" {
		t = &tab{browser: b, top: c.Context, own: b.Launched()}
		t.page = b.Add(t)
	} else if t == nil {
		t = b.contexts[c.Parent]
	}
	if t != nil {
		b.contexts[c.Context] = t
		t.record.Shows(c.URL)
	}
	for _, child := range c.Children {
		child.Parent = c.Context
		b.add(child)
	}
	return t
}

// NewPage gives each page a window of its own in a headless browser, so that none is in the background.
func (b *browser) NewPage(ctx context.Context) (ui.Page, error) {
	var created browsingContext
	params := cdp.Params{"type": "tab", "background": true}
	if b.Launched() {
		params = cdp.Params{"type": "window"}
	}
	if err := b.do(ctx, "browsingContext.create", params, &created); err != nil {
		return nil, err
	}
	b.mu.Lock()
	t := b.add(created)
	t.own = true
	b.mu.Unlock()
	if b.Launched() {
		return t.page, t.Resize(ctx, web.Viewport())
	}
	return t.page, nil
}

// Close ends the session of a person's browser, which would otherwise refuse the next.
func (b *browser) Close() {
	if !b.Launched() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		b.EndPages("it was closed")
		_ = b.Send("session.end", cdp.Params{}).Wait(ctx, nil) // it may be gone
	}
	b.Browser.Close()
}
