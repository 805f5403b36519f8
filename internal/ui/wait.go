package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// State is what a wait is for.
type State string

// Enum lists the values for a tool's schema.
func (State) Enum() []string { return []string{"appears", "gone", "enabled", "focused", "idle"} }

// Wait waits for an element's state, or with none until all is idle. Then it gives what has changed.
func (s *Service) Wait(ctx context.Context, id string, e Element, state State) (Outcome, error) {
	outcome, err := s.Act(ctx, id, []Step{{Action: "wait", Element: e, Value: string(state)}})
	outcome.Steps, outcome.Done = 0, 0
	return outcome, err
}

func prepareWait(e Element, value string) (doing, error) {
	state := State(strings.ToLower(strings.TrimSpace(value)))
	if seconds, err := strconv.ParseFloat(strings.TrimSuffix(string(state), "s"), 64); err == nil && !e.Given() && seconds >= 0 && seconds <= 60 {
		return func(ctx context.Context, _ *acting) error {
			Pause(ctx, time.Duration(seconds*float64(time.Second)))
			return ctx.Err()
		}, nil
	}
	if e.Given() {
		state = cmp.Or(state, "appears")
	}
	switch state = cmp.Or(state, "idle"); {
	case !slices.Contains(state.Enum(), string(state)):
		return nil, fmt.Errorf("a wait is for one of %s, or for up to 60 seconds", strings.Join(state.Enum(), ", "))
	case (state == "idle") == e.Given():
		return nil, errors.New("idle is about the whole view and takes no element; each other state needs one")
	case state == "idle":
		return idle, nil
	}
	return func(ctx context.Context, a *acting) error { return a.await(ctx, e, state) }, nil
}

// idle waits until no request is under way and nothing has changed for a while.
func idle(ctx context.Context, a *acting) error {
	const quiet = 300 * time.Millisecond
	all := &acting{view: a.view}
	for before := (*tree)(nil); all.rest(ctx); Pause(ctx, quiet) {
		now, err := a.read(ctx, Reading{})
		if err != nil {
			break
		} else if before != nil && Same(before.Node, now.Node) {
			return nil
		}
		before = now
	}
	if pending, _ := a.Record().pending(time.Time{}); len(pending) > 0 {
		return fmt.Errorf("%s is not idle: it still waits for %s %.200s", a.id, pending[0].Method, pending[0].URL)
	}
	return fmt.Errorf("%s is not idle: it keeps changing", a.id)
}

// Same reports whether two trees show the same.
func Same(a, b *Node) bool {
	return a.Key == b.Key && !differs(a, b) && a.Is(Focused) == b.Is(Focused) && slices.EqualFunc(a.Children, b.Children, Same)
}

func (a *acting) await(ctx context.Context, e Element, state State) error {
	css, last := selectors(e), "could not be read"
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		t, err := a.read(ctx, Reading{Selectors: css})
		var found []*Node
		if err == nil {
			found, err = a.matches(t, t.Node, e, css, false)
		}
		_, gone := errors.AsType[goneError](err)
		reached := slices.ContainsFunc(found, func(n *Node) bool {
			return state == "appears" || state == "enabled" && !n.Is(Disabled) || state == "focused" && n.Is(Focused)
		})
		switch {
		case ctx.Err() != nil:
		case err != nil && !gone:
			return err
		case reached || state == "gone" && len(found) == 0:
			return nil
		case len(found) == 0:
			last = "is not there"
			if pause < 200*time.Millisecond {
				break
			}
			last += a.nearest(t, e)
		case state == "gone":
			last = "is still there"
		default:
			last = "is there, but is not " + string(state)
		}
		if !Pause(ctx, pause) {
			return fmt.Errorf("the wait is over, and %.100s %s", e.Raw, last)
		}
	}
}
