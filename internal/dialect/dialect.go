// Package dialect offers Vise's services under the tool names, arguments and answers of other servers.
// Each dialect is a table of tools, which dispatch treats as it does the native ones.
package dialect

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/workspace"
)

// The names of the dialects.
const (
	VS   = "vs-mcp"
	VSC  = "vsc-mcp"
	AXSG = "axsg"
)

// Dialect is one server's interface.
type Dialect struct {
	Name         string
	Instructions string
	// Presets name several groups of tools at once.
	Presets   map[string][]string
	Resources []Resource

	tools func() []*dispatch.Tool
}

// All lists the dialects.
func All() []Dialect {
	return []Dialect{vsDialect(), vscDialect(), axsgDialect()}
}

// Named finds a dialect.
func Named(name string) (Dialect, error) {
	var names []string
	for _, d := range All() {
		if names = append(names, d.Name); strings.EqualFold(d.Name, strings.TrimSpace(name)) {
			return d, nil
		}
	}
	return Dialect{}, fmt.Errorf("there is no dialect %q. The dialects are: %s", name, strings.Join(names, ", "))
}

// Tools gives its table.
func (d Dialect) Tools() []*dispatch.Tool {
	tools := d.tools()
	for _, t := range tools {
		t.Dialect, t.Budget = d.Name, cmp.Or(t.Budget, limits.DialectBudget)
	}
	return tools
}

// EveryTool gives the tools of all dialects.
func EveryTool() (all []*dispatch.Tool) {
	for _, d := range All() {
		all = append(all, d.Tools()...)
	}
	return all
}

// Groups gives the groups that some words name, in any letter case, and the words that name none. No word
// means every group.
func (d Dialect) Groups(words []string) (groups, unknown []string) {
	var every []string
	for _, t := range d.tools() {
		every = append(every, t.Group)
	}
	if every = slices.Compact(every); len(words) == 0 {
		return every, nil
	}
	groups = []string{}
	for _, word := range words {
		word = strings.ToLower(strings.TrimSpace(word))
		named := slices.DeleteFunc(slices.Clone(every), func(group string) bool {
			return word != "all" && word != strings.ToLower(group) && !slices.Contains(d.Presets[word], group)
		})
		if groups = append(groups, named...); len(named) == 0 && word != "" {
			unknown = append(unknown, word)
		}
	}
	return groups, unknown
}

// lists reports whether the caller's client lists a group.
func lists(ctx context.Context, group string) bool {
	groups := caller.From(ctx).Groups
	return groups == nil || slices.Contains(groups, group)
}

type (
	object = map[string]any
	reply  = dispatch.Reply
	none   struct{}

	handler[A any] = func(context.Context, *workspace.Workspace, A) (reply, error)
	option         = func(*dispatch.Spec)
)

// slow is for a tool whose original waits for a build or the like, however long that takes.
func slow(s *dispatch.Spec) { s.Wait = limits.DialectWait }

// logged is slow, and keeps the tool's output as that of a job.
func logged(s *dispatch.Spec) { s.Wait, s.Job = limits.DialectWait, true }

// quiet is for a tool that starts no program.
func quiet(s *dispatch.Spec) { s.StartsNothing = true }

// whole is for a tool that gives a file.
func whole(s *dispatch.Spec) { s.Budget = limits.MaxBudget }

func declare[A any](name string, effect caller.Effect, doc string, handle handler[A], options ...option) *dispatch.Tool {
	spec := dispatch.Spec{Name: name, Effect: effect, Doc: doc}
	for _, apply := range options {
		apply(&spec)
	}
	return dispatch.New(spec, handle)
}

func group(name string, tools ...*dispatch.Tool) []*dispatch.Tool {
	for _, t := range tools {
		t.Group = name
	}
	return tools
}

func data(fields object) (reply, error) { return reply{Data: fields}, nil }

func say(format string, args ...any) (reply, error) {
	return reply{Text: fmt.Sprintf(format, args...)}, nil
}

func fail(err error) (reply, error) { return reply{}, err }

func failf(format string, args ...any) (reply, error) { return reply{}, fmt.Errorf(format, args...) }

// each converts a list, and never gives the nil that JSON would print as null.
func each[T, U any](list []T, convert func(T) U) []U {
	converted := make([]U, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

func only[T any](list []T, fits func(T) bool) []T {
	return slices.DeleteFunc(append([]T{}, list...), func(item T) bool { return !fits(item) })
}

// last gives the last n of a list, or with 0, all.
func last[T any](list []T, n int) []T {
	if n == 0 {
		return list
	}
	return list[max(len(list)-n, 0):]
}

// orNull gives nil for an empty value.
func orNull[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// with adds a field unless its value is empty.
func with[T comparable](fields object, name string, value T) object {
	if value != *new(T) {
		fields[name] = value
	}
	return fields
}

// absolute turns a path as Vise shows it into one as the originals do.
func absolute(ws *workspace.Workspace, shown string) string {
	if shown = filepath.FromSlash(shown); shown == "" || filepath.IsAbs(shown) {
		return shown
	}
	return filepath.Join(ws.Root, shown)
}

func hasFolded(s, part string) bool {
	return strings.Contains(strings.ToLower(s), strings.ToLower(part))
}
