//go:build linux

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/visetest"
)

func calling(name, arguments string) visetest.Args {
	return patient(visetest.Args{"name": name, "arguments": arguments})
}

func TestAnAppWithAHost(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "gopls")
	w, inbox := visetest.New(t), new(visetest.Inbox)
	w.CopyCounter()
	c := w.ConnectWith(inbox.Options(""), "--allow", "run")
	c.Fails("app_inspect", nil, `^No app with a host is running`)
	c.Subscribe("hotreload/events", "hotdesign/events", "studio/events", "studio/status")
	url := found(t, c.OK("run", patient(visetest.Args{"watch": true, "until": `Serving \S+/\n`})), `Serving (\S+)`)
	page := func(patterns ...string) { t.Helper(); c.OK("http_request", visetest.Args{"url": url}, patterns...) }
	inbox.Await(t, "studio/events", "connected")
	inbox.Await(t, "list_changed", "")
	c.OK("app_inspect", nil, `^counter offers 7 commands`, `^State, to give as name: visits`, `^Documents, to give as name: page`, `^set_visits\(to\) Set the counter`)
	page(`visitor 1\.`)

	t.Log("Hot reload, by another program and by edit.")
	source := w.Read("page.gohtml")
	w.Write("page.gohtml", strings.Replace(source, "Visits", "Guests", 1))
	inbox.Await(t, "hotreload/events", "applied")
	page(`<h1>Guests`, `visitor 2\.`)
	c.OK("edit", patient(visetest.Args{"target": "page.gohtml", "old": "{{.}}", "new": "{{nope}}"}), `^Counter has failed to reload: page.gohtml:4 .*"nope" not defined`)
	inbox.Await(t, "hotreload/events", "failed")
	c.Resource("hotreload/events", `"kind":"failed","source":"counter".*"line":4`)
	page(`<h1>Guests`, `visitor 3\.`)
	c.OK("edit", patient(visetest.Args{"target": "page.gohtml", "old": "{{nope}}", "new": "no. {{.}}"}), `^Counter has applied it in place\.$`)
	page(`visitor no. 4\.`)

	t.Log("Hot design.")
	source = w.Read("page.gohtml")
	c.OK("app_inspect", visetest.Args{"name": "page"}, `"version":3`, `^<h1>Guests`)
	c.OK("app_call", calling("hotdesign_update", `{"name": "page", "version": 3, "old": "Guests", "new": "Callers"}`), `"version":4,"unsaved":true`)
	page(`<h1>Callers`)
	c.Fails("app_call", calling("hotdesign_update", `{"name": "page", "version": 3, "text": "late", "write": true}`), `page is at version 4, and not 3`)
	c.Fails("app_call", calling("hotdesign_update", `{"name": "page", "version": 4, "text": "{{", "write": true}`), `keeps version 4`)
	c.Resource("hotdesign/documents/counter/page", `Callers`)
	if w.Read("page.gohtml") != source {
		t.Error("a design has reached the source unasked")
	}
	c.OK("app_call", calling("hotdesign_update", `{"name": "page", "version": 4, "write": true}`), `^Written back as edit 3 \(page.gohtml \+1 -1\)`, `^\{"name":"page","version":4\}`)
	holds(t, w, "page.gohtml", strings.Replace(source, "Guests", "Callers", 1))
	c.OK("app_inspect", visetest.Args{"show": "studio", "app": "program 1"}, `"selected":"page"`, `"last":\{"name":"page","version":4`)
	c.Resource("studio/status", `"app":"counter"`, `"selected":"page"`)

	t.Log("The app's own state and commands.")
	reached := c.Begin("app_inspect", patient(visetest.Args{"name": "visits", "until": "^41$"}))
	c.OK("app_call", calling("set_visits", `{"to": 40} // as people write it`), `^5$`)
	page(`no. 41\.`)
	reached(`^41$`)
	c.Fails("app_call", calling("set_visits", `{"to": "many"}`), `integer`)
	c.Fails("app_call", calling("absent", ``), `app_inspect lists what it offers`)

	t.Log("A change of its code restarts it, unless the build fails.")
	c.OK("edit", patient(visetest.Args{"target": "main.go", "old": "visits.Add(1)", "new": "visits.Add(step)"}), `^Program 1 has failed to reload: the build failed with 1 error`, `undefined: step`)
	page(`no. 42\.`)
	c.OK("edit", patient(visetest.Args{"target": "main.go", "old": "Add(step)", "new": "Add(10)"}), `^Program 1 has restarted\.$`)
	url = found(t, c.OK("output", visetest.Args{"id": "program 1"}, `^\[reload restarted\]`), `Serving (\S+)`)
	page(`no. 10\.`)
	c.OK("app_inspect", visetest.Args{"show": "state"}, `^\{"visits":10\}$`)
	inbox.Await(t, "hotreload/events", "restarted")
	c.Resource("hotreload/status", `"by":"vise","reloads":2`)

	t.Log("With review on, a design waits for a person before it is written.")
	panel := w.Panel()
	panel.Ask("switch", visetest.Args{"review": true})
	source = w.Read("page.gohtml")
	answer := c.Begin("app_call", calling("hotdesign_update", `{"name": "page", "version": 1, "text": "new", "write": true}`))
	panel.Reject("not now")
	answer(`^counter has the change, but its source was not written: .*not now`)
	holds(t, w, "page.gohtml", source)
}

