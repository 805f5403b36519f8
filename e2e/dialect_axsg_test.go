//go:build linux

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"image"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-dap"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/internal/dialect"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/visetest"
)

// axsgClient speaks AXSG's revision, and counts its notifications.
type axsgClient struct {
	speaker
	mu    sync.Mutex
	heard map[string]int // by URI, or "list"
}

func connectToAXSG(t *testing.T, w *visetest.Workspace, seen *tally) *axsgClient {
	c := &axsgClient{heard: map[string]int{}}
	hear := func(what string) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.heard[what]++
	}
	c.speaker = speaker{w.ConnectWith(visetest.Options{Revision: "2025-11-25", Client: &mcp.ClientOptions{
		ResourceUpdatedHandler:     func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) { hear(r.Params.URI) },
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { hear("list") },
	}}, "--dialect", "axsg", "--allow", "run"), t, seen}
	return c
}

// notified waits until an action has led to a notification about each of some resources, or "list".
func (c *axsgClient) notified(action func(), about ...string) {
	c.t.Helper()
	for _, uri := range about {
		if uri != "list" {
			must(c.t, c.Session.Subscribe(c.t.Context(), &mcp.SubscribeParams{URI: uri}))
		}
	}
	c.mu.Lock()
	clear(c.heard)
	c.mu.Unlock()
	action()
	for _, what := range about {
		visetest.Eventually(c.t, "a notification of "+what, func() bool {
			c.mu.Lock()
			defer c.mu.Unlock()
			return c.heard[what] > 0
		})
	}
}

func (c *axsgClient) resource(uri string, checks ...string) answer {
	c.t.Helper()
	read, err := c.Session.ReadResource(c.t.Context(), &mcp.ReadResourceParams{URI: uri})
	must(c.t, err)
	return decoded(c.t, read.Contents[0].Text, checks...)
}

func (c *axsgClient) reaches(uri, path, want string) {
	c.t.Helper()
	visetest.Eventually(c.t, path+" to be "+want, func() bool { return c.resource(uri).at(path) == want })
}

const (
	sessionStatus  = "axsg://preview/session/status"
	sessionEvents  = "axsg://preview/session/events"
	sessionCurrent = "axsg://preview/session/current"
)

func starting(path, source string, more ...any) visetest.Args {
	return pairs(append([]any{"hostAssemblyPath", "", "previewerToolPath", "", "sourceAssemblyPath", "", "xamlFileProjectPath", path, "xamlText", source}, more...)...)
}

func previewInAXSG(t *testing.T, seen *tally) {
	visetest.Needs(t, "chromium")
	w := dialectSample(t, "solution")
	c := connectToAXSG(t, w, seen)
	svg := func(fill string) string {
		return `<svg xmlns="http://www.w3.org/2000/svg">` + "\n" + `<circle cx="50" cy="50" r="40" fill="` + fill + `"/></svg>`
	}
	c.json("axsg.preview.projectContext", pairs("uri", "file://"+w.Path("App/My%20Views/Main.axaml")),
		"projectPath="+w.Path("App/App.csproj"), "projectDirectory="+w.Path("App"), "targetPath=My Views/Main.axaml")
	decoded(t, c.Fails("axsg.preview.projectContext", pairs("uri", "file://"+w.Path("Loose.axaml"))), "message~^No project holds", "uri~Loose.axaml$")
	c.Fails("axsg.preview.update", pairs("xamlText", ""), `No preview is active`)
	c.resource(sessionStatus, "phase=idle", "isSessionActive=false")

	var started answer
	c.notified(func() {
		started = c.json("axsg.preview.start", starting("/App/logo.svg", svg("red"), "previewWidth", 200, "previewHeight", 120), `sessionId~^[0-9a-f]{8}(-[0-9a-f]{4}){3}-`, `previewUrl~^file://.*\.png$`)
	}, "list", sessionStatus, sessionEvents)
	c.resource(sessionCurrent, "sessionId="+started.at("sessionId"), "xamlFileProjectPath=/App/logo.svg")
	picture := c.picture("axsg.preview.hotReload", pairs("xamlText", svg("blue")), "png", 2)
	if r, _, b, _ := picture.At(50, 50).RGBA(); r != 0 || b != 0xffff || picture.Bounds().Size() != image.Pt(200, 120) {
		t.Errorf("the picture is %v, with %v in the circle", picture.Bounds(), picture.At(50, 50))
	}
	c.json("axsg.preview.hotReload", pairs("xamlText", svg("<")), "succeeded=false", "exception.lineNumber=2")
	c.resource(sessionStatus, "phase=failed", "lastUpdateSucceeded=false", "isSessionActive=true")
	c.json("axsg.preview.update", pairs("xamlText", svg("green")), "accepted=true")
	c.reaches(sessionStatus, "lastUpdateSucceeded", "true")
	c.notified(func() { c.json("axsg.preview.stop", nil, "stopped=true") }, "list", sessionStatus)
	c.resource(sessionEvents, "*.kind~^startRequested started updateSucceeded .* updateFailed updateRequested updateSucceeded stopped$", "0.sequence=1")
	if _, err := c.Session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: sessionCurrent}); err == nil {
		t.Error("the current session outlasts its stop")
	}
	c.picture("axsg.preview.start", starting("notes.md", "# Title"), "png", 2)
	c.Fails("axsg.preview.start", starting("Main.axaml", "<Window/>"), `AXSG_PREVIEW_HOST`)
}

