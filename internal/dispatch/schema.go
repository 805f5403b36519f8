package dispatch

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Arg describes one argument.
type Arg struct {
	Name     string
	Type     string // "string", "integer", "number", "boolean" or "object"; of an item, for a list
	List     bool
	Doc      string
	Default  string
	Required bool
	Enum     []string
	Fields   []Arg // of an object

	index  []int
	most   float64
	inline bool
}

// common holds the arguments that every tool accepts.
type common struct {
	Wait   *float64 `json:"wait" doc:"Seconds, default 40"`
	Budget int      `json:"budget" doc:"Answer size, bytes"`
}

// Args lists the arguments that the tool's schema shows.
func (t *Tool) Args() []Arg {
	shared := slices.DeleteFunc(argsOf(reflect.TypeFor[common]()), func(a Arg) bool {
		return a.Name == "wait" && !t.ListsWait || a.Name == "budget" && !t.ListsBudget
	})
	return append(argsOf(t.args), shared...)
}

// Schema is the tool's input schema. It has only objects, arrays, scalars and enums, which every
// client accepts, and keeps the arguments in their declared order.
func (t *Tool) Schema() json.RawMessage { return json.RawMessage(objectSchema(t.Args(), "")) }

func argsOf(structType reflect.Type) []Arg {
	var args []Arg
	for _, field := range reflect.VisibleFields(structType) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			continue
		}
		a := Arg{
			Name: name, Doc: field.Tag.Get("doc"), Default: field.Tag.Get("default"),
			Required: field.Tag.Get("required") == "true", inline: field.Tag.Get("inline") == "true", index: field.Index,
		}
		a.most, _ = strconv.ParseFloat(field.Tag.Get("max"), 64)
		item := field.Type
		if a.List = item.Kind() == reflect.Slice; a.List || item.Kind() == reflect.Pointer {
			item = item.Elem()
		}
		if enum, ok := reflect.Zero(item).Interface().(interface{ Enum() []string }); ok {
			a.Enum = enum.Enum()
		} else if values := field.Tag.Get("enum"); values != "" {
			a.Enum = strings.Split(values, "|")
		}
		if a.Type = typeName(item); a.Type == "object" {
			a.Fields = argsOf(item)
		}
		args = append(args, a)
	}
	return args
}

func typeName(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.String || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "string"
	case t.Kind() == reflect.Bool:
		return "boolean"
	case t.Kind() == reflect.Int:
		return "integer"
	case t.Kind() == reflect.Float64:
		return "number"
	case t.Kind() == reflect.Struct:
		return "object"
	}
	panic("a tool's argument cannot be a " + t.String())
}

func objectSchema(args []Arg, notes string) string {
	var properties, required []string
	for _, a := range args {
		properties = append(properties, marshal(a.Name)+":"+a.schema())
		if a.Required {
			required = append(required, a.Name)
		}
	}
	if len(required) > 0 {
		notes += `,"required":` + marshal(required)
	}
	return `{"type":"object","properties":{` + strings.Join(properties, ",") + "}" + notes + "}"
}

func (a Arg) schema() string {
	var notes string
	if a.Doc != "" {
		notes = `,"description":` + marshal(a.Doc)
	}
	if a.List {
		item := Arg{Type: a.Type, Enum: a.Enum, Fields: a.Fields}
		return `{"type":"array","items":` + item.schema() + notes + "}"
	}
	if a.Type == "object" {
		return objectSchema(a.Fields, notes)
	}
	if a.Enum != nil {
		notes += `,"enum":` + marshal(a.Enum)
	}
	if a.Default != "" && a.Type == "string" {
		notes += `,"default":` + marshal(a.Default)
	} else if a.Default != "" {
		notes += `,"default":` + a.Default
	}
	return `{"type":"` + a.Type + `"` + notes + "}"
}

// marshal writes plain data as JSON, leaving <, > and & as they are.
func marshal(v any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(out.String(), "\n")
}
