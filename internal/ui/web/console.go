package web

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui"
)

// Place is a place in a script, as both protocols have it.
type Place struct {
	URL  string
	Line int `json:"lineNumber"` // from 0
}

// Stack is where a message comes from.
type Stack struct{ CallFrames []Place }

// Top is its innermost place.
func (s Stack) Top() Place { return cmp.Or(s.CallFrames...) }

// Message makes a line of the console. kind is a level, or the name of a method of the console.
func Message(kind, words string, at Place) ui.Message {
	levels := map[string]string{"error": "error", "assert": "error", "warn": "warning", "warning": "warning", "info": "info", "debug": "debug", "verbose": "debug"}
	m := ui.Message{Level: cmp.Or(levels[kind], "log"), Text: words}
	if path, _, _ := strings.Cut(at.URL, "?"); strings.HasPrefix(path, "http") {
		m.Place = fmt.Sprintf("%s:%d", path[strings.LastIndexByte(path, '/')+1:], at.Line+1)
	}
	return m
}

var directive = text.NewPattern(`%[sdifoOc]`)

// Format joins the arguments of a call of the console, of which the first may have places for the others.
func Format(words []string) string {
	if len(words) == 0 {
		return ""
	}
	rest := words[1:]
	first := directive().ReplaceAllStringFunc(words[0], func(place string) (filled string) {
		if len(rest) == 0 {
			return place
		} else if filled, rest = rest[0], rest[1:]; place == "%c" { // a style
			return ""
		}
		return filled
	})
	return strings.Join(append([]string{first}, rest...), " ")
}
