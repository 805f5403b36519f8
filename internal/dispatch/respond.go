package dispatch

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// Respond gives a result or an error in the form that the request asks for, within a budget, which
// is the default if 0. A way in uses it for a failure of its own, such as a lost connection.
func Respond(req Request, budget int, result Result, err error) Response {
	budget = min(max(cmp.Or(budget, limits.DefaultBudget), limits.MinBudget), limits.MaxBudget)
	if DialectOf(req.Tool) != "" {
		return respondInDialect(req.Notice, budget, result, err)
	}
	var answer string
	if err == nil {
		answer, err = render(req, budget, result)
	}
	if pictured, ok := result.(Pictured); ok && err == nil {
		return Response{Text: answer, Images: pictured.Images()}
	} else if err == nil {
		return Response{Text: answer}
	}
	answer, _ = render(req, budget, failure{Sentence(err)})
	refusal, _ := errors.AsType[*caller.Refusal](err)
	return Response{Text: answer, IsError: true, Refusal: refusal}
}

func render(req Request, budget int, result Result) (_ string, err error) {
	defer job.Recover(&err)
	if req.JSON {
		return fitJSON(result, req.Notice, budget), nil
	}
	var notice string
	if req.Notice != "" {
		notice = "\n" + text.Clip(req.Notice, budget/3)
	}
	w := &Answer{limit: budget - len(notice)}
	result.Word(w)
	return w.finish() + notice, nil
}

type failure struct {
	Error string `json:"error"`
}

func (f failure) Word(w *Answer) { w.Text(f.Error, "raise budget") }

// Sentence words an error for an answer. Only a plain opening word is capitalised, since many
// errors open with a name or a path, whose case matters.
func Sentence(err error) string {
	message := err.Error()
	if first, _, _ := strings.Cut(message, " "); slices.Contains(openers, first) {
		message = text.Capital(message)
	}
	if !strings.Contains(message, "\n") && !strings.HasSuffix(message, "?") && !strings.Contains(message, "run: ") {
		message = strings.TrimSuffix(message, ".") + "."
	}
	return message
}

var openers = []string{"a", "cannot", "could", "give", "in", "it", "no", "nothing", "several", "that", "the", "there", "this"}
