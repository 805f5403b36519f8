package mcpserver

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/live"
)

// Resources says what a server offers of the workspace's resources. With no Ask, it offers none.
type Resources struct {
	Ask func(context.Context, caller.Caller, live.Query) (live.Reply, error)
	// Offer gives the list, from the URIs that the workspace has now. By default it is those themselves.
	Offer func(present []string) []Resource
}

// Resource is one of the workspace's, under the name that a server gives it.
type Resource struct {
	URI, Name, Description string
	Source                 string // the workspace's URI, whose changes are its own
}

func own(present []string) (all []Resource) {
	for _, uri := range present {
		r := Resource{URI: uri, Source: uri, Name: strings.TrimPrefix(uri, live.Scheme)}
		if _, isLog := live.TopicOf(uri); isLog {
			r.Description = "Numbered events. ?after=N gives only the later ones."
		}
		all = append(all, r)
	}
	return all
}

// feed keeps one client's list of resources current, and sends its notifications. Its one goroutine starts when the client first
// shows an interest, and ends with the session. If the client is slow, only that goroutine waits.
type feed struct {
	*client
	server *mcp.Server
	poke   chan struct{} // makes the goroutine ask anew

	telling sync.Mutex // orders what is done with replies, and guards news
	news    live.News

	mu         sync.Mutex // guards the fields below
	offered    []Resource
	subscribed map[string]bool
	begun      bool
}

func (c *client) offerResources(options *mcp.ServerOptions) *feed {
	f := &feed{client: c, poke: make(chan struct{}, 1), subscribed: map[string]bool{}}
	if c.Resources.Ask != nil {
		options.Capabilities.Resources = &mcp.ResourceCapabilities{Subscribe: true, ListChanged: true}
		options.SubscribeHandler = func(ctx context.Context, r *mcp.SubscribeRequest) error { return f.subscribe(ctx, r.Params.URI, true) }
		options.UnsubscribeHandler = func(ctx context.Context, r *mcp.UnsubscribeRequest) error {
			return f.subscribe(ctx, r.Params.URI, false)
		}
	}
	return f
}

// attach lists what is always there, and touches no workspace.
func (f *feed) attach(server *mcp.Server) {
	if f.server = server; f.Resources.Ask == nil {
		return
	}
	f.list(nil)
	if f.Resources.Offer == nil {
		server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: live.Scheme + "{topic}/events{?after}", Name: "events", MIMEType: "application/json"}, f.read)
	}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if session, ok := req.GetSession().(*mcp.ServerSession); ok && (strings.HasPrefix(method, "resources/") || method == "subscriptions/listen") {
				f.catchUp(ctx, session)
			}
			result, err := next(ctx, method, req)
			if method == "tools/call" { // which may have started the server
				f.wake()
			}
			return result, err
		}
	})
}

func (f *feed) wake() {
	select {
	case f.poke <- struct{}{}:
	default:
	}
}

func (f *feed) who() caller.Caller {
	who := f.Caller
	who.ID = f.id(nil)
	return who
}

// catchUp brings the list up to this moment. The first time, what has happened before is no news.
func (f *feed) catchUp(ctx context.Context, session *mcp.ServerSession) {
	f.mu.Lock()
	first := !f.begun
	f.begun = true
	f.mu.Unlock()
	f.telling.Lock()
	defer f.telling.Unlock()
	reply, _ := f.Resources.Ask(ctx, f.who(), live.Query{Known: f.news}) // with no server, there is only what is always there
	if !first {
		if ctx.Err() == nil {
			f.tell(ctx, reply)
		}
		return
	}
	f.news = reply.News
	f.list(reply.News.Passing)
	life, end := context.WithCancel(f.life)
	go func() {
		_ = session.Wait() // however it has ended
		end()
	}()
	go f.follow(life)
}

func (f *feed) follow(life context.Context) {
	for life.Err() == nil {
		f.telling.Lock()
		q := live.Query{Known: f.news, Wait: true, Topics: f.topics()}
		f.telling.Unlock()
		asking, cancel := context.WithCancel(life)
		go func() { // ends with asking
			select {
			case <-f.poke:
				cancel()
			case <-asking.Done():
			}
		}()
		reply, err := f.Resources.Ask(asking, f.who(), q)
		if asking.Err() == nil {
			f.telling.Lock()
			f.tell(life, reply)
			f.telling.Unlock()
		}
		if err != nil {
			select {
			case <-time.After(250 * time.Millisecond): // nothing announces a new server
			case <-asking.Done():
			}
		}
		cancel()
	}
}

