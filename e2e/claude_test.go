//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/vise-ide/vise/internal/review"
	"github.com/vise-ide/vise/internal/visetest"
)

// ideClient is Claude Code's side of the IDE link, as descriptions of that protocol have it.
type ideClient struct {
	t       *testing.T
	socket  *websocket.Conn
	asked   int
	replies map[int]json.RawMessage
	news    []string
}

type ideLock struct {
	Pid              int
	WorkspaceFolders []string
	IDEName          string
	Transport        string
	AuthToken        string
}

func lockOf(w *visetest.Workspace, panel *visetest.Panel) (path string, lock ideLock) {
	path = filepath.Join(panel.Lockfiles, fmt.Sprint(panel.IDEPort, ".lock"))
	_ = json.Unmarshal([]byte(w.Read(path)), &lock) // its users check the fields
	return path, lock
}

func joinAsClaude(t *testing.T, w *visetest.Workspace, panel *visetest.Panel) *ideClient {
	_, lock := lockOf(w, panel)
	socket, _, err := websocket.Dial(t.Context(), fmt.Sprint("ws://127.0.0.1:", panel.IDEPort), &websocket.DialOptions{
		Subprotocols: []string{"mcp"}, HTTPHeader: http.Header{"X-Claude-Code-Ide-Authorization": {lock.AuthToken}},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.CloseNow() })
	c := &ideClient{t: t, socket: socket, replies: map[int]json.RawMessage{}}
	visetest.Match(t, string(c.await(c.send("initialize", visetest.Args{"protocolVersion": "2025-03-26"}))), `"capabilities":\{"tools"`)
	return c
}

func (c *ideClient) send(method string, params visetest.Args) (id int) {
	c.asked++
	if err := wsjson.Write(c.t.Context(), c.socket, visetest.Args{"jsonrpc": "2.0", "id": c.asked, "method": method, "params": params}); err != nil {
		c.t.Fatal(err)
	}
	return c.asked
}

func (c *ideClient) receive() {
	var message struct {
		ID             int
		Method         string
		Result, Params json.RawMessage
	}
	if err := wsjson.Read(c.t.Context(), c.socket, &message); err != nil || message.Method == "" && message.Result == nil {
		c.t.Fatal("no result: ", err)
	}
	if c.replies[message.ID] = message.Result; message.Method != "" {
		c.news = append(c.news, message.Method+string(message.Params))
	}
}

func (c *ideClient) await(id int) json.RawMessage {
	for c.replies[id] == nil {
		c.receive()
	}
	return c.replies[id]
}

// begin calls a tool. The function that it gives waits for the texts of the answer, and joins them with "|".
func (c *ideClient) begin(tool string, args visetest.Args) func(patterns ...string) {
	id := c.send("tools/call", visetest.Args{"name": tool, "arguments": args})
	return func(patterns ...string) {
		c.t.Helper()
		var result struct{ Content []struct{ Text string } }
		_ = json.Unmarshal(c.await(id), &result) // the patterns show a failure
		var texts []string
		for _, part := range result.Content {
			texts = append(texts, part.Text)
		}
		visetest.Match(c.t, strings.Join(texts, "|"), patterns...)
	}
}

func awaitUndoable(t *testing.T, panel *visetest.Panel) {
	visetest.Eventually(t, "the record of the edit", func() bool {
		return slices.ContainsFunc(panel.Reviews(), func(r review.Summary) bool { return r.Edit != "" })
	})
}

