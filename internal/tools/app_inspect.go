package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/live"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/workspace"
)

var appInspectTool = dispatch.New(dispatch.Spec{
	Name: "app_inspect", Group: "live", Effect: caller.Read,
	Doc: "Read the state, documents, hot reload and commands of a running app's MCP host.",
}, appInspect)

type appInspectArgs struct {
	App   string    `json:"app" doc:"Name, host:port or unix:path"`
	Show  live.Show `json:"show" default:"overview"`
	Name  string    `json:"name" doc:"One state or document"`
	Until string    `json:"until" doc:"Regex to wait for"`
}

type appInspectResult struct{ live.Seen }

func appInspect(ctx context.Context, ws *workspace.Workspace, a appInspectArgs) (appInspectResult, error) {
	if a.Until != "" && a.Show == "overview" && a.Name == "" {
		a.Show = "state"
	}
	seen, err := ws.Live.Inspect(ctx, live.Inspection{App: a.App, Show: a.Show, Name: a.Name, Until: a.Until})
	return appInspectResult{seen}, err
}

func (r appInspectResult) Word(w *dispatch.Answer) {
	if r.Value != nil {
		wordJSON(w, r.Value)
		return
	}
	w.Line("%s offers %s to app_call.", r.App, text.Count(len(r.Commands), "command"))
	for _, list := range []struct {
		label string
		names []string
	}{{"State", r.States}, {"Documents", r.Documents}, {"Resources", r.Resources}} {
		if len(list.names) > 0 {
			w.Line("%s, to give as name: %s", list.label, text.Some(list.names, 30))
		}
	}
	w.List(len(r.Commands), "command", "raise budget", func(i int) string {
		c := r.Commands[i]
		return strings.TrimSpace(fmt.Sprintf("%s(%s) %s", c.Name, strings.Join(c.Arguments, ", "), text.Clip(c.Doc, 200)))
	})
}

// wordJSON gives an app's answer as it is. A document's text stands below the rest, without its escapes.
func wordJSON(w *dispatch.Answer, value json.RawMessage) {
	var fields map[string]json.RawMessage
	var document string
	switch {
	case json.Unmarshal(value, &fields) == nil && json.Unmarshal(fields["text"], &document) == nil:
		delete(fields, "text")
		value, _ = json.Marshal(fields)
		w.Line("%s", value)
		w.Text(document, "raise budget")
	case len(value) < w.Room():
		w.Line("%s", value)
	default:
		wordBody(w, ui.Body{Size: len(value), Text: string(value)})
	}
}
