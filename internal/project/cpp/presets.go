package cpp

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/jsonc"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// preset is a configure preset. CMake itself applies it; Vise reads only what it needs to choose
// one, to find its folder, and to build and test in its environment.
type preset struct {
	Name, BinaryDir, Generator string
	Hidden                     bool
	Inherits                   any // a name or a list of them
	Condition                  *condition
	CacheVariables             map[string]any
	Environment                map[string]*string

	fileDir string
}

type condition struct {
	Type, LHS, RHS, String, Regex string
	Value                         bool
	List                          []string
	Conditions                    []condition
	Condition                     *condition
}

// presets are those of one project, with what they inherit.
type presets struct {
	root   string
	env    caller.Env
	files  []string
	all    []preset
	usable []preset

	overgrown bool // a value has been cut short
}

func (e *Ecosystem) readPresets(root string, env caller.Env) (*presets, error) {
	p := &presets{root: root, env: env}
	for _, name := range []string{"CMakeUserPresets.json", "CMakePresets.json"} {
		if path := filepath.Join(root, name); project.IsFile(path) {
			if path, err := p.read(path); err != nil {
				return nil, fmt.Errorf("%s cannot be read: %w", e.Shown(path), err)
			}
		}
	}
	for _, one := range p.all {
		if p.inherit(&one, one, map[string]bool{}); !one.Hidden && (one.Condition == nil || p.holds(one, *one.Condition)) {
			p.usable = append(p.usable, one)
			// Each value that is used later, only to learn whether it is overgrown.
			p.environment(one)
			p.buildType(one)
			p.expand(one, one.BinaryDir)
		}
		if p.overgrown {
			return nil, fmt.Errorf("the macros of the preset %s expand past the limit of %d MB or %d levels", one.Name, limits.PresetValue>>20, limits.Nesting)
		}
	}
	return p, nil
}

// read takes in a file and those that it includes. With an error, it names the file at fault.
func (p *presets) read(path string) (string, error) {
	if slices.Contains(p.files, path) {
		return "", nil
	}
	p.files = append(p.files, path)
	var file struct {
		Include          []string
		ConfigurePresets []preset
	}
	content, err := files.Content(path)
	if err = cmp.Or(err, jsonc.Decode(content, &file)); err != nil {
		return path, err
	}
	for _, one := range file.ConfigurePresets {
		one.fileDir = filepath.Dir(path)
		p.all = append(p.all, one)
	}
	for _, name := range file.Include {
		if path, err := p.read(project.From(filepath.Dir(path), p.expand(preset{fileDir: filepath.Dir(path)}, name))); err != nil {
			return path, err
		}
	}
	return "", nil
}

// inherit fills what a preset leaves open from the parents of another. An earlier parent wins.
func (p *presets) inherit(into *preset, from preset, seen map[string]bool) {
	names, isList := from.Inherits.([]any)
	if !isList {
		names = []any{from.Inherits}
	}
	for _, name := range names {
		at := slices.IndexFunc(p.all, func(one preset) bool { return one.Name == name })
		if at < 0 || seen[p.all[at].Name] {
			continue
		}
		parent := p.all[at]
		seen[parent.Name] = true
		into.BinaryDir, into.Generator = cmp.Or(into.BinaryDir, parent.BinaryDir), cmp.Or(into.Generator, parent.Generator)
		into.Condition = cmp.Or(into.Condition, parent.Condition)
		into.CacheVariables, into.Environment = over(into.CacheVariables, parent.CacheVariables), over(into.Environment, parent.Environment)
		p.inherit(into, parent, seen)
	}
}

func over[V any](own, inherited map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, inherited)
	maps.Copy(all, own)
	return all
}

func (p *presets) holds(one preset, c condition) bool {
	switch c.Type {
	case "const":
		return c.Value
	case "equals", "notEquals":
		return (p.expand(one, c.LHS) == p.expand(one, c.RHS)) == (c.Type == "equals")
	case "inList", "notInList":
		return slices.ContainsFunc(c.List, func(item string) bool { return p.expand(one, item) == p.expand(one, c.String) }) == (c.Type == "inList")
	case "matches", "notMatches":
		matches, _ := regexp.MatchString(p.expand(one, c.Regex), p.expand(one, c.String))
		return matches == (c.Type == "matches")
	case "anyOf":
		return slices.ContainsFunc(c.Conditions, func(inner condition) bool { return p.holds(one, inner) })
	case "allOf":
		return !slices.ContainsFunc(c.Conditions, func(inner condition) bool { return !p.holds(one, inner) })
	}
	return c.Type != "not" || c.Condition == nil || !p.holds(one, *c.Condition)
}

var macro = text.NewPattern(`\$(p?env)?\{([^}]*)\}`)

func (p *presets) expand(one preset, s string) string {
	return p.expandWithin(one, s, nil, new(limits.PresetValue))
}

// expandWithin takes the variables that are being expanded, so that a cycle ends; and the bytes that are left, since
// variables that repeat each other would grow without bound.
func (p *presets) expandWithin(one preset, s string, within []string, room *int) string {
	return macro().ReplaceAllStringFunc(s, func(whole string) string {
		if *room < 0 || len(within) > limits.Nesting {
			p.overgrown = true
			return ""
		}
		m := macro().FindStringSubmatch(whole)
		if own := one.Environment[m[2]]; m[1] == "env" && own != nil && !slices.Contains(within, m[2]) {
			*room -= len(*own)
			return p.expandWithin(one, *own, append(within, m[2]), room)
		} else if m[1] != "" {
			*room -= len(p.env.Get(m[2]))
			return p.env.Get(m[2])
		}
		return map[string]string{
			"sourceDir": p.root, "sourceParentDir": filepath.Dir(p.root), "sourceDirName": filepath.Base(p.root),
			"presetName": one.Name, "generator": one.Generator, "fileDir": one.fileDir, "dollar": "$",
			"hostSystemName": text.Capital(runtime.GOOS), "pathListSep": string(os.PathListSeparator),
		}[m[2]]
	})
}

// buildType is the preset's CMAKE_BUILD_TYPE, or "".
func (p *presets) buildType(one preset) string {
	value := one.CacheVariables["CMAKE_BUILD_TYPE"]
	if typed, ok := value.(map[string]any); ok {
		value = typed["value"]
	}
	name, _ := value.(string)
	return p.expand(one, name)
}

func (p *presets) environment(one preset) caller.Env {
	var env caller.Env
	for _, name := range slices.Sorted(maps.Keys(one.Environment)) {
		if value := one.Environment[name]; value != nil && !p.overgrown {
			env = append(env, name+"="+p.expand(one, *value))
		}
	}
	return env
}
