package x11

import (
	"errors"
	"image"

	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"
)

func (c *Conn) fake(kind, detail byte, at image.Point) error {
	if c.noTest != nil {
		return errors.New("the display lacks the XTEST extension, so only invoke and set can act on it")
	}
	return xtest.FakeInputChecked(c.x, kind, detail, 0, c.root, int16(at.X), int16(at.Y), 0).Check()
}

// Move moves the pointer to a place on the screen.
func (c *Conn) Move(to image.Point) error { return c.fake(xproto.MotionNotify, 0, to) }

// Button presses or releases a button: 1 is the left, 3 the right, and 4 to 7 turn the wheel up, down, left and right.
func (c *Conn) Button(button byte, down bool) error {
	if down {
		return c.fake(xproto.ButtonPress, button, image.Point{})
	}
	return c.fake(xproto.ButtonRelease, button, image.Point{})
}

// Key presses or releases a key.
func (c *Conn) Key(code byte, down bool) error {
	if down {
		return c.fake(xproto.KeyPress, code, image.Point{})
	}
	return c.fake(xproto.KeyRelease, code, image.Point{})
}

// Stroke is how a keyboard makes a symbol.
type Stroke struct {
	Code  byte
	Shift bool
}

// Keyboard gives the strokes of the present layout, by keysym.
func (c *Conn) Keyboard() (map[uint32]Stroke, error) {
	setup := xproto.Setup(c.x)
	mapping, err := xproto.GetKeyboardMapping(c.x, setup.MinKeycode, byte(setup.MaxKeycode-setup.MinKeycode+1)).Reply()
	if err != nil || mapping == nil {
		return nil, errors.New("the display is gone")
	}
	strokes, width := map[uint32]Stroke{}, int(mapping.KeysymsPerKeycode)
	for level := range min(width, 2) {
		for at := level; at < len(mapping.Keysyms); at += width {
			if _, known := strokes[uint32(mapping.Keysyms[at])]; !known {
				strokes[uint32(mapping.Keysyms[at])] = Stroke{Code: byte(setup.MinKeycode) + byte(at/width), Shift: level == 1}
			}
		}
	}
	return strokes, nil
}
