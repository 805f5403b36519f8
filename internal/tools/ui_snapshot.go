package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/workspace"
)

var uiSnapshotTool = dispatch.New(dispatch.Spec{
	Name: "ui_snapshot", Group: "ui", Effect: caller.Read,
	Doc: "Read or search the elements of the open page or app, or its logs.",
}, uiSnapshot)

type uiSnapshotArgs struct {
	Element    ui.Element `json:"element" doc:"Scope"`
	Find       ui.Element `json:"find" doc:"[role] text, \"exact\" or /regex/; #id"`
	Show       ui.Show    `json:"show" default:"tree"`
	From       int        `json:"from"`
	Depth      int        `json:"depth" max:"100"`
	Screenshot bool       `json:"screenshot"`
	View       string     `json:"view"`
}

type uiSnapshotResult struct {
	ui.Snapshot
	from int
}

func uiSnapshot(ctx context.Context, ws *workspace.Workspace, a uiSnapshotArgs) (uiSnapshotResult, error) {
	shot, err := ws.UI.Snapshot(ctx, ui.Looking{View: a.View, Show: a.Show, Element: a.Element, Find: a.Find, From: a.From, Depth: a.Depth, Picture: a.Screenshot})
	return uiSnapshotResult{shot, max(a.From, 1)}, err
}

func (r uiSnapshotResult) Images() []dispatch.Image { return uiResult{Outcome: r.Outcome}.Images() }

func (r uiSnapshotResult) Word(w *dispatch.Answer) {
	switch {
	case r.Show == ui.ShowFocus:
		r.wordFocus(w)
	case r.Show == ui.ShowConsole:
		w.Line("%s in the console of %s.", text.Count(len(r.Messages), "message"), r.View)
		w.Tail(joinEach(r.Messages, func(m ui.Message) string { return m.Level + ": " + wordMessage(m, 1000) }), "find searches them")
	case r.Exchange != nil:
		wordExchange(w, r.Exchange)
	case r.Show == ui.ShowNetwork:
		w.Line("%s of %s. With an id as find, it gives headers and bodies.", text.Count(len(r.Requests), "request"), r.View)
		w.Tail(joinEach(r.Requests, func(q ui.Request) string { return wordRequest(q, r.URL) }), "find searches them")
	case r.Found != nil:
		r.wordFound(w)
	case r.Show == ui.ShowDOM:
		w.Text(strings.Join(r.DOM, "\n"), "give element, or a lower depth")
	default:
		uiResult{Outcome: r.Outcome}.Word(w)
		return
	}
	uiResult{Outcome: r.Outcome}.wordPictures(w)
}

func joinEach[T any](items []T, word func(T) string) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = word(item)
	}
	return strings.Join(lines, "\n")
}

func (r uiSnapshotResult) wordFound(w *dispatch.Answer) {
	matches := r.DOM
	for _, n := range r.Tree {
		matches = append(matches, strings.Join(nodeLines(nil, "", n), "\n"))
	}
	if *r.Found == 0 {
		w.Line("Nothing that %s shows matches.", r.View)
		return
	}
	w.Line("%s in %s:", text.Count(*r.Found, "match"), r.View)
	if next := r.from + w.Fit(len(matches), func(i int) string { return matches[i] }); next <= *r.Found {
		w.Line("[%d more: from=%d]", *r.Found-next+1, next)
	}
}

func wordExchange(w *dispatch.Answer, e *ui.Exchange) {
	w.Line("%s", wordRequest(e.Request, ""))
	w.Within(w.Room()/3, func() {
		w.Line("Sent:")
		w.Text(strings.Join(e.Headers, "\n"), "raise budget")
		wordBody(w, e.Body)
	})
	w.Line("Received:")
	w.Within(w.Room()/3, func() { w.Text(strings.Join(e.ResponseHeaders, "\n"), "raise budget") })
	if wordBody(w, e.ResponseBody); e.Unread != "" {
		w.Line("There is no body: %s.", e.Unread)
	}
}

func (r uiSnapshotResult) wordFocus(w *dispatch.Answer) {
	w.Line("%s", wordGuard(r.Guard))
	if r.Focus != nil {
		w.Line("The focus in %s: %s", r.View, nodeLine(r.Focus))
	}
	if r.Audit == nil {
		w.Line("No audit: %s.", r.NoAudit)
		return
	}
	window := func(process string, pid int, title string) string {
		return fmt.Sprintf("%q of %s (pid %d)", text.Clip(title, 100), cmp.Or(process, "an unknown program"), pid)
	}
	if now := r.Audit.Foreground; now != nil {
		w.Line("In the foreground of display %s: %s", r.Audit.Display, window(now.Process, now.Pid, now.Title))
	}
	w.Line("%s of the foreground in the audit. `control id=focus action=clear` empties it.", text.Count(len(r.Audit.Changes), "change"))
	var lines []string
	for _, c := range r.Audit.Changes {
		lines = append(lines, fmt.Sprintf("%s %s, guard %s", c.Time.Format("15:04:05.000"), window(c.Process, c.Pid, c.Title), onOff(c.Guard)))
	}
	w.Tail(strings.Join(lines, "\n"), "raise budget")
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

func wordGuard(on bool) string {
	if on {
		return "The focus guard is on: new programs run on a private display."
	}
	return "The focus guard is off."
}
