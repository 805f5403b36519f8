package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/limits"
)

// Outcome is what a client does not know yet of a view. Its JSON field names are a promise.
type Outcome struct {
	Summary
	Whole   bool     `json:"whole,omitempty"` // Tree has all of it, since it is new to the client
	Tree    []*Node  `json:"tree,omitempty"`
	Changes []Change `json:"changes,omitempty"`
	Moved   bool     `json:"moved,omitempty"`  // its title or address has changed
	Focus   *Node    `json:"focus,omitempty"`  // if that has moved, other than to what a step has named
	Unread  bool     `json:"unread,omitempty"` // its elements could not be read this time
	Values  []string `json:"values,omitempty"` // of scripts

	Pictures []Picture `json:"pictures,omitempty"`
	Errors   []Message `json:"errors,omitempty"`
	Failed   []Request `json:"failed,omitempty"`
	Pending  []Request `json:"pending,omitempty"` // requests that the steps have made, and that still wait
	Dialog   *Dialog   `json:"dialog,omitempty"`
	Opened   []Summary `json:"opened,omitempty"` // other tabs
	Gone     string    `json:"gone,omitempty"`   // why
	Paused   string    `json:"paused,omitempty"` // the session that holds it still

	Steps int `json:"steps,omitempty"`
	Done  int `json:"done,omitempty"` // those of them that were begun
	Halt
}

// acting is one call's steps on a view.
type acting struct {
	*view
	outcome Outcome
	began   time.Time
	target  string // the identity of the element that the latest step has named
}

// Act takes steps, and gives what they have changed. It returns early when a debugged program stops.
func (s *Service) Act(ctx context.Context, id string, steps []Step) (Outcome, error) {
	if len(steps) > limits.Steps {
		return Outcome{}, fmt.Errorf("there are %d steps, and the limit is %d", len(steps), limits.Steps)
	}
	var elements []Element
	for _, step := range steps {
		elements = append(elements, step.Element)
	}
	v, err := s.find(ctx, id, elements...)
	if err != nil {
		return Outcome{}, err
	} else if err := v.notPaused(); err != nil && !s.Debug.Untold() {
		return Outcome{}, err
	}
	w := s.watch(ctx)
	defer w.end()
	return v.perform(ctx, w, steps, false)
}

func (v *view) perform(ctx context.Context, w *watch, steps []Step, opening bool) (Outcome, error) {
	s, a := v.service, &acting{view: v, began: time.Now(), outcome: Outcome{Steps: len(steps)}}
	doings := make([]doing, len(steps))
	for i, step := range steps {
		var err error
		if doings[i], err = s.prepare(ctx, step); err != nil && len(steps) > 1 {
			return Outcome{}, fmt.Errorf("nothing was done, because of step %d: %w", i+1, err)
		} else if err != nil {
			return Outcome{}, err
		}
	}
	if slices.ContainsFunc(steps, func(step Step) bool { return step.Action != "wait" }) {
		select {
		case v.turn <- struct{}{}:
			defer func() { <-v.turn }()
		case <-ctx.Done():
			return Outcome{}, fmt.Errorf("nothing was done: another call is still acting on %s", v.id)
		}
	}
	if opening && len(steps) == 0 && v.pausedIn() == "" {
		a.settle(w.ctx)
	}
	for i, step := range steps {
		dialog, ended := v.Record().State()
		answers := step.Action == "accept" || step.Action == "dismiss"
		if w.ctx.Err() != nil && ctx.Err() == nil || ended != "" || dialog != nil && !answers && !opening && i > 0 {
			break
		}
		if dialog != nil && opening {
			_ = a.answer(ctx, dialog.Kind == "beforeunload", "") // or it has just closed
		} else if dialog != nil && !answers {
			return Outcome{}, fmt.Errorf("nothing was done: %s shows %s %.200q. A step with accept or dismiss answers it", v.id, dialog.Kind, dialog.Text)
		}
		caller.Progress(ctx, fmt.Sprintf("step %d, %s", i+1, step))
		if err := a.take(w.ctx, doings[i], step, answers); err != nil && (w.ctx.Err() == nil || ctx.Err() != nil) && !v.interrupted() {
			return Outcome{}, a.failure(ctx, i, step, err)
		}
		a.outcome.Done++
	}
	return a.conclude(ctx, w)
}

