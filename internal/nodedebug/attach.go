package nodedebug

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-dap"
	psnet "github.com/shirou/gopsutil/v4/net"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/vise-ide/vise/internal/cdp"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
)

type attachArguments struct {
	Port      int    `json:"port"` // an inspector's, or any that the process listens on
	ProcessID int    `json:"processId"`
	Page      string `json:"page"` // or the WebSocket of a browser's page
	Cwd       string `json:"cwd"`
	Trace     *trace `json:"trace"`
}

func (a *adapter) attach(ctx context.Context, arguments attachArguments) (any, error) {
	a.dir = arguments.Cwd
	if _, err := a.setTrace(ctx, arguments.Trace); err != nil {
		return nil, err
	}
	t, opened, err := a.join(ctx, arguments)
	if err != nil {
		return nil, err
	}
	a.leave = func() { a.detach(opened) }
	go func() {
		if <-t.ended; t.exitCode != nil {
			a.event("exited", dap.ExitedEventBody{ExitCode: *t.exitCode})
		}
		a.finish()
	}()
	a.event("initialized", nil)
	return nil, nil
}

// join connects, and reports whether it has opened the inspector for that.
func (a *adapter) join(ctx context.Context, arguments attachArguments) (t *thread, opened bool, err error) {
	if arguments.Page != "" {
		t, err = a.attachPage(ctx, arguments.Page)
		return t, false, err
	}
	var url string
	err = errors.New("attach needs port or processId")
	if arguments.Port != 0 {
		url, err = inspectorAt(ctx, net.JoinHostPort("localhost", strconv.Itoa(arguments.Port)))
	}
	if err != nil && arguments.ProcessID != 0 {
		url, opened, err = Inspector(ctx, int32(arguments.ProcessID))
	}
	if err == nil {
		t, err = a.connect(ctx, url, "main")
	}
	return t, opened, err
}

func inspectorAt(ctx context.Context, address string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, limits.Pausing)
	defer cancel()
	targets, err := cdp.List(ctx, address)
	if err != nil || len(targets) == 0 || targets[0].Type != "node" {
		return "", fmt.Errorf("there is no Node inspector on %s. Attach by process id, or start node with --inspect", address)
	}
	// Only the path is taken from the answer, so that it cannot lead to another host.
	return "ws://" + address + targets[0].URL[max(strings.LastIndexByte(targets[0].URL, '/'), 0):], nil
}

// Inspector finds a process's inspector, and opens it if need be.
func Inspector(ctx context.Context, pid int32) (url string, opened bool, err error) {
	target, err := process.NewProcessWithContext(ctx, pid)
	if err != nil {
		return "", false, fmt.Errorf("there is no process %d", pid)
	}
	// The request is SIGUSR1, which would end any other program.
	node, _ := target.ExeWithContext(ctx)
	if !strings.HasPrefix(strings.ToLower(filepath.Base(node)), "node") {
		return "", false, fmt.Errorf("process %d is not Node, or is another user's", pid)
	}
	before := listeners(ctx, pid)
	ask := proc.Spec{Command: []string{node, "-e", fmt.Sprintf("process._debugProcess(%d)", pid)}, Env: os.Environ()}
	ask.Env = ask.Env.With("NODE_OPTIONS=")
	if _, err := proc.Output(ctx, ask); err != nil {
		return "", false, err
	}
	line, _ := target.CmdlineWithContext(ctx)
	began := time.Now()
	for ctx.Err() == nil {
		// The program's own ports are asked only when the inspector may have been among them all along.
		late := time.Since(began) > limits.Pausing
		for _, address := range listeners(ctx, pid) {
			isNew := !slices.Contains(before, address)
			if isNew || late || strings.HasSuffix(address, ":9229") || strings.Contains(line, "--inspect") {
				if url, err := inspectorAt(ctx, address); err == nil {
					return url, isNew, nil
				}
			}
		}
		if time.Since(began) > limits.InspectorOpening {
			break
		}
		time.Sleep(20 * time.Millisecond) // a new listener has no event
	}
	return "", false, fmt.Errorf("process %d did not open its inspector. Another may have port 9229: start it with --inspect-port=0", pid)
}

// listeners lists the loopback addresses at which a process listens.
func listeners(ctx context.Context, pid int32) (addresses []string) {
	sockets, _ := psnet.ConnectionsPidWithContext(ctx, "tcp", pid) // it may have ended
	for _, socket := range sockets {
		host := socket.Laddr.IP
		if ip := net.ParseIP(host); ip == nil || ip.IsUnspecified() {
			host = "localhost"
		} else if !ip.IsLoopback() {
			continue
		}
		if socket.Status == "LISTEN" {
			addresses = append(addresses, net.JoinHostPort(host, strconv.Itoa(int(socket.Laddr.Port))))
		}
	}
	return addresses
}
