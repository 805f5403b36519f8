package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/console"
	"github.com/vise-ide/vise/internal/display"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/loopback"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/running"
	"github.com/vise-ide/vise/internal/text"
)

// Opening says what to open.
type Opening struct {
	URL      string
	Browser  string
	NewTab   bool
	Program  project.LaunchRequest
	Attach   string // a browser's :port; or a program, a session, or a process's id or name
	Viewport Size
	Reserved bool // no later opening takes its tab
}

// Size is such as "1280x720".
type Size struct{ image.Point }

var sizeSyntax = text.NewPattern(`^\s*(\d{1,6})\s*[xX×,*]\s*(\d{1,6})\s*$`)

// UnmarshalText lets a tool declare an argument as a Size.
func (s *Size) UnmarshalText(raw []byte) error {
	const least = 50
	if size := sizeSyntax().FindStringSubmatch(string(raw)); size != nil {
		s.X, _ = strconv.Atoi(size[1])
		s.Y, _ = strconv.Atoi(size[2])
	}
	if min(s.X, s.Y) < least || max(s.X, s.Y) > limits.PictureSide {
		return fmt.Errorf("a size is such as 1280x720, with each side from %d to %d, and not %.30q", least, limits.PictureSide, raw)
	}
	return nil
}

var portSyntax = text.NewPattern(`^\s*(:\d+$|[\w.\[\]:]+:\d+$|(http|ws)://)`)

// Open opens a page or an app, and gives all that it shows.
func (s *Service) Open(ctx context.Context, o Opening) (Outcome, error) {
	joins := portSyntax().MatchString(o.Attach)
	web := o.URL != "" || joins
	switch {
	case o.Program.Program != "" && (web || o.Attach != ""), o.URL != "" && o.Attach != "" && !joins:
		return Outcome{}, errors.New("give one of url, program and attach. Only a browser's :port as attach goes with url. To open a server's page, start it with run first")
	case !web && o.Program.Program+o.Attach == "":
		return Outcome{}, errors.New("give url, program or attach; or close=true")
	case !web && (o.Browser != "" || o.NewTab), o.Program.Program == "" && len(o.Program.Args)+len(o.Program.Env) > 0:
		return Outcome{}, errors.New("browser and new_tab go with url, and args and env with program")
	}
	var address string
	var err error
	if o.URL != "" {
		if address, err = s.files.locate(ctx, o.URL); err != nil {
			return Outcome{}, err
		}
	}
	w := s.watch(ctx)
	defer w.end()
	var v *view
	if web {
		v, err = s.openPage(ctx, o, joins)
	} else {
		v, err = s.openApp(ctx, w, o)
	}
	if err != nil {
		if halt := w.halt(ctx, false); halt.Session != nil {
			return Outcome{Halt: halt}, nil
		}
		return Outcome{}, err
	}
	s.mu.Lock()
	s.use(caller.From(ctx).ID, v)
	v.toldTo(ctx).tree, v.reserved = nil, v.reserved || o.Reserved
	s.mu.Unlock()
	var steps []Step
	if o.Viewport.X > 0 {
		steps = append(steps, Step{Action: "resize", Value: fmt.Sprintf("%dx%d", o.Viewport.X, o.Viewport.Y)})
	}
	if address != "" {
		steps = append(steps, Step{Action: "navigate", Value: o.URL})
	}
	outcome, err := v.perform(ctx, w, steps, true)
	if outcome.Steps, outcome.Done = 0, 0; err != nil {
		outcome.View = v.id // which stays open
	} else if joins {
		outcome.Opened = slices.DeleteFunc(s.Overview(), func(other Summary) bool { return other.View == outcome.View })
	}
	return outcome, err
}

