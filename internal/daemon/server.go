package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/workspace"
)

// Why a server does not start, and why it leaves.
var (
	ErrRunning  = errors.New("this workspace already has a server")
	ErrReplaced = errors.New("a new binary replaces it")
	errStopped  = errors.New("it was stopped")
	errIdle     = errors.New("it was idle")
	errVanished = errors.New("its workspace, socket or record is gone")
)

const (
	// lockPatience outlasts another process's look at the life lock.
	lockPatience = 500 * time.Millisecond
	// peerPatience bounds each wait for a client that has stopped talking or listening.
	peerPatience = 30 * time.Second
	checkEvery   = time.Second
)

// Options say how a server runs.
type Options struct {
	Tools []*dispatch.Tool
	Idle  time.Duration // it leaves after this long with no call and nothing running; 0 means never
	Ready func(Record)  // called once it takes calls
	// Errands is called once. What the errands start must end with life.
	Errands func(life context.Context, d *dispatch.Dispatcher) (errands map[string]Errand, wait func())
}

// server has a goroutine that accepts, and two for each connection: one runs the call, and one
// waits for the client to hang up. Leaving cancels them all, and Serve waits for them.
type server struct {
	site       Site
	record     Record
	socket     string
	binary     binary
	folder     os.FileInfo // the workspace, as it was at the start
	dispatcher *dispatch.Dispatcher
	errands    map[string]Errand
	guests     *guests
	leave      context.CancelCauseFunc

	mu       sync.Mutex // guards the fields below, and makes a decision to leave atomic with them
	calls    int
	lastUsed time.Time
	chosen   map[string]string // by client: its own solution
}

// Serve is the workspace's server until ctx ends or it has a reason to leave. It gives ErrRunning
// if there is a server already, and ErrReplaced if it left for a new binary.
func Serve(ctx context.Context, site Site, options Options) error {
	s := &server{site: site, binary: binaryAt(ownPath()), lastUsed: time.Now()}
	if err := site.Prepare(); err != nil {
		return err
	}
	lock := site.lifeLock()
	defer lock.Close()
	patient, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	if _, err := lock.TryLockContext(patient, poll); errors.Is(err, context.DeadlineExceeded) {
		return ErrRunning
	} else if err != nil {
		return err
	}
	log, err := openLog(site.logPath())
	if err != nil {
		return err
	}
	defer log.file.Close()
	slog.SetDefault(slog.New(slog.NewTextHandler(log, nil)))

	unpin, err := pin(site.Root)
	if err != nil {
		return err
	}
	defer unpin() //nolint:errcheck // It was only read.
	listener, err := s.listen()
	if err != nil {
		return err
	}
	options.Ready(s.record)
	if reason := s.run(ctx, listener, options); errors.Is(reason, ErrReplaced) {
		return reason
	}
	return nil
}

func (s *server) listen() (_ net.Listener, err error) {
	if s.folder, err = os.Stat(s.site.Root); err != nil {
		return nil, err
	}
	if s.socket, err = s.site.socket(); err != nil {
		return nil, err
	}
	s.site.clear()
	s.record = Record{
		Workspace: s.site.Root, Pid: os.Getpid(), Version: Version(), Started: time.Now(),
		Log: s.site.logPath(), Namespace: pidNamespace(),
	}
	if err := home.Store(s.site.recordPath(), s.record); err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: s.socket})
	if err != nil {
		s.site.clear()
		return nil, fmt.Errorf("%w. Where sockets are not allowed, use `vise mcp --in-process`", err)
	}
	listener.SetUnlinkOnClose(false) // if VISE_HOME was wiped, the path may be a successor's by then
	return listener, nil
}

// run serves until there is a reason to leave, ends all work, and gives the reason.
func (s *server) run(ctx context.Context, listener net.Listener, options Options) error {
	ws := workspace.Open(s.site.Root, s.site.Home)
	s.dispatcher = &dispatch.Dispatcher{Workspace: ws, Tools: options.Tools}
	s.guests = loadGuests(s.site.File("clients.json"))
	ctx, s.leave = context.WithCancelCause(ctx)
	slog.Info("serving", "workspace", s.site.Root, "pid", s.record.Pid, "version", s.record.Version)

	var work sync.WaitGroup
	ended := func() {}
	if options.Errands != nil {
		s.errands, ended = options.Errands(ctx, s.dispatcher)
	}
	work.Go(func() {
		for ctx.Err() == nil {
			if conn, err := listener.Accept(); err == nil {
				work.Go(func() { s.converse(ctx, newWire(conn)) })
			} else {
				pause(ctx) // out of descriptors, or leaving
			}
		}
	})
	s.watch(ctx, options.Idle)
	reason := context.Cause(ctx)
	slog.Info("leaving", "reason", reason)
	if !errors.Is(reason, ErrReplaced) && !ws.Busy() && s.ownsRecord() {
		s.guests.release()
	}
	listener.Close()
	work.Wait()
	ended()
	ws.Close()
	if record, err := readRecord(s.site.recordPath()); err != nil || record.Pid == s.record.Pid {
		s.site.clear()
	}
	return reason
}

