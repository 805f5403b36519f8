package proc

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/vt"
)

// Key is one press, such as Enter, Ctrl+C, Up, F5 or q.
type Key struct{ event vt.KeyPressEvent }

// Enter is the key that ends a line.
var Enter = Key{vt.KeyPressEvent{Code: vt.KeyEnter}}

var namedKeys = map[string]rune{
	"enter": vt.KeyEnter, "return": vt.KeyEnter, "tab": vt.KeyTab, "escape": vt.KeyEscape, "esc": vt.KeyEscape,
	"space": vt.KeySpace, "backspace": vt.KeyBackspace, "delete": vt.KeyDelete, "del": vt.KeyDelete, "insert": vt.KeyInsert,
	"up": vt.KeyUp, "down": vt.KeyDown, "left": vt.KeyLeft, "right": vt.KeyRight,
	"home": vt.KeyHome, "end": vt.KeyEnd, "pageup": vt.KeyPgUp, "pgup": vt.KeyPgUp, "pagedown": vt.KeyPgDown, "pgdn": vt.KeyPgDown,
}

var modifiers = map[string]vt.KeyMod{"ctrl": vt.ModCtrl, "control": vt.ModCtrl, "c": vt.ModCtrl, "alt": vt.ModAlt, "shift": vt.ModShift}

// UnmarshalText reads a key's name in any letter case, also as ^C, ctrl-c or ArrowUp.
func (k *Key) UnmarshalText(raw []byte) error {
	name, held := string(raw), vt.KeyMod(0)
	if len(name) == 2 && name[0] == '^' {
		name, held = name[1:], vt.ModCtrl
	}
	modifier := regexp.MustCompile(`^(\w+) ?[+-] ?(.+)$`)
	for parts := modifier.FindStringSubmatch(name); parts != nil && modifiers[strings.ToLower(parts[1])] != 0; parts = modifier.FindStringSubmatch(name) {
		name, held = parts[2], held|modifiers[strings.ToLower(parts[1])]
	}
	bare := strings.NewReplacer("arrow", "", " ", "", "_", "").Replace(strings.ToLower(name))
	code, named := namedKeys[bare]
	number, _ := strconv.Atoi(strings.TrimPrefix(bare, "f"))
	switch char, size := utf8.DecodeRuneInString(name); {
	case named:
	case size > 0 && size == len(name) && held&vt.ModCtrl != 0:
		code = unicode.ToLower(char)
	case size > 0 && size == len(name) && held&vt.ModShift != 0:
		code, held = unicode.ToUpper(char), held&^vt.ModShift
	case size > 0 && size == len(name):
		code = char
	case strings.HasPrefix(bare, "f") && number >= 1 && number <= 12:
		code = vt.KeyF1 + rune(number-1)
	default:
		return fmt.Errorf("there is no key %.40q. A key is one character, Enter, Tab, Escape, Space, Backspace, Delete, Insert, "+
			"Up, Down, Left, Right, Home, End, PageUp, PageDown or F1 to F12, after any of Ctrl+, Alt+ and Shift+. Words go in text", raw)
	}
	k.event = vt.KeyPressEvent{Code: code, Mod: held}
	return nil
}
