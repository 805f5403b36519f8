package nodedebug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/cdp"
	"github.com/vise-ide/vise/internal/limits"
)

type evaluateArguments struct {
	dap.EvaluateArguments
	// Timeout, in milliseconds, is when V8 ends the evaluation. Node takes no other command meanwhile.
	Timeout int64 `json:"timeout"`
}

// evaluate evaluates an expression or statements. For a hover, V8 refuses all that has an effect.
func (a *adapter) evaluate(ctx context.Context, arguments evaluateArguments) (any, error) {
	h, err := handleOf[frameHandle](a, arguments.FrameId)
	if err != nil {
		return nil, err
	}
	if h.frame == nil {
		return nil, errors.New("that frame is from before an await or a callback, and its variables are gone")
	}
	timeout := cmp.Or(time.Duration(arguments.Timeout)*time.Millisecond, limits.ScriptEvaluation)
	return on(ctx, h.thread, func() (any, error) {
		t := h.thread
		result, boxed, err := t.run(*h.frame, arguments.Expression, arguments.Context == "hover", timeout)
		if err != nil {
			return nil, err
		}
		question := "value"
		if boxed {
			question = "outcome"
		}
		values, err := t.ask(*h.frame, question, result)
		if err == nil {
			err = t.refresh(h.frame)
		}
		if err != nil {
			return nil, err
		} else if values[0].Error != "" {
			return nil, errors.New(strings.Join(strings.Fields(values[0].Error), " "))
		}
		v := h.variable(values[0])
		return dap.EvaluateResponseBody{Result: v.Value, Type: v.Type, VariablesReference: v.VariablesReference, IndexedVariables: v.IndexedVariables}, nil
	})
}

// run evaluates source in a frame. An expression's value or exception comes in a box, which keeps a
// huge string off the wire; so only source that does not compile as one is tried again, as statements.
func (t *thread) run(frame callFrame, source string, pure bool, timeout time.Duration) (_ remoteObject, boxed bool, err error) {
	var result evaluated
	for _, boxed = range []bool{true, false} {
		params := cdp.Params{"callFrameId": frame.ID, "expression": source, "silent": true, "throwOnSideEffect": pure, "timeout": timeout.Milliseconds()}
		if boxed {
			params["expression"] = "try { [(" + source + "\n)] } catch (thrown) { [thrown, true] }"
		}
		result = evaluated{}
		err = t.call("Debugger.evaluateOnCallFrame", params, &result)
		if err != nil || result.Thrown == nil || result.Thrown.Exception.Class != "SyntaxError" {
			break
		}
	}
	switch {
	case err != nil && strings.Contains(err.Error(), "terminated"):
		err = fmt.Errorf("it was still running after %v, and has been ended", timeout.Round(time.Second/10))
	case err == nil && result.Thrown != nil && strings.Contains(source, "await ") && result.Thrown.Exception.Class == "SyntaxError":
		err = errors.New("nothing can be awaited while the program is paused. Without await, a promise shows its state")
	case err == nil && result.Thrown != nil:
		err = errors.New(firstLine(cmp.Or(result.Thrown.Exception.Description, "it threw "+string(result.Thrown.Exception.Value))))
	}
	return result.Result, boxed, err
}

// refresh brings a frame's scopes up to date. They are copies, which V8 made when it paused.
func (t *thread) refresh(frame *callFrame) error {
	seen := map[string]bool{} // a name that an inner scope has cannot be read or changed in an outer one
	for _, scope := range frame.Scopes[:max(len(frame.Scopes)-1, 0)] {
		result, err := t.invoke(*frame, "scope => JSON.stringify(Object.keys(scope))", scope.Object)
		var names, readers []string
		if err == nil {
			err = decodeString(result, &names)
		}
		if err != nil {
			return err
		}
		for _, name := range names {
			if !seen[name] && !strings.HasPrefix(name, ".") && scope.Type != "with" {
				seen[name] = true
				readers = append(readers, fmt.Sprintf("try { __vise_now__.push([%s, %s]) } catch {}", literal(name), name))
			}
		}
		current, _, err := t.run(*frame, "(__vise_now__ => {"+strings.Join(readers, "\n")+"; return __vise_now__})([])", false, limits.InspectorAnswer)
		if err == nil {
			_, err = t.invoke(*frame, "(scope, [now]) => { for (const [name, value] of now) Reflect.defineProperty(scope, name, {value}) }", scope.Object, current)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *adapter) setVariable(ctx context.Context, arguments dap.SetVariableArguments) (any, error) {
	h, err := handleOf[valueHandle](a, arguments.VariablesReference)
	if err != nil {
		return nil, err
	}
	target := arguments.Name
	if h.held != 0 {
		if !strings.HasPrefix(target, "[") {
			target = "[" + literal(target) + "]"
		}
		target = fmt.Sprintf("__vise__.held(%d)%s", h.held, target)
	}
	assignment := dap.EvaluateArguments{FrameId: a.newHandle(h.frameHandle), Expression: target + " = (" + arguments.Value + "\n)"}
	body, err := a.evaluate(ctx, evaluateArguments{EvaluateArguments: assignment})
	set, _ := body.(dap.EvaluateResponseBody)
	return dap.SetVariableResponseBody{Value: set.Result, Type: set.Type, VariablesReference: set.VariablesReference}, err
}
