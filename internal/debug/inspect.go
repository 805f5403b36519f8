package debug

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// Where picks a session, a thread and a frame. Each defaults to that of the present stop.
type Where struct {
	Session string
	Thread  int
	Frame   *int
}

// view is a frame of a paused session.
type view struct {
	*session
	link   *link
	stop   *stop
	frames []Frame
	frame  Frame
}

func (s *Service) paused(where Where) (view, error) {
	ses, err := s.find(where.Session)
	if err != nil {
		return view{}, err
	}
	now := ses.now()
	if now.state != Paused {
		return view{}, ses.notPaused(now)
	}
	return view{session: ses, link: now.link, stop: now.stop}, nil
}

func (s *Service) view(ctx context.Context, where Where) (view, error) {
	v, err := s.paused(where)
	if err != nil {
		return v, err
	}
	var index int
	if v.frames, index, err = s.frameAt(ctx, v.link, v.stop, where); err == nil {
		v.frame = v.frames[index]
	}
	return v, err
}

// Report describes a session as it is now, without waiting.
func (s *Service) Report(ctx context.Context, id string) (Report, error) {
	ses, err := s.find(id)
	if err != nil {
		return Report{}, err
	}
	return ses.report(ctx, true)
}

// Peek gives a paused session's stop for a person. Unlike Report, it leaves it to be told to an agent.
func (s *Service) Peek(ctx context.Context, id string) (*Stop, error) {
	v, err := s.paused(Where{Session: id})
	if err != nil {
		return nil, err
	}
	return s.present(ctx, v.stop, v.link.built, true), nil
}

// Stack is a thread's frames, innermost first.
type Stack struct {
	Thread int     `json:"thread"`
	Frames []Frame `json:"frames"`
	Depth  int     `json:"depth"`
	Deep   bool    `json:"deep,omitempty"` // it has more than Depth frames
}

// Stack reads a stack. The library frames that started the user's code are folded into one.
func (s *Service) Stack(ctx context.Context, where Where) (Stack, error) {
	v, err := s.view(ctx, where)
	if err != nil {
		return Stack{}, err
	}
	stack := Stack{Thread: v.stop.thread}
	if where.Thread != 0 {
		stack.Thread = where.Thread
	}
	if len(v.frames) == limits.Frames {
		if v.frames, err = s.stack(ctx, v.link, stack.Thread, limits.DeepFrames); err != nil {
			return stack, err
		}
	}
	stack.Depth, stack.Deep = len(v.frames), len(v.frames) == limits.DeepFrames
	outer := len(v.frames)
	for firstOwn(v.frames) >= 0 && v.frames[outer-1].Library {
		outer--
	}
	stack.Frames = slices.Concat(fold(v.frames[:outer], false), fold(v.frames[outer:], true))
	var own []*Frame
	for i := range stack.Frames {
		if !stack.Frames[i].Library {
			own = append(own, &stack.Frames[i])
		}
	}
	s.quote(ctx, v.link.built, own...)
	return stack, nil
}

// Locals is a frame's variables.
type Locals struct {
	Frame
	Values []Value `json:"values"`
}

// Locals reads a frame's variables, and their parts to a depth.
func (s *Service) Locals(ctx context.Context, where Where, depth int) (Locals, error) {
	v, err := s.view(ctx, where)
	if err != nil {
		return Locals{}, err
	}
	values, err := s.locals(ctx, v.link, v.frame)
	return Locals{v.frame, v.expand(ctx, shorten(values, 2*brief), "", depth, new(limits.Expansions))}, v.link.worded(err)
}

// Breakpoints lists the breakpoints, with their state in one session or in every live one.
func (s *Service) Breakpoints(id string) ([]Breakpoint, error) {
	s.follow()
	sessions := s.live()
	if id != "" {
		ses, err := s.find(id)
		if err != nil {
			return nil, err
		}
		sessions = []*session{ses}
	}
	return s.describe(s.selectBreakpoints(func(b breakpoint) bool { return b.owner == nil || slices.Contains(sessions, b.owner) }), sessions), nil
}

// Watches gives the watches with the values that they had when the session stopped. It evaluates
// nothing, since a watch may call functions.
func (s *Service) Watches(id string) ([]Value, error) {
	if id != "" || len(s.live()) > 1 {
		if _, err := s.find(id); err != nil {
			return nil, err
		}
	}
	return s.watched(id), nil
}

