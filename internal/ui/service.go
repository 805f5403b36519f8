// Package ui sees and drives running apps. A view is a page or a desktop app. Its driver, in a subpackage, reads a tree of
// elements and makes input; refs, folding, searching, waiting and telling what changed are the same for all.
package ui

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/console"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/display"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// Uses is what the service needs from the rest of the workspace.
type Uses struct {
	Roots    *roots.Roots
	Backends *backend.Finder
	Jobs     *job.Registry
	Consoles *console.Service
	Debug    *debug.Service
	Display  *display.Service
	Events   *event.Stream
	Scratch  *home.Scratch
	Engines  []Engine
	Desktop  Desktop
	Pictures string // the folder of the latest screenshots
}

// Service holds a workspace's views and browsers. Its owner calls Close.
type Service struct {
	Uses
	files   fileServer
	opening chan struct{} // a token that is held while a browser is started or ended

	mu       sync.Mutex // guards the fields below, and those of each view; it is not held across a call to a driver
	views    []*view    // oldest first, with the latest that are gone
	browsers map[string]Browser
	counts   map[string]int // of views, by kind
	refs     map[string]*ref
	named    int
	current  map[string]*view // by client
	held     map[string]*held // by client
	closed   bool
}

// New makes the service, which starts nothing yet.
func New(uses Uses) *Service {
	return &Service{
		Uses: uses, files: fileServer{roots: uses.Roots}, opening: make(chan struct{}, 1),
		browsers: map[string]Browser{}, counts: map[string]int{}, refs: map[string]*ref{}, current: map[string]*view{}, held: map[string]*held{},
	}
}

// view is an open page or app.
type view struct {
	Surface
	service *Service
	id      string // such as "page 1"
	browser string // of a page: its program, or the address at which it was joined
	program *job.Job
	owned   bool          // ui_open has started that program
	turn    chan struct{} // a token that is held while steps are taken

	reserved bool
	latest   *tree
	items    map[string]item
	refs     map[string]*ref  // by identity
	told     map[string]*told // by client
}

// told is what a client knows of a view.
type told struct {
	tree   *tree
	serial int
}

// Summary describes a view. Its JSON field names are a promise.
type Summary struct {
	View  string `json:"view"`
	Title string `json:"title,omitempty"`
	URL   string `json:"url,omitempty"`
}

// summary needs the service's mutex.
func (v *view) summary() Summary {
	if v.latest == nil {
		return Summary{View: v.id}
	}
	return Summary{v.id, text.Clip(v.latest.Name, 200), text.Clip(v.service.files.shown(v.latest.Value), 300)}
}

func (v *view) joined() bool { return strings.Contains(v.browser, ":") }

func (v *view) gone() bool {
	_, ended := v.Record().State()
	return ended != ""
}

// add makes a view of a surface, or gives the one that it has. The mutex is held.
func (s *Service) add(kind string, surface Surface) (v *view, isNew bool) {
	if at := slices.IndexFunc(s.views, func(v *view) bool { return v.Surface == surface }); at >= 0 {
		return s.views[at], false
	}
	if at := slices.IndexFunc(s.views, (*view).gone); at >= 0 && len(s.views) >= limits.Views {
		old := s.views[at]
		s.views = slices.Delete(s.views, at, at+1)
		maps.DeleteFunc(s.refs, func(_ string, r *ref) bool { return r.view == old })
		maps.DeleteFunc(s.current, func(_ string, v *view) bool { return v == old })
	}
	s.counts[kind]++
	v = &view{
		Surface: surface, service: s, id: fmt.Sprintf("%s %d", kind, s.counts[kind]), turn: make(chan struct{}, 1),
		items: map[string]item{}, refs: map[string]*ref{}, told: map[string]*told{},
	}
	s.views = append(s.views, v)
	return v, true
}

// adopt makes views of the tabs that pages or people have opened, and gives those. The mutex is held.
func (s *Service) adopt() (opened []*view) {
	for _, name := range slices.Sorted(maps.Keys(s.browsers)) {
		for _, page := range s.browsers[name].Pages() {
			if v, isNew := s.add("page", page); isNew {
				v.browser, opened = name, append(opened, v)
			}
		}
	}
	for _, v := range s.views {
		if v.gone() {
			v.items, v.told = map[string]item{}, map[string]*told{}
		}
	}
	return opened
}