func (f *feed) topics() (topics []event.Topic) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, r := range f.offered {
		if topic, _ := live.TopicOf(r.Source); f.subscribed[r.URI] && !slices.Contains(topics, topic) {
			topics = append(topics, topic)
		}
	}
	return topics
}

// tell sends a notification for each event of a log, and then one for each status that has changed. Two askers may bring the same
// news, so it goes by what has been told. telling is held.
func (f *feed) tell(ctx context.Context, reply live.Reply) {
	known := f.news.Marks
	if reply.News.Epoch != f.news.Epoch {
		known = nil
	} else if slices.ContainsFunc(live.Topics, func(t event.Topic) bool { return reply.News.Marks[t].Version < known[t].Version }) {
		return
	}
	lost := reply.News.Epoch != f.news.Epoch && f.news.Epoch != ""
	f.news = reply.News
	f.list(reply.News.Passing)
	f.mu.Lock()
	wanted := slices.DeleteFunc(slices.Clone(f.offered), func(r Resource) bool { return !f.subscribed[r.URI] })
	f.mu.Unlock()
	send := func(uri string, meta mcp.Meta) {
		_ = f.server.ResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: uri, Meta: meta}) // it only logs a failure
	}
	var statuses []string
	for _, r := range wanted {
		topic, isLog := live.TopicOf(r.Source)
		if told := known[topic].Sequence; isLog {
			for _, e := range reply.Events[topic] {
				if e.Sequence > told {
					send(r.URI, f.meta(e, e.Sequence-told-1))
					told = e.Sequence
				}
			}
		} else if lost || reply.News.Marks[topic] != known[topic] {
			statuses = append(statuses, r.URI)
		}
	}
	for _, uri := range statuses {
		send(uri, nil)
	}
}

// meta says which event a notification is for. Another server's notifications have only the URI.
func (f *feed) meta(e event.Event, missed int) mcp.Meta {
	if f.Resources.Offer != nil {
		return nil
	}
	meta := mcp.Meta{"vise/sequence": e.Sequence, "vise/kind": e.Kind}
	if missed > 0 {
		meta["vise/missed"] = missed
	}
	return meta
}

// list offers what the workspace has. The SDK sends list_changed.
func (f *feed) list(passing []string) {
	offer, present := f.Resources.Offer, slices.Concat(live.Fixed(), passing)
	if offer == nil {
		offer = own
	}
	now := offer(present)
	f.mu.Lock()
	defer f.mu.Unlock()
	had := map[string]bool{}
	for _, r := range f.offered {
		had[r.URI] = true
	}
	for _, r := range now {
		if !had[r.URI] {
			f.server.AddResource(&mcp.Resource{URI: r.URI, Name: r.Name, Description: r.Description, MIMEType: "application/json"}, f.read)
		}
		delete(had, r.URI)
	}
	f.offered = now
	f.server.RemoveResources(slices.Collect(maps.Keys(had))...)
}

func (f *feed) find(uri string) (Resource, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	at := slices.IndexFunc(f.offered, func(r Resource) bool { return r.URI == uri })
	if at < 0 {
		return Resource{}, false
	}
	return f.offered[at], true
}

func (f *feed) subscribe(_ context.Context, uri string, wanted bool) error {
	if _, ok := f.find(uri); !ok && wanted {
		return mcp.ResourceNotFoundError(uri)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if delete(f.subscribed, uri); wanted {
		f.subscribed[uri] = true
	}
	f.wake()
	return nil
}

func (f *feed) read(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	uri, query, asks := strings.Cut(req.Params.URI, "?")
	r, ok := f.find(uri)
	if !ok {
		return nil, mcp.ResourceNotFoundError(req.Params.URI)
	} else if asks {
		r.Source += "?" + query
	}
	reply, err := f.Resources.Ask(ctx, f.who(), live.Query{URI: r.Source})
	if f.wake(); err != nil {
		return nil, errors.New(dispatch.Sentence(err))
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: req.Params.URI, MIMEType: "application/json", Text: string(reply.Content)}}}, nil
}