func (v *view) interrupted() bool {
	dialog, ended := v.Record().State()
	return dialog != nil || ended != ""
}

func (a *acting) take(ctx context.Context, do doing, step Step, answers bool) error {
	acting := ctx
	if !answers {
		var stop func()
		acting, stop = a.Record().while(ctx)
		defer stop()
	}
	if err := do(acting, a); err != nil {
		return err
	}
	if step.Action != "wait" && step.Action != "screenshot" {
		a.settle(ctx)
	}
	return nil
}

func (a *acting) failure(ctx context.Context, i int, step Step, err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		err = a.silence(ctx)
	}
	err = errors.New(a.service.files.shown(err.Error()))
	switch {
	case a.outcome.Steps == 1:
		return err
	case i == 0:
		return fmt.Errorf("nothing was done, because step 1 (%s) failed: %w", step.Action, err)
	}
	return fmt.Errorf("the steps before %d were taken, but that one (%s) failed: %w", i+1, step.Action, err)
}

// silence explains why a view has not answered in time.
func (v *view) silence(ctx context.Context) error {
	why := "It may be busy, or hang. `ui_open close=true` closes it"
	if pending, _ := v.Record().pending(time.Time{}); len(pending) > 0 {
		why = fmt.Sprintf("It waits for %s %.200s", pending[len(pending)-1].Method, v.service.files.shown(pending[len(pending)-1].URL))
	}
	if session := v.service.Debug.PausedIn(0, ""); session != "" {
		why += fmt.Sprintf(", and %s is paused", session)
	} else if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return fmt.Errorf("%s does not answer. %s", v.id, why)
}

