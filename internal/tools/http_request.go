package tools

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/workspace"
)

var httpRequestTool = dispatch.New(dispatch.Spec{
	Name: "http_request", Group: "ui", Effect: caller.Run,
	Doc: "Call a local server; returns its response, or the breakpoint hit.",
}, httpRequest)

type httpRequestArgs struct {
	URL     string   `json:"url" required:"true"`
	Method  string   `json:"method"`
	Headers []string `json:"headers" doc:"Name: value"`
	Body    string   `json:"body"`
}

type httpResult struct{ ui.Response }

func httpRequest(ctx context.Context, ws *workspace.Workspace, a httpRequestArgs) (httpResult, error) {
	response, err := ws.UI.Send(ctx, ui.Call{URL: a.URL, Method: a.Method, Body: a.Body, Headers: a.Headers})
	return httpResult{response}, err
}

func (r httpResult) Word(w *dispatch.Answer) {
	wordHalt(w, r.Halt)
	switch {
	case r.Status == 0 && r.Error == "":
		w.Line("%s %s waits. `debug_step action=continue` gives its response.", r.Method, r.URL)
		return
	case r.Status == 0:
		w.Line("%s %s failed: %s.", r.Method, r.URL, r.Error)
		return
	}
	w.Line("%d %s, in %d ms", r.Status, http.StatusText(r.Status), r.Millis)
	headers := slices.DeleteFunc(slices.Clone(r.Headers), func(line string) bool {
		name, _, _ := strings.Cut(line, ":")
		return slices.Contains([]string{"Date", "Content-Length", "Connection", "Keep-Alive"}, name)
	})
	w.Within(w.Room()/3, func() { w.Text(strings.Join(headers, "\n"), "raise budget") })
	if r.Partial != "" {
		w.Line("The body is partial: %s.", r.Partial)
	}
	wordBody(w, r.Body)
}

func wordBody(w *dispatch.Answer, b ui.Body) {
	const countRoom = 60
	switch room := w.Room() - countRoom; {
	case b.Size == 0:
	case b.Text == "":
		w.Line("[%d bytes that are not UTF-8 text]", b.Size)
	case len(b.Text) < room:
		w.Line("\n%s", strings.TrimRight(b.Text, "\r\n"))
	default:
		w.Within(room, func() { w.Line("\n%s", b.Text) })
		w.Line("[%d bytes in all: raise budget]", b.Size)
	}
}
