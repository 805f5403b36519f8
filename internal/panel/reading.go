package panel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/claude"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/edit"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/review"
	"github.com/vise-ide/vise/internal/text"
)

type none struct{}

type named struct{ ID string }

type state struct {
	Workspace  string           `json:"workspace"`
	Run        bool             `json:"run"`
	Review     bool             `json:"review"`
	Reviews    []review.Summary `json:"reviews"`
	Edits      []edit.Past      `json:"edits"`
	Sessions   []debug.Summary  `json:"sessions"`
	Jobs       []jobSummary     `json:"jobs"` // newest first, and then the panes
	Opened     text.Place       `json:"opened"`
	Documents  []text.Place     `json:"documents"`  // those that a dialect has opened, the active one last
	Screenshot string           `json:"screenshot"` // the name of the latest
}

type jobSummary struct {
	ID      string `json:"id"`
	Title   string `json:"title"`
	Running bool   `json:"running"`
}

func (p *Panel) state(context.Context, none) (s state, err error) {
	ws := p.Workspace
	s = state{Workspace: ws.Root, Run: ws.Desk.Running(), Review: ws.Desk.On(), Opened: p.claude.Opened(), Jobs: []jobSummary{}}
	s.Sessions, s.Screenshot = append([]debug.Summary{}, ws.Debug.Overview().Sessions...), p.latestScreenshot()
	s.Reviews, _ = ws.Desk.All()
	s.Documents = ws.Documents.All()
	for _, j := range slices.Backward(ws.Jobs.All()) {
		s.Jobs = append(s.Jobs, jobSummary{j.ID, j.Title, j.Running()})
	}
	for _, pane := range ws.Consoles.Panes() {
		s.Jobs = append(s.Jobs, jobSummary{ID: pane.ID})
	}
	s.Edits, _, err = ws.Edits.Recent(limits.SettledReviews)
	return s, err
}

// syntax is what the page colours a file by.
type syntax struct {
	Comment string   `json:"comment"`
	Block   []string `json:"block"`
	Quotes  []string `json:"quotes"`
	Long    []string `json:"long"` // quotes of strings that may span lines
}

func (p *Panel) syntaxOf(path string) *syntax {
	language := p.Workspace.Backends.Table().LanguageOf(path)
	if language == nil || !language.IsSource(path) {
		return nil
	}
	s := language.Syntax
	return &syntax{s.Comment, s.BlockComment, s.Quotes, slices.Concat(s.LongQuotes, s.RawQuotes)}
}

type comparison struct {
	review.File
	Hunks  []review.Hunk `json:"hunks"`
	Syntax *syntax       `json:"syntax"`
}

type proposal struct {
	review.Proposal
	Files []comparison `json:"files"`
}

func (p *Panel) review(_ context.Context, a struct{ ID int }) (shown proposal, err error) {
	shown.Proposal, err = p.Workspace.Desk.Proposal(a.ID)
	shown.Files = []comparison{}
	for _, f := range shown.Proposal.Files {
		shown.Files = append(shown.Files, comparison{f, f.Hunks(), p.syntaxOf(f.Path)})
	}
	return shown, err
}

type source struct {
	Text   string  `json:"text"`
	Syntax *syntax `json:"syntax"`
}

func (p *Panel) source(ctx context.Context, a struct{ Path string }) (source, error) {
	file, err := files.NewReader(p.Workspace.Roots).Open(ctx, a.Path)
	if err != nil {
		return source{}, err
	}
	return source{file.WithLF().Text, p.syntaxOf(file.Abs)}, nil
}

func (p *Panel) stop(ctx context.Context, a named) (*debug.Stop, error) {
	return p.Workspace.Debug.Peek(ctx, a.ID)
}

// toolCall is a call that the page makes.
type toolCall struct {
	Tool string
	Args json.RawMessage
}

// look gives the data of a tool that only reads.
func (p *Panel) look(ctx context.Context, a toolCall) (json.RawMessage, error) {
	reader := caller.From(ctx)
	reader.Allow = []caller.Effect{caller.Read}
	response := p.Look(ctx, dispatch.Request{Tool: a.Tool, Args: a.Args, Caller: reader, JSON: true})
	if response.IsError {
		var failure struct{ Error string }
		_ = json.Unmarshal([]byte(response.Text), &failure) // dispatch has written it
		return nil, errors.New(failure.Error)
	}
	return json.RawMessage(response.Text), nil
}

type log struct {
	Text    string   `json:"text"`
	Screen  []string `json:"screen,omitempty"` // of a program that has taken the terminal over
	End     int64    `json:"end"`
	Running bool     `json:"running"`
}

// log waits until a job's log has grown past an offset, or for a while, and gives its end.
func (p *Panel) log(ctx context.Context, a struct {
	ID    string
	After *int64
}) (log, error) {
	const shown, patience = 200 << 10, 20 * time.Second
	j, err := p.Workspace.Consoles.Find(a.ID, false)
	if err != nil {
		return log{}, err
	}
	if changed := j.Log.Changed(); a.After != nil && j.Log.End() == *a.After {
		select {
		case <-changed:
		case <-j.Done():
		case <-ctx.Done():
		case <-time.After(patience):
		}
	}
	l := log{Running: j.Running()}
	l.Text, l.End, _ = j.Log.Since(max(j.Log.End()-shown, 0))
	if terminal := j.Terminal(); terminal != nil && terminal.IsFull() {
		l.Screen = terminal.Screen().Lines
	}
	return l, nil
}

// result gives what a job that has ended came to.
func (p *Panel) result(_ context.Context, a named) (any, error) {
	j, err := p.Workspace.Jobs.Find(a.ID)
	if err != nil {
		return nil, err
	}
	if j.Running() {
		return nil, fmt.Errorf("%s is still running", j.ID)
	}
	return j.Result()
}

func (p *Panel) flame(w http.ResponseWriter, r *http.Request) {
	var report struct {
		Path string `json:"flame_graph"`
	}
	result, _ := p.result(r.Context(), named{r.URL.Query().Get("id")})
	if raw, _ := json.Marshal(result); json.Unmarshal(raw, &report) != nil || report.Path == "" {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
	http.ServeFile(w, r, report.Path)
}

// latestScreenshot gives the last name in the workspace's folder of pictures, which are named by their time.
func (p *Panel) latestScreenshot() string {
	entries, _ := os.ReadDir(p.Workspace.Screenshots()) // none has been taken
	for _, entry := range slices.Backward(entries) {
		if filepath.Ext(entry.Name()) == ".png" {
			return entry.Name()
		}
	}
	return ""
}

func (p *Panel) screenshot(w http.ResponseWriter, r *http.Request) {
	if name := p.latestScreenshot(); name != "" {
		http.ServeFile(w, r, filepath.Join(p.Workspace.Screenshots(), name))
	} else {
		http.NotFound(w, r)
	}
}

type activity struct {
	Calls []event.Call `json:"calls"`
	event.Totals
	review.Counts
	Usage claude.Usage `json:"usage"`
}

func (p *Panel) activity(context.Context, none) (a activity, _ error) {
	a.Calls, a.Totals = p.Workspace.Activity.Calls()
	_, a.Counts = p.Workspace.Desk.All()
	a.Usage = p.claude.Usage()
	return a, nil
}
