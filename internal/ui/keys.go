package ui

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/vise-ide/vise/internal/text"
)

// Key is a key by the names that each driver needs.
type Key struct {
	Name      string // as the DOM's KeyboardEvent.key has it
	Code      string // and its code
	Windows   int    // the virtual key, which pages read as keyCode
	WebDriver rune
	Keysym    uint32
	Text      string // what it types
}

// Chord is a key that is pressed while some modifiers are held. The key is the last.
type Chord []Key

var namedKeys = sync.OnceValue(func() map[string]Key {
	keys := map[string]Key{}
	add := func(name, code string, windows int, webDriver rune, keysym uint32, typed string, aliases ...string) {
		for _, spelling := range append(aliases, strings.ToLower(name)) {
			keys[spelling] = Key{name, code, windows, webDriver, keysym, typed}
		}
	}
	add("Control", "ControlLeft", 17, 0xe009, 0xffe3, "", "ctrl")
	add("Shift", "ShiftLeft", 16, 0xe008, 0xffe1, "")
	add("Alt", "AltLeft", 18, 0xe00a, 0xffe9, "", "option")
	add("Meta", "MetaLeft", 91, 0xe03d, 0xffeb, "", "cmd", "command", "super", "win")
	add("Enter", "Enter", 13, 0xe006, 0xff0d, "\r", "return")
	add("Tab", "Tab", 9, 0xe004, 0xff09, "")
	add("Escape", "Escape", 27, 0xe00c, 0xff1b, "", "esc")
	add("Backspace", "Backspace", 8, 0xe003, 0xff08, "")
	add("Delete", "Delete", 46, 0xe017, 0xffff, "", "del")
	add("Insert", "Insert", 45, 0xe016, 0xff63, "")
	add("Home", "Home", 36, 0xe011, 0xff50, "")
	add("End", "End", 35, 0xe010, 0xff57, "")
	add("PageUp", "PageUp", 33, 0xe00e, 0xff55, "", "pgup")
	add("PageDown", "PageDown", 34, 0xe00f, 0xff56, "", "pgdn")
	for i, side := range []string{"Left", "Up", "Right", "Down"} {
		add("Arrow"+side, "Arrow"+side, 37+i, 0xe012+rune(i), 0xff51+uint32(i), "", strings.ToLower(side))
	}
	for i := range 12 {
		name := "F" + strconv.Itoa(i+1)
		add(name, name, 112+i, 0xe031+rune(i), 0xffbe+uint32(i), "")
	}
	keys["space"], keys["plus"] = KeyOf(' '), KeyOf('+')
	return keys
})

// Named gives a key such as "enter".
func Named(name string) Key { return namedKeys()[name] }

// KeyOf gives the key that types a character.
func KeyOf(r rune) Key {
	k, upper := Key{Name: string(r), WebDriver: r, Keysym: uint32(r), Text: string(r)}, unicode.ToUpper(r)
	switch {
	case r > 0xff:
		k.Keysym |= 1 << 24
	case r == ' ':
		k.Code, k.Windows = "Space", ' '
	case upper >= 'A' && upper <= 'Z':
		k.Code, k.Windows = "Key"+string(upper), int(upper)
	case r >= '0' && r <= '9':
		k.Code, k.Windows = "Digit"+string(r), int(r)
	}
	return k
}

// Typing gives the keys that type a text, in which a line break is Enter and a tab is Tab.
func Typing(typed string) (chords []Chord) {
	for _, r := range strings.ReplaceAll(typed, "\r\n", "\n") {
		key := KeyOf(r)
		if name, ok := map[rune]string{'\n': "enter", '\r': "enter", '\t': "tab"}[r]; ok {
			key = Named(name)
		}
		chords = append(chords, Chord{key})
	}
	return chords
}

// Modifier gives a modifier's bit as CDP has it, or 0.
func (k Key) Modifier() int {
	return map[string]int{"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}[k.Name]
}

var aroundPlus = text.NewPattern(`(\w) *\+ +| +\+(\w)`)

// parseChords reads such as "Ctrl+A Delete".
func parseChords(written string) (chords []Chord, err error) {
	for word := range strings.FieldsSeq(aroundPlus().ReplaceAllString(written, "$1+$2")) {
		if word == "+" || strings.HasSuffix(word, "++") {
			word = word[:len(word)-1] + "plus"
		}
		var chord Chord
		names := strings.Split(word, "+")
		for i, name := range names {
			key, known := namedKeys()[strings.ToLower(name)]
			r, size := utf8.DecodeRuneInString(name)
			switch {
			case !known && (name == "" || size < len(name)):
				return nil, fmt.Errorf("there is no key %.30q. To enter text, use type. The named keys are: %s", name, strings.Join(slices.Sorted(maps.Keys(namedKeys())), ", "))
			case i < len(names)-1 && key.Modifier() == 0:
				return nil, fmt.Errorf("%.30q is no modifier. Keys that follow each other have a space between them", name)
			case known:
			case slices.Contains(chord, Named("shift")):
				key = KeyOf(unicode.ToUpper(r))
			case i > 0: // Ctrl+A is not Ctrl+Shift+A
				key = KeyOf(unicode.ToLower(r))
			default:
				key = KeyOf(r)
			}
			chord = append(chord, key)
		}
		chords = append(chords, chord)
	}
	if chords == nil {
		return nil, errors.New("give value, such as Enter or Ctrl+A")
	}
	return chords, nil
}
