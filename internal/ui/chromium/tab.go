package chromium

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"maps"
	"strings"
	"sync/atomic"

	"github.com/vise-ide/vise/internal/cdp"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/ui/web"
)

// tab is a web.Tab. The id of its target is also that of its top frame.
type tab struct {
	browser         *browser
	page            *web.Page
	session, target string
	record          ui.Record
	focused         atomic.Bool

	own    bool              // it may be closed
	frames map[string]string // the session of each frame that has been seen
}

func (t *tab) Record() *ui.Record { return &t.record }
func (t *tab) Native() bool       { return true }
func (t *tab) Inspector() string  { return "ws://" + t.browser.host + "/devtools/page/" + t.target }

func (t *tab) Close() {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	if t.own {
		t.browser.Send("Target.closeTarget", cdp.Params{"targetId": t.target})
	}
}

// detach needs the browser's mutex.
func (t *tab) detach(session string) {
	if maps.DeleteFunc(t.frames, func(_, of string) bool { return of == session }); session == t.session {
		t.record.End("its tab was closed")
	}
}

func (t *tab) do(ctx context.Context, session, method string, params cdp.Params, result any) error {
	return t.browser.Wait(ctx, t.browser.SendTo(session, method, params), result)
}

type remote struct {
	Type, Subtype, Description string
	Value                      any
	Unserializable             string `json:"unserializableValue"`
	ID                         string `json:"objectId"`
	Preview                    *struct {
		Overflow   bool
		Properties []struct{ Name, Type, Value string }
	}
}

type evaluated struct {
	Result remote
	Thrown *exception `json:"exceptionDetails"`
}

func (t *tab) evaluate(ctx context.Context, session, method string, params cdp.Params) (remote, error) {
	var e evaluated
	params["awaitPromise"], params["objectGroup"] = true, "vise"
	err := t.do(ctx, session, method, params, &e)
	if err == nil && e.Thrown != nil {
		first, _, _ := strings.Cut(e.Thrown.words(), "\n    at ")
		err = web.Thrown(first)
	}
	return e.Result, err
}

// inWorld evaluates in Vise's world. Asked for one name again, Chromium gives the same world.
func (t *tab) inWorld(ctx context.Context, frame, expression string) (session string, value remote, err error) {
	frame = cmp.Or(frame, t.target)
	t.browser.mu.Lock()
	session = cmp.Or(t.frames[frame], t.session)
	t.browser.mu.Unlock()
	var world struct{ ExecutionContextID int }
	if err = t.do(ctx, session, "Page.createIsolatedWorld", cdp.Params{"frameId": frame, "worldName": "vise"}, &world); err == nil {
		value, err = t.evaluate(ctx, session, "Runtime.evaluate", cdp.Params{"expression": expression, "contextId": world.ExecutionContextID})
	}
	return session, value, err
}

func (t *tab) release(session string, object remote) {
	if object.ID != "" {
		t.browser.SendTo(session, "Runtime.releaseObject", cdp.Params{"objectId": object.ID})
	}
}

func (t *tab) Run(ctx context.Context, frame, expression string) (string, error) {
	_, value, err := t.inWorld(ctx, frame, expression)
	// A page that believes it has the focus sends its events, and draws in the background. Told so before its first
	// document is there, Chromium 156 crashes.
	if err == nil && !t.focused.Swap(true) {
		t.browser.SendTo(t.session, "Emulation.setFocusEmulationEnabled", cdp.Params{"enabled": true})
	}
	text, _ := value.Value.(string)
	return text, err
}

type described struct {
	BackendNodeID int
	FrameID       string
}

func (t *tab) describe(ctx context.Context, frame, element string) (session string, node described, err error) {
	session, value, err := t.inWorld(ctx, frame, element)
	if err == nil && value.ID == "" {
		err = errors.ErrUnsupported
	} else if err == nil {
		defer t.release(session, value)
		err = t.do(ctx, session, "DOM.describeNode", cdp.Params{"objectId": value.ID}, &struct{ Node *described }{&node})
	}
	return session, node, err
}

func (t *tab) Child(ctx context.Context, frame, element string) (string, error) {
	session, node, err := t.describe(ctx, frame, element)
	if err != nil || node.FrameID == "" {
		return "", errors.Join(err, errors.ErrUnsupported)
	}
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	t.frames[node.FrameID] = cmp.Or(t.frames[node.FrameID], session) // unless it is a target of its own
	return node.FrameID, nil
}

func (t *tab) SetFiles(ctx context.Context, frame, element string, paths []string) error {
	session, node, err := t.describe(ctx, frame, element)
	if err != nil {
		return err
	}
	return t.do(ctx, session, "DOM.setFileInputFiles", cdp.Params{"backendNodeId": node.BackendNodeID, "files": paths}, nil)
}

func (t *tab) Script(ctx context.Context, frame, element, source string) (_ string, err error) {
	session, value := t.session, remote{}
	call := func(function string, on remote) (remote, error) {
		defer t.release(session, on)
		return t.evaluate(ctx, session, "Runtime.callFunctionOn", cdp.Params{
			"functionDeclaration": function, "objectId": on.ID, "arguments": []cdp.Params{{"objectId": on.ID}}, "userGesture": true,
		})
	}
	if element == "" {
		// As in a console, await may stand at the top, and a constant be declared again. But then a promise is not awaited.
		value, err = t.evaluate(ctx, session, "Runtime.evaluate", cdp.Params{"expression": source, "replMode": true, "userGesture": true})
		if err == nil && value.Subtype == "promise" {
			value, err = call("promise => promise", value)
		}
	} else {
		var node described
		if session, node, err = t.describe(ctx, frame, element); err == nil {
			err = t.do(ctx, session, "DOM.resolveNode", cdp.Params{"backendNodeId": node.BackendNodeID}, &struct{ Object *remote }{&value})
		}
		if err == nil {
			value, err = call(source, value)
		}
	}
	if err == nil && value.ID != "" {
		value, err = call(web.Word(), value)
	} else if text, ok := value.Value.(string); ok {
		return fmt.Sprintf("%q", text), err
	}
	return value.words(), err
}