func TestClaudesDiffsOverTheIDELink(t *testing.T) {
	t.Parallel()
	w := visetest.New(t)
	w.Write("a.txt", "one\n")
	agent, panel := w.Connect(), w.Panel()
	path, lock := lockOf(w, panel)
	if info, _ := os.Stat(path); lock.Pid != w.ServerPid() || !slices.Equal(lock.WorkspaceFolders, []string{w.Dir}) || lock.Transport != "ws" || info.Mode().Perm() != 0o600 {
		t.Errorf("the lockfile is %+v, with mode %v", lock, info.Mode())
	}
	c := joinAsClaude(t, w, panel)
	visetest.Match(t, string(c.await(c.send("tools/list", nil))), `"openDiff"`, `"getDiagnostics"`, `"close_tab"`)
	diff := func() func(...string) {
		return c.begin("openDiff", visetest.Args{"old_file_path": w.Path("a.txt"), "new_file_path": w.Path("a.txt"), "new_file_contents": "two\n", "tab_name": "tab"})
	}
	unlisted := func() {
		t.Helper()
		visetest.Eventually(t, "the end of the review", func() bool { return !strings.Contains(agent.OK("status", nil), "pending:") })
		holds(t, w, "a.txt", "one\n")
	}

	answer := diff()
	panel.Reject("no")
	answer(`^DIFF_REJECTED\|tab$`)
	for tool, closed := range map[string]string{"close_tab": "TAB_CLOSED", "closeAllDiffTabs": "CLOSED_1_DIFF_TABS"} {
		answer = diff()
		panel.Pending()
		agent.OK("status", nil, `^review \d pending: a\.txt`)
		c.begin(tool, visetest.Args{"tab_name": "tab"})(closed)
		answer(`^DIFF_REJECTED`)
		unlisted()
	}
	diff()
	panel.Pending()
	_ = c.socket.CloseNow()
	unlisted()

	c = joinAsClaude(t, w, panel)
	answer = diff()
	panel.Accept("two, amended\n")
	answer(`^FILE_SAVED\|two, amended$`)
	holds(t, w, "a.txt", "one\n") // writing is the client's part
	w.Write("a.txt", "two, amended\n")
	awaitUndoable(t, panel)
	agent.OK("changes", visetest.Args{"action": "undo"})
	holds(t, w, "a.txt", "one\n")

	w.Run("stop")
	if _, err := os.Stat(path); err == nil {
		t.Error("the lockfile outlives the server")
	}
}

func TestTheIDELinkGivesErrorsAndTheSelection(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "gopls")
	w := visetest.New(t)
	w.Write("go.mod", "module a\n\ngo 1.22\n")
	w.Write("a b.go", "package a\n\nvar _, _ = \"😀\", missing\n")
	w.Write("../secret.txt", "outside")
	agent, panel := w.Connect(), w.Panel()
	c := joinAsClaude(t, w, panel)
	agent.OK("diagnostics", patient(visetest.Args{}), `undefined: missing`)
	for _, args := range []visetest.Args{{}, {"uri": "file://" + w.Dir + "/a%20b.go"}} {
		c.begin("getDiagnostics", args)(`"uri":"file://.*/a%20b\.go"`, `undefined: missing`, `"severity":"Error"`, `"start":\{"character":17,"line":2\}`)
	}
	c.begin("getWorkspaceFolders", nil)(`"rootPath":"` + w.Dir)
	c.begin("getCurrentSelection", nil)(`"success":false`)
	c.begin("openFile", visetest.Args{"filePath": w.Path("a b.go")})(`^Opened file`)
	c.begin("getOpenEditors", nil)(`"label":"a b.go"`)
	c.begin("openFile", visetest.Args{"filePath": w.Path("../secret.txt")})(`Access denied`)

	editor := w.Command("editor")
	editor.Stdin = strings.NewReader(fmt.Sprintf(`{"path": "a b.go", "start": {"line": 1, "col": 9}, "end": {"line": 3, "col": 4}, "pid": %d}`, os.Getpid()))
	if output, err := editor.CombinedOutput(); err != nil {
		t.Fatalf("%s", output)
	}
	for len(c.news) == 0 {
		c.receive()
	}
	visetest.Match(t, c.news[0], `^selection_changed.*"text":"a\\n\\nvar"`)
	c.begin("checkDocumentDirty", visetest.Args{"filePath": w.Path("a b.go")})(`"isDirty":false`)
	agent.OK("status", nil, `^The person has selected a b\.go:1-3$`)
}

