package debug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	protocol "github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/dap"
	"github.com/vise-ide/vise/internal/limits"
)

// Thread is a thread or a task, with the user's innermost frame on it.
type Thread struct {
	ID      int    `json:"id,omitempty"` // a task that no thread stands for has none
	Name    string `json:"name"`
	Current bool   `json:"current,omitempty"`
	Frozen  bool   `json:"frozen,omitempty"`
	Frame   *Frame `json:"at,omitempty"`
	Value   *Value `json:"value,omitempty"` // of the expression that was asked for

	frames []Frame
}

// Threads is the threads or the tasks of a program.
type Threads struct {
	Threads []Thread `json:"threads"`
	Total   int      `json:"total"`
	More    bool     `json:"more,omitempty"` // the debugger does not say how many there are beyond Total
}

// Threads lists the threads, each with the value of an expression if one is given. Only the first few are
// given a place.
func (s *Service) Threads(ctx context.Context, id, expression string) (Threads, error) {
	if expression != "" && !onlyReads(expression) {
		return Threads{}, errNotPlain
	}
	v, err := s.paused(Where{Session: id})
	if err != nil {
		return Threads{}, err
	}
	all, err := s.threads(ctx, v.link, v.stop.thread, limits.Threads)
	for i := range all.Threads {
		t := &all.Threads[i]
		if t.Frozen = slices.Contains(v.now().frozen, t.ID); expression != "" && t.Frame != nil {
			t.Value = v.link.innermostValue(ctx, t.frames, expression)
		}
	}
	return all, err
}

// innermostValue reads an expression in the innermost of the user's frames that has it.
func (l *link) innermostValue(ctx context.Context, frames []Frame, expression string) *Value {
	const tries = 4
	own := slices.DeleteFunc(slices.Clone(frames), func(f Frame) bool { return f.Library })
	first := Value{Name: expression, Error: "it runs none of the user's code"}
	for i, f := range own[:min(len(own), tries)] {
		detail, err := l.values.evaluate(ctx, f, expression, mayRead)
		if err != nil {
			detail.Value = Value{Name: expression, Error: l.reason(err)}
		}
		if i == 0 || detail.Value.Error == "" {
			first = detail.Value.short(brief)
		}
		if first.Error == "" {
			break
		}
	}
	return &first
}

// threads reads the stacks of the first threads and of the current one. All are asked for before one is awaited.
func (s *Service) threads(ctx context.Context, l *link, current, most int) (Threads, error) {
	body, err := l.Threads().Wait(ctx)
	if err != nil {
		return Threads{}, err
	}
	all := Threads{Threads: make([]Thread, len(body.Threads)), Total: len(body.Threads)}
	all.More = l.row.MostThreads > 0 && all.Total >= l.row.MostThreads-16 // it leaves out its own after it has cut the list
	calls := map[int]dap.Call[protocol.StackTraceResponseBody]{}
	for i, raw := range body.Threads {
		if all.Threads[i] = (Thread{ID: raw.Id, Name: l.row.Tidy.Apply(raw.Name), Current: raw.Id == current}); i < most || raw.Id == current {
			calls[i] = l.StackTrace(raw.Id, limits.Frames)
		}
	}
	for i, call := range calls {
		stack, _ := call.Wait(ctx) // it may have ended
		all.Threads[i].place(s.frames(ctx, l, all.Threads[i].ID, stack.StackFrames))
	}
	return all, nil
}

func (t *Thread) place(frames []Frame) {
	if t.frames = frames; len(frames) > 0 {
		t.Frame = &frames[max(firstOwn(frames), 0)]
	}
}

// Tasks lists the goroutines or the asyncio tasks.
func (s *Service) Tasks(ctx context.Context, id string) (Threads, error) {
	v, err := s.view(ctx, Where{Session: id})
	switch {
	case err != nil:
		return Threads{}, err
	case v.link.row.Tasks:
		return s.Threads(ctx, id, "")
	case !v.link.row.Probe.Answers("tasks"):
		return Threads{}, fmt.Errorf("%w. show=threads lists the threads", v.link.cannot("list tasks"))
	}
	return s.tasks(ctx, v.link, v.frame)
}

func (s *Service) tasks(ctx context.Context, l *link, frame Frame) (Threads, error) {
	answer, err := l.ask(ctx, frame, "tasks", question{"most": limits.Tasks})
	all := Threads{Threads: make([]Thread, len(answer.Tasks)), Total: answer.Total}
	for i, task := range answer.Tasks {
		all.Threads[i] = Thread{Name: task.Name, Current: task.Current}
		all.Threads[i].place(s.frames(ctx, l, 0, task.Frames))
	}
	return all, l.worded(err)
}

// Stacks is the stacks of all threads and tasks, grouped.
type Stacks struct {
	Groups []Group `json:"groups"`
	Read   int     `json:"read"`           // how many stacks
	More   bool    `json:"more,omitempty"` // there are others
}

// Group is the threads that have one stack.
type Group struct {
	Threads []Thread `json:"threads"`
	Frames  []Frame  `json:"frames"` // innermost first, with library frames folded
	// Joins is the number, from 1, of an earlier group whose outer frames follow, from that of the last here.
	Joins int `json:"joins,omitempty"`
}

