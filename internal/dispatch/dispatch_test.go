package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/config"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/review"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

type lines struct {
	Lines []string `json:"lines"`
	tail  bool
}

func (r lines) Word(w *Answer) {
	w.Line("%d lines.", len(r.Lines))
	if r.tail {
		w.Tail(strings.Join(r.Lines, "\n"), "more")
	} else {
		w.Text(strings.Join(r.Lines, "\n"), "more")
	}
}

// call runs one handler through dispatch.
func call[A any](ctx context.Context, spec Spec, args string, handler func(context.Context, A) (lines, error)) Response {
	spec.Name, spec.Effect = "tool", cmp.Or(spec.Effect, caller.Read)
	tool := New(spec, func(ctx context.Context, _ *workspace.Workspace, a A) (lines, error) { return handler(ctx, a) })
	d := Dispatcher{Workspace: &workspace.Workspace{Desk: &review.Desk{StateDir: "nowhere"}, Activity: new(event.Activity), Jobs: new(job.Registry), Config: new(config.Service)}, Tools: []*Tool{tool}}
	defer d.Workspace.Jobs.Close()
	return d.Call(ctx, Request{Tool: "tool", Args: json.RawMessage(args), Caller: caller.Caller{Allow: []caller.Effect{spec.Effect}}}, nil)
}

func TestArgumentsAreReadAsAModelMeansThem(t *testing.T) {
	type item struct {
		Old string  `json:"old"`
		New *string `json:"new"`
	}
	type args struct {
		Query    string            `json:"query"`
		Count    int               `json:"count" max:"9"`
		Deep     bool              `json:"deep"`
		Severity problems.Severity `json:"severity" default:"error"`
		Target   []text.Target     `json:"target"`
		Items    []item            `json:"items" inline:"true"`
	}
	echo := func(_ context.Context, a args) (lines, error) {
		var items []string
		for _, i := range a.Items {
			items = append(items, fmt.Sprintf("%s>%v", i.Old, i.New != nil))
		}
		return lines{Lines: []string{fmt.Sprintf("%s %d %v %s %v %v", a.Query, a.Count, a.Deep, a.Severity, a.Target, items)}}, nil
	}
	for given, want := range map[string]string{
		``:     " 0 false error [] []",
		`null`: " 0 false error [] []",
		`{"query":7,"count":"3","deep":"true","severity":" Hint"}`: "7 3 true hint [] []",
		`{"pattern":["q"],"count":3.0,"deep":null,"severity":""}`:  "q 3 false error [] []",
		`{"path":"a.go:3","wait":"5","budget":"900"}`:              "[a.go:3] []",
		`{"target":"[\"a\",\"b\"]"}`:                               "[a b] []",
		`{"old_string":"x","new_string":""}`:                       "[x>true]",
		`{"items":"[{\"old\":\"x\"},{\"old\":\"y\"}]"}`:            "[x>false y>false]",

		`"{\"count\":2}"`: " 2 false",

		`{"qeury":"q"}`:                  `unknown argument "qeury". Did you mean "query"?`,
		`{"zzz":1}`:                      "The arguments are: query, count, deep, severity, target, items.",
		`{"items":[{},{"olde":"x"}]}`:    `item 2 of items: unknown argument "olde"`,
		`{"items":[{}],"old":"x"}`:       `unknown argument "old"`,
		`{"query":"a","pattern":"b"}`:    "query is given twice",
		`{"count":"many"}`:               `count must be a number, 0 or more, not "many"`,
		`{"count":1.5}`:                  "count must be a whole number",
		`{"count":10}`:                   "count must be at most 9",
		`{"wait":-1}`:                    "wait must be a number, 0 or more",
		`{"severity":"fatal"}`:           "one of error, warning, info, hint",
		`{"query":{"a":1}}`:              "query must be one string",
		`{"target":"a.go:0"}`:            "count from 1",
		`[1]`:                            "must be one JSON object",
		strings.Repeat(`{"query":`, 1e5): "must be one JSON object",
		`{"target":[` + strings.Repeat(`"a",`, limits.ListItems) + `"a"]}`: "the limit is 1000",
	} {
		if got := call(t.Context(), Spec{}, given, echo); !strings.Contains(got.Text, want) {
			t.Errorf("%.80s: got %q, want %q", given, got.Text, want)
		}
	}
}

