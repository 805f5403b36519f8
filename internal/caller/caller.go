// Package caller says who is making a call and what they may do. Every call carries its own
// Caller, so the client that happened to start the server decides nothing for the others.
package caller

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
)

// Effect is what a tool does, and so the permission that it needs.
type Effect string

// The effects, from the least to the most far-reaching.
const (
	Read  Effect = "read"
	Write Effect = "write"
	Build Effect = "build"
	Run   Effect = "run"
)

// Caller is one client's identity, rights and surroundings.
type Caller struct {
	ID       string   `json:"id"`
	Name     string   `json:"name,omitempty"` // that the client gives itself
	Allow    []Effect `json:"allow"`
	Approved []string `json:"approved,omitempty"` // grants that a person gave at a prompt; see Refusal
	Roots    []string `json:"roots,omitempty"`    // directories allowed besides the workspace: absolute, or relative to it
	Env      Env      `json:"env"`
	// Solution, if not "", is the absolute path of the one that its calls mean, whichever is open.
	Solution string `json:"solution,omitempty"`
	// These are for a dialect: where its relative paths begin, and the groups of tools that it lists.
	Dir    string   `json:"dir,omitempty"`
	Groups []string `json:"groups,omitzero"`
}

// Local describes this process as a caller: its environment, and its ALLOWED_DIRECTORIES.
func Local(id string, allow ...Effect) Caller {
	c := Caller{ID: id, Allow: allow, Env: Env(os.Environ()).restored()}
	for dir := range strings.SplitSeq(c.Env.Get("ALLOWED_DIRECTORIES"), ",") {
		if dir = strings.TrimSpace(dir); dir != "" {
			c.Roots = append(c.Roots, dir)
		}
	}
	return c
}

// Label names the caller for a person.
func (c Caller) Label() string {
	if _, own, _ := strings.Cut(c.ID, "mcp-"); c.Name != "" && len(own) >= 4 {
		return c.Name + " " + strings.ToLower(own[:4])
	}
	return cmp.Or(c.Name, c.ID)
}

// May reports whether the caller has a permission.
func (c Caller) May(e Effect) bool {
	return slices.Contains(c.Allow, e) || slices.Contains(c.Approved, string(e))
}

// Refusal is an error that a person can lift. It is returned before any effect, so the call can be
// repeated with Grant added to Caller.Approved once they have said yes to Question.
type Refusal struct {
	Reason   string `json:"reason"`
	Question string `json:"question"`
	Grant    string `json:"grant"`
}

func (r *Refusal) Error() string { return r.Reason }

// Env is a list of KEY=value. Where a key is repeated, the last one counts.
type Env []string

// Get gives the value of a variable, or "".
func (e Env) Get(key string) string {
	for _, entry := range slices.Backward(e) {
		k, v, _ := strings.Cut(entry, "=")
		if k == key || runtime.GOOS == "windows" && strings.EqualFold(k, key) {
			return v
		}
	}
	return ""
}

// Check refuses an entry of a call's env argument that is not KEY=value.
func (e Env) Check() error {
	for _, entry := range e {
		if key, _, ok := strings.Cut(entry, "="); !ok || key == "" || strings.ContainsRune(entry, 0) {
			return fmt.Errorf("each item of env must be KEY=value, not %.60q", entry)
		}
	}
	return nil
}

// With gives a copy in which the given KEY=value entries take precedence.
func (e Env) With(entries ...string) Env { return slices.Concat(e, Env(entries)) }

type (
	callerKey   struct{}
	progressKey struct{}
)

// With attaches the caller to a context.
func With(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// WithEnv gives a context whose caller has these KEY=value entries too.
func WithEnv(ctx context.Context, entries ...string) context.Context {
	c := From(ctx)
	c.Env = c.Env.With(entries...)
	return With(ctx, c)
}

// From gives the caller of a context. Without one, it gives a caller that may do nothing.
func From(ctx context.Context) Caller {
	c, _ := ctx.Value(callerKey{}).(Caller)
	return c
}

// WithProgress names the function that receives the context's Progress reports.
func WithProgress(ctx context.Context, report func(string)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// Progress tells the caller, in a few words, what their call is waiting for.
func Progress(ctx context.Context, doing string) {
	if report, ok := ctx.Value(progressKey{}).(func(string)); ok {
		report(doing)
	}
}
