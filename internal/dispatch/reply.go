package dispatch

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/text"
)

// Reply is the result of a dialect's tool, in the form that the original server gives.
type Reply struct {
	Data any // an object or a list, which is sent as JSON in place of Text
	Text string
	// MIME is the type of a Text that is a file's content. That is given exactly or not at all, since a
	// client may write it back.
	MIME     string
	Pictures []Image
}

// Word is for a native tool that shows the result of a dialect's job.
func (r Reply) Word(w *Answer) {
	if r.Data != nil {
		r.Text = marshal(r.Data)
	}
	w.Text(r.Text, "raise budget")
}

// MarshalJSON is for the same.
func (r Reply) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]any{"data": r.Data, "text": r.Text})
}

// Detailed is an error that a dialect's original gives as JSON. It has a message.
type Detailed map[string]string

func (d Detailed) Error() string { return d["message"] }

// JSON is the MIME type of an answer that was made from Data.
const JSON = "application/json"

func respondInDialect(notice string, budget int, result Result, err error) Response {
	reply, _ := result.(Reply)
	response := Response{Aside: text.Clip(notice, budget/3), Images: reply.Pictures, MIME: reply.MIME}
	switch {
	case err != nil:
	case reply.Data != nil:
		response.MIME = JSON
		response.Text, err = fitData(reply.Data, budget)
	case reply.MIME == "":
		response.Text = text.Clip(reply.Text, budget)
	case len(reply.Text) > budget:
		err = fmt.Errorf("the file has %d bytes, and an answer at most %d", len(reply.Text), budget)
	default:
		response.Text = reply.Text
	}
	if err != nil {
		refusal, _ := errors.AsType[*caller.Refusal](err)
		response = Response{Text: text.Clip(Sentence(err), budget), IsError: true, Refusal: refusal, Aside: response.Aside}
		if detailed, ok := errors.AsType[Detailed](err); ok {
			response.Text, response.MIME = fitJSON(detailed, "", budget), JSON
		}
	}
	return response
}

// fitData cannot cut a list, which has no place for the count of what is missing.
func fitData(data any, budget int) (string, error) {
	if whole := marshal(data); whole[0] != '{' && len(whole) > budget {
		return "", fmt.Errorf("the answer has %d bytes. Raise budget", len(whole))
	}
	return fitJSON(data, "", budget), nil
}
