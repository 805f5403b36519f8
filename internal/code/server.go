package code

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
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
	started chan struct{} // closed after the handshake
	notices *notices
	scratch string
	loose   bool   // its project has no root file
	lacks   string // what its project lacks; see backend.Server.Lacking
	// turn is held by the one call that is using the server. It keeps changes and questions in
	// order, and pyright abandons a search for references when it is sent another.
	turn     chan struct{}
	kept     []*files.File    // open between turns, oldest first; guarded by turn
	unloaded map[string]bool  // changed files whose package it may not have loaded; guarded by turn
	created  map[string]bool  // files that have come since it started; guarded by turn
	misled   []string         // files that it was shown with a text that is not on disk; guarded by turn
	parsed   map[string]parse // for backend.KnowsParsed; guarded by turn
	// For backend.OfBuild, guarded by turn: the end of the build that runs, whether a file has changed
	// since that began, and whether what stands published is current.
	building            <-chan struct{}
	changedSince, built bool
	narrowed            bool // see backend.Server.Narrowed
	// libraries holds when each folder of installed packages last changed, for Server.Restarts.
	libraries map[string]time.Time

	outdated atomic.Bool // it was stopped so as to see a change, and did not crash

	users    int         // guarded by the service's mutex
	lastUsed time.Time   // likewise
	idle     *time.Timer // likewise
	mourned  bool        // likewise: its crash has been counted
}

// errOutdated says that a server has to be started anew to see a change.
var errOutdated = errors.New("its settings or packages have changed")

func (srv *server) start(spec proc.Spec, values backend.Values) error {
	process, err := proc.Start(spec)
	if err != nil {
		return err
	}
	srv.process, srv.started, srv.turn, srv.notices = process, make(chan struct{}), make(chan struct{}, 1), newNotices(srv.row)
	srv.client = lsp.Connect(process.Stdout, process.Stdin, lsp.Options{
		Root: srv.key.dir, Init: values.In(srv.row.Init), Settings: values.In(srv.row.Settings), CountsBOM: srv.row.CountsBOM,
		OnNotice: srv.notices.hear,
	})
	go func() {
		// No call's deadline applies: the next call can use a server that was too slow for this one.
		if err := srv.client.Initialize(context.Background()); err != nil {
			fmt.Fprintln(process.Log, err)
			process.Stop()
			return
		}
		close(srv.started)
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

func (srv *server) isReady() bool {
	settled, _ := srv.notices.state()
	return isClosed(srv.started) && isClosed(settled)
}

func (srv *server) isGone() bool { return isClosed(srv.client.Done()) }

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
	if err := srv.awaitReady(ctx); err != nil {
		return err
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
	srv.notices.takeDoubts() // they were about another call's answers
	return ask(t)
}

func (srv *server) await(ctx context.Context, event <-chan struct{}) error {
	select {
	case <-event:
		return nil
	case <-srv.client.Done():
		return lsp.ErrGone
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (srv *server) awaitReady(ctx context.Context) error {
	if err := srv.await(ctx, srv.started); err != nil {
		return err
	}
	settled, _ := srv.notices.state()
	return srv.await(ctx, settled)
}

// gaps says why the server's answers may be short or wrong.
func (srv *server) gaps() []string {
	if _, trouble := srv.notices.state(); trouble != "" {
		return []string{srv.row.Name + " says: " + trouble}
	}
	if srv.lacks != "" {
		return []string{srv.lacks}
	}
	return nil
}

func (srv *server) librariesChanged() bool {
	for dir, then := range srv.libraries {
		if !files.Modified(dir).Equal(then) {
			return true
		}
	}
	return false
}
