package visetest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/vise-ide/vise/internal/review"
)

// Panel is a workspace's panel, used as its page uses it.
type Panel struct {
	URL     string `json:"url"`
	IDEPort int    `json:"ide_port"`
	// Lockfiles is the folder in which Claude Code would look for an IDE.
	Lockfiles string
	t         testing.TB
}

// Panel runs `vise panel`.
func (w *Workspace) Panel() *Panel {
	w.t.Helper()
	settings := filepath.Join(w.Home, "claude")
	p := &Panel{Lockfiles: filepath.Join(settings, "ide"), t: w.t}
	if output, _ := w.WithEnv("CLAUDE_CONFIG_DIR="+settings).Run("panel", "--json"); json.Unmarshal([]byte(output), p) != nil {
		w.t.Fatal(output)
	}
	return p
}

// Ask calls a route that must succeed, and gives its JSON.
func (p *Panel) Ask(route string, args Args) []byte {
	p.t.Helper()
	raw, _ := json.Marshal(args)
	response, err := http.Post(p.URL+"api/"+route, "application/json", bytes.NewReader(raw))
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	if raw, _ = io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		p.t.Fatalf("%s: %s", route, raw)
	}
	return raw
}

// Reviews lists the reviews, oldest first.
func (p *Panel) Reviews() []review.Summary {
	var state struct{ Reviews []review.Summary }
	if err := json.Unmarshal(p.Ask("state", nil), &state); err != nil {
		p.t.Fatal(err)
	}
	return state.Reviews
}

// Pending waits for a pending review, and gives the id of the oldest.
func (p *Panel) Pending() (id int) {
	p.t.Helper()
	Eventually(p.t, "a pending review", func() bool {
		for _, r := range p.Reviews() {
			if r.State == review.Pending && id == 0 {
				id = r.ID
			}
		}
		return id != 0
	})
	return id
}

// Accept accepts the next review, with the person's own text for its first file if one is given.
func (p *Panel) Accept(amended ...string) {
	p.t.Helper()
	texts := map[int]string{}
	for i, text := range amended {
		texts[i] = text
	}
	p.Ask("decide", Args{"id": p.Pending(), "accept": true, "texts": texts})
}

// Reject rejects the next review.
func (p *Panel) Reject(reason string) {
	p.t.Helper()
	p.Ask("decide", Args{"id": p.Pending(), "reason": reason})
}
