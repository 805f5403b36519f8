package tools

import (
	"cmp"
	"context"
	"fmt"

	"github.com/vise-ide/vise/internal/console"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

// bindingErrors is the part of the error list that comes from programs' output.
type bindingErrors struct {
	Bindings     []console.BindingError `json:"bindings,omitempty"`
	MoreBindings int                    `json:"more_bindings,omitempty"` // errors past the limit of kinds
}

func bindingErrorsOf(ctx context.Context, ws *workspace.Workspace, target text.Target) (b bindingErrors) {
	var under string
	if target.Raw != "" {
		path, err := ws.Roots.Read(ctx, cmp.Or(target.Path, target.Raw))
		if err != nil {
			return b
		}
		if path.Abs != ws.Root {
			under = path.Abs
		}
	}
	b.Bindings, b.MoreBindings = ws.Consoles.BindingErrors(ctx, under)
	return b
}

// wordBindings leaves half of the room to the problems of the code, which follow.
func (b bindingErrors) wordBindings(w *dispatch.Answer) {
	if len(b.Bindings) == 0 {
		return
	}
	w.Line("%s failed at run time:", text.Count(len(b.Bindings), "binding"))
	w.Within(w.Room()/2, func() {
		w.List(len(b.Bindings), "binding", "narrow path, or raise budget", func(i int) string {
			e := b.Bindings[i]
			line := fmt.Sprintf("%s to %s, %s in %s", cmp.Or(e.Path, "a binding"), cmp.Or(e.Target, "an element"), text.Count(e.Count, "time"), e.Job)
			if len(e.Places) > 0 {
				line += ": " + dispatch.ByFile(e.Places)
			}
			return line + "\n  " + text.Clip(e.Message, 400)
		})
		if b.MoreBindings > 0 {
			w.Line("[%s of other bindings were only counted]", text.Count(b.MoreBindings, "error"))
		}
	})
	w.Line("In the code:")
}
