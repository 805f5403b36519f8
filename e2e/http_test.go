//go:build unix

package e2e

import (
	"bufio"
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/internal/visetest"
)

// served is a running `vise serve`.
type served struct {
	pid                   int
	url, token, tokenFile string // with --http
	printed               string
}

// startServe starts `vise serve`, and waits until it has said that it is ready.
func startServe(t *testing.T, w *visetest.Workspace, flags ...string) served {
	t.Helper()
	cmd := w.Command(append([]string{"serve"}, flags...)...)
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		cmd.Stderr = cmd.Stdout
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt) // it may have left
		if err := cmd.Wait(); err != nil {
			t.Errorf("vise serve: %v", err)
		}
	})
	s := served{pid: cmd.Process.Pid}
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		line := lines.Text()
		s.printed += line + "\n"
		if url, ok := strings.CutPrefix(line, "MCP endpoint: "); ok {
			s.url = url
		}
		if file, ok := strings.CutPrefix(line, "Bearer token: in "); ok {
			s.tokenFile, s.token = file, strings.TrimSpace(w.Read(file))
			return s
		}
		if strings.HasPrefix(line, "Serving ") && !slices.Contains(flags, "--http") {
			return s
		}
	}
	t.Fatalf("vise serve ended:\n%s", s.printed)
	return s
}

// RoundTrip sends a request with the token.
func (s served) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+s.token)
	return http.DefaultTransport.RoundTrip(r)
}

func (s served) connect(t *testing.T, options visetest.Options) *visetest.Client {
	t.Helper()
	return visetest.Dial(t, &mcp.StreamableClientTransport{Endpoint: s.url, HTTPClient: &http.Client{Transport: s}, MaxRetries: -1}, options)
}

// connectBy connects over "stdio" or "http".
func connectBy(t *testing.T, w *visetest.Workspace, way string, options visetest.Options, flags ...string) *visetest.Client {
	t.Helper()
	if way == "http" {
		return startServe(t, w, append(flags, "--http", ":0")...).connect(t, options)
	}
	return w.ConnectWith(options, flags...)
}

func TestHTTPChecksTokenHostAndOrigin(t *testing.T) {
	w := withNote(t)
	s := startServe(t, w, "--http", "127.0.0.1:0")
	own, bearer := strings.TrimSuffix(s.url, "/mcp"), "Bearer "+s.token
	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`
	for _, c := range []struct {
		name, authorization, host, origin, method, body string
		want                                            int
	}{
		{name: "good", authorization: bearer, want: 200},
		{name: "own origin", authorization: bearer, origin: own, want: 200},
		{name: "localhost", authorization: "bearer " + s.token, host: "localhost", want: 200},
		{name: "no token", want: 401},
		{name: "empty token", authorization: "Bearer ", want: 401},
		{name: "wrong token", authorization: bearer + "x", want: 401},
		{name: "foreign host", authorization: bearer, host: "vise.invalid", want: 403},
		{name: "host that begins like loopback", authorization: bearer, host: "127.0.0.1.vise.invalid", want: 403},
		{name: "foreign origin", authorization: bearer, origin: "http://vise.invalid", want: 403},
		{name: "foreign origin on a stream", authorization: bearer, origin: "http://vise.invalid", method: "GET", want: 403},
		{name: "another port's origin", authorization: bearer, origin: "http://127.0.0.1:1", want: 403},
		{name: "null origin", authorization: bearer, origin: "null", want: 403},
		{name: "huge body", authorization: bearer, body: strings.Repeat(" ", 16<<20), want: 413},
	} {
		request, err := http.NewRequestWithContext(t.Context(), cmp.Or(c.method, "POST"), s.url, strings.NewReader(c.body+initialize))
		if err != nil {
			t.Fatal(err)
		}
		request.Host = c.host
		request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Authorization": {c.authorization}}
		if c.origin != "" {
			request.Header.Set("Origin", c.origin)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		response.Body.Close()
		if response.StatusCode != c.want {
			t.Errorf("%s: status %d, want %d", c.name, response.StatusCode, c.want)
		}
	}
}

func TestHTTPTokenStaysSecret(t *testing.T) {
	w := withNote(t)
	w.Write("go.mod", "module env\n\ngo 1.22\n")
	w.Write("env_test.go", `package env

import ("os"; "strings"; "testing")

func TestEnv(*testing.T) { os.WriteFile("env.txt", []byte(strings.Join(os.Environ(), "\n")), 0o644) }
`)
	s := startServe(t, w.WithEnv("ALLOWED_DIRECTORIES="+w.Home), "--http", ":0")
	if info, err := os.Stat(s.tokenFile); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the token's file: %v, %v", info, err)
	}
	c := s.connect(t, visetest.Options{})
	c.Fails("read", visetest.Args{"target": s.tokenFile}, "^Access denied")
	c.OK("test", visetest.Args{"wait": 300}, "1 passed")
	if seen := s.printed + c.OK("status", nil) + w.Read("env.txt") + w.Read(w.Servers()[0].Log); strings.Contains(seen, s.token) {
		t.Error("the token was printed, logged or handed to a child")
	}
}

func TestHTTPSharesARunningServerAndKeepsItsToken(t *testing.T) {
	w := withNote(t)
	readNote(w.Connect())
	pid := w.ServerPid()
	if out, code := w.Run("serve"); code != 1 || !strings.Contains(out, "already has a server") {
		t.Errorf("a second vise serve exited with %d: %s", code, out)
	}
	first, second := startServe(t, w, "--http", "0", "--read-only"), startServe(t, w, "--http", "localhost:0")
	edit := visetest.Args{"target": "note.txt", "old": "hello", "new": "hello there"}
	first.connect(t, visetest.Options{}).Fails("edit", edit, "read-only")
	second.connect(t, visetest.Options{}).OK("edit", edit)
	if w.ServerPid() != pid || first.token != second.token {
		t.Error("the server or the token changed")
	}
}

func TestHTTPEndpointOutlivesAnUpgradeButNotAStop(t *testing.T) {
	w := withNote(t)
	path := filepath.Join(t.TempDir(), "vise")
	s := startServe(t, installCopy(t, w, path, time.Hour), "--http", ":0")
	c := s.connect(t, visetest.Options{})
	readNote(c)
	installCopy(t, w, path, 0)
	readNote(c, restarted)
	if w.ServerPid() == s.pid {
		t.Error("the old binary still serves the workspace")
	}

	w.Run("stop")
	own := startServe(t, w, "--http", ":0")
	w.Run("stop")
	awaitExit(t, own.pid)
}
