package nodedebug

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/cdp"
	"github.com/vise-ide/vise/internal/limits"
)

//go:embed scripts/values.js
var valuesScript string

// thread is a Node process or a worker. Its goroutine takes the inspector's events and the adapter's
// work from one queue, and ends with the connection. A thread that is blocked in native code answers
// nothing, and so holds up only itself.
type thread struct {
	*cdp.Client
	adapter *adapter
	id      int
	name    string
	ended   chan struct{}
	wake    chan struct{}

	mu      sync.Mutex // guards the fields below
	queue   []func()
	workers map[string]*cdp.Client

	// The rest belongs to the thread's goroutine.
	scripts    map[string]*script
	files      []*script // those of them that are files, in the order of loading
	paused     *pause
	stops      int // counts the pauses
	step       *step
	halting    func() // called at the next pause, which has been asked for
	reportHalt bool   // that pause is to be reported
	fault      string // why the condition of a breakpoint has just failed
	applied    struct{ exceptions, skipped string }
	calls      follower
	exitCode   *int
}

func (a *adapter) newThread(name string) *thread {
	return &thread{
		adapter: a, name: name, ended: make(chan struct{}), wake: make(chan struct{}, 1),
		workers: map[string]*cdp.Client{}, scripts: map[string]*script{},
	}
}

// connect makes a thread of a process.
func (a *adapter) connect(ctx context.Context, url, name string) (_ *thread, err error) {
	t := a.newThread(name)
	if t.Client, err = cdp.Dial(ctx, url, t.receive); err != nil {
		return nil, err
	}
	t.Send("NodeRuntime.notifyWhenWaitingForDisconnect", cdp.Params{"enabled": true})
	t.Send("NodeWorker.enable", cdp.Params{"waitForDebuggerOnStart": true}) // which covers the workers of workers too
	t.start()
	return t, nil
}

func (t *thread) start() {
	a := t.adapter
	a.mu.Lock()
	a.lastThread++
	t.id, a.threads = a.lastThread, append(a.threads, t)
	a.mu.Unlock()
	t.Send("Runtime.addBinding", cdp.Params{"name": "__vise_emit__"})
	t.Send("Runtime.enable", nil)
	enabled := t.Send("Debugger.enable", nil)
	t.Send("Debugger.setAsyncCallStackDepth", cdp.Params{"maxDepth": limits.AsyncStacks})
	t.Send("Debugger.setInstrumentationBreakpoint", cdp.Params{"instrumentation": "beforeScriptExecution"})
	go func() {
		// By its reply, the queue has the contexts and scripts that exist.
		_ = enabled.Wait(a.ctx, nil)
		select {
		case <-a.configured:
		case <-t.Done():
		}
		t.later(func() {
			t.apply()
			t.Send("Runtime.runIfWaitingForDebugger", nil)
		})
	}()
	go t.work()
}

func (t *thread) work() {
	defer close(t.ended)
	defer t.forget()
	for {
		over := isClosed(t.Done())
		t.mu.Lock()
		queue := t.queue
		t.queue = nil
		t.mu.Unlock()
		for _, task := range queue {
			task()
		}
		if over {
			return
		}
		select {
		case <-t.wake:
		case <-t.Done():
		}
	}
}

func (t *thread) forget() {
	t.endCalls()
	t.mu.Lock()
	for _, worker := range t.workers {
		worker.Close()
	}
	t.mu.Unlock()
	a := t.adapter
	a.mu.Lock()
	a.threads = slices.DeleteFunc(a.threads, func(other *thread) bool { return other == t })
	a.mu.Unlock()
	a.withdraw(t)
}

