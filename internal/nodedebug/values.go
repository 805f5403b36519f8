package nodedebug

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/cdp"
)

// shown is a value as the values script words it. Values are read through that script, since the
// inspector would send each string whole, and previews only one level.
type shown struct {
	Name   string `json:"name"`
	Value  string `json:"value,omitempty"`
	Type   string `json:"type,omitempty"`
	Length int    `json:"length,omitempty"`
	Error  string `json:"error,omitempty"`
	Held   int    `json:"held,omitempty"` // the script's handle, if it has parts
	Lazy   bool   `json:"lazy,omitempty"` // it is a getter, and has not been read
}

// valueHandle is what a variables reference stands for: a value that the script holds, or else a
// range of a frame's scopes.
type valueHandle struct {
	frameHandle
	held     int
	from, to int
}

// invoke calls a function in the context of a frame. An argument is a remoteObject, or plain data.
func (t *thread) invoke(frame callFrame, function string, arguments ...any) (remoteObject, error) {
	if len(frame.Scopes) == 0 {
		return remoteObject{}, errors.New("the frame has no variables")
	}
	passed := make([]cdp.Params, len(arguments))
	for i, argument := range arguments {
		if passed[i] = (cdp.Params{"value": argument}); argument != nil {
			if object, ok := argument.(remoteObject); ok {
				passed[i] = object.argument()
			}
		}
	}
	var result evaluated
	err := t.call("Runtime.callFunctionOn", cdp.Params{
		"objectId": frame.Scopes[0].Object.ID, "functionDeclaration": function, "arguments": passed, "silent": true,
	}, &result)
	if err == nil && result.Thrown != nil {
		err = errors.New(firstLine(result.Thrown.Exception.Description))
	}
	return result.Result, err
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}

// ask puts a question to the values script. If the answer has objects with parts that only the
// inspector can see, it tells the script those and asks again.
func (t *thread) ask(frame callFrame, question string, arguments ...any) ([]shown, error) {
	const levels = 2
	for level := 0; ; level++ {
		result, err := t.invoke(frame, "(...all) => __vise__.ask(...all)", append([]any{t.stops, question}, arguments...)...)
		var answer struct {
			Values  []shown
			Secrets []int
		}
		if err == nil {
			err = decodeString(result, &answer)
		}
		if err != nil || len(answer.Secrets) == 0 || level == levels {
			return answer.Values, err
		}
		for _, held := range answer.Secrets {
			if err := t.reveal(frame, held); err != nil {
				return nil, err
			}
		}
	}
}

// decodeString reads a string that holds JSON.
func decodeString(result remoteObject, into any) error {
	var encoded string
	if err := json.Unmarshal(result.Value, &encoded); err != nil {
		return err
	}
	return json.Unmarshal([]byte(encoded), into)
}

// hidden gives an object's private fields, and what a promise or a proxy stands for.
func (t *thread) hidden(object remoteObject) ([]property, error) {
	var result struct{ PrivateProperties, InternalProperties []property }
	err := t.call("Runtime.getProperties", cdp.Params{"objectId": object.ID, "ownProperties": true, "nonIndexedPropertiesOnly": true}, &result)
	names := map[string]string{"[[PromiseState]]": "state", "[[PromiseResult]]": "result", "[[Target]]": "target"}
	for _, p := range result.InternalProperties {
		if name := names[p.Name]; name != "" {
			result.PrivateProperties = append(result.PrivateProperties, property{name, p.Value})
		}
	}
	return slices.DeleteFunc(result.PrivateProperties, func(p property) bool { return p.Value == nil }), err
}

func (t *thread) reveal(frame callFrame, held int) error {
	object, err := t.invoke(frame, "handle => __vise__.held(handle)", held)
	if err != nil {
		return err
	}
	properties, err := t.hidden(object)
	if err != nil {
		return err
	}
	names, values := []string{}, []any{}
	for _, p := range properties {
		names, values = append(names, p.Name), append(values, *p.Value)
	}
	_, err = t.invoke(frame, "(...all) => __vise__.reveal(...all)", append([]any{object, names}, values...)...)
	return err
}

// scopeValues reads a range of a frame's scopes as one, without what Node and compilers have put there.
func (t *thread) scopeValues(frame callFrame, from, to int) ([]shown, error) {
	arguments := []any{nil}
	if from == 0 {
		arguments[0] = frame.This
	}
	for _, scope := range frame.Scopes[from:to] {
		arguments = append(arguments, scope.Object)
	}
	values, err := t.ask(frame, "scopes", arguments...)
	isWrapper := slices.ContainsFunc(values, func(v shown) bool { return v.Name == "__filename" })
	return slices.DeleteFunc(values, func(v shown) bool {
		return strings.HasPrefix(v.Name, "__vi") ||
			isWrapper && slices.Contains([]string{"this", "exports", "require", "module", "__filename", "__dirname", "jest"}, v.Name)
	}), err
}

func (h frameHandle) variable(v shown) dap.Variable {
	variable := dap.Variable{Name: v.Name, Value: v.Value, Type: v.Type}
	if v.Held != 0 {
		variable.IndexedVariables = v.Length
		variable.VariablesReference = h.thread.adapter.newHandle(valueHandle{frameHandle: h, held: v.Held})
	}
	if v.Lazy {
		variable.PresentationHint = &dap.VariablePresentationHint{Lazy: true}
	}
	return variable
}

func (a *adapter) variables(ctx context.Context, arguments dap.VariablesArguments) (any, error) {
	h, err := handleOf[valueHandle](a, arguments.VariablesReference)
	if err != nil {
		return nil, err
	}
	values, err := on(ctx, h.thread, func() ([]shown, error) {
		if h.held != 0 {
			return h.thread.ask(*h.frame, "parts", h.held, arguments.Filter, arguments.Start, arguments.Count)
		}
		return h.thread.scopeValues(*h.frame, h.from, h.to)
	})
	body := dap.VariablesResponseBody{Variables: []dap.Variable{}}
	for _, v := range values {
		body.Variables = append(body.Variables, h.variable(v))
	}
	return body, err
}