func (s *Service) hold(ctx context.Context) (release func(), err error) {
	select {
	case s.opening <- struct{}{}:
		return func() { <-s.opening }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *Service) hasRoom() error {
	if open := s.open(); len(open) >= limits.Views {
		return fmt.Errorf("%d pages and apps are open, which is the limit. `ui_open close=true` closes one", len(open))
	}
	return nil
}

// openPage gives the client's present page if that is in the browser that is meant, and else a new one.
func (s *Service) openPage(ctx context.Context, o Opening, joins bool) (*view, error) {
	release, err := s.hold(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	s.mu.Lock()
	present := s.current[caller.From(ctx).ID]
	s.mu.Unlock()
	name := o.Browser
	if present != nil && present.browser != "" && name == "" && !joins && (!present.gone() || !present.joined()) {
		name = present.browser
	}
	var b Browser
	if joins {
		name, b, err = s.join(ctx, o.Attach, o.Browser)
	} else {
		name, b, err = s.launch(ctx, name)
	}
	if err != nil {
		return nil, err
	}
	if present != nil && present.browser == name && !present.gone() && !present.reserved && !o.NewTab && !joins {
		return present, nil
	}
	pages := b.Pages()
	if !joins || o.URL != "" || len(pages) == 0 {
		s.mu.Lock()
		err = s.hasRoom()
		s.mu.Unlock()
		if pages = make([]Page, 1); err == nil {
			pages[0], err = b.NewPage(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.adopt()
	v, _ := s.add("page", pages[len(pages)-1])
	v.browser = name
	return v, nil
}

func (s *Service) running(name string) Browser {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.browsers[name]; b != nil {
		select {
		case <-b.Done():
		default:
			return b
		}
	}
	return nil
}

func (s *Service) keep(name string, b Browser) (string, Browser, error) {
	s.mu.Lock()
	old, closed := s.browsers[name], s.closed
	if !closed {
		s.browsers[name] = b
	}
	s.mu.Unlock()
	if old != nil {
		old.Close()
	}
	if closed {
		b.Close()
		return "", nil, errors.New("the workspace server is leaving")
	}
	return name, b, nil
}

// launch gives the browser of a name, or with none the first that is installed, and starts it if need be.
func (s *Service) launch(ctx context.Context, wanted string) (string, Browser, error) {
	if b := s.running(wanted); b != nil {
		return wanted, b, nil
	}
	var missing error
	for _, engine := range s.Engines {
		for _, name := range engine.Programs {
			if wanted != "" && wanted != name {
				continue
			} else if b := s.running(name); b != nil {
				return name, b, nil
			}
			found, err := s.Backends.Find(ctx, name, s.Roots.Workspace)
			if err != nil {
				missing = cmp.Or(missing, err)
				continue
			}
			dir, err := s.Scratch.Folder()
			if err != nil {
				return "", nil, err
			}
			caller.Progress(ctx, "starting "+name)
			b, err := engine.Launch(ctx, found, dir)
			if err != nil {
				return "", nil, fmt.Errorf("could not start %s: %w", name, err)
			}
			return s.keep(name, b)
		}
	}
	if wanted == "" {
		missing = fmt.Errorf("there is no Chromium, Chrome, Edge or Firefox: %w", missing)
	}
	return "", nil, cmp.Or(missing, fmt.Errorf("the browser at %s has left", wanted))
}

func (s *Service) join(ctx context.Context, attach, wanted string) (string, Browser, error) {
	u, err := url.Parse(complete(attach))
	if err != nil || !loopback.Is(u.Hostname()) || u.Port() == "" {
		return "", nil, fmt.Errorf("a browser is joined at a port of this machine, such as :9222, and not at %.60q", attach)
	}
	// Both families listen on this address, and Firefox refuses a name.
	address := net.JoinHostPort(strings.Replace(strings.ToLower(u.Hostname()), "localhost", "127.0.0.1", 1), u.Port())
	if b := s.running(address); b != nil {
		return address, b, nil
	}
	var failures []string
	for _, engine := range s.Engines {
		if wanted == "" || slices.Contains(engine.Programs, wanted) {
			b, err := engine.Join(ctx, address)
			if err == nil {
				return s.keep(address, b)
			}
			failures = append(failures, fmt.Sprintf("as %s: %v", engine.Programs[0], err))
		}
	}
	return "", nil, fmt.Errorf("no browser can be joined at %s. It must have been started with --remote-debugging-port=%s\n%s", address, u.Port(), strings.Join(failures, "\n"))
}

// openApp starts or finds a program, and waits for its window.
func (s *Service) openApp(ctx context.Context, w *watch, o Opening) (*view, error) {
	s.mu.Lock()
	err := errors.Join(display.Supported(), s.hasRoom())
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	program, root, err := s.programOf(ctx, o)
	if err != nil {
		return nil, err
	}
	waiting, cancel := context.WithCancel(w.ctx)
	defer cancel()
	name := o.Attach
	if program != nil {
		name = fmt.Sprintf("%s (%s)", program.ID, program.Title)
		go func() { // ends with waiting
			select {
			case <-program.Done():
				cancel()
			case <-waiting.Done():
			}
		}()
	}
	caller.Progress(ctx, "waiting for a window of "+name)
	app, err := s.Desktop.Attach(waiting, root)
	switch {
	case err != nil && program != nil && !program.Running():
		return nil, fmt.Errorf("there is no window, because %s", endOf(program))
	case err != nil && errors.Is(ctx.Err(), context.Canceled) && o.Attach == "":
		program.Stop()
		return nil, err
	case err != nil && ctx.Err() != nil && program != nil:
		return nil, fmt.Errorf("%s has shown no window yet: %w. `ui_open attach=%q` waits on", name, err, program.ID)
	case err != nil:
		return nil, fmt.Errorf("cannot open %s: %w", name, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range s.open() {
		if other, ok := v.Surface.(App); ok && other.Process().Pid == app.Process().Pid {
			app.Close()
			return v, nil
		}
	}
	v, _ := s.add("app", app)
	v.program, v.owned = program, o.Attach == ""
	return v, nil
}

// programOf gives the job of an app if Vise runs it, and the way to learn the process from which it descends.
func (s *Service) programOf(ctx context.Context, o Opening) (j *job.Job, root func() int, err error) {
	kind := strings.ToLower(strings.TrimRight(strings.TrimSpace(o.Attach), " 0123456789"))
	switch {
	case o.Attach == "":
		if caller.From(ctx).Env.Get("DISPLAY") == "" {
			if ctx, err = s.Display.Private(ctx); err != nil {
				return nil, nil, err
			}
		}
		p, err := s.Consoles.Start(ctx, console.Request{LaunchRequest: o.Program})
		if err != nil {
			return nil, nil, err
		}
		j = p.Job
	case kind == console.Kind || kind == "session":
		if j, err = s.Jobs.Find(o.Attach); err != nil {
			return nil, nil, err
		}
	default:
		process, err := running.Find(ctx, o.Attach)
		return nil, func() int { return process.Pid }, err
	}
	return j, func() int { return cmp.Or(s.Debug.Pid(j.ID), int(j.Pid.Load())) }, nil
}

// Shut closes a view. It ends a program that Open has started, and a browser with its last page. It lets go of what was joined.
func (s *Service) Shut(ctx context.Context, id string) (Summary, error) {
	release, err := s.hold(ctx)
	if err != nil {
		return Summary{}, err
	}
	defer release()
	v, err := s.find(ctx, id)
	if err != nil {
		return Summary{}, err
	}
	s.mu.Lock()
	summary := v.summary()
	delete(s.current, caller.From(ctx).ID)
	others := slices.DeleteFunc(s.open(), func(other *view) bool { return other == v || other.browser != v.browser })
	b, whole := s.browsers[v.browser], len(others) == 0 || v.joined()
	if whole {
		delete(s.browsers, v.browser)
	}
	s.mu.Unlock()
	v.Record().End("it was closed")
	if v.Close(); v.owned {
		v.program.Stop()
	}
	if b != nil && whole {
		b.Close()
	}
	return summary, nil
}
