// Package dispatch is the one path that every call takes, from every way in: it reads the
// arguments, checks the permission, sets the deadline, recovers a panic, fits the answer to its
// budget and logs the call.
package dispatch

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

// Spec is what a tool says about itself besides its arguments.
type Spec struct {
	Name   string
	Group  string
	Effect caller.Effect
	Doc    string // for a model, and counted against the token limit of tools/list
	Budget int    // the default size of an answer, if not limits.DefaultBudget
	// Job runs the handler as a job, which has no deadline. If it outlasts the call's wait, the
	// answer gives its id, and the output tool gives its result later.
	Job bool
	// StartsNothing is for a tool that does more than read, and yet needs no display for programs.
	StartsNothing bool
	// Every tool accepts wait and budget. These list them in its schema.
	ListsWait, ListsBudget bool
	// Dialect names the server whose tool this one stands in for, or is "" for a native one.
	Dialect string
	Wait    time.Duration // the default, if not limits.DefaultWait
}

// FullName is how a Request names the tool. A dialect's name goes first, since its tools collide with others.
func (s Spec) FullName() string {
	if s.Dialect == "" {
		return s.Name
	}
	return s.Dialect + "/" + s.Name
}

// DialectOf gives the dialect in a tool's full name, or "".
func DialectOf(fullName string) string {
	if dialect, _, found := strings.Cut(fullName, "/"); found {
		return dialect
	}
	return ""
}

// Result is what a handler returns: plain data that --json prints, and that can word itself.
type Result interface {
	Word(*Answer)
}

// Pictured is a Result that has pictures.
type Pictured interface {
	Images() []Image
}

// Lesser is for the arguments of a tool that, for some calls, needs less than its own effect.
type Lesser interface {
	Needs(*workspace.Workspace) caller.Effect
}

// Tool is the one declaration from which the schema, the command line and the reference are made.
type Tool struct {
	Spec
	Result reflect.Type // whose JSON is what --json gives
	args   reflect.Type
	run    func(context.Context, *workspace.Workspace, any) (Result, error)
}

// New declares a tool. A is a struct, each of whose fields is an argument: a string, a bool, an
// int, a float64, a type with UnmarshalText, or a list of those or of structs. A pointer tells an
// absent value from an empty one. A string type with an Enum method takes only those values.
//
//	json:"name"      the argument's name
//	doc:"…"          its description
//	default:"…"      its value when absent
//	required:"true"  it must be given
//	enum:"a|b"       the only values of a plain string
//	max:"9"          the largest number; no number may be negative
//	inline:"true"    one item's fields may be given in place of this list
//
// The handler's context ends a little before the call's wait does, so that it can answer with what
// it has; then errors.Is(ctx.Err(), context.DeadlineExceeded) holds. Any other end means that the
// call was cancelled and its work must stop.
func New[A any, R Result](spec Spec, handler func(context.Context, *workspace.Workspace, A) (R, error)) *Tool {
	return &Tool{
		Spec:   spec,
		Result: reflect.TypeFor[R](),
		args:   reflect.TypeFor[A](),
		run: func(ctx context.Context, ws *workspace.Workspace, args any) (Result, error) {
			return handler(ctx, ws, args.(A))
		},
	}
}

// title tells a call from others, such as "test project=cart". Of lists it gives only the targets, since
// an environment can hold secrets.
func (t *Tool) title(raw json.RawMessage) string {
	var given map[string]any
	_ = json.Unmarshal(raw, &given) // decode says what is wrong
	title := t.Name
	for _, a := range argsOf(t.args) {
		value := given[a.Name]
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for _, item := range items {
			if object, ok := item.(map[string]any); ok {
				item = object["target"]
			} else if a.List && a.Name != "target" {
				break
			}
			if word := fmt.Sprint(item); item == nil || item == false || word == "" || word == a.Default || len(title) > 100 {
				continue
			} else if a.List && !slices.Contains(strings.Fields(title), word) {
				title += " " + word
			} else if !a.List {
				title += " " + a.Name + "=" + word
			}
		}
	}
	return text.Clip(title, 100)
}