// open lists the views that are not gone. The mutex is held.
func (s *Service) open() []*view { return slices.DeleteFunc(slices.Clone(s.views), (*view).gone) }

// Overview lists the open views, as they were last read.
func (s *Service) Overview() (all []Summary) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.adopt()
	for _, v := range s.open() {
		all = append(all, v.summary())
	}
	return all
}

// IsView reports whether an id has the form of a view's.
func IsView(id string) bool { return viewID().MatchString(id) }

var viewID = text.NewPattern(`^(?i)\s*(page ?\d*|app \d+)\s*$`)

// find gives the view that a call is about, and makes it the client's current one. With no id, that is the view of
// the first ref among the elements, or else the one that the client has last used.
func (s *Service) find(ctx context.Context, id string, elements ...Element) (*view, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.adopt()
	client, open := caller.From(ctx).ID, s.open()
	v := s.current[client]
	if r := s.refs[firstRef(elements...)]; r != nil {
		v = r.view
	} else if v == nil && len(open) > 0 {
		v = open[len(open)-1]
	}
	if want := strings.ToLower(strings.ReplaceAll(id, " ", "")); want != "" && (v == nil || !strings.HasPrefix(v.id, want+" ")) {
		v = nil
		for _, each := range slices.Concat(s.views, open) {
			if kind, number, _ := strings.Cut(each.id, " "); want == kind+number || want == kind || want == number {
				v = each
			}
		}
	}
	switch {
	case v == nil && id != "" && len(open) > 0:
		return nil, fmt.Errorf("there is no view %.40q.%s", id, s.others())
	case v == nil:
		return nil, errors.New("no page or app is open. ui_open opens one")
	case v.gone():
		return nil, s.lost(v)
	}
	s.use(client, v)
	return v, nil
}

// Use makes a view the client's current one.
func (s *Service) Use(ctx context.Context, id string) {
	if id != "" {
		_, _ = s.find(ctx, id) // it may have been closed
	}
}

// use needs the mutex.
func (s *Service) use(client string, v *view) {
	if len(s.current) > limits.KnownClients {
		clear(s.current)
	}
	s.current[client] = v
}

// lost says why a view is gone. The mutex is held.
func (s *Service) lost(v *view) error {
	_, ended := v.Record().State()
	return fmt.Errorf("%s is gone: %s. ui_open opens another.%s", v.id, ended, s.others())
}

func (s *Service) others() string {
	var names []string
	for _, v := range s.open() {
		names = append(names, strings.TrimSuffix(fmt.Sprintf("%s %.40q", v.id, v.summary().Title), ` ""`))
	}
	if names == nil {
		return ""
	}
	return " Open, to give as view: " + text.Some(names, 10)
}

// read gives the present tree.
func (v *view) read(ctx context.Context, r Reading) (*tree, error) {
	r.Frames = func(address string) error { return v.service.files.admits(ctx, address) }
	root, err := v.Tree(ctx, r)
	if err != nil {
		return nil, err
	}
	v.service.mu.Lock()
	defer v.service.mu.Unlock()
	return v.index(root), nil
}

// page gives the view as one, or says that only those can do something.
func (v *view) page(can string) (Page, error) {
	if page, ok := v.Surface.(Page); ok {
		return page, nil
	}
	return nil, fmt.Errorf("%s is a desktop app, and only a page %s", v.id, can)
}

// CloseAll closes every view and browser.
func (s *Service) CloseAll() {
	s.mu.Lock()
	views, browsers := slices.Clone(s.views), s.browsers
	s.browsers = map[string]Browser{}
	for client, h := range s.held {
		h.drop()
		delete(s.held, client)
	}
	s.mu.Unlock()
	for _, v := range views {
		if v.Record().End("it was closed"); v.browser == "" {
			v.Close()
		}
	}
	for _, b := range browsers {
		b.Close()
	}
}

// Close ends all, and anything that is opened later.
func (s *Service) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.CloseAll()
	s.files.close()
}
