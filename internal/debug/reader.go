package debug

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	protocol "github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// reader reads values in a paused program. An expression that fails gives a Value with an Error; an
// error means that the debugger did not answer.
type reader interface {
	locals(ctx context.Context, frame Frame) ([]Value, error)
	evaluate(ctx context.Context, frame Frame, expression string, may reach) (Detail, error)
}

// reach is what an evaluation may do. Only one that was asked for by itself may assign: in a watch or a
// condition, "x = 1" is a slip for "x == 1".
type reach int

const (
	mayRead reach = iota // runs none of the program's code
	mayCall
	mayAssign
)

// Detail is a value with its first parts.
type Detail struct {
	Value Value   `json:"value"`
	Parts []Value `json:"values,omitempty"`
	Total int     `json:"total,omitempty"` // how many parts it has
}

// adapterReader uses the protocol's own requests.
type adapterReader struct{ *link }

func (r adapterReader) scope(ctx context.Context, frame int) (reference int, err error) {
	scopes, err := r.Scopes(frame).Wait(ctx)
	if err != nil || len(scopes.Scopes) == 0 {
		return 0, err
	}
	return scopes.Scopes[0].VariablesReference, nil
}

func (r adapterReader) locals(ctx context.Context, frame Frame) ([]Value, error) {
	scope, err := r.scope(ctx, frame.id)
	if err != nil || scope == 0 {
		return nil, err
	}
	listed, err := r.Variables(scope).Wait(ctx)
	if err != nil {
		return nil, err
	}
	// A change beyond the cut would go unseen.
	whole := map[int]dap.Call[protocol.EvaluateResponseBody]{}
	for i, v := range listed.Variables {
		if r.row.CutMark != "" && strings.HasSuffix(v.Value, r.row.CutMark) && identifier().MatchString(v.Name) {
			whole[i] = r.Evaluate(frame.id, v.Name, true)
		}
	}
	for i, call := range whole {
		if body, err := call.Wait(ctx); err == nil {
			listed.Variables[i].Value = body.Result
		}
	}
	return r.convert(listed.Variables), nil
}

func (r adapterReader) convert(variables []protocol.Variable) []Value {
	var values []Value
	for _, v := range variables {
		// A name that starts with a dot is the compiler's, and one such as len() is the adapter's.
		if !strings.HasPrefix(v.Name, ".") && !strings.HasSuffix(v.Name, "()") {
			values = append(values, valueOf(r.row, v.Name, v.Value, v.Type, v.IndexedVariables))
		}
	}
	return values
}

var (
	cutString     = text.NewPattern(`^(".*)\.\.\.\+(\d+) more"$`)
	stringLiteral = text.NewPattern(`"(?:[^"\\]|\\.)*"`)
)

// valueOf tidies a value as the adapter words it.
func valueOf(row *backend.Adapter, name, shown, kind string, length int) Value {
	if len(shown) > limits.ComparedSize && shown[0] != '"' {
		shown = strings.ToValidUTF8(shown[:limits.ComparedSize], "") + "..."
	}
	v := Value{Name: name, Text: shown, Type: kind, Length: length}
	if cut := cutString().FindStringSubmatch(shown); cut != nil {
		rest, _ := strconv.Atoi(cut[2])
		start, _ := strconv.Unquote(cut[1] + `"`)
		v.Length = len(start) + rest
	} else if whole, err := strconv.Unquote(shown); err == nil {
		v.Length = len(whole)
	} else {
		// The strings are set aside, so that no rule can change one.
		literals := stringLiteral().FindAllString(shown, -1)
		v.Text = stringLiteral().ReplaceAllStringFunc(row.TidyValues.Apply(stringLiteral().ReplaceAllString(shown, `""`)), func(string) (next string) {
			if len(literals) > 0 {
				next, literals = literals[0], literals[1:]
			}
			return next
		})
	}
	return v
}

