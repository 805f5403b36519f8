package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/config"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/edit"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/review"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/workspace"
)

var statusTool = dispatch.New(dispatch.Spec{
	Name: "status", Group: "code", Effect: caller.Read,
	Doc: "Show the workspace, permissions, back ends, jobs, debug sessions and edits.",
}, status)

type statusTopic string

func (statusTopic) Enum() []string { return []string{"edits", "diff", "jobs", "help"} }

type statusArgs struct {
	Topic statusTopic `json:"topic"`
}

// statusResult has the fields of its topic, or with none, all but Diff and Help.
type statusResult struct {
	Topic       statusTopic        `json:"topic,omitempty"`
	Workspace   string             `json:"workspace"`
	Directories []string           `json:"directories,omitzero"` // all that this client may reach
	Permissions []caller.Effect    `json:"permissions,omitzero"`
	Languages   []languageStatus   `json:"languages,omitzero"`
	Servers     []code.ServerState `json:"servers,omitzero"`
	Watching    string             `json:"watching,omitempty"` // what is amiss with it
	Settings    []config.File      `json:"settings,omitempty"`
	Active      project.Active     `json:"active,omitzero"`
	ActiveError string             `json:"active_error,omitempty"` // why the stored choices cannot be read
	Panes       []string           `json:"panes,omitempty"`
	Jobs        []jobStatus        `json:"jobs,omitzero"`
	debug.Overview
	Views      []ui.Summary         `json:"views,omitempty"`
	FocusGuard bool                 `json:"focus_guard,omitempty"`
	Review     bool                 `json:"review,omitempty"`  // changes wait for a person
	Watched    bool                 `json:"watched,omitempty"` // a person has the panel or a review open
	Reviews    []review.Summary     `json:"reviews,omitempty"` // those that are pending
	Editor     *workspace.Selection `json:"editor,omitempty"`
	Previews   []edit.Past          `json:"previews,omitempty"`
	Edits      []edit.Past          `json:"edits,omitzero"`
	EditCount  int                  `json:"edit_count,omitempty"`
	Diff       string               `json:"diff,omitempty"`
	Help       string               `json:"help,omitempty"`
}

type languageStatus struct {
	Name        string   `json:"name"`
	Files       int      `json:"files"`
	Unavailable []string `json:"unavailable,omitempty"` // why each back end that cannot be used cannot
}

type jobStatus struct {
	ID      string `json:"id"`
	Title   string `json:"title"`
	Running bool   `json:"running"`
	Age     int    `json:"age"` // seconds since it started
}

const help = `A target is one of: path | path:12 | path:12:5 | path:12-30 | Name | Type.Member | package.Type.Member | path#Type.Member
Paths are relative to the workspace, or absolute. Lines and columns count from 1. Any place or name in an answer can be pasted back.
Every tool takes wait (seconds, default 40) and budget (bytes of answer). Work that outlasts wait goes on as a job, and output waits for it.
An element is one of: e12 | button "Save" | #id | css=.cart | 120,40. A >> B is B within A. Bare words may be part of a name; /this/ is a regular expression.
An id (job 3, edit 7, session 1) may be left out when only one fits.`

func status(ctx context.Context, ws *workspace.Workspace, a statusArgs) (r statusResult, err error) {
	r = statusResult{Topic: a.Topic, Workspace: ws.Root}
	switch a.Topic {
	case "help":
		r.Help = help
	case "diff":
		r.Diff, err = ws.Edits.Diff(ctx)
	case "edits":
		r.Edits, r.EditCount, err = ws.Edits.Recent(limits.HistoryEdits)
	case "jobs":
		r.Jobs = jobStatuses(ws)
	default:
		r.Directories, r.Servers, r.Watching = ws.Roots.Allowed(ctx), ws.Code.Servers(), ws.Files.Note()
		r.Permissions = slices.DeleteFunc([]caller.Effect{caller.Read, caller.Write, caller.Build, caller.Run},
			func(e caller.Effect) bool { return !caller.From(ctx).May(e) })
		r.Languages = languageStatuses(ctx, ws)
		r.Review, r.Watched, r.Reviews, r.Editor = ws.Desk.On(), ws.Desk.Attended(), ws.Desk.Pending(), ws.Selection(ctx)
		r.Overview, r.Settings = ws.Debug.Overview(), ws.Config.Refresh()
		r.Views, r.FocusGuard = ws.UI.Overview(), ws.Display.Guarded()
		if r.Active, err = ws.Projects.Chosen(); err != nil {
			r.ActiveError = dispatch.Sentence(err)
		}
		for _, pane := range ws.Consoles.Panes() {
			r.Panes = append(r.Panes, pane.ID)
		}
		r.Jobs = slices.DeleteFunc(jobStatuses(ws), func(j jobStatus) bool {
			return !j.Running || slices.ContainsFunc(r.Sessions, func(s debug.Summary) bool { return s.ID == j.ID })
		})
		r.Edits, r.EditCount, err = ws.Edits.Recent(3)
	}
	if r.Edits != nil && err == nil {
		r.Previews, err = ws.Edits.Previews()
	}
	return r, err
}

