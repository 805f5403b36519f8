package tools

import (
	"context"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/workspace"
)

var projectEditTool = dispatch.New(dispatch.Spec{
	Name: "project_edit", Group: "build", Effect: caller.Write,
	Doc: "Add or remove a solution's project, or a project's file or reference. Undoable.",
}, projectEdit)

type projectEditArgs struct {
	Action   project.EditAction `json:"action" required:"true"`
	Project  string             `json:"project" doc:"To change"`
	Item     string             `json:"item" required:"true" doc:"Path or project name"`
	Template string             `json:"template" doc:"For a new project"`
}

type projectEditResult struct {
	project.Edited
	titles map[string]string
}

func projectEdit(ctx context.Context, ws *workspace.Workspace, a projectEditArgs) (projectEditResult, error) {
	edited, err := ws.Projects.EditProject(ctx, a.Project, project.EditRequest{Action: a.Action, Item: a.Item, Template: a.Template})
	return projectEditResult{edited, languageTitles(ws)}, err
}

func (r projectEditResult) Word(w *dispatch.Answer) {
	if r.ID == "" {
		w.Line("No file needed to change.")
	} else {
		w.Within(w.Room()*3/4, func() { editResult{Outcome: r.Outcome, verb: "Applied"}.Word(w) })
	}
	if r.Note != "" {
		w.Line("%s", r.Note)
	}
	wordProjects(w, r.Projects, r.titles, false)
}