func TestAnAppUnderTheDebuggerAnnouncesItself(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "dlv", "gopls")
	w := visetest.New(t)
	w.CopyCounter()
	c := w.Connect("--allow", "run")
	line := strings.Count(strings.Split(w.Read("main.go"), "visits.Swap")[0], "\n") + 1
	c.OK("debug_start", patient(visetest.Args{"program": "main.go", "until": "Serving", "breakpoints": fmt.Sprint("main.go:", line)}))
	c.OK("app_call", patient(visetest.Args{"name": "set_visits", "arguments": visetest.Args{"to": 7}}), `^Session 1 stopped at breakpoint 1`, `To: 7`)
	c.Fails("app_inspect", nil, `^counter is paused in session 1`)
	c.OK("edit", editing("page.gohtml", "Visits", "Guests"), `^Counter has not reloaded yet: it is paused in session 1`)
	c.OK("debug_step", visetest.Args{"action": "continue", "wait": 0})
	c.OK("app_inspect", patient(visetest.Args{"name": "page", "until": "Guests"}))
	c.OK("app_inspect", visetest.Args{"name": "visits"}, `^7$`)
}

// headedHost speaks as AXSG's hosts do: with headers, and it hangs up at a header block that has no length.
func headedHost(t *testing.T, path, status string) (stop func()) {
	listener, err := net.Listen("unix", path)
	if err != nil {
		t.Fatal(err)
	}
	conns := make(chan net.Conn, 100)
	serve := func(conn net.Conn) {
		defer conn.Close()
		for in := bufio.NewReader(conn); ; {
			var request struct {
				ID     any
				Method string
				Params json.RawMessage
			}
			if raw, err := dap.ReadBaseMessage(in); err != nil || json.Unmarshal(raw, &request) != nil {
				return
			}
			const uri = "axsg://runtime/hotreload/status"
			result := map[string]any{
				"initialize":     visetest.Args{"protocolVersion": "2025-11-25", "capabilities": visetest.Args{}, "serverInfo": visetest.Args{"name": "stand-in"}},
				"resources/list": visetest.Args{"resources": []visetest.Args{{"uri": uri, "name": "status"}}},
				"resources/read": visetest.Args{"contents": []visetest.Args{{"uri": uri, "text": status}}},
				"tools/list":     visetest.Args{"tools": []visetest.Args{{"name": "axsg.hotReload.enable", "inputSchema": visetest.Args{"type": "object"}}}},
				"tools/call":     visetest.Args{"content": []visetest.Args{{"type": "text", "text": string(request.Params)}}},
			}[request.Method]
			if reply, _ := json.Marshal(visetest.Args{"jsonrpc": "2.0", "id": request.ID, "result": result}); request.ID != nil {
				fmt.Fprintf(conn, "Content-Length: %d\r\nContent-Type: application/json\r\n\r\n%s", len(reply), reply)
			}
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conns <- conn
			go serve(conn)
		}
	}()
	return func() {
		for listener.Close(); len(conns) > 0; {
			(<-conns).Close()
		}
	}
}

func TestAHostAtAnAddress(t *testing.T) {
	t.Parallel()
	w := visetest.New(t)
	dir, err := os.MkdirTemp("", "host") // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	c, socket := w.Connect("--allow", "run"), filepath.Join(dir, "s")
	at := visetest.Args{"app": "unix:" + socket, "show": "hotreload"}
	c.Fails("app_inspect", at, `^Nothing listens at`)
	w.Connect().Fails("app_inspect", at, `needs the run permission`)
	stop := headedHost(t, socket, `{"isEnabled": false}`)
	c.OK("app_inspect", at, `^\{"isEnabled":false\}$`)
	c.OK("app_inspect", nil, `^axsg.hotReload.enable\(\)`)
	c.OK("app_call", calling("axsg.hotReload.enable", `{"id": 9007199254740993}`), `"arguments":\{"id":9007199254740993\}`)
	stop()
	stop = headedHost(t, socket, `{"isEnabled": true}`)
	c.OK("app_inspect", at, `^\{"isEnabled":true\}$`)
	stop()
	c.Fails("app_inspect", visetest.Args{"app": "app.invalid:7000"}, `only on this machine`)
	c.Fails("app_inspect", visetest.Args{"app": "unix:" + filepath.Join(w.Home, "run", "s")}, `^Access denied`)

	// apphost on TCP, where it is told its address and does not announce it.
	w.CopyCounter()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	address := free.Addr().String()
	c.OK("run", patient(visetest.Args{"until": "Serving", "env": []string{"APPHOST=tcp:" + address, "APPHOST_TOKEN=sesame", "APPHOST_ANNOUNCE="}}))
	c.Fails("app_inspect", visetest.Args{"app": "wrong@" + address}, `wants a token`)
	c.OK("app_inspect", visetest.Args{"app": "sesame@" + address, "name": "visits"}, `^0$`)
	c.OK("control", patient(visetest.Args{"id": "program 1", "action": "restart", "until": "Serving"}))
	c.OK("app_inspect", visetest.Args{"app": address, "name": "visits"}, `^0$`)
}
