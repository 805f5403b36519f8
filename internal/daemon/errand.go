package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/running"
)

// Errand is work that a command asks of the server, and that is no tool: no MCP client can name it. It has
// no deadline, and ends when its command hangs up.
type Errand struct {
	// Personal refuses it to every program that the server has started, since an agent can write those.
	Personal bool
	Run      func(ctx context.Context, args json.RawMessage) (any, error)
}

// Typed makes the Run of an errand from a function that takes its arguments.
func Typed[A, R any](run func(context.Context, A) (R, error)) func(context.Context, json.RawMessage) (any, error) {
	return func(ctx context.Context, raw json.RawMessage) (any, error) {
		var args A
		if err := json.Unmarshal(raw, &args); err != nil {
			return nil, err
		}
		return run(ctx, args)
	}
}

func (s *server) errand(ctx context.Context, w *wire, h hello, req dispatch.Request) dispatch.Response {
	result, err := func() (_ any, err error) {
		defer job.Recover(&err)
		errand, known := s.errands[req.Tool]
		if req.Tool == resourcesErrand {
			errand = Errand{Run: Typed(s.resources)}
		} else if !known {
			return nil, fmt.Errorf("the workspace server is too old for %s. `vise stop` ends it", req.Tool)
		}
		if errand.Personal && running.Descends(ctx, peerPid(w.Conn, h.Pid), os.Getpid()) {
			return nil, errors.New("that is for a person, and Vise itself has started this program. Run it in a terminal of your own")
		}
		return errand.Run(caller.With(ctx, req.Caller), req.Args)
	}()
	if err != nil {
		return dispatch.Response{Text: err.Error(), IsError: true}
	}
	data, err := json.Marshal(result)
	return dispatch.Response{Text: string(data), IsError: err != nil}
}

// Errand has the server run an errand, and starts a server if need be. The result goes into into.
func (c *Client) Errand(ctx context.Context, who caller.Caller, name string, args, into any) error {
	site, err := c.locate()
	if err != nil {
		return err
	}
	w, err := c.reach(ctx, site, peerPatience, true)
	if err != nil {
		return err
	}
	return runErrand(ctx, w, who, name, args, into)
}

// ErrandIfRunning is Errand for a command that must cost nothing where there is no server, and replace none.
func (s Site) ErrandIfRunning(ctx context.Context, who caller.Caller, name string, args, into any) error {
	if _, err := os.Stat(s.recordPath()); err != nil {
		return err
	}
	socket, err := s.socket()
	if err != nil {
		return err
	}
	w, err := greet(ctx, socket, hello{Errand: true, Pid: os.Getpid()})
	if err != nil {
		return err
	}
	return runErrand(ctx, w, who, name, args, into)
}

func runErrand(ctx context.Context, w *wire, who caller.Caller, name string, args, into any) error {
	defer w.Close()
	defer context.AfterFunc(ctx, func() { w.Close() })()
	raw, err := json.Marshal(args)
	if err != nil {
		return err
	}
	var r report
	if w.send(dispatch.Request{Tool: name, Args: raw, Caller: who}) != nil || w.receive(&r) != nil || r.Response == nil {
		return errors.New("the workspace server has left")
	}
	if r.Response.IsError {
		return errors.New(r.Response.Text)
	}
	return json.Unmarshal([]byte(r.Response.Text), into)
}