// Mouse waits for each event, since the next may depend on what the page has made of it.
func (t *tab) Mouse(ctx context.Context, _ string, g ui.Gesture) (err error) {
	button, held := "left", 1
	if g.Right {
		button, held = "right", 2
	}
	send := func(kind string, at image.Point, button string, buttons, clicks int) {
		if err == nil {
			params := cdp.Params{"type": kind, "x": at.X, "y": at.Y, "button": button, "buttons": buttons, "clickCount": clicks}
			err = t.do(ctx, t.session, "Input.dispatchMouseEvent", params, nil)
		}
	}
	send("mouseMoved", g.At, "none", 0, 0)
	for click := 1; click <= g.Clicks && err == nil; click++ {
		// Both are on their way before either is waited for, so that a stop in a handler leaves no button held.
		t.browser.SendTo(t.session, "Input.dispatchMouseEvent", cdp.Params{"type": "mousePressed", "x": g.At.X, "y": g.At.Y, "button": button, "buttons": held, "clickCount": click})
		send("mouseReleased", g.At, button, 0, click)
	}
	if g.To != nil {
		send("mousePressed", g.At, button, held, 1)
		for _, at := range append(g.Path(), *g.To) {
			send("mouseMoved", at, button, held, 0)
		}
		send("mouseReleased", *g.To, button, 0, 1)
	}
	return err
}

// Keys waits for each chord, which may move the focus to another process.
func (t *tab) Keys(ctx context.Context, _ string, chords []ui.Chord) error {
	const shift = 8
	for _, chord := range chords {
		var last cdp.Call
		modifiers := 0
		send := func(kind string, key ui.Key) {
			params := cdp.Params{"type": kind, "key": key.Name, "code": key.Code, "windowsVirtualKeyCode": key.Windows, "modifiers": modifiers}
			if kind == "keyDown" && modifiers&^shift == 0 {
				params["text"] = key.Text
			}
			last = t.browser.SendTo(t.session, "Input.dispatchKeyEvent", params)
		}
		for _, key := range chord {
			modifiers |= key.Modifier()
			send("keyDown", key)
		}
		for i := len(chord) - 1; i >= 0; i-- {
			modifiers &^= chord[i].Modifier()
			send("keyUp", chord[i])
		}
		if err := t.browser.Wait(ctx, last, nil); err != nil {
			return err
		}
	}
	return nil
}

func (t *tab) Picture(ctx context.Context, area image.Rectangle, beyond bool) ([]byte, error) {
	params := cdp.Params{"captureBeyondViewport": beyond, "optimizeForSpeed": true}
	if !area.Empty() {
		params["clip"] = cdp.Params{"x": area.Min.X, "y": area.Min.Y, "width": area.Dx(), "height": area.Dy(), "scale": 1}
	}
	var picture struct{ Data []byte }
	err := t.do(ctx, t.session, "Page.captureScreenshot", params, &picture)
	return picture.Data, err
}

func (t *tab) Navigate(ctx context.Context, to string) error {
	if to == "reload" {
		return t.do(ctx, t.session, "Page.reload", nil, nil)
	}
	if step, ok := map[string]int{"back": -1, "forward": 1}[to]; ok {
		var history struct {
			CurrentIndex int
			Entries      []struct{ ID int }
		}
		if err := t.do(ctx, t.session, "Page.getNavigationHistory", nil, &history); err != nil {
			return err
		} else if at := history.CurrentIndex + step; at >= 0 && at < len(history.Entries) {
			return t.do(ctx, t.session, "Page.navigateToHistoryEntry", cdp.Params{"entryId": history.Entries[at].ID}, nil)
		}
		return fmt.Errorf("there is no page to go %s to", to)
	}
	var went struct{ ErrorText string }
	err := t.do(ctx, t.session, "Page.navigate", cdp.Params{"url": to}, &went)
	if err == nil && went.ErrorText != "" && went.ErrorText != "net::ERR_HTTP_RESPONSE_CODE_FAILURE" { // which is told as a failed request
		err = fmt.Errorf("cannot load %.200s: %s", to, went.ErrorText)
	}
	return err
}

func (t *tab) Resize(ctx context.Context, size image.Point) error {
	return t.do(ctx, t.session, "Emulation.setDeviceMetricsOverride", metrics(size), nil)
}

func (t *tab) Answer(ctx context.Context, accept bool, text string) error {
	t.record.Ask(nil) // before the reply, since the page may ask again at once
	return t.do(ctx, t.session, "Page.handleJavaScriptDialog", cdp.Params{"accept": accept, "promptText": text}, nil)
}

func (t *tab) Bodies(ctx context.Context, r ui.Request) (sent, received []byte, err error) {
	t.browser.mu.Lock()
	session := cmp.Or(t.frames[r.Frame], t.session)
	t.browser.mu.Unlock()
	var response struct {
		Body          string
		Base64Encoded bool
	}
	err = t.do(ctx, session, "Network.getResponseBody", cdp.Params{"requestId": r.Handle}, &response)
	if received = []byte(response.Body); response.Base64Encoded {
		received, err = base64.StdEncoding.DecodeString(response.Body)
	}
	return []byte(r.Sent), received, err
}
