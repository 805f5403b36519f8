package ui

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
)

// This file is for callers that pick elements and word answers by rules of their own, as a dialect does.

// AppOf gives the view of a running job's program, and waits for its window if it has no view yet.
func (s *Service) AppOf(ctx context.Context, j *job.Job) (string, error) {
	s.mu.Lock()
	open := s.open()
	s.mu.Unlock()
	for _, v := range open {
		if app, ok := v.Surface.(App); ok && v.program == j && app.Process().Lives(ctx) {
			return v.id, nil
		}
	}
	waiting, cancel := context.WithTimeout(ctx, limits.FirstWindow)
	defer cancel()
	v, err := s.openApp(waiting, &watch{ctx: waiting}, Opening{Attach: j.ID})
	if err != nil {
		return "", err
	}
	return v.id, nil
}

// Scene is a view's elements at one moment, with none left out. It is never changed.
type Scene struct {
	*Node
	view *view
}

// Scene reads a view.
func (s *Service) Scene(ctx context.Context, id string) (Scene, error) {
	v, err := s.find(ctx, id)
	if err != nil {
		return Scene{}, err
	}
	t, err := v.look(ctx, Reading{})
	if err != nil {
		return Scene{}, v.explain(ctx, err)
	}
	return Scene{t.Node, v}, nil
}

// Element names one of its nodes for a step: by a ref, or for a text, which has none, by its middle.
func (s Scene) Element(n *Node) Element {
	s.view.service.mu.Lock()
	defer s.view.service.mu.Unlock()
	if ref := s.view.refOf(n); ref != "" {
		return Element{Raw: n.label(), parts: []part{{ref: ref}}}
	}
	return Element{Raw: n.label(), point: new(Middle(n.Box.Rect()))}
}

// Shown gives the children that a snapshot would tell of.
func (n *Node) Shown() []*Node { return n.shown }

// First names the first element that a CSS selector matches. No character of it has another meaning.
func First(selector string) Element {
	return Element{Raw: selector, parts: []part{{css: selector}}, first: true}
}

// Joined is a page of a browser that Vise has not started.
type Joined struct {
	View      string
	Address   string // host:port
	Inspector string // "" in Firefox
}

// ErrNotJoined says that there is no such page.
var ErrNotJoined = errors.New("no browser has been joined")

// Joined gives the client's present page if that is one, and else the latest.
func (s *Service) Joined(ctx context.Context) (Joined, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.adopt()
	pages := slices.DeleteFunc(s.open(), func(v *view) bool { return !v.joined() })
	if len(pages) == 0 {
		return Joined{}, ErrNotJoined
	}
	v := s.current[caller.From(ctx).ID]
	if !slices.Contains(pages, v) {
		v = pages[len(pages)-1]
	}
	return Joined{View: v.id, Address: v.browser, Inspector: v.Surface.(Page).Inspector()}, nil
}

// Began is when the page has made the request.
func (r Request) Began() time.Time { return r.began }

// Query gives the string that an expression of Vise's own comes to. It sees the page's document, and runs none
// of the page's code.
func (s *Service) Query(ctx context.Context, id, expression string) (string, error) {
	scene, err := s.Scene(ctx, id) // which says if the caller may not see the page
	if err != nil {
		return "", err
	}
	page, err := scene.view.page("has a DOM")
	if err != nil {
		return "", err
	}
	asking, stop := page.Record().while(ctx)
	defer stop()
	value, err := page.Run(asking, "", expression)
	if err != nil {
		return "", scene.view.explain(ctx, err)
	}
	return s.files.shown(value), nil
}