func TestNoHandlerCanHoldOrBreakACall(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	stuck := func(ctx context.Context, _ struct{}) (lines, error) {
		caller.Progress(ctx, "counting sheep")
		<-release
		return lines{}, nil
	}
	if got := call(t.Context(), Spec{}, `{"wait":0.01}`, stuck); !got.IsError || !strings.Contains(got.Text, "within 10ms (counting sheep)") {
		t.Errorf("a stuck handler: %+v", got)
	}
	if got := call(t.Context(), Spec{Effect: caller.Write}, `{"wait":0.01}`, stuck); !strings.Contains(got.Text, "may have taken effect") {
		t.Errorf("a stuck handler that writes: %+v", got)
	}
	began := time.Now()
	timely := func(ctx context.Context, _ struct{}) (lines, error) {
		deadline, _ := ctx.Deadline()
		return lines{Lines: []string{fmt.Sprint(deadline.Sub(began) > leastWait/2)}}, nil
	}
	if got := call(t.Context(), Spec{}, `{"wait":0}`, timely); !strings.HasSuffix(got.Text, "true") {
		t.Errorf("with no wait, a handler had no time: %+v", got)
	}
	for _, spec := range []Spec{{}, {Job: true}} {
		got := call(t.Context(), spec, "", func(context.Context, struct{}) (lines, error) { panic("oops") })
		if !got.IsError || !strings.Contains(got.Text, "Vise has a bug: oops") {
			t.Errorf("a panic: %+v", got)
		}
	}
}

func TestAJobOutlastsItsWaitButNotACancellation(t *testing.T) {
	var ended error
	work := func(ctx context.Context, _ struct{}) (lines, error) {
		<-ctx.Done()
		ended = context.Cause(ctx)
		return lines{}, ended
	}
	if got := call(t.Context(), Spec{Job: true}, `{"wait":0}`, work); got.IsError || !strings.HasPrefix(got.Text, "Still running as job 1") {
		t.Errorf("got %+v", got)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := call(ctx, Spec{Job: true}, "", work); !got.IsError || !errors.Is(ended, job.ErrStopped) {
		t.Errorf("got %+v, and the work ended with %v", got, ended)
	}
}

func TestAnAnswerFitsItsBudgetAndCountsWhatItCuts(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	line := rapid.Custom(func(t *rapid.T) string {
		return "x" + strings.Repeat(rapid.SampledFrom([]string{"a", "😀", "\xe9", `"`}).Draw(t, "piece"), rapid.IntRange(0, 3000).Draw(t, "size"))
	})
	note := regexp.MustCompile(`(?m)^\[(\d+) (more|earlier) lines?: .*\]$`)
	rapid.Check(t, func(t *rapid.T) {
		result := lines{rapid.SliceOfN(line, 0, 60).Draw(t, "lines"), rapid.Bool().Draw(t, "tail")}
		budget := rapid.IntRange(limits.MinBudget, 9000).Draw(t, "budget")
		req := Request{Notice: rapid.SampledFrom([]string{"", "It restarted."}).Draw(t, "notice")}

		answer := Respond(req, budget, result, nil).Text
		counted := strings.Count(answer, "\nx")
		for _, m := range note.FindAllStringSubmatch(answer, -1) {
			n, _ := strconv.Atoi(m[1])
			counted += n
		}
		if len(answer) > budget || !utf8.ValidString(answer) || counted != len(result.Lines) || !strings.HasSuffix(answer, req.Notice) {
			t.Fatalf("%d bytes, with %d lines shown or counted:\n%s", len(answer), counted, answer)
		}

		req.JSON = true
		answer = Respond(req, budget, result, nil).Text
		var data struct {
			Lines  []string
			Cut    map[string]int
			Notice string
		}
		err := json.Unmarshal([]byte(answer), &data)
		if err != nil || len(answer) > budget || len(data.Lines)+data.Cut["lines"] != len(result.Lines) || data.Notice != req.Notice {
			t.Fatalf("%d bytes, %v:\n%s", len(answer), err, answer)
		}
	})
}
