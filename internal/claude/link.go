package claude

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/coder/websocket"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/loopback"
	"github.com/vise-ide/vise/internal/running"
)

const ideName = "Vise"

// lockfile is how Claude Code finds an IDE. The file's name has the port.
type lockfile struct {
	Pid       int      `json:"pid"`
	Folders   []string `json:"workspaceFolders"`
	IDE       string   `json:"ideName"`
	Transport string   `json:"transport"`
	Token     string   `json:"authToken"`
	Windows   bool     `json:"runningInWindows,omitempty"`
}

// OpenLink makes the workspace appear as an IDE, from now until the server ends, and gives the port. The
// caller's environment says where Claude Code looks, and is that of the link's calls.
func (h *Host) OpenLink(ctx context.Context) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.port != 0 {
		return h.port, nil
	}
	who := caller.From(ctx)
	who.ID, who.Name, who.Allow = "ide", name, []caller.Effect{caller.Read}
	user := cmp.Or(who.Env.Get("USERPROFILE"), who.Env.Get("HOME"))
	dir := filepath.Join(cmp.Or(who.Env.Get("CLAUDE_CONFIG_DIR"), filepath.Join(user, ".claude")), "ide")
	if !filepath.IsAbs(dir) {
		return 0, fmt.Errorf("%s is no full path. Set CLAUDE_CONFIG_DIR to one", dir)
	}
	removeStale(ctx, dir)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	port := listener.Addr().(*net.TCPAddr).Port
	lock := lockfile{os.Getpid(), []string{h.Workspace.Root}, ideName, "ws", rand.Text(), runtime.GOOS == "windows"}
	path := filepath.Join(dir, fmt.Sprint(port, ".lock"))
	if err := home.Store(path, lock); err != nil {
		listener.Close()
		return 0, err
	}
	h.port = port
	h.work.Go(func() {
		defer os.Remove(path)
		err := loopback.Serve(caller.With(h.life, who), listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if loopback.Matches(r.Header.Get("X-Claude-Code-Ide-Authorization"), lock.Token) {
				h.converse(w, r)
			} else {
				http.Error(w, "The token of the lockfile is needed.", http.StatusUnauthorized)
			}
		}))
		if err != nil {
			slog.Error("the IDE link has failed", "error", err)
		}
	})
	return port, nil
}

// removeStale removes the lockfiles of servers that were killed, which would keep Claude Code from choosing.
func removeStale(ctx context.Context, dir string) {
	entries, _ := os.ReadDir(dir) // it may not exist yet
	for _, entry := range entries {
		var lock lockfile
		raw, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		if json.Unmarshal(raw, &lock) == nil && lock.IDE == ideName && !running.Exists(ctx, lock.Pid) {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// connection is one Claude Code. Each request has a goroutine, and all end with the socket.
type connection struct {
	*Host
	socket *websocket.Conn

	mu    sync.Mutex // guards diffs
	diffs []*diff
}

type request struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Name      string          `json:"name"`
		Arguments arguments       `json:"arguments"`
		RequestID json.RawMessage `json:"requestId"`
	} `json:"params"`
}

type object = map[string]any

func (h *Host) converse(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"mcp"}})
	if err != nil {
		return // Accept has answered
	}
	defer socket.CloseNow() //nolint:errcheck // It may be closed already.
	socket.SetReadLimit(limits.Message)
	c := &connection{Host: h, socket: socket}
	var work sync.WaitGroup
	defer work.Wait()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	news := h.Workspace.Events.Watch()
	defer news.Close()
	work.Go(func() { c.reportSelections(ctx, news) })
	for {
		_, raw, err := socket.Read(ctx)
		if err != nil {
			return
		}
		var req request
		switch err := json.Unmarshal(raw, &req); {
		case err != nil:
			c.send(ctx, object{"id": req.ID, "error": object{"code": -32700, "message": err.Error()}})
		case req.Method == "notifications/cancelled":
			c.closeDiffs(func(d *diff) bool { return d.request == string(req.Params.RequestID) })
		case req.ID != nil && req.Method != "":
			within, done := c.track(ctx, req) // before the next message, which may close its tab
			work.Go(func() {
				defer done()
				reply := c.answer(within, req)
				reply["id"] = req.ID
				c.send(ctx, reply)
			})
		}
	}
}

func (c *connection) send(ctx context.Context, message object) {
	message["jsonrpc"] = "2.0"
	raw, _ := json.Marshal(message)                     // it holds only plain data
	_ = c.socket.Write(ctx, websocket.MessageText, raw) // the reader sees that the client is gone
}

func (c *connection) answer(ctx context.Context, req request) object {
	switch req.Method {
	case "initialize":
		return object{"result": object{"protocolVersion": "2024-11-05", "capabilities": object{"tools": object{}}, "serverInfo": object{"name": "ide", "version": "1"}}}
	case "ping":
		return object{"result": object{}}
	case "tools/list":
		return object{"result": object{"tools": declarations()}}
	case "tools/call":
		texts, err := c.call(ctx, req.Params.Name, req.Params.Arguments)
		if err != nil {
			texts = []string{err.Error()}
		}
		var content []object
		for _, one := range texts {
			content = append(content, object{"type": "text", "text": one})
		}
		return object{"result": object{"content": content, "isError": err != nil}}
	}
	return object{"error": object{"code": -32601, "message": "there is no method " + req.Method}}
}

func (c *connection) call(ctx context.Context, tool string, args arguments) (_ []string, err error) {
	defer job.Recover(&err)
	at := slices.IndexFunc(ideTools, func(t ideTool) bool { return t.name == tool })
	if at < 0 {
		return nil, fmt.Errorf("there is no tool %.60q", tool)
	}
	return ideTools[at].run(c, ctx, args)
}

func (c *connection) reportSelections(ctx context.Context, news *event.Watcher) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-news.Ready:
		}
		if !slices.Contains(news.Take(), event.Editor) {
			continue
		}
		if selection := c.selection(ctx); selection != nil {
			c.send(ctx, object{"method": "selection_changed", "params": selection})
		}
	}
}
