// Package web is what the drivers of browsers share. Scripts of Vise's own read and change a document, so that every browser
// gives the same tree; a driver only carries them, and makes input.
package web

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"strings"
	"sync"
	"time"

	"github.com/vise-ide/vise/internal/cdp"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui"
)

var (
	//go:embed scripts/names.js
	namesScript string
	//go:embed scripts/tree.js
	treeScript string
	//go:embed scripts/actions.js
	actionsScript string
	//go:embed scripts/timers.js
	timersScript string
	//go:embed scripts/word.js
	wordScript string
)

// Preload is the function that a driver runs in each document's own world, before its scripts.
func Preload() string { return "() => {\n" + timersScript + "//# sourceURL=vise:timers\n}" }

// Word is the function that words a value.
func Word() string { return "function (value) {\n" + wordScript + "return word(value);\n}" }

// Tab is one tab, as a protocol offers it. A frame is given by the protocol's id, and the top one by "". Expressions run in a
// world of Vise's own, which sees the document and not the page's variables.
type Tab interface {
	Record() *ui.Record
	// Run awaits an expression whose value is a string.
	Run(ctx context.Context, frame, expression string) (string, error)
	// Child gives the frame of the element that is an expression's value.
	Child(ctx context.Context, frame, element string) (string, error)
	// SetFiles fails with errors.ErrUnsupported if the expression has no value.
	SetFiles(ctx context.Context, frame, element string, paths []string) error
	// Script runs source in the page's own world, and gives its value as Word has it. With an element, source is a function of that.
	Script(ctx context.Context, frame, element, source string) (string, error)
	// Native reports whether input takes the way of a person's: into frames, and into the browser's own dragging.
	Native() bool
	Mouse(ctx context.Context, frame string, g ui.Gesture) error
	Keys(ctx context.Context, frame string, chords []ui.Chord) error
	// Picture takes an area of the document, which may lie beyond the viewport.
	Picture(ctx context.Context, area image.Rectangle, beyond bool) ([]byte, error)

	// These are as in a ui.Page.
	Navigate(ctx context.Context, to string) error
	Resize(ctx context.Context, size image.Point) error
	Answer(ctx context.Context, accept bool, text string) error
	Bodies(ctx context.Context, r ui.Request) (sent, received []byte, err error)
	Inspector() string
	Close()
}

// Page is a ui.Page. The key of an element is its frame, a space, and the key that the script has given it.
type Page struct {
	Tab

	mu      sync.Mutex        // guards the fields below
	holders map[string]string // by frame: the key of its element, as of the latest tree
	acted   string            // the frame of the latest step
}

// Thrown is an exception of a script.
type Thrown string

func (t Thrown) Error() string { return "the script threw " + string(t) }

// Literal gives a value as JavaScript writes it.
func Literal(value any) string {
	raw, _ := json.Marshal(value) // it is plain data
	return string(raw)
}

// call runs a method of actions.js, and installs that first if the document is new.
func (p *Page) call(ctx context.Context, frame, method string, result any, args ...any) error {
	call := fmt.Sprintf("vise.call(%q, %s)", method, Literal(append([]any{}, args...)))
	raw, err := p.Run(ctx, frame, `typeof globalThis.vise?.call === "function" ? `+call+` : ""`+"\n//# sourceURL=vise:call")
	if err == nil && raw == "" {
		install := `(() => { "use strict";` + namesScript + treeScript + actionsScript + "})()"
		raw, err = p.Run(ctx, frame, `typeof globalThis.vise?.call === "function" || `+install+", "+call+"\n//# sourceURL=vise:page")
	}
	reply := struct {
		Value          any
		Error, Unready string
		Unsupported    bool
	}{Value: result}
	if err == nil {
		err = json.Unmarshal([]byte(raw), &reply)
	}
	switch {
	case err != nil:
		return err
	case reply.Unready != "":
		return ui.Unready(reply.Unready)
	case reply.Unsupported:
		return errors.ErrUnsupported
	case reply.Error != "":
		return errors.New(reply.Error)
	}
	return nil
}

// isPassing reports whether an error may come of a document's giving way to the next.
func isPassing(err error) bool {
	_, failed := errors.AsType[*cdp.Failure](err)
	return failed
}

// neverRan matches the failures of a script that has found no document to run in.
var neverRan = text.NewPattern(`(?i)no frame|cannot find context|session with given id|not found|no such frame`)

// steadily repeats a call that only reads, for as long as navigations break it.
func (p *Page) steadily(ctx context.Context, frame, method string, result any, args ...any) (err error) {
	const tries, pause = 100, 20 * time.Millisecond
	for range tries {
		if err = p.call(ctx, frame, method, result, args...); !isPassing(err) || frame != "" || !ui.Pause(ctx, pause) {
			break
		}
	}
	return err
}

// within splits a key, and notes its frame as the one that is acted on.
func (p *Page) within(key string) (frame, local string) {
	frame, local, _ = strings.Cut(key, " ")
	p.mu.Lock()
	defer p.mu.Unlock()
	p.acted = frame
	return frame, local
}

