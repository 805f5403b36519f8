package live

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/ui"
)

// address is where a host listens. An app announces its own as JSON.
type address struct {
	Name    string `json:"name"`
	Pid     int    `json:"pid"`
	Network string `json:"network"`
	Address string `json:"address"`
	Token   string `json:"token"`
}

// link is a connection to the MCP host inside an app. Its one goroutine passes the app's events on, and ends with the connection.
type link struct {
	at      address
	name    string
	session *mcp.ClientSession
	conn    net.Conn
	news    chan struct{}
	done    chan struct{}

	relaying chan struct{}  // a token that orders the passing on of events, and guards passed
	passed   map[string]int // by log: the latest of the app's own numbers

	mu        sync.Mutex // guards the fields below
	resources []string
	designed  []designed
}

// designed is a document that an app has registered.
type designed struct {
	Name    string `json:"name"`
	Path    string `json:"path"`
	Version int    `json:"version"`
}

// errAbsent says that nothing listens, as while a watcher restarts the app.
var errAbsent = errors.New("nothing listens there")

// connect tries both framings.
func (s *Service) connect(ctx context.Context, at address) (l *link, err error) {
	for _, frame := range []func(net.Conn) io.ReadWriteCloser{
		func(conn net.Conn) io.ReadWriteCloser { return &lined{Conn: conn} },
		func(conn net.Conn) io.ReadWriteCloser { return &headed{Conn: conn, in: bufio.NewReader(conn)} },
	} {
		l = &link{at: at, name: at.Name, news: make(chan struct{}, 1), done: make(chan struct{}), relaying: make(chan struct{}, 1), passed: map[string]int{}}
		if l.conn, err = new(net.Dialer).DialContext(ctx, at.Network, at.Address); err != nil {
			return nil, errAbsent
		} else if at.Token != "" {
			_, _ = io.WriteString(l.conn, at.Token+"\n") // the handshake fails too
		}
		if err = l.greet(ctx, frame(l.conn)); err == nil {
			return l, nil
		}
		l.conn.Close()
	}
	return nil, fmt.Errorf("what listens at %s speaks no MCP, or wants a token, which goes as TOKEN@ before the address: %w", at.Address, err)
}

func (l *link) greet(ctx context.Context, stream io.ReadWriteCloser) (err error) {
	ctx, cancel := context.WithTimeout(ctx, limits.AppAnswer)
	defer cancel()
	client := mcp.NewClient(&mcp.Implementation{Name: "vise", Version: "1"}, &mcp.ClientOptions{
		ResourceUpdatedHandler:     func(context.Context, *mcp.ResourceUpdatedNotificationRequest) { l.poke() },
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { l.poke() },
	})
	// A stream keeps a session, and hosts in apps are often older than the revision that has none.
	l.session, err = client.Connect(ctx, &mcp.IOTransport{Reader: stream, Writer: stream}, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	if err != nil {
		return err
	}
	l.list(ctx)
	for _, topic := range appTopics {
		if uri := l.resource(string(topic) + "/events"); uri != "" {
			_ = l.session.Subscribe(ctx, &mcp.SubscribeParams{URI: uri}) // then its events come with each call
		}
	}
	return nil
}

func (l *link) poke() {
	select {
	case l.news <- struct{}{}:
	default:
	}
}

// pausedIn names the session that holds an app still, or gives "".
func (s *Service) pausedIn(l *link) string {
	if l.at.Pid == 0 {
		return ""
	}
	return s.Debug.PausedIn(l.at.Pid, "")
}

var appTopics = []event.Topic{event.HotReload, event.HotDesign, event.Studio}

// list learns the app's resources and documents. A host need have none, and what it fails to give stays as it was.
func (l *link) list(ctx context.Context) {
	var uris []string
	for resource, err := range l.session.Resources(ctx, nil) {
		if err != nil {
			return
		} else if len(uris) == limits.ListItems {
			break
		}
		uris = append(uris, resource.URI)
	}
	l.mu.Lock()
	l.resources = uris
	l.mu.Unlock()
	var documents []designed
	raw, err := l.read(ctx, l.resource("hotdesign/documents"))
	if err != nil {
		return
	}
	_ = json.Unmarshal(raw, &documents) // another maker's have other fields
	l.mu.Lock()
	defer l.mu.Unlock()
	l.designed = slices.DeleteFunc(documents, func(d designed) bool { return d.Name == "" })
}

// resource gives the URI that has an end, whatever its scheme; or "".
func (l *link) resource(end string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, uri := range l.resources {
		if strings.HasSuffix(uri, "/"+end) {
			return uri
		}
	}
	return ""
}

func (l *link) documents() (names []string) {
	for _, d := range l.registered() {
		names = append(names, d.Name)
	}
	return names
}

func (l *link) registered() []designed {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.designed
}

// asJSON gives a text that is not JSON as a string.
func asJSON(content string) json.RawMessage {
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(content)) == nil {
		return compact.Bytes()
	}
	raw, _ := json.Marshal(content)
	return raw
}

