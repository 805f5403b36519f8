package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/vise-ide/vise/internal/jsonc"
	"github.com/vise-ide/vise/internal/text"
)

// document is a JSON file with its comments and its layout.
type document struct {
	root   hujson.Value
	indent string // of one level
}

var firstIndent = text.NewPattern(`(?m)^([ \t]+)"`)

// editJSON gives "" for a file that the edit has left with nothing in it.
func editJSON(content string, edit func(*document) error) (string, error) {
	doc := document{indent: "  "}
	if found := firstIndent().FindStringSubmatch(content); found != nil {
		doc.indent = found[1]
	}
	source := content
	if strings.TrimSpace(source) == "" {
		source = "{}\n"
	}
	var err error
	if doc.root, err = jsonc.Parse(source); err != nil {
		return "", fmt.Errorf("it is not valid JSON: %w", err)
	}
	if err := edit(&doc); err != nil {
		return "", err
	}
	after := strings.TrimSuffix(string(doc.root.Pack()), "\n")
	if after == source {
		return content, nil
	} else if strings.Join(strings.Fields(after), "") == "{}" {
		return "", nil
	}
	return after, nil
}

func decode(v *hujson.Value, into any) error {
	plain := v.Clone()
	plain.Standardize()
	return json.Unmarshal(plain.Pack(), into)
}

func memberOf(object *hujson.Object, name string) int {
	return slices.IndexFunc(object.Members, func(m hujson.ObjectMember) bool { return m.Name.Value.(hujson.Literal).String() == name })
}

// find gives the value at a path, or nil.
func (d *document) find(path ...string) *hujson.Value {
	at := &d.root
	for _, name := range path {
		object, _ := at.Value.(*hujson.Object)
		if object == nil || memberOf(object, name) < 0 {
			return nil
		}
		at = &object.Members[memberOf(object, name)].Value
	}
	return at
}

func (d *document) read(into any, path ...string) error {
	if found := d.find(path...); found != nil && decode(found, into) != nil {
		return fmt.Errorf("%s has a form that Vise does not know", strings.Join(path, "."))
	}
	return nil
}

// encode lays a value out for a depth. A list of words takes one line.
func (d *document) encode(value any, depth int) hujson.ValueTrimmed {
	raw, _ := json.MarshalIndent(value, strings.Repeat(d.indent, depth), d.indent) // it holds only plain data
	raw = wordList().ReplaceAllFunc(raw, func(list []byte) []byte {
		return bytes.ReplaceAll(lineBreak().ReplaceAll(list, nil), []byte(`","`), []byte(`", "`))
	})
	parsed, _ := hujson.Parse(raw)
	return parsed.Value
}

var (
	wordList  = text.NewPattern(`\[(\n\s*"(?:[^"\\]|\\.)*",?)+\n\s*\]`)
	lineBreak = text.NewPattern(`\n\s*`)
)

// opening gives the space before a new last item at a depth, and moves there what stood before the closer,
// since a comment at the end of a line belongs to that line.
func (d *document) opening(closing *hujson.Extra, depth int) hujson.Extra {
	comments := strings.TrimRight(string(*closing), " \t\n")
	*closing = hujson.Extra("\n" + strings.Repeat(d.indent, depth-1))
	return hujson.Extra(comments + "\n" + strings.Repeat(d.indent, depth))
}

// set puts a value at a path, and makes the objects that lead there.
func (d *document) set(value any, path ...string) error {
	if found := d.find(path...); found != nil {
		old := reflect.New(reflect.TypeOf(value))
		if decode(found, old.Interface()) != nil || !reflect.DeepEqual(old.Elem().Interface(), value) {
			found.Value = d.encode(value, len(path))
		}
		return nil
	}
	parent, name := path[:len(path)-1], path[len(path)-1]
	if d.find(parent...) == nil {
		if err := d.set(struct{}{}, parent...); err != nil {
			return err
		}
	}
	object, ok := d.find(parent...).Value.(*hujson.Object)
	if !ok {
		return fmt.Errorf("%s is not an object", cmp.Or(strings.Join(parent, "."), "its top"))
	}
	member := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: d.opening(&object.AfterExtra, len(path)), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: d.encode(value, len(path))},
	}
	if last := len(object.Members) - 1; last >= 0 && object.Members[last].Value.AfterExtra != nil {
		member.Value.AfterExtra = hujson.Extra{} // it keeps the file's trailing comma
	}
	object.Members = append(object.Members, member)
	return nil
}

// closeUp keeps the comments that stood before an item which is taken out.
func closeUp(before hujson.Extra, next *hujson.Extra) {
	*next = append(bytes.TrimRight(slices.Clone(before), " \t\n"), *next...)
	if kept := bytes.TrimRight(before, " \t\n"); bytes.Contains(kept, []byte("//")) && !bytes.Contains((*next)[len(kept):], []byte("\n")) {
		*next = slices.Insert(*next, len(kept), '\n')
	}
}

// remove takes out the value at a path, and the objects that this empties.
func (d *document) remove(path ...string) {
	if d.find(path...) == nil {
		return
	}
	object := d.find(path[:len(path)-1]...).Value.(*hujson.Object)
	at, next := memberOf(object, path[len(path)-1]), &object.AfterExtra
	if at+1 < len(object.Members) {
		next = &object.Members[at+1].Name.BeforeExtra
	} else if at > 0 && object.Members[at].Value.AfterExtra != nil && object.Members[at-1].Value.AfterExtra == nil {
		object.Members[at-1].Value.AfterExtra = hujson.Extra{}
	}
	closeUp(object.Members[at].Name.BeforeExtra, next)
	if object.Members = slices.Delete(object.Members, at, at+1); len(object.Members) == 0 && len(path) > 1 && len(bytes.TrimSpace(*next)) == 0 {
		d.remove(path[:len(path)-1]...)
	}
}

// put makes a value the one item that is ours in the list at a path; or with nil, takes that item out.
func put[T any](d *document, value any, ours func(T) bool, path ...string) error {
	if d.find(path...) == nil {
		if value == nil {
			return nil
		}
		return d.set([]any{value}, path...)
	}
	list, ok := d.find(path...).Value.(*hujson.Array)
	if !ok {
		return fmt.Errorf("%s is not a list", strings.Join(path, "."))
	}
	var old T
	at := slices.IndexFunc(list.Elements, func(item hujson.Value) bool {
		old = *new(T)
		return decode(&item, &old) == nil && ours(old)
	})
	switch {
	case at < 0 && value != nil:
		list.Elements = append(list.Elements, hujson.Value{BeforeExtra: d.opening(&list.AfterExtra, len(path)+1), Value: d.encode(value, len(path)+1)})
	case value != nil && !reflect.DeepEqual(old, value):
		list.Elements[at].Value = d.encode(value, len(path)+1)
	case at >= 0 && value == nil:
		next := &list.AfterExtra
		if at+1 < len(list.Elements) {
			next = &list.Elements[at+1].BeforeExtra
		}
		closeUp(list.Elements[at].BeforeExtra, next)
		if list.Elements = slices.Delete(list.Elements, at, at+1); len(list.Elements) == 0 && len(bytes.TrimSpace(*next)) == 0 {
			d.remove(path...)
		}
	}
	return nil
}