// Aim carries a point out through the frames that hold its element.
func (p *Page) Aim(ctx context.Context, key string) (at image.Point, err error) {
	frame, local := p.within(key)
	for err = p.call(ctx, frame, "aim", &at, local); err == nil && frame != ""; {
		p.mu.Lock()
		frame, local, _ = strings.Cut(p.holders[frame], " ")
		p.mu.Unlock()
		err = p.call(ctx, frame, "outOf", &at, local, at.X, at.Y)
	}
	if isPassing(err) {
		err = ui.Unready("is gone")
	}
	return at, err
}

// descend gives the frame at a point, or with none, at the focus; and where its content begins.
func (p *Page) descend(ctx context.Context, at *image.Point) (frame string, origin image.Point, err error) {
	for !p.Native() && err == nil {
		var inner struct {
			image.Point
			Key string
		}
		if err = p.call(ctx, frame, "into", &inner, at); err != nil || inner.Key == "" {
			break
		}
		if at != nil {
			at = new(at.Sub(inner.Point))
		}
		origin = origin.Add(inner.Point)
		frame, err = p.Child(ctx, frame, element(inner.Key))
	}
	return frame, origin, err
}

func element(local string) string { return "vise.element(" + Literal(local) + ")" }

// Pointer makes a gesture.
func (p *Page) Pointer(ctx context.Context, g ui.Gesture) error {
	var whole document
	if err := p.steadily(ctx, "", "whole", &whole); err != nil {
		return err
	} else if screen := whole.Screen.Rect(); !g.At.In(screen) || g.To != nil && !g.To.In(screen) {
		return fmt.Errorf("that point is outside the viewport of %dx%d", screen.Dx(), screen.Dy())
	}
	frame, origin, err := p.descend(ctx, &g.At)
	if err != nil {
		return err
	}
	if g.At = g.At.Sub(origin); g.To != nil {
		g.To = new(g.To.Sub(origin))
	}
	var carried bool
	if g.To != nil && !p.Native() {
		if err := p.call(ctx, frame, "carry", &carried, g.At, g.To); err != nil || carried {
			return err
		}
	}
	return p.Mouse(ctx, frame, g)
}

// Press presses keys at the focus.
func (p *Page) Press(ctx context.Context, chords []ui.Chord) error {
	frame, _, err := p.descend(ctx, nil)
	if err != nil {
		return err
	}
	return p.Keys(ctx, frame, chords)
}

// Type presses a key for each character.
func (p *Page) Type(ctx context.Context, text string) error { return p.Press(ctx, ui.Typing(text)) }

// Operate acts by script. A step that leads to another document has had its effect.
func (p *Page) Operate(ctx context.Context, key string, op ui.Operation, values ...string) error {
	frame, local := p.within(key)
	if op == ui.Upload {
		return p.SetFiles(ctx, frame, "vise.upload("+Literal(local)+")", values)
	}
	switch err := p.call(ctx, frame, "operate", nil, local, op, values); {
	case !isPassing(err):
		return err
	case neverRan().MatchString(err.Error()):
		return ui.Unready("is gone")
	}
	return nil
}

// Scroll scrolls the nearest box that can be.
func (p *Page) Scroll(ctx context.Context, key string, right, down float64) error {
	frame, local := p.within(key)
	return p.call(ctx, frame, "scroll", nil, local, right, down)
}

// Settle waits for the frame of the latest step, and for the top one.
func (p *Page) Settle(ctx context.Context) {
	p.mu.Lock()
	frame := p.acted
	p.mu.Unlock()
	if frame != "" {
		limited, cancel := context.WithTimeout(ctx, limits.FrameAnswer)
		defer cancel()
		_ = p.call(limited, frame, "settle", nil) // it may be gone
	}
	_ = p.steadily(ctx, "", "settle", nil) // the next reading says what is wrong
}

// Evaluate takes an expression, statements, or with an element also a function of it.
func (p *Page) Evaluate(ctx context.Context, key, script string) (string, error) {
	frame, local := p.within(key)
	if key == "" {
		return p.Script(ctx, "", "", script)
	}
	source := "async function (element) { const value = (" + strings.TrimRight(script, "; \r\n\t") + "\n); return typeof value === 'function' ? value(element) : value; }"
	return p.Script(ctx, frame, element(local), source)
}

// Markup gives an outline of HTML.
func (p *Page) Markup(ctx context.Context, key, selector string, depth int) (all []string, err error) {
	frame, local, _ := strings.Cut(key, " ")
	err = p.steadily(ctx, frame, "markup", &all, local, selector, depth, limits.ListItems)
	return all, err
}

type document struct {
	ui.Box
	Screen ui.Box
}

// Whole is the area of the document.
func (p *Page) Whole(ctx context.Context) (image.Rectangle, error) {
	var whole document
	err := p.steadily(ctx, "", "whole", &whole)
	return whole.Rect(), err
}

// Capture takes what the document has of an area.
func (p *Page) Capture(ctx context.Context, area image.Rectangle) ([]byte, error) {
	if area.Empty() {
		return p.Picture(ctx, area, false)
	}
	var whole document
	if err := p.steadily(ctx, "", "whole", &whole); err != nil {
		return nil, err
	}
	screen := whole.Screen.Rect()
	if area = area.Intersect(whole.Rect().Union(screen)); area.Empty() {
		return nil, errors.New("that region is outside the page")
	}
	return p.Picture(ctx, area.Sub(whole.Rect().Min), !area.In(screen))
}
