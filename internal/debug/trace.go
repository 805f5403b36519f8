package debug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// TraceRequest says what to run and what to record.
type TraceRequest struct {
	Subject
	Session     string // in place of a subject: the session whose program is followed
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
	var p *program
	ses, l, err := s.traced(ctx, r)
	if l != nil {
		p = l.program
	} else if err == nil {
		if p, err = s.build(ctx, r.Subject, sites[0].file.Abs); err == nil {
			defer p.remove()
		}
	}
	if err != nil {
		return Trace{}, err
	}

	caller.Progress(ctx, "tracing "+p.Title)
	run, full := context.WithCancelCause(ctx)
	defer full(nil)
	r.Limit = min(cmp.Or(r.Limit, limits.TraceRows), limits.MaxTraceRows)
	t := newTable(r, p, sites, func() { full(errFull) })
	j := job.From(ctx)
	var end End
	j.Log.Clear() // of what the build has printed
	switch {
	case !slices.ContainsFunc(t.targets, func(target Traced) bool { return target.Unbound == "" }):
		end = notRun
	case ses != nil:
		end, err = ses.trace(run, t, l)
	case p.row.Probe != nil && p.row.Probe.Trace != nil && p.attached == nil:
		end, err = traceByProbe(run, t, j.Log)
	default:
		end, err = s.traceByAdapter(run, t, j)
	}
	if err != nil && run.Err() == nil {
		return Trace{}, err
	}
	trace := t.finish()
	if trace.End = end; ses == nil && (trace.Limited || err != nil) {
		trace.End = stopped
	}
	if trace.End == stopped && p.attached != nil {
		trace.End = runsOn
	}
	trace.Job = j.ID
	trace.Output, _, _ = j.Log.Since(0)
	if r.Test != "" {
		trace.Output = strings.ReplaceAll(trace.Output, s.Roots.Workspace+string(filepath.Separator), "")
	}
	return trace, nil
}

// traced gives the session that a request is about, if any, once its program has started.
func (s *Service) traced(ctx context.Context, r TraceRequest) (*session, *link, error) {
	if r.Session == "" {
		return nil, nil, nil
	}
	if r.Program+r.Test != "" {
		return nil, nil, errors.New("give session, or a program or test to start, not both")
	}
	ses, err := s.find(r.Session)
	if err != nil {
		return nil, nil, err
	}
	ses.await(ctx, func(now status) bool { return now.state != Starting })
	now := ses.now()
	if now.link == nil {
		return nil, nil, ses.notPaused(now)
	}
	return ses, now.link, nil
}

var notRun = End{How: "was not run"}

// assigned reports whether a target is a line that assigns to something that the trace shows, and
// lists such expressions. They are read again after the line. One that calls is not, since that
// might have effects.
func (t *table) assigned(target int) (bool, []string) {
	at := t.sites[target]
	left := t.program.Language.Debug.Assigns.Find(at.file.Line(at.line))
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
