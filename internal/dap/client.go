// Package dap is a client of the Debug Adapter Protocol. It has no policy, and one rule: it never
// sends a request that the adapter has not advertised, since some adapters then hang or exit.
package dap

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strconv"
	"sync"

	"github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// ErrClosed says that the connection ended before the adapter answered.
var ErrClosed = errors.New("the debug adapter is gone")

// ErrNotOffered says that a request was not sent, since the adapter has not advertised it.
var ErrNotOffered = errors.New("the debug adapter does not offer")

// Failure is an adapter's own answer that a request failed.
type Failure struct{ Message string }

func (f *Failure) Error() string { return f.Message }

// Handlers receive what the adapter sends unasked. They are called one at a time, in the order of
// the wire, and no reply is delivered meanwhile; so they must not wait for one.
type Handlers struct {
	Event         func(dap.EventMessage)
	RunInTerminal func(dap.RunInTerminalRequestArguments) (pid int, err error)
}

// Client talks to one adapter. It is safe for concurrent use. Its one goroutine reads the
// connection, and ends when the owner closes that or the adapter exits.
type Client struct {
	handlers Handlers
	done     chan struct{}

	writing sync.Mutex // keeps each message whole
	out     io.Writer

	mu      sync.Mutex // guards the fields below
	seq     int
	waiting map[int]chan<- reply
	can     dap.Capabilities
}

// reply is any message with its body left unread.
type reply struct {
	dap.Response
	Body json.RawMessage `json:"body"`
}

// NewClient starts reading an adapter's messages.
func NewClient(in io.Reader, out io.Writer, handlers Handlers) *Client {
	c := &Client{handlers: handlers, done: make(chan struct{}), out: out, waiting: map[int]chan<- reply{}}
	go c.read(bufio.NewReader(in))
	return c
}

// Done is closed when the connection has ended and every message has been handled.
func (c *Client) Done() <-chan struct{} { return c.done }

// quotedSeq matches a message's number as netcoredbg writes it.
var quotedSeq = text.NewPattern(`([{,]"seq":)"(\d+)"`)

func (c *Client) read(in *bufio.Reader) {
	defer close(c.done)
	for {
		raw, err := readMessage(in)
		if err != nil {
			return
		}
		var message reply
		if json.Unmarshal(raw, &message) != nil {
			if raw = quotedSeq().ReplaceAll(raw, []byte("$1$2")); json.Unmarshal(raw, &message) != nil {
				return
			}
		}
		if message.Type == "response" {
			c.deliver(message)
			continue
		}
		decoded, _ := dap.DecodeProtocolMessage(raw) // nil for an adapter's own extensions
		if event, ok := decoded.(dap.EventMessage); ok {
			c.handlers.Event(event)
		} else if message.Type == "request" {
			c.serve(message.Seq, message.Command, decoded)
		}
	}
}

// readMessage stands in for go-dap's own, whose limit of 4 MB one nested value can pass.
func readMessage(in *bufio.Reader) ([]byte, error) {
	header, err := textproto.NewReader(in).ReadMIMEHeader()
	if err != nil {
		return nil, err
	}
	size, err := strconv.Atoi(header.Get("Content-Length"))
	if err != nil || size < 0 || size > limits.AdapterMessage {
		return nil, errors.New("the message has no length, or is too long")
	}
	raw := make([]byte, size)
	_, err = io.ReadFull(in, raw)
	return raw, err
}

func (c *Client) deliver(message reply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if waiter, ok := c.waiting[message.RequestSeq]; ok {
		delete(c.waiting, message.RequestSeq)
		waiter <- message
	}
}

// serve answers a request from the adapter, which would otherwise wait for ever.
func (c *Client) serve(seq int, command string, request dap.Message) {
	pid, err := 0, errors.ErrUnsupported
	if run, ok := request.(*dap.RunInTerminalRequest); ok {
		pid, err = c.handlers.RunInTerminal(run.Arguments)
	}
	answer := reply{Response: dap.Response{RequestSeq: seq, Command: command, Success: err == nil}}
	answer.Body, _ = json.Marshal(dap.RunInTerminalResponseBody{ProcessId: pid})
	answer.Seq, answer.Type = c.next(nil), "response"
	if err != nil {
		answer.Message = err.Error()
	}
	_ = c.write(answer) // the next read sees a broken connection
}

// next numbers a message, and registers who waits for its reply.
func (c *Client) next(waiter chan<- reply) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seq++
	if waiter != nil {
		c.waiting[c.seq] = waiter
	}
	return c.seq
}

func (c *Client) write(message any) error {
	raw, err := json.Marshal(message)
	if err != nil {
		return err
	}
	var framed bytes.Buffer // one write, so that the header never waits for an ACK by itself
	if err := dap.WriteBaseMessage(&framed, raw); err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.out.Write(framed.Bytes()); err != nil {
		return ErrClosed
	}
	return nil
}

// Call is a request that has been sent. Several can be sent before any is waited for.
type Call[Body any] struct {
	client *Client
	reply  <-chan reply
	err    error
}

func send[Body any](c *Client, command string, arguments any) Call[Body] {
	if !c.offers(command) {
		return Call[Body]{err: fmt.Errorf("%w %s", ErrNotOffered, command)}
	}
	waiter := make(chan reply, 1)
	err := c.write(map[string]any{"seq": c.next(waiter), "type": "request", "command": command, "arguments": arguments})
	return Call[Body]{c, waiter, err}
}

// Done gives a call that has succeeded, in place of a request that was not needed.
func Done() Call[None] { return Call[None]{} }

// Wait gives the reply. It can be called once.
func (call Call[Body]) Wait(ctx context.Context) (body Body, err error) {
	if call.err != nil || call.client == nil {
		return body, call.err
	}
	var message reply
	select {
	case message = <-call.reply:
	case <-ctx.Done():
		return body, ctx.Err()
	case <-call.client.done:
		if len(call.reply) == 0 {
			return body, ErrClosed
		}
		message = <-call.reply
	}
	if !message.Success {
		var detail dap.ErrorResponseBody
		if json.Unmarshal(message.Body, &detail) == nil && detail.Error != nil && detail.Error.Format != "" {
			return body, &Failure{detail.Error.Format}
		}
		return body, &Failure{message.Message}
	}
	if len(message.Body) > 0 {
		err = json.Unmarshal(message.Body, &body)
	}
	return body, err
}

// Err waits for a reply whose body does not matter.
func (call Call[Body]) Err(ctx context.Context) error {
	_, err := call.Wait(ctx)
	return err
}
