package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/loopback"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/running"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui"
)

// apps finds the hosts inside running apps. One goroutine looks for new ones while any program runs, or one that was given by its
// address is awaited back.
type apps struct {
	service *Service
	finding chan struct{} // a token that is held while connecting

	mu      sync.Mutex // guards the fields below
	folder  string     // in which apps announce themselves
	links   []*link    // oldest first, with the last of each that has gone
	awaited map[address]time.Time
}

// Announce gives a context whose programs tell Vise of their hosts.
func (s *Service) Announce(ctx context.Context) context.Context {
	if folder := s.apps.begin(); folder != "" {
		return caller.WithEnv(ctx, "APPHOST_ANNOUNCE="+folder)
	}
	return ctx
}

func (a *apps) begin() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.service; a.finding == nil && s.life.Err() == nil {
		a.finding, a.awaited = make(chan struct{}, 1), map[address]time.Time{}
		a.folder, _ = s.Scratch.Folder() // then no app announces itself
		s.work.Go(a.watch)
	}
	return a.folder
}

func (a *apps) watch() {
	s := a.service
	news := s.Events.Watch()
	defer news.Close()
	for {
		a.mu.Lock()
		expected := len(a.awaited) > 0
		a.mu.Unlock()
		if expected || slices.ContainsFunc(s.Jobs.Running(), func(j *job.Job) bool { return j.Kind != "job" }) {
			a.find(s.life)
			ui.Pause(s.life, 100*time.Millisecond) // a folder has no event that all platforms give
		} else {
			select {
			case <-news.Ready:
			case <-s.life.Done():
			}
		}
		if s.life.Err() != nil {
			return
		}
	}
}

func (a *apps) connected() []*link {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.links), (*link).gone)
}

// find connects to each app that has announced itself or is awaited. One that is paused in the debugger would not answer.
func (a *apps) find(ctx context.Context) {
	folder := a.begin()
	entries, _ := os.ReadDir(folder) // none has
	for _, entry := range entries {
		var at address
		raw, _ := os.ReadFile(filepath.Join(folder, entry.Name()))
		switch {
		case json.Unmarshal(raw, &at) != nil || at.Network != "tcp" || !isLocal(at.Address):
		case !running.Runs(at.Pid):
			os.Remove(filepath.Join(folder, entry.Name()))
		case a.service.Debug.PausedIn(at.Pid, "") == "":
			_, _ = a.reach(ctx, at) // it is tried again
		}
	}
	a.mu.Lock()
	var due []address
	for at, until := range a.awaited {
		if due = append(due, at); time.Now().After(until) {
			delete(a.awaited, at)
		}
	}
	a.mu.Unlock()
	for _, at := range due {
		_, _ = a.reach(ctx, at) // likewise
	}
}

func isLocal(hostPort string) bool {
	host, _, err := net.SplitHostPort(hostPort)
	return err == nil && loopback.Is(host)
}

// reach gives the link to an address, and makes it if need be.
func (a *apps) reach(ctx context.Context, at address) (*link, error) {
	existing := func() *link {
		all := a.connected()
		if i := slices.IndexFunc(all, func(l *link) bool { return l.at == at }); i >= 0 {
			return all[i]
		}
		return nil
	}
	if l := existing(); l != nil {
		return l, nil
	} else if a.begin(); len(a.connected()) >= limits.Apps {
		return nil, fmt.Errorf("%d apps are connected, which is the limit", limits.Apps)
	}
	select {
	case a.finding <- struct{}{}:
		defer func() { <-a.finding }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if l := existing(); l != nil {
		return l, nil
	}
	s := a.service
	l, err := s.connect(ctx, at)
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	if s.life.Err() != nil {
		a.mu.Unlock()
		return nil, errors.Join(s.life.Err(), l.conn.Close())
	}
	a.links = slices.DeleteFunc(a.links, func(old *link) bool { return old.gone() && (old.name == l.name || len(a.links) > 2*limits.Apps) })
	a.links = append(a.links, l)
	delete(a.awaited, at)
	s.Events.Log(event.Studio, event.Event{Kind: "connected", Source: l.name})
	s.work.Go(func() {
		if s.follow(l); at.Pid == 0 {
			a.mu.Lock()
			defer a.mu.Unlock()
			a.awaited[at] = time.Now().Add(limits.AppRestart)
			s.Events.Publish(event.Studio)
		}
	})
	a.mu.Unlock()
	s.relay(ctx, l)
	return l, nil
}

var addressSyntax = text.NewPattern(`^(?:tcp:(?://)?)?(?:(.+)@)?([\w.\[\]:]*):(\d{1,5})$`)

// parseAddress reads "unix:PATH" and "[TOKEN@][HOST]:PORT".
func (s *Service) parseAddress(written string) (at address, is bool, err error) {
	if path, ok := strings.CutPrefix(written, "unix:"); ok || filepath.IsAbs(written) || strings.HasSuffix(written, ".sock") {
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.Roots.Workspace, path)
		}
		if path, err = roots.Resolve(path); err == nil && s.Roots.Private != "" && roots.Within(s.Roots.Private, path) {
			err = errors.New("Access denied: that socket is in Vise's own folder")
		}
		return address{Name: written, Network: "unix", Address: path}, true, err
	}
	parts := addressSyntax().FindStringSubmatch(written)
	if parts == nil {
		return at, false, nil
	} else if parts[2] == "" {
		parts[2] = "localhost"
	}
	if at = (address{Name: parts[2] + ":" + parts[3], Network: "tcp", Address: parts[2] + ":" + parts[3], Token: parts[1]}); !isLocal(at.Address) {
		err = fmt.Errorf("an app is reached only on this machine, and not at %s", at.Address)
	}
	return at, true, err
}