// later queues work for the thread's goroutine.
func (t *thread) later(task func()) {
	t.mu.Lock()
	t.queue = append(t.queue, task)
	t.mu.Unlock()
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

var errBlocked = errors.New("the thread is blocked in native code")

// on has a thread's goroutine do some work, and waits for it. If ctx ends first, it is still done later.
func on[Result any](ctx context.Context, t *thread, task func() (Result, error)) (none Result, _ error) {
	var result Result
	done := make(chan error, 1)
	t.later(func() {
		var err error
		result, err = task()
		done <- err
	})
	select {
	case err := <-done:
		return result, err
	case <-t.ended:
		return none, cdp.ErrClosed
	case <-ctx.Done():
		return none, errBlocked
	}
}

// onEach does some work on all threads at once, and waits for those that are not blocked.
func (a *adapter) onEach(ctx context.Context, task func(*thread)) {
	ctx, cancel := context.WithTimeout(ctx, limits.InspectorAnswer)
	defer cancel()
	var all sync.WaitGroup
	for _, t := range a.allThreads() {
		all.Go(func() {
			_, _ = on(ctx, t, func() (any, error) { task(t); return nil, nil })
		})
	}
	all.Wait()
}

// call sends a command and waits for its reply.
func (t *thread) call(method string, params cdp.Params, result any) error {
	return t.Send(method, params).Wait(t.adapter.ctx, result)
}

// receive is called by the connection's reader, and must not wait for a reply.
func (t *thread) receive(e cdp.Event) {
	if strings.HasPrefix(e.Method, "NodeWorker.") {
		t.relay(e)
	} else if e.Method != "Runtime.consoleAPICalled" { // the terminal has that
		t.later(func() { t.onEvent(e) })
	}
}

// relay passes on a worker's messages at once, since this thread's goroutine may be waiting.
func (t *thread) relay(e cdp.Event) {
	var params struct {
		SessionID, Message string
		WorkerInfo         struct{ WorkerID string }
	}
	_ = json.Unmarshal(e.Params, &params) // the inspector is trusted to follow its protocol
	t.mu.Lock()
	client := t.workers[params.SessionID]
	t.mu.Unlock()
	switch {
	case e.Method == "NodeWorker.attachedToWorker":
		t.later(func() {
			worker := t.adapter.newThread("worker " + params.WorkerInfo.WorkerID + " of " + t.name)
			worker.Client = cdp.New(func(raw []byte) error {
				t.Send("NodeWorker.sendMessageToWorker", cdp.Params{"sessionId": params.SessionID, "message": string(raw)})
				return nil
			}, worker.receive)
			t.mu.Lock()
			t.workers[params.SessionID] = worker.Client
			t.mu.Unlock()
			worker.start()
		})
	case e.Method == "NodeWorker.detachedFromWorker":
		t.later(func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			if client := t.workers[params.SessionID]; client != nil {
				client.Close()
			}
			delete(t.workers, params.SessionID)
		})
	case client != nil:
		client.Receive([]byte(params.Message))
	}
}

func (t *thread) onEvent(e cdp.Event) {
	read := func(params any) { _ = json.Unmarshal(e.Params, params) } // the inspector is trusted to follow its protocol
	switch e.Method {
	case "Runtime.executionContextCreated":
		var params struct {
			Context struct {
				ID      int
				AuxData struct{ Type string }
			}
		}
		if read(&params); params.Context.AuxData.Type != "isolated" { // such as the world in which Vise reads a page
			t.Send("Runtime.evaluate", quietly(valuesScript+"//# sourceURL=vise:values", params.Context.ID))
		}
	case "Runtime.executionContextsCleared": // a page has gone on to another document
		t.scripts, t.files = map[string]*script{}, nil
		if t.paused != nil {
			t.paused = nil
			t.adapter.withdraw(t)
		}
	case "Runtime.bindingCalled":
		var params struct{ Payload string }
		read(&params)
		t.onReached(params.Payload)
	case "Debugger.scriptParsed":
		s := new(script)
		read(s)
		t.onScript(s)
	case "Debugger.paused":
		p := new(pause)
		read(p)
		t.onPause(p)
	case "NodeRuntime.waitingForDisconnect":
		var code evaluated
		if t.call("Runtime.evaluate", quietly("Number(process.exitCode ?? 0)", 0), &code) == nil {
			if n, err := strconv.Atoi(string(code.Result.Value)); err == nil {
				t.exitCode = &n
			}
		}
		t.Close()
	}
}
