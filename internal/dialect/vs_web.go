package dialect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"image/jpeg"
	"image/png"
	"path"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/workspace"
)

func webTools() []*dispatch.Tool {
	return group("Web",
		tool("web_connect", caller.Run, "Join a browser that was started with --remote-debugging-port. This starts none.", webConnect, quiet),
		tool("web_disconnect", caller.Write, "Let go of the browser, which runs on.", webDisconnect, quiet),
		tool("web_status", caller.Read, "Tell whether a browser is joined, and how much of its page is recorded.", webStatus),
		tool("web_navigate", caller.Run, "Load an address in the page.", onPage(webNavigate), quiet),
		tool("web_screenshot", caller.Read, "Take a picture of the page.", onPage(webScreenshot)),
		tool("web_dom_get", caller.Read, "Give the document's nodes, to a depth.", onPage(domGet)),
		tool("web_dom_query", caller.Read, "Give the elements that match a CSS selector, or the HTML or attributes of the first.", onPage(domQuery)),
		tool("web_console", caller.Write, "Read or clear the page's console messages, which are recorded from web_connect on.", onPage(webConsole), quiet),
		tool("web_js_execute", caller.Run, "Run JavaScript in the page, and give its value.", onPage(webExecute), quiet),
		tool("web_network", caller.Write, "Read or clear the page's requests, which are recorded from web_connect on.", onPage(webNetwork), quiet),
		tool("web_element_click", caller.Run, "Click the first element that matches a CSS selector.", onPage(webClick), quiet),
		tool("web_element_set_value", caller.Run, "Give the first form field that matches a CSS selector another value.", onPage(webSetValue), quiet),
	)
}

// page is the tab that the web tools act on.
type page struct {
	ui.Joined
	ws *workspace.Workspace
}

func onPage[A any](handle func(context.Context, page, A) (reply, error)) handler[A] {
	return func(ctx context.Context, ws *workspace.Workspace, a A) (reply, error) {
		joined, err := ws.UI.Joined(ctx)
		if err != nil {
			return failf("%w. web_connect joins one", err)
		}
		return handle(ctx, page{joined, ws}, a)
	}
}

func describeBrowser(j ui.Joined, fields object) object {
	if fields["browser"], fields["browserUrl"] = "Chrome", "http://"+j.Address; j.Inspector == "" {
		fields["browser"] = "Firefox"
	}
	return fields
}

const usualPorts = "9222,9223,9224,9225,9226,9227,9228,9229"

func webConnect(ctx context.Context, ws *workspace.Workspace, a struct {
	Browser string `json:"browser" enum:"auto|chrome|firefox" default:"auto"`
	Port    int    `json:"port" max:"65535" doc:"By default, 9222 to 9229 are tried"`
}) (reply, error) {
	ports := cmp.Or(caller.From(ctx).Env.Get("VISE_BROWSER_PORTS"), usualPorts)
	if a.Port != 0 {
		ports = strconv.Itoa(a.Port)
	}
	for port := range strings.SplitSeq(ports, ",") {
		port = ":" + strings.TrimSpace(port)
		_, err := ws.UI.Open(ctx, ui.Opening{Attach: port, Browser: strings.TrimPrefix(a.Browser, "auto")})
		// It is joined even if its tab shows a file that the caller may not read.
		if joined, _ := ws.UI.Joined(ctx); strings.HasSuffix(joined.Address, port) {
			return data(describeBrowser(joined, object{"status": "connected"}))
		} else if a.Port != 0 || ctx.Err() != nil {
			return fail(cmp.Or(err, ui.ErrNotJoined))
		}
	}
	return failf("no browser listens on the ports %s. Start Chrome, Edge or Firefox with --remote-debugging-port and one of those", ports)
}

func webDisconnect(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	joined, err := ws.UI.Joined(ctx)
	if errors.Is(err, ui.ErrNotJoined) {
		return say("No browser was joined.")
	}
	_, err = ws.UI.Shut(ctx, joined.View)
	return reply{Text: "Let go of the browser, which runs on."}, err
}

func (p page) log(ctx context.Context, show ui.Show) (ui.Snapshot, error) {
	return p.ws.UI.Snapshot(ctx, ui.Looking{View: p.View, Show: show})
}

func webStatus(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	joined, err := ws.UI.Joined(ctx)
	on := err == nil
	fields := object{"connected": on, "consoleEnabled": on, "networkEnabled": on, "consoleMessages": 0, "networkEntries": 0}
	if on {
		said, unread := page{joined, ws}.log(ctx, ui.ShowConsole)
		asked, _ := page{joined, ws}.log(ctx, ui.ShowNetwork) // it fails alike
		if fields["consoleMessages"], fields["networkEntries"] = len(said.Messages), len(asked.Requests); unread != nil {
			fields["partial"] = unread.Error()
		}
		describeBrowser(joined, fields)
	}
	return data(fields)
}

const loaded = `new Promise(done => document.readyState === "complete" ? done("") : addEventListener("load", () => done("")))`

