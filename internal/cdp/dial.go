package cdp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/coder/websocket"

	"github.com/vise-ide/vise/internal/limits"
)

// direct uses no proxy and follows no redirect: whoever holds this connection can run any code.
func direct() *http.Client {
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if tcp, ok := conn.(*net.TCPConn); ok {
			return promptly(tcp), err
		}
		return conn, err
	}
	return &http.Client{
		Transport:     &http.Transport{DialContext: dial, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Dial connects to a target's WebSocket. The client's one goroutine reads it until Close or the
// target's end. That goroutine calls onEvent, which must not wait for a reply.
func Dial(ctx context.Context, url string, onEvent func(Event)) (*Client, error) {
	socket, _, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: direct()})
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(limits.InspectorMessage)
	life := context.WithoutCancel(ctx)
	c := New(func(raw []byte) error { return socket.Write(life, websocket.MessageText, raw) }, onEvent)
	ended := c.close
	c.close = func() { _ = socket.CloseNow() } // it may be closed already
	go func() {
		defer ended()
		defer c.close()
		for {
			_, raw, err := socket.Read(life)
			if err != nil {
				return
			}
			c.Receive(raw)
		}
	}()
	return c, nil
}

// Target is something that can be inspected.
type Target struct {
	Type  string `json:"type"`
	Title string `json:"title"`
	URL   string `json:"webSocketDebuggerUrl"`
}

// List asks the inspector at host:port for its targets.
func List(ctx context.Context, address string) (targets []Target, err error) {
	err = ask(ctx, address, "/json/list", &targets)
	return targets, err
}

// Browser gives the WebSocket of the whole browser at host:port. Only its path is taken from the answer,
// so that it cannot lead to another host.
func Browser(ctx context.Context, address string) (string, error) {
	var whole Target
	err := ask(ctx, address, "/json/version", &whole)
	_, id, isBrowser := strings.Cut(whole.URL, "/devtools/browser")
	if err == nil && !isBrowser {
		err = fmt.Errorf("what listens on %s is no browser", address)
	}
	return "ws://" + address + "/devtools/browser" + id, err
}

func ask(ctx context.Context, address, path string, answer any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+path, nil)
	if err != nil {
		return err
	}
	response, err := direct().Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if json.NewDecoder(io.LimitReader(response.Body, limits.Message)).Decode(answer) != nil {
		return fmt.Errorf("what listens on %s is no inspector", address)
	}
	return nil
}
