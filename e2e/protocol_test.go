//go:build unix

package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/internal/tools"
	"github.com/vise-ide/vise/internal/visetest"
)

func TestEveryRevisionOnEveryTransport(t *testing.T) {
	w := withNote(t)
	s := startServe(t, w, "--http", ":0")
	for _, revision := range mcp.SupportedProtocolVersions() {
		options := visetest.Options{Revision: revision}
		for way, c := range map[string]*visetest.Client{"stdio": w.ConnectWith(options), "http": s.connect(t, options)} {
			hello := c.Session.InitializeResult()
			if hello.ProtocolVersion != revision || hello.ServerInfo.Name != "vise" || !strings.Contains(hello.Instructions, "grep") {
				t.Errorf("%s %s: the handshake gave %+v", way, revision, hello)
			}
			if names := listedTools(t, c); len(names) != len(tools.All) {
				t.Errorf("%s %s lists %v", way, revision, names)
			}
			readNote(c)
			c.Fails("read", visetest.Args{"targt": "note.txt"}, `Did you mean "target"`)
			if _, err := c.Session.CallTool(t.Context(), &mcp.CallToolParams{Name: "nonsense"}); err == nil {
				t.Errorf("%s %s: an unknown tool is no protocol error", way, revision)
			}
		}
	}
}

func listedTools(t *testing.T, c *visetest.Client) (names []string) {
	t.Helper()
	for tool, err := range c.Session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, tool.Name)
	}
	return names
}

func TestToolsFlagPicksGroups(t *testing.T) {
	c := withNote(t).Connect("--tools", "Code, BUILD", "--allow", "run")
	names, instructions := listedTools(t, c), c.Session.InitializeResult().Instructions
	for _, tool := range tools.All {
		if slices.Contains(names, tool.Name) != (tool.Group == "code" || tool.Group == "build") {
			t.Errorf("%s, of group %s, is wrongly listed or left out", tool.Name, tool.Group)
		}
	}
	if strings.Contains(instructions, "debug_") || !strings.Contains(instructions, "navigate") {
		t.Errorf("the instructions do not fit the groups:\n%s", instructions)
	}
	if _, err := c.Session.CallTool(t.Context(), &mcp.CallToolParams{Name: "debug_inspect"}); err == nil {
		t.Error("a tool that is not listed was called")
	}
}

func TestJSONFlagGivesDataOnce(t *testing.T) {
	c := withNote(t).Connect("--json")
	for target, fails := range map[string]bool{"note.txt": false, "../absent.txt": true} {
		result, err := c.Session.CallTool(t.Context(), &mcp.CallToolParams{Name: "read", Arguments: visetest.Args{"target": target}})
		if err != nil {
			t.Fatal(err)
		}
		if !json.Valid([]byte(visetest.Text(result))) || result.IsError != fails || len(result.Content) != 1 || result.StructuredContent != nil {
			t.Errorf("read %s gave %+v: %s", target, result, visetest.Text(result))
		}
	}
}

// rawSession is `vise mcp`, spoken to line by line.
type rawSession struct {
	t   *testing.T
	in  io.WriteCloser
	out *bufio.Scanner
}

func startRaw(t *testing.T, w *visetest.Workspace, revision string, flags ...string) *rawSession {
	t.Helper()
	cmd := w.Command(append([]string{"mcp"}, flags...)...)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		in.Close()
		if err := cmd.Wait(); err != nil {
			t.Errorf("vise mcp: %v", err)
		}
	})
	s := &rawSession{t: t, in: in, out: bufio.NewScanner(out)}
	s.out.Buffer(nil, 1<<20)
	s.ask(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"`+revision+`","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}`, revision)
	s.say(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return s
}

func (s *rawSession) say(line string) {
	s.t.Helper()
	if _, err := io.WriteString(s.in, line+"\n"); err != nil {
		s.t.Fatal(err)
	}
}

// hear reads the next line, which must be JSON-RPC and match the patterns.
func (s *rawSession) hear(patterns ...string) string {
	s.t.Helper()
	if !s.out.Scan() || !json.Valid(s.out.Bytes()) {
		s.t.Fatalf("want a line of JSON, have %q (%v)", s.out.Text(), s.out.Err())
	}
	visetest.Match(s.t, s.out.Text(), append(patterns, `"jsonrpc":"2.0"`)...)
	return s.out.Text()
}

func (s *rawSession) ask(line string, patterns ...string) string {
	s.t.Helper()
	s.say(line)
	return s.hear(patterns...)
}

func rawCall(id int, tool, args string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, args)
}

