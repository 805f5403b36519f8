package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/edit"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/jsonc"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui"
)

// Show is a side of an app.
type Show string

// Enum lists the values for a tool's schema.
func (Show) Enum() []string {
	return []string{"overview", "hotreload", "hotdesign", "documents", "studio", "events", "state"}
}

// Inspection says what to read of an app. It only reads resources.
type Inspection struct {
	App   string
	Show  Show
	Name  string // of a document or a state, or a resource's URI
	Until string // a regular expression that the value must come to match
}

// Seen is what has been read. Its JSON field names are a promise.
type Seen struct {
	App       string          `json:"app"`
	Pid       int             `json:"pid,omitempty"`
	Value     json.RawMessage `json:"value,omitempty"`
	Commands  []Command       `json:"commands,omitempty"`
	States    []string        `json:"states,omitempty"`
	Documents []string        `json:"documents,omitempty"`
	Resources []string        `json:"resources,omitempty"` // those that no show names
}

// Command is a tool of an app's.
type Command struct {
	Name      string   `json:"name"`
	Doc       string   `json:"doc,omitempty"`
	Arguments []string `json:"arguments,omitempty"`
}

// answering gives an app that can answer.
func (s *Service) answering(ctx context.Context, name string) (*link, error) {
	l, err := s.app(ctx, name)
	if err == nil && s.pausedIn(l) != "" {
		err = fmt.Errorf("%s is paused in %s. `debug_step action=continue` lets it go on", l.name, s.pausedIn(l))
	}
	return l, err
}

// Inspect reads an app. If that is restarted meanwhile, it reads the new one.
func (s *Service) Inspect(ctx context.Context, i Inspection) (Seen, error) {
	until, err := regexp.Compile(i.Until)
	if err != nil {
		return Seen{}, fmt.Errorf("until is not a regular expression: %w", err)
	}
	for last := "unread"; ; {
		l, err := s.answering(ctx, i.App)
		if err != nil {
			return Seen{}, err
		}
		seen, err := l.inspect(ctx, i)
		switch {
		case err == nil && until.Match(seen.Value):
			return seen, nil
		case err == nil:
			last = text.Clip(string(seen.Value), 500)
		case ctx.Err() == nil && !l.isEnding(ctx):
			return seen, err
		}
		if !ui.Pause(ctx, 50*time.Millisecond) {
			return seen, fmt.Errorf("the wait is over, and the value is %s", last)
		}
	}
}

// isEnding tells a broken connection from a refusal, after a failure.
func (l *link) isEnding(ctx context.Context) bool {
	select {
	case <-l.done:
	case <-time.After(50 * time.Millisecond):
	case <-ctx.Done():
	}
	return l.gone()
}

func (l *link) inspect(ctx context.Context, i Inspection) (seen Seen, err error) {
	seen = Seen{App: l.name, Pid: l.at.Pid}
	l.list(ctx)
	var uri string
	switch {
	case strings.Contains(i.Name, "://"):
		uri = i.Name
	case i.Name != "":
		state, document := l.resource("state/"+url.PathEscape(i.Name)), l.resource("hotdesign/documents/"+url.PathEscape(i.Name))
		if uri = state; i.Show != "state" && document != "" {
			uri = document
		} else if uri == "" {
			l.describe(ctx, &seen)
			return seen, fmt.Errorf("%s has no state or document %.60q, but: %s", l.name, i.Name, text.Some(slices.Concat(seen.States, seen.Documents), 30))
		}
	case i.Show == "overview":
		l.describe(ctx, &seen)
		return seen, ctx.Err()
	case i.Show == "events":
		return l.gather(ctx, seen, "hotreload/events", "hotdesign/events", "studio/events")
	default:
		uri = l.resource(map[Show]string{"hotreload": "hotreload/status", "hotdesign": "hotdesign/status", "documents": "hotdesign/documents", "studio": "studio/status", "state": "state"}[i.Show])
	}
	seen.Value, err = l.read(ctx, uri)
	return seen, err
}

func (l *link) gather(ctx context.Context, seen Seen, ends ...string) (_ Seen, err error) {
	all := map[string]json.RawMessage{}
	for _, end := range ends {
		if topic, _, _ := strings.Cut(end, "/"); l.resource(end) != "" && err == nil {
			all[topic], err = l.read(ctx, l.resource(end))
		}
	}
	seen.Value, _ = json.Marshal(all)
	return seen, err
}

var standard = text.NewPattern(`/(state|(hotreload|hotdesign|studio)/(status|events|documents(/.*)?))$`)