// watch returns when the server is to leave.
func (s *server) watch(ctx context.Context, idle time.Duration) {
	tick := time.NewTicker(min(cmp.Or(idle, checkEvery), checkEvery))
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		if _, err := os.Lstat(s.socket); err != nil || !s.ownsRecord() || !sameFile(s.folder, s.site.Root) {
			s.leave(errVanished)
		}
		busy := s.dispatcher.Workspace.Busy()
		s.mu.Lock()
		if busy || s.calls > 0 {
			s.lastUsed = time.Now()
		} else if idle > 0 && time.Since(s.lastUsed) >= idle {
			s.leave(errIdle)
		}
		s.mu.Unlock()
	}
}

func (s *server) ownsRecord() bool {
	record, err := readRecord(s.site.recordPath())
	return err == nil && record.Pid == s.record.Pid
}

// admit decides whether to take a call. A new binary takes over only when no call or review is in flight;
// until then its calls are served here, so that one long wait does not hold up every client.
func (s *server) admit(ctx context.Context, h hello) bool {
	present := sameFile(s.folder, s.site.Root)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case h.Stop:
		s.leave(errStopped)
	case !present:
		s.leave(errVanished)
	case s.calls == 0 && len(s.dispatcher.Workspace.Desk.Pending()) == 0 && h.Binary.replaces(s.binary):
		s.leave(ErrReplaced)
	}
	if ctx.Err() != nil {
		return false
	}
	s.calls++
	return true
}

func (s *server) finish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls--
	s.lastUsed = time.Now()
}

// converse serves one connection. An error on it means that the client has gone: nobody is left to tell.
func (s *server) converse(ctx context.Context, w *wire) {
	defer w.Close()
	_ = w.SetDeadline(time.Now().Add(peerPatience))
	defer context.AfterFunc(ctx, func() { _ = w.SetReadDeadline(time.Now()) })()
	var h hello
	if w.receive(&h) != nil || !s.admit(ctx, h) {
		return
	}
	var req dispatch.Request
	if w.send(report{Ready: true}) != nil || w.receive(&req) != nil {
		s.finish()
		return
	}
	response := s.call(ctx, w, h, req)
	s.finish() // before the answer, so that this client's next call does not find this one in flight
	_ = w.SetWriteDeadline(time.Now().Add(peerPatience))
	_ = w.send(report{Response: &response})
}

func (s *server) call(serving context.Context, w *wire, h hello, req dispatch.Request) dispatch.Response {
	ctx, cancel := context.WithCancel(serving)
	defer cancel()
	_ = w.SetDeadline(time.Time{})
	go func() {
		_, _ = w.Read(make([]byte, 1)) // returns when either side closes
		cancel()
	}()
	if h.Errand {
		return s.errand(ctx, w, h, req)
	}
	s.noteSolution(req.Caller)
	req.Notice = cmp.Or(s.guests.greet(req.Caller.ID), req.Notice)
	response := s.dispatcher.Call(ctx, req, func(doing string) {
		_ = w.SetWriteDeadline(time.Now().Add(peerPatience))
		if w.send(report{Progress: doing}) != nil {
			cancel()
		}
	})
	// A refusal may give way to a prompt, and then its text is never shown.
	if response.Refusal == nil && ctx.Err() == nil {
		s.guests.told(req.Caller.ID)
	}
	if response.IsError && serving.Err() != nil {
		next := "The next call starts a new one"
		if tool, err := dispatch.Find(s.dispatcher.Tools, req.Tool); err == nil && tool.Effect != caller.Read {
			next += ". This call may have taken effect, so check first"
		}
		return failed(req, fmt.Errorf("the workspace server left during this call: %w. %s", context.Cause(serving), next))
	}
	return response
}

// failed answers a call with an error that did not come from its tool.
func failed(req dispatch.Request, err error) dispatch.Response {
	_, budget := req.Bounds()
	return dispatch.Respond(req, budget, nil, err)
}