func TestBadLinesDoNotEndTheSession(t *testing.T) {
	s := startRaw(t, withNote(t), "2025-03-26")
	s.ask(`not JSON`, `"code":-32700`, `"id":null`)
	s.ask(`{"jsonrpc":"2.0","id":1,`, `"code":-32700`)
	s.ask(`{"id":2}`, `"code":-32600`, `"id":2`)
	s.ask(`[]`, `"code":-32600`)
	s.ask(`null`, `"code":-32600`)
	s.ask(strings.Repeat("x", 33<<20), `at most 16 MB`)
	s.ask(rawCall(3, "read", `{"target":"`+strings.Repeat("x", 16<<20)+`"}`), `"id":3`, `larger than the limit`, `"isError":true`)
	s.ask(rawCall(4, "read", `[1]`), `one JSON object`, `"isError":true`)
	s.ask(rawCall(5, "read", `null`), `"isError":true`)
	s.say("")
	s.ask("\uFEFF"+`{"jsonrpc":"2.0","id":6,"method":"ping"} `+"\r", `"id":6,"result"`)
	s.ask(`[{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":99}},7,{"jsonrpc":"2.0","id":7,"method":"ping"},`+
		rawCall(8, "read", `{"target":"note.txt"}`)+`]`, `^\[.*\]$`, `"code":-32600`, `"id":7,"result"`, `hello`)

	// What was asked before the input ended is still answered.
	s.say(rawCall(9, "read", `{"target":"note.txt"}`))
	s.in.Close()
	s.hear(`"id":9`, `hello`)
}

// withFaultyGopls makes a Go workspace whose only gopls is a script.
func withFaultyGopls(t *testing.T, script string) *visetest.Workspace {
	t.Helper()
	w, bin := visetest.New(t), t.TempDir()
	w.Write("go.mod", "module shop\n\ngo 1.22\n")
	w.Write("fee.go", "package shop\n\nfunc Fee() int { return 1 }\n")
	w.Write(filepath.Join(bin, "gopls"), "#!/bin/sh\n"+script)
	if err := errors.Join(os.Chmod(filepath.Join(bin, "gopls"), 0o755), os.Remove(filepath.Join(w.Home, "backends"))); err != nil {
		t.Fatal(err)
	}
	return w.WithEnv("PATH=" + bin + ":" + w.Env.Get("PATH"))
}

func TestSlowLanguageServerHoldsUpNothingElse(t *testing.T) {
	t.Parallel()
	w := withFaultyGopls(t, "exec sleep 986\n")
	reports := make(chan *mcp.ProgressNotificationParams, 100)
	c := w.ConnectWith(visetest.Options{Client: &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { reports <- r.Params },
	}})
	result, err := c.Session.CallTool(t.Context(), &mcp.CallToolParams{
		Meta: mcp.Meta{"progressToken": "slow"}, Name: "navigate", Arguments: visetest.Args{"target": "Fee", "to": "references", "wait": 4},
	})
	if err != nil {
		t.Fatal(err)
	}
	visetest.Match(t, visetest.Text(result), "gopls is still starting")
	if first, second := <-reports, <-reports; first.ProgressToken != "slow" || first.Message == "" || second.Progress <= first.Progress {
		t.Errorf("progress was %+v, then %+v", first, second)
	}

	visetest.Descendant(t, w.ServerPid(), "sleep 986")
	late := w.Connect()
	listedTools(t, late)
	late.OK("read", visetest.Args{"target": "go.mod"}, "module shop")
}

