package render

import (
	"cmp"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/jsonc"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

var (
	templateError = text.NewPattern(`(?s)^(?:html/)?template: ?(.+?):(\d+):(?:\d+:)? (?:executing "[^"]*" )?(.*)`)
	undefined     = text.NewPattern(`function "(\w+)" not defined`)
)

// fromTemplate knows none of the app's own functions, so each gives its last argument.
func fromTemplate(d Document) Page {
	const mostFunctions = 100
	var sample any
	if err := jsonc.Decode(cmp.Or(strings.TrimSpace(d.Data), "{}"), &sample); err != nil {
		return Page{Fault: &Fault{Message: fmt.Sprintf("the sample data is not JSON: %v", err)}}
	}
	set := template.New(d.Name)
	parse := func(into *template.Template, source string) (err error) {
		for range mostFunctions {
			if _, err = into.Parse(source); err == nil || !undefined().MatchString(err.Error()) {
				break
			}
			set.Funcs(template.FuncMap{undefined().FindStringSubmatch(err.Error())[1]: func(given ...any) any { return append([]any{""}, given...)[len(given)] }})
		}
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(d.Siblings)) {
		_ = parse(set.New(name), d.Siblings[name]) // it matters only if it is used
	}
	err := parse(set, d.Text)
	shown := d.Name
	if defined := definition().FindStringSubmatch(d.Text); defined != nil && err == nil && (set.Tree == nil || strings.TrimSpace(set.Tree.Root.String()) == "") {
		shown = defined[1] // it has only parts for others to use
	}
	var page bounded
	if err == nil && strings.TrimSpace(d.Text) != "" {
		err = set.ExecuteTemplate(&page, shown, wholeNumbers(sample))
	}
	if err == nil {
		return Page{Content: page}
	}
	fault := &Fault{Message: err.Error()}
	if parts := templateError().FindStringSubmatch(err.Error()); parts != nil {
		fault.Message = parts[3]
		if fault.Line, _ = strconv.Atoi(parts[2]); parts[1] != d.Name {
			fault.Sibling = parts[1]
		}
	}
	return Page{Fault: fault}
}

var definition = text.NewPattern(`\{\{-?\s*define\s+"([^"]+)"`)

// wholeNumbers makes ints of them, since a template compares no float with 1.
func wholeNumbers(value any) any {
	switch v := value.(type) {
	case float64:
		if v == float64(int(v)) {
			return int(v)
		}
	case []any:
		for i := range v {
			v[i] = wholeNumbers(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = wholeNumbers(v[key])
		}
	}
	return value
}

type bounded []byte

func (b *bounded) Write(p []byte) (int, error) {
	if len(*b)+len(p) > limits.FileSize {
		return 0, fmt.Errorf("the template makes more than the limit of %d MB", limits.FileSize>>20)
	}
	*b = append(*b, p...)
	return len(p), nil
}
