package code

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/lsp"
	"github.com/vise-ide/vise/internal/proc"
)

// A server is one running language server. Its goroutines end with its process, which stop ends.
//
// The disk is the only truth: a file that is open in the server has the text that is on disk, and
// is closed when that changes.
type server struct {
	key     serverKey
	row     *backend.Server
	process *proc.Process
	client  *lsp.Client
	feeds   []*files.Feed
	ready   chan struct{} // closed once its answers are whole
	// turn is held by the one call that is using the server. It keeps changes and questions in
	// order, and pyright abandons a search for references when it is sent another.
	turn     chan struct{}
	kept     []*files.File   // open between turns, oldest first; guarded by turn
	unloaded map[string]bool // changed files whose package it may not have loaded; guarded by turn
	misled   []string        // files that it was shown with a text that is not on disk; guarded by turn
	narrowed bool            // see backend.Server.Narrowed
	// libraries holds when each folder of installed packages last changed, for Server.Restarts.
	libraries map[string]time.Time

	users    int       // guarded by the service's mutex
	lastUsed time.Time // likewise
}

// errOutdated says that a server has to be started anew to see a change.
var errOutdated = errors.New("its settings or packages have changed")

func (srv *server) start(spec proc.Spec, values backend.Values) error {
	process, err := proc.Start(spec)
	if err != nil {
		return err
	}
	srv.process, srv.ready, srv.turn = process, make(chan struct{}), make(chan struct{}, 1)
	loaded := make(chan struct{})
	markLoaded := sync.OnceFunc(func() { close(loaded) })
	srv.client = lsp.Connect(process.Stdout, process.Stdin, lsp.Options{
		Root: srv.key.dir, Init: values.In(srv.row.Init), Settings: values.In(srv.row.Settings), CountsBOM: srv.row.CountsBOM,
		OnNotice: func(message string) {
			if srv.row.Ready != "" && compiled(srv.row.Ready).MatchString(message) {
				markLoaded()
			}
		},
	})
	if srv.row.Ready == "" {
		markLoaded()
	}
	go func() {
		// No call's deadline applies: the next call can use a server that was too slow for this one.
		if err := srv.client.Initialize(context.Background()); err != nil {
			fmt.Fprintln(process.Log, err)
			process.Stop()
			return
		}
		select {
		case <-loaded:
			close(srv.ready)
		case <-srv.client.Done():
		}
	}()
	return nil
}

func (srv *server) stop() {
	for _, feed := range srv.feeds {
		feed.Close()
	}
	if srv.process != nil {
		srv.process.Stop()
		<-srv.client.Done()
	}
}

func (srv *server) isReady() bool { return isClosed(srv.ready) }
func (srv *server) isGone() bool  { return isClosed(srv.client.Done()) }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// use waits for the server to be ready and free, brings it up to the disk, and runs ask.
func (srv *server) use(ctx context.Context, s *Service, ask func(*turn) error) error {
	select {
	case <-srv.ready:
	case <-srv.client.Done():
		return lsp.ErrGone
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case srv.turn <- struct{}{}:
		defer func() { <-srv.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	t := &turn{server: srv}
	defer t.end()
	if err := t.catchUp(ctx, s); err != nil {
		return err
	}
	return ask(t)
}

func (srv *server) librariesChanged() bool {
	for dir, then := range srv.libraries {
		if !modified(dir).Equal(then) {
			return true
		}
	}
	return false
}

func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