// Stacks groups the stacks of a paused program.
func (s *Service) Stacks(ctx context.Context, id string) (*Stacks, error) {
	v, err := s.paused(Where{Session: id})
	if err != nil {
		return nil, err
	}
	return s.stacks(ctx, v.link, v.stop)
}

// stacks takes no stop if the program could not be paused.
func (s *Service) stacks(ctx context.Context, l *link, at *stop) (*Stacks, error) {
	at = cmp.Or(at, new(stop))
	all, err := s.threads(ctx, l, at.thread, limits.Tasks)
	if len(at.frames) > 0 && l.row.Probe.Answers("tasks") {
		tasks, _ := s.tasks(ctx, l, at.frames[at.focus]) // the threads can do without them
		all.More = tasks.Total > len(tasks.Threads)
		all.Threads = append(all.Threads, slices.DeleteFunc(tasks.Threads, func(t Thread) bool { return t.Current })...)
	}
	stacks, known := &Stacks{More: all.More || all.Total > limits.Tasks}, map[string]int{}
	for _, t := range all.Threads {
		if t.Frame == nil {
			continue
		}
		frames := outline(t.frames)
		key := keyOf(frames)
		if _, ok := known[key]; !ok {
			known[key], stacks.Groups = len(stacks.Groups), append(stacks.Groups, Group{Frames: frames})
		}
		t.Frame = nil
		stacks.Groups[known[key]].Threads = append(stacks.Groups[known[key]].Threads, t)
		stacks.Read++
	}
	slices.SortStableFunc(stacks.Groups, func(a, b Group) int {
		return cmp.Or(min(firstOwn(b.Frames), 0)-min(firstOwn(a.Frames), 0), len(b.Threads)-len(a.Threads))
	})
	joinGroups(stacks.Groups)
	return stacks, err
}

// outline keeps the user's frames, and the library function that the innermost has called.
func outline(frames []Frame) []Frame {
	own := firstOwn(frames)
	if own < 0 {
		return frames[:1]
	}
	kept := slices.DeleteFunc(slices.Clone(frames[own:]), func(f Frame) bool { return f.Library })
	return slices.Concat(frames[max(own-1, 0):own], fold(kept, false))
}

func keyOf(frames []Frame) string {
	var key strings.Builder
	for _, f := range frames {
		fmt.Fprintln(&key, f.In, f.Place, f.Count)
	}
	return key.String()
}

// joinGroups cuts off the outer frames that a group shares with an earlier one.
func joinGroups(groups []Group) {
	ends := map[string]int{}
	for i := range groups {
		frames := groups[i].Frames
		for from := range len(frames) - 1 {
			key := keyOf(frames[from:])
			if ends[key] != 0 {
				groups[i].Frames, groups[i].Joins = frames[:from+1], ends[key]
				break
			}
			ends[key] = i + 1
		}
	}
}

// steer switches to a thread, or freezes or thaws one.
func (s *Service) steer(ctx context.Context, r StepRequest) (Report, error) {
	if r.Thread == 0 && r.Action != "thaw" {
		return Report{}, fmt.Errorf("action=%s needs thread. `debug_inspect show=threads` lists them", r.Action)
	}
	v, err := s.paused(Where{Session: r.Session})
	if err != nil {
		return Report{}, err
	}
	listed, err := v.link.Threads().Wait(ctx)
	if err != nil {
		return Report{}, err
	}
	if r.Thread != 0 && !v.link.row.Tasks && !slices.ContainsFunc(listed.Threads, func(t protocol.Thread) bool { return t.Id == r.Thread }) {
		return Report{}, fmt.Errorf("there is no thread %d. `debug_inspect show=threads` lists them", r.Thread)
	}
	frozen := slices.DeleteFunc(slices.Clone(v.now().frozen), func(id int) bool { return id == r.Thread || r.Thread == 0 })
	switch {
	case r.Action == "switch":
		err = v.switchTo(ctx, r.Thread)
	case !v.link.row.Probe.Answers("freeze"):
		err = v.link.cannot("hold one thread while the others run")
	case r.Action == "thaw":
		err = v.freeze(ctx, v.link, v.stop, frozen)
	case len(frozen)+1 >= len(listed.Threads):
		err = errors.New("that is the last thread that could run")
	default:
		err = v.freeze(ctx, v.link, v.stop, append(frozen, r.Thread))
	}
	if err != nil {
		return Report{}, err
	}
	return v.report(ctx, true)
}

func (v view) switchTo(ctx context.Context, thread int) error {
	frames, err := v.service.stack(ctx, v.link, thread, limits.Frames)
	if err != nil {
		return fmt.Errorf("cannot read thread %d: %s", thread, v.link.reason(err))
	}
	at := &stop{reason: "switch", thread: thread, frames: frames, focus: max(firstOwn(frames), 0)}
	v.read(ctx, v.link, at)
	v.replace(v.stop, at)
	return nil
}

// freeze says which threads stay where they are when the program moves.
func (ses *session) freeze(ctx context.Context, l *link, at *stop, threads []int) error {
	if len(at.frames) == 0 {
		return errors.New("the stop is on no thread. Switch to one first")
	}
	if _, err := l.ask(ctx, at.frames[at.focus], "freeze", question{"threads": append([]int{}, threads...)}); err != nil {
		return l.worded(err)
	}
	ses.change(func(now *status) { now.frozen = threads })
	return nil
}
