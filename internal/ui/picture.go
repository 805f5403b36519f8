package ui

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// Picture is a screenshot. Its JSON field names are a promise.
type Picture struct {
	File   string `json:"file"`
	Width  int    `json:"width"`
	Height int    `json:"height"`
	Cut    bool   `json:"cut,omitempty"` // to the limit of a side
	PNG    []byte `json:"-"`
}

// Region is "x,y,width,height", or "page" for the whole document.
type Region struct {
	area image.Rectangle
	page bool
}

var regionSyntax = text.NewPattern(`^(-?\d{1,7})[, ]+(-?\d{1,7})[, ]+(\d{1,7})[,x ]+(\d{1,7})$`)

// UnmarshalText lets a tool declare an argument as a Region.
func (r *Region) UnmarshalText(raw []byte) error {
	written := strings.ToLower(strings.TrimSpace(string(raw)))
	var n [5]int
	for i, number := range regionSyntax().FindStringSubmatch(written) {
		n[i], _ = strconv.Atoi(number)
	}
	if r.area, r.page = (&Box{n[1], n[2], n[3], n[4]}).Rect(), written == "page" || written == "full"; r.area.Empty() && !r.page {
		return fmt.Errorf("a region is x,y,width,height or page, and not %.40q", raw)
	}
	return nil
}

// Screenshot takes a picture of all that is in view, of an element or of a region.
func (s *Service) Screenshot(ctx context.Context, id string, e Element, region Region) (Outcome, error) {
	v, err := s.find(ctx, id, e)
	if err != nil {
		return Outcome{}, err
	}
	a := &acting{view: v}
	taking, stop := v.Record().while(ctx)
	defer stop()
	if err := a.photograph(taking, e, region); err != nil {
		return Outcome{}, v.explain(ctx, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	a.outcome.Summary = v.summary()
	return a.outcome, nil
}

// explain gives the cause of a failure to read a view.
func (v *view) explain(ctx context.Context, err error) error {
	dialog, ended := v.Record().State()
	switch {
	case dialog != nil:
		return fmt.Errorf("%s shows %s %.200q, and nothing else until ui_act answers with accept or dismiss", v.id, dialog.Kind, dialog.Text)
	case ended != "":
		v.service.mu.Lock()
		defer v.service.mu.Unlock()
		return v.service.lost(v)
	case errors.Is(err, context.DeadlineExceeded):
		return v.silence(ctx)
	}
	return err
}

func (a *acting) photograph(ctx context.Context, e Element, region Region) error {
	if len(a.outcome.Pictures) == limits.AnswerImages {
		return fmt.Errorf("an answer has at most %d pictures", limits.AnswerImages)
	} else if e.Given() && region != (Region{}) {
		return errors.New("give element or region, not both")
	}
	area, err := a.areaOf(ctx, e, region)
	if err != nil {
		return err
	}
	cut := area.Intersect(image.Rectangle{area.Min, area.Min.Add(image.Pt(limits.PictureSide, limits.PictureSide))})
	raw, err := a.Capture(ctx, cut)
	if err != nil {
		return err
	}
	picture, err := a.service.save(raw)
	picture.Cut = cut != area
	a.outcome.Pictures = append(a.outcome.Pictures, picture)
	return err
}

// areaOf goes by the tree as it was last read, if the view is paused.
func (a *acting) areaOf(ctx context.Context, e Element, region Region) (_ image.Rectangle, err error) {
	page, isPage := a.Surface.(Page)
	a.service.mu.Lock()
	t, css := a.latest, selectors(e)
	a.service.mu.Unlock()
	paused := a.pausedIn() != ""
	if !paused && (isPage || e.Given()) {
		t, err = a.look(ctx, Reading{Selectors: css})
	}
	switch {
	case err != nil:
		return image.Rectangle{}, err
	case region.page && isPage:
		return page.Whole(ctx)
	case !e.Given():
		return region.area, nil
	case t == nil || paused && css != nil:
		return image.Rectangle{}, a.notPaused()
	}
	n, err := a.resolve(t, e, css)
	if err != nil {
		return image.Rectangle{}, e.explain(err)
	}
	if (n.Is(Offscreen) || n.Is(Clipped)) && !paused && a.Operate(ctx, n.Key, Reveal) == nil {
		if t, err := a.look(ctx, Reading{Selectors: css}); err == nil && t.byIdentity[n.identity] != nil {
			n = t.byIdentity[n.identity]
		}
	}
	if n.Box.Rect().Empty() {
		return image.Rectangle{}, fmt.Errorf("%s takes no room on the screen", n.label())
	}
	return n.Box.Rect(), nil
}

// save keeps a picture for the panel, in place of the oldest.
func (s *Service) save(raw []byte) (Picture, error) {
	size, err := png.DecodeConfig(bytes.NewReader(raw))
	if err != nil {
		return Picture{}, fmt.Errorf("the picture is broken: %w", err)
	} else if len(raw) > limits.Body {
		return Picture{}, fmt.Errorf("the picture is larger than the limit of %d MB. Ask for a region", limits.Body>>20)
	}
	p := Picture{File: filepath.Join(s.Pictures, time.Now().UTC().Format("2006-01-02T15.04.05.000000")+".png"), Width: size.Width, Height: size.Height, PNG: raw}
	if err := os.MkdirAll(s.Pictures, 0o700); err != nil {
		return p, err
	}
	old, _ := os.ReadDir(s.Pictures) // by name, and so by time
	for _, entry := range old[:max(len(old)+1-limits.Pictures, 0)] {
		os.Remove(filepath.Join(s.Pictures, entry.Name()))
	}
	defer s.Events.Publish(event.Calls)
	return p, os.WriteFile(p.File, raw, 0o600)
}
