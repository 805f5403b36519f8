package chromium

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/cdp"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/ui/web"
)

type exception struct {
	web.Place
	Text      string
	Exception *remote
}

func (e exception) words() string {
	if e.Exception == nil {
		return e.Text
	}
	return e.Exception.words()
}

// words gives a value as a console would.
func (r remote) words() string {
	switch text, isText := r.Value.(string); {
	case isText:
		return text
	case r.Preview != nil && (r.Subtype == "" || r.Subtype == "array"):
		var parts []string
		for _, p := range r.Preview.Properties {
			if p.Type == "string" {
				p.Value = fmt.Sprintf("%q", p.Value)
			}
			if r.Subtype == "" {
				p.Value = p.Name + ": " + p.Value
			}
			parts = append(parts, p.Value)
		}
		if r.Preview.Overflow {
			parts = append(parts, "…")
		}
		if r.Subtype == "array" {
			return "[" + strings.Join(parts, ", ") + "]"
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case r.Type == "boolean":
		return fmt.Sprint(r.Value)
	}
	return cmp.Or(r.Description, r.Subtype, r.Type)
}

type response struct {
	Status   int
	MimeType string
	Headers  map[string]string
}

func (r response) fill(request *ui.Request) {
	request.Status, request.Type, request.ResponseHeaders = r.Status, r.MimeType, lines(r.Headers)
}

func lines(headers map[string]string) (all []string) {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		for value := range strings.SplitSeq(headers[name], "\n") {
			all = append(all, name+": "+value)
		}
	}
	return all
}

// receive needs the browser's mutex.
func (t *tab) receive(e cdp.Event) {
	var p struct {
		Type, Message, DefaultPrompt, RequestID, FrameID, ErrorText, BlockedReason string

		Canceled         bool
		Args             []remote
		StackTrace       web.Stack
		ExceptionDetails exception
		Frame            struct{ URL, ParentID, LoaderID string }
		Entry            struct{ Source, Level, Text string }
		Request          struct {
			Method, URL, PostData string
			Headers               map[string]string
		}
		Response         response
		RedirectResponse *response
		CorsErrorStatus  struct{ CorsError string }
	}
	_ = json.Unmarshal(e.Params, &p) // one struct serves all events, so a field of another may not fit
	switch r := &t.record; e.Method {
	case "Runtime.consoleAPICalled":
		var words []string
		for _, arg := range p.Args {
			words = append(words, arg.words())
		}
		r.Log(web.Message(p.Type, web.Format(words), p.StackTrace.Top()))
	case "Runtime.exceptionThrown":
		first, _, _ := strings.Cut(p.ExceptionDetails.words(), "\n    at ")
		r.Log(web.Message("error", "Uncaught "+strings.TrimPrefix(first, "Uncaught "), p.ExceptionDetails.Place))
	case "Log.entryAdded":
		if p.Entry.Source != "network" { // the request tells of that
			r.Log(web.Message(p.Entry.Level, p.Entry.Text, web.Place{}))
		}
	case "Network.requestWillBeSent":
		if p.RedirectResponse != nil {
			r.Update(p.RequestID, func(request *ui.Request) { p.RedirectResponse.fill(request); request.Done = true })
		}
		if p.FrameID != "" && p.Type != "Other" || p.Request.Method != "GET" { // the end of a worker's script is told to the worker
			r.Begin(ui.Request{Handle: p.RequestID, Frame: p.FrameID, Method: p.Request.Method, URL: p.Request.URL, Sent: p.Request.PostData, Headers: lines(p.Request.Headers)})
		}
	case "Network.responseReceived":
		r.Update(p.RequestID, p.Response.fill)
	case "Network.loadingFinished":
		r.Update(p.RequestID, func(request *ui.Request) { request.Done = true })
	case "Network.loadingFailed":
		r.Update(p.RequestID, func(request *ui.Request) {
			if request.Done, request.Cancelled = true, p.Canceled; request.Status < 400 {
				request.Error = strings.TrimSpace(p.ErrorText + " " + cmp.Or(p.CorsErrorStatus.CorsError, p.BlockedReason))
			}
		})
	case "Page.frameNavigated":
		if r.Shows(p.Frame.URL); p.Frame.ParentID == "" && e.Session == t.session {
			r.Abandon(p.Frame.LoaderID) // which is also the id of the document's own request
		}
	case "Page.javascriptDialogOpening":
		r.Ask(&ui.Dialog{Kind: p.Type, Text: p.Message, Default: p.DefaultPrompt})
	case "Page.javascriptDialogClosed":
		r.Ask(nil)
	case "Inspector.targetCrashed":
		if e.Session == t.session {
			if r.End("the page has crashed"); t.own {
				t.browser.Send("Target.closeTarget", cdp.Params{"targetId": t.target})
			}
		}
	}
}
