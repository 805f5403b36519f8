package apphost_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/apphost"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type app struct {
	*apphost.Host
	path  string
	limit atomic.Int64
}

func newApp(t *testing.T, settings string) *app {
	a := &app{Host: apphost.New("shop"), path: filepath.Join(t.TempDir(), "my séttings.json")}
	check(t, os.WriteFile(a.path, []byte(settings), 0o640))
	check(t, a.Document("settings", a.path, func(text string) error {
		var read struct{ Limit int64 }
		err := json.Unmarshal([]byte(text), &read)
		if err == nil {
			a.limit.Store(read.Limit)
		}
		return err
	}))
	a.State("limit", func() any { return a.limit.Load() })
	return a
}

type client struct {
	*mcp.ClientSession
	t       *testing.T
	updates chan string
}

func dial(t *testing.T, in io.ReadCloser, out io.WriteCloser) (client, error) {
	c := client{t: t, updates: make(chan string, 100)}
	options := &mcp.ClientOptions{ResourceUpdatedHandler: func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) { c.updates <- r.Params.URI }}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(t.Context(), &mcp.IOTransport{Reader: in, Writer: out}, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	if c.ClientSession = session; err == nil {
		t.Cleanup(func() { session.Close() })
	}
	return c, err
}

func (a *app) connect(t *testing.T) client {
	in, toHost := io.Pipe()
	fromHost, out := io.Pipe()
	go func() { out.CloseWithError(a.Serve(t.Context(), in, out)) }()
	c, err := dial(t, fromHost, toHost)
	check(t, err)
	return c
}

func (c client) says(pattern, tool, arguments string) {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	check(c.t, err)
	if said := result.Content[0].(*mcp.TextContent).Text; !regexp.MustCompile(pattern).MatchString(said) {
		c.t.Fatalf("%s %s gave %s, with no match for %s", tool, arguments, said, pattern)
	}
}

func TestAFileIsReloadedAndABrokenOneIsNot(t *testing.T) {
	a := newApp(t, `{"limit": 1}`)
	c := a.connect(t)
	check(t, c.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "app://hotreload/events"}))
	check(t, os.WriteFile(a.path, []byte(`{"limit": 22}`), 0o640))
	<-c.updates
	c.says(`^22$`, "state_wait", `{"name": "limit"}`)
	check(t, os.WriteFile(a.path, []byte("{\n\"limit\": 3,\n}"), 0o640))
	<-c.updates
	c.says(`"last":\{"name":"settings","version":2,"error":"invalid character .*"line":3\}`, "studio_status", `{}`)
	c.says(`could not take`, "hotdesign_update", `{"name": "settings", "version": 2, "text": "{}"}`)
	c.says(`the wait is over, and limit is 22`, "state_wait", `{"name": "limit", "until": "3", "seconds": 0.05}`)
	check(t, os.Remove(a.path))
	c.says(`no such file|cannot find`, "hotreload_reload", `{"name": "settings"}`)
	check(t, os.WriteFile(a.path, []byte(`{"limit": 22}`), 0o640))
	c.says(`^\{"name":"settings","version":3\}$`, "hotreload_reload", `{"name": "settings"}`)
}

func TestADesignReachesTheSourceOnlyWhenAsked(t *testing.T) {
	const saved = "\uFEFF{\r\n\t\"limit\": 1\r\n}\r\n"
	a := newApp(t, saved)
	c := a.connect(t)
	holds := func(want string) {
		t.Helper()
		info, _ := os.Stat(a.path)
		if got, _ := os.ReadFile(a.path); string(got) != want || info.Mode().Perm() != 0o640 {
			t.Fatalf("the file is %q, with mode %v", got, info.Mode())
		}
	}
	c.says(`"version":2,"unsaved":true`, "hotdesign_update", `{"name": "settings", "version": 1, "old": "1", "new": "5"}`)
	c.says(`^5$`, "state_wait", `{"name": "limit"}`)
	c.says(`is at version 2, and not 1`, "hotdesign_update", `{"name": "settings", "version": 1, "text": "{}"}`)
	c.says(`the app keeps version 2`, "hotdesign_update", `{"name": "settings", "version": 2, "text": "{", "write": true}`)
	holds(saved)
	c.says(`"version":3\}`, "hotreload_reload", `{"name": "settings", "discard": true}`)
	c.says(`^1$`, "state_wait", `{"name": "limit"}`)
	c.says(`"version":4\}`, "hotdesign_update", `{"name": "settings", "version": 3, "text": "{\n\"limit\": 7\n}", "write": true}`)
	holds("\uFEFF{\r\n\"limit\": 7\r\n}")
	check(t, os.WriteFile(a.path, []byte(`{"limit": 8}`), 0o640))
	c.says(`is at version 5, and not 4`, "hotdesign_update", `{"name": "settings", "version": 4, "text": "{}", "write": true}`)
	holds(`{"limit": 8}`)
}

func TestACommandsPanicFailsOnlyItsCall(t *testing.T) {
	a := newApp(t, `{}`)
	c := a.connect(t)
	apphost.Command(a.Host, "share", "", func(_ context.Context, args struct {
		By int `json:"by"`
	}) (int, error) {
		return 12 / args.By, nil
	})
	c.says(`panicked: .*divide by zero`, "share", `{"by": 0}`)
	c.says(`^4$`, "share", `{"by": 3}`)
}

func TestListeners(t *testing.T) {
	a := newApp(t, `{"limit": 4}`)
	if _, err := a.ListenTCP("0.0.0.0:0", ""); err == nil {
		t.Error("it listens beyond loopback")
	}
	l, err := a.ListenTCP(":0", "")
	check(t, err)
	defer l.Close()
	for token, admitted := range map[string]bool{l.Token(): true, "wrong": false} {
		conn, err := net.Dial("tcp", l.Addr().String())
		check(t, err)
		fmt.Fprintln(conn, token)
		if _, err := dial(t, conn, conn); (err == nil) != admitted {
			t.Errorf("with the token %q: %v", token, err)
		}
	}

	dir := t.TempDir()
	t.Setenv("APPHOST_ANNOUNCE", "")
	for _, value := range []string{"", "unix:" + filepath.Join(dir, "s")} {
		t.Setenv("APPHOST", value)
		stop, err := a.Start()
		check(t, err)
		conn, err := net.Dial("unix", filepath.Join(dir, "s"))
		if (err == nil) != (value != "") {
			t.Fatalf("with APPHOST=%s: %v", value, err)
		} else if err == nil {
			c, err := dial(t, conn, conn)
			check(t, err)
			c.says(`^4$`, "state_wait", `{"name": "limit"}`)
		}
		stop()
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
