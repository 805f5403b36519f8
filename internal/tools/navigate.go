package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

var navigateTool = dispatch.New(dispatch.Spec{
	Name: "navigate", Group: "code", Effect: caller.Read,
	Doc: "Follow a symbol by meaning, across files and into libraries.",
}, navigate)

type navigateArgs struct {
	Target text.Target   `json:"target" required:"true" doc:"Symbol (Cart.Close) or path:line:col"`
	To     code.Relation `json:"to" default:"definition"`
	Depth  int           `json:"depth" max:"10" doc:"Levels of callers or callees"`
}

type navigateResult struct {
	Symbol  string        `json:"symbol"`
	To      code.Relation `json:"to"`
	Places  []text.Place  `json:"places"`
	Maybe   []text.Place  `json:"maybe,omitempty"` // uses of the name whose meaning is unknown
	Deeper  []code.Level  `json:"deeper,omitempty"`
	Docs    string        `json:"docs,omitempty"`
	Partial string        `json:"partial,omitempty"` // why places may be missing
}

func navigate(ctx context.Context, ws *workspace.Workspace, a navigateArgs) (navigateResult, error) {
	if a.Depth > 1 && a.To != code.Callers && a.To != code.Callees {
		return navigateResult{}, errors.New("depth goes with to=callers or to=callees")
	}
	found, err := ws.Code.Navigate(ctx, a.Target, a.To)
	if err == nil {
		ws.Code.Follow(ctx, &found, a.To, a.Depth)
	}
	return navigateResult{found.Symbol, a.To, found.Places, found.Maybe, found.Deeper, found.Docs, found.Partial}, err
}

func (r navigateResult) Word(w *dispatch.Answer) {
	noun, single := strings.TrimSuffix(string(r.To), "s"), r.To == code.Definition || r.To == code.Type
	if r.To == code.Callers {
		noun = "call site"
	}
	switch {
	case r.To == code.Docs && r.Docs != "":
		w.Text(r.Docs, "raise budget")
	case r.To == code.Docs || single && len(r.Places) == 0:
		w.Line("The language server knows no %s for %s.", r.To, r.Symbol)
	case single && len(r.Places) == 1:
		w.Line("The %s of %s is at %s  %s", noun, r.Symbol, r.Places[0], r.Places[0].Source)
	default:
		count := text.Count(len(r.Places), noun)
		if len(r.Maybe) > 0 {
			count += fmt.Sprintf(", and maybe %d more", len(r.Maybe))
		}
		w.Line("%s has %s%s", r.Symbol, count, partial(r.Partial))
		w.Within(w.Room()-min(len(r.Maybe)*200, w.Room()/4), func() { w.Places(r.Places, noun, "raise budget") })
		if len(r.Maybe) > 0 {
			w.Line("Maybe, as the language server cannot tell what the name means here:")
			w.Places(r.Maybe, "use", "raise budget")
		}
		r.wordDeeper(w, noun)
	}
}

func (r navigateResult) wordDeeper(w *dispatch.Answer, noun string) {
	w.List(len(r.Deeper), "function", "lower depth, or raise budget", func(i int) string {
		level := r.Deeper[i]
		lines := []string{fmt.Sprintf("At depth %d, %s has %s.", level.Depth, level.Symbol, text.Count(len(level.Places), noun))}
		for j := range level.Places {
			lines = append(lines, dispatch.PlaceLine(level.Places, j))
		}
		return strings.Join(lines, "\n")
	})
}
