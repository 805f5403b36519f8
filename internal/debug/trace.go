package debug

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/text"
)

// TraceRequest says what to run and what to record.
type TraceRequest struct {
	Subject
	Targets     []text.Target
	Expressions []string // in place of the locals
	Condition   string
	Calls       bool // only arguments and results
	Limit       int  // rows, after which the program is stopped
}

// Trace is what a run did at its targets. Its JSON field names are a promise.
type Trace struct {
	Title   string   `json:"title"`
	Targets []Traced `json:"targets"`
	Rows    []Row    `json:"rows"`
	Notes   []string `json:"notes,omitempty"` // of expressions that never had a value, and the like
	Limited bool     `json:"limited,omitempty"`
	End     End      `json:"end"`
	Output  string   `json:"output,omitempty"`
	Job     string   `json:"job"` // whose log has all the output
}

// Traced is a target of a trace.
type Traced struct {
	text.Place
	Function  bool   `json:"function,omitempty"`
	Count     int    `json:"count"`           // its calls or hits that met the condition
	Inner     int    `json:"inner,omitempty"` // likewise, calls of its closures
	MovedFrom int    `json:"moved_from,omitempty"`
	Unbound   string `json:"unbound,omitempty"` // why it could never be hit
}

var errFull = errors.New("the trace has reached its limit")

// Trace runs a subject to its end, or to the limit. It must run as a job, whose log gets the output.
func (s *Service) Trace(ctx context.Context, r TraceRequest) (Trace, error) {
	var sites []site
	for _, target := range r.Targets {
		at, err := s.locate(ctx, target)
		if err != nil {
			return Trace{}, err
		}
		if r.Calls && at.symbol == "" {
			return Trace{}, fmt.Errorf("calls needs functions as targets, and %s is a line", target)
		}
		if !slices.ContainsFunc(sites, func(o site) bool { return o.file.Abs == at.file.Abs && o.first == at.first && o.symbol == at.symbol }) {
			sites = append(sites, at)
		}
	}
	p, err := s.build(ctx, r.Subject, sites[0].file.Abs)
	if err != nil {
		return Trace{}, err
	}
	defer p.remove()

	caller.Progress(ctx, "tracing "+p.Title)
	run, full := context.WithCancelCause(ctx)
	defer full(nil)
	r.Limit = min(cmp.Or(r.Limit, limits.TraceRows), limits.MaxTraceRows)
	t := newTable(r, p, sites, func() { full(errFull) })
	j := job.From(ctx)
	var end End
	switch {
	case !slices.ContainsFunc(t.targets, func(target Traced) bool { return target.Unbound == "" }):
		end = notRun
	case p.row.Probe != nil:
		end, err = traceByProbe(run, t, j.Log)
	default:
		end, err = s.traceByAdapter(run, t, j.Log)
	}
	if err != nil && run.Err() == nil {
		return Trace{}, err
	}
	trace := t.finish()
	if trace.End = end; trace.Limited || err != nil {
		trace.End = stopped
	}
	trace.Job = j.ID
	trace.Output, _, _ = j.Log.Since(0)
	if r.Test != "" {
		trace.Output = strings.ReplaceAll(trace.Output, s.Roots.Workspace+string(filepath.Separator), "")
	}
	return trace, nil
}

var notRun = End{How: "was not run"}

// traceByProbe runs the program with no adapter. The probe reads an order and writes events.
func traceByProbe(ctx context.Context, t *table, log *proc.Buffer) (End, error) {
	var targets []map[string]any
	for i, at := range t.sites {
		assigns, assigned := t.assigned(i)
		targets = append(targets, map[string]any{
			"path": at.file.Abs, "first": at.first, "last": at.last, "function": at.symbol != "",
			"assigns": assigns, "assigned": append([]string{}, assigned...),
		})
	}
	order, _ := json.Marshal(map[string]any{
		"targets": targets, "expressions": append([]string{}, t.Expressions...), "condition": t.Condition, "calls": t.Calls,
	})
	p := t.program
	if err := os.WriteFile(filepath.Join(p.scratch, "trace.json"), order, 0o600); err != nil {
		return End{}, err
	}
	child, err := proc.Start(proc.Spec{
		Command: p.fillWords(p.row.Probe.Trace), Dir: p.Dir, Env: p.Env.With(p.fillWords(p.row.Env)...), Log: log, Pipes: true,
	})
	if err != nil {
		return End{}, err
	}
	defer child.Stdout.Close()
	defer context.AfterFunc(ctx, child.Stop)()
	child.Stdin.Close()

	lines := bufio.NewScanner(child.Stdout)
	for lines.Buffer(nil, limits.Message); lines.Scan(); {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) == nil { // start-up code may print before the probe runs
			t.record(e)
		}
	}
	if lines.Err() != nil {
		child.Stop()
		return End{}, fmt.Errorf("cannot read the trace: %w", lines.Err())
	}
	switch exit := child.Exit(); {
	case ctx.Err() != nil:
		return stopped, nil
	case exit.Signal != "":
		return End{How: exit.String()}, nil
	default:
		return exited(exit.Code), nil
	}
}

// assigned reports whether a target is a line that assigns to something that the trace shows, and
// lists such expressions. They are read again after the line. One that calls is not, since that
// might have effects.
func (t *table) assigned(target int) (bool, []string) {
	at := t.sites[target]
	left := t.program.row.Assigns.Find(at.file.Line(at.line))
	if at.symbol != "" || left == "" {
		return false, nil
	}
	names := strings.FieldsFunc(left, func(r rune) bool { return !text.IsWordRune(r) })
	affected := slices.DeleteFunc(slices.Clone(t.Expressions), func(expression string) bool {
		return hasCall(expression) || !slices.ContainsFunc(names, func(name string) bool { return text.IndexWord(expression, name) >= 0 })
	})
	return len(affected) > 0 || len(t.Expressions) == 0, affected
}

var lengthCalls = strings.NewReplacer("len(", "", "cap(", "")

// hasCall reports whether an expression may run the program's code.
func hasCall(expression string) bool { return strings.Contains(lengthCalls.Replace(expression), "(") }
