package debug

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/text"
)

// Value is a variable, an expression or a part of one. Its JSON field names are a promise.
type Value struct {
	Name   string `json:"name"`
	Text   string `json:"value,omitempty"`
	Type   string `json:"type,omitempty"`
	Length int    `json:"length,omitempty"` // of a collection or a string
	Error  string `json:"error,omitempty"`  // why there is no value
	Depth  int    `json:"depth,omitempty"`  // in a list: it is a part of the last value before it with less
}

// brief is the size of a value that stands among others.
const brief = 80

var emptyField = text.NewPattern(`([{(]|, )(?:\w+(?:: |=)(?:nil|None|""|''|0|false|\[\]|\{\}), )+`)

// short cuts the text to about size bytes, and then adds the length. Of a long record, the empty
// fields go first, and the cut comes between two fields.
func (v Value) short(size int) Value {
	if len(v.Text) <= size {
		return v
	}
	kept := v.Text
	if !strings.ContainsAny(kept[:1], `"'`) {
		kept = emptyField().ReplaceAllString(kept, "$1")
	}
	kept = strings.TrimRight(strings.ToValidUTF8(kept[:min(size, len(kept)-1)], ""), ".")
	if at := strings.LastIndexByte(kept, ','); at > len(kept)/3 {
		kept = kept[:at+1]
	}
	closer := v.Text[len(v.Text)-1:]
	if closer == "." && strings.Contains(kept, "{") { // the adapter has cut it too
		closer = "}"
	}
	if v.Text = kept + "…"; strings.ContainsAny(closer, `)]}"'`) {
		v.Text += closer
	}
	if v.Length > 0 {
		v.Text += fmt.Sprintf("(len %d)", v.Length)
	}
	return v
}

func shorten(values []Value, size int) []Value {
	short := make([]Value, len(values))
	for i, v := range values {
		short[i] = v.short(size)
	}
	return short
}

func named(values []Value, name string) (Value, bool) {
	at := slices.IndexFunc(values, func(v Value) bool { return v.Name == name })
	if at < 0 {
		return Value{}, false
	}
	return values[at], true
}

// changes gives the values that are new or differ. Of a long one it gives the parts that differ,
// which its shortened text might not show.
func changes(before, after []Value) []Value {
	var changed []Value
	for _, now := range after {
		was, existed := named(before, now.Name)
		switch {
		case now.Error != "" || existed && was.Text == now.Text && was.Length == now.Length:
		case existed && was.Error == "":
			changed = append(changed, narrow(was, now)...)
		default:
			changed = append(changed, now)
		}
	}
	return shorten(changed, brief)
}

func narrow(was, now Value) []Value {
	const longest, mostParts = 50, 4
	oldShell, oldParts := split(was.Text)
	newShell, newParts := split(now.Text)
	if len(now.Text) <= longest || oldShell != newShell || len(newParts) < len(oldParts) {
		return []Value{now}
	}
	var changed []Value
	for i, part := range newParts {
		if strings.HasPrefix(part.Text, "...") && part.Name == "" || i < len(oldParts) && oldParts[i] == part {
			continue
		}
		inner := Value{Name: now.Name + accessor(newShell, part.Name, i), Text: part.Text}
		switch {
		case i >= len(oldParts):
			changed = append(changed, inner)
		case oldParts[i].Name != part.Name:
			return []Value{now}
		default:
			changed = append(changed, narrow(oldParts[i], inner)...)
		}
	}
	switch {
	case len(changed) == 0 || len(changed) > mostParts && now.Length > 0:
		return []Value{now}
	case len(changed) > mostParts:
		rest := Value{Name: now.Name + ".…", Text: fmt.Sprintf("(%d more changed)", len(changed)-mostParts+1)}
		changed = append(changed[:mostParts-1], rest)
	}
	return shorten(changed, max(brief/len(changed), brief/3))
}

// accessor words the way from a value to one of its parts.
func accessor(shell, label string, index int) string {
	switch {
	case label == "":
		return "[" + strconv.Itoa(index) + "]"
	case shell != "{" && !strings.HasSuffix(shell, "[") && identifier().MatchString(label):
		return "." + label
	}
	return "[" + label + "]"
}

// split takes apart a value such as `T {a: 1, b: [2,3]}` or `T(a=1)`. The shell is what stands
// before the parts. A value of any other shape has none.
func split(value string) (shell string, parts []Value) {
	var quote byte
	depth, start, label := 0, 0, ""
	for i := 0; i < len(value); i++ {
		c := value[i]
		switch {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case strings.IndexByte("([{", c) >= 0:
			if depth++; depth == 1 {
				shell, parts, start, label = value[:i+1], nil, i+1, ""
			}
		case depth == 1 && (c == ':' || c == '=') && label == "":
			label, start = strings.TrimSpace(value[start:i]), i+1
		case c == ',' || strings.IndexByte(")]}", c) >= 0:
			if part := strings.TrimSpace(value[start:i]); depth == 1 && part != "" {
				parts, start, label = append(parts, Value{Name: label, Text: part}), i+1, ""
			}
			if c != ',' {
				if depth--; depth == 0 && i == len(value)-1 {
					return shell, parts
				}
			}
		}
	}
	return "", nil
}

func lastLine(message string) string {
	message = strings.TrimSpace(message)
	return message[strings.LastIndexByte(message, '\n')+1:]
}
