package debug

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	protocol "github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
)

// order tells a probe or an adapter what to record. It answers with events, one JSON object to a line.
func (t *table) order() question {
	var targets []question
	for i, at := range t.sites {
		assigns, assigned := t.assigned(i)
		targets = append(targets, question{
			"path": at.file.Abs, "first": at.first, "last": at.last, "function": at.symbol != "",
			"assigns": assigns, "assigned": append([]string{}, assigned...),
		})
	}
	return question{"targets": targets, "expressions": append([]string{}, t.Expressions...), "condition": t.Condition, "calls": t.Calls}
}

func (t *table) recordLines(events io.Reader) error {
	lines := bufio.NewScanner(events)
	for lines.Buffer(nil, limits.Message); lines.Scan(); {
		var e observation
		if json.Unmarshal(lines.Bytes(), &e) == nil { // start-up code may print before the probe runs
			t.record(e)
		}
	}
	return lines.Err()
}

// traceByProbe runs the program with no adapter, and with the probe inside.
func traceByProbe(ctx context.Context, t *table, log *proc.Buffer) (End, error) {
	p := t.program
	if err := home.Store(filepath.Join(p.scratch, "trace.json"), t.order()); err != nil {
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
	if err := t.recordLines(child.Stdout); err != nil {
		child.Stop()
		return End{}, fmt.Errorf("cannot read the trace: %w", err)
	}
	if exit := child.Exit(); ctx.Err() == nil {
		return endOf(exit), nil
	}
	return stopped, nil
}

// eventMark starts a line of an adapter's output that is an event.
const eventMark = "\x1e"

// ordered leaves a trace to an adapter that takes an order.
type ordered struct {
	*table
	link *link
}

func (o ordered) arm(ctx context.Context) (bool, error) {
	return true, o.link.Own(o.link.row.Trace.Request, o.order()).Err(ctx)
}

func (o ordered) onStop(ctx context.Context, stop *protocol.StoppedEventBody) error {
	return o.link.move(dap.Continue, stop.ThreadId).Err(ctx)
}

func (o ordered) disarm(ctx context.Context) {
	_ = o.link.Own(o.link.row.Trace.Request, question{}).Err(ctx) // the adapter may have ended
}

// probeLog has a probe inside the debugger record lines, which saves the messages of a stop. The probe
// writes its events to a file, and stops the program at the limit.
type probeLog struct {
	*table
	link *link
	read bool
}

func (p *probeLog) path() string { return filepath.Join(p.link.scratch, "events") }

func (p *probeLog) arm(ctx context.Context) (bool, error) {
	order := p.order()
	order["file"], order["limit"] = p.path(), p.Limit
	_, err := p.link.ask(ctx, Frame{}, "log", order)
	return true, err
}

func (p *probeLog) onStop(ctx context.Context, stop *protocol.StoppedEventBody) error {
	if p.link.reasonOf(stop) == "breakpoint" {
		p.disarm(ctx)
	} else {
		p.noteFailure(ctx, p.link, stop)
	}
	return p.link.move(dap.Continue, stop.ThreadId).Err(ctx)
}

func (p *probeLog) disarm(ctx context.Context) {
	if p.read {
		return
	}
	p.read = true
	answer, _ := p.link.ask(ctx, Frame{}, "log", nil) // a debugger that is gone has written its events
	for _, target := range answer.Unbound {
		p.record(observation{Kind: unbound, Target: target, Text: noCode})
	}
	if events, err := os.Open(p.path()); err == nil {
		defer events.Close()
		_ = p.recordLines(events) // no event is that long
	}
}
