package live

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/limits"
)

// Scheme starts the URI of every resource.
const Scheme = "vise://"

// Topics are those that have a status and a log as resources.
var Topics = []event.Topic{event.Preview, event.HotReload, event.HotDesign, event.Studio, event.Debugger, event.Diagnostics, event.Jobs}

// CurrentPreview is there only while a preview is.
const CurrentPreview = Scheme + "preview/current"

// Fixed lists the resources that are always there.
func Fixed() (uris []string) {
	for _, topic := range Topics {
		uris = append(uris, Scheme+string(topic)+"/status", Scheme+string(topic)+"/events")
	}
	return uris
}

// TopicOf gives the topic whose changes are a resource's, and whether it is the log.
func TopicOf(uri string) (topic event.Topic, isLog bool) {
	name, rest, _ := strings.Cut(strings.TrimPrefix(uri, Scheme), "/")
	return event.Topic(name), rest == "events"
}

// Query reads a resource or, with no URI, asks for news. It crosses the private socket, so fields are only added.
type Query struct {
	URI string `json:"uri,omitempty"`
	// Known is the earlier news. With Wait, the reply comes only once there is more, of the list or of these topics.
	Known  News          `json:"known,omitzero"`
	Wait   bool          `json:"wait,omitempty"`
	Topics []event.Topic `json:"topics,omitempty"`
}

// News is how far a workspace has come.
type News struct {
	Epoch   string                     `json:"epoch"`             // differs for each server
	Passing []string                   `json:"passing,omitempty"` // the resources that come and go
	Marks   map[event.Topic]event.Mark `json:"marks,omitempty"`
}

// Reply has the content of a resource, or news with the events since those that were known.
type Reply struct {
	Content json.RawMessage               `json:"content,omitempty"`
	News    News                          `json:"news,omitzero"`
	Events  map[event.Topic][]event.Event `json:"events,omitempty"` // only their numbers and kinds
	Missed  map[event.Topic]int           `json:"missed,omitempty"`
}

// Answer serves a way in. It holds nothing while it waits.
func (s *Service) Answer(ctx context.Context, q Query) (Reply, error) {
	if q.URI != "" {
		content, err := s.read(ctx, q.URI)
		if err != nil {
			return Reply{}, err
		}
		raw, err := json.Marshal(content)
		if len(raw) > limits.MaxBudget {
			return Reply{}, fmt.Errorf("%s is larger than the limit of %d MB", q.URI, limits.MaxBudget>>20)
		}
		return Reply{Content: raw}, err
	}
	watcher := s.Events.Watch()
	defer watcher.Close()
	if q.Known.Epoch != s.epoch {
		q.Known, q.Wait = News{}, false
	}
	for {
		r := Reply{News: News{s.epoch, s.passing(), map[event.Topic]event.Mark{}}, Events: map[event.Topic][]event.Event{}, Missed: map[event.Topic]int{}}
		isNews := !slices.Equal(r.News.Passing, q.Known.Passing)
		for _, topic := range Topics {
			var events []event.Event
			events, r.Missed[topic], r.News.Marks[topic] = s.Events.Since(topic, q.Known.Marks[topic].Sequence)
			for _, e := range events {
				r.Events[topic] = append(r.Events[topic], event.Event{Sequence: e.Sequence, Kind: e.Kind})
			}
			isNews = isNews || slices.Contains(q.Topics, topic) && r.News.Marks[topic] != q.Known.Marks[topic]
		}
		if isNews || !q.Wait {
			return r, nil
		}
		var recheck <-chan time.Time
		if slices.Contains(q.Topics, event.Diagnostics) {
			s.errors.follow(ctx, s)
			recheck = time.After(250 * time.Millisecond) // the files' watcher is asked, and does not call
		}
		select {
		case <-watcher.Ready:
		case <-recheck:
		case <-ctx.Done():
			return Reply{}, ctx.Err()
		}
	}
}

func (s *Service) passing() (uris []string) {
	if s.PreviewStatus().Active {
		uris = append(uris, CurrentPreview)
	}
	for _, app := range s.apps.connected() {
		for _, document := range app.documents() {
			uris = append(uris, Scheme+"hotdesign/documents/"+url.PathEscape(app.name)+"/"+url.PathEscape(document))
		}
	}
	return uris
}

// Log is the content of a resource of events. Its JSON field names are a promise.
type Log struct {
	Events []event.Event `json:"events"`
	Last   int           `json:"last"`
	Missed int           `json:"missed"` // events since this client's last reading, or since ?after=N, that are no longer kept
}

func (s *Service) read(ctx context.Context, uri string) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, limits.DefaultWait)
	defer cancel()
	uri, query, _ := strings.Cut(uri, "?")
	topic, isLog := TopicOf(uri)
	if rest, ok := strings.CutPrefix(uri, Scheme+"hotdesign/documents/"); ok {
		app, name, _ := strings.Cut(rest, "/")
		app, _ = url.PathUnescape(app) // what is broken names no app
		name, _ = url.PathUnescape(name)
		seen, err := s.Inspect(ctx, Inspection{App: app, Show: "hotdesign", Name: name})
		return seen.Value, err
	} else if !slices.Contains(Fixed(), uri) && (uri != CurrentPreview || !s.PreviewStatus().Active) {
		return nil, fmt.Errorf("there is no resource %.200s", uri)
	}
	switch {
	case isLog:
		return s.readLog(ctx, topic, query)
	case topic == event.Preview:
		return s.PreviewStatus(), nil
	case topic == event.Debugger:
		o := s.Debug.Overview()
		return map[string]any{"sessions": append([]debug.Summary{}, o.Sessions...), "breakpoints": o.Breakpoints}, nil
	case topic == event.Diagnostics:
		return s.errors.check(ctx, s)
	case topic == event.Jobs:
		jobs := []map[string]any{}
		for _, j := range s.Jobs.All() {
			jobs = append(jobs, map[string]any{"id": j.ID, "title": j.Title, "running": j.Running(), "started": j.Started.UTC()})
		}
		return map[string]any{"jobs": jobs}, nil
	}
	status := map[string]any{"apps": s.appStatuses(ctx, topic)}
	if topic == event.HotReload {
		status["watched"] = s.Consoles.Watched()
	}
	return status, nil
}

func (s *Service) readLog(ctx context.Context, topic event.Topic, query string) (Log, error) {
	given, isGiven := strings.CutPrefix(query, "after=")
	after, err := strconv.Atoi(given)
	if query != "" && (!isGiven || err != nil || after < 0) {
		return Log{}, fmt.Errorf("a log takes only ?after=NUMBER, and not ?%.40s", query)
	}
	events, missed, now := s.Events.Since(topic, after)
	s.mu.Lock()
	defer s.mu.Unlock()
	reader := caller.From(ctx).ID + " " + string(topic)
	if !isGiven {
		missed = max(missed-s.readTo[reader], 0)
	}
	if len(s.readTo) > limits.KnownClients*len(Topics) {
		clear(s.readTo)
	}
	s.readTo[reader] = now.Sequence
	return Log{append([]event.Event{}, events...), now.Sequence, missed}, nil
}
