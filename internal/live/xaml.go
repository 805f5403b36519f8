package live

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/ui"
)

// Session is a preview as AXSG's clients know one. It has AXSG's names in JSON.
type Session struct {
	ID            string `json:"sessionId"`
	URL           string `json:"previewUrl"` // these three are known only of XAML
	TransportPort int    `json:"transportPort"`
	PreviewPort   int    `json:"previewPort"`

	Settings map[string]any `json:"-"` // the arguments of AXSG's start
}

type sessionHost struct {
	Host
	Session
}

// StartSession is StartPreview for a client of AXSG. XAML goes to the user's own preview host, with the settings.
func (s *Service) StartSession(ctx context.Context, name, text string, settings map[string]any) (Shown, error) {
	id := make([]byte, 16)
	_, _ = rand.Read(id) // it never fails
	h := &sessionHost{Session: Session{ID: fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]), Settings: settings}}
	return s.StartPreview(ctx, name, Change{Text: &text}, func(ctx context.Context, d Document) (_ Host, err error) {
		if KindOf(d.Abs) == "xaml" {
			h.Host, err = s.startXAML(ctx, d, &h.Session)
			return h, err
		}
		start, err := s.starterFor(d)
		if err == nil {
			h.Host, err = start(ctx, d)
		}
		return h, err
	})
}

// Session describes the active preview, if StartSession has started it.
func (s *Service) Session() Session {
	if h, ok := s.PreviewHost().(*sessionHost); ok {
		return h.Session
	}
	return Session{}
}

// xamlHost is an MCP client of AXSG's preview host, which takes one request at a time. Its one goroutine reads, and ends with the process.
type xamlHost struct {
	process *proc.Process
	replies chan xamlReply
	closed  chan struct{}
	asked   int
}

type xamlReply struct {
	ID     int
	Method string
	Error  *struct{ Message string }
	Result struct {
		IsError bool
		Content []struct{ Text string }
	}
}

func (s *Service) startXAML(ctx context.Context, d Document, session *Session) (_ Host, err error) {
	env := caller.From(ctx).Env
	command := []string{env.Get("AXSG_PREVIEW_HOST"), "--mcp"}
	if command[0] == "" {
		return nil, errors.New("XAML needs your own AXSG preview host. A person can set AXSG_PREVIEW_HOST to its .dll or executable, in this client's settings")
	} else if strings.EqualFold(filepath.Ext(command[0]), ".dll") {
		command = append([]string{"dotnet"}, command...)
	}
	h := &xamlHost{replies: make(chan xamlReply), closed: make(chan struct{})}
	if h.process, err = proc.Start(proc.Spec{Command: command, Dir: s.Roots.Workspace, Env: env, Pipes: true, Grace: time.Second}); err != nil {
		return nil, fmt.Errorf("could not start AXSG_PREVIEW_HOST: %w", err)
	}
	go h.read()
	_, err = h.ask(ctx, "initialize", map[string]any{
		"protocolVersion": "2025-11-25", "capabilities": struct{}{}, "clientInfo": map[string]string{"name": "vise", "version": "1"},
	})
	if err == nil {
		h.send(map[string]any{"method": "notifications/initialized"})
		arguments := map[string]any{"xamlText": d.Text}
		maps.Copy(arguments, session.Settings)
		err = h.call(ctx, "axsg.preview.start", arguments, session)
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

func (h *xamlHost) read() {
	defer close(h.replies)
	for in := bufio.NewReader(h.process.Stdout); ; {
		raw, err := dap.ReadBaseMessage(in)
		if err != nil {
			return
		}
		var reply xamlReply
		if json.Unmarshal(raw, &reply) != nil || reply.Method != "" {
			continue
		}
		select {
		case h.replies <- reply:
		case <-h.closed:
			return
		}
	}
}

func (h *xamlHost) send(message map[string]any) {
	message["jsonrpc"] = "2.0"
	raw, _ := json.Marshal(message)                // it is plain data
	_ = dap.WriteBaseMessage(h.process.Stdin, raw) // the reading tells why it has ended
}

// ask passes over the replies to requests that were given up. A host that does not read is ended.
func (h *xamlHost) ask(ctx context.Context, method string, params any) (xamlReply, error) {
	h.asked++
	keep := context.AfterFunc(ctx, h.process.Stop)
	h.send(map[string]any{"id": h.asked, "method": method, "params": params})
	for keep(); ; {
		select {
		case reply, open := <-h.replies:
			switch {
			case !open:
				h.process.Stop()
				return reply, fmt.Errorf("the AXSG preview host %s: %s", h.process.Exit(), h.process.Log.Tail(5))
			case reply.ID == h.asked && reply.Error != nil:
				return reply, errors.New("the AXSG preview host refuses: " + reply.Error.Message)
			case reply.ID == h.asked:
				return reply, nil
			}
		case <-ctx.Done():
			return xamlReply{}, fmt.Errorf("the AXSG preview host has not answered: %w", ctx.Err())
		}
	}
}

func (h *xamlHost) call(ctx context.Context, tool string, arguments, into any) error {
	reply, err := h.ask(ctx, "tools/call", map[string]any{"name": tool, "arguments": arguments})
	if err != nil {
		return err
	} else if len(reply.Result.Content) == 0 {
		return errors.New("the AXSG preview host has given an empty answer")
	}
	said := reply.Result.Content[0].Text
	if !reply.Result.IsError {
		return json.Unmarshal([]byte(said), into)
	}
	var failure struct{ Message string }
	_ = json.Unmarshal([]byte(said), &failure) // or it is plain text
	return errors.New(cmp.Or(failure.Message, said))
}

// Show also sends the first text again, since a start does not say whether that has compiled.
func (h *xamlHost) Show(ctx context.Context, d Document) (ui.Outcome, error) {
	var outcome struct {
		Succeeded bool
		Error     string
		Exception json.RawMessage
	}
	arguments := map[string]any{"xamlText": d.Text}
	if deadline, ok := ctx.Deadline(); ok { // so that it is free for the next text
		arguments["timeoutMs"] = max(time.Until(deadline).Milliseconds(), 1)
	}
	if err := h.call(ctx, "axsg.preview.hotReload", arguments, &outcome); err != nil || outcome.Succeeded {
		return ui.Outcome{}, err
	}
	var thrown struct {
		Message    string
		LineNumber int
	}
	fault := new(Fault)
	if json.Unmarshal(outcome.Exception, &thrown) == nil {
		fault.Detail = outcome.Exception
	}
	fault.Line, fault.Message = thrown.LineNumber, cmp.Or(outcome.Error, thrown.Message, "the preview host has not applied it")
	return ui.Outcome{}, fault
}

func (h *xamlHost) Done() <-chan struct{} { return h.process.Done() }

// Close ends its input, at which it stops its previewer and leaves.
func (h *xamlHost) Close() {
	close(h.closed)
	h.process.Stdin.Close()
	h.process.Stop()
	h.process.Stdout.Close()
}
