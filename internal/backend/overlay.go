package backend

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// decode reads rows, and refuses a key that no row has. An error names the line.
func decode(source string, t *Table) error {
	err := toml.NewDecoder(strings.NewReader(source)).DisallowUnknownFields().Decode(t)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("line %d: there is no key %s", line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if wrong, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := wrong.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(wrong.Error(), "toml: "))
	}
	return err
}

// merge lays an overlay over the table.
func (t *Table) merge(overlay string) error {
	var rows Table
	var given map[string]any // tells a key that is set to its zero value from one that is left out
	if err := decode(overlay, &rows); err != nil {
		return err
	}
	if err := toml.Unmarshal([]byte(overlay), &given); err != nil {
		return err
	}
	layOver(reflect.ValueOf(t).Elem(), reflect.ValueOf(rows), given)
	return nil
}

// layOver copies from src to dst what the TOML value given names. The names of fields and rows
// match in any letter case; those in a back end's own settings do not.
func layOver(dst, src reflect.Value, given any) {
	keys, isTable := given.(map[string]any)
	switch {
	case !isTable || dst.IsZero():
		dst.Set(src)
	case dst.Kind() == reflect.Pointer:
		layOver(dst.Elem(), src.Elem(), given)
	case dst.Kind() == reflect.Struct:
		for _, field := range reflect.VisibleFields(dst.Type()) {
			for key, value := range keys {
				if strings.EqualFold(key, field.Tag.Get("toml")) {
					layOver(dst.FieldByIndex(field.Index), src.FieldByIndex(field.Index), value)
				}
			}
		}
	case dst.Kind() == reflect.Interface && dst.Elem().Kind() == reflect.Map:
		layOver(dst.Elem(), src.Elem(), given)
	case dst.Kind() == reflect.Map:
		for key, value := range keys {
			name, item := reflect.ValueOf(key), reflect.New(dst.Type().Elem()).Elem()
			if lower := reflect.ValueOf(strings.ToLower(key)); item.Kind() == reflect.Pointer && dst.MapIndex(lower).IsValid() {
				name = lower
			}
			if old := dst.MapIndex(name); old.IsValid() {
				item.Set(old)
			}
			layOver(item, src.MapIndex(reflect.ValueOf(key)), value)
			dst.SetMapIndex(name, item)
		}
	default:
		dst.Set(src)
	}
}
