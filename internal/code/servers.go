package code

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/lsp"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/roots"
)

// serverKey tells apart servers that could give different answers. Clients with the same
// toolchain and settings share one.
type serverKey struct {
	project
	program, toolchain, environment string
	found                           string // see backend.Server.Finds
}

// ask runs a question on a project's server, which it starts if need be. If the server dies, it
// starts another and asks again, so the question must have no effect besides its answer.
func (s *Service) ask(ctx context.Context, p project, question func(*turn) error) error {
	for attempt := 1; ; attempt++ {
		srv, err := s.acquire(ctx, p)
		if err != nil {
			return err
		}
		name := srv.row.Name
		if srv.isReady() {
			caller.Progress(ctx, "waiting for "+name)
		} else {
			caller.Progress(ctx, name+" is still starting")
		}
		err = srv.use(ctx, s, question)
		lost := errors.Is(err, lsp.ErrGone) || errors.Is(err, errOutdated)
		s.release(srv, lost)
		switch {
		case errors.Is(err, context.DeadlineExceeded) && !srv.isReady():
			return &unanswered{name + " is still starting. Repeat the call, with a longer wait if need be"}
		case errors.Is(err, context.DeadlineExceeded):
			return &unanswered{name + " has not answered yet, and may still be starting or indexing. Repeat the call, with a longer wait if need be"}
		case !lost:
			s.noteAnswer(srv)
			return err
		case srv.outdated.Load() && attempt < 5:
		case srv.outdated.Load():
			return &unanswered{name + " had to be restarted again and again, as " + errOutdated.Error() + ". Repeat the call"}
		default:
			if c := s.noteCrash(srv); c.count >= 3 || attempt >= 5 {
				return &unanswered{fmt.Sprintf("%s crashed, and again when it was restarted: it %s", name, c.cause)}
			}
		}
	}
}

// unanswered says that a server gave no answer at all, as against refusing the question.
type unanswered struct{ reason string }

func (e *unanswered) Error() string { return e.reason }

func (s *Service) acquire(ctx context.Context, p project) (*server, error) {
	row, program, err := s.serverFor(ctx, p)
	if err != nil {
		return nil, err
	}
	env, toolchain := caller.From(ctx).Env, ""
	if len(p.lang.Toolchain.Names) > 0 {
		if toolchain, err = s.backends.Toolchain(ctx, p.lang, p.dir); err != nil {
			return nil, err
		}
	}
	key := serverKey{p, program.Path, toolchain, strings.Join(s.backends.Settings(ctx, p.lang, toolchain), "\x00"), newestIn(p.dir, row.Finds)}
	if srv := s.adopt(key, nil); srv != nil {
		return srv, nil
	}
	if err := s.backOff(ctx, key, row.Name); err != nil {
		return nil, err
	}

	// Subscribe before the server reads anything, so that no change falls in between.
	fresh := &server{key: key, row: row, libraries: map[string]time.Time{}, unloaded: map[string]bool{}, created: map[string]bool{}, parsed: map[string]parse{}}
	if fresh.loose = !hasRootAbove(p.lang, p.dir); !fresh.loose && key.found == "" {
		fresh.lacks = row.Lacking
	}
	fresh.feeds = append(fresh.feeds, s.treeOf(p.dir).Subscribe(func(path string) bool {
		return p.lang.Concerns(path) || p.lang.BuildRules != "" && roots.Within(p.dir, path)
	}))
	fresh.narrowed = row.Narrowed != "" && slices.ContainsFunc(p.lang.Roots, func(name string) bool {
		return compiled(row.Narrowed).MatchString(files.Text(filepath.Join(p.dir, name)))
	})
	for _, dir := range p.linked() {
		if !roots.Within(s.roots.Workspace, dir) && !roots.Within(p.dir, dir) {
			fresh.feeds = append(fresh.feeds, s.treeOf(dir).Subscribe(p.lang.Concerns))
		}
	}
	if row.Restarts {
		for _, dir := range slices.Concat(s.backends.Libraries(ctx, p.lang, p.dir), s.watched(p, row)) {
			fresh.libraries[dir] = files.Modified(dir)
		}
	}
	if toolchain != "" {
		env = p.lang.Toolchain.Environ(env, toolchain)
	}
	values := s.values(ctx, fresh)
	env = program.Environ(env).With(values.Words(row.Env)...)
	err = fresh.start(proc.Spec{Command: program.Command(values.Words(row.Args)...), Dir: p.dir, Env: env, Pipes: true}, values)
	if err != nil {
		fresh.stop()
		return nil, err
	}
	srv := s.adopt(key, fresh)
	if srv != fresh {
		fresh.stop() // another call was quicker, or the service has closed
	}
	if srv == nil {
		return nil, errors.New("the workspace server is shutting down")
	}
	if spare := s.evict(); spare != nil {
		spare.stop()
	}
	return srv, nil
}

// adopt gives the server for a key and counts one more user. Where there is none, fresh becomes it.
func (s *Service) adopt(key serverKey, fresh *server) *server {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.servers[key] == nil && fresh != nil && !s.closed {
		s.servers[key] = fresh
	}
	srv := s.servers[key]
	if srv != nil {
		srv.users++
		srv.lastUsed = time.Now()
	}
	return srv
}

func (s *Service) release(srv *server, lost bool) {
	s.mu.Lock()
	if srv.users--; srv.idle != nil {
		srv.idle.Stop()
	}
	if !lost {
		srv.idle = time.AfterFunc(cmp.Or(time.Duration(srv.row.IdleSeconds)*time.Second, limits.LanguageIdle), func() { s.retire(srv) })
	}
	if lost && s.servers[srv.key] == srv {
		delete(s.servers, srv.key)
	}
	s.mu.Unlock()
	if lost {
		srv.stop()
	}
}

// retire stops a server, unless a call is using it.
func (s *Service) retire(srv *server) {
	s.mu.Lock()
	idle := srv.users == 0 && s.servers[srv.key] == srv
	if idle {
		delete(s.servers, srv.key)
	}
	s.mu.Unlock()
	if idle {
		srv.stop()
	}
}

// evict takes out the server that has been idle longest, if there are too many.
func (s *Service) evict() *server {
	s.mu.Lock()
	defer s.mu.Unlock()
	idle := slices.DeleteFunc(slices.Collect(maps.Values(s.servers)), func(srv *server) bool { return srv.users > 0 })
	if len(s.servers) <= limits.LanguageServers || len(idle) == 0 {
		return nil
	}
	oldest := slices.MinFunc(idle, func(a, b *server) int { return a.lastUsed.Compare(b.lastUsed) })
	delete(s.servers, oldest.key)
	return oldest
}

// ServerState describes a language server. Its JSON field names are a promise.
type ServerState struct {
	Name    string `json:"name"`
	Project string `json:"project"`
	State   string `json:"state"` // starting, ready or crashed
	Pid     int    `json:"pid"`
}

// Servers describes the language servers that have been started.
func (s *Service) Servers() []ServerState {
	s.mu.Lock()
	defer s.mu.Unlock()
	states := []ServerState{}
	for _, srv := range s.servers {
		state := ServerState{srv.row.Name, s.roots.Path(srv.key.dir).Shown, "starting", srv.process.Pid}
		if srv.isGone() {
			state.State = "crashed"
		} else if srv.isReady() {
			state.State = "ready"
		}
		states = append(states, state)
	}
	slices.SortFunc(states, func(a, b ServerState) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Project, b.Project), cmp.Compare(a.Pid, b.Pid))
	})
	return states
}
