package x11

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"strings"

	"github.com/jezek/xgb/composite"
	"github.com/jezek/xgb/xproto"
)

// Window is a program's top-level window that is on the screen.
type Window struct {
	ID    uint32
	Pid   int
	Title string
	Box   image.Rectangle // on the screen, without a window manager's frame
	Popup bool            // a menu or a tooltip, which no window manager handles
	frame xproto.Window   // its ancestor that is a child of the root
}

// Windows lists them from the bottom to the top.
func (c *Conn) Windows() ([]Window, error) {
	tree, err := xproto.QueryTree(c.x, c.root).Reply()
	if err != nil || tree == nil {
		return nil, errors.New("the display is gone")
	}
	var all []Window
	for _, frame := range tree.Children {
		attributes, err := xproto.GetWindowAttributes(c.x, frame).Reply()
		if err != nil || attributes == nil || attributes.MapState != xproto.MapStateViewable || attributes.Class == xproto.WindowClassInputOnly {
			continue
		}
		const nesting = 3 // of a client in a window manager's frame
		if w, ok := c.describe(cmp.Or(c.clientIn(frame, nesting), frame)); ok && w.Box.Dx() > 1 {
			w.frame, w.Popup = frame, attributes.OverrideRedirect
			all = append(all, w)
		}
	}
	return all, nil
}

func (c *Conn) clientIn(w xproto.Window, depth int) xproto.Window {
	if c.number(w, "_NET_WM_PID") != 0 {
		return w
	}
	if tree, err := xproto.QueryTree(c.x, w).Reply(); err == nil && tree != nil && depth > 0 {
		for _, child := range tree.Children {
			if client := c.clientIn(child, depth-1); client != 0 {
				return client
			}
		}
	}
	return 0
}

func (c *Conn) describe(w xproto.Window) (Window, bool) {
	placed := xproto.TranslateCoordinates(c.x, w, c.root, 0, 0)
	size, err := xproto.GetGeometry(c.x, xproto.Drawable(w)).Reply()
	at, err2 := placed.Reply()
	if err != nil || err2 != nil || size == nil || at == nil {
		return Window{}, false
	}
	return Window{
		ID: uint32(w), Pid: int(c.number(w, "_NET_WM_PID")),
		Title: strings.ToValidUTF8(cmp.Or(string(c.property(w, "_NET_WM_NAME")), string(c.property(w, "WM_NAME"))), "?"),
		Box:   image.Rect(0, 0, int(size.Width), int(size.Height)).Add(image.Pt(int(at.DstX), int(at.DstY))),
	}, true
}

// Keep has the server hold the picture of a window, also while it is covered, for as long as this connection lasts.
func (c *Conn) Keep(w Window) {
	if c.noComposite == nil {
		composite.RedirectWindow(c.x, w.frame, composite.RedirectAutomatic)
	}
}

// KeepAll does that for every window, now and later.
func (c *Conn) KeepAll() error {
	if c.noComposite != nil {
		return c.noComposite
	}
	return composite.RedirectSubwindowsChecked(c.x, c.root, composite.RedirectAutomatic).Check()
}

// Picture gives a window's content, placed as on the screen. The program takes no part in it.
func (c *Conn) Picture(w Window) (*image.RGBA, error) {
	reply, err := xproto.GetImage(c.x, xproto.ImageFormatZPixmap, xproto.Drawable(w.ID), 0, 0, uint16(w.Box.Dx()), uint16(w.Box.Dy()), ^uint32(0)).Reply()
	if err != nil || reply == nil {
		return nil, fmt.Errorf("the display gives no picture of %q, which may just have closed", w.Title)
	}
	picture := image.NewRGBA(w.Box)
	if len(reply.Data) != len(picture.Pix) || reply.Depth != 24 && reply.Depth != 32 {
		return nil, fmt.Errorf("the display has %d bits a pixel, and Vise reads only 24 or 32", reply.Depth)
	}
	for i := 0; i < len(reply.Data); i += 4 {
		picture.Pix[i], picture.Pix[i+1], picture.Pix[i+2], picture.Pix[i+3] = reply.Data[i+2], reply.Data[i+1], reply.Data[i], 0xff
	}
	return picture, nil
}

func (c *Conn) managed() bool { return c.number(c.root, "_NET_SUPPORTING_WM_CHECK") != 0 }

// Activate raises a window and gives it the keys. With a window manager, that takes a moment.
func (c *Conn) Activate(w Window) {
	id := xproto.Window(w.ID)
	if !c.managed() {
		xproto.ConfigureWindow(c.x, id, xproto.ConfigWindowStackMode, []uint32{xproto.StackModeAbove})
		xproto.SetInputFocus(c.x, xproto.InputFocusPointerRoot, id, xproto.TimeCurrentTime)
		return
	}
	const fromPager = 2 // which a manager obeys as it would a person
	request := xproto.ClientMessageEvent{
		Format: 32, Window: id, Type: c.atom("_NET_ACTIVE_WINDOW"), Data: xproto.ClientMessageDataUnionData32New([]uint32{fromPager, 0, 0, 0, 0}),
	}
	xproto.SendEvent(c.x, false, c.root, xproto.EventMaskSubstructureRedirect|xproto.EventMaskSubstructureNotify, string(request.Bytes()))
}

// Foreground gives the window that has the keys, if any has.
func (c *Conn) Foreground() (Window, bool) {
	id := xproto.Window(c.number(c.root, "_NET_ACTIVE_WINDOW"))
	if !c.managed() {
		focus, err := xproto.GetInputFocus(c.x).Reply()
		if err != nil || focus == nil {
			return Window{}, false
		}
		// GTK hands the focus on to a small child of its window.
		for id = focus.Focus; id > xproto.InputFocusPointerRoot; {
			tree, err := xproto.QueryTree(c.x, id).Reply()
			if err != nil || tree == nil || tree.Parent == c.root {
				break
			}
			id = tree.Parent
		}
	}
	return c.describe(id)
}

// WatchForeground gives a channel that has a token when the window manager may have changed the foreground.
func (c *Conn) WatchForeground() (<-chan struct{}, error) {
	return c.events, xproto.ChangeWindowAttributesChecked(c.x, c.root, xproto.CwEventMask, []uint32{xproto.EventMaskPropertyChange}).Check()
}

// Resize asks for a window's new size.
func (c *Conn) Resize(w Window, size image.Point) error {
	return xproto.ConfigureWindowChecked(c.x, xproto.Window(w.ID), xproto.ConfigWindowWidth|xproto.ConfigWindowHeight, []uint32{uint32(size.X), uint32(size.Y)}).Check()
}
