package ui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/display"
	"github.com/vise-ide/vise/internal/limits"
)

// Show is what a snapshot has.
type Show string

// The kinds of snapshot.
const (
	ShowTree    Show = "tree"
	ShowLayout  Show = "layout"
	ShowDOM     Show = "dom"
	ShowConsole Show = "console"
	ShowNetwork Show = "network"
	ShowFocus   Show = "focus"
)

// Enum lists the values for a tool's schema.
func (Show) Enum() []string { return []string{"tree", "layout", "dom", "console", "network", "focus"} }

// Looking says what to show of a view.
type Looking struct {
	View    string
	Show    Show
	Element Element
	Find    Element
	From    int // the number of the first child
	Depth   int
	Picture bool
}

// Snapshot has the fields of what was asked for. Its JSON field names are a promise.
type Snapshot struct {
	Outcome
	Show     Show         `json:"show"`
	Found    *int         `json:"found,omitempty"` // the number of matches, of which Tree or DOM has the first
	DOM      []string     `json:"dom,omitempty"`
	Messages []Message    `json:"messages,omitempty"`
	Requests []Request    `json:"requests,omitempty"`
	Exchange *Exchange    `json:"exchange,omitempty"`
	Guard    bool         `json:"guard,omitempty"`
	Audit    *display.Log `json:"audit,omitempty"`
	NoAudit  string       `json:"no_audit,omitempty"` // why
}

// Exchange is one request in full.
type Exchange struct {
	Request
	Headers         []string `json:"headers"`
	Body            Body     `json:"body,omitzero"`
	ResponseHeaders []string `json:"response_headers"`
	ResponseBody    Body     `json:"response_body,omitzero"`
	Unread          string   `json:"unread,omitempty"` // why there are no bodies
}

