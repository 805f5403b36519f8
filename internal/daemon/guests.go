package daemon

import (
	"encoding/json"
	"log/slog"
	"os"
	"slices"
	"sync"

	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/limits"
)

const restartNotice = "Note: the workspace server has restarted. Earlier jobs and debug sessions are gone; breakpoints and undo history are kept."

// guests is the list of a server's clients. It is kept on disk, so that however the server ends,
// the next one can tell each of them, once, what was lost. A client that is new hears nothing.
type guests struct {
	path string

	mu     sync.Mutex // guards the lists and the file
	untold []string   // clients of an earlier server
	served []string
}

func loadGuests(path string) *guests {
	g := &guests{path: path}
	if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &g.untold) != nil {
		g.untold = nil
	}
	return g
}

// greet notes a client's call, and gives the notice that it is owed, if any.
func (g *guests) greet(id string) (notice string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if slices.Contains(g.untold, id) {
		return restartNotice
	}
	if !slices.Contains(g.served, id) {
		g.served = newest(append(g.served, id))
		g.save()
	}
	return ""
}

// told notes that a client has had an answer, and with it any notice.
func (g *guests) told(id string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if at := slices.Index(g.untold, id); at >= 0 {
		g.untold, g.served = slices.Delete(g.untold, at, at+1), newest(append(g.served, id))
	}
}

// release records that the server is leaving with nothing that its clients would miss.
func (g *guests) release() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.served = nil
	g.save()
}

func (g *guests) save() {
	if err := home.Store(g.path, newest(slices.Concat(g.untold, g.served))); err != nil {
		slog.Warn("the list of clients was not saved", "error", err)
	}
}

func newest(ids []string) []string { return ids[max(len(ids)-limits.KnownClients, 0):] }
