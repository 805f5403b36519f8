package project

import "context"

// Editor is an Ecosystem whose project files can be edited.
type Editor interface {
	// EditProject works out a change and writes nothing: the service applies it as one edit that can
	// be undone. It gives ErrUnsupported for an action that means nothing in the ecosystem.
	EditProject(ctx context.Context, scope Scope, r EditRequest) (EditPlan, error)
}

// EditAction is a change to a project or solution.
type EditAction string

// The actions.
const (
	AddProject      EditAction = "add_project"    // to a solution; a project that does not exist is created
	RemoveProject   EditAction = "remove_project" // from a solution; its files stay
	AddFile         EditAction = "add_file"       // a file that does not exist is created
	RemoveFile      EditAction = "remove_file"    // from the build; it stays on disk
	AddReference    EditAction = "add_reference"
	RemoveReference EditAction = "remove_reference"
)

// Enum lists the values for a tool's schema.
func (EditAction) Enum() []string {
	return []string{"add_project", "remove_project", "add_file", "remove_file", "add_reference", "remove_reference"}
}

// EditRequest asks for one change to the scope's project or solution.
type EditRequest struct {
	Action EditAction
	// Item is absolute, and the caller may reach it. It is a file, or a project's file or folder, and
	// need not exist. Where the call gave a project's name, it is that project's File.
	Item     string
	Template string // for a new project, such as "console"; "" is the ecosystem's choice
}

// EditPlan is a change to some files. With none, all is already as it was asked for.
type EditPlan struct {
	// Files has the whole new text of each file by its absolute path, with the line endings that
	// files.Text gives. A file keeps its encoding and byte order mark.
	Files map[string]string
	Note  string // what the caller should know besides
}