const (
	namePattern  = `[\pL_$#][\pL\pN_$]*(?:::[\pL_][\pL\pN_]*)*`
	plainPattern = `\s*(?:-?\d+|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + namePattern + `(?:\.` + namePattern + `)*)\s*`
)

var (
	// index matches an innermost index or slice, whose parts are literals, names or fields.
	index     = text.NewPattern(`\[(?:` + plainPattern + `|(?:` + plainPattern + `)?:(?:` + plainPattern + `)?)\]`)
	fieldPath = text.NewPattern(`^[*&]*` + namePattern + `(?:(?:\.|->)(?:\d+|` + namePattern + `))*$`)
	pageStart = text.NewPattern(`^(.*)\[\s*(\d*)\s*:([^\[\]]*)\]$`)
)

// onlyReads reports whether an expression has nothing but names, fields and indexes.
func onlyReads(expression string) bool {
	for range 20 {
		expression = index().ReplaceAllString(expression, ".item")
	}
	return fieldPath().MatchString(expression)
}

// Evaluation is the value of an expression. Its parts are listed if it is too long to show whole.
type Evaluation struct {
	Value
	Parts   []Value `json:"parts,omitempty"`
	Left    int     `json:"left,omitempty"`    // parts, or characters, beyond those
	Next    string  `json:"next,omitempty"`    // an expression that gives them
	Changed []Value `json:"changed,omitempty"` // the locals that the evaluation changed
}

var errNotPlain = errors.New("debug_inspect takes only names, fields and indexes, such as cart.items[2:5]. Use debug_eval for anything else")

// Read evaluates names, fields and indexes, and runs none of the program's code.
func (s *Service) Read(ctx context.Context, where Where, expression string, depth int) (Evaluation, error) {
	if expression = strings.TrimSpace(expression); !onlyReads(expression) {
		return Evaluation{}, errNotPlain
	}
	v, err := s.view(ctx, where)
	if err != nil {
		return Evaluation{}, err
	}
	detail, err := v.link.values.evaluate(ctx, v.frame, expression, mayRead)
	e, err := v.link.evaluation(detail, err)
	if err == nil && depth > 0 && len(detail.Parts) > 0 {
		if e.Parts == nil {
			e.Parts = shorten(detail.Parts, brief+brief/2)
		}
		e.Parts = v.expand(ctx, e.Parts, pageStart().ReplaceAllString(expression, "$1"), depth-1, new(limits.Expansions))
	}
	return e, err
}

// expand puts the parts of each value after it, to a depth. The values are parts of owner, or variables.
func (v view) expand(ctx context.Context, values []Value, owner string, depth int, left *int) (all []Value) {
	const most = 20
	for _, value := range values {
		all = append(all, value)
		if depth <= 0 || *left <= 0 || !strings.ContainsAny(value.Text, "{[(") || strings.ContainsAny(value.Text[:1], `"'`) {
			continue
		}
		path := partOf(owner, value.Name)
		if *left--; !onlyReads(path) {
			continue
		}
		detail, _ := v.link.values.evaluate(ctx, v.frame, path, mayRead) // then it has no parts to show
		parts := v.expand(ctx, shorten(detail.Parts[:min(len(detail.Parts), most)], brief), path, depth-1, left)
		if rest := detail.Total - most; rest > 0 {
			parts = append(parts, Value{Name: "…", Text: fmt.Sprintf("%d more", rest)})
		}
		for _, part := range parts {
			part.Depth++
			all = append(all, part)
		}
	}
	return all
}

// partOf gives the expression for a part of a value.
func partOf(owner, name string) string {
	switch {
	case owner == "" || strings.HasPrefix(name, "["):
		return owner + name
	case strings.ContainsAny(name, `"'`):
		return owner + "[" + name + "]"
	}
	return owner + "." + name
}

// Evaluate evaluates an expression or a statement, which may call and assign.
func (s *Service) Evaluate(ctx context.Context, where Where, expression string) (Evaluation, error) {
	v, err := s.view(ctx, where)
	if err != nil {
		return Evaluation{}, err
	}
	before, _ := s.locals(ctx, v.link, v.frame) // a frame may have none to read
	result, err := v.link.evaluation(v.compute(ctx, v.link, v.frame, strings.TrimSpace(expression), mayAssign))
	if errors.Is(err, context.DeadlineExceeded) {
		return result, fmt.Errorf("the evaluation is still running, and %s can do nothing else until it returns. With debug_step, action=stop or action=restart ends it", v.job.ID)
	}
	if err != nil {
		return result, err
	}
	after, _ := s.locals(ctx, v.link, v.frame)
	result.Changed = changes(before, after)
	if len(v.stop.frames) > 0 && v.frame.thread == v.stop.thread && v.frame.Index == v.stop.focus {
		fresh := *v.stop
		fresh.locals, fresh.watches = after, v.readWatches(ctx, v.link, v.stop)
		v.replace(v.stop, &fresh)
	}
	return result, nil
}

func (l *link) evaluation(d Detail, err error) (Evaluation, error) {
	const longest = 200
	switch {
	case err != nil:
		return Evaluation{}, l.worded(err)
	case d.Value.Error != "":
		return Evaluation{}, fmt.Errorf("cannot evaluate %.100s: %s", d.Value.Name, d.Value.Error)
	case len(d.Value.Text) <= longest && len(d.Parts) == d.Total || len(d.Parts) == 0:
		return Evaluation{Value: d.Value.short(limits.ValueSize)}, nil
	}
	e := Evaluation{Value: d.Value.short(brief), Parts: shorten(d.Parts, brief+brief/2), Left: d.Total - len(d.Parts)}
	whole, start := d.Value.Name, 0
	if page := pageStart().FindStringSubmatch(whole); page != nil {
		whole = page[1]
		start, _ = strconv.Atoi(page[2])
	}
	if last := len(e.Parts) - 1; e.Parts[0].Name == "[0]" && e.Parts[last].Name == fmt.Sprintf("[%d]", last) {
		for i := range e.Parts {
			e.Parts[i].Name = fmt.Sprintf("[%d]", start+i)
		}
	}
	if e.Left > 0 && e.Length > 0 {
		e.Next = fmt.Sprintf("%s[%d:]", whole, start+len(e.Parts))
	}
	return e, nil
}
