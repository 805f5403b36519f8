package dialect

import (
	"context"
	"fmt"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

func navigationTools() []*dispatch.Tool {
	return group("Navigation",
		tool("code_goto_definition", caller.Read, "Give the declaration of the symbol at a position.", gotoDefinition),
		tool("code_find_references", caller.Read, "List the uses of the symbol at a position.", findReferences),
		tool("code_goto_implementation", caller.Read, "Give the implementations of the interface or member at a position.", gotoImplementation),
	)
}

type placeArgs struct {
	Path   string `json:"path" required:"true"`
	Line   int    `json:"line" required:"true" doc:"From 1"`
	Column int    `json:"column" required:"true" doc:"From 1"`
}

func (a placeArgs) target() text.Target {
	return text.Target{Raw: text.Place{Path: a.Path, Pos: text.Pos{Line: a.Line, Col: a.Column}}.String(), Path: a.Path, Line: a.Line, Col: a.Column}
}

// follow gives what a position leads to, with all of it as the list of that name.
func follow(ctx context.Context, ws *workspace.Workspace, a placeArgs, to code.Relation, noun string) (object, []text.Place, error) {
	if a.Line < 1 || a.Column < 1 {
		return nil, nil, fmt.Errorf("lines and columns count from 1")
	}
	found, err := ws.Code.Navigate(ctx, a.target(), to)
	message := fmt.Sprintf("%s has %s", found.Symbol, text.Count(len(found.Places), noun))
	if found.Partial != "" {
		message += " so far (" + found.Partial + ")"
	}
	return object{"message": message + ".", noun + "s": each(found.Places, func(p text.Place) object {
		return object{"file": absolute(ws, p.Path), "line": p.Line, "column": p.Col, "text": p.Source}
	})}, found.Places, err
}

// jump leaves the active document alone, since it only reads.
func jump(ctx context.Context, ws *workspace.Workspace, a placeArgs, to code.Relation, noun string) (reply, error) {
	fields, places, err := follow(ctx, ws, a, to, noun)
	if err != nil {
		return fail(err)
	} else if len(places) == 0 {
		return failf("%s", fields["message"])
	}
	fields[noun+"File"], fields[noun+"Line"], fields[noun+"Column"] = absolute(ws, places[0].Path), places[0].Line, places[0].Col
	return data(fields)
}

func gotoDefinition(ctx context.Context, ws *workspace.Workspace, a placeArgs) (reply, error) {
	return jump(ctx, ws, a, code.Definition, "definition")
}

func gotoImplementation(ctx context.Context, ws *workspace.Workspace, a placeArgs) (reply, error) {
	return jump(ctx, ws, a, code.Implementations, "implementation")
}

func findReferences(ctx context.Context, ws *workspace.Workspace, a placeArgs) (reply, error) {
	fields, _, err := follow(ctx, ws, a, code.References, "reference")
	return reply{Data: fields}, err
}
