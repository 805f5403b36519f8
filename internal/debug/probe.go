package debug

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	protocol "github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/dap"
)

// question is the arguments of a request to the probe.
type question map[string]any

// probeAnswer has the fields of every answer.
type probeAnswer struct {
	Detail
	Error     string            `json:"error"`
	Statement bool              `json:"statement"` // it is no expression
	Fault     string            `json:"fault"`     // of the condition at this stop
	Paths     []string          `json:"paths"`
	Kinds     []string          `json:"kinds"`
	Message   string            `json:"message"`
	Killed    string            `json:"killed"` // the signal that has ended the program
	Address   uint64            `json:"address"`
	Bytes     string            `json:"bytes"` // in hexadecimal
	Column    int               `json:"column"`
	Depth     int               `json:"depth"`
	Modules   []protocol.Module `json:"modules"`
	Unbound   []int             `json:"unbound"`
	Tasks     []struct {
		Name    string                `json:"name"`
		Current bool                  `json:"current"`
		Frames  []protocol.StackFrame `json:"frames"`
	} `json:"tasks"`
}

// literal writes a string for the probe's language, which reads it as JSON does.
func literal(s string) string {
	quoted, _ := json.Marshal(s)
	return strings.ReplaceAll(string(quoted), "`", `\u0060`) // LLDB would evaluate what stands between two
}

// ask sends a request to the probe.
func (l *link) ask(ctx context.Context, frame Frame, ask string, arguments question) (answer probeAnswer, err error) {
	request := question{"ask": ask, "thread": frame.thread, "frame": frame.Index}
	maps.Copy(request, arguments)
	raw, _ := json.Marshal(request)
	expression := fmt.Sprintf(l.row.Probe.Ask, literal(string(raw)))
	var body protocol.EvaluateResponseBody
	if l.row.Probe.Command {
		body, err = l.EvaluateFor("repl", dap.NoFrame, expression).Wait(ctx)
	} else {
		body, err = l.Evaluate(frame.id, expression, true).Wait(ctx)
	}
	if err != nil {
		return answer, err
	}
	if said := lastLine(body.Result); json.Unmarshal([]byte(said), &answer) != nil {
		answer.Error = "Vise's probe did not answer: " + said
	}
	if answer.Error != "" {
		return answer, &dap.Failure{Message: answer.Error}
	}
	return answer, nil
}

// probeReader reads values through the probe.
type probeReader struct{ *link }

func (r probeReader) locals(ctx context.Context, frame Frame) ([]Value, error) {
	answer, err := r.ask(ctx, frame, "locals", nil)
	return answer.Parts, err
}

func (r probeReader) evaluate(ctx context.Context, frame Frame, expression string, may reach) (Detail, error) {
	ask := "read"
	if may >= mayCall {
		ask = "run"
	}
	answer, err := r.ask(ctx, frame, ask, question{"expression": expression})
	if err == nil && answer.Statement && may == mayAssign { // only the adapter can write locals back to the frame
		answer.Value, _, err = r.result(ctx, expression, r.Evaluate(frame.id, expression, false))
	}
	return answer.Detail, err
}