func TestRepeatedReadGetsOnlyWhatIsLeftOfItsWait(t *testing.T) {
	t.Parallel()
	const wait = 8
	w := withFaultyGopls(t, "exec sleep 986\n")
	reports := make(chan struct{}, 100) // one for each second of the call
	c := w.ConnectWith(visetest.Options{Client: &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { reports <- struct{}{} },
	}})
	c.OK("read", visetest.Args{"target": "go.mod"})
	pid := w.ServerPid()
	go func() {
		for range 3 {
			<-reports
		}
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}()
	result, err := c.Session.CallTool(t.Context(), &mcp.CallToolParams{
		Meta: mcp.Meta{"progressToken": 1}, Name: "navigate", Arguments: visetest.Args{"target": "Fee", "to": "references", "wait": wait},
	})
	if err != nil {
		t.Fatal(err)
	}
	visetest.Match(t, visetest.Text(result), restarted)
	if seconds := 3 + len(reports); seconds > wait {
		t.Errorf("a call with a wait of %d reported progress for %d seconds", wait, seconds)
	}
}

func TestBackEndNoiseStaysOffTheWire(t *testing.T) {
	// The script also keeps whatever reaches its input, which must not be the client's.
	w := withFaultyGopls(t, "echo warming up\necho warming up >&2\ncat >\"$HEARD\"\n")
	heard := filepath.Join(t.TempDir(), "heard")
	s := startRaw(t, w.WithEnv("HEARD="+heard), "2025-11-25", "--in-process")
	s.ask(rawCall(1, "navigate", `{"target":"Fee","wait":2}`), `"id":1,"result"`, "gopls")
	for id := 2; id < 10; id++ {
		s.ask(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"}`, id), fmt.Sprintf(`"id":%d,"result"`, id))
	}
	s.in.Close()
	if s.out.Scan() {
		t.Errorf("stdout also had %q", s.out.Text())
	}
	if input, _ := os.ReadFile(heard); strings.Contains(string(input), `"ping"`) {
		t.Errorf("the back end read the client's input: %s", input)
	}
}

func TestInspectorAcceptsToolsListInStrictMode(t *testing.T) {
	t.Parallel()
	node, inspector := os.Getenv("VISE_TEST_NODE"), os.Getenv("VISE_TEST_INSPECTOR")
	if node == "" || inspector == "" {
		visetest.Unavailable(t, errors.New("the MCP inspector needs Node 24; scripts/test installs both and says where they are"))
	}
	w := visetest.New(t)
	s := startServe(t, w, "--http", ":0")
	for way, target := range map[string][]string{
		"stdio": {w.Binary, "mcp", "--"},
		"http":  {s.url, "--transport", "http", "--header", "Authorization: Bearer " + s.token},
	} {
		for _, era := range []string{"legacy", "modern"} {
			var stderr strings.Builder
			cmd := exec.CommandContext(t.Context(), node, slices.Concat([]string{inspector, "--cli"}, target,
				[]string{"--method", "tools/list", "--strict", "--protocol-era", era, "--format", "json"})...)
			cmd.Dir, cmd.Stderr = w.Dir, &stderr
			cmd.Env = w.Env.With("HOME="+t.TempDir(), "PATH="+filepath.Dir(node)+":"+w.Env.Get("PATH"))
			out, err := cmd.Output()
			var report struct {
				Result         struct{ Tools []any }
				SchemaFindings []any
			}
			if err = errors.Join(err, json.Unmarshal(out, &report)); err != nil || len(report.Result.Tools) != len(tools.All) || len(report.SchemaFindings) > 0 {
				t.Errorf("%s, %s: %v; %d tools; findings %v\n%s", way, era, err, len(report.Result.Tools), report.SchemaFindings, &stderr)
			}
		}
	}
}
