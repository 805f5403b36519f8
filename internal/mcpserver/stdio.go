package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/internal/limits"
)

const (
	// maxLine leaves room past the limit on arguments, so that a call just over it gets its own answer.
	maxLine = 2 * limits.Message
	// lastWords is how long calls in flight may take once the input has ended.
	lastWords = 2 * time.Second
)

// ServeStdio serves one client until its input or ctx ends.
func ServeStdio(ctx context.Context, config Config, in io.Reader, out io.Writer) error {
	return serveLines(ctx, config, in, out, false, func(*mcp.Server) {})
}

func serveLines(ctx context.Context, config Config, in io.Reader, out io.Writer, takesFrames bool, adapt func(*mcp.Server)) error {
	life, end := context.WithCancel(ctx)
	defer end()
	c := &client{Config: config, id: sessionID(), prompts: new(prompts), life: life}
	server := c.server()
	adapt(server)
	err := server.Run(life, &lines{
		in: bufio.NewReader(in), out: out, life: life, end: end, takesFrames: takesFrames,
		messages: make(chan jsonrpc.Message), pending: map[jsonrpc.ID]*batch{}, answered: make(chan struct{}, 1),
	})
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// lines is JSON-RPC with one message, or one batch, to a line. The SDK's own transport ends the
// session at the first bad line, and drops answers when the input ends; a client does not restart
// a server that has left. One goroutine reads, and ends with the input or the process.
type lines struct {
	in       *bufio.Reader
	life     context.Context
	end      context.CancelFunc
	messages chan jsonrpc.Message
	answered chan struct{} // signals that a request has left pending

	takesFrames bool // a message may follow a Content-Length header

	mu      sync.Mutex // guards the fields below
	out     io.Writer
	framed  bool                  // the client has sent such a message, and gets them
	pending map[jsonrpc.ID]*batch // unanswered requests, each with its batch or nil
}

// batch gathers the answers that go out together.
type batch struct {
	answers [][]byte
	missing int
}

func (l *lines) Connect(context.Context) (mcp.Connection, error) {
	go l.readAll()
	return l, nil
}

func (l *lines) SessionID() string { return "" }

func (l *lines) Close() error {
	l.end()
	return nil
}

func (l *lines) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-l.messages:
		return message, nil
	case <-l.life.Done():
		return nil, io.EOF
	}
}

func (l *lines) readAll() {
	defer l.end()
	for more := true; more; {
		var line []byte
		if line, more = l.readLine(); l.takesFrames && isHeader(line) {
			line, more = l.readFrame(line)
		}
		for _, message := range l.decode(line) {
			select {
			case l.messages <- message:
			case <-l.life.Done():
				return
			}
		}
	}
	for giveUp := time.After(lastWords); l.owesAnswers(); {
		select {
		case <-l.answered:
		case <-giveUp:
			return
		}
	}
}

// readLine gives a line, of which it keeps only a little more than maxLine.
func (l *lines) readLine() (line []byte, more bool) {
	for {
		part, err := l.in.ReadSlice('\n')
		if len(line) <= maxLine {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err == nil
		}
	}
}

// decode gives the messages of a line, and itself answers whatever is not one.
func (l *lines) decode(line []byte) (messages []jsonrpc.Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	tooLong := len(line) > maxLine
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
	var items []json.RawMessage
	var group *batch
	switch {
	case tooLong:
		_ = l.reply(nil, rejection(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("A message may be at most %d MB.", limits.Message>>20)))
	case len(line) == 0:
	case !json.Valid(line):
		_ = l.reply(nil, rejection(nil, jsonrpc.CodeParseError, "This line is not JSON. Send one JSON-RPC message to a line."))
	case line[0] == '[' && json.Unmarshal(line, &items) == nil && len(items) > 0 && len(items) <= limits.ListItems:
		group = new(batch)
	default:
		items = []json.RawMessage{line}
	}
	var rejections [][]byte
	for _, item := range items {
		message, err := jsonrpc.DecodeMessage(item)
		if err != nil {
			rejections = append(rejections, rejection(item, jsonrpc.CodeInvalidRequest, "This is not a JSON-RPC 2.0 message."))
			continue
		}
		if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
			if _, taken := l.pending[request.ID]; taken {
				rejections = append(rejections, rejection(nil, jsonrpc.CodeInvalidRequest, "A request with this id is still in flight."))
				continue
			}
			l.pending[request.ID] = group
			group.expect(1)
		}
		messages = append(messages, message)
	}
	group.expect(len(rejections))
	for _, answer := range rejections {
		_ = l.reply(group, answer) // a broken output fails the next Write too, which ends the session
	}
	return messages
}

func (b *batch) expect(answers int) {
	if b != nil {
		b.missing += answers
	}
}

// rejection is an error answer, with the id of the item if one can be made out, and else with null.
func rejection(item json.RawMessage, code int64, message string) []byte {
	var request struct{ ID any }
	_ = json.Unmarshal(item, &request)
	id, _ := jsonrpc.MakeID(request.ID)
	answer, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id.Raw(), "error": jsonrpc.Error{Code: code, Message: message}})
	return answer
}

func (l *lines) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	var group *batch
	if response, ok := message.(*jsonrpc.Response); ok {
		group = l.pending[response.ID]
		delete(l.pending, response.ID)
		select {
		case l.answered <- struct{}{}:
		default:
		}
	}
	return l.reply(group, data)
}

// reply writes a message, or keeps it until its batch is whole. The caller holds mu.
func (l *lines) reply(group *batch, data []byte) error {
	if group != nil {
		group.answers = append(group.answers, data)
		if group.missing--; group.missing > 0 {
			return nil
		}
		data = fmt.Appendf(nil, "[%s]", bytes.Join(group.answers, []byte(",")))
	}
	if l.framed {
		data = fmt.Appendf(nil, "Content-Length: %d\r\n\r\n%s", len(data), data)
	} else {
		data = append(data, '\n')
	}
	_, err := l.out.Write(data)
	return err
}

func (l *lines) owesAnswers() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.pending) > 0
}
