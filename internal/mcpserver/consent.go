package mcpserver

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/limits"
)

// modern is the first revision without sessions. From it on, a server asks a person by answering
// with a question, and the client repeats the call with the reply.
const modern = "2026-07-28"

const consentKey = "consent"

// prompts holds the questions that modern clients have yet to answer. A client gets only a random
// name for one, so a reply counts only for a question that was put, for that very call, and once.
type prompts struct {
	mu      sync.Mutex // guards waiting
	waiting []prompt   // oldest first
}

type prompt struct {
	name    string
	call    [sha256.Size]byte
	grants  []string // what a yes gives, with what earlier ones gave for this call
	expires time.Time
}

// open answers a call with a question.
func (p *prompts) open(req *mcp.CallToolRequest, approved []string, refusal *caller.Refusal) *mcp.CallToolResult {
	asked := prompt{
		name: rand.Text(), call: digest(req), grants: append(slices.Clone(approved), refusal.Grant),
		expires: time.Now().Add(limits.PromptLife),
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = append(p.waiting[max(len(p.waiting)+1-limits.OpenPrompts, 0):], asked)
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{consentKey: question(refusal)}, RequestState: asked.name}
}

// settle reads the reply that a call carries, if it answers an open question.
func (p *prompts) settle(req *mcp.CallToolRequest) (approved []string, declined bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.IndexFunc(p.waiting, func(asked prompt) bool { return asked.name == req.Params.RequestState })
	if at < 0 {
		return nil, false
	}
	asked := p.waiting[at]
	p.waiting = slices.Delete(p.waiting, at, at+1)
	if asked.call != digest(req) || time.Now().After(asked.expires) {
		return nil, false
	}
	if answer, _ := req.Params.InputResponses[consentKey].(*mcp.ElicitResult); !accepts(answer) {
		return nil, true
	}
	return asked.grants, false
}

// digest stands for a call, however its arguments are spaced and ordered.
func digest(req *mcp.CallToolRequest) [sha256.Size]byte {
	var args any
	_ = json.Unmarshal(req.Params.Arguments, &args) // they may be absent
	canonical, _ := json.Marshal([]any{req.Params.Name, args})
	return sha256.Sum256(canonical)
}

// canAsk reports whether the client can show a person a form. One that names no mode can.
func canAsk(req *mcp.CallToolRequest) bool {
	able := req.ClientCapabilities()
	return able != nil && able.Elicitation != nil && (able.Elicitation.Form != nil || able.Elicitation.URL == nil)
}

func question(refusal *caller.Refusal) *mcp.ElicitParams {
	return &mcp.ElicitParams{Message: refusal.Question, RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`)}
}

func accepts(answer *mcp.ElicitResult) bool { return answer != nil && answer.Action == "accept" }
