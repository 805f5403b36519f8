// Package panel serves the web page on which a person reviews changes and watches a workspace. Every
// address of it starts with a secret, which is in no file and no answer. It sets no cookie, since a browser
// would send that to every other server on loopback.
package panel

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/claude"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/loopback"
	"github.com/vise-ide/vise/internal/review"
)

//go:embed page
var page embed.FS

// policy lets the page load only its own files, so that it fetches nothing and markup could run nothing.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; object-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'"

// Panel is one workspace's page. Its goroutines end with life, and Wait waits for the listener's.
type Panel struct {
	*dispatch.Dispatcher
	claude *claude.Host
	life   context.Context
	work   sync.WaitGroup

	mu     sync.Mutex // guards the fields below
	origin string     // once it listens
	secret string
	ticket string
}

// New makes the panel. It listens nowhere until Open.
func New(life context.Context, d *dispatch.Dispatcher, c *claude.Host) *Panel {
	return &Panel{Dispatcher: d, claude: c, life: life}
}

// Wait returns once life has ended.
func (p *Panel) Wait() { p.work.Wait() }

// Address says where the panel is.
type Address struct {
	URL string `json:"url"`
	// Once leads there one time. It is for a browser's command line, which other programs can read.
	Once string `json:"once"`
}

// Open starts to serve, if it does not yet. The panel acts with the environment of the first caller.
func (p *Panel) Open(ctx context.Context) (Address, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.origin == "" {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return Address{}, err
		}
		p.origin, p.secret = "http://"+listener.Addr().String(), rand.Text()
		person := caller.From(ctx)
		person.ID, person.Name, person.Allow = "person", "You", []caller.Effect{caller.Read, caller.Write, caller.Build, caller.Run}
		handler := p.guard(p.secret, p.routes())
		p.work.Go(func() {
			if err := loopback.Serve(review.Exempt(caller.With(p.life, person)), listener, handler); err != nil {
				slog.Error("the panel has failed", "error", err)
			}
		})
	}
	p.ticket = rand.Text()
	return Address{URL: p.origin + "/" + p.secret + "/", Once: p.origin + "/" + p.ticket}, nil
}

func (p *Panel) guard(secret string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "Referrer-Policy": "same-origin", "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		switch first, _, below := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/"); {
		case below && loopback.Matches(first, secret):
			http.StripPrefix("/"+secret, next).ServeHTTP(w, r)
		case loopback.Matches(first, secret) || p.redeem(first):
			http.Redirect(w, r, "/"+secret+"/", http.StatusSeeOther)
		default:
			http.Error(w, "Run `vise panel` to get the panel's address.", http.StatusUnauthorized)
		}
	})
}

func (p *Panel) redeem(ticket string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	valid := p.ticket != "" && loopback.Matches(ticket, p.ticket)
	if valid {
		p.ticket = ""
	}
	return valid
}

func (p *Panel) routes() http.Handler {
	mux := http.NewServeMux()
	assets, _ := fs.Sub(page, "page")
	mux.Handle("GET /", http.FileServerFS(assets))
	mux.HandleFunc("GET /api/events", p.stream)
	mux.HandleFunc("GET /api/flame", p.flame)
	mux.HandleFunc("GET /api/screenshot", p.screenshot)
	for name, handler := range map[string]http.Handler{
		"state": serve(p.state), "review": serve(p.review), "source": serve(p.source), "stop": serve(p.stop),
		"log": serve(p.log), "result": serve(p.result), "activity": serve(p.activity), "look": serve(p.look),
		"decide": serve(p.decide), "switch": serve(p.flip), "halt": serve(p.halt), "act": serve(p.act),
	} {
		mux.Handle("POST /api/"+name, handler)
	}
	return mux
}

// serve makes a route of a function from JSON to JSON.
func serve[A, R any](run func(context.Context, A) (R, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var args A
		var result any
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 2*limits.FileSize)).Decode(&args)
		if err == nil {
			result, err = run(r.Context(), args)
		}
		if w.Header().Set("Content-Type", "application/json"); err != nil {
			w.WriteHeader(http.StatusBadRequest)
			result = map[string]string{"error": dispatch.Sentence(err)}
		}
		_ = json.NewEncoder(w).Encode(result) // the page has gone
	})
}

// stream sends the topics that change, as server-sent events.
func (p *Panel) stream(w http.ResponseWriter, r *http.Request) {
	const breath = 30 * time.Millisecond // in which a burst becomes one event
	news := p.Workspace.Events.Watch()
	defer news.Close()
	defer p.Workspace.Desk.Attend()()
	w.Header().Set("Content-Type", "text/event-stream")
	for topics := []byte("[]"); ; topics, _ = json.Marshal(news.Take()) {
		fmt.Fprintf(w, "data: %s\n\n", topics)
		if http.NewResponseController(w).Flush() != nil {
			return
		}
		time.Sleep(breath)
		select {
		case <-news.Ready:
		case <-r.Context().Done():
			return
		}
	}
}
