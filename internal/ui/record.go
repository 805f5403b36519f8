package ui

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/loopback"
	"github.com/vise-ide/vise/internal/text"
)

// Record is what has happened to a view by itself: its logs, its open dialog and its end. The zero value is ready.
type Record struct {
	mu       sync.Mutex // guards the fields below
	serial   int        // of the latest message or failure
	sent     int        // counts the requests
	messages []Message
	requests []*Request
	dialog   *Dialog
	ended    string
	waiting  map[*context.CancelCauseFunc]bool
}

// Message is a line of the console. Its JSON field names are a promise, like those of the types below.
type Message struct {
	Level  string    `json:"level"` // error, warning, info, log or debug
	Text   string    `json:"text"`
	Place  string    `json:"place,omitempty"`
	Count  int       `json:"count,omitempty"` // how often in a row, if more than once
	Time   time.Time `json:"-"`
	serial int
}

// Request is one that a page has made.
type Request struct {
	ID     string `json:"id"`
	Method string `json:"method"`
	URL    string `json:"url"`
	Status int    `json:"status,omitempty"`
	Error  string `json:"error,omitempty"`
	Type   string `json:"type,omitempty"` // of the response's content
	Millis int    `json:"ms,omitempty"`
	Done   bool   `json:"done"`

	Handle          string   `json:"-"` // the driver's
	Frame           string   `json:"-"`
	Sent            string   `json:"-"` // its body, where the driver is told that at once
	Headers         []string `json:"-"`
	ResponseHeaders []string `json:"-"`
	Cancelled       bool     `json:"-"` // by the page itself, which is no failure

	began, answered time.Time
	failure         int // its serial as one
}

// Dialog is one of the browser's own, which holds up the page.
type Dialog struct {
	Kind    string `json:"kind"` // alert, confirm, prompt or beforeunload
	Text    string `json:"text"`
	Default string `json:"default,omitempty"`
}

// Log adds a message.
func (r *Record) Log(m Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.serial++
	m.Text, m.Time, m.serial = text.Clip(m.Text, limits.LoggedText), time.Now(), r.serial
	if last := len(r.messages) - 1; last >= 0 && r.messages[last].Text == m.Text && r.messages[last].Level == m.Level {
		m.Count, r.messages = max(r.messages[last].Count, 1)+1, r.messages[:last]
	}
	r.messages = append(r.messages[max(len(r.messages)+1-limits.UILog, 0):], m)
}

// Begin adds a request.
func (r *Record) Begin(request Request) {
	if r.Shows(request.URL); loopback.IsPanel(request.URL) || strings.HasPrefix(request.URL, "data:") || strings.HasSuffix(request.URL, "/favicon.ico") {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sent++
	request.ID, request.began = "r"+strconv.Itoa(r.sent), time.Now()
	request.URL, request.Sent = text.Clip(request.URL, limits.LoggedText), text.Clip(request.Sent, limits.LoggedText)
	r.requests = append(r.requests[max(len(r.requests)+1-limits.UILog, 0):], &request)
}

// Update changes the latest request that has a handle.
func (r *Record) Update(handle string, change func(*Request)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, request := range slices.Backward(r.requests) {
		if request.Handle != handle {
			continue
		}
		change(request)
		if request.Millis = int(time.Since(request.began).Milliseconds()); request.answered.IsZero() {
			request.answered = time.Now()
		}
		if request.failure == 0 && (request.Status >= 400 || request.Error != "" && !request.Cancelled) {
			r.serial++
			request.failure = r.serial
		}
		return
	}
}

// Abandon ends the requests from before the one for a new document, which no event may ever do.
func (r *Record) Abandon(handle string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := slices.IndexFunc(r.requests, func(request *Request) bool { return request.Handle == handle })
	if at < 0 {
		at = len(r.requests)
	}
	for _, request := range r.requests[:at] {
		request.Cancelled, request.Done = request.Cancelled || !request.Done, true
	}
}

// Shows ends the view if an address is that of a panel. An agent that could drive one could approve its own changes.
func (r *Record) Shows(address string) {
	if loopback.IsPanel(address) {
		r.End("it shows Vise's panel, which is only for a person")
	}
}

var errInterrupted = errors.New("the view is held up or gone")

// Ask notes that a dialog is open, or with nil, that it has closed.
func (r *Record) Ask(d *Dialog) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.dialog = d; d != nil {
		r.interrupt()
	}
}

// End notes why the view is gone, as in "the page has crashed". The first reason stands.
func (r *Record) End(why string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended == "" {
		r.ended, r.dialog = why, nil
		r.interrupt()
	}
}

func (r *Record) interrupt() {
	for cancel := range r.waiting {
		(*cancel)(errInterrupted)
	}
}

// State gives the open dialog, and why the view is gone.
func (r *Record) State() (dialog *Dialog, ended string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.dialog, r.ended
}

// while gives a context that ends when a dialog is open or the view is gone, since then no command would return.
func (r *Record) while(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.dialog != nil || r.ended != "" {
		cancel(errInterrupted)
	}
	if r.waiting == nil {
		r.waiting = map[*context.CancelCauseFunc]bool{}
	}
	r.waiting[&cancel] = true
	return ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.waiting, &cancel)
		cancel(nil)
	}
}

// news gives the errors and the failed requests after a serial, and the latest serial.
func (r *Record) news(since int) (faults []Message, failed []Request, latest int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.messages {
		if m.serial > since && m.Level == "error" {
			faults = append(faults, m)
		}
	}
	return faults, r.pick(func(request *Request) bool { return request.failure > since }), r.serial
}

// pending gives the requests since a time that are still under way, and the number of all requests so far.
// A response that goes on and on is a stream, and counts as there.
func (r *Record) pending(since time.Time) ([]Request, int) {
	const streaming = 500 * time.Millisecond
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.pick(func(request *Request) bool {
		return !request.Done && !request.began.Before(since) && (request.answered.IsZero() || time.Since(request.answered) < streaming)
	}), r.sent
}

func (r *Record) pick(wanted func(*Request) bool) (picked []Request) {
	for _, request := range r.requests {
		if wanted(request) {
			picked = append(picked, *request)
		}
	}
	return picked
}

func (r *Record) logs() ([]Message, []Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.messages), r.pick(func(*Request) bool { return true })
}

func (r *Record) clear(log Show) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if log == ShowConsole {
		r.messages = nil
	} else {
		r.requests = nil
	}
}
