package atspi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"

	"github.com/vise-ide/vise/internal/x11"
)

// compose lays the app's windows over each other, without whatever else is on the screen.
func (a *app) compose(windows []x11.Window) (*image.RGBA, error) {
	var whole image.Rectangle
	for _, w := range windows {
		whole = whole.Union(w.Box)
	}
	if whole.Empty() {
		return nil, errors.New("the app has no window on the screen")
	}
	picture := image.NewRGBA(whole)
	for _, w := range windows {
		part, err := a.x.Picture(w)
		if err != nil && !w.Popup {
			return nil, err
		} else if err == nil {
			draw.Draw(picture, w.Box, part, w.Box.Min, draw.Src)
		}
	}
	return picture, nil
}

func (a *app) Capture(_ context.Context, area image.Rectangle) ([]byte, error) {
	windows, _ := a.windows() // compose says that there are none
	picture, err := a.compose(windows)
	if err != nil {
		a.lives()
		return nil, err
	}
	var wanted image.Image = picture
	if !area.Empty() {
		wanted = picture.SubImage(area.Add(first(windows).Box.Min))
	}
	if wanted.Bounds().Empty() {
		return nil, errors.New("that region is outside the app's windows")
	}
	var file bytes.Buffer
	err = png.Encode(&file, wanted)
	return file.Bytes(), err
}

// colours reads them off the picture: the commonest is the background, and the one that differs most from it the text's.
func colours(picture *image.RGBA, area image.Rectangle) (text, background string) {
	counts, step := map[color.RGBA]int{}, max(min(area.Dx(), area.Dy())/64, 1)
	for y := area.Min.Y; y < area.Max.Y; y += step {
		for x := area.Min.X; x < area.Max.X; x += step {
			counts[picture.RGBAAt(x, y)]++
		}
	}
	best := func(score func(color.RGBA) int) (chosen color.RGBA) {
		most := -1
		for c := range counts {
			if s := score(c)<<24 | int(c.R)<<16 | int(c.G)<<8 | int(c.B); s > most {
				chosen, most = c, s
			}
		}
		return chosen
	}
	square := func(a, b uint8) int { return (int(a) - int(b)) * (int(a) - int(b)) }
	back := best(func(c color.RGBA) int { return counts[c] })
	front := best(func(c color.RGBA) int { return square(c.R, back.R) + square(c.G, back.G) + square(c.B, back.B) })
	hex := func(c color.RGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }
	return hex(front), hex(back)
}
