package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/text"
)

const (
	// leastReach gives a call with a very short wait the time to start a server.
	leastReach = 5 * time.Second
	// lateness is how far past its wait an answer may be before the server counts as frozen.
	lateness   = 2 * time.Second
	mostStarts = 3
)

var (
	errCancelled = errors.New("the call was cancelled")
	errBroken    = errors.New("the connection broke")
)

// Client carries calls to a workspace's server, which it starts if need be. It holds no connection
// between calls, and is safe for concurrent use.
type Client struct {
	given string // the --workspace flag
	tools []*dispatch.Tool
	path  string // of the binary that it starts

	mu   sync.Mutex // guards site
	site Site       // found by the first call
}

// NewClient gives a client of the workspace that Locate finds. It does no work until the first call.
func NewClient(workspace string, tools []*dispatch.Tool) *Client {
	return &Client{given: workspace, tools: tools, path: ownPath()}
}

// Call is dispatch.Dispatcher.Call across the socket. If the server dies under a call that only
// reads, it is repeated once on a new server. No other call is ever sent twice.
func (c *Client) Call(ctx context.Context, req dispatch.Request, progress func(string)) dispatch.Response {
	tool, err := dispatch.Find(c.tools, req.Tool)
	if err != nil {
		return failed(req, err)
	}
	if req.Wait = tool.Wait; len(req.Args) > limits.Message {
		return failed(req, fmt.Errorf("the arguments are larger than the limit of %d MB", limits.Message>>20))
	}
	site, err := c.locate()
	if err != nil {
		return failed(req, err)
	}
	began := time.Now()
	response, err := c.attempt(ctx, site, req, began, progress)
	if errors.Is(err, errBroken) && tool.Effect == caller.Read && ctx.Err() == nil {
		response, err = c.attempt(ctx, site, req, began, progress)
	}
	switch {
	case err == nil:
		return response
	case ctx.Err() != nil:
		err = errCancelled
	case errors.Is(err, errBroken):
		err = fmt.Errorf("the workspace server died during this call, which was not repeated: it may have taken effect, so check first. "+
			"Jobs and debug sessions are gone. The next call starts a new server (log: %s)", site.logPath())
	}
	return failed(req, err)
}

func (c *Client) locate() (Site, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.site.Root == "" {
		site, err := Locate(c.given)
		if err != nil {
			return Site{}, err
		}
		c.site = site
	}
	return c.site, nil
}

func (c *Client) attempt(ctx context.Context, site Site, req dispatch.Request, began time.Time, progress func(string)) (dispatch.Response, error) {
	wait, _ := req.Bounds()
	w, err := c.reach(ctx, site, max(wait-time.Since(began), leastReach), false)
	if err != nil {
		return dispatch.Response{}, err
	}
	req, wait = deduct(req, wait, time.Since(began))
	defer w.Close()
	defer context.AfterFunc(ctx, func() { w.Close() })()
	_ = w.SetDeadline(time.Now().Add(wait + lateness)) // it fails only once closed, and then so does the send
	for err = w.send(req); err == nil; {
		var r report
		switch err = w.receive(&r); {
		case err != nil:
		case r.Response != nil:
			return *r.Response, nil
		case progress != nil:
			progress(r.Progress)
		}
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return dispatch.Response{}, frozen(site, "the call may have taken effect")
	}
	return dispatch.Response{}, errBroken
}

func frozen(site Site, outcome string) error {
	return fmt.Errorf("the workspace server does not answer, and %s. `vise stop` ends it, and the next call starts a new one (log: %s)",
		outcome, site.logPath())
}

// reach gives a connection on which a server is ready for a call.
func (c *Client) reach(ctx context.Context, site Site, limit time.Duration, errand bool) (*wire, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	socket, err := site.socket()
	if err != nil {
		return nil, fmt.Errorf("there is no place for the server's socket (%w). Set VISE_HOME, or use `vise mcp --in-process`", err)
	}
	// Of several clients that find no server, the one that holds this lock starts it.
	starting := flock.New(site.File("start.lock"))
	defer starting.Close()
	var ended <-chan struct{}
	for failures := 0; ; {
		w, err := greet(ctx, socket, hello{Binary: binaryAt(c.path), Errand: errand, Pid: os.Getpid()})
		if err == nil {
			return w, nil
		}
		if errors.Is(err, os.ErrPermission) {
			return nil, fmt.Errorf("cannot reach the workspace server (%w). Where sockets are not allowed, use `vise mcp --in-process`", err)
		}
		select {
		case <-ended:
			// It may only have given way to another server, or been stopped.
			if failures++; failures == mostStarts {
				return nil, fmt.Errorf("the workspace server did not start: %s", lastLine(site.logPath()))
			}
			ended = nil
		default:
		}
		if ended == nil {
			if ended, err = c.start(site, starting); err != nil {
				return nil, fmt.Errorf("could not start the workspace server: %w", err)
			}
		}
		if !pause(ctx) {
			return nil, frozen(site, "the call was not sent")
		}
	}
}

// greet connects and waits until the server is ready.
func greet(ctx context.Context, socket string, h hello) (*wire, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	w := newWire(conn)
	keep := context.AfterFunc(ctx, func() { w.Close() })
	if err = w.send(h); err == nil {
		err = w.receive(new(report))
	}
	if !keep() || err != nil {
		w.Close()
		return nil, errBroken
	}
	return w, nil
}

// start starts a server, unless another client is doing so or one is there. If it did, the channel
// is not nil, and is closed should that server end.
func (c *Client) start(site Site, starting *flock.Flock) (<-chan struct{}, error) {
	if _, err := os.Stat(site.Root); err != nil {
		return nil, err
	}
	if err := site.Prepare(); err != nil {
		return nil, err
	}
	if mine, err := starting.TryLock(); !mine || site.held() {
		return nil, err
	}
	log, err := openLog(site.logPath())
	if err != nil {
		return nil, err
	}
	defer log.file.Close()
	command := []string{c.path, "serve", "--workspace=" + site.Root, "--idle=" + limits.ServerIdle.String()}
	return proc.Detach(command, string(site.Home), caller.Env(os.Environ()).With("VISE_HOME="+string(site.Home)), log.file)
}

func lastLine(path string) string {
	data, _ := os.ReadFile(path) // with no log there is no more to say
	log := strings.TrimSpace(string(data))
	return fmt.Sprintf("%s (log: %s)", text.Clip(log[strings.LastIndexByte(log, '\n')+1:], 500), path)
}