// result waits for an evaluation.
func (l *link) result(ctx context.Context, expression string, call dap.Call[protocol.EvaluateResponseBody]) (Value, int, error) {
	body, err := call.Wait(ctx)
	if failure, ok := errors.AsType[*dap.Failure](err); ok {
		return Value{Name: expression, Error: l.reason(failure)}, 0, nil
	}
	return valueOf(l.row, expression, body.Result, body.Type, body.IndexedVariables), body.VariablesReference, err
}

var assignment = text.NewPattern(`^\s*([\pL_][\pL\pN_]*)\s*=([^=].*)$`)

// page is how many items of a collection are read at once.
const page = 64

func (r adapterReader) evaluate(ctx context.Context, at Frame, expression string, may reach) (Detail, error) {
	frame := at.id
	if bounds := pageStart().FindStringSubmatch(expression); bounds != nil && !r.row.Slices {
		return r.slice(ctx, frame, expression, bounds)
	}
	call := r.Evaluate
	if may == mayRead && r.row.Pure != "" {
		call = func(frame int, expression string, _ bool) dap.Call[protocol.EvaluateResponseBody] {
			return r.EvaluateFor(r.row.Pure, frame, expression)
		}
	}
	v, reference, err := r.result(ctx, expression, call(frame, expression, true))
	if err == nil && (may >= mayCall && r.row.NeedsCall.Matches(v.Error) || may == mayAssign && r.row.Assignment.Matches(v.Error)) {
		// Unlike a call, this works in any frame.
		if sides := assignment().FindStringSubmatch(expression); sides != nil {
			if scope, err := r.scope(ctx, frame); err == nil && r.SetVariable(scope, sides[1], strings.TrimSpace(sides[2])).Err(ctx) == nil {
				return Detail{Value: Value{Name: expression}}, nil
			}
		}
		v, _, err = r.result(ctx, expression, r.Evaluate(frame, r.row.CallPrefix+expression, true))
	}
	detail := Detail{Value: v}
	for hops := 0; err == nil && reference != 0 && hops < 3; hops++ {
		var listed protocol.VariablesResponseBody
		if v.Length > page && !r.row.Slices {
			listed, err = r.Items(reference, 0, page).Wait(ctx)
		} else {
			listed, err = r.Variables(reference).Wait(ctx)
		}
		detail.Parts, reference = r.convert(listed.Variables), 0
		detail.Total = max(len(detail.Parts), v.Length)
		// Pass through a pointer or an interface, to the value that it holds.
		if parts := listed.Variables; len(parts) == 1 && !strings.Contains(v.Text, parts[0].Name+":") && v.Length == 0 || len(parts) == 1 && parts[0].Name == "" {
			reference = parts[0].VariablesReference
		}
	}
	return detail, err
}

// slice reads a[2:5] in a language that has no such expression.
func (r adapterReader) slice(ctx context.Context, frame int, expression string, bounds []string) (Detail, error) {
	whole, reference, err := r.result(ctx, expression, r.EvaluateFor(cmp.Or(r.row.Pure, "repl"), frame, bounds[1]))
	if err != nil || whole.Error != "" {
		return Detail{Value: whole}, err
	}
	if reference == 0 {
		return Detail{Value: Value{Name: expression, Error: bounds[1] + " has no items. debug_eval can take a part of it"}}, nil
	}
	start, _ := strconv.Atoi(bounds[2])
	end, err := strconv.Atoi(strings.TrimSpace(bounds[3]))
	if err != nil || end > whole.Length {
		end = whole.Length
	}
	detail := Detail{Value: Value{Name: expression, Type: whole.Type, Length: max(end-start, 0)}, Total: max(end-start, 0)}
	var listed protocol.VariablesResponseBody
	if err = nil; start < end {
		listed, err = r.Items(reference, start, min(end-start, page)).Wait(ctx)
	}
	detail.Parts = r.convert(listed.Variables)
	var texts []string
	for _, part := range detail.Parts {
		texts = append(texts, part.Text)
	}
	detail.Value.Text = "[" + strings.Join(texts, ", ") + "]"
	return detail, err
}