func languageStatuses(ctx context.Context, ws *workspace.Workspace) []languageStatus {
	statuses := []languageStatus{}
	for _, l := range ws.Backends.Table().Languages() {
		s := languageStatus{Name: l.Name, Files: ws.Files.Count(l.Sources...)}
		if s.Files == 0 {
			continue
		}
		if _, err := ws.Backends.Toolchain(ctx, l, ws.Root); err != nil {
			s.Unavailable = append(s.Unavailable, err.Error())
		} else {
			for _, name := range l.Needs {
				if _, err := ws.Backends.Find(ctx, name, ws.Root); err != nil {
					s.Unavailable = append(s.Unavailable, err.Error())
				}
			}
		}
		statuses = append(statuses, s)
	}
	return statuses
}

func jobStatuses(ws *workspace.Workspace) []jobStatus {
	statuses := []jobStatus{}
	for _, j := range slices.Backward(ws.Jobs.All()) {
		statuses = append(statuses, jobStatus{j.ID, j.Title, j.Running(), int(time.Since(j.Started).Seconds())})
	}
	return statuses
}

func (r statusResult) Word(w *dispatch.Answer) {
	switch r.Topic {
	case "help":
		w.Text(r.Help, "raise budget")
	case "diff":
		w.Text(cmp.Or(r.Diff, "No edit since the workspace server started has left a change."), "raise budget")
	case "edits":
		w.Line("%s in the history.", text.Count(r.EditCount, "edit"))
	case "jobs":
		w.Line("%s.", text.Count(len(r.Jobs), "job"))
	default:
		r.wordOverview(w)
	}
	w.List(len(r.Jobs), "job", "raise budget", func(i int) string {
		j, state := r.Jobs[i], "ended"
		if j.Running {
			state = "running"
		}
		return fmt.Sprintf("%s %s: %s, started %d s ago", j.ID, state, j.Title, j.Age)
	})
	word := func(p edit.Past) string { return fmt.Sprintf("%s %s: %s", p.ID, p.State, fileChanges(p.Files, 4)) }
	w.List(len(r.Previews), "preview", "raise budget", func(i int) string { return word(r.Previews[i]) })
	shown := w.Fit(len(r.Edits), func(i int) string { return word(r.Edits[i]) })
	if shown < r.EditCount {
		w.Line("[%s: status topic=edits]", text.Count(r.EditCount-shown, "earlier edit"))
	}
}

func (r statusResult) wordPerson(w *dispatch.Answer) {
	if r.Review {
		w.Line("Review is on: each change waits for a person.")
	}
	if r.Watched {
		w.Line("A person is watching.")
	}
	w.List(len(r.Reviews), "review", "raise budget", func(i int) string {
		one := r.Reviews[i]
		return fmt.Sprintf("review %d pending: %s", one.ID, cmp.Or(text.Some(one.Paths, 4), one.Title))
	})
	if e := r.Editor; e != nil && e.Start == e.End {
		w.Line("The person's cursor is at %s", text.Place{Path: e.Path, Pos: e.Start})
	} else if e != nil {
		w.Line("The person has selected %s:%d-%d", e.Path, e.Start.Line, max(e.End.Line-1+min(e.End.Col-1, 1), e.Start.Line))
	}
}

func (r statusResult) wordOverview(w *dispatch.Answer) {
	w.Line("Workspace %s", r.Workspace)
	if len(r.Directories) > 1 {
		w.Line("Also allowed: %s", strings.Join(r.Directories[1:], ", "))
	}
	var granted []string
	for _, e := range r.Permissions {
		granted = append(granted, string(e))
	}
	if !slices.Contains(r.Permissions, caller.Run) {
		granted[len(granted)-1] += " (running and debugging need run: a person adds --allow run)"
	}
	w.Line("Permissions: %s", strings.Join(granted, ", "))
	r.wordPerson(w)
	for _, f := range r.Settings {
		if f.InForce {
			w.Line("%s is in force", f.Path)
		} else {
			w.Line("%s is ignored: %s", f.Path, f.Why)
		}
	}
	if line := cmp.Or(r.ActiveError, wordActive(r.Active)); line != "" {
		w.Line("%s", line)
	}
	for _, l := range r.Languages {
		w.Line("%s: %s", l.Name, strings.Join(append([]string{text.Count(l.Files, "file")}, l.Unavailable...), "\n  "))
	}
	for _, s := range r.Servers {
		w.Line("%s is %s in %s (pid %d)", s.Name, s.State, s.Project, s.Pid)
	}
	for _, s := range r.Sessions {
		if s.Place != nil {
			w.Line("%s %s at %s: %s", s.ID, s.State, s.Place, s.Title)
		} else {
			w.Line("%s %s: %s", s.ID, s.State, s.Title)
		}
	}
	if r.Breakpoints > 0 {
		w.Line("%s (debug_inspect show=breakpoints)", text.Count(r.Breakpoints, "breakpoint"))
	}
	for _, v := range r.Views {
		w.Line("%s", wordView(v))
	}
	if r.FocusGuard {
		w.Line("%s", wordGuard(true))
	}
	if len(r.Panes) > 0 {
		w.Line("Panes: %s", strings.Join(r.Panes, ", "))
	}
	if r.Watching != "" {
		w.Line("Files: %s", r.Watching)
	}
}
