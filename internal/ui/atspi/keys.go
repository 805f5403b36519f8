package atspi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/ui"
)

func (a *app) Press(ctx context.Context, chords []ui.Chord) error {
	_, err := a.front(ctx)
	if err != nil {
		return err
	}
	keyboard, err := a.x.Keyboard()
	for _, chord := range chords {
		var codes []byte
		for _, key := range chord {
			stroke, ok := keyboard[key.Keysym]
			if !ok {
				return errors.Join(err, fmt.Errorf("the keyboard has no key for %q. type enters any text", key.Name))
			} else if stroke.Shift && !slices.Contains(chord, ui.Named("shift")) {
				codes = append(codes, keyboard[ui.Named("shift").Keysym].Code)
			}
			codes = append(codes, stroke.Code)
		}
		for _, code := range codes {
			err = errors.Join(err, a.x.Key(code, true))
		}
		for _, code := range slices.Backward(codes) {
			err = errors.Join(err, a.x.Key(code, false))
		}
	}
	return err
}

// Type presses keys where the keyboard has them. It puts other characters into the field itself, and so leaves the layout alone.
func (a *app) Type(ctx context.Context, text string) error {
	keyboard, err := a.x.Keyboard()
	onKeys := func(chord ui.Chord) bool { _, ok := keyboard[chord[0].Keysym]; return ok }
	for chords := ui.Typing(text); len(chords) > 0 && err == nil; {
		run := 1
		for run < len(chords) && onKeys(chords[run]) == onKeys(chords[0]) {
			run++
		}
		if onKeys(chords[0]) {
			err = a.Press(ctx, chords[:run])
		} else {
			err = a.insert(ctx, chords[:run])
		}
		chords = chords[run:]
	}
	return err
}

func (a *app) insert(ctx context.Context, chords []ui.Chord) error {
	a.Settle(ctx)
	var field *widget
	a.mu.Lock()
	for _, w := range a.widgets {
		if w.states.has(stateFocused) && w.offers("EditableText") && w.role != rolePassword {
			field = w
		}
	}
	a.mu.Unlock()
	if field == nil {
		return fmt.Errorf("the keyboard has no key for %q, and no plain text field has the focus. set gives a field any value", chords[0][0].Name)
	}
	var caret int32
	var old, typed string
	if err := errors.Join(a.get(ctx, field.object, "Text", "CaretOffset")(&caret), a.ask(ctx, field.object, "Text.GetText", int32(0), int32(-1))(&old)); err != nil {
		return err
	}
	for _, chord := range chords {
		typed += chord[0].Text
	}
	var before string
	_ = a.ask(ctx, field.object, "Text.GetText", int32(0), caret)(&before) // toolkits differ in what an offset counts
	if err := a.ask(ctx, field.object, "EditableText.SetTextContents", before+typed+strings.TrimPrefix(old, before))(); err != nil {
		return err
	}
	return a.caretBeforeEnd(ctx, field, int32(len([]rune(strings.TrimPrefix(old, before)))))
}

func (a *app) caretBeforeEnd(ctx context.Context, w *widget, back int32) error {
	var size int32
	if err := a.get(ctx, w.object, "Text", "CharacterCount")(&size); err != nil {
		return err
	}
	return a.ask(ctx, w.object, "Text.SetCaretOffset", size-back)()
}