// Snapshot reads a view, or the audit of the focus.
func (s *Service) Snapshot(ctx context.Context, l Looking) (Snapshot, error) {
	shot := Snapshot{Show: l.Show}
	if l.Show == ShowFocus {
		s.readFocus(ctx, l, &shot)
		return shot, nil
	}
	v, err := s.find(ctx, l.View, l.Element, l.Find)
	if err != nil {
		return shot, err
	}
	switch l.Show {
	case ShowConsole, ShowNetwork:
		err = v.readLog(ctx, l, &shot)
	case ShowDOM:
		err = v.readMarkup(ctx, l, &shot)
	default:
		err = v.readTree(ctx, l, &shot)
	}
	if err == nil && l.Picture {
		var taken Outcome
		taken, err = s.Screenshot(ctx, v.id, l.Element, Region{})
		shot.Pictures = taken.Pictures
	}
	if err != nil {
		return shot, v.explain(ctx, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	shot.Summary = v.summary()
	return shot, nil
}

// scope reads the tree, and gives the element that is asked about, or the root.
func (v *view) scope(ctx context.Context, l Looking, css []string) (*tree, *Node, error) {
	t, err := v.look(ctx, Reading{Selectors: css, Colors: l.Show == ShowLayout})
	if err != nil {
		return nil, nil, err
	} else if !l.Element.Given() {
		return t, t.Node, nil
	}
	n, err := v.resolve(t, l.Element, css)
	return t, n, l.Element.explain(err)
}

func (v *view) readTree(ctx context.Context, l Looking, shot *Snapshot) error {
	css := selectors(l.Element, l.Find)
	t, scope, err := v.scope(ctx, l, css)
	var found []*Node
	if err == nil && l.Find.Given() {
		found, err = v.matches(t, scope, l.Find, css, true)
	}
	if err != nil {
		return err
	}
	if !l.Element.Given() && !l.Find.Given() && l.From+l.Depth == 0 { // the client then knows all
		v.service.mu.Lock()
		v.toldTo(ctx).tree = t
		v.service.mu.Unlock()
		v.tell(ctx, t, "", &shot.Outcome)
	}
	v.service.mu.Lock()
	defer v.service.mu.Unlock()
	p := v.presenter()
	p.layout, p.depth = l.Show == ShowLayout, cmp.Or(l.Depth, p.depth)
	switch {
	case l.Find.Given():
		shot.Found, found = new(len(found)), found[min(max(l.From-1, 0), len(found)):]
		for _, n := range found[:min(len(found), limits.Found)] {
			shown := p.whole(n, nil, 0)
			if shown.In = v.holderOf(n); p.room <= 0 {
				break
			}
			shot.Tree = append(shot.Tree, shown)
		}
		return nil
	case l.From > 0:
		shot.Tree = p.page(scope, l.From)
	default:
		shot.Tree = p.children(scope, scope.shown, 1)
	}
	if l.Element.Given() {
		shown := p.alone(scope, nil, limits.MaxBudget)
		shown.Children, shot.Tree = shot.Tree, []*Node{shown}
	}
	shot.Whole = true
	return nil
}

// readMarkup gives a lone selector to the page, so that it also finds what is hidden, and may find many.
func (v *view) readMarkup(ctx context.Context, l Looking, shot *Snapshot) error {
	const depth = 3
	page, err := v.page("has a DOM")
	if err != nil {
		return err
	}
	lone := func(e Element) string {
		if len(e.parts) != 1 {
			return ""
		} else if readings := e.parts[0].readings; len(readings) > 0 && readings[0].id && readings[0].regex == nil {
			return "[id=" + strconv.Quote(readings[0].words) + "]"
		}
		return e.parts[0].css
	}
	selector := lone(l.Find)
	if l.Find.Given() && selector == "" {
		selector = l.Find.Raw
	} else if !l.Find.Given() && lone(l.Element) != "" {
		selector, l.Element = lone(l.Element), Element{}
	}
	t, scope, err := v.scope(ctx, l, selectors(l.Element))
	if err != nil {
		return err
	} else if scope == t.Node {
		scope = new(Node)
	}
	if shot.DOM, err = page.Markup(ctx, scope.Key, selector, cmp.Or(l.Depth, depth)); selector != "" {
		shot.Found, shot.DOM = new(len(shot.DOM)), shot.DOM[min(max(l.From-1, 0), len(shot.DOM)):]
	}
	shot.DOM = slices.DeleteFunc(shot.DOM, func(markup string) bool { return markup == "" })
	return err
}

func (v *view) readLog(ctx context.Context, l Looking, shot *Snapshot) error {
	page, err := v.page("has these logs. output reads what a program prints")
	if err != nil {
		return err
	}
	if v.joined() && !v.interrupted() { // which says if the caller may not see this tab of a person's
		if _, err := v.look(ctx, Reading{}); err != nil {
			return err
		}
	}
	wanted, err := parsePattern(l.Find.Raw)
	if err != nil {
		return err
	}
	fits := wanted.tests(true, false)[0]
	messages, requests := v.Record().logs()
	v.service.files.showLogs(messages, requests)
	if l.Show == ShowConsole {
		shot.Messages = slices.DeleteFunc(messages, func(m Message) bool { return !fits(m.Level+": "+m.Text) && !fits(m.Text) })
		return nil
	}
	at := slices.IndexFunc(requests, func(r Request) bool { return r.ID == cmp.Or(l.Element.Raw, l.Find.Raw) })
	if at < 0 && l.Element.Given() {
		return fmt.Errorf("there is no request %.40q. show=network lists them", l.Element.Raw)
	} else if at < 0 {
		shot.Requests = slices.DeleteFunc(requests, func(r Request) bool {
			return !fits(fmt.Sprint(r.Method, " ", r.URL, " ", r.Status, " ", r.Error)) && !fits(r.URL)
		})
		return nil
	}
	r := requests[at]
	shot.Exchange = &Exchange{Request: r, ResponseHeaders: r.ResponseHeaders}
	for _, header := range r.Headers {
		shot.Exchange.Headers = append(shot.Exchange.Headers, v.service.files.shown(header))
	}
	reading, cancel := context.WithTimeout(ctx, limits.FrameAnswer)
	defer cancel()
	sent, received, err := page.Bodies(reading, r)
	if shot.Exchange.Body, shot.Exchange.ResponseBody = bodyOf(sent), bodyOf(received); err != nil {
		shot.Exchange.Unread = "the browser has not kept it, or it has not ended"
	}
	return nil
}

// readFocus needs no view, and leaves out what cannot be read.
func (s *Service) readFocus(ctx context.Context, l Looking, shot *Snapshot) {
	shot.Guard = s.Display.Guarded()
	if log, err := s.Display.Read(ctx); err != nil {
		shot.NoAudit = err.Error()
	} else {
		shot.Audit = &log
	}
	v, err := s.find(ctx, l.View)
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, limits.FrameAnswer)
	defer cancel()
	if t, err := v.look(ctx, Reading{}); err == nil && t.focus() != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		shot.Summary, shot.Focus = v.summary(), v.presenter().alone(t.focus(), nil, limits.ShownText)
	}
}

// LogNamed gives the log that an id names, for Clear.
func LogNamed(id string) (Show, bool) {
	log := Show(strings.ToLower(strings.TrimSpace(id)))
	return log, log == ShowConsole || log == ShowNetwork || log == ShowFocus
}

// Clear empties the audit, or a log of the client's present page.
func (s *Service) Clear(ctx context.Context, log Show) error {
	if log == ShowFocus {
		s.Display.Clear()
		return nil
	}
	v, err := s.find(ctx, "")
	if err == nil {
		v.Record().clear(log)
	}
	return err
}
