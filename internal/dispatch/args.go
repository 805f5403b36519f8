package dispatch

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// aliases are the names that models know from other tools. Each stands for the first of these
// arguments that the tool has.
var aliases = map[string][]string{
	"path":        {"target", "program", "project"},
	"file_path":   {"path", "target", "program", "project"},
	"pattern":     {"query", "match", "filter"},
	"old_string":  {"old"},
	"new_string":  {"new"},
	"replace_all": {"all"},
}

// decode reads a call's arguments as a model means them.
func (t *Tool) decode(raw json.RawMessage) (args any, shared common, err error) {
	given := map[string]any{}
	if len(raw) > limits.Message {
		return nil, shared, fmt.Errorf("the arguments are larger than the limit of %d MB", limits.Message>>20)
	}
	if written := ""; json.Unmarshal(raw, &written) == nil && written != "" {
		raw = []byte(written) // some clients pass on the object as the text that the model wrote
	}
	if raw = bytes.TrimSpace(raw); len(raw) > 0 && raw[0] != '{' && string(raw) != "null" {
		return nil, shared, errors.New("the arguments must be one JSON object")
	}
	if len(raw) > 0 {
		if err := unmarshal(raw, &given); err != nil {
			return nil, shared, fmt.Errorf("the arguments must be one JSON object: %w", err)
		}
	}
	sharedArgs := argsOf(reflect.TypeFor[common]())
	if err := fill(reflect.ValueOf(&shared).Elem(), sharedArgs, extract(given, sharedArgs)); err != nil {
		return nil, shared, err
	}
	own := argsOf(t.args)
	for _, a := range own {
		if _, listed := given[a.Name]; a.inline && !listed {
			if item := extract(given, a.Fields); len(item) > 0 {
				given[a.Name] = item
			}
		}
	}
	value := reflect.New(t.args).Elem()
	err = fill(value, own, given)
	return value.Interface(), shared, err
}

func unmarshal(raw []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if decoder.More() {
		return errors.New("there is more after its end")
	}
	return nil
}

// lookup finds the argument that a name means.
func lookup(args []Arg, name string) (Arg, bool) {
	for _, meant := range append([]string{name}, aliases[name]...) {
		if at := slices.IndexFunc(args, func(a Arg) bool { return a.Name == meant }); at >= 0 {
			return args[at], true
		}
	}
	return Arg{}, false
}

// extract moves the values that belong to args out of given.
func extract(given map[string]any, args []Arg) map[string]any {
	taken := map[string]any{}
	for name, value := range given {
		if _, ok := lookup(args, name); ok {
			taken[name] = value
			delete(given, name)
		}
	}
	return taken
}

func fill(into reflect.Value, args []Arg, given map[string]any) error {
	values := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		a, ok := lookup(args, name)
		switch {
		case !ok:
			return unknownArg(name, args)
		case given[name] == nil: // some clients send null for every argument that is left out
		case values[a.Name] != nil:
			return fmt.Errorf("%s is given twice, under different names", a.Name)
		default:
			values[a.Name] = given[name]
		}
	}
	for _, a := range args {
		field, value := into.FieldByIndex(a.index), values[a.Name]
		if value == "" && (field.Kind() != reflect.Pointer || a.Type != "string") {
			value = nil
		}
		if value == nil && a.Default != "" {
			value = a.Default
		}
		if value != nil {
			if err := a.set(field, value); err != nil {
				return err
			}
		}
		if a.Required && (value == nil || a.List && field.Len() == 0) {
			return fmt.Errorf("%s is required", a.Name)
		}
	}
	return nil
}

func unknownArg(name string, args []Arg) error {
	names := []string{"wait", "budget"}
	var described []string
	for _, a := range args {
		names, described = append(names, a.Name), append(described, strings.TrimSuffix(a.Name+" ("+a.Doc+")", " ()"))
	}
	if near := text.Nearest(name, names); near != "" && near != name {
		return fmt.Errorf("unknown argument %.60q. Did you mean %q?", name, near)
	}
	return fmt.Errorf("unknown argument %.60q. The arguments are: %s", name, strings.Join(described, ", "))
}

func (a Arg) set(field reflect.Value, value any) error {
	if !a.List {
		if list, ok := value.([]any); ok && len(list) == 1 {
			value = list[0]
		}
		if field.Kind() == reflect.Pointer {
			field.Set(reflect.New(field.Type().Elem()))
			field = field.Elem()
		}
		return a.setItem(field, value)
	}
	items := a.items(value)
	if len(items) > limits.ListItems {
		return fmt.Errorf("%s has %d items, and the limit is %d", a.Name, len(items), limits.ListItems)
	}
	field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
	for i, item := range items {
		if err := a.setItem(field.Index(i), item); err != nil {
			if len(items) > 1 {
				return fmt.Errorf("item %d of %s: %w", i+1, a.Name, err)
			}
			return err
		}
	}
	return nil
}

// items takes a list, one item alone, or a list that was written out as JSON text.
func (a Arg) items(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	var list []any
	if written, ok := value.(string); ok && unmarshal([]byte(written), &list) == nil && list != nil {
		// "[1, 2]" among strings is more likely one expression than two.
		if a.Type != "string" || !slices.ContainsFunc(list, func(item any) bool { _, ok := item.(string); return !ok }) {
			return list
		}
	}
	return []any{value}
}

// JSONText is an argument that holds any JSON object. A plain schema can only call that a string, and the object itself is taken too.
type JSONText string

func (a Arg) setItem(field reflect.Value, value any) error {
	wrong := func(want string) error {
		return fmt.Errorf("%s must be %s, not %s", a.Name, want, text.Clip(marshal(value), 80))
	}
	if a.Type == "object" {
		object, ok := value.(map[string]any)
		if written, isText := value.(string); isText {
			ok = unmarshal([]byte(written), &object) == nil
		}
		if !ok {
			return wrong("an object")
		}
		return fill(field, a.Fields, object)
	}

	if object, ok := value.(map[string]any); ok && field.Type() == reflect.TypeFor[JSONText]() {
		value = marshal(object)
	}
	var word string
	switch value.(type) {
	case string, json.Number, bool:
		word = fmt.Sprint(value)
	default:
		return wrong("one " + a.Type)
	}
	switch a.Type {
	case "boolean":
		truth, err := strconv.ParseBool(strings.TrimSpace(word))
		if err != nil {
			return wrong("true or false")
		}
		field.SetBool(truth)
	case "integer", "number":
		n, err := strconv.ParseFloat(strings.TrimSpace(word), 64)
		switch {
		case err != nil || math.IsNaN(n) || n < 0:
			return wrong("a number, 0 or more")
		case n > cmp.Or(a.most, math.MaxInt32):
			return wrong(fmt.Sprintf("at most %.0f", cmp.Or(a.most, math.MaxInt32)))
		case a.Type == "number":
			field.SetFloat(n)
		case n != math.Trunc(n):
			return wrong("a whole number")
		default:
			field.SetInt(int64(n))
		}
	default:
		if parser, ok := field.Addr().Interface().(encoding.TextUnmarshaler); ok {
			return parser.UnmarshalText([]byte(word))
		}
		if a.Enum != nil {
			at := slices.IndexFunc(a.Enum, func(value string) bool { return strings.EqualFold(value, strings.TrimSpace(word)) })
			if at < 0 {
				return wrong("one of " + strings.Join(a.Enum, ", "))
			}
			word = a.Enum[at]
		}
		field.SetString(word)
	}
	return nil
}
