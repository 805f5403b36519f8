package ui

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/loopback"
	"github.com/vise-ide/vise/internal/running"
)

// Call is an HTTP request to a server on this machine.
type Call struct {
	URL, Method, Body string
	Headers           []string // each "Name: value"
}

// Response is what has come of a Call. Its JSON field names are a promise.
type Response struct {
	Method  string   `json:"method"`
	URL     string   `json:"url"`
	Status  int      `json:"status,omitempty"` // none if it is still to come, or has failed
	Headers []string `json:"headers,omitempty"`
	Body    Body     `json:"body,omitzero"`
	Partial string   `json:"partial,omitempty"` // why the body is not whole
	Error   string   `json:"error,omitempty"`
	Millis  int      `json:"ms"`
	Halt
}

// Body is that of a request or a response.
type Body struct {
	Size int    `json:"size"`
	Text string `json:"text,omitempty"` // unless it is not UTF-8
}

func bodyOf(raw []byte) Body {
	b, kept := Body{Size: len(raw)}, raw[:min(len(raw), limits.Body)]
	// A body that was cut may end within a character.
	if whole := bytes.ToValidUTF8(kept, nil); len(whole) > len(kept)-utf8.UTFMax && !bytes.Contains(kept, []byte{0}) {
		b.Text = string(whole)
	}
	return b
}

// HeaderLines gives headers as sorted lines.
func HeaderLines(headers http.Header) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		for _, value := range headers[name] {
			lines = append(lines, name+": "+value)
		}
	}
	return lines
}

// Send makes a request, and gives its response; or the stop that it has caused, after which Resume gives the response.
// It follows no redirect, and uses no proxy.
func (s *Service) Send(ctx context.Context, c Call) (Response, error) {
	life, drop := context.WithTimeout(context.WithoutCancel(ctx), limits.HeldRequest)
	request, err := c.request(life)
	if err == nil {
		err = s.listenerRuns(ctx, request.URL)
	}
	if err != nil {
		drop()
		return Response{}, err
	}
	w := s.watch(ctx)
	defer w.end()
	r := Response{Method: request.Method, URL: request.URL.Redacted()}
	if w.debugger.Fired() {
		drop()
		r.Error, r.Halt = "it was not sent, because of this news", w.halt(ctx, false)
		return r, nil
	}
	whole, done := r, make(chan struct{})
	go func() { // ends with life
		defer close(done)
		whole.receive(request)
	}()
	select {
	case <-done:
		r = whole
	case <-w.ctx.Done():
	}
	if r.Halt = w.halt(ctx, r.Error != ""); r.Session != nil && r.Session.Stop != nil && r.Status == 0 && r.Error == "" {
		s.remember(ctx, &held{session: r.Session.Session, drop: drop, finish: func(ctx context.Context) *Resumed {
			select {
			case <-done:
				if whole.Error != "" && !Pause(ctx, limits.Pausing) { // the program has died, which says more
					return nil
				}
				return &Resumed{Response: &whole}
			case <-ctx.Done():
				return nil
			}
		}})
		return r, nil
	}
	drop()
	<-done
	whole.Halt = r.Halt
	switch {
	case whole.Status != 0 || r.Session != nil || r.Ended != nil:
		return whole, nil
	case ctx.Err() != nil:
		return r, fmt.Errorf("%s %s got no response within the wait", r.Method, r.URL)
	}
	return r, fmt.Errorf("%s %s failed: %s", r.Method, r.URL, whole.Error)
}

func (c Call) request(ctx context.Context) (*http.Request, error) {
	method := "GET"
	if c.Body != "" {
		method = "POST"
	}
	request, err := http.NewRequestWithContext(ctx, cmp.Or(strings.ToUpper(strings.TrimSpace(c.Method)), method), complete(c.URL), strings.NewReader(c.Body))
	if err != nil {
		return nil, fmt.Errorf("that is no valid request: %w", err)
	}
	if u := request.URL; u.Scheme != "http" && u.Scheme != "https" || !loopback.Is(u.Hostname()) && !strings.HasSuffix(u.Hostname(), ".localhost") {
		return nil, fmt.Errorf("http_request calls only this machine, as in http://localhost:8080/path, and not %.100q", c.URL)
	} else if loopback.IsPanel(u.String()) {
		return nil, errors.New("that is Vise's panel, which is only for a person")
	}
	for _, line := range c.Headers {
		name, value, ok := strings.Cut(line, ":")
		if name, value = strings.TrimSpace(name), strings.TrimSpace(value); !ok || name == "" {
			return nil, fmt.Errorf("each of headers must be \"Name: value\", not %.60q", line)
		} else if strings.EqualFold(name, "Host") {
			request.Host = value
		} else {
			request.Header.Add(name, value)
		}
	}
	if request.Header.Get("Content-Type") == "" && c.Body != "" {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		if json.Valid([]byte(c.Body)) {
			request.Header.Set("Content-Type", "application/json")
		}
	}
	return request, nil
}

// listenerRuns refuses to call a server that is paused, and so could not answer.
func (s *Service) listenerRuns(ctx context.Context, u *url.URL) error {
	if s.Debug.PausedIn(0, "") == "" || s.Debug.Untold() {
		return nil
	}
	if listener, err := running.Find(ctx, ":"+cmp.Or(u.Port(), "80")); err == nil && s.Debug.PausedIn(listener.Pid, "") != "" {
		return fmt.Errorf("nothing was sent: that server is paused in %s. `debug_step action=continue` lets it go on", s.Debug.PausedIn(listener.Pid, ""))
	}
	return nil
}

func (r *Response) receive(request *http.Request) {
	began := time.Now()
	defer func() { r.Millis = int(time.Since(began).Milliseconds()) }()
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		if host, port, _ := net.SplitHostPort(address); !loopback.Is(host) { // a name under localhost, which no resolver is asked about
			address = net.JoinHostPort("localhost", port)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}}
	if password, ok := request.URL.User.Password(); ok {
		request.SetBasicAuth(request.URL.User.Username(), password)
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		if r.Error = err.Error(); errors.Is(err, io.EOF) {
			r.Error = "the server closed the connection with no response"
		}
		return
	}
	defer response.Body.Close()
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		defer time.AfterFunc(time.Second, func() { response.Body.Close() }).Stop()
	}
	raw, err := io.ReadAll(io.LimitReader(response.Body, limits.Body+1))
	r.Status, r.Headers, r.Body = response.StatusCode, HeaderLines(response.Header), bodyOf(raw[:min(len(raw), limits.Body)])
	if err != nil {
		r.Partial = "it had not ended"
	} else if len(raw) > limits.Body {
		r.Partial = fmt.Sprintf("only its first %d MB were read", limits.Body>>20)
	}
}
