// Package cdp is a client of the Chrome DevTools Protocol, which Node's inspector and browsers speak, and
// of WebDriver BiDi. It has no policy, and knows no domain: its users declare the few types that they read.
package cdp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
)

// ErrClosed says that the connection ended before the target answered.
var ErrClosed = errors.New("the inspected program is gone")

// Failure is a target's own answer that a command failed.
type Failure struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// UnmarshalJSON also takes the bare name that WebDriver BiDi gives, whose messages are otherwise alike.
func (f *Failure) UnmarshalJSON(raw []byte) error {
	type plain Failure
	if json.Unmarshal(raw, &f.Message) == nil {
		return nil
	}
	return json.Unmarshal(raw, (*plain)(f))
}

func (f *Failure) Error() string { return f.Message }

// Event is what a target sends unasked.
type Event struct {
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	// Session names the target that it is from, where a browser's one connection leads to several.
	Session string `json:"sessionId"`
}

// Params are a command's parameters.
type Params = map[string]any

// Client talks to one target. It is safe for concurrent use.
type Client struct {
	write   func([]byte) error
	onEvent func(Event)
	done    chan struct{}
	close   func()

	mu      sync.Mutex // guards the fields below
	id      int
	waiting map[int]chan<- message
}

type message struct {
	Event
	ID     int             `json:"id"`
	Result json.RawMessage `json:"result"`
	Error  *Failure        `json:"error"`
	Detail string          `json:"message"` // of BiDi's error
}

// New makes a client for a target whose messages travel inside another's, as a worker's do. The
// owner hands it each message with Receive. onEvent is called by Receive, so it must not wait for a reply.
func New(write func([]byte) error, onEvent func(Event)) *Client {
	c := &Client{write: write, onEvent: onEvent, done: make(chan struct{}), waiting: map[int]chan<- message{}}
	c.close = sync.OnceFunc(func() { close(c.done) })
	return c
}

// Receive takes one message from the target.
func (c *Client) Receive(raw []byte) {
	var m message
	if json.Unmarshal(raw, &m) != nil {
		return
	}
	if m.Method != "" {
		c.onEvent(m.Event)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if waiter, ok := c.waiting[m.ID]; ok {
		delete(c.waiting, m.ID)
		waiter <- m
	}
}

// Close ends the connection, and fails the calls that wait.
func (c *Client) Close() { c.close() }

// Done is closed when the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.done }

// Call is a command that has been sent. A target handles commands in order, so several can be sent
// before any is waited for, and one need not be waited for at all.
type Call struct {
	client *Client
	reply  <-chan message
	err    error
}

// Send sends a command.
func (c *Client) Send(method string, params Params) Call { return c.SendTo("", method, params) }

// SendTo sends a command to one of a browser's targets.
func (c *Client) SendTo(session, method string, params Params) Call {
	waiter := make(chan message, 1)
	c.mu.Lock()
	c.id++
	command := Params{"id": c.id, "method": method}
	c.waiting[c.id] = waiter
	c.mu.Unlock()
	if params != nil {
		command["params"] = params
	}
	if session != "" {
		command["sessionId"] = session
	}
	raw, err := json.Marshal(command)
	if err == nil && c.write(raw) != nil {
		err = ErrClosed
	}
	return Call{c, waiter, err}
}

// Wait reads the reply into result, unless that is nil. It can be called once.
func (call Call) Wait(ctx context.Context, result any) error {
	if call.err != nil {
		return call.err
	}
	var m message
	select {
	case m = <-call.reply:
	case <-ctx.Done():
		return ctx.Err()
	case <-call.client.done:
		if len(call.reply) == 0 {
			return ErrClosed
		}
		m = <-call.reply
	}
	switch {
	case m.Error != nil:
		m.Error.Message = cmp.Or(m.Detail, m.Error.Message)
		return m.Error
	case result == nil:
		return nil
	}
	return json.Unmarshal(m.Result, result)
}