func (l *link) describe(ctx context.Context, seen *Seen) {
	for tool, err := range l.session.Tools(ctx, nil) {
		if err != nil || len(seen.Commands) == limits.ListItems {
			break
		}
		command := Command{Name: tool.Name, Doc: tool.Description}
		schema, _ := tool.InputSchema.(map[string]any)
		properties, _ := schema["properties"].(map[string]any)
		for name := range properties {
			command.Arguments = append(command.Arguments, name)
		}
		slices.Sort(command.Arguments)
		seen.Commands = append(seen.Commands, command)
	}
	seen.Documents = l.documents()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, uri := range l.resources {
		if _, state, ok := strings.Cut(uri, "://state/"); ok {
			state, _ = url.PathUnescape(state)
			seen.States = append(seen.States, state)
		} else if !standard().MatchString(uri) {
			seen.Resources = append(seen.Resources, uri)
		}
	}
}

// appStatuses gives each app's own status of a topic, or why there is none.
func (s *Service) appStatuses(ctx context.Context, topic event.Topic) []map[string]any {
	ctx, cancel := context.WithTimeout(ctx, limits.AppAnswer)
	defer cancel()
	s.apps.find(ctx)
	statuses := []map[string]any{}
	for _, l := range s.apps.connected() {
		status := map[string]any{"app": l.name, "pid": l.at.Pid}
		if raw, err := l.read(ctx, l.resource(string(topic)+"/status")); err != nil {
			status["error"] = err.Error()
		} else {
			status["status"] = raw
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// Called is what has come of a call of an app's tool. Its JSON field names are a promise.
type Called struct {
	App   string          `json:"app"`
	Value json.RawMessage `json:"value,omitempty"`
	// Edit is the writing of a design to its source, and Unwritten why that has failed after the app had taken it.
	Edit      *edit.Outcome `json:"edit,omitempty"`
	Unwritten string        `json:"unwritten,omitempty"`
	Unsent    bool          `json:"unsent,omitempty"` // because of a stop that no answer had given
	ui.Halt
}

// Call calls a tool of an app's, and returns early if a debugged program stops. It is never sent twice.
func (s *Service) Call(ctx context.Context, app, name, arguments string) (Called, error) {
	given := map[string]json.RawMessage{} // so that a number keeps all its digits
	if strings.TrimSpace(arguments) != "" && jsonc.Decode(arguments, &given) != nil {
		return Called{}, errors.New(`arguments must be one JSON object, such as {"name": "page"}`)
	}
	l, err := s.answering(ctx, app)
	if err != nil {
		return Called{}, err
	}
	c, source := Called{App: l.name}, ""
	// Vise writes a design back itself, so that it can be reviewed and undone.
	var document string
	if name == "hotdesign_update" && string(given["write"]) == "true" && json.Unmarshal(given["name"], &document) == nil {
		l.list(ctx)
		if at := slices.IndexFunc(l.registered(), func(d designed) bool { return d.Name == document }); at >= 0 {
			path, err := s.Roots.Write(ctx, l.registered()[at].Path)
			if err != nil {
				return c, err
			}
			source, given["write"] = path.Abs, json.RawMessage("false")
		}
	}
	calling, watch := s.Debug.Watch(ctx)
	defer watch.End()
	if c.Unsent = watch.Fired(); !c.Unsent {
		c.Value, err = l.call(calling, name, given)
	}
	if c.Session = watch.Report(ctx); c.Session != nil {
		if source != "" && !c.Unsent {
			c.Unwritten = "a stop came first. Once the app runs on, an update with only its version and write does that"
		}
		return c, nil
	}
	if _, refused := errors.AsType[refusal](err); err != nil && !refused && ctx.Err() == nil {
		if l.isEnding(ctx) {
			return c, fmt.Errorf("%s has ended during the call, which may have taken effect", l.name)
		}
		return c, fmt.Errorf("%s has failed: %w. app_inspect lists what it offers", l.name, err)
	}
	if s.relay(ctx, l); err == nil && source != "" {
		s.writeBack(ctx, l, document, source, &c)
	}
	return c, err
}

func (s *Service) writeBack(ctx context.Context, l *link, name, path string, c *Called) {
	var document struct{ Text string }
	raw, err := l.read(ctx, l.resource("hotdesign/documents/"+url.PathEscape(name)))
	if err == nil {
		err = json.Unmarshal(raw, &document)
	}
	if err == nil {
		var outcome edit.Outcome
		if outcome, err = s.Edits.Apply(ctx, []edit.Op{{Target: text.Target{Raw: path, Path: path}, New: &document.Text}}); err == nil {
			c.Edit = &outcome
			c.Value, _ = l.call(ctx, "hotreload_reload", map[string]any{"name": name}) // by which it learns that they agree
		}
	}
	if err != nil {
		c.Unwritten = err.Error()
	}
}