const axsgApp = `package main

import (
	"html/template"

	"github.com/vise-ide/vise/apphost"
)

func main() {
	host := apphost.New("till")
	if err := host.Document("page", "page.gohtml", func(text string) error { _, err := template.New("page").Parse(text); return err }); err != nil {
		panic(err)
	}
	if _, err := host.Start(); err != nil {
		panic(err)
	}
	println("up")
	select {}
}
`

func runtimeInAXSG(t *testing.T, seen *tally) {
	w := visetest.New(t).WithEnv("GOWORK=off", "GOFLAGS=-mod=mod")
	apphost := filepath.Join(visetest.Repository(), "apphost")
	w.Write("go.mod", "module till\n\ngo 1.26\n\nrequire github.com/vise-ide/vise/apphost v0.0.0\n\nreplace github.com/vise-ide/vise/apphost => "+apphost+"\n")
	w.Write("go.sum", w.Read(filepath.Join(apphost, "go.sum")))
	w.Write("main.go", axsgApp)
	w.Write("page.gohtml", "one")
	c, native := connectToAXSG(t, w, seen), w.Connect("--allow", "run")
	c.json("axsg.hotReload.status", nil, "isEnabled=false")
	c.text("axsg.hotDesign.documents", nil, `^\[\]$`)

	native.OK("run", patient(pairs("until", "up")))
	c.await("axsg.hotDesign.status", nil, `"isEnabled":true`)
	c.json("axsg.hotDesign.status", nil, "registeredDocumentCount=1")
	c.json("axsg.hotDesign.documents", nil, "*.buildUri=page", "0.sourcePath="+w.Path("page.gohtml"))
	const reloads, designs = "axsg://runtime/hotreload/events", "axsg://runtime/hotdesign/events"
	c.notified(func() { w.Write("page.gohtml", "two") }, reloads, "axsg://runtime/hotreload/status")
	c.reaches(reloads, "*.kind", "reloaded")
	c.json("axsg.hotReload.status", nil, "isEnabled=true", "lastRemoteOperation.state=Succeeded")
	c.notified(func() {
		native.OK("app_call", pairs("name", "hotdesign_update", "arguments", `{"name": "page", "version": 2, "text": "three"}`))
	}, designs, "axsg://runtime/hotdesign/documents")
	c.resource(designs, "*.kind=documentsChanged updateApplied")
	c.json("axsg.hotDesign.workspace", nil, "activeBuildUri=page", "currentXamlText=three")
	c.Fails("axsg.hotDesign.workspace", pairs("buildUri", "other"), `The documents are: page`)
	w.Write("page.gohtml", "{{")
	c.reaches("axsg://runtime/studio/status", "currentState", "Failed")
	c.json("axsg.studio.status", nil, "scopes.*.id=page", "operations.0.diagnostics.0~unclosed action")
	c.resource("axsg://runtime/studio/events", "0.kind=statusChanged")
	c.resource("axsg://runtime/hotdesign/status", "isEnabled=true")
	c.resource("axsg://runtime/hotdesign/documents", "0.version=3")
}

