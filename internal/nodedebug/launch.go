package nodedebug

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/running"
)

//go:embed scripts/boot.cjs
var bootScript []byte

const bootName = "vise-boot.cjs"

type launchArguments struct {
	Command []string `json:"command"` // it need not be Node itself: each Node process that it starts is debugged
	Cwd     string   `json:"cwd"`
	Scratch string   `json:"scratch"` // a private folder that outlives the program
	Trace   *trace   `json:"trace"`
}

// launch has the client start the program on its terminal, with the boot script preloaded.
func (a *adapter) launch(ctx context.Context, arguments launchArguments) (any, error) {
	if len(arguments.Command) == 0 || arguments.Scratch == "" {
		return nil, errors.New("launch needs command and scratch")
	}
	a.dir = arguments.Cwd
	if _, err := a.setTrace(ctx, arguments.Trace); err != nil {
		return nil, err
	}
	boot := filepath.Join(arguments.Scratch, bootName)
	if err := os.WriteFile(boot, bootScript, 0o600); err != nil {
		return nil, err
	}
	list, err := os.OpenFile(filepath.Join(arguments.Scratch, "processes"), os.O_RDONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	a.leave = func() {
		list.Close()
		os.Remove(list.Name()) // so that no later process waits for a debugger
		a.detach(false)
	}
	// Unless it is told otherwise, the inspector gives its secret address to any local user who asks.
	options := Preload(boot) + " --inspect-publish-uid=stderr " + os.Getenv("NODE_OPTIONS")
	a.write(map[string]any{"type": "request", "command": "runInTerminal", "arguments": dap.RunInTerminalRequestArguments{
		Kind: "integrated", Cwd: arguments.Cwd, Args: arguments.Command, Env: map[string]any{"NODE_OPTIONS": options},
	}})
	select {
	case answer := <-a.started:
		if !answer.Success {
			return nil, errors.New(answer.Message)
		}
		var body dap.RunInTerminalResponseBody
		_ = json.Unmarshal(answer.Body, &body) // the process id is optional
		go a.admit(bufio.NewReader(list), body.ProcessId)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	a.event("initialized", nil)
	return nil, nil
}

// Preload gives the words of NODE_OPTIONS that make each process load a script first.
func Preload(path string) string {
	return `--require "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path) + `"`
}

// CloseInspector is the expression that closes an inspector once its client has had the answer.
const CloseInspector = "setTimeout(require('node:inspector').close).unref()"

// admit connects to each process that adds itself to the list, until the program's own process has
// ended. The client, which started that, knows its exit code. A file has no event for a new line.
func (a *adapter) admit(list *bufio.Reader, root int) {
	const eager, lazy = 2 * time.Millisecond, 20 * time.Millisecond
	pause, pending := eager, ""
	for {
		part, err := list.ReadString('\n')
		if pending += part; err == nil {
			var announced struct {
				Pid        int
				URL, Title string
			}
			if json.Unmarshal([]byte(pending), &announced) == nil {
				if pause = lazy; root == 0 {
					root = announced.Pid
				}
				_, _ = a.connect(a.ctx, announced.URL, fmt.Sprintf("%s (process %d)", announced.Title, announced.Pid)) // it has been killed
			}
			pending = ""
			continue
		}
		if root != 0 && !running.Exists(a.ctx, root) {
			a.finish()
			return
		}
		select {
		case <-time.After(pause):
		case <-a.ctx.Done():
			return
		}
	}
}

// finish tells the client that the program has ended, after all that its threads had to say.
func (a *adapter) finish() {
	for _, t := range a.allThreads() {
		t.Close()
		<-t.ended
	}
	a.endTrace()
	a.event("terminated", nil)
}

// detach leaves the program as it was found. V8 drops a session's breakpoints, and resumes, when it closes.
func (a *adapter) detach(closeInspector bool) {
	ctx, cancel := context.WithTimeout(a.ctx, time.Second/2)
	defer cancel()
	for i, t := range slices.Backward(a.allThreads()) {
		farewell := "delete globalThis.__vise__;"
		if closeInspector && i == 0 {
			farewell += CloseInspector
		}
		_ = t.Send("Runtime.evaluate", quietly(farewell, 0)).Wait(ctx, nil) // it may be blocked, or gone
		t.Close()
	}
}