// app gives the one that a call means: by its name, its program, its process or its address. It waits a little for one that is starting.
func (s *Service) app(ctx context.Context, wanted string) (*link, error) {
	wanted = strings.TrimSpace(wanted)
	at, isAddress, err := s.parseAddress(wanted)
	if err != nil {
		return nil, err
	} else if isAddress && !caller.From(ctx).May(caller.Run) && !s.apps.isKnown(at) {
		// Whatever listens there gets the token and the handshake, and may act on them.
		return nil, errors.New("connecting to a new address needs the run permission. A person turns it on with `--allow run`")
	}
	for late := time.Now().Add(limits.AppAnswer); ; {
		var fits []*link
		starting := false
		if isAddress {
			var l *link
			if l, err = s.apps.reach(ctx, s.apps.known(at)); !errors.Is(err, errAbsent) {
				return l, err
			}
			err, starting = fmt.Errorf("nothing listens at %s", at.Address), s.apps.wasLinked(at.Name)
		} else {
			s.apps.find(ctx)
			all := s.apps.connected()
			fits = slices.DeleteFunc(slices.Clone(all), func(l *link) bool { return !s.isMeant(ctx, l, wanted) })
			err, starting = noApp(wanted, all, fits), len(s.Jobs.Running()) > 0 || s.apps.wasLinked(wanted)
		}
		if len(fits) == 1 {
			return fits[0], nil
		} else if len(fits) > 1 || !starting || time.Now().After(late) || !ui.Pause(ctx, 50*time.Millisecond) {
			return nil, err
		}
	}
}

// known gives an address the token with which it has been reached before.
func (a *apps) known(at address) address {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, l := range a.links {
		if l.at.Pid == 0 && l.at.Address == at.Address && at.Token == "" {
			return l.at
		}
	}
	return at
}

func (a *apps) isKnown(at address) bool {
	at = a.known(at)
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.ContainsFunc(a.links, func(l *link) bool { return l.at == at })
}

func (a *apps) wasLinked(name string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.ContainsFunc(a.links, func(l *link) bool { return l.at.Pid == 0 && (name == "" || l.name == name) })
}

func (s *Service) isMeant(ctx context.Context, l *link, wanted string) bool {
	if wanted == "" || strings.EqualFold(l.name, wanted) || strconv.Itoa(l.at.Pid) == wanted {
		return true
	}
	j, err := s.Jobs.Find(wanted)
	return err == nil && l.at.Pid > 0 && (running.Descends(ctx, l.at.Pid, int(j.Pid.Load())) || running.Descends(ctx, l.at.Pid, s.Debug.Pid(j.ID)))
}

func noApp(wanted string, all, fits []*link) error {
	var names []string
	for _, l := range all {
		if names = append(names, l.name); l.at.Pid > 0 {
			names[len(names)-1] += fmt.Sprintf(" (pid %d)", l.at.Pid)
		}
	}
	switch {
	case len(fits) > 1:
		return fmt.Errorf("several apps fit, so give a name or a pid as app: %s", text.Some(names, 10))
	case len(all) > 0:
		return fmt.Errorf("there is no app %.60q. The apps are: %s", wanted, text.Some(names, 10))
	}
	return errors.New("no app with a host is running. One that embeds apphost announces itself under run and debug_start; " +
		"for another, give app as HOST:PORT or unix:PATH")
}