// settle waits until the elements are at rest and the requests since the call began have been answered. It leaves time to
// read the outcome. While a program is paused, its answers are not waited for.
func (a *acting) settle(ctx context.Context) {
	patience := limits.Settling
	if deadline, ok := ctx.Deadline(); ok {
		patience = min(patience, time.Until(deadline)/2)
	}
	paused := a.service.Debug.PausedIn(0, "") != ""
	if paused {
		patience = min(patience, time.Second)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	a.rest(ctx)
}

// rest is settle with no bound but ctx, and reports whether the view has come to rest.
func (a *acting) rest(ctx context.Context) bool {
	const look = 5 * time.Millisecond
	ctx, stop := a.Record().while(ctx)
	defer stop()
	for ctx.Err() == nil {
		waited, before := a.Record().pending(a.began)
		for pending := waited; len(pending) > 0 && Pause(ctx, look); {
			pending, before = a.Record().pending(a.began)
		}
		a.Settle(ctx)
		if pending, after := a.Record().pending(a.began); len(pending) == 0 && after == before {
			break
		}
	}
	return ctx.Err() == nil
}

// look reads the tree, unless a dialog, the debugger or the end of the view would keep that from returning.
func (v *view) look(ctx context.Context, r Reading) (*tree, error) {
	if err := v.notPaused(); err != nil {
		return nil, err
	}
	reading, stop := v.Record().while(ctx)
	defer stop()
	if v.service.Debug.PausedIn(0, "") != "" { // a browser holds back all commands while it waits for a document
		var cancel func()
		reading, cancel = context.WithTimeout(reading, limits.FrameAnswer)
		defer cancel()
	}
	t, err := v.read(reading, r)
	if errors.Is(err, context.DeadlineExceeded) {
		err = v.silence(ctx)
	}
	return t, err
}

// conclude gives the outcome of the steps, or of the tab that they have opened.
func (a *acting) conclude(ctx context.Context, w *watch) (Outcome, error) {
	s, v, o := a.service, a.view, &a.outcome
	s.mu.Lock()
	opened := slices.DeleteFunc(s.adopt(), func(other *view) bool { return other.browser != v.browser })
	s.mu.Unlock()
	var t *tree
	var err error
	if o.Paused = v.pausedIn(); w.ctx.Err() == nil && o.Paused == "" {
		t, err = v.look(w.ctx, Reading{})
	}
	if err != nil && w.ctx.Err() == nil && !v.interrupted() || ctx.Err() != nil && !w.debugger.Fired() {
		if err == nil || errors.Is(err, context.DeadlineExceeded) {
			err = v.silence(ctx)
		}
		if o.Done > 0 {
			err = fmt.Errorf("the steps were taken, but then %w", err)
		}
		return Outcome{}, err
	}
	v.tell(ctx, t, a.target, o)
	o.Pending, _ = v.Record().pending(a.began)
	if v.program != nil && o.Gone != "" {
		select { // its windows go first
		case <-v.program.Done():
		case <-time.After(limits.Pausing):
		case <-w.ctx.Done():
		}
	}
	o.Halt = w.halt(ctx, o.Gone != "" || slices.ContainsFunc(o.Failed, func(r Request) bool { return r.Status == 0 }))
	if o.Session != nil && o.Session.Stop != nil {
		o.Pending, o.Paused = nil, ""
		s.remember(ctx, &held{session: o.Session.Session, finish: a.finish, drop: func() {}})
		return *o, nil
	}
	for i := range o.Pending {
		o.Pending[i].URL = s.files.shown(o.Pending[i].URL)
	}
	for _, other := range opened {
		(&acting{view: other}).settle(ctx)
		_, _ = other.look(ctx, Reading{}) // only for its title
		s.mu.Lock()
		o.Opened = append(o.Opened, other.summary())
		s.mu.Unlock()
	}
	return *o, nil
}

// finish gives the outcome of steps that a stop has interrupted.
func (a *acting) finish(ctx context.Context) *Resumed {
	limited, cancel := context.WithTimeout(ctx, 2*limits.Settling)
	defer cancel()
	if a.rest(limited); ctx.Err() != nil {
		return nil
	}
	t, err := a.look(ctx, Reading{})
	if ctx.Err() != nil || err != nil && !a.interrupted() || a.gone() && a.program != nil { // the session says how that has ended
		return nil
	}
	var o Outcome
	a.tell(ctx, t, a.target, &o)
	return &Resumed{UI: &o}
}

// toldTo needs the service's mutex.
func (v *view) toldTo(ctx context.Context) *told {
	client := caller.From(ctx).ID
	if v.told[client] == nil {
		if len(v.told) >= limits.ViewClients {
			clear(v.told)
		}
		v.told[client] = new(told)
	}
	return v.told[client]
}

// tell fills in what is new to the client, who then knows it. The tree may be nil.
func (v *view) tell(ctx context.Context, t *tree, target string, o *Outcome) {
	s := v.service
	s.mu.Lock()
	defer s.mu.Unlock()
	known, p := v.toldTo(ctx), v.presenter()
	o.Errors, o.Failed, known.serial = v.Record().news(known.serial)
	s.files.showLogs(o.Errors, o.Failed)
	o.Dialog, o.Gone = v.Record().State()
	if o.Summary, o.Unread = v.summary(), t == nil; t == nil {
		return
	}
	before := known.tree
	if known.tree = t; before == nil || before.Key != t.Key {
		o.Whole, o.Tree = true, p.children(t.Node, t.shown, 1)
		return
	}
	o.Changes, o.Moved = p.changes(before.Node, t.Node), before.Name != t.Name || before.Value != t.Value
	if now, was := t.focus(), before.focus(); now != nil && now.identity != target && (was == nil || was.identity != now.identity) &&
		before.byIdentity[now.identity] != nil {
		o.Focus = p.alone(now, nil, limits.ShownText)
		o.Focus.Value, o.Focus.States = "", nil
	}
}