func (l *link) read(ctx context.Context, uri string) (json.RawMessage, error) {
	if uri == "" {
		return nil, fmt.Errorf("%s does not offer that", l.name)
	}
	result, err := l.session.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
	if err != nil || len(result.Contents) == 0 {
		return nil, fmt.Errorf("%s cannot give %s: %w", l.name, uri, errors.Join(err, ctx.Err()))
	}
	return asJSON(result.Contents[0].Text), nil
}

func (l *link) call(ctx context.Context, name string, arguments any) (json.RawMessage, error) {
	result, err := l.session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		return nil, err
	}
	var said []string
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			said = append(said, part.Text)
		}
	}
	if result.IsError {
		return nil, refusal(strings.Join(said, "\n"))
	}
	return asJSON(strings.Join(said, "\n")), nil
}

// refusal is an app's own word that a call has failed.
type refusal string

func (r refusal) Error() string { return string(r) }

// relay copies the app's new events into the workspace's logs.
func (s *Service) relay(ctx context.Context, l *link) {
	ctx, cancel := context.WithTimeout(ctx, limits.AppAnswer)
	defer cancel()
	select {
	case l.relaying <- struct{}{}:
		defer func() { <-l.relaying }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil || s.pausedIn(l) != "" {
		l.poke() // so that the events are passed on later
		return
	}
	before := l.registered()
	if l.list(ctx); !slices.Equal(before, l.registered()) {
		s.Events.Publish(event.HotDesign)
	}
	for _, topic := range appTopics {
		uri := l.resource(string(topic) + "/events")
		var events []struct {
			Sequence      int
			Kind, Message string
			Data          json.RawMessage
		}
		if raw, err := l.read(ctx, uri); err != nil || json.Unmarshal(raw, &events) != nil {
			continue
		}
		for _, e := range events {
			if gap := e.Sequence - l.passed[uri] - 1; gap < 0 {
				continue
			} else if gap > 0 {
				s.Events.Log(topic, event.Event{Kind: "missed", Source: l.name, Message: fmt.Sprintf("the app no longer has %d of its events", gap)})
			}
			passed := event.Event{Kind: e.Kind, Source: l.name, Message: e.Message}
			if l.passed[uri] = e.Sequence; len(e.Data) > 0 && len(e.Data) <= limits.EventText {
				passed.Data = e.Data
			}
			s.Events.Log(topic, passed)
		}
	}
}

func (s *Service) follow(l *link) {
	closed := make(chan struct{})
	s.work.Go(func() {
		_ = l.session.Wait() // however it has ended
		close(closed)
	})
	defer s.Events.Log(event.Studio, event.Event{Kind: "disconnected", Source: l.name})
	defer close(l.done)
	defer l.conn.Close()
	for {
		select {
		case <-l.news:
			if s.relay(s.life, l); s.pausedIn(l) != "" {
				ui.Pause(s.life, 100*time.Millisecond)
			}
		case <-closed:
			return
		case <-s.life.Done():
			return
		}
	}
}

func (l *link) gone() bool {
	select {
	case <-l.done:
		return true
	default:
		return false
	}
}
