package ui

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/loopback"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/sourcemaps"
	"github.com/vise-ide/vise/internal/text"
)

// fileServer stands in for file: URLs. A browser lets no page from HTTP load or go to a file, so every file that
// such a page reaches, by a link, a frame or a script, passes through the allowed directories.
type fileServer struct {
	roots *roots.Roots
	work  sync.WaitGroup

	mu     sync.Mutex // guards the fields below
	origin string
	stop   func()
	grants []grant
	staged *Staged
}

// Staged is a document that is served in the place of a file, which need not exist.
type Staged struct {
	Path, Type string
	Content    []byte
}

const stagedQuery = "preview"

// Stage serves a document at the URL that it gives, in the place of the one before. nil ends that.
func (s *Service) Stage(document *Staged) string {
	s.files.mu.Lock()
	defer s.files.mu.Unlock()
	if s.files.staged = document; document == nil {
		return ""
	}
	return roots.URL(document.Path) + "?" + stagedQuery
}

func (f *fileServer) stagedAt(path, query string) *Staged {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.staged == nil || f.staged.Path != path || query != stagedQuery {
		return nil
	}
	return f.staged
}

// grant is the secret that starts the paths of the clients that have one set of allowed directories.
type grant struct {
	secret  string
	allowed []string
	ctx     context.Context // of one of them
}

var (
	bareHost   = text.NewPattern(`^(?i)(localhost|[\w-]+\.localhost|127(\.\d+){3}|\[::1\]|[\w.-]*:\d+)(:\d+)?([/?#]|$)`)
	withScheme = text.NewPattern(`^[A-Za-z][\w+.-]+:`)
	served     = text.NewPattern(`http://127\.0\.0\.1:\d+` + sourcemaps.ServedFiles + `[a-z2-7]{26}`)
)

// complete gives such as ":8080/cart" and "localhost:3000" their scheme.
func complete(address string) string {
	if address = strings.TrimSpace(address); strings.HasPrefix(address, ":") {
		address = "localhost" + address
	}
	if bareHost().MatchString(address) {
		return "http://" + address
	}
	return address
}

// locate turns a URL or a path into what a browser is sent to.
func (f *fileServer) locate(ctx context.Context, address string) (string, error) {
	address = complete(address)
	u, err := url.Parse(address)
	switch {
	case loopback.IsPanel(address):
		return "", fmt.Errorf("that is Vise's panel, which is only for a person")
	case strings.HasPrefix(address, "data:") || address == "about:blank":
		return address, nil
	case !withScheme().MatchString(address):
		u = new(url.URL)
		if path, err := f.roots.Own(ctx, address); err == nil && !roots.Exists(path.Abs) && strings.ContainsAny(address, "?#") {
			cut := strings.IndexAny(address, "?#")
			if u, err = url.Parse(address[cut:]); err != nil {
				return "", fmt.Errorf("url is not valid: %w", err)
			}
			address = address[:cut]
		}
	case err != nil:
		return "", fmt.Errorf("url is not valid: %w", err)
	case u.Scheme == "http" || u.Scheme == "https":
		return address, nil
	case u.Scheme != "file":
		return "", fmt.Errorf("a page comes from http:, https:, file: or data:, and not from %.20s:", u.Scheme)
	default:
		address = sourcemaps.Path(address)
	}
	path, err := f.roots.Own(ctx, address)
	if err != nil {
		return "", err
	} else if !roots.Exists(path.Abs) && f.stagedAt(path.Abs, u.RawQuery) == nil {
		return "", fmt.Errorf("there is no file %.200s. The address of a site starts with http:// or https://", path.Shown)
	}
	base, err := f.base(ctx)
	return base + (&url.URL{Path: "/" + strings.TrimPrefix(filepath.ToSlash(path.Abs), "/"), RawQuery: u.RawQuery, Fragment: u.Fragment}).String(), err
}

// shown turns the addresses in a text back into file: URLs.
func (f *fileServer) shown(s string) string { return served().ReplaceAllString(s, "file://") }

func (f *fileServer) showLogs(messages []Message, requests []Request) {
	for i, m := range messages {
		messages[i].Text, messages[i].Place = f.shown(m.Text), f.shown(m.Place)
	}
	for i, r := range requests {
		requests[i].URL = f.shown(r.URL)
	}
}

// admits says why the caller may not see a document, as a person's browser may have any open.
func (f *fileServer) admits(ctx context.Context, address string) (err error) {
	switch scheme, _, _ := strings.Cut(f.shown(address), ":"); {
	case scheme == "file":
		_, err = f.roots.Own(ctx, sourcemaps.Path(f.shown(address)))
	case loopback.IsPanel(address) || !slices.Contains([]string{"http", "https", "data", "blob", "about", "chrome-error"}, scheme):
		err = fmt.Errorf("a page of %.20s: is the browser's or Vise's own", scheme)
	}
	return err
}

func (f *fileServer) base(ctx context.Context) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.origin == "" {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		life, stop := context.WithCancel(context.Background())
		f.origin, f.stop = "http://"+listener.Addr().String(), stop
		f.work.Go(func() { _ = loopback.Serve(life, listener, f) }) // then pages fail to load, and say so
	}
	allowed := f.roots.Allowed(ctx)
	at := slices.IndexFunc(f.grants, func(g grant) bool { return slices.Equal(g.allowed, allowed) })
	if at < 0 {
		at, f.grants = len(f.grants), append(f.grants, grant{strings.ToLower(rand.Text()), allowed, context.WithoutCancel(ctx)})
	}
	return f.origin + sourcemaps.ServedFiles + f.grants[at].secret, nil
}

func (f *fileServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	secret, name, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, sourcemaps.ServedFiles), "/")
	f.mu.Lock()
	grants := f.grants
	f.mu.Unlock()
	at := slices.IndexFunc(grants, func(g grant) bool { return loopback.Matches(secret, g.secret) })
	if at < 0 {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-store")
	name = sourcemaps.Path((&url.URL{Scheme: "file", Path: "/" + name}).String())
	if info, err := os.Stat(name); err == nil && info.IsDir() && !strings.HasSuffix(r.URL.Path, "/") {
		http.Redirect(w, r, r.URL.EscapedPath()+"/", http.StatusFound)
		return
	} else if err == nil && info.IsDir() {
		name = filepath.Join(name, "index.html")
	}
	path, err := f.roots.Own(grants[at].ctx, name)
	if err != nil {
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	if staged := f.stagedAt(path.Abs, r.URL.RawQuery); staged != nil {
		w.Header().Set("Content-Type", staged.Type)
		_, _ = w.Write(staged.Content) // the page has gone
		return
	}
	info, err := os.Stat(path.Abs)
	if err != nil || !info.Mode().IsRegular() {
		http.NotFound(w, r)
		return
	}
	file, err := os.Open(path.Abs)
	if err != nil {
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	defer file.Close()
	http.ServeContent(w, r, name, info.ModTime(), file)
}

func (f *fileServer) close() {
	f.mu.Lock()
	if f.stop != nil {
		f.stop()
	}
	f.mu.Unlock()
	f.work.Wait()
}