func webNavigate(ctx context.Context, p page, a struct {
	URL         string `json:"url" required:"true"`
	WaitForLoad bool   `json:"waitForLoad" default:"true"`
}) (reply, error) {
	o, news, err := act(ctx, p.ws, p.View, ui.Step{Action: "navigate", Value: a.URL})
	if err == nil && news == "" && a.WaitForLoad {
		_, err = p.ws.UI.Query(ctx, p.View, loaded)
	}
	frame := path.Base(cmp.Or(p.Inspector, p.View))
	return reply{Data: with(object{"navigated": true, "url": cmp.Or(o.URL, a.URL), "frameId": frame}, "message", strings.TrimSpace(news))}, err
}

func webScreenshot(ctx context.Context, p page, a struct {
	Format  string `json:"format" enum:"png|jpeg" default:"png"`
	Quality *int   `json:"quality" max:"100" doc:"For jpeg"`
}) (reply, error) {
	r, err := photograph(ctx, p.ws, p.View, "")
	if err != nil || a.Format == "png" {
		return r, err
	}
	picture, err := png.Decode(bytes.NewReader(r.Pictures[0].PNG))
	if err != nil {
		return fail(err)
	}
	var encoded bytes.Buffer
	err = jpeg.Encode(&encoded, picture, &jpeg.Options{Quality: *cmp.Or(a.Quality, new(jpeg.DefaultQuality))})
	r.Pictures[0].PNG = encoded.Bytes() // the way in tells the format by the content
	return r, err
}

func webExecute(ctx context.Context, p page, a struct {
	Expression   string `json:"expression" required:"true"`
	AwaitPromise bool   `json:"awaitPromise" default:"false" doc:"Has no effect: a promise is always awaited"`
}) (reply, error) {
	o, news, err := act(ctx, p.ws, p.View, ui.Step{Action: "eval", Value: a.Expression})
	if err != nil {
		return fail(err)
	} else if len(o.Values) == 0 {
		return failf("the script has not finished.%s", news)
	}
	if unquoted, err := strconv.Unquote(o.Values[0]); err == nil {
		return reply{Text: unquoted}, nil
	}
	return reply{Text: o.Values[0]}, nil
}

type selectorArg struct {
	Selector string `json:"selector" required:"true" doc:"CSS"`
}

func webClick(ctx context.Context, p page, a selectorArg) (reply, error) {
	_, news, err := act(ctx, p.ws, p.View, ui.Step{Action: "click", Element: ui.First(a.Selector)})
	return reply{Text: "Clicked " + a.Selector + "." + news}, err
}

func webSetValue(ctx context.Context, p page, a struct {
	selectorArg
	Value *string `json:"value" required:"true"`
}) (reply, error) {
	_, news, err := act(ctx, p.ws, p.View, ui.Step{Action: "set", Element: ui.First(a.Selector), Value: *a.Value})
	return reply{Text: "Set " + a.Selector + "." + news}, err
}

type logArg struct {
	Action string `json:"action" required:"true" enum:"enable|get|clear"`
}

func (a logArg) Needs(*workspace.Workspace) caller.Effect {
	if a.Action == "clear" {
		return caller.Write
	}
	return caller.Read
}

// serve reads a log, which also makes its page the one that Clear means.
func (a logArg) serve(ctx context.Context, p page, show ui.Show, get func(ui.Snapshot) object) (reply, error) {
	switch log, err := p.log(ctx, show); {
	case err != nil:
		return fail(err)
	case a.Action == "clear":
		return reply{Text: "The record is empty."}, p.ws.UI.Clear(ctx, show)
	case a.Action == "enable":
		return say("It has been recorded since web_connect.")
	default:
		return data(get(log))
	}
}

func webConsole(ctx context.Context, p page, a struct {
	logArg
	Level string `json:"level" enum:"log|warn|error|info|debug"`
}) (reply, error) {
	return a.serve(ctx, p, ui.ShowConsole, func(log ui.Snapshot) object {
		messages := only(each(log.Messages, func(m ui.Message) object {
			return with(object{"level": strings.TrimSuffix(m.Level, "ing"), "text": m.Text, "timestamp": stamp(m.Time)}, "repeated", m.Count)
		}), func(m object) bool { return a.Level == "" || m["level"] == a.Level })
		return object{"count": len(messages), "messages": messages}
	})
}

func headers(lines []string) map[string]string {
	named := map[string]string{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		named[name] = strings.TrimPrefix(named[name]+"\n"+value, "\n")
	}
	return named
}

func webNetwork(ctx context.Context, p page, a struct {
	logArg
	URLFilter    string `json:"urlFilter" doc:"A part of the address"`
	MethodFilter string `json:"methodFilter"`
}) (reply, error) {
	return a.serve(ctx, p, ui.ShowNetwork, func(log ui.Snapshot) object {
		entries := each(only(log.Requests, func(r ui.Request) bool {
			return hasFolded(r.URL, a.URLFilter) && (a.MethodFilter == "" || strings.EqualFold(r.Method, a.MethodFilter))
		}), func(r ui.Request) object {
			return object{
				"requestId": r.ID, "url": r.URL, "method": r.Method, "statusCode": orNull(r.Status), "mimeType": orNull(r.Type), "postData": orNull(r.Sent),
				"error": orNull(r.Error), "timestamp": stamp(r.Began()), "requestHeaders": headers(r.Headers), "responseHeaders": headers(r.ResponseHeaders),
			}
		})
		return object{"count": len(entries), "entries": entries}
	})
}
