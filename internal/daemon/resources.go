package daemon

import (
	"context"
	"errors"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/live"
)

const resourcesErrand = "resources"

// ErrNoServer says that there is no news, because no server runs.
var ErrNoServer = errors.New("the workspace has no server")

// resources does not count as a call while it waits for news, so a subscriber keeps no server from leaving or giving way to a newer.
func (s *server) resources(ctx context.Context, q live.Query) (live.Reply, error) {
	if q.Wait {
		count := func(calls int) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.calls += calls
		}
		count(-1)
		defer count(1)
	}
	return s.dispatcher.Workspace.Live.Answer(ctx, q)
}

// Resources reads a resource, for which it starts a server; or asks for news, for which it starts none.
func (c *Client) Resources(ctx context.Context, who caller.Caller, q live.Query) (r live.Reply, err error) {
	if q.URI != "" {
		err = c.Errand(ctx, who, resourcesErrand, q, &r)
		return r, err
	}
	site, err := c.locate()
	if err == nil {
		err = site.ErrandIfRunning(ctx, who, resourcesErrand, q, &r)
	}
	if err != nil {
		return r, ErrNoServer
	}
	return r, nil
}

// Resources is the same for a workspace in this process.
func (p *InProcess) Resources(ctx context.Context, who caller.Caller, q live.Query) (live.Reply, error) {
	dispatcher, err := p.open()
	if err != nil {
		return live.Reply{}, err
	}
	return dispatcher.Workspace.Live.Answer(caller.With(ctx, who), q)
}