// AXSG's own hosts cannot be installed for a test, so XAML and Avalonia meet only a stand-in for their protocol.
func TestAXSGsOwnHostsByAStandIn(t *testing.T) {
	t.Parallel()
	visetest.NeedsCommand(t, "python3")
	standIn := filepath.Join(visetest.Repository(), "e2e", "testdata", "dialect", "axsg_host.py")
	w := visetest.New(t)
	w.Write("App.dll", "")
	app, err := proc.Start(proc.Spec{Command: []string{standIn, "app.sock"}, Dir: w.Dir, Env: w.Env})
	must(t, err)
	t.Cleanup(app.Stop)
	_, err = app.AwaitLine(t.Context(), text.NewPattern(`(listening)`)())
	must(t, err)
	c := connectToAXSG(t, w.WithEnv("AXSG_PREVIEW_HOST="+standIn, "AXSG_RUNTIME_HOST=unix:app.sock"), &tally{fields: map[string]map[string]bool{}})

	c.json("axsg.hotReload.status", nil, "transportMode=MetadataOnly")
	c.json("axsg.hotDesign.status", nil, "registeredApplierCount=2")
	c.json("axsg.hotDesign.documents", nil, "0.rootTypeName=Shop.Main")
	c.json("axsg.hotDesign.workspace", pairs("buildUri", "avares://Shop/Main.axaml", "search", "Button"), "activeBuildUri=avares://Shop/Main.axaml", "elements.0.typeName=Button")
	c.json("axsg.studio.status", nil, "currentState=Ready")
	c.resource("axsg://runtime/hotreload/events", "*.kind=rudeEditDetected")

	c.Fails("axsg.preview.start", starting("/Main.axaml", "<Window/>"), `No such assembly`)
	c.json("axsg.preview.start", starting("/Main.axaml", "<Window/>", "hostAssemblyPath", "App.dll", "previewCompilerMode", "sourceGenerated", "previewScale", 1.5),
		"sessionId=its-own", "previewUrl=http://127.0.0.1:1/", "transportPort=2")
	decoded(t, strings.Split(w.Read("host.log"), "\n")[1], "xamlFileProjectPath=/Main.axaml", "previewCompilerMode=sourceGenerated", "previewScale=1.5", "dotNetCommand=dotnet", "previewWidth=<nil>")
	c.json("axsg.preview.hotReload", pairs("xamlText", "<Window>\n</Panel>"), "succeeded=false", "exception.exceptionType=XmlException", "exception.lineNumber=2")
	c.json("axsg.preview.hotReload", pairs("xamlText", "<Panel/>"), "succeeded=true", "exception=<nil>")
	host := visetest.Descendant(t, w.ServerPid(), "--mcp")
	c.json("axsg.preview.stop", nil, "stopped=true")
	visetest.AwaitGone(t, host)

	c.json("axsg.preview.start", starting("Main.axaml", "<Window/>", "hostAssemblyPath", "App.dll"))
	c.json("axsg.preview.hotReload", pairs("xamlText", "die"), "succeeded=false", "error~exited with code 3|has ended")
	c.reaches(sessionStatus, "phase", "exited")
}

func TestAXSGTakesContentLengthFraming(t *testing.T) {
	t.Parallel()
	cmd := visetest.New(t).Command("mcp", "--dialect", dialect.AXSG, "--in-process")
	in, _ := cmd.StdinPipe()
	pipe, _ := cmd.StdoutPipe()
	out := bufio.NewReader(pipe)
	must(t, cmd.Start())
	defer in.Close()
	say := func(body string) {
		_, err := fmt.Fprintf(in, "Content-Type: application/json\r\ncontent-length: %d\r\n\r\n%s", len(body), body)
		must(t, err)
	}
	ask := func(body string, checks ...string) {
		t.Helper()
		say(body)
		raw, err := dap.ReadBaseMessage(out)
		must(t, err)
		decoded(t, string(raw), checks...)
	}
	ask("{\"jsonrpc\":\"2.0\",\n\"id\":1,\"method\":\"initialize\",\"params\":{\"protocolVersion\":\"2025-11-25\",\"capabilities\":{},\"clientInfo\":{\"name\":\"é\",\"version\":\"1\"}}}",
		"result.protocolVersion=2025-11-25", "result.capabilities.resources.subscribe=true")
	say(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	ask(`{nonsense`, "error.code=-32700")
	ask(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"axsg.studio.status"}}`, "result.structuredContent.isEnabled=false", `result.content.0.text~"isEnabled":false`)
	ask(`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"axsg.preview.stop"}}`, "result.isError=true", "result.structuredContent.message~run permission is off")
	ask(`{"jsonrpc":"2.0","id":4,"method":"resources/list"}`, "result.resources.*.uri~^(axsg://\\S+ ?){9}$")
	fmt.Fprint(in, "Content-Length: 0\r\n\r\n")
	if rest, _ := io.ReadAll(out); len(rest) > 0 || cmd.Wait() != nil {
		t.Errorf("after headers with no length, it has said %q, and %v", rest, cmd.ProcessState)
	}
}
