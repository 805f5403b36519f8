package firefox

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/vise-ide/vise/internal/cdp"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/ui/web"
)

var events = []string{
	"browsingContext.contextCreated", "browsingContext.contextDestroyed", "browsingContext.navigationStarted",
	"browsingContext.userPromptOpened", "browsingContext.userPromptClosed", "log.entryAdded",
	"network.beforeRequestSent", "network.responseStarted", "network.responseCompleted", "network.fetchError",
}

var uncaught = text.NewPattern(`^(?:uncaught exception: |(\w*Error: ))`)

type headers []struct {
	Name  string
	Value struct{ Value string }
}

func (h headers) lines() (all []string) {
	for _, header := range h {
		all = append(all, header.Name+": "+header.Value.Value)
	}
	return all
}

func (b *browser) receive(e cdp.Event) {
	var p struct {
		browsingContext
		Type, Message, DefaultValue, Level, Method, Text, ErrorText string

		Args       []remote
		Source     struct{ Context string }
		StackTrace web.Stack
		Request    struct {
			Request, Method, URL string
			Headers              headers
		}
		Response struct {
			Status   int
			MimeType string
			Headers  headers
		}
	}
	_ = json.Unmarshal(e.Params, &p) // one struct serves all events, so a field of another may not fit
	b.mu.Lock()
	defer b.mu.Unlock()
	if e.Method == "browsingContext.contextCreated" && b.begun {
		b.add(p.browsingContext)
	}
	t := b.contexts[cmp.Or(p.Context, p.Source.Context)]
	if t == nil {
		return
	}
	switch r := &t.record; e.Method {
	case "browsingContext.contextDestroyed":
		if delete(b.contexts, p.Context); p.Context == t.top {
			r.End("its tab was closed, or has crashed")
		}
	case "browsingContext.navigationStarted":
		r.Shows(p.URL)
	case "browsingContext.userPromptOpened":
		t.asker = p.Context
		r.Ask(&ui.Dialog{Kind: p.Type, Text: p.Message, Default: p.DefaultValue})
	case "browsingContext.userPromptClosed":
		r.Ask(nil)
	case "log.entryAdded":
		var words []string
		for _, arg := range p.Args {
			words = append(words, arg.words(true))
		}
		if p.Type == "javascript" {
			p.Text = uncaught().ReplaceAllString(p.Text, "Uncaught $1")
		} else if !strings.Contains(strings.Join(words, ""), "<error>") { // whose message only the text has
			p.Text = web.Format(words)
		}
		r.Log(web.Message(cmp.Or(p.Method, p.Level), p.Text, p.StackTrace.Top()))
	case "network.beforeRequestSent":
		r.Begin(ui.Request{Handle: p.Request.Request, Method: p.Request.Method, URL: p.Request.URL, Headers: p.Request.Headers.lines()})
	case "network.responseStarted", "network.responseCompleted":
		r.Update(p.Request.Request, func(request *ui.Request) {
			request.Type, _, _ = strings.Cut(p.Response.MimeType, ";")
			request.Status, request.ResponseHeaders, request.Done = p.Response.Status, p.Response.Headers.lines(), e.Method == "network.responseCompleted"
		})
	case "network.fetchError":
		r.Update(p.Request.Request, func(request *ui.Request) {
			request.Done, request.Error, request.Cancelled = true, p.ErrorText, isAborted(p.ErrorText)
		})
	}
}

func isAborted(failure string) bool {
	return strings.Contains(failure, "NS_BINDING_ABORTED") || strings.Contains(failure, "NS_ERROR_ABORT")
}
