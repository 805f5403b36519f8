// Package nodedebug is a debug adapter for JavaScript and TypeScript: it speaks DAP to Vise, and CDP
// to Node's inspector or a browser's page. It runs in a process of its own, as `vise adapter node`.
//
// Each Node process and worker of the program is a thread. Lines count from 0 in this package, as V8
// has them, and from 1 only in DAP's own types.
package nodedebug

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/google/go-dap"
)

// adapter serves one client. One goroutine reads its requests, and another handles them in order.
// Each thread has a goroutine too. All end with ctx.
type adapter struct {
	ctx        context.Context
	configured chan struct{} // closed once the client has set its first breakpoints
	started    chan reply    // the client's answer to runInTerminal

	writing sync.Mutex // guards out and seq
	out     io.Writer
	seq     int

	// These are set before the first thread exists.
	dir     string   // the program's working directory
	website *website // if the program is a browser's page
	leave   func()   // undoes what launch or attach did to the program

	mu         sync.Mutex // guards the fields below, and each breakpoint's verdict
	threads    []*thread
	lastThread int
	lastID     int // of breakpoints and handles
	settings   settings
	stops      []stop      // the first has been reported; the others wait for it to be resumed
	handles    map[int]any // a frameHandle or a valueHandle, until the program moves
}

// settings is what the client has asked of every thread. Its slices are never changed in place.
type settings struct {
	breakpoints      []*breakpoint
	caught, uncaught bool
	trace            *trace
}

type request struct {
	dap.Request
	Arguments json.RawMessage `json:"arguments"`
}

type reply struct {
	dap.Response
	Body json.RawMessage `json:"body"`
}

// Serve speaks DAP until the client disconnects or closes in. A program that was attached to runs on.
func Serve(ctx context.Context, in io.Reader, out io.Writer) {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	a := &adapter{
		ctx: life, out: out, configured: make(chan struct{}), started: make(chan reply, 1),
		handles: map[int]any{}, leave: func() {},
	}
	connected, hangUp := context.WithCancel(ctx)
	defer hangUp()
	requests := make(chan request, 1024)
	go func() {
		defer hangUp()
		a.read(bufio.NewReader(in), requests)
	}()
	for {
		select {
		case r := <-requests:
			if r.Command == "disconnect" {
				a.leave()
				a.respond(r, nil, nil)
				return
			}
			body, err := a.handle(connected, r)
			a.respond(r, body, err)
		case <-connected.Done():
			a.leave()
			return
		}
	}
}

func (a *adapter) read(in *bufio.Reader, requests chan<- request) {
	for {
		raw, err := dap.ReadBaseMessage(in)
		var r request
		if err != nil || json.Unmarshal(raw, &r) != nil {
			return
		}
		if answer := (reply{}); r.Type == "request" {
			requests <- r
		} else if json.Unmarshal(raw, &answer) == nil && len(a.started) == 0 {
			a.started <- answer
		}
	}
}

// with decodes a request's arguments for its handler.
func with[Arguments any](ctx context.Context, r request, handler func(context.Context, Arguments) (any, error)) (any, error) {
	var arguments Arguments
	if len(r.Arguments) > 0 {
		if err := json.Unmarshal(r.Arguments, &arguments); err != nil {
			return nil, err
		}
	}
	return handler(ctx, arguments)
}

func (a *adapter) handle(ctx context.Context, r request) (any, error) {
	switch r.Command {
	case "initialize":
		return capabilities(), nil
	case "launch":
		return with(ctx, r, a.launch)
	case "attach":
		return with(ctx, r, a.attach)
	case "configurationDone":
		if !isClosed(a.configured) {
			close(a.configured)
		}
		return nil, nil
	case "setBreakpoints":
		return with(ctx, r, a.setBreakpoints)
	case "setExceptionBreakpoints":
		return with(ctx, r, a.setExceptionBreakpoints)
	case "trace":
		return with(ctx, r, a.setTrace)
	case "continue", "next", "stepIn", "stepOut":
		return with(ctx, r, func(ctx context.Context, arguments dap.ContinueArguments) (any, error) {
			return nil, a.move(ctx, arguments.ThreadId, motions[r.Command])
		})
	case "pause":
		a.pause(ctx)
		return nil, nil
	case "threads":
		body := dap.ThreadsResponseBody{Threads: []dap.Thread{}}
		for _, t := range a.allThreads() {
			body.Threads = append(body.Threads, dap.Thread{Id: t.id, Name: t.name})
		}
		return body, nil
	case "stackTrace":
		return with(ctx, r, a.stackTrace)
	case "exceptionInfo":
		return with(ctx, r, a.exceptionInfo)
	case "modules":
		return a.modules(ctx), nil
	case "scopes":
		return with(ctx, r, a.scopes)
	case "variables":
		return with(ctx, r, a.variables)
	case "setVariable":
		return with(ctx, r, a.setVariable)
	case "evaluate":
		return with(ctx, r, a.evaluate)
	}
	return nil, fmt.Errorf("the adapter for Node has no request %s", r.Command)
}

func capabilities() dap.Capabilities {
	return dap.Capabilities{
		SupportsConfigurationDoneRequest: true, SupportsConditionalBreakpoints: true, SupportsHitConditionalBreakpoints: true,
		SupportsLogPoints: true, SupportsExceptionInfoRequest: true, SupportsSetVariable: true, SupportsModulesRequest: true,
		SupportsEvaluateForHovers: true,
		ExceptionBreakpointFilters: []dap.ExceptionBreakpointsFilter{
			{Filter: "uncaught", Label: "Uncaught exceptions and rejections"}, {Filter: "all", Label: "All exceptions and rejections"},
		},
	}
}

func (a *adapter) respond(r request, body any, err error) {
	message := map[string]any{"type": "response", "request_seq": r.Seq, "command": r.Command, "success": err == nil}
	if err != nil {
		message["message"] = err.Error()
	} else if body != nil {
		message["body"] = body
	}
	a.write(message)
}

func (a *adapter) event(name string, body any) {
	a.write(map[string]any{"type": "event", "event": name, "body": body})
}

func (a *adapter) print(line string) {
	a.event("output", dap.OutputEventBody{Category: "stdout", Output: line + "\n"})
}

func (a *adapter) write(message map[string]any) {
	a.writing.Lock()
	defer a.writing.Unlock()
	a.seq++
	message["seq"] = a.seq
	raw, _ := json.Marshal(message)                                          // it holds only plain data
	_, _ = fmt.Fprintf(a.out, "Content-Length: %d\r\n\r\n%s", len(raw), raw) // the reader sees that the client is gone
}

func (a *adapter) newID() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.lastID++
	return a.lastID
}

func (a *adapter) wanted() settings {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.settings
}

func (a *adapter) allThreads() []*thread {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.threads)
}

func (a *adapter) thread(id int) (*thread, error) {
	for _, t := range a.allThreads() {
		if t.id == id {
			return t, nil
		}
	}
	return nil, errors.New("there is no such thread")
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
