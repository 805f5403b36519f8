package firefox

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/cdp"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/ui/web"
)

// tab is a web.Tab. BiDi calls it and each of its frames a context.
type tab struct {
	browser *browser
	page    *web.Page
	top     string
	record  ui.Record

	own   bool   // it may be closed
	asker string // the context of the latest dialog
}

func (t *tab) Record() *ui.Record { return &t.record }
func (t *tab) Native() bool       { return false }
func (t *tab) Inspector() string  { return "" }

func (t *tab) Close() {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	if t.own {
		t.browser.Send("browsingContext.close", cdp.Params{"context": t.top})
	}
}

// do sends a command about a frame, or with "" about the tab.
func (t *tab) do(ctx context.Context, frame, method string, params cdp.Params, result any) error {
	params["context"] = cmp.Or(frame, t.top)
	return t.browser.do(ctx, method, params, result)
}

// remote is a value as BiDi serialises it.
type remote struct {
	Type, Handle, SharedID string
	Value                  json.RawMessage
}

func (r remote) text() (s string) {
	_ = json.Unmarshal(r.Value, &s) // any other type has none
	return s
}

// words gives a value as a console would.
func (r remote) words(bare bool) string {
	var parts []string
	var items []remote
	var fields [][2]json.RawMessage
	switch {
	case r.Type == "string" && !bare:
		return strconv.Quote(r.text())
	case r.Type == "string" || r.Type == "number" || r.Type == "boolean" || r.Type == "bigint" || r.Type == "date":
		return cmp.Or(r.text(), strings.Trim(string(r.Value), `"`))
	case r.Type == "null" || r.Type == "undefined":
		return r.Type
	case r.Type == "array" && json.Unmarshal(r.Value, &items) == nil:
		for _, item := range items {
			parts = append(parts, item.words(false))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case r.Type == "object" && json.Unmarshal(r.Value, &fields) == nil:
		for _, field := range fields {
			var value remote
			_ = json.Unmarshal(field[1], &value) // it then has no type
			parts = append(parts, remote{Value: field[0]}.text()+": "+value.words(false))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "<" + r.Type + ">"
}

func (t *tab) evaluate(ctx context.Context, frame, sandbox, method string, params cdp.Params) (remote, error) {
	target := cdp.Params{"context": cmp.Or(frame, t.top)}
	if sandbox != "" {
		target["sandbox"] = sandbox
	}
	params["target"], params["awaitPromise"], params["serializationOptions"] = target, true, cdp.Params{"maxObjectDepth": 0}
	var e struct {
		Result           remote
		ExceptionDetails *struct{ Text string }
	}
	err := t.browser.do(ctx, method, params, &e)
	if err == nil && e.ExceptionDetails != nil {
		err = web.Thrown(e.ExceptionDetails.Text)
	}
	return e.Result, err
}

func (t *tab) inWorld(ctx context.Context, frame, expression string) (remote, error) {
	return t.evaluate(ctx, frame, "vise", "script.evaluate", cdp.Params{"expression": expression})
}

func (t *tab) Run(ctx context.Context, frame, expression string) (string, error) {
	value, err := t.inWorld(ctx, frame, expression)
	return value.text(), err
}

func (t *tab) Child(ctx context.Context, frame, element string) (string, error) {
	var window browsingContext
	value, err := t.inWorld(ctx, frame, element+".contentWindow")
	if err == nil && (json.Unmarshal(value.Value, &window) != nil || window.Context == "") {
		err = errors.ErrUnsupported
	}
	return window.Context, err
}

func (t *tab) SetFiles(ctx context.Context, frame, element string, paths []string) error {
	node, err := t.inWorld(ctx, frame, element)
	if err != nil {
		return err
	} else if node.SharedID == "" {
		return errors.ErrUnsupported
	}
	return t.do(ctx, frame, "input.setFiles", cdp.Params{"element": cdp.Params{"sharedId": node.SharedID}, "files": paths}, nil)
}

func (t *tab) Script(ctx context.Context, frame, element, source string) (string, error) {
	call := func(function string, argument cdp.Params) (remote, error) {
		return t.evaluate(ctx, frame, "", "script.callFunction", cdp.Params{
			"functionDeclaration": function, "arguments": []cdp.Params{argument}, "resultOwnership": "root", "userActivation": true,
		})
	}
	run := func(source string) (remote, error) {
		return t.evaluate(ctx, frame, "", "script.evaluate", cdp.Params{"expression": source, "resultOwnership": "root", "userActivation": true})
	}
	var value remote
	var err error
	if element != "" {
		if value, err = t.inWorld(ctx, frame, element); err == nil {
			value, err = call(source, cdp.Params{"sharedId": value.SharedID})
		}
	} else if value, err = run(source); err != nil && strings.Contains(err.Error(), "SyntaxError: await is only valid") {
		value, err = run("(async () => (" + strings.TrimRight(source, "; \r\n\t") + "\n))()")
	}
	if err != nil || value.Handle == "" {
		return value.words(false), err
	}
	defer t.browser.Send("script.disown", cdp.Params{"handles": []string{value.Handle}, "target": cdp.Params{"context": cmp.Or(frame, t.top)}})
	worded, err := call(web.Word(), cdp.Params{"handle": value.Handle})
	return worded.text(), err
}

func (t *tab) perform(ctx context.Context, frame, device string, actions []cdp.Params) error {
	return t.do(ctx, frame, "input.performActions", cdp.Params{"actions": []cdp.Params{{"type": device, "id": device, "actions": actions}}}, nil)
}

func (t *tab) Mouse(ctx context.Context, frame string, g ui.Gesture) error {
	move := func(to image.Point) cdp.Params { return cdp.Params{"type": "pointerMove", "x": to.X, "y": to.Y} }
	down, up := cdp.Params{"type": "pointerDown", "button": 0}, cdp.Params{"type": "pointerUp", "button": 0}
	if g.Right {
		down["button"], up["button"] = 2, 2
	}
	actions := append([]cdp.Params{move(g.At)}, slices.Repeat([]cdp.Params{down, up}, g.Clicks)...)
	if g.To != nil {
		actions = append(actions, down)
		for _, at := range g.Path() {
			actions = append(actions, move(at), cdp.Params{"type": "pause", "duration": 20})
		}
		actions = append(actions, up)
	}
	// Or two clicks in quick succession would count as a double one.
	t.browser.Send("input.releaseActions", cdp.Params{"context": cmp.Or(frame, t.top)})
	return t.perform(ctx, frame, "pointer", actions)
}

func (t *tab) Keys(ctx context.Context, frame string, chords []ui.Chord) error {
	var actions []cdp.Params
	for _, chord := range chords {
		for _, key := range chord {
			actions = append(actions, cdp.Params{"type": "keyDown", "value": string(key.WebDriver)})
		}
		for _, key := range slices.Backward(chord) {
			actions = append(actions, cdp.Params{"type": "keyUp", "value": string(key.WebDriver)})
		}
	}
	return t.perform(ctx, frame, "key", actions)
}

func (t *tab) Picture(ctx context.Context, area image.Rectangle, _ bool) ([]byte, error) {
	params := cdp.Params{}
	if !area.Empty() {
		params["origin"], params["clip"] = "document", cdp.Params{"type": "box", "x": area.Min.X, "y": area.Min.Y, "width": area.Dx(), "height": area.Dy()}
	}
	var picture struct{ Data []byte }
	err := t.do(ctx, "", "browsingContext.captureScreenshot", params, &picture)
	return picture.Data, err
}

func (t *tab) Navigate(ctx context.Context, to string) error {
	if step, ok := map[string]int{"back": -1, "forward": 1}[to]; ok {
		if _, failed := errors.AsType[*cdp.Failure](t.do(ctx, "", "browsingContext.traverseHistory", cdp.Params{"delta": step}, nil)); failed {
			return fmt.Errorf("there is no page to go %s to", to)
		}
		return ctx.Err()
	}
	method, params := "browsingContext.navigate", cdp.Params{"url": to, "wait": "interactive"}
	if to == "reload" {
		method, params = "browsingContext.reload", cdp.Params{"wait": "interactive"}
	}
	err := t.do(ctx, "", method, params, nil)
	if failure, ok := errors.AsType[*cdp.Failure](err); ok && (isAborted(failure.Message) || strings.Contains(failure.Message, "NS_ERROR_NET_EMPTY_RESPONSE") ||
		strings.Contains(failure.Message, "NS_ERROR_NET_ERROR_RESPONSE")) { // the page has gone on to another, or a failed request tells of it
		return nil
	} else if ok {
		return fmt.Errorf("cannot load %.200s: %s", to, strings.TrimPrefix(failure.Message, "Error: "))
	}
	return err
}

func (t *tab) Resize(ctx context.Context, size image.Point) error {
	return t.do(ctx, "", "browsingContext.setViewport", cdp.Params{"viewport": cdp.Params{"width": size.X, "height": size.Y}}, nil)
}

func (t *tab) Answer(ctx context.Context, accept bool, text string) error {
	t.browser.mu.Lock()
	asker := t.asker
	t.browser.mu.Unlock()
	t.record.Ask(nil) // before the reply, since the page may ask again at once
	return t.do(ctx, asker, "browsingContext.handleUserPrompt", cdp.Params{"accept": accept, "userText": text}, nil)
}

func (t *tab) Bodies(ctx context.Context, r ui.Request) (sent, received []byte, err error) {
	read := func(kind string) ([]byte, error) {
		var data struct{ Bytes struct{ Type, Value string } }
		if err := t.browser.do(ctx, "network.getData", cdp.Params{"dataType": kind, "request": r.Handle}, &data); err != nil {
			return nil, err
		} else if data.Bytes.Type == "base64" {
			return base64.StdEncoding.DecodeString(data.Bytes.Value)
		}
		return []byte(data.Bytes.Value), nil
	}
	sent, _ = read("request") // most have none
	received, err = read("response")
	return sent, received, err
}