// hook starts `vise hook` on an event. The function that it gives waits for what that prints.
func hook(t *testing.T, w *visetest.Workspace, event visetest.Args) func(patterns ...string) {
	var printed strings.Builder
	raw, _ := json.Marshal(event)
	cmd := w.Command("hook")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(string(raw)), &printed, &printed
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return func(patterns ...string) {
		t.Helper()
		if err := cmd.Wait(); err != nil || len(patterns) == 0 && printed.Len() > 0 {
			t.Fatalf("%v: %s", err, &printed)
		}
		visetest.Match(t, printed.String(), patterns...)
	}
}

var promptEvent = visetest.Args{"hook_event_name": "UserPromptSubmit", "prompt": "why?"}

func TestTheHookReviewsClaudesOwnEdits(t *testing.T) {
	t.Parallel()
	w := visetest.New(t)
	w.Write("a.txt", "one\r\ntwo\r\n")
	use := func(tool string, input visetest.Args) func(...string) {
		return hook(t, w, visetest.Args{"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input, "cwd": w.Dir})
	}
	edit := visetest.Args{"file_path": w.Path("a.txt"), "old_string": "one", "new_string": "1"}
	use("Edit", edit)()
	hook(t, w, promptEvent)()
	hook(t, w, nil)()
	if len(w.Servers()) > 0 {
		t.Error("a hook has started a server")
	}

	agent, panel := w.Connect("--review"), w.Panel()
	hook(t, w, promptEvent)()
	use("Write", visetest.Args{"file_path": w.Path("../elsewhere.txt"), "content": "x"})()
	use("NotebookEdit", visetest.Args{"notebook_path": w.Path("a.ipynb")})(`"permissionDecision":"ask"`)
	use("Edit", visetest.Args{"file_path": w.Path("a.txt"), "old_string": "o", "new_string": "0"})(`"deny"`, `2 times`)

	use("Write", visetest.Args{"file_path": w.Path("a.sh"), "content": "# \x00\n"})(`"deny"`, `NUL`)

	answer := use("Edit", edit)
	panel.Reject(`spell it out, as "one"`)
	answer(`^\{"hookSpecificOutput":\{"hookEventName":"PreToolUse","permissionDecision":"deny"`, `spell it out, as \\"one\\"`)

	answer = use("Write", visetest.Args{"file_path": w.Path("new/b.txt"), "content": "x\n"})
	panel.Accept("y\n")
	answer(`"permissionDecision":"allow"`, `"updatedInput":\{"content":"y\\n","file_path"`, `"additionalContext":"A person changed`)

	answer = use("Edit", edit)
	panel.Accept()
	answer(`"permissionDecision":"allow"`)
	holds(t, w, "a.txt", "one\r\ntwo\r\n")
	w.Write("a.txt", "1\r\ntwo\r\n")
	awaitUndoable(t, panel)
	undo := agent.Begin("changes", patient(visetest.Args{"action": "undo"}))
	panel.Accept()
	undo(`a\.txt`)
	holds(t, w, "a.txt", "one\r\ntwo\r\n")
}

func TestUsageComesFromTheTranscript(t *testing.T) {
	t.Parallel()
	w := visetest.New(t)
	line := func(id, model string, output int) string {
		return fmt.Sprintf(`{"type":"assistant","message":{"id":%q,"model":%q,"usage":{"input_tokens":1000000,"output_tokens":%d}}}`+"\r\n", id, model, output)
	}
	first := line("a", "claude-sonnet-4-5", 1) + "\nnot JSON\n" + line("a", "claude-sonnet-4-5", 100000)
	w.Write("../chat.jsonl", first+`{"type":"assis`)
	panel := w.Panel()
	visetest.Eventually(t, "a hook that is in time", func() bool {
		hook(t, w, visetest.Args{"hook_event_name": "UserPromptSubmit", "transcript_path": w.Path("../chat.jsonl")})()
		return strings.Contains(string(panel.Ask("activity", nil)), `"sessions":1`)
	})
	visetest.Match(t, string(panel.Ask("activity", nil)), `"input_tokens":1000000,`, `"output_tokens":100000,`, `"dollars":4.5,"unpriced":0`)
	w.Write("../chat.jsonl", first+line("b", "unheard-of", 5))
	visetest.Match(t, string(panel.Ask("activity", nil)), `"output_tokens":100005,`, `"dollars":4.5,"unpriced":1`)
}
